"""The types that annotate kernel parameters and describe the elements of fields."""

import typing as _typing

from taichi_go import _compat
from taichi_go._dtypes import DataType
from taichi_go.types import quant
from taichi_go.types._annotations import (
    NdarrayType,
    RefType,
    Template,
    ndarray,
    ref,
    sparse_matrix_builder,
    template,
)
from taichi_go.types._matrix_type import MatrixType, VectorType, matrix, vector
from taichi_go.types._predicates import is_integral, is_real, is_signed, is_tensor
from taichi_go.types._struct_type import ArgPackType, StructType, argpack, struct
from taichi_go.types._texture_type import RWTextureType, TextureType, rw_texture, texture

if not _typing.TYPE_CHECKING:
    from taichi_go._dtypes import f16, f32, f64, i8, i16, i32, i64, u1, u8, u16, u32, u64

    float16, float32, float64 = f16, f32, f64
    int8, int16, int32, int64 = i8, i16, i32, i64
    uint1, uint8, uint16, uint32, uint64 = u1, u8, u16, u32, u64
    NDArray = NdarrayType

else:
    from taichi_go._editors import (
        NDArray,
        f16,
        f32,
        f64,
        float16,
        float32,
        float64,
        i8,
        i16,
        i32,
        i64,
        int8,
        int16,
        int32,
        int64,
        u1,
        u8,
        u16,
        u32,
        u64,
        uint1,
        uint8,
        uint16,
        uint32,
        uint64,
    )

__all__ = [
    "ArgPackType", "DataType", "MatrixType", "NDArray", "NdarrayType", "RefType", "StructType", "Template",
    "VectorType", "argpack", "f16", "f32", "f64", "float16", "float32", "float64", "i8", "i16", "i32", "i64", "int8",
    "int16", "int32", "int64", "is_integral", "is_real", "is_signed", "is_tensor", "matrix", "ndarray", "quant",
    "ref", "sparse_matrix_builder", "struct", "template", "u1", "u8", "u16", "u32", "u64", "uint1", "uint8", "uint16",
    "uint32", "uint64", "vector", "RWTextureType", "TextureType", "rw_texture", "texture",
]  # fmt: skip

__getattr__ = _compat.fall_back(__name__)
