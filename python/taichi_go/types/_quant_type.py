"""What the functions of `ti.types.quant` return."""

import dataclasses

from taichi_go._dtypes import DataType


@dataclasses.dataclass(frozen=True, repr=False)
class QuantType:
    """An integer, a fixed-point number if it has a `scale`, or a float if it has `exponent_bits`."""

    bits: int
    signed: bool
    compute: DataType
    scale: float = 0.0
    exponent_bits: int = 0

    def __repr__(self) -> str:
        if self.exponent_bits:
            return f"quant.float(exp={self.exponent_bits}, frac={self.bits}, signed={self.signed})"
        if self.scale:
            return f"quant.fixed(bits={self.bits}, signed={self.signed}, scale={self.scale})"
        return f"quant.int(bits={self.bits}, signed={self.signed})"
