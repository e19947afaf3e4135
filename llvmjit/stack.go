package llvmjit

import "github.com/taichi-go/taichi_go/core/ir"

// StackBytes bounds the stack that the local arrays of a lowered kernel take on one thread, recursion aside.
func StackBytes(kernel *ir.Kernel) int {
	total := 0
	for _, body := range kernel.Bodies() {
		total += arrayBytes(body, 1)
	}
	return total
}

func arrayBytes(block *ir.Block, lanes int) int {
	total := 0
	for _, in := range block.Instrs {
		if in.Op == ir.Declare && in.Var.Len > 1 && in.Var.Len != ir.Growing {
			total += in.Var.Len * in.Var.Type.Size() * lanes
		}
		innerLanes := lanes
		if in.Loop != nil {
			innerLanes = max(lanes, in.Loop.Lanes)
		}
		for _, inner := range in.Blocks {
			total += arrayBytes(inner, innerLanes)
		}
	}
	return total
}
