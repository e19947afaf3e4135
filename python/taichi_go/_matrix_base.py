"""What makes a Python-scope matrix a container of numbers: entries, subscripts, swizzles and operators."""

import itertools
import operator
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from taichi_go import _dtypes, _tracing
from taichi_go._errors import IndexCountError, TaichiRuntimeError, TaichiSyntaxError, TaichiTypeError

_SWIZZLE_ALPHABETS = ("xyzw", "rgba", "stpq")
_NUMBERS = (int, float, np.number, np.bool_)


def as_entries(value: Any) -> np.ndarray:
    """Return a number, a matrix, an array or nested sequences of those as an array, which may share memory."""
    if isinstance(value, MatrixBase):
        return value._values()
    try:
        return np.asarray(value)
    except ValueError:
        raise TaichiTypeError("the rows of a matrix must all have the same length") from None


def _elementwise(function: Callable[[Any, Any], Any], reflected: bool = False) -> Callable[[Any, Any], Any]:
    def method(self: "MatrixBase", other: Any) -> Any:
        if isinstance(other, _SEQUENCES):
            if not isinstance(other, MatrixBase) and _tracing.holds_proxy(other):
                return _tracing.apply(function, *((other, self) if reflected else (self, other)))
            # As in Taichi, a list of several matrices may be compared with one.
            is_comparison = function in (operator.eq, operator.ne) and not isinstance(other, MatrixBase)
            other = as_entries(other)
            if (other.shape[-self._entries.ndim :] if is_comparison else other.shape) not in ((), self._entries.shape):
                raise ShapeMismatchError(f"the shapes {self._entries.shape} and {other.shape} do not match")
        elif not isinstance(other, _NUMBERS):
            return NotImplemented
        values = self._values()
        return self._wrap(function(other, values) if reflected else function(values, other))

    return method


