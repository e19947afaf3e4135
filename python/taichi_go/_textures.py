"""Textures: ndarrays of four floats a texel, and the functions through which kernels reach them.

A store rounds its value to the format, so reading needs no knowledge of that, and one kernel samples every format.
"""

import functools
import math
import re
from typing import Any, NamedTuple, NoReturn

import numpy as np

from taichi_go import _dtypes, _extras, _ops
from taichi_go._data import Field, Ndarray
from taichi_go._data.ndarray import ndarray
from taichi_go._dtypes import f16, f32, i32
from taichi_go._errors import TaichiRuntimeError, TaichiRuntimeTypeError, TaichiSyntaxError, UnsupportedError
from taichi_go._frontend.functions import func
from taichi_go._matrix import Vector
from taichi_go.types._annotations import TemplateHint
from taichi_go.types._texture_type import TEXEL, Format, RWTextureType, TextureArgument, TextureType

_ABSENT = (0.0, 0.0, 0.0, 1.0)  # what a channel reads as if the format lacks it


class _Channels(NamedTuple):
    number: int
    dtype: np.dtype
    full_scale: int  # the integer that stands for 1, or 0 if a channel is the number that it holds


def _channels_of(fmt: Any) -> _Channels:
    if not isinstance(fmt, Format):
        raise TaichiRuntimeTypeError(f"the format of a texture is a member of ti.Format, not {fmt!r}")
    match = re.fullmatch(r"(r|rg|rgb|rgba)(\d+)([fiu]?)", fmt.name)
    if match is None:
        raise UnsupportedError(f"ti.Format.{fmt.name} is not supported: a texture has the channels r, rg, rgb or rgba")
    letters, bits, kind = match.groups()
    return _Channels(len(letters), np.dtype(f"{kind or 'u'}{int(bits) // 8}"), 0 if kind else 2 ** int(bits) - 1)


@func
def _coordinates(texels: TemplateHint, given: Any) -> Any:
    _ops.static_assert(
        given.shape == (texels.ndim,) or (given.shape == () and texels.ndim == 1),
        "A texture takes one coordinate for each of its dimensions, as a vector.",
    )
    return Vector.zero(given.dtype, texels.ndim) + given


@func
def _nearest(texels: TemplateHint, index: Any) -> Any:
    return _ops.max(0, _ops.min(index, Vector(texels.shape) - 1))


@func
def _load(texels: TemplateHint, index: Any) -> Any:
    wanted = _ops.cast(_coordinates(texels, index), i32)
    inside = _nearest(texels, wanted)
    return _ops.select((inside == wanted).all(), texels[inside], f32(0.0))


@func
def _fetch(texels: TemplateHint, index: Any, lod: Any) -> Any:
    return _load(texels, index)


@func
def _sample_lod(texels: TemplateHint, uv: Any, lod: Any) -> Any:
    extents, given = Vector(texels.shape), _ops.cast(_coordinates(texels, uv), f32)
    position = (given - _ops.floor(given)) * _ops.cast(extents, f32) - f32(0.5)
    below = _ops.floor(position, i32)
    share = position - _ops.cast(below, f32)
    low = _nearest(texels, _ops.select(below < 0, extents - 1, below))
    high = _ops.select(low + 1 < extents, low + 1, 0)
    colour = TEXEL(0)
    for corner in _ops.static(range(2**texels.ndim)):
        index, weight = low, f32(1.0)
        for axis in _ops.static(range(texels.ndim)):
            if _ops.static(corner >> axis & 1):
                index[axis] = high[axis]
                weight *= share[axis]
            else:
                weight *= 1 - share[axis]
        colour += weight * texels[index]
    return colour


@functools.cache
def _store_for(fmt: Any) -> Any:
    count, dtype, full_scale = _channels_of(fmt)
    is_integer, is_half = dtype.kind != "f", dtype == np.float16
    least, most = (float(np.iinfo(dtype).min), float(np.iinfo(dtype).max)) if is_integer else (0.0, 0.0)

    @func
    def store(texels: TemplateHint, index: Any, value: Any) -> None:
        _ops.static_assert(value.shape == (4,), "A texture stores a vector of 4, whatever its format.")
        wanted, texel = _ops.cast(_coordinates(texels, index), i32), _ops.cast(value, f32)
        if _ops.static(full_scale):
            texel = _ops.round(_ops.min(_ops.max(texel, 0), 1) * full_scale) / full_scale
        elif _ops.static(is_integer):
            texel = _ops.min(
                _ops.max(_ops.select(texel < 0, _ops.ceil(texel), _ops.floor(texel)), f32(least)), f32(most)
            )
        elif _ops.static(is_half):
            texel = _ops.cast(_ops.cast(texel, f16), f32)
        for channel in _ops.static(range(count, 4)):
            texel[channel] = _ABSENT[channel]
        if (_nearest(texels, wanted) == wanted).all():
            texels[wanted] = texel

    return store


