package passes

import (
	"github.com/taichi-go/taichi_go/core/autodiff"
	"github.com/taichi-go/taichi_go/core/ir"
)

// differentiate builds the derivative that the options ask for.
func differentiate(u *unit) error {
	if u.Options.Autodiff == ir.Validate {
		autodiff.Validate(u.Kernel)
	}
	if !u.awaitsDerivative {
		return nil
	}
	if problem := autodiff.Prepare(u.Kernel); problem != nil {
		return &UserError{problem.Site, problem.Text}
	}
	nestSerialLoops(u)
	tidy(u)
	hoistInvariants(u)
	if u.Options.Autodiff == ir.Forward {
		autodiff.Forward(u.Kernel)
	} else {
		warnings, problem := autodiff.Reverse(u.Kernel, u.aliasing)
		if problem != nil {
			return &UserError{problem.Site, problem.Text}
		}
		for _, warning := range warnings {
			u.warnings = append(u.warnings, Report{ir.Warning, text(warning.Text), warning.Site})
		}
	}
	u.awaitsDerivative = false
	u.Rewrite(func(r *ir.Rewriter, in *ir.Instr) *ir.Instr {
		if in.Op == ir.Surrogate {
			return in.Args[0]
		}
		return r.Keep(in)
	})
	tidy(u)
	return nil
}
