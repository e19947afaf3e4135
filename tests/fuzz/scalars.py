"""The language's scalar types, and what each operation gives. Values are Python ints and floats."""

import math
import operator
import struct
from dataclasses import dataclass
from fractions import Fraction

import numpy as np


class Undefined(Exception):
    """The program is ill-formed, or the language allows it more than one result."""


class Stopped(Exception):
    """The launch ends here. The argument names the error that it must raise."""


class SomeInteger:
    """What a float outside an integer type converts to. All that is known is that it is the same each time."""

    def __init__(self, conversion):
        self._conversion = conversion

    def __eq__(self, other):
        return getattr(other, "_conversion", None) == self._conversion or self._refuse()

    def __hash__(self):
        return hash(self._conversion)

    def _refuse(self, *_):
        raise Undefined("a float outside the range of an integer")


for _name in "add sub mul floordiv mod and or xor lshift rshift".split():
    setattr(SomeInteger, f"__{_name}__", SomeInteger._refuse)
    setattr(SomeInteger, f"__r{_name}__", SomeInteger._refuse)
for _name in "lt le gt ge neg abs invert bool int index float".split():
    setattr(SomeInteger, f"__{_name}__", SomeInteger._refuse)


@dataclass(frozen=True, eq=False)
class Scalar:
    name: str

    def __post_init__(self):
        bits, signed = int(self.name[1:]), self.name[0] != "u"
        low = -(1 << bits - 1) if signed else 0
        vars(self).update(bits=bits, signed=signed, is_float=self.name[0] == "f", low=low, high=low + (1 << bits) - 1)

    def __str__(self):
        return f"ti.{self.name}"

    @property
    def numpy(self):
        return np.dtype(bool if self is U1 else f"{self.name[0]}{self.bits // 8}")

    @property
    def precision(self):
        return {16: 11, 32: 24, 64: 53}[self.bits]


TYPES = {name: Scalar(name) for name in "u1 i8 i16 i32 i64 u8 u16 u32 u64 f16 f32 f64".split()}
U1, I32, F16, F32, F64 = (TYPES[name] for name in ("u1", "i32", "f16", "f32", "f64"))

COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
COMPARISONS |= {"==": operator.eq, "!=": operator.ne}
_BITWISE = {"&": operator.and_, "|": operator.or_, "^": operator.xor}
_RING = {"+": operator.add, "-": operator.sub, "*": operator.mul}


def require(condition, reason):
    if not condition:
        raise Undefined(reason)


def promote(left, right):
    require(left is right or U1 not in (left, right), "u1 mixed with another type")
    return max(left, right, key=lambda t: (t.is_float, t.bits, not t.signed))


