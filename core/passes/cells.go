package passes

import (
	"github.com/taichi-go/taichi_go/core/analysis"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// lowerCellLoops turns each loop over a field into a loop over bounds, in memory order, and lets the lanes of a
// parallel loop span several axes where the last one is short.
func lowerCellLoops(u *unit) {
	u.Rewrite(func(r *ir.Rewriter, in *ir.Instr) *ir.Instr {
		if in.Op == ir.For && in.Node != nil {
			loopOverDigits(r, in)
			nest(in)
		}
		return r.Keep(in)
	})
	u.Rewrite(func(r *ir.Rewriter, in *ir.Instr) *ir.Instr {
		for in.Op == ir.For && in.Loop.Parallel && in.Loop.Vectorizable && u.wastesLanes(in) {
			mergeLastAxes(r, in)
		}
		return r.Keep(in)
	})
}

// prepend puts at the start of a block what build emits.
func prepend(block *ir.Block, site *ir.Site, build func(b *ir.Builder)) {
	start := new(ir.Block)
	build(&ir.Builder{Block: start, Site: site})
	block.Instrs = append(start.Instrs, block.Instrs...)
}

// substitute makes a block use other values in place of some.
func substitute(block *ir.Block, replacements map[*ir.Instr]*ir.Instr) {
	block.Walk(func(in *ir.Instr) {
		for k, arg := range in.Args {
			if replacement := replacements[arg]; replacement != nil {
				in.Args[k] = replacement
			}
		}
	})
}

func loopOverDigits(r *ir.Rewriter, loop *ir.Instr) {
	node, body := loop.Node, loop.Body()
	indices, values := body.Params, map[*ir.Instr]*ir.Instr{}
	loop.Node, body.Params = nil, nil
	prepend(body, r.Site, func(b *ir.Builder) {
		sums := make([]analysis.Affine, len(indices))
		for _, digit := range mergedDigits(node.Layout) {
			if digit.Size > 1 {
				loop.Args = append(loop.Args, i32(0), i32(digit.Size))
				sum := &sums[digit.Index]
				sum.Terms = append(sum.Terms, analysis.Term{Atom: body.AddInput(types.I32), Factor: digit.Weight})
			}
		}
		for axis, index := range indices {
			sums[axis].Constant = node.Origin(axis)
			values[index] = sums[axis].Build(b)
		}
	})
	substitute(body, values)
}

// wastesLanes reports whether the last axis of a loop would leave a quarter of the lanes idle, and can be merged
// with the one before.
func (u *unit) wastesLanes(loop *ir.Instr) bool {
	last, lanes := len(loop.Body().Params)-1, int64(u.defaultLanes())
	if last < 1 {
		return false
	}
	inner, knownInner := analysis.Extent(loop, last)
	outer, knownOuter := analysis.Extent(loop, last-1)
	padded := (inner + lanes - 1) / lanes * lanes
	return knownInner && knownOuter && inner > 0 && inner < lanes && 4*inner < 3*padded && inner*outer < 1<<31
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
