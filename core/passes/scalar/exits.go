package scalar

import (
	"github.com/taichi-go/taichi_go/core/ir"
)

// RemoveEarlyExits moves what follows `if c: continue`, or an early return, into the other branch, where the jump is
// no longer needed.
func RemoveEarlyExits(k *ir.Kernel) {
	for _, body := range k.Bodies() {
		removeTailJumps(body, nil, 0)
	}
}

// maxTailDepth keeps a long run of early exits from becoming as deep a nest.
const maxTailDepth = 24

// removeTailJumps is told which jumps do what falling off the end of the block does.
func removeTailJumps(b *ir.Block, ending []ir.Instr, depth int) {
	redundant := func(jump *ir.Instr) bool {
		for _, same := range ending {
			if jump != nil && jump.Op == same.Op && jump.Target() == same.Target() {
				return true
			}
		}
		return false
	}
	if redundant(b.Exit()) {
		b.Instrs = b.Instrs[:len(b.Instrs)-1]
	}
	for k := 0; k < len(b.Instrs); k++ {
		in := b.Instrs[k]
		for side := 0; in.Op == ir.If && side < 2 && depth < maxTailDepth; side++ {
			if other := in.Blocks[1-side]; redundant(in.Blocks[side].Exit()) && other.Exit() == nil {
				other.Instrs, b.Instrs = append(other.Instrs, b.Instrs[k+1:]...), b.Instrs[:k+1]
			}
		}
		var inner []ir.Instr
		if k == len(b.Instrs)-1 && !in.Op.IsLoop() {
			inner = ending[:len(ending):len(ending)]
		}
		switch {
		case in.Op.IsLoop():
			inner = append(inner, ir.Instr{Op: ir.Continue, Aux: in})
		case in.Op == ir.Scope:
			inner = append(inner, ir.Instr{Op: ir.Break, Aux: in})
		}
		for _, block := range in.Blocks {
			removeTailJumps(block, inner, depth+1)
		}
	}
}
