"""What a workload's module hands to the worker."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Workload:
    """Returned by the `build()` of each module. Only `step` is timed."""

    step: Callable[[], object]
    result: Callable[[], Any]
    """An array, or a tuple of arrays, that peers must agree on."""
    reset: Callable[[], object] = lambda: None
    """Restores the starting state, for steps that change their own input."""