class Texture(TextureArgument):
    """A picture of one to three dimensions, which a kernel takes as a `ti.types.texture` or a `ti.types.rw_texture`.

    Args:
        fmt: A member of `ti.Format`, to which stored values are rounded.
        arr_shape: The width, and then the height and the depth if it has them.
    """

    def __init__(self, fmt: Any, arr_shape: Any) -> None:
        self._channels = _channels_of(fmt)
        self._texels = ndarray(TEXEL, arr_shape)
        self.fmt, self.shape, self.num_dims = fmt, self._texels.shape, len(self._texels.shape)
        if not 1 <= self.num_dims <= 3:
            raise TaichiRuntimeError(f"a texture has 1, 2 or 3 dimensions, so its shape cannot be {arr_shape!r}")
        if self._channels.number < 4:
            self._texels.fill(_ABSENT)

    def from_ndarray(self, ndarray: Any) -> None:
        """Copy an array's memory into the texture, in which x runs fastest. So `a[i, j]` becomes the texel (j, i)."""
        values = np.ascontiguousarray(ndarray.to_numpy() if isinstance(ndarray, Ndarray | Field) else ndarray)
        count, dtype, full_scale = self._channels
        if values.dtype != dtype and not (values.dtype.kind in "iu" and dtype.kind in "iu"):
            raise TaichiRuntimeTypeError(
                f"a texture of format {self.fmt.name} copies memory that holds {_dtypes.BY_NUMPY[dtype]}, but this "
                f"holds {values.dtype}. To convert it, `store` it from a kernel."
            )
        needed = math.prod(self.shape) * count * dtype.itemsize
        if values.nbytes < needed:
            raise TaichiRuntimeError(f"{self!r} needs {needed} bytes, but was given {values.nbytes}")
        rows = values.reshape(-1).view(np.uint8)[:needed].view(dtype).reshape(*self.shape[::-1], count)
        self._assign(rows.transpose(*reversed(range(self.num_dims)), self.num_dims) / np.float32(full_scale or 1))

    def from_field(self, field: Any) -> None:
        """Like `from_ndarray`, for a field."""
        self.from_ndarray(field)

    def from_image(self, image: Any) -> None:
        """Copy the colours of a Pillow image of the same size into an rgba8 texture. As in Taichi, alpha becomes 0."""
        self._require_picture("from_image")
        if getattr(image, "size", None) != self.shape or not hasattr(image, "convert"):
            raise TaichiRuntimeError(f"{self!r} takes a Pillow image of the size {self.shape}, not {image!r}")
        # Pillow would clip 16 bits of grey to white.
        is_deep = image.mode.startswith("I")
        rows = np.asarray(image)[..., None].repeat(3, 2) >> 8 if is_deep else np.asarray(image.convert("RGBA"))[..., :3]
        self._assign(np.pad(np.rot90(rows), ((0, 0), (0, 0), (0, 1))) / np.float32(255))

    def to_image(self) -> Any:
        """Return the colours of an rgba8 texture as a Pillow image. It undoes `from_image`."""
        self._require_picture("to_image")
        colours = np.rint(self.to_numpy()[..., :3] * 255).astype(np.uint8)
        return _extras.require("PIL.Image", "Texture.to_image").fromarray(np.rot90(colours, -1))

    def to_numpy(self) -> np.ndarray:
        """Return what `fetch` gives at each index, with the four channels last."""
        return self._texels.to_numpy()

    def __repr__(self) -> str:
        return f"<ti.Texture of {self.fmt.name}, shape={self.shape}>"

    def __getattr__(self, name: str) -> NoReturn:
        if name in ("sample_lod", "fetch", "load", "store"):
            raise TaichiSyntaxError(
                f"Only a kernel can call {name}(), on a parameter that is annotated with ti.types.texture (for "
                "sample_lod and fetch) or ti.types.rw_texture (for load and store)."
            )
        raise AttributeError(f"a ti.Texture has no attribute {name!r}")

    def _assign(self, channels: np.ndarray) -> None:
        texels = self.to_numpy()
        texels[..., : channels.shape[-1]] = channels
        self._texels.from_numpy(texels)

    def _require_picture(self, method: str) -> None:
        if self.num_dims != 2 or self.fmt.name != "rgba8":
            raise TaichiRuntimeError(f"{method}() is for a 2D texture of format rgba8, not {self!r}")

    def _methods(self, annotation: TextureType) -> tuple[tuple[str, Any], ...]:
        if isinstance(annotation, RWTextureType):
            return ("load", _load), ("store", _store_for(self.fmt))
        return ("sample_lod", _sample_lod), ("fetch", _fetch)
