package watch

import (
	"strconv"

	"github.com/taichi-go/taichi_go/core/ir"
)

// TimeLoops puts a lap before and after each outermost loop, for the profiler. The text of the second is the most lanes
// that the loop or one inside it has. It needs the plan.
func TimeLoops(k *ir.Kernel) {
	if !k.Options.TimeLoops {
		return
	}
	ir.NewRewriter(func(r *ir.Rewriter, in *ir.Instr) *ir.Instr {
		loop := in
		if in.Op == ir.Task {
			loop = in.TaskLoop()
		}
		if loop == nil || !loop.Op.IsLoop() {
			return r.Keep(in)
		}
		lanes := 1
		(&ir.Block{Instrs: []*ir.Instr{loop}}).Walk(func(inner *ir.Instr) {
			if inner.HasLanes() {
				lanes = max(lanes, inner.Loop().Lanes)
			}
		})
		r.Emit(&ir.Instr{Op: ir.Print, Aux: &ir.Message{Kind: ir.Lap}, Site: loop.Site})
		r.Emit(in)
		r.Emit(&ir.Instr{Op: ir.Print, Aux: &ir.Message{Kind: ir.Lap, Parts: ir.Words(strconv.Itoa(lanes))}, Site: loop.Site})
		return nil
	}).Rewrite(k.Body)
}
