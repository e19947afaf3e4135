"""What `Tape` and `FwdMode` share: one of them at a time watches the launches of the whole program."""

from collections.abc import Callable
from typing import Any

from taichi_go import _runtime, _tracing
from taichi_go._launch import observers

active: "Recorder | None" = None


class Recorder:
    """Sees each launch of a kernel between `_start` and `_stop`, but those of derivatives and of hidden calls."""

    _hidden_calls = 0

    def _check_can_start(self) -> None:
        name = f"ti.ad.{type(self).__name__}"
        _tracing.require_python_scope(name)
        if active is not None:
            raise RuntimeError(f"{name} cannot begin inside a ti.ad.{type(active).__name__}")

    def _start(self) -> None:
        global active
        active = self
        observers.add(self._observe)

    def _stop(self) -> None:
        global active
        observers.remove(self._observe)
        if active is self:
            active = None

    def _observe(self, launch: observers.Launch, proceed: Callable[[observers.Launch], Any]) -> Any:
        if self._hidden_calls or launch.kernel._autodiff != "none":
            return proceed(launch)
        return self._launch(launch, proceed)

    def _launch(self, launch: observers.Launch, proceed: Callable[[observers.Launch], Any]) -> Any:
        """Run one of the user's kernels."""
        raise NotImplementedError

    def _call_replaced(self, wrapper: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """Run a function that has a gradient of the user's own."""
        raise NotImplementedError

    def _call_hidden(self, function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        self._hidden_calls += 1
        try:
            return function(*args, **kwargs)
        finally:
            self._hidden_calls -= 1


def _stop_active() -> None:
    if active is not None:
        active._stop()


_runtime.on_reset(_stop_active)
