"""The float type that a decomposition computes in, and the constants that depend on it."""

import dataclasses
from typing import Any

from taichi_go import _dtypes
from taichi_go._errors import TaichiTypeError


def working_type(shape: Any, entries: _dtypes.DataType, asked: Any, caller: str, sizes: Any) -> _dtypes.DataType:
    """Check a matrix's shape, and return the type `asked` for, or else the wider of its own and the default."""
    if tuple(shape) not in [(size, size) for size in sizes]:
        allowed = " or ".join(f"{size}x{size}" for size in sizes)
        if len(sizes) > 2:
            allowed = f"1x1 to {max(sizes)}x{max(sizes)}"
        raise TaichiTypeError(f"{caller} needs a {allowed} matrix, got a value of shape {tuple(shape)}")
    candidates = (entries, _dtypes.resolve(float)) if asked is None else (_dtypes.resolve(asked),)
    if asked is not None and candidates[0].numpy.kind != "f":
        raise TaichiTypeError(f"{caller} computes in a floating-point type, not in {candidates[0]}")
    return _dtypes.f64 if _dtypes.f64 in candidates else _dtypes.f32


@dataclasses.dataclass(frozen=True)
class Precision:
    """Constants for one float type."""

    epsilon: float  # the spacing of floats near 1
    tiny: float  # negligible beside 1, yet squares that matter beside its square are still normal floats
    least_scale: float  # matrices smaller than this are not scaled up fully, lest the factor overflow
    rotations: int  # Jacobi rotations that bring any 3x3 matrix to full precision; whole sweeps of three


PRECISIONS = {
    _dtypes.f32: Precision(epsilon=2.0**-23, tiny=2.0**-48, least_scale=2.0**-100, rotations=12),
    _dtypes.f64: Precision(epsilon=2.0**-52, tiny=2.0**-480, least_scale=2.0**-990, rotations=18),
}
