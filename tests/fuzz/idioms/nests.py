"""Regular nests, whose indices an algebra can take apart: most spellings are independent, and their neighbours not."""

_COLOURS = [
    *["(i + j) % 2 == {p}", "(i + j) % 2 != {p}", "(i + j + {p}) % 2 == 0", "(i - j) % 2 == {p}", "(i + j + {p}) % 2"],
    *["(i + j + {p}) & 1", "(i + j) & 1 == {p}", "(i ^ j) & 1", "(i ^ j) & 1 != {p}", "(i ^ j ^ {p}) & 1"],
    *["i % 2 == j % 2", "(i & 1) ^ (j & 1) == {p}", "(i + 3 * j) % 2 == {p}", "(i + j) % 2 < 1"],
]
_NEARLY_COLOURS = [
    *[
        "(i + j) % 3 != {p}",
        "(i + j) % 3 == {p}",
        "(i + j + {p}) & 2",
        "(i + j) & 3",
        "(i | j) & 1",
        "(i & j) & 1 == 0",
    ],
    *["(i * j) % 2 == {p}", "(i + 2 * j) % 2 == {p}", "(i ^ j) & 3", "(i ^ j) & 2 == 0", "i % 2 == {p}", "j & 1"],
    *["(i + j) % 2 != {p} + 1", "(i + j) % 2 <= {p}", "(i + j) % 2 == {p} or j == 2", "(i + j * {p}) % 2 == 0"],
    *["ti.raw_mod(i + j, 2) != {p}", "(i + j // 2) % 2 == {p}", "(i + j) % -2 != {p}"],
]


def checkerboard(sketch):
    dice, (rows, columns) = sketch.dice, sketch.grid()
    top, left = origin = dice.choice([(0, 0), (0, 0), (0, 0), (-3, -4), (1, -7)])
    x = sketch.buffer((rows + 4, columns + 4), origin=origin)
    steps = dice.sample([(0, 1), (0, -1), (1, 0), (-1, 0)], dice.randint(1, 4))
    steps += dice.weighted({(): 8, ((1, 1),): 1, ((-1, 1),): 1, ((0, -2),): 1, ((2, 0),): 1, ((1, -2),): 1})
    source = x if dice.chance(0.7) else sketch.source_for(x)
    value = sketch.combination(*(f"{source}[i + {down}, j + {right}]" for down, right in steps))
    colour = dice.choice(_COLOURS if dice.chance(0.65) else _NEARLY_COLOURS)
    bounds = {"i": (top + 2, top + rows + 2), "j": (sketch.number(left + 2, left + 3), left + columns + 2)}

    def sweep(parity, serial):
        body = sketch.guarded(colour.format(p=parity), [f"{x}[i, j] {dice.weighted({'=': 4, '+=': 1})} {value}"])
        return sketch.loop(bounds, body, serial)

    return sketch.repeated(dice.weighted({2: 4, 3: 1}), sweep)


def flattened(sketch):
    """`y[i * n + j]`, where `j` may or may not stay within a row."""
    dice, (rows, width) = sketch.dice, sketch.grid()
    y = sketch.buffer(((rows + 3) * (width + 1) + 4,))
    n = sketch.number(*dice.choice([[width], [width], [width, width - 1, width + 1], [width, 1, 2]]))
    columns = {(1, f"{n} - 1"): 5, (0, n): 4, (0, f"{n} + 1"): 1, (-1, n): 1, (1, f"{n} + 1"): 1, (0, width): 2}
    spellings = {f"i * {n} + j": 6, f"j + {n} * i": 1, f"(i + 1) * {n} - j": 1, f"i * ({n} - 1) + j + 2": 1}
    own, source = dice.weighted(spellings), sketch.source_for(y)
    steps = dice.sample(["0", "0", "0", "1", "-1", n, f"-{n}"], dice.randint(1, 2))
    lines = [f"k = {own}"] * dice.randrange(2)
    own = "k" if lines else own
    value = sketch.combination(*(f"{source}[{own} + {step}]" for step in steps))
    lines.append(f"{y}[{own}] {dice.weighted({'=': 3, '+=': 1})} {value}")
    return sketch.loop({"i": (2, rows + 1), "j": dice.weighted(columns)}, lines)


