package transform

import (
	"slices"
	"strings"

	"github.com/go-python/gpython/ast"

	"github.com/taichi-go/taichi_go/core/diag"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// branch is one of several blocks, of which one runs and gives a value.
type branch struct {
	block *ir.Block
	value Value
	site  *ir.Site
}

func (t *ASTTransformer) buildBranch(node ast.Expr) branch {
	arm := branch{site: t.b.Site}
	arm.block = t.detached(func() { arm.value = t.snapshot(t.buildExpr(node)) })
	return arm
}

// isCheap reports whether a block may as well run when it is not asked for: it changes nothing, cannot fail, and
// makes no infinity that would spoil a gradient.
func (t *ASTTransformer) isCheap(block *ir.Block) bool {
	return len(block.Instrs) <= 16 && !block.Contains(func(in *ir.Instr) bool {
		switch in.Op {
		case ir.Load:
			return in.Var() == nil || len(in.Args) > 0 && in.Args[0].Op != ir.Const
		case ir.Add, ir.Sub, ir.Mul:
			return t.options.Debug // which reports overflow
		case ir.Neg, ir.Abs, ir.Not, ir.Cast, ir.Min, ir.Max, ir.And, ir.Or, ir.Xor, ir.Select:
			return false
		}
		return in.Op.Class() != ir.Comparison
	})
}

// join declares variables in the current block, and has each branch store its value in them. born is how many
// instructions there were before the branches.
func (t *ASTTransformer) join(branches []branch, born int) Value {
	result := t.declareCommon(mapped(branches, func(b branch) Value { return b.value }))
	t.mapLeaves(result, func(leaf Value) Value {
		if bornAt(leaf) > born {
			panic(t.mistake(diag.Type, "%s cannot leave the branch that made it, nor a function that can return "+
				"early. Make it before the choice, and pass it in.", strings.ToUpper(Describe(leaf)[:1])+Describe(leaf)[1:]))
		}
		return leaf
	})
	for _, b := range branches {
		t.within(b.block, func() {
			defer t.guardSite(b.site).Exit()
			t.storeJoined(result, b.value)
		})
	}
	return result
}

// bornAt returns how many instructions there were when a value that may use them, and that no variable can hold, was made.
func bornAt(v Value) int {
	switch v := v.(type) {
	case *array:
		if !v.isShared() {
			return v.born
		}
	case *choice:
		return v.born
	case *iterator:
		return v.born
	}
	return 0
}

// declareCommon declares variables that can hold any of the values.
func (t *ASTTransformer) declareCommon(values []Value) Value {
	if slices.ContainsFunc(values, isNumeric) {
		return t.declareNumeric(values)
	}
	column := func(k int, row func(Value) []Value) Value {
		return t.declareCommon(mapped(values, func(v Value) Value { return row(v)[k] }))
	}
	switch first := values[0].(type) {
	case *Struct:
		common := &Struct{Names: first.Names, Methods: first.Methods}
		for k := range first.Names {
			common.Members = append(common.Members, column(k, func(v Value) []Value { return t.membersNamed(v, first.Names) }))
		}
		return common
	case *List:
		for _, v := range values {
			if list, isList := v.(*List); !isList || len(list.Items) != len(first.Items) {
				panic(t.cannotJoin(first, v))
			}
		}
		common := &List{IsTuple: first.IsTuple, depth: t.region.depth}
		for k := range first.Items {
			common.Items = append(common.Items, column(k, t.items))
		}
		return common
	}
	for _, v := range values {
		if v != values[0] {
			panic(t.cannotJoin(values[0], v))
		}
	}
	return values[0]
}

func (t *ASTTransformer) declareNumeric(values []Value) Value {
	element, widest := types.Void, values[slices.IndexFunc(values, isNumeric)]
	for _, v := range values {
		if !isOperand(v) {
			panic(t.cannotJoin(widest, v))
		}
		// The conversions that this emits are not needed, and their operands are not in scope here.
		t.detached(func() {
			if isArray(v) {
				v = t.nested(v)
			}
			v = t.runTime(v)
		})
		if shapeOf(widest) == nil {
			widest = v
		} else if shapeOf(v) != nil && !slices.Equal(shapeOf(widest), shapeOf(v)) {
			panic(t.cannotJoin(widest, v))
		}
		element = promote(element, t.elementType(v))
	}
	return t.declare("result", element, shapeOf(widest))
}

func (t *ASTTransformer) cannotJoin(a, b Value) *diag.Error {
	return t.mistake(diag.Type, "One path gives %s and another %s. A choice that is made at run time must be "+
		"between numbers, or matrices, structs or tuples of one shape.", Describe(a), Describe(b))
}

// storeJoined is store, but passes over the parts that are the same Python object in every branch.
func (t *ASTTransformer) storeJoined(target, value Value) {
	switch target := target.(type) {
	case *List:
		for k, item := range t.items(value) {
			t.storeJoined(target.Items[k], item)
		}
	case *place, *Matrix, *Struct:
		t.store(target, value)
	}
}

// choose gives the value of one of two detached branches.
func (t *ASTTransformer) choose(condition *ir.Instr, then, otherwise branch) Value {
	if isNumeric(then.value) && isNumeric(otherwise.value) && t.isCheap(then.block) && t.isCheap(otherwise.block) {
		t.splice(then.block)
		t.splice(otherwise.block)
		return t.selectValue(condition, then.value, otherwise.value)
	}
	result := t.join([]branch{then, otherwise}, t.b.Count)
	t.emitIf(condition, then.block, otherwise.block)
	return t.snapshot(result)
}

func (t *ASTTransformer) selectValue(condition, then, otherwise Value) Value {
	return t.elementwise(func(x []Value) Value {
		a, b := t.scalar(x[1]), t.scalar(x[2])
		common := types.Promote(a.Type, b.Type)
		return t.b.Op(ir.Select, t.condition(x[0]), t.b.Cast(a, common), t.b.Cast(b, common))
	}, condition, then, otherwise)
}

func (t *ASTTransformer) buildIfExp(n *ast.IfExp) Value {
	test, isStatic := t.buildHeader(n.Test)
	if isStatic || t.frame.static > 0 {
		if t.truth(test) {
			return t.buildExpr(n.Body)
		}
		return t.buildExpr(n.Orelse)
	}
	if shapeOf(test) != nil {
		panic(t.mistake(diag.Syntax, "The condition is %s. Use ti.select to choose element by element.", Describe(test)))
	}
	if isRunTime(test) {
		return t.choose(t.condition(test), t.buildBranch(n.Body), t.buildBranch(n.Orelse))
	}
	// Without ti.static the arm that is not taken still has a say in the type of a number.
	holds := t.truth(test)
	then, otherwise := t.buildBranch(n.Body), t.buildBranch(n.Orelse)
	taken := otherwise
	if holds {
		taken = then
	}
	if isNumeric(then.value) && isNumeric(otherwise.value) {
		return t.choose(ir.Bool(holds), then, otherwise)
	}
	t.splice(taken.block)
	return taken.value
}

func (t *ASTTransformer) buildBoolOp(n *ast.BoolOp) Value {
	isAnd := n.Op == ast.And
	result := t.buildValue(n.Values[0])
	for _, operand := range n.Values[1:] {
		switch {
		case !t.options.ShortCircuit && t.frame.static == 0:
			result = t.binary(bitwise(isAnd), result, t.buildValue(operand))
		case shapeOf(result) != nil:
			result = t.logicalElements(isAnd, result, t.buildValue(operand))
		case isRunTime(result):
			result = t.shortCircuit(isAnd, result, operand)
		case t.truth(result) == isAnd:
			result = t.buildValue(operand)
		}
	}
	return result
}

func bitwise(isAnd bool) *operator {
	if isAnd {
		return bitAnd
	}
	return bitOr
}

func (t *ASTTransformer) logicalElements(isAnd bool, a, b Value) Value {
	return t.pairwise(a, b, func(x, y *ir.Instr) *ir.Instr {
		return t.b.Op(bitwise(isAnd).op, t.condition(x), t.condition(y))
	})
}

// shortCircuit gives the operand that decides, and runs the right one only if the left does not.
func (t *ASTTransformer) shortCircuit(isAnd bool, left Value, operand ast.Expr) Value {
	holds, right := t.condition(left), t.buildBranch(operand)
	if shapeOf(right.value) != nil {
		t.splice(right.block)
		return t.logicalElements(isAnd, left, right.value)
	}
	t.detached(func() { t.condition(right.value) }) // only checks its type
	if t.elementType(left) == types.U1 && t.elementType(right.value) == types.U1 && t.isCheap(right.block) {
		t.splice(right.block)
		return t.b.Op(bitwise(isAnd).op, holds, t.scalar(right.value))
	}
	decided := branch{new(ir.Block), left, t.b.Site}
	if isAnd {
		return t.choose(holds, right, decided)
	}
	return t.choose(holds, decided, right)
}
