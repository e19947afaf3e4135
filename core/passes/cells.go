package passes

import (
	"github.com/taichi-go/taichi_go/core/analysis"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// lowerCellLoops turns each loop over a field into a loop over bounds, in memory order.
func lowerCellLoops(u *unit) {
	u.Rewrite(func(r *ir.Rewriter, in *ir.Instr) *ir.Instr {
		if in.Op == ir.For && in.Node != nil && !needsRoster(in) {
			loopOverDigits(r, in)
			nest(in)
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
