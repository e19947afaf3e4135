"""The kernel: its top-level loops, and the role of each buffer in them."""

import math
import re
from collections import defaultdict

from ..program import Launch, Program
from ..reference.races import IN_ORDER_LIMIT
from ..scalars import I32, U1
from . import expressions, functions, indices, statements
from .context import Draft, Role, Scope, Variable, indent
from .shared import SharedVariable
from .storage import dense_buffers, other_windows


def generate(seed, portable=False, make_buffers=dense_buffers):
    """`make_buffers` is given the draft and returns the program's buffers."""
    draft = Draft(seed, portable, expressions.scalar, functions.call)
    dice = draft.dice
    buffers = make_buffers(draft)
    draft.views = Program(buffers, "", ()).views
    parameters = [
        Variable("p0", I32, writable=False, uniform=True, span=range(2)),
        Variable("p1", I32, writable=False, uniform=True, span=range(3)),
        Variable("p2", draft.dtype(), writable=False, uniform=True),
    ]
    shared = [SharedVariable(draft.name("s"), draft.dtype()) for _ in range(dice.weighted({0: 3, 1: 3, 2: 1}))]
    result = draft.dtype() if shared else None
    top = Scope(draft, list(parameters), dict.fromkeys(draft.views, Role("free")), calls=0)

    body = [f"{variable.name} = {expressions.scalar(top, variable.dtype, 0)}" for variable in shared]
    top.roles |= dict.fromkeys(shared, Role("free"))
    for _ in range(dice.weighted({1: 7, 2: 3})):
        body += serial_part(top, result) + _top_level_loop(top)
    body += serial_part(top, result)
    if result:
        body.append(f"return {statements.digest(top, result, [Variable(s.name, s.dtype) for s in shared])}")

    signature = ", ".join(f"{parameter.name}: {parameter.dtype}" for parameter in parameters)
    kernel = ["@ti.kernel", f"def main({signature}){f' -> {result}' if result else ''}:", *indent(body)]
    launches = []
    for number in range(2 if math.prod(draft.views[0].shape) < 140 else 1):
        scalars = dice.randrange(2), dice.randrange(3), draft.number(parameters[2].dtype)
        launches.append(Launch(scalars, other_windows(draft, buffers) if number and dice.chance(0.3) else ()))
    return Program(
        tuple(buffers),
        "\n\n".join([*draft.functions, "\n".join(kernel)]),
        tuple(launches),
        portable,
        draft.fast_math,
        in_range=not draft.strays,
        debug=draft.debug,
    )


def serial_part(top, result):
    """Code between the loops, which runs once."""
    if top.dice.chance(0.75):
        return []
    if top.dice.chance(0.7):
        lines = statements.block(top, 1)
        # From here on a variable is shared, so loops may read it but not assign it.
        top.variables = [Variable(v.name, v.dtype, v.shape, False, True, v.span) for v in top.variables]
        return lines
    inner = top.nested(calls=1, returns=None if top.draft.portable else result)
    return [f"if p1 {top.dice.choice(['!=', '>='])} 1:", *indent(statements.block(inner, 2))]


def _top_level_loop(top):
    dice, draft = top.dice, top.draft
    anchors = [view for view in draft.views if view.shape and math.prod(view.shape) < 2000]
    anchor = dice.choices(anchors, [4 if view.shape == anchors[0].shape else 1 for view in anchors])[0]
    stencil = dice.chance(0.25)
    header, loop_indices, over_view = loop_header(top, anchor, stencil)
    trips = math.prod(len(index.span) for index in loop_indices)
    serial = not over_view and dice.chance(0.6 if draft.fails else 0.06)
    in_order = serial or (trips <= IN_ORDER_LIMIT and (not over_view or anchor.visited_in_order))
    scope = top.nested(loop="serial" if serial else "parallel", runs=trips, calls=2, near=stencil)
    scope.variables += loop_indices
    scope.in_parallel = not serial
    entangled = in_order and (serial or stencil or dice.chance(0.15))
    scope.roles = _roles(scope, list(top.roles), loop_indices, anchor, entangled)

    known = len(scope.variables)
    body = statements.block(scope, dice.randint(0, 2) if stencil else dice.randint(1, 3 if trips > 200 else 5))
    if stencil:
        body += _sweep(scope, anchor)
    if scope.variables[known:] or not stencil:
        body += statements.write(scope, anchor, statements.digest(scope, anchor.dtype, scope.variables[known:]))
    if stencil and dice.chance(0.5):
        body = [f"if {expressions.residue(scope)}:", *indent(body)]
    if " in range(" not in header and dice.chance(0.25):
        header, body = _grouped(draft, header, body, [index.name for index in loop_indices])
    return ["ti.loop_config(serialize=True)"] * serial + [header, *indent(body)]


def _grouped(draft, header, body, names):
    """The same loop over one vector of indices, which also indexes the elements near the loop's own."""
    vector, buffers = draft.name("I"), "|".join({view.name.partition(".")[0] for view in draft.views})
    index = ", ".join(rf"{name}( [-+] \d+)?" for name in names)

    def by_vector(match):
        steps = [int((step or "0").replace(" ", "")) for step in match.groups()[1:]]
        return f"{match[1]}[{vector} + ti.Vector({steps})]" if any(steps) else f"{match[1]}[{vector}]"

    body = [re.sub(rf"\b({buffers})\[{index}\]", by_vector, line) for line in body]
    components = [f"{name} = {vector}[{axis}]" for axis, name in enumerate(names)]
    return f"for {vector} in ti.grouped({header.partition(' in ')[2].removesuffix(':')}):", components + body


