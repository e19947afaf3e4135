"""What the Python package needs that differs between systems. The rest of that layer is llvmjit/system."""

import contextlib
import os
import sys
from collections.abc import Callable, Iterator

from taichi_go import _native

if sys.platform != "win32":
    import resource

IS_ARM = sys.platform != "win32" and os.uname().machine in ("aarch64", "arm64")

HAS_LIBLLVM = sys.platform == "linux" and not IS_ARM
"""Whether libLLVM is looked for unasked. Everywhere else the package requires llvmlite."""

HAS_PERF = sys.platform == "linux"

HAS_DISPLAY_SERVER = sys.platform not in ("win32", "darwin")
"""Whether windows need an X or Wayland server, which may be absent."""


def on_fork(**hooks: Callable[[], object]) -> None:
    """Like `os.register_at_fork`. A system without fork never calls them."""
    if sys.platform != "win32":
        os.register_at_fork(**hooks)


def allowed_cpus() -> int:
    """Return the number of processors on which this process may run."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def cache_folder() -> str:
    """Return the folder in which the system has this user's programs keep what they can make again."""
    if sys.platform == "win32":
        return os.environ.get("LOCALAPPDATA") or os.path.expanduser(r"~\AppData\Local")
    usual = "~/Library/Caches" if sys.platform == "darwin" else "~/.cache"
    return os.environ.get("XDG_CACHE_HOME") or os.path.expanduser(usual)


@contextlib.contextmanager
def keeping_the_limit_on_files() -> Iterator[None]:
    """Undo what a block does to the limit on open files."""
    if sys.platform == "win32":
        yield
    else:
        limit = resource.getrlimit(resource.RLIMIT_NOFILE)
        yield
        resource.setrlimit(resource.RLIMIT_NOFILE, limit)


@contextlib.contextmanager
def copy_of_library(path: str, generation: int) -> Iterator[str]:
    """Give a library a name under which it is loaded anew, in a process that is so many forks from the first."""
    with contextlib.ExitStack() as stack, open(path, "rb") as original:
        if sys.platform == "linux":  # In memory, since the temporary folder may forbid code.
            copy = stack.enter_context(open(_native.create_memory_file(), "wb"))
            # dlopen also recognises a name that it has seen, and an ancestor may have used this descriptor.
            name = f"/proc/self/fd/{'./' * generation}{copy.fileno()}"
        else:
            import tempfile  # slow to load

            name = os.path.join(stack.enter_context(tempfile.TemporaryDirectory()), os.path.basename(path))
            copy = stack.enter_context(open(name, "wb"))
        copy.write(original.read())
        copy.flush()
        yield name
