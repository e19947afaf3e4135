"""Keeps a fork from leaving its child with work half done, or a lock held, by a thread that the child lacks."""

import contextlib
import importlib
import logging  # noqa: F401
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any, Generic, TypeVar

from taichi_go import _system

_Value = TypeVar("_Value")

_forking = threading.RLock()
_busy_threads: list[int] = []


@contextlib.contextmanager
def held_off() -> Iterator[None]:
    """Have forks on other threads wait for the end of a block, which must run none of the user's code.

    Every import inside a function needs it: a child waits for ever for a module that its parent was importing.
    """
    thread = threading.get_ident()
    with _forking:
        _busy_threads.append(thread)
    try:
        yield
    finally:
        _busy_threads.remove(thread)


def import_module(name: str) -> Any:
    """Import a module late."""
    with held_off():
        return importlib.import_module(name)


class Lock:
    """A re-entrant lock that is free in a forked child. Use it as `with lock():`."""

    def __init__(self) -> None:
        self._by_process: dict[object, threading.RLock] = {}

    def __call__(self) -> "threading.RLock":
        return self._by_process.get(_process) or self._by_process.setdefault(_process, threading.RLock())


class cached_property(Generic[_Value]):
    """That of `functools`, without the lock that it holds before Python 3.12."""

    def __init__(self, compute: Callable[[Any], _Value]) -> None:
        self._compute, self.__doc__ = compute, compute.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> _Value:
        if instance is None:
            return self  # type: ignore[return-value]
        return vars(instance).setdefault(self._compute.__name__, self._compute(instance))


_process = object()


def _before() -> None:
    while True:
        # Python discards what a fork's hook raises, and would then fork at once.
        with contextlib.suppress(KeyboardInterrupt):
            _forking.acquire()
            if set(_busy_threads) <= {threading.get_ident()}:
                return
            _forking.release()
            time.sleep(0.0005)


def _in_child() -> None:
    global _process
    _process = object()
    _forking.release()


# The hook registered last runs first. That of logging takes a lock which imports need, so it must come after this one.
_system.on_fork(before=_before, after_in_parent=_forking.release, after_in_child=_in_child)
