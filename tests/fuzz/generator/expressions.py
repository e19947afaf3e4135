"""Expressions without side effects. Each function gives source text of exactly the type that it is asked for."""

from ..scalars import COMPARISONS, F16, F32, I32, U1, promote
from . import indices


def scalar(scope, dtype, depth):
    if dtype is U1:
        return f"({condition(scope, depth)})"
    if depth and scope.dice.chance(0.06):
        scope = scope.uniform()
    if not depth:
        weights = {_variable: 8, _load: 6, constant: 1, _converted_leaf: 2, _matrix_entry: 2, _neighbour: 0.8}
        return scope.dice.attempt(weights, scope, dtype)
    weights = {_arithmetic: 10, _division: 2, _unary: 2, _choice: 2, _conversion: 1.5, _mixed: 1, _shallower: 4}
    weights[_unary] *= 1 + 2 * scope.draft.differentiable
    weights[_elementary] = 6 * (scope.draft.elementary and dtype.is_float and dtype is not F16)
    weights |= {_bitwise: 3 * (not dtype.is_float), _reduction: scope.draft.matrices, _call: 0.4 * bool(scope.calls)}
    return scope.dice.attempt(weights, scope, dtype, depth - 1)


def constant(scope, dtype):
    return f"{dtype}({scope.draft.number(dtype)})" if dtype is not U1 else f"({constant(scope, I32)} > 0)"


def converted(scope, text, source, target):
    """A cast that is defined for nearly any value."""
    if source is target:
        return text
    if target is U1:
        return f"({text} > 0)"
    if source.is_float and not target.is_float:
        text = f"ti.min(ti.max({text}, {source}({-100.0 * target.signed + 0})), {source}(100.0))"
    elif scope.draft.fast_math and target.is_float and not source.is_float and source is not U1:
        text = f"{text} & {source}(7)"
    return f"ti.cast({text}, {target})"


def condition(scope, depth):
    if scope.dice.chance(0.2):
        scope = scope.uniform()
    weights = {_on_index: 5, _on_values: 6, _on_flag: 2, _logical: 3 * bool(depth)}
    return scope.dice.attempt(weights, scope, max(depth - 1, 0))


def residue(scope):
    """A condition like that of a red-black sweep."""
    dice = scope.dice
    varying = [v.name for v in scope.indices() if not v.uniform] or [v.name for v in scope.indices()]
    if not varying:
        return None
    total = " + ".join(varying if dice.chance(0.7) else [dice.choice(varying)])
    modulus = dice.weighted({2: 5, 3: 2, 5: 1, 16: 0.5})
    left = f"({total}) & {modulus - 1}" if modulus in (2, 16) and dice.chance(0.3) else f"({total}) % {modulus}"
    right = dice.choice([str(dice.randrange(modulus)), *(v.name for v in scope.indices() if v.name[0] == "p")])
    return f"{left} {dice.weighted({'==': 3, '!=': 1})} {right}"


def matrix(scope, dtype, shape, depth):
    dice = scope.dice
    named = [v.name for v in scope.variables if (v.dtype, v.shape) == (dtype, shape)]
    stored = [view for view in scope.views("read", "own", "free") if (view.dtype, view.element) == (dtype, shape)]
    if depth and dice.chance(0.6):
        left = matrix(scope, dtype, shape, depth - 1)
        # A product of narrow integers is an i32 in Taichi.
        if len(shape) == 1 and shape[0] < 4 and dtype.bits > 16 and dice.chance(0.15):
            return f"({matrix(scope, dtype, shape * 2, 0)} @ {left})"
        right = matrix(scope, dtype, shape, depth - 1) if dice.chance(0.6) else scalar(scope, dtype, 0)
        if dice.chance(0.1):
            return f"ti.select({left} < {right}, {matrix(scope, dtype, shape, 0)}, {scalar(scope, dtype, 0)})"
        return _apply(dice.choice(["+", "+", "-", "*", "min", "max"]), left, right)
    if stored and dice.chance(0.7):
        return indices.element(scope, dice.choice(stored))
    if named and dice.chance(0.8):
        return dice.choice(named)
    rows = [
        f"[{', '.join(scalar(scope, dtype, 0) for _ in range(shape[-1]))}]" for _ in range(shape[0] if shape[1:] else 1)
    ]
    return f"ti.Matrix([{', '.join(rows)}])" if shape[1:] else f"ti.Vector({rows[0]})"


