"""Statements inside a loop or a function. Each function gives a list of lines, or None where it does not apply."""

from ..scalars import I32, U1
from . import expressions, indices
from .context import Variable, components, indent
from .expressions import condition, converted, matrix, scalar

_DEEPEST = 4
_OPERATORS = {"add": "+", "sub": "-", "and": "&", "or": "|", "xor": "^"}


def block(scope, count):
    """Adds the variables that it declares to `scope`."""
    lines, draft = [], scope.draft
    for _ in range(count):
        mutable = sum(variable.writable for variable in scope.variables)
        nests = max(0, _DEEPEST - scope.depth) / 3 * bool(scope.depth)
        weights = {_declare: 8 if mutable < 2 else 2, _assign: 6, _store: 5, _swap: 0.3, _fetch: 0.6, _leave: 2}
        weights |= {_branch: 5 * nests, _for: 3 * nests, _while: 1.5 * nests, _row: 1.5 * nests, _call: 1.2}
        weights[_unrolled] = nests
        if not scope.pure:
            weights |= {_draw: 6 * draft.draws, report: 5 * draft.prints, _check: 0.3 * bool(scope.depth)}
            weights[fail] = 6 * (draft.fails and not scope.in_parallel)
        lines += scope.dice.attempt(weights, scope)
    return lines


def digest(scope, dtype, variables):
    """An expression that depends on each of `variables`, so that a wrong value in one is seen."""
    parts = [(v.name + subscript, v.dtype) for v in variables for subscript in components(v.shape)]
    terms = [converted(scope, text, source, dtype) for text, source in parts] or [scalar(scope, dtype, 1)]
    return (" ^ " if dtype is U1 else " + ").join(terms)


def atomic_names(scope, dtype):
    if dtype is U1:
        return []
    # Taichi aborts on an atomic_mul that it finds private.
    integer_only = ["and", "or", "xor"] + ["mul"] * (not scope.draft.portable)
    return ["add", "add", "add", "sub", "min", "max"] + integer_only * (not dtype.is_float)


def write(scope, view, value=None):
    """One store or atomic update of `view`, as its role allows."""
    dice, role, dtype = scope.dice, scope.roles[view], view.dtype
    target, shape = indices.element(scope, view), view.element
    if shape and dice.chance(0.4):
        target, shape = target + indices.component(scope, shape), ()
    if role.kind == "flag":
        return [f"{target} = {role.detail}"]
    if role.kind == "write":
        return [f"{target} {dice.choice(['=', '=', '+=', '-='])} {value or _value(scope, dtype, shape, 2)}"]
    if role.kind == "gather":
        amount = value or _value(scope, dtype, shape, 1)
        if dtype.is_float and role.detail in ("add", "sub") and not scope.draft.differentiable:
            # Whole numbers add up exactly in any order.
            amount = f"ti.floor(ti.min(ti.max({amount}, {dtype}(-3.0)), {dtype}(3.0)))"
        return [_atomic(scope, role.detail, target, amount)]
    return [f"{target} = {value}" if value else _change(scope, target, dtype, shape)]


def report(scope):
    """A `print`, mostly under a rare condition."""
    values = [variable.name for variable in scope.indices()[-2:]] + [scalar(scope, scope.draft.integer_type(), 1)]
    line = f"print('{scope.draft.name('#')}', {', '.join(values)})"
    return [line] if scope.dice.chance(0.1) else [f"if {_rarely(scope)}:", *indent([line])]


def fail(scope):
    """Stops the launch, in some iteration or for some argument."""
    if not (index := scope.some_index()):
        return None
    distance = f"({index.name} - {scope.dice.choice(index.span)})"
    if scope.draft.debug:
        return [f"assert {distance} != 0"]
    return _new(scope, I32, f"{scalar(scope, I32, 1)} {scope.dice.choice(['//', '%'])} {distance}")


