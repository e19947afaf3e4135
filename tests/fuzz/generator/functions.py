"""Functions, inlined or real, each written for the place that calls it."""

import re
from dataclasses import replace

from . import expressions, statements
from .context import Role, Variable, indent
from .shared import SharedVariable


def call(scope, dtype, pure):
    """Writes a function and gives the text of a call.

    Only a call that is a whole statement's value may have effects, because Taichi's order within an expression is odd.
    """
    dice, draft = scope.dice, scope.draft
    if not scope.calls or not scope.depth:
        return None
    real = dice.chance(0.12)
    roles = {
        view: Role("read", role.index) if pure else role
        for view, role in scope.roles.items()
        if not isinstance(view, SharedVariable)
        and not (real and view.is_argument)
        and not (pure and role.kind in ("write", "gather", "flag"))
    }
    # Loop indices and the kernel's parameters keep their names, since the indices of roles mention them.
    inherited = scope.indices()
    values = [Variable(draft.name("v"), draft.dtype(), writable=not real) for _ in range(dice.randint(1, 2))]
    writable = [v for v in scope.variables if v.writable]
    lent = dice.sample(writable, 1) if writable and not pure and not real and dice.chance(0.5) else []
    references = [replace(variable, name=draft.name("r")) for variable in lent]
    inner = scope.nested(variables=inherited + values + references, roles=roles, calls=scope.calls - 1, loop=None)
    inner.pure |= pure
    inner.depth, inner.returns = max(1, scope.depth - 1), dtype if real or not draft.portable else None
    body = statements.block(inner, dice.randint(1, 3))
    body.append(f"return {statements.digest(inner, dtype, inner.variables[len(inherited) :])}")

    words = set(re.findall(r"\w+", " ".join(body)))
    arguments = {f"{v.name}: {v.dtype}": v.name for v in inherited if v.name in words}
    arguments |= {f"{v.name}: {v.dtype}": expressions.scalar(scope.nested(calls=0), v.dtype, 1) for v in values}
    arguments |= {f"{inside.name}: ti.template()": outside.name for inside, outside in zip(references, lent)}
    arguments |= {f"{view.name}: ti.template()": view.name for view in roles if view.is_argument and view.name in words}
    name = draft.name("f")
    head = ["@ti.real_func" if real else "@ti.func", f"def {name}({', '.join(arguments)}) -> {dtype}:"]
    draft.functions.append("\n".join(head + indent(body)))
    return f"{name}({', '.join(arguments.values())})"
