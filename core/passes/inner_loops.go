package passes

import (
	"slices"

	"github.com/taichi-go/taichi_go/core/analysis"
	"github.com/taichi-go/taichi_go/core/ir"
)

// reduction is a variable that a loop changes only by applying one commutative operation to it.
type reduction struct {
	variable *ir.Var
	op       ir.Op
}

// markVectorizableLoops finds the serial loops whose iterations could run side by side with nobody the wiser.
func markVectorizableLoops(u *unit) {
	hoistInvariants(u)
	ranges := analysis.NewRanges()
	var visit func(b *ir.Block)
	visit = func(b *ir.Block) {
		for _, in := range b.Instrs {
			if in.Op == ir.For && !in.Loop.Parallel && in.Node == nil {
				in.Loop.Why = u.whyNoInnerLanes(in, ranges)
				in.Loop.Vectorizable = in.Loop.Why == ""
			}
			for k, inner := range in.Blocks {
				leave := ranges.Enter(in, k)
				visit(inner)
				leave()
			}
		}
	}
	visit(u.Body)
}

func (u *unit) whyNoInnerLanes(loop *ir.Instr, ranges *analysis.Ranges) string {
	switch {
	case whyScalar(loop) != "":
		return whyScalar(loop)
	case analysis.EndsEarly(loop):
		return "it can end early"
	case loop.Body().Contains(func(in *ir.Instr) bool { return in.Op == ir.Print || in.Op == ir.Task || in.Op == ir.Assert }):
		return "it prints or can fail"
	}
	dependence := analysis.FindDependence(loop, u.aliasing, ranges)
	for _, location := range dependence.Locations {
		touches := dependence.Touches[location]
		if v, isVar := location.(*ir.Var); isVar {
			op := reductionOf(loop, v)
			if op == ir.Invalid || !u.regroupable(op, v.Type) {
				return "one iteration passes " + v.Name + " on to the next"
			}
			u.reductions[loop] = append(u.reductions[loop], reduction{v, op})
			continue
		}
		if loop.Loop.Vectorize == ir.Always {
			continue
		}
		verdict, first := dependence.Judge(location), touches[0].Instr
		if verdict == analysis.Conflict || first.Op == ir.Atomic && verdict == analysis.Commutative && !u.regroupable(ir.Add, first.Type) {
			return describeConflict(touches, "one iteration may read or overwrite what another writes to")
		}
	}
	return ""
}

// reductionOf returns the operation by which a loop accumulates into a variable, or Invalid. The variable's value
// may flow only through that operation and through selects, and back into the variable.
func reductionOf(loop *ir.Instr, v *ir.Var) ir.Op {
	running := map[*ir.Instr]bool{}
	found := ir.Invalid
	breaks := func(in *ir.Instr) bool {
		at := slices.IndexFunc(in.Args, func(arg *ir.Instr) bool { return running[arg] })
		switch {
		case in.Var == v && in.Op == ir.Load:
			running[in] = true
			return len(in.Args) > 0
		case in.Var == v:
			return in.Op != ir.Store || len(in.Args) > 1 || at < 0
		case at < 0:
			return false
		}
		running[in] = true
		if in.Op == ir.Select {
			return at == 0 || !running[in.Args[1]] || !running[in.Args[2]]
		}
		op := in.Op
		if op == ir.Sub && at == 0 {
			op = ir.Add
		}
		if !op.Commutative() || op.Class() != ir.Binary || running[in.Args[1-at]] || found != ir.Invalid && op != found {
			return true
		}
		found = op
		return false
	}
	if loop.Body().Contains(breaks) {
		return ir.Invalid
	}
	return found
}
