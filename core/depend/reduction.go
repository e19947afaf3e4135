package depend

import (
	"slices"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// Reduction says that a loop changes some cells only by applying one commutative operation, and uses nothing that
// they hold. The zero value says that it does not.
type Reduction struct {
	Op     ir.Op
	Atomic bool // each access is an update; otherwise all are to one place, and some load and store it
}

// Grouped returns the operation that combines the operands of an update: subtraction counts as addition.
func Grouped(update ir.Op) ir.Op {
	if update == ir.Sub {
		return ir.Add
	}
	return update
}

// Regroupable reports whether the operands of a chain of op may be taken in another order than the user wrote.
func Regroupable(k *ir.Kernel, op ir.Op, t types.Type) bool {
	return t.IsInt() || t != types.F16 && (k.Options.FastMath || op == ir.Min || op == ir.Max)
}

// Reduction returns how the loop reduces into a class.
func (n *Nest) Reduction(class *Class) Reduction {
	accesses := make([]*ir.Instr, len(class.Accesses))
	for k, a := range class.Accesses {
		if accesses[k] = a.Instr; a.Called && a.Op != ir.Atomic || class.Gates {
			return Reduction{}
		}
	}
	return FindReduction(n.loop, accesses, n.uses)
}

// FindReduction returns how a loop reduces, given all its accesses to some cells and how often each value is used.
// What it loads from them may flow only through the operation and through selects, and back to where it came from.
func FindReduction(loop *ir.Instr, accesses []*ir.Instr, uses map[*ir.Instr]int) Reduction {
	found := Reduction{Atomic: !slices.ContainsFunc(accesses, func(in *ir.Instr) bool { return in.Update() == ir.Invalid })}
	applies := func(op ir.Op) bool {
		same := op.Commutative() && op.Class() == ir.Binary && (found.Op == ir.Invalid || found.Op == op)
		found.Op = op
		return same
	}
	running, stores, first := map[*ir.Instr]bool{}, map[*ir.Instr]bool{}, accesses[0]
	for _, in := range accesses {
		switch {
		case !found.Atomic && (in.Aux != first.Aux || !slices.EqualFunc(in.Place().Index, first.Place().Index, ir.Same)):
			return Reduction{}
		case in.Op == ir.Load:
			running[in] = true
		case in.Op == ir.Store:
			stores[in] = true
		case uses[in] > 0 || !applies(Grouped(in.Update())):
			return Reduction{}
		}
	}
	leaks := func(in *ir.Instr) bool {
		at := slices.IndexFunc(in.Args, func(arg *ir.Instr) bool { return running[arg] })
		switch {
		case stores[in]:
			return at != len(in.Args)-1
		case at < 0:
			return false
		case in.Op == ir.Select:
			running[in] = true
			return at == 0 || !running[in.Args[1]] || !running[in.Args[2]]
		}
		running[in] = true
		return in.Op == ir.Sub && at > 0 || !applies(Grouped(in.Op)) || running[in.Args[1-at]]
	}
	if !found.Atomic && (len(running) == 0 || loop.Body().Contains(leaks)) || found.Op == ir.Invalid {
		return Reduction{}
	}
	return found
}
