"""Functions that mean something only while a kernel is being compiled."""

from collections.abc import Callable
from typing import Any

from taichi_go._errors import TaichiSyntaxError
from taichi_go._tracing import apply, is_compiling


def _emit(function: Callable[..., Any], *args: Any) -> Any:
    if not is_compiling():
        raise TaichiSyntaxError(f"ti.{function.__name__} works only inside a kernel or a ti.func.")
    return apply(function, *args)


def cast(obj: Any, dtype: Any) -> Any:
    """Convert a scalar, or each entry of a matrix, to `dtype`. A float becomes an integer by truncation."""
    return _emit(cast, obj, dtype)


def bit_cast(obj: Any, dtype: Any) -> Any:
    """Read the bits of a scalar, or of each entry of a matrix, as a `dtype` of the same size."""
    return _emit(bit_cast, obj, dtype)


def popcnt(x: Any) -> Any:
    """Count the bits of an integer that are set."""
    return _emit(popcnt, x)


def clz(x: Any) -> Any:
    """Count the zero bits above the highest set bit of an integer."""
    return _emit(clz, x)


def random(dtype: Any = float) -> Any:
    """Draw a float from [0, 1), or an integer from the whole range of its type."""
    return _emit(random, dtype)


def zero(x: Any) -> Any:
    """Return zeros of the type and shape of `x`."""
    return _emit(zero, x)


def one(x: Any) -> Any:
    """Return ones of the type and shape of `x`."""
    return _emit(one, x)


def atomic_add(x: Any, y: Any) -> Any:
    """Add `y` to `x` in one indivisible step, and return the old value of `x`."""
    return _emit(atomic_add, x, y)


def atomic_sub(x: Any, y: Any) -> Any:
    """Subtract `y` from `x` in one indivisible step, and return the old value of `x`."""
    return _emit(atomic_sub, x, y)


def atomic_mul(x: Any, y: Any) -> Any:
    """Multiply `x` by `y` in one indivisible step, and return the old value of `x`."""
    return _emit(atomic_mul, x, y)


def atomic_min(x: Any, y: Any) -> Any:
    """Lower `x` to `y` if that is less, in one indivisible step, and return the old value of `x`."""
    return _emit(atomic_min, x, y)


def atomic_max(x: Any, y: Any) -> Any:
    """Raise `x` to `y` if that is greater, in one indivisible step, and return the old value of `x`."""
    return _emit(atomic_max, x, y)


def atomic_and(x: Any, y: Any) -> Any:
    """Set `x` to `x & y` in one indivisible step, and return the old value of `x`."""
    return _emit(atomic_and, x, y)


def atomic_or(x: Any, y: Any) -> Any:
    """Set `x` to `x | y` in one indivisible step, and return the old value of `x`."""
    return _emit(atomic_or, x, y)


def atomic_xor(x: Any, y: Any) -> Any:
    """Set `x` to `x ^ y` in one indivisible step, and return the old value of `x`."""
    return _emit(atomic_xor, x, y)


def atomic_exchange(x: Any, y: Any) -> Any:
    """Set `x` to `y` in one indivisible step, and return the old value of `x`."""
    return _emit(atomic_exchange, x, y)


def atomic_cas(x: Any, expected: Any, y: Any) -> Any:
    """Set `x` to `y` if it equals `expected`, in one indivisible step, and return the old value of `x` either way.

    No access moves across this or `atomic_exchange`, so a lock may be taken with one and released with the other.
    """
    return _emit(atomic_cas, x, expected, y)


def loop_config(
    *,
    block_dim: Any = None,
    serialize: Any = False,
    parallelize: Any = None,
    block_dim_adaptive: Any = True,
    bit_vectorize: Any = False,
    vectorize: Any = None,
) -> None:
    """Set how the next run-time `for` is run.

    Args:
        block_dim: A hint for GPUs, which is ignored.
        serialize: Run the iterations in order on one thread, which also allows `break`.
        parallelize: The most threads to use; 1 is the same as `serialize=True`.
        block_dim_adaptive: Ignored.
        bit_vectorize: Ignored.
        vectorize: True promises that the iterations are independent, so that they may share SIMD lanes; False keeps
            to one lane.
    """
    _emit(loop_config, block_dim, serialize, parallelize, block_dim_adaptive, bit_vectorize, vectorize)


def global_thread_idx() -> Any:
    """Return the index of the enclosing parallel loop: each iteration counts as a thread of its own."""
    return _emit(global_thread_idx)


def get_addr(f: Any, indices: Any) -> Any:
    """Return the address of an element of a field, as a u64."""
    return _emit(get_addr, f, indices)


def rescale_index(a: Any, b: Any, I: Any) -> Any:  # noqa: E741
    """Turn the index `I` into the field or SNode `a` into the index of the same spot in `b`."""
    return _emit(rescale_index, a, b, I)


def is_active(node: Any, indices: Any) -> Any:
    """Tell whether a cell of a sparse SNode is active."""
    return _emit(is_active, node, indices)


def activate(node: Any, indices: Any) -> None:
    """Activate a cell of a sparse SNode."""
    _emit(activate, node, indices)


def deactivate(node: Any, indices: Any) -> None:
    """Deactivate a cell of a pointer or bitmasked SNode, or empty a list of a dynamic one."""
    _emit(deactivate, node, indices)


def append(node: Any, indices: Any, val: Any) -> Any:
    """Add `val` to the end of a list of a dynamic SNode, and return the length that the list had."""
    return _emit(append, node, indices, val)


def length(node: Any, indices: Any) -> Any:
    """Return the length of a list of a dynamic SNode, in Python scope too."""
    if not is_compiling() and hasattr(node, "_list_length"):
        return node._list_length(indices)
    return _emit(length, node, indices)


def no_activate(*args: Any) -> None:
    """From here to the end of the kernel, let no write activate a cell of these SNodes."""
    _emit(no_activate, *args)


def stop_grad(x: Any) -> None:
    """From here to the end of the block, let no gradient flow back into the field `x`."""
    _emit(stop_grad, x)


def assume_in_range(val: Any, base: Any, low: Any, high: Any) -> Any:
    """Return `val`. The promise that it lies in [base + low, base + high) is a hint for GPUs."""
    return _emit(assume_in_range, val, base, low, high)


def surrogate(value: Any, model: Any) -> Any:
    """Return `value`, but with the derivative of `model`."""
    return _emit(surrogate, value, model)


def adjoint_surrogate(value: Any, model: Any) -> Any:
    """Return `value`, but with the derivative of `model` in reverse mode. It is for second derivatives only."""
    return _emit(adjoint_surrogate, value, model)


def solve(a: Any, b: Any) -> Any:
    """Return `x` with `a @ x == b`, for a square matrix and a vector of one float type."""
    return _emit(solve, a, b)


def loop_unique(val: Any, covers: Any = None) -> Any:
    """Return `val`. The promise that it differs in each iteration is not relied on."""
    return _emit(loop_unique, val, covers)


def block_local(*args: Any) -> None:
    """Do nothing: caching fields in shared memory is a hint for GPUs."""
    _emit(block_local, *args)


def cache_read_only(*args: Any) -> None:
    """Do nothing: the read-only cache is a hint for GPUs."""
    _emit(cache_read_only, *args)


def mesh_local(*args: Any) -> None:
    """Do nothing: caching mesh attributes is a hint for GPUs."""
    _emit(mesh_local, *args)
