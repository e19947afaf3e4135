"""Declaring, reading and assigning whole values: numbers, and the lists, dicts and structs that hold them."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from taichi_go import _dtypes, _tracing
from taichi_go._errors import TaichiSyntaxError, TaichiTypeError
from taichi_go._interpreter import matrices
from taichi_go._interpreter.arithmetic import FLOATS, promote
from taichi_go._interpreter.values import (
    Scalar,
    Tensor,
    Value,
    Variable,
    binary,
    cast,
    conform,
    convert,
    each,
    flatten,
    is_numeric,
    is_scalar,
    running,
    scalar,
    store_numbers,
)
from taichi_go._struct import Record, Struct, members_of, methods_of
from taichi_go.types import MatrixType, StructType

_ATOMIC = ("add", "sub", "and_", "or_", "xor")


class _Members(dict[str, Any]):
    """The members of a struct in a kernel. Assigning one stores into it."""

    def __setitem__(self, name: str, value: Any) -> None:
        store(self[name], snapshot(value))


def struct(members: Mapping[str, Any], methods: Mapping[str, Any]) -> Any:
    """Return a struct of values or places."""
    return Struct._of(_Members(members), methods)


def is_running(value: Any) -> bool:
    """Tell whether a value is, or holds, one that only a running kernel knows."""
    if isinstance(value, list | tuple | dict):
        return any(map(is_running, value.values() if isinstance(value, dict) else value))
    return _tracing.is_proxy(value) or isinstance(value, Record) and type(members_of(value)) is _Members


def map_leaves(value: Any, function: Callable[[Any], Any]) -> Any:
    """Copy a list, tuple, dict or struct, with a function applied to each thing in it that is none of those."""
    if type(value) is list or type(value) is tuple:
        return type(value)([map_leaves(item, function) for item in value])
    if type(value) is dict:
        return {key: map_leaves(item, function) for key, item in value.items()}
    if isinstance(value, Record):
        return struct({name: map_leaves(item, function) for name, item in members_of(value).items()}, methods_of(value))
    return function(value)


def snapshot(value: Any) -> Any:
    """Read every place that a value holds, so that later stores do not change it."""
    if isinstance(value, Value):
        return running(value)
    return (
        map_leaves(value, lambda leaf: running(leaf) if isinstance(leaf, Value) else leaf)
        if is_running(value)
        else value
    )


def plain(value: Any) -> Any:
    """Replace a kernel's numbers by Python's, and its vectors and matrices by lists."""

    def of_leaf(leaf: Any) -> Any:
        if isinstance(leaf, Scalar):
            return leaf.dtype._convert(float(leaf._digits()) if leaf.dtype in FLOATS else leaf.value)
        return list(map(of_leaf, leaf)) if isinstance(leaf, Tensor) else leaf

    return map_leaves(value, of_leaf)


def declare(value: Any) -> Any:
    """Give each number in a value a new variable."""
    return map_leaves(
        value, lambda leaf: each(leaf, lambda x: Variable(x.dtype, x.value)) if is_numeric(leaf) else leaf
    )


def _members_named(value: Any, names: Any) -> list[Any]:
    members = members_of(value) if isinstance(value, Record) else value
    if not isinstance(members, Mapping) or members.keys() != set(names):
        raise TaichiTypeError(f"Expected a struct with the members ({', '.join(names)}), but this is {value!r}.")
    return [members[name] for name in names]


def store(target: Any, value: Any) -> None:
    """Assign a value that holds no place."""
    if hasattr(type(target), "assign"):
        target.assign(value)
    elif isinstance(target, Value):
        store_numbers(target, value)
    elif isinstance(target, Record) and is_running(target):
        for member, part in zip(members_of(target).values(), _members_named(value, members_of(target))):
            store(member, part)
    elif isinstance(target, list | tuple) and is_running(target):
        for item, part in zip(target, value, strict=True):
            store(item, part)
    else:
        raise TaichiSyntaxError(
            f"This {type(target).__name__} is fixed when the kernel is compiled, and cannot be changed by it. "
            "Use a new variable, or keep the value in a field."
        )


def atomic(change: Callable[..., Any], target: Any, *operands: Any) -> Any:
    """Update a scalar or a tensor in place, with operands that are converted first, and return its old value."""
    operands = snapshot(operands)
    if isinstance(target, Tensor):
        columns = [conform(operand, target) for operand in operands]
        return Tensor(target.shape, list(map(functools.partial(atomic, change), target.entries, *columns)))
    if not isinstance(target, Scalar):
        store(target, None)
    old = scalar(target)
    target.put(change(old, *(convert(operand, old.dtype) for operand in operands)).value)
    return old


def update(name: str, target: Any, operand: Any) -> None:
    """Carry out an augmented assignment."""
    if hasattr(type(target), "combine"):
        target.combine(functools.partial(update, name), operand)
    elif not isinstance(target, Value) and (method := getattr(target, f"__i{name.rstrip('_')}__", None)):
        method(operand)  # An object may stand for storage of its own.
    elif name in _ATOMIC:
        atomic(functools.partial(binary, name), target, operand)
    else:
        store(target, binary(name, target, operand))


def coerce(value: Any, annotation: Any) -> Any:
    """Convert a value to a type. A scalar fills a whole matrix, but only the first member of a struct."""
    if isinstance(annotation, MatrixType):
        return matrices.of_type(annotation, value)
    if isinstance(annotation, StructType):
        return of_struct_type(annotation, *([value] if is_scalar(value) else _members_named(value, annotation.members)))
    return cast(value, _dtypes.resolve(annotation))


def of_struct_type(struct_type: StructType, /, *args: Any, **kwargs: Any) -> Any:
    """Make a struct from members by position and by name. Those left out are zero."""
    given = dict(zip(struct_type.members, args), **kwargs)
    if len(given) != len(args) + len(kwargs) or not given.keys() <= struct_type.members.keys():
        raise TaichiSyntaxError(f"{struct_type} has the members {list(struct_type.members)}.")
    members = {name: coerce(given.get(name, 0), kind) for name, kind in struct_type.members.items()}
    return struct(members, struct_type.methods)


def new_struct(*args: Any, **kwargs: Any) -> Any:
    """`ti.Struct`: dicts in it become structs, and lists matrices."""

    def member(value: Any) -> Any:
        return (
            new_struct(value)
            if isinstance(value, dict)
            else snapshot(value)
            if isinstance(value, Record)
            else running(value)
        )

    return struct({name: member(value) for name, value in dict(*args, **kwargs).items()}, {})


def joined(value: Any, others: Sequence[Any]) -> Any:
    """Convert the value of the path that was taken to what could hold those of all other paths too."""
    if is_numeric(value) or isinstance(value, list) and any(map(is_numeric, others)):
        values = [running(each) for each in (value, *others) if is_numeric(each) or isinstance(each, list)]
        value, widest = values[0], max(values, key=lambda each: len(each.shape))
        if widest.shape and not value.shape:
            value = Tensor(widest.shape, [value] * len(widest.entries))
        return cast(value, functools.reduce(promote, [each.dtype for each in values]))
    if isinstance(value, list | tuple):
        alike = [other for other in others if isinstance(other, list | tuple) and len(other) == len(value)]
        return type(value)([joined(item, [other[k] for other in alike]) for k, item in enumerate(value)])
    if isinstance(value, Record):
        columns = zip(
            *(_members_named(each, members_of(value)) for each in (value, *others) if isinstance(each, Record))
        )
        return struct(
            {name: joined(own, rest) for name, (own, *rest) in zip(members_of(value), columns)}, methods_of(value)
        )
    return value


def scalars_of(value: Any) -> list[Any]:
    """Return the scalars in a value, depth first and row by row."""
    found: list[Any] = []
    map_leaves(value, lambda leaf: found.extend(flatten(leaf)))
    return found
