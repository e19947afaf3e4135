"""Kernels without Python: a shared and a static library, a C header and a Go package."""

from taichi_go import _compat
from taichi_go.aot._marks import export, export_as
from taichi_go.aot._module import KernelTemplate, Module

__all__ = ["KernelTemplate", "Module", "export", "export_as"]

__getattr__ = _compat.fall_back(__name__)
