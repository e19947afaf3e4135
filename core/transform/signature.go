package transform

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/taichi-go/taichi_go/core/diag"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// buildFunctionDef builds the kernel itself, the only def that is not reached through a call.
func (t *ASTTransformer) buildFunctionDef(f *function, bindings []Value) {
	t.kernel = ir.NewKernel(f.name(), t.options.Options)
	t.enter(region{block: t.kernel.Body, isTop: true})
	t.inFrame(f, kernelFrame, func() {
		t.kernel.Site = t.b.Site
		if len(bindings) != len(f.Parameters) {
			panic(t.mistake(diag.Syntax, "%s takes %d arguments, not %d.", f.name(), len(f.Parameters), len(bindings)))
		}
		for k, parameter := range f.Parameters {
			t.declParameter(parameter, bindings[k])
		}
		t.DeclRet(f.Returns)
		t.refuseStub(f.Tree.Def.Body)
		if t.buildBody(f.Tree.Def.Body) != jumped {
			t.checkFallsOff(f.Returns != nil)
		}
		t.useTables()
		t.freezeFields()
	})
}

// DeclRet gives the kernel a result for each scalar in its return annotation, depth first and row-major.
func (t *ASTTransformer) DeclRet(annotation Value) {
	for _, scalar := range t.scalarTypes(annotation) {
		t.kernel.AddResult(scalar)
	}
}

// DeclScalarArg adds a scalar parameter to the kernel or the real function that is being built, and returns its
// value, or if it is passed by reference the place that it names.
func (t *ASTTransformer) DeclScalarArg(name string, scalar types.Type, byReference bool) Value {
	switch {
	case t.frame.kind == realFrame && byReference:
		variable := &ir.Var{Name: name, Type: scalar, Len: 1, Ref: t.b.Block.AddInput(types.U64)}
		return &place{memory: &memory{variable: variable}}
	case t.frame.kind == realFrame:
		return t.b.Block.AddInput(scalar)
	case byReference:
		panic(t.mistake(diag.Syntax, "Only a ti.real_func can take a parameter by reference, so %q cannot be.", name))
	}
	return t.kernel.AddScalar(name, scalar).Value()
}

func (t *ASTTransformer) declParameter(parameter Parameter, binding Value) {
	_, isRef := t.annotation(parameter.Annotation).(Ref)
	value := t.declArg(parameter.Name, parameter.Annotation, binding)
	switch t.annotation(parameter.Annotation).(type) {
	case *MatrixType, *StructType:
		// The name cannot be assigned, but the members and elements of the function's own copy can.
		value = t.copyToVariables(parameter.Name, value)
	}
	t.createVariable(parameter.Name, value).parameter = !isRef
}

// declArg declares what one parameter, or one member of it, needs. A template needs nothing.
func (t *ASTTransformer) declArg(name string, annotation, binding Value) Value {
	if operand, isOperand := binding.(*List); isOperand && t.frame.kind == kernelFrame && t.annotation(annotation) != (Template{}) {
		return t.declOperand(name, annotation, operand.Items)
	}
	switch a := t.annotation(annotation).(type) {
	case Template:
		return binding
	case types.Type:
		return t.DeclScalarArg(name, a, false)
	case Ref:
		return t.DeclScalarArg(name, t.dataType(a.Type), true)
	case *ArrayType:
		return t.declArrayArg(name, binding)
	case *MatrixType:
		matrix := &Matrix{Shape: a.Shape, Elements: make([]Value, t.elementCount(a.Shape))}
		for k := range matrix.Elements {
			matrix.Elements[k] = t.DeclScalarArg(fmt.Sprintf("%s[%d]", name, k), t.matrixElement(a), false)
		}
		return matrix
	case *StructType:
		bundle := &Struct{Names: a.Names, Methods: a.Methods}
		for k, member := range a.Names {
			var inner Value
			if bindings, isDict := binding.(*Dict); isDict {
				if at, found := bindings.find(member); found {
					inner = bindings.Values[at]
				}
			}
			bundle.Members = append(bundle.Members, t.declArg(name+"."+member, a.Members[k], inner))
		}
		return bundle
	}
	panic(t.mistake(diag.Syntax, "The annotation of %q is %s, which is not a type.", name, Describe(annotation)))
}

func (t *ASTTransformer) declArrayArg(name string, binding Value) Value {
	if passed, isArray := binding.(*array); isArray {
		return passed
	}
	if t.frame.kind != kernelFrame {
		panic(t.mistake(diag.Type, "The type of the ndarray %q is not known.", name))
	}
	return t.whole(t.declCells(name, binding, ""))
}

