package transform

import (
	"math"
	"slices"
	"strings"

	"github.com/taichi-go/taichi_go/core/diag"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// This file has the attributes of arrays, and what is done to all of an array at once: each is a loop of its own.

var arrayProperties = []string{"shape", "ndim", "size", "dtype", "T", "grad"}

func (t *ASTTransformer) arrayAttribute(a *array, name string) Value {
	switch name {
	case "shape":
		return Tuple(mapped(a.shapeNow(), extentValue)...)
	case "ndim":
		return int64(a.rank())
	}
	if a.methods != nil {
		return t.ownMethod(a, name)
	}
	switch name {
	case "size":
		return t.size(a)
	case "T":
		transposed := *a
		transposed.axes, transposed.isView = slices.Clone(a.axes), true
		slices.Reverse(transposed.axes)
		return &transposed
	}
	if a.members != nil && (slices.Contains(a.members.Names, name) || method("ndarray", name, a) == nil) {
		return t.memberArray(a, name)
	}
	switch name {
	case "dtype":
		return a.scalarType()
	case "grad":
		if a.memory.buffer == nil || a.memory.buffer.Grad == nil {
			panic(t.mistake(diag.Compilation, "The ndarray %q has no gradient. Create it with needs_grad=True.", a.name))
		}
		return a.of(bufferCells(a.memory.buffer.Grad))
	}
	return t.requireMethod("ndarray", name, a, slices.Clone(arrayProperties))
}

// ownMethod binds a method of an array that has its own, and none of an ndarray's.
func (t *ASTTransformer) ownMethod(a *array, name string) Value {
	methods := t.methodsIn(a.methods)
	if k, found := methods.find(name); found {
		return &Bound{methods.Values[k], a}
	}
	names := mapped(methods.Keys, func(key Value) string { return key.(string) })
	panic(t.mistake(diag.Syntax, "%q has no attribute %q. With its annotation it has %s and shape.", a.name, name, strings.Join(names, ", ")))
}

// heldAttribute leaves to Python what it knows of an ndarray, so that the shape is a constant, as a field's is.
func (t *ASTTransformer) heldAttribute(held *Object, name string) Value {
	if name != "size" && name != "ndim" && name != "T" && (method("ndarray", name, nil) == nil || name == "element_shape") {
		if value := t.hostAttribute(held, name); kindOf(value) != HeldArray || name != "grad" {
			return value
		}
	}
	return t.arrayAttribute(t.heldArray(held), name)
}

// extentValue makes an extent that is known while compiling a Python number.
func extentValue(extent *ir.Instr) Value {
	if n, known := extent.IntValue(); known {
		return n
	}
	return extent
}

// product multiplies extents as an i64 that stops growing once it is far too large for any array.
func (t *ASTTransformer) product(extents []*ir.Instr) *ir.Instr {
	count := ir.Int(types.I64, 1)
	for k, extent := range extents {
		if extent = t.b.Cast(extent, types.I64); k > 1 {
			count = t.b.Op(ir.Min, count, t.b.Op(ir.Div, ir.Int(types.I64, math.MaxInt64), t.b.OpInt(ir.Max, extent, 1)))
		}
		count = t.times(count, extent)
	}
	return count
}

func (t *ASTTransformer) size(a *array) Value {
	if a.rank() == 1 {
		return extentValue(a.axes[0].extent)
	}
	count := t.product(a.shapeNow())
	if t.options.DefaultInt != types.I64 {
		t.require(t.b.OpInt(ir.Le, count, math.MaxInt32), ir.Failure,
			ir.Words("the size of this array does not fit an i32: pass default_ip=ti.i64 to ti.init"))
	}
	return extentValue(t.b.Cast(count, t.options.DefaultInt))
}

// forEach loops over the positions of an array, in parallel at the kernel's top level unless they are few.
func (t *ASTTransformer) forEach(a *array, body func(position []Value)) {
	if a.rank() == 0 {
		body(nil)
		return
	}
	t.loopOver(arraySpace(a), ir.Loop{Parallel: t.region.isTop && !isVectorLike(a)}, new(loop), func(indices []*ir.Instr) {
		body(mapped(indices, func(in *ir.Instr) Value { return in }))
	})
}

func (t *ASTTransformer) requireNumbers(a *array, what string) {
	if a.members != nil || len(a.shape) > 0 {
		panic(t.mistake(diag.Type, "%s needs an array of numbers, not of vectors, matrices or records. Loop over its elements.", what))
	}
}

// fold combines what each position of an array gives.
func (t *ASTTransformer) fold(a *array, op ir.Op, result types.Type, term func(position []Value) Value) *ir.Instr {
	total := t.declare("total", result, nil)
	t.store(total, ir.Identity(op, result))
	t.forEach(a, func(position []Value) { t.atomic(op, total, t.convert(term(position), result)) })
	return t.scalar(total)
}

// reduceArray is sum, min or max. As in NumPy, a sum of integers or truth values is taken in a type that is not narrow.
func (t *ASTTransformer) reduceArray(o *operator, a *array) *ir.Instr {
	t.requireNumbers(a, "A reduction")
	result := a.scalarType()
	if o == add && result.IsInt() && result.Bits() < t.options.DefaultInt.Bits() {
		result = t.options.DefaultInt
	}
	for _, x := range a.axes {
		if o != add {
			t.require(t.b.Op(ir.Lt, index(0), x.extent), ir.BadValue, ir.Words(o.symbol+"() of an empty array"))
		}
	}
	return t.fold(a, o.op, result, func(position []Value) Value { return t.elementAt(a, position) })
}

func (t *ASTTransformer) mean(a *array) Value {
	t.requireNumbers(a, "mean")
	result := a.scalarType()
	if result.IsInt() {
		result = t.options.DefaultFloat
	}
	sum := t.fold(a, ir.Add, result, func(position []Value) Value { return t.elementAt(a, position) })
	return t.b.Op(ir.Div, sum, t.b.Cast(t.product(a.shapeNow()), result))
}

// firstExtreme is argmin or argmax.
func (t *ASTTransformer) firstExtreme(o *operator, a *array) Value {
	if a.rank() != 1 {
		panic(t.mistake(diag.Type, "arg%s() needs an array with one axis in a kernel. Apply it to a row.", o.symbol))
	}
	a = t.settled(a).(*array) // computed twice, an element might be rounded in two ways
	extreme, last := t.reduceArray(o, a), t.b.OpInt(ir.Sub, a.axes[0].extent, 1)
	return t.fold(a, ir.Min, types.I32, func(position []Value) Value {
		return t.selectValue(t.b.Op(ir.Eq, t.scalar(t.elementAt(a, position)), extreme), position[0], last)
	})
}

// quantifyArray is any() with bitOr and all() with bitAnd.
func (t *ASTTransformer) quantifyArray(o *operator, a *array) Value {
	t.requireNumbers(a, "any() or all()")
	return t.b.Cast(t.b.OpInt(ir.And, t.fold(a, o.op, types.I32, func(position []Value) Value {
		return t.convert(t.elementAt(a, position), types.U1)
	}), 1), types.U1)
}

func (t *ASTTransformer) dotArrays(x, y Value) Value {
	u, v := t.operandArray(x), t.operandArray(y)
	if u == nil || v == nil || u.rank() != 1 || v.rank() != 1 {
		panic(t.mistake(diag.Type, "A product of arrays needs two with one axis each. Write any other as a loop."))
	}
	t.requireNumbers(u, "dot")
	t.requireNumbers(v, "dot")
	t.requireExtent(u.axes[0].extent, v.axes[0].extent)
	return t.fold(u, ir.Add, types.Promote(u.scalarType(), v.scalarType()), func(position []Value) Value {
		return t.binary(multiply, t.elementAt(u, position), t.elementAt(v, position))
	})
}

func isArray(v Value) bool {
	_, is := v.(*array)
	return is
}

func init() {
	// np.sum(a) and its kin call the method of the same name, with these three arguments.
	reduction := func(name Builtin, reduce func(t *ASTTransformer, a *array) Value) {
		define("ndarray."+name, "self, axis?, dtype?, out?", func(t *ASTTransformer, a []Value) Value {
			if a[1] != nil || a[2] != nil || a[3] != nil {
				panic(t.mistake(diag.Syntax, "%s() takes the whole array in a kernel, and no arguments. Apply it to "+
					"a row or a slice, as in a[i].%[1]s().", name))
			}
			return reduce(t, a[0].(*array))
		})
	}
	for name, o := range map[Builtin]*operator{"sum": add, "min": minimum, "max": maximum} {
		reduction(name, func(t *ASTTransformer, a *array) Value { return t.reduceArray(o, a) })
	}
	for name, o := range map[Builtin]*operator{"argmin": minimum, "argmax": maximum} {
		reduction(name, func(t *ASTTransformer, a *array) Value { return t.firstExtreme(o, a) })
	}
	for name, o := range map[Builtin]*operator{"any": bitOr, "all": bitAnd} {
		reduction(name, func(t *ASTTransformer, a *array) Value { return t.quantifyArray(o, a) })
	}
	defineVariadic("np.linalg.norm", func(t *ASTTransformer, args []Value, keywords []Keyword) Value {
		if allStatic(args...) {
			return t.callPython(Builtin("np.linalg.norm"), args, keywords)
		}
		a := t.operandArray(args[0])
		if a == nil || len(args) > 1 || len(keywords) > 0 {
			panic(t.mistake(diag.Syntax, "np.linalg.norm takes one array in a kernel, and gives its Euclidean length."))
		}
		square := func(x []Value) Value { return t.binary(multiply, t.asFloat(t.scalar(x[0])), x[0]) }
		return t.b.Op(ir.Sqrt, t.reduceArray(add, t.mapArrays(square, a)))
	})
	reduction("mean", (*ASTTransformer).mean)
	define("ndarray.dot", "self, b", func(t *ASTTransformer, a []Value) Value { return t.dotArrays(a[0], a[1]) })
	defineVariadic("np.dot", func(t *ASTTransformer, args []Value, keywords []Keyword) Value {
		if len(args) == 2 && len(keywords) == 0 && slices.ContainsFunc(args, isArray) {
			return t.binary(matMul, args[0], args[1])
		}
		return t.callPython(Builtin("np.dot"), args, keywords)
	})
	defineVariadic("sum", func(t *ASTTransformer, args []Value, keywords []Keyword) Value {
		if len(args) != 1 || len(keywords) > 0 || !isArray(args[0]) || args[0].(*array).rank() != 1 {
			return t.callPython(Builtin("sum"), args, keywords)
		}
		return t.reduceArray(add, args[0].(*array))
	})
	define("ndarray.copy", "self", func(t *ASTTransformer, a []Value) Value { return t.copyOf(a[0].(*array)) })
	define("ndarray.fill", "self, value", func(t *ASTTransformer, a []Value) Value {
		t.fillArray(a[0].(*array), t.snapshot(a[1]))
		return nil
	})
	define("ndarray.element_shape", "self", func(t *ASTTransformer, a []Value) Value {
		// A list, as in Taichi, where programs compare it with one.
		return &List{Items: intTuple(a[0].(*array).shape).Items, depth: t.region.depth}
	})
}

// fillArray converts a number to the array's type without a notice, and keeps the digits of a Python float.
func (t *ASTTransformer) fillArray(a *array, value Value) {
	if isScalar(value) && a.members == nil {
		value = t.exactly(value, a.scalarType())
	}
	t.assignArray(a, value, t.store)
}

func (t *ASTTransformer) exactly(v Value, to types.Type) *ir.Instr {
	if number, isFloat := plain(v).(float64); isFloat && to.IsFloat() {
		return floatConstant(to, number)
	}
	return t.convert(v, to)
}
