"""A kernel's run-time values: scalars, and vectors and matrices of them.

As in the transformer, a variable or an element is a place, which is read only when its value is wanted. Any other
Python object is known while compiling, and keeps to Python's rules until it meets one of these.
"""

import functools
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from taichi_go import _dtypes, _tracing, _warnings
from taichi_go._dtypes import DataType, u1
from taichi_go._errors import TaichiAssertionError, TaichiIndexError, TaichiSyntaxError, TaichiTypeError
from taichi_go._interpreter import arithmetic
from taichi_go._interpreter.arithmetic import FIT, FLOATS, promote
from taichi_go._interpreter.state import state
from taichi_go._matrix import Matrix

_ARITHMETIC = "add sub mul truediv floordiv mod pow lshift rshift and_ or_ xor matmul".split()
_COMPARISONS = {name: getattr(operator, name) for name in "eq ne lt le gt ge".split()}
OPERATORS = (*_ARITHMETIC, *_COMPARISONS)


class Operand:
    """What the operators apply to. Those with two operands are added below."""

    __slots__ = ()
    __hash__ = object.__hash__

    def __init_subclass__(cls) -> None:
        _tracing.count_as_proxy(cls)

    if TYPE_CHECKING:
        __add__ = __sub__ = __mul__ = __truediv__ = __rtruediv__ = _tracing.Proxy.__add__

    def __pos__(self) -> Any:
        return each(self, scalar)

    def __neg__(self) -> Any:
        return each(self, lambda x: Scalar(x.dtype, FIT[x.dtype](-x.value)))

    def __abs__(self) -> Any:
        return each(self, lambda x: Scalar(x.dtype, FIT[x.dtype](abs(x.value))))

    def __invert__(self) -> Any:
        return each(self, lambda x: Scalar(x.dtype, FIT[x.dtype](~x.value)))

    def __divmod__(self, other: Any) -> tuple[Any, Any]:
        return binary("floordiv", self, other), binary("mod", self, other)

    def __rdivmod__(self, other: Any) -> tuple[Any, Any]:
        return binary("floordiv", other, self), binary("mod", other, self)

    __array_ufunc__ = _tracing.Proxy.__array_ufunc__


class Bulk(Operand):
    """The base of `arrays.Array`, by which operators know one. Beside a vector or a matrix it counts as one."""

    @staticmethod
    def mapped(function: Callable[..., Any], operands: Sequence[Any]) -> Any:
        """Return the array of what a function of scalars gives at each position."""
        raise NotImplementedError

    def __iter__(self) -> Iterator[Any]:
        raise NotImplementedError


_SEQUENCES = (list, tuple, Matrix, np.ndarray, Bulk)


class Value(Operand):
    """What scalars and tensors have in common."""

    __slots__ = ()
    dtype: DataType
    shape: tuple[int, ...]

    @property
    def ndim(self) -> int:
        return len(self.shape)

    def get_shape(self) -> tuple[int, ...]:
        return self.shape

    def element_type(self) -> DataType:
        return self.dtype

    def is_tensor(self) -> bool:
        return bool(self.shape)

    def cast(self, dtype: Any) -> Any:
        return cast(self, _dtypes.resolve(dtype))

    def __str__(self) -> str:
        return format(self, "")

    __floor__, __ceil__ = _tracing.Proxy.__floor__, _tracing.Proxy.__ceil__
    __round__, __trunc__ = _tracing.Proxy.__round__, _tracing.Proxy.__trunc__


class Scalar(Value):
    """A number of a type. `value` is a Python int or float."""

    __slots__ = ("dtype", "value")
    shape = ()

    def __init__(self, dtype: DataType, value: Any) -> None:
        self.dtype, self.value = dtype, value

    def put(self, number: Any) -> None:
        """Store a number of this type."""
        raise TaichiSyntaxError(
            "Only a variable or an element of a field or an array can be changed. This is a computed value or a "
            "kernel's parameter: copy it to a variable first."
        )

    def __bool__(self) -> bool:
        return bool(self.value)

    def __int__(self) -> int:
        return int(self.value)

    def __float__(self) -> float:
        return float(self.value)

    def __index__(self) -> int:
        if self.dtype in FLOATS:
            raise TaichiTypeError(f"An index must be an integer, but this is an {self.dtype}. Use int().")
        return self.value

    def __format__(self, spec: str) -> str:
        return arithmetic.printed(self.value, self.dtype, spec)

    def __repr__(self) -> str:
        return f"{self.dtype}({self._digits()})"

    def _digits(self) -> str:
        with np.errstate(all="ignore"):
            return str(self.dtype.numpy.type(self.value) if self.dtype in FLOATS else self.value)


