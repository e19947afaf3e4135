"""Tells the user when compiling takes the time: once for long, or again and again."""

import contextlib
import sys
import threading
import weakref
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from taichi_go import _logging, _warnings
from taichi_go._launch.arguments import Arguments
from taichi_go.types import Template

_PATIENCE_SECONDS = 3.0
# Instances for one parameter's values. A program may well have a field for each level of a grid, but rarely a float.
_MANY_FLOATS, _MANY_OTHERS = 8, 32


@contextlib.contextmanager
def announced_if_slow(kernel_name: str, stage: str) -> Iterator[None]:
    """On a terminal, says what is being compiled if that lasts."""
    if not (hasattr(sys.stderr, "isatty") and not sys.stderr.closed and sys.stderr.isatty()):
        yield
        return
    message = (
        f"Still compiling the kernel {kernel_name} ({stage}). Long ti.static loops, large matrices and "
        "many inlined calls make that slow; a plain loop or a ti.real_func is compiled only once."
    )
    timer = threading.Timer(_PATIENCE_SECONDS, _logging.info, [message])
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        timer.join()


class Repetitions:
    """Counts, for each template parameter of a kernel, the compilations that a new value of it has caused."""

    def __init__(self, kernel_name: str, parameters: Sequence[Any]) -> None:
        self._kernel_name = kernel_name
        self._parameters = parameters
        self._has_warned = False
        self.forget()

    def forget(self) -> None:
        """Starts counting anew, as after a reset, when every kernel has to be compiled again."""
        self._last_key: tuple[Any, ...] | None = None
        self._counts = [1] * len(self._parameters)

    def count(self, arguments: Arguments) -> None:
        """Notes a compilation, and warns once if there have been many."""
        last, self._last_key = self._last_key, tuple(map(_fingerprint, arguments.key, arguments.given))
        if last is None or self._has_warned:
            return
        for k, (parameter, value) in enumerate(zip(self._parameters, arguments.given)):
            if isinstance(parameter.annotation, Template) and last[k] != self._last_key[k]:
                self._counts[k] += 1
                is_float = isinstance(value, float | np.floating)
                if self._counts[k] >= (_MANY_FLOATS if is_float else _MANY_OTHERS):
                    self._has_warned = True
                    _warnings.warn(
                        f"The kernel {self._kernel_name} has been compiled {self._counts[k]} times, once for each "
                        f"value of its template parameter `{parameter.name}`. {_cure(parameter.name, value)}"
                    )
                    return


def _fingerprint(pattern: Any, value: Any) -> Any:
    """Stands for a template argument without keeping it alive. A new object may have the address of a dead one."""
    return hash(pattern) if value is None or type(value).__eq__ is not object.__eq__ else _Identity(value)


class _Identity:
    """Equal to another of the same living object."""

    def __init__(self, value: Any) -> None:
        self._reference = weakref.ref(value) if type(value).__weakrefoffset__ else lambda: value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Identity) and self._reference() is other._reference()


def _cure(name: str, value: Any) -> str:
    for kind in (float, int):
        if isinstance(value, kind | (np.floating if kind is float else np.integer)):
            return f"Annotate it `{name}: {kind.__name__}`, and one compilation will serve them all."
    return "Reuse the object, or pass what changes as a number or as a ti.types.ndarray()."