def _apply(name, left, right):
    return f"ti.{name}({left}, {right})" if name[0].isalpha() else f"({left} {name} {right})"


def _operand(scope, dtype, depth):
    """A second operand: it may be a bare literal, since the first never is."""
    if not scope.dice.chance(0.3):
        return scalar(scope, dtype, depth)
    return f"({scope.draft.number(dtype)})" if dtype in (I32, F32) else constant(scope, dtype)


def _variable(scope, dtype):
    names = [v.name for v in scope.variables if v.dtype is dtype and not v.shape]
    # Later variables are favoured, so that values flow on.
    return scope.dice.choices(names, range(1, len(names) + 1))[0] if names else None


def _load(scope, dtype):
    views = [view for view in scope.views("read", "own", "free") if view.dtype is dtype]
    if not views:
        return None
    view = scope.dice.choices(views, [3 if scope.roles[view].kind == "free" else 1 for view in views])[0]
    return indices.element(scope, view) + (indices.component(scope, view.element) if view.element else "")


def _neighbour(scope, dtype):
    views = [v for v in scope.views("read", "free") if v.dtype is dtype and v.shape and not scope.roles[v].index]
    if not views or all(index.uniform for index in scope.indices()):
        return None
    view = scope.dice.choice(views)
    element, exists = indices.neighbour(scope, view)
    element += indices.component(scope, view.element) if view.element else ""
    return f"({element} if {exists} else {constant(scope, dtype)})"


def _matrix_entry(scope, dtype):
    matrices = [v for v in scope.variables if v.dtype is dtype and v.shape]
    if not matrices:
        return None
    chosen = scope.dice.choice(matrices)
    return chosen.name + indices.component(scope.nested(roles={}), chosen.shape, scope.draft.strays)


def _converted_leaf(scope, dtype):
    source = scope.draft.dtype()
    text = _load(scope, source) or _variable(scope, source)
    if not text:
        source, text = I32, _variable(scope, I32)
    return text and converted(scope, text, source, dtype)


def _shallower(scope, dtype, depth):
    return scalar(scope, dtype, 0)


def _arithmetic(scope, dtype, depth):
    name = scope.dice.weighted({"+": 5, "-": 3, "*": 3, "min": 1, "max": 1})
    operands = [scalar(scope, dtype, depth), _operand(scope, dtype, depth)]
    return _apply(name, *(operands if scope.dice.chance(0.75) else operands[::-1]))


def _bitwise(scope, dtype, depth):
    name = scope.dice.choice(["&", "|", "^", "^", "<<", ">>", "bit_shr"])
    if name in "&|^":
        return _apply(name, scalar(scope, dtype, depth), _operand(scope, dtype, depth))
    count = f"{dtype}({scope.dice.randrange(dtype.bits)})"
    if scope.dice.chance(0.5):
        count = f"({scalar(scope, dtype, 0)} & {dtype}({dtype.bits - 1}))"
    return _apply(name, scalar(scope, dtype, depth), count)


def _division(scope, dtype, depth):
    dice, dividend = scope.dice, scalar(scope, dtype, depth)
    name = dice.choice(["/", "/", "/", "//", "%"] if dtype.is_float else ["//", "//", "%", "%", "raw_div", "raw_mod"])
    apply = _whole_quotient(scope, dtype) if name == "/" and scope.draft.fast_math else _apply
    if dice.chance(0.5):
        divisor = dice.choice([1, 2, 3, 4, 7, 8, 100, *[-1, -2, -5] * dtype.signed])
        return apply(name, dividend, f"{dtype}({float(divisor) if dtype.is_float else divisor})")
    divisor = scalar(scope, dtype, 0)
    if not dtype.is_float and (scope.draft.portable or dice.chance(0.2)):  # Taichi hoists a division out of its guard
        return _apply(name, dividend, f"(({divisor} & {dtype}(7)) + {dtype}(1))")
    # The lanes that skip the division have a divisor of zero.
    return f"({apply(name, dividend, divisor)} if {divisor} != 0 else {scalar(scope, dtype, 0)})"


