package transform

import (
	"math"
	"math/big"
	"slices"

	"github.com/taichi-go/taichi_go/core/diag"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// scalar returns a run-time scalar. A Python number becomes a constant of the default type.
func (t *ASTTransformer) scalar(v Value) *ir.Instr {
	// A NumPy integer keeps its own type only if the default cannot hold it.
	if object, isObject := v.(*Object); isObject && object.Kind == Number && intConstant(t.options.DefaultInt, v) == nil {
		if own, isWide := wideNumPyIntegers[object.TypeName]; isWide {
			if constant := intConstant(own, v); constant != nil {
				return constant
			}
		}
	}
	switch v := plain(v).(type) {
	case *ir.Instr:
		return v
	case *place:
		return t.access(v, t.b.Load)
	case bool:
		return ir.Bool(v)
	case float64:
		return floatConstant(t.options.DefaultFloat, v)
	case int64, *big.Int:
		if constant := intConstant(t.options.DefaultInt, v); constant != nil {
			return constant
		}
		panic(t.mistake(diag.Type, "The integer %v does not fit the default integer type, %s. Give it a wider "+
			"type, as in ti.i64(...) or ti.u32(...), or pass default_ip=ti.i64 to ti.init.", v, t.options.DefaultInt))
	}
	panic(t.mistake(diag.Type, "Expected a scalar, but this is %s.", Describe(v)))
}

var wideNumPyIntegers = map[string]types.Type{"uint32": types.U32, "int64": types.I64, "uint64": types.U64}

// floatConstant flushes a denormal to zero, as the running kernel does.
func floatConstant(to types.Type, v float64) *ir.Instr {
	if size := math.Abs(to.Round(v)); size < 0x1p-1022 || to == types.F32 && size < 0x1p-126 {
		v = math.Copysign(0, v)
	}
	return ir.Float(to, v)
}

// intConstant returns nil unless v is a Python int that the integer type can hold.
func intConstant(to types.Type, v Value) *ir.Instr {
	if n, ok := hostInt(v); ok && int64(to.Wrap(uint64(n))) == n && (n >= 0 || to.IsSigned()) {
		return ir.Int(to, n)
	}
	if n, ok := plain(v).(*big.Int); ok && to == types.U64 && n.IsUint64() {
		return ir.Int(to, int64(n.Uint64()))
	}
	return nil
}

// convert casts a scalar. A Python int need not fit the default type if it fits the one that is asked for.
func (t *ASTTransformer) convert(v Value, to types.Type) *ir.Instr {
	if to.IsInt() {
		if constant := intConstant(to, v); constant != nil {
			return constant
		}
	} else if n, ok := hostInt(v); ok {
		return ir.Int(to, n)
	}
	return t.b.Cast(t.scalar(v), to)
}

// cast converts a scalar, or each element of a matrix.
func (t *ASTTransformer) cast(v Value, to types.Type) Value {
	return t.each(v, func(element Value) Value { return t.convert(element, to) })
}

// each applies f to a scalar, or to each element of a matrix, a list or an array.
func (t *ASTTransformer) each(v Value, f func(Value) Value) Value {
	if isArithmetic(v) {
		return t.mapArrays(func(x []Value) Value { return f(x[0]) }, v)
	}
	if isSequence(v) {
		v = t.nested(v)
	}
	if matrix, isMatrix := v.(*Matrix); isMatrix {
		return matrix.with(f)
	}
	return f(v)
}

// runTime returns a run-time scalar or matrix. An array stays one.
func (t *ASTTransformer) runTime(v Value) Value {
	if isArithmetic(v) {
		return v
	}
	if isSequence(v) {
		v = t.nested(v)
	}
	if matrix, isMatrix := v.(*Matrix); isMatrix {
		return t.runTimeMatrix(matrix)
	}
	return t.scalar(v)
}

// runTimeMatrix loads the elements of a matrix, and promotes them to one type.
func (t *ASTTransformer) runTimeMatrix(m *Matrix) *Matrix {
	t.spend(len(m.Elements))
	common := types.Void
	loaded := m.with(func(element Value) Value {
		if _, isBool := plain(element).(bool); isBool {
			element, _ = hostInt(element)
		}
		in := t.scalar(element)
		common = promote(common, in.Type)
		return in
	})
	for k, element := range loaded.Elements {
		loaded.Elements[k] = t.b.Cast(element.(*ir.Instr), common)
	}
	return loaded
}

// promote is types.Promote with Void for "no type yet".
func promote(sofar, next types.Type) types.Type {
	if sofar == types.Void {
		return next
	}
	return types.Promote(sofar, next)
}

// elementType is the type that a scalar, or the elements of a matrix, have at run time.
func (t *ASTTransformer) elementType(v Value) types.Type {
	switch v := v.(type) {
	case *place:
		return v.dataType()
	case *array:
		t.requireNumbers(v, "This")
		return v.scalarType()
	case *Matrix:
		if len(v.Elements) == 0 {
			return types.I32
		}
		if v.home != nil {
			return t.elementType(v.Elements[0])
		}
		return t.elementType(t.runTimeMatrix(v).Elements[0])
	}
	return t.scalar(v).Type
}

func shapeOf(v Value) []int {
	if matrix, isMatrix := v.(*Matrix); isMatrix {
		return matrix.Shape
	}
	return nil
}

// nested reads a list of scalars as a vector, and a list of equally long lists or vectors as a matrix.
func (t *ASTTransformer) nested(v Value) *Matrix {
	if matrix, isMatrix := v.(*Matrix); isMatrix {
		return matrix
	}
	if !isSequence(v) {
		panic(t.mistake(diag.Type, "Expected a vector, a matrix or a list, but this is %s.", Describe(v)))
	}
	rows := t.items(v)
	if !slices.ContainsFunc(rows, func(row Value) bool { return !isScalar(row) }) {
		t.elementCount([]int{len(rows)})
		return vector(slices.Clone(rows))
	}
	matrix := &Matrix{Shape: []int{len(rows), 0}}
	for k, row := range rows {
		if !isSequence(row) && len(shapeOf(row)) != 1 {
			panic(t.mistake(diag.Type, "A row of a matrix must be a list or a vector, but this is %s.", Describe(row)))
		}
		elements := t.items(row)
		if k == 0 {
			matrix.Shape[1] = len(elements)
			t.elementCount(matrix.Shape)
		}
		if len(elements) != matrix.Shape[1] {
			panic(t.mistake(diag.Type, "The rows of a matrix must be equally long, but they have %d and %d elements.",
				matrix.Shape[1], len(elements)))
		}
		if bad := slices.IndexFunc(elements, func(e Value) bool { return !isScalar(e) }); bad >= 0 {
			panic(t.mistake(diag.Type, "An element of a matrix must be a scalar, but this is %s.", Describe(elements[bad])))
		}
		matrix.Elements = append(matrix.Elements, elements...)
	}
	return matrix
}

// flatten appends the scalars in a value, however they are grouped in matrices and lists.
func (t *ASTTransformer) flatten(scalars []Value, v Value, depth int) []Value {
	t.checkDepth(depth)
	if matrix, isMatrix := v.(*Matrix); isMatrix {
		return append(scalars, matrix.Elements...)
	}
	if !isSequence(v) {
		return append(scalars, v)
	}
	for _, item := range t.items(v) {
		scalars = t.flatten(scalars, item, depth+1)
		t.spend(1)
	}
	return scalars
}

// condition turns an integer scalar into a u1.
func (t *ASTTransformer) condition(v Value) *ir.Instr {
	if !isScalar(v) {
		hint := ""
		if shapeOf(v) != nil || isArray(v) {
			hint = " Use any() or all(), or ti.select to choose element by element."
		}
		panic(t.mistake(diag.Type, "A condition must be an integer or a comparison, but this is %s.%s", Describe(v), hint))
	}
	in := t.scalar(v)
	if in.Type.IsFloat() {
		panic(t.mistake(diag.Type,
			"A condition must be an integer or a comparison, but this is an %s. Write `x != 0` instead.", in.Type))
	}
	return t.b.Cast(in, types.U1)
}

// truth is Python's bool() of a value that must be known while compiling.
func (t *ASTTransformer) truth(v Value) bool {
	switch v := plain(v).(type) {
	case nil:
		return false
	case bool:
		return v
	case int64:
		return v != 0
	case float64:
		return v != 0
	case *List:
		return len(v.Items) > 0
	}
	if isArray(v) {
		t.condition(v)
	}
	t.requireStatic(v)
	return t.python(Builtin("truth"), v) == true
}

func (t *ASTTransformer) requireStatic(v Value) {
	if isRunTime(v) {
		panic(t.mistake(diag.Type, "This must be known while the kernel is compiled, but it is %s. Variables and "+
			"parameters are run-time values; globals, attributes and ti.template() parameters are not.", describeRunTime(v)))
	}
}

func describeRunTime(v Value) string {
	if isScalar(v) {
		return Describe(v)
	}
	return Describe(v) + " with run-time contents"
}

// staticInt returns an integer that is known while compiling.
func (t *ASTTransformer) staticInt(v Value, what string) int {
	if in, ok := v.(*ir.Instr); ok {
		if n, isConstant := in.IntValue(); isConstant {
			return int(n)
		}
	}
	n, ok := hostInt(v)
	if !ok {
		panic(t.mistake(diag.Type, "%s must be an integer that is known while compiling, but this is %s.", what, Describe(v)))
	}
	return int(n)
}

// annotation resolves what a value means as a type: a types.Type, or the Detail of an Annotation, or nil.
func (t *ASTTransformer) annotation(v Value) any {
	switch v {
	case Builtin("int"):
		return t.options.DefaultInt
	case Builtin("float"):
		return t.options.DefaultFloat
	case Builtin("bool"):
		return types.U1
	}
	switch v := v.(type) {
	case types.Type, *ArrayType:
		return v
	case *Object:
		if v.Kind == Annotation {
			return v.Detail
		}
	}
	return nil
}

// dataType resolves a value that must name a scalar type.
func (t *ASTTransformer) dataType(v Value) types.Type {
	if resolved, ok := t.annotation(v).(types.Type); ok {
		return resolved
	}
	if kindOf(v) == Opaque {
		if resolved, ok := t.python(Builtin("dtype"), v).(types.Type); ok {
			return resolved
		}
	}
	panic(t.mistake(diag.Type, "Expected a scalar type such as ti.f32 or int, but this is %s.", Describe(v)))
}
