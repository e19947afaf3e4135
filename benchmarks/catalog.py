"""Every case of the benchmark: its module, its parameters, who runs it and how closely they must agree."""

from dataclasses import dataclass, field
from typing import Any

OURS, UNGUARDED, TAICHI, QUADRANTS = "taichi_go", "unguarded", "taichi", "quadrants"
NUMBA, NUMPY, COPY, ISPC_8, ISPC_16 = "numba", "numpy", "copy", "ispc8", "ispc16"
LIBRARY, HALIDE = "library", "halide"
PEERS = (OURS, UNGUARDED, TAICHI, QUADRANTS, NUMBA, LIBRARY, HALIDE, NUMPY, COPY, ISPC_8, ISPC_16)

MAIN_KINDS = ("compute", "grids", "particles", "memory", "overhead")
"""The kinds of regular loop."""
GROUPS = {"regular": MAIN_KINDS, "irregular": ("irregular",), "dense": ("dense",)}
"""The kinds that make up each geometric mean."""
WORKLOAD_KINDS = (*MAIN_KINDS, "irregular", "dense", "autodiff", "sparse")


@dataclass(frozen=True)
class Case:
    name: str
    kind: str
    module: str
    peers: tuple[str, ...]
    parameters: dict[str, Any] = field(default_factory=dict)
    tolerance: float = 1e-4
    """The difference allowed, relative to an element's size plus the root mean square of its array."""
    outliers: float = 0.0
    """The share of elements that may differ by more, where one rounding can flip a branch."""
    threads: int | None = None
    operations: int = 1
    """How many calls or accesses one step makes; times are given for one of them."""
    traffic: int = 0
    """The bytes that one step reads and writes, which the peer `copy` matches."""


def _case(name: str, kind: str, peers: tuple[str, ...], module: str = "", **options: Any) -> Case:
    return Case(name, kind, module or name, peers, **options)


def _stream(name: str, arrays: int, peers: tuple[str, ...], **options: Any) -> Case:
    count = 1 << 24
    return _case(name, "memory", (*peers, COPY), parameters={"count": count}, traffic=4 * count * arrays, **options)


def _ceiling(module: str, **options: Any) -> Case:
    return _case(f"{module}_one_thread", "ceiling", (OURS, ISPC_8, ISPC_16), module, threads=1, **options)


def _mpm(dimensions: int, particles: int, cells: int, substeps: int) -> Case:
    parameters = {"dimensions": dimensions, "particles": particles, "cells": cells, "substeps": substeps}
    return _case(f"mpm_{dimensions}d", "particles", _KERNELS, "mpm", parameters=parameters, tolerance=2e-3)


def _transfer(name: str, outward: bool) -> Case:
    parameters = {"shape": (2048, 2048), "outward": outward}
    return _case(name, "calls", (OURS, TAICHI, NUMPY), "transfer", parameters=parameters, tolerance=0)


def _sparse(module: str, **options: Any) -> list[Case]:
    return [
        _case(module, "sparse", _FORKS, parameters={"scale": 1}, **options),
        _case(f"{module}_x10", "sparse", (OURS, TAICHI), module, parameters={"scale": 10}, **options),
    ]


_FORKS = (OURS, TAICHI, QUADRANTS)
_KERNELS = (OURS, UNGUARDED, TAICHI, QUADRANTS)
_WITH_NUMBA = (*_KERNELS, NUMBA)
_IRREGULAR = (OURS, TAICHI, NUMBA)
_DENSE = (OURS, TAICHI, LIBRARY)

