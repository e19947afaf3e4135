"""Kernels of scalars as C function pointers."""

import ctypes
from typing import Any

import numpy as np

from taichi_go import _dtypes, _native, _schema
from taichi_go._errors import TaichiRuntimeTypeError
from taichi_go._extension import Handle
from taichi_go._launch import backend
from taichi_go._messages import pack

_kept: list[Any] = []
"""What the pointers lead to. Numba keeps only the address, so nothing says when one is no longer used."""


def prototype(table: _schema.Signature, returns_one_value: bool) -> Any:
    """Returns the ctypes class of a pointer to a kernel, or raises if C has no such function."""
    for parameter in (*table["params"], *table["results"]):
        name = parameter["name"].partition("[")[0].partition(".")[0]
        if parameter["type"] == "f16" or parameter["array"] or name != parameter["name"] or not returns_one_value:
            raise TaichiRuntimeTypeError(
                f"Only a kernel of scalars other than f16 has .ctypes, and kernel `{table['kernel']}` "
                f"{f'takes `{name}`' if returns_one_value and name else 'returns something else'}. "
                "ti.aot.Module exports any kernel."
            )
    result = _ctypes_of(table["results"])
    return ctypes.CFUNCTYPE(result[0] if result else None, *_ctypes_of(table["params"]))


def address(program: Handle, table: _schema.Signature, executable: Any, trees: list[np.ndarray], prints: bool) -> int:
    """Returns the address of a new C function that runs an executable on some trees."""
    slots = [0] * table["slot_count"]
    for tree, memory in zip(table["trees"], trees):
        slots[tree["slot"]] = memory.ctypes.data
    is_pure = not (prints or table["footprints"] or table["uses_random"])
    launcher: _schema.Launcher = {"function": _native.launcher(is_pure), "context": id(executable), "slots": (*slots,)}
    _kept.append((executable, trees))
    with backend.using() as compiler:
        return program.call("Callback", compiler.number, pack(launcher))


def _ctypes_of(scalars: tuple[_schema.Param, ...]) -> list[Any]:
    return [np.ctypeslib.as_ctypes_type(_dtypes.BY_NAME[scalar["type"]].numpy) for scalar in scalars]
