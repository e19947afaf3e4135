"""Which fields and arrays the launches on a tape have used."""

from collections.abc import Hashable, Iterator
from typing import Any

from taichi_go import _data
from taichi_go._launch.observers import Launch
from taichi_go._struct import ArgPack, members_of
from taichi_go.types import ArgPackType, NdarrayType

_MOST_PENDING = 4096


def key_of(owner: Any) -> Hashable:
    """Return what stands for a scalar field or an array in a `Usage`."""
    return owner.snode._node if isinstance(owner, _data.ScalarField) else id(owner)


def is_differentiable(owner: Any) -> bool:
    """Tell whether a scalar field, an ndarray or a tensor has a gradient."""
    if isinstance(owner, _data.ScalarField | _data.Ndarray):
        return owner._placed_derivative("grad") is not None
    return bool(getattr(owner, "requires_grad", False))


def used_by(launch: Launch) -> list[Any]:
    """Return the scalar fields and the arrays of a launch."""
    fields = [node.field() for node in launch.instance().places]
    annotations = [parameter.annotation for parameter in launch.kernel._signature.parameters]
    used = [field for field in fields if field is not None]
    for array in (*_arrays(annotations, launch.arguments), *launch.found.values()):
        used += array._scalars() if isinstance(array, _data.StructNdarray) else [array]
    return used


def _arrays(annotations: Any, arguments: Any) -> Iterator[Any]:
    for annotation, argument in zip(annotations, arguments):
        if isinstance(annotation, NdarrayType):
            yield argument
        elif isinstance(annotation, ArgPackType) and isinstance(argument, ArgPack):
            members = members_of(argument)
            yield from _arrays(annotation.members.values(), [members[name] for name in annotation.members])


class Usage:
    """Looks into a launch only when asked, which on most tapes is never."""

    def __init__(self) -> None:
        self._pending: list[Launch] = []
        self._used: dict[Hashable, Any] = {}

    def add_launch(self, launch: Launch) -> None:
        self._pending.append(launch)
        if len(self._pending) > _MOST_PENDING:
            self._resolve_until(None)

    def add(self, owner: Any) -> None:
        self._used[key_of(owner)] = owner

    def __contains__(self, owner: Any) -> bool:
        return self._resolve_until(key_of(owner))

    def _resolve_until(self, key: Hashable) -> bool:
        while key not in self._used and self._pending:
            for owner in used_by(self._pending.pop()):
                self.add(owner)
        return key in self._used
