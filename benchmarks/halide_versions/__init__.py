"""The image filters in Halide, scheduled by its Adams2019 search."""

import os
from importlib.metadata import files
from typing import Any

import halide as hl
import numpy as np

from benchmarks.workload import Workload


def scheduled(function: Any, out: np.ndarray) -> Workload:
    """Halide counts axes from the last of NumPy's."""
    plugins = (path for package in ("halide", "halide-bin") for path in files(package) or ())
    hl.load_plugin(str(next(path for path in plugins if "autoschedule_adams2019" in path.name).locate()))
    function.set_estimates([(0, extent) for extent in reversed(out.shape)])
    pipeline, target, buffer = hl.Pipeline(function), hl.get_host_target(), hl.Buffer(out)
    pipeline.apply_autoscheduler(
        target, hl.AutoschedulerParams("Adams2019", {"parallelism": os.environ["HL_NUM_THREADS"]})
    )
    return Workload(lambda: pipeline.realize(buffer, target), lambda: out)
