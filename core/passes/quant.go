package passes

import (
	"slices"

	"github.com/taichi-go/taichi_go/core/analysis"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/layout"
	"github.com/taichi-go/taichi_go/core/types"
)

func quantisedComponent(in *ir.Instr) *ir.Component {
	if in.Buffer != nil {
		components := in.Place().Components()
		if k := slices.IndexFunc(components, func(c *ir.Component) bool { return c.Layout.IsQuantised() }); k >= 0 {
			return components[k]
		}
	}
	return nil
}

// checkQuantisedAccesses refuses a reference to part of a word.
func checkQuantisedAccesses(u *unit) (err error) {
	for _, body := range u.Bodies() {
		body.Walk(func(in *ir.Instr) {
			if in.Op == ir.Address && quantisedComponent(in) != nil {
				err = &UserError{in.Site, "an element of a quantised field has no address, and cannot be passed by reference"}
			}
		})
	}
	return err
}

// isBitpacked reports whether an access goes to a word whose cells all have the same index.
func isBitpacked(in *ir.Instr) bool {
	component := quantisedComponent(in)
	return component != nil && component.Layout.Parent.Kind == layout.Bitpacked
}

// swapsWord reports whether a write must guard its word against other iterations.
func swapsWord(in *ir.Instr) bool {
	return in.Writes() && in.Flags&ir.OwnWord == 0 && quantisedComponent(in) != nil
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
			case in.Op == ir.Store && isBitpacked(in) && knowsItsComponent(in):
				if last != nil && sameWord(last, in) {
					runs[in], runs[last] = runs[last], nil
				}
				runs[in], last = append(runs[in], in), in
			case !in.Op.Pure() && (in.Var == nil || in.Var.Ref != nil):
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
	x, y := quantisedComponent(a), quantisedComponent(b)
	return x.Layout.Parent == y.Layout.Parent && a.Flags == b.Flags && slices.Equal(x.Offset, y.Offset) &&
		slices.EqualFunc(a.Args[:a.Buffer.Rank], b.Args[:b.Buffer.Rank], analysis.Same)
}

// lowerQuantisedAccess reads, or reads and replaces, the word that holds a cell. stores are those that a Store makes.
func (a *addresser) lowerQuantisedAccess(in *ir.Instr, stores []*ir.Instr, warning *ir.Message) *ir.Instr {
	component := quantisedComponent(in)
	leaf, packing := component.Layout, component.Layout.Parent
	indices, cell := slices.Clone(in.Args[:in.Buffer.Rank]), i32(0)
	splitter := &walker{addresser: a}
	for k, axis := range leaf.UsedAxes() {
		indices[k] = a.OpInt(ir.Sub, indices[k], component.Origin(k))
		if at := slices.Index(packing.Axes, axis); at >= 0 {
			var within *ir.Instr
			indices[k], within = splitter.split(indices[k], packing.Sizes[at])
			cell = a.Op(ir.Add, a.OpInt(ir.Mul, cell, packing.Sizes[at]), within)
		}
	}
	ref := a.cell(in, a.unit.gateOf(component.Storage, packing.Word), indices, warning)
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
			values[quantisedComponent(store).Layout] = store.Value()
		}
		if in.Op == ir.Atomic {
			values[leaf] = a.Op(in.Update, c.decode(leaf, word), in.Value())
		}
		return a.Cast(c.encode(packing, word, values), packing.Type)
	}
	old := read()
	if in.Flags&ir.OwnWord != 0 {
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
