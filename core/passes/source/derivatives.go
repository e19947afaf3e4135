package source

import (
	"github.com/taichi-go/taichi_go/core/autodiff"
	"github.com/taichi-go/taichi_go/core/ir"
)

// PrepareDerivative adds the checks of a validated tape. In a kernel that awaits its derivative it inlines real
// functions, and makes serial the loops whose derivative depends on their order.
func PrepareDerivative(k *ir.Kernel) error {
	if k.Options.Autodiff == ir.Validate {
		autodiff.Validate(k)
	}
	if !k.Options.AwaitsDerivative() {
		return nil
	}
	return autodiff.Prepare(k)
}

// Differentiate replaces a kernel by the derivative that it awaits. It needs serial loops with one axis, variables
// forwarded to values and invariants hoisted, and leaves no Surrogate.
func Differentiate(k *ir.Kernel) error {
	mode := k.Options.Autodiff
	if mode.HasAdjoints() {
		if err := autodiff.Reverse(k); err != nil {
			return err
		}
		removeSurrogates(k, ir.AdjointSurrogate)
	}
	if mode == ir.Second {
		k.Options.Autodiff = ir.Forward
		if err := autodiff.Prepare(k); err != nil {
			return err
		}
	}
	if mode.HasTangents() {
		autodiff.Forward(k)
	}
	k.Options.Autodiff = ir.Primal
	removeSurrogates(k, ir.Surrogate)
	return nil
}

func removeSurrogates(k *ir.Kernel, op ir.Op) {
	k.Rewrite(func(r *ir.Rewriter, in *ir.Instr) *ir.Instr {
		if in.Op == op {
			return in.Args[0]
		}
		return r.Keep(in)
	})
}
