"""Forward mode: the derivatives of everything, along one direction of one field."""

import contextlib
import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from taichi_go import _compat, _data
from taichi_go._data.watching import Index
from taichi_go._launch.observers import Launch
from taichi_go.ad import _clearing
from taichi_go.ad._recording import Recorder


class FwdMode(Recorder):
    """Within `with`, each kernel also writes the `.dual` of what it writes: its derivative as `param` moves.

    So does a `kernel.grad`, which gives second derivatives in `x.grad.dual`.

    Args:
        loss: The field, or list of fields, whose duals are wanted.
        param: The field to differentiate by.
        seed: The direction, with a number for each scalar of `param`. It may be left out if there is only one.
        clear_gradients: Zero the duals of all fields first.
    """

    _role = "dual"
    _watched = ("none", "reverse")

    insert = _compat.inner_method("ad.FwdMode.insert")
    clear_seed = _compat.inner_method("ad.FwdMode.clear_seed")
    recover_kernels = _compat.inner_method("ad.FwdMode.recover_kernels")

    def __init__(self, loss: Any, param: Any, seed: Any = None, clear_gradients: bool = True) -> None:
        self.loss = loss
        self.param = param
        self.seed = seed
        self.clear_gradients = clear_gradients

    def __enter__(self) -> "FwdMode":
        self._check_can_start()
        _data.materialize()
        for loss in self.loss if isinstance(self.loss, list | tuple) else [self.loss]:
            _require_dual(loss, "loss")
        _require_dual(self.param, "param")
        direction = self._direction()
        if self.clear_gradients:
            _clearing.clear("dual")
        self.param.dual.from_numpy(direction)
        self._start()
        return self

    def __exit__(self, *exception: Any) -> None:
        self._stop()
        if self.param.snode._tree.is_alive:
            self.param.dual.fill(0)

    def _direction(self) -> np.ndarray:
        shape = self.param.shape + getattr(self.param, "_element_shape", ())
        count = math.prod(shape)
        if self.seed is None and count != 1:
            raise RuntimeError(f"FwdMode needs a seed with a number for each of the {count} scalars of param")
        direction = np.asarray(1.0 if self.seed is None else self.seed, np.float64)
        if direction.size != count:
            raise RuntimeError(f"the seed of FwdMode has {direction.size} numbers, but param has {count} scalars")
        return direction.reshape(shape)

    def _launch(self, launch: Launch, proceed: Callable[[Launch], Any]) -> Any:
        forward = launch.derivative("forward" if launch.kernel._autodiff == "none" else "second")
        result = proceed(forward)
        self._usage.add_launch(forward)
        return result

    def _has_used(self, owner: Any) -> bool:
        is_gradient = isinstance(owner, _data.ScalarField) and owner._role == "grad"
        return owner in self._usage if is_gradient else super()._has_used(owner)

    @contextlib.contextmanager
    def _overwriting(self, owner: Any, index: Index | None, cuts: bool) -> Iterator[None]:
        yield
        dual = owner._placed_derivative("dual")
        if dual is None or not cuts:
            return
        if index is None:
            dual.fill(0)
        elif owner not in self.param._scalars() and dual._open().read(index):  # The input may be set late.
            dual._open().write(index, 0.0)

    @contextlib.contextmanager
    def _copying(self, target: Any, source: Any) -> Iterator[None]:
        is_input = target in self.param._scalars() and not self._has_used(target)
        yield
        dual, given = target._placed_derivative("dual"), source._placed_derivative("dual")
        if dual is not None and not is_input:
            with self._hiding():
                if given is None:
                    dual.fill(0)
                else:
                    dual.copy_from(given)

    def _call_replaced(self, wrapper: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        # The user's gradient is for reverse mode only.
        return wrapper.__wrapped__(*args, **kwargs)


def _require_dual(field: Any, name: str) -> None:
    if not isinstance(field, _data.ScalarField | _data.MatrixField):
        raise RuntimeError(
            f"the {name} of FwdMode must be a scalar, vector or matrix field, not {type(field).__name__}"
        )
    if field.dual is None:
        raise RuntimeError(f"the {name} of FwdMode must hold floats, not {field.dtype}")
    field.dual._check_placed()
