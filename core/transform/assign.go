package transform

import (
	"slices"
	"strings"

	"github.com/go-python/gpython/ast"

	"github.com/taichi-go/taichi_go/core/diag"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
	"github.com/taichi-go/taichi_go/pyfront"
)

func (t *ASTTransformer) buildAssign(n *ast.Assign) {
	value, isStatic := t.buildHeader(n.Value)
	// An array is assigned element by element, and makes its own copy if it must.
	if _, isSubscript := n.Targets[0].(*ast.Subscript); !isStatic && (len(n.Targets) > 1 || !isSubscript || !isFormula(value)) {
		value = t.snapshot(value)
	}
	if !isStatic && len(n.Targets) == 1 && t.reassignsScratch(namesIn(n.Targets[0]), value) {
		return
	}
	for _, target := range n.Targets {
		if isStatic {
			t.bindAliases(target, value)
		} else {
			t.unpack(target, value, t.assign)
		}
	}
}

// namesIn returns the names in a target that holds nothing else.
func namesIn(target ast.Expr) (names []string) {
	targets, _ := targetsOf(target)
	for _, part := range targets {
		name, isName := part.(*ast.Name)
		if !isName {
			return nil
		}
		names = append(names, string(name.Id))
	}
	return names
}

func (t *ASTTransformer) buildNamedExpr(n *pyfront.NamedExpr) Value {
	value, isStatic := t.buildHeader(n.Value)
	if isStatic {
		t.bindAliases(n.Target, value)
		return value
	}
	t.assign(n.Target, t.snapshot(value))
	return t.snapshot(t.buildExpr(n.Target))
}

// unpack calls bind for each name, element or attribute in a target, with its part of the value.
func (t *ASTTransformer) unpack(target ast.Expr, value Value, bind func(ast.Expr, Value)) {
	targets, isGroup := targetsOf(target)
	if !isGroup {
		bind(target, value)
		return
	}
	defer t.srcInfoGuard(target).Exit()
	if matrix, isMatrix := value.(*Matrix); isMatrix {
		if _, columns := matrix.size(); columns != 1 {
			panic(t.mistake(diag.Syntax, "Only a vector can be unpacked, but this is %s.", Describe(value)))
		}
		value = vector(matrix.Elements)
	}
	star := slices.IndexFunc(targets, func(e ast.Expr) bool { return pyfront.Kind(e) == "Starred" })
	if a, isArray := value.(*array); isArray && a.rank() > 0 {
		if a.axes[0].extent.Op != ir.Const && star < 0 {
			value = Tuple(t.rows(a, len(targets))...)
		}
		value = t.snapshot(Tuple(t.items(value)...))
	}
	items := t.items(value)
	if end := len(items) - (len(targets) - star - 1); star >= 0 && end >= star {
		items = slices.Concat(items[:star], []Value{t.newList(slices.Clone(items[star:end]), false)}, items[end:])
		targets = slices.Clone(targets)
		targets[star] = targets[star].(*ast.Starred).Value
	}
	if len(items) != len(targets) {
		panic(t.mistake(diag.Syntax, "Cannot unpack %s into %s.",
			diag.Count(len(items), "value", "values"), diag.Count(len(targets), "target", "targets")))
	}
	for k, item := range items {
		t.unpack(targets[k], item, bind)
	}
}

func targetsOf(target ast.Expr) (targets []ast.Expr, isGroup bool) {
	switch group := target.(type) {
	case *ast.Tuple:
		return group.Elts, true
	case *ast.List:
		return group.Elts, true
	}
	return []ast.Expr{target}, false
}

// bindAliases gives names to a value or its parts, with no variable in between.
func (t *ASTTransformer) bindAliases(target ast.Expr, value Value) {
	t.unpack(target, value, func(target ast.Expr, value Value) { t.createVariable(t.nameOf(target), t.settled(value)) })
}

func (t *ASTTransformer) nameOf(target ast.Expr) string {
	name, isName := target.(*ast.Name)
	if !isName {
		defer t.srcInfoGuard(target).Exit()
		panic(t.mistake(diag.Syntax, "Only a plain name can be given to a loop's index, to a variable with a type, "+
			"or to the result of ti.static."))
	}
	return string(name.Id)
}

// assign stores a value in a target. The first assignment to a name declares it.
func (t *ASTTransformer) assign(target ast.Expr, value Value) {
	node, isName := target.(*ast.Name)
	if !isName {
		t.assignPart(target, value)
		return
	}
	name := string(node.Id)
	switch local := t.frame.names[name]; {
	case local != nil && isArrayLike(local.value):
		t.rebind(name, value)
	case local != nil:
		t.store(t.buildTarget(target), value)
	case value == nil:
		panic(t.mistake(diag.Type, "A variable cannot hold None. Does the function on the right lack a `return`?"))
	case kindOf(value) == NumPyArray:
		t.createVariable(name, t.named(value.(*Object)))
	default:
		t.noteRecordCopy(t.createVariable(name, t.copyToVariables(name, value)).value)
	}
}

