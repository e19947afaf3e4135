package watch

import (
	"slices"

	"github.com/taichi-go/taichi_go/core/cost"
	"github.com/taichi-go/taichi_go/core/depend"
	"github.com/taichi-go/taichi_go/core/index"
	"github.com/taichi-go/taichi_go/core/ir"
)

// WarnOfRecurrences warns, once for each parallel loop, if one iteration is sure to read a cell that another changes.
// It needs invariants hoisted, and loops that have not been versioned.
func WarnOfRecurrences(k *ir.Kernel) {
	index.NewFacts().Walk(k.Body, func(in *ir.Instr, facts *index.Facts) {
		if !in.IsParallel() || in.Node() != nil || !readsWhatItWrites(k, in) || in.Body().Size() > cost.Versioned {
			return
		}
		if in.Body().Contains((*ir.Instr).Synchronises) {
			return // It may hold a lock.
		}
		nest := depend.Analyse(k, in, facts)
		for _, class := range nest.Classes {
			if write, read := nest.Recurrence(class); write != nil {
				warn(k, read.Site, "this reads an element of "+read.Buffer().Title()+" that another iteration writes"+write.Site.At()+
					", but the iterations of the loop"+in.Site.At()+" run in parallel, in no set order. Put "+
					"ti.loop_config(serialize=True) before the loop, or write the results to a second field or array")
				return
			}
		}
	})
}

// readsWhatItWrites spares most loops the analysis: it is false if all accesses to what is loaded and changed have the
// loop's own indices.
func readsWhatItWrites(k *ir.Kernel, loop *ir.Instr) bool {
	loaded, changed, elsewhere := map[depend.Location]bool{}, map[depend.Location]bool{}, map[depend.Location]bool{}
	return loop.Body().Contains(func(in *ir.Instr) bool {
		if in.Buffer() == nil {
			return false
		}
		at := depend.Locations(k, in)[0]
		loaded[at], changed[at] = loaded[at] || !in.Writes(), changed[at] || in.Writes()
		elsewhere[at] = elsewhere[at] || !slices.Equal(in.Args[:in.Buffer().Rank], loop.Body().Params)
		return loaded[at] && changed[at] && elsewhere[at]
	})
}
