"""What loops run over, and the functions that act while a kernel is compiled."""

import itertools
import operator
from collections.abc import Iterator
from typing import Any

from taichi_go._errors import TaichiCompilationError, TaichiSyntaxError, TaichiTypeError
from taichi_go._matrix import Matrix, Vector
from taichi_go._tracing import apply, contains_proxy, is_compiling


class NDRange:
    """The integer points of a box, last axis fastest."""

    def __init__(self, *args: Any) -> None:
        self.bounds = [_bounds_of(arg) for arg in args]

    def __iter__(self) -> Iterator[tuple[int, ...]]:
        return itertools.product(*itertools.starmap(range, self.bounds))

    def grouped(self) -> "GroupedNDRange":
        """Return the same points as vectors."""
        return GroupedNDRange(self)


class GroupedNDRange:
    """The points of an `ndrange`, as vectors."""

    def __init__(self, ndrange: NDRange) -> None:
        self.ndrange = ndrange

    def __iter__(self) -> Iterator[Vector]:
        return (Vector(list(point)) for point in self.ndrange)


def _bounds_of(arg: Any) -> tuple[int, int]:
    pair = tuple(arg) if isinstance(arg, tuple | list | Matrix) else (0, arg)
    if len(pair) != 2:
        raise TaichiSyntaxError(f"Each argument of ti.ndrange is a count or a (begin, end) pair, not {arg!r}.")
    try:
        return operator.index(pair[0]), operator.index(pair[1])
    except TypeError:
        raise TaichiTypeError(f"The bounds of ti.ndrange must be integers, not {arg!r}.") from None


def ndrange(*args: Any) -> Any:
    """Return a range with several axes, each given as a count or a (begin, end) pair.

    `for i, j in ti.ndrange(4, (1, 8))` is one loop, so all of it is parallel when it is a kernel's outermost.
    """
    return apply(ndrange, *args) if contains_proxy(args) else NDRange(*args)


def grouped(x: Any) -> Any:
    """Loop over a field, an ndarray or an `ndrange` with all the indices in one vector."""
    if isinstance(x, NDRange):
        return x.grouped()
    if not is_compiling():
        raise TaichiSyntaxError("Outside a kernel, ti.grouped takes only ti.ndrange(...).")
    return apply(grouped, x)


def static(x: Any, *xs: Any) -> Any:
    """Evaluate while compiling: choose a branch of an `if`, unroll a `for`, or give an object a local name."""
    return [x, *xs] if xs else x


def static_assert(cond: Any, msg: Any = None) -> None:
    """Refuse to compile the kernel unless `cond`, which must be known while compiling, is true."""
    if not cond:
        raise TaichiCompilationError("The static assertion does not hold." if msg is None else str(msg))


def static_print(*args: Any, **kwargs: Any) -> None:
    """Print once, while the kernel is compiled. The arguments are those of `print`."""
    print(*args, **kwargs)
