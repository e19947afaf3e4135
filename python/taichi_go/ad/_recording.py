"""What `Tape` and `FwdMode` share: one of them at a time watches the launches of the whole program."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from taichi_go import _data, _runtime, _tracing, _warnings
from taichi_go._data import watching
from taichi_go._data.watching import Guard, Index
from taichi_go._errors import TaichiRuntimeError
from taichi_go._launch import observers
from taichi_go.ad._usage import Usage, key_of

active: "Recorder | None" = None


class Recorder(watching.Watcher):
    """Sees each launch of a kernel between `_start` and `_stop`, but those of hidden calls.

    It also sees what Python writes, in fields and ndarrays that those launches have used.
    """

    _role: str
    """The derivative that it computes: "grad" or "dual"."""

    _watched: tuple[str, ...] = ("none",)
    """The forms of kernels whose launches it sees."""

    _hidden_calls = 0

    def _check_can_start(self) -> None:
        name = f"ti.ad.{type(self).__name__}"
        _tracing.require_python_scope(name)
        if active is not None:
            raise RuntimeError(f"{name} cannot begin inside a ti.ad.{type(active).__name__}")

    def _start(self) -> None:
        global active
        active = self
        self._usage = Usage()
        self._reads: set[Any] = set()  # of Python's, since the last launch
        self._reading_line: Any = None
        watching.watch(self)
        observers.add(self._observe)

    def _stop(self) -> None:
        global active
        observers.remove(self._observe)
        if active is self:
            active = None
            watching.watch(watching.NOBODY)
            self._usage = Usage()

    def _observe(self, launch: observers.Launch, proceed: Callable[[observers.Launch], Any]) -> Any:
        if self._hidden_calls or launch.kernel._autodiff not in self._watched:
            return proceed(launch)
        self._reads.clear()
        self._reading_line = None
        return self._launch(launch, proceed)

    def read(self, owner: Any, index: Index | None = None) -> None:
        if not self._hidden_calls and owner._placed_derivative(self._role) is not None:
            self._reading_line = _users_line()
            if index is not None:
                self._reads.add((key_of(owner), index))

    @contextlib.contextmanager
    def write(self, owners: Sequence[Any], index: Index | None = None) -> Iterator[None]:
        owners = [] if self._hidden_calls else owners
        seen = [owner for owner in owners if self._has_used(owner)]
        updated = [(key_of(owner), index) in self._reads for owner in seen]
        if any(updated):
            _warnings.warn(
                "Python changes an element that it has just read, and a tape cannot see how. It takes the change for "
                "the addition of a constant; make any other in a kernel."
            )
        elif self._reading_line == _users_line() and any(owner._placed_derivative(self._role) for owner in owners):
            _warnings.warn(
                "A tape takes what Python computes for a constant, so no gradient flows through this line. Compute "
                "it in a kernel, or use copy_from()."
            )
        with contextlib.ExitStack() as guards:
            for owner, is_update in zip(seen, updated):
                guards.enter_context(self._overwriting(owner, index, cuts=not is_update))
            if index is None:  # which may be made of smaller writes and of launches
                guards.enter_context(self._hiding())
            yield

    @contextlib.contextmanager
    def copy(self, pairs: Sequence[tuple[Any, Any]]) -> Iterator[None]:
        with contextlib.ExitStack() as guards:
            for target, source in [] if self._hidden_calls else pairs:
                if target is not source and not _is_derivative(target):
                    guards.enter_context(self._copying(target, source))
                    self._usage.add(target)
                    self._usage.add(source)
            with self._hiding():
                yield

    def assign(self, target: Any, source: Any) -> Guard:
        self.consume("from_numpy(), unlike copy_from(),", source)
        return self.write(list(target._scalars()))

    def rearrange(self, what: str, owners: Sequence[Any]) -> None:
        if not self._hidden_calls and any(map(self._has_used, owners)):
            raise TaichiRuntimeError(
                f"{what} has no derivative, and would change what a kernel on this tape has used. Call it before "
                "the tape, or in a function that has @ti.ad.grad_replaced or @ti.ad.no_grad."
            )

    def consume(self, what: str, source: Any) -> None:
        owners = source._scalars() if isinstance(source, _data.Field | _data.Ndarray) else []
        if not self._hidden_calls and any(owner._placed_derivative(self._role) for owner in owners):
            _warnings.warn(
                f"{what} has no derivative, so the tape takes its result for a constant. Call it in a function that "
                "has @ti.ad.grad_replaced or @ti.ad.no_grad."
            )

    def _has_used(self, owner: Any) -> bool:
        return not _is_derivative(owner) and owner in self._usage

    def _overwriting(self, owner: Any, index: Index | None, cuts: bool) -> Guard:
        """Surround a store in what a launch has used. If it `cuts`, the new values owe nothing to the old."""
        raise NotImplementedError

    def _copying(self, target: Any, source: Any) -> Guard:
        """Surround a copy between scalar fields or ndarrays."""
        raise NotImplementedError

    def _launch(self, launch: observers.Launch, proceed: Callable[[observers.Launch], Any]) -> Any:
        """Run one of the user's kernels."""
        raise NotImplementedError

    def _call_replaced(self, wrapper: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """Run a function that has a gradient of the user's own."""
        raise NotImplementedError

    def _call_hidden(self, function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        with self._hiding():
            return function(*args, **kwargs)

    @contextlib.contextmanager
    def _hiding(self) -> Iterator[None]:
        self._hidden_calls += 1
        try:
            yield
        finally:
            self._hidden_calls -= 1


def _users_line() -> tuple[Any, int]:
    frame, _ = _warnings.user_frame()
    return frame.f_code, frame.f_lineno


def _is_derivative(owner: Any) -> bool:
    return isinstance(owner, _data.ScalarField) and owner._role != "primal"


def _stop_active() -> None:
    if active is not None:
        active._stop()


_runtime.on_reset(_stop_active)
