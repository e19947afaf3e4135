package vector

import (
	"slices"

	"github.com/taichi-go/taichi_go/core/depend"
	"github.com/taichi-go/taichi_go/core/ir"
)

// reduction is a variable from outside a loop that the loop stores to in lanes. Its op is Invalid if the loop does not reduce.
type reduction struct {
	variable *ir.Var
	op       ir.Op
}

func reductionsOf(loop *ir.Instr) (reductions []reduction) {
	own, accesses, inTurn := ir.InsideOf(loop).Vars, map[*ir.Var][]*ir.Instr{}, map[*ir.Instr]bool{}
	loop.Body().Walk(func(in *ir.Instr) {
		if in.Op == ir.InOrder {
			inTurn = ir.InsideOf(in).Values
		}
		if v := in.Var(); v != nil && !own[v] && !inTurn[in] {
			if accesses[v] = append(accesses[v], in); len(accesses[v]) == 1 {
				reductions = append(reductions, reduction{variable: v})
			}
		}
	})
	reductions = slices.DeleteFunc(reductions, func(r reduction) bool {
		holds := func(op ir.Op) bool {
			return slices.ContainsFunc(accesses[r.variable], func(in *ir.Instr) bool { return in.Op == op })
		}
		return !holds(ir.Store) && (!holds(ir.Read) || !holds(ir.Write))
	})
	for k, r := range reductions {
		if !r.variable.InMemory {
			reductions[k].op = depend.FindReduction(loop, accesses[r.variable], nil).Op
		}
	}
	return reductions
}

// reductionsAround returns the loops with lanes inside a loop without, and those of their reductions whose partial
// results can wait until it ends.
func reductionsAround(outer *ir.Instr, partials map[*ir.Var]bool) (reductions []reduction, inner []*ir.Instr) {
	wanted := map[reduction]bool{}
	outer.Body().Walk(func(in *ir.Instr) {
		if in.HasLanes() {
			inner = append(inner, in)
			for _, r := range reductionsOf(in) {
				wanted[r] = !partials[r.variable]
			}
		}
	})
	if len(wanted) == 0 || outer.Body().Holds(ir.InOrder, ir.Finally, ir.Task) || len(ir.OutwardJumps(outer)) > 0 {
		return nil, nil
	}
	return slices.DeleteFunc(reductionsOf(outer), func(r reduction) bool { return !wanted[r] }), inner
}

// reduceInLanes gives some serial loops a partial result in each lane for each reduction, and combines them after the
// code that run emits. If a cleanup around that wants the results when the launch fails, they are combined in one too.
func reduceInLanes(b *ir.Builder, reductions []reduction, loops []*ir.Instr, made map[*ir.Var]bool, cleansUp bool, run func()) {
	partials := map[*ir.Var]ir.Place{}
	for _, r := range reductions {
		partials[r.variable] = b.Local(r.variable.Name, ir.Identity(r.op, r.variable.Type))
		made[partials[r.variable].Var] = true
	}
	for _, loop := range loops {
		loop.Body().Walk(func(in *ir.Instr) {
			if partial, ok := partials[in.Var()]; ok {
				in.Aux = partial.Var
			}
		})
	}
	combine := func() {
		for _, r := range reductions {
			total := ir.Place{Var: r.variable}
			b.Store(total, b.Op(r.op, b.Load(total), b.Across(r.op, partials[r.variable])))
		}
	}
	if cleansUp && len(reductions) > 0 {
		b.Finally(run, combine)
		return
	}
	run()
	combine()
}