class Variable(Scalar):
    """A local variable."""

    __slots__ = ()

    def put(self, number: Any) -> None:
        if not state.is_dry:
            self.value = number


class Nowhere(Scalar):
    """The place that an index out of range finds."""

    __slots__ = ("_index", "_name")

    def __init__(self, dtype: DataType, name: str, index: str = "an index") -> None:
        self.dtype, self._name, self._index = dtype, name, index

    @property
    def value(self) -> Any:  # type: ignore[override]
        self.put(0)
        return 0.0 if self.dtype in FLOATS else 0

    def put(self, number: Any) -> None:
        if state.checks_bounds and not state.is_dry:
            raise TaichiAssertionError(f"{self._index} is out of bounds for {self._name}")
        if not state.is_dry:
            _warnings.warn(
                f"an index is out of range for {self._name}: such a read gives 0, and such a write is dropped"
            )


class Tensor(Value):
    """A vector or a matrix, with its entries row by row."""

    __slots__ = ("entries", "shape")
    entries: list[Scalar]
    methods: dict[str, Callable[..., Any]] = {}
    """`matrices` provides these."""

    def __init__(self, shape: tuple[int, ...], entries: list[Any]) -> None:
        object.__setattr__(self, "shape", shape)
        object.__setattr__(self, "entries", entries)

    @property
    def dtype(self) -> DataType:  # type: ignore[override]
        return self.entries[0].dtype if self.entries else _dtypes.i32

    @property
    def n(self) -> int:
        return self.shape[0]

    @property
    def m(self) -> int:
        return self.shape[1] if len(self.shape) == 2 else 1

    def __len__(self) -> int:
        return self.shape[0]

    def __iter__(self) -> Iterator[Any]:
        if len(self.shape) == 1:
            return iter(self.entries)
        return (Tensor((self.m,), self.entries[k * self.m : (k + 1) * self.m]) for k in range(self.n))

    def __getitem__(self, key: Any) -> Any:
        if type(key) is int and len(self.shape) == 1 and 0 <= key < self.shape[0]:
            return self.entries[key]
        keys = flatten(key)
        if len(keys) != len(self.shape):
            raise TaichiIndexError(f"A value of shape {self.shape} takes {len(self.shape)} indices, not {len(keys)}.")
        shape, offsets = [], [0]
        for part, extent in zip(keys, self.shape):
            if isinstance(part, slice):
                shape.append(len(positions := range(extent)[part]))
            else:
                position = as_index(part) if isinstance(part, Scalar) else range(extent)[part]
                if state.checks_bounds and not 0 <= position < extent:
                    return Nowhere(self.dtype, f"a value of shape {self.shape}", f"index {position}")
                positions = range(position, position + 1)
            offsets = [offset * extent + position for offset in offsets for position in positions]
        found = [
            self.entries[k] if 0 <= k < len(self.entries) else Nowhere(self.dtype, "a vector or matrix")
            for k in offsets
        ]
        return Tensor(tuple(shape), found) if shape else found[0]

    def __setitem__(self, key: Any, value: Any) -> None:
        store_numbers(self[key], running(value))

    def __getattr__(self, name: str) -> Any:
        if name in self.methods:
            return functools.partial(self.methods[name], self)
        for letters in ("xyzw", "rgba", "stpq"):
            if 0 < len(name) <= 4 and not name.strip(letters[: self.n]) and self.m == 1:
                picked = [self.entries[letters.index(letter)] for letter in name]
                return picked[0] if len(picked) == 1 else vector(picked)
        raise AttributeError(f"There is no attribute {name!r} on a value of shape {self.shape}.")

    def __setattr__(self, name: str, value: Any) -> None:
        store_numbers(getattr(self, name), running(value))

    def __bool__(self) -> bool:
        raise TaichiTypeError("A condition must be a scalar. Use any() or all(), or ti.select.")

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        return np.array([entry.value for entry in self.entries], dtype or self.dtype.numpy).reshape(self.shape)

    def __format__(self, spec: str) -> str:
        return f"[{', '.join(format(part, spec) for part in self)}]"

    def __repr__(self) -> str:
        return f"{self.dtype}({self._digits()})"

    def _digits(self) -> str:
        return f"[{', '.join(part._digits() for part in self)}]"


