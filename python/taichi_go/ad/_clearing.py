"""Zeroes the derivatives of all fields."""

import enum
import math

from taichi_go import _data, _tracing
from taichi_go._data.sparse import SparseStorage
from taichi_go._data.tree import Node


class SNodeGradType(enum.Enum):
    """A kind of derivative that a field can have."""

    ADJOINT = "grad"
    DUAL = "dual"


def clear_all_gradients(gradient_type: SNodeGradType = SNodeGradType.ADJOINT) -> None:
    """Set the `.grad` of every field to zero, or with `DUAL` its `.dual`. Ndarrays and tensors keep theirs."""
    _tracing.require_python_scope("ti.ad.clear_all_gradients()")
    clear(SNodeGradType(gradient_type).value)


def clear(role: str) -> None:
    """Zero every placed "grad" or "dual"."""
    _data.materialize()
    for gradient in _data.placed_derivatives(role):
        if (dual := gradient._placed_derivative("dual")) is not None:
            dual.fill(0)
    for tree in {field.snode._tree for field in _data.placed_derivatives(role)}:
        if tree.is_open:
            continue  # Its builder is not finalized, so it has no memory yet.
        for node in tree.root.children:
            fields = [field for each in node.walk() if each.field and (field := each.field())]
            wanted = [field for field in fields if field._role == role]
            if node.children and wanted and len(wanted) == len(fields) and _is_dense(node):
                # One pass over the bytes is several times faster than a strided one for each entry.
                place = tree.report["nodes"][node.id]
                tree._memory[place["start"] :][: place["cell_size"] * math.prod(node.sizes)].fill(0)
            else:
                for field in wanted:
                    if isinstance(storage := field._open(), SparseStorage):
                        storage.wipe()
                    else:
                        field.fill(0)


def _is_dense(node: Node) -> bool:
    return all(each.kind in ("dense", "place") for each in node.walk())
