"""A child of a tree's root, as pickles hold it: its nodes, which of their cells are active, and its fields' values.

The fields and SNodes of one branch refer to one object, so that those which are pickled together still share their
cells afterwards.
"""

import math
import pickle
import weakref
from typing import Any

import numpy as np

from taichi_go import _dtypes
from taichi_go._data import pending, sparse
from taichi_go._data.scalar_field import ScalarField
from taichi_go._data.snode import SNode
from taichi_go._data.tree import SPARSE_KINDS, Node, Origin

_in_use: "weakref.WeakValueDictionary[SNode, Branch]" = weakref.WeakValueDictionary()


class Branch:
    """The nodes of a branch in preorder, without those of quantised fields and of fields that have been dropped."""

    def __init__(self, snodes: list[SNode]) -> None:
        self.snodes = snodes
        self.fields: list[Any] = [snode._node.field and snode._node.field() for snode in snodes]

    def describe(self) -> list[dict[str, Any]]:
        """Return a record of plain values and NumPy arrays for each node."""
        numbers = {snode: k for k, snode in enumerate(self.snodes)}
        records = []
        for snode, field in zip(self.snodes, self.fields):
            node = snode._node
            record: dict[str, Any] = {"kind": node.kind, "parent": numbers.get(snode._ancestry()[-2])}
            if field is not None:
                record |= _describe_field(field)
            else:
                record |= {"axes": node.axes, "sizes": node.sizes, "chunk_size": node.details.get("chunk_size")}
            if node.kind in SPARSE_KINDS:
                record["active"] = sparse.active_numbers(snode)
            records.append(record)
        return records


def locate(snode: SNode) -> tuple[Branch, int]:
    """Return the branch of a node, the same object for as long as a pickler holds it, and the node's number there."""
    path = snode._ancestry()
    if len(path) < 2 or any(each._node.kind in ("bitpacked", "quant_array") for each in path):
        raise pickle.PicklingError("a root, and a node of quantised fields, cannot be pickled")
    branch = _in_use.get(path[1])
    if branch is None:
        branch = _in_use[path[1]] = Branch(_stored_nodes(path[1]))
    return branch, branch.snodes.index(snode)


def rebuild(records: list[dict[str, Any]]) -> Branch:
    """Make a branch, in a new tree, from what `Branch.describe` gave."""
    root, snodes, fields = SNode(pending.new_tree(Origin.ROOT)), list[SNode](), []
    for record in records:
        parent = root if record["parent"] is None else snodes[record["parent"]]
        if record["kind"] == "place":
            fields.append(ScalarField(_dtypes.BY_NAME[record["dtype"]], record["name"]))
            parent._hold(fields[-1], record["offset"])
            snodes.append(fields[-1].snode)
        else:
            details = {} if record["chunk_size"] is None else {"chunk_size": record["chunk_size"]}
            snodes.append(parent._add(Node(record["kind"], record["axes"], record["sizes"], details)))
    branch = Branch(snodes)
    for record, snode in zip(records, snodes):
        if "active" in record:
            sparse.activate(snode, record["active"])
    for record, field in zip(records, branch.fields):
        if field is not None:
            _restore_values(field, record)
    return branch


def _stored_nodes(snode: SNode) -> list[SNode]:
    node = snode._node
    if node.kind in ("bitpacked", "quant_array") or node.field is not None and node.field() is None:
        return []
    if snode._is_sparse() and math.prod(snode.shape) >= 2**63:
        raise pickle.PicklingError(
            f"a sparse field of 2**63 cells or more cannot be pickled, and this is {snode.shape}"
        )
    return [snode, *[below for child in snode._get_children() for below in _stored_nodes(child)]]


def _describe_field(field: ScalarField) -> dict[str, Any]:
    record = {"dtype": field.dtype.name, "name": field._name, "offset": field._offset}
    storage = field._open()
    if not isinstance(storage, sparse.SparseStorage):
        return record | {"values": field.to_numpy(copy=None)}
    # An inactive cell of a bitmasked node keeps its value, which comes back when it is activated.
    arena, places, flat = storage.active_cells(False, unmasked=True)
    values = arena[places]
    is_set = values.view(f"u{values.itemsize}") != 0
    return record | {"cells": flat[is_set], "values": values[is_set]}


def _restore_values(field: ScalarField, record: dict[str, Any]) -> None:
    storage = field._open()
    if not isinstance(storage, sparse.SparseStorage):
        storage.assign(record["values"])
        return
    arena, places, flat = storage.active_cells(True, unmasked=True)
    _, here, stored = np.intersect1d(flat, record["cells"], assume_unique=True, return_indices=True)
    arena[places[here]] = record["values"][stored]
