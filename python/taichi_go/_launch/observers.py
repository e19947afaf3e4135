"""The one hook through which tapes and the profiler see launches.

An observer is called with a launch and a function `proceed`, and returns the kernel's result. It may record the launch,
or proceed with another in its place. Observers are nested in the order in which they were added, the last outermost,
and serve every thread. Library kernels pass them by.
"""

from collections.abc import Callable
from typing import Any

from taichi_go import _native
from taichi_go._frontend import held


class Launch:
    """A call of a kernel, with an argument for every parameter, a method's owner included."""

    __slots__ = ("arguments", "found", "kernel", "stream")

    def __init__(self, kernel: Any, arguments: tuple[Any, ...], stream: bytes | None = None, found: Any = None) -> None:
        self.kernel = kernel
        self.arguments = arguments
        self.stream = stream
        """Which random numbers it drew, once it has run. A launch that is given one draws the same."""
        self.found: dict[Any, Any] = {} if found is None else found
        """Likewise the ndarrays that it found in its object, which may have swapped them since."""

    def derivative(self, autodiff: str) -> "Launch":
        """Returns the same call of the "reverse", "forward" or "validate" form of the kernel."""
        return Launch(self.kernel._derivative(autodiff), self.arguments, self.stream, self.found)

    def instance(self) -> Any:
        """Returns the instance of the kernel that serves this call."""
        return self.kernel._instance_for(self.kernel._take_apart(self.arguments, {}))

    def run(self) -> Any:
        """Launches the kernel, through the observers."""
        return _outermost(self)


Observer = Callable[..., Any]
_observers: tuple[Observer, ...] = ()


def add(observer: Observer, innermost: bool = False) -> None:
    """Starts calling `observer(launch, proceed)`."""
    _replace((observer, *_observers) if innermost else (*_observers, observer))


def remove(observer: Observer) -> None:
    """Stops calling an observer, if it was added."""
    _replace(tuple(other for other in _observers if other != observer))


def _replace(observers: tuple[Observer, ...]) -> None:
    global _observers, _outermost
    proceed: Callable[[Launch], Any] = _perform
    for observer in observers:
        proceed = _chained(observer, proceed)
    _observers, _outermost = observers, proceed
    _native.set_observing(bool(observers))


def _chained(observer: Observer, proceed: Callable[[Launch], Any]) -> Callable[[Launch], Any]:
    return lambda launch: observer(launch, proceed)


def _perform(launch: Launch) -> Any:
    kernel, pins, stream = launch.kernel, held.pins, launch.stream
    outer, pins.found = pins.found, launch.found
    try:
        if stream is not None:
            kernel._last_stream[:] = stream
            _native.set_replaying(True)
        result = kernel._dispatch(*launch.arguments)
        if stream is None:
            launch.stream = bytes(kernel._last_stream)
        return result
    finally:
        pins.found = outer
        if stream is not None:
            _native.set_replaying(False)


_outermost: Callable[[Launch], Any] = _perform
