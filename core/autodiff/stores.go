package autodiff

import (
	"maps"
	"slices"

	"github.com/taichi-go/taichi_go/core/depend"
	"github.com/taichi-go/taichi_go/core/ir"
)

// cell is an element whose content is known.
type cell struct {
	index []*ir.Instr
	value *ir.Instr
}

// maxKnownCells bounds the search in an unrolled body.
const maxKnownCells = 64

// forwardStores replaces a load of an element that has just been stored by the stored value. A kernel may then use
// an element as a variable, as in `y[i] = x[i]; y[i] *= y[i]`, although its gradient sees only the last value there.
func forwardStores(kernel *ir.Kernel) {
	known := map[depend.Location][]cell{}
	r := ir.NewRewriter(func(r *ir.Rewriter, in *ir.Instr) *ir.Instr {
		if len(in.Blocks) > 0 {
			written := depend.EffectsOf(kernel, in.Blocks...).Written
			forget := func() {
				maps.DeleteFunc(known, func(location depend.Location, _ []cell) bool { return written[location] })
			}
			if in.Op != ir.If {
				forget()
			}
			defer forget()
		}
		if in.Buffer() == nil {
			return r.Keep(in)
		}
		place, locations := in.Place(), depend.Locations(kernel, in)
		exact := in.Buffer().Grad != nil && !kernel.Variant.Overlap && len(locations) == 1 && in.Flags&(ir.NoGradient|ir.NoActivate) == 0
		if leaf := in.Buffer().Components[0].Layout; leaf != nil && leaf.IsQuantised() {
			exact = false
		}
		index := place.Index[:in.Buffer().Rank]
		at := slices.IndexFunc(known[locations[0]], func(c cell) bool { return slices.EqualFunc(c.index, index, ir.Same) })
		var old *ir.Instr
		if exact && at >= 0 && in.Op != ir.Store && in.Op != ir.Address {
			if old = known[locations[0]][at].value; in.Op == ir.Load {
				return old
			}
			in = r.Store(place, r.Updated(in.Update(), old, in.Operands()...))
		} else {
			r.Keep(in)
		}
		for _, location := range locations {
			if in.Writes() {
				known[location] = slices.DeleteFunc(slices.Clone(known[location]), func(c cell) bool { return !depend.Apart(c.index, index) })
			}
			if cells := known[location]; exact && in.Op == ir.Store {
				known[location] = append(cells[max(0, len(cells)-maxKnownCells):], cell{index, in.Value()})
			}
		}
		return old
	})
	r.Enter = func(*ir.Instr, int) func() {
		before := maps.Clone(known)
		return func() { known = before }
	}
	r.Rewrite(kernel.Body)
}
