package memory

import (
	"slices"

	"github.com/taichi-go/taichi_go/core/cost"
	"github.com/taichi-go/taichi_go/core/index"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// fewestChecksAhead is how many checks an iteration must be spared to repay a second copy of its loop.
const fewestChecksAhead = 3

// fewestTrips repay the test.
const fewestTrips = 8

// CheckAhead spares small scalar loops the guards whose operands move evenly with the index. It tests those for the
// first and the last iteration, and runs a copy without them if they pass. It needs lanes chosen, since those share
// their guards already.
func CheckAhead(k *ir.Kernel) {
	var visit func(b *ir.Block)
	visit = func(b *ir.Block) {
		instrs := b.Instrs
		b.Instrs = nil
		for _, in := range instrs {
			if isSmallScalarLoop(in) {
				emitCheckedAhead(&ir.Builder{Block: b, Site: in.Site}, in)
				continue
			}
			b.Instrs = append(b.Instrs, in)
			for _, inner := range in.Blocks {
				if !in.HasLanes() {
					visit(inner)
				}
			}
		}
	}
	for _, body := range k.Bodies() {
		visit(body)
	}
}

func isSmallScalarLoop(in *ir.Instr) bool {
	return in.Op == ir.For && !in.Loop().Parallel && !in.HasLanes() && !in.Loop().Spare && cost.Trips(in) >= fewestTrips &&
		in.Body().Size() <= cost.Twinned && !in.Body().Holds(ir.For, ir.While)
}

// evenCheck is a guard x < limit, where x is start + step*index and nothing else changes in the loop.
type evenCheck struct {
	start index.Form
	step  int64
	limit *ir.Instr
}

func (c evenCheck) equals(other evenCheck) bool {
	return c.step == other.step && c.start.Equals(other.start) && ir.Same(c.limit, other.limit)
}

func emitCheckedAhead(b *ir.Builder, loop *ir.Instr) {
	bare := ir.NewCloner().Instr(loop)
	removed := removeEvenChecks(bare)
	if len(removed) < fewestChecksAhead {
		b.Emit(loop)
		return
	}
	begin := b.Cast(loop.Args[0], types.I64)
	last := b.OpInt(ir.Sub, b.Op(ir.Sub, b.Cast(loop.Args[1], types.I64), begin), 1)
	unsigned := func(x *ir.Instr) *ir.Instr { return b.Cast(b.Cast(x, types.U32), types.U64) }
	passes := ir.Bool(true)
	for k, check := range removed {
		if slices.ContainsFunc(removed[:k], check.equals) {
			continue
		}
		// In 64 bits nothing wraps, so what lies between two operands that pass passes too.
		first := unsigned(check.start.Plus(index.Of(loop.Args[0]), check.step).Build(b))
		final := b.Op(ir.Add, first, b.Cast(b.OpInt(ir.Mul, last, check.step), types.U64))
		passes = b.Op(ir.And, passes, b.Op(ir.Lt, b.Op(ir.Max, first, final), unsigned(check.limit)))
	}
	loop.Loop().Spare = true
	b.If(passes, func() { b.Emit(bare) }, func() { b.Emit(loop) })
}

// removeEvenChecks takes off a loop's accesses the checks that can be made ahead of it, and returns them. It leaves
// those under a test of the index, which is likely there to keep an end of the loop in range.
func removeEvenChecks(loop *ir.Instr) (removed []evenCheck) {
	counter, inside := loop.Body().Params[0], ir.InsideOf(loop).Values
	changes := index.Uses(func(atom *ir.Instr) bool { return inside[atom] })
	fromIndex := map[*ir.Instr]bool{counter: true}
	var visit func(b *ir.Block)
	visit = func(b *ir.Block) {
		for _, in := range b.Instrs {
			// That the index is not some other one, as with a particle and its neighbours, says nothing of its range.
			fromIndex[in] = in.Access() == nil && in.Op != ir.Ne && slices.ContainsFunc(in.Args, func(arg *ir.Instr) bool { return fromIndex[arg] })
			for _, inner := range in.Blocks {
				if !fromIndex[in] {
					visit(inner)
				}
			}
			if in.Access() == nil || in.Op != ir.Read && in.Op != ir.Write {
				continue
			}
			for k := in.Access().Checks - 1; k >= 0; k-- {
				x, limit := in.Check(k)
				if x.Type != types.I32 || inside[limit] {
					continue
				}
				moving, start := index.Of(x).Split(changes)
				if step := moving.Factor(counter); len(moving.Terms) == 0 || len(moving.Terms) == 1 && step != 0 {
					removed = append(removed, evenCheck{start, step, limit})
					in.Args, in.Access().Checks = slices.Delete(in.Args, 1+2*k, 3+2*k), in.Access().Checks-1
				}
			}
		}
	}
	visit(loop.Body())
	return removed
}
