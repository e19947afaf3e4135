package transform

import (
	"slices"

	"github.com/taichi-go/taichi_go/core/diag"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/layout"
	"github.com/taichi-go/taichi_go/core/types"
)

// memory is a scalar or a matrix that can be assigned: a local variable, or one element of a field or an array.
type memory struct {
	variable *ir.Var
	owner    *ir.Instr // the parallel loop whose iterations each have their own variable

	buffer     *ir.Buffer
	indices    []*ir.Instr
	isConstant bool // of a table

	site *ir.Site // of the subscript, so that a bad index is reported there
}

// place is one scalar of a memory. An expression gives a place, and whoever needs its value loads it.
type place struct {
	*memory
	component *ir.Instr // nil in a scalar variable
	among     *choice   // if set, it is one of these places, and the rest only describes the first
}

func (p *place) location() ir.Place {
	switch {
	case p.buffer != nil:
		return ir.Place{Buffer: p.buffer, Index: append(slices.Clip(p.indices), p.component)}
	case p.component != nil && p.variable.Len > 1:
		return ir.Place{Var: p.variable, Index: []*ir.Instr{p.component}}
	}
	return ir.Place{Var: p.variable}
}

func (p *place) dataType() types.Type { return p.location().Type() }

func index(n int) *ir.Instr { return ir.Int(types.I32, int64(n)) }

// value returns the place, or the matrix of places, that a memory of the given shape holds.
func (m *memory) value(shape []int) Value {
	if len(shape) == 0 {
		if m.buffer != nil {
			return &place{memory: m, component: index(0)}
		}
		return &place{memory: m}
	}
	count := 1
	for _, extent := range shape {
		count *= extent
	}
	matrix := &Matrix{Shape: shape, Elements: make([]Value, count), home: m}
	for k := range matrix.Elements {
		matrix.Elements[k] = &place{memory: m, component: index(k)}
	}
	return matrix
}

// declare makes a zeroed scalar or matrix variable.
func (t *ASTTransformer) declare(name string, element types.Type, shape []int) Value {
	variable := t.b.Declare(name, element, max(t.elementCount(shape), 1))
	return (&memory{variable: variable, owner: t.region.parallel}).value(shape)
}

// access emits an instruction on a place, at the place's own site and with the flags that apply to it.
func (t *ASTTransformer) access(p *place, emit func(ir.Place) *ir.Instr) *ir.Instr {
	if p.among != nil {
		return t.accessAmong(p, emit)
	}
	if p.site != nil {
		defer t.guardSite(p.site).Exit()
	}
	location := p.location()
	in := emit(location)
	if p.buffer == nil {
		return in
	}
	if in.Op == ir.Load && isUnder(location, t.region.stopGrad) {
		in.Flags |= ir.NoGradient
	}
	if in.Op != ir.Load && isUnder(location, t.noActivate) {
		in.Flags |= ir.NoActivate
	}
	return in
}

func isUnder(location ir.Place, nodes []*layout.Node) bool {
	if len(nodes) == 0 {
		return false
	}
	for node := location.Components()[0].Layout; node != nil; node = node.Parent {
		if slices.Contains(nodes, node) {
			return true
		}
	}
	return false
}

// load reads a place or a matrix of places. Any other value is returned as it is.
func (t *ASTTransformer) load(v Value) Value {
	switch v := v.(type) {
	case *place:
		return t.access(v, t.b.Load)
	case *Matrix:
		if !IsStatic(v) {
			return t.runTimeMatrix(v)
		}
	}
	return v
}

// snapshot loads every place that a value holds, so that later stores do not change it.
func (t *ASTTransformer) snapshot(v Value) Value {
	if IsStatic(v) {
		return v
	}
	return t.mapLeaves(v, func(leaf Value) Value { return t.load(t.settled(leaf)) })
}

// mapLeaves copies a list, dict or struct, with f applied to each thing in it that is none of those.
func (t *ASTTransformer) mapLeaves(v Value, f func(Value) Value) Value {
	inner := func(item Value) Value { return t.mapLeaves(item, f) }
	switch v := v.(type) {
	case *List:
		return &List{Items: mapped(v.Items, inner), IsTuple: v.IsTuple, depth: t.region.depth}
	case *Dict:
		return &Dict{Keys: slices.Clone(v.Keys), Values: mapped(v.Values, inner), depth: t.region.depth}
	case *Struct:
		return &Struct{Names: v.Names, Members: mapped(v.Members, inner), Methods: v.Methods, isRecord: v.isRecord}
	}
	return f(v)
}

// copyToVariables gives each number in a value a new variable. What is not made of numbers is passed through.
func (t *ASTTransformer) copyToVariables(name string, v Value) Value {
	return t.mapLeaves(t.expand(v, 0), func(leaf Value) Value {
		if !isNumeric(leaf) {
			return t.settled(leaf)
		}
		leaf = t.runTime(leaf)
		variable := t.declare(name, t.elementType(leaf), shapeOf(leaf))
		values, places := t.flatten(nil, leaf, 0), t.flatten(nil, variable, 0)
		for k, value := range values {
			// A declaration zeroes already, and a store for each zero makes a large matrix slow to compile.
			if in := t.scalar(value); len(values) <= 16 || in.Op != ir.Const || in.Bits != 0 {
				t.store(places[k], in)
			}
		}
		return variable
	})
}

