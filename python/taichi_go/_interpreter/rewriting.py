"""Rewrites the syntax of a kernel or a ti.func into Python that means the same.

Each statement keeps its line and each variable its name, so that debuggers and coverage.py see the user's own code.
What Python would do differently becomes a call of a method of `_ti_`, which is a `Run`.
"""

import ast
import contextlib
import copy
import itertools
import types
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from taichi_go import _ops
from taichi_go._frontend.signature import Signature
from taichi_go._matrix import Matrix

HELPER = "_ti_"
_UNSEEN_FILE = "<types of a kernel>"
_OPERATORS: dict[Any, str] = {
    **{ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv", ast.FloorDiv: "floordiv", ast.Mod: "mod"},
    **{ast.Pow: "pow", ast.LShift: "lshift", ast.RShift: "rshift", ast.MatMult: "matmul"},
    **{ast.BitAnd: "and_", ast.BitOr: "or_", ast.BitXor: "xor"},
    **{ast.Eq: "eq", ast.NotEq: "ne", ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge"},
}
_LIST_METHODS = ("append", "length", "deactivate")


def helper(method: str, *args: Any) -> ast.Call:
    """Return the call of a method of the run. An argument that is no syntax is a constant."""
    callee = ast.Attribute(ast.Name(HELPER, ast.Load()), method, ast.Load())
    return ast.Call(callee, [arg if isinstance(arg, ast.expr) else ast.Constant(arg) for arg in args], [])


def _holds(node: ast.AST, *kinds: type) -> bool:
    return any(isinstance(inner, kinds) for inner in ast.walk(node))


def _leaves_loop(statements: list[ast.stmt], is_own: bool = True) -> bool:
    for node in statements:
        if isinstance(node, ast.Return) or isinstance(node, ast.Break) and is_own:
            return True
        inner = getattr(node, "body", []) + getattr(node, "orelse", [])
        if _leaves_loop(inner, is_own and not isinstance(node, ast.For | ast.While)):
            return True
    return False


class Rewriter(ast.NodeTransformer):
    """Rewrites one function. A name lives to the end of the block that first assigns it, which the text decides."""

    def __init__(self, signature: Signature, assigned: frozenset[str]) -> None:
        self._signature, self._assigned = signature, assigned
        self._scopes: list[dict[str, str]] = [{p.name: p.name for p in signature.parameters}]
        self._numbers = itertools.count(2)
        self._in_static = False

    def visit(self, node: ast.AST) -> Any:
        result = super().visit(node)
        for each in result if isinstance(result, list) else [result]:
            if hasattr(node, "lineno") and not hasattr(each, "lineno"):
                ast.copy_location(each, node)
        return result

    @contextlib.contextmanager
    def scope(self) -> Iterator[None]:
        self._scopes.append({})
        yield
        self._scopes.pop()

    def block(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        with self.scope():
            rewritten = [self.visit(statement) for statement in statements]
        return [each for result in rewritten for each in (result if isinstance(result, list) else [result])]

    def temporary(self) -> str:
        return f"{HELPER}{next(self._numbers)}"

    def _local(self, name: str) -> str | None:
        return next((scope[name] for scope in reversed(self._scopes) if name in scope), None)

    def _declare(self, name: str) -> ast.Name:
        hides = self._local(name) is not None and name not in self._scopes[-1] and name != "_"
        self._scopes[-1].setdefault(name, f"{name}_{next(self._numbers)}_" if hides else name)
        return ast.Name(self._scopes[-1][name], ast.Store())

    def bind(self, target: Any) -> Any:
        """Declare the names in a target, for values that Python is to bind as they are."""
        if isinstance(target, ast.Tuple | ast.List):
            return ast.Tuple([self.bind(item) for item in target.elts], ast.Store())
        if isinstance(target, ast.Starred):
            return ast.Starred(self.bind(target.value), ast.Store())
        return self._declare(target.id) if isinstance(target, ast.Name) else target

    def _resolve(self, node: ast.AST) -> Any:
        """Return what a dotted name that is not the kernel's own means, or None."""
        if isinstance(node, ast.Attribute):
            owner = self._resolve(node.value)
            return vars(owner).get(node.attr) if isinstance(owner, types.ModuleType) else None
        if isinstance(node, ast.Name) and self._local(node.id) is None:
            return next(iter(self._signature.look_up(node.id)), None)
        return None

    def is_static(self, node: ast.AST) -> bool:
        return isinstance(node, ast.Call) and self._resolve(node.func) is _ops.static

    def _statically(self, node: ast.AST) -> Any:
        outer, self._in_static = self._in_static, True
        node = self.generic_visit(node) if self.is_static(node) else self.visit(node)
        self._in_static = outer
        return node

    def _dry(self, node: ast.expr) -> ast.expr:
        """Return a function that gives the type of an expression which is not to run."""
        rewriter = DryRewriter(self._signature, self._assigned)
        rewriter._scopes = [*self._scopes, {}]
        return ast.Lambda(ast.arguments([], [], None, [], [], None, []), rewriter.visit(copy.deepcopy(node)))

    def visit_Name(self, node: ast.Name) -> Any:
        if local := self._local(node.id):
            return ast.Name(local, ast.Load())
        is_unbound = node.id in self._assigned or node.id in self._signature.local_types
        found = helper("outer", ast.Name(HELPER + "function", ast.Load()), node.id) if is_unbound else node
        is_matrix = isinstance(self._resolve(node), Matrix) and not self._in_static
        return helper("running", found) if is_matrix else found

    def visit_Attribute(self, node: ast.Attribute) -> Any:
        return ast.Attribute(helper("attribute", self.visit(node.value), node.attr), node.attr, ast.Load())

    def visit_Subscript(self, node: ast.Subscript) -> Any:
        def key(part: ast.expr) -> Any:
            is_negative = isinstance(part, ast.UnaryOp) and isinstance(part.op, ast.USub)
            if is_negative and type(number := getattr(part.operand, "value", None)) is int and number:  # type: ignore[attr-defined]
                return helper("from_end", -number)
            return self.visit(part)

        owner, parts = helper("indexed", self.visit(node.value)), node.slice
        keys = ast.Tuple([key(part) for part in parts.elts], ast.Load()) if isinstance(parts, ast.Tuple) else key(parts)
        return ast.Subscript(owner, keys, ast.Load())

    def visit_Call(self, node: ast.Call) -> Any:
        if self.is_static(node):
            return self._statically(node)
        function = self._resolve(node.func)
        if function is super and not node.args and self._signature.parameters:
            owner = ast.Name(self._signature.parameters[0].name, ast.Load())
            return helper("inherited", ast.Name("__class__", ast.Load()), owner)
        callee = self.visit(node.func)
        if isinstance(callee, ast.Attribute) and callee.attr in _LIST_METHODS:
            callee.value = helper("as_list", callee.value)
        args, keywords = [self.visit(arg) for arg in node.args], [self.visit(each) for each in node.keywords]
        if not self._in_static and any(function is each for each in (enumerate, zip, reversed)):
            args = [arg if isinstance(arg, ast.Starred) else helper("series", arg) for arg in args]
        call = ast.Call(helper("callee", callee), args, keywords)
        is_select = function is _ops.select or function is np.where
        return helper("selected", helper("suspend_nan_check"), call) if is_select else call

    def _before(self, node: ast.expr, later: list[ast.expr]) -> Any:
        """Read an operand now, if those that follow it may change it."""
        is_exposed = any(_holds(each, ast.Call, ast.NamedExpr) for each in later)
        return helper("loaded", self.visit(node)) if is_exposed else self.visit(node)

    def visit_FormattedValue(self, node: ast.FormattedValue) -> Any:
        value = helper("formatted", self.visit(node.value), node.conversion >= 0)
        return ast.FormattedValue(value, node.conversion, node.format_spec and self.visit(node.format_spec))

    def visit_BinOp(self, node: ast.BinOp) -> Any:
        return ast.BinOp(self._before(node.left, [node.right]), node.op, self.visit(node.right))

    def visit_UnaryOp(self, node: ast.UnaryOp) -> Any:
        return helper("negated", self.visit(node.operand)) if isinstance(node.op, ast.Not) else self.generic_visit(node)

    def visit_Compare(self, node: ast.Compare) -> Any:
        written = [node.left, *node.comparators]
        operands = [self._before(operand, written[k + 1 :]) for k, operand in enumerate(written)]
        if len(node.ops) == 1 or not all(type(op) in _OPERATORS for op in node.ops):
            return ast.Compare(operands[0], node.ops, operands[1:])
        return helper("chain", tuple([_OPERATORS[type(op)] for op in node.ops]), *operands)

    def visit_BoolOp(self, node: ast.BoolOp) -> Any:
        if self._in_static:
            return self.generic_visit(node)
        result, is_and = self.visit(node.values[0]), isinstance(node.op, ast.And)
        for operand in node.values[1:]:
            result = self.connect(result, is_and, operand)
        return result

    def connect(self, left: ast.expr, is_and: bool, right: ast.expr) -> ast.expr:
        # A comparison cannot change the type of the result.
        unused = None if isinstance(right, ast.Compare) else self._dry(right)
        return ast.IfExp(
            helper("goes_on", left, is_and), helper("connect", self.visit(right)), helper("decided", unused)
        )

    def visit_IfExp(self, node: ast.IfExp) -> Any:
        if self._in_static or self.is_static(node.test):
            return self.generic_visit(node)
        return self.choose(self.visit(node.test), node.body, node.orelse)

    def choose(self, test: ast.expr, then: ast.expr, otherwise: ast.expr) -> ast.expr:
        dry_then, dry_otherwise = self._dry(then), self._dry(otherwise)
        return ast.IfExp(
            test, helper("chosen", self.visit(then), dry_otherwise), helper("chosen", self.visit(otherwise), dry_then)
        )

    def _comprehension(self, node: Any) -> Any:
        with self.scope():
            for clause in node.generators:
                clause.iter = self._statically(clause.iter)
                clause.target = self.bind(clause.target)
                clause.ifs = [self._statically(test) for test in clause.ifs]
            if isinstance(node, ast.DictComp):
                return ast.DictComp(self.visit(node.key), self.visit(node.value), node.generators)
            return (ast.SetComp if isinstance(node, ast.SetComp) else ast.ListComp)(
                self.visit(node.elt), node.generators
            )

    visit_ListComp = visit_GeneratorExp = visit_DictComp = visit_SetComp = _comprehension

    def _plain(self, node: ast.AST) -> Any:
        """Leave alone what only Python has. It binds its names for the rest of the function."""
        for inner in ast.walk(node):
            if isinstance(inner, ast.alias):
                bound = (inner.asname or inner.name).partition(".")[0]
                self._scopes[0][bound] = bound
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            self._scopes[0][node.name] = node.name
        return node

    visit_Import = visit_ImportFrom = visit_Lambda = visit_FunctionDef = visit_ClassDef = visit_Delete = _plain

    def visit_withitem(self, node: ast.withitem) -> Any:
        return ast.withitem(self.visit(node.context_expr), node.optional_vars and self.bind(node.optional_vars))

    def visit_ExceptHandler(self, node: ast.ExceptHandler) -> Any:
        name = node.name and self._declare(node.name).id
        return ast.ExceptHandler(node.type and self.visit(node.type), name, self.block(node.body))

    def _assignment(self, name: str, value: ast.expr) -> tuple[ast.Name, ast.expr]:
        if local := self._local(name):
            return ast.Name(local, ast.Store()), helper("assign", value, ast.Name(local, ast.Load()))
        return self._declare(name), helper("declare", value)

    def _assign(self, target: Any, value: ast.expr) -> list[ast.stmt]:
        if isinstance(target, ast.Name):
            variable, value = self._assignment(target.id, value)
            return [ast.Assign([variable], value)]
        if not isinstance(target, ast.Tuple | ast.List):
            return [ast.Expr(helper("store", helper("snapshot", value), self.visit(target)))]
        names = [self.temporary() for _ in target.elts]
        parts: list[Any] = [ast.Name(name, ast.Store()) for name in names]
        parts = [ast.Starred(p, ast.Store()) if isinstance(t, ast.Starred) else p for p, t in zip(parts, target.elts)]
        statements: list[ast.stmt] = [ast.Assign([ast.Tuple(parts, ast.Store())], helper("unpacked", value))]
        for name, item in zip(names, target.elts):
            statements += self._assign(
                item.value if isinstance(item, ast.Starred) else item, ast.Name(name, ast.Load())
            )
        return [*statements, ast.Delete([ast.Name(name, ast.Del()) for name in names])]

    def visit_Assign(self, node: ast.Assign) -> Any:
        is_alias, value = self.is_static(node.value), self.visit(node.value)
        if is_alias:
            return ast.Assign([self.bind(target) for target in node.targets], value)
        if len(node.targets) == 1:
            return self._assign(node.targets[0], value)
        name = self.temporary()
        first = ast.Assign([ast.Name(name, ast.Store())], helper("snapshot", value))
        return [first, *(each for target in node.targets for each in self._assign(target, ast.Name(name, ast.Load())))]

    def visit_NamedExpr(self, node: ast.NamedExpr) -> Any:
        is_alias, value = self.is_static(node.value), self.visit(node.value)
        if is_alias:
            return ast.NamedExpr(self.bind(node.target), value)
        return helper("snapshot", ast.NamedExpr(*self._assignment(node.target.id, value)))

    def visit_AnnAssign(self, node: ast.AnnAssign) -> Any:
        if node.value is None and isinstance(node.target, ast.Name) and self._local(node.target.id):
            return ast.Pass()
        value = helper("coerce", self.visit(node.value) if node.value else 0, self.visit(node.annotation))
        return self._assign(node.target, value)

    def visit_AugAssign(self, node: ast.AugAssign) -> Any:
        return ast.Expr(helper("update", _OPERATORS[type(node.op)], self.visit(node.target), self.visit(node.value)))

    def visit_Assert(self, node: ast.Assert) -> Any:
        failure = ast.Raise(helper("assertion", self.visit(node.msg) if node.msg else None))
        return ast.If(helper("fails", self.visit(node.test)), [failure], [])

    def visit_If(self, node: ast.If) -> Any:
        return ast.If(self.visit(node.test), self.block(node.body), self.block(node.orelse))

    def visit_While(self, node: ast.While) -> Any:
        with self.scope():
            return ast.While(self.visit(node.test), self.block(node.body), self.block(node.orelse))

    def visit_For(self, node: ast.For) -> Any:
        is_static, leaves = self.is_static(node.iter), _leaves_loop(node.body)
        iterable = self.visit(node.iter)
        if not is_static:
            iterable = helper("loop", iterable, isinstance(node.target, ast.Tuple | ast.List), leaves, node.lineno)
        with self.scope():
            return ast.For(self.bind(node.target), iterable, self.block(node.body), self.block(node.orelse))


class DryRewriter(Rewriter):
    """Makes code that does what the transformer does: it takes both sides of a branch, and runs a loop's body once."""

    def __init__(self, signature: Signature, assigned: frozenset[str]) -> None:
        super().__init__(signature, assigned)
        self._loops: list[str | None] = []  # for a static one, the variable that holds its depth

    def connect(self, left: ast.expr, is_and: bool, right: ast.expr) -> ast.expr:
        return ast.IfExp(helper("goes_on", left, is_and), helper("connect", self.visit(right)), helper("decided", None))

    def choose(self, test: ast.expr, then: ast.expr, otherwise: ast.expr) -> ast.expr:
        return helper("either", test, self.visit(then), self.visit(otherwise))

    def visit_Expr(self, node: ast.Expr) -> Any:
        """A plain function whose result is not used is there for its effect, as breakpoint() is."""
        callee = getattr(node.value, "func", None)
        is_own = isinstance(callee, ast.Attribute) and self._local(getattr(callee.value, "id", ""))
        value = self.visit(node.value)
        if isinstance(value, ast.Call) and getattr(getattr(value.func, "func", None), "attr", "") == "callee":
            value.func = helper("callee_for_effect", value.func.args[0], bool(is_own))  # type: ignore[attr-defined]
        return ast.Expr(value)

    def visit_Raise(self, node: ast.Raise) -> Any:
        return ast.Pass()

    def visit_Return(self, node: ast.Return) -> Any:
        return ast.If(helper("returns", self.visit(node.value) if node.value else None), [ast.Return(None)], [])

    def _jump(self, node: Any) -> Any:
        depth = self._loops[-1]
        return ast.If(helper("is_at", ast.Name(depth, ast.Load())), [node], []) if depth else ast.Pass()

    visit_Break = visit_Continue = _jump

    def visit_If(self, node: ast.If) -> Any:
        name = self.temporary()
        statements: list[ast.stmt] = [ast.Assign([ast.Name(name, ast.Store())], self.visit(node.test))]
        for side, body in ((True, node.body), (False, node.orelse)):
            entered = ast.Name(self.temporary(), ast.Store())
            item = ast.withitem(helper("side", ast.Name(name, ast.Load()), side), entered)
            statements.append(
                ast.With([item], [ast.If(ast.Name(entered.id, ast.Load()), self.block(body) or [ast.Pass()], [])])
            )
        return statements

    def visit_While(self, node: ast.While) -> Any:
        self._loops.append(None)
        with self.scope():
            body = [ast.Expr(self.visit(node.test)), *self.block(node.body)]
        self._loops.pop()
        return ast.With([ast.withitem(helper("nested"), None)], body)

    def visit_For(self, node: ast.For) -> Any:
        self._loops.append(depth := self.temporary() if self.is_static(node.iter) else None)
        loop = super().visit_For(node)
        self._loops.pop()
        return [ast.Assign([ast.Name(depth, ast.Store())], helper("depth_now")), loop] if depth else loop


def compile_function(signature: Signature, is_dry: bool) -> Callable[[Any], Any]:
    """Return what makes, for a run, the Python function that stands for a kernel or a ti.func."""
    function, source = signature.function, signature.source
    code, definition = function.__code__, source.definition()
    rewriter = (DryRewriter if is_dry else Rewriter)(signature, frozenset(code.co_varnames + code.co_cellvars))
    definition.body = rewriter.block(definition.body)
    definition.args = ast.arguments([], [ast.arg(p.name) for p in signature.parameters], None, [], [], None, [])
    definition.decorator_list, definition.returns = [], None

    # A function around it makes the free variables, and a class gives private names their prefix.
    free = [ast.arg(name) for name in (HELPER, HELPER + "function", *code.co_freevars) if name != "__class__"]
    outer: Any = ast.parse(f"class {source.class_name or '_'}:\n def {HELPER}outer(): pass")
    outer.body[0].body[0].args.args = free
    outer.body[0].body[0].body = [ast.Global([source.name]), definition][source.name in code.co_freevars :]
    built = compile(
        ast.fix_missing_locations(outer), _UNSEEN_FILE if is_dry else source.file, "exec", dont_inherit=True
    )
    for _ in range(3):
        built = next(each for each in built.co_consts if isinstance(each, types.CodeType))
    built = _hide_lambdas(built)
    cells = dict(zip(code.co_freevars, function.__closure__ or ()), **{HELPER + "function": types.CellType(signature)})

    def instantiate(run: Any) -> Any:
        closure = tuple([types.CellType(run) if name == HELPER else cells[name] for name in built.co_freevars])
        return types.FunctionType(built, function.__globals__, function.__name__, None, closure)

    return instantiate


def _hide_lambdas(code: types.CodeType, is_hidden: bool = False) -> types.CodeType:
    """Keep debuggers and coverage.py out of the expressions that run only for their types."""
    is_hidden = is_hidden or code.co_name == "<lambda>"
    constants = [
        _hide_lambdas(each, is_hidden) if isinstance(each, types.CodeType) else each for each in code.co_consts
    ]
    return code.replace(co_consts=tuple(constants), co_filename=_UNSEEN_FILE if is_hidden else code.co_filename)
