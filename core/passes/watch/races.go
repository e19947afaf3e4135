package watch

import (
	"slices"

	"github.com/taichi-go/taichi_go/core/depend"
	"github.com/taichi-go/taichi_go/core/index"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/passes/loop"
	"github.com/taichi-go/taichi_go/core/types"
)

// CheckRaces makes a kernel fail when two iterations of a parallel loop touch one cell, and one of them stores to it.
// A loop in which the dependence query rules that out stays as it is. Any other runs in order on one lane, and tells
// the runtime of each access in doubt, so what is found does not depend on luck. It needs random numbers lowered,
// variables promoted and loops labelled.
func CheckRaces(k *ir.Kernel) {
	if !k.Options.CheckRaces || k.Options.Autodiff.HasAdjoints() {
		return
	}
	var at index.Cursor
	watched := 0
	at.Rewrite(k.Body, ir.NewRewriter(func(r *ir.Rewriter, in *ir.Instr) *ir.Instr {
		if !in.IsParallel() {
			return r.Keep(in)
		}
		r.Detached(in)
		if doubted := accessesInDoubt(k, in, at.Facts); len(doubted) > 0 {
			watched++
			w := &raceWatcher{loop: in, number: ir.I32(int64(watched)), doubted: doubted, spaces: map[depend.Location]int64{}}
			w.instrument(&r.Builder)
		}
		return r.Emit(in)
	}))
}

func accessesInDoubt(k *ir.Kernel, parallel *ir.Instr, facts *index.Facts) map[*ir.Instr]bool {
	nest, doubted := depend.Analyse(k, parallel, facts), map[*ir.Instr]bool{}
	for _, class := range nest.Classes {
		stores := slices.ContainsFunc(class.Accesses, func(a *depend.Access) bool { return a.Op == ir.Store })
		if !stores || class.Gates || nest.Judge(class) == depend.Private {
			continue
		}
		for _, a := range class.Accesses {
			if a.Called && a.Op == ir.Store {
				warn(k, a.Site, "check_races does not see the accesses of a recursive or very large ti.real_func, such as this one")
			} else if !a.Called && a.Op != ir.Address {
				doubted[a.Instr] = true
			}
		}
	}
	if len(doubted) > 0 && parallel.Body().Contains((*ir.Instr).Synchronises) {
		warn(k, parallel.Site, "check_races does not check this loop, since it cannot tell what a lock protects")
		return nil
	}
	return doubted
}

// raceWatcher instruments one loop.
type raceWatcher struct {
	loop, number *ir.Instr
	doubted      map[*ir.Instr]bool
	spaces       map[depend.Location]int64
	deeds        []string // what each access does and where, by its number

	label     sentence
	iteration *ir.Instr // counted from 0
	history   *ir.Var   // the values of the label in each iteration so far
}

var verbs = map[ir.Op]string{ir.Load: "reads it", ir.Store: "writes it", ir.Atomic: "updates it"}

func deedOf(in *ir.Instr) string { return verbs[in.Op] + in.Site.At() }

func (w *raceWatcher) instrument(before *ir.Builder) {
	body := w.loop.Body()
	body.Walk(func(in *ir.Instr) {
		if w.doubted[in] && !slices.Contains(w.deeds, deedOf(in)) {
			w.deeds = append(w.deeds, deedOf(in))
		}
	})
	count := before.Local("iterations", ir.I32(0))
	w.history = before.Declare("indices", types.I32, ir.Growing)
	if !slices.ContainsFunc(body.Instrs, func(in *ir.Instr) bool { return labels(in, w.loop) }) {
		body.Prepend(w.loop.Site, func(b *ir.Builder) {
			s := joined("", words("("), numbers(", ", body.Params), words(")"))
			b.Label(s.parts, s.values...)
		})
	}
	ir.NewRewriter(func(r *ir.Rewriter, in *ir.Instr) *ir.Instr {
		if labels(in, w.loop) {
			w.label, w.iteration = sentenceOf(in), r.Load(count)
			r.Store(count, r.OpInt(ir.Add, w.iteration, 1))
			for k, value := range in.Args {
				r.Store(w.entry(&r.Builder, w.iteration, k), value)
			}
		} else if w.doubted[in] {
			w.touch(&r.Builder, in)
		}
		return r.Keep(in)
	}).Rewrite(body)
	w.loop.Loop().Parallel = false
	if w.loop.Node() == nil {
		loop.Nest(w.loop)
	}
}

