"""Stand-ins for a kernel's run-time values, with which plain Python code computes while the kernel is compiled.

The front end sets `current.session`. Through it, any layer hands the compiler an operation on such a value.
"""

from __future__ import annotations

import operator
import threading
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, NoReturn

from taichi_go._errors import TaichiCompilationError, TaichiSyntaxError, TaichiTypeError


class _Current(threading.local):
    session: Any = None
    """The compilation that this thread is inside."""
    compilations = 0
    """How many it has begun."""
    is_replaying = False
    """Whether a tape is launching gradients, some of which rightly have nothing to do."""


current = _Current()

NO_TRUTH = (
    "A plain Python function cannot branch on a run-time value, because it runs only once, while the kernel "
    "is compiled. Decorate it with @ti.func, or use ti.select, ti.min and ti.max."
)
NO_NUMBER = (
    "Python needs a number here, but a run-time value has none until the kernel runs. "
    "Use Taichi's functions (ti.sin, ti.cast, ...), and decorate helpers that call `math` with @ti.func."
)
NO_LENGTH = "NumPy needs the length of this array, which is not known until the kernel runs. Loop over its elements."


class Builtin(NamedTuple):
    """Names a function of the transformer's that has no Python counterpart."""

    name: str


def is_compiling() -> bool:
    """Tell whether this thread is running on behalf of the transformer."""
    return current.session is not None


def derivative_order() -> int:
    """Return which derivative of a kernel this thread is compiling: 1, 2, or 0 for none."""
    return 0 if current.session is None else {"forward": 1, "reverse": 1, "second": 2}.get(current.session.autodiff, 0)


def require_python_scope(what: str) -> None:
    """Refuse `what` while a kernel compiles: it would run once, then, instead of at each launch."""
    if current.session is not None:
        raise TaichiCompilationError(f"{what} works in Python scope only, not inside a kernel")


def is_interpreting() -> bool:
    """Tell whether this thread is running a kernel under `arch=ti.python`, perhaps at a debugger's prompt."""
    return getattr(current.session, "is_interpreter", False)


def holds_proxy(value: Any) -> bool:
    """Like `contains_proxy`, but quick outside a compilation."""
    return current.session is not None and contains_proxy(value)


