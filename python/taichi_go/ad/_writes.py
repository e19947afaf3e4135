"""What Python writes on a tape, and how the backward pass takes it back."""

from collections.abc import Callable
from typing import Any

import numpy as np

from taichi_go import _data
from taichi_go._data.watching import Index
from taichi_go.ad._loss import views

Action = Callable[[], None]


class Write:
    """A store of a constant in one element of a scalar field or an ndarray, or with no index in all of them.

    Args:
        is_seen: Whether an earlier step used the owner, and so needs the old values for its gradient.
        cuts: Whether the gradient of the new values must be kept from the old ones.
    """

    def __init__(self, owner: Any, index: Index | None, is_seen: bool = True, cuts: bool = True) -> None:
        self._owner, self._index = owner, index
        self._gradient = owner._placed_derivative("grad") if cuts else None
        self._restore_old = owner._open().save(index) if is_seen else None
        self._set_aside = 0.0

    def undo(self) -> Action | None:
        """Bring back the old values, and return what puts the new ones in their place again."""
        self._pass_gradient()
        if self._restore_old is None:
            return None
        redo = self._owner._open().save(self._index)
        self._restore_old()
        return redo

    def _pass_gradient(self) -> None:
        if self._gradient is None:
            return
        if self._index is None:
            self._gradient.fill(0)
        elif gradient := self._gradient._open().read(self._index):
            self._set_aside = gradient
            self._gradient._open().write(self._index, 0.0)

    def settle(self) -> None:
        """Give an element its gradient back if the value that it replaced has none: it was an input, set late."""
        if self._set_aside and self._gradient is not None and not self._gradient._open().read(self._index):
            self._gradient._open().write(self._index, self._set_aside)


class Copy(Write):
    """A store of all the values of another scalar field or ndarray."""

    def __init__(self, target: Any, source: Any, is_seen: bool) -> None:
        super().__init__(target, None, is_seen)
        self._source = source

    def _pass_gradient(self) -> None:
        onward = self._source._placed_derivative("grad")
        if self._gradient is not None and onward is not None:
            sums = onward.to_numpy()
            onward.from_numpy(sums + self._gradient.to_numpy().reshape(sums.shape))
        super()._pass_gradient()


def pass_gradient_to_tensor(target: _data.Field | _data.Ndarray, tensor: Any) -> None:
    """The derivative of `target.from_torch(tensor)`."""
    _, onward = views(tensor, "the tensor given to from_torch()")
    onward += np.asarray(target.grad).reshape(onward.shape)
    target.grad.fill(0)
