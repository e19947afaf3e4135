package autodiff

import (
	"slices"

	"github.com/taichi-go/taichi_go/core/ir"
)

// slicer finds all that some instructions depend on.
type slicer struct {
	parents map[*ir.Instr]*ir.Instr
	writers map[*ir.Var][]*ir.Instr
	breaks  map[*ir.Instr][]*ir.Instr
}

func newSlicer(body *ir.Block) slicer {
	s := slicer{map[*ir.Instr]*ir.Instr{}, map[*ir.Var][]*ir.Instr{}, map[*ir.Instr][]*ir.Instr{}}
	body.Walk(func(in *ir.Instr) {
		for _, block := range in.Blocks {
			for _, inner := range block.Instrs {
				s.parents[inner] = in
			}
		}
		if in.Var() != nil && in.Writes() {
			s.writers[in.Var()] = append(s.writers[in.Var()], in)
		}
		if in.Op == ir.Break {
			s.breaks[in.Target()] = append(s.breaks[in.Target()], in)
		}
	})
	return s
}

func (s slicer) slice(pending ...*ir.Instr) map[*ir.Instr]bool {
	needed, read := map[*ir.Instr]bool{}, map[*ir.Var]bool{}
	for len(pending) > 0 {
		in := pending[len(pending)-1]
		if pending = pending[:len(pending)-1]; in == nil || needed[in] {
			continue
		}
		needed[in] = true
		pending = append(append(append(pending, s.parents[in]), in.Args...), s.breaks[in]...)
		if in.Var() != nil && !read[in.Var()] {
			read[in.Var()], pending = true, append(pending, s.writers[in.Var()]...)
		}
	}
	return needed
}

// prune deletes what no gradient depends on. Unlike the removal of dead code it deletes loops that might never end,
// since the kernel itself has got through them.
func prune(body *ir.Block) {
	var roots, labels []*ir.Instr
	body.Walk(func(in *ir.Instr) {
		if in.Op == ir.Assert || in.Buffer() != nil && (in.Op == ir.Store || in.Op == ir.Atomic) {
			roots = append(roots, in)
		} else if in.Op == ir.Label {
			labels = append(labels, in)
		}
	})
	s := newSlicer(body)
	needed := s.slice(slices.Clone(roots)...)
	// A label is no reason to keep a loop.
	if labels = slices.DeleteFunc(labels, func(in *ir.Instr) bool { return !needed[s.parents[in]] }); len(labels) > 0 {
		needed = s.slice(append(roots, labels...)...)
	}
	var sweep func(b *ir.Block)
	sweep = func(b *ir.Block) {
		b.Instrs = slices.DeleteFunc(b.Instrs, func(in *ir.Instr) bool { return !needed[in] })
		for _, in := range b.Instrs {
			for _, inner := range in.Blocks {
				sweep(inner)
			}
		}
	}
	sweep(body)
}
