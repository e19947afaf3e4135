"""Compares a tape's gradients with finite differences, by running its launches again from nearby inputs."""

import contextlib
import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from taichi_go import _data
from taichi_go._data.tree import SPARSE_KINDS
from taichi_go._data.watching import Index
from taichi_go._errors import TaichiAssertionError, UnsupportedError
from taichi_go._launch import arrays
from taichi_go._launch.observers import Launch
from taichi_go.ad._loss import Loss, views
from taichi_go.types import NdarrayType

_DIRECTIONS = 3
_STEPS = (1e-4, 1e-6, 1e-8)  # A long step meets curvature and kinks, and a short one rounding; one must agree.
_TOLERANCE = 1e-4


class _Input:
    """A field or an array whose gradient is checked."""

    def __init__(self, source: Any, position: int) -> None:
        self.name = f"grad_check[{position}]"
        self.source = source
        if self.values().dtype != np.float64:
            raise RuntimeError(f"finite differences need f64, but {self.name} holds {self.values().dtype}")
        self.gradient_before = self.gradient()

    @property
    def _views(self) -> tuple[np.ndarray, np.ndarray] | None:
        is_field = isinstance(self.source, _data.ScalarField | _data.MatrixField)
        return None if is_field else views(self.source, self.name)

    def values(self) -> np.ndarray:
        return self._views[0].copy() if self._views else self.source.to_numpy()

    def gradient(self) -> np.ndarray:
        return self._views[1].copy() if self._views else self.source.grad.to_numpy()

    def move(self, by: np.ndarray) -> None:
        if self._views:
            self._views[0][...] += by
        else:
            self.source.from_numpy(self.values() + by)


class GradientCheck:
    """Keeps every launch and write of a tape, hidden launches too, and their memory as it was before the first."""

    def __init__(self, loss: Loss, sources: Sequence[Any]) -> None:
        self._loss = loss
        self._inputs = [_Input(source, position) for position, source in enumerate(sources)]
        self._steps: list[Callable[[], Any]] = []
        self._initial: dict[Any, tuple[np.ndarray, np.ndarray]] = {}

    def observe(self, launch: Launch, proceed: Callable[[Launch], Any]) -> Any:
        """Note a launch, and save what memory it is the first to use."""
        instance = launch.kernel.compile(*launch.arguments)._instance
        nodes = (node for tree in instance.trees for node in tree.root.walk())
        if instance.table["uses_random"] or any(node.kind in SPARSE_KINDS for node in nodes):
            raise UnsupportedError(
                f"grad_check cannot repeat `{launch.kernel.__name__}`, which uses ti.random or a sparse field"
            )
        used = instance.pin_trees()
        for parameter, argument in zip(launch.kernel._signature.parameters, launch.arguments):
            if isinstance(parameter.annotation, NdarrayType):
                used.append(arrays.view_of(argument, parameter.name, wants_grad=False).data)
        self._keep(used)
        self._steps.append(functools.partial(launch.kernel._dispatch, *launch.arguments))
        return proceed(launch)

    @contextlib.contextmanager
    def observe_write(self, owner: Any, index: Index | None, cuts: bool) -> Iterator[None]:
        """Note what Python stores in memory that a launch has used. An element of an input keeps its displacement."""
        storage = owner._open()
        before = None if index is None else storage.read(index)
        yield
        is_input = any(owner in getattr(each.source, "_scalars", tuple)() for each in self._inputs)
        if index is None or cuts and not is_input:
            self._steps.append(storage.save(index))
        else:
            change = storage.read(index) - before
            self._steps.append(lambda: storage.write(index, storage.read(index) + change))

    def observe_copy(self, target: Any, source: Any) -> None:
        """Note a copy that is about to be made."""
        for owner in (target, source):
            self._keep([owner._array if isinstance(owner, _data.Ndarray) else owner.snode._tree._memory])
        self._steps.append(functools.partial(target.copy_from, source))

    def _keep(self, used: list[np.ndarray]) -> None:
        for memory in used:
            key = (memory.ctypes.data, memory.shape, memory.strides)
            if memory.flags.writeable and key not in self._initial:
                self._initial[key] = memory, memory.copy()

    def note_gradients(self) -> None:
        """Remember what the gradients hold before the tape adds to them."""
        for each in self._inputs:
            each.gradient_before = each.gradient()

    def run(self) -> None:
        """Raise if a gradient disagrees. All memory is left as it was."""
        gradients = [each.gradient() - each.gradient_before for each in self._inputs]
        final = [(memory, memory.copy()) for memory, _ in self._initial.values()]
        random = np.random.default_rng(0)
        try:
            for each, gradient in zip(self._inputs, gradients):
                for _ in range(_DIRECTIONS):
                    self._compare(each, gradient, random.uniform(-1, 1, gradient.shape))
        finally:
            for memory, contents in final:
                memory[...] = contents

    def _compare(self, checked: _Input, gradient: np.ndarray, direction: np.ndarray) -> None:
        terms, estimates = gradient * direction, []
        for step in _STEPS:
            above, below = (self._loss_at(checked, sign * step * direction) for sign in (1, -1))
            estimates.append((above - below) / (2 * step))
            rounding = 16 * np.spacing(abs(above)) / _STEPS[0]
            if abs(estimates[-1] - terms.sum()) <= _TOLERANCE * np.linalg.norm(terms.ravel()) + rounding:
                return
        raise TaichiAssertionError(
            f"the gradient of {checked.name} is wrong: along a random direction it gives the slope {terms.sum():.8g}, "
            f"but finite differences give {estimates[1]:.8g}"
        )

    def _loss_at(self, checked: _Input, offset: np.ndarray) -> float:
        # Last to first, so that where two views overlap the older contents win.
        for memory, contents in reversed(self._initial.values()):
            memory[...] = contents
        original = checked.values()
        checked.move(offset)
        for step in self._steps:
            step()
        loss = self._loss.read()
        checked.move(original - checked.values())
        return loss
