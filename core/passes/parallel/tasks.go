// Package parallel holds the passes that decide how iterations run together: tasks, reductions, schedules, private
// copies and atomics. Each takes and leaves the stage Loops.
package parallel

import "github.com/taichi-go/taichi_go/core/ir"

// OpenTasks wraps each parallel loop in a Task.
func OpenTasks(k *ir.Kernel) {
	ir.NewRewriter(func(r *ir.Rewriter, in *ir.Instr) *ir.Instr {
		if in.IsParallel() {
			r.Detached(in)
			return r.Emit(&ir.Instr{Op: ir.Task, Blocks: []*ir.Block{{Instrs: []*ir.Instr{in}}}})
		}
		return r.Keep(in)
	}).Rewrite(k.Body)
}
