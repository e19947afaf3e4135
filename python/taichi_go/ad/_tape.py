"""Reverse mode: records launches, and then launches their gradients from the last to the first."""

import functools
import warnings
from collections.abc import Callable, Sequence
from typing import Any

from taichi_go import _compat, _data, _runtime
from taichi_go._data import read_marks
from taichi_go._launch import observers
from taichi_go._launch.arguments import snapshot
from taichi_go._launch.observers import Launch
from taichi_go.ad import _clearing
from taichi_go.ad._grad_check import GradientCheck
from taichi_go.ad._loss import Loss
from taichi_go.ad._recording import Recorder
from taichi_go.types import ArgPackType, MatrixType, StructType, Template


class Tape(Recorder):
    """Records the kernels launched within `with`, and at its end adds the gradient of `loss` to each `.grad`.

    Args:
        loss: A field of shape `()`, or an ndarray or tensor of one element. It is zeroed on entry.
        clear_gradients: Zero the gradients of all fields on entry, if the loss is a field.
        validation: Raise where a kernel changes an element of a field that has been read. It needs `debug=True`.
        grad_check: Fields or arrays of f64 whose gradients are to be compared with finite differences.
    """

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
        self._state = "new"
        self._validates = bool(validation and _runtime.config().debug)
        self._check: GradientCheck | None = None
        self._mutable: dict[Any, list[tuple[int, Any]]] = {}
        if validation and not self._validates:
            message = "validation=True checks nothing unless debugging is on: call ti.init(debug=True)"
            warnings.warn(message, RuntimeWarning, stacklevel=2)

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
        for step in reversed(self._steps):
            if isinstance(step, Launch):
                step.derivative("reverse").run()
            else:
                _gradient_of(step.func)(*step.args, **step.keywords)
        if self._check:
            self._check.run()

    def _stop(self) -> None:
        super()._stop()
        if self._check:
            observers.remove(self._check.observe)

    def _launch(self, launch: Launch, proceed: Callable[[Launch], Any]) -> Any:
        performed = launch.derivative("validate") if self._validates else launch
        result = proceed(performed)
        launch.stream = performed.stream
        mutable = self._mutable.get(launch.kernel)
        if mutable is None:
            mutable = self._mutable[launch.kernel] = _mutable_parameters(launch.kernel)
        if mutable:
            arguments = list(launch.arguments)
            for position, annotation in mutable:
                arguments[position] = snapshot(annotation, arguments[position])
            launch = Launch(launch.kernel, tuple(arguments), launch.stream)
        self._steps.append(launch)
        return result

    def _call_replaced(self, wrapper: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        result = self._call_hidden(wrapper.__wrapped__, args, kwargs)
        if not self._hidden_calls:
            self._steps.append(functools.partial(wrapper, *args, **kwargs))
        return result


def _gradient_of(function: Any) -> Any:
    if function.grad is None:
        raise RuntimeError(f"`{function.__name__}` has @ti.ad.grad_replaced, but no function has @ti.ad.grad_for it")
    return function.grad


def _mutable_parameters(kernel: Any) -> list[tuple[int, Any]]:
    """Return the parameters that are passed by value, yet whose arguments the caller could change afterwards."""
    annotations = enumerate(parameter.annotation for parameter in kernel._signature.parameters)
    return [each for each in annotations if isinstance(each[1], MatrixType | StructType | ArgPackType | Template)]
