"""Makes a failing program smaller, one edit at a time, for as long as it still fails."""

import ast
import time
from dataclasses import replace


def shrink(program, still_fails, seconds):
    """`still_fails` must say no to a program that is ill-formed or undefined: the edits are blind."""
    deadline = time.monotonic() + seconds
    program = replace(program, source=ast.unparse(ast.parse(program.source)))
    progress = True
    while progress:
        progress = False
        for variants in (_simpler_launches, _edited(_statement_edits), _simpler_buffers, _edited(_expression_edits)):
            # After a success the search goes on from the same position, which now holds something else.
            position = 0
            while time.monotonic() < deadline and (candidate := variants(program, position)):
                if still_fails(candidate):
                    program, progress = candidate, True
                else:
                    position += 1
    return program


def _nth(items, position):
    return next((item for number, item in enumerate(items) if number == position), None)


def _simpler_launches(program, position):
    launches = program.launches
    variants = (
        replace(program, launches=launches[:k] + substitute + launches[k + 1 :])
        for k, launch in enumerate(launches)
        for substitute in [()] * (len(launches) > 1) + [(simpler,) for simpler in launch.simpler()]
    )
    return _nth(variants, position)


def _simpler_buffers(program, position):
    buffers = program.buffers
    variants = (
        replace(program, buffers=buffers[:k] + substitute + buffers[k + 1 :])
        for k, buffer in enumerate(buffers)
        for substitute in [(), *((simpler,) for simpler in buffer.simpler())]
    )
    return _nth(variants, position)


def _edited(edits):
    """An edit is (list or node, slice or attribute name, what to put there)."""

    def variant(program, position):
        tree = ast.parse(program.source)
        if not (edit := _nth(edits(tree), position)):
            return None
        owner, key, substitute = edit
        if isinstance(owner, list):
            owner[key] = substitute
        else:
            setattr(owner, key, substitute)
        for node in ast.walk(tree):
            if getattr(node, "body", None) == []:
                node.body = [ast.Pass()]
        return replace(program, source=ast.unparse(tree))

    return variant


def _statement_edits(tree):
    for node in ast.walk(tree):
        for block in (getattr(node, "body", None), getattr(node, "orelse", None)):
            for k, statement in reversed(list(enumerate(block))) if isinstance(block, list) else ():
                if getattr(statement, "name", None) == "main":
                    continue
                if not isinstance(statement, ast.Pass) or len(block) > 1 or block is not node.body:
                    yield block, slice(k, k + 1), []
                if isinstance(statement, ast.If | ast.For | ast.While):
                    for inner in filter(None, (statement.body, statement.orelse)):
                        yield block, slice(k, k + 1), inner
        if getattr(node, "name", None) == "main" and node.returns:
            plain = {name: getattr(node, name) for name in node._fields} | {"returns": None, "body": node.body[:-1]}
            yield tree.body, tree.body.index(node), ast.copy_location(ast.FunctionDef(**plain), node)


def _expression_edits(tree):
    for node in ast.walk(tree):
        for name, value in ast.iter_fields(node):
            if name in ("func", "annotation", "returns", "decorator_list", "target", "targets"):
                continue
            slots = (
                [(value, k, item) for k, item in enumerate(value)] if isinstance(value, list) else [(node, name, value)]
            )
            for owner, key, item in slots:
                for substitute in _simpler_expressions(item):
                    yield owner, key, substitute


def _simpler_expressions(node):
    if isinstance(node, ast.Call) and ast.unparse(node.func) in ("range", "ti.ndrange", "ti.grouped", "ti.static"):
        return
    if isinstance(node, ast.BinOp | ast.UnaryOp | ast.BoolOp | ast.IfExp | ast.Compare | ast.Call | ast.Subscript):
        if not isinstance(getattr(node, "ctx", None), ast.Store):
            yield from (ast.Constant(1), ast.Constant(1.0))
            inside = node.args if isinstance(node, ast.Call) else ast.iter_child_nodes(node)
            yield from (child for child in inside if isinstance(child, ast.expr))
