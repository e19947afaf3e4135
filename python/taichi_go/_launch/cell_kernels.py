"""The kernels through which Python scope reaches quantised and large sparse fields. They visit the active cells."""

import functools
from typing import Any

from taichi_go._data.storage import Storage
from taichi_go._launch.kernel import Kernel, library_kernel
from taichi_go._matrix import Vector
from taichi_go._ops import grouped, static
from taichi_go.types import NDArray
from taichi_go.types._annotations import TemplateHint


def _read(field: TemplateHint, index: NDArray, value: NDArray):
    value[None] = field[Vector([index[k] + field._offset[k] for k in static(range(len(field.shape)))])]


def _write(field: TemplateHint, index: NDArray, value: NDArray):
    field[Vector([index[k] + field._offset[k] for k in static(range(len(field.shape)))])] = value[None]


def _read_all(field: TemplateHint, values: NDArray):
    for cell in grouped(field):
        values[Vector([cell[k] - field._offset[k] for k in static(range(len(field.shape)))])] = field[cell]


def _write_all(field: TemplateHint, values: NDArray):
    for cell in grouped(field):
        field[cell] = values[Vector([cell[k] - field._offset[k] for k in static(range(len(field.shape)))])]


def _fill(field: TemplateHint, value: NDArray):
    for cell in grouped(field):
        field[cell] = value[None]


_FUNCTIONS: dict[str, Any] = {
    "read": _read,
    "write": _write,
    "read_all": _read_all,
    "write_all": _write_all,
    "fill": _fill,
}


@functools.cache
def _kernel(name: str) -> Kernel:
    """Decorates on first use, since that reads this file and few programs have such fields."""
    return library_kernel(_FUNCTIONS[name])


def _launch(name: str, *arguments: Any) -> None:
    _kernel(name)(*arguments)


Storage.launch = _launch