def _rarely(scope):
    dice, index = scope.dice, scope.some_index()
    tests = [f"{scalar(scope, I32, 1)} % {dice.choice([7, 13, 1000])} == 5"]
    if index:
        tests += [f"{index.name} == {dice.choice(index.span)}", f"{index.name} % 11 == 3 and ({condition(scope, 0)})"]
    return dice.choice(tests)


def _check(scope):
    """An assertion that holds."""
    return None if scope.draft.portable else [f"assert {scalar(scope, I32, 1)} != 123456789"]


def _draw(scope):
    dtype = scope.draft.integer_type() if scope.draft.fast_math else scope.draft.dtype()
    return _new(scope, dtype, f"ti.random({dtype})")


def _value(scope, dtype, shape, depth):
    return matrix(scope, dtype, shape, depth) if shape and scope.dice.chance(0.85) else scalar(scope, dtype, depth)


def _atomic(scope, name, target, amount):
    if name in _OPERATORS and scope.dice.chance(0.85):
        return f"{target} {_OPERATORS[name]}= {amount}"
    return f"ti.atomic_{name}({target}, {amount})"


def _change(scope, target, dtype, shape):
    dice = scope.dice
    if dtype is U1 or dice.chance(0.5):
        if not dtype.is_float and dtype is not U1 and dice.chance(0.1):
            return f"{target} = {scalar(scope, scope.draft.integer_type(), 1)}"
        simple = dice.chance(0.2)
        return f"{target} = {expressions.constant(scope, dtype) if simple else _value(scope, dtype, shape, 2)}"
    amount = expressions.constant(scope, dtype) if dice.chance(0.25) else _value(scope, dtype, shape, 1)
    return (
        f"{target} *= {amount}"
        if dice.chance(0.1)
        else _atomic(scope, dice.choice(atomic_names(scope, dtype)), target, amount)
    )


def _new(scope, dtype, value, shape=(), uniform=False):
    variable = Variable(scope.draft.name("v"), dtype, shape, uniform=uniform)
    scope.variables.append(variable)
    return [f"{variable.name} = {value}"]


def _declare(scope):
    dice, draft = scope.dice, scope.draft
    if draft.matrices and dice.chance(0.4):
        stored = [(view.dtype, view.element) for view in scope.roles if view.element]
        dtype, shape = dice.choice([*stored, (draft.dtype(), draft.element())])
        return _new(scope, dtype, matrix(scope, dtype, shape, dice.randrange(2)), shape)
    dtype = U1 if dice.chance(0.08) else draft.dtype()
    # Variables that start out uniform or linear are the ones that a later branch must be seen to change.
    if dice.chance(0.35):
        return _new(scope, dtype, scalar(scope.uniform(), dtype, 0), uniform=dice.chance(0.5))
    if scope.indices() and dice.chance(0.2):
        return _new(scope, I32, indices.plus(scope.some_index().name, dice.randint(-2, 2)))
    return _new(scope, dtype, scalar(scope, dtype, 2))


def _assign(scope):
    writable = [variable for variable in scope.variables if variable.writable]
    if not writable:
        return None
    variable = scope.dice.choice(writable)
    source = scope.uniform() if variable.uniform and scope.dice.chance(0.8) else scope
    if variable.shape and scope.dice.chance(0.6):
        entry = variable.name + indices.component(scope, variable.shape, scope.draft.strays)
        return [_change(source, entry, variable.dtype, ())]
    return [_change(source, variable.name, variable.dtype, variable.shape)]


def _swap(scope):
    writable = [variable for variable in scope.variables if variable.writable]
    pairs = [
        (a.name, b.name) for a in writable for b in writable if a != b and (a.dtype, a.shape) == (b.dtype, b.shape)
    ]
    return ["{0}, {1} = {1}, {0}".format(*scope.dice.choice(pairs))] if pairs else None


def _store(scope):
    views = scope.views("own", "write", "gather", "flag", "free")
    return write(scope, scope.dice.choice(views)) if views else None


