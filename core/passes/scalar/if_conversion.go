package scalar

import (
	"github.com/taichi-go/taichi_go/core/cost"
	"github.com/taichi-go/taichi_go/core/ir"
)

// ConvertIfs does what Simplify does, and turns each cheap branch that only computes into selects.
func ConvertIfs(k *ir.Kernel) { simplify(k, true) }

// worthSpeculating reports whether both sides of a branch can run, and for less than the branch would cost.
func (s *simplifier) worthSpeculating(branch *ir.Instr) bool {
	total, own := 0.0, map[*ir.Var]bool{}
	refuses := func(in *ir.Instr) bool {
		switch v := in.Var(); {
		case in.Op.Pure():
			cycles, _ := cost.Operation(in)
			total += cycles
		case in.Op == ir.Declare && s.tracked(in):
			own[v] = true
		case in.Op != ir.If:
			return in.Op == ir.Atomic || !s.tracked(in) || in.Op == ir.Store && !own[v] && s.declaredIn[v] != s.parallel
		}
		return total > cost.Branch
	}
	return !branch.Blocks[0].Contains(refuses) && !branch.Blocks[1].Contains(refuses)
}

func (s *simplifier) speculate(branch *ir.Instr) {
	outer := s.predicate
	for side, block := range branch.Blocks {
		if len(block.Instrs) == 0 {
			continue
		}
		condition := branch.Args[0]
		if side == 1 {
			condition = s.Op(ir.Not, condition)
		}
		if s.predicate = condition; outer != nil {
			s.predicate = s.Op(ir.And, outer, condition)
		}
		s.Inline(block.Instrs)
	}
	s.predicate = outer
}