func (w *raceWatcher) entry(b *ir.Builder, iteration *ir.Instr, k int) ir.Place {
	at := b.OpInt(ir.Add, b.OpInt(ir.Mul, iteration, int64(len(w.label.values))), int64(k))
	return ir.Place{Var: w.history, Index: []*ir.Instr{at}}
}

func (w *raceWatcher) touch(b *ir.Builder, in *ir.Instr) {
	place, inside, flat := in.Place(), ir.Bool(true), ir.Int(types.I64, 0)
	origins, extents := place.Bounds()
	for axis, extent := range extents {
		position := b.OpInt(ir.Sub, place.Index[axis], origins[axis])
		inside = both(b, inside, b.Below(position, extent))
		if place.Var != nil || axis < place.Buffer.Rank {
			flat = b.Op(ir.Add, b.Op(ir.Mul, flat, b.Cast(extent, types.I64)), b.Cast(position, types.I64))
		}
	}
	b.If(inside, func() {
		space := ir.I32(0)
		if place.Buffer != nil && place.Components()[0].Layout == nil {
			flat = b.Cast(b.Address(place), types.I64) // arrays may overlap
		} else {
			space = w.space(b, place)
		}
		access, stores := ir.I32(int64(slices.Index(w.deeds, deedOf(in)))), b.Cast(ir.Bool(in.Op == ir.Store), types.I32)
		touch := b.Emit(&ir.Instr{Op: ir.Touch, Args: []*ir.Instr{w.number, space, flat, w.iteration, access, stores}})
		result := func(k uint64) *ir.Instr {
			return b.Emit(&ir.Instr{Op: ir.Result, Type: types.I32, Bits: k, Args: []*ir.Instr{touch}})
		}
		rival := result(0)
		b.If(b.Op(ir.Le, ir.I32(0), rival), func() { w.report(b, in, rival, result(1)) }, nil).Flags |= ir.Rare
	}, nil)
}

// space numbers the variable, or the component of a field, that a place is in.
func (w *raceWatcher) space(b *ir.Builder, place ir.Place) *ir.Instr {
	number := func(location depend.Location) *ir.Instr {
		if w.spaces[location] == 0 {
			w.spaces[location] = int64(len(w.spaces)) + 1
		}
		return ir.I32(w.spaces[location])
	}
	if place.Var != nil {
		return number(place.Var)
	}
	components := place.Components()
	space := number(components[0])
	for k, c := range components[1:] {
		space = b.Op(ir.Select, b.OpInt(ir.Eq, place.Index[place.Buffer.Rank], int64(k+1)), number(c), space)
	}
	return space
}

func (w *raceWatcher) report(b *ir.Builder, in, rival, access *ir.Instr) {
	earlier := sentence{parts: w.label.parts}
	for k := range w.label.values {
		earlier.values = append(earlier.values, b.Load(w.entry(b, rival, k)))
	}
	fail(b, ir.Bool(true), ir.Failure, joined("",
		words("Two iterations of the parallel loop"+w.loop.Site.At()+" race for "), cell(in.Place()), words(": "),
		earlier, words(" "), sentence{[]ir.Part{{Type: types.I32, Choices: w.deeds}}, []*ir.Instr{access}},
		words(", and "), w.label, words(" "+deedOf(in)+".\nGive each iteration cells of its own, update the cell with += "+
			"or a ti.atomic function, or put ti.loop_config(serialize=True) before the loop.")))
}
