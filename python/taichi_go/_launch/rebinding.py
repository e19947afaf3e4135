"""Tells a notebook's user when a cell rebinds a global whose old value a compiled kernel holds.

It looks after each cell, so launches cost no more.
"""

import ast
import inspect
import weakref
from collections.abc import Sequence
from typing import Any

import numpy as np

from taichi_go import _ipython, _logging
from taichi_go._frontend import Captured
from taichi_go._frontend.functions import signature_of
from taichi_go._launch import templates

_watched: "weakref.WeakKeyDictionary[Any, tuple[weakref.ref[Any], list[Captured]]]" = weakref.WeakKeyDictionary()
"""For each instance, its kernel and the globals of which the user has not been told."""


def watch(kernel: Any, instance: Any, captured: Sequence[Captured]) -> None:
    """Starts to watch the globals that an instance has captured, if this is IPython."""
    shell = _ipython.shell()
    if shell is not None and captured:
        _watched[instance] = weakref.ref(kernel), list(captured)
        if _after_cell not in shell.events.callbacks["post_run_cell"]:
            shell.events.register("post_run_cell", _after_cell)


def _after_cell(_result: Any = None) -> None:
    holders: dict[str, dict[str, None]] = {}
    for instance, (reference, captured) in list(_watched.items()):
        kernel = reference()
        if kernel is None or instance not in kernel._instances.values() or _is_redefined(kernel):
            continue
        for stale in [each for each in captured if not _is_same(each.value, each.scope.get(each.name, each.value))]:
            captured[:] = [each for each in captured if each is not stale]
            holders.setdefault(stale.name, {})[kernel.__name__] = None
    for name, kernels in holders.items():
        _logging.warn(
            f"`{name}` has been rebound, but its old value is compiled into {', '.join(kernels)}. "
            "Define the kernel again, or keep what changes in an argument or a field."
        )


def _is_redefined(kernel: Any) -> bool:
    """Tells whether the name of a kernel, or of its class, has come to mean another."""
    first, *rest = kernel.__qualname__.split(".")
    found = kernel._signature.function.__globals__.get(first)
    for name in rest:
        found = inspect.getattr_static(found, name, None)
    return isinstance(found, type(kernel)) and found.__wrapped__ is not kernel.__wrapped__


def _is_same(old: Any, new: Any) -> bool:
    """Running a cell again makes equal constants and functions, which is no news."""
    if old is new:
        return True
    if (before := signature_of(old)) and (after := signature_of(new)):
        return ast.dump(before.source.definition()) == ast.dump(after.source.definition())
    if inspect.isfunction(old) and inspect.isfunction(new):
        return old.__code__ == new.__code__ and not old.__closure__ and not old.__defaults__
    if isinstance(old, np.ndarray):
        return isinstance(new, np.ndarray) and np.array_equal(old, new)
    return templates.are_alike(old, new)
