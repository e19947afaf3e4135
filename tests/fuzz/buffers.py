"""Fields and arrays: how a script declares them, and how the reference sees them.

A buffer has `data` (the starting contents of each of its memories), `views` (what a kernel can name), `declaration()`,
`loading()` and `dumps()` (script text), and `simpler()` (for the shrinker). A new kind of storage is such a class.
"""

import itertools
import math
from dataclasses import dataclass, replace

import numpy as np

from .scalars import TYPES, Scalar


def row_major(shape, unit=1):
    return tuple(unit * math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


def element_type(dtype, element):
    if not element:
        return str(dtype)
    return f"ti.types.{'vector' if len(element) == 1 else 'matrix'}({', '.join(map(str, element))}, {dtype})"


@dataclass(frozen=True)
class View:
    """Element `index` is at `start + (index - origin) . strides` of a flat memory, and its components follow it."""

    name: str
    """`x`, or `x.member` in a struct field."""
    memory: str
    dtype: Scalar
    shape: tuple
    element: tuple
    origin: tuple
    strides: tuple
    start: int = 0
    spills: bool | None = True
    """Whether an index past its axis reaches the next row (True), nothing (False), or either (None)."""
    visited_in_order: bool = True
    """Whether a loop over the view goes in row-major order."""
    is_argument: bool = False

    def at(self, index):
        """The source text of an element."""
        name, dot, member = self.name.partition(".")
        return f"{name}[{', '.join(index) or None}]{dot}{member}"

    def binding(self, before):
        """The lines that make an array argument of this view, given the view that it was `before`, or None."""
        if before and (before.start, before.shape, before.strides) == (self.start, self.shape, self.strides):
            return []
        if before and before._run() and before._run() == self._run():
            return [f"{self.name}.shape = {self.shape + self.element}"]
        layout = f"{self.start}, {self.shape + self.element}, {self.strides + row_major(self.element)}"
        return [f"{self.name} = window({self.memory}, {layout})"]

    def _run(self):
        """The cells of a contiguous view, or None."""
        if self.strides != row_major(self.shape, math.prod(self.element)):
            return None
        return range(self.start, self.start + math.prod(self.shape + self.element))

    def cells(self, data):
        """The reference's model of the memory: anything that can be indexed by position."""
        return (data.astype(int) if data.dtype == bool else data).ravel().tolist()

    def visited(self, cells):
        """The indices that a loop over the view visits."""
        return list(itertools.product(*(range(o, o + n) for o, n in zip(self.origin, self.shape))))

    def contents(self, cells, data):
        """What `dumps()` should give."""
        return np.array(cells, data.dtype).reshape(data.shape)


@dataclass(frozen=True)
class Field:
    name: str
    shape: tuple
    origin: tuple
    data: dict
    """By `name`, or by `name.member` for a struct field. Axes past `shape` are the element's."""
    layout: str = "aos"
    """aos, soa, reversed (last axis outermost) or blocked."""
    block: tuple = ()

    @property
    def views(self):
        split = self.layout == "blocked" and all(1 < b < n for b, n in zip(self.block, self.shape))
        plain = self.layout in ("aos", "soa") or len(self.shape) < 2
        spills = True if plain else False if split else None
        return [
            View(
                name,
                name,
                dtype,
                self.shape,
                element,
                self.origin,
                row_major(self.shape, math.prod(element)),
                0,
                spills,
                plain,
            )
            for name, dtype, element in self._members()
        ]

    def declaration(self):
        options = [f"offset={self.origin}"] if any(self.origin) else []
        if self.layout in ("aos", "soa"):
            options += [f"shape={self.shape}"] + ["layout=ti.Layout.SOA"] * (self.layout == "soa")
            lines = [f"{self.name} = {self._constructor(options)}"]
        else:
            place = ", ".join([self.name, *options])
            lines = [f"{self.name} = {self._constructor([])}", f"ti.root{self._nodes()}.place({place})"]
        return lines

    def loading(self):
        return [f"{name}.from_numpy(DATA[{name!r}])" for name in self.data]

    def dumps(self):
        return {name: f"{name}.to_numpy()" for name in self.data}

    def simpler(self):
        if self.layout != "aos":
            yield replace(self, layout="aos")
        for name in self.data if len(self.data) > 1 else ():
            yield replace(self, data={key: value for key, value in self.data.items() if key != name})

    def _members(self):
        return [(name, _dtype_of(data), data.shape[len(self.shape) :]) for name, data in self.data.items()]

    def _constructor(self, options):
        name, dtype, element = self._members()[0]
        if "." in name:
            members = (f"{name.partition('.')[2]!r}: {element_type(*rest)}" for name, *rest in self._members())
            return f"ti.Struct.field({', '.join(['{' + ', '.join(members) + '}', *options])})"
        kind = ("ti", "ti.Vector", "ti.Matrix")[len(element)]
        return f"{kind}.field({', '.join([*map(str, element), str(dtype), *options])})"

    def _nodes(self):
        if self.layout == "reversed":
            return "".join(f".dense(ti.axes({axis}), {n})" for axis, n in reversed(list(enumerate(self.shape))))
        axes = f"ti.axes{tuple(range(len(self.shape)))}"
        return f".dense({axes}, {tuple(n // b for n, b in zip(self.shape, self.block))}).dense({axes}, {self.block})"


@dataclass(frozen=True)
class Arrays:
    """NumPy arguments that are windows on one memory, so they may be strided and may overlap."""

    data: dict
    views: list
    guarded_end: str = "last"
    """Which written cell, "first" or "last", lies beside a read-only page."""

    def declaration(self):
        return [f"{name} = guarded(DATA[{name!r}], WRITTEN.get({name!r}), {self.guarded_end!r})" for name in self.data]

    def loading(self):
        return []

    def dumps(self):
        return {memory: memory for memory in self.data}

    def simpler(self):
        for dropped in self.views if len(self.views) > 1 else ():
            yield replace(self, views=[view for view in self.views if view is not dropped])


def _dtype_of(data):
    return next(dtype for dtype in TYPES.values() if dtype.numpy == data.dtype)
