"""Loops in which some statements must keep their order and others need not, mixed at random.

They aim at the lanes that a loop gets without a proof: its fission, its comparison of addresses, and held output.
"""

from ..generator.context import indent
from ..scalars import I32
from .irregular import table_of_indices


class _Tangle:
    """Writes statements over a shared buffer, a private one, a carried variable and the iteration's own variables."""

    def __init__(self, sketch, count, serial):
        self.sketch, self.dice, self.serial = sketch, sketch.dice, serial
        sketch.dtype = I32
        self.data, self.own = sketch.buffer((count + 4,)), sketch.buffer((count,))
        self.shared = sketch.buffer((count + 4,))
        self.tables = [table_of_indices(sketch, count, count) for _ in range(2)]
        self.cells = self.dice.sample(["p", "p", "q", "p + 1", "i", "i + 1", "i + 3", "i // 3", "0"], 2)
        self.prints, self.leaves = self.dice.chance(0.3), serial and self.dice.chance(0.5)
        self.carries, self.fails = serial and self.dice.chance(0.6), serial and self.dice.chance(0.15)
        self.loops = 0

    def cell(self):
        return f"{self.shared}[{self.dice.choice(self.cells)}]"

    def term(self):
        free = {"a": 3, "b": 3, "i": 1, f"{self.data}[i]": 2, f"{self.data}[p]": 1, "v[i % 3]": 0.5, "3": 0.5}
        return self.dice.weighted(free | {self.cell(): 2, f"{self.own}[i]": 0.7, "s": 1.5 * self.carries})

    def value(self):
        return f"({self.term()} {self.dice.choice('+-^')} {self.term()} * {self.dice.randint(1, 3)}) % 23"

    def test(self):
        def one():
            return f"{self.term()} % {self.dice.choice([2, 3, 5, 11])} {self.dice.choice(['==', '==', '!='])} 1"

        return one() if self.dice.chance(0.7) else f"{one()} {self.dice.choice(['and', 'or'])} {one()}"

    def block(self, depth, statements):
        return [line for _ in range(statements) for line in self.statement(depth)]

    def statement(self, depth):
        dice = self.dice
        simple = {
            f"{dice.choice('ab')} = {self.value()}": 4,
            f"v[{self.term()} % 3] = {self.value()}": 0.7,
            f"{self.cell()} = {self.value()}": 2.5,
            f"{self.cell()} += {self.value()}": 1,
            f"b = ti.atomic_add({self.cell()}, {self.value()}) % 9": 0.5,
            f"{self.own}[i] = {self.value()}": 1.5,
            f"total += {self.value()}": 1,
            f"s = {self.value()}": 2 * self.carries,
            f"print('#', i, {self.term()})": 1.5 * self.prints,
            f"a = 50 // ({self.term()} + {self.term()} - 20)": 2 * self.fails,
        }
        kinds = {"simple": 5, "if": 2 * (depth < 3), "jump": 0.6 + self.leaves, "loop": 0.5 * (depth < 2)}
        kind = dice.weighted(kinds)
        if kind == "simple":
            return [dice.weighted(simple)]
        if kind == "jump":
            jump = "break" if (self.leaves or self.loops) and dice.chance(0.7) else "continue"
            rarely = " and i > 9" * (jump == "break" and not self.loops)
            return [f"if ({self.test()}){rarely}:", *indent([*self.block(3, dice.randrange(2)), jump])]
        if kind == "if":
            lines = [f"if {self.test()}:", *indent(self.block(depth + 1, dice.randint(1, 3)))]
            return lines + ["else:", *indent(self.block(depth + 1, 1))] * dice.chance(0.4)
        self.loops += 1
        body = self.block(depth + 1, dice.randint(1, 2))
        self.loops -= 1
        return [f"for k{depth} in range({dice.choice(['i % 4', '40', 'p % 3'])}):", *indent(body)]


