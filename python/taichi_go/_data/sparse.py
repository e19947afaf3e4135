"""Python scope's way into sparse trees. Nothing else in this package knows how they are stored."""

from typing import TYPE_CHECKING

from taichi_go._errors import UnsupportedError

if TYPE_CHECKING:
    from taichi_go._data.snode import SNode
    from taichi_go._data.storage import Storage


def open_storage(leaf: "SNode") -> "Storage":
    """Return the storage of a scalar field that has a pointer, bitmasked or dynamic node above it."""
    raise UnsupportedError("fields under pointer, bitmasked and dynamic SNodes are not supported")


def deactivate_all(snode: "SNode") -> None:
    """Deactivate every cell of `snode` and of the nodes below it, at least one of which is sparse."""
    raise UnsupportedError("pointer, bitmasked and dynamic SNodes are not supported")