// expand fetches the contents of the Python lists and dicts in a value.
func (t *ASTTransformer) expand(v Value, depth int) Value {
	t.checkDepth(depth)
	return t.mapLeaves(v, func(leaf Value) Value {
		if kind := kindOf(leaf); kind == Sequence || kind == Mapping {
			return t.expand(t.python(Builtin("contents"), leaf), depth+1)
		}
		return leaf
	})
}

// placeOf returns the place that a scalar target names.
func (t *ASTTransformer) placeOf(target Value) *place {
	switch target := target.(type) {
	case *place:
		if target.isConstant {
			panic(t.mistake(diag.Syntax, "This is an entry of a NumPy array or a list that the kernel takes from Python, "+
				"and so a constant. To change it, pass it as an argument, or keep it in a field or a ti.ndarray."))
		}
		if t.recordCopies[target.variable] {
			t.warn("", "This changes a copy of a record, and not the array. Assign to a[i].member instead.")
		}
		return target
	case *array, *choice:
		panic(t.mistake(diag.Syntax, "This is %s, and only its elements can be changed: one by one, or all at once "+
			"as in a[:] = b.", Describe(target)))
	case *ir.Instr:
		if origin := t.returnedFrom[target]; origin != nil {
			return origin
		}
		panic(t.mistake(diag.Syntax, "Only a variable or an element of a field or an array can be changed. "+
			"This is a computed value or a kernel's parameter: copy it to a variable first."))
	}
	panic(t.mistake(diag.Syntax, "This is %s, which is fixed when the kernel is compiled and cannot be changed by "+
		"it. Use a new variable, or keep the value in a field.", Describe(target)))
}

// store assigns a value, which holds no unloaded place that the assignment could change, to a target.
func (t *ASTTransformer) store(target, value Value) {
	switch target := target.(type) {
	case *Matrix:
		for k, element := range t.conform(value, target.Shape) {
			t.store(target.Elements[k], element)
		}
	case *Struct:
		for k, member := range t.membersNamed(value, target.Names) {
			t.store(target.Members[k], member)
		}
	case *List:
		if !isSequence(value) || len(t.items(value)) != len(target.Items) {
			panic(t.cannotAssign(value, Describe(target)))
		}
		for k, item := range t.items(value) {
			t.store(target.Items[k], item)
		}
	default:
		p := t.placeOf(target)
		stored := t.implicitCast(value, p.dataType())
		t.access(p, func(location ir.Place) *ir.Instr { return t.b.Store(location, stored) })
	}
}

func (t *ASTTransformer) cannotAssign(value Value, target string) *diag.Error {
	return t.mistake(diag.Type, "Cannot assign %s to %s.", Describe(value), target)
}

// conform returns an element for each position of a shape: a scalar is repeated, and a list converted.
func (t *ASTTransformer) conform(value Value, shape []int) []Value {
	if isScalar(value) {
		return slices.Repeat([]Value{t.load(value)}, t.elementCount(shape))
	}
	if a, isArray := value.(*array); isArray {
		value = t.asMatrix(a, shape)
	} else if isSequence(value) {
		value = t.nested(value)
	}
	matrix, isMatrix := value.(*Matrix)
	if !isMatrix || !slices.Equal(matrix.Shape, shape) {
		panic(t.cannotAssign(value, describeShape(shape)))
	}
	return mapped(matrix.Elements, t.load)
}

// implicitCast converts a scalar on its way into memory.
func (t *ASTTransformer) implicitCast(value Value, to types.Type) *ir.Instr {
	if !isScalar(value) {
		panic(t.cannotAssign(value, "a scalar"))
	}
	value = t.load(value)
	t.checkStore(value, to)
	return t.convert(value, to)
}

// atomic updates a scalar or a matrix in place, and returns its old value.
func (t *ASTTransformer) atomic(op ir.Op, target Value, operands ...Value) Value {
	if matrix, isMatrix := target.(*Matrix); isMatrix {
		entries := mapped(operands, func(operand Value) []Value { return t.conform(operand, matrix.Shape) })
		old := make([]Value, len(matrix.Elements))
		for k, element := range matrix.Elements {
			old[k] = t.atomic(op, element, mapped(entries, func(all []Value) Value { return all[k] })...)
		}
		return &Matrix{Shape: matrix.Shape, Elements: old}
	}
	if _, isStruct := target.(*Struct); isStruct {
		panic(t.mistake(diag.Type, "A struct has no arithmetic and no atomics. Update its members one by one."))
	}
	p := t.placeOf(target)
	if op == ir.And || op == ir.Or || op == ir.Xor {
		if operand := t.scalar(operands[0]); !p.dataType().IsInt() || !t.elementType(operand).IsInt() {
			panic(t.mistake(diag.Type, "A bitwise update needs integers, not %s and %s.", Describe(p), Describe(operand)))
		}
	}
	values := mapped(operands, func(operand Value) *ir.Instr { return t.implicitCast(operand, p.dataType()) })
	private := p.variable != nil && p.variable.Ref == nil && p.owner == t.region.parallel && p.among == nil
	return t.access(p, func(location ir.Place) *ir.Instr {
		if !private {
			return t.b.Atomic(op, location, values...)
		}
		old := t.b.Load(location)
		t.b.Store(location, t.b.Updated(op, old, values...))
		return old
	})
}
