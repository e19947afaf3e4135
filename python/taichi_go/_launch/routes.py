"""Describes a call that has just been checked, so that C can serve the next one like it.

A matcher is a letter and a tuple of fields, which `read_matcher` in bindings/cpython/route.c reads.
"""

import json
import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from taichi_go import _native
from taichi_go._data import Ndarray, foreign
from taichi_go._launch.instance import Instance
from taichi_go._matrix import Matrix, Vector
from taichi_go.types import ArgPackType, MatrixType, NdarrayType, StructType, Template

_Matcher = tuple[str, tuple[Any, ...]]


class NoPatternError(Exception):
    """The C call path could not recognise an argument again."""


def make_route(
    instance: Instance,
    variant: str,
    parameters: Iterable[Any],
    given: tuple[Any, ...],
    key: tuple[Any, ...],
    slots: bytearray,
    pins: list[np.ndarray],
) -> _native.Route | None:
    """Returns a route to one variant of the instance, or None if C could not match one of the arguments."""
    if json.loads(variant).keys() & {"strided", "overlap"}:
        return None
    launch_parameters = iter(instance.table["params"])
    try:
        matchers = tuple(
            _matcher(p.annotation, value, part, launch_parameters) for p, value, part in zip(parameters, given, key)
        )
    except NoPatternError:
        return None
    words = np.frombuffer(slots, np.uint64).tolist()
    trees = tuple((words[tree["slot"]], tree["size"], tree["written"]) for tree in instance.table["trees"])
    return _native.Route(instance.executable(variant), bytes(slots), matchers, trees, pins)


def _matcher(annotation: Any, value: Any, key: Any, launch_parameters: Iterator[dict[str, Any]]) -> _Matcher:
    if isinstance(annotation, Template):
        return "t", key
    if isinstance(annotation, StructType | ArgPackType):
        raise NoPatternError
    if isinstance(annotation, NdarrayType):
        return "a", _array_fields(next(launch_parameters), value)
    shape = annotation.shape if isinstance(annotation, MatrixType) else ()
    first, *_ = (next(launch_parameters) for _ in range(math.prod(shape)))
    if first["type"] == "f16":
        raise NoPatternError
    scalar = (first["slot"], first["type"][0], int(first["type"][1:]))
    return ("m", (*scalar, shape, Vector if len(shape) == 1 else Matrix)) if shape else ("s", scalar)


def _array_fields(parameter: dict[str, Any], value: Any) -> tuple[Any, ...]:
    data, grad = parameter["array"], parameter["grad"] or {"slot": -1, "written": False}
    holder: type
    if isinstance(value, np.ndarray) and not foreign.is_masked_array(value):
        dtype, holder = value.dtype, type(value)
    elif isinstance(value, Ndarray) and (value.grad is None) == (parameter["grad"] is None):
        dtype, holder = value._array.dtype, type(value)
    else:
        raise NoPatternError
    places = [(part["slot"], part["written"]) for part in (data, grad)]
    element_shape = tuple(data["element_shape"])
    limits = data["compact_bytes"], data["short_extent"]
    return *places, 8 * dtype.itemsize, dtype.type, data["rank"], *limits, element_shape, holder
