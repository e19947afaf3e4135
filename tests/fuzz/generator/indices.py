"""Index expressions: the shapes that a vectoriser tells apart, and their near misses."""

from ..scalars import I32


def element(scope, view):
    """The source text of an element of `view`, as its role allows."""
    fixed = scope.roles[view].index or (None,) * len(view.shape)
    may_stray = scope.draft.strays and (view.spills is not None or len(view.shape) == 1)
    index = []
    for text, origin, extent, variable in zip(fixed, view.origin, view.shape, _natural(scope, view)):
        if not (variable and scope.dice.chance(0.95 if scope.near else 0.7)):
            variable = scope.some_index()
        index.append(text or axis_index(scope, range(origin, origin + extent), variable, may_stray))
    return view.at(index)


def component(scope, shape, may_stray=False):
    """A subscript for a matrix, constant or not."""
    if scope.dice.chance(0.65):
        return f"[{', '.join(str(scope.dice.randrange(n)) for n in shape)}]"
    if may_stray and len(shape) == 1 and scope.dice.chance(0.3):
        return f"[{scope.draft.write_scalar(scope, I32, 1)} % {shape[0] + 2} - 1]"
    return f"[{', '.join(axis_index(scope, range(n), scope.some_index()) for n in shape)}]"


def axis_index(scope, axis, variable, may_stray=False):
    """An index that lies in the range `axis`, unless it may stray."""
    far = 0.1 if scope.near else 1
    weights = {_constant: far, _uniform: far, _gathered: 1.5 * far}
    if variable:
        weights |= {affine: 10, _clamped: 1.5, _wrapped: 1.5, _divided: far, _combined: far, _stray: 4 * may_stray}
    return scope.dice.attempt(weights, scope, axis, variable)


def affine(scope, axis, variable):
    """A different index for each value of `variable`, or None if they do not fit."""
    dice, span = scope.dice, variable.span
    scales = {1: 12, -1: 1, 2: 2, 3: 1, 4: 0.5, -2: 0.3}
    scales = {scale: weight for scale, weight in scales.items() if abs(scale) * (len(span) - 1) < len(axis)}
    if not scales:
        return None
    scale = dice.weighted(scales)
    low, high = sorted([scale * span[0], scale * span[-1]])
    shifts = range(axis[0] - low, axis[-1] - high + 1)
    text = {1: variable.name, -1: f"-{variable.name}"}.get(scale, f"{scale} * {variable.name}")
    extra = dice.choice([v for v in scope.indices() if v.uniform and v.name[0] == "p" and v != variable] or [None])
    if extra and len(extra.span) <= len(shifts) and dice.chance(0.25):
        return plus(f"{text} + {extra.name}", shifts[0] - extra.span[0])
    small = [shift for shift in shifts if abs(shift) < 3]
    return plus(text, dice.choice(small if small and dice.chance(0.8) else shifts))


def extent_text(scope, view, axis):
    """The end of an axis; for an array, often as a value that is known only at run time."""
    if view.is_argument and scope.dice.chance(0.6):
        return f"{view.name}.shape[{axis}]"
    return str(view.origin[axis] + view.shape[axis])


def neighbour(scope, view):
    """An element near a loop's own, and a test that it exists, which is off by one if indices may stray."""
    dice, tests, index = scope.dice, [], []
    loop_indices = [variable for variable in scope.indices() if not variable.uniform]
    sloppy = scope.draft.strays and view.spills is not None
    for axis, (variable, origin) in enumerate(zip(_natural(scope, view), view.origin)):
        text = plus((variable or dice.choice(loop_indices)).name, dice.randint(-2, 2))
        low, end = origin - (sloppy and dice.chance(0.2)), extent_text(scope, view, axis)
        below = "<=" if sloppy and dice.chance(0.2) else "<"
        forms = [f"{low} <= {text} {below} {end}", f"{text} > {low - 1} and {text} {below} {end}"]
        tests.append(dice.choice([*forms, f"not ({text} < {low} or {text} >= {end})"]))
        index.append(text)
    return view.at(index), " and ".join(tests)


def _natural(scope, view):
    """Most code indexes the last axis by the innermost loop, the one before by the next, and so on."""
    loop_indices = [variable for variable in scope.indices() if not variable.uniform]
    return ([None] * len(view.shape) + loop_indices)[len(loop_indices) :]


def plus(text, amount):
    return f"{text} {'+' if amount > 0 else '-'} {abs(amount)}" if amount else text


def _constant(scope, axis, variable):
    return str(scope.dice.choice(axis))


def _uniform(scope, axis, variable):
    fitting = [affine(scope, axis, v) for v in scope.indices() if v.uniform]
    return scope.dice.choice(fitting or [None])


def _gathered(scope, axis, variable):
    # A shallow expression, or elements would nest in indices without end.
    inner = scope.nested(calls=0, roles=scope.roles if scope.dice.chance(0.5) else {})
    return _confine(scope.dice, scope.draft.write_scalar(inner, I32, scope.dice.randrange(2)), axis)


def _confine(dice, text, axis):
    if dice.chance(0.25):
        return f"ti.min(ti.max({text}, {axis[0]}), {axis[-1]})"
    return plus(f"({text}) % {len(axis)}", axis[0])


def _clamped(scope, axis, variable):
    text = plus(variable.name, scope.dice.randint(-3, 3))
    return scope.dice.choice(
        [f"ti.min(ti.max({text}, {axis[0]}), {axis[-1]})", f"ti.max({axis[0]}, ti.min({axis[-1]}, {text}))"]
    )


def _wrapped(scope, axis, variable):
    shift = scope.dice.choice([-2, -1, 1, 2, len(axis) - 1, len(axis) + 1, -len(axis) - 1, 0])
    return plus(f"({plus(variable.name, shift)}) % {len(axis)}", axis[0])


def _divided(scope, axis, variable):
    divisor = scope.dice.choice([2, 2, 3, 4, 8])
    low, high = variable.span[0] // divisor, variable.span[-1] // divisor
    return plus(f"{variable.name} // {divisor}", axis[0] - low) if high - low < len(axis) else None


def _combined(scope, axis, variable):
    other = scope.some_index()
    rows = other.span
    # Row-major with a width that is known only at run time; p1 is at most 2.
    if rows[0] >= 0 <= variable.span[0] and 2 * rows[-1] + variable.span[-1] < len(axis) and scope.dice.chance(0.4):
        return plus(f"{other.name} * p1 + {variable.name}", axis[0])
    scale = scope.dice.choice([1, len(variable.span), len(variable.span) - 1])
    low, high = scale * other.span[0] + variable.span[0], scale * other.span[-1] + variable.span[-1]
    return plus(f"{other.name} * {scale} + {variable.name}", axis[0] - low) if high - low < len(axis) else None


def _stray(scope, axis, variable):
    dice = scope.dice
    if dice.chance(0.2):
        return scope.draft.write_scalar(scope.nested(calls=0, roles={}), I32, 1)
    scale = dice.weighted({"": 8, "-": 1, "2 * ": 1, "1073741824 * ": 0.3})
    return plus(scale + variable.name, dice.weighted({-1: 4, 1: 4, 0: 2, -9: 1, 17: 1, len(axis): 1, 2**31 - 5: 0.5}))
