"""The numbers that `ti.random` gives under the seed 0: a hash of the launch, the iteration and a counter."""

_GOLDEN_32, _GOLDEN_64 = 0x9E3779B9, 0x9E3779B97F4A7C15
_MASK_32, _MASK_64 = (1 << 32) - 1, (1 << 64) - 1


class Stream:
    def __init__(self, counter, key):
        self._counter, self._key = counter, key

    @classmethod
    def of_launch(cls, number):
        """The stream of the serial code. Launches that may draw are numbered from 1."""
        bits = _splitmix(number * _GOLDEN_64 & _MASK_64)
        return cls(bits & _MASK_32, bits >> 32)

    def split(self):
        """For a parallel loop: a function from the indices of an iteration to its stream."""
        first_counter, first_key = self._word(), self._word()

        def stream_of(indices):
            counter, key = first_counter, first_key
            for index in indices:
                counter = _lowbias(counter + index)
                key = (key ^ counter) * _GOLDEN_32 & _MASK_32
            return Stream(counter, key)

        return stream_of

    def draw(self, dtype):
        bits, width = (self._word() << 32 | self._word(), 64) if dtype.bits == 64 else (self._word(), 32)
        if dtype.is_float:
            return (bits >> width - dtype.precision) / (1 << dtype.precision)
        return (bits - dtype.low) % (1 << dtype.bits) + dtype.low

    def _word(self):
        self._counter += _GOLDEN_32
        return _lowbias(_lowbias(self._counter) + self._key)


def _splitmix(x):
    """The finaliser of SplitMix64."""
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9 & _MASK_64
    x = (x ^ x >> 27) * 0x94D049BB133111EB & _MASK_64
    return x ^ x >> 31


def _lowbias(x):
    """Chris Wellons's lowbias32."""
    x &= _MASK_32
    x = (x ^ x >> 16) * 0x7FEB352D & _MASK_32
    x = (x ^ x >> 15) * 0x846CA68B & _MASK_32
    return x ^ x >> 16
