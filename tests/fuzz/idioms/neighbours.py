"""The loops of particle and lattice codes: lists of cells, runs of updates to one cell, and relaxation in place."""

import itertools

from ..generator.context import indent
from ..scalars import F32, I32


def cell_lists(sketch):
    """Each iteration walks the lists of some cells, which mostly follow each other in memory."""
    dice, count, cells = sketch.dice, min(sketch.length(), 64), 12
    ends = list(itertools.accumulate(dice.choice([0, 0, 1, 3, 7, 12]) for _ in range(cells)))
    begins = [begin + dice.choice([0] * 8 + [1, 2]) for begin in [0, *ends[:-1]]]
    begin, end = sketch.buffer((cells,), I32, begins), sketch.buffer((cells,), I32, ends)
    data, hits = sketch.buffer((ends[-1] + 1,), I32), sketch.buffer((ends[-1] + 1,), I32)
    out = sketch.buffer((count,), I32)

    def test():
        return dice.choice(["j != i", f"{data}[j] % 3 != 1", f"{data}[j] > i % 5", f"{data}[i % {ends[-1] + 1}] < 9"])

    actions = {
        f"s += {data}[j]": 4,
        f"m = max(m, {data}[j] + j)": 2,
        f"s = (s * 3 + {data}[j]) % 101": 1,
        f"{hits}[j] += i": 1,
        "s += c": 0.3,
        "print('#', i, j)": 0.3,
        "break": 0.3,
    }
    condition = f" {dice.choice(['and', 'and', 'or'])} ".join(test() for _ in range(dice.randint(1, 3)))
    body = [dice.weighted(actions) for _ in range(dice.randint(1, 2))]
    body = sketch.guarded(condition, body) if dice.chance(0.7) else body
    bounds = dice.choice([f"{begin}[c], {end}[c]", f"{end}[max(c - 1, 0)], {end}[c]"])
    walk = [f"for j in range({bounds}):", *indent(body)]
    if dice.chance(0.5):
        look = ["for d in range(-1, 3):", *indent(["c = home + d", *sketch.guarded(f"0 <= c < {cells}", walk)])]
    else:
        look = [
            f"for c in range(max(home - 1, 0), min(home + {dice.choice(['2', 'i % 4 - 1'])}, {cells})):",
            *indent(walk),
        ]
    rows = [f"for row in range({dice.randint(1, 3)}):", *indent([f"home = (i + 5 * row) % {cells}", *look])]
    return sketch.loop({"i": (0, count)}, ["s = 0", "m = -5", *rows, f"{out}[i] += s + 7 * m"])


def updates(sketch):
    """Reads and writes a few cells again and again, some of which may be one cell, or lie out of range."""
    dice, (rows, columns) = sketch.dice, sketch.grid()
    sketch.dtype, strays = I32, dice.chance(0.4) and not sketch.draft.debug
    sketch.in_range = not strays
    grids = [sketch.buffer((rows, columns)) for _ in range(2)]
    line = sketch.buffer((rows * columns,))
    other = sketch.source_for(line)
    cells = [f"{grid}[i, j]" for grid in grids] * 2
    if dice.chance(0.6):
        at = f"i * {columns} + j" + " + 3" * strays
        cells += [f"{line}[{at}]"] * 2 + [f"{other}[{at}]", f"{line}[({at}) // 2]"][: dice.randrange(3)]

    def statements(depth):
        lines = []
        for _ in range(dice.randint(2, 6) if depth == 0 else 2):
            value = f"({dice.choice(cells)} + {dice.choice([*cells, 'a', '2'])}) % 17"
            if depth < 2 and dice.chance(0.2):
                bound = f"{dice.choice('ij')} {dice.choice(['<', '<=', '>='])} {dice.choice([0, columns - 1, columns])}"
                tests = [f"if {value} < 9:", f"if {bound} and {value} > 2:"]
                header = dice.choice([*tests, f"for k{depth} in range(a % 3):"])
                lines += [header, *indent(statements(depth + 1))]
            else:
                lines.append(f"{dice.choice([*cells, 'a'])} {dice.choice(['=', '=', '+=', '-='])} {value}")
        return lines

    return sketch.loop({"i": (0, rows), "j": (0, columns)}, ["a = 1", *statements(0)])


def relaxation(sketch):
    """Replaces each cell by a sum over its neighbours, only some of which an earlier lane has just written."""
    dice, (rows, columns) = sketch.dice, (sketch.dice.choice([3, 5, 8]), sketch.dice.choice([9, 16, 33, 40]))
    sketch.dtype = I32
    grid, weights = sketch.buffer((rows, columns)), sketch.buffer((rows, columns), element=(2,))
    body = ["s = 0"]
    for di, dj in dice.sample(list(itertools.product([-1, 0, 1], [-2, -1, 0, 1, 2])), dice.randint(3, 7)):
        weight = f"{weights}[i, j][{dice.randrange(2)}]"
        work = [f"w = {weight}", *[f"w = (w * w + {k}) % 19" for k in range(dice.choice([0, 6, 6]))]]
        step = {
            "s += w * near": 6,
            "s -= near + w": 2,
            "s = s % 50 + near": 0.5,
            "s = w": 0.3,
            f"{grid}[i, j] = s % 9": 0.4,
        }
        body += [
            f"if 0 <= i + {di} < {rows} and 0 <= j + {dj} < {columns}:",
            *indent([f"near = {grid}[i + {di}, j + {dj}]", *work, dice.weighted(step)]),
        ]
    return sketch.loop({"i": (0, rows), "j": (0, columns)}, [*body, f"{grid}[i, j] = s % 23"])


def large_matrix(sketch):
    """Weighs each element by more fixed cells than there are registers, and may change them between two loops."""
    dice, count = sketch.dice, min(sketch.length(), 64)
    sketch.dtype, sketch.array_share = F32, 0
    table, data, out = sketch.buffer((40,)), sketch.buffer((count,)), sketch.buffer((count,))
    body = ["for k in ti.static(range(40)):", f"    {out}[i] = max({out}[i], min({table}[k], {data}[i] - k))"]
    change = [f"{table}[{dice.randrange(40)}] = 5"] * dice.chance(0.5)
    return [*sketch.loop({"i": (0, count)}, body), *change, *sketch.loop({"i": (0, count)}, body)]


IDIOMS = {cell_lists: 3, updates: 3, relaxation: 2, large_matrix: 0.3}
