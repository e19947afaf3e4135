"""The names of Taichi's back ends and of their optional features. Kernels always run on the CPU."""

import enum

from taichi_go import _system


class Arch(enum.Enum):
    """A back end that `ti.init` can be asked for."""

    x64 = 0
    arm64 = 1
    cuda = 3
    metal = 4
    opengl = 5
    dx11 = 6
    dx12 = 7
    amdgpu = 9
    vulkan = 10
    gles = 11
    python = 100


class Extension(enum.Enum):
    """An optional feature of a back end."""

    sparse = 0
    quant = 1
    mesh = 2
    quant_basic = 3
    data64 = 4
    adstack = 5
    bls = 6
    assertion = 7
    extfunc = 8


x64 = Arch.x64
"""A processor of the family x86-64."""
x86_64 = x64
"""Another name for `x64`."""
arm64 = Arch.arm64
"""A processor of the family AArch64."""
cuda = Arch.cuda
"""A GPU back end, which falls back to the CPU."""
metal = Arch.metal
"""A GPU back end, which falls back to the CPU."""
opengl = Arch.opengl
"""A GPU back end, which falls back to the CPU."""
dx11 = Arch.dx11
"""A GPU back end, which falls back to the CPU."""
dx12 = Arch.dx12
"""A GPU back end, which falls back to the CPU."""
amdgpu = Arch.amdgpu
"""A GPU back end, which falls back to the CPU."""
vulkan = Arch.vulkan
"""A GPU back end, which falls back to the CPU."""
gles = Arch.gles
"""A GPU back end, which falls back to the CPU."""
python = Arch.python
"""Runs kernels in Python's interpreter, slowly, for debuggers and coverage.py."""

cpu = arm64 if _system.IS_ARM else x64
"""This machine's processor."""
gpu = [cuda, metal, vulkan, opengl, dx11, dx12, gles, amdgpu]
"""Any GPU back end. It falls back to the CPU, with a notice."""

BY_NAME: dict[str, Arch | list[Arch]] = {**Arch.__members__, "x86_64": x64, "cpu": cpu, "gpu": gpu}
