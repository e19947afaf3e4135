package parallel

import (
	"slices"

	"github.com/taichi-go/taichi_go/core/depend"
	"github.com/taichi-go/taichi_go/core/index"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// accumulator stands in, during a loop, for a cell that the loop reduces into.
type accumulator struct {
	site    *ir.Site
	target  ir.Place
	op      ir.Op
	partial ir.Place
}

// PrivatiseReductions gives a variable to each cell that is the same in all iterations of a loop and is only reduced
// into. The cell is updated once, after the loop, even if the launch ends in it. In a Task each thread has that
// variable, and later each lane. It needs invariants hoisted.
func PrivatiseReductions(k *ir.Kernel) {
	var at index.Cursor
	at.Rewrite(k.Body, ir.NewRewriter(func(r *ir.Rewriter, in *ir.Instr) *ir.Instr {
		if in.Op != ir.For || !in.Body().Holds(ir.Atomic, ir.Store) || in.Body().Contains(depend.Opaque) || len(ir.OutwardJumps(in)) > 0 {
			return r.Keep(in)
		}
		accumulators := openAccumulators(k, &r.Builder, in, depend.Analyse(k, in, at.Facts))
		loop, flush := func() { r.Keep(in) }, func() {
			for _, a := range accumulators {
				a.flush(&r.Builder, in.IsParallel())
			}
		}
		if slices.ContainsFunc(accumulators, func(a accumulator) bool { return a.target.Buffer != nil }) && canStop(in) {
			r.Finally(loop, flush)
		} else {
			loop()
			flush()
		}
		return nil
	}))
}

// canStop reports whether a launch may end in a loop. Threads are interrupted only between their runs of a parallel one.
func canStop(loop *ir.Instr) bool {
	return !loop.IsParallel() || loop.Node() != nil || loop.Body().Holds(ir.For, ir.While, ir.Assert, ir.Print, ir.Append, ir.Activate) ||
		loop.Body().Contains(depend.Activates)
}

func (a accumulator) flush(b *ir.Builder, hasLanes bool) {
	b.Site = a.site
	total := b.Load(a.partial)
	if hasLanes {
		total = b.Across(a.op, a.partial)
	}
	// An untouched cell may be out of range, and must draw no warning.
	identity := ir.Identity(a.op, total.Type)
	touched := b.Op(ir.Ne, total, identity)
	if isNaN := b.Op(ir.Ne, identity, identity).Is(1); isNaN {
		touched = b.Op(ir.Eq, total, total)
	}
	b.If(touched, func() { b.Atomic(a.op, a.target, total) }, nil)
}

func openAccumulators(k *ir.Kernel, b *ir.Builder, loop *ir.Instr, nest *depend.Nest) (accumulators []accumulator) {
	partialOf := map[*ir.Instr]ir.Place{}
	for _, class := range nest.Classes {
		reduction, own := nest.Reduction(class), len(accumulators)
		stays := func(a *depend.Access) bool { return !movable(k, a.Instr, reduction, loop, nest.Inside) }
		// A thread updates the cell while others are still in the loop, whose own writes may by then be plain ones.
		if reduction.Op == ir.Invalid || loop.IsParallel() && (class.Sibling || slices.ContainsFunc(class.Accesses, stays)) {
			continue
		}
		for _, access := range slices.DeleteFunc(slices.Clone(class.Accesses), stays) {
			target := access.Place()
			at := slices.IndexFunc(accumulators[own:], func(a accumulator) bool {
				return a.target.Payload() == access.Aux && slices.EqualFunc(a.target.Index, target.Index, ir.Same)
			})
			if at < 0 {
				at = len(accumulators) - own
				accumulators = append(accumulators, accumulator{access.Site, target, reduction.Op, b.Local("partial", ir.Identity(reduction.Op, target.Type()))})
			}
			partialOf[access.Instr] = accumulators[own+at].partial
		}
	}
	if len(accumulators) > 0 {
		redirect(loop.Body(), partialOf)
	}
	return accumulators
}

func movable(k *ir.Kernel, in *ir.Instr, reduction depend.Reduction, loop *ir.Instr, inside ir.Inside) bool {
	switch target := in.Place(); {
	case slices.ContainsFunc(target.Index, func(v *ir.Instr) bool { return inside.Values[v] }):
		return false
	case target.Buffer != nil && (len(target.Components()) > 1 || !target.Components()[0].Layout.IsDense()):
		return false
	case target.Var != nil && !reduction.Atomic && !loop.IsParallel():
		return false // it is in a register already
	default:
		// The atomic updates of a parallel loop have no order to keep.
		return depend.Regroupable(k, reduction.Op, target.Type()) || reduction.Atomic && loop.IsParallel() && target.Type() != types.F16
	}
}

func redirect(body *ir.Block, partialOf map[*ir.Instr]ir.Place) {
	ir.NewRewriter(func(r *ir.Rewriter, in *ir.Instr) *ir.Instr {
		switch partial, moves := partialOf[in]; {
		case !moves:
			return r.Keep(in)
		case in.Op == ir.Load:
			return r.Load(partial)
		case in.Op == ir.Store:
			return r.Store(partial, in.Value())
		default:
			return r.Store(partial, r.Op(in.Update(), r.Load(partial), in.Value()))
		}
	}).Rewrite(body)
}
