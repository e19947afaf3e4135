package explain

import (
	"fmt"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// first returns the first instruction in a block that passes a test, or nil.
func first(b *ir.Block, test func(*ir.Instr) bool) (found *ir.Instr) {
	b.Contains(func(in *ir.Instr) bool {
		if test(in) {
			found = in
		}
		return found != nil
	})
	return found
}

// measures says what the code shows to have been done to a loop.
func measures(k *ir.Kernel, w *written) (texts []string) {
	loop := w.main()
	if w.spare && loop.IsParallel() && len(w.notes()) == 0 {
		texts = append(texts, "a test on entry shows that its iterations never meet; a slower version runs if that fails")
	}
	if task := first(k.Body, func(in *ir.Instr) bool { return in.Op == ir.Task && in.TaskLoop() == loop }); task != nil {
		if sum := first(task.Body(), func(in *ir.Instr) bool { return in.Op == ir.Across }); sum != nil {
			texts = append(texts, "the reduction"+sum.Site.At()+" is kept in registers, and combined once")
		}
	}
	if sum := first(loop.Body(), func(in *ir.Instr) bool { return in.Op == ir.Modify && in.Access().Scattered }); sum != nil {
		texts = append(texts, "each thread makes the sums"+sum.Site.At()+" in a private copy, without atomics")
	}
	return texts
}

// farApart is the distance in bytes from which each iteration has a cache line of its own.
const farApart = 256

// advice says what the user could change to make a loop faster.
func advice(k *ir.Kernel, loop *ir.Instr) (texts []string) {
	options, body := loop.Loop(), loop.Body()
	suggest := func(format string, args ...any) { texts = append(texts, "to go faster: "+fmt.Sprintf(format, args...)) }
	switch output := first(body, func(in *ir.Instr) bool { return in.Op == ir.Print && in.Message().Kind == ir.Output }); {
	case output != nil && !loop.HasLanes():
		suggest("take out the print%s", output.Site.At())
	case options.Parallel && !options.AnyOrder && !loop.HasLanes() && !body.Holds(ir.Append, ir.Deactivate):
		suggest("write the results to a second field or array; or, if no two iterations ever meet, say so with " +
			"ti.loop_config(vectorize=True)")
	case !options.Parallel && options.Lockstep:
		suggest("its iterations could run on all threads, if it stood at the top level of the kernel without serialize=True")
	}
	if far := wasteful(body); far != nil {
		suggest("the access%s jumps %d bytes from one iteration to the next; let the last index of the loop be the last "+
			"of the subscript, or lay the field out with order= or layout=", far.Site.At(), stride(far))
	}
	shared := func(in *ir.Instr) bool {
		return in.Op == ir.Modify && in.Var() == nil && !in.Access().Scattered && !in.Synchronises()
	}
	if update := first(body, shared); update != nil && options.Parallel && options.AnyOrder {
		suggest("threads take turns at the atomic update%s; they need not at a sum that the loop does not read, or at "+
			"a cell that is the iteration's own", update.Site.At())
	}
	if wide := first(body, func(in *ir.Instr) bool { return in.Op.Pure() && in.Type == types.F64 && in.Shape.Kind == ir.Varying }); wide != nil {
		suggest("the arithmetic%s is in f64; a register holds twice as many f32", wide.Site.At())
	}
	if k.Options.Debug || k.Options.CheckBounds || k.Options.Labelled() {
		suggest("turn off the checks in ti.init")
	}
	return texts
}

// wasteful returns an access whose iterations lie far apart, unless those at its index use much of what is between.
func wasteful(body *ir.Block) *ir.Instr {
	sharers := map[*ir.Instr]int64{}
	body.Walk(func(in *ir.Instr) {
		if stride(in) >= farApart {
			sharers[in.Args[0]]++
		}
	})
	return first(body, func(in *ir.Instr) bool { return stride(in) >= farApart && stride(in) >= farApart/8*sharers[in.Args[0]] })
}

// stride returns the bytes between the cells of neighbouring lanes, if an instruction is a regular access to a buffer.
func stride(in *ir.Instr) int64 {
	if in.Access() == nil || in.Var() != nil {
		return 0
	}
	bytes := in.Args[0].Shape.Stride * in.Access().Scale
	return max(bytes, -bytes)
}
