"""Pickles fields and ndarrays by value.

Stored pickles name `restore` in this module and carry a format number, so both must keep working. A state holds only
plain Python values, NumPy arrays and the methods of structs. Format 2 adds sparse fields and SNodes, whose states refer
to a branch; everything else is still written in format 1.
"""

import copyreg
import math
import pickle
from collections.abc import Iterator
from typing import Any

from taichi_go import _dtypes
from taichi_go._data import branches, declare
from taichi_go._data.field import DERIVATIVES, Field, reduce
from taichi_go._data.matrix_field import MatrixField
from taichi_go._data.ndarray import Ndarray, ndarray
from taichi_go._data.scalar_field import ScalarField
from taichi_go._data.snode import SNode, mirror_derivatives
from taichi_go._data.struct_field import StructField
from taichi_go._data.struct_ndarray import StructNdarray
from taichi_go.types import StructType, matrix, vector

_DENSE_FORMAT, _SPARSE_FORMAT = 1, 2


@reduce.register(Field)
def reduce_field(field: Field) -> tuple[Any, ...]:
    """Keep the element type, shape, offset, name, values and derivatives. A dense layout becomes the default one."""
    scalars = list(field._scalars())
    if any(scalar._quant for scalar in scalars):
        raise pickle.PicklingError("a quantised field cannot be pickled; pickle its to_numpy() instead")
    if any(scalar.snode._is_sparse() for scalar in scalars):
        return _reduce_sparse_field(field)
    if len({(scalar.shape, scalar._offset) for scalar in scalars}) != 1:
        raise pickle.PicklingError("the members of this field differ in shape; pickle them one by one")
    state = {
        "kind": "field",
        "element": _describe(field),
        "shape": scalars[0].shape,
        "offset": scalars[0]._offset,
        "name": field._given_name(),
        "values": [scalar.to_numpy(copy=None) for scalar in scalars],
        **{role: [_values_if_placed(scalar._derivative(role)) for scalar in scalars] for role in DERIVATIVES},
    }
    return (restore, (_DENSE_FORMAT, state))


@reduce.register(Ndarray)
def reduce_ndarray(array: Ndarray) -> tuple[Any, ...]:
    """Keep the element type, values and gradient."""
    state = {
        "kind": "ndarray",
        "element": {"shape": array.element_shape, "dtype": array.dtype.name},
        "shape": array.shape,
        "values": array._array,
        "grad": None if array.grad is None else array.grad._array,
    }
    return (restore, (_DENSE_FORMAT, state))


def _reduce_sparse_field(field: Field) -> tuple[Any, ...]:
    def locate(scalar: Any) -> Any:
        return None if scalar is None else branches.locate(scalar.snode)

    scalars = list(field._scalars())
    state = {
        "kind": "sparse field",
        "element": _describe(field),
        "name": field._given_name(),
        "values": [locate(scalar) for scalar in scalars],
        **{role: [locate(scalar._placed_derivative(role)) for scalar in scalars] for role in DERIVATIVES},
    }
    return (restore, (_SPARSE_FORMAT, state))


def _reduce_snode(snode: SNode) -> tuple[Any, ...]:
    return (restore, (_SPARSE_FORMAT, {"kind": "snode", "place": branches.locate(snode)}))


def _reduce_branch(branch: branches.Branch) -> tuple[Any, ...]:
    return (restore, (_SPARSE_FORMAT, {"kind": "branch", "nodes": branch.describe()}))


copyreg.pickle(branches.Branch, _reduce_branch)
copyreg.pickle(SNode, _reduce_snode)


@reduce.register(StructNdarray)
def reduce_struct_ndarray(array: StructNdarray) -> tuple[Any, ...]:
    """Keep the methods, and the ndarray of each member."""
    state = {"kind": "ndarray of structs", "members": array._members, "methods": dict(array._type.methods)}
    return (restore, (_DENSE_FORMAT, state))


def restore(version: int, state: dict[str, Any]) -> Any:
    """Rebuild a pickled field, ndarray, SNode or branch."""
    if version not in (_DENSE_FORMAT, _SPARSE_FORMAT):
        raise pickle.UnpicklingError(f"this {state.get('kind')} was pickled in format {version}; upgrade taichi_go")
    if state["kind"] == "ndarray of structs":
        types = {name: member.element_type for name, member in state["members"].items()}
        return StructNdarray(StructType(**types, __struct_methods=state["methods"]), state["members"])
    if state["kind"] == "branch":
        return branches.rebuild(state["nodes"])
    if state["kind"] == "snode":
        return state["place"][0].snodes[state["place"][1]]
    restorers = {"field": _restore_field, "sparse field": _restore_sparse_field, "ndarray": _restore_ndarray}
    return restorers[state["kind"]](state)


def _restore_sparse_field(state: dict[str, Any]) -> Field:
    scalars = [branch.fields[number] for branch, number in state["values"]]
    for role in DERIVATIVES:
        for scalar, place in zip(scalars, state[role]):
            if place is not None:
                scalar._adopt(role, place[0].fields[place[1]])
    return _assembled(state["element"], iter(scalars), state["name"])


def _assembled(element: dict[str, Any], scalars: Iterator[ScalarField], name: str) -> Field:
    if "members" in element:
        members = {key: _assembled(member, scalars, f"{name}.{key}") for key, member in element["members"].items()}
        return StructField(members, element["methods"], name)
    if not element["shape"]:
        return next(scalars)
    return MatrixField([next(scalars) for _ in range(math.prod(element["shape"]))], element["shape"], name)


def _values_if_placed(scalar: Any) -> Any:
    return None if scalar is None or scalar._leaf is None else scalar.to_numpy(copy=None)


def _describe(field: Field) -> dict[str, Any]:
    if isinstance(field, StructField):
        members = {name: _describe(member) for name, member in field.field_dict.items()}
        return {"members": members, "methods": dict(field._struct_methods())}
    if len({scalar.dtype for scalar in field._scalars()}) > 1:
        raise pickle.PicklingError("the entries of this field differ in type; pickle them one by one")
    return {"shape": field._element_shape if isinstance(field, MatrixField) else (), "dtype": field.dtype.name}


def _element_type(element: dict[str, Any]) -> Any:
    if "members" in element:
        members = {name: _element_type(member) for name, member in element["members"].items()}
        return StructType(**members, __struct_methods=element["methods"])
    dtype, shape = _dtypes.BY_NAME[element["dtype"]], element["shape"]
    if not shape:
        return dtype
    return vector(shape[0], dtype) if len(shape) == 1 else matrix(shape[0], shape[1], dtype)


def _restore_field(state: dict[str, Any]) -> Field:
    field = declare.field(_element_type(state["element"]), state["shape"], name=state["name"], offset=state["offset"])
    for scalar, values in zip(field._scalars(), state["values"]):
        scalar.from_numpy(values)
    for role in DERIVATIVES:
        stored = [(scalar, values) for scalar, values in zip(field._scalars(), state[role]) if values is not None]
        if stored:
            mirror_derivatives(field.snode._tree, role)
        for scalar, values in stored:
            scalar._derivative(role).from_numpy(values)
    return field


def _restore_ndarray(state: dict[str, Any]) -> Ndarray:
    array = ndarray(_element_type(state["element"]), state["shape"], needs_grad=state["grad"] is not None)
    array.from_numpy(state["values"])
    if array.grad is not None:
        array.grad.from_numpy(state["grad"])
    return array
