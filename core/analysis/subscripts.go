package analysis

import (
	"math"
	"slices"

	"github.com/taichi-go/taichi_go/core/ir"
)

// This file proves that two accesses never reach one cell from different iterations. In a parallel loop it takes each
// index to be in range on its axis: a program that breaks that may race, but the guards keep it from crashing. A
// serial loop promises its order, so there the proof must hold for indices that spill into another row too.

// axisForm is one index of an access, as a sum of three parts.
type axisForm struct {
	whole     Affine
	invariant Affine   // the same in every iteration
	indices   Affine   // multiples of the loop's own indices
	rest      Affine   // the constant, and whatever else changes
	local     Interval // of rest
	span      Interval // of indices + rest
	limits    []Interval
}

func (d *Dependence) axisFormOf(value *ir.Instr) axisForm {
	form := axisForm{whole: AffineOf(value)}
	var varying Affine
	form.invariant, varying = form.whole.Split(func(t Term) bool { return !d.inside.Values[t.Atom] })
	form.indices, form.rest = varying.Split(func(t Term) bool { return slices.Contains(d.loop.Body().Params, t.Atom) })
	form.local, form.span = d.ranges.OfSum(form.rest), d.ranges.OfSum(varying)
	for _, term := range form.indices.Terms {
		form.limits = append(form.limits, d.ranges.OfSum(Affine{Terms: []Term{term}}))
	}
	return form
}

// mayMeet reports whether a in one iteration and b in another can be the same cell.
func (d *Dependence) mayMeet(a, b *Touch) bool {
	if !a.exact || !b.exact {
		return true
	}
	if d.aliasing.Overlap && a.Instr.Buffer != nil {
		x, y := a.Instr.Place().Components(), b.Instr.Place().Components()
		if x[0].Layout == nil || y[0].Layout == nil {
			return true
		}
		if !slices.ContainsFunc(x, func(c *ir.Component) bool { return slices.Contains(y, c) }) {
			return false
		}
	}
	if len(a.axes) != len(b.axes) || !d.loop.Loop.Parallel && (a.maySpill || b.maySpill) && !alongOneLine(a, b) {
		return true
	}
	// distance holds, for each index of the loop that is settled, its value for a minus its value for b.
	distance := map[*ir.Instr]int64{}
	indices := d.loop.Body().Params
	for _, index := range indices {
		if bounds, ok := d.bounds[index]; ok && AffineOf(bounds[1]).Plus(AffineOf(bounds[0]), -1).Equals(Affine{Constant: 1}) {
			distance[index] = 0
		}
	}
	d.settleHalves(a, b, distance)
	for range max(1, len(indices)) {
		for axis := range a.axes {
			if x, y := a.axes[axis], b.axes[axis]; x.invariant.Equals(y.invariant) {
				if disjoint(x, y) {
					return false
				}
				settle(x, y, distance)
				d.settleRowMajor(x, y, distance)
			}
		}
	}
	if a.colour != nil && a.colour == b.colour && d.coloursDiffer(a.colour, distance) {
		return false
	}
	return slices.ContainsFunc(indices, func(index *ir.Instr) bool {
		gap, settled := distance[index]
		return !settled || gap != 0
	})
}

func (d *Dependence) maySpill(in *ir.Instr) bool {
	if in.Buffer == nil || in.Buffer.Rank < 2 {
		return false
	}
	component := in.Place().Components()[0]
	if component.Layout == nil {
		return true
	}
	for axis, extent := range component.Layout.Shape() {
		if origin := component.Origin(axis); !d.ranges.Of(in.Args[axis]).Within(origin, origin+extent-1) {
			return component.Layout.IsDense()
		}
	}
	return false
}

// alongOneLine reports whether two accesses differ, from each other and between iterations, on one axis at most.
func alongOneLine(a, b *Touch) bool {
	moving := 0
	for axis, x := range a.axes {
		if len(x.indices.Terms)+len(x.rest.Terms) > 0 || !x.whole.Equals(b.axes[axis].whole) {
			moving++
		}
	}
	return moving <= 1
}

func disjoint(x, y axisForm) bool {
	step := int64(1) << 32
	exactStep := int64(0)
	for _, term := range slices.Concat(x.indices.Terms, x.rest.Terms, y.indices.Terms, y.rest.Terms) {
		step, exactStep = GCD(step, term.Factor), GCD(exactStep, term.Factor)
	}
	gap := x.rest.Constant - y.rest.Constant
	return gap%step != 0 || exactStep != 0 && gap%exactStep != 0 || x.span.Hi < y.span.Lo || y.span.Hi < x.span.Lo
}

