"""One kernel of colliding atomics, launched from several Python threads at once.

Launches must be long to overlap, and the reference is slow. So it runs a few rounds, and the rest is extrapolated: any
two rounds add the same amount to a cell, or leave it alone.
"""

from dataclasses import dataclass, replace

import numpy as np

from . import reference
from .harness import mismatch
from .idioms.irregular import table_of_indices
from .idioms.sketch import Sketch
from .program import Expectation, Launch, Program
from .scalars import I32, TYPES, require

# All odd, so that the rounds after the first come in pairs.
_THREADS, _REPEATS, _ROUNDS = 3, 9, 2501
_UPDATES = {"{} += {}": 6, "{} -= {}": 1, "{} ^= {}": 1, "{} |= {}": 0.5, "ti.atomic_max({}, {})": 1}


@dataclass(frozen=True)
class ThreadedProgram(Program):
    """Its kernel takes the number of rounds. Meanwhile the main thread counts in the cells that it does not write."""

    def script(self):
        # Read-only pages would stop the counting.
        return "CHANGED, WRITTEN = WRITTEN, {}\n" + super().script()

    def launching(self):
        arrays = [view for view in self.views if view.is_argument]
        return [
            *(line for view in arrays for line in view.binding(None)),
            f"memories = {{{', '.join(f'{view.memory!r}: {view.memory}' for view in arrays)}}}",
            "watched = [(a, np.delete(np.arange(a.size), CHANGED[k])) for k, a in memories.items() if CHANGED[k]]",
            f"launch = lambda rounds={_ROUNDS}: main({''.join(f'{view.name}, ' for view in arrays)}rounds)",
            "launch(0)",
            f"side_by_side(launch, {_THREADS}, {_REPEATS}, watched)",
        ]


def generate(seed, portable):
    if portable:
        raise ValueError("Taichi does not launch from several threads")
    sketch = Sketch(seed)
    dice, count = sketch.dice, sketch.dice.choice([33, 64, 100])
    sketch.dtype = dice.choice([I32, I32, I32, TYPES["i64"], TYPES["u16"]])
    sketch.draft.prints = sketch.draft.fails = sketch.draft.debug = False
    rounds, amounts, body = sketch.argument([1]), sketch.buffer((count,)), []
    for _ in range(dice.choice([1, 1, 2])):
        places = [f"2 * {table_of_indices(sketch, count, count // 2)}[i]", "i * i % 16", "i", "i // 2 * 2", "3"]
        cell = f"{sketch.buffer((count,))}[{dice.choice(places)}]"
        body.append(dice.weighted(_UPDATES).format(cell, dice.choice([f"{amounts}[i]", "1"])))
    if dice.chance(0.3):
        body.append(f"{sketch.buffer((count,))}[i] = 7")
    if dice.chance(0.5):
        body = sketch.guarded(f"{amounts}[i] > 0", body)
    if dice.chance(0.5):
        header = [f"for r, i in ti.ndrange({rounds}, {count}):"]
    else:
        header = [f"for k in range({rounds} * {count}):", f"    i = k % {count}"]
    program = sketch.program(header + [f"    {line}" for line in body])
    return ThreadedProgram(**vars(replace(program, launches=(Launch(),))))


def evaluate(program):
    none, one, three, nine = (reference.evaluate(replace(program, launches=(Launch((n,)),))) for n in (0, 1, 3, 9))

    def after(rounds, name):
        first = one.results[name]
        return first + (three.results[name] - first) * np.array(rounds // 2).astype(first.dtype)

    require(all(np.array_equal(after(9, name), nine.results[name]) for name in program.data), "rounds that differ")
    require(not mismatch(program.data, none.results), "work outside the rounds")
    require(one.written == nine.written, "rounds that write different cells")
    return Expectation({name: after(_THREADS * _REPEATS * _ROUNDS, name) for name in program.data}, one.written)
