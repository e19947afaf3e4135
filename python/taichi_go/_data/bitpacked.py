"""Deciding which bits of a word each quantised field takes."""

import math
from typing import Any

from taichi_go._errors import TaichiRuntimeError, TaichiSyntaxError, TaichiTypeError

Encoding = dict[str, Any]
"""A place's `layout.Quant`."""


def word_type(max_num_bits: Any) -> str:
    """Return the name of the unsigned type of so many bits."""
    if max_num_bits not in (8, 16, 32, 64):
        raise ValueError(f"max_num_bits must be 8, 16, 32 or 64, not {max_num_bits!r}")
    return f"u{int(max_num_bits)}"


def _encoding(field: Any, bit: int, exponent_bit: int = 0, shared: bool = False) -> Encoding:
    quant = field._quant
    if quant is None:
        raise TaichiTypeError(
            f"only fields of a type from ti.types.quant can be packed, and this one holds {field.dtype}"
        )
    return {
        "bit": bit,
        "bits": quant.bits,
        "signed": quant.signed,
        "scale": quant.scale,
        "exponent_bit": exponent_bit,
        "exponent_bits": quant.exponent_bits,
        "shared": shared,
    }


def array_encoding(field: Any, sizes: tuple[int, ...], word: str) -> Encoding:
    """Return the encoding of the field of a quant_array, if all its cells fit the word."""
    encoding, cells = _encoding(field, 0), math.prod(sizes)
    if encoding["exponent_bits"]:
        raise TaichiTypeError("a quant_array holds integers or fixed-point numbers, not floats")
    if cells * encoding["bits"] > int(word[1:]):
        raise TaichiRuntimeError(f"{cells} cells of {encoding['bits']} bits do not fit in max_num_bits={word[1:]}")
    return encoding


class BitpackedFields:
    """Quantised fields that share one word of `max_num_bits` bits in each cell. Place it as if it were a field."""

    def __init__(self, max_num_bits: int) -> None:
        self._word = word_type(max_num_bits)
        self._members: list[tuple[Any, Encoding]] = []
        self._used_bits = 0
        self._is_placed = False

    def place(self, *args: Any, shared_exponent: bool = False) -> None:
        """Give the fields the next bits of the word. With `shared_exponent`, floats have one exponent among them."""
        if self._is_placed:
            raise TaichiRuntimeError("this BitpackedFields is placed already, so it cannot take more fields")
        if not all(hasattr(arg, "_scalars") for arg in args):
            raise TaichiTypeError(f"BitpackedFields.place() takes fields, got {args!r}")
        fields = [scalar for arg in args for scalar in arg._scalars()]
        exponents = [_encoding(field, 0)["exponent_bits"] for field in fields]
        if shared_exponent and len(fields) < 2:
            raise TaichiSyntaxError("shared_exponent=True needs at least 2 fields")
        if shared_exponent and (len(set(exponents)) > 1 or not exponents[0]):
            raise TaichiTypeError("fields that share an exponent must be quantised floats with the same `exp`")
        members, bit, exponent_bit = [], self._used_bits, 0
        for number, (field, exponent_bits) in enumerate(zip(fields, exponents)):
            if exponent_bits and (number == 0 or not shared_exponent):
                exponent_bit, bit = bit, bit + exponent_bits
            members.append((field, _encoding(field, bit, exponent_bit, bool(shared_exponent))))
            bit += field._quant.bits
        if bit > int(self._word[1:]):
            raise TaichiRuntimeError(f"the fields need {bit} bits, which do not fit in max_num_bits={self._word[1:]}")
        self._members += members
        self._used_bits = bit
