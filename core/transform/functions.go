package transform

import (
	"slices"

	"github.com/go-python/gpython/ast"

	"github.com/taichi-go/taichi_go/core/diag"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// callFunction calls a Taichi function. The receiver of a method is passed by reference.
func (t *ASTTransformer) callFunction(f *function, args []Value, keywords []Keyword, hasReceiver bool) Value {
	values := t.bind(f.name(), f.Parameters, args, keywords)
	if f.Real {
		return t.callReal(f, values)
	}
	start := len(t.b.Block.Instrs)
	values = slices.Clone(values)
	for k, parameter := range f.Parameters {
		if k > 0 || !hasReceiver {
			values[k] = t.pass(parameter, values[k])
		}
	}
	var result Value
	t.inFrame(f, inlinedFrame, func() {
		for k, parameter := range f.Parameters {
			t.createVariable(parameter.Name, values[k])
		}
		result = t.finishInlined(t.buildBody(f.Tree.Def.Body), start)
	})
	return result
}

// pass makes what a parameter of an inlined function is bound to.
func (t *ASTTransformer) pass(parameter Parameter, value Value) Value {
	switch annotation := t.annotation(parameter.Annotation).(type) {
	case Template, Ref:
		return t.settled(value)
	case *ArrayType:
		return t.checkArray(parameter.Name, annotation, value)
	case types.Type:
		value = t.cast(t.checkArgument(parameter.Name, isOperand(value), "a number", value), annotation)
	case *MatrixType:
		if a, isArray := value.(*array); isArray && slices.Min(annotation.Shape) >= 0 {
			value = t.asMatrix(a, annotation.Shape)
		} else if isSequence(value) {
			value = t.nested(value)
		}
		t.checkArgument(parameter.Name, fitsShape(shapeOf(value), annotation.Shape), describeShape(annotation.Shape), value)
	}
	return t.copyToVariables(parameter.Name, value)
}

// fitsShape compares shapes loosely: a vector fits a matrix of one column, and an extent below 0 fits any.
func fitsShape(actual, wanted []int) bool {
	if actual == nil {
		return false
	}
	rows, columns := (&Matrix{Shape: actual}).size()
	wantedRows, wantedColumns := (&Matrix{Shape: wanted}).size()
	return (wantedRows < 0 || rows == wantedRows) && (wantedColumns < 0 || columns == wantedColumns)
}

func (t *ASTTransformer) checkArgument(name string, fits bool, wanted string, value Value) Value {
	if !fits {
		panic(t.mistake(diag.Syntax, "The parameter %q takes %s, but it was given %s.", name, wanted, Describe(value)))
	}
	return value
}

// checkArray returns the array that an argument stands for, if it suits its annotation.
func (t *ASTTransformer) checkArray(name string, wanted *ArrayType, value Value) Value {
	if picked, isChoice := value.(*choice); isChoice {
		return picked.each(t, func(option Value) Value { return t.checkArray(name, wanted, option) })
	}
	given := t.asArray(t.settled(value))
	if given == nil {
		panic(t.mistake(diag.Type, "The parameter %q takes an array, or a row or a slice of one, but it was given %s.",
			name, Describe(value)))
	}
	if wanted.Rank >= 0 && wanted.Rank != given.rank() {
		panic(t.mistake(diag.Type, "The parameter %q takes an ndarray with %s, but this one has %d.",
			name, diag.Count(wanted.Rank, "axis", "axes"), given.rank()))
	}
	if wanted.Element == types.Void && len(wanted.ElementShape) == 0 {
		return given
	}
	if given.members != nil {
		panic(t.mistake(diag.Type, "The parameter %q takes an ndarray of numbers, but this one holds structs.", name))
	}
	sameShape := len(wanted.ElementShape) == 0 && len(given.shape) == 0 ||
		len(wanted.ElementShape) > 0 && len(given.shape) > 0 && fitsShape(given.shape, wanted.ElementShape)
	if !sameShape || len(wanted.ElementShape) == 0 && wanted.Element != given.scalarType() {
		panic(t.mistake(diag.Type, "The parameter %q takes an ndarray whose element is %s (%s), but here it is %s (%s).",
			name, describeShape(wanted.ElementShape), wanted.Element, describeShape(given.shape), given.scalarType()))
	}
	return given
}

func (t *ASTTransformer) buildReturn(n *ast.Return) flow {
	frame := t.frame
	var value Value
	if n.Value != nil {
		value = t.buildExpr(n.Value)
	}
	for _, l := range frame.loops {
		t.leave(l, "return")
	}
	frame.hasReturn = true
	if frame.kind != inlinedFrame {
		t.b.Return(t.results(value)...)
		return jumped
	}
	value = t.castResult(t.snapshotResult(value), frame.function.Returns)
	frame.returns = append(frame.returns, branch{t.b.Block, value, t.b.Site})
	return jumped
}

// snapshotResult reads a result, but notes where it lives in a field, so that `cell(i).mass += 1` has a meaning.
func (t *ASTTransformer) snapshotResult(value Value) Value {
	if IsStatic(value) {
		return value
	}
	return t.mapLeaves(value, func(leaf Value) Value {
		loaded := t.load(t.settled(leaf))
		if isNumeric(leaf) {
			scalars := t.flatten(nil, loaded, 0)
			for k, element := range t.flatten(nil, leaf, 0) {
				if p, isPlace := element.(*place); isPlace && p.buffer != nil && !p.isConstant {
					t.returnedFrom[scalars[k].(*ir.Instr)] = p
				}
			}
		}
		return loaded
	})
}

// castResult applies the scalar types in the return annotation of an inlined function.
func (t *ASTTransformer) castResult(value, annotation Value) Value {
	if to, isScalarType := t.annotation(annotation).(types.Type); isScalarType && isNumeric(value) {
		return t.cast(value, to)
	}
	annotations, isTuple := annotation.(*List)
	if list, isList := value.(*List); isTuple && isList && len(list.Items) == len(annotations.Items) {
		items := slices.Clone(list.Items)
		for k, item := range items {
			items[k] = t.castResult(item, annotations.Items[k])
		}
		return t.newList(items, list.IsTuple)
	}
	return value
}

// finishInlined gives the result of an inlined call whose instructions begin at start. If it can return early,
// they are moved into a scope that each return leaves.
func (t *ASTTransformer) finishInlined(end flow, start int) Value {
	frame, outer := t.frame, t.b.Block
	returns := frame.returns
	if end != jumped {
		t.checkFallsOff(slices.ContainsFunc(returns, func(r branch) bool { return r.value != nil }))
	}
	switch {
	case len(returns) == 0:
		return nil
	case len(returns) == 1 && returns[0].block == outer:
		return returns[0].value
	}
	body := &ir.Block{Instrs: slices.Clone(outer.Instrs[start:])}
	outer.Instrs = outer.Instrs[:start]
	for k := range returns {
		if returns[k].block == outer {
			returns[k].block = body
		}
	}
	result := t.join(returns, frame.born)
	scope := t.b.Emit(&ir.Instr{Op: ir.Scope, Blocks: []*ir.Block{body}})
	for _, r := range returns {
		if r.block != body {
			t.within(r.block, func() { t.b.Break(scope) })
		}
	}
	return t.snapshot(result)
}

// checkFallsOff is called when control can reach the end of the current function.
func (t *ASTTransformer) checkFallsOff(returnsValues bool) {
	f := t.frame.function
	switch {
	case f.Returns != nil && !t.frame.hasReturn:
		panic(t.mistake(diag.Syntax, "%s has a return type, but no `return` statement.", f.name()))
	case returnsValues:
		panic(t.mistake(diag.Syntax, "%s returns a value on some paths, but can also reach its end without one. "+
			"Add a last `return`.", f.name()))
	}
}

// callReal calls a ti.real_func, which is built once for each combination of its template arguments.
func (t *ASTTransformer) callReal(f *function, values []Value) Value {
	var args []*ir.Instr
	var key any = f
	values = slices.Clone(values)
	for k, parameter := range f.Parameters {
		switch annotation := t.annotation(parameter.Annotation).(type) {
		case Template:
			key = [2]any{key, t.templateKey(parameter.Name, values[k])}
		case *ArrayType:
			values[k] = t.checkArray(parameter.Name, annotation, values[k])
			key = [2]any{key, t.templateKey(parameter.Name, values[k])}
		case Ref:
			to, p := t.dataType(annotation.Type), t.placeOf(values[k])
			t.checkArgument(parameter.Name, p.dataType() == to, "a variable of type "+to.String(), p)
			args = append(args, t.access(p, t.b.Address))
		default:
			args = t.appendScalars(args, t.coerce(values[k], parameter.Annotation))
		}
	}
	callee := t.realFunctions[key]
	if callee == nil {
		callee = t.buildReal(f, key, values)
	}
	results := t.b.Call(callee, args...)
	return t.assemble(f.Returns, func(types.Type) *ir.Instr {
		next := results[0]
		results = results[1:]
		return next
	})
}

func (t *ASTTransformer) templateKey(name string, value Value) any {
	if given, isArray := value.(*array); isArray {
		if !given.isShared() {
			panic(t.mistake(diag.Type, "A ti.real_func takes only whole arrays, but %q was given %s. Make the function "+
				"a ti.func, or pass the array and the indices.", name, given.describe()))
		}
		if given.memory.buffer != nil && !given.isFlat {
			return given.memory.buffer
		}
		return given.cells
	}
	t.checkArgument(name, IsStatic(value), "something that is known while compiling", value)
	return [2]any{Describe(value), dictKey(value)}
}

func (t *ASTTransformer) buildReal(f *function, key any, values []Value) *ir.Function {
	callee := &ir.Function{Name: f.name(), Body: new(ir.Block), Results: t.scalarTypes(f.Returns)}
	t.realFunctions[key] = callee
	built := false
	caller, config := t.region, t.nextLoop
	defer func() {
		if t.enter(caller); !built {
			delete(t.realFunctions, key)
		}
		t.nextLoop = config
	}()
	t.enter(region{block: callee.Body, depth: caller.depth + 1, inFunction: true})
	t.inFrame(f, realFrame, func() {
		for k, parameter := range f.Parameters {
			t.declParameter(parameter, values[k])
		}
		if t.buildBody(f.Tree.Def.Body) != jumped && f.Returns != nil {
			t.checkFallsOff(false)
			t.b.Assert(ir.Bool(false), ir.Failure, []ir.Part{{Text: f.name() + " ended without returning a value."}})
		}
	})
	t.kernel.Functions, built = append(t.kernel.Functions, callee), true
	return callee
}
