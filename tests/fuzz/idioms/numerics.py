"""Floats at their edges, where `fast_math` may change last bits and nothing else."""

from math import inf, nan

from ..generator.context import indent
from ..scalars import F32, F64, I32, TYPES


def _float_type(sketch):
    sketch.draft.fast_math = sketch.dice.chance(0.8)
    sketch.dtype = sketch.dice.choice([F32, F32, F64])
    return sketch.dtype


def _uniform(sketch, value):
    """A float that is the same in every iteration: a constant, an argument or a cell."""
    kind = sketch.dice.choice(["constant", "argument", "argument", "cell"])
    if kind == "cell":
        return f"{sketch.buffer((), values=[value])}[None]"
    return f"{sketch.dtype}({value})" if kind == "constant" else sketch.argument([value], sketch.dtype)


def whole_quotient(sketch):
    """A row's number from a flat index, by way of a float."""
    dice, dtype, count = sketch.dice, _float_type(sketch), sketch.length()
    width = sketch.number(*dice.sample(range(1, 130), 3))
    dividend = dice.choice(["i", f"(i * {width})", f"(i * {width} - 5 * {width})"])
    dividend = f"ti.cast({dividend}, {dtype})" if dtype is F64 or dice.chance(0.5) else dividend
    forms = ["ti.cast({} / {}, ti.i32)", "ti.floor({} / {})", "ti.ceil({} / {})"]
    forms += ["{} // {}", "{} % {}"] * ("cast" in dividend)
    return sketch.loop(
        {"i": (0, count)}, [f"{sketch.buffer((count,))}[i] = {dice.choice(forms).format(dividend, width)}"]
    )


def extreme_divisor(sketch):
    """Its reciprocal is no normal float, or is not exact, though each quotient is."""
    dice, dtype, count = sketch.dice, _float_type(sketch), sketch.length()
    top = 127 if dtype is F32 else 1023
    divisor = (
        dice.choice([1, -1]) * dice.choice([1, 1.25, 1.5]) * 2.0 ** dice.choice([top, top - 1, top - 9, 1 - top, 4])
    )
    multiples = [k * divisor for k in (1, -1, 0, 2, 3, 7, 41) if abs(k * divisor / 2.0**top) < 2]
    x = sketch.buffer((count,), values=dice.choices(multiples + [inf, nan] * dice.randrange(2), k=count))
    y, by = sketch.buffer((count,)), _uniform(sketch, divisor)
    forms = [f"{y}[i] = {x}[i] / {by}", f"{y}[i] = (ti.Vector([{x}[i], {by}]) / {by}).sum()"]
    return sketch.loop({"i": (0, count)}, [dice.choice(forms)])


def extremum(sketch):
    """`min` and `max` pass over a NaN, whichever operand it is and however they are spelt."""
    dice, dtype, count = sketch.dice, _float_type(sketch), sketch.length()

    def number():
        return dice.choice([nan, nan, inf, -inf]) if dice.chance(0.3) else dice.randint(-40, 40) / 4

    def sprinkled():
        values = [dice.randint(-400, 400) / 4 for _ in range(count)]
        for _ in range(dice.choice([1, 3, count // 3, 3 * count])):
            values[dice.randrange(count)] = dice.choice([nan] * 8 + [inf, -inf])
        return sketch.buffer((count,), values=values)

    name, x, y, bound = dice.choice(["min", "max"]), sketch.buffer((count,)), sprinkled(), _uniform(sketch, number())
    a, b = dice.sample([f"{y}[i]", dice.choice([bound, bound, f"{sprinkled()}[i]"])], 2)
    cell = dice.choice(["m", "m", f"{sketch.buffer((), values=[number()])}[None]", f"{y}[i]", f"{sprinkled()}[i % 3]"])
    forms = {
        f"{x}[i] = ti.{name}({a}, {b})": 3,
        f"{x}[i] = ti.min(ti.max({a}, {b}), {dtype}({number()}))": 1,
        f"{x}[i] = ti.Vector([{a}, {b}, {dtype}({number()})]).{name}()": 1,
        f"{x}[i] = ti.{name}(ti.Vector([{a}, {b}]), {bound}).{dice.choice(['min', 'max'])}()": 1,
        f"{x}[i] = {a} if {a} {dice.choice(['<', '>', '<=', '>='])} {b} else {b}": 1,
        f"{x}[i] = ti.cast({dice.choice(['', 'not '])}{a} {dice.choice(['<', '>=', '==', '!='])} {b}, {dtype})": 1,
        f"{x}[i] = ti.cast({a} == {a}, {dtype})": 0.5,
        f"{x}[i] = {dice.choice([f'{a} - {a}', f'ti.floor(ti.min(ti.abs({a}), 9) + {b} - {b})'])}": 0.5,
        f"ti.atomic_{name}({cell}, {y}[i])": 5,
        f"{x}[i] = ti.atomic_{name}({cell}, {a})": 1,
        f"{cell} = ti.{name}({', '.join(dice.sample([cell, f'{y}[i]'], 2))})": 2,
    }
    body = [dice.weighted(forms)]
    if dice.chance(0.15):
        row = f"{y}[(i + k) % {count}]"
        fold = dice.choice([f"v = ti.{name}(v, {row})", f"v = ti.{name}({row}, v)", f"ti.atomic_{name}(v, {row})"])
        body = [f"v = {bound}", f"for k in range({sketch.number(2, 20)}):", f"    {fold}", f"{x}[i] = v"]
    return [f"m = {bound}", *sketch.loop({"i": (0, count)}, body), f"{x}[0] = m"]


def conversion(sketch):
    """Which integer a float out of range becomes is open, but it is the same one in lanes and out of them."""
    dice, count = sketch.dice, sketch.length()
    _float_type(sketch)
    target = dice.choice([dtype for name, dtype in TYPES.items() if name[0] != "f" and name != "u1"])
    pool = [nan, inf, -inf, -0.5, -3.5, 7.75, 300.0, -300.0, 7e4, 3e9, -3e9, 5e9, 1e19, -1e19, 2e19, 1e30, 2.0**31]
    x = sketch.buffer((count,), values=dice.choices(pool, k=count))
    y = sketch.buffer((count,), target)
    in_lanes = [f"for i in range({count}):", f"    {y}[i] = ti.cast({x}[i], {target})"]
    compare = f"{y}[k] = ti.cast({y}[k] == ti.cast({x}[k], {target}), {target})"
    return [*in_lanes, "k = 0", f"while k < {count}:", *indent([compare, "k += 1"])]


def chain_of_flags(sketch):
    """Each flag is made of the two before it, which takes exponential time to a pass that forgets where it has been."""
    dice, count = sketch.dice, 33
    x, y = sketch.buffer((count,)), sketch.buffer((count,), I32)
    first, second = dice.choice([("and", "and"), ("or", "or"), ("and", "or")])
    link = [f"near = alive {first} {x}[i] < c + 2", f"alive = alive {second} near"]
    chain = [f"alive = {x}[i] >= 0", f"for c in ti.static(range({dice.choice([8, 20, 40])})):", *indent(link)]
    return sketch.loop({"i": (0, count)}, chain + sketch.guarded("alive", [f"{y}[i] = i"]))


IDIOMS = {whole_quotient: 2, extreme_divisor: 1.5, extremum: 5, conversion: 1.5, chain_of_flags: 0.3}
