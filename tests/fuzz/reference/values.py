"""What an expression compiles to: a value, or a place that also can be stored to."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from ..scalars import Scalar, require
from .races import FETCH, READ, WRITE, Memory


@dataclass
class Value:
    dtype: Scalar
    shape: tuple
    """() for a scalar. Otherwise `get` gives a row-major sequence."""
    get: Callable
    is_literal: bool = False


class Clock:
    """The iteration of the parallel loop that is running, or None."""

    iteration = None


class Place:
    """Cells of a memory, from the one that `find()` gives; None means out of range."""

    is_literal = False

    def __init__(self, memory, shape, find, clock=None, writable=True):
        """`clock` is given for memory that iterations share."""
        self.memory, self.dtype, self.shape, self.find = memory, memory.dtype, shape, find
        self.clock, self.writable = clock, writable
        self.size, self._zero = math.prod(shape), 0.0 if memory.dtype.is_float else 0
        self.get = self._getter()

    @classmethod
    def variable(cls, dtype, shape, clock=None, writable=True):
        return cls(Memory(dtype, [0] * math.prod(shape)), shape, _first_cell, clock, writable)

    def part(self, find_within):
        """One component."""
        find = self.find

        def find_part():
            first, within = find(), find_within()
            return None if first is None or within is None else first + within

        return Place(self.memory, (), find_part, self.clock, self.writable)

    def _getter(self):
        cells, find, clock, zero, size = self.memory.cells, self.find, self.clock, self._zero, self.size
        note = self.memory.log.append
        if find is _first_cell and not clock:
            return cells.copy if self.shape else lambda: cells[0]

        def read(cell):
            if cell is None:
                return zero
            if clock and clock.iteration is not None:
                note((cell, clock.iteration, READ, None))
            return cells[cell]

        def read_all():
            first = find()
            return [zero] * size if first is None else [read(first + k) for k in range(size)]

        return read_all if self.shape else lambda: read(find())

    def set(self, value):
        first = self.find()
        if first is not None:
            for cell, component in enumerate(value if self.shape else (value,), first):
                self.memory.cells[cell] = component
                self._note(cell, WRITE, component)

    def update(self, name, operation, amount, result_used):
        """An atomic operation. It gives the old value, for a scalar."""
        first, old = self.find(), self._zero
        if first is not None:
            for cell, component in enumerate(amount if self.shape else (amount,), first):
                old = self.memory.cells[cell]
                self.memory.cells[cell] = operation(old, component)
                self._note(cell, FETCH if result_used else name, (old, component))
        return old

    def _note(self, cell, kind, operand):
        if self.clock:
            self.memory.written.add(cell)
            if self.clock.iteration is not None:
                self.memory.log.append((cell, self.clock.iteration, kind, operand))


def _first_cell():
    return 0


def element_finder(view, memory, indices, in_range):
    """The `find` of an element of a field or an array."""
    axes = list(zip(indices, view.origin, view.shape, view.strides))
    size = math.prod(view.element)
    end = view.start + size * math.prod(view.shape)

    def find():
        cell, inside = view.start, True
        for index, origin, extent, stride in axes:
            step = index() - origin
            cell += step * stride
            if not 0 <= step < extent:
                inside = False
                require(abs(step) < 1 << 30 or not origin, "an index that wraps when its offset is taken off")
        if inside:
            return cell
        require(not in_range, "an index out of range")
        require(view.spills is not None or len(axes) == 1, "an index past an axis of storage that may be contiguous")
        if not view.spills or not view.start <= cell < end:
            return None
        reaches = (abs(index() - origin) * stride for index, origin, _, stride in axes)
        require(max(reaches) <= end - view.start, "an axis that by itself overshoots the storage")
        memory.spilled.update(range(cell, cell + size))
        return cell

    return find
