package transform

import (
	"github.com/taichi-go/taichi_go/core/diag"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// declOperand declares an argument that comes from PyTorch or JAX: an array, even for a number or a matrix, followed
// by an array parameter for each derivative that it brings. The binding is the array's type, whether it has a
// gradient, a dual and a dual of the gradient, and whether its annotation makes it a constant all the same.
func (t *ASTTransformer) declOperand(name string, annotation Value, binding []Value) Value {
	t.hasOperands = true
	declare := func(suffix string, present Value) *ir.Buffer {
		if present != true {
			return nil
		}
		return t.declCells(name+suffix, binding[0], "").memory.buffer
	}
	buffer := declare("", true)
	buffer.Grad = declare(".grad", binding[1])
	buffer.Dual = declare(".dual", binding[2])
	if buffer.Grad != nil {
		buffer.Grad.Dual = declare(".grad.dual", binding[3])
	}
	if !buffer.Components[0].Type.IsFloat() || binding[4] == true {
		buffer.Grad, buffer.Dual = nil, nil
	}
	if _, isArray := t.annotation(annotation).(*ArrayType); isArray {
		return t.whole(bufferCells(buffer))
	}
	component := int64(-1)
	return t.assemble(annotation, func(scalar types.Type) *ir.Instr {
		component++
		value := t.b.Load(ir.Place{Buffer: buffer, Index: []*ir.Instr{ir.I32(component)}})
		if value.Type.IsFloat() && !scalar.IsFloat() {
			panic(t.mistake(diag.Type, "The parameter %q needs %s, but was given an array of %s.", name, scalar, value.Type))
		}
		return t.b.Cast(value, scalar)
	})
}

// freezeFields makes constants of all fields in the tangents of a kernel with operands. No framework sets their duals,
// and the first derivative has already added to their gradients.
func (t *ASTTransformer) freezeFields() {
	if !t.hasOperands || !t.options.Autodiff.HasTangents() {
		return
	}
	carriers := map[*ir.Buffer]bool{}
	for _, f := range t.fields {
		if f.buffer != nil {
			carriers[f.buffer], f.buffer.Grad, f.buffer.Dual = f.hasGradient, nil, nil
		}
	}
	t.kernel.Rewrite(func(r *ir.Rewriter, in *ir.Instr) *ir.Instr {
		if in.Writes() && carriers[in.Buffer()] {
			r.Assert(ir.Bool(false), ir.NoDerivative, ir.Words(
				"in PyTorch and JAX a field carries only first gradients; keep this value in an array, and name that in outputs"))
		}
		return r.Keep(in)
	})
}
