package autodiff

import (
	"github.com/taichi-go/taichi_go/core/ir"
)

// Validate makes the kernel fail where it changes an element that has been read, which Reverse relies on never
// happening. In this mode the Grad of a field is not its gradient, but a field that marks what has been read.
func Validate(k *ir.Kernel) {
	text := []ir.Part{{Text: "this changes an element that was read earlier on the tape, so gradients would be " +
		"computed from the wrong value; write to another element or field instead"}}
	k.Rewrite(func(r *ir.Rewriter, in *ir.Instr) *ir.Instr {
		if in.Buffer() == nil || in.Buffer().Grad == nil || in.Buffer().Components[0].Layout == nil {
			return r.Keep(in)
		}
		mark := ir.Place{Buffer: in.Buffer().Grad, Index: in.Place().Index}
		switch in.Op {
		case ir.Load:
			r.Store(mark, ir.Int(mark.Type(), 1))
		case ir.Store, ir.Atomic:
			r.Assert(r.OpInt(ir.Eq, r.Load(mark), 0), ir.Assertion, text)
		}
		return r.Keep(in)
	})
}
