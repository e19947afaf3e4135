// Package cost is the one model of the target: what code takes in cycles and in size, and what is worth doing.
package cost

import (
	"math"
	"math/bits"
	"slices"

	"github.com/taichi-go/taichi_go/core/index"
	"github.com/taichi-go/taichi_go/core/ir"
)

// Target is what the passes know of the CPU.
type Target struct {
	VectorBytes      int  // the width of a SIMD register
	WideRegisters    bool // it also has registers of twice that width, and masks for every type
	FusedMultiplyAdd bool // Fma rounds once
	Permutes         bool // it can pick a register's 32-bit elements by numbers known only at run time
}

// Cycles.
const (
	simple = 0.4
	// Branch is about what a mispredicted branch, or a test of the lanes and two blends, costs.
	Branch = 14 * simple
	// Unpolled is how long a counted loop may take without looking whether it should stop.
	Unpolled = 1e6
)

// inTurn is what code costs in an InOrder, where loops keep all their guards, over what it costs elsewhere.
const inTurn = 1.1

// Guesses at the length of a loop whose bounds are not constants.
const (
	rowTrips  = 64 // bounds that the loops around it do not change
	listTrips = 10 // bounds that depend on data, and while loops
)

// Operation estimates the cycles of a pure instruction on one lane or one register, and says whether each lane needs
// an instruction of its own.
func Operation(in *ir.Instr) (cycles float64, perLane bool) {
	wide := func(v *ir.Instr) bool { return v.Type.IsInt() && v.Type.Bits() == 64 }
	switch divides := in.Op == ir.Div || in.Op == ir.Rem || in.Op == ir.FloorDiv || in.Op == ir.Mod; {
	case in.Op == ir.PowInt && in.Args[1].Op == ir.Const && in.Args[1].Bits <= 8:
		return simple * float64(bits.Len64(in.Args[1].Bits)), false
	case in.Op.Transcendental(), in.Op == ir.PowInt, in.Op == ir.Rem && in.Type.IsFloat():
		return 25, true
	case divides && in.Type.IsInt() && in.Args[1].Op == ir.Const:
		return 2, wide(in)
	case divides && in.Type.IsInt():
		return 8, wide(in)
	case divides || in.Op == ir.Sqrt:
		return 4, false
	}
	return simple, in.Op == ir.Cast && in.Type.IsFloat() != in.Args[0].Type.IsFloat() && (wide(in) || wide(in.Args[0]))
}

// Loop estimates the cycles that a loop takes, with the lanes and shapes that it and its inner loops have been given.
func (t Target) Loop(loop *ir.Instr) float64 { return t.loop(loop, 1, 1) }

// Iteration estimates the cycles of one pass through a loop's body, and reports whether that is also about the most
// that it can take.
func (t Target) Iteration(loop *ir.Instr) (cycles float64, bounded bool) {
	bounded = !loop.Body().Contains(func(in *ir.Instr) bool {
		_, counted := ir.Trips(in)
		return in.Op == ir.Call || in.Op.IsLoop() && !counted
	})
	return 1 + t.block(loop.Body(), float64(max(1, loop.Loop().Lanes)), 1), bounded
}

// RunsLong reports whether a loop's last axis is, or is likely to be, many groups of lanes long.
func RunsLong(loop *ir.Instr) bool { return guessTrips(loop) >= rowTrips }

func guessTrips(loop *ir.Instr) float64 {
	if loop.Op == ir.While {
		return listTrips
	}
	last := len(loop.Args) - 1
	length := index.Of(loop.Args[last]).Plus(index.Of(loop.Args[last-1]), -1)
	switch {
	case len(length.Terms) == 0:
		return float64(max(0, length.Constant))
	case loop.Loop().Likely > 0:
		return float64(loop.Loop().Likely)
	case !loop.Loop().Parallel && !isRow(length, 4):
		return listTrips
	}
	return rowTrips
}

// isRow reports whether a length depends on extents and arguments alone, and no constant or datum cuts it short. It
// looks through so many clamps, such as those of a slice.
func isRow(length index.Form, clamps int) bool {
	at := slices.IndexFunc(length.Terms, func(t index.Term) bool {
		op := t.Atoms[0].Op
		return len(t.Atoms) == 1 && (op == ir.Min || op == ir.Max || op == ir.Select)
	})
	if at < 0 || clamps == 0 {
		return len(length.Terms) > 0 && !length.Has(index.Uses(func(atom *ir.Instr) bool {
			return atom.Op == ir.Read && !atom.Args[0].Floating() || atom.Op == ir.Min || atom.Op == ir.Max || atom.Op == ir.Load
		}))
	}
	clamp, factor := length.Terms[at].Atoms[0], length.Terms[at].Factor
	with := func(arm *ir.Instr) bool {
		return isRow(length.Plus(index.Atom(clamp), -factor).Plus(index.Of(arm), factor), clamps-1)
	}
	x, y := clamp.Args[len(clamp.Args)-2], clamp.Args[len(clamp.Args)-1]
	if shortens := clamp.Op == ir.Min && factor > 0 || clamp.Op == ir.Max && factor < 0; shortens {
		return with(x) && with(y)
	}
	return with(x) || with(y)
}

func (t Target) loop(loop *ir.Instr, lanes, busy float64) float64 {
	trips, setUp := guessTrips(loop), 2.0
	if loop.HasLanes() {
		lanes, busy = float64(loop.Loop().Lanes), 1
		trips, setUp = math.Ceil(trips/lanes), 10
	}
	uneven := slices.ContainsFunc(loop.Args, func(bound *ir.Instr) bool { return bound.Shape.Kind != ir.Uniform })
	if uneven || loop.Flags&ir.Divergent != 0 && !loop.HasLanes() && ir.EndsEarly(loop) {
		trips *= 1.5 // every lane waits for the longest
	}
	return setUp + trips*(1+t.block(loop.Body(), lanes, busy))
}

