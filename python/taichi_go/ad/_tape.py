"""Reverse mode: records launches, and then launches their gradients from the last to the first."""

import contextlib
import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from taichi_go import _compat, _data, _runtime, _tracing, _warnings
from taichi_go._data import read_marks
from taichi_go._data.watching import Index
from taichi_go._launch import observers
from taichi_go._launch.arguments import snapshot
from taichi_go._launch.observers import Launch
from taichi_go.ad import _clearing, _usage, _writes
from taichi_go.ad._grad_check import GradientCheck
from taichi_go.ad._loss import Loss
from taichi_go.ad._recording import Recorder
from taichi_go.types import ArgPackType, MatrixType, NdarrayType, StructType, Template

_LARGEST_SNAPSHOT = 64 << 10  # bytes of an array argument; copying them costs about as much as recording a launch


class Tape(Recorder):
    """Records the kernels launched within `with`, and at its end adds the gradient of `loss` to each `.grad`.

    Args:
        loss: A field of shape `()`, or an ndarray or tensor of one element. It is zeroed on entry.
        clear_gradients: Zero the gradients of all fields on entry, if the loss is a field.
        validation: Raise where a kernel changes an element of a field that has been read. It needs `debug=True`.
        grad_check: Fields or arrays of f64 whose gradients are to be compared with finite differences.
    """

    _role = "grad"

    insert = _compat.inner_method("ad.Tape.insert")

    def __init__(
        self,
        loss: Any = None,
        clear_gradients: bool = True,
        validation: bool = False,
        grad_check: Sequence[Any] | None = None,
    ) -> None:
        self.loss = loss
        self.clear_gradients = clear_gradients
        self.validation = validation
        self.grad_check = grad_check
        self._steps: list[Launch | functools.partial[Any]] = []
        self._between: dict[int, list[Any]] = {}
        """What Python did before each step: `Write`s, and functions that pass a gradient on."""
        self._state = "new"
        self._replaced_calls = 0
        self._copies_to_loss = False
        self._validates = bool(validation and _runtime.config().debug)
        self._check: GradientCheck | None = None
        self._mutable: dict[Any, list[tuple[int, Any]]] = {}
        if validation and not self._validates:
            message = "validation=True checks nothing unless debugging is on: call ti.init(debug=True)"
            _warnings.warn(message)

    @property
    def calls(self) -> list[tuple[Any, tuple[Any, ...]]]:
        """Each recorded kernel or function, with its positional arguments."""
        return [(s.kernel, s.arguments) if isinstance(s, Launch) else (s.func, s.args) for s in self._steps]

    @property
    def modes(self) -> list[str]:
        """For each of `calls`, the form in which it ran: "validate" or "none"."""
        return ["validate" if self._validates and type(step) is Launch else "none" for step in self._steps]

    def __enter__(self) -> "Tape":
        self._check_can_start()
        if self._state != "new":
            raise RuntimeError("a tape records only once; make a new one")
        _data.materialize()
        self._loss = Loss(self.loss)
        self._check = GradientCheck(self._loss, self.grad_check) if self.grad_check else None
        if self.clear_gradients and isinstance(self.loss, _data.Field):
            _clearing.clear("grad")
        if self._validates:
            read_marks.clear()
        self._loss.clear()
        self._state = "recording"
        self._start()
        if self._check:
            observers.add(self._check.observe)
        return self

    def __exit__(self, exception_class: type | None, *details: Any) -> None:
        if exception_class is None and self._state == "recording":
            self.grad()
        self._stop()
        self._state = "over"

    def grad(self) -> None:
        """End the recording and compute the gradients. Leaving the `with` block does this."""
        if self._state != "recording":
            raise RuntimeError("a tape gives its gradients once, at the end of its `with` block")
        self._stop()
        self._state = "over"
        if self._check:
            self._check.note_gradients()
        self._loss.seed()
        thread = _tracing.current
        compilations, was_replaying, thread.is_replaying = thread.compilations, thread.is_replaying, True
        try:
            self._go_back()
        finally:
            thread.is_replaying = was_replaying
            self._between.clear()
        if thread.compilations != compilations:  # A tape like an earlier one has been checked.
            self._warn_of_no_gradient()
        if self._check:
            self._check.run()

    def _go_back(self) -> None:
        """Launch the gradients, each with the values that its kernel saw. In the end, Python's writes stand again."""
        undone: list[Callable[[], None]] = []
        try:
            for position in reversed(range(len(self._steps))):
                if position + 1 in self._between:
                    undone += self._undo(position + 1)
                if isinstance(step := self._steps[position], Launch):
                    step.derivative("reverse").run()
                else:
                    _gradient_of(step.func)(*step.args, **step.keywords)
            undone += self._undo(0)
        finally:
            for redo in reversed(undone):
                redo()

    def _undo(self, position: int) -> Iterator[Callable[[], None]]:
        """Take back what Python did before a step, and yield what does it again."""
        for event in reversed(self._between.get(position, ())):
            if not isinstance(event, _writes.Write):
                event()
            elif redo := event.undo():
                yield from (redo, event.settle)

    def _warn_of_no_gradient(self) -> None:
        if self._copies_to_loss:
            return
        reaches_loss = False
        for step in reversed(self._steps):
            if not isinstance(step, Launch):
                return
            used = _usage.used_by(step.derivative("reverse"))
            if any(each is self.loss for each in used):
                reaches_loss = True
                if any(each is not self.loss and _usage.is_differentiable(each) for each in used):
                    return
        if reaches_loss:
            _warnings.warn(
                "Every gradient of this tape is zero, since nothing from which the loss is computed has one. Give "
                "needs_grad=True to the inputs and to every field in between."
            )

    def _note(self, event: Any) -> None:
        self._between.setdefault(len(self._steps), []).append(event)

    @contextlib.contextmanager
    def _overwriting(self, owner: Any, index: Index | None, cuts: bool) -> Iterator[None]:
        write = _writes.Write(owner, index, cuts=cuts)
        with self._check.observe_write(owner, index, cuts) if self._check else contextlib.nullcontext():
            yield
        self._note(write)

    @contextlib.contextmanager
    def _copying(self, target: Any, source: Any) -> Iterator[None]:
        is_seen = self._has_used(target)
        # With nothing before it and nowhere to pass it, the gradient stays: the copy has set an input.
        is_input = not is_seen and not _usage.is_differentiable(source)
        write = None if is_input else _writes.Copy(target, source, is_seen)
        if write and self._check:
            self._check.observe_copy(target, source)
        yield
        if write:
            self._note(write)
            self._copies_to_loss |= target is self.loss

    @contextlib.contextmanager
    def assign(self, target: Any, source: Any) -> Iterator[None]:
        owners = list(target._scalars())
        is_tensor = getattr(source, "requires_grad", False) is True
        flows = is_tensor and not self._hidden_calls and all(map(_usage.is_differentiable, owners))
        with super().assign(target, source):
            yield
        if flows:
            self._note(functools.partial(_writes.pass_gradient_to_tensor, target, source))
            self._copies_to_loss |= target is self.loss
            for owner in owners:
                self._usage.add(owner)

    def _observe(self, launch: Launch, proceed: Callable[[Launch], Any]) -> Any:
        if not self._replaced_calls or launch.kernel._autodiff != "none":
            return Recorder._observe(self, launch, proceed)
        result = Recorder._observe(self, launch, proceed)
        self._usage.add_launch(launch)  # The user's gradient is likely to read the same.
        return result

    def _stop(self) -> None:
        super()._stop()
        if self._check:
            observers.remove(self._check.observe)

    def _launch(self, launch: Launch, proceed: Callable[[Launch], Any]) -> Any:
        performed = launch.derivative("validate") if self._validates else launch
        result = proceed(performed)
        launch.stream = performed.stream
        self._usage.add_launch(performed)
        mutable = self._mutable.get(launch.kernel)
        if mutable is None:
            mutable = self._mutable[launch.kernel] = _mutable_parameters(launch.kernel)
        if mutable:
            arguments = list(launch.arguments)
            for position, annotation in mutable:
                arguments[position] = _snapshot(annotation, arguments[position])
            launch = Launch(launch.kernel, tuple(arguments), launch.stream, launch.found)
        self._steps.append(launch)
        return result

    def _call_replaced(self, wrapper: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        self._replaced_calls += 1
        try:
            result = self._call_hidden(wrapper.__wrapped__, args, kwargs)
        finally:
            self._replaced_calls -= 1
        if not self._hidden_calls:
            self._steps.append(functools.partial(wrapper, *args, **kwargs))
        return result


def _gradient_of(function: Any) -> Any:
    if function.grad is None:
        raise RuntimeError(f"`{function.__name__}` has @ti.ad.grad_replaced, but no function has @ti.ad.grad_for it")
    return function.grad


def _mutable_parameters(kernel: Any) -> list[tuple[int, Any]]:
    """Return the parameters whose arguments the caller could change afterwards, unseen."""
    annotations = enumerate(parameter.annotation for parameter in kernel._signature.parameters)
    kinds = MatrixType | StructType | ArgPackType | Template | NdarrayType
    return [each for each in annotations if isinstance(each[1], kinds)]


def _snapshot(annotation: Any, value: Any) -> Any:
    if not isinstance(annotation, NdarrayType):
        return snapshot(annotation, value)
    if isinstance(value, np.ndarray):
        return value.copy() if value.nbytes <= _LARGEST_SNAPSHOT else value
    is_constant_tensor = getattr(value, "requires_grad", True) is False
    return value.clone() if is_constant_tensor and value.nbytes <= _LARGEST_SNAPSHOT else value
