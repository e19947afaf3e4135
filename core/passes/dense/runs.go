package dense

import (
	"github.com/taichi-go/taichi_go/core/cost"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// UnrollRuns serves a nest whose lanes each walk along a row of their own. It unrolls the walk by a cache line, so that
// each lane's run moves whole and is turned in registers. The lanes then cannot evict one another, as they do when
// the rows are a power of two apart. It needs invariants hoisted, and serial loops scheduled.
func UnrollRuns(k *ir.Kernel, target cost.Target) {
	eachNest(k, func(n *nest) bool {
		if !n.loop.Loop().AnyOrder || target.Lanes(k.Options) < 4 || n.lanesAreFew(target) || len(n.walks()) == 0 {
			return false
		}
		if n.versions() == nil {
			addVersion(n.loop, copyOf(n.loop.Body()))
		}
		for _, w := range n.walks() {
			w.unroll(n.loop.Body())
			n.loop.Loop().Note("runs of %d cells of %s move whole, and are turned in registers", w.run, w.accesses[0].Buffer().Name)
			if n.loop.Loop().Width == 0 {
				n.loop.Loop().Width = max(target.Lanes(k.Options), int(w.run)*target.WidestBytes()/cost.CacheLine)
			}
		}
		return true
	})
}

func (n *nest) lanesAreFew(target cost.Target) bool {
	extent, known := ir.Extent(n.loop, n.lastAxis())
	return known && extent < int64(target.WidestBytes()/4)
}

// walk is an innermost loop, which would not have lanes of its own, and its accesses that go along the lanes' rows.
type walk struct {
	loop     *ir.Instr
	accesses []*ir.Instr
	run      int64
}

func (n *nest) walks() (walks []walk) {
	varying := n.varying(n.loop.Body())
	n.loop.Body().WalkUsual(func(in *ir.Instr) {
		if !isCounted(in) || in.Loop().Lockstep || in.Loop().Spare || varying[in] || in.Body().Holds(ir.For, ir.While) {
			return
		}
		w := walk{in, turnable(in.Body().Instrs, n.lane(), in.Body().Params[0]), cost.CacheLine / 4}
		for _, access := range w.accesses {
			w.run = min(w.run, int64(cost.CacheLine/access.Place().Type().Size()))
		}
		for w.run*int64(in.Body().Size()) > cost.Jammed {
			w.run /= 2
		}
		if len(w.accesses) > 0 && w.run >= 4 && cost.Trips(in) >= 2*float64(w.run) {
			walks = append(walks, w)
		}
	})
	return walks
}

// unroll puts a loop over whole runs in front of the walk, which keeps what is left over.
func (w walk) unroll(around *ir.Block) {
	insertBefore(around, w.loop, func(b *ir.Builder) {
		begin := w.loop.Args[0]
		runs := b.Cast(b.DivideUnsigned(ir.Div, length(b, begin, w.loop.Args[1]), ir.Int(types.I64, w.run)), types.I32)
		b.For(ir.Loop{}, []*ir.Instr{ir.I32(0), runs}, func(loop *ir.Instr) {
			first := b.Op(ir.Add, b.OpInt(ir.Mul, loop.Body().Params[0], w.run), begin)
			for step := range w.run {
				copies := ir.NewCloner()
				copies.Values[w.loop.Body().Params[0]] = b.OpInt(ir.Add, first, step)
				b.Block.Instrs = append(b.Block.Instrs, copies.Block(&ir.Block{Instrs: w.loop.Body().Instrs}).Instrs...)
				for _, access := range w.accesses {
					copies.Values[access].Flags |= ir.Turned
				}
			}
		})
		w.loop.Args[0] = b.Op(ir.Add, b.OpInt(ir.Mul, runs, w.run), begin)
	})
}