// block estimates a block, given the share of its lanes that are likely to be on.
func (t Target) block(b *ir.Block, lanes, busy float64) (cycles float64) {
	for k, in := range b.Instrs {
		switch {
		case in.Op.IsLoop():
			cycles += t.loop(in, lanes, busy)
		case in.HasUsualVersion():
			cycles += 1 + t.block(in.Body(), lanes, busy)
		case in.Op == ir.If && in.Flags&ir.Rare != 0:
			cycles++
		case in.Op == ir.If && len(in.Body().Instrs) == 1 && in.Body().Instrs[0].Op == ir.InOrder:
			// Few lanes may need a turn, but the branches inside allow for that already.
			cycles += 3 + lanes*(0.5+inTurn*t.block(in.Body().Instrs[0].Body(), 1, 1))
		case in.Op == ir.If && in.Flags&ir.Divergent == 0:
			cycles += 1.5 + chanceOf(in.Blocks[0])*t.block(in.Blocks[0], lanes, busy) + chanceOf(in.Blocks[1])*t.block(in.Blocks[1], lanes, busy)
		case in.Op == ir.If:
			for _, side := range in.Blocks {
				// Neighbours tend to go the same way, so a side is skipped as if there were only three of them.
				on := busy * chanceOf(side)
				cycles += 1 + anyOfThree(on)/anyOfThree(busy)*t.block(side, lanes, on)
			}
		case in.Op == ir.InOrder:
			cycles += 2 + lanes*(4+inTurn*t.block(in.Body(), 1, 1))
		case in.Op == ir.Waves:
			tests := float64(len(in.Args)/3) * (lanes - 1) * 2 * simple
			cycles += wavesOf(in, lanes) * (4 + tests + t.block(in.Body(), lanes, busy))
		case len(in.Blocks) > 0:
			for _, inner := range in.Blocks {
				cycles += 1 + t.block(inner, lanes, busy)
			}
		case in.Access() != nil:
			if group := ir.GroupAt(b.Instrs, k); group != nil {
				cycles += float64(len(group)) * access(in, float64(len(group)), lanes, busy)
			}
		case in.Op.Pure():
			cycles += t.arithmetic(in, lanes)
		case in.Op.Class() == ir.Effect && in.Op != ir.Assert && in.Op != ir.Warn && in.Op != ir.Every:
			cycles += 4 * lanes
		}
	}
	return cycles
}

func anyOfThree(chance float64) float64 { return 1 - (1-chance)*(1-chance)*(1-chance) }

// chanceOf guesses how often one side of a branch is taken.
func chanceOf(side *ir.Block) float64 {
	if exit := side.Exit(); exit != nil && exit.Op == ir.Break && exit.Target().Op.IsLoop() {
		return 0.1
	}
	if len(side.Instrs) == 1 && side.Instrs[0].Op == ir.For && side.Instrs[0].Loop().Spare {
		return 0.01
	}
	return 0.6
}

// wavesOf guesses how many runs a Waves needs. Addresses from data seldom collide. Regular ones that the dependence
// query could not tell apart do, unless their distance is long, or known only at run time.
func wavesOf(waves *ir.Instr, lanes float64) float64 {
	for test := range slices.Chunk(waves.Args, 3) {
		x, y, span := test[0].Shape, test[1].Shape, int64(test[2].Bits)
		gap, constant := index.Of(test[0]).Gap(index.Of(test[1]))
		parallel := x.Kind == ir.Linear && x == y
		nearest, farthest := gap+x.Stride, gap+x.Stride*int64(lanes-1)
		if x.Regular() && y.Regular() && (!parallel || constant && max(nearest, farthest) >= 0 && min(nearest, farthest) <= span) {
			return lanes
		}
	}
	return 1.2
}

func (t Target) arithmetic(in *ir.Instr, lanes float64) float64 {
	switch cycles, perLane := Operation(in); {
	case in.Shape.Kind != ir.Varying:
		return cycles
	case perLane:
		return (cycles + 1) * lanes
	default:
		return cycles * max(1, lanes*float64(in.Args[len(in.Args)-1].Type.Size())/float64(t.VectorBytes))
	}
}

// access estimates one member of a group. The members share their guards, and move four at a time.
func access(in *ir.Instr, members, lanes, busy float64) float64 {
	a, shape := in.Access(), in.Args[0].Shape
	guards, moves, one := 0.5*float64(a.Checks)/members, max(1/members, 0.25), 0.7
	switch {
	case in.Op == ir.Modify && !a.Scattered:
		one, moves = 12, 1
	case in.Op == ir.Modify:
		one = 2
	case in.Op == ir.Write:
		one = 1
	case a.Gate != nil && !shape.Regular():
		one = 2 // the next address waits for every lane
	}
	switch even := shape.Regular() && a.Var == nil; {
	case shape.Kind == ir.Uniform && in.Op == ir.Modify && lanes > 1:
		return guards + one + 4
	case shape.Kind == ir.Uniform, even && (in.Op != ir.Modify || a.Scattered) && shape.Stride*a.Scale == int64(in.AccessType().Size()):
		return guards + one
	case even && in.Op != ir.Modify:
		return guards + lanes*one*moves + 0.5
	case in.Op == ir.Modify:
		lanes = max(1, lanes*busy)
	}
	return 2*guards + lanes*(one+0.5)*moves + 1.5
}
