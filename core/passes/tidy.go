package passes

import (
	"github.com/taichi-go/taichi_go/core/analysis"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

func i32(v int64) *ir.Instr { return ir.Int(types.I32, v) }

// tidy turns the transformer's output, where everything goes through variables, into values wherever it can.
func tidy(u *unit) {
	for _, body := range u.Bodies() {
		removeTailJumps(body, nil, 0)
		splitArrays(body)
		u.simplify(body, false)
		if unrolled := unrollShortLoops(body); unrolled {
			removeTailJumps(body, nil, 0)
			u.simplify(body, false)
		}
		if split := splitArrays(body); split {
			u.simplify(body, false)
		}
	}
}

// convertBranches simplifies, and replaces cheap branches by selects.
func convertBranches(u *unit) {
	for _, body := range u.Bodies() {
		u.simplify(body, true)
	}
}

// maxTailDepth keeps a long run of early exits from becoming as deep a nest.
const maxTailDepth = 24

// removeTailJumps moves what follows `if c: continue`, or an early return, into the other branch, where the jump
// is no longer needed. Falling off the end of the block does what the jumps in ending do.
func removeTailJumps(b *ir.Block, ending []ir.Instr, depth int) {
	redundant := func(jump *ir.Instr) bool {
		for _, same := range ending {
			if jump != nil && jump.Op == same.Op && jump.Target == same.Target {
				return true
			}
		}
		return false
	}
	if redundant(b.Exit()) {
		b.Instrs = b.Instrs[:len(b.Instrs)-1]
	}
	for k := 0; k < len(b.Instrs); k++ {
		in := b.Instrs[k]
		for side := 0; in.Op == ir.If && side < 2 && depth < maxTailDepth; side++ {
			if other := in.Blocks[1-side]; redundant(in.Blocks[side].Exit()) && other.Exit() == nil {
				other.Instrs, b.Instrs = append(other.Instrs, b.Instrs[k+1:]...), b.Instrs[:k+1]
			}
		}
		var inner []ir.Instr
		if k == len(b.Instrs)-1 && !in.Op.IsLoop() {
			inner = ending[:len(ending):len(ending)]
		}
		switch {
		case in.Op.IsLoop():
			inner = append(inner, ir.Instr{Op: ir.Continue, Target: in})
		case in.Op == ir.Scope:
			inner = append(inner, ir.Instr{Op: ir.Break, Target: in})
		}
		for _, block := range in.Blocks {
			removeTailJumps(block, inner, depth+1)
		}
	}
}

// splitArrays gives each entry its own variable, in the local arrays that only constants index.
func splitArrays(body *ir.Block) bool {
	whole := analysis.Escaping(body)
	found := false
	body.Walk(func(in *ir.Instr) {
		if in.Var != nil && in.Var.Len == ir.Growing {
			whole[in.Var] = true
		}
		if in.Var == nil || in.Op == ir.Declare || len(in.Place().Index) == 0 {
			return
		}
		if entry, ok := in.Args[0].IntValue(); !ok || entry < 0 || entry >= int64(in.Var.Len) {
			whole[in.Var] = true
		}
		found = true
	})
	if !found {
		return false
	}
	entries := map[*ir.Var][]*ir.Var{}
	ir.NewRewriter(func(r *ir.Rewriter, in *ir.Instr) *ir.Instr {
		switch v := in.Var; {
		case v == nil || whole[v]:
		case in.Op == ir.Declare && v.Len > 1:
			for range v.Len {
				entries[v] = append(entries[v], r.Declare(v.Name, v.Type, 1))
			}
			return nil
		case in.Op != ir.Declare && len(in.Place().Index) == 1:
			if v.Len > 1 {
				in.Var = entries[v][in.Args[0].Bits]
			}
			in.Args = in.Args[1:]
		}
		return r.Keep(in)
	}).Rewrite(body)
	return len(entries) > 0
}

// The most instructions that unrolling may produce: for any loop, and for one whose index picks entries of a
// vector, which then become registers.
const (
	unrollBudget        = 64
	indexedUnrollBudget = 1200
	maxUnrolledTrips    = 32
)

func unrollShortLoops(body *ir.Block) bool {
	unrolled := false
	ir.NewRewriter(func(r *ir.Rewriter, in *ir.Instr) *ir.Instr {
		r.Keep(in)
		trips, known := analysis.Trips(in)
		if !known || in.Loop.Parallel || in.Loop.Vectorize == ir.Always || trips > maxUnrolledTrips || !worthUnrolling(in, trips) {
			return in
		}
		unrolled, r.Block.Instrs = true, r.Block.Instrs[:len(r.Block.Instrs)-1]
		unroll(&r.Builder, in, trips)
		return nil
	}).Rewrite(body)
	return unrolled
}

// unroll emits a copy of a serial loop's body for each of its trips.
func unroll(b *ir.Builder, loop *ir.Instr, trips int64) {
	b.Scope(func(whole *ir.Instr) {
		for trip := range trips {
			b.Scope(func(iteration *ir.Instr) {
				cloner := ir.NewCloner()
				cloner.Values[loop.Body().Params[0]] = i32(int64(loop.Args[0].Bits) + trip)
				for _, inner := range loop.Body().Instrs {
					b.Block.Instrs = append(b.Block.Instrs, cloner.Instr(inner))
				}
				b.Block.Walk(func(jump *ir.Instr) {
					if jump.Target == loop && jump.Op == ir.Continue {
						jump.Op, jump.Target = ir.Break, iteration
					} else if jump.Target == loop {
						jump.Target = whole
					}
				})
			})
		}
	})
}

func worthUnrolling(loop *ir.Instr, trips int64) bool {
	size, index := trips*int64(loop.Body().Size()), loop.Body().Params[0]
	picksEntries := func(in *ir.Instr) bool {
		if in.Op.Class() != ir.Memory || len(in.Place().Index) == 0 {
			return false
		}
		entry := in.Place().Index[len(in.Place().Index)-1]
		return analysis.AffineOf(entry).Factor(index) != 0
	}
	if loop.Body().Contains(func(in *ir.Instr) bool { return in.Op == ir.For && in.Loop.Parallel }) {
		return false
	}
	return size <= unrollBudget || size <= indexedUnrollBudget && loop.Body().Contains(picksEntries)
}
