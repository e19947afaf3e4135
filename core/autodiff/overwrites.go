package autodiff

import (
	"fmt"
	"maps"
	"slices"

	"github.com/taichi-go/taichi_go/core/depend"
	"github.com/taichi-go/taichi_go/core/diag"
	"github.com/taichi-go/taichi_go/core/index"
	"github.com/taichi-go/taichi_go/core/ir"
)

// access is a use of a buffer in the source, and where it stands.
type access struct {
	*ir.Instr
	position int
	around   []enclosure // outermost first
	spans    []index.Interval
}

type enclosure struct {
	construct *ir.Instr
	block     int
}

// findLostValues looks at what the pruned gradient reads, for values that are no longer there when it runs.
func findLostValues(source, gradient *ir.Block, origins map[*ir.Instr]*ir.Instr) (warnings []ir.Report, failure error) {
	accesses, writes := listAccesses(source)
	steering := steeringValues(gradient)
	warned := map[ir.Site]bool{}
	gradient.Walk(func(in *ir.Instr) {
		read := origins[in]
		switch {
		case read == nil || read.Op == ir.Address:
			return
		case read.Op != ir.Load:
			failure = diag.At(read.Site, "the gradient needs the value that this update returned, and cannot compute it "+
				"again; store it in a field in one kernel, and use it in another")
			return
		}
		for _, component := range read.Place().Components() {
			for _, write := range writes[component] {
				switch line := lineOf(write.Site); {
				case steering[in] && sharesWhile(accesses[read], write) && !depend.Apart(read.Place().Index, write.Place().Index):
					failure = diag.At(write.Site, "this changes an element that decides when the while loop around it ends, "+
						"so the gradient cannot run that loop again; keep the value in a local variable")
				case !warned[line] && overwrites(write, accesses[read]):
					warned[line] = true
					warnings = append(warnings, ir.Report{Kind: ir.Warning, Site: write.Site, Parts: ir.Words(fmt.Sprintf("this overwrites a value that line %d read and "+
						"that the gradient needs, so the gradient may be wrong; write to another field", lineOf(read.Site).Line))})
				}
			}
		}
	})
	return warnings, failure
}

func lineOf(site *ir.Site) ir.Site {
	if site == nil {
		return ir.Site{}
	}
	return ir.Site{File: site.File, Line: site.Line}
}

// steeringValues returns what decides when a While ends.
func steeringValues(body *ir.Block) map[*ir.Instr]bool {
	var loops []*ir.Instr
	body.Walk(func(in *ir.Instr) {
		if in.Op == ir.While {
			loops = append(loops, in)
		}
	})
	return newSlicer(body).slice(loops...)
}

func listAccesses(body *ir.Block) (accesses map[*ir.Instr]*access, writes map[*ir.Component][]*access) {
	accesses, writes = map[*ir.Instr]*access{}, map[*ir.Component][]*access{}
	arounds := map[*ir.Instr][]enclosure{}
	index.NewFacts().Walk(body, func(in *ir.Instr, facts *index.Facts) {
		for k, block := range in.Blocks {
			around := append(slices.Clip(arounds[in]), enclosure{in, k})
			for _, inner := range block.Instrs {
				arounds[inner] = around
			}
		}
		if in.Buffer() == nil || in.Op == ir.Address {
			return
		}
		a := &access{Instr: in, position: len(accesses), around: arounds[in]}
		for _, subscript := range in.Args[:in.Buffer().Rank] {
			a.spans = append(a.spans, facts.Of(subscript))
		}
		accesses[in] = a
		for _, component := range in.Place().Components() {
			if in.Op != ir.Load {
				writes[component] = append(writes[component], a)
			}
		}
	})
	return accesses, writes
}

// shared returns the constructs around both accesses, and whether they are in different arms of the last.
func shared(a, b *access) (constructs []*ir.Instr, exclusive bool) {
	for k := 0; k < min(len(a.around), len(b.around)) && a.around[k].construct == b.around[k].construct && !exclusive; k++ {
		constructs, exclusive = append(constructs, a.around[k].construct), a.around[k].block != b.around[k].block
	}
	return constructs, exclusive
}

func sharesWhile(a, b *access) bool {
	constructs, _ := shared(a, b)
	return slices.ContainsFunc(constructs, func(in *ir.Instr) bool { return in.Op == ir.While })
}

// overwrites reports whether the indices show that a write hits an element after a read of it. Indices that it
// cannot compare draw no warning: they are usually time steps, or a permutation.
func overwrites(write, read *access) bool {
	constructs, exclusive := shared(read, write)
	// delay says how many iterations of each shared loop lie between the read and the write. It has the key nil if
	// an index is computed: that may be another in each iteration, so only one iteration can be judged.
	delay := map[*ir.Instr]int64{}
	for axis := range read.spans {
		x, y := read.spans[axis], write.spans[axis]
		if x.Hi < y.Lo || y.Hi < x.Lo || !matchAxis(read, write, axis, len(constructs), delay) {
			return false
		}
	}
	_, computed := delay[nil]
	for _, construct := range constructs {
		if computed {
			break
		}
		if construct.Op == ir.While {
			return !exclusive
		}
		for _, index := range construct.Body().Params {
			if iterations, fixed := delay[index]; !fixed {
				return !exclusive
			} else if iterations != 0 {
				return iterations > 0 && !exclusive && len(read.around) == len(constructs)
			}
		}
	}
	return !exclusive && write.position > read.position && !slices.ContainsFunc(slices.Collect(maps.Values(delay)), func(d int64) bool { return d != 0 })
}

// matchAxis reports whether two accesses can have one index on an axis, and adds to delay what that takes. Package
// depend cannot answer this: it proves that accesses of one loop are apart, and a warning needs evidence that they meet.
func matchAxis(read, write *access, axis, depth int, delay map[*ir.Instr]int64) bool {
	// The index of a loop around only one of them takes every value.
	split := func(a *access) (free, rest index.Form) {
		return index.Of(a.Args[axis]).Split(func(t index.Term) bool {
			return slices.ContainsFunc(a.around[depth:], func(e enclosure) bool {
				return slices.Contains(e.construct.Body().Params, t.Atoms[0]) && len(t.Atoms) == 1
			})
		})
	}
	freeRead, x := split(read)
	freeWrite, y := split(write)
	gap, step := x.Plus(y, -1), int64(0)
	for _, term := range slices.Concat(freeRead.Terms, freeWrite.Terms) {
		step = index.GCD(step, term.Factor)
	}
	if len(gap.Terms) > 0 || step != 0 && gap.Constant%step != 0 {
		return false
	}
	if step != 0 {
		gap.Constant = 0
	}
	for _, term := range x.Terms {
		atom := term.Atoms[0]
		if atom.Op != ir.Input || len(term.Atoms) > 1 {
			if !atom.Floating() || len(term.Atoms) > 1 {
				delay[nil] = 0
			}
			continue
		}
		iterations := gap.Constant / term.Factor
		if earlier, fixed := delay[atom]; gap.Constant%term.Factor != 0 || fixed && earlier != iterations {
			return false
		}
		delay[atom], gap.Constant = iterations, 0
	}
	return gap.Constant == 0
}
