package depend

import (
	"slices"

	"github.com/taichi-go/taichi_go/core/index"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/layout"
)

// cell is where an access goes, and under which conditions. Accesses that are alike in both share one.
type cell struct {
	place ir.Place
	facts *index.Facts
	// spread, for the hull of a family, says what its members add to each subscript.
	spread []spread

	described  bool
	subscripts []index.Form
	system     index.System
}

type spread struct {
	index.Interval
	step int64
}

type cellKey struct {
	payload ir.Payload
	index   [layout.MaxAxes + 1]*ir.Instr
	facts   *index.Facts
}

func (n *Nest) cellOf(a *Access) *cell {
	if a.cell == nil {
		key := cellKey{payload: a.Aux, facts: a.facts}
		copy(key.index[:], a.Place().Index)
		if n.cells[key] == nil {
			n.cells[key] = &cell{place: a.Place(), facts: a.facts}
		}
		a.cell = n.cells[key]
	}
	return a.cell
}

func (n *Nest) describe(c *cell) {
	if c.described {
		return
	}
	point, ranges := n.model.At(c.facts), index.System{}
	for axis, v := range c.place.Index {
		form := point.Trusted(v)
		if c.spread != nil && c.spread[axis].step != 0 {
			shift := index.Form{}.Plus(n.model.Unknown(true), c.spread[axis].step)
			form = form.Plus(shift, 1)
			ranges = ranges.And(index.Ascending(index.Number(c.spread[axis].Lo), shift, index.Number(c.spread[axis].Hi)))
		}
		c.subscripts = append(c.subscripts, form)
	}
	for _, v := range n.loop.Body().Params {
		point.Trusted(v)
	}
	c.described, c.system = true, point.Conclude().And(ranges)
}

// family is cells whose subscripts are small constants apart.
type family struct {
	members []*cell
	forms   []index.Form // of the first
	spread  []spread
	hull    *cell
}

func (n *Nest) families(accesses []*Access) (families []*family) {
	seen := map[*cell]bool{}
	for _, a := range accesses {
		c := n.cellOf(a)
		if seen[c] {
			continue
		}
		seen[c] = true
		forms := make([]index.Form, len(c.place.Index))
		for axis, v := range c.place.Index {
			forms[axis] = index.Of(v)
		}
		if !slices.ContainsFunc(families, func(f *family) bool { return f.admits(c, forms) }) {
			families = append(families, &family{members: []*cell{c}, forms: forms, spread: make([]spread, len(forms))})
		}
		if len(families) > maxFamilies {
			return nil
		}
	}
	return families
}

func (f *family) admits(c *cell, forms []index.Form) bool {
	const farthest = 1 << 20
	near := func(x, y index.Form) bool {
		gap, constant := x.Gap(y)
		return constant && max(gap, -gap) < farthest
	}
	if c.place.Payload() != f.members[0].place.Payload() || !slices.EqualFunc(forms, f.forms, near) {
		return false
	}
	for axis, form := range forms {
		s, gap := &f.spread[axis], form.Constant-f.forms[axis].Constant
		s.Lo, s.Hi, s.step = min(s.Lo, gap), max(s.Hi, gap), index.GCD(s.step, gap)
	}
	f.members = append(f.members, c)
	return true
}

// hull returns a cell that may be any member's, under the conditions around the whole loop.
func (n *Nest) hull(f *family) *cell {
	if f.hull == nil {
		f.hull = &cell{place: f.members[0].place, facts: n.facts, spread: f.spread}
	}
	return f.hull
}
