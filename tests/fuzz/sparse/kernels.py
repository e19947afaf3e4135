"""Kernels on a random layout. No loop's result depends on the order of its blocks."""

import itertools
import math
import random

from ..program import Launch, Program
from ..reference.races import IN_ORDER_LIMIT
from .layouts import TABLE_SHAPE, random_layout


def generate(seed, portable):
    if portable:
        raise ValueError("sparse programs rely on the guards, which Taichi does not have")
    dice = random.Random(seed)
    writer = _Writer(dice, random_layout(dice))
    loops = [writer.scatter, writer.box, writer.stencil, writer.stencil, writer.spread, writer.edit, writer.survey]
    loops += [writer.splat, writer.append, writer.march, writer.march, writer.table]
    chosen = [dice.choice(loops[:2]), *dice.choices(loops, k=dice.randint(2, 4))]
    body = "".join(f"    {line}\n" for loop in chosen for line in loop())
    source = f"@ti.kernel\ndef main(turn: ti.i32) -> ti.i32:\n{body}    return sums[0]\n"
    launches = tuple(Launch((turn,)) for turn in (0, 1, dice.randint(2, 9)))
    return Program((writer.layout,), source, launches, in_range=writer.in_range)


class _Writer:
    def __init__(self, dice, layout):
        self.dice, self.layout = dice, layout
        self.names = ["i", "j", "k"][: len(layout.shape)]
        self.in_range = dice.random() < 0.3

    def hashed(self, shape, origin):
        """Indices that jump about with `n`, and sometimes leave the shape."""
        indices = []
        for extent, least in zip(shape, origin):
            margin = 0 if self.in_range else self.dice.choice([0, 0, 1, 40])
            step, start = self.dice.choice([0, 1, 1, 3, 7, 29]), self.dice.randrange(50)
            indices.append(f"(n * {step} + turn * 5 + {start}) % {extent + 2 * margin} + {least - margin}")
        return ", ".join(indices)

    def condition(self, names):
        terms = " + ".join(f"{name} * {self.dice.choice([1, 1, 2, 5])}" for name in names)
        return self.dice.choice(
            [f"({terms} + turn) % {self.dice.randint(2, 5)} == 0", f"{names[0]} > {self.dice.randint(-2, 4)}"]
        )

    def neighbour(self, name):
        """An index near the loop's own, and the condition that keeps it in range if the program must."""
        steps = [self.dice.choice([0, 0, 0, 1, -1, 1, -1, 2, -3, 9]) for _ in self.names]
        indices = [f"{name} + {step}" for name, step in zip(self.names, steps)]
        bounds = zip(indices, self.layout.origin, self.layout.shape)
        inside = " and ".join(f"{least} <= {index} < {least + extent}" for index, least, extent in bounds)
        return ", ".join(indices), inside if self.in_range or name == "d" else "True"

    def each_cell(self, name):
        lines = [f"for {', '.join(self.names)} in {name}:"]
        if self.dice.random() < 0.3:
            lines += [f"    if {self.condition(self.names)}:", "        continue"]
        return lines

    def scatter(self):
        target = f"{self.dice.choice('aabc')}[{self.hashed(self.layout.shape, self.layout.origin)}]"
        update = self.dice.choice([f"{target} += n + 1", f"{target} = 7", f"ti.atomic_max({target}, n)"])
        return [f"for n in range({self.dice.choice([1, 5, 19, 60])}):", f"    {update}"]

    def splat(self):
        """A particle's reads of, or sums into, the box of cells around it."""
        name, width = self.dice.choice("aabc"), self.dice.choice([2, 3, 3, 4] if len(self.names) < 3 else [3])
        margin = width - 1 if self.in_range else 0
        if min(self.layout.shape) <= margin:
            return self.scatter()
        cells = list(itertools.product(range(width), repeat=len(self.names)))
        if self.dice.random() < 0.2:
            cells.remove(self.dice.choice(cells))
        corner = self.hashed([extent - margin for extent in self.layout.shape], self.layout.origin)
        lines = [f"for n in range({self.dice.choice([3, 21])}):", f"    {', '.join(self.names)} = {corner}"]
        reads = self.dice.random() < 0.5
        for weight, cell in enumerate(cells, 1):
            element = f"{name}[{', '.join(f'{index} + {step}' for index, step in zip(self.names, cell))}]"
            lines.append(f"    sums[2] += {element} * {weight}" if reads else f"    {element} += {weight}")
        return lines

    def box(self):
        bounds = []
        for extent, least in zip(self.layout.shape, self.layout.origin):
            begin = self.dice.randrange(extent)
            bounds.append(str((least + begin, least + self.dice.randint(begin + 1, extent))))
        own, value = ", ".join(self.names), " * 3 + ".join(self.names)
        return [
            f"for {own} in ti.ndrange({', '.join(bounds)}):",
            f"    if {self.dice.choice(['True', self.condition(self.names)])}:",
            f"        {self.dice.choice('aabc')}[{own}] {self.dice.choice(['=', '+='])} {value} + turn",
        ]

    def stencil(self):
        target, source = self.dice.sample("abcd", 2)
        own, lines = ", ".join(self.names), [*self.each_cell(self.dice.choice([source, target, "a"])), "    total = 1"]
        for _ in range(self.dice.randint(1, 3)):
            index, inside = self.neighbour(source)
            lines += [f"    if {inside}:", f"        total += {source}[{index}] * {self.dice.randint(1, 3)}"]
        return [*lines, f"    {target}[{own}] {self.dice.choice(['=', '+='])} total % 101"]

    def spread(self):
        # The flags of a loop's own bitmasked node are tested as it goes, so to activate neighbours would be a race.
        steady = [
            name for name, node in self.layout.containers.items() if all(n.kind != "bitmasked" for n in node.path)
        ]
        target = self.dice.choice("abc")
        index, inside = self.neighbour(target)
        return [
            *self.each_cell(self.dice.choice([*steady, "d"])),
            f"    if {inside}:",
            f"        {target}[{index}] += 3",
        ]

    def march(self):
        """Marks or unmarks bitmasked cells near the loop's own, in its block. It meets those that lie ahead."""
        marked = [(name, node) for name, node in self.layout.containers.items() if node.kind == "bitmasked"]
        if not marked or math.prod(self.layout.shape) > IN_ORDER_LIMIT:
            return self.stencil()
        name, node = self.dice.choice(marked)
        axis, size = self.dice.choice([*node.sizes, node.sizes[-1]])
        along, step = list(node.extents).index(axis), self.dice.choice([1, 1, 1, 2, 5, -1])
        cell = [f"{index} - {least}" for index, least in zip(self.names, self.layout.origin)]
        in_block = f"0 <= ({cell[along]}) % {size} + {step} < {size}"
        own, ahead = ", ".join(self.names), list(self.names)
        ahead[along], cell[along] = f"{ahead[along]} + {step}", f"{cell[along]} + {step}"
        actions = [f"{name}[{', '.join(ahead)}] = {value}" for value in ("7", f"{name}[{own}] + 1")]
        actions += [f"ti.{action}({node.name}, [{', '.join(cell)}])" for action in ("activate", "deactivate")]
        count = [f"    sums[{self.dice.randrange(8)}] += 1"] * self.dice.randrange(2)
        return [*self.each_cell(name), *count, f"    if {in_block}:", f"        {self.dice.choice(actions)}"]

    def table(self):
        """A dense loop among the sparse ones, often with a short last axis."""
        rows = self.dice.choice([TABLE_SHAPE[0], f"{TABLE_SHAPE[0]} - turn"])
        box = f"ti.ndrange((0, {rows}), (0, {self.dice.randint(2, TABLE_SHAPE[1])}))"
        sample = f"{self.dice.choice('abc')}[{self.hashed(self.layout.shape, self.layout.origin)}]"
        return [
            f"for n, m in {self.dice.choice([box, box, 'table'])}:",
            f"    table[n, m] {self.dice.choice(['=', '+='])} {self.dice.choice(['turn', 'n', sample])} + m",
        ]

    def sparse_node(self):
        node = self.dice.choice([node for node in self.layout.nodes if node.is_sparse])
        return node, list(node.extents.values())

    def edit(self):
        node, shape = self.sparse_node()
        names = self.names[: len(shape)]
        if node.kind != "dynamic" and self.dice.random() < 0.5:
            own = ", ".join(names)
            return [
                f"for {own} in {node.name}:",
                f"    if {self.condition(names)}:",
                f"        ti.deactivate({node.name}, [{own}])",
            ]
        action = self.dice.choice(["activate", "deactivate"])
        if node.kind == "dynamic" and action == "deactivate":
            shape = list(node.parent.extents.values()) if node.parent else []
        return [
            f"for n in range({self.dice.randint(1, 9)}):",
            f"    ti.{action}({node.name}, [{self.hashed(shape, [0] * 3)}])",
        ]

    def survey(self):
        node, shape = self.sparse_node()
        names, total = self.names[: len(shape)], f"sums[{self.dice.randrange(8)}]"
        if self.dice.random() < 0.5:
            return [f"for {', '.join(names)} in {node.name}:", f"    {total} += {' * 7 + '.join(names)} + 1"]
        return [
            "for n in range(40):",
            f"    if ti.is_active({node.name}, [{self.hashed(shape, [0] * 3)}]):",
            f"        {total} += n",
        ]

    def append(self):
        node = self.layout.first
        if node.kind != "dynamic" or any(self.layout.origin):
            return self.survey()
        shape = list(node.parent.extents.values()) if node.parent else []
        which = self.hashed(shape, [0] * 3)
        return [
            "ti.loop_config(serialize=True)",
            "for n in range(25):",
            f"    if ti.length({node.name}, [{which}]) < {node.sizes[0][1]}:",
            f"        sums[1] += {f'a[{which}]' if shape else 'a'}.append(n + turn)",
        ]
