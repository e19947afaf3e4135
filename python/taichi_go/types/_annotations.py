"""Annotations that say how a parameter is passed: as a template, an array or a reference."""

from typing import Any

from taichi_go import _dtypes
from taichi_go.types._matrix_type import MatrixType, VectorType


class Template:
    """Marks a parameter whose argument is fixed at compile time. Write `ti.template()` or `ti.Template`."""

    def __init__(self, tensor: Any = None, dim: Any = None) -> None:
        pass

    def __repr__(self) -> str:
        return "ti.template()"


class BuilderArgument:
    """The base of `ti.linalg.SparseMatrixBuilder`, by which a launch knows one without importing it."""


class BuilderType(Template):
    """Marks a parameter that takes a `ti.linalg.SparseMatrixBuilder`. Write `ti.types.sparse_matrix_builder()`."""

    def __repr__(self) -> str:
        return "ti.types.sparse_matrix_builder()"


class StructBase:
    """The base of `StructType`, by which an annotation knows one without importing it."""


class NdarrayType:
    """Marks a parameter that takes an array without copying it. What is not given is inferred from the argument.

    Args:
        dtype: The element type: a scalar, vector, matrix or struct type.
        ndim: The number of axes, without those of the element.
        needs_grad: Whether the array carries a gradient.
        boundary: "clamp" moves an index that is out of range to the nearest edge.
    """

    def __init__(
        self,
        dtype: Any = None,
        ndim: int | None = None,
        element_dim: int | None = None,
        element_shape: tuple[int, ...] | None = None,
        field_dim: int | None = None,
        needs_grad: bool | None = None,
        boundary: str = "unsafe",
    ) -> None:
        if field_dim is not None:
            raise ValueError("ti.types.ndarray: field_dim is now called ndim")
        if boundary not in ("unsafe", "clamp"):
            raise ValueError(f"ti.types.ndarray: boundary must be 'unsafe' or 'clamp', not {boundary!r}")
        if ndim is not None and (not hasattr(ndim, "__index__") or ndim < 0):
            raise ValueError(f"ti.types.ndarray: ndim must be a number of axes, not {ndim!r}")
        if element_dim is not None or element_shape is not None:
            dtype = _element_type(dtype, element_dim, element_shape)
        if dtype is not None and not isinstance(dtype, MatrixType | StructBase):
            _dtypes.resolve(dtype)
        self._dtype = dtype
        self.ndim = ndim
        self.needs_grad = needs_grad
        self.boundary = boundary

    @property
    def dtype(self) -> Any:
        """The element type under the current defaults, or None if it was left open."""
        return _dtypes.lookup(self._dtype) or self._dtype

    def check_matched(self, ndarray_type: "NdarrayType", arg_name: str) -> None:
        """Raise ValueError unless this annotation admits an ndarray whose `get_type()` is `ndarray_type`."""
        wanted, found = _traits(self), _traits(ndarray_type)
        if any(trait is not None and trait != found.get(name) for name, trait in wanted.items()):
            raise ValueError(f"the argument {arg_name} must be {self}, got {ndarray_type}")

    def __class_getitem__(cls, key: Any) -> "NdarrayType":
        """Let `NDArray[dtype, ndim]` stand for `ndarray(dtype, ndim)`."""
        return cls(*key) if isinstance(key, tuple) else cls(key)

    def __repr__(self) -> str:
        return f"ti.types.ndarray(dtype={self.dtype}, ndim={self.ndim})"


def _traits(array: NdarrayType) -> dict[Any, Any]:
    """Return what an annotation says of an array, with None for what it leaves open."""
    traits = {"ndim": array.ndim, "needs_grad": array.needs_grad or None}
    if isinstance(array.dtype, MatrixType):
        return {**traits, "dtype": array.dtype.dtype, "rank": array.dtype.ndim, **dict(enumerate(array.dtype.shape))}
    return {**traits, "dtype": array.dtype, "rank": None if array.dtype is None else 0}


def _element_type(dtype: Any, rank: int | None, shape: tuple[int, ...] | None) -> Any:
    """Translate the older way of asking for vector or matrix elements."""
    if isinstance(dtype, MatrixType):
        raise TypeError("ti.types.ndarray: give a vector or matrix dtype, or element_dim and element_shape, not both")
    sizes: tuple[Any, ...] = (None,) * (rank or 0) if shape is None else tuple(shape)
    if len(sizes) > 2 or rank not in (None, len(sizes)):
        raise ValueError("ti.types.ndarray: element_dim must be 0, 1 or 2, and the length of element_shape")
    if not sizes:
        return dtype
    return VectorType(sizes[0], dtype) if len(sizes) == 1 else MatrixType(sizes[0], sizes[1], 2, dtype)


class RefType:
    """Marks a parameter of a `ti.real_func` that is passed by reference."""

    def __init__(self, tp: Any) -> None:
        self.tp = tp

    @property
    def dtype(self) -> Any:
        """The type referred to, under the current defaults."""
        return _dtypes.lookup(self.tp) or self.tp


def ref(tp: Any) -> Any:
    """Return the annotation of a `ti.real_func` parameter that takes a `tp` by reference."""
    return RefType(tp)


template = Template
"""`ti.template()` marks a parameter whose argument is fixed at compile time."""
sparse_matrix_builder = BuilderType
"""`ti.types.sparse_matrix_builder()` marks a parameter that takes a `ti.linalg.SparseMatrixBuilder`."""
ndarray = NdarrayType
"""`ti.types.ndarray(dtype, ndim)` marks a parameter that takes an array: see `NdarrayType`."""

# The spelling for annotations. The argument can be of any class, so type checkers should allow any use of it.
TemplateHint: Any = Template
