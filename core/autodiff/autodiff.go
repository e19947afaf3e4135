// Package autodiff turns a kernel into its derivative, as ordinary IR that the later passes schedule like any other.
//
// Forward mode carries a tangent beside each value. Reverse mode stores nothing between a kernel and its gradient:
// it recomputes each block just before it runs that block backward, and reads fields as the kernel left them. Only
// what one iteration of a loop hands to the next goes on a tape, and only if a derivative needs it.
//
// A second derivative is Forward applied to what Reverse has made.
//
// Call Prepare first. Reverse and Forward then want serial loops with one axis, variables forwarded to values, and
// invariants hoisted.
package autodiff

import (
	"github.com/taichi-go/taichi_go/core/diag"
	"github.com/taichi-go/taichi_go/core/ir"
)

// Prepare inlines real functions, and makes serial the loops whose derivative depends on the order of iterations.
func Prepare(k *ir.Kernel) error {
	if problem := inlineCalls(k); problem != nil {
		return problem
	}
	a := findActivity(k)
	uses := ir.Uses(k.Body)
	var problem error
	k.Body.Walk(func(in *ir.Instr) {
		switch {
		case in.Op == ir.For && in.Loop().Parallel && k.Options.Autodiff.HasAdjoints():
			in.Loop().Parallel = !a.carriesVariables(in)
		case in.Op == ir.For && in.Loop().Parallel:
			inside := ir.InsideOf(in)
			in.Loop().Parallel = !in.Body().Contains(func(update *ir.Instr) bool {
				return update.Op == ir.Atomic && a.holdsDerivative(update) && !inside.Vars[update.Var()] &&
					(!isSum(update) || uses[update] > 0)
			})
		case in.Op == ir.Assert && in.Message().Kind == ir.NoDerivative:
			problem = diag.At(in.Site, in.Message().Parts[0].Text)
		}
	})
	return problem
}

func isSum(update *ir.Instr) bool {
	return update.Op == ir.Atomic && (update.Update() == ir.Add || update.Update() == ir.Sub)
}

// declareLike declares a variable with the type and the length of another, given the operands of its Declare.
func declareLike(b *ir.Builder, v *ir.Var, suffix string, operands []*ir.Instr) *ir.Var {
	if v.Sized {
		return b.DeclareSized(v.Name+suffix, v.Type, operands[0])
	}
	return b.Declare(v.Name+suffix, v.Type, v.Len)
}

// plus adds two terms, of which nil is zero.
func plus(b *ir.Builder, x, y *ir.Instr) *ir.Instr {
	if x == nil {
		return y
	}
	if y == nil {
		return x
	}
	return b.Op(ir.Add, x, y)
}

// outerVariables lists, in the order of the code, the variables from outside that a construct uses.
func outerVariables(construct *ir.Instr) (used []*ir.Var, written map[*ir.Var]bool) {
	written, seen := map[*ir.Var]bool{}, ir.InsideOf(construct).Vars
	for _, b := range construct.Blocks {
		b.Walk(func(in *ir.Instr) {
			if in.Var() != nil && in.Writes() {
				written[in.Var()] = true
			}
			if in.Var() != nil && !seen[in.Var()] {
				seen[in.Var()], used = true, append(used, in.Var())
			}
		})
	}
	return used, written
}