def unflattened(sketch):
    """`x[k >> s, k & m]` and `x[k // n, k % n]`, with parts that may or may not belong together."""
    dice, shift = sketch.dice, sketch.dice.randint(1, 5)
    width = 1 << shift if dice.chance(0.7) else dice.choice([3, 5, 12, 17])
    count, first = min(sketch.length(), 40 * width), dice.choice([0, 0, 0, 3, -width - 1])
    if width == 1 << shift and dice.chance(0.7):
        mask = sketch.number(dice.weighted({width - 1: 6, width // 2 - 1: 1, width - 2: 1, 2 * width - 1: 1}))
        parts = [f"k >> {sketch.number(dice.weighted({shift: 6, shift + 1: 1}))}", f"k & {mask}"]
    else:
        n = sketch.number(*dice.choice([[width], [width, width + 1]]))
        remainders = {f"k % {n}": 6, f"k - k // {n} * {n}": 1, f"k % ({n} - 1)": 1, f"(k + 1) % {n}": 1}
        remainders |= {f"k * 2 % {n}": 1, f"k // 2 % {n}": 0.5}
        quotients = {f"k // {n}": 8, f"k // ({n} + 1)": 1, f"ti.raw_div(k, {n})": 1}
        parts = [dice.weighted(quotients), dice.weighted(remainders)]
    axes = [(count // width + 5, -2 * (first < 0)), (2 * width, 0)]
    lines = [f"i = {parts[0]}", f"j = {parts[1]}"] * dice.randrange(2)
    parts = ["i", "j"] if lines else parts
    if dice.chance(0.2):
        parts, axes = parts[::-1], axes[::-1]
    shape, origin = zip(*axes)
    x, own = sketch.buffer(shape, origin=origin), ", ".join(parts)
    read = own if dice.chance(0.7) else f"({parts[0]}) + 1, {parts[1]}"
    value = sketch.combination(f"{sketch.source_for(x)}[{read}]", "k % 5")
    return sketch.loop({"k": (first, first + count)}, [*lines, f"{x}[{own}] = {value}"])


# The side that is read and the side that is written, of {m}.
_SIDES = [
    *[("{t} % 2", "1 - {t} % 2"), ("{t} & 1", "({t} & 1) ^ 1"), ("{t} % {m}", "({t} + 1) % {m}")] * 2,
    *[("{t}", "1 - {t}"), ("{t}", "{t} ^ 1"), ("({t} - 1) % {m}", "{t} % {m}"), ("{t} & 1", "({t} + 1) & 1")],
    *[("{t} % {m}", "({t} + 2) % {m}"), ("{t} % {m}", "-{t} % {m}"), ("{t} % {m}", "{t} * 2 % {m}")],
    *[
        ("{t}", "2 - {t}"),
        ("{t}", "{t} | 1"),
        ("{t}", "{t} & 1"),
        ("{t} % 2", "({t} + 1) % 3"),
        ("{t} // 2", "{t} % 2"),
    ],
]


def double_buffer(sketch):
    """A stencil from one side of a field to another, which may turn out to be the same."""
    dice, count, (read, written) = sketch.dice, sketch.length(), sketch.dice.choice(_SIDES)
    sides = sketch.number(*dice.choice([[2], [3], [2, 3], [1, 2]]))
    order = dice.choice([1, 1, 1, -1])
    f = sketch.buffer((4, count + 2)[::order])

    def step(turn, serial):
        def cell(side, index):
            return f"{f}[{', '.join([side.format(t=turn, m=sides), index][::order])}]"

        value = sketch.combination(*(cell(read, index) for index in dice.sample(["i - 1", "i", "i + 1"], 2)))
        return sketch.loop({"i": (1, count + 1)}, [f"{cell(written, 'i')} = {value}"], serial)

    return sketch.repeated(2 if written.startswith("1 - {t}") else dice.choice([2, 3]), step)


_UPDATES = [
    *["{a} -= {v}", "{a} += -{v}", "{a} = {a} - {v}", "{a} = -{v} + {a}", "{a} = {a} + {v}", "{a} = ti.max({a}, {v})"],
    *["{a} = {v} - {a}", "{a} = {near} - {v}", "{a} -= {near}", "{a} = ti.min({near}, {v})", "{a} = {a} - {a} + {v}"],
]


def update(sketch):
    """A cell that is changed by an amount, atomically or not, by one iteration or by several."""
    dice, count = sketch.dice, sketch.length()
    if not sketch.dtype.signed:
        sketch.dtype = sketch.draft.types[0]
    a, amounts = sketch.buffer((2 * count + 20,)), sketch.buffer((count,))
    distance = sketch.number(*dice.sample([0, 1, 2, 3, 7, 8, 15, 16, 17], 2))
    places = {"i": 5, f"i + {distance}": 2, "2 * i": 1, f"{count} - i": 1, "i // 2": 1, "i % 4": 1, "i | 1": 0.5}
    places |= {distance: 1, f"i * ({distance} % 3)": 1, "ti.min(i, 20)": 0.5, f"(i + {distance}) % {count}": 1}
    body = []
    for _ in range(dice.choice([1, 1, 2])):
        cell, near = (f"{a}[{dice.weighted(places)}]" for _ in range(2))
        body.append(dice.choice(_UPDATES).format(a=cell, near=near, v=f"{amounts}[i]"))
    if dice.chance(0.3):
        body = sketch.guarded(f"{amounts}[i] > 0", body)
    return sketch.loop({"i": (0, count)}, body)


def elimination(sketch):
    """A step of LU or of Floyd-Warshall: the pivot's row and column may or may not be among those written."""
    dice, size = sketch.dice, sketch.dice.choice([5, 9, 17, 22, 27])
    a = sketch.buffer((size, size))

    def step(k, serial):
        begins = [dice.weighted({f"{k} + 1": 4, k: 1, 0: 1}) for _ in range(2)]
        value = dice.choice([f"{a}[i, j] - {a}[i, {k}] + {a}[{k}, j]", f"ti.min({a}[i, j], {a}[i, {k}] + {a}[{k}, j])"])
        body = [f"{a}[i, j] = {sketch.bounded(value)}"]
        if dice.chance(0.3):
            body = sketch.guarded(dice.choice([f"i != {k} and j != {k}", f"i != {k}", f"j > {k}", "j <= i"]), body)
        return sketch.loop({"i": (begins[0], size), "j": (begins[1], size)}, body, serial)

    return sketch.repeated(3, step)


IDIOMS = {checkerboard: 3, flattened: 3, unflattened: 3, double_buffer: 2.5, update: 2, elimination: 1}
