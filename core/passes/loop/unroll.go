package loop

import (
	"github.com/taichi-go/taichi_go/core/cost"
	"github.com/taichi-go/taichi_go/core/index"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/passes/scalar"
)

const maxUnrolledTrips = 32

// Unroll replaces each short serial loop with constant bounds by copies of its body, and promotes the variables of
// the result. Serial loops must have one axis.
func Unroll(k *ir.Kernel) {
	unrolled := false
	k.Rewrite(func(r *ir.Rewriter, in *ir.Instr) *ir.Instr {
		if in.Op != ir.For {
			return r.Keep(in)
		}
		r.Detached(in)
		trips, known := ir.Trips(in)
		if !known || in.Loop().Parallel || in.Loop().Vectorize == ir.Always || trips > maxUnrolledTrips || !worthUnrolling(in, trips) {
			return r.Emit(in)
		}
		unrolled = true
		unroll(&r.Builder, in, trips)
		return nil
	})
	if unrolled {
		scalar.RemoveEarlyExits(k)
		scalar.Promote(k)
	}
}

// unroll emits a copy of a serial loop's body for each of its trips.
func unroll(b *ir.Builder, loop *ir.Instr, trips int64) {
	b.Scope(func(whole *ir.Instr) {
		for trip := range trips {
			b.Scope(func(iteration *ir.Instr) {
				cloner := ir.NewCloner()
				cloner.Values[loop.Body().Params[0]] = ir.I32(int64(loop.Args[0].Bits) + trip)
				for _, inner := range loop.Body().Instrs {
					b.Block.Instrs = append(b.Block.Instrs, cloner.Instr(inner))
				}
				b.Block.Walk(func(jump *ir.Instr) {
					if jump.Target() == loop && jump.Op == ir.Continue {
						jump.Op, jump.Aux = ir.Break, iteration
					} else if jump.Target() == loop {
						jump.Aux = whole
					}
				})
			})
		}
	})
}

func worthUnrolling(loop *ir.Instr, trips int64) bool {
	picksEntries := func(in *ir.Instr) bool {
		if in.Op.Class() != ir.Memory || len(in.Place().Index) == 0 {
			return false
		}
		entry := in.Place().Index[len(in.Place().Index)-1]
		if in.Buffer() != nil && len(in.Buffer().Contents) > 0 {
			entry = in.Args[0]
		}
		return index.Of(entry).Factor(loop.Body().Params[0]) != 0
	}
	size := trips * int64(loop.Body().Size())
	return (size <= cost.Unrolled || size <= cost.UnrolledEntries && loop.Body().Contains(picksEntries)) &&
		!loop.Body().Contains((*ir.Instr).IsParallel)
}
