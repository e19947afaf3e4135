package analysis

import (
	"math"

	"github.com/taichi-go/taichi_go/core/ir"
)

// Guesses at the length of a loop whose bounds are not constants.
const (
	rowTrips  = 64 // bounds that the loops around it do not change
	listTrips = 10 // bounds that depend on data, and while loops
)

// Cost estimates the cycles that a loop takes, with the lanes that it and its inner loops have been given.
func Cost(loop *ir.Instr, vectorBytes int) float64 {
	c := newCosting(loop, vectorBytes)
	return c.loop(loop, 1)
}

// IterationCost estimates the cycles of one pass through a loop's body, and reports whether that is also about
// the most that it can take.
func IterationCost(loop *ir.Instr, vectorBytes int) (cycles float64, bounded bool) {
	bounded = !loop.Body().Contains(func(in *ir.Instr) bool {
		_, counted := Trips(in)
		return in.Op == ir.Call || in.Op.IsLoop() && !counted
	})
	return 1 + newCosting(loop, vectorBytes).block(loop.Body(), float64(max(1, loop.Loop.Lanes))), bounded
}

type costing struct {
	shapes      *Shapes
	vectorBytes float64
}

func newCosting(loop *ir.Instr, vectorBytes int) costing {
	return costing{InferShapes(&ir.Block{Instrs: []*ir.Instr{loop}}), float64(vectorBytes)}
}

// RunsLong reports whether a loop's last axis is, or is likely to be, many groups of lanes long.
func RunsLong(loop *ir.Instr) bool { return guessTrips(loop) >= rowTrips }

func guessTrips(loop *ir.Instr) float64 {
	if loop.Op == ir.While {
		return listTrips
	}
	last := len(loop.Body().Params) - 1
	if extent, known := Extent(loop, last); known {
		return float64(extent)
	}
	length := AffineOf(loop.Args[2*last+1]).Plus(AffineOf(loop.Args[2*last]), -1)
	if len(length.Terms) == 0 {
		return float64(max(0, length.Constant))
	}
	for _, term := range length.Terms {
		atom := term.Atom
		fromData := atom.Op == ir.Read && !atom.Args[0].Floating() || atom.Op == ir.Min || atom.Op == ir.Max || atom.Op == ir.Load
		if fromData && !loop.Loop.Parallel {
			return listTrips
		}
	}
	return rowTrips
}

func (c costing) loop(loop *ir.Instr, lanes float64) float64 {
	trips, setUp := guessTrips(loop), 2.0
	if HasLanes(loop) {
		lanes = float64(loop.Loop.Lanes)
		trips, setUp = math.Ceil(trips/lanes), 10
	}
	if !c.shapes.allUniform(loop.Args) || c.shapes.Divergent(loop) && !HasLanes(loop) && EndsEarly(loop) {
		trips *= 1.5 // every lane waits for the longest
	}
	return setUp + trips*(1+c.block(loop.Body(), lanes))
}

func (c costing) block(b *ir.Block, lanes float64) float64 {
	cycles := 0.0
	for _, in := range b.Instrs {
		switch {
		case in.Op.IsLoop():
			cycles += c.loop(in, lanes)
		case in.Op == ir.If && in.Flags&ir.Rare != 0:
			cycles++
		case in.Op == ir.If && !c.shapes.Divergent(in):
			cycles += 1.5 + 0.6*(c.block(in.Blocks[0], lanes)+c.block(in.Blocks[1], lanes))
		case len(in.Blocks) > 0:
			for _, inner := range in.Blocks {
				cycles += 1 + c.block(inner, lanes)
			}
		case in.Access != nil:
			cycles += c.access(in, lanes)
		case in.Op.Pure():
			cycles += c.arithmetic(in, lanes)
		case in.Op.Class() == ir.Effect && in.Op != ir.Assert:
			cycles += 4 * lanes
		}
	}
	return cycles
}

func (c costing) arithmetic(in *ir.Instr, lanes float64) float64 {
	cycles, perLane := 0.4, false
	switch divides := in.Op == ir.Div || in.Op == ir.Rem; {
	case in.Op.Transcendental(), in.Op == ir.Rem && in.Type.IsFloat():
		cycles, perLane = 25, true
	case divides && in.Type.IsInt() && in.Args[1].Op == ir.Const:
		cycles, perLane = 2, in.Type.Bits() == 64
	case divides && in.Type.IsInt():
		cycles, perLane = 8, in.Type.Bits() == 64
	case divides || in.Op == ir.Sqrt:
		cycles = 4
	case in.Op == ir.Cast && in.Type.IsFloat() != in.Args[0].Type.IsFloat():
		perLane = in.Type.IsInt() && in.Type.Bits() == 64 || in.Args[0].Type.IsInt() && in.Args[0].Type.Bits() == 64
	}
	switch {
	case c.shapes.Of(in).Kind != Varying:
		return cycles
	case perLane:
		return (cycles + 1) * lanes
	}
	return cycles * max(1, lanes*float64(in.Args[len(in.Args)-1].Type.Size())/c.vectorBytes)
}

func (c costing) access(in *ir.Instr, lanes float64) float64 {
	a, shape := in.Access, c.shapes.Of(in.Args[0])
	// The members of a group share their guards, and move four at a time.
	share := 1 / float64(max(1, len(a.Group)))
	guards, moves := 0.5*float64(a.Checks)*share, max(share, 0.25)
	one := 0.7
	switch {
	case in.Op == ir.Modify && in.Sharing == ir.Contended:
		one, moves = 12, 1
	case in.Op == ir.Modify:
		one = 2
	case in.Op == ir.Write:
		one = 1
	case a.Gate != nil && !shape.Regular():
		one = 2 // the next address waits for every lane
	}
	switch {
	case shape.Kind == Uniform && in.Op == ir.Modify && lanes > 1:
		return guards + one + 4
	case shape.Kind == Uniform:
		return guards + one
	case (in.Op != ir.Modify || in.Sharing == ir.Scattered) && shape.Regular() && shape.Stride*a.Scale == int64(in.AccessType().Size()) && in.Var == nil:
		return guards + one
	case in.Op != ir.Modify && shape.Regular() && in.Var == nil:
		return guards + lanes*one*moves + 0.5
	}
	return 2*guards + lanes*(one+0.5)*moves + 1.5
}
