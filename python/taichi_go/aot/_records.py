"""Tells Go's exporter what only Python knows: examples, exceptions, source lines, and where fields lie."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from taichi_go import _locations, _schema, _warnings
from taichi_go._data import Field, MatrixField, StructField, Tree
from taichi_go.types import MatrixType, StructType

_PAGE_BYTES = 4096


def exceptions(raised: tuple[Any, ...]) -> tuple[_schema.Raised, ...]:
    """Describe what each `raise` of an instance names."""
    return tuple([_exception(*each) for each in raised])


def _exception(raised: Any, arguments: tuple[Any, ...]) -> _schema.Raised:
    if not isinstance(raised, type):
        raised, arguments = type(raised), ((None, "constant", str(raised)),)
    described: list[_schema.RaisedArgument] = []
    for name, kind, detail in arguments:
        text, parts = (str(detail), 0) if kind == "constant" else ("", detail)
        described.append({"text": f"{name}={text}" if name else text, "parts": parts})
    return {"name": raised.__name__, "arguments": tuple(described)}


def sources() -> dict[str, tuple[str, ...]]:
    """Return the lines of each of the user's files from which something has been compiled."""
    compiled = list(_locations.compiled_lines.items())
    return {file: tuple(lines) for (file, _), lines in compiled if not _warnings.is_internal(file)}


def results(annotation: Any, name: str = "result") -> Iterator[_schema.Result]:
    """Name the scalars, vectors and matrices in a kernel's return annotation."""
    if isinstance(annotation, tuple):
        for position, item in enumerate(annotation):
            yield from results(item, f"{name}{position}")
    elif isinstance(annotation, StructType):
        for member, item in annotation.members.items():
            yield from results(item, f"{name}_{member}")
    elif annotation is not None:
        yield {"name": name, "entries": math.prod(annotation.shape) if isinstance(annotation, MatrixType) else 0}


def blocks(name: str, field: Field) -> Iterator[tuple[Tree, _schema.Field]]:
    """Split a field into parts that one pointer can reach. Each record still lacks the number of its tree."""
    if isinstance(field, StructField):
        for member, part in field.field_dict.items():
            yield from blocks(f"{name}_{member}", part)
        return
    field._check_placed()
    entry_bytes = field._get_dynamic_index_stride() if isinstance(field, MatrixField) else 0
    if entry_bytes is None:
        for position, entry in enumerate(field._scalars()):
            yield from blocks(f"{name}_{position}", entry)
        return
    first = field._first()
    first.snode._tree.check_alive()
    yield (
        first.snode._tree,
        {
            "name": name,
            "tree": -1,
            "node": first.snode._id,
            "offsets": tuple(map(int, first._offset)),
            "element_shape": field._form() or (),
            "entry_bytes": entry_bytes,
        },
    )


def contents(tree: Tree) -> _schema.Contents:
    """Return the pages of a tree that are not all zero."""
    if tree.report["table"]:
        return {"pieces": ()}  # It is sparse, and so what used it has been refused.
    memory = tree._memory
    is_used = np.bitwise_or.reduceat(memory, np.arange(0, len(memory), _PAGE_BYTES)) != 0 if len(memory) else []
    runs = np.flatnonzero(np.diff(is_used, prepend=False, append=False)).reshape(-1, 2) * _PAGE_BYTES
    return {"pieces": tuple([{"offset": start, "bytes": memory[start:end].tobytes()} for start, end in runs.tolist()])}