def _sweep(scope, anchor):
    """A store that depends on elements near it: in place, it is what dependence analysis must get right."""
    if anchor.dtype is U1:
        return statements.write(scope, anchor)
    near = [indices.element(scope, anchor) for _ in range(scope.dice.randint(1, 3))]
    value = f"{' - '.join(near)} + {expressions.scalar(scope, anchor.dtype, 0)}"
    if anchor.dtype.is_float:
        value = f"ti.min(ti.max({value}, {anchor.dtype}(-9.0)), {anchor.dtype}(9.0))"
    return [f"{indices.element(scope, anchor)} {scope.dice.weighted({'=': 4, '+=': 1})} {value}"]


def loop_header(top, anchor, inset):
    """The `for` line, its indices, and whether it walks the anchor itself."""
    dice = top.dice
    spans = [range(origin, origin + extent) for origin, extent in zip(anchor.origin, anchor.shape)]
    over_view = dice.chance(0.15 if inset else 0.45)
    if not over_view:
        if len(spans) > 1 and dice.chance(0.3):
            del spans[dice.choice([0, -1, -1])]
        if inset or dice.chance(0.4):
            spans = [span[dice.choice([0, 1, 1, 2]) : len(span) - dice.choice([0, 1, 1, 2])] or span for span in spans]
        if dice.chance(0.08):
            spans[-1] = range(max(1, len(spans[-1]) // 2))
    names = [top.draft.name("i") for _ in spans]
    bounds = []
    for axis, span in enumerate(spans):
        end = str(span.stop)
        if len(spans) == len(anchor.shape) and anchor.is_argument:
            end = indices.plus(indices.extent_text(top, anchor, axis), span.stop - anchor.shape[axis])
        begin = f"{span.start} + p0" if dice.chance(0.15) else span.start
        bounds.append((begin, f"{end} - p1" if dice.chance(0.3) else end))
    if over_view:
        iterable = anchor.name
    elif len(spans) == 1 and dice.chance(0.85):
        iterable = "range({}, {})".format(*bounds[0])
    else:
        iterable = f"ti.ndrange({', '.join('({}, {})'.format(*pair) for pair in bounds)})"
    variables = [Variable(name, I32, writable=False, span=span) for name, span in zip(names, spans)]
    return f"for {', '.join(names)} in {iterable}:", variables, over_view


def _roles(scope, views, loop_indices, anchor, entangled):
    """Unless the loop is `entangled`, the roles keep its iterations independent."""
    dice, by_memory, roles = scope.dice, defaultdict(list), {}
    for view in views:
        by_memory[view.memory].append(view)
    in_order = scope.runs <= IN_ORDER_LIMIT
    for aliases in by_memory.values():
        view = anchor if anchor in aliases else dice.choice(aliases)
        own = own_index(scope, view, loop_indices)
        updates = statements.atomic_names(scope, view.dtype)
        if view == anchor:
            weights = {"own": 10 * bool(own), "free": 10 * entangled, "gather": bool(updates), "flag": 0.001}
        else:
            weights = {"read": 5, "own": 3 * bool(own), "free": 2 * entangled, "flag": 0.3}
            weights["gather"] = bool(updates) * (1.5 if own else 4)
        kind = dice.weighted(weights)
        detail = dice.choice(updates) if kind == "gather" else expressions.constant(scope, view.dtype)
        role = roles[view] = Role(kind, own if kind == "own" else (), detail)
        for alias in aliases:
            # To the compiler an alias is another array, so one that is only read hides a dependence until launch.
            if alias != view and (kind != "own" or in_order):
                roles[alias] = Role("read") if kind == "own" else role
    return roles


def own_index(scope, view, loop_indices):
    """An index that no other iteration has, with None on the axes that are left free; or () if there is none."""
    axes = [range(origin, origin + extent) for origin, extent in zip(view.origin, view.shape)]
    spare = len(axes) - len(loop_indices)
    if spare < 0:
        return _flattened(axes, loop_indices)
    for attempt in range(4):
        first = scope.dice.choice([0, 0, spare])
        chosen = range(first, first + len(loop_indices))
        if attempt > 1 or scope.dice.chance(0.05):
            chosen = scope.dice.sample(range(len(axes)), len(loop_indices))
        texts = {axis: indices.affine(scope, axes[axis], index) for axis, index in zip(chosen, loop_indices)}
        if all(texts.values()):
            return tuple(texts.get(axis) for axis in range(len(axes)))
    return ()


def _flattened(axes, loop_indices):
    text, low, count = "0", 0, 1
    for index in loop_indices:
        width = len(index.span)
        text = index.name if text == "0" else f"({text}) * {width} + {index.name}"
        low, count = low * width + index.span[0], count * width
    return (indices.plus(text, axes[0][0] - low),) if len(axes) == 1 and count <= len(axes[0]) else ()
