"""Converts between values and the bits of a word, exactly as core/passes/quant_codec.go does in kernels."""

from collections.abc import Sequence

import numpy as np

from taichi_go._data.bitpacked import Encoding

_FRACTION_BITS = 23
_EXPONENT_BIAS = 127


def _low_bits(count: int) -> int:
    return (1 << count) - 1


def _extract(words: np.ndarray, bit: int, count: int) -> np.ndarray:
    return (words >> np.uint64(bit)) & np.uint64(_low_bits(count))


def _insert(words: np.ndarray, bit: int, count: int, values: np.ndarray) -> np.ndarray:
    mask = np.uint64(_low_bits(count))
    return words & ~(mask << np.uint64(bit)) | (values.astype(np.uint64) & mask) << np.uint64(bit)


def _digits(encoding: Encoding) -> int:
    return int(encoding["bits"] - encoding["signed"])


def _exponent_offset(encoding: Encoding) -> int:
    return _EXPONENT_BIAS - _low_bits(encoding["exponent_bits"] - 1)


def decode(encoding: Encoding, words: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """Return the values that an array of u64 words holds."""
    if encoding["exponent_bits"]:
        return _decode_floats(encoding, words).astype(dtype)
    numbers = _extract(words, encoding["bit"], encoding["bits"])
    if encoding["signed"]:
        spare = 64 - encoding["bits"]
        numbers = (numbers << np.uint64(spare)).view(np.int64) >> spare
    return numbers.astype(dtype) * dtype.type(encoding["scale"]) if encoding["scale"] else numbers.astype(dtype)


def _decode_floats(encoding: Encoding, words: np.ndarray) -> np.ndarray:
    count = _digits(encoding)
    stored = _extract(words, encoding["exponent_bit"], encoding["exponent_bits"]).astype(np.int32)
    digits = _extract(words, encoding["bit"], count).astype(np.int32)
    bits = (stored + _exponent_offset(encoding)) << _FRACTION_BITS
    if encoding["shared"]:
        values = digits.astype(np.float32) * np.float32(2 / 2**count) * bits.view(np.float32)
        values[values < np.finfo(np.float32).tiny] = 0  # Kernels flush denormals.
    else:
        values = (bits | digits << _FRACTION_BITS - count).view(np.float32)
    if encoding["signed"]:
        values = np.where(_extract(words, encoding["bit"] + count, 1), -values, values)
    return np.where(stored, values, np.float32(0))


def encode(encoding: Encoding, sharers: Sequence[Encoding], words: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return the words with the values put in. `sharers` have the same exponent, and include `encoding`."""
    if encoding["exponent_bits"]:
        with np.errstate(over="ignore"):
            singles = values.astype(np.float32)
        return _encode_floats(sharers, words, [singles if e is encoding else _decode_floats(e, words) for e in sharers])
    if encoding["scale"]:
        values = _steps(encoding, values)
    return _insert(words, encoding["bit"], encoding["bits"], values)


def _steps(encoding: Encoding, values: np.ndarray) -> np.ndarray:
    digits, significand = min(_digits(encoding), 63), np.finfo(values.dtype).nmant + 1
    least, most = -(2.0**digits) * encoding["signed"], 2.0**digits - 2.0 ** max(0, digits - significand)
    with np.errstate(over="ignore"):
        steps = np.fmin(np.fmax(values * values.dtype.type(1 / encoding["scale"]), least), most)
    whole = np.trunc(steps)
    return (whole + np.trunc(2 * (steps - whole))).astype(np.int64)  # Halves go away from zero.


def _encode_floats(sharers: Sequence[Encoding], words: np.ndarray, values: Sequence[np.ndarray]) -> np.ndarray:
    first, fraction = sharers[0], _low_bits(_FRACTION_BITS)
    offset = _exponent_offset(first)
    greatest = min(offset + _low_bits(first["exponent_bits"]), 2 * _EXPONENT_BIAS) << _FRACTION_BITS | fraction
    exponent, parts = np.zeros(words.shape, np.int64), []
    for encoding, value in zip(sharers, values):
        bits = value.view(np.int32).astype(np.int64)
        magnitude = np.minimum(bits & _low_bits(31), greatest) * (encoding["signed"] | (bits >= 0))
        dropped = _FRACTION_BITS - _digits(encoding) + encoding["shared"]
        rounded = np.minimum(magnitude + (1 << dropped >> 1), greatest)
        exponent = np.maximum(exponent, rounded >> _FRACTION_BITS)
        parts.append((encoding, bits < 0, magnitude if encoding["shared"] else rounded >> dropped))
    for encoding, is_negative, digits in parts:
        count = _digits(encoding)
        if encoding["shared"]:
            own = digits >> _FRACTION_BITS
            significand = digits & fraction | np.minimum(own, 1) << _FRACTION_BITS
            with_rounding_bit = significand >> np.minimum(exponent - own + _FRACTION_BITS - count, 31)
            digits = np.minimum(with_rounding_bit + 1 >> 1, _low_bits(count))
        digits = digits & _low_bits(count) | is_negative.astype(np.int64) << count
        words = _insert(words, encoding["bit"], encoding["bits"], digits * (exponent > offset))
    return _insert(words, first["exponent_bit"], first["exponent_bits"], np.maximum(exponent - offset, 0))
