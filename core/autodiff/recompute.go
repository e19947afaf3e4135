package autodiff

import (
	"slices"

	"github.com/taichi-go/taichi_go/core/ir"
)

// recompute emits a block without its effects. For each construct in it that derivatives flow through, it saves what
// the way back needs, and returns the function that emits that way.
func (r *reverser) recompute(block *ir.Block) map[*ir.Instr]func(*outlet) {
	lastWrite := map[*ir.Var]int{}
	for k := range block.Instrs {
		(&ir.Block{Instrs: block.Instrs[k : k+1]}).Walk(func(in *ir.Instr) {
			if in.Var() != nil && in.Writes() {
				lastWrite[in.Var()] = k + 1
			}
		})
	}
	backward := map[*ir.Instr]func(*outlet){}
	for k, in := range block.Instrs {
		r.Site = in.Site
		if !slices.ContainsFunc(in.Blocks, func(b *ir.Block) bool { return b.Contains(r.holdsDerivative) }) {
			// A loop's last test has no place in the reverse of one iteration.
			if in.Op != ir.If || in.Body().Exit() == nil {
				r.replay(in)
			}
			continue
		}
		used, written := outerVariables(in)
		before := map[*ir.Var]*ir.Var{}
		for _, v := range used {
			if before[v] = r.copies.Vars[v]; lastWrite[v] > k {
				before[v] = r.declareTwin(v, "")
				r.eachEntry(v, func(entry []*ir.Instr) {
					r.Store(ir.Place{Var: before[v], Index: entry}, r.Load(ir.Place{Var: r.copies.Vars[v], Index: entry}))
				})
			}
		}
		var back func(*outlet)
		if in.Op == ir.If {
			back = r.recordBranch(in)
		} else {
			back = r.recordLoop(in, slices.DeleteFunc(used, func(v *ir.Var) bool { return !written[v] }))
		}
		backward[in] = func(out *outlet) {
			for v, saved := range before {
				r.copies.Vars[v] = saved
			}
			back(out)
		}
	}
	return backward
}

// length returns how many entries one of the source's variables has in its latest recomputation.
func (r *reverser) length(v *ir.Var) *ir.Instr {
	if v.Sized {
		return r.copies.Value(r.lengths[v])
	}
	return ir.I32(int64(v.Len))
}

func (r *reverser) declareTwin(v *ir.Var, suffix string) *ir.Var {
	return declareLike(&r.Builder, v, suffix, []*ir.Instr{r.length(v)})
}

// eachEntry emits code for every index of a variable.
func (r *reverser) eachEntry(v *ir.Var, build func(index []*ir.Instr)) {
	if v.Len == 1 {
		build(nil)
		return
	}
	r.For(ir.Loop{}, []*ir.Instr{ir.I32(0), r.length(v)}, func(loop *ir.Instr) { build(loop.Body().Params) })
}

func (r *reverser) recordBranch(branch *ir.Instr) func(*outlet) {
	r.replay(branch)
	return func(out *outlet) {
		r.If(r.copies.Value(branch.Args[0]), func() { r.reverse(branch.Blocks[0], out) }, func() { r.reverse(branch.Blocks[1], out) })
	}
}

// replay emits an instruction again, unless all that it does is to change or show something outside the kernel.
func (r *reverser) replay(in *ir.Instr) {
	switch {
	case in.Op == ir.Print, in.Op == ir.Assert, in.Op == ir.Warn, in.Op == ir.Activate, in.Op == ir.Deactivate, in.Op == ir.Store && in.Buffer() != nil:
	case len(in.Blocks) > 0:
		copied := r.emitHeader(in)
		for k, block := range in.Blocks {
			r.Within(copied.Blocks[k], func() { r.replayAll(block) })
		}
	default:
		copied := r.Emit(r.copies.Instr(in))
		r.copies.Values[in] = copied
		// A copy of an update stands only for the old value, which is gone: it is an error if prune leaves it.
		if in.Buffer() != nil || in.Op == ir.Append {
			r.origins[copied] = in
		}
		if in.Op == ir.Atomic && in.Buffer() != nil {
			copied.Op, copied.Args, copied.Bits = ir.Load, copied.Place().Index, 0
		}
	}
}

func (r *reverser) replayAll(block *ir.Block) {
	for _, in := range block.Instrs {
		r.replay(in)
	}
}

// emitHeader emits a copy of a construct with empty blocks.
func (r *reverser) emitHeader(construct *ir.Instr) *ir.Instr {
	header := *construct
	header.Blocks = nil
	for _, block := range construct.Blocks {
		header.Blocks = append(header.Blocks, &ir.Block{Params: block.Params})
	}
	r.copies.Values[construct] = r.Emit(r.copies.Instr(&header))
	return r.copies.Values[construct]
}
