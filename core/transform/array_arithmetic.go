package transform

import (
	"slices"

	"github.com/taichi-go/taichi_go/core/diag"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// formula stands in for the memory of an array such as `a[i] - b[j]`. Each element is computed where it is wanted, so
// a sum or an assignment needs no temporary. Like a place, it must be settled before anything can change its operands.
type formula struct {
	operands []*array
	result   types.Type
	at       func(position []Value) Value
}

// mapArrays applies f to each position of arrays, which are aligned at their last axes. A scalar is repeated.
func (t *ASTTransformer) mapArrays(f func(scalars []Value) Value, operands ...Value) *array {
	form, widest := new(formula), new(array)
	operands = mapped(operands, func(operand Value) Value {
		a := t.operandArray(operand)
		if a == nil {
			return t.scalar(operand)
		}
		if t.requireNumbers(a, "Arithmetic on all elements"); a.rank() >= widest.rank() {
			widest = a
		}
		form.operands = append(form.operands, a)
		return a
	})
	for _, a := range form.operands {
		t.requireTrailingExtents(a, widest)
	}
	form.at = func(position []Value) Value {
		return f(mapped(operands, func(operand Value) Value {
			if a, isArray := operand.(*array); isArray {
				return t.scalar(t.elementAt(a, position[len(position)-a.rank():]))
			}
			return operand
		}))
	}
	t.detached(func() { form.result = t.elementType(form.at(slices.Repeat([]Value{index(0)}, widest.rank()))) })
	return t.whole(&cells{name: "array", extents: widest.shapeNow(), formula: form})
}

// operandArray is asArray, but also copies a list, a vector or a matrix into an array.
func (t *ASTTransformer) operandArray(v Value) *array {
	a := t.asArray(v)
	if a == nil && (isSequence(v) || shapeOf(v) != nil) {
		return t.scratchOf(t.nested(v))
	}
	return a
}

func (t *ASTTransformer) requireTrailingExtents(a, wider *array) {
	for k, x := range a.axes {
		t.requireExtent(x.extent, wider.axes[wider.rank()-a.rank()+k].extent)
	}
}

// settled computes an array that is a formula, and returns any other value as it is.
func (t *ASTTransformer) settled(v Value) Value {
	if isFormula(v) {
		return t.copyOf(v.(*array))
	}
	return v
}

func isFormula(v Value) bool {
	a, isArray := v.(*array)
	return isArray && a.formula != nil
}

// arrayBinary applies an operator of which an operand is an array. Beside a vector or a matrix it counts as one.
func (t *ASTTransformer) arrayBinary(o *operator, a, b Value) Value {
	adapted := func(v, other Value) Value {
		switch operand, isArray := v.(*array); {
		case !isArray:
		case operand.isList:
			return Tuple(mapped(t.items(v), t.load)...)
		case shapeOf(other) != nil && isVectorLike(v):
			return t.nested(v)
		case shapeOf(other) != nil && o != matMul:
			return t.asMatrix(operand, shapeOf(other))
		}
		return v
	}
	switch a, b = adapted(a, b), adapted(b, a); {
	case !isArray(a) && !isArray(b):
		return t.binary(o, a, b)
	case o == matMul:
		return t.dotArrays(a, b)
	}
	return t.mapArrays(func(x []Value) Value { return t.binary(o, x[0], x[1]) }, a, b)
}

// assignArray combines each element of an array with a value: one for all, or an array of the shape of its last axes.
func (t *ASTTransformer) assignArray(target *array, value Value, combine func(target, value Value)) {
	source := t.asArray(value)
	if len(target.shape) == 0 && target.members == nil {
		source = t.operandArray(value)
	}
	if source == nil || source.rank() == 0 {
		if source != nil {
			value = t.snapshot(t.elementAt(source, nil))
		}
		t.forEach(target, func(position []Value) { combine(t.elementAt(target, position), value) })
		return
	}
	if source.rank() > target.rank() {
		panic(t.mistake(diag.Type, "Cannot assign an array with %d axes to one with %d.", source.rank(), target.rank()))
	}
	if t.requireTrailingExtents(source, target); source.readsElsewhereIn(target) {
		source = t.copyOf(source) // as in a[1:] = a[:-1], which must read all before it writes
	}
	t.forEach(target, func(position []Value) {
		combine(t.elementAt(target, position), t.snapshot(t.elementAt(source, position[target.rank()-source.rank():])))
	})
}

// readsElsewhereIn reports whether one position of an array may read what another position of a target holds.
func (a *array) readsElsewhereIn(target *array) bool {
	if a.formula != nil {
		return slices.ContainsFunc(a.formula.operands, func(operand *array) bool {
			return operand.readsElsewhereIn(target) || a.isView && operand.reads(target.cells)
		})
	}
	// Two rows that run alike are either the same or apart.
	runsAlike := func(x, y axis) bool {
		return x.along == y.along && ir.Same(x.step, y.step) && ir.Same(a.first[x.along], target.first[y.along])
	}
	return a.reads(target.cells) && !slices.EqualFunc(a.axes, target.axes, runsAlike)
}

// reads reports whether an array's elements come from some cells, as far as can be told while compiling.
func (a *array) reads(c *cells) bool {
	if a.formula != nil {
		return slices.ContainsFunc(a.formula.operands, func(operand *array) bool { return operand.reads(c) })
	}
	return a.members == c.members && a.memory.buffer == c.memory.buffer && a.memory.variable == c.memory.variable
}

// copyOf makes a scratch array with the elements of another.
func (t *ASTTransformer) copyOf(a *array) *array {
	t.requireNumbers(a, "A copy, or an assignment between parts of one array,")
	copied := t.scratch(a.scalarType(), a.shapeNow())
	t.forEach(a, func(position []Value) { t.store(t.elementAt(copied, position), t.snapshot(t.elementAt(a, position))) })
	return copied
}

func init() {
	define("ndarray.astype", "self, dtype", func(t *ASTTransformer, a []Value) Value {
		to := t.numpyType(a[1], types.F64)
		return t.mapArrays(func(x []Value) Value { return t.convert(x[0], to) }, a[0])
	})
	defineVariadic("np.clip", func(t *ASTTransformer, args []Value, keywords []Keyword) Value {
		if allStatic(args...) && allStatic(mapped(keywords, func(k Keyword) Value { return k.Value })...) {
			return t.callPython(Builtin("np.clip"), args, keywords)
		}
		a := t.bind("np.clip", []Parameter{{Name: "a"}, {Name: "a_min"}, {Name: "a_max"}}, args, keywords)
		clipped := a[0]
		for k, o := range []*operator{maximum, minimum} {
			if a[1+k] != nil {
				clipped = t.binary(o, clipped, a[1+k])
			}
		}
		return clipped
	})
	define("np.where", "condition, x?, y?", func(t *ASTTransformer, a []Value) Value {
		if a[1] == nil || a[2] == nil {
			panic(t.mistake(diag.Syntax, "np.where takes a condition and two values in a kernel."))
		}
		return t.selectValue(a[0], a[1], a[2])
	}).pure = true
}

// isArithmetic reports whether a value is an array on which operators act element by element.
func isArithmetic(v Value) bool {
	a, isArray := v.(*array)
	return isArray && !a.isList
}
