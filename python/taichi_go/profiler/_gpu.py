"""Taichi's CUDA counters. As in Taichi on a CPU, asking for them logs a warning and the program carries on."""

import contextlib
import dataclasses
from collections.abc import Iterator, Sequence

from taichi_go import _logging


@dataclasses.dataclass
class CuptiMetric:
    """Names a CUDA hardware counter."""

    name: str = ""
    header: str = "unnamed_header"
    val_format: str = "{:8.0f}"
    scale: float = 1.0


def _warn() -> None:
    _logging.warn("CUDA hardware counters are not supported: the profiler records times only.")


def get_predefined_cupti_metrics(name: str = "") -> list[CuptiMetric]:
    """Warns that there are no CUDA counters, and returns none."""
    _warn()
    return []


def set_kernel_profiler_metrics(metric_list: Sequence[CuptiMetric] = ()) -> None:
    """Warns that there are no CUDA counters."""
    _warn()


@contextlib.contextmanager
def collect_kernel_profiler_metrics(metric_list: Sequence[CuptiMetric] = ()) -> Iterator[None]:
    """Warns that there are no CUDA counters, and runs the block."""
    _warn()
    yield


def set_kernel_profiler_toolkit(toolkit_name: str = "default") -> bool:
    """Tells whether a toolkit is available. Only "default" is."""
    if toolkit_name != "default":
        _warn()
    return toolkit_name == "default"
