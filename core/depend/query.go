package depend

import (
	"slices"

	"github.com/taichi-go/taichi_go/core/index"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// Kind is one of the four answers.
type Kind uint8

// The answers.
const (
	Never       Kind = iota // they do not meet, within an iteration or between two
	Directed                // they may meet, but only in Directions
	Conditional             // as Directed, but not between two iterations if the tests in Unless pass
	Unknown
)

// Direction is a set of signs.
type Direction uint8

// The signs. Accesses in the same iteration are always taken to meet, unless the answer is Never.
const (
	Earlier Direction = 1 << iota
	Later
)

// Answer says whether two accesses meet.
type Answer struct {
	Kind Kind
	// Directions says, for each index of the loop, whether it may be less or greater for the first access than for the
	// second when they meet.
	Directions []Direction
	Unless     []index.Relation // of values from outside the loop
	alongRow   Direction
}

// AlongRow returns the direction of the last index when the accesses meet while all the others are equal.
func (a Answer) AlongRow() Direction {
	if a.Kind == Unknown {
		return Earlier | Later
	}
	return a.alongRow
}

// Carried reports whether the accesses may meet in two different iterations.
func (a Answer) Carried() bool {
	return a.Kind == Unknown || slices.ContainsFunc(a.Directions, func(d Direction) bool { return d != 0 })
}

// Query says whether two accesses of one class meet.
//
// In a parallel loop it takes each index to be in range on its axis: a program that breaks that may race, but the
// guards keep it from crashing. A serial loop promises its order, so there an index may spill into another row.
func (n *Nest) Query(a, b *Access) Answer {
	if a.Called || b.Called {
		return Answer{Kind: Unknown}
	}
	return n.query(n.cellOf(a), n.cellOf(b))
}

func (n *Nest) query(a, b *cell) Answer {
	answer, known := n.answers[[2]*cell{a, b}]
	if known {
		return answer
	}
	if len(n.answers) > maxQueries {
		return Answer{Kind: Unknown}
	}
	if answer = n.compare(a, b); answer.Kind == Directed && answer.Carried() {
		for _, tests := range n.candidates(a, b) {
			assuming := func(c *cell) *cell { return &cell{place: c.place, facts: c.facts.Assuming(tests...), spread: c.spread} }
			if !n.compare(assuming(a), assuming(b)).Carried() {
				answer.Kind, answer.Unless = Conditional, tests
				break
			}
		}
	}
	n.answers[[2]*cell{a, b}] = answer
	return answer
}

func (n *Nest) compare(a, b *cell) Answer {
	if n.kernel.Variant.Overlap && a.place.Buffer != nil {
		// An array may overlap anything, itself included, but two fields still do not.
		x, y := a.place.Components(), b.place.Components()
		if x[0].Layout == nil || y[0].Layout == nil || x[0].Layout.IsQuantised() {
			return Answer{Kind: Unknown}
		}
		if !slices.ContainsFunc(x, func(c *ir.Component) bool { return slices.Contains(y, c) }) {
			return Answer{Kind: Never}
		}
	}
	if len(a.place.Index) != len(b.place.Index) {
		return Answer{Kind: Unknown}
	}
	n.describe(a)
	n.describe(b)
	differences := make([]index.Form, len(a.subscripts))
	for axis, form := range a.subscripts {
		differences[axis] = form.Plus(n.model.Twin(b.subscripts[axis]), -1)
	}
	meeting := a.system.And(b.system.Map(n.model.Twin), n.sameMemory(a.place, b.place, differences))
	if !meeting.Feasible() {
		return Answer{Kind: Never}
	}
	direction := func(s index.System, v *ir.Instr) (direction Direction) {
		first, second := index.Atom(v), n.model.Twin(index.Atom(v))
		if s.And(index.Ascending(first.Shifted(1), second)).Feasible() {
			direction |= Earlier
		}
		if s.And(index.Ascending(second.Shifted(1), first)).Feasible() {
			direction |= Later
		}
		return direction
	}
	answer, inRow := Answer{Kind: Directed}, index.System{}
	for axis, v := range n.loop.Body().Params {
		answer.Directions = append(answer.Directions, direction(meeting, v))
		answer.alongRow = answer.Directions[axis]
		if axis < len(n.loop.Body().Params)-1 && answer.alongRow != 0 {
			inRow = inRow.And(index.Equal(index.Atom(v), n.model.Twin(index.Atom(v))))
		} else if answer.alongRow != 0 && len(inRow.Zero) > 0 {
			answer.alongRow = direction(meeting.And(inRow), v)
		}
	}
	return answer
}

// sameMemory returns the system in which two places are one, given the differences of their subscripts.
func (n *Nest) sameMemory(a, b ir.Place, differences []index.Form) (s index.System) {
	if a.Buffer != nil {
		component, last := a.Components()[0], len(differences)-1
		if a.Buffer != b.Buffer || component.Layout.IsQuantised() {
			differences = differences[:last] // they number their components differently, or those share a word
		}
		if order, spills := spillOrder(component); spills && !n.loop.IsParallel() {
			_, extents := a.Bounds()
			var flat index.Form
			for k, axis := range order {
				extent := index.Of(n.kernel.Variant.Fixed(extents[axis]))
				if along := differences[axis]; k > 0 && k == len(order)-1 && len(extent.Terms) > 0 {
					// The rows are the same row, or the columns lie a whole row apart.
					s = s.And(index.Either(
						index.System{Zero: []index.Form{flat, along}}, index.Ascending(extent, along), index.Ascending(along, index.Form{}.Plus(extent, -1))))
				}
				flat, s = flat.Times(extent).Plus(differences[axis], 1), s.And(index.Ascending(index.Number(1), extent))
			}
			differences = append([]index.Form{flat}, differences[last:]...)
		}
	}
	for _, difference := range differences {
		s = s.And(n.model.Equate(difference))
	}
	return s
}

// spillOrder returns the axes from the slowest to the fastest, if an index past the end of one finds the next row.
func spillOrder(c *ir.Component) (order []int, spills bool) {
	if c.Layout != nil && c.Layout.IsQuantised() {
		return nil, false
	}
	if c.Layout != nil {
		order, spills = c.Layout.IndexOrder()
		return order, spills && c.Layout.IsDense()
	}
	for axis := range c.Storage.Rank {
		order = append(order, axis)
	}
	return order, true
}

// candidates lists tests that are cheap on entry to the loop, and that might keep two cells apart.
func (n *Nest) candidates(a, b *cell) (tests [][]index.Relation) {
	outside := func(v *ir.Instr) bool { return !n.Inside.Values[v] }
	for axis, x := range a.place.Index {
		// Two slabs, as in f[new, i] = f[old, i - 1].
		if y := b.place.Index[axis]; outside(x) && outside(y) && !ir.Same(x, y) {
			tests = append(tests, []index.Relation{{Op: ir.Ne, X: x, Y: y}})
		}
	}
	if n.loop.Op == ir.For && !n.loop.IsParallel() && len(n.loop.Args) == 2 && a.place.Buffer != nil && a.place.Buffer.Rank > 1 {
		// A walk along a row that does not spill into the next.
		_, extents := a.place.Bounds()
		last := a.place.Buffer.Rank - 1
		inRow := []index.Relation{{Op: ir.Le, X: ir.I32(0), Y: n.loop.Args[0]}, {Op: ir.Le, X: n.loop.Args[1], Y: extents[last]}}
		for _, column := range []*ir.Instr{a.place.Index[last], b.place.Index[last]} {
			if outside(column) {
				inRow = append(inRow, index.Relation{Op: ir.Le, X: ir.I32(0), Y: column})
			}
		}
		tests = append(tests, inRow)
	}
	for _, r := range a.facts.Relations() {
		// One colour of two, chosen by naming the other.
		colour, other := r.X, r.Y
		if outside(colour) {
			colour, other = other, colour
		}
		if limits := n.facts.Of(colour); r.Op == ir.Ne && other.Type == types.I32 && outside(other) && other.Op != ir.Const && limits.Hi == limits.Lo+1 {
			tests = append(tests, []index.Relation{{Op: ir.Le, X: ir.I32(limits.Lo), Y: other}, {Op: ir.Le, X: other, Y: ir.I32(limits.Hi)}})
		}
	}
	return tests
}

// Apart reports whether two lists of subscripts differ on some axis, when both are taken in the same iteration.
func Apart(a, b []*ir.Instr) bool {
	model := index.NewModel(map[*ir.Instr]bool{})
	point, same := model.At(index.NewFacts()), index.System{}
	for axis := range a {
		if gap, constant := index.Of(a[axis]).Gap(index.Of(b[axis])); constant && gap != 0 {
			return true
		}
		same = same.And(model.Equate(point.Trusted(a[axis]).Plus(point.Trusted(b[axis]), -1)))
	}
	return !point.And(same).Feasible()
}
