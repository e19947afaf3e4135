package transform

import (
	"slices"

	"github.com/taichi-go/taichi_go/core/diag"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// The functions that make matrices, and the methods of a matrix.
func init() {
	for _, class := range []Builtin{"ti.Matrix", "ti.Vector"} {
		define(class, "arr, dt?, ndim?", func(t *ASTTransformer, a []Value) Value { return t.typed(t.nested(a[0]), a[1]) })
	}
	define("ti.Matrix.zero", "dt, n, m?", func(t *ASTTransformer, a []Value) Value {
		return t.generated(a[0], a[1], a[2], func(int, int) Value { return int64(0) })
	})
	define("ti.Matrix.one", "dt, n, m?", func(t *ASTTransformer, a []Value) Value {
		return t.generated(a[0], a[1], a[2], func(int, int) Value { return int64(1) })
	})
	define("ti.Matrix.identity", "dt, n", func(t *ASTTransformer, a []Value) Value {
		return t.generated(a[0], a[1], a[1], func(i, j int) Value { return i == j })
	})
	define("ti.Matrix.unit", "n, i, dt?", (*ASTTransformer).unit)
	define("ti.Matrix.diag", "dim, val", func(t *ASTTransformer, a []Value) Value {
		value := t.scalar(a[1])
		return t.generated(value.Type, a[0], a[0], func(i, j int) Value { return map[bool]Value{true: value, false: false}[i == j] })
	})
	define("ti.Matrix.rows", "rows", func(t *ASTTransformer, a []Value) Value { return t.runTimeMatrix(t.nested(a[0])) })
	define("ti.Matrix.cols", "cols", func(t *ASTTransformer, a []Value) Value {
		return t.transpose(t.runTimeMatrix(t.nested(a[0])))
	})

	for _, receiver := range []Builtin{"matrix", "scalar"} {
		define(receiver+".cast", "self, dtype", func(t *ASTTransformer, a []Value) Value { return t.cast(a[0], t.dataType(a[1])) })
		define(receiver+".get_shape", "self", func(_ *ASTTransformer, a []Value) Value { return intTuple(shapeOf(a[0])) })
		define(receiver+".element_type", "self", func(t *ASTTransformer, a []Value) Value { return t.elementType(a[0]) })
		define(receiver+".is_tensor", "self", func(_ *ASTTransformer, a []Value) Value { return shapeOf(a[0]) != nil })
	}
	define("matrix.fill", "self, val", func(t *ASTTransformer, a []Value) Value {
		t.store(a[0], t.snapshot(a[1]))
		return nil
	})
	method := func(name Builtin, parameters string, f func(t *ASTTransformer, m *Matrix, a []Value) Value) {
		define("matrix."+name, "self"+parameters, func(t *ASTTransformer, a []Value) Value {
			return f(t, t.runTimeMatrix(t.nested(a[0])), a[1:])
		})
	}
	for name, o := range map[Builtin]*operator{"sum": add, "min": minimum, "max": maximum} {
		method(name, "", func(t *ASTTransformer, m *Matrix, _ []Value) Value { return t.reduce(o, m.Elements) })
	}
	method("any", "", func(t *ASTTransformer, m *Matrix, _ []Value) Value { return t.quantify(bitOr, m) })
	method("all", "", func(t *ASTTransformer, m *Matrix, _ []Value) Value { return t.quantify(bitAnd, m) })
	method("transpose", "", func(t *ASTTransformer, m *Matrix, _ []Value) Value { return t.transpose(m) })
	method("trace", "", func(t *ASTTransformer, m *Matrix, _ []Value) Value { return t.trace(m) })
	method("determinant", "", func(t *ASTTransformer, m *Matrix, _ []Value) Value { return t.determinant(m) })
	method("inverse", "", func(t *ASTTransformer, m *Matrix, _ []Value) Value { return t.inverse(m) })
	method("norm_sqr", "", func(t *ASTTransformer, m *Matrix, _ []Value) Value { return t.dot(m.Elements, m.Elements) })
	method("norm", ", eps?", func(t *ASTTransformer, m *Matrix, a []Value) Value { return t.norm(m, a[0]) })
	method("norm_inv", ", eps?", func(t *ASTTransformer, m *Matrix, a []Value) Value { return t.reciprocal(t.norm(m, a[0])) })
	method("normalized", ", eps?", func(t *ASTTransformer, m *Matrix, a []Value) Value {
		return t.binary(multiply, t.reciprocal(t.plusEpsilon(t.norm(t.vectorOperand("normalized", m), nil), a[0])), m)
	})
	method("dot", ", other", func(t *ASTTransformer, m *Matrix, a []Value) Value {
		return t.dot(t.vectorPair("dot", m, a[0]))
	})
	method("cross", ", other", func(t *ASTTransformer, m *Matrix, a []Value) Value {
		return t.cross(t.vectorPair("cross", m, a[0]))
	})
	method("outer_product", ", other", func(t *ASTTransformer, m *Matrix, a []Value) Value {
		u, v := t.vectorOperand("outer_product", m).Elements, t.vectorOperand("outer_product", a[0]).Elements
		return t.tabulate([]int{len(u), len(v)}, func(i, j int) Value { return t.binary(multiply, u[i], v[j]) })
	})
}

// typed makes a run-time matrix with elements of a type, or if that is None of their common type.
func (t *ASTTransformer) typed(m *Matrix, element Value) Value {
	if element == nil {
		return t.runTimeMatrix(m)
	}
	return t.cast(m, t.dataType(element))
}

// callMatrixType fills a matrix with one scalar, or with all the scalars in the arguments.
func (t *ASTTransformer) callMatrixType(m *MatrixType, args []Value, keywords []Keyword) Value {
	if len(keywords) > 0 {
		panic(t.mistake(diag.Syntax, "A vector or matrix type takes no argument by name."))
	}
	if len(args) == 1 && isArray(args[0]) && !isVectorLike(args[0]) {
		args = []Value{t.asMatrix(args[0].(*array), m.Shape)}
	}
	count, scalars := t.elementCount(m.Shape), t.flatten(nil, Tuple(args...), 0)
	if len(args) == 1 && isScalar(args[0]) {
		scalars = slices.Repeat([]Value{t.load(args[0])}, count)
	}
	if len(scalars) != count {
		panic(t.mistake(diag.Syntax, "Making %s takes %s, or one for all, but %d were given.",
			describeShape(m.Shape), diag.Count(count, "value", "values"), len(scalars)))
	}
	if m.Element == types.Void {
		return t.runTimeMatrix(&Matrix{Shape: m.Shape, Elements: scalars})
	}
	return t.cast(&Matrix{Shape: m.Shape, Elements: scalars}, m.Element)
}

func (t *ASTTransformer) tabulate(shape []int, f func(i, j int) Value) *Matrix {
	m := &Matrix{Shape: shape, Elements: make([]Value, t.elementCount(shape))}
	_, columns := m.size()
	for k := range m.Elements {
		m.Elements[k] = f(k/columns, k%columns)
	}
	return m
}

// generated tabulates a matrix of a type, or a vector if columns is None.
func (t *ASTTransformer) generated(element, rows, columns Value, f func(i, j int) Value) Value {
	shape := []int{t.staticInt(rows, "The size of a vector or a matrix")}
	if columns != nil {
		shape = append(shape, t.staticInt(columns, "The size of a matrix"))
	}
	return t.typed(t.tabulate(shape, f), element)
}

func (t *ASTTransformer) unit(a []Value) Value {
	if a[2] == nil {
		a[2] = t.options.DefaultInt
	}
	if k, isStatic := hostInt(a[1]); isStatic && (k < 0 || int(k) >= t.staticInt(a[0], "The size of a vector")) {
		panic(t.mistake(diag.Index, "Index %d is out of range for the unit vector.", k))
	}
	axis := t.indexValue(a[1])
	return t.generated(a[2], a[0], nil, func(i, _ int) Value { return t.b.OpInt(ir.Eq, axis, int64(i)) })
}

func (t *ASTTransformer) reduce(o *operator, values []Value) Value {
	if len(values) == 0 {
		if o == add {
			return int64(0)
		}
		panic(t.mistake(diag.Compilation, "%s needs at least one value.", o.symbol))
	}
	result := t.load(values[0])
	for _, value := range values[1:] {
		result = t.binary(o, result, value)
	}
	return result
}

// quantify is any() with bitOr and all() with bitAnd.
func (t *ASTTransformer) quantify(o *operator, v Value) Value {
	result := ir.Bool(o == bitAnd)
	for k, element := range t.flatten(nil, v, 0) {
		if holds := t.b.Cast(t.scalar(element), types.U1); k == 0 {
			result = holds
		} else {
			result = t.b.Op(o.op, result, holds)
		}
	}
	return result
}

func (t *ASTTransformer) dot(u, v []Value) Value {
	t.spend(len(u))
	products := make([]Value, len(u))
	for k := range products {
		products[k] = t.binary(multiply, u[k], v[k])
	}
	return t.reduce(add, products)
}

func (t *ASTTransformer) matrixProduct(a, b Value) Value {
	if isScalar(a) || isScalar(b) {
		panic(t.mistake(diag.Type, "@ multiplies vectors and matrices, not %s and %s. Use *.", Describe(a), Describe(b)))
	}
	left, right := t.nested(a), t.nested(b)
	if !allStatic(left, right) {
		left, right = t.runTimeMatrix(left), t.runTimeMatrix(right)
	}
	inner := left.Shape[len(left.Shape)-1]
	if inner != right.Shape[0] {
		panic(t.mistake(diag.Type, "The shapes do not fit: cannot multiply %s by %s.", Describe(left), Describe(right)))
	}
	rows, columns := []Value{left}, []Value{right}
	if len(left.Shape) == 2 {
		rows = t.items(left)
	}
	if len(right.Shape) == 2 {
		columns = t.items(t.transpose(right))
	}
	product := t.tabulate([]int{len(rows), len(columns)}, func(i, j int) Value {
		return t.dot(t.items(rows[i]), t.items(columns[j]))
	})
	if product.Shape = slices.Concat(left.Shape[:len(left.Shape)-1], right.Shape[1:]); len(product.Shape) == 0 {
		return product.Elements[0]
	}
	return product
}

func (t *ASTTransformer) transpose(m *Matrix) *Matrix {
	if len(m.Shape) != 2 {
		panic(t.mistake(diag.Type, "A vector has no transpose. For `a @ b.transpose()`, write `a.outer_product(b)`."))
	}
	rows, columns := m.size()
	return t.tabulate([]int{columns, rows}, func(i, j int) Value { return m.Elements[j*columns+i] })
}

func (t *ASTTransformer) squareSize(m *Matrix, method string) int {
	rows, columns := m.size()
	if rows != columns || rows == 0 {
		panic(t.mistake(diag.Type, "%s() needs a square matrix, but this is %s.", method, Describe(m)))
	}
	return rows
}

func (t *ASTTransformer) trace(m *Matrix) Value {
	n := t.squareSize(m, "trace")
	return t.reduce(add, t.tabulate([]int{n}, func(i, _ int) Value { return m.Elements[i*n+i] }).Elements)
}

func (t *ASTTransformer) reciprocal(v Value) Value {
	x := t.asFloat(t.scalar(v))
	return t.b.Op(ir.Div, ir.Int(x.Type, 1), x)
}

func (t *ASTTransformer) plusEpsilon(v, epsilon Value) Value {
	if n, isInt := hostInt(epsilon); epsilon == nil || isInt && n == 0 {
		return v
	}
	return t.binary(add, v, epsilon)
}

func (t *ASTTransformer) norm(m *Matrix, epsilon Value) Value {
	return t.b.Op(ir.Sqrt, t.asFloat(t.scalar(t.plusEpsilon(t.dot(m.Elements, m.Elements), epsilon))))
}

func (t *ASTTransformer) vectorOperand(method string, v Value) *Matrix {
	if isOperand(v) && !isScalar(v) {
		m := t.runTimeMatrix(t.nested(v))
		if _, columns := m.size(); columns == 1 {
			return m
		}
	}
	panic(t.mistake(diag.Type, "%s() is for vectors, but this is %s.", method, Describe(v)))
}

func (t *ASTTransformer) vectorPair(method string, a, b Value) (u, v []Value) {
	u, v = t.vectorOperand(method, a).Elements, t.vectorOperand(method, b).Elements
	if len(u) != len(v) {
		panic(t.mistake(diag.Type, "%s() needs vectors of one length, but these have %d and %d elements.", method, len(u), len(v)))
	}
	return u, v
}

func (t *ASTTransformer) cross(u, v []Value) Value {
	area := func(i, j int) Value {
		return t.binary(subtract, t.binary(multiply, u[i], v[j]), t.binary(multiply, u[j], v[i]))
	}
	switch len(u) {
	case 2:
		return area(0, 1)
	case 3:
		return vector([]Value{area(1, 2), area(2, 0), area(0, 1)})
	}
	panic(t.mistake(diag.Type, "cross() is for vectors of 2 or 3, but these have %d elements.", len(u)))
}
