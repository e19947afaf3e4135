package vector

import (
	"slices"

	"github.com/taichi-go/taichi_go/core/cost"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// Plan makes the last decisions, so that the code generator analyses nothing: the form of each access, which loops
// poll and which are peeled, and what the runtime should expect of each task. It takes and leaves the stage Lanes.
func Plan(k *ir.Kernel, target cost.Target) {
	for _, body := range k.Bodies() {
		uses := ir.Uses(body)
		body.Walk(func(in *ir.Instr) {
			if in.Op == ir.Modify && uses[in] == 0 {
				in.Type = types.Void
			}
		})
		inferShapes(body.Instrs...)
		planBlock(body, target)
		spareBlends(body)
	}
}

func planBlock(b *ir.Block, target cost.Target) {
	for _, in := range b.Instrs {
		for _, inner := range in.Blocks {
			planBlock(inner, target)
		}
		if a := in.Access(); a != nil && a.Form != ir.Stencil {
			a.Form = formOf(in)
		} else if in.Op == ir.For {
			planLoop(in, target)
		}
	}
}

func formOf(in *ir.Instr) ir.Form {
	a := in.Access()
	switch {
	case a.Var != nil && a.Var.Varying:
		return ir.Copies
	case in.Synchronises():
		return ir.Anyhow
	// Only a counter's old values follow from one update, and a sum of f16 depends too much on its order to be regrouped.
	case allUniform(in.Args[:1+2*a.Checks]) && (in.Op != ir.Modify || in.Type == types.Void && in.AccessType() != types.F16 || in.Counts()):
		return ir.Once
	case in.Args[0].Shape.Stride != 0 && (in.Op != ir.Modify || a.Scattered) && in.Op != ir.Locate:
		return ir.Even
	}
	return ir.Anyhow
}

func planLoop(loop *ir.Instr, target cost.Target) {
	options := loop.Loop()
	cycles, bounded := target.Iteration(loop)
	if trips, counted := ir.Trips(loop); options.Parallel {
		options.Cycles, options.Bounded = int64(min(cycles, 1e15))+1, bounded
		options.Contends = loop.Body().Contains(func(in *ir.Instr) bool { return in.Op == ir.Modify && !in.Access().Scattered })
	} else {
		options.Polls = !counted || cycles*float64(trips) > cost.Unpolled
	}
	options.Peeled = loop.IsRagged() && cost.Weight(loop) <= cost.Peeled && cost.RunsLong(loop) &&
		!loop.Body().Contains(func(in *ir.Instr) bool { return in.Op.IsLoop() || in.Access() != nil && !in.Args[0].Shape.Regular() })
}

// spareBlends takes Blended off a store when the lanes that are off have left a loop after which nothing reads the
// variable, which takes a blend off the loop's critical path.
func spareBlends(body *ir.Block) {
	readLater := map[*ir.Var]bool{}
	var visit func(b *ir.Block)
	visit = func(b *ir.Block) {
		declared := map[*ir.Var]bool{}
		for _, in := range b.Instrs {
			declared[in.Var()] = declared[in.Var()] || in.Op == ir.Declare
		}
		for _, in := range slices.Backward(b.Instrs) {
			if in.Op.IsLoop() && !in.HasLanes() && !ir.Targeted(in, ir.Continue) {
				for _, store := range in.Body().Instrs {
					if store.Op == ir.Store && declared[store.Var()] && !readLater[store.Var()] {
						store.Flags &^= ir.Blended
					}
				}
			}
			for _, inner := range slices.Backward(in.Blocks) {
				visit(inner)
			}
			if in.Op == ir.Load {
				readLater[in.Var()] = true
			}
		}
	}
	visit(body)
}
