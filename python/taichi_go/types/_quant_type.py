"""What the functions of `ti.types.quant` return."""

from typing import Any

from taichi_go._dtypes import DataType


class QuantType:
    """An integer, a fixed-point number if it has a `scale`, or a float if it has `exponent_bits`."""

    def __init__(self, bits: int, signed: bool, compute: DataType, scale: float = 0.0, exponent_bits: int = 0) -> None:
        self.bits, self.signed, self.compute = bits, signed, compute
        self.scale, self.exponent_bits = scale, exponent_bits

    def __eq__(self, other: Any) -> bool:
        return isinstance(other, QuantType) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash((self.bits, self.exponent_bits))

    def __repr__(self) -> str:
        if self.exponent_bits:
            return f"quant.float(exp={self.exponent_bits}, frac={self.bits}, signed={self.signed})"
        if self.scale:
            return f"quant.fixed(bits={self.bits}, signed={self.signed}, scale={self.scale})"
        return f"quant.int(bits={self.bits}, signed={self.signed})"
