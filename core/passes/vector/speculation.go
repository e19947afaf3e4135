package vector

import (
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// postponeWarnings makes reads silent, since a lane beyond the end of a loop that ends early may be out of range. Each
// warning comes from a Locate instead, which keeps the order.
func postponeWarnings(block *ir.Block) {
	instrs, b := block.Instrs, &ir.Builder{Block: block}
	block.Instrs = nil
	for k, in := range instrs {
		if _, counted := ir.Trips(in); !in.Op.IsLoop() || counted {
			for _, inner := range in.Blocks {
				postponeWarnings(inner)
			}
		}
		unit := unitAt(instrs, k).Instrs
		block.Instrs = append(block.Instrs, unit...)
		if in.Op != ir.Read || len(unit) == 0 || in.Access().Checks == 0 || in.Access().Warning == nil {
			continue
		}
		b.Site = in.Site
		emitWarning(b, in)
		for _, member := range unit {
			member.Access().Warning = nil
		}
	}
}

func emitWarning(b *ir.Builder, read *ir.Instr) {
	a, passes := read.Access(), b.Below(read.Check(0))
	for k := 1; k < a.Checks; k++ {
		passes = b.Op(ir.And, passes, b.Below(read.Check(k)))
	}
	b.If(b.Op(ir.Not, passes), func() {
		sink := b.Declare("sink", types.U8, 1)
		sink.InMemory = true
		never := []*ir.Instr{ir.I32(0), ir.I32(0), ir.I32(0)}
		b.Emit(&ir.Instr{Op: ir.Locate, Type: types.U64, Aux: &ir.Access{Var: sink, Scale: 1, Checks: 1, Warning: a.Warning}, Args: never})
	}, nil).Flags |= ir.Rare
}
