"""The hook through which a tape sees what Python itself does to fields and ndarrays.

An owner is a scalar field or an ndarray. An index is one of its storage's, or None for all elements.
"""

import contextlib
import functools
import weakref
from collections.abc import Sequence
from typing import Any

import numpy as np

from taichi_go import _tracing
from taichi_go._matrix import Matrix, Vector, from_entries

Index = tuple[int, ...]
Guard = contextlib.AbstractContextManager[None]

_UNWATCHED = contextlib.nullcontext()
_NO_CELLS = np.empty(0, bool)  # C serves no truth values.


class Watcher:
    """Is told of each access. This one ignores them all."""

    def read(self, owner: Any, index: Index | None = None) -> None:
        """Python reads values."""

    def write(self, owners: Sequence[Any], index: Index | None = None) -> Guard:
        """Python stores values of its own, within the context that this returns."""
        return _UNWATCHED

    def copy(self, pairs: Sequence[tuple[Any, Any]]) -> Guard:
        """Each target gets the values of its source, within the context that this returns."""
        return _UNWATCHED

    def assign(self, target: Any, source: Any) -> Guard:
        """A whole field or ndarray gets the values of any array or tensor, within the context that this returns."""
        return _UNWATCHED

    def rearrange(self, what: str, owners: Sequence[Any]) -> None:
        """`what` is about to change the owners, in a way that has no derivative."""

    def consume(self, what: str, source: Any) -> None:
        """`what` computes from a field or an array, in a way that has no derivative."""


NOBODY = Watcher()
current = NOBODY

_served_in_c: "dict[int, weakref.ref[Any]]" = {}


def watch(watcher: Watcher) -> None:
    """Tell `watcher` of all that follows."""
    global current
    current = watcher
    while _served_in_c:
        if (cells := _served_in_c.popitem()[1]()) is not None:
            cells._bind_cells(_NO_CELLS)


def serve_in_c(cells: Any, view: np.ndarray, offset: Index = ()) -> None:
    """Let C serve the subscripts of a `_native.Cells`, unless a watcher must see them."""
    if current is NOBODY:
        key = id(cells)
        _served_in_c[key] = weakref.ref(cells, functools.partial(_served_in_c.pop, key))
        cells._bind_cells(view, offset)


def watched_element(element: Matrix, entries: Sequence[tuple[Any, Index]]) -> Matrix:
    """Return a live view like `element` that tells the watcher of its use. Each entry is an owner and an index."""
    view = object.__new__(_WatchedVector if element.ndim == 1 else _WatchedMatrix)
    view._element, view._places = element, entries
    return view


class _WatchedMatrix(Matrix):
    _is_live = True
    _element: Matrix
    _places: Sequence[tuple[Any, Index]]

    @property
    def _entries(self) -> np.ndarray:  # type: ignore[override]
        return self._element._entries

    def _picked(self, key: Any) -> list[tuple[Any, Index]]:
        numbers = np.arange(len(self._places)).reshape(self._entries.shape)[key]
        return [self._places[number] for number in np.ravel(numbers)]

    def _read(self, key: Any = ...) -> None:
        for owner, index in self._picked(key):
            current.read(owner, index)

    def _values(self) -> np.ndarray:
        self._read()
        return super()._values()

    def __iter__(self) -> Any:
        self._read()
        return super().__iter__()

    def __getitem__(self, key: Any) -> Any:
        value = self._element[key]
        if not _tracing.is_compiling():
            self._read(self._check_key(key))
        return value

    def _store(self, key: Any, value: Any) -> None:
        changed = from_entries(self._entries.copy())
        changed._store(key, value)  # `value` may be a watched element too, whose reading must come first.
        with contextlib.ExitStack() as guards:
            for owner, index in self._picked(key):
                guards.enter_context(current.write([owner], index))
            self._element._store(key, changed._entries[key])


class _WatchedVector(_WatchedMatrix, Vector):
    pass
