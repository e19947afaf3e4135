package memory

import (
	"slices"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/layout"
	"github.com/taichi-go/taichi_go/core/types"
)

// isBitpacked reports whether an access goes to a word whose cells all have the same index.
func isBitpacked(in *ir.Instr) bool {
	component := in.QuantisedComponent()
	return component != nil && component.Layout.Parent.Kind == layout.Bitpacked
}

// fusedStores finds the runs of stores to one word, and returns each run by its last store, and nil by the others.
// Made as one, they cost one update, and a shared exponent is chosen for their new values alone.
func fusedStores(body *ir.Block) map[*ir.Instr][]*ir.Instr {
	runs := map[*ir.Instr][]*ir.Instr{}
	var visit func(b *ir.Block)
	visit = func(b *ir.Block) {
		var last *ir.Instr
		for _, in := range b.Instrs {
			switch {
			case (in.Op == ir.Store || in.Op == ir.PlainStore) && isBitpacked(in) && knowsItsComponent(in):
				if last != nil && sameWord(last, in) {
					runs[in], runs[last] = runs[last], nil
				}
				runs[in], last = append(runs[in], in), in
			case !in.Op.Pure() && (in.Var() == nil || in.Var().Ref != nil):
				last = nil
			}
			for _, inner := range in.Blocks {
				visit(inner)
			}
		}
	}
	visit(body)
	return runs
}

func sameWord(a, b *ir.Instr) bool {
	x, y := a.QuantisedComponent(), b.QuantisedComponent()
	return x.Layout.Parent == y.Layout.Parent && a.Op == b.Op && a.Flags == b.Flags && slices.Equal(x.Offset, y.Offset) &&
		slices.EqualFunc(a.Args[:a.Buffer().Rank], b.Args[:b.Buffer().Rank], ir.Same)
}

// lowerQuantisedAccess reads, or reads and replaces, the word that holds a cell. stores are those that a Store makes.
func (a *addresser) lowerQuantisedAccess(in *ir.Instr, stores []*ir.Instr, warning *ir.Message) *ir.Instr {
	component := in.QuantisedComponent()
	leaf, packing := component.Layout, component.Layout.Parent
	indices, cell := slices.Clone(in.Args[:in.Buffer().Rank]), ir.I32(0)
	for k, axis := range leaf.UsedAxes() {
		indices[k] = a.OpInt(ir.Sub, indices[k], component.Origin(k))
		if at := slices.Index(packing.Axes, axis); at >= 0 {
			var within *ir.Instr
			indices[k], within = a.split(indices[k], packing.Sizes[at])
			cell = a.Op(ir.Add, a.OpInt(ir.Mul, cell, packing.Sizes[at]), within)
		}
	}
	ref := a.cell(in, component.Storage.Bookkeeping(packing), indices, warning)
	c := codec{a.Builder, max(packing.Type, types.U32), nil}
	c.shift = a.Cast(a.OpInt(ir.Mul, cell, int64(leaf.Quant.Bits)), c.word)
	a.Flags = ir.Precise
	read := func() *ir.Instr { return a.Emit(ref.instr(ir.Read, packing.Type)) }
	if in.Op == ir.Load {
		return c.decode(leaf, a.Cast(read(), c.word))
	}
	if len(stores) == 0 {
		stores = []*ir.Instr{in}
	}
	update := func(word *ir.Instr) *ir.Instr {
		word = a.Cast(word, c.word)
		values := map[*layout.Node]*ir.Instr{}
		for _, store := range stores {
			values[store.QuantisedComponent().Layout] = store.Value()
		}
		if in.Op == ir.Atomic {
			values[leaf] = a.Updated(in.Update(), c.decode(leaf, word), in.Operands()...)
		}
		return a.Cast(c.encode(packing, word, values), packing.Type)
	}
	old := read()
	if in.Op == ir.PlainStore {
		a.Emit(ref.instr(ir.Write, types.Void, update(old)))
		return c.decode(leaf, a.Cast(old, c.word))
	}
	word := a.Local("word", old)
	a.While(func(retry *ir.Instr) {
		expected := a.Load(word)
		seen := a.Emit(ref.instr(ir.Swap, packing.Type, expected, update(expected)))
		a.If(a.Op(ir.Eq, seen, expected), func() { a.Break(retry) }, nil)
		a.Store(word, seen)
	})
	return c.decode(leaf, a.Cast(a.Load(word), c.word))
}