def _fetch(scope):
    views = [view for view in scope.views("own", "free") if not view.element and view.dtype is not U1]
    if not views:
        return None
    view = scope.dice.choice(views)
    exchanges = [] if scope.draft.portable or scope.draft.differentiable else ["exchange", "cas", "cas"]
    name = scope.dice.choice(atomic_names(scope, view.dtype) + exchanges)
    target, operand = indices.element(scope, view), scalar(scope, view.dtype, 1)
    if name == "cas":
        operand = f"{scope.dice.choice([target, scalar(scope, view.dtype, 1)])}, {operand}"
    return _new(scope, view.dtype, f"ti.atomic_{name}({target}, {operand})")


def _call(scope):
    dtype = scope.draft.dtype()
    text = scope.draft.write_call(scope, dtype, pure=False)
    return text and _new(scope, dtype, text)


def _jump(scope):
    jumps = {"continue": 2 * bool(scope.loop), "break": 3 * (scope.loop == "serial"), "return": 2 * bool(scope.returns)}
    if not any(jumps.values()):
        return None
    jump = scope.dice.weighted(jumps)
    return [f"return {scalar(scope, scope.returns, 1)}" if jump == "return" else jump]


def _leave(scope):
    if scope.loop == "parallel" and scope.dice.chance(0.5):
        return None
    test, inner = condition(scope, 1), scope.nested()
    if not (jump := _jump(inner)):
        return None
    return [f"if {test}:", *indent(block(inner, scope.dice.randrange(2)) + jump)]


def _body(scope, most):
    """A nested block. What it declares is folded into an outer variable, or it would be dead."""
    outer = [variable for variable in scope.variables if variable.writable and not variable.shape]
    known = len(scope.variables)
    lines = block(scope, scope.dice.randint(1, most))
    if outer and scope.variables[known:]:
        sink = scope.dice.choice(outer)
        value = digest(scope, sink.dtype, [sink, *scope.variables[known:]])
        lines.append(f"{sink.name} = {value}")
    return lines


def _branch(scope):
    lines = []
    for keyword in scope.dice.weighted({("if",): 4, ("if", "else"): 4, ("if", "elif", "else"): 1}):
        head = "else:" if keyword == "else" else f"{keyword} {condition(scope, 2)}:"
        body = _body(scope.nested(), 2)
        lines += [head, *indent(body + (scope.dice.chance(0.12) and _jump(scope) or []))]
    return lines


def _bound(scope, most):
    """An i32 in [0, most], and whether it is uniform."""
    kind = scope.dice.choice(["constant", "uniform", "varying", "varying"])
    if kind == "uniform" and scope.dice.chance(0.3):
        return "p1", True
    if kind == "constant":
        return str(scope.dice.randint(1, most)), True
    return f"{scalar(scope.uniform() if kind == 'uniform' else scope, I32, 1)} % {most + 1}", kind == "uniform"


def _for(scope):
    dice, most = scope.dice, scope.dice.choice([2, 3, 4, 6])
    if not scope.affords(most):
        return None
    (end, uniform), name = _bound(scope, most), scope.draft.name("k")
    inner = scope.nested(loop="serial", runs=scope.runs * most)
    form = dice.weighted({"plain": 5, "begin": 3, "nd": scope.affords(2 * most), "step": not scope.draft.portable})
    if form == "begin":
        begin, begins_uniform = _bound(scope, 2)
        header, uniform = f"{name} in range({begin}, {end})", uniform and begins_uniform
    elif form == "step":
        header = dice.choice([f"{name} in range(0, {end}, 2)", f"{name} in range({end} - 1, -1, -1)"])
    elif form == "nd":
        outer = Variable(scope.draft.name("k"), I32, writable=False, uniform=uniform, span=range(-1, 1))
        inner.variables.append(outer)
        inner.runs *= 2
        header = f"{outer.name}, {name} in ti.ndrange((-1, 1), {end})"
    else:
        header = f"{name} in range({end})"
    inner.variables.append(Variable(name, I32, writable=False, uniform=uniform, span=range(most)))
    return [f"for {header}:", *indent(_body(inner, 3))]


