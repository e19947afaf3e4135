package passes

import (
	"slices"

	"github.com/taichi-go/taichi_go/core/analysis"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// skipOtherColour makes a red-black sweep visit only the cells of its colour, so that no lane idles.
func skipOtherColour(u *unit) {
	u.Rewrite(func(r *ir.Rewriter, in *ir.Instr) *ir.Instr {
		loop := in
		switch {
		case in.Op == ir.Task:
			// The serial code needs a parallel loop's bounds, so the new ones go in front of its task.
			loop = in.TaskLoop()
		case in.Op != ir.For || in.Loop.Parallel:
			loop = nil
		}
		if loop != nil && loop.Node == nil && loop.Loop.Vectorizable && !loop.Loop.Ordered {
			if test, truth := soleCondition(loop.Body()); test != nil {
				halveLoop(&r.Builder, loop, test, truth)
			}
		}
		return r.Keep(in)
	})
}

// soleCondition returns the condition without which a block does nothing, and the truth that it must have.
func soleCondition(b *ir.Block) (*ir.Instr, bool) {
	at := slices.IndexFunc(b.Instrs, func(in *ir.Instr) bool { return !in.Op.Pure() })
	if at < 0 || at != len(b.Instrs)-1 || b.Instrs[at].Op != ir.If {
		return nil, false
	}
	branch := b.Instrs[at]
	if truth := len(branch.Blocks[1].Instrs) == 0; truth || len(branch.Blocks[0].Instrs) == 0 {
		return branch.Args[0], truth
	}
	return nil, false
}

func halveLoop(b *ir.Builder, loop, condition *ir.Instr, truth bool) {
	body, inside := loop.Body(), analysis.InsideOf(loop)
	last := len(body.Params) - 1
	index, begin, end := body.Params[last], loop.Args[2*last], loop.Args[2*last+1]
	colour := analysis.ColourOf(condition, truth, inside)
	if colour == nil || colour.Modulus != 2 || colour.Sum.Factor(index)%2 == 0 || colour.Residue.Type != types.I32 {
		return
	}
	_, others := colour.Sum.Split(func(t analysis.Term) bool { return t.Atom == index })
	if slices.ContainsFunc(others.Terms, func(t analysis.Term) bool { return inside.Values[t.Atom] && !slices.Contains(body.Params, t.Atom) }) {
		return
	}
	extent := b.Op(ir.Max, b.Op(ir.Sub, b.Cast(end, types.I64), b.Cast(begin, types.I64)), ir.Int(types.I64, 0))
	loop.Args[2*last], loop.Args[2*last+1] = i32(0), b.Cast(b.OpInt(ir.Shr, b.OpInt(ir.Add, extent, 1), 1), types.I32)
	pair := &ir.Instr{Op: ir.Input, Type: types.I32}
	original := &ir.Block{Instrs: body.Instrs}
	body.Params[last], body.Instrs = pair, nil
	b.Within(body, func() {
		skip := b.OpInt(ir.And, b.Op(ir.Sub, b.Op(ir.Add, others.Build(b), begin), colour.Residue), 1)
		chosen := b.Op(ir.Add, b.OpInt(ir.Mul, pair, 2), b.Op(ir.Add, begin, skip))
		substitute(original, map[*ir.Instr]*ir.Instr{index: chosen, colour.Remainder: b.OpInt(ir.And, colour.Residue, 1)})
		exists := ir.Bool(true)
		if length, known := extent.IntValue(); !known || length%2 != 0 {
			exists = b.Op(ir.Lt, chosen, end)
		}
		b.If(exists, nil, nil).Blocks[0] = original
	})
}
