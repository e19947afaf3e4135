package cost

import (
	"slices"

	"github.com/taichi-go/taichi_go/core/index"
	"github.com/taichi-go/taichi_go/core/ir"
)

// This file models a dense nest before it has addresses or lanes.

// CacheLine is the bytes that memory moves at once.
const CacheLine = 64

// Latency is the cycles for which a sum waits on its last addition.
const Latency = 4

// Registers is the number of SIMD registers.
func (t Target) Registers() int {
	if t.WideRegisters {
		return 32
	}
	return 16
}

// WidestBytes is the width of the widest SIMD register.
func (t Target) WidestBytes() int {
	if t.WideRegisters {
		return 2 * t.VectorBytes
	}
	return t.VectorBytes
}

// Contiguity is positive if a step of an index moves a place in a buffer to the next cell in memory, and negative if it
// moves it far.
func Contiguity(p ir.Place, v *ir.Instr) int {
	if p.Buffer == nil || p.Buffer.Rank == 0 {
		return 0
	}
	score := 0
	for axis, value := range p.Index[:p.Buffer.Rank] {
		form := index.Of(value)
		switch factor := form.Factor(v); {
		case factor != 0 && axis != InnermostAxis(p), max(factor, -factor) >= CacheLine/4,
			form.Has(func(t index.Term) bool { return len(t.Atoms) > 1 && slices.Contains(t.Atoms, v) }):
			return -2
		case factor == 1 || factor == -1:
			score = 1
		}
	}
	return score
}

// InnermostAxis returns the axis of a buffer along which its cells are adjacent.
func InnermostAxis(p ir.Place) int {
	if node := p.Components()[0].Layout; node != nil {
		digits := node.Digits()
		return digits[len(digits)-1].Index
	}
	return p.Buffer.Rank - 1
}

// Trips guesses how many iterations a serial loop has.
func Trips(loop *ir.Instr) float64 { return guessTrips(loop) }

// Work estimates the cycles that one register of lanes spends in a block, given the values that differ among them.
func Work(b *ir.Block, varying map[*ir.Instr]bool) (cycles float64) {
	for _, in := range b.Instrs {
		switch {
		case in.Op.IsLoop():
			pass := simple + Work(in.Body(), varying)
			if len(Carried(in)) > 0 {
				pass = max(pass, Latency/2) // two registers of lanes hide half of it
			}
			cycles += guessTrips(in) * pass
		case in.HasUsualVersion():
			cycles += Work(in.Body(), varying)
		case len(in.Blocks) > 0:
			for _, inner := range in.Blocks {
				cycles += Work(inner, varying)
			}
		case in.Buffer() != nil && !varying[in]:
			cycles += simple
		case in.Op == ir.Load && in.Buffer() != nil:
			cycles += 1.5
		case in.Buffer() != nil:
			cycles += 2
		case in.Op.Pure() && varying[in]:
			operation, _ := Operation(in)
			cycles += operation
		}
	}
	return cycles
}

// Carried returns the variables that one iteration of a loop leaves for the next.
func Carried(loop *ir.Instr) (carried []*ir.Var) {
	own := ir.InsideOf(loop).Vars
	loop.Body().Walk(func(in *ir.Instr) {
		if v := in.Var(); v != nil && in.Writes() && !own[v] && !slices.Contains(carried, v) {
			carried = append(carried, v)
		}
	})
	return carried
}
