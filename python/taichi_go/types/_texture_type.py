"""The formats of textures, and the annotations of parameters that take one."""

import enum
from typing import Any

from taichi_go import _dtypes
from taichi_go.types._annotations import NdarrayType
from taichi_go.types._matrix_type import vector


class Format(enum.Enum):
    """A texture's channels and their bits, then f, i or u for floats or integers, or nothing for 0 to 1."""

    unknown, bgra8, bgra8srgb, rgba8srgb, depth16, depth24stencil8, depth32f = range(1, 8)
    r8, r8i, r8u, rg8, rg8i, rg8u, rgba8, rgba8i, rgba8u = range(8, 17)
    r16, r16f, r16i, r16u, rg16, rg16f, rg16i, rg16u = range(17, 25)
    rgb16, rgb16f, rgb16i, rgb16u, rgba16, rgba16f, rgba16i, rgba16u = range(25, 33)
    r32f, r32i, r32u, rg32f, rg32i, rg32u, rgb32f, rgb32i, rgb32u, rgba32f, rgba32i, rgba32u = range(33, 45)


TEXEL = vector(4, _dtypes.f32)
"""What every texture holds and gives, whatever its format."""


class TextureType(NdarrayType):
    """Marks a parameter that takes a `ti.Texture` to `sample_lod` and `fetch` from. Write `ti.types.texture(2)`."""

    def __init__(self, num_dimensions: int, lod: int = 0, fmt: Any = None) -> None:
        if num_dimensions not in (1, 2, 3):
            raise ValueError(f"a texture has 1, 2 or 3 dimensions, not {num_dimensions!r}")
        if fmt is not None and not isinstance(fmt, Format):
            raise TypeError(f"the format of a texture is a member of ti.Format, not {fmt!r}")
        super().__init__(TEXEL, num_dimensions, needs_grad=False)
        self.num_dimensions, self.lod, self.fmt = num_dimensions, lod, fmt

    def __repr__(self) -> str:
        return f"ti.types.texture({self.num_dimensions})"


class RWTextureType(TextureType):
    """Marks a parameter that takes a `ti.Texture` to `load` from and `store` to. Write `ti.types.rw_texture`."""

    def __repr__(self) -> str:
        return f"ti.types.rw_texture({self.num_dimensions}, fmt={self.fmt})"


class TextureArgument:
    """The base of `ti.Texture`, by which a launch knows one without importing it."""

    fmt: Any
    num_dims: int
    _texels: Any

    def _methods(self, annotation: TextureType) -> tuple[tuple[str, Any], ...]:
        """Return the functions that a kernel may call on the texels, by name."""
        raise NotImplementedError


texture = TextureType
"""`ti.types.texture(2)` marks a parameter that takes a texture to sample."""
rw_texture = RWTextureType
"""`ti.types.rw_texture(2, fmt=...)` marks a parameter that takes a texture to load from and store to."""
