"""What a run-time `for` runs over."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from taichi_go._data import Field, SNode
from taichi_go._dtypes import DataType, i32, i64
from taichi_go._errors import TaichiRuntimeError
from taichi_go._interpreter import variables
from taichi_go._interpreter.arithmetic import BITS, FLOATS
from taichi_go._interpreter.arrays import Array, StructArray
from taichi_go._interpreter.fields import Fields, container_of
from taichi_go._interpreter.memory import points
from taichi_go._interpreter.state import state
from taichi_go._interpreter.values import Scalar, Tensor, Variable, convert, flatten, vector
from taichi_go._ops.ranges import GroupedNDRange, NDRange


class Range:
    """A `range` whose bounds are run-time values, and decide the type of its index."""

    def __init__(self, *bounds: Any) -> None:
        self.dtype = _index_type(bounds)
        numbers = [convert(bound, self.dtype).value for bound in bounds]
        if numbers[2:] == [0] and not state.is_dry:
            raise TaichiRuntimeError("The step of a range must not be zero.")
        self.numbers = range(*numbers[:2], *(step or 1 for step in numbers[2:]))
        self.has_step = len(bounds) == 3 and (isinstance(bounds[2], Scalar) or bounds[2] != 1)

    def __iter__(self) -> Iterator[Scalar]:
        return (Scalar(self.dtype, index) for index in ([0] if state.is_dry else self.numbers))

    def __reversed__(self) -> Iterator[Scalar]:
        return (Scalar(self.dtype, index) for index in ([0] if state.is_dry else self.numbers[::-1]))


def make_range(*bounds: Any) -> Any:
    """`range` in a kernel."""
    return (
        range(*bounds) if all(hasattr(b, "__index__") and not isinstance(b, Scalar) for b in bounds) else Range(*bounds)
    )


class Box(NDRange):
    """`ti.ndrange` in a kernel."""

    def __init__(self, *args: Any) -> None:
        super().__init__(*[tuple(arg) if isinstance(arg, Tensor) else arg for arg in args])
        self.dtype = _index_type(flatten(args))


def _index_type(bounds: Sequence[Any]) -> DataType:
    def is_wide(bound: Any) -> bool:
        if isinstance(bound, Scalar):
            return bound.dtype not in FLOATS and BITS[bound.dtype] == 64
        return not -(2**31) <= bound < 2**31

    return i64 if any(map(is_wide, bounds)) else i32


class Grouped(NamedTuple):
    """`ti.grouped` of a field, a node or an array."""

    owner: Any


def make_grouped(x: Any) -> Any:
    """`ti.grouped` in a kernel."""
    return x.grouped() if isinstance(x, NDRange) else Grouped(x)


def iterations(iterable: Any, is_unpacked: bool, fields: Fields) -> Iterator[tuple[Sequence[int], Any]]:
    """Yield for each iteration what compiled code would count, and the variables for its target.

    A dry run gets one iteration, whatever the bounds.
    """
    is_grouped = isinstance(iterable, Grouped | GroupedNDRange)
    if is_grouped:
        iterable = iterable.owner if isinstance(iterable, Grouped) else iterable.ndrange
    if isinstance(iterable, range | Range):
        counted = iterable if isinstance(iterable, Range) else Range(iterable.start, iterable.stop, iterable.step)
        for count, index in enumerate([0] if state.is_dry else counted.numbers):
            variable = Variable(counted.dtype, index)
            yield [count if counted.has_step else index], (variable,) if is_unpacked else variable
    elif space := _space(iterable, fields):
        (rank, cells), dtype = space, iterable.dtype if isinstance(iterable, Box) else i32
        for point in [[0] * rank] if state.is_dry else cells:
            indices = [Variable(dtype, index) for index in point]
            yield point or [0], vector(indices) if is_grouped or not rank else indices if is_unpacked else indices[0]
    else:
        for count, item in enumerate(itertools.islice(iterable, 1 if state.is_dry else None)):
            yield [count], variables.declare(item)


def _space(iterable: Any, fields: Fields) -> tuple[int, Iterable[Sequence[int]]] | None:
    if isinstance(iterable, NDRange):
        return len(iterable.bounds), points([range(*pair) for pair in iterable.bounds])
    if isinstance(iterable, Array | StructArray):
        return iterable.ndim, iterable.points()
    if isinstance(iterable, Field | SNode):
        return len(container_of(iterable).shape), () if state.is_dry else fields.cells(iterable)
    return None
