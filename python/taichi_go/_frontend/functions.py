"""The decorators for functions that kernels call.

Each returns an ordinary Python function, so that methods, properties and pickling work as they always do.
"""

import functools
from collections.abc import Callable
from types import FunctionType
from typing import Any, TypeVar

from taichi_go import _tracing
from taichi_go._errors import TaichiSyntaxError
from taichi_go._frontend.signature import Signature

_Function = TypeVar("_Function", bound=Callable[..., Any])


def func(fn: _Function, is_real_function: bool = False) -> _Function:
    """Make `fn` callable from kernels and other Taichi functions. It is inlined at each call.

    Arguments are passed by value, unless the parameter is annotated with `ti.template()`.
    """
    return _wrap(fn, "real_func" if is_real_function else "func", in_python=False)


def pyfunc(fn: _Function) -> _Function:
    """Like `ti.func`, but `fn` can also be called from Python, where it runs as ordinary Python."""
    return _wrap(fn, "func", in_python=True)


def real_func(fn: _Function) -> _Function:
    """Make `fn` a true function that kernels call, which may recurse. Its parameters and result need annotations."""
    return _wrap(fn, "real_func", in_python=False)


def _wrap(fn: Callable[..., Any], kind: str, in_python: bool) -> Any:
    @functools.wraps(fn)
    def _taichi_function(*args: Any, **kwargs: Any) -> Any:
        if _tracing.is_compiling():
            return _tracing.apply(_taichi_function, *args, **kwargs)
        if in_python:
            return fn(*args, **kwargs)
        raise TaichiSyntaxError(
            f"{fn.__name__} is a ti.{kind}, so only a kernel or another Taichi function can call it. "
            "Decorate it with @ti.pyfunc to call it from Python too."
        )

    vars(_taichi_function)["_signature"] = Signature(fn, kind)
    return _taichi_function


def signature_of(value: Any) -> Signature | None:
    """Return the signature of a Taichi function, or None for anything else."""
    # The attribute alone proves nothing: functools.wraps copies it to any decorator that is put on top.
    if type(value) is FunctionType and value.__code__.co_name == "_taichi_function":
        return vars(value)["_signature"]
    return None
