"""What tests ask of the system, and marks for those that need something which a system may lack."""

import ctypes
import functools
import os
import signal
import subprocess
import sys
import threading

import pytest
from numpy._core._multiarray_umath import __cpu_features__

IS_WINDOWS = sys.platform == "win32"
IS_WINE = IS_WINDOWS and hasattr(ctypes.CDLL("ntdll"), "wine_get_version")
IS_EMULATED = sys.executable.endswith("emulated-python")

_IS_HELD_BACK = os.environ.get("TI_INSTRUCTION_SET") == "sse4.2"
HAS_AVX2 = __cpu_features__.get("AVX2", False) and not _IS_HELD_BACK
HAS_FMA = HAS_AVX2 or __cpu_features__.get("ASIMD", False)


@functools.cache
def _limits_address_space():
    """QEMU accepts the limit and ignores it."""
    program = "import resource as r; r.setrlimit(r.RLIMIT_AS, (1 << 40, 1 << 40)); print(r.getrlimit(r.RLIMIT_AS)[0])"
    return (
        sys.platform == "linux" and int(subprocess.check_output([sys.executable, "-I", "-S", "-c", program])) == 1 << 40
    )


needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="this system has no fork")
needs_unix = pytest.mark.skipif(IS_WINDOWS, reason="this system has no POSIX signals or limits")
needs_small_stacks = pytest.mark.skipif(IS_WINDOWS, reason="this system gives each thread megabytes of stack")
needs_fma = pytest.mark.skipif(not HAS_FMA, reason="without fused multiply-add the C library is called")
needs_linux = pytest.mark.skipif(sys.platform != "linux", reason="this system has no /proc")
needs_own_memory = pytest.mark.skipif(
    IS_EMULATED, reason="this system's resident size includes QEMU's record of every page that was ever mapped"
)
# A condition that is text is judged only for the tests that run.
needs_address_limit = pytest.mark.skipif(
    "not __import__('systems')._limits_address_space()", reason="this system has no limit on address space"
)


def c_library(name="c"):
    return ctypes.CDLL("ucrtbase" if IS_WINDOWS else f"lib{name}.so.6" if sys.platform == "linux" else None)


def resident_bytes(peak=False):
    if sys.platform == "linux":
        with open("/proc/self/status") as status:
            return int(status.read().split("VmHWM:" if peak else "VmRSS:")[1].split()[0]) << 10
    import psutil

    memory = psutil.Process().memory_info()
    if not peak:
        return memory.rss
    if IS_WINDOWS:
        return memory.peak_wset
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def signal_in(seconds, number=signal.SIGINT):
    """Has a signal arrive on another thread, as Ctrl-C does on Windows and may elsewhere. Returns the timer."""
    timer = threading.Timer(seconds, signal.raise_signal, [number])
    timer.start()
    return timer