def vector(entries: Sequence[Any]) -> Tensor:
    """Return a vector of entries as they are."""
    return Tensor((len(entries),), list(entries))


def is_scalar(value: Any) -> bool:
    """Tell whether something is one number, of Python's or of the kernel's."""
    if isinstance(value, Scalar | int | float):
        return True
    return isinstance(value, np.generic | np.ndarray) and not value.ndim and value.dtype.kind in "biuf"


def is_numeric(value: Any) -> bool:
    """Tell whether something is a number, a vector or a matrix."""
    return isinstance(value, Value | Matrix) or is_scalar(value)


def scalar(value: Any) -> Scalar:
    """Return a scalar that no store changes. A Python number becomes one of the default type."""
    if type(value) is Scalar:
        return value
    if isinstance(value, Scalar):
        return Scalar(value.dtype, value.value)
    if not is_scalar(value):
        raise TaichiTypeError(f"Expected a scalar, but this is {value!r}.")
    if isinstance(value, np.generic | np.ndarray):
        value = value.item()
    if isinstance(value, bool):
        return Scalar(u1, int(value))
    if isinstance(value, float):
        dtype = _dtypes.in_force.defaults[_dtypes.Default.FLOAT]
        return Scalar(dtype, FIT[dtype](value))
    dtype = _dtypes.in_force.defaults[_dtypes.Default.INT]
    if FIT[dtype](value) != value:
        raise TaichiTypeError(f"The integer {value} does not fit the default integer type, {dtype}.")
    return Scalar(dtype, int(value))


def convert(value: Any, dtype: DataType) -> Scalar:
    """Cast a scalar. A Python int need not fit the default type if it fits this one."""
    if isinstance(value, int | np.integer) and (dtype in FLOATS or FIT[dtype](int(value)) == value):
        return Scalar(dtype, FIT[dtype](float(value) if dtype in FLOATS else int(value)))
    value = scalar(value)
    return value if value.dtype is dtype else Scalar(dtype, arithmetic.cast(value.value, value.dtype, dtype))


def exactly(dtype: DataType, value: Any) -> Scalar:
    """`ti.f64(0.1)`: a Python float keeps its digits, and anything else is cast."""
    return Scalar(dtype, FIT[dtype](value)) if isinstance(value, float) and dtype in FLOATS else convert(value, dtype)


def as_index(value: Any) -> int:
    """Return an integer as the i32 that an index is."""
    return FIT[_dtypes.i32](operator.index(value))


def flatten(value: Any) -> list[Any]:
    """Return the scalars in a value, however they are grouped in matrices and lists."""
    if isinstance(value, Tensor):
        return value.entries
    if isinstance(value, _SEQUENCES) and not is_scalar(value):
        return [leaf for item in value for leaf in flatten(item)]
    return [value]


def nested(value: Any) -> Tensor:
    """Read a list of scalars as a vector and a list of rows as a matrix, with the entries as they are."""
    if isinstance(value, Tensor):
        return value
    if not isinstance(value, _SEQUENCES):
        raise TaichiTypeError(f"Expected a vector, a matrix or a list, but this is {value!r}.")
    rows = list(value)
    if all(map(is_scalar, rows)):
        return vector(rows)
    entries = flatten(rows)
    if not all(hasattr(row, "__len__") and len(row) * len(rows) == len(entries) for row in rows):
        raise TaichiTypeError("The rows of a matrix must be equally long lists or vectors of scalars.")
    return Tensor((len(rows), len(rows[0])), entries)


def running(value: Any) -> Any:
    """Return a scalar, or a tensor of one type, that no store changes."""
    if isinstance(value, Scalar) or is_scalar(value):
        return scalar(value)
    tensor = nested(value)
    entries = [scalar(int(entry) if isinstance(entry, bool | np.bool_) else entry) for entry in tensor.entries]
    if len(types := {entry.dtype for entry in entries}) > 1:
        common = functools.reduce(promote, types)
        entries = [convert(entry, common) for entry in entries]
    return Tensor(tensor.shape, entries)


def each(value: Any, function: Callable[[Scalar], Any]) -> Any:
    """Apply a function to a scalar, or to each entry of a tensor or an array."""
    if isinstance(value, Bulk):
        return value.mapped(function, [value])
    value = running(value)
    return Tensor(value.shape, [function(entry) for entry in value.entries]) if value.shape else function(value)


def cast(value: Any, dtype: DataType) -> Any:
    """Convert a scalar, or each entry of a tensor or a list."""
    if is_scalar(value):
        return convert(value, dtype)
    if isinstance(value, Bulk):
        return each(value, lambda entry: convert(entry, dtype))
    tensor = nested(value)
    return Tensor(tensor.shape, [convert(entry, dtype) for entry in tensor.entries])


