"""Loops that no proof frees: indices from memory, counters, recurrences, and cells that an inner loop updates."""

from ..generator.context import indent
from ..scalars import I32


def table_of_indices(sketch, count, extent):
    """A buffer of indices below `extent`, which collide never, seldom within a group of lanes, or all the time."""
    dice = sketch.dice
    kind = dice.weighted({"shuffled": 3, "in order": 1.5, "any": 1, "few": 1, "runs": 1})
    values = [k % extent for k in range(count)]
    if kind == "shuffled":
        dice.shuffle(values)
    elif kind != "in order":
        values = dice.choices(dice.sample(range(extent), min(3, extent)) if kind == "few" else range(extent), k=count)
    if kind == "runs":
        values.sort()
    for _ in range(dice.choice([0, 0, 1, 1, 4])):
        first = dice.randrange(count)
        values[min(count - 1, first + dice.choice([1, 1, 2, 3, 7, 8, 15, 16, 31]))] = values[first]
    return sketch.buffer((count,), I32, values)


def indirect(sketch):
    dice, count = sketch.dice, sketch.length()
    x, seen = sketch.buffer((count + 1,)), sketch.buffer((count,))
    order, other = (table_of_indices(sketch, count, count) for _ in range(2))
    source = sketch.source_for(x)
    steps = {
        f"{x}[p] = {sketch.combination(f'{x}[p]', 'i % 7')}": 4,
        f"{x}[p] = {sketch.combination(f'{source}[i]')}": 2,
        f"{x}[i] = {sketch.combination(f'{source}[p]')}": 2,
        f"{x}[p] = {sketch.combination(f'{source}[q]')}": 2,
        f"{x}[p + 1] = {sketch.combination(f'{source}[p]')}": 1,
        f"{x}[p], {x}[q] = {x}[q], {x}[p]": 1,
        f"{x}[p] = i % 100": 2,
        f"{x}[p] += {seen}[i]": 3,
        f"ti.atomic_max({x}[q], {seen}[i])": 1,
        f"{seen}[i] = {x}[{dice.choice('pq')}]": 2,
        f"{order}[i] = {order}[p]": 0.5,
        f"{other}[p] = p": 0.5,
    }
    body = [dice.weighted(steps) for _ in range(dice.choice([1, 1, 2, 3]))]
    if dice.chance(0.35):
        body = sketch.guarded(dice.choice([f"{seen}[i] > 0", f"{x}[p] < 2", "p != q", "p % 3 != 1"]), body)
    return sketch.loop({"i": (0, count)}, [f"p = {order}[i]", f"q = {other}[i]", *body])


def scattered_sum(sketch):
    """Many updates of some cells of a buffer. Threads may gather them apart, but must leave the other cells alone."""
    dice, count, extent = sketch.dice, sketch.length(), sketch.dice.choice([3, 10, 40])
    sums, amounts = sketch.buffer((extent + 9,)), sketch.buffer((count,))
    cell = f"{sums}[{table_of_indices(sketch, count, extent)}[i] + {dice.randrange(5)}]"
    form = dice.choice(["{} += {}", "{} += {}", "{} -= {}", "ti.atomic_min({}, {})", "ti.atomic_max({}, {})"])
    return sketch.loop({"r": (0, dice.choice([1, 1, 4])), "i": (0, count)}, [form.format(cell, f"{amounts}[i]")])


def conditional_store(sketch):
    """Stores to the iteration's own cell in a part of the range. The cells on either side must be left alone."""
    dice, count = sketch.dice, sketch.length()
    begin, end = sorted(dice.sample(range(count + 1), 2))
    chosen = sketch.buffer((count,), I32, [begin <= k < end and dice.chance(0.7) for k in range(count)])
    cell = f"{sketch.buffer((count,))}[{dice.weighted({'i': 5, f'{count - 1} - i': 1})}]"
    test = dice.choice([f"{chosen}[i]", f"{chosen}[i] > 0 and {cell} < 4", f"{sketch.number(begin)} <= i < {end}"])
    store = dice.choice([f"{cell} = 7", f"{cell} += 1", f"{cell} = {sketch.combination(cell, 'i')}"])
    return sketch.loop({"i": (0, count)}, sketch.guarded(test, [store]))


def counter(sketch):
    """An atomic whose old value is used, as the place in a list."""
    dice, count = sketch.dice, min(sketch.length(), 512)
    x, bins = sketch.buffer((count,)), dice.choice([1, 1, 3, 20])
    room = 3 * count * len(sketch.launches) + 2
    out, before, after = sketch.buffer((room,), I32, [-1] * room), [], []
    if bins > 1:
        cell = f"{sketch.buffer((bins,), I32, [0] * bins)}[{table_of_indices(sketch, count, bins)}[i]]"
    elif dice.chance(0.6):
        cell = f"{sketch.buffer((), I32, [0])}[None]"
    else:
        cell, before, after = "n", ["n = 0"], [f"{out}[{room - 1}] = n"]
    claims = {f"ti.atomic_add({cell}, {step})": weight for step, weight in {1: 6, 2: 1, "i % 3": 2}.items()}
    claims |= {f"-ti.atomic_sub({cell}, 1)": 1, f"ti.atomic_max({cell}, i * 7 % {count})": 1}
    claims[f"ti.atomic_xor({cell}, i & 3)"] = 0.5
    claims |= {f"ti.atomic_exchange({cell}, i)": 1, f"ti.atomic_cas({cell}, i // 2, i // 2 + 1)": 1}
    claim = [f"k = {dice.weighted(claims)}"] if dice.chance(0.85) else [f"k = {cell}", f"{cell} = k + 1"]
    uses = {f"{out}[k] = i": 5, f"{out}[i] = k": 2, f"{out}[k] = {cell}": 1, "print('#', i, k)": 0.3}
    body = [*claim, dice.weighted(uses)]
    if dice.chance(0.2):
        body = [*claim, f"if k < {dice.randint(1, count)}:", *indent(body[len(claim) :])]
    shape = dice.weighted({"always": 2, "sometimes": 4, "twice": 1, "in a loop": 1})
    if shape == "sometimes":
        body = sketch.guarded(f"{x}[i] > {dice.choice([0, 2])}", body)
    elif shape == "twice":
        body = [f"if {x}[i] > 0:", *indent(body), "if i % 3 == 0:", *indent(body)]
    elif shape == "in a loop":
        body = ["for r in range(i % 3):", *indent(body)]
    return before + sketch.loop({"i": (0, count)}, body) + after


