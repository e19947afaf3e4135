package autodiff

import (
	"fmt"
	"maps"
	"slices"

	"github.com/taichi-go/taichi_go/core/analysis"
	"github.com/taichi-go/taichi_go/core/ir"
)

// access is a use of a buffer in the source, and where it stands.
type access struct {
	*ir.Instr
	position int
	around   []enclosure // outermost first
	spans    []analysis.Interval
}

type enclosure struct {
	construct *ir.Instr
	block     int
}

// findLostValues looks at what the pruned gradient reads, for values that are no longer there when it runs.
func findLostValues(source, gradient *ir.Block, origins map[*ir.Instr]*ir.Instr) (warnings []Problem, failure *Problem) {
	accesses, writes := listAccesses(source)
	steering := steeringValues(gradient)
	warned := map[ir.Site]bool{}
	gradient.Walk(func(in *ir.Instr) {
		read := origins[in]
		switch {
		case read == nil || read.Op == ir.Address:
			return
		case read.Op != ir.Load:
			failure = &Problem{read.Site, "the gradient needs the value that this update returned, and cannot compute it " +
				"again; store it in a field in one kernel, and use it in another"}
			return
		}
		for _, component := range read.Place().Components() {
			for _, write := range writes[component] {
				switch line := lineOf(write.Site); {
				case steering[in] && sharesWhile(accesses[read], write) && !differ(read.Place().Index, write.Place().Index):
					failure = &Problem{write.Site, "this changes an element that decides when the while loop around it ends, " +
						"so the gradient cannot run that loop again; keep the value in a local variable"}
				case !warned[line] && overwrites(write, accesses[read]):
					warned[line] = true
					warnings = append(warnings, Problem{write.Site, fmt.Sprintf("this overwrites a value that line %d read and "+
						"that the gradient needs, so the gradient may be wrong; write to another field", lineOf(read.Site).Line)})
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
	ranges := analysis.NewRanges()
	var visit func(b *ir.Block, around []enclosure)
	visit = func(b *ir.Block, around []enclosure) {
		for _, in := range b.Instrs {
			for k, inner := range in.Blocks {
				leave := ranges.Enter(in, k)
				visit(inner, append(slices.Clip(around), enclosure{in, k}))
				leave()
			}
			if in.Buffer == nil || in.Op == ir.Address {
				continue
			}
			a := &access{Instr: in, position: len(accesses), around: around}
			for _, index := range in.Args[:in.Buffer.Rank] {
				a.spans = append(a.spans, ranges.Of(index))
			}
			accesses[in] = a
			for _, component := range in.Place().Components() {
				if in.Op != ir.Load {
					writes[component] = append(writes[component], a)
				}
			}
		}
	}
	visit(body, nil)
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

// matchAxis reports whether two accesses can have one index on an axis, and adds to delay what that takes.
func matchAxis(read, write *access, axis, depth int, delay map[*ir.Instr]int64) bool {
	// The index of a loop around only one of them takes every value.
	split := func(a *access) (free, rest analysis.Affine) {
		return analysis.AffineOf(a.Args[axis]).Split(func(t analysis.Term) bool {
			return slices.ContainsFunc(a.around[depth:], func(e enclosure) bool { return slices.Contains(e.construct.Body().Params, t.Atom) })
		})
	}
	freeRead, x := split(read)
	freeWrite, y := split(write)
	gap, step := x.Plus(y, -1), int64(0)
	for _, term := range slices.Concat(freeRead.Terms, freeWrite.Terms) {
		step = analysis.GCD(step, term.Factor)
	}
	if len(gap.Terms) > 0 || step != 0 && gap.Constant%step != 0 {
		return false
	}
	if step != 0 {
		gap.Constant = 0
	}
	for _, term := range x.Terms {
		if term.Atom.Op != ir.Input {
			if !term.Atom.Floating() {
				delay[nil] = 0
			}
			continue
		}
		iterations := gap.Constant / term.Factor
		if earlier, fixed := delay[term.Atom]; gap.Constant%term.Factor != 0 || fixed && earlier != iterations {
			return false
		}
		delay[term.Atom], gap.Constant = iterations, 0
	}
	return gap.Constant == 0
}
