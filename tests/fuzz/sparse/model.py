"""Runs a kernel as plain Python, on fields that are dictionaries."""

import ast
import itertools
import math
from types import SimpleNamespace

import numpy as np

from ..program import Expectation
from ..reference.races import IN_ORDER_LIMIT
from ..scalars import Undefined
from .layouts import QUANT_BITS, TABLE_SHAPE


def evaluate(program):
    """The expected results. The shrinker's edits are blind, so the order of blocks must not matter."""
    try:
        forwards, backwards = _run(program, list), _run(program, lambda items: list(items)[::-1])
    except Exception as error:
        raise Undefined(str(error)) from error
    if any(not np.array_equal(forwards[name], backwards[name]) for name in forwards):
        raise Undefined("the order of iterations matters")
    return Expectation(forwards)


def _run(program, order):
    (layout,) = program.buffers
    tree = _Tree(layout.nodes, program.in_range)
    names = {node.name: _Handle(tree, node) for node in layout.nodes}
    for name, node in layout.containers.items():
        names[name] = _Field(tree, node, layout.origin, QUANT_BITS if layout.is_quantised(name) else 32)
    names |= {"d": _Dense(tree, layout.shape, layout.origin), "sums": _Dense(tree, (8,), (0,))}
    names["table"] = _Dense(tree, TABLE_SHAPE, (0, 0))
    serial = []

    def in_order(items):
        arrange = list if serial and serial.pop() else order
        return items.walk(arrange) if isinstance(items, _Field) else arrange(items)

    names["in_order"] = in_order
    names["ti"] = SimpleNamespace(
        kernel=lambda function: function,
        i32=int,
        ndrange=lambda *bounds: map(_loop_index, itertools.product(*(range(*pair) for pair in bounds))),
        loop_config=lambda serialize: serial.append(serialize),
        activate=lambda handle, index: handle.apply(tree.activate, index),
        deactivate=lambda handle, index: handle.apply(tree.deactivate, index, to_list=True),
        is_active=lambda handle, index: handle.apply(tree.is_active, index),
        length=lambda handle, index: handle.apply(tree.length, index, to_list=True),
    )
    exec(compile(ast.fix_missing_locations(_AsPython().visit(ast.parse(program.source))), "<model>", "exec"), names)
    results = {f"call {number}": names["main"](*launch.scalars) for number, launch in enumerate(program.launches)}
    return results | {name: names[name].to_numpy() for name in layout.dumps()}


class _AsPython(ast.NodeTransformer):
    def visit_For(self, node):
        node.iter = ast.Call(ast.Name("in_order", ast.Load()), [node.iter], [])
        return self.generic_visit(node)

    def visit_Expr(self, node):
        if not ast.unparse(node).startswith("ti.atomic_max("):
            return node
        target, operand = map(ast.unparse, node.value.args)
        return ast.parse(f"{target} = max({target}, {operand})").body[0]


def _loop_index(index):
    return index[0] if len(index) == 1 else index


