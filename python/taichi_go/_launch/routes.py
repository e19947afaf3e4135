"""Describes a call that has just been checked, so that C can serve the next one like it."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from taichi_go import _native
from taichi_go._data import Ndarray
from taichi_go._launch import templates
from taichi_go._launch.instance import Instance
from taichi_go.types import ArgPackType, MatrixType, NdarrayType, StructType, Template


def make_route(
    instance: Instance, parameters: Iterable[Any], given: tuple[Any, ...], slots: bytearray, pins: list[np.ndarray]
) -> _native.Route | None:
    """Returns a route to the instance's plain variant, or None if C could not match one of the arguments."""
    launch_parameters = iter(instance.table["params"])
    try:
        matchers = tuple(
            (templates.pattern_of(value),)
            if isinstance(parameter.annotation, Template)
            else _matcher(parameter.annotation, next(launch_parameters, {}), value)
            for parameter, value in zip(parameters, given)
        )
    except templates.NoPatternError:
        return None
    trees = tuple(
        (memory.__array_interface__["data"][0], tree["size"], tree["written"])
        for memory, tree in zip(pins, instance.table["trees"])
    )
    return _native.Route(instance.executable(0), bytes(slots), matchers, trees, pins)


def _matcher(annotation: Any, parameter: dict[str, Any], value: Any) -> tuple[Any, ...]:
    """Returns the tuple that `read_matcher` in route.c reads."""
    if (
        isinstance(annotation, MatrixType | StructType | ArgPackType)
        or parameter["type"] == "f16"
        and not parameter["array"]
    ):
        raise templates.NoPatternError
    kind, bits = parameter["type"][0], int(parameter["type"][1:])
    if not isinstance(annotation, NdarrayType):
        return parameter["slot"], kind, bits
    if isinstance(value, np.ndarray):
        data, holder = value, None
    elif isinstance(value, Ndarray) and value.grad is None:
        data, holder = value._array, type(value)
    else:
        raise templates.NoPatternError
    slots = parameter["array"]
    shape = (slots["rank"], tuple(slots["element_shape"]))
    return slots["slot"], bits, data.dtype.type, *shape, slots["written"], slots["compact_bytes"], holder
