"""Rebuilds the vectors, matrices, structs and tuples that a kernel returns as a flat run of scalars."""

import functools
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from taichi_go import _dtypes
from taichi_go._matrix import from_entries
from taichi_go._struct import Struct
from taichi_go.types import MatrixType, StructType


def packer(returns: Any) -> Callable[[Sequence[Any]], Any] | None:
    """Return the function that builds a value of the type `returns`, or None if it is nothing or a scalar."""
    return functools.partial(_pack, returns) if isinstance(returns, tuple | MatrixType | StructType) else None


def _pack(returns: Any, scalars: Sequence[Any]) -> Any:
    return _take(returns, iter(scalars))


def _take(annotation: Any, scalars: Iterator[Any]) -> Any:
    if isinstance(annotation, tuple):
        return tuple([_take(item, scalars) for item in annotation])
    if isinstance(annotation, StructType):
        members = {name: _take(member, scalars) for name, member in annotation.members.items()}
        return Struct._of(members, annotation.methods, annotation)
    if isinstance(annotation, MatrixType):
        entries = list(itertools.islice(scalars, math.prod(annotation.shape)))
        dtype = (annotation.dtype or _dtypes.f64).numpy
        # Widened, as scalar results are, so that arithmetic on them in Python does not wrap or round early.
        wide = np.float64 if dtype.kind == "f" else np.uint64 if dtype == np.uint64 else np.int64
        return from_entries(np.array(entries, wide).reshape(annotation.shape))
    return next(scalars)