def _cell_of(node, below, cell):
    """The cell of `node` that holds a cell of a node below it."""
    inner = dict(zip(below.extents, cell))
    return tuple(inner[axis] // (below.extents[axis] // extent) for axis, extent in node.extents.items())


class _Tree:
    """The active cells of each sparse node. Those of a list are all up to its length."""

    def __init__(self, nodes, in_range):
        self.active = {node: set() for node in nodes if node.is_sparse}
        self.contents = list(self.active.items())
        self._in_range = in_range

    def holds(self, shape, cell):
        inside = all(0 <= position < extent for position, extent in zip(cell, shape, strict=True))
        if self._in_range and not inside:
            raise IndexError(cell)
        return inside

    def _list(self, node, which):
        at = list(node.extents).index(node.sizes[0][0])
        return [(*which[:at], position, *which[at:]) for position in range(node.sizes[0][1])]

    def activate(self, node, cell):
        for above in node.path:
            if above in self.active and (own := _cell_of(above, node, cell)) not in self.active[above]:
                self.active[above].add(own)
                if above.kind == "dynamic":
                    entries = self._list(above, _cell_of(above.parent, above, own) if above.parent else ())
                    self.active[above].update(entries[: entries.index(own)])

    def deactivate(self, node, cell):
        cells = set(self._list(node, cell)) if node.kind == "dynamic" else {cell}
        self.active[node] -= cells
        # A bitmasked cell keeps its memory, and with it all that is below.
        for below, items in self.contents if node.kind != "bitmasked" else ():
            for item in [item for item in items if node in below.path and _cell_of(node, below, item) in cells]:
                items.pop(item) if isinstance(items, dict) else items.remove(item)

    def is_active(self, node, cell):
        return cell in self.active[node]

    def length(self, node, which):
        return len(self.active[node].intersection(self._list(node, which)))

    def append(self, node, which):
        position = self.length(node, which)
        return position, self._list(node, which)[position]

    def cells(self, node):
        found = list(itertools.product(*map(range, node.extents.values())))
        for above in node.path:
            found = (
                [c for c in found if _cell_of(above, node, c) in self.active[above]] if above in self.active else found
            )
        return found

    def walk(self, node, arrange):
        """The cells that a loop visits. A small bitmasked block goes in order, and its marks are tested on the way."""
        if node.kind != "bitmasked" or math.prod(node.extents.values()) > IN_ORDER_LIMIT:
            return arrange(self.cells(node))
        blocks = {block: [] for block in (self.cells(node.parent) if node.parent else [()])}
        for cell in itertools.product(*map(range, node.extents.values())):
            blocks.get(_cell_of(node.parent, node, cell) if node.parent else (), []).append(cell)
        return (cell for block in arrange(blocks.values()) for cell in block if self.is_active(node, cell))


class _Handle:
    def __init__(self, tree, node):
        self._tree, self._node = tree, node

    def apply(self, action, index, to_list=False):
        indexed = self._node.parent if to_list and self._node.kind == "dynamic" else self._node
        shape = indexed.extents.values() if indexed else ()
        return action(self._node, tuple(index)) if self._tree.holds(shape, index) else 0

    def __iter__(self):
        return map(_loop_index, self._tree.cells(self._node))


class _Field:
    def __init__(self, tree, node, origin, bits):
        self._tree, self._node, self._origin, self._half = tree, node, origin, 1 << bits - 1
        self._shape, self._values = tuple(node.extents.values()), {}
        tree.contents.append((node, self._values))

    def _cell(self, index):
        index = index if isinstance(index, tuple) else (index,)
        cell = tuple(position - least for position, least in zip(index, self._origin, strict=True))
        return cell if self._tree.holds(self._shape, cell) else None

    def __getitem__(self, index):
        which = index if isinstance(index, tuple) else (index,)
        if len(which) == len(self._shape) - 1:
            return SimpleNamespace(append=lambda value: self.append(value, which))
        return self._values.get(self._cell(index), 0)

    def __setitem__(self, index, value):
        if (cell := self._cell(index)) is not None:
            self._activate(cell)
            self._values[cell] = (value + self._half) % (2 * self._half) - self._half

    def append(self, value, which=()):
        if not self._tree.holds(self._node.parent.extents.values() if which else (), which):
            return 0
        position, cell = self._tree.append(self._node, which)
        self[cell] = value
        return position

    def _activate(self, cell):
        self._tree.activate(self._node, cell)

    def _cells(self):
        return self._tree.cells(self._node)

    def _walk(self, arrange):
        return self._tree.walk(self._node, arrange)

    def walk(self, arrange):
        return (_loop_index(tuple(map(sum, zip(cell, self._origin)))) for cell in self._walk(arrange))

    def to_numpy(self):
        values = np.zeros(self._shape, np.int32)
        for cell in self._cells():
            values[cell] = self._values.get(cell, 0)
        return values


class _Dense(_Field):
    def __init__(self, tree, shape, origin):
        self._tree, self._shape, self._origin, self._half, self._values = tree, shape, origin, 1 << 31, {}

    def _cell(self, index):
        if (cell := super()._cell(index)) is None and len(self._shape) > 1:
            raise IndexError("it could spill into the next row, which the dense programs test")
        return cell

    def _activate(self, cell):
        pass

    def _cells(self):
        return list(np.ndindex(self._shape))

    def _walk(self, arrange):
        return arrange(self._cells())
