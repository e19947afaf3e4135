package transform

import (
	"slices"

	"github.com/go-python/gpython/ast"

	"github.com/taichi-go/taichi_go/core/diag"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

func (t *ASTTransformer) buildSubscript(n *ast.Subscript) Value {
	return t.buildItem(t.buildExpr(n.Value), n.Slice)
}

// buildOwnerAndItem is buildExpr for a subscript, but also gives what is subscripted.
func (t *ASTTransformer) buildOwnerAndItem(n *ast.Subscript) (owner, item Value) {
	defer t.srcInfoGuard(n).Exit()
	t.step()
	owner = t.buildExpr(n.Value)
	return owner, t.buildItem(owner, n.Slice)
}

func (t *ASTTransformer) buildItem(owner Value, slicer ast.Slicer) Value {
	if takesIndices(owner) || kindOf(owner) == NumPyArray && hasEllipsis(slicer) {
		return t.itemAt(owner, t.buildKeys(slicer))
	}
	return t.subscript(owner, t.buildSlicer(slicer))
}

// takesIndices reports whether a subscript of a value is an index for each axis, and not a key of Python's.
func takesIndices(owner Value) bool {
	switch owner := owner.(type) {
	case *array, *Matrix:
		return true
	case *choice:
		return takesIndices(owner.options[0])
	}
	return kindOf(owner) == Field || kindOf(owner) == HeldArray
}

func (t *ASTTransformer) itemAt(owner Value, keys []Value) Value {
	switch v := owner.(type) {
	case *Matrix:
		return t.matrixItem(v, keys)
	case *choice:
		return v.each(t, func(option Value) Value { return t.itemAt(option, keys) })
	}
	if a := t.asArray(t.settled(owner)); a != nil {
		return t.arrayItem(a, keys)
	}
	return t.fieldAt(t.fieldOf(owner), keys)
}

func (t *ASTTransformer) buildSlicer(node ast.Slicer) Value {
	part := func(e ast.Expr) Value {
		if e == nil {
			return nil
		}
		return t.buildValue(e)
	}
	switch n := node.(type) {
	case *ast.Index:
		return t.buildValue(n.Value)
	case *ast.Slice:
		return Slice{part(n.Lower), part(n.Upper), part(n.Step)}
	case *ast.ExtSlice:
		return Tuple(mapped(n.Dims, t.buildSlicer)...)
	}
	panic(t.unsupported(node))
}

func (t *ASTTransformer) subscript(owner, key Value) Value {
	switch {
	case kindOf(owner) == NumPyArray && !IsStatic(t.foldedKey(key)):
		if list, isList := key.(*List); isList && !list.IsTuple {
			panic(t.mistake(diag.Type, "A kernel cannot pick several entries of a NumPy array with a list. Index it for each."))
		}
		fallthrough
	case takesIndices(owner):
		return t.itemAt(owner, t.keys(key))
	case isSequence(owner) && isRunTimeKey(key):
		return t.pickFrom(owner, key)
	}
	switch owner := owner.(type) {
	case *choice:
		return owner.each(t, func(option Value) Value { return t.subscript(option, key) })
	case *List:
		return t.listItem(owner, key)
	case *Dict:
		return t.dictItem(owner, key)
	case *Struct:
		if name, isName := key.(string); isName {
			return t.attribute(owner, name)
		}
	case *Object:
		if isSequence(owner) || owner.Kind == Mapping {
			key = t.staticKey(owner, key)
		}
	}
	if isRunTime(owner) || !IsStatic(owner) || isScalar(owner) {
		panic(t.mistake(diag.Type, "Cannot index %s.", Describe(owner)))
	}
	return t.python(Builtin("getitem"), owner, key)
}

// foldedKey makes a constant integer a Python int.
func (t *ASTTransformer) foldedKey(key Value) Value {
	if in, ok := key.(*ir.Instr); ok {
		if n, isConstant := in.IntValue(); isConstant {
			return n
		}
	}
	return key
}

// staticKey checks the key into a container that exists only while compiling.
func (t *ASTTransformer) staticKey(owner, key Value) Value {
	if key = t.foldedKey(key); !IsStatic(key) {
		panic(t.mistake(diag.Type, "This index into %s must be known while compiling. At run time a list or a tuple "+
			"takes one integer, and a NumPy array integers and slices.", Describe(owner)))
	}
	return key
}

func (t *ASTTransformer) listItem(list *List, key Value) Value {
	if slice, isSlice := key.(Slice); isSlice {
		return t.newList(mapped(t.slicePositions(slice, len(list.Items)), func(k int) Value { return list.Items[k] }),
			list.IsTuple)
	}
	k := t.staticInt(t.staticKey(list, key), "The index into a list")
	if k < -len(list.Items) || k >= len(list.Items) {
		panic(t.mistake(diag.Index, "Index %d is out of range for %s.", k, Describe(list)))
	}
	return list.Items[(k+len(list.Items))%len(list.Items)]
}

func (t *ASTTransformer) dictItem(dict *Dict, key Value) Value {
	key = t.staticKey(dict, key)
	k, found := dict.find(key)
	if !found {
		panic(t.mistake(diag.Compilation, "The dict has no key %v.", t.python(Builtin("repr"), key)))
	}
	return dict.Values[k]
}

// slicePositions lists what a slice picks from a sequence of the given length, by Python's rules.
func (t *ASTTransformer) slicePositions(slice Slice, length int) []int {
	const what = "Each bound of a slice"
	step := 1
	if slice.Step != nil {
		step = min(max(t.staticInt(slice.Step, what), -length-1), length+1)
	}
	if step == 0 {
		panic(t.mistake(diag.Compilation, "The step of a slice must not be zero."))
	}
	lowest, highest := 0, length
	if step < 0 {
		lowest, highest = -1, length-1
	}
	resolve := func(bound Value, isFirst bool) int {
		switch {
		case bound == nil && isFirst == (step > 0):
			return lowest
		case bound == nil:
			return highest
		}
		k := t.staticInt(bound, what)
		if k < 0 {
			k += length
		}
		return min(max(k, lowest), highest)
	}
	var positions []int
	for k, stop := resolve(slice.Start, true), resolve(slice.Stop, false); (stop-k)*step > 0; k += step {
		positions = append(positions, k)
	}
	return positions
}

// element returns the place or the matrix of places at an index into a buffer.
func (t *ASTTransformer) element(buffer *ir.Buffer, shape []int, indices []*ir.Instr, what string) Value {
	if len(indices) != buffer.Rank {
		panic(t.indexCountMistake(what, buffer.Rank, len(indices)))
	}
	t.elementCount(shape)
	return (&memory{buffer: buffer, indices: indices, site: t.b.Site}).value(shape)
}

func (t *ASTTransformer) indexCountMistake(what string, rank, given int) *diag.Error {
	hint := ""
	if rank == 0 {
		hint = " Write [None]."
	}
	return t.mistake(diag.Index, "The %s has %s, but it was given %s.%s", what,
		diag.Count(rank, "axis", "axes"), diag.Count(given, "index", "indices"), hint)
}

func (t *ASTTransformer) matrixItem(m *Matrix, keys []Value) Value {
	keys = slices.Clone(keys)
	for axis, key := range keys[:min(len(keys), len(m.Shape))] {
		if negative, isWritten := key.(writtenNegative); isWritten {
			if keys[axis] = int64(negative) + int64(m.Shape[axis]); int(-negative) > m.Shape[axis] {
				panic(t.mistake(diag.Index, "Index %d is out of range for %s.", negative, Describe(m)))
			}
		}
	}
	if len(keys) == 1 && len(m.Shape) == 2 && IsStatic(m) && IsStatic(keys[0]) {
		return t.listItem(&List{Items: t.items(m)}, keys[0])
	}
	if len(keys) != len(m.Shape) {
		panic(t.mistake(diag.Index, "Expected %s for %s, but got %d.",
			diag.Count(len(m.Shape), "index", "indices"), Describe(m), len(keys)))
	}
	// Each axis contributes one position, or those of a slice; the result has an axis for each slice.
	var shape []int
	offsets := []*ir.Instr{index(0)}
	for axis, key := range keys {
		var positions []*ir.Instr
		if slice, isSlice := key.(Slice); isSlice {
			t.refuseNegative(m, slice.Start, slice.Stop)
			positions = mapped(t.slicePositions(slice, m.Shape[axis]), index)
			shape = append(shape, len(positions))
		} else {
			positions = []*ir.Instr{t.matrixIndex(m, axis, key)}
		}
		var next []*ir.Instr
		for _, offset := range offsets {
			for _, position := range positions {
				if axis > 0 {
					position = t.b.Op(ir.Add, t.b.OpInt(ir.Mul, offset, int64(m.Shape[axis])), position)
				}
				next = append(next, position)
			}
		}
		offsets = next
	}
	elements := t.elementsAt(m, offsets)
	if shape == nil {
		return elements[0]
	}
	return &Matrix{Shape: shape, Elements: elements}
}

// refuseNegative lets computed keys count from the end of Python's own matrices only, since a run-time index cannot.
func (t *ASTTransformer) refuseNegative(m *Matrix, keys ...Value) {
	for _, key := range keys {
		if k, isStatic := hostInt(key); isStatic && k < 0 && !IsStatic(m) {
			panic(t.mistake(diag.Syntax, "The index into a vector or a matrix cannot be negative in a kernel, unless "+
				"it is a single number written in the subscript, as in v[-1]."))
		}
	}
}

func (t *ASTTransformer) matrixIndex(m *Matrix, axis int, key Value) *ir.Instr {
	extent := int64(m.Shape[axis])
	if k, isStatic := hostInt(key); isStatic {
		if t.refuseNegative(m, key); k < -extent || k >= extent {
			panic(t.mistake(diag.Index, "Index %d is out of range for %s.", k, Describe(m)))
		}
		return index(int((k + extent) % extent))
	}
	position := t.indexValue(key)
	if t.options.CheckBounds {
		t.b.Assert(t.b.OpInt(ir.Lt, t.b.Cast(position, types.U32), extent), ir.Assertion, []ir.Part{
			{Text: "Out of bound access: index "}, {Type: types.I32}, {Text: " into " + Describe(m) + "."},
		}, position)
	}
	if columns := int64(m.Shape[len(m.Shape)-1]); axis == 0 && len(m.Shape) == 2 && columns > 1 {
		// A wild row must not wrap around into the matrix when it is multiplied by the number of columns.
		position = t.b.OpInt(ir.Min, t.b.OpInt(ir.Max, position, -(1<<30)/columns), (1<<30)/columns)
	}
	return position
}

// elementsAt picks elements by their row-major offsets. An offset that is not a constant needs the matrix in memory.
func (t *ASTTransformer) elementsAt(m *Matrix, offsets []*ir.Instr) []Value {
	isKnown := func(offset *ir.Instr) bool { return offset.Op == ir.Const && offset.Bits < uint64(len(m.Elements)) }
	if !slices.ContainsFunc(offsets, func(offset *ir.Instr) bool { return !isKnown(offset) }) {
		return mapped(offsets, func(offset *ir.Instr) Value { return m.Elements[offset.Bits] })
	}
	if m.among != nil {
		return mapped(offsets, func(offset *ir.Instr) Value {
			return m.among.each(t, func(option Value) Value { return t.elementsAt(option.(*Matrix), []*ir.Instr{offset})[0] })
		})
	}
	if m.home == nil {
		if len(m.Elements) > 0 && t.constantsOf(m.Elements) != nil {
			table := t.table(mapped(t.runTimeMatrix(m).Elements, t.scalar), []int{len(m.Elements)})
			return mapped(offsets, func(offset *ir.Instr) Value { return t.load(t.elementIn(table.cells, []*ir.Instr{offset}, nil)) })
		}
		copied := t.copyToVariables("matrix", m).(*Matrix)
		return mapped(t.elementsAt(copied, offsets), t.load)
	}
	if buffer := m.home.buffer; buffer != nil {
		first := buffer.Components[0].Type
		if slices.ContainsFunc(buffer.Components, func(c *ir.Component) bool { return c.Type != first }) {
			panic(t.mistake(diag.Type, "The components of this field differ in type, so the index must be a constant."))
		}
	}
	home := *m.home
	home.site = t.b.Site
	return mapped(offsets, func(offset *ir.Instr) Value { return &place{memory: &home, component: offset} })
}
