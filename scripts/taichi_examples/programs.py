"""Finds the programs that come with Taichi, and knows the few that need special treatment."""

import importlib.util
import re
from pathlib import Path
from typing import NamedTuple

FRAMES = 2

# Never started: taichi_ngp would download a model.
UNSUPPORTED = {
    "rendering/taichi_ngp": "needs ti.simt",
    "real_func/rendering/taichi_ngp": "needs ti.simt",
}

# One frame of these is already many seconds of work.
SLOW = {"rendering/sdf_renderer"}


class Allowance(NamedTuple):
    """Why a program's numbers differ even in double precision, and how far that reaches."""

    reason: str
    arrays: str = ".*"  # a pattern for the names of those that may differ
    share: float = 1  # of the entries of each

    def covers(self, name: str, share: float) -> bool:
        return re.fullmatch(self.arrays, name) is not None and share <= self.share


UNSTABLE = {
    "autodiff/diff_sph/diff_sph": Allowance("it writes outside these fields", r"fc[12]\.output"),
    "machine_learning/differential_evolution": Allowance(
        "it writes past the end of other fields, which in Taichi lie just before these", "trial|best_pop"
    ),
    "features/gui/gui_image_io": Allowance("JPEG encoders differ", "pixel_r"),
    "simulation/karman_vortex_street": Allowance("zero lies on a step of its colour map", "solve:.*img", 0.02),
    "simulation/snow_phaseField": Allowance("it takes the angle of what is zero but for rounding", share=0.01),
    "algorithm/mciso_advanced": Allowance("threads append triangles in any order", r"main:ret|main\.r"),
    **dict.fromkeys(
        ("algorithm/poisson_disk_sampling", "real_func/algorithm/poisson_disk_sampling"),
        Allowance("it truncates i / n * n, which is just below i in some rows, as it is in NumPy", "img", 0.1),
    ),
}


class Program(NamedTuple):
    name: str
    path: Path

    @property
    def frames(self) -> int:
        return 1 if self.name in SLOW else FRAMES

    @property
    def command(self) -> list[str]:
        return [str(self.path)]


def installed() -> list[Program]:
    """Return the programs in the `examples` folder of the installed Taichi."""
    taichi = importlib.util.find_spec("taichi")
    if taichi is None or taichi.origin is None:
        raise SystemExit("error: the programs come with Taichi; pip install taichi==1.7.4")
    folder = Path(taichi.origin).with_name("examples")
    return [Program(path.relative_to(folder).with_suffix("").as_posix(), path) for path in sorted(folder.rglob("*.py"))]
