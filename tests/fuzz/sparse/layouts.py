"""Random trees of dense, pointer, bitmasked and dynamic nodes."""

import functools
import math
from dataclasses import dataclass

_MOST_CELLS = 700
_LEAF_KINDS = ["dense"] * 4 + ["bitmasked"] * 2
_SIZES = (1, 2, 2, 3, 4, 4, 4, 5, 8, 8, 16)
QUANT_BITS = 8
TABLE_SHAPE = (37, 3)


@dataclass(frozen=True, eq=False)
class Node:
    name: str
    kind: str
    sizes: tuple
    """Pairs of an axis and a size."""
    parent: "Node | None"
    chunk: int | None = None

    @functools.cached_property
    def path(self):
        return (*(self.parent.path if self.parent else ()), self)

    @functools.cached_property
    def extents(self):
        """The number of cells along each axis in use, by ascending axis."""
        extents = dict(self.parent.extents) if self.parent else {}
        for axis, size in self.sizes:
            extents[axis] = extents.get(axis, 1) * size
        return dict(sorted(extents.items()))

    @property
    def is_sparse(self):
        return self.kind in ("pointer", "bitmasked", "dynamic")

    def declaration(self):
        axes, sizes = zip(*self.sizes)
        extra = {"dynamic": f", {self.chunk}", "quant_array": ", 32"}.get(self.kind, "")
        return (
            f"{self.name} = {self.parent.name if self.parent else 'ti.root'}.{self.kind}(ti.axes{axes}, {sizes}{extra})"
        )


@dataclass(frozen=True)
class Layout:
    """Integer fields of one shape: `a` and `b` side by side, `c` on another branch, and the dense `d`."""

    first: Node
    second: Node
    origin: tuple
    packed: bool
    """`a` and `b` share a word."""
    views = ()
    data = {}

    @property
    def shape(self):
        return tuple(self.first.extents.values())

    @property
    def nodes(self):
        return list(dict.fromkeys(self.first.path + self.second.path))

    @property
    def containers(self):
        return {"a": self.first, "b": self.first, "c": self.second}

    def is_quantised(self, name):
        return self.second.kind == "quant_array" if name == "c" else self.packed

    def declaration(self):
        dtypes = {name: f"ti.types.quant.int({QUANT_BITS})" if self.is_quantised(name) else "ti.i32" for name in "abc"}
        lines = [f"{name} = ti.field({dtype})" for name, dtype in dtypes.items()]
        lines += [node.declaration() for node in self.nodes]
        if self.packed:
            lines += ["word = ti.BitpackedFields(16)", "word.place(a, b)"]
        return [
            *lines,
            f"{self.first.name}.place({'word' if self.packed else 'a, b'}, offset={self.origin})",
            f"{self.second.name}.place(c, offset={self.origin})",
            f"d = ti.field(ti.i32, {self.shape}, offset={self.origin})",
            f"table = ti.field(ti.i32, {TABLE_SHAPE})",
            "sums = ti.field(ti.i32, 8)",
        ]

    def loading(self):
        return []

    def dumps(self):
        return {name: f"{name}.to_numpy()" for name in ("a", "b", "c", "d", "table", "sums")}

    def simpler(self):
        return []


def random_layout(dice):
    while True:
        first = _random_chain(dice)
        extents, second = first.extents, _branch(dice, first)
        # A wholly dense field lets an index spill into the next row, which the dense programs test.
        is_sparse = all(any(node.is_sparse for node in leaf.path) for leaf in (first, second))
        if 8 <= math.prod(extents.values()) <= _MOST_CELLS and is_sparse:
            origin = tuple(dice.choice([0, 0, 0, -4, -7, 3]) for _ in extents)
            return Layout(first, second, origin, dice.random() < 0.15)


def _random_chain(dice):
    node, axes = None, dice.sample(range(4), dice.choice([1, 2, 2, 3]))
    depth = dice.randint(1, 4)
    for number in range(depth):
        unused = [axis for axis in axes if not node or axis not in node.extents]
        kind = dice.choice(["dense", "pointer", "pointer", "bitmasked"] + _LEAF_KINDS * (number == depth - 1))
        if unused and dice.random() < 0.2:
            sizes = ((unused[0], dice.choice([3, 8, 20, 64, 150])),)
            node = Node(f"s{number}", "dynamic", sizes, node, dice.choice([None, 1, 3, 4, 16]))
        else:
            chosen = axes if dice.random() < 0.7 else dice.sample(axes, 1)
            # A long row of marks is what a loop over them gives lanes to.
            sizes = _SIZES + (24, 32, 64, 100) * (kind == "bitmasked")
            node = Node(f"s{number}", kind, tuple((axis, dice.choice(sizes)) for axis in sorted(chosen)), node)
    return node


def _branch(dice, first):
    """Another way to the same shape, from one of the nodes above `first` or from the root."""
    node = dice.choice([None, *first.path[:-1]])
    for number, is_last in enumerate([False] * dice.randint(0, 2) + [True]):
        taken = node.extents if node else {}
        left = {axis: extent // taken.get(axis, 1) for axis, extent in first.extents.items()}
        kind = dice.choice(["dense", "pointer", "bitmasked"])
        if not is_last:
            left = {axis: dice.choice([d for d in range(1, n + 1) if n % d == 0]) for axis, n in left.items()}
        elif math.prod(left.values()) * QUANT_BITS <= 32 and dice.random() < 0.4:
            kind = "quant_array"
        node = Node(f"t{number}", kind, tuple(left.items()), node)
    return node
