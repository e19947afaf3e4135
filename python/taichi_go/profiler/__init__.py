"""How long kernels take. Turn it on with `ti.init(kernel_profiler=True)`."""

from taichi_go import _compat
from taichi_go.profiler._gpu import (
    CuptiMetric,
    collect_kernel_profiler_metrics,
    get_predefined_cupti_metrics,
    set_kernel_profiler_metrics,
    set_kernel_profiler_toolkit,
)
from taichi_go.profiler._tables import (
    KernelTimes,
    clear_kernel_profiler_info,
    clear_scoped_profiler_info,
    get_kernel_profiler_total_time,
    print_kernel_profiler_info,
    print_memory_profiler_info,
    print_scoped_profiler_info,
    query_kernel_profiler_info,
)

__all__ = [
    "CuptiMetric",
    "KernelTimes",
    "clear_kernel_profiler_info",
    "clear_scoped_profiler_info",
    "collect_kernel_profiler_metrics",
    "get_kernel_profiler_total_time",
    "get_predefined_cupti_metrics",
    "print_kernel_profiler_info",
    "print_memory_profiler_info",
    "print_scoped_profiler_info",
    "query_kernel_profiler_info",
    "set_kernel_profiler_metrics",
    "set_kernel_profiler_toolkit",
]

__getattr__ = _compat.fall_back(__name__)