def tangle(sketch):
    dice, count = sketch.dice, min(sketch.length(), 255)
    serial = dice.chance(0.5)
    t = _Tangle(sketch, count, serial)
    start = [f"p = {t.tables[0]}[i]", f"q = {t.tables[1]}[i]", f"a = {t.data}[i]", "b = i", "v = ti.Vector([1, 2, i])"]
    # Enough arithmetic to make lanes worth having.
    work = [f"a = (a * a + {k}) % 19" for k in range(dice.choice([0, 12, 12]))]
    loop = sketch.loop({"i": (0, count)}, [*start, *work, *t.block(0, dice.randint(2, 6))], serial=serial)
    return ["s = 1", "total = 0", *loop, f"{t.data}[{count}] = s + total"]


def search(sketch):
    """Each iteration looks along a list. Its bounds may reach beyond the buffer, if the search ends before that."""
    dice, count, length = sketch.dice, min(sketch.length(), 64), sketch.dice.choice([3, 9, 40, 70])
    keys = sketch.buffer((length,), I32, [dice.randrange(12) for _ in range(length - 1)] + [-1])
    found, sums = sketch.buffer((count,), I32), sketch.buffer((length,), I32)
    end = dice.choice([str(length), sketch.number(length, length // 2), f"i % {length}", str(length + 30)])
    hit = dice.choice(
        [f"{keys}[k] == i % 14", f"{keys}[k] > n", f"{keys}[k] == i % 5 and n > 1", "(i + 50) % (k + 2) == 0"]
    )
    action = dice.choice([["at = k"], [f"{sums}[k] += i"], [f"{found}[i] = k"], ["print('#', i, k)"]])
    steps = [
        [f"if {keys}[k] < 0:", "    break"],
        [f"if {hit}:", *indent([*action, dice.choice(["break", "break", "n += 1"])])],
        *[[f"n += {keys}[k] & 1"]] * dice.chance(0.3),
    ]
    dice.shuffle(steps)
    inner = [
        f"for k in range({dice.choice(['0', 'i % 3'])}, {end}):",
        *indent([line for step in steps for line in step]),
    ]
    return sketch.loop({"i": (0, count)}, ["at = -1", "n = 0", *inner, f"{found}[i] += at * 100 + n"])


def uneven(sketch):
    """Free iterations around loops of very unequal length, so that a lane may take the next when its own has ended."""
    dice, count = sketch.dice, min(sketch.length(), 300)
    data, out = sketch.buffer((count,), I32), sketch.buffer((count,), I32)

    def work():
        term = dice.choice(["a", "b", "i", f"{data}[(a + i) % {count}]", "v[a % 3]"])
        simple = [f"{dice.choice('ab')} = (a * 3 + b + {term}) % 41", f"v[b % 3] = {term}", f"total += {term} % 5"]
        return dice.choice([*simple, simple[0], f"{out}[i] += {term} % 7"])

    def jump(choices):
        return [f"if {dice.choice('ab')} % {dice.choice([5, 13])} == 1:", f"    {dice.choice(choices)}"] * dice.chance(
            0.4
        )

    def nest(depth):
        body = [
            work(),
            *jump(["break", "continue"]),
            *(nest(depth + 1) if depth < 2 and dice.chance(0.4) else []),
            work(),
        ]
        if dice.chance(0.5):
            lines = [f"for k{depth} in range({dice.choice(['0', 'i % 3'])}, {dice.choice('abi')} % 7):", *indent(body)]
            lines.append(f"    b += k{depth}")
        else:
            lines = [f"n{depth} = a % 9", f"while n{depth} > 0:", *indent([f"n{depth} -= 1", *body])]
        branch = dice.choice([[], [], ["if b % 3 > 0:"], ["if i % 4 == 0:", f"    {work()}", "else:"]])
        return [*branch, *indent(lines)] if branch else lines

    start = [f"a = {data}[i]", "b = i % 29", "v = ti.Vector([1, 2, 3])", "v[i % 3] = i"]
    body = [*start, *jump(["continue"]), *nest(0), *nest(1) * dice.chance(0.3), f"{out}[i] += a + b + v.sum()"]
    return ["total = 0", *sketch.loop({"i": (0, count)}, body), f"{data}[0] = total"]


IDIOMS = {tangle: 3, search: 1, uneven: 1.5}
