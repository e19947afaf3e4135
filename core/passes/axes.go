package passes

import (
	"slices"

	"github.com/taichi-go/taichi_go/core/analysis"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// arrangeAxes gives the lanes of each parallel loop whose order is free the axis that suits them: the one along
// which memory is contiguous. A short one is joined with the one before it, or else moved into the body.
func arrangeAxes(u *unit) {
	u.Rewrite(func(r *ir.Rewriter, in *ir.Instr) *ir.Instr {
		if in.Op == ir.For && in.Node == nil && in.Loop.Parallel && in.Loop.Vectorizable {
			if !in.Loop.Ordered {
				u.putContiguousAxisLast(in)
			}
			for u.wastesLanes(in) && canMergeLastAxes(in) {
				mergeLastAxes(r, in)
			}
			for u.wastesLanes(in) && !in.Loop.Ordered {
				sinkLastAxis(in)
			}
		}
		return r.Keep(in)
	})
}

func (u *unit) putContiguousAxisLast(loop *ir.Instr) {
	indices := loop.Body().Params
	last, scores := len(indices)-1, make([]int, len(indices))
	if last == 0 {
		return
	}
	loop.Body().Walk(func(in *ir.Instr) {
		if in.Buffer != nil && in.Buffer.Rank > 0 {
			for axis, index := range indices {
				scores[axis] += contiguity(in.Place(), index)
			}
		}
	})
	best := last
	for axis, score := range scores {
		extent, known := analysis.Extent(loop, axis)
		if score > max(0, scores[best]) && scores[last] < 0 && (!known || extent >= int64(u.defaultLanes())) {
			best = axis
		}
	}
	loop.Body().Params = slices.Concat(indices[:best], indices[best+1:], indices[best:best+1])
	loop.Args = slices.Concat(loop.Args[:2*best], loop.Args[2*best+2:], loop.Args[2*best:2*best+2])
}

// contiguity is positive if a step of an index moves a place to the next cell in memory, and negative if it moves
// it far.
func contiguity(p ir.Place, index *ir.Instr) int {
	innermost, score := p.Buffer.Rank-1, 0
	if node := p.Components()[0].Layout; node != nil {
		digits := node.Digits()
		innermost = digits[len(digits)-1].Index
	}
	for axis, value := range p.Index[:p.Buffer.Rank] {
		switch factor := analysis.AffineOf(value).Factor(index); {
		case factor != 0 && axis != innermost:
			return -2
		case factor == 1 || factor == -1:
			score = 1
		}
	}
	return score
}

// wastesLanes reports whether the last axis of a loop is not its only one, and would leave a quarter of the lanes idle.
func (u *unit) wastesLanes(loop *ir.Instr) bool {
	last, lanes := len(loop.Body().Params)-1, int64(u.defaultLanes())
	if last < 1 {
		return false
	}
	extent, known := analysis.Extent(loop, last)
	return known && extent > 0 && 4*extent < 3*lanes
}

func canMergeLastAxes(loop *ir.Instr) bool {
	last := len(loop.Body().Params) - 1
	inner, _ := analysis.Extent(loop, last)
	outer, known := analysis.Extent(loop, last-1)
	return known && inner*outer < 1<<31
}

// sinkLastAxis makes the last axis a serial loop in the body, unrolled unless it is large or has loops of its own:
// what is known of those would not pass to their copies.
func sinkLastAxis(loop *ir.Instr) {
	inner := splitAxes(loop, len(loop.Body().Params)-1)
	inner.Loop = &ir.Loop{}
	trips, _ := analysis.Trips(inner)
	if isInnermost(inner) && trips*int64(inner.Body().Size()) <= indexedUnrollBudget {
		loop.Body().Instrs = nil
		unroll(&ir.Builder{Block: loop.Body(), Site: loop.Site}, inner, trips)
		removeTailJumps(loop.Body(), nil, 0)
	}
}

func mergeLastAxes(r *ir.Rewriter, loop *ir.Instr) {
	body := loop.Body()
	last := len(body.Params) - 1
	inner, _ := analysis.Extent(loop, last)
	outer, _ := analysis.Extent(loop, last-1)
	row, column, rowBegin, columnBegin := body.Params[last-1], body.Params[last], loop.Args[2*last-2], loop.Args[2*last]
	body.Params, loop.Args = body.Params[:last-1], append(loop.Args[:2*last-2], i32(0), i32(inner*outer))
	merged, values := body.AddInput(types.I32), map[*ir.Instr]*ir.Instr{}
	prepend(body, r.Site, func(b *ir.Builder) {
		// Written so, the quotient cancels in row*inner + column, and such an access stays contiguous.
		quotient := b.OpInt(ir.Div, merged, inner)
		values[row] = b.Op(ir.Add, quotient, rowBegin)
		values[column] = b.Op(ir.Add, b.Op(ir.Sub, merged, b.OpInt(ir.Mul, quotient, inner)), columnBegin)
	})
	substitute(body, values)
}
