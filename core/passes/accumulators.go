package passes

import (
	"slices"

	"github.com/taichi-go/taichi_go/core/analysis"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// regroupable reports whether the operands of a chain of op may be taken in another order than the user wrote.
func (u *unit) regroupable(op ir.Op, t types.Type) bool {
	return t.IsInt() || t != types.F16 && (u.Options.FastMath || op == ir.Min || op == ir.Max)
}

func across(b *ir.Builder, op ir.Op, partial ir.Place) *ir.Instr {
	value := b.Load(partial)
	return b.Emit(&ir.Instr{Op: ir.Across, Type: value.Type, Update: op, Args: []*ir.Instr{value}})
}

// accumulator stands in, during a loop, for a cell that the loop only updates.
type accumulator struct {
	first   *ir.Instr
	target  ir.Place
	op      ir.Op
	partial ir.Place
}

// promoteAccumulators wraps each parallel loop in a Task. In any loop, a cell that is the same for all iterations
// and is only updated gets a variable to take the updates, and is itself updated once, afterwards.
func promoteAccumulators(u *unit) {
	ranges := analysis.NewRanges()
	r := ir.NewRewriter(func(r *ir.Rewriter, in *ir.Instr) *ir.Instr {
		if in.Op != ir.For {
			return r.Keep(in)
		}
		block := r.Block
		if in.Loop.Parallel {
			block = r.Emit(&ir.Instr{Op: ir.Task, Blocks: []*ir.Block{{}}}).Body()
		}
		r.Within(block, func() {
			accumulators := u.openAccumulators(&r.Builder, in, ranges)
			for _, a := range accumulators {
				u.partials[a.partial.Var] = in.Loop.Parallel
			}
			r.Keep(in)
			for _, a := range accumulators {
				r.Site = a.first.Site
				total := r.Load(a.partial)
				if in.Loop.Parallel {
					total = across(&r.Builder, a.op, a.partial)
				}
				// An untouched cell may be out of range, and must draw no warning.
				identity := ir.Identity(a.op, total.Type)
				touched := r.Op(ir.Ne, total, identity)
				if r.Op(ir.Ne, identity, identity).Is(1) {
					touched = r.Op(ir.Eq, total, total)
				}
				r.If(touched, func() { r.Atomic(a.op, a.target, total) }, nil)
			}
		})
		return nil
	})
	r.Enter = ranges.Enter
	r.Rewrite(u.Body)
}

func (u *unit) openAccumulators(b *ir.Builder, loop *ir.Instr, ranges *analysis.Ranges) []accumulator {
	isUpdate := func(in *ir.Instr) bool { return in.Op == ir.Atomic }
	if !loop.Body().Contains(isUpdate) || loop.Body().Contains(func(in *ir.Instr) bool { return in.Op == ir.Assert }) || loop.Body().Contains(analysis.Opaque) || len(analysis.OutwardJumps(loop)) > 0 {
		return nil
	}
	dependence, inside := analysis.FindDependence(loop, u.aliasing, ranges), analysis.InsideOf(loop)
	var accumulators []accumulator
	for _, location := range dependence.Locations {
		op, own := dependence.UpdateOf(location), len(accumulators)
		stays := func(t *analysis.Touch) bool {
			return op == ir.Invalid || u.partials[t.Instr.Var] || !u.promotable(t.Instr, op, loop, inside)
		}
		// A thread updates the cell while others are still in the loop, whose own writes may by then be plain ones.
		if loop.Loop.Parallel && (dependence.SharesComponent(location) || slices.ContainsFunc(dependence.Touches[location], stays)) {
			continue
		}
		for _, touch := range dependence.Touches[location] {
			if stays(touch) {
				continue
			}
			in := touch.Instr
			target := in.Place()
			k := slices.IndexFunc(accumulators[own:], func(a accumulator) bool {
				return a.target.Buffer == target.Buffer && slices.EqualFunc(a.target.Index, target.Index, analysis.Same)
			})
			if k < 0 {
				k = len(accumulators) - own
				accumulators = append(accumulators, accumulator{in, target, op, b.Local("partial", ir.Identity(op, in.Type))})
			}
			in.Var, in.Buffer, in.Args = accumulators[own+k].partial.Var, nil, []*ir.Instr{in.Value()}
		}
	}
	return accumulators
}

func (u *unit) promotable(in *ir.Instr, op ir.Op, loop *ir.Instr, inside analysis.Inside) bool {
	target := in.Place()
	if slices.ContainsFunc(target.Index, func(index *ir.Instr) bool { return inside.Values[index] }) {
		return false
	}
	if in.Buffer != nil && (len(target.Components()) > 1 || !target.Components()[0].Layout.IsDense()) {
		return false
	}
	return u.regroupable(op, in.Type) || loop.Loop.Parallel && in.Type != types.F16
}
