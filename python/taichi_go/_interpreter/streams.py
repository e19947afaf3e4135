"""The random numbers of a launch: those that compiled code draws, as core/passes/source/random.go makes them."""

from collections.abc import Iterable

from taichi_go._dtypes import DataType, f16, f32, f64
from taichi_go._interpreter.arithmetic import BITS, FIT
from taichi_go._interpreter.values import Scalar

_GOLDEN_RATIO, _WORD = 0x9E3779B9, 0xFFFFFFFF
_SIGNIFICAND_BITS = {f16: 11, f32: 24, f64: 53}


def _scramble(x: int) -> int:
    x &= _WORD
    x = (x ^ x >> 16) * 0x7FEB352D & _WORD
    x = (x ^ x >> 15) * 0x846CA68B & _WORD
    return x ^ x >> 16


class Stream:
    """A counter and a key. The serial code has one, and so has each iteration of a parallel loop."""

    def __init__(self, counter: int, key: int) -> None:
        self._counter, self._key = counter & _WORD, key

    def _word(self) -> int:
        self._counter += _GOLDEN_RATIO
        return _scramble(_scramble(self._counter) + self._key)

    def of_loop(self) -> "Stream":
        """Draw what the streams of a parallel loop start from."""
        return Stream(self._word(), self._word())

    def of_iteration(self, indices: Iterable[int]) -> "Stream":
        """Return the stream of one iteration, given that of its loop."""
        counter, key = self._counter, self._key
        for index in indices:
            counter = _scramble(counter + index)
            key = (key ^ counter) * _GOLDEN_RATIO & _WORD
        return Stream(counter, key)

    def draw(self, dtype: DataType) -> Scalar:
        """Return a float from [0, 1), or any integer of its type."""
        bits, width = self._word(), 32
        if BITS[dtype] == 64:
            bits, width = bits << 32 | self._word(), 64
        if kept := _SIGNIFICAND_BITS.get(dtype):
            return Scalar(dtype, (bits >> width - kept) / (1 << kept))
        return Scalar(dtype, FIT[dtype](bits))
