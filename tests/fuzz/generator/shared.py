"""A variable declared outside the parallel loops, which takes roles as a field does."""

from dataclasses import dataclass

from ..scalars import Scalar


@dataclass(frozen=True)
class SharedVariable:
    name: str
    dtype: Scalar
    element: tuple = ()
    shape = origin = ()
    spills, is_argument = True, False

    @property
    def memory(self):
        return self.name

    def at(self, index):
        return self.name
