"""Ndarrays that a kernel reaches through Python, as `self.cells`, and not as arguments.

Each becomes a parameter after the kernel's own. The way to it is followed again at every launch, so an object may swap
or replace its ndarrays.
"""

import operator
import threading
import weakref
from collections.abc import Callable
from typing import Any, NamedTuple

from taichi_go._data import Ndarray, StructNdarray
from taichi_go._errors import TaichiTypeError
from taichi_go._frontend.signature import ArraySpec, RecordSpec

_CONTAINERS = (list, tuple, dict)


class _Pins(threading.local):
    found: "dict[Any, Any] | None" = None
    """What each path has led to in the launch that is being recorded or replayed."""


pins = _Pins()


class Path(NamedTuple):
    """Attributes and subscripts that lead from a data-oriented object to a value."""

    root: Callable[[], Any]
    root_id: int
    steps: tuple[tuple[Callable[[Any, Any], Any], Any], ...] = ()

    def then(self, operation: Callable[[Any, Any], Any], key: Any) -> "Path":
        """Return the path that is one step longer."""
        return self._replace(steps=(*self.steps, (operation, key)))

    def follow(self, _argument: Any = None) -> Any:
        """Return what lies at the end now, or None if that is nothing. A pattern calls it with an argument."""
        found = pins.found
        if found is not None and self[1:] in found:
            return found[self[1:]]
        value = self.root()
        try:
            for operation, key in self.steps:
                value = operation(value, key)
        except (AttributeError, LookupError, TypeError):
            return None
        if found is not None:
            found[self[1:]] = value
        return value

    def __str__(self) -> str:
        return "self" + "".join(f".{key}" if step is getattr else f"[{key!r}]" for step, key in self.steps)


class Held:
    """An ndarray, as one path leads to it while a kernel compiles. Without a path only Python can use it."""

    def __init__(self, path: Path | None, array: Any) -> None:
        self.path = path
        self.array = array
        self.is_inspected = False
        """Whether Python has had it, and so may have made its shape a constant of the kernel."""

    def parameter(self) -> "HeldParameter":
        """Return what a compiled kernel keeps, which is not the ndarray."""
        if self.path is None:
            raise TaichiTypeError(
                "A kernel can use an ndarray that is its argument, or that a @ti.data_oriented object holds in an "
                "attribute. Pass this one as an argument, or make it a field."
            )
        return HeldParameter(self.path, _spec_of(self.array), self.array.shape if self.is_inspected else None)


class HeldParameter(NamedTuple):
    """How to find a kernel's hidden argument, and what it must be like for the code to suit it."""

    path: Path
    spec: ArraySpec | RecordSpec
    shape: tuple[int, ...] | None

    def suits(self, array: Any) -> bool:
        """Tell whether the kernel's code serves for `array`."""
        is_array = isinstance(array, Ndarray | StructNdarray)
        return is_array and _spec_of(array) == self.spec and self.shape in (None, array.shape)


def _spec_of(array: Any) -> ArraySpec | RecordSpec:
    if isinstance(array, StructNdarray):
        members = tuple([(name, _spec_of(member)) for name, member in array._members.items()])
        return RecordSpec(members, tuple(array._type.methods.items()))
    return ArraySpec(array.dtype, array.element_shape, len(array.shape), array.grad is not None, "unsafe")


class Paths:
    """The latest way by which one compilation has come to each object."""

    def __init__(self) -> None:
        self._latest: dict[int, tuple[Path, Any]] = {}  # with the object, so that its id stays its own
        self._held: dict[Any, Held] = {}

    def note_attribute(self, owner: Any, name: str, value: Any) -> None:
        """Remember that `value` is an attribute of `owner`."""
        if id(owner) in self._latest:
            self._note(self._latest[id(owner)][0].then(getattr, name), value)
        elif hasattr(type(owner), "_data_oriented") and type(owner).__weakrefoffset__:
            self._note(Path(weakref.ref(owner), id(owner)).then(getattr, name), value)

    def _note(self, path: Path, value: Any) -> None:
        known = self._latest.get(id(value))
        is_cyclic = known is not None and known[0].steps == path.steps[: len(known[0].steps)]
        if isinstance(value, int | float | str | None) or (is_cyclic and known and known[0].root_id == path.root_id):
            return
        self._latest[id(value)] = path, value
        if type(value) in _CONTAINERS:
            for key, item in value.items() if type(value) is dict else enumerate(value):
                if isinstance(item, int | float) and type(value) is list:
                    break  # a list of numbers, which may be long
                self._note(path.then(operator.getitem, key), item)

    def held(self, array: Any) -> Held:
        """Return what stands for an ndarray, the same for the same path."""
        path = self._latest[id(array)][0] if id(array) in self._latest else None
        return self._held.setdefault(id(array) if path is None else path[1:], Held(path, array))
