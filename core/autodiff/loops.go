package autodiff

import (
	"math"
	"slices"

	"github.com/taichi-go/taichi_go/core/depend"
	"github.com/taichi-go/taichi_go/core/index"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/layout"
	"github.com/taichi-go/taichi_go/core/types"
)

// findOrderedLoops returns the loops in which a derivative may flow from one iteration to another.
func (r *reverser) findOrderedLoops(k *ir.Kernel, body *ir.Block) map[*ir.Instr]bool {
	ordered := map[*ir.Instr]bool{}
	index.NewFacts().Walk(body, func(in *ir.Instr, facts *index.Facts) {
		if in.Op.IsLoop() {
			ordered[in] = in.Op == ir.While || endsEarly(in) || r.carriesVariables(in) || carriesElements(depend.Analyse(k, in, facts))
		}
	})
	return ordered
}

func carriesElements(nest *depend.Nest) bool {
	hasGradient := func(a *depend.Access) bool { return a.Buffer() != nil && a.Buffer().Grad != nil }
	return slices.ContainsFunc(nest.Classes, func(class *depend.Class) bool {
		return slices.ContainsFunc(class.Accesses, hasGradient) && nest.Judge(class) > depend.Commutative
	})
}

// recordLoop emits a loop's forward run and returns what emits its reverse. written are the variables from outside
// that it changes.
func (r *reverser) recordLoop(loop *ir.Instr, written []*ir.Var) func(*outlet) {
	bounds := r.copiesOf(loop.Args)
	if loop.Node() != nil {
		bounds = rowMajorBounds(loop.Node())
	}
	if r.ordered[loop] && (loop.Op == ir.While || !loop.Loop().Parallel || bounds == nil) {
		return r.recordOnTapes(loop, written)
	}
	r.replay(loop)
	return func(out *outlet) {
		body := func() {
			// No iteration reads these variables.
			r.declareAnew(written)
			r.reverse(loop.Body(), out)
		}
		if !r.ordered[loop] {
			r.Within(r.emitHeader(loop).Body(), body)
			return
		}
		// The scheduler will keep this loop's order as far as it kept the kernel's.
		r.For(*loop.Loop(), bounds, func(mirror *ir.Instr) {
			for axis, index := range loop.Body().Params {
				r.copies.Values[index] = r.mirrored(mirror, axis)
			}
			body()
		})
	}
}

func (r *reverser) declareAnew(vars []*ir.Var) {
	for _, v := range vars {
		r.copies.Vars[v] = r.declareTwin(v, "")
	}
}

// mirrored returns an index that falls through a loop's range as the loop's own rises.
func (r *reverser) mirrored(loop *ir.Instr, axis int) *ir.Instr {
	ends := r.OpInt(ir.Sub, r.Op(ir.Add, loop.Args[2*axis], loop.Args[2*axis+1]), 1)
	return r.Op(ir.Sub, ends, loop.Body().Params[axis])
}

// rowMajorBounds returns the bounds that visit a node's cells in the same order as a loop over it, or nil.
func rowMajorBounds(node *ir.SNode) (bounds []*ir.Instr) {
	byIndex := func(a, b layout.Digit) int { return a.Index - b.Index }
	if !node.Layout.IsDense() || !slices.IsSortedFunc(node.Layout.Digits(), byIndex) {
		return nil
	}
	for axis, extent := range node.Layout.Shape() {
		bounds = append(bounds, ir.I32(node.Origin(axis)), ir.I32(node.Origin(axis)+extent))
	}
	return bounds
}

// maxFixedTape is the most entries of a tape that are worth keeping among the local variables.
const maxFixedTape = 64

// tape holds a variable as it was at the start of each iteration.
type tape struct {
	of, entries *ir.Var
}

func (r *reverser) declareTape(loop *ir.Instr, v *ir.Var) tape {
	length := ir.Growing
	if trips, known := ir.Trips(loop); known && trips*int64(v.Len) <= maxFixedTape {
		length = max(2, int(trips)*v.Len)
	}
	return tape{v, r.Declare(v.Name+".tape", v.Type, length)}
}

func (r *reverser) placeOn(t tape, step *ir.Instr, entry []*ir.Instr) ir.Place {
	if entry != nil {
		step = r.Op(ir.Add, r.Op(ir.Mul, step, r.length(t.of)), entry[0])
	}
	return ir.Place{Var: t.entries, Index: []*ir.Instr{step}}
}

// recordOnTapes handles a loop whose iterations hand something on. Its reverse counts the iterations down, and
// starts each from what the tapes hold.
func (r *reverser) recordOnTapes(loop *ir.Instr, written []*ir.Var) func(*outlet) {
	counted, indices := loop.Op == ir.For && loop.Node() == nil, loop.Body().Params
	var tapes, cells []tape
	for _, v := range written {
		tapes = append(tapes, r.declareTape(loop, v))
	}
	begin := ir.I32(0)
	if counted {
		begin = r.copies.Value(loop.Args[0])
	} else {
		for range indices {
			cells = append(cells, r.declareTape(loop, &ir.Var{Name: "cell", Type: types.I32, Len: 1}))
		}
	}
	reached, run := r.Local("reached", begin), r.emitHeader(loop)
	if run.Loop() != nil {
		run.Loop().Parallel = false
	}
	r.Within(run.Body(), func() {
		position := r.OpInt(ir.Min, r.Load(reached), math.MaxInt32-1)
		if counted {
			position = run.Body().Params[0]
		}
		r.Store(reached, r.OpInt(ir.Add, position, 1))
		step := r.Op(ir.Sub, position, begin)
		for axis, t := range cells {
			r.Store(r.placeOn(t, step, nil), run.Body().Params[axis])
		}
		for _, t := range tapes {
			r.eachEntry(t.of, func(entry []*ir.Instr) {
				r.Store(r.placeOn(t, step, entry), r.Load(ir.Place{Var: r.copies.Vars[t.of], Index: entry}))
			})
		}
		r.replayAll(loop.Body())
	})
	end := r.Load(reached)
	if counted && !endsEarly(loop) {
		end = r.copies.Value(loop.Args[1])
	}
	return func(out *outlet) {
		if !counted {
			r.Assert(r.OpInt(ir.Ne, end, math.MaxInt32), ir.Failure, []ir.Part{{Text: "this loop is too long to be differentiated"}})
		}
		r.For(ir.Loop{}, []*ir.Instr{begin, end}, func(mirror *ir.Instr) {
			position := r.mirrored(mirror, 0)
			step := r.Op(ir.Sub, position, begin)
			if counted {
				r.copies.Values[indices[0]] = position
			}
			for axis, t := range cells {
				r.copies.Values[indices[axis]] = r.Load(r.placeOn(t, step, nil))
			}
			r.declareAnew(written)
			for _, t := range tapes {
				r.eachEntry(t.of, func(entry []*ir.Instr) {
					r.Store(ir.Place{Var: r.copies.Vars[t.of], Index: entry}, r.Load(r.placeOn(t, step, entry)))
				})
			}
			r.reverse(loop.Body(), out)
		})
	}
}
