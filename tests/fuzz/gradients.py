"""The oracle for derivatives: reverse mode, forward mode and finite differences must give one slope.

The slope is that of a random weighted sum of all floats after the launch, along a random direction of all floats
before it. The same goes for the slope of that slope, by forward mode over reverse.
"""

import ast
import itertools
from dataclasses import dataclass

from .generator import differentiable
from .program import Expectation, Program
from .scalars import Undefined

_LONGEST_SOURCE = 2000
_COMPARISON = """
random = np.random.default_rng(0)
floats = [name for name in FIELDS if DATA[name].dtype.kind == "f"]
weights, direction = ({name: random.uniform(-1, 1, DATA[name].shape) for name in floats} for _ in range(2))


def start(step=0.0):
    for name, field in FIELDS.items():
        field.from_numpy(DATA[name] + step * direction[name] if name in floats else DATA[name])


def terms(factors, part=lambda field: field):
    return np.concatenate([(factors[name] * part(FIELDS[name]).to_numpy()).ravel() for name in floats])


def launched(step):
    start(step)
    main(*CALL)
    return terms(weights)


def slopes():
    for name in floats:
        FIELDS[name].grad.from_numpy(weights[name])
    main.grad(*CALL)
    return terms(direction, lambda field: field.grad)


def slope_at(step):
    launched(step)
    return slopes().sum()


values = launched(0.0)
reverse = slopes()
start()
for name in floats:
    FIELDS[name].dual.from_numpy(direction[name])
with ti.ad.FwdMode(loss=unused, param=unused, clear_gradients=False):
    main(*CALL)
    forward, changed = terms(weights, lambda field: field.dual), abs(terms(weights) - values).max()
    slopes()
second = terms(direction, lambda field: field.grad.dual)
bends = np.array([(slope_at(step) - slope_at(-step)) / (2 * step) for step in (1e-5, 1e-6)])
differences = np.array([(launched(step) - launched(-step)).sum() / (2 * step) for step in (1e-5, 1e-6, 1e-7)])

size, slope = abs(forward).sum() + abs(reverse).sum(), forward.sum()
# Next to a jump or a pole, or after much cancellation, differences do not even agree with each other.
IS_SMOOTH = np.ptp(differences) < 1e-6 * abs(differences[0]) + 1e-6 and abs(values).max() < 1e6


def beyond(error, tolerance):
    return error if IS_SMOOTH and not abs(error) <= tolerance else 0.0


RESULTS = {
    "reverse - forward": beyond(reverse.sum() - slope, 1e-9 * size),
    "differences - forward": beyond(differences[1] - slope, 1e-5 * size),
    "differences - second": beyond(bends[1] - second.sum(), 1e-5 * (size + abs(second).sum()) + 10 * np.ptp(bends)),
    "change of values in forward mode": beyond(changed, 1e-9 * abs(values).max()),
    "is smooth": IS_SMOOTH,
}
"""
_EXPECTED = dict.fromkeys(
    ["reverse - forward", "differences - forward", "differences - second", "change of values in forward mode"], 0.0
)


@dataclass(frozen=True)
class GradientProgram(Program):
    def script(self):
        lines = [line for buffer in self.buffers for line in buffer.declaration()]
        lines += [
            "unused = ti.field(ti.f64, shape=())",
            "ti.root.lazy_grad()",
            "ti.root.lazy_dual()",
            "",
            self.source,
            "",
        ]
        lines += [
            f"FIELDS = {{{', '.join(f'{name!r}: {name}' for name in self.data)}}}",
            f"CALL = {self.launches[0].scalars}",
        ]
        return "\n".join(lines) + _COMPARISON


def generate(seed, portable):
    # Each program is compiled four times, and long ones find no more faults in that time than several short ones.
    drafts = (differentiable.generate(f"{seed}/{attempt}") for attempt in itertools.count())
    return GradientProgram(**vars(next(draft for draft in drafts if len(draft.source) < _LONGEST_SOURCE)))


def evaluate(program):
    """No disagreement. The generator's programs are well defined, but the shrinker's may never end."""
    for loop in ast.walk(ast.parse(program.source)):
        if isinstance(loop, ast.While):
            counter = ast.unparse(loop.body[0]).removesuffix(" += 1")
            if not ast.unparse(loop.test).lstrip("(").startswith(f"{counter} < "):
                raise Undefined("a loop has lost its counter")
    return Expectation(_EXPECTED)