// wrappingFactor is so large that a loop of ordinary length carries its multiples all the way round an i32.
const wrappingFactor = 1 << 21

// settle finds the distance of the unsettled index with the largest factor, if the other terms are too small to
// make up for a step of it.
func settle(x, y axisForm, distance map[*ir.Instr]int64) {
	const sane = 1 << 40
	if !x.indices.Equals(y.indices) || !x.local.Within(-sane, sane) || !y.local.Within(-sane, sane) {
		return
	}
	var lead Term
	for _, term := range x.indices.Terms {
		if _, settled := distance[term.Atom]; !settled && abs(term.Factor) > abs(lead.Factor) {
			lead = term
		}
	}
	// lead.Factor * distance must lie in need.
	need := Interval{y.local.Lo - x.local.Hi, y.local.Hi - x.local.Lo}
	for k, term := range x.indices.Terms {
		gap, settled := distance[term.Atom]
		mine, theirs := x.limits[k], y.limits[slices.Index(y.indices.Terms, term)]
		switch {
		case term == lead:
		case settled:
			need = Interval{need.Lo - term.Factor*gap, need.Hi - term.Factor*gap}
		case !mine.Within(-sane, sane) || !theirs.Within(-sane, sane):
			return
		default:
			need = Interval{need.Lo + theirs.Lo - mine.Hi, need.Hi + theirs.Hi - mine.Lo}
		}
	}
	switch step := abs(lead.Factor); {
	case lead.Atom == nil:
	case step >= wrappingFactor && !x.span.Within(math.MinInt32, math.MaxInt32):
	case need.Within(1-step, step-1):
		distance[lead.Atom] = 0
	case need.Lo == need.Hi && need.Lo%step == 0:
		distance[lead.Atom] = need.Lo / lead.Factor
	}
}

// settleHalves handles x[k // n, k % n], for an n that is a constant or an argument.
func (d *Dependence) settleHalves(a, b *Touch, distance map[*ir.Instr]int64) {
	var shared []*ir.Instr
	for axis, form := range a.axes {
		if len(form.whole.Terms) == 1 && form.whole.Terms[0].Factor == 1 && form.whole.Equals(b.axes[axis].whole) {
			shared = append(shared, form.whole.Terms[0].Atom)
		}
	}
	for _, quotient := range shared {
		if slices.ContainsFunc(shared, func(remainder *ir.Instr) bool { return Halves(quotient, remainder) }) &&
			quotient.Args[1].Floating() && slices.Contains(d.loop.Body().Params, quotient.Args[0]) {
			distance[quotient.Args[0]] = 0
		}
	}
}

// settleRowMajor handles i*n + j with j in range(n), for an n that is known only at run time.
func (d *Dependence) settleRowMajor(x, y axisForm, distance map[*ir.Instr]int64) {
	row, column := d.rowMajor(x)
	otherRow, otherColumn := d.rowMajor(y)
	if row == nil || row != otherRow || x.whole.Constant != y.whole.Constant {
		return
	}
	for _, factor := range row.Args {
		if slices.Contains(d.loop.Body().Params, factor) {
			distance[factor] = 0
		}
	}
	if column == otherColumn && slices.Contains(d.loop.Body().Params, column) {
		distance[column] = 0
	}
}

func (d *Dependence) rowMajor(form axisForm) (row, column *ir.Instr) {
	terms := slices.Concat(form.indices.Terms, form.rest.Terms)
	if len(terms) != 2 || terms[0].Factor != 1 || terms[1].Factor != 1 {
		return nil, nil
	}
	for k := range terms {
		row, column = terms[k].Atom, terms[1-k].Atom
		bounds, isIndex := d.bounds[column]
		if isIndex && row.Op == ir.Mul && bounds[0].Is(0) && !d.inside.Values[bounds[1]] &&
			(Same(row.Args[0], bounds[1]) || Same(row.Args[1], bounds[1])) {
			return row, column
		}
	}
	return nil, nil
}

func (d *Dependence) coloursDiffer(c *Colour, distance map[*ir.Instr]int64) bool {
	difference := int64(0)
	for _, term := range c.Sum.Terms {
		gap, settled := distance[term.Atom]
		if !settled && d.inside.Values[term.Atom] {
			return false
		}
		difference += term.Factor * gap
	}
	return difference%c.Modulus != 0
}

func abs(v int64) int64 { return max(v, -v) }