def _unrolled(scope):
    count = scope.dice.randint(1, 3)
    if not scope.affords(count) or scope.draft.differentiable:
        return None
    constant = scope.draft.name("c")
    # Under a run-time condition, nothing may jump out of a static loop. Nor should much code be copied.
    inner = scope.nested(loop=None, runs=scope.runs * count, depth=scope.depth + 2, calls=0)
    index = Variable(scope.draft.name("k"), I32, writable=False, uniform=True, span=range(count))
    inner.variables.append(index)
    body = [f"{index.name} = {constant}", *_body(inner, 2)]
    return [f"for {constant} in ti.static(range({count})):", *indent(body)]


def _while(scope):
    most = scope.dice.choice([2, 3, 5])
    if not scope.affords(most):
        return None
    # The counter is bumped first and nothing else writes it, so every loop ends.
    counter = Variable(scope.draft.name("w"), I32, writable=False)
    test = f"{counter.name} < {_bound(scope, most)[0] if scope.dice.chance(0.5) else most}"
    test = f"{test} and {counter.name} < {most}" if not test.endswith(f"< {most}") else test
    scope.variables.append(counter)
    if scope.dice.chance(0.6):
        test += f" and ({condition(scope.nested(calls=0), 1)})"
    body = _body(scope.nested(loop="serial", runs=scope.runs * most), 3)
    return [f"{counter.name} = 0", f"while {test}:", *indent([f"{counter.name} += 1", *body])]


def _row(scope):
    """A loop along the last axis of a view: a reduction, or a store of the whole row."""
    dice = scope.dice
    rows = [view for view in scope.views("read", "own") if view.shape and scope.affords(view.shape[-1])]
    rows = [
        view for view in rows if view.shape[-1] > 2 and not any(scope.roles[view].index[-1:]) and view.dtype is not U1
    ]
    if not rows:
        return None
    view = dice.choices(rows, [len(view.shape) ** 2 for view in rows])[0]
    span = range(view.origin[-1], view.origin[-1] + view.shape[-1])
    index = Variable(scope.draft.name("k"), I32, writable=False, span=span)
    begin = f"{span[0]} + {_bound(scope, 2)[0]}" if dice.chance(0.3) else span[0]
    axes = [range(origin, origin + extent) for origin, extent in zip(view.origin, view.shape)]
    leading = zip(scope.roles[view].index or [None] * len(axes), axes[:-1])
    row = [text or indices.axis_index(scope, axis, scope.some_index()) for text, axis in leading]
    cell = view.at([*row, index.name]) + (indices.component(scope, view.element) if view.element else "")
    lines = _new(scope, view.dtype, expressions.constant(scope, view.dtype))
    total, inner = scope.variables[-1].name, scope.nested(loop="serial", runs=scope.runs * len(span), calls=0)
    inner.variables = [variable for variable in inner.variables if variable.name != total or dice.chance(0.1)] + [index]
    term = cell if dice.chance(0.5) else f"{cell} {dice.choice('+*')} {scalar(inner, view.dtype, 0)}"
    name = dice.choice(atomic_names(scope, view.dtype))
    body = [f"{total} = ti.{name}({total}, {term})" if name in ("min", "max") else _atomic(scope, name, total, term)]
    if scope.roles[view].kind == "own" and dice.chance(0.7):
        body.append(_change(inner, cell, view.dtype, ()))
    if dice.chance(0.25):
        body = [f"if {condition(inner, 1)}:", *indent(body)]
    return [
        *lines,
        f"for {index.name} in range({begin}, {span.stop}):",
        *indent(block(inner, dice.chance(0.25)) + body),
    ]