// declCells adds an array parameter, or for records one for each member. record is the name of the outermost.
func (t *ASTTransformer) declCells(name string, binding Value, record string) *cells {
	if s, isStruct := binding.(*Struct); isStruct && len(s.Members) > 0 {
		members := &Struct{Names: s.Names, Methods: s.Methods}
		for k, member := range s.Names {
			members.Members = append(members.Members, t.declCells(name+"."+member, s.Members[k], cmp.Or(record, name)))
		}
		members.isRecord = t.kernel.Params[len(t.kernel.Params)-1].Record != ""
		return recordCells(name, members)
	}
	spec, known := t.annotation(binding).(*ArrayType)
	if !known || spec.Rank < 0 || spec.Element == types.Void {
		panic(t.mistake(diag.Type, "The type of the ndarray %q is not known.", name))
	}
	t.elementCount(spec.ElementShape)
	buffer := t.kernel.AddArray(name, spec.Element, spec.Rank, spec.ElementShape, spec.NeedsGrad)
	buffer.Clamp = spec.Clamp
	if buffer.Grad != nil {
		buffer.Grad.Clamp = spec.Clamp
	}
	if spec.Interleaved {
		t.kernel.Params[len(t.kernel.Params)-1].Record = record
	}
	declared := bufferCells(buffer)
	declared.methods = spec.Methods
	return declared
}

func (t *ASTTransformer) matrixElement(m *MatrixType) types.Type {
	if m.Element == types.Void {
		return t.options.DefaultFloat
	}
	return m.Element
}

// assemble builds a value of an annotated type from scalars, depth first and row-major.
func (t *ASTTransformer) assemble(annotation Value, next func(types.Type) *ir.Instr) Value {
	inner := func(annotation Value) Value { return t.assemble(annotation, next) }
	if tuple, isTuple := annotation.(*List); isTuple {
		return Tuple(mapped(tuple.Items, inner)...)
	}
	switch a := t.annotation(annotation).(type) {
	case types.Type:
		return next(a)
	case *MatrixType:
		matrix := &Matrix{Shape: a.Shape, Elements: make([]Value, t.elementCount(a.Shape))}
		return matrix.with(func(Value) Value { return next(t.matrixElement(a)) })
	case *StructType:
		return &Struct{Names: a.Names, Members: mapped(a.Members, inner), Methods: a.Methods}
	}
	if annotation != nil {
		panic(t.mistake(diag.Syntax, "Expected a scalar, vector, matrix or struct type, but this is %s.", Describe(annotation)))
	}
	return nil
}

func (t *ASTTransformer) scalarTypes(annotation Value) (scalars []types.Type) {
	t.assemble(annotation, func(scalar types.Type) *ir.Instr {
		scalars = append(scalars, scalar)
		return nil
	})
	return scalars
}

// appendScalars is the inverse of assemble.
func (t *ASTTransformer) appendScalars(scalars []*ir.Instr, value Value) []*ir.Instr {
	t.mapLeaves(value, func(leaf Value) Value {
		scalars = append(scalars, mapped(t.flatten(nil, leaf, 0), t.scalar)...)
		return nil
	})
	return scalars
}

// results converts what a kernel or a real function returns to the scalars of its annotation.
func (t *ASTTransformer) results(value Value) []*ir.Instr {
	f := t.frame.function
	switch {
	case f.Returns == nil && value == nil:
		return nil
	case f.Returns == nil:
		panic(t.mistake(diag.Syntax, "%s returns a value, so it needs a return type, as in `def %s(...) -> ti.f32:`.",
			f.name(), f.name()))
	}
	return t.appendScalars(nil, t.result(value, f.Returns, false))
}

// result is stricter than coerce: it repeats no scalar, and a struct's members must be of the right kind already.
func (t *ASTTransformer) result(value, annotation Value, isMember bool) Value {
	mismatch := func(wanted string) *diag.Error {
		return t.mistake(diag.Type, "The return type asks for %s, but this is %s.", wanted, Describe(value))
	}
	if tuple, isTuple := annotation.(*List); isTuple {
		if len(tuple.Items) == 1 && !isSequence(value) {
			value = Tuple(value)
		}
		if !isSequence(value) || len(t.items(value)) != len(tuple.Items) {
			panic(mismatch(Describe(tuple)))
		}
		items := slices.Clone(t.items(value))
		for k, item := range items {
			items[k] = t.result(item, tuple.Items[k], false)
		}
		return Tuple(items...)
	}
	switch a := t.annotation(annotation).(type) {
	case *MatrixType:
		if isSequence(value) {
			value = t.nested(value)
		}
		if !fitsShape(shapeOf(value), a.Shape) {
			panic(mismatch(describeShape(a.Shape)))
		}
		if to := t.matrixElement(a); to.IsInt() && t.elementType(value).IsFloat() {
			panic(t.mistake(diag.Type, "The return type has %s elements, but these are floats. Use .cast().", to))
		}
		return t.cast(value, t.matrixElement(a))
	case *StructType:
		members := slices.Clone(t.membersNamed(value, a.Names))
		for k, member := range members {
			members[k] = t.result(member, a.Members[k], true)
		}
		return Tuple(members...)
	}
	to := t.dataType(annotation)
	if !isScalar(value) || isMember && !isHostNumber(value) && t.elementType(value).IsFloat() != to.IsFloat() {
		panic(mismatch("a scalar " + to.String()))
	}
	return t.convert(value, to)
}
