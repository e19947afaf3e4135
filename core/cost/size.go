package cost

import "github.com/taichi-go/taichi_go/core/ir"

// Compile time is mostly LLVM's code generator, so each way of copying code has a budget, in instructions.
const (
	Unrolled        = 64     // what unrolling any loop may produce
	UnrolledEntries = 1200   // or one whose index picks entries of a vector, which then become registers
	Twinned         = 200    // an inner loop that is emitted in two versions
	Versioned       = 4000   // a parallel loop that is
	Inlined         = 10_000 // what real functions may add, since keeping a kernel small is one reason to write them
	Peeled          = 30     // the Weight of a loop that is emitted again for its last group of lanes
	Jammed          = 640    // what the copies of a body, one for each row of a block, may add up to
	Split           = 400    // a body that is emitted again for the interior of its range
)

// Weight estimates how much machine code an instruction becomes.
func Weight(in *ir.Instr) int {
	weight := 1
	if a := in.Access(); a != nil && a.Form != ir.Stencil {
		weight = 3
	}
	for _, b := range in.Blocks {
		for _, inner := range b.Instrs {
			weight += Weight(inner)
		}
	}
	return weight
}

// KeptInvariants is the most values that are worth loading ahead of a loop, if it could as well load them itself.
const KeptInvariants = 32