def elementwise(function: Callable[..., Any], *operands: Any) -> Any:
    """Apply a function to scalars, or to each position of tensors of one shape, among which scalars are repeated."""
    arrays = [operand for operand in operands if isinstance(operand, Bulk)]
    if arrays and not any(isinstance(operand, Tensor | Matrix) for operand in operands):
        return arrays[0].mapped(function, operands)
    values = [running(operand) for operand in operands]
    shapes = {value.shape for value in values} - {()}
    if not shapes:
        return function(*values)
    if len(shapes) > 1:
        raise TaichiTypeError(f"The shapes {' and '.join(map(str, shapes))} cannot be combined element by element.")
    (shape,) = shapes
    count = next(len(value.entries) for value in values if value.shape)
    return Tensor(shape, list(map(function, *(value.entries if value.shape else [value] * count for value in values))))


def made(dtype: DataType, number: Any, name: str, *operands: Any) -> Scalar:
    """Return the result of an operation, fitted to its type, and look at it for `check_nan`."""
    if number != number and state.checks_nan and not state.is_dry and all(each == each for each in operands):
        raise FloatingPointError(f"This made a NaN from {name}({', '.join(f'{each:g}' for each in operands)}).")
    return Scalar(dtype, FIT[dtype](number))


def as_float(x: Scalar) -> Scalar:
    """Convert an integer to the default float."""
    return x if x.dtype in FLOATS else convert(x, _dtypes.resolve(float))


def _combine(name: str, x: Scalar, y: Scalar) -> Scalar:
    if name == "truediv":
        x, y = as_float(x), as_float(y)
    elif name == "pow" and y.dtype not in FLOATS:
        return Scalar(x.dtype, arithmetic.integer_power(x.value, y.value, x.dtype))
    elif name in ("lshift", "rshift") and y.dtype not in FLOATS:
        y = convert(y, x.dtype)
    dtype = x.dtype
    if y.dtype is not dtype:
        dtype = promote(dtype, y.dtype)
        x, y = convert(x, dtype), convert(y, dtype)
    if name in _COMPARISONS:
        return Scalar(u1, int(_COMPARISONS[name](x.value, y.value)))
    function = (arithmetic.ON_FLOATS if dtype in FLOATS else arithmetic.ON_INTEGERS).get(name)
    if function is None:
        raise TaichiTypeError(f"The operator {name.rstrip('_')} does not apply to an {dtype}.")
    return made(dtype, function(x.value, y.value, dtype), name, x.value, y.value)


def binary(name: str, a: Any, b: Any) -> Any:
    """Apply an operator, named as in `operator`, by the kernel's rules."""
    if isinstance(a, Scalar) and isinstance(b, Scalar | int | float):
        return _combine(name, scalar(a), scalar(b))
    if name == "matmul":
        return Tensor.methods["_product"](running(a), b)
    return elementwise(functools.partial(_combine, name), a, b)


def store_numbers(target: Any, value: Any) -> None:
    """Assign to a scalar or a tensor a value that holds no place."""
    if not target.shape:
        target.put(convert(value, target.dtype).value)
        return
    for place, entry in zip(target.entries, conform(value, target)):
        place.put(convert(entry, place.dtype).value)


def conform(value: Any, target: Tensor) -> list[Any]:
    """Return an entry for each of a tensor's: a scalar is repeated."""
    if is_scalar(value):
        return [value] * len(target.entries)
    if (tensor := nested(value)).shape != target.shape:
        if isinstance(value, Bulk):
            raise ValueError(f"the lengths differ: the shape {tensor.shape} meets {target.shape}")
        raise TaichiTypeError(f"Cannot assign a value of shape {tensor.shape} to one of shape {target.shape}.")
    return tensor.entries


def _is_operand(other: Any) -> bool:
    return isinstance(other, Value | int | float | np.generic) or isinstance(other, _SEQUENCES)


def _add_operator(name: str) -> None:
    stem = name.rstrip("_")
    setattr(Operand, f"__{stem}__", lambda a, b: binary(name, a, b) if _is_operand(b) else NotImplemented)
    if name not in _COMPARISONS:
        setattr(Operand, f"__r{stem}__", lambda b, a: binary(name, a, b) if _is_operand(a) else NotImplemented)


for _name in OPERATORS:
    _add_operator(_name)
