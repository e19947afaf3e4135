package loop

import (
	"slices"

	"github.com/taichi-go/taichi_go/core/cost"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/passes/scalar"
	"github.com/taichi-go/taichi_go/core/types"
)

// ArrangeAxes gives the lanes of each scheduled parallel loop the axis that suits them. If its order is free, that is
// the one along which memory is contiguous (interchange). A short one is joined with the one before it (coalescing),
// or else moved into the body.
func ArrangeAxes(k *ir.Kernel, target cost.Target) {
	lanes, moved := int64(target.Lanes(k.Options)), false
	k.Walk(func(in *ir.Instr) {
		if !in.IsParallel() || in.Node() != nil || !in.Loop().Lockstep {
			return
		}
		if in.Loop().AnyOrder {
			PutContiguousAxisLast(in, lanes)
		}
		for (wastesLanes(in, lanes) || endsRagged(in, lanes) && rowsAreAdjacent(in)) && canMergeLastAxes(in) {
			MergeLastAxes(in)
		}
		for wastesLanes(in, lanes) && in.Loop().AnyOrder {
			moved = true
			sinkLastAxis(in)
		}
	})
	if moved {
		scalar.RemoveEarlyExits(k)
		scalar.ConvertIfs(k)
	}
}

// PutContiguousAxisLast gives the lanes of a loop whose order is free the axis along which most accesses are contiguous.
func PutContiguousAxisLast(loop *ir.Instr, lanes int64) {
	indices := loop.Body().Params
	last, scores := len(indices)-1, make([]int, len(indices))
	if last == 0 {
		return
	}
	loop.Body().Walk(func(in *ir.Instr) {
		if in.Buffer() != nil && in.Buffer().Rank > 0 {
			for axis, v := range indices {
				scores[axis] += cost.Contiguity(in.Place(), v)
			}
		}
	})
	best := last
	for axis, score := range scores {
		extent, known := ir.Extent(loop, axis)
		if score > max(0, scores[best]) && scores[last] < 0 && (!known || extent >= lanes) {
			best = axis
		}
	}
	loop.Body().Params = slices.Concat(indices[:best], indices[best+1:], indices[best:best+1])
	loop.Args = slices.Concat(loop.Args[:2*best], loop.Args[2*best+2:], loop.Args[2*best:2*best+2])
}

// wastesLanes reports whether the last axis of a loop is not its only one, and would leave a quarter of the lanes idle.
func wastesLanes(loop *ir.Instr, lanes int64) bool {
	last := len(loop.Body().Params) - 1
	if last < 1 {
		return false
	}
	extent, known := ir.Extent(loop, last)
	return known && extent > 0 && 4*extent < 3*lanes
}

// endsRagged reports whether the last axis of a loop is not its only one, and often ends in a group that is not full.
func endsRagged(loop *ir.Instr, lanes int64) bool {
	last := len(loop.Body().Params) - 1
	extent, known := ir.Extent(loop, last)
	return last > 0 && known && extent%lanes != 0 && extent < 32*lanes
}

// rowsAreAdjacent reports whether a loop uses its last two indices only to walk through whole rows that follow each other
// in memory, so that merging them costs nothing.
func rowsAreAdjacent(loop *ir.Instr) bool {
	indices := loop.Body().Params[len(loop.Body().Params)-2:]
	extent, _ := ir.Extent(loop, len(loop.Body().Params)-1)
	isIndex := func(v *ir.Instr) bool { return slices.Contains(indices, v) }
	return !loop.Body().Contains(func(in *ir.Instr) bool {
		if !slices.ContainsFunc(in.Args, isIndex) {
			return false
		}
		if in.Buffer() == nil || in.Buffer().Rank < 2 || in.Place().Components()[0].Layout == nil {
			return true
		}
		rank, node := in.Buffer().Rank, in.Place().Components()[0].Layout
		digits := node.Digits()
		return !node.IsDense() || len(digits) != rank || digits[rank-2].Index != rank-2 || digits[rank-1].Index != rank-1 ||
			node.Shape()[rank-1] != extent || !slices.Equal(in.Args[rank-2:rank], indices) ||
			slices.ContainsFunc(in.Args[:rank-2], isIndex) || slices.ContainsFunc(in.Args[rank:], isIndex)
	})
}

func canMergeLastAxes(loop *ir.Instr) bool {
	last := len(loop.Body().Params) - 1
	inner, _ := ir.Extent(loop, last)
	outer, known := ir.Extent(loop, last-1)
	return known && inner*outer < 1<<31
}

// sinkLastAxis makes the last axis a serial loop in the body, unrolled unless it is large or has loops of its own:
// what is known of those would not pass to their copies.
func sinkLastAxis(loop *ir.Instr) {
	inner := splitAxes(loop, len(loop.Body().Params)-1)
	inner.Aux = &ir.Loop{}
	trips, _ := ir.Trips(inner)
	if !inner.Body().Holds(ir.For, ir.While) && trips*int64(inner.Body().Size()) <= cost.UnrolledEntries {
		loop.Body().Instrs = nil
		unroll(&ir.Builder{Block: loop.Body(), Site: loop.Site}, inner, trips)
	}
}

// MergeLastAxes makes one axis of the last two, whose bounds must be constants.
func MergeLastAxes(loop *ir.Instr) {
	body := loop.Body()
	last := len(body.Params) - 1
	inner, _ := ir.Extent(loop, last)
	outer, _ := ir.Extent(loop, last-1)
	row, column, rowBegin, columnBegin := body.Params[last-1], body.Params[last], loop.Args[2*last-2], loop.Args[2*last]
	body.Params, loop.Args = body.Params[:last-1], append(loop.Args[:2*last-2], ir.I32(0), ir.I32(inner*outer))
	merged, values := body.AddInput(types.I32), map[*ir.Instr]*ir.Instr{}
	body.Prepend(loop.Site, func(b *ir.Builder) {
		// The index algebra puts the two together again in row*inner + column, so such an access stays contiguous.
		values[row] = b.Op(ir.Add, b.DivideUnsigned(ir.Div, merged, ir.I32(inner)), rowBegin)
		values[column] = b.Op(ir.Add, b.DivideUnsigned(ir.Rem, merged, ir.I32(inner)), columnBegin)
	})
	body.Substitute(values)
}
