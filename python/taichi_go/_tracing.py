"""Lets Python-scope objects hand an operation to the compiler when plain Python code meets run-time values.

The front end imports the classes that use this module, so it is found among the loaded modules instead of being
imported: until it is loaded nothing can be compiling.
"""

import sys
from typing import Any

from taichi_go._errors import TaichiCompilationError


def is_compiling() -> bool:
    """Tell whether this thread is running Python code on behalf of a kernel that is being compiled."""
    frontend = sys.modules.get("taichi_go._frontend")
    return frontend is not None and hasattr(frontend, "is_compiling") and frontend.is_compiling()


def holds_proxy(value: Any) -> bool:
    """Tell whether `value` is a run-time value of a kernel, or a list, tuple or dict that contains one."""
    return is_compiling() and sys.modules["taichi_go._frontend.proxy"].contains_proxy(value)


def forward(function: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Compile `function(*args, **kwargs)` into the current kernel and return its result."""
    return sys.modules["taichi_go._frontend.proxy"].apply(function, *args, **kwargs)


def require_python_scope(what: str) -> None:
    """Refuse `what` while a kernel compiles: it would run once, then, instead of at each launch."""
    if is_compiling():
        raise TaichiCompilationError(f"{what} works in Python scope only, not inside a kernel")
