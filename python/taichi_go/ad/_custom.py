"""Decorators that give a Python function a gradient of the user's own, or none."""

import functools
from collections.abc import Callable
from typing import Any

from taichi_go.ad import _recording


def grad_replaced(func: Callable[..., Any]) -> Any:
    """Hide the kernels that `func` launches from the tape, which calls the function given to `grad_for` instead."""

    @functools.wraps(func, updated=())
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        if _recording.active is None:
            return func(*args, **kwargs)
        return _recording.active._call_replaced(wrapper, args, kwargs)

    vars(wrapper).update(grad=None, _awaits_gradient=True)
    return wrapper


def grad_for(primal: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Make the decorated function the gradient of `primal`, which has `grad_replaced`. It gets the same arguments."""

    def register(func: Callable[..., Any]) -> Callable[..., Any]:
        name = getattr(primal, "__name__", repr(primal))
        if not hasattr(primal, "_awaits_gradient"):
            raise RuntimeError(f"`{name}` needs the decorator @ti.ad.grad_replaced before it can be given a gradient")
        if not primal._awaits_gradient:
            raise RuntimeError(f"`{name}` has been given a gradient already")
        vars(primal).update(grad=func, _awaits_gradient=False)
        return func

    return register


def no_grad(func: Callable[..., Any]) -> Any:
    """Keep the kernels that `func` launches from being differentiated. Its `.grad` does nothing."""

    @functools.wraps(func, updated=())
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        if _recording.active is None:
            return func(*args, **kwargs)
        return _recording.active._call_hidden(func, args, kwargs)

    vars(wrapper).update(grad=lambda *args, **kwargs: None)
    return wrapper