CASES = (
    _case("julia", "compute", _WITH_NUMBA, outliers=0.002),
    _case("sphere_tracer", "compute", _WITH_NUMBA, tolerance=1e-3, outliers=0.002),
    _case("path_tracer", "compute", _KERNELS, tolerance=0.02),
    _case("n_body", "compute", _WITH_NUMBA),
    _case("option_pricing", "compute", _WITH_NUMBA),
    _case("svd", "compute", _KERNELS, tolerance=2e-3, outliers=0.002),
    _case("jacobi", "grids", _WITH_NUMBA),
    _case("red_black", "grids", _KERNELS),
    _case("row_loop", "grids", _WITH_NUMBA),
    _case("lattice_boltzmann", "grids", _KERNELS),
    _case("advection", "grids", _KERNELS, tolerance=1e-3),
    _case("blur", "grids", _WITH_NUMBA, tolerance=0),
    _mpm(2, particles=16384, cells=128, substeps=3),
    _mpm(3, particles=16384, cells=32, substeps=1),
    _case("sph_density", "particles", _KERNELS),
    _case("histogram", "particles", _WITH_NUMBA, tolerance=0),
    _stream("saxpy", 3, _WITH_NUMBA),
    _stream("dot", 2, _WITH_NUMBA, tolerance=2e-3),
    _stream("maximum", 1, _KERNELS, tolerance=0),
    _case("csr", "memory", _WITH_NUMBA),
    _case("small_kernels", "overhead", _KERNELS),
    _case("disc_contacts", "irregular", _IRREGULAR),
    _case("listed_rotors", "irregular", _IRREGULAR),
    _case("peaks", "irregular", _IRREGULAR, tolerance=0),
    _case("watched_orbits", "irregular", _IRREGULAR),
    _case("nearest_point", "irregular", _IRREGULAR),
    _case("planar_arms", "irregular", _IRREGULAR),
    _case("hailstones", "irregular", _IRREGULAR, tolerance=0),
    _case("two_level_waves", "irregular", _IRREGULAR),
    _case("gemm", "dense", _DENSE),
    _case("elimination", "dense", _DENSE),
    _case("rotation", "dense", _DENSE, tolerance=0),
    _case("filter_5x5", "dense", (*_DENSE, HALIDE)),
    _case("dilation", "dense", (*_DENSE, HALIDE), tolerance=0),
    _ceiling("julia", outliers=0.002),
    _ceiling("sphere_tracer", tolerance=1e-3, outliers=0.002),
    _ceiling("n_body"),
    _ceiling("elementary"),
    _case("scalar_call", "calls", (*_FORKS, NUMBA), parameters={"calls": 500}, operations=500),
    _case("method_call", "calls", (*_FORKS, NUMBA), parameters={"calls": 500}, operations=500),
    _case("field_access", "calls", _FORKS, parameters={"accesses": 2000}, operations=2000),
    _transfer("to_numpy", outward=True),
    _transfer("from_numpy", outward=False),
    _case("unrolled_100", "compile", (OURS, TAICHI, NUMPY), "unrolled", parameters={"times": 100}),
    # Taichi needs from many seconds to minutes for the rest.
    _case("unrolled_1000", "compile", (OURS, NUMPY), "unrolled", parameters={"times": 1000}),
    _case("unrolled_10000", "compile", (OURS, NUMPY), "unrolled", parameters={"times": 10000}),
    _case("product_9x9", "compile", (OURS, NUMPY), "matrix_product", parameters={"order": 9}),
    _case("product_19x19", "compile", (OURS, NUMPY), "matrix_product", parameters={"order": 19}),
    _case("start_julia", "start", (OURS, TAICHI), "julia", outliers=0.002),
    _case("start_small_kernels", "start", (OURS, TAICHI), "small_kernels"),
    _case("start_many_kernels", "start", (OURS, TAICHI), "many_kernels", tolerance=1e-3),
    _case("differentiable_mpm", "autodiff", _FORKS, tolerance=5e-3),
    _case("mass_spring", "autodiff", _FORKS, tolerance=5e-3),
    _case("gemm_gradient", "autodiff", (OURS, TAICHI), "gemm", parameters={"gradient": True}),
    _case("filter_gradient", "autodiff", (OURS, TAICHI), "filter_5x5", parameters={"gradient": True}, tolerance=5e-3),
    *_sparse("sparse_mpm", tolerance=5e-3),
    *_sparse("narrow_band", outliers=0.01),
)


def select(words: list[str]) -> list[Case]:
    """The cases that have one of `words` as their name or kind; "main" stands for MAIN_KINDS."""
    known = {case.name for case in CASES} | {case.kind for case in CASES} | {"main"}
    if unknown := sorted(set(words) - known):
        raise ValueError(f"no case or kind is named {', '.join(unknown)}; --list shows them")
    wanted = {*words, *(MAIN_KINDS if "main" in words else ())}
    return [case for case in CASES if not words or {case.name, case.kind} & wanted]
