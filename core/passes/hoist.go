package passes

import (
	"slices"

	"github.com/taichi-go/taichi_go/core/analysis"
	"github.com/taichi-go/taichi_go/core/ir"
)

// hoistInvariants moves out of each loop the values that are the same in all of its iterations, innermost loop
// first. The analyses take a value to be invariant exactly when it is defined outside.
func hoistInvariants(u *unit) {
	for _, body := range u.Bodies() {
		escaping := analysis.Escaping(body)
		var hoistWithin func(b *ir.Block, inTask bool)
		hoistWithin = func(b *ir.Block, inTask bool) {
			instrs := b.Instrs
			b.Instrs = nil
			for _, in := range instrs {
				for _, inner := range in.Blocks {
					hoistWithin(inner, in.Op == ir.Task)
				}
				if !in.Op.IsLoop() {
					b.Instrs = append(b.Instrs, in)
					continue
				}
				h := hoister{
					aliasing: u.aliasing, inside: analysis.InsideOf(in), effects: u.aliasing.EffectsOf(in), escaping: escaping,
				}
				// A While may be waiting for another thread to change a field.
				h.effects.Opaque = h.effects.Opaque || in.Op == ir.While
				h.collect(in.Body(), in.Op == ir.For && in.Node == nil && !inTask)
				h.emit(&ir.Builder{Block: b, Site: in.Site}, in)
			}
		}
		hoistWithin(body, false)
	}
}

type hoister struct {
	aliasing analysis.Aliasing
	inside   analysis.Inside
	effects  analysis.Effects
	escaping map[*ir.Var]bool
	hoisted  []*ir.Instr
	// mayWarn is set once a load whose guard could report is hoisted: it must not run if the loop does not.
	mayWarn bool
}

// collect takes the invariant instructions out of a block. certain says that every iteration gets to its start.
func (h *hoister) collect(b *ir.Block, certain bool) {
	b.Instrs = slices.DeleteFunc(b.Instrs, func(in *ir.Instr) bool {
		if h.movable(in, certain) {
			delete(h.inside.Values, in)
			h.hoisted = append(h.hoisted, in)
			return true
		}
		if in.Op == ir.If || in.Op == ir.Scope {
			for _, inner := range in.Blocks {
				h.collect(inner, false)
			}
		}
		certain = certain && in.Op != ir.Assert && len(analysis.OutwardJumps(in)) == 0
		return false
	})
}

func (h *hoister) movable(in *ir.Instr, certain bool) bool {
	isGate := in.Access != nil && in.Access.Gate != nil
	if !in.Op.Pure() && !isGate && in.Op != ir.Load || slices.ContainsFunc(in.Args, func(arg *ir.Instr) bool { return h.inside.Values[arg] }) {
		return false
	}
	if in.Op.Pure() {
		return true
	}
	if isGate {
		return h.gateMovable(in, certain)
	}
	changed := func(location analysis.Location) bool { return h.effects.Written[location] }
	if h.escaping[in.Var] || in.Buffer != nil && h.effects.Opaque || slices.ContainsFunc(h.aliasing.Touches(in), changed) {
		return false
	}
	if inRangeByConstants(in.Place()) {
		return true
	}
	h.mayWarn = h.mayWarn || certain
	return certain
}

func inRangeByConstants(p ir.Place) bool {
	within := func(index *ir.Instr, origin int64, extent *ir.Instr) bool {
		at := int64(index.Bits) - origin
		return index.Op == ir.Const && extent.Op == ir.Const && at >= 0 && at < int64(extent.Bits)
	}
	if p.Var != nil {
		return len(p.Index) == 0 || p.Var.Len != ir.Growing && within(p.Index[0], 0, i32(int64(p.Var.Len)))
	}
	origins, extents := axisBounds(p)
	for axis, extent := range extents {
		if !within(p.Index[axis], origins[axis], extent) {
			return false
		}
	}
	return within(p.Index[len(extents)], 0, i32(int64(len(p.Buffer.Components))))
}

func (h *hoister) emit(b *ir.Builder, loop *ir.Instr) {
	runs := ir.Bool(true)
	for axis := 0; h.mayWarn && axis < len(loop.Args); axis += 2 {
		runs = b.Op(ir.And, runs, b.Op(ir.Lt, loop.Args[axis], loop.Args[axis+1]))
	}
	block := b.Block
	if !runs.Is(1) {
		block = b.If(runs, nil, nil).Body()
	}
	block.Instrs = append(append(block.Instrs, h.hoisted...), loop)
}