// assignPart stores a value in an element, a slice or an attribute.
func (t *ASTTransformer) assignPart(target ast.Expr, value Value) {
	subscript, isSubscript := target.(*ast.Subscript)
	if !isSubscript {
		t.store(t.buildTarget(target), value)
		return
	}
	owner, item := t.buildOwnerAndItem(subscript)
	t.checkRowTarget(target, item, value)
	t.storeItem(owner, item, value)
}

// storeItem assigns to what a subscript gave. A view of an array takes elements, unlike an array in a list.
func (t *ASTTransformer) storeItem(owner, item, value Value) {
	switch part := item.(type) {
	case *array:
		if takesIndices(owner) || part.memory.isConstant {
			t.assignArray(part, value, t.store)
			return
		}
	case *choice:
		if takesIndices(owner) {
			part.branch(t, func(option Value) { t.storeItem(owner, option, value) })
			return
		}
	}
	t.store(item, value)
}

// noteRecordCopy remembers the variables of a record, which in NumPy would be a view of its array.
func (t *ASTTransformer) noteRecordCopy(variables Value) {
	if s, isStruct := variables.(*Struct); isStruct && s.isRecord {
		t.mapLeaves(s, func(leaf Value) Value {
			t.recordCopies[t.flatten(nil, leaf, 0)[0].(*place).variable] = true
			return nil
		})
	}
}

// buildTarget evaluates an expression that is about to be changed.
func (t *ASTTransformer) buildTarget(target ast.Expr) Value {
	if name, isName := target.(*ast.Name); isName {
		t.refuseParameter(string(name.Id))
		value, _ := t.lookup(string(name.Id))
		return value
	}
	return t.buildExpr(target)
}

// checkRowTarget refuses a number for a whole row that is named without a slice: more likely an index is missing.
func (t *ASTTransformer) checkRowTarget(node ast.Expr, target, value Value) {
	subscript, isSubscript := node.(*ast.Subscript)
	if row, isArray := target.(*array); !isSubscript || !isArray || !row.isView || !isScalar(value) {
		return
	}
	if _, isIndex := subscript.Slice.(*ast.Index); isIndex && !hasEllipsis(subscript.Slice) {
		panic(t.mistake(diag.Index, "This subscript has too few indices for one element. If the number is meant "+
			"for the whole row, say so with a slice, as in a[i, :]."))
	}
}

func (t *ASTTransformer) refuseParameter(name string) {
	if local := t.frame.names[name]; local != nil && local.parameter {
		panic(t.mistake(diag.Syntax, "The parameter %q cannot be assigned in %s. Copy it to a new variable first.",
			name, t.frame.function.name()))
	}
}

func (t *ASTTransformer) buildAugAssign(n *ast.AugAssign) {
	target := t.buildTarget(n.Target)
	operand := t.buildValue(n.Value)
	t.checkRowTarget(n.Target, target, operand)
	t.update(binaryOperators[n.Op], target, operand)
}

func (t *ASTTransformer) update(o *operator, target, operand Value) {
	switch picked, isChoice := target.(*choice); {
	case isChoice:
		picked.branch(t, func(option Value) { t.update(o, option, operand) })
	case isArray(target) && o != matMul:
		t.assignArray(target.(*array), operand, func(element, value Value) { t.update(o, element, value) })
	case kindOf(target) == Opaque:
		// An object may stand for storage of its own, and take the update through __iadd__ and its kin.
		if len(t.items(t.python(Builtin("overload"), "i"+strings.TrimSuffix(string(o.name), "_"), int64(0), target, operand))) == 0 {
			t.placeOf(target)
		}
	case o.atomic:
		t.atomic(o.op, target, operand)
	default:
		t.store(target, t.binary(o, target, operand))
	}
}

func (t *ASTTransformer) buildAnnAssign(n *pyfront.AnnAssign) {
	name := t.nameOf(n.Target)
	t.refuseParameter(name)
	annotation := t.buildExpr(n.Annotation)
	var value Value = int64(0)
	if n.Value != nil {
		value = t.snapshot(t.buildExpr(n.Value))
	}
	if element, isScalarType := t.annotation(annotation).(types.Type); isScalarType {
		value = t.cast(value, element) // which may be a matrix
	} else {
		value = t.coerce(value, annotation)
	}
	local := t.frame.names[name]
	if local == nil {
		t.createVariable(name, t.copyToVariables(name, value))
		return
	}
	if isNumeric(local.value) && isNumeric(value) && t.elementType(local.value) != t.elementType(value) {
		panic(t.mistake(diag.Syntax, "%q is already declared as %s, and cannot change to %s.",
			name, t.elementType(local.value), t.elementType(value)))
	}
	if n.Value != nil {
		t.store(local.value, value)
	}
}
