package autodiff

import (
	"github.com/taichi-go/taichi_go/core/ir"
)

// tangents makes a kernel compute, beside each value, its derivative along the direction that the duals give.
type tangents struct {
	*ir.Rewriter
	*activity
	of   map[*ir.Instr]*ir.Instr // nil is zero
	vars map[*ir.Var]*ir.Var
}

// Forward makes the kernel write the dual of everything that it writes.
func Forward(k *ir.Kernel) {
	// Prepare has left these updates to one thread.
	a := findActivity(k)
	ir.NewRewriter(func(r *ir.Rewriter, in *ir.Instr) *ir.Instr {
		if in.Op != ir.Atomic || isSum(in) || !a.holdsDerivative(in) {
			return r.Keep(in)
		}
		old := r.Load(in.Place())
		r.Store(in.Place(), r.Updated(in.Update(), old, in.Operands()...))
		return old
	}).Rewrite(k.Body)

	t := &tangents{activity: findActivity(k), of: map[*ir.Instr]*ir.Instr{}, vars: map[*ir.Var]*ir.Var{}}
	t.Rewriter = ir.NewRewriter(func(_ *ir.Rewriter, in *ir.Instr) *ir.Instr {
		result := t.Keep(in)
		if in.Op.Pure() && t.varied[in] {
			t.of[in] = t.ofPure(in)
		} else if t.holdsDerivative(in) {
			t.of[in] = t.ofAccess(in)
		}
		return result
	})
	t.Rewrite(k.Body)
}

func (t *tangents) ofPure(in *ir.Instr) (sum *ir.Instr) {
	rule := chainRule{&t.Builder, t.activity, in, in.Args, in}
	for k, arg := range in.Args {
		if seed := t.of[arg]; seed != nil {
			sum = plus(&t.Builder, sum, rule.times(t.Cast(seed, in.Type), k))
		}
	}
	return sum
}

func (t *tangents) ofAccess(in *ir.Instr) *ir.Instr {
	if in.Op == ir.Declare {
		t.vars[in.Var()] = declareLike(&t.Builder, in.Var(), ".dual", in.Args)
		return nil
	}
	place := t.derivativePlace(in, t.vars, in.Place().Index)
	if in.Op == ir.Load && t.varied[in] {
		return t.Cast(t.Load(place), in.Type)
	}
	if in.Op != ir.Store && in.Op != ir.Atomic {
		return nil
	}
	if in.Buffer() != nil && place.Buffer.Components[0].Storage != in.Buffer().Components[0].Storage {
		// The dual of a gradient has a tree of its own, whose cells nothing else activates.
		t.Flags &^= ir.NoActivate
	}
	value := t.of[in.Value()]
	switch {
	case in.Op == ir.Store && value == nil:
		t.Store(place, ir.Int(place.Type(), 0))
	case in.Op == ir.Store:
		t.Store(place, value)
	case value == nil:
		return t.Cast(t.Load(place), in.Type)
	default:
		return t.Cast(t.Atomic(in.Update(), place, value), in.Type)
	}
	return nil
}
