package cost

import "github.com/taichi-go/taichi_go/core/ir"

// Lanes is the number of 32-bit values in a register, unless the user chose another.
func (t Target) Lanes(options ir.Options) int {
	if options.Lanes > 0 {
		return options.Lanes
	}
	return max(1, t.VectorBytes/4)
}

// MostLanes is the most that a loop is given unasked: two of the widest registers.
func (t Target) MostLanes() int { return t.WidestBytes() / 2 }

// Fills reports whether a loop's rows would leave few of so many lanes idle.
func Fills(loop *ir.Instr, lanes int) bool {
	extent, known := ir.Extent(loop, len(loop.Body().Params)-1)
	return !known || extent%int64(lanes) == 0 || extent >= 8*int64(lanes)
}

// Doublings says how often it pays to double the lanes of a parallel loop that has its shapes. Wide registers repay a
// loop whose accesses are vector moves, or few. Two registers for each value repay one that is short of independent
// work, not of registers: a small body that is mostly one long chain of arithmetic. They also repay a
// light stencil, whose time goes into the loop and its addresses.
func (t Target) Doublings(loop *ir.Instr) (count int) {
	const smallBody, lightBody = 400, 24
	operations, accesses, awkward := survey(loop)
	own := ir.InsideOf(loop).Vars
	computes := operations > 10*accesses
	chained := loop.Body().Contains(func(in *ir.Instr) bool { return in.Op.IsLoop() || in.Op == ir.Store && !own[in.Var()] })
	if t.WideRegisters && (computes || !awkward) {
		count++
	}
	if !awkward && operations < smallBody && (chained || computes || accesses > 2 && operations+accesses < lightBody && !t.WideRegisters) {
		count++
	}
	return count
}

// RegistersForRows widens a task's inner loops if they are long and light, since the time then goes into guards, the
// chains of reductions and the loops themselves.
func RegistersForRows(loops []*ir.Instr) int {
	const fewOperations = 8
	registers := 4
	for _, loop := range loops {
		operations, _, awkward := survey(loop)
		if awkward || !RunsLong(loop) || loop.Body().Size() > Twinned {
			return 1
		}
		if operations > fewOperations {
			registers = 2
		}
	}
	return registers
}

// survey counts a loop's varying operations and accesses, and reports whether any would not widen well.
func survey(loop *ir.Instr) (operations, accesses int, awkward bool) {
	loop.Body().WalkUsual(func(in *ir.Instr) {
		switch {
		case in.Access() != nil && in.Args[0].Shape.Kind != ir.Uniform:
			accesses++
			awkward = awkward || in.Args[0].Shape.Kind != ir.Linear || in.Op == ir.Modify
		case in.Shape.Kind == ir.Varying:
			operations++
			awkward = awkward || in.Type.Bits() == 64
		}
	})
	return operations, accesses, awkward
}
