package parallel

import (
	"github.com/taichi-go/taichi_go/core/depend"
	"github.com/taichi-go/taichi_go/core/index"
	"github.com/taichi-go/taichi_go/core/ir"
)

// ListHazards looks again at each loop that its schedule refused lanes. Unless the loop does something that no lane
// can, it becomes Lockstep, with Hazards naming the memory whose accesses must keep their order, but for the
// loads that it marks Ahead. It needs the axes in
// their final order, and nothing may reshape a loop afterwards.
func ListHazards(k *ir.Kernel) {
	var task *ir.Instr
	index.NewFacts().Walk(k.Body, func(in *ir.Instr, facts *index.Facts) {
		if in.Op == ir.Task {
			task = in
		}
		options := in.Loop()
		if in.Op != ir.For || options.Lockstep || options.Why == "" || options.Span > 0 || in.Body().Holds(ir.Task, ir.Roster) ||
			whyScalar(in, func(in *ir.Instr) bool { return in.Op == ir.PlainStore }) != "" || in.Body().Contains((*ir.Instr).Synchronises) {
			return
		}
		var partials map[*ir.Var]bool
		if options.Parallel {
			partials = ir.InsideOf(task).Vars
		}
		nest := depend.Analyse(k, in, facts)
		for _, class := range nest.Classes {
			switch v := class.Accesses[0].Var(); {
			case v != nil && (!options.Parallel || partials[v]), keepsOrderInLanes(k, in, nest, class):
			case v != nil:
				options.SharesVars = true
			default:
				options.Hazards = append(options.Hazards, class.Components()...)
				for _, a := range class.Accesses {
					if nest.Ahead(class, a) && a.Place().Components()[0].Layout.IsDense() {
						a.Flags |= ir.Ahead
					}
				}
			}
		}
		options.Lockstep = true
	})
}

func keepsOrderInLanes(k *ir.Kernel, loop *ir.Instr, nest *depend.Nest, class *depend.Class) bool {
	switch nest.Judge(class) {
	case depend.Conflict:
		return loop.Loop().Vectorize == ir.Always && !class.Gates || nest.Abreast(class)
	case depend.Commutative:
		reduction := nest.Reduction(class)
		return loop.IsParallel() || !reduction.Atomic || depend.Regroupable(k, reduction.Op, class.Accesses[0].Place().Type())
	}
	return true
}
