package dense

import (
	"slices"

	"github.com/taichi-go/taichi_go/core/cost"
	"github.com/taichi-go/taichi_go/core/depend"
	"github.com/taichi-go/taichi_go/core/index"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/passes/scalar"
	"github.com/taichi-go/taichi_go/core/types"
)

// SplitAtPivots gives lanes to a loop in which only one iteration of each row meets the others, as when all read a
// column that the loop also writes. The group of lanes that holds that pivot runs in three steps: the lanes before it,
// the pivot, and those after. So every iteration sees what it would in order. One step is enough when the pivot turns
// out to change nothing, as in shortest paths. It needs loops scheduled, with their axes in their last order.
func SplitAtPivots(k *ir.Kernel, target cost.Target) {
	if target.Lanes(k.Options) == 1 {
		return
	}
	var at index.Cursor
	owned, changed := map[*ir.Instr]bool{}, false
	at.Rewrite(k.Body, ir.NewRewriter(func(r *ir.Rewriter, in *ir.Instr) *ir.Instr {
		switch {
		case owned[in]:
			return updatePlainly(&r.Builder, in)
		case in.Op != ir.For || in.Loop().Lockstep || in.Loop().Spare || !isDense(in):
			return r.Keep(in)
		case in.IsParallel() && in.Body().Holds(ir.Atomic):
			findOwnUpdates(k, in, at.Facts, owned)
		}
		facts := at.Inside(in, 0)
		r.Keep(in)
		if in.Body().Contains(func(inner *ir.Instr) bool { return inner.Op == ir.For && inner.Loop().Lockstep }) {
			return nil // an inner loop runs along the rows
		}
		if pivot := findPivot(k, in, facts); pivot != nil {
			splitAt(in, pivot, target)
			changed = true
		}
		return nil
	}))
	if changed {
		scalar.Simplify(k)
	}
}

// findOwnUpdates finds the updates of cells that other iterations only read, which need no atomic. Those at which the
// lanes of an inner loop meet still do.
func findOwnUpdates(k *ir.Kernel, loop *ir.Instr, facts *index.Facts, owned map[*ir.Instr]bool) {
	nest := depend.Analyse(k, loop, facts)
	for _, class := range nest.Classes {
		if class.Accesses[0].Buffer() != nil && nest.WritesApart(class) {
			for _, a := range class.Accesses {
				owned[a.Instr] = a.Op == ir.Atomic && a.Update().Class() == ir.Binary
			}
		}
	}
	facts.Inside(loop, 0).Walk(loop.Body(), func(in *ir.Instr, facts *index.Facts) {
		if in.Op != ir.For || !in.Loop().Lockstep || !in.Body().Contains(func(inner *ir.Instr) bool { return owned[inner] }) {
			return
		}
		inner := depend.Analyse(k, in, facts)
		for _, class := range inner.Classes {
			if inner.Judge(class) != depend.Private {
				for _, a := range class.Accesses {
					delete(owned, a.Instr)
				}
			}
		}
	})
}

func updatePlainly(b *ir.Builder, update *ir.Instr) (old *ir.Instr) {
	old = b.Load(update.Place())
	b.Store(update.Place(), b.Op(update.Update(), old, update.Value()))
	return old
}

// mostPivotsTried bounds the queries for one loop.
const mostPivotsTried = 3

// findPivot returns the value of the last index without which the iterations of a row never meet, or nil.
func findPivot(k *ir.Kernel, loop *ir.Instr, facts *index.Facts) *ir.Instr {
	body, last := loop.Body(), len(loop.Body().Params)-1
	extent, known := ir.Extent(loop, last)
	if known && extent < shortAxis || loop.Loop().Vectorize != ir.Auto || body.Size() > cost.Split || ir.EndsEarly(loop) ||
		ir.Targeted(loop, ir.Continue) || body.Holds(ir.Assert, ir.Task, ir.Every, ir.Atomic) || len(cost.Carried(loop)) > 0 {
		return nil
	}
	column := body.Params[last]
	row := &ir.Instr{Op: ir.For, Aux: loop.Aux, Args: loop.Args[2*last:], Blocks: []*ir.Block{{Params: body.Params[last:], Instrs: body.Instrs}}}
	for _, pivot := range pivotsOf(row) {
		nest := depend.Analyse(k, row, facts.Assuming(index.Relation{Op: ir.Ne, X: column, Y: pivot}))
		if !slices.ContainsFunc(nest.Classes, func(class *depend.Class) bool { return nest.Judge(class) != depend.Private }) {
			return pivot
		}
	}
	return nil
}

