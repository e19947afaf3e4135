package vector

import (
	"slices"

	"github.com/taichi-go/taichi_go/core/depend"
	"github.com/taichi-go/taichi_go/core/ir"
)

// hazards says which instructions of a Lockstep loop must run in the order of its iterations.
type hazards struct {
	kernel  *ir.Kernel
	loop    *ir.Instr
	inside  ir.Inside
	written map[depend.Location]bool // by the loop
	ordered map[depend.Location]bool
	// strict is set if a serial loop may end in the middle of a group. No later lane may then have had any effect.
	strict bool
}

func endsWithinGroup(loop *ir.Instr) bool {
	return !loop.IsParallel() && (ir.EndsEarly(loop) || loop.Body().Holds(ir.Assert))
}

func hazardsOf(k *ir.Kernel, loop *ir.Instr) *hazards {
	options := loop.Loop()
	h := &hazards{
		kernel: k, loop: loop, inside: ir.InsideOf(loop), ordered: map[depend.Location]bool{},
		written: depend.EffectsOf(k, loop.Body()).Written,
		strict:  endsWithinGroup(loop),
	}
	for _, location := range depend.LocationsOf(k, options.Hazards) {
		h.ordered[location] = true
	}
	reduced := map[*ir.Var]bool{}
	if !options.Parallel {
		for _, r := range reductionsOf(loop) {
			reduced[r.variable] = r.op != ir.Invalid && depend.Regroupable(k, r.op, r.variable.Type)
		}
	}
	for location := range h.written {
		switch v, isVar := location.(*ir.Var); {
		case isVar && h.inside.Vars[v]:
		case h.strict, isVar && !options.Parallel && !reduced[v], isVar && v.InMemory && options.SharesVars:
			h.ordered[location] = true
		}
	}
	return h
}

// orders reports whether an instruction, leaving aside its blocks, must keep the order.
func (h *hazards) orders(in *ir.Instr) bool {
	switch {
	case in.Op == ir.Append:
		return true
	case in.Op.Class() == ir.Memory:
		return slices.ContainsFunc(depend.Locations(h.kernel, in), func(location depend.Location) bool { return h.ordered[location] }) ||
			h.strict && in.Op == ir.Locate
	case in.Op.IsLoop():
		// A lane beyond the end might never get out of it.
		_, counted := ir.Trips(in)
		return h.strict && !counted
	}
	return h.strict && (in.Op == ir.Print || in.Op == ir.Assert || in.Op == ir.Warn || h.leaves(in))
}

// leaves reports whether an instruction is a jump that ends the loop.
func (h *hazards) leaves(in *ir.Instr) bool {
	return in.Op.Class() == ir.Jump && !h.inside.Values[in.Target()] && (in.Op != ir.Continue || in.Target() != h.loop)
}

func (h *hazards) exist() bool { return h.loop.Body().Contains(h.orders) }

// holdOutput has the runtime keep what the lanes of a loop print until their group ends, so that it comes out in the
// order of the iterations. A lane that fails then only leaves, since the lanes before it have yet to print. It reports
// whether that was possible.
func holdOutput(loop *ir.Instr) bool {
	body := loop.Body()
	if !body.Contains(func(in *ir.Instr) bool {
		return in.Op == ir.Print && (in.Message().Kind == ir.Output || !loop.IsParallel())
	}) {
		return true
	}
	if body.Contains(func(in *ir.Instr) bool { return in.Op == ir.Finally && in.Body().Holds(ir.Assert) }) {
		return false
	}
	ir.NewRewriter(func(r *ir.Rewriter, in *ir.Instr) *ir.Instr {
		if in.Op == ir.Print || in.Op == ir.Assert {
			in.Flags |= ir.Held
		}
		if in.Op != ir.Assert {
			return r.Keep(in)
		}
		r.If(r.Op(ir.Not, in.Args[0]), func() {
			r.Emit(in)
			r.Continue(loop)
		}, nil).Flags |= ir.Rare
		return nil
	}).Rewrite(body)
	loop.Loop().Holds = true
	loop.Loop().Note("what its lanes print comes out in the order of the iterations")
	return true
}
