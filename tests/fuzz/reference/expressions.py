"""Expressions, with the language's rules for types."""

import ast
import math
import operator

from ..scalars import COMPARISONS, F32, I32, ROUNDINGS, TYPES, U1, Arithmetic, Undefined, promote, require
from . import estimates
from .values import Clock, Place, Value, element_finder

SYMBOLS = {
    **{ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%", ast.Pow: "**"},
    **{ast.BitAnd: "&", ast.BitOr: "|", ast.BitXor: "^", ast.LShift: "<<", ast.RShift: ">>", ast.MatMult: "@"},
    **{ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="},
}
ATOMICS = {"add": "+", "sub": "-", "mul": "*", "and": "&", "or": "|", "xor": "^", "min": "min", "max": "max"}
_ON_LITERALS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "//": operator.floordiv, "%": operator.mod}
_ON_LITERALS |= {"&": operator.and_, "|": operator.or_, "^": operator.xor}


class Expressions:
    """The half of the interpreter that statements build on. It needs `lookup`, `inline` and `draw` from the other."""

    def __init__(self, program, launch, state):
        self.portable, self.in_range = program.portable, program.portable or program.in_range
        self.arithmetic = Arithmetic(program.portable, program.fast_math)
        self.fast_math = program.fast_math
        self.views = {view.name: view for view in program.views_in(launch)}
        self.state, self.memories = state, state.memories
        self._template, self._setting = program.template, launch.setting
        self.clock = Clock()

    def value(self, node):
        if self._template and ast.unparse(node) == self._template.place:
            return self.literal(self._setting)
        return self.dispatch("_value_", node)

    def literal(self, integer):
        return self._number(integer, I32, is_literal=True)

    def dispatch(self, prefix, node):
        method = getattr(self, prefix + type(node).__name__.lower(), None)
        require(method, f"the reference knows no {type(node).__name__}")
        return method(node)

    def place(self, node):
        place = self.value(node)
        require(isinstance(place, Place) and place.writable, "a store to what is no variable")
        return place

    def convert(self, value, dtype, shape=None):
        """A cast, and a broadcast if `shape` is given."""
        if value.dtype is not dtype:
            value = _map(self.arithmetic.cast(value.dtype, dtype), dtype, value)
        if shape is None or shape == value.shape:
            return value
        require(not value.shape, "shapes that differ")
        get, size = value.get, math.prod(shape)
        return Value(dtype, shape, lambda: [get()] * size)

    def condition(self, node):
        value = self.value(node)
        require(not value.shape and not value.dtype.is_float and not value.is_literal, "no condition")
        return value.get

    def index(self, node):
        value = self.value(node)
        require(not value.shape and value.dtype is I32, "an index or a bound that is no i32")
        return value.get

    def binary(self, name, left, right):
        if left.is_literal and right.is_literal:
            # Python computes it, by rules of its own.
            require(name in _ON_LITERALS and left.dtype is right.dtype is I32, "an operation on literals alone")
            require(right.get() or name not in ("//", "%"), "a literal divided by zero")
            return self.literal(_ON_LITERALS[name](left.get(), right.get()))
        if name == "**":
            return self._power(left, right)
        if name == "@":
            return self._product(left, right)
        if name == "/":
            left, right = (v if v.dtype.is_float else self.convert(v, F32) for v in (left, right))
        shape = left.shape or right.shape
        if name in ("<<", ">>", "bit_shr"):
            require(not left.dtype.is_float and not right.dtype.is_float and right.dtype is not U1, "a shift of floats")
            operands = self.convert(left, left.dtype, shape), self.convert(right, right.dtype, shape)
            return _map(self.arithmetic.binary(name, left.dtype), left.dtype, *operands)
        dtype = promote(left.dtype, right.dtype)
        operands = self.convert(left, dtype, shape), self.convert(right, dtype, shape)
        if name in COMPARISONS:
            return _map(COMPARISONS[name], U1, *operands)
        return _map(self.arithmetic.binary(name, dtype), dtype, *operands)

    def atomic(self, name, target, amount, result_used):
        place = self.place(target)
        require(not (place.shape and result_used), "the result of an atomic on a matrix")
        get = self.convert(self.value(amount), place.dtype, place.shape).get
        operation = self.arithmetic.binary(name, place.dtype)
        return Value(place.dtype, (), lambda: place.update(name, operation, get(), result_used))

    def exchange(self, target, *operands):
        """`atomic_exchange`, or with an expected value `atomic_cas`. Their order always shows, as a fetch's does."""
        place = self.place(target)
        require(not place.shape, "an exchange of a matrix")
        gets = [self.convert(self.value(operand), place.dtype).get for operand in operands]

        def replace(old, values):
            return values[-1] if len(values) == 1 or old == values[0] else old

        return Value(place.dtype, (), lambda: place.update(None, replace, [get() for get in gets], result_used=True))

    def view(self, node):
        return self.views.get(ast.unparse(node)) if isinstance(node, ast.Name | ast.Attribute) else None

    def _value_name(self, node):
        return self.lookup(node.id)

    def _value_constant(self, node, sign=1):
        require(type(node.value) in (int, float), "a constant that is no number")
        return self._number(sign * node.value, F32 if isinstance(node.value, float) else I32, is_literal=True)

    def _number(self, number, dtype, is_literal=False):
        require(dtype.is_float == isinstance(number, float), "a constant of the wrong kind")
        require(dtype.is_float or dtype.low <= number <= dtype.high, "a constant out of range")
        number = self.arithmetic.fit(dtype)(number)
        return Value(dtype, (), lambda: number, is_literal)

    def _value_unaryop(self, node):
        if isinstance(node.op, ast.USub) and isinstance(node.operand, ast.Constant):
            return self._value_constant(node.operand, -1)
        if isinstance(node.op, ast.Not):
            get = self.condition(node.operand)
            return Value(U1, (), lambda: not get())
        return self._unary({ast.USub: "-", ast.Invert: "~"}[type(node.op)], self.value(node.operand))

    def _unary(self, name, operand):
        require(not operand.is_literal, "an operation on literals alone")
        return _map(self.arithmetic.unary(name, operand.dtype), operand.dtype, operand)

    def _value_binop(self, node):
        name, left = SYMBOLS[type(node.op)], self.value(node.left)
        if self.portable and name in ("%", "//") and not left.shape and _is_constant(node.left):
            require(left.get() >= 0, "Taichi folds ti.i32(-5) % 3 to -2")
        return self.binary(name, left, self.value(node.right))

    def _value_compare(self, node):
        operands = [self.value(operand) for operand in (node.left, *node.comparators)]
        pairs = [self.binary(SYMBOLS[type(op)], *pair) for op, *pair in zip(node.ops, operands, operands[1:])]
        if len(pairs) == 1:
            return pairs[0]
        require(not any(pair.shape for pair in pairs), "a chain of matrices")
        return Value(U1, (), lambda: all([pair.get() for pair in pairs]))

    def _value_boolop(self, node):
        operands = [self.value(operand) for operand in node.values]
        require(all(v.dtype is U1 and not v.shape for v in operands), "and or or of other than truth values")
        decide = all if isinstance(node.op, ast.And) else any
        return Value(U1, (), lambda: decide(operand.get() for operand in operands))

    def _value_ifexp(self, node):
        test, arms = self.condition(node.test), (self.value(node.body), self.value(node.orelse))
        require(not arms[0].shape and not arms[1].shape, "a choice between matrices")
        dtype = promote(arms[0].dtype, arms[1].dtype)
        yes, no = (self.convert(arm, dtype).get for arm in arms)
        return Value(dtype, (), lambda: yes() if test() else no())

    def _value_attribute(self, node):
        require(isinstance(node.value, ast.Subscript), "an unknown attribute")
        return self._element(self.views.get(f"{ast.unparse(node.value.value)}.{node.attr}"), node.value.slice)

    def _value_subscript(self, node):
        if view := self.view(node.value):
            return self._element(view, node.slice)
        if isinstance(node.value, ast.Attribute) and node.value.attr == "shape":
            array, axis = self.view(node.value.value), getattr(node.slice, "value", None)
            require(array and array.is_argument and axis in range(len(array.shape)), "the shape of no array")
            self.lookup(array.name)
            return self._number(array.shape[axis], I32)
        matrix, nodes = self.value(node.value), _index_nodes(node.slice)
        require(isinstance(matrix, Place) and 0 < len(nodes) == len(matrix.shape), "a subscript that does not fit")
        axes = [(self.index(index), extent) for index, extent in zip(nodes, matrix.shape)]
        guarded = not self.in_range and not matrix.clock and len(axes) == 1
        for index, (get, extent) in zip(nodes, axes):
            require(not self.value(index).is_literal or 0 <= get() < extent, "a constant index out of range")

        def find():
            position = 0
            for get, extent in axes:
                step = get()
                if not 0 <= step < extent:
                    require(guarded, "a component out of range")
                    return None
                position = position * extent + step
            return position

        return matrix.part(find)

    def _element(self, view, index):
        nodes = _index_nodes(index)
        require(view, "an unknown field")
        indices = [get for node in nodes for get in self._components(self.value(node))]
        require(len(indices) == len(view.shape), "the wrong number of indices")
        for node, origin in zip(nodes, view.origin):
            is_negative = isinstance(node, ast.UnaryOp) and isinstance(node.operand, ast.Constant)
            require(origin or not is_negative, "an index that counts from the end")
        if view.is_argument:
            self.lookup(view.name)
        memory = self.memories[view.memory]
        find = element_finder(view, memory, indices, self.in_range)
        return Place(memory, view.element, find, self.clock)

    def _components(self, index):
        require(index.dtype is I32 and len(index.shape) < 2, "an index that is no i32")
        return [lambda k=k: index.get()[k] for k in range(*index.shape)] if index.shape else [index.get]

    def _value_call(self, node, result_used=True):
        if isinstance(node.func, ast.Name):
            return self.inline(node.func.id, node.args)
        name, arguments = node.func.attr, node.args
        if ast.unparse(node.func.value) != "ti":
            return self._method(name, self.value(node.func.value), [self.value(a) for a in arguments])
        if name in ("atomic_exchange", "atomic_cas"):
            return self.exchange(*arguments)
        if name.startswith("atomic_"):
            return self.atomic(ATOMICS[name.removeprefix("atomic_")], *arguments, result_used)
        if name in TYPES:
            number = arguments[0].operand if isinstance(arguments[0], ast.UnaryOp) else arguments[0]
            require(isinstance(number, ast.Constant), "a typed constant that is no literal")
            return self._number(ast.literal_eval(arguments[0]), TYPES[name])
        if name == "random":
            return self.draw(self.dtype(arguments[0]))
        if name in ROUNDINGS and estimates.is_estimate(arguments[0], self.fast_math):
            return estimates.rounded(self, arguments[0], ROUNDINGS[name])
        if name == "cast" and estimates.is_estimate(arguments[0], self.fast_math):
            require(not self.dtype(arguments[1]).is_float, "an estimate that is not rounded to a whole number")
            return self.convert(estimates.rounded(self, arguments[0], math.trunc), self.dtype(arguments[1]))
        if name in ("cast", "bit_cast"):
            operand, dtype = self.value(arguments[0]), self.dtype(arguments[1])
            require(not operand.is_literal, "an operation on literals alone")
            return _map(getattr(self.arithmetic, name)(operand.dtype, dtype), dtype, operand)
        if name in ("Vector", "Matrix"):
            return self._matrix(arguments[0], name == "Matrix")
        operands = [self.value(argument) for argument in arguments]
        if name == "select":
            test, dtype = operands[0], promote(operands[1].dtype, operands[2].dtype)
            require(test.dtype is U1, "a select on other than truth values")
            shape = max(operand.shape for operand in operands)
            chosen = [self.convert(operand, dtype, shape) for operand in operands[1:]]
            return _map(lambda c, a, b: a if c else b, dtype, self.convert(test, U1, shape), *chosen)
        require(name not in estimates.FUNCTIONS or name == "sqrt", "an estimate that is not rounded to a whole number")
        return self._unary(name, *operands) if len(operands) == 1 else self.binary(name, *operands)

    def dtype(self, node):
        require(isinstance(node, ast.Attribute) and node.attr in TYPES, "no type")
        return TYPES[node.attr]

    def _matrix(self, node, two_axes):
        rows = [row.elts for row in node.elts] if two_axes else [node.elts]
        entries = [self.value(entry) for row in rows for entry in row]
        require(all(not e.shape and e.dtype is entries[0].dtype for e in entries), "entries of different types")
        shape = (len(rows), len(rows[0])) if two_axes else (len(entries),)
        return Value(entries[0].dtype, shape, lambda: [entry.get() for entry in entries])

    def _method(self, name, matrix, arguments):
        require(matrix.shape, "a method of a scalar")
        if name == "dot":
            require(matrix.shape == arguments[0].shape and len(matrix.shape) == 1, "a dot product of unlike things")
            return self._method("sum", self.binary("*", matrix, arguments[0]), [])
        if name not in ("sum", "min", "max"):
            raise Undefined(f"the reference knows no {name}")
        fold = self._folder("+" if name == "sum" else name, matrix.dtype)
        return Value(matrix.dtype, (), lambda: fold(matrix.get()))

    def _folder(self, name, dtype):
        operation = self.arithmetic.binary(name, dtype)

        def fold(entries):
            total = entries[0]
            for entry in entries[1:]:
                total = operation(total, entry)
            return total

        return fold

    def _product(self, matrix, vector):
        require(len(matrix.shape) == 2 and vector.shape == matrix.shape[1:], "a product other than matrix by vector")
        require(matrix.dtype is vector.dtype, "a product of different types")
        times, total = self.arithmetic.binary("*", matrix.dtype), self._folder("+", matrix.dtype)
        rows, columns = matrix.shape

        def product():
            entries, column = matrix.get(), vector.get()
            return [total(list(map(times, entries[row * columns :], column))) for row in range(rows)]

        return Value(matrix.dtype, (rows,), product)

    def _power(self, base, exponent):
        require(exponent.is_literal and exponent.dtype is I32 and exponent.get() in (2, 3), "an unsupported power")
        times = self.arithmetic.binary("*", base.dtype)
        return _map(
            (lambda x: times(x, x)) if exponent.get() == 2 else (lambda x: times(x, times(x, x))), base.dtype, base
        )


def _is_constant(node):
    return all(part.id == "ti" for part in ast.walk(node) if isinstance(part, ast.Name))


def _index_nodes(node):
    if isinstance(node, ast.Constant) and node.value is None:
        return []
    return node.elts if isinstance(node, ast.Tuple) else [node]


def _map(function, dtype, *operands):
    """Applies a function of scalars to operands of one shape."""
    gets, shape = [operand.get for operand in operands], operands[0].shape
    if shape:
        return Value(dtype, shape, lambda: list(map(function, *[get() for get in gets])))
    if len(gets) == 1:
        (only,) = gets
        return Value(dtype, (), lambda: function(only()))
    if len(gets) == 2:
        left, right = gets
        return Value(dtype, (), lambda: function(left(), right()))
    return Value(dtype, (), lambda: function(*[get() for get in gets]))
