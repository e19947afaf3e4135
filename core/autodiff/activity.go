package autodiff

import (
	"slices"

	"github.com/taichi-go/taichi_go/core/ir"
)

// activity says which values and variables have a derivative, and which may be infinite or NaN.
type activity struct {
	mode       ir.Autodiff
	varied     map[*ir.Instr]bool
	variedVars map[*ir.Var]bool
	wild       map[*ir.Instr]bool
	wildVars   map[*ir.Var]bool
}

func findActivity(k *ir.Kernel) *activity {
	a := &activity{k.Options.Autodiff, map[*ir.Instr]bool{}, map[*ir.Var]bool{}, map[*ir.Instr]bool{}, map[*ir.Var]bool{}}
	spread(k.Body, a.varied, a.variedVars, func(in *ir.Instr) bool {
		if in.Buffer() != nil {
			return a.holdsDerivative(in) && in.Flags&ir.NoGradient == 0
		}
		return slices.ContainsFunc(differentiableOperands(in), func(arg *ir.Instr) bool { return a.varied[arg] })
	})
	spread(k.Body, a.wild, a.wildVars, func(in *ir.Instr) bool {
		return isSingular(in) || in.Op.Pure() && slices.ContainsFunc(in.Args, func(arg *ir.Instr) bool { return a.wild[arg] })
	})
	return a
}

// spread marks the floats that pass a test, and follows them through variables until nothing changes.
func spread(body *ir.Block, values map[*ir.Instr]bool, vars map[*ir.Var]bool, test func(*ir.Instr) bool) {
	for known := -1; known != len(vars); {
		known = len(vars)
		body.Walk(func(in *ir.Instr) {
			if in.Var() != nil && (in.Op == ir.Store || in.Op == ir.Atomic) && values[in.Value()] {
				vars[in.Var()] = true
			}
			if in.Type.IsFloat() && (vars[in.Var()] || test(in)) {
				values[in] = true
			}
		})
	}
}

// derivativeOf returns the buffer that holds the derivatives of another, or nil.
func (a *activity) derivativeOf(buffer *ir.Buffer) *ir.Buffer {
	if buffer == nil {
		return nil
	}
	if a.mode == ir.Forward {
		return buffer.Dual
	}
	return buffer.Grad
}

// holdsDerivative reports whether an instruction refers to memory that has a derivative.
func (a *activity) holdsDerivative(in *ir.Instr) bool {
	return a.variedVars[in.Var()] || a.derivativeOf(in.Buffer()) != nil
}

// carriesVariables reports whether an iteration of a loop, or its derivative, may depend on what an earlier one did
// to a variable.
func (a *activity) carriesVariables(loop *ir.Instr) bool {
	_, written := outerVariables(loop)
	inside, uses := ir.InsideOf(loop), ir.Uses(loop.Body())
	return loop.Body().Contains(func(in *ir.Instr) bool {
		return written[in.Var()] && !inside.Vars[in.Var()] && (in.Op == ir.Load || uses[in] > 0 || a.variedVars[in.Var()] && !isSum(in))
	})
}

// derivativePlace returns where the derivative is of what an instruction refers to.
func (a *activity) derivativePlace(in *ir.Instr, vars map[*ir.Var]*ir.Var, index []*ir.Instr) ir.Place {
	return ir.Place{Var: vars[in.Var()], Buffer: a.derivativeOf(in.Buffer()), Index: index}
}
