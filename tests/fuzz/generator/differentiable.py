"""Kernels of f64 that keep the rules of reverse mode: a field is written, and only then read."""

import math
from dataclasses import replace

import numpy as np

from ..buffers import Field
from ..program import Launch, Program
from ..scalars import F64, I32
from . import expressions, functions, statements
from .context import Draft, Role, Scope, Variable, indent
from .kernel import loop_header, own_index, serial_part
from .shared import SharedVariable
from .storage import dense_buffers


class _DifferentiableDraft(Draft):
    differentiable = True

    def __init__(self, seed):
        super().__init__(seed, False, expressions.scalar, functions.call)
        self.types = [I32, F64, F64, F64, F64]
        self.fast_math = self.strays = self.extremes = self.specials = self.elementary = False
        self.draws = self.prints = self.fails = self.debug = False

    def number(self, dtype):
        # Round numbers would put programs on the kinks of min, abs and floor.
        return round(self.dice.uniform(-2, 2), 5) if dtype.is_float else super().number(dtype)

    def element(self):
        return self.dice.weighted({(2,): 5, (3,): 3, (2, 2): 1})


def generate(seed):
    draft = _DifferentiableDraft(seed)
    dice, fields = draft.dice, _fields(draft)
    draft.views = Program(fields, "", ()).views
    parameters = [
        Variable("p0", I32, writable=False, uniform=True, span=range(2)),
        Variable("p1", I32, writable=False, uniform=True, span=range(3)),
        Variable("p2", F64, writable=False, uniform=True),
    ]
    unwritten = draft.views[1 + dice.randrange(len(draft.views) // 2) :]
    top = Scope(draft, parameters, {view: Role("read") for view in draft.views if view not in unwritten}, calls=0)
    shared = [SharedVariable(draft.name("s"), F64) for _ in range(dice.weighted({0: 3, 1: 3, 2: 1}))]
    body = [f"{variable.name} = {expressions.scalar(top, F64, 1)}" for variable in shared]
    top.roles |= dict.fromkeys(shared, Role("free"))
    for _ in range(dice.weighted({1: 4, 2: 4, 3: 1})):
        if unwritten:
            body += serial_part(top, F64) + _top_level_loop(top, unwritten)
    body.append(f"total[None] += {statements.digest(top, F64, [Variable(s.name, F64) for s in shared])}")
    kernel = ["@ti.kernel", "def main(p0: ti.i32, p1: ti.i32, p2: ti.f64) -> ti.f64:", *indent([*body, "return p2"])]
    total = Field("total", (), (), {"total": np.array(0.5)})
    call = (dice.randrange(2), dice.randrange(3), draft.number(F64))
    source = "\n\n".join([*draft.functions, "\n".join(kernel)])
    return Program((*fields, total), source, (Launch(call),), fast_math=dice.chance(0.5), in_range=True)


def _fields(draft):
    """Small fields in which no two floats are equal; the first holds floats."""
    while True:
        fields = dense_buffers(draft)
        views = [view for field in fields for view in field.views]
        is_plain = all(type(field) is Field for field in fields) and all(view.dtype in draft.types for view in views)
        if is_plain and views[0].dtype is F64 and math.prod(views[0].shape) < 140:
            break
    random = np.random.default_rng(draft.dice.getrandbits(32))

    def distinct(data):
        return random.uniform(-2, 2, data.shape) if data.dtype.kind == "f" else data

    return [replace(field, data={name: distinct(data) for name, data in field.data.items()}) for field in fields]


def _top_level_loop(top, unwritten):
    """Writes some of the `unwritten` views, and mostly lets later code read them."""
    dice = top.dice
    anchors = [view for view in top.draft.views if view.shape and math.prod(view.shape) < 140]
    header, loop_indices, over_view = loop_header(top, dice.choice(anchors), dice.chance(0.2))
    serial = not over_view and dice.chance(0.15)
    scope = top.nested(loop="serial" if serial else "parallel", calls=2, roles=dict(top.roles))
    scope.runs = math.prod(len(index.span) for index in loop_indices)
    scope.variables += loop_indices
    for variable in top.roles:
        if isinstance(variable, SharedVariable) and not serial:
            update = dice.choice(["add", "add", "sub", "min", "max", None, None])
            scope.roles[variable] = Role("gather", (), update) if update else Role("read")
    targets = dice.sample(unwritten, dice.randint(1, min(2, len(unwritten))))
    for view in targets:
        own = dice.chance(0.7) and own_index(scope, view, loop_indices)
        scope.roles[view] = Role("write", own or ()) if own or serial else Role("gather", (), "add")

    known = len(scope.variables)
    body = statements.block(scope, dice.randint(2, 5))
    for view in targets:
        body += statements.write(scope, view, statements.digest(scope, view.dtype, scope.variables[known:]))
        if dice.chance(0.8):
            unwritten.remove(view)
            top.roles[view] = Role("read")
    return ["ti.loop_config(serialize=True)"] * serial + [header, *indent(body)]