def _whole_quotient(scope, dtype):
    """Like `_apply`, for a division whose result `fast_math` may not change."""
    form = scope.dice.choice(["({0} * {1} / {1})", "ti.floor({0} / {1})", "ti.ceil({0} / {1})"])
    return lambda name, dividend, divisor: form.format(dividend, divisor)


# Of any float x, of c within [-2, 2] and of u within [-1, 1].
_ELEMENTARY = [
    *["ti.sin({x})", "ti.cos({x})", "ti.tan({c})", "ti.tanh({x})", "ti.asin({u})", "ti.acos({u})", "ti.exp({c})"],
    *["ti.log(ti.abs({x}) + 1)", "ti.sqrt(ti.abs({x}))", "ti.rsqrt(ti.abs({c}) + 1)", "ti.pow(ti.abs({u}) + 2, {c})"],
    *["ti.atan2({x}, ti.abs({c}) + 1)", "ti.atan2(ti.abs({u}) + 1, {x})"],
]
_BEYOND_TAICHI = [
    *["math.expm1({c})", "math.log1p(ti.abs({x}))", "math.log2(ti.abs({x}) + 1)", "math.log10(ti.abs({x}) + 1)"],
    *["math.sinh({c})", "math.cosh({c})", "math.asinh({x})", "math.acosh(ti.abs({x}) + 1)", "math.atanh({u} / 2)"],
    *["math.erf({x})", "math.erfc({c})", "math.gamma({c} + 2.5)", "math.lgamma({u} * 7 + 6.25)", "np.cbrt({x})"],
    "math.hypot({u}, {c})",
]
_ELEMENTARY_OF_ANY = ["ti.log({x})", "ti.asin({x})", "ti.exp(-ti.abs({x}))", "ti.pow({c}, ti.abs({u}) * 3)"]


def _elementary(scope, dtype, depth):
    """Rounded to a few bits, since the last ones are left open."""
    x, other = scalar(scope, dtype, depth), scalar(scope, dtype, 0)
    if scope.dice.chance(0.15):  # The two share their work.
        return f"(ti.round(ti.sin({x}) * 16) - ti.round(ti.cos({x}) * 32))"
    c, u = (f"ti.min(ti.max({text}, -{bound}), {bound})" for text, bound in ((other, 2), (x, 1)))
    form = scope.dice.choice(
        _ELEMENTARY + _ELEMENTARY_OF_ANY * scope.draft.specials + _BEYOND_TAICHI * (not scope.draft.portable)
    )
    return f"ti.round({form.format(x=x, c=c, u=u)} * {scope.dice.choice([3, 7] if scope.draft.fast_math else [7, 61])})"


_SMOOTH = [
    *["ti.sin({})", "ti.cos({})", "ti.tanh({})", "ti.exp(ti.sin({}))", "ti.log({} ** 2 + 0.5)", "ti.tan(ti.cos({}))"],
    *["ti.asin(ti.sin({}) / 2)", "ti.acos(ti.cos({}) / 2)", "ti.atan2({0}, ti.cos({0}) + 2)", "ti.rsqrt({} ** 2 + 1)"],
    *["(2 + ti.sin({0})) ** ti.cos({0})", "ti.abs({}) ** 1.5", "ti.select({0} > 0.1, {0} * ti.log({0}), 0)"],
]
_SMOOTH_BEYOND_TAICHI = [
    *["math.erf({})", "math.erfc({})", "math.asinh({})", "math.log1p({} ** 2)", "math.hypot({0}, ti.cos({0}) + 2)"],
    *[f"math.{name}(ti.sin({{}}) + 2.5)" for name in ("gamma", "lgamma", "acosh", "log2", "log10", "sinh", "cosh")],
    *["math.expm1(ti.sin({}))", "math.atanh(ti.sin({}) / 2)", "np.cbrt({} ** 2 + 1)"],
]


