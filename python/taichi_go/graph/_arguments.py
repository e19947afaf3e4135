"""The named arguments of a graph, and what they admit."""

import enum
import math
import numbers
from typing import Any

import numpy as np

from taichi_go import _dtypes, _warnings
from taichi_go._data import Ndarray
from taichi_go._data.ndarray import over
from taichi_go._errors import TaichiCompilationError, TaichiRuntimeError, TaichiRuntimeTypeError
from taichi_go._launch import arrays
from taichi_go._matrix import Matrix
from taichi_go._placeholders import placeholder
from taichi_go._textures import Texture
from taichi_go.types import MatrixType, NdarrayType
from taichi_go.types._texture_type import Format, RWTextureType, TextureType


class ArgKind(enum.Enum):
    """What an argument of a graph is."""

    SCALAR = 1
    MATRIX = 2
    NDARRAY = 3
    TEXTURE = 4
    RWTEXTURE = 5


_NEEDS = {
    ArgKind.SCALAR: ("dtype",),
    ArgKind.MATRIX: ("dtype",),
    ArgKind.NDARRAY: ("dtype", "ndim"),
    ArgKind.TEXTURE: ("ndim",),
    ArgKind.RWTEXTURE: ("ndim", "fmt"),
}


class Arg:
    """Stands for a value that `Graph.run` finds under a name.

    Args:
        tag: An `ArgKind`.
        name: Its key in the arguments of `run`.
        dtype: The type of a scalar or a matrix, or of an ndarray's elements.
        ndim: The number of axes of an ndarray or a texture.
        fmt: The format of an RWTEXTURE.
    """

    def __init__(
        self, tag: ArgKind, name: str, dtype: Any = None, ndim: int | None = None, *, fmt: Any = None, **older: Any
    ) -> None:
        if not isinstance(tag, ArgKind) or not isinstance(name, str):
            raise TaichiRuntimeError(f"ti.graph.Arg takes a ti.graph.ArgKind and a name, not {tag!r} and {name!r}")
        if "field_dim" in older and ndim is None:
            _warnings.warn("ti.graph.Arg: field_dim is now called ndim", DeprecationWarning)
            ndim = older.pop("field_dim")
        if dtype is not None and "dtype" not in _NEEDS[tag]:
            _warnings.warn("ti.graph.Arg: a texture has no dtype", DeprecationWarning)
            dtype = None
        given = [key for key, value in {"dtype": dtype, "ndim": ndim, "fmt": fmt, **older}.items() if value is not None]
        if set(given) != set(_NEEDS[tag]):
            raise TaichiRuntimeError(
                f"The {tag.name} argument {name!r} takes {' and '.join(_NEEDS[tag])}, but was given "
                f"{' and '.join(given) or 'only its name'}."
            )
        self.tag, self.name, self.ndim, self.fmt = tag, name, ndim, fmt
        self.element_shape: tuple[int, ...] = ()
        if isinstance(dtype, MatrixType):
            self.element_shape, dtype = tuple(dtype.shape), dtype.dtype or float
        self._scalar: Any = _dtypes.lookup(_dtypes.f32 if dtype is None else dtype)
        is_shaped = {ArgKind.SCALAR: False, ArgKind.MATRIX: True}.get(tag, bool(self.element_shape))
        if self._scalar is None or None in self.element_shape or is_shaped != bool(self.element_shape):
            raise TaichiRuntimeError(
                f"The {tag.name} argument {name!r} cannot have this dtype: a SCALAR has a scalar type, a MATRIX a "
                "vector or matrix type of a fixed size, and an NDARRAY either."
            )
        if tag is ArgKind.RWTEXTURE and (not isinstance(fmt, Format) or fmt.name == "unknown"):
            raise TaichiRuntimeError(f"The RWTEXTURE argument {name!r} needs a format from ti.Format, not {fmt!r}.")

    def dtype(self) -> Any:
        """Return the type of its scalars."""
        return self._scalar

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Arg) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash(self.name)

    def __repr__(self) -> str:
        return f"<{self.tag.name} argument {self.name!r}: {self._describe()}>"

    def _describe(self) -> str:
        if self._is_texture:
            return f"a {self.ndim}D texture" + (f" of format {self.fmt.name}" if self.fmt else "")
        element = _element(self._scalar, self.element_shape)
        return f"an ndarray with dtype={element} and ndim={self.ndim}" if self.tag is ArgKind.NDARRAY else element

    @property
    def _is_texture(self) -> bool:
        return self.tag in (ArgKind.TEXTURE, ArgKind.RWTEXTURE)

    def _placeholder(self, annotation: Any, subject: str) -> Any:
        """Return a value to compile a kernel for, if the annotation of its parameter admits this argument."""
        wanted = annotation if isinstance(annotation, NdarrayType) else None
        if wanted is not None and self.ndim is not None and wanted.ndim not in (None, self.ndim):
            raise TaichiCompilationError(f"{subject}: {self!r} does not suit a parameter with ndim={wanted.ndim}")
        if not self._suits(annotation):
            raise TaichiCompilationError(f"{subject}: {self!r} does not suit a parameter of the type {annotation}")
        if isinstance(annotation, TextureType):
            return placeholder(RWTextureType(annotation.num_dimensions, fmt=self.fmt) if self.fmt else annotation)
        if wanted is None:
            return placeholder(annotation)
        element = self._scalar
        if self.element_shape:
            rows, columns = (*self.element_shape, 1)[:2]
            element = MatrixType(rows, columns, len(self.element_shape), element)
        return placeholder(NdarrayType(element, self.ndim, needs_grad=wanted.needs_grad))

    def _suits(self, annotation: Any) -> bool:
        if self._is_texture or isinstance(annotation, TextureType):
            is_texture = self._is_texture and isinstance(annotation, TextureType)
            return is_texture and (None in (annotation.fmt, self.fmt) or annotation.fmt is self.fmt)
        if isinstance(annotation, NdarrayType) != (self.tag is ArgKind.NDARRAY):
            return False
        element = annotation.dtype if isinstance(annotation, NdarrayType) else annotation
        if not isinstance(element, MatrixType):
            return element is None or (_dtypes.lookup(element) is self._scalar and not self.element_shape)
        sizes = zip((*element.shape, 1)[:2], (*self.element_shape, 1)[:2])
        fits = bool(self.element_shape) and all(size in (None, own) for size, own in sizes)
        scalar = element.dtype or (self._scalar if self.tag is ArgKind.NDARRAY else _dtypes.resolve(float))
        return fits and scalar is self._scalar

    def _admit(self, value: Any) -> Any:
        """Return what kernels are given for a value of `Graph.run`."""
        if self.tag is ArgKind.NDARRAY:
            return self._admit_array(value)
        if self._is_texture:
            if not isinstance(value, Texture) or value.num_dims != self.ndim or self.fmt not in (None, value.fmt):
                raise self._refusal(repr(value))
            return value
        kind = numbers.Real if self._scalar.numpy.kind == "f" else numbers.Integral
        if self.tag is ArgKind.SCALAR:
            if not isinstance(value, kind | np.bool_):  # type: ignore[arg-type]
                raise self._refusal(type(value).__name__)
            return value
        # As in Taichi, only the number of entries counts.
        entries = np.array(value.to_list() if isinstance(value, Matrix) else value, object)
        if entries.size != math.prod(self.element_shape) or not all(isinstance(each, kind) for each in entries.flat):
            raise self._refusal(repr(value))
        return entries.reshape(self.element_shape).tolist()

    def _admit_array(self, value: Any) -> Any:
        if isinstance(value, Ndarray):
            scalar, shape, ndim = value.dtype, value.element_shape, len(value.shape)
        else:
            subject = f"The graph's argument {self.name!r}"
            data = arrays.view_of(value, subject, wants_grad=None).data
            ndim = max(data.ndim - len(self.element_shape), 0)
            scalar, shape = arrays.scalar_type(data, subject), data.shape[ndim:]
        if (scalar, ndim) != (self._scalar, self.ndim) or (shape or (1,)) != (self.element_shape or (1,)):
            raise self._refusal(f"an ndarray with dtype={_element(scalar, shape)} and ndim={ndim}")
        if shape and not isinstance(value, Ndarray):
            return over(data, shape)  # A kernel that leaves its dtype open would see more axes, and scalars.
        return value

    def _refusal(self, given: str) -> Exception:
        return TaichiRuntimeTypeError(
            f"The graph's argument {self.name!r} is {self._describe()}, but it was given {given}"
        )


def _element(scalar: Any, shape: tuple[int, ...]) -> str:
    return f"{scalar}[{', '.join(map(str, shape))}]" if shape else str(scalar)
