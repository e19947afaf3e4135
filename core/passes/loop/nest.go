// Package loop holds the passes that reshape loops: canonical nests, unrolling, versioning, and the choice and order of
// axes. What they may do, they ask of package depend.
package loop

import (
	"github.com/taichi-go/taichi_go/core/ir"
)

// NestSerial leaves Parallel set only on the loops that can be, and turns each serial loop over several axes into a
// nest of loops over one.
func NestSerial(k *ir.Kernel) {
	for _, body := range k.Bodies() {
		confineParallelLoops(body, body == k.Body)
	}
	k.Walk(func(in *ir.Instr) {
		if in.Op == ir.For && in.Node() == nil {
			Nest(in)
		}
	})
}

func confineParallelLoops(b *ir.Block, allowed bool) {
	for _, in := range b.Instrs {
		parallel := in.IsParallel()
		if parallel && (!allowed || in.Loop().Threads == 1 || ir.EndsEarly(in)) {
			in.Loop().Parallel = false
		}
		for _, inner := range in.Blocks {
			confineParallelLoops(inner, allowed && !parallel)
		}
	}
}

// Nest gives a loop with no axis one, and moves all axes of a serial loop but the first into a loop inside it.
func Nest(loop *ir.Instr) {
	body := loop.Body()
	if len(body.Params) == 0 {
		loop.Args = []*ir.Instr{ir.I32(0), ir.I32(1)}
		body.AddInput(loop.Args[0].Type)
	}
	if loop.Loop().Parallel || len(body.Params) == 1 {
		return
	}
	Nest(splitAxes(loop, 1))
}

// splitAxes leaves a loop its first few axes, and returns the loop over the others that becomes its body.
func splitAxes(loop *ir.Instr, kept int) *ir.Instr {
	body, options := loop.Body(), *loop.Loop()
	inner := &ir.Instr{Op: ir.For, Site: loop.Site, Aux: &options, Args: loop.Args[2*kept:], Blocks: []*ir.Block{body}}
	loop.Args = loop.Args[: 2*kept : 2*kept]
	loop.Blocks = []*ir.Block{{Params: body.Params[:kept:kept], Instrs: []*ir.Instr{inner}}}
	body.Params = body.Params[kept:]
	Adopt(inner, loop)
	return inner
}

// Adopt makes each Continue in a loop that went to an outer one end an iteration of the inner one instead.
func Adopt(inner, outer *ir.Instr) {
	inner.Body().Walk(func(in *ir.Instr) {
		if in.Op == ir.Continue && in.Target() == outer {
			in.Aux = inner
		}
	})
}
