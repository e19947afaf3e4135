"""Kernels as operations of PyTorch and JAX. Neither is imported until its function is called."""

from collections.abc import Callable, Mapping
from typing import Any

from taichi_go import _forks
from taichi_go._extras import require


def torch_function(kernel: Any, outputs: Mapping[str, Any]) -> Callable[..., Any]:
    """Return a function of PyTorch tensors that runs `kernel`, with derivatives up to the second.

    The function takes the kernel's arguments without those named in `outputs`. It makes these afresh for each call
    and returns them: one tensor, or a tuple in the order of `outputs`. A number, vector or matrix may be a tensor too.

    Args:
        kernel: A kernel, or a kernel method of an object. Its tensors are annotated `ti.types.ndarray()`.
        outputs: For each array that the kernel writes, the name of an input whose shape and type it has, to start as
            zeros; or a function of the inputs that returns a tensor with its first contents.
    """
    torch = require("torch", "ti.torch_function")
    with _forks.held_off():
        if torch.__version__ >= (2, 8):
            from taichi_go._frameworks.torch_operator import TraceableFunction

            return TraceableFunction(kernel, outputs, torch_function)
        from taichi_go._frameworks.for_torch import TorchFunction

    return TorchFunction(kernel, outputs, torch_function)


def jax_function(kernel: Any, outputs: Mapping[str, Any]) -> Callable[..., Any]:
    """Return a function of JAX arrays that runs `kernel`, under `jit`, `grad`, `jvp` and `vmap` too.

    The arguments are those of `torch_function`. If the kernel calls `ti.random`, each call needs `key=`, a JAX key.
    """
    require("jax", "ti.jax_function")
    with _forks.held_off():
        from taichi_go._frameworks.for_jax import JaxFunction

    return JaxFunction(kernel, outputs, jax_function)
