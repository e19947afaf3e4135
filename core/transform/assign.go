package transform

import (
	"slices"
	"strings"

	"github.com/go-python/gpython/ast"

	"github.com/taichi-go/taichi_go/core/diag"
	"github.com/taichi-go/taichi_go/core/types"
	"github.com/taichi-go/taichi_go/pyfront"
)

func (t *ASTTransformer) buildAssign(n *ast.Assign) {
	value, isStatic := t.buildHeader(n.Value)
	if !isStatic {
		value = t.snapshot(value)
	}
	for _, target := range n.Targets {
		if isStatic {
			t.bindAliases(target, value)
		} else {
			t.unpack(target, value, t.assign)
		}
	}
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
	items := t.items(value)
	star := slices.IndexFunc(targets, func(e ast.Expr) bool { return pyfront.Kind(e) == "Starred" })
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
	t.unpack(target, value, func(target ast.Expr, value Value) { t.createVariable(t.nameOf(target), value) })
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
	name, isName := target.(*ast.Name)
	if !isName || t.frame.names[string(name.Id)] != nil {
		t.store(t.buildTarget(target), value)
		return
	}
	if kindOf(value) == NumPyArray || value == nil {
		panic(t.mistake(diag.Type, "A variable cannot hold %s. %s", Describe(value), map[bool]string{
			true:  "Does the function on the right lack a `return`?",
			false: "Make it a ti.Vector or a ti.Matrix, pass it as an ndarray, or name it with ti.static.",
		}[value == nil]))
	}
	t.createVariable(string(name.Id), t.copyToVariables(string(name.Id), value))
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

func (t *ASTTransformer) refuseParameter(name string) {
	if local := t.frame.names[name]; local != nil && local.parameter {
		panic(t.mistake(diag.Syntax, "The parameter %q cannot be assigned in %s. Copy it to a new variable first.",
			name, t.frame.function.name()))
	}
}

func (t *ASTTransformer) buildAugAssign(n *ast.AugAssign) {
	target := t.buildTarget(n.Target)
	t.update(binaryOperators[n.Op], target, t.buildValue(n.Value))
}

func (t *ASTTransformer) update(o *operator, target, operand Value) {
	switch {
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
