package transform

import (
	"slices"

	"github.com/go-python/gpython/ast"
	"github.com/go-python/gpython/py"

	"github.com/taichi-go/taichi_go/core/diag"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/layout"
	"github.com/taichi-go/taichi_go/core/types"
	"github.com/taichi-go/taichi_go/pyfront"
)

// writtenNegative is a key such as the -1 of a[i, -1], which counts from the end. A negative number that is
// computed does not, even while compiling: the stencil x[i + k] must not wrap around where i happens to be static.
type writtenNegative int64

// ellipsis is the key `...` of an array.
type ellipsis struct{}

func isEllipsis(node ast.Expr) bool { return pyfront.Kind(node) == "ellipsis" }

func hasEllipsis(node ast.Slicer) bool {
	switch n := node.(type) {
	case *ast.ExtSlice:
		return slices.ContainsFunc(n.Dims, hasEllipsis)
	case *ast.Index:
		parts, _ := targetsOf(n.Value)
		return slices.ContainsFunc(parts, isEllipsis)
	}
	return false
}

// buildKeys spreads the subscript of a field, an array or a matrix into one key for each axis.
func (t *ASTTransformer) buildKeys(node ast.Slicer) []Value {
	var keys []Value
	switch n := node.(type) {
	case *ast.ExtSlice:
		for _, dimension := range n.Dims {
			keys = append(keys, t.buildKeys(dimension)...)
		}
		return keys
	case *ast.Index:
		if parts, _ := targetsOf(n.Value); slices.ContainsFunc(parts, func(e ast.Expr) bool { return asNegative(e) < 0 || isEllipsis(e) }) {
			for _, part := range parts {
				if negative := asNegative(part); negative < 0 {
					keys = append(keys, negative)
				} else if isEllipsis(part) {
					keys = append(keys, ellipsis{})
				} else {
					keys = t.flatten(keys, Tuple(t.buildItems([]ast.Expr{part})...), 0)
				}
			}
			return keys
		}
	}
	return t.keys(t.buildSlicer(node))
}

// asNegative returns the value of an i32 literal after a minus sign, and 0 for any other expression.
func asNegative(node ast.Expr) writtenNegative {
	if unary, isUnary := node.(*ast.UnaryOp); isUnary && unary.Op == ast.USub {
		if number, isNumber := unary.Operand.(*ast.Num); isNumber {
			if n, isInt := number.N.(py.Int); isInt && n <= 1<<31 {
				return writtenNegative(-n)
			}
		}
	}
	return 0
}

// keys spreads a subscript into one key for each axis. None is no key at all.
func (t *ASTTransformer) keys(key Value) []Value {
	if key == nil {
		return nil
	}
	return t.flatten(nil, key, 0)
}

func (t *ASTTransformer) indices(key Value) []*ir.Instr { return mapped(t.keys(key), t.indexValue) }

func (t *ASTTransformer) indexValue(key Value) *ir.Instr {
	switch key := key.(type) {
	case writtenNegative:
		return index(int(key))
	case Slice:
		panic(t.mistake(diag.Syntax, "A field cannot be sliced in a kernel, as an ndarray can. Loop over its elements."))
	}
	if !isScalar(key) || t.elementType(key).IsFloat() {
		panic(t.mistake(diag.Type, "An index must be an integer, but this is %s. Use int() or ti.floor(x, int).", Describe(key)))
	}
	return t.toIndexType(key)
}

func (t *ASTTransformer) toIndexType(v Value) *ir.Instr {
	if n, isInt := hostInt(v); isInt && n != int64(int32(n)) {
		panic(t.mistake(diag.Type, "An index is an i32, which cannot hold %d.", n))
	}
	return t.convert(v, types.I32)
}

// fieldAt is fieldItem for keys as the user wrote them. The members of a struct may differ in shape and offset.
func (t *ASTTransformer) fieldAt(f *field, keys []Value) Value {
	indices := mapped(keys, t.indexValue)
	if f.members != nil && !f.isList(indices) {
		return &Struct{Names: f.members.Names, Methods: f.members.Methods, Members: mapped(f.members.Members,
			func(member Value) Value { return t.fieldAt(t.fieldOf(member), keys) })}
	}
	node := f.container()
	shape, list := node.Layout.Shape(), -1
	if node.Layout.Kind == layout.Dynamic {
		list = listAxis(node)
	}
	if len(keys) != len(shape) && !f.isList(indices) {
		return t.fieldItem(f, indices)
	}
	for k, key := range keys {
		t.checkIndexWidth(key)
		axis := k
		if f.isList(indices) && k >= list {
			axis++
		}
		if axis != list && node.Origin(axis) == 0 {
			indices[k] = t.fromEnd(key, indices[k], index(int(shape[axis])), len(keys))
		}
	}
	// A list ends at its length, which depends on the other indices.
	if list >= 0 && !f.isList(indices) && node.Origin(list) == 0 {
		if _, isWritten := keys[list].(writtenNegative); isWritten {
			indices[list] = t.b.Op(ir.Add, t.scalar(t.sparse(ir.Length, node, indices)), indices[list])
		}
	}
	return t.fieldItem(f, indices)
}

// fromEnd returns the index that a key stands for on an axis that starts at 0.
func (t *ASTTransformer) fromEnd(key Value, position, extent *ir.Instr, rank int) *ir.Instr {
	if _, isWritten := key.(writtenNegative); isWritten {
		return t.b.Op(ir.Add, extent, position)
	}
	// On one of several axes, it may reach another element and so escape the guards.
	if n, isStatic := hostInt(key); isStatic && n < 0 && rank > 1 {
		t.warn("", "This index is negative, and so out of range. Only a number that is written in the subscript, "+
			"as in a[i, -1], counts from the end.")
	}
	return position
}