def apply(callee: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Make the call `callee(*args, **kwargs)` in the kernel that is being compiled, and return its result."""
    if current.session is None:
        raise stale_proxy()
    if callee is operator.setitem and type(args[2]) is Proxy and args[2]._proxy_updates(args[0], args[1]):
        # Python splits `x[i] += v` into a read, a sum and a write. Put together again, it is atomic.
        name, target, operand = args[2]._proxy_update
        return apply(Builtin(f"proxy.update.{name}"), target, operand)
    result = current.session.apply(callee, args, kwargs)
    if callee is operator.getitem and type(result) is Proxy:
        object.__setattr__(result, "_proxy_subscript", args)
    return result


def stale_proxy() -> Exception:
    """Return the error for a proxy that has outlived its kernel."""
    return TaichiCompilationError(
        "This is a run-time value of a kernel, which exists only on the thread that compiles it, while it does."
    )


def contains_proxy(value: Any) -> bool:
    """Tell whether `value` is a proxy, or a list, tuple, dict or slice with one somewhere in it."""
    kind = type(value)
    if kind in _PROXIES:
        return True
    if kind is dict:
        value = value.values()
    elif kind is slice:
        value = (value.start, value.stop, value.step)
    elif kind is not list and kind is not tuple:
        return False
    return not _HOLDERS.isdisjoint(map(type, value)) and any(map(contains_proxy, value))


def _binary(function: Callable[[Any, Any], Any]) -> Any:
    return lambda self, other: apply(function, self, other)


def _reflected(function: Callable[[Any, Any], Any]) -> Any:
    return lambda self, other: apply(function, other, self)


def _in_place(function: Callable[[Any, Any], Any]) -> Any:
    def method(self: Proxy, other: Any) -> Any:
        result = apply(function, self, other)
        object.__setattr__(result, "_proxy_update", (function.__name__, self, other))
        return result

    return method


def _unary(function: Callable[[Any], Any]) -> Any:
    return lambda self: apply(function, self)


def _rounding(name: str) -> Any:
    def method(self: Proxy, digits: Any = None) -> Any:
        if digits is not None:
            raise TaichiTypeError("round() takes no number of digits in a kernel. Write ti.round(x * 100) / 100.")
        return self if self.dtype.numpy.kind != "f" else apply(Builtin(name), self, int)

    return method


def _has_run_time_length(value: Proxy) -> bool:
    try:
        return type(apply(len, value)) is Proxy
    except TaichiCompilationError:
        return False


class Proxy:
    """A value that only the running kernel will know. Each operation on it adds to the kernel."""

    # Prefixed, since any other attribute may be the member of a struct.
    __slots__ = ("_proxy_number", "_proxy_session", "_proxy_subscript", "_proxy_update")
    _proxy_number: int
    _proxy_session: object
    _proxy_subscript: Any
    _proxy_update: Any

    def __init__(self, session: object, number: int) -> None:
        for name, value in zip(self.__slots__, (number, session, None, None), strict=True):
            object.__setattr__(self, name, value)

    def _proxy_updates(self, owner: Any, key: Any) -> bool:
        """Tell whether this is what `owner[key] += ...`, or one of its kin, is about to write."""
        read = self._proxy_update and self._proxy_update[1]._proxy_subscript
        return bool(read) and read[0] is owner and read[1] is key

    __add__, __radd__, __iadd__ = _binary(operator.add), _reflected(operator.add), _in_place(operator.add)
    __sub__, __rsub__, __isub__ = _binary(operator.sub), _reflected(operator.sub), _in_place(operator.sub)
    __and__, __rand__, __iand__ = _binary(operator.and_), _reflected(operator.and_), _in_place(operator.and_)
    __or__, __ror__, __ior__ = _binary(operator.or_), _reflected(operator.or_), _in_place(operator.or_)
    __xor__, __rxor__, __ixor__ = _binary(operator.xor), _reflected(operator.xor), _in_place(operator.xor)
    __mul__, __rmul__ = _binary(operator.mul), _reflected(operator.mul)
    __truediv__, __rtruediv__ = _binary(operator.truediv), _reflected(operator.truediv)
    __floordiv__, __rfloordiv__ = _binary(operator.floordiv), _reflected(operator.floordiv)
    __mod__, __rmod__ = _binary(operator.mod), _reflected(operator.mod)
    __pow__, __rpow__ = _binary(operator.pow), _reflected(operator.pow)
    __matmul__, __rmatmul__ = _binary(operator.matmul), _reflected(operator.matmul)
    __lshift__, __rlshift__ = _binary(operator.lshift), _reflected(operator.lshift)
    __rshift__, __rrshift__ = _binary(operator.rshift), _reflected(operator.rshift)
    __eq__, __ne__ = _binary(operator.eq), _binary(operator.ne)
    __lt__, __le__ = _binary(operator.lt), _binary(operator.le)
    __gt__, __ge__ = _binary(operator.gt), _binary(operator.ge)
    __neg__, __pos__ = _unary(operator.neg), _unary(operator.pos)
    __invert__, __abs__ = _unary(operator.invert), _unary(abs)
    __floor__, __ceil__ = _rounding("ti.floor"), _rounding("ti.ceil")
    __round__, __trunc__ = _rounding("round_even"), _rounding("trunc")
    __getitem__ = _binary(operator.getitem)
    __hash__ = object.__hash__

    def __divmod__(self, other: Any) -> tuple[Any, Any]:
        return self // other, self % other

    def __rdivmod__(self, other: Any) -> tuple[Any, Any]:
        return other // self, other % self

    def __setitem__(self, key: Any, value: Any) -> None:
        apply(operator.setitem, self, key, value)

    def __getattr__(self, name: str) -> Any:
        if name == "__array__" and _has_run_time_length(self):
            raise TaichiTypeError(NO_LENGTH)  # NumPy would take it for one number, and np.flip would give it back.
        if name.startswith("__") and name.endswith("__"):
            raise AttributeError(name)
        try:
            return apply(Builtin("proxy.getattr"), self, name)
        except TaichiSyntaxError as error:
            # As an AttributeError, so that hasattr works.
            raise AttributeError(str(error).rpartition("\n")[2]) from None

    def __setattr__(self, name: str, value: Any) -> None:
        apply(Builtin("proxy.store"), getattr(self, name), value)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return apply(self, *args, **kwargs)

    def __len__(self) -> int:
        return apply(len, self)

    def __iter__(self) -> Iterator[Any]:
        return iter(apply(Builtin("proxy.items"), self))

    def __repr__(self) -> str:
        if current.session is None or current.session.token is not self._proxy_session:
            return "<a run-time value of a kernel>"
        return f"<{apply(Builtin('proxy.describe'), self)}>"

    def __bool__(self) -> NoReturn:
        raise TaichiTypeError(NO_TRUTH)

    def __float__(self) -> NoReturn:
        raise TaichiTypeError(NO_NUMBER)

    __int__ = __index__ = __float__

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **kwargs: Any) -> Any:
        if current.session is None:
            raise stale_proxy()
        return current.session.call_ufunc(ufunc, method, inputs, kwargs)


_PROXIES: set[type] = {Proxy}
_HOLDERS: set[type] = {Proxy, list, tuple, dict, slice}


def is_proxy(value: Any) -> bool:
    """Tell whether `value` is one of a kernel's run-time values."""
    return type(value) in _PROXIES


def count_as_proxy(kind: type) -> None:
    """Have calls with a value of this class handed to the session too. The interpreter's values are such."""
    _PROXIES.add(kind)
    _HOLDERS.add(kind)
