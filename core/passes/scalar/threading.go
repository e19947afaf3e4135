package scalar

import (
	"slices"

	"github.com/taichi-go/taichi_go/core/ir"
)

// ThreadBranches moves a branch into the one before it, where that has settled its condition on one side and it has
// nothing to do there. So `if a and b` becomes two nested branches, and the inner one knows all that a and b have
// loaded and tested. It needs a simplified kernel, and leaves one.
func ThreadBranches(k *ir.Kernel) {
	const longestChain = 3 // Each round leaves dead stores, which hide the next link.
	for range longestChain {
		moved := false
		for _, body := range k.Bodies() {
			moved = threadWithin(body, ir.Uses(body), ir.Escaping(body)) || moved
		}
		if !moved {
			return
		}
		Simplify(k)
	}
}

func threadWithin(b *ir.Block, uses map[*ir.Instr]int, escaping map[*ir.Var]bool) (moved bool) {
	var kept []*ir.Instr
	for _, in := range b.Instrs {
		kept = append(kept, in)
		if in.Op != ir.If {
			continue
		}
		if first, arm := findThread(kept, uses, escaping); arm != nil {
			var declarations []*ir.Instr
			for _, later := range kept[first+1:] {
				if later.Op == ir.Declare {
					declarations = append(declarations, later)
				} else {
					arm.Instrs = append(arm.Instrs, later)
				}
			}
			kept, moved = slices.Insert(kept[:first+1], first, declarations...), true
		}
	}
	b.Instrs = kept
	for _, in := range kept {
		for _, inner := range in.Blocks {
			moved = threadWithin(inner, uses, escaping) || moved
		}
	}
	return moved
}

// findThread returns the position of the branch into which the last of some instructions can move, and the arm.
func findThread(instrs []*ir.Instr, uses map[*ir.Instr]int, escaping map[*ir.Var]bool) (int, *ir.Block) {
	second := instrs[len(instrs)-1]
	load, negated := second.Args[0], false
	if load.Op == ir.Not && uses[load] == 1 {
		load, negated = load.Args[0], true
	}
	if load.Op != ir.Load || load.Var() == nil || load.Var().Len != 1 || escaping[load.Var()] || uses[load] != 1 {
		return 0, nil
	}
	at := len(instrs) - 2
	for at >= 0 && (instrs[at] == load || instrs[at] == second.Args[0] || instrs[at].Op == ir.Declare && len(instrs[at].Args) == 0) {
		at--
	}
	if at < 0 || instrs[at].Op != ir.If || !slices.Contains(instrs[at:], load) {
		return 0, nil
	}
	for side, arm := range instrs[at].Blocks {
		other := instrs[at].Blocks[1-side]
		if len(arm.Instrs) == 0 || other.Exit() != nil {
			continue
		}
		store := arm.Instrs[len(arm.Instrs)-1]
		if store.Op != ir.Store || store.Var() != load.Var() || store.Value().Op != ir.Const {
			continue
		}
		if taken := map[bool]int{false: 1}[store.Value().Is(1) != negated]; len(second.Blocks[taken].Instrs) == 0 {
			return at, other
		}
	}
	return 0, nil
}
