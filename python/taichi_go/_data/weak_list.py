"""A collection that holds its items weakly and that threads can share."""

import itertools
import weakref
from typing import Generic, TypeVar

_Item = TypeVar("_Item")


class WeakList(Generic[_Item]):
    """Unlike a `weakref.WeakSet`, it keeps order, and can be read while another thread adds to it."""

    def __init__(self) -> None:
        self._numbers = itertools.count()
        self._items: weakref.WeakValueDictionary[int, _Item] = weakref.WeakValueDictionary()

    def add(self, item: _Item) -> None:
        """Append an item."""
        self._items[next(self._numbers)] = item

    def snapshot(self) -> list[_Item]:
        """Return the items that are still alive, oldest first."""
        return [item for reference in self._items.valuerefs() if (item := reference()) is not None]
