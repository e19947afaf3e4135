package parallel

import (
	"github.com/taichi-go/taichi_go/core/depend"
	"github.com/taichi-go/taichi_go/core/index"
	"github.com/taichi-go/taichi_go/core/ir"
)

// ScheduleSerial marks as Lockstep the serial loops whose iterations could run side by side with nobody the wiser. It
// needs branches converted, so that a conditional sum is a reduction, and invariants hoisted.
func ScheduleSerial(k *ir.Kernel) {
	index.NewFacts().Walk(k.Body, func(in *ir.Instr, facts *index.Facts) {
		if options := in.Loop(); in.Op == ir.For && !options.Parallel && options.Cells == nil {
			options.Why = whyInOrder(k, in, facts)
			options.Lockstep = options.Why == ""
		}
	})
}

func whyInOrder(k *ir.Kernel, loop *ir.Instr, facts *index.Facts) string {
	switch why := whyScalar(loop, func(*ir.Instr) bool { return false }); {
	case why != "":
		return why
	case ir.EndsEarly(loop):
		return "it can end early"
	case loop.Body().Holds(ir.Print, ir.Task) || loop.Body().Contains(failsInOrder):
		return "it prints or can fail"
	}
	nest := depend.Analyse(k, loop, facts)
	for _, class := range nest.Classes {
		first, reduction := class.Accesses[0], nest.Reduction(class)
		regroups := reduction.Op != ir.Invalid && depend.Regroupable(k, reduction.Op, first.Place().Type())
		if v := first.Var(); v != nil && (!regroups || len(first.Place().Index) > 0 || reduction.Atomic) {
			return "one iteration passes " + v.Name + " on to the next"
		}
		if first.Var() != nil || loop.Loop().Vectorize == ir.Always {
			continue
		}
		if verdict := nest.Judge(class); verdict == depend.Conflict || verdict == depend.Commutative && reduction.Atomic && !regroups {
			return describeConflict(nest, class)
		}
	}
	return ""
}

// failsInOrder reports whether an instruction may fail, and must leave just the earlier iterations done if it does.
func failsInOrder(in *ir.Instr) bool { return in.Op == ir.Assert && in.Message().Kind != ir.NotANumber }
