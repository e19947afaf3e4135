"""Dense nests that are jammed, packed, turned or split, with extents of 0, 1 and one past a block or a tile."""

import numpy as np

from ..generator.context import indent
from ..scalars import I32, TYPES


def _extent(sketch, most):
    """The end of a loop over an axis: mostly all of it, and sometimes less, down to nothing."""
    return (
        most if sketch.dice.chance(0.6) else sketch.number(most, most, most - 1, sketch.dice.choice([0, 1, most // 2]))
    )


def _matrix(sketch, rows, columns, dtype=None):
    """A function that spells a cell of a new matrix, which may be stored transposed or flat."""
    kind = sketch.dice.weighted({"plain": 6, "transposed": 3, "flat": 1})
    if kind == "flat":
        name, width = sketch.buffer((rows * columns,), dtype), sketch.number(columns)
        return lambda i, j: f"{name}[({i}) * {width} + {j}]"
    order = 1 if kind == "plain" else -1
    name = sketch.buffer((rows, columns)[::order], dtype)
    return lambda *index: f"{name}[{', '.join(index[::order])}]"


def _zero(sketch):
    return f"{sketch.dtype}({0.0 if sketch.dtype.is_float else 0})"


def _serial(index, end, body, begin=0):
    return [f"for {index} in range({begin}, {end}):", *indent(body)]


def _stray(sketch):
    """Now and then a step that takes an index out of range, which the guards must still catch."""
    if sketch.dice.chance(0.9):
        return ""
    sketch.in_range, sketch.draft.debug = False, False
    return sketch.dice.choice([" + 1", " - 1", " + 3"])


def contraction(sketch):
    """Sums over an inner axis, as in a product of matrices, with the loops in any order."""
    dice = sketch.dice
    rows, columns, depth = dice.choice(
        [
            (8, 33, 3),
            (9, 17, 5),
            (16, 16, 33),
            (17, 7, 34),
            (33, 9, 9),
            (24, 16, 4),
            (257, 6, 2),
            (16, 65, 2),
            (41, 6, 13),
        ]
    )
    a, b, c = _matrix(sketch, rows, depth), _matrix(sketch, depth, columns), _matrix(sketch, rows, columns)
    left, right, cell = a("i", "k" + _stray(sketch)), b("k", "j"), c("i", "j")
    term = dice.choice(["{} * {}", "{} * {}", "({} - {}) * 2", "ti.min({}, {} + 1)"]).format(left, right)
    ends = {"i": _extent(sketch, rows), "j": _extent(sketch, columns), "k": _extent(sketch, depth)}
    bounds = {name: (0, end) for name, end in ends.items()}
    if dice.chance(0.45):
        order, parallel, body = dice.sample("ijk", 3), dice.choice([1, 1, 2, 3]), [f"{cell} += {term}"]
        for name in reversed(order[parallel:]):
            body = _serial(name, ends[name], body)
        if parallel == 1 and order[0] != "k" and dice.chance(0.6):
            other = "ij".replace(order[0], "")
            body = _serial(other, ends[other], [f"{cell} = {dice.choice(['1', f'{cell} * 2'])}"]) + body
        return sketch.loop({name: bounds[name] for name in order[:parallel]}, body)
    steps = [dice.weighted({f"total += {term}": 5, f"total = {sketch.bounded(f'{term} - total')}": 2})]
    if dice.chance(0.2):
        steps = sketch.guarded(dice.choice(["k % 3 != 1", f"{left} > 0", f"{right} > 0", "k < i", "k != j"]), steps)
    body = [f"total = {_zero(sketch)}", *_serial("k", ends["k"], steps, dice.weighted({0: 6, 1: 1}))]
    body.append(f"{cell} {dice.choice(['=', '=', '+='])} total")
    if dice.chance(0.2):
        sums = sketch.buffer((columns,))
        body.append(f"{sums}[{dice.choice(['0', 'j'])}] += total")
    return sketch.loop({name: bounds[name] for name in dice.weighted({"ij": 4, "ji": 1})}, body)


_EDGES = [
    *["ti.min(ti.max({x}, 0), {n} - 1)", "ti.max(0, ti.min({n} - 1, {x}))", "({x}) % {n}", "({x} + {n}) % {n}"] * 2,
    "(0 if {x} < 0 else {n} - 1 if {x} >= {n} else {x})",
    "({x} + {n} if {x} < 0 else {x} - {n} if {x} > {n} - 1 else {x})",
    "ti.min(ti.abs({x}), 2 * {n} - 2 - ({x}))",
    "ti.min(ti.max({x}, 2), {n} - 3)",
    "ti.min(ti.max({x}, 0), {n} - 1) // 2",
]


def neighbourhood(sketch):
    """A filter whose window is clamped, wrapped, mirrored or cut off at the borders."""
    dice, reach = sketch.dice, sketch.dice.choice([1, 1, 2])
    rows, columns = dice.choice([(8, 33), (9, 64), (17, 20), (12, 49), (6, 100), (33, 9)])
    source, target = sketch.buffer((rows, columns)), sketch.buffer((rows, columns))
    sizes = sketch.number(rows), sketch.number(columns)

    def tap(down, right):
        y, x = f"i + {down}", f"j + {right}"
        if style == "test":
            test = f"0 <= {y} < {sizes[0]} and {x} >= 0 and not {x} > {sizes[1]} - 1"
            return [f"if {test}:", f"    total += {source}[{y}, {x}] * ({right} + 2)"]
        if style == "edge":
            y, x = (edge.format(x=index, n=n) for index, n in zip((y, x), sizes))
        return [f"total += {source}[{y}, {x}{stray}] * ({down} + 2)"]

    style, edge, stray = dice.weighted({"edge": 6, "test": 2, "inner": 2}), dice.choice(_EDGES), _stray(sketch)
    if dice.chance(0.5):
        steps = [dice.randint(-reach, reach) for _ in range(2 * dice.randint(2, 5))]
        body = [line for down, right in zip(steps[::2], steps[1::2]) for line in tap(f"({down})", f"({right})")]
    else:
        radius = sketch.number(reach, reach, 0)
        body = _serial("u", 2, _serial("v", f"{radius} + 1", tap("u", "v"), f"-{radius}"), -1)
    body = [f"total = {_zero(sketch)}", *body, f"{target}[i, j] = total"]
    if dice.chance(0.2):
        border = dice.choice([f"i == 0 or j == {sizes[1]} - 1", "j < 2", "i == j", f"j != {sketch.number(0, 7)}"])
        body += [f"if {border}:", f"    {target}[i, j] = 1"]
    margin = reach * (style == "inner")
    bounds = {"i": (margin, _extent(sketch, rows - margin)), "j": (margin, _extent(sketch, columns - margin))}
    return sketch.loop(bounds, body)


def transposition(sketch):
    rows, columns = sketch.dice.choice([(16, 16), (17, 33), (32, 9), (33, 20), (48, 17), (8, 40)])
    a, b, c = (_matrix(sketch, rows, columns) for _ in range(3))
    body = [f"{c('i', 'j')} = {sketch.combination(a('i' + _stray(sketch), 'j'), sketch.dice.choice([b, c])('i', 'j'))}"]
    if sketch.dice.chance(0.3):
        body.append(f"{b('i', 'j')} = {c('i', 'j')} + 1")
    if sketch.dice.chance(0.2):
        body = sketch.guarded(sketch.dice.choice(["j < i", "j != 3", f"{a('i', 'j')} > 0"]), body)
    return sketch.loop({"i": (0, _extent(sketch, rows)), "j": (0, _extent(sketch, columns))}, body)


def scan(sketch):
    """A recurrence along each row, through a variable or through the row itself."""
    dice, (rows, columns) = sketch.dice, sketch.dice.choice([(16, 33), (17, 32), (33, 35), (20, 49), (19, 65)])
    a, b = sketch.buffer((rows, columns)), sketch.buffer((rows, columns))
    end, body = _extent(sketch, columns), [f"level = {_zero(sketch)}"]
    for _ in range(dice.randint(1, 2)):
        source, at = dice.choice([a, b]), dice.choice(["j", "j", f"{columns} - j"])
        before = dice.choice(["level", "level", f"{b}[i, {at} - 1]", f"{b}[i, 0]"])
        steps = [f"level = {sketch.combination(f'{source}[i, {at}{_stray(sketch)}]', before)}", f"{b}[i, {at}] = level"]
        body += _serial("j", end, steps, 1)
    return sketch.loop({"i": (0, _extent(sketch, rows))}, body)


def resampling(sketch):
    """Reads whose column is a multiple or a fraction of the lane's, in either direction."""
    dice, (rows, columns) = sketch.dice, sketch.dice.choice([(4, 65), (8, 33), (9, 40), (17, 16)])
    scale, divisor = sketch.number(dice.choice([1, 2, 3, 5])), dice.choice([2, 3, 4])
    column = dice.choice(
        [f"j * {scale} // {divisor}", f"ti.cast(j * {dice.choice([0.25, 0.75, 1.5])}, ti.i32)", "j >> 1"]
    )
    width = dice.choice([3 * columns, columns])
    column = dice.choice(["ti.min({}, {} - 1)", "ti.max({1} - 1 - {0}, 0)"]).format(column, width)
    source, target = sketch.buffer((rows, width)), sketch.buffer((rows, columns))
    value = sketch.combination(f"{source}[i // 2, x{_stray(sketch)}]", f"{source}[i, ti.min(x + 1, {width} - 1)]")
    bounds = {"i": (0, _extent(sketch, rows)), "j": (0, _extent(sketch, columns))}
    return sketch.loop(bounds, [f"x = {column}", f"{target}[i, j] = {value}"])


def pixels(sketch):
    """Vectors of small integers, or of anything, whose entries are mostly treated alike."""
    dice, (rows, columns) = sketch.dice, sketch.dice.choice([(6, 67), (10, 35), (11, 34), (4, 195)])
    sketch.dtype = dice.choice([sketch.dtype, *(TYPES[name] for name in ("u8", "u8", "i8", "i16", "u16"))])
    wide, element = sketch.dtype if sketch.dtype.is_float else I32, dice.choice([(), (2,), (3,), (3,), (3,), (4,)])
    size = rows * columns * (element or (1,))[0]
    values = None if sketch.dtype.is_float else np.frombuffer(dice.randbytes(8 * size), sketch.dtype.numpy, size)
    source, target = (sketch.buffer((rows, columns), values=values, element=element) for _ in range(2))
    stray = _stray(sketch)
    taps = [
        f"ti.cast({source}[i + ({dice.randint(-1, 1)}), j + ({dice.randint(-1, 1)}){stray}], {wide})"
        f" * ({dice.choice([1, 1, 2, 3, 3, -1, 77])})"
        for _ in range(dice.randint(1, 4))
    ]
    finishes = ["{}", "ti.min(ti.max({}, 0), 255)", "ti.abs({})", "ti.max({}, 7) - 3"]
    finishes += ["({} + 8) // 16", "({}) >> 2", "({}) // 9", "({}) % 5", "({}) & 63"] * (not wide.is_float)
    finishes += [f"{{}} + ti.Vector({[1, 2, 1, 1][:entries]})" for entries in element]
    body = [f"{target}[i, j] = ti.cast({dice.choice(finishes).format(' + '.join(taps))}, {sketch.dtype})"]
    if element and dice.chance(0.15):
        body.append(f"{target}[i, j][1] = {source}[i, j][0]")
    return sketch.loop({"i": (1, _extent(sketch, rows - 1)), "j": (1, columns - 1)}, body)


def pivoting(sketch):
    """An update in place that reads a column of what it writes. The pivot's own update may or may not change it."""
    dice, (rows, columns) = sketch.dice, sketch.dice.choice([(5, 100), (7, 65), (15, 33), (22, 22), (3, 130)])
    a, k = sketch.buffer((rows, columns)), sketch.number(0, columns - 1, *dice.sample(range(columns), 2))
    cell, via = f"{a}[i, j]", f"{a}[i, {k}] + {dice.choice([f'{a}[1, j]', f'{a}[1, j]', 'j % 3', f'{a}[i, 0]'])}"
    bodies = [[f"{cell} = ti.min({cell}, {via})"], [f"if {via} > {cell}:", f"    {cell} = {sketch.bounded(via)}"]]
    bodies += [[f"ti.atomic_min({cell}, {via})"], [f"{cell} = {sketch.combination(cell, via)}"]]
    bodies += [[f"{cell} = 1 - {cell}", f"{sketch.buffer((rows, columns))}[i, j] = {via}"]]
    return sketch.loop({"i": (0, rows), "j": (dice.choice([0, 0, 1]), _extent(sketch, columns))}, dice.choice(bodies))


IDIOMS = {pivoting: 1.5, contraction: 4, neighbourhood: 3, transposition: 1.5, scan: 1.5, resampling: 1, pixels: 2}
