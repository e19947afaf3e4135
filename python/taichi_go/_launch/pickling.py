"""Pickles kernels, which compile again where they arrive.

A kernel is stored as a copy of its function. `pickle` stores that by name, and `cloudpickle` by value where the
receiver could not import it, in which case the receiver also needs the text of its source file.
"""

import copyreg
import functools
import sys
from typing import Any

from taichi_go._frontend.signature import Signature
from taichi_go._launch.kernel import Kernel, portable_owners


def reduce_kernel(kernel: Kernel) -> tuple[Any, ...]:
    """Returns what `pickle` stores for a kernel."""
    function = kernel.__wrapped__
    named = _look_up(function.__module__, function.__qualname__)
    if named is not function:
        is_original = isinstance(named, Kernel) and named.__wrapped__ is function
        function = (named if is_original else kernel)._portable_function
    # An attribute travels just when the function does so by value.
    function._source_lines = kernel._signature.source._lines
    return _rebuild, (function, [], kernel._signature.local_types, kernel._autodiff, kernel._is_library)


def _look_up(module: str, qualified_name: str) -> Any:
    return functools.reduce(
        lambda owner, name: getattr(owner, name, None), qualified_name.split("."), sys.modules.get(module)
    )


def _rebuild(function: Any, lines: list[str], local_types: dict[str, Any], autodiff: str, is_library: bool) -> Kernel:
    kernel = portable_owners[function]() if function in portable_owners else None
    if kernel is None:
        # Older pickles have the source beside the function, even if that is the receiver's own.
        if lines and _look_up(function.__module__, function.__qualname__) is not function:
            function._source_lines = lines
        function.__qualname__ = function.__qualname__.removesuffix("._portable_function")
        kernel = Kernel(function, Signature(function, "kernel"), is_library=is_library)
        kernel._signature.local_types = local_types
    return kernel if autodiff == kernel._autodiff else kernel._derivative(autodiff)


copyreg.pickle(Kernel, reduce_kernel)
