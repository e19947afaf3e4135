"""Finds the programs that come with Taichi, and knows the few that need special treatment."""

import importlib.util
import re
from pathlib import Path
from typing import NamedTuple

FRAMES = 2

# Never started: taichi_ngp would download a model.
UNSUPPORTED = {
    "graph/stable_fluid_graph": "needs ti.graph",  # Their --baseline ends in a NameError of their own.
    "real_func/graph/stable_fluid_graph": "needs ti.graph",
    "graph/texture_graph": "needs textures",
    "rendering/simple_texture": "needs textures",
    "rendering/taichi_ngp": "needs ti.simt",
    "real_func/rendering/taichi_ngp": "needs ti.simt",
}

# With this option of its own, it launches its kernels directly and builds no graph.
ARGUMENTS = {"graph/mpm88_graph": ("--baseline",)}

# One frame of these is already many seconds of work.
SLOW = {"rendering/sdf_renderer"}


class Allowance(NamedTuple):
    """Why a program's numbers depend on rounding or on the order of a parallel loop, and how far that reaches."""

    reason: str
    arrays: str = ".*"  # a pattern for the names of those that may differ
    share: float = 1  # of the entries of each

    def covers(self, name: str, share: float) -> bool:
        return re.fullmatch(self.arrays, name) is not None and share <= self.share


def zero_but_for_rounding(arrays: str) -> Allowance:
    """For strains in free fall and residuals after convergence, which leave no scale to measure an error by."""
    return Allowance("these are zero but for rounding", arrays)


ON_AN_EDGE = Allowance("rounding decides a few points on an edge", share=0.002)
POISSON_DISK = Allowance(
    "rounding decides the cell of a point on an edge, and a hash of sines the colours", "dfield|img"
)

UNSTABLE = {
    **dict.fromkeys(
        ("simulation/fem99", "simulation/fem128", "ggui_examples/fem128_ggui"), zero_but_for_rounding("U|phi|pos.grad")
    ),
    **dict.fromkeys(
        ("simulation/mpm88", "simulation/mpm99", "simulation/mpm128"),
        zero_but_for_rounding("C"),
    ),
    "ggui_examples/mpm3d_ggui": Allowance("rounding builds up in a few gradients", "F_C|F_grid_v", 0.0001),
    "ggui_examples/mass_spring_3d_ggui": Allowance("stiff springs amplify rounding", "v", 0.01),
    "simulation/mpm3d": zero_but_for_rounding("F_C"),
    "simulation/mpm_lagrangian_forces": zero_but_for_rounding("C|total_energy|x.grad"),
    "simulation/implicit_fem": zero_but_for_rounding("F_r0|F_p0|F_mul_ans"),
    "algorithm/mgpcg_advanced": zero_but_for_rounding(r"solver\.(sum|z.*)"),
    "autodiff/minimization": zero_but_for_rounding("L|x.grad"),
    "rendering/cornell_box": ON_AN_EDGE,
    "real_func/rendering/cornell_box": ON_AN_EDGE,
    "autodiff/diff_sph/diff_sph": Allowance("it writes outside these fields", r"fc[12]\.output"),
    "simulation/fractal": ON_AN_EDGE,
    "rendering/taichi_logo": ON_AN_EDGE,
    "rendering/oit_renderer": ON_AN_EDGE,
    "simulation/mandelbrot_zoom": ON_AN_EDGE,
    "ggui_examples/fractal3d_ggui": ON_AN_EDGE,
    "features/sparse/taichi_sparse": ON_AN_EDGE,
    "simulation/snow_phaseField": Allowance("it takes the angle of a gradient that is zero", share=0.0001),
    "simulation/karman_vortex_street": Allowance("rounding picks a colour map's next step", "solve:.*img", 0.02),
    "features/gui/gui_image_io": Allowance("JPEG encoders differ", "pixel_r"),
    "machine_learning/differential_evolution": zero_but_for_rounding("fit|pop|trial|best_pop"),
    **dict.fromkeys(
        ("algorithm/marching_squares", "real_func/algorithm/marching_squares"),
        Allowance("a hash magnifies the last bit of a sine", "pixels|edges.*", 0.02),
    ),
    "algorithm/poisson_disk_sampling": POISSON_DISK,
    "real_func/algorithm/poisson_disk_sampling": POISSON_DISK,
}


class Program(NamedTuple):
    name: str
    path: Path

    @property
    def frames(self) -> int:
        return 1 if self.name in SLOW else FRAMES

    @property
    def command(self) -> list[str]:
        return [str(self.path), *ARGUMENTS.get(self.name, ())]


def installed() -> list[Program]:
    """Return the programs in the `examples` folder of the installed Taichi."""
    taichi = importlib.util.find_spec("taichi")
    if taichi is None or taichi.origin is None:
        raise SystemExit("error: the programs come with Taichi; pip install taichi==1.7.4")
    folder = Path(taichi.origin).with_name("examples")
    return [Program(path.relative_to(folder).with_suffix("").as_posix(), path) for path in sorted(folder.rglob("*.py"))]
