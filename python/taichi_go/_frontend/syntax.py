"""Flattens the syntax tree of a function into the table that Go's pyfront.Decode reads."""

from __future__ import annotations

import ast
import marshal
from typing import Any

from taichi_go._schema import MARSHAL_VERSION

_FIELDS: dict[type, tuple[str, ...]] = {
    ast.Return: ("value",),
    ast.Assign: ("targets", "value"),
    ast.AugAssign: ("target", "op", "value"),
    ast.AnnAssign: ("target", "annotation", "value"),
    ast.For: ("target", "iter", "body", "orelse"),
    ast.While: ("test", "body", "orelse"),
    ast.If: ("test", "body", "orelse"),
    ast.Assert: ("test", "msg"),
    ast.Raise: ("exc", "cause"),
    ast.Expr: ("value",),
    ast.Pass: (),
    ast.Break: (),
    ast.Continue: (),
    ast.Name: ("id",),
    ast.Constant: ("value",),
    ast.Attribute: ("value", "attr"),
    ast.Subscript: ("value", "slice"),
    ast.Call: ("func", "args", "keywords"),
    ast.BinOp: ("left", "op", "right"),
    ast.UnaryOp: ("op", "operand"),
    ast.BoolOp: ("op", "values"),
    ast.Compare: ("left", "ops", "comparators"),
    ast.IfExp: ("test", "body", "orelse"),
    ast.NamedExpr: ("target", "value"),
    ast.Starred: ("value",),
    ast.List: ("elts",),
    ast.Tuple: ("elts",),
    ast.Dict: ("keys", "values"),
    ast.ListComp: ("elt", "generators"),
    ast.GeneratorExp: ("elt", "generators"),
    ast.DictComp: ("key", "value", "generators"),
    ast.JoinedStr: ("values",),
    ast.FormattedValue: ("value", "conversion", "format_spec"),
    ast.Slice: ("lower", "upper", "step"),
    ast.keyword: ("arg", "value"),
    ast.comprehension: ("target", "iter", "ifs"),
}
_OPERATORS = (ast.operator, ast.unaryop, ast.boolop, ast.cmpop)
_PLAIN = frozenset({type(None), bool, int, float, str})


def encode(definition: ast.FunctionDef, line_offset: int, class_name: str | None) -> bytes:
    """Return the table for `definition`, whose line numbers are `line_offset` short of those in its file."""
    nodes: list[Any] = [definition]

    def field(value: Any) -> Any:
        if type(value) in _PLAIN:
            return value
        if type(value) is list:
            return [field(item) for item in value]
        if isinstance(value, _OPERATORS):
            return type(value).__name__
        nodes.append(value)
        return len(nodes) - 1

    rows = []
    for node in nodes:  # grows as it is walked, so that no depth of nesting needs recursion
        kind = type(node)
        name, names = kind.__name__, _FIELDS.get(kind)
        first = last = node
        if kind is ast.If or kind is ast.While:
            last = node.test
        elif kind is ast.For:
            last = node.iter
        elif kind is ast.comprehension:
            first, last = node.target, node.iter
        elif kind is ast.Name:
            node.id = _mangled(node.id, class_name)
        elif kind is ast.Attribute:
            node.attr = _mangled(node.attr, class_name)
        elif kind is ast.Tuple and any(type(item) is ast.Slice for item in node.elts):
            name = "ExtSlice"
        elif kind is ast.Constant and type(node.value) not in _PLAIN:
            name, names = type(node.value).__name__, None
        end_line, end_column = last.end_lineno, last.end_col_offset
        if node is definition:
            end_line, end_column = node.lineno, node.col_offset + len(f"def {node.name}".encode())
            fields = [node.name, field(node.body)]
        elif names is None:
            fields, name = [name], "OtherStmt" if isinstance(node, ast.stmt) else "OtherExpr"
            if hasattr(node, "body") and end_line > node.lineno:
                end_line, end_column = node.lineno, 1 << 20
        else:
            fields = [field(getattr(node, each)) for each in names]
        rows.append((name, first.lineno + line_offset, first.col_offset, end_line + line_offset, end_column, *fields))
    return marshal.dumps(rows, MARSHAL_VERSION)


def _mangled(name: str, class_name: str | None) -> str:
    """Return what a variable's or an attribute's name means inside a class: Python renames those like `__secret`."""
    if class_name and name.startswith("__") and not name.endswith("__") and class_name.strip("_"):
        return f"_{class_name.lstrip('_')}{name}"
    return name
