package passes

import (
	"fmt"
	"slices"

	"github.com/taichi-go/taichi_go/core/analysis"
	"github.com/taichi-go/taichi_go/core/ir"
)

// scheduleParallelLoops decides, for each parallel loop, whether its order can be observed, and then takes the
// atomicity off every update that does not need it.
func scheduleParallelLoops(u *unit) {
	ranges := analysis.NewRanges()
	private := map[*ir.Instr]bool{}
	tasks := 0
	r := ir.NewRewriter(func(r *ir.Rewriter, in *ir.Instr) *ir.Instr {
		switch {
		case in.Op == ir.Task:
			tasks++
			defer func() { tasks-- }()
		case in.Op == ir.For && in.Loop.Parallel:
			u.schedule(in, analysis.FindDependence(in, u.aliasing, ranges), private)
		case in.Op == ir.Atomic && (tasks == 0 || private[in]):
			old := r.Load(in.Place())
			r.Store(in.Place(), r.Op(in.Update, old, in.Value())).Flags |= in.Flags & ir.OwnWord
			return old
		}
		return r.Keep(in)
	})
	r.Enter = ranges.Enter
	r.Rewrite(u.Body)
}

func (u *unit) schedule(loop *ir.Instr, dependence *analysis.Dependence, private map[*ir.Instr]bool) {
	options := loop.Loop
	options.Vectorizable = true
	keepOrder := func(lanes bool, why string) {
		if options.Vectorize != ir.Always && options.Vectorizable {
			options.Ordered, options.Vectorizable, options.Why = true, lanes, why
		}
	}
	shared := map[*ir.Instr]bool{}
	for _, location := range dependence.Locations {
		touches, verdict := dependence.Touches[location], dependence.Judge(location)
		// The task's own variables are partial results: each thread and each lane has a copy.
		if v, isVar := location.(*ir.Var); isVar && u.partials[v] {
			continue
		}
		if analysis.IsActivity(location) {
			if verdict == analysis.Conflict {
				keepOrder(false, "it appends, deactivates, or both changes and tests which cells are active")
			}
			continue
		}
		switch verdict {
		case analysis.Conflict:
			keepOrder(false, describeConflict(touches, "one iteration may read or overwrite what another writes to"))
		case analysis.LastWins:
			keepOrder(true, describeConflict(touches, "several iterations may write the same element of"))
		}
		// The first thread adds to the cells themselves, without atomics, so all of them must go to the copies.
		summed := verdict == analysis.Commutative && dependence.UpdateOf(location) == ir.Add && !u.variant.Overlap &&
			!slices.ContainsFunc(touches, func(t *analysis.Touch) bool { return t.Called || len(u.aliasing.Touches(t.Instr)) > 1 })
		for _, touch := range touches {
			// An access with a run-time component is part of several locations, and must suit them all.
			in := touch.Instr
			shared[in] = shared[in] || verdict != analysis.Private
			private[in] = !shared[in]
			if len(u.aliasing.Touches(in)) == 1 && in.Buffer != nil {
				if summed && canAddToCopy(in, loop) {
					in.Sharing = ir.Scattered
				}
				if verdict == analysis.Private && !u.variant.Overlap && in.Writes() && isBitpacked(in) {
					in.Flags |= ir.OwnWord
				}
			}
		}
	}
	if u.prints(loop.Body()) {
		keepOrder(false, "it prints")
	}
	if why := whyScalar(loop); why != "" && options.Vectorizable {
		options.Vectorizable, options.Why = false, why
	}
}

func describeConflict(touches []*analysis.Touch, problem string) string {
	for _, touch := range touches {
		switch in := touch.Instr; {
		case !in.Writes():
		case in.Var != nil:
			return fmt.Sprintf("%s %s%s", problem, in.Var.Name, where(in))
		default:
			return fmt.Sprintf("%s %s%s", problem, in.Buffer.Name, where(in))
		}
	}
	return "it changes which cells are active"
}

// prints reports whether a block, or any function if it calls one, prints.
func (u *unit) prints(b *ir.Block) bool {
	isPrint := func(in *ir.Instr) bool { return in.Op == ir.Print && in.Message.Kind == ir.Output }
	if b.Contains(func(in *ir.Instr) bool { return in.Op == ir.Call }) {
		for _, f := range u.Functions {
			if f.Body.Contains(isPrint) {
				return true
			}
		}
	}
	return b.Contains(isPrint)
}

// whyScalar returns what rules out lanes for a loop whatever its iterations share, or "".
func whyScalar(loop *ir.Instr) string {
	switch {
	case loop.Loop.Vectorize == ir.Never:
		return "ti.loop_config(vectorize=False)"
	case loop.Body().Contains(func(in *ir.Instr) bool { return in.Op == ir.Call || in.Op == ir.Address }):
		return "it calls a recursive or large ti.real_func, or takes an address"
	case loop.Body().Contains(needsArena):
		return "it appends, deactivates or holds a loop over a sparse field"
	case loop.Body().Contains(swapsWord):
		return "its iterations write quantised cells that share words"
	}
	return ""
}