def _folds(sketch, total, term):
    """Lines that fold `term` into `total`: reductions in each spelling, and recurrences that look like them."""
    forms = [
        *[["{s} = {s} + {x}"], ["{s} = {x} + {s}"], ["{s} += {x}"], ["{s} = {s} - {x}"], ["{s} -= {x}"]],
        *[["{s} = ti.max({s}, {x})"], ["{s} = ti.min({x}, {s})"], ["if {x} > {s}:", "    {s} = {x}"]],
        *[["{s} = {x} if {x} < {s} else {s}"], ["if {x} > 0:", "    {s} = {s} + {x}"], ["{s} = {x}"]],
        *[["{s} = {x} - {s}"], ["{s} = ti.max({s} + {x}, {x})"], ["if {s} < 9:", "    {s} += {x}"]],
        *[["{s} += {x}", "{s} = ti.min({s}, {x} + 9)"], ["{s} = " + sketch.bounded("{s} + {s} + {x}")]],
    ]
    return [line.format(s=total, x=term) for line in sketch.dice.choice(forms)]


def recurrence(sketch):
    """A variable or a cell that every iteration updates, and that they may also look at."""
    dice, count = sketch.dice, sketch.length()
    x, y = sketch.buffer((count,)), sketch.buffer((count + 1,))
    total = dice.weighted({"s": 5, f"{sketch.buffer(())}[None]": 2, f"{y}[{sketch.number(0, 3, count)}]": 1})
    body = _folds(sketch, total, f"{x}[k]")
    looks = {(): 6, (f"{y}[k] = {total}",): 2, (f"if {x}[k] == {total}:", "    best = k"): 1}
    look = list(dice.weighted(looks))
    body = body + look if dice.chance(0.7) else look + body
    loop = sketch.loop({"k": (0, sketch.number(count, count, count - 1, 0))}, body)
    return [f"s = {y}[0]", "best = -1", *loop, f"{y}[{count}] += s", f"{sketch.buffer((), I32)}[None] = best"]


def cell_in_inner_loop(sketch):
    """A cell that could stay in a register, unless the inner loop reaches it another way or does not run at all."""
    dice, count, longest = sketch.dice, min(sketch.length(), 700), sketch.dice.choice([2, 5, 20])
    longest = min(longest, 4000 // count, count)
    y, lengths = sketch.buffer((count + 1,)), [dice.randint(0, longest) for _ in range(count - 3)] + [0] * 3
    ends = {f"{sketch.buffer((count,), I32, lengths)}[i]": 3, sketch.number(longest, longest, 0): 2}
    terms = {f"{sketch.buffer((count, longest))}[i, k]": 5, f"{sketch.source_for(y)}[k]": 2, f"{y}[i + k % 2]": 1}
    own = dice.weighted({"i": 6, "i // 2": 1, f"{table_of_indices(sketch, count, count)}[i]": 1})
    inner = _folds(sketch, f"{y}[{own}]", dice.weighted(terms))
    inner += dice.weighted({(): 5, (f"if {y}[{own}] > 5:", "    break"): 1, (f"{y}[k] += 1",): 0.5})
    return sketch.loop({"i": (0, count)}, [f"for k in range({dice.weighted(ends)}):", *indent(inner)])


def stopping_sum(sketch):
    """Sums and stores in a serial loop that meets a zero divisor."""
    dice, count = sketch.dice, sketch.length()
    divisors = [dice.randint(1, 4) for _ in range(count)]
    divisors[dice.randrange(count)] = 0
    share, y = f"12 // {sketch.buffer((count,), I32, divisors)}[i]", sketch.buffer((count,))
    total = dice.choice([f"{sketch.buffer(())}[None]", f"{y}[{sketch.number(0, 3)}]", f"{y}[i // 8]"])
    if dice.chance(0.2):  # What a parallel loop has done by then is open, so this one only looks.
        return [f"{y}[0] += 1", "s = 0", f"for i in range({count}):", f"    s += {share}", f"{y}[1] = s"]
    steps = [
        _folds(sketch, total, dice.choice([f"{y}[i]", f"ti.cast({share}, {sketch.dtype})"])),
        [f"{y}[i] = {share}"],
    ]
    steps += [[f"{sketch.buffer((), I32)}[None] += 1"], ["if i % 9 == 4:", "    print('#', i)"]][: dice.randrange(3)]
    dice.shuffle(steps)
    return sketch.loop({"i": (0, count)}, [line for step in steps for line in step], serial=True)


IDIOMS = {
    indirect: 4,
    scattered_sum: 1,
    conditional_store: 1,
    counter: 3,
    recurrence: 3,
    cell_in_inner_loop: 2,
    stopping_sum: 1,
}
