package analysis

import (
	"slices"

	"github.com/taichi-go/taichi_go/core/ir"
)

// Verdict says how the iterations of a loop share one location.
type Verdict uint8

// The verdicts, from the best to the worst.
const (
	// Private: no iteration touches a cell that another writes.
	Private Verdict = iota
	// Commutative: they meet, but only in one kind of update whose old value is unused, or to store one constant.
	Commutative
	// LastWins: they meet only in one store, which each executes at most once.
	LastWins
	// Conflict: one may see what another did.
	Conflict
)

// Touch is one access in a loop.
type Touch struct {
	Instr    *ir.Instr
	Nested   bool // in an inner loop, or in a function
	Called   bool // in a function
	axes     []axisForm
	colour   *Colour
	maySpill bool // an index may run past its axis, into a neighbouring row
	exact    bool // axes describes the cell
}

// Dependence is what a loop's iterations share.
type Dependence struct {
	Locations []Location // those that are written, in the order of their first access
	Touches   map[Location][]*Touch

	loop     *ir.Instr
	inside   Inside
	aliasing Aliasing
	ranges   *Ranges
	uses     map[*ir.Instr]int
	bounds   map[*ir.Instr][2]*ir.Instr // of each index
	called   map[*ir.Function]bool
}

// FindDependence collects the accesses of a For to memory that outlives an iteration. Invariant values must have
// been hoisted out of it. ranges stands just before the loop.
func FindDependence(loop *ir.Instr, aliasing Aliasing, ranges *Ranges) *Dependence {
	d := &Dependence{
		Touches: map[Location][]*Touch{}, loop: loop, inside: InsideOf(loop), aliasing: aliasing, ranges: ranges,
		uses: Uses(loop.Body()), bounds: map[*ir.Instr][2]*ir.Instr{}, called: map[*ir.Function]bool{},
	}
	// Facts that only hold inside the loop must not outlast this walk.
	leave := ranges.Enter(&ir.Instr{}, 0)
	d.collect(loop, Touch{exact: true})
	leave()
	d.separateSums()
	d.Locations = slices.DeleteFunc(d.Locations, func(location Location) bool {
		return !slices.ContainsFunc(d.Touches[location], func(t *Touch) bool { return changes(t.Instr) })
	})
	return d
}

func changes(in *ir.Instr) bool {
	return in.Writes() || in.Op == ir.Activate || in.Op == ir.Deactivate || in.Op == ir.Append
}

func (d *Dependence) collect(construct *ir.Instr, context Touch) {
	if construct.Op == ir.For && construct.Node == nil {
		for axis, index := range construct.Body().Params {
			d.bounds[index] = [2]*ir.Instr(construct.Args[2*axis:])
		}
	}
	context.Nested = context.Nested || construct != d.loop && construct.Op.IsLoop()
	for k, b := range construct.Blocks {
		inner := context
		if construct.Op == ir.If && inner.colour == nil {
			inner.colour = ColourOf(construct.Args[0], k == 0, d.inside)
		}
		leave := d.ranges.Enter(construct, k)
		for _, in := range b.Instrs {
			d.record(in, inner)
			d.collect(in, inner)
		}
		leave()
	}
}

func (d *Dependence) record(in *ir.Instr, touch Touch) {
	if in.Op == ir.Call && !d.called[in.Callee] {
		d.called[in.Callee] = true
		for value, count := range Uses(in.Callee.Body) {
			d.uses[value] = count
		}
		in.Callee.Body.Walk(func(inner *ir.Instr) {
			// What a function does through a reference is covered by the Address that made it.
			if inner.Var == nil {
				d.record(inner, Touch{Nested: true, Called: true})
			}
		})
	}
	locations := append(d.aliasing.Touches(in), activityOf(in)...)
	if len(locations) == 0 || d.inside.Vars[in.Var] {
		return
	}
	touch.Instr = in
	if touch.exact = touch.exact && in.Op.Class() == ir.Memory; touch.exact {
		index := in.Place().Index
		if in.Buffer != nil {
			index = index[:in.Buffer.Rank]
		}
		for _, value := range index {
			touch.axes = append(touch.axes, d.axisFormOf(value))
		}
		touch.maySpill = d.maySpill(in)
	}
	for _, location := range locations {
		if d.Touches[location] == nil {
			d.Locations = append(d.Locations, location)
		}
		d.Touches[location] = append(d.Touches[location], &touch)
	}
}

// UpdateOf returns the one commutative update that every access to a location is, or Invalid. Subtraction counts
// as addition.
func (d *Dependence) UpdateOf(location Location) ir.Op {
	update := ir.Invalid
	for _, touch := range d.Touches[location] {
		op := touch.Instr.Update
		if op == ir.Sub {
			op = ir.Add
		}
		if touch.Instr.Op != ir.Atomic || d.uses[touch.Instr] > 0 || update != ir.Invalid && op != update {
			return ir.Invalid
		}
		update = op
	}
	return update
}

// Judge decides how the iterations share a location.
func (d *Dependence) Judge(location Location) Verdict {
	touches := d.Touches[location]
	first := touches[0].Instr
	storesOneConstant := !slices.ContainsFunc(touches, func(t *Touch) bool {
		return t.Instr.Op != ir.Store || !t.Instr.Value().Floating() || !Same(t.Instr.Value(), first.Value())
	})
	switch {
	case IsActivity(location):
		return judgeActivity(touches)
	case d.apart(touches):
		return Private
	case d.UpdateOf(location) != ir.Invalid || storesOneConstant:
		return Commutative
	case len(touches) == 1 && first.Op == ir.Store && !touches[0].Nested:
		return LastWins
	}
	return Conflict
}

// maxPairs bounds the work on an unrolled body; beyond it the loop is taken to conflict.
const maxPairs = 1 << 20

func (d *Dependence) apart(touches []*Touch) bool {
	var distinct []*Touch
	for _, touch := range touches {
		if len(distinct)*len(touches) > maxPairs {
			return false
		}
		if !slices.ContainsFunc(distinct, touch.sameCell) {
			distinct = append(distinct, touch)
		}
	}
	for _, a := range distinct {
		if changes(a.Instr) && slices.ContainsFunc(distinct, func(b *Touch) bool { return d.mayMeet(a, b) }) {
			return false
		}
	}
	return true
}

func (t *Touch) sameCell(other *Touch) bool {
	a, b := t.Instr, other.Instr
	return t.exact && other.exact && t.maySpill == other.maySpill && t.colour == other.colour && a.Buffer == b.Buffer && changes(a) == changes(b) &&
		slices.EqualFunc(a.Place().Index, b.Place().Index, Same) &&
		slices.EqualFunc(t.axes, other.axes, func(x, y axisForm) bool { return x.span == y.span && x.local == y.local })
}