class Arithmetic:
    """Makes the function for each operation on each type.

    With `portable`, whatever Taichi leaves open is undefined. With `fast_math`, which may change last bits, floats
    may be compared and converted freely, but sums, products and quotients must come out the same in any grouping.
    """

    def __init__(self, portable, fast_math):
        self._portable, self._fast_math = portable, fast_math

    def fit(self, dtype):
        """Wraps or rounds an exact result."""
        if not dtype.is_float:
            low, mask = dtype.low, (1 << dtype.bits) - 1
            return lambda x: ((x - low) & mask) + low
        packer = struct.Struct({16: "e", 32: "f", 64: "d"}[dtype.bits])
        pack, unpack, portable = packer.pack, packer.unpack, self._portable
        least = 0.0 if dtype is F16 else float(np.finfo(dtype.numpy).tiny)

        def rounded(x):
            try:
                (y,) = unpack(pack(x))
            except OverflowError:
                y = math.copysign(math.inf, x)
            if not least < abs(y) < math.inf and x != 0:
                require(not abs(y) <= least or dtype is F16, "a denormal, which kernels flush")
                require(not portable, "infinity or NaN")
            return y

        return rounded

    def cast(self, source, target):
        fit = self.fit(target)
        if target is U1:
            require(not source.is_float, "a float as a truth value")
            return lambda x: int(x != 0)
        if source.is_float and not target.is_float:

            def truncate(x):
                if target.low - 1 < x < target.high + 1:
                    return int(x)
                require(not self._portable, "a float outside the range of an integer")
                return SomeInteger((source, target, repr(x)))

            return truncate
        if source is F64 and target is F16:

            def narrow(x, single=self.fit(F32)):
                require(x != x or fit(x) == fit(single(x)), "f64 to f16 may round twice")
                return fit(x)

            return narrow
        if target.is_float and not source.is_float:
            return lambda x: fit(float(x if target is F64 or abs(x) < 1 << 53 else _round_to_odd(x)))
        return fit

    def bit_cast(self, source, target):
        require(source.bits == target.bits > 1 and not target.is_float, "an unsupported bit_cast")
        if not source.is_float:
            return self.fit(target)

        def bits(x):
            require(x == x and x != 0, "the bits of a NaN, or the sign of a zero")
            return np.array(x, source.numpy).view(target.numpy).item()

        return bits

    def unary(self, name, dtype):
        fit = self.fit(dtype)
        if name in ("-", "abs"):
            require(dtype.signed, f"{name} of an unsigned value")

            def absolute(x):
                require(not self._portable or dtype.is_float or x != dtype.low, "an abs that overflows")
                return fit(abs(x))

            return (lambda x: fit(-x)) if name == "-" else absolute
        if name == "~":
            require(not dtype.is_float and dtype is not U1, "~ of a float or a u1")
            return lambda x: fit(~x)
        require(dtype.is_float, f"{name} of an integer")
        if name == "sqrt":
            require(not self._fast_math, "sqrt under fast_math")
            return lambda x: fit(math.sqrt(x) if x >= 0 else math.nan)
        whole = ROUNDINGS[name]
        return lambda x: float(whole(x)) if math.isfinite(x) else x

    def binary(self, name, dtype):
        fit = self.fit(dtype)
        if name in _BITWISE:
            require(not dtype.is_float, f"{name} of floats")
            return _BITWISE[name]
        require(dtype is not U1, "arithmetic on u1")
        if name in _RING:
            exact = _RING[name]
            if dtype.is_float and self._fast_math:
                # An infinite factor would show in a * x + b * x, where x may be taken out.
                operand = _finite_factor if name == "*" else _regroupable
                return lambda a, b: _regroupable(exact(operand(a), operand(b)))
            return lambda a, b: fit(exact(a, b))
        if name in ("min", "max"):
            pick = min if name == "min" else max
            return (lambda a, b: b if a != a else a if b != b else pick(a, b)) if dtype.is_float else pick
        return self._float_division(name, dtype) if dtype.is_float else self._division_or_shift(name, dtype)

    def _float_division(self, name, dtype):
        require(name in ("/", "//", "%"), f"{name} of floats")
        fit, floor = self.fit(dtype), self.unary("floor", dtype)

        def divide(a, b):
            require(b != 0, "the sign of a zero divisor")
            return fit(a / b)

        def whole_quotient(a, b):
            quotient = divide(a, b)
            require(is_exact_quotient(a, b, quotient), "a quotient whose last bits may change")
            return quotient

        def floor_divide(a, b):
            # A quotient of small whole numbers is whole, or too far from it for last bits to matter.
            return floor(divide(_regroupable(a), _regroupable(b)) if self._fast_math else divide(a, b))

        if name == "/":
            return whole_quotient if self._fast_math else divide
        if name == "//":
            return floor_divide
        minus, times = self.binary("-", dtype), self.binary("*", dtype)
        return lambda a, b: minus(a, times(b, floor_divide(a, b)))

    def _division_or_shift(self, name, dtype):
        fit, mask = self.fit(dtype), (1 << dtype.bits) - 1
        shifts = {"<<": operator.lshift, ">>": operator.rshift, "bit_shr": lambda a, b: (a & mask) >> b}
        divisions = {"//": operator.floordiv, "%": operator.mod, "raw_div": _truncating_quotient}
        divisions["raw_mod"] = lambda a, b: a - b * _truncating_quotient(a, b)
        exact = (shifts | divisions)[name]

        def shift(a, b):
            require(0 <= b < dtype.bits, "an oversized shift")
            return fit(exact(a, b))

        def divide(a, b):
            if b == 0:
                require(not self._portable, "division by zero")
                raise Stopped("ZeroDivisionError")
            require(not (self._portable and b == -1 and a == dtype.low), "a quotient that overflows")
            return fit(exact(a, b))

        return shift if name in shifts else divide


def is_exact_quotient(a, b, quotient):
    """Whether `fast_math` must give this very quotient: it is whole, or an operand is no finite number."""
    if not (math.isfinite(a) and math.isfinite(b)):
        return True
    return quotient % 1 == 0 and Fraction(quotient) * Fraction(b) == a


def _regroupable(x):
    if not (x % 1 == 0 and -65536 < x < 65536) and math.isfinite(x):
        raise Undefined("a float that reassociation could change")
    return x


def _finite_factor(x):
    require(not math.isinf(x), "an infinite factor")
    return _regroupable(x)


def _truncating_quotient(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def _round_half_away(x):
    whole = math.trunc(x)
    return whole + (0 if abs(x - whole) < 0.5 else 1 if x > 0 else -1)


ROUNDINGS = {"floor": math.floor, "ceil": math.ceil, "round": _round_half_away}


def _round_to_odd(x):
    """Shortens an integer so that passing through a double does not round it twice."""
    drop = abs(x).bit_length() - 50
    kept = abs(x) >> drop | (abs(x) % (1 << drop) != 0)
    return math.copysign(kept << drop, x)
