"""Arguments that stand for any of their type, with which graphs and exports compile a kernel that nobody has called."""

from typing import Any

import numpy as np

from taichi_go._data.ndarray import has_floats, ndarray
from taichi_go._errors import TaichiCompilationError
from taichi_go._launch.kernel import BoundKernel, Kernel
from taichi_go._struct import ArgPack, Struct
from taichi_go._textures import Texture
from taichi_go.types import ArgPackType, MatrixType, NdarrayType, StructType, Template
from taichi_go.types._texture_type import Format, RWTextureType, TextureType


class OpenTypeError(TaichiCompilationError):
    """An annotation says too little to compile for."""


def unbind(kernel: Any, caller: str) -> tuple[Kernel, tuple[Any, ...]]:
    """Return a kernel, and its object if it is a method."""
    if isinstance(kernel, BoundKernel):
        return kernel.func, kernel.args
    if not isinstance(kernel, Kernel):
        raise TypeError(f"{caller} takes a function that is decorated with @ti.kernel, not {kernel!r}")
    return kernel, ()


def placeholder(annotation: Any, wants_grad: bool = False) -> Any:
    """Return an argument that suits an annotation. With `wants_grad`, an array of floats gets a gradient."""
    if isinstance(annotation, Template):
        raise OpenTypeError("it is a template")
    if isinstance(annotation, TextureType):
        if annotation.fmt is None and isinstance(annotation, RWTextureType):
            raise OpenTypeError("its annotation names no format")
        return Texture(annotation.fmt or Format["rgba8"], (1,) * annotation.num_dimensions)
    if isinstance(annotation, NdarrayType):
        element = annotation.dtype
        is_open = isinstance(element, MatrixType) and (element.dtype is None or None in element.shape)
        if element is None or is_open or annotation.ndim is None:
            raise OpenTypeError("its annotation leaves the dtype or ndim open")
        needs_grad = wants_grad and has_floats(element) if annotation.needs_grad is None else annotation.needs_grad
        return ndarray(element, (1,) * annotation.ndim, needs_grad)
    if isinstance(annotation, StructType | ArgPackType):
        members = {name: placeholder(member, wants_grad) for name, member in annotation.members.items()}
        return (Struct if isinstance(annotation, StructType) else ArgPack)._of(members, {})
    return np.zeros(annotation.shape, int) if isinstance(annotation, MatrixType) else 0