def _unary(scope, dtype, depth):
    if scope.draft.differentiable and dtype.is_float and scope.dice.chance(0.7):
        forms = _SMOOTH + _SMOOTH_BEYOND_TAICHI * (not scope.draft.portable)
        return f"({scope.dice.choice(forms).format(scalar(scope, dtype, depth))})"
    forms = ["({} ** 2)"] + ["(-{})"] * dtype.signed
    if dtype.signed and (dtype.bits > 16 or not scope.draft.portable):  # Taichi aborts on narrower ones
        forms.append("ti.abs({})")
    if dtype.is_float:
        forms += ["ti.floor({})", "ti.ceil({})", "ti.round({})"] + ["ti.sqrt(ti.abs({}))"] * (not scope.draft.fast_math)
    else:
        forms += ["(~{})", "({} ** 3)"]
    if scope.draft.portable and not dtype.signed:  # Taichi aborts when it folds such a power
        forms = ["(~{})"]
    return scope.dice.choice(forms).format(scalar(scope, dtype, depth))


def _choice(scope, dtype, depth):
    test, yes, no = condition(scope, depth), scalar(scope, dtype, depth), _operand(scope, dtype, depth)
    return f"({yes} if {test} else {no})" if scope.dice.chance(0.7) else f"ti.select({test}, {yes}, {no})"


def _conversion(scope, dtype, depth):
    source = U1 if scope.dice.chance(0.2) else scope.draft.dtype()
    text = scalar(scope, source, depth)
    if source.bits == dtype.bits and not dtype.is_float and scope.dice.chance(0.4):
        return f"ti.bit_cast({f'ti.max(ti.abs({text}), {source}(1.0))' if source.is_float else text}, {dtype})"
    return converted(scope, text, source, dtype)


def _mixed(scope, dtype, depth):
    """Operands of two types, left to promotion."""
    other = scope.draft.dtype()
    common = promote(dtype, other)
    if scope.draft.fast_math and common.is_float:
        return None
    text = _apply(scope.dice.choice("+-*"), scalar(scope, dtype, depth), scalar(scope, other, depth))
    return converted(scope, text, common, dtype)


def _reduction(scope, dtype, depth):
    shapes = [v.shape for v in scope.variables if v.shape] + [view.element for view in scope.roles if view.element]
    if not shapes:
        return None
    shape = scope.dice.choice(shapes)
    text = matrix(scope, dtype, shape, depth)
    if len(shape) == 1 and scope.dice.chance(0.3):
        return f"{text}.dot({matrix(scope, dtype, shape, 0)})"
    return f"{text}.{scope.dice.choice(['sum', 'sum', 'min', 'max'])}()"


def _call(scope, dtype, depth):
    return scope.draft.write_call(scope, dtype, pure=True)


def _on_index(scope, depth):
    if not scope.indices() or scope.dice.chance(0.4):
        return residue(scope)
    variable = scope.some_index()
    span = variable.span
    low, high = sorted(scope.dice.choice([span[0], span[-1], *scope.dice.choices(span, k=3)]) for _ in range(2))
    if scope.dice.chance(0.2):
        return f"{low} <= {variable.name} < {high + 1}"
    other = scope.dice.choice(scope.indices()).name if scope.dice.chance(0.2) else low
    return f"{variable.name} {scope.dice.choice(list(COMPARISONS))} {other}"


def _on_values(scope, depth):
    dtype = scope.draft.dtype()
    name = scope.dice.weighted({"<": 3, "<=": 2, ">": 3, ">=": 2, "==": 1, "!=": 1})
    return f"{scalar(scope, dtype, depth)} {name} {_operand(scope, dtype, 0)}"


def _on_flag(scope, depth):
    return _variable(scope, U1) or _load(scope, U1)


def _logical(scope, depth):
    form = scope.dice.choice(["({}) and ({})", "({}) or ({})"] * 3 + ["not ({})", "({}) ^ ({})", "({}) & ({})"])
    return form.format(*(condition(scope, depth) for _ in range(form.count("{}"))))
