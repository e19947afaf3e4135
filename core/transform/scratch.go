package transform

import (
	"math"
	"slices"
	"sync"

	"github.com/taichi-go/taichi_go/core/diag"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// Scratch arrays are what np.zeros and its kin make in a kernel: local variables with a shape.
//
// With arguments that are all known while compiling they still give a NumPy array, which Python can compute with.
// That becomes a scratch array when it is given a name.

// longestOnStack bounds the scratch arrays of constant size that are ordinary local arrays.
const longestOnStack = 1024

// scratch declares a zeroed array, given extents of any integer type.
func (t *ASTTransformer) scratch(element types.Type, extents []*ir.Instr) *array {
	b := &t.b
	extents = mapped(extents, func(extent *ir.Instr) *ir.Instr {
		if extent.Type.IsSigned() {
			t.require(b.Op(ir.Le, ir.Int(extent.Type, 0), extent), ir.BadValue, ir.Words("negative dimensions are not allowed"))
		}
		if types.Promote(extent.Type, types.I32) != types.I32 {
			t.requireRoom(extent)
		}
		return b.Cast(extent, types.I32)
	})
	length := t.product(extents)
	if len(extents) == 1 {
		length = extents[0]
	} else {
		t.requireRoom(length)
	}
	var variable *ir.Var
	switch n, known := length.IntValue(); {
	case known && (n <= longestOnStack || t.region.inFunction && n <= MaxElements):
		variable = b.Declare("array", element, max(2, int(n))) // a variable of one entry would take no index
	case t.region.inFunction:
		panic(t.mistake(diag.Compilation, "A local array in a ti.real_func needs a constant size of at most %d. "+
			"Make the function a ti.func.", MaxElements))
	default:
		variable = b.DeclareSized("array", element, b.Cast(length, types.I32))
	}
	return t.whole(&cells{name: "array", extents: extents, isFlat: true, memory: memory{variable: variable, owner: t.region.parallel}})
}

func (t *ASTTransformer) requireRoom(length *ir.Instr) {
	t.require(t.b.OpInt(ir.Lt, length, math.MaxInt32), ir.OutOfMemory, ir.Words("a local array must be smaller than 2 GiB"))
}

// scratchOf copies a vector or a matrix into a new array.
func (t *ASTTransformer) scratchOf(m *Matrix) *array {
	m = t.runTimeMatrix(m)
	a := t.scratch(t.elementType(m), mapped(m.Shape, index))
	for k, value := range m.Elements {
		t.b.Store(ir.Place{Var: a.memory.variable, Index: []*ir.Instr{index(k)}}, t.scalar(value))
	}
	return a
}

// freshArray is a NumPy array that the kernel computed in some block. build is nil unless it can be a scratch array.
type freshArray struct {
	block *ir.Block
	build func() *array
}

// named returns what a name stands for that is given a NumPy array: a scratch array, or one of Python's constants.
func (t *ASTTransformer) named(object *Object) Value {
	fresh := t.fresh[object]
	if fresh == nil {
		return object
	}
	if fresh.build == nil || fresh.block != t.region.block {
		panic(t.mistake(diag.Type, "A variable cannot hold a NumPy array that Python computes. Start from np.zeros, "+
			"np.ones, np.full or np.empty, make it a ti.Vector or a ti.Matrix, or name the constant with ti.static."))
	}
	return fresh.build()
}

// noteFresh remembers that a call or an operator gave a NumPy array, unless that is one of its operands.
func (t *ASTTransformer) noteFresh(result Value, operands ...Value) Value {
	if kindOf(result) == NumPyArray && t.frame.static == 0 && !slices.Contains(operands, result) {
		t.fresh[result.(*Object)] = &freshArray{block: t.region.block}
	}
	return result
}

// numpyType resolves a dtype as NumPy does, to which `float` is an f64.
func (t *ASTTransformer) numpyType(v Value, otherwise types.Type) types.Type {
	if v == nil {
		return otherwise
	}
	if IsStatic(v) {
		if resolved, ok := t.python(Builtin("numpy_type"), v).(types.Type); ok {
			return resolved
		}
	}
	panic(t.mistake(diag.Type, "A local array holds integers, floats or truth values, but this dtype is %s.", Describe(v)))
}

func (t *ASTTransformer) extentsOf(shape Value) []*ir.Instr {
	return mapped(t.flatten(nil, shape, 0), func(extent Value) *ir.Instr {
		if n, isStatic := hostInt(extent); isStatic {
			return ir.Int(types.I64, n)
		}
		if !isScalar(extent) || t.elementType(extent).IsFloat() {
			panic(t.mistake(diag.Type, "The shape of an array is made of integers, but this is %s.", Describe(extent)))
		}
		return t.scalar(extent)
	})
}

// typeOfFill is the type that np.full takes from its value.
func (t *ASTTransformer) typeOfFill(value Value) types.Type {
	switch plain(value).(type) {
	case int64:
		return t.numpyType(t.python(Builtin("type_of"), value), types.I64)
	case float64:
		return t.numpyType(t.python(Builtin("type_of"), value), types.F64)
	}
	return t.elementType(value)
}

// defineMaker registers a function of NumPy's that makes an array.
func defineMaker(name Builtin, parameters string, build func(t *ASTTransformer, args []Value) *array) {
	signature := define(name, parameters, nil).parameters
	defineVariadic(name, func(t *ASTTransformer, args []Value, keywords []Keyword) Value {
		given := slices.Concat(args, mapped(keywords, func(k Keyword) Value { return k.Value }))
		scratch := func() *array { return build(t, t.bind(string(name), signature, args, keywords)) }
		if slices.ContainsFunc(given, func(v Value) bool {
			_, isOurType := v.(types.Type)
			return isOurType || !IsStatic(v) || kindOf(v) == HeldArray
		}) {
			return scratch()
		}
		result := t.callPython(name, args, keywords)
		if object, _ := result.(*Object); t.fresh[object] != nil {
			t.fresh[object].build = sync.OnceValue(scratch)
		}
		return result
	})
}

func init() {
	filled := func(t *ASTTransformer, element types.Type, extents []*ir.Instr, value Value) *array {
		value = t.snapshot(value)
		a := t.scratch(element, extents)
		if value != int64(0) {
			t.fillArray(a, value)
		}
		return a
	}
	like := func(t *ASTTransformer, prototype, dtype, value Value) *array {
		a := t.asArray(prototype)
		if a == nil {
			a = t.scratchOf(t.nested(prototype))
		}
		t.requireNumbers(a, "A local array like another")
		return filled(t, t.numpyType(dtype, a.scalarType()), a.shapeNow(), value)
	}
	for name, value := range map[Builtin]int64{"np.zeros": 0, "np.empty": 0, "np.ones": 1} {
		defineMaker(name, "shape, dtype?", func(t *ASTTransformer, a []Value) *array {
			return filled(t, t.numpyType(a[1], types.F64), t.extentsOf(a[0]), value)
		})
		defineMaker(name+"_like", "a, dtype?", func(t *ASTTransformer, a []Value) *array { return like(t, a[0], a[1], value) })
	}
	defineMaker("np.full", "shape, fill_value, dtype?", func(t *ASTTransformer, a []Value) *array {
		return filled(t, t.numpyType(a[2], t.typeOfFill(a[1])), t.extentsOf(a[0]), a[1])
	})
	defineMaker("np.full_like", "a, fill_value, dtype?", func(t *ASTTransformer, a []Value) *array { return like(t, a[0], a[2], a[1]) })
}
