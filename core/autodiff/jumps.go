package autodiff

import (
	"slices"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// frame is the body of a loop, of a scope or of the kernel, with the flags that stand for jumps out of it.
type frame struct {
	construct *ir.Instr // nil for the kernel
	skip      *ir.Var   // the rest of the body is not to run
	stop      *ir.Var   // nor is another iteration
}

// removeJumps replaces scopes and jumps by flags and branches, which can be run backward. The only jump that remains
// is a loop's `if stop: break`, at the very end of its body. Each body has flags of its own, so that none is carried
// from one iteration to the next.
func removeJumps(body *ir.Block) { flattenFrame(body, nil, nil) }

// flattenFrame flattens the body of a construct, and returns what flattenBlock does.
func flattenFrame(body *ir.Block, construct *ir.Instr, outer []*frame) int {
	f := &frame{construct: construct}
	outermost := flattenBlock(body, append(slices.Clip(outer), f))
	var declarations []*ir.Instr
	for _, flag := range []*ir.Var{f.skip, f.stop} {
		if flag != nil {
			declarations = append(declarations, &ir.Instr{Op: ir.Declare, Aux: flag})
		}
	}
	body.Instrs = append(declarations, body.Instrs...)
	if f.stop != nil {
		b := ir.Builder{Block: body, Site: construct.Site}
		b.If(b.Load(ir.Place{Var: f.stop}), func() { b.Break(construct) }, nil)
	}
	return outermost
}

// flattenBlock returns the position among the frames of the outermost that a jump in the block leaves.
func flattenBlock(block *ir.Block, frames []*frame) int {
	instrs, outermost := block.Instrs, len(frames)
	block.Instrs = nil
	b := ir.Builder{Block: block}
	for k, in := range instrs {
		left := len(frames)
		switch b.Site = in.Site; {
		case in.Op.Class() == ir.Jump:
			left = raiseFlags(&b, in, frames)
		case in.Op == ir.If:
			left = min(flattenBlock(in.Blocks[0], frames), flattenBlock(in.Blocks[1], frames))
		case len(in.Blocks) > 0:
			left = flattenFrame(in.Body(), in, frames)
		}
		if in.Op == ir.Scope {
			b.Block.Instrs = append(b.Block.Instrs, in.Body().Instrs...)
		} else if in.Op.Class() != ir.Jump {
			b.Block.Instrs = append(b.Block.Instrs, in)
		}
		if left < len(frames) && k+1 < len(instrs) {
			b.Block = b.If(b.Load(ir.Place{Var: frames[len(frames)-1].skip}), nil, nil).Blocks[1]
		}
		outermost = min(outermost, left)
	}
	return outermost
}

func raiseFlags(b *ir.Builder, jump *ir.Instr, frames []*frame) (target int) {
	raise := func(flag **ir.Var, name string) {
		if *flag == nil {
			*flag = &ir.Var{Name: name, Type: types.U1, Len: 1}
		}
		b.Store(ir.Place{Var: *flag}, ir.Bool(true))
	}
	target = slices.IndexFunc(frames, func(f *frame) bool { return f.construct == jump.Target() })
	for k, f := range frames[target:] {
		raise(&f.skip, "skip")
		if f.construct != nil && f.construct.Op.IsLoop() && (k > 0 || jump.Op == ir.Break) {
			raise(&f.stop, "stop")
		}
	}
	return target
}

// endsEarly reports whether a loop has the one jump that removeJumps leaves.
func endsEarly(loop *ir.Instr) bool {
	instrs := loop.Body().Instrs
	return len(instrs) > 0 && instrs[len(instrs)-1].Op == ir.If && instrs[len(instrs)-1].Body().Exit() != nil
}
