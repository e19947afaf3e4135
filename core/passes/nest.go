package passes

import (
	"github.com/taichi-go/taichi_go/core/analysis"
	"github.com/taichi-go/taichi_go/core/ir"
)

// nestSerialLoops leaves Parallel set only on the loops that can be, and turns each serial loop over several axes
// into a nest of loops over one.
func nestSerialLoops(u *unit) {
	for _, body := range u.Bodies() {
		confineParallelLoops(body, body == u.Body)
	}
	u.Rewrite(func(r *ir.Rewriter, in *ir.Instr) *ir.Instr {
		if in.Op == ir.For && in.Node == nil {
			nest(in)
		}
		return r.Keep(in)
	})
}

func confineParallelLoops(b *ir.Block, allowed bool) {
	for _, in := range b.Instrs {
		parallel := in.Op == ir.For && in.Loop.Parallel
		if parallel && (!allowed || in.Loop.Threads == 1 || analysis.EndsEarly(in)) {
			in.Loop.Parallel = false
		}
		for _, inner := range in.Blocks {
			confineParallelLoops(inner, allowed && !parallel)
		}
	}
}

// nest gives a loop with no axis one, and moves all axes of a serial loop but the first into a loop inside it.
func nest(loop *ir.Instr) {
	body := loop.Body()
	if len(body.Params) == 0 {
		loop.Args = []*ir.Instr{i32(0), i32(1)}
		body.AddInput(loop.Args[0].Type)
	}
	if loop.Loop.Parallel || len(body.Params) == 1 {
		return
	}
	nest(splitAxes(loop, 1))
}

func isInnermost(loop *ir.Instr) bool {
	return !loop.Body().Contains(func(in *ir.Instr) bool { return in.Op.IsLoop() })
}

// splitAxes leaves a loop its first few axes, and returns the loop over the others that becomes its body.
func splitAxes(loop *ir.Instr, kept int) *ir.Instr {
	body, options := loop.Body(), *loop.Loop
	inner := &ir.Instr{Op: ir.For, Site: loop.Site, Loop: &options, Args: loop.Args[2*kept:], Blocks: []*ir.Block{body}}
	loop.Args = loop.Args[: 2*kept : 2*kept]
	loop.Blocks = []*ir.Block{{Params: body.Params[:kept:kept], Instrs: []*ir.Instr{inner}}}
	body.Params = body.Params[kept:]
	body.Walk(func(in *ir.Instr) {
		if in.Op == ir.Continue && in.Target == loop {
			in.Target = inner
		}
	})
	return inner
}
