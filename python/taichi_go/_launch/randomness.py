"""The state of `ti.random`: a seed, and the number of launches that have drawn from it."""

import numbers
from collections.abc import Callable
from typing import Any

from taichi_go import _native, _tracing
from taichi_go._errors import TaichiRuntimeTypeError
from taichi_go._launch.kernel import _start

listeners: list[Callable[[], None]] = []
"""Called when the state is set, to forget what followed from the old one."""


def seed(seed: int) -> None:
    """Restart `ti.random` as `ti.init(random_seed=seed)` would, but keep all fields and kernels."""
    if not isinstance(seed, numbers.Integral):
        raise TaichiRuntimeTypeError(f"ti.seed takes an integer, not {seed!r}")
    _set("ti.seed()", int(seed), 0)


def get_random_state() -> tuple[int, int]:
    """Return the state of `ti.random`, as two integers that may be stored in any way."""
    _tracing.require_python_scope("ti.get_random_state()")
    _start()
    return _native.random_state()


def set_random_state(state: Any) -> None:
    """Make `ti.random` go on from where `get_random_state` gave `state`, in this process or in another."""
    parts = list(state) if hasattr(state, "__len__") else []
    if len(parts) != 2 or not all(isinstance(part, numbers.Integral) for part in parts):
        raise TaichiRuntimeTypeError(f"ti.set_random_state takes the two integers of get_random_state, not {state!r}")
    _set("ti.set_random_state()", int(parts[0]), int(parts[1]))


def _set(caller: str, seed: int, launches: int) -> None:
    _tracing.require_python_scope(caller)
    _start()  # The first launch would otherwise apply the seed of ti.init.
    _native.seed_random(seed, launches)
    for listener in listeners:
        listener()