// pivotsOf lists the invariants at which a loop reads an axis that it writes at its index.
func pivotsOf(row *ir.Instr) (pivots []*ir.Instr) {
	inside, axes := ir.InsideOf(row).Values, map[*ir.Buffer]int{}
	row.Body().Walk(func(in *ir.Instr) {
		if in.Buffer() != nil && in.Writes() {
			if axis := slices.Index(in.Place().Index, row.Body().Params[0]); axis >= 0 {
				axes[in.Buffer()] = axis
			}
		}
	})
	row.Body().Walk(func(in *ir.Instr) {
		if axis, written := axes[in.Buffer()]; written && !inside[in.Args[axis]] && len(pivots) < mostPivotsTried &&
			!slices.ContainsFunc(pivots, func(p *ir.Instr) bool { return ir.Same(p, in.Args[axis]) }) {
			pivots = append(pivots, in.Args[axis])
		}
	})
	return pivots
}

func splitAt(loop, pivot *ir.Instr, target cost.Target) {
	body, options := loop.Body(), loop.Loop()
	column, usual, split := body.Params[len(body.Params)-1], copyOf(body), new(ir.Block)
	b := &ir.Builder{Block: split, Site: loop.Site}
	harmless := b.Op(ir.Ne, column, pivot)
	if last := len(usual.Instrs) - 1; onlyLooks(usual.Instrs[:last]) {
		split.Instrs, usual.Instrs = append(split.Instrs, usual.Instrs[:last]...), usual.Instrs[last:]
		harmless = b.Op(ir.Or, harmless, changesNothing(b, usual.Instrs[0]))
	}
	emitVersions(b, harmless, usual, inSteps(loop, pivot))
	if body.Instrs = inSteps(loop, pivot).Instrs; options.Parallel {
		addVersion(loop, split) // which the interior can then have
	} else {
		body.Instrs = split.Instrs
	}
	options.Lockstep, options.Why, options.Width = true, "", target.WidestBytes()/2
	options.Note("each row is split around the one iteration that the others depend on")
}

// inSteps returns a loop's body for the lanes before the pivot, then for the pivot, and then for the rest.
func inSteps(loop, pivot *ir.Instr) *ir.Block {
	body, b := loop.Body(), &ir.Builder{Block: new(ir.Block), Site: loop.Site}
	column := body.Params[len(body.Params)-1]
	step := b.Op(ir.Add, b.Cast(b.Op(ir.Le, pivot, column), column.Type), b.Cast(b.Op(ir.Lt, pivot, column), column.Type))
	b.For(ir.Loop{}, []*ir.Instr{ir.I32(0), ir.I32(3)}, func(steps *ir.Instr) {
		b.If(b.Op(ir.Eq, step, steps.Body().Params[0]), nil, nil).Blocks[0] = copyOf(body)
	})
	return b.Block
}

// onlyLooks reports whether some code may run on stale values and do no harm: it computes, and loads from places that
// no loaded value chooses.
func onlyLooks(instrs []*ir.Instr) bool {
	loaded := map[*ir.Instr]bool{}
	return !slices.ContainsFunc(instrs, func(in *ir.Instr) bool {
		fromLoad := slices.ContainsFunc(in.Args, func(arg *ir.Instr) bool { return loaded[arg] })
		loaded[in] = fromLoad || in.Op == ir.Load
		return !in.Op.Pure() && (in.Op != ir.Load || fromLoad)
	})
}

// changesNothing emits a condition under which a statement would leave memory as it is.
func changesNothing(b *ir.Builder, statement *ir.Instr) *ir.Instr {
	switch {
	case statement.Op == ir.If && len(statement.Blocks[1].Instrs) == 0:
		return b.Op(ir.Not, statement.Args[0])
	case statement.Op != ir.Store:
		return ir.Bool(false)
	}
	old, value := b.Load(statement.Place()), statement.Value()
	old.Site = statement.Site
	if bits, isFloat := map[types.Type]types.Type{types.F16: types.I16, types.F32: types.I32, types.F64: types.I64}[value.Type]; isFloat {
		old, value = b.BitCast(old, bits), b.BitCast(value, bits)
	}
	return b.Op(ir.Eq, old, value)
}