def _unary(function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda self: self._wrap(function(self._values()))


class ShapeMismatchError(TaichiTypeError, ValueError):
    """Two matrices do not fit together. Taichi raises either base, depending on the operation."""


class MatrixBase:
    """Entries in a NumPy array of one or two axes."""

    _entries: np.ndarray
    _is_live = False
    """Whether the entries are an element of a field or ndarray, so that writes go through to it."""

    # NumPy's scalars yield to this class in arithmetic, and its arrays do not.
    __array_priority__ = -1.0

    @staticmethod
    def _wrap(entries: np.ndarray) -> Any:
        raise NotImplementedError

    def _values(self) -> np.ndarray:
        """Return the entries for computing with. Those of a field are widened, as reading them one by one would."""
        entries = self._entries
        if not self._is_live or entries.dtype == np.uint64:
            return entries
        return entries.astype(np.float64 if entries.dtype.kind == "f" else np.int64)

    def _store(self, key: Any, value: Any) -> None:
        """Write entries. Every change goes through here."""
        entries = self._entries
        if type(value) is float and entries.dtype.kind == "f" or not (dtype := _dtypes.BY_NUMPY.get(entries.dtype)):
            entries[key] = value
        elif isinstance(value, _SEQUENCES):
            entries[key] = dtype._convert_array(as_entries(value))
        else:
            entries[key] = dtype._convert(value)

    @property
    def entries(self) -> np.ndarray:
        """The entries as a NumPy array, without a copy."""
        return self._entries

    @property
    def n(self) -> int:
        """The number of rows, or the length of a vector."""
        return self._entries.shape[0]

    @property
    def m(self) -> int:
        """The number of columns, which is 1 for a vector."""
        return self._entries.shape[1] if self._entries.ndim == 2 else 1

    @property
    def ndim(self) -> int:
        """1 for a vector and 2 for a matrix."""
        return self._entries.ndim

    def get_shape(self) -> tuple[int, ...]:
        """Return `(n,)` for a vector and `(n, m)` for a matrix."""
        return self._entries.shape

    def to_list(self) -> list[Any]:
        """Return the entries as a list, or a list of rows."""
        return self._entries.tolist()

    def to_numpy(self) -> np.ndarray:
        """Return a copy of the entries."""
        return np.array(self._values())

    def fill(self, val: Any) -> Any:
        """Set every entry to `val`."""
        self._store(..., val)
        return self

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self._entries if copy is False else self.to_numpy(), dtype)

    def __len__(self) -> int:
        return len(self._entries)

    def __iter__(self) -> Iterator[Any]:
        entries = self._entries
        return iter(entries if entries.ndim == 1 and not self._is_live else entries.tolist())

    def __bool__(self) -> bool:
        return True

    def __getitem__(self, key: Any) -> Any:
        entries = self._entries
        if type(key) is int and entries.ndim == 1:
            return entries.item(key) if self._is_live else entries[key]
        if _tracing.holds_proxy(key):
            return _tracing.apply(operator.getitem, self, key)
        found = self._values()[self._check_key(key)]
        if isinstance(found, np.ndarray):
            return self._wrap(found.copy())
        return found.item() if self._is_live else found

    def __setitem__(self, key: Any, value: Any) -> None:
        self._store(key if type(key) is int and self._entries.ndim == 1 else self._check_key(key), value)

    def __call__(self, *indices: int) -> Any:
        return self[indices]

    def _check_key(self, key: Any) -> tuple[Any, ...]:
        indices = tuple(key) if isinstance(key, tuple | list | MatrixBase) else (key,)
        if len(indices) != self._entries.ndim:
            kind = "a vector takes one index" if self._entries.ndim == 1 else "a matrix takes two indices"
            raise IndexCountError(f"{kind}, got {len(indices)}")
        return tuple(index if isinstance(index, slice) else operator.index(index) for index in indices)

    def __repr__(self) -> str:
        return str(self._values())

    def __format__(self, spec: str) -> str:
        if not spec:
            return str(self)
        return np.array2string(self._values(), formatter={"all": lambda entry: format(entry, spec)})

    __hash__ = object.__hash__
    __neg__ = _unary(operator.neg)
    __pos__ = _unary(np.copy)
    __abs__ = _unary(operator.abs)
    __invert__ = _unary(operator.invert)

    __eq__ = _elementwise(operator.eq)  # type: ignore[assignment]
    __ne__ = _elementwise(operator.ne)  # type: ignore[assignment]
    __lt__ = _elementwise(operator.lt)
    __le__ = _elementwise(operator.le)
    __gt__ = _elementwise(operator.gt)
    __ge__ = _elementwise(operator.ge)

    __add__, __radd__ = _elementwise(operator.add), _elementwise(operator.add, True)
    __sub__, __rsub__ = _elementwise(operator.sub), _elementwise(operator.sub, True)
    __mul__, __rmul__ = _elementwise(operator.mul), _elementwise(operator.mul, True)
    __truediv__, __rtruediv__ = _elementwise(operator.truediv), _elementwise(operator.truediv, True)
    __floordiv__, __rfloordiv__ = _elementwise(operator.floordiv), _elementwise(operator.floordiv, True)
    __mod__, __rmod__ = _elementwise(operator.mod), _elementwise(operator.mod, True)
    __pow__, __rpow__ = _elementwise(operator.pow), _elementwise(operator.pow, True)
    __lshift__, __rlshift__ = _elementwise(operator.lshift), _elementwise(operator.lshift, True)
    __rshift__, __rrshift__ = _elementwise(operator.rshift), _elementwise(operator.rshift, True)
    __and__, __rand__ = _elementwise(operator.and_), _elementwise(operator.and_, True)
    __or__, __ror__ = _elementwise(operator.or_), _elementwise(operator.or_, True)
    __xor__, __rxor__ = _elementwise(operator.xor), _elementwise(operator.xor, True)

    def __getattr__(self, name: str) -> Any:
        """Swizzles are descriptors, added below. This method lets type checkers accept them."""
        raise AttributeError(f"'{type(self).__name__}' object has no attribute '{name}'")

    if TYPE_CHECKING:

        def __setattr__(self, name: str, value: Any) -> None: ...


_SEQUENCES = (MatrixBase, list, tuple, np.ndarray)


class _Swizzle:
    """An attribute such as `x` or `zyx`, which stands for those entries of a vector."""

    __slots__ = ("name", "positions")

    def __init__(self, name: str, positions: tuple[int, ...]) -> None:
        self.name, self.positions = name, positions

    def __get__(self, vector: MatrixBase | None, owner: type | None = None) -> Any:
        if vector is None:
            return self
        key = self._key(vector)
        return vector[key] if type(key) is int else vector._wrap(vector._values()[key])

    def __set__(self, vector: MatrixBase, value: Any) -> None:
        key = self._key(vector)
        if isinstance(key, list) and as_entries(value).shape != (len(key),):
            raise TaichiRuntimeError(f".{self.name} takes {len(key)} values, got {value!r}")
        vector._store(key, value)

    def _key(self, vector: MatrixBase) -> int | list[int]:
        positions, shape = self.positions, vector._entries.shape
        last = positions[0] if len(positions) == 1 else max(positions)
        if len(shape) != 1 or shape[0] <= last:
            raise TaichiSyntaxError(f".{self.name} needs a vector of at least {last + 1} entries, got shape {shape}")
        return last if len(positions) == 1 else list(positions)


def _add_swizzles() -> None:
    for alphabet, length in itertools.product(_SWIZZLE_ALPHABETS, range(1, 5)):
        names = map("".join, itertools.product(alphabet, repeat=length))
        for name, positions in zip(names, itertools.product(range(4), repeat=length)):
            setattr(MatrixBase, name, _Swizzle(name, positions))


_add_swizzles()
