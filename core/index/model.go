package index

import (
	"math"
	"slices"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// Model describes the values in a loop as integers that do not wrap, so that two iterations can be compared.
//
// It takes on trust that a subscript or a loop's bound with modest factors does not overflow, nor does a plain sum of
// indices and invariants. Anything else that may wrap, such as a hash, is an unknown of which only the range is known.
type Model struct {
	varying   map[*ir.Instr]bool // the loop's values, and the unknowns that were made up for them
	twins     map[*ir.Instr]*ir.Instr
	divisions []*division
}

// division names the two results of a division, however many instructions compute them.
type division struct {
	dividend, divisor   Form
	truncates           bool
	quotient, remainder Form
}

// Up to these a factor or a constant is modest: a loop of ordinary length cannot carry it round an i32.
const (
	modestFactor   = 1 << 21
	modestConstant = 1 << 28
)

// definitionBudget bounds how many atoms one point looks into.
const definitionBudget = 32

// NewModel returns the model of a loop that defines some values, and adds its own to them.
func NewModel(inside map[*ir.Instr]bool) *Model {
	return &Model{varying: inside, twins: map[*ir.Instr]*ir.Instr{}}
}

// Varies reports whether a term may differ between iterations.
func (m *Model) Varies(t Term) bool {
	return slices.ContainsFunc(t.Atoms, func(atom *ir.Instr) bool { return m.varying[atom] })
}

// Unknown makes up an integer.
func (m *Model) Unknown(varies bool) Form {
	v := &ir.Instr{Op: ir.Input, Type: types.I32}
	m.varying[v] = varies
	return Atom(v)
}

// Twin returns a form as it is in a second iteration.
func (m *Model) Twin(form Form) Form {
	twin := func(atom *ir.Instr) *ir.Instr {
		if !m.varying[atom] {
			return atom
		}
		if m.twins[atom] == nil {
			m.twins[atom] = m.Unknown(true).Terms[0].Atoms[0]
		}
		return m.twins[atom]
	}
	return Form{mapped(form.Terms, func(t Term) Term { return Term{mapped(t.Atoms, twin), t.Factor} }), form.Constant}
}

// Point is one execution of a place in the loop. Its System grows as it is asked about values.
type Point struct {
	System
	*Model
	facts   *Facts
	symbols map[*ir.Instr]Form
}

// At returns a point at which some facts hold.
func (m *Model) At(facts *Facts) *Point {
	return &Point{Model: m, facts: facts, symbols: map[*ir.Instr]Form{}}
}

// Conclude adds the conditions of the point's facts, once the values that matter most have been asked about.
func (p *Point) Conclude() System {
	for _, r := range p.facts.relations {
		if r.X.Type != types.I32 {
			continue
		}
		if zero, known := p.facts.Equation(r, p.value); known {
			p.Zero = append(p.Zero, zero)
		} else if x, y := p.facts.Of(r.X), p.facts.Of(r.Y); r.Op != ir.Ne || x.Lo <= y.Hi && y.Lo <= x.Hi {
			p.add(p.holds(r))
		}
	}
	return p.System
}

// Below reports whether 0 <= x < limit. Like a Model it takes on trust that neither has overflowed, so it must not
// decide a guard that keeps memory safe.
func (f *Facts) Below(x, limit *ir.Instr) bool {
	if position := f.Of(x); position.Within(0, f.Of(limit).Lo-1) {
		return true
	}
	p := NewModel(map[*ir.Instr]bool{}).At(f)
	position, end := p.Trusted(x), p.Trusted(limit)
	return !p.Conclude().And(Either(Ascending(position, Number(-1)), Ascending(end, position))).Feasible()
}

func (p *Point) holds(r Relation) System {
	x, y := p.value(r.X), p.value(r.Y)
	switch r.Op {
	case ir.Eq:
		return Equal(x, y)
	case ir.Le:
		return Ascending(x, y)
	case ir.Lt:
		return Ascending(x.Shifted(1), y)
	}
	return Either(Ascending(x.Shifted(1), y), Ascending(y.Shifted(1), x))
}

func (p *Point) fits(form Form) bool {
	return p.facts.OfForm(form).Within(math.MinInt32, math.MaxInt32)
}

func modest(form Form) bool {
	return abs(form.Constant) < modestConstant && !form.Has(func(t Term) bool { return abs(t.Factor) >= modestFactor })
}

// Trusted returns a subscript or a loop's bound.
func (p *Point) Trusted(v *ir.Instr) Form {
	if form := Of(v); modest(form) || p.fits(form) {
		return form.Map(p.symbol)
	}
	return p.symbol(v)
}

// value returns any i32.
func (p *Point) value(v *ir.Instr) Form {
	fromData := Uses(func(atom *ir.Instr) bool {
		return p.varying[atom] && atom.Op != ir.Input && !p.facts.Of(atom).Within(-modestConstant, modestConstant)
	})
	form := Of(v)
	if p.fits(form) || abs(form.Constant) < modestFactor && !form.Has(func(t Term) bool { return abs(t.Factor) > 1 || fromData(t) }) {
		return form.Map(p.symbol)
	}
	return p.symbol(v)
}

// symbol returns the unknown for a value that is not taken apart, and adds what is known of it.
func (p *Point) symbol(v *ir.Instr) Form {
	if known, ok := p.symbols[v]; ok {
		return known
	}
	self := Atom(v)
	if p.symbols[v] = self; len(p.symbols) <= definitionBudget && v.Type == types.I32 {
		self = p.define(v, self)
		p.symbols[v] = self
	}
	limits := p.facts.Of(v)
	if limits.Lo > math.MinInt32 {
		p.add(Ascending(Number(limits.Lo), self))
	}
	if limits.Hi < math.MaxInt32-1 {
		p.add(Ascending(self, Number(limits.Hi)))
	}
	return self
}

func (p *Point) define(v *ir.Instr, self Form) Form {
	d, divides := DivisionOf(v)
	switch c := p.facts.indices[v]; {
	case divides:
		return p.divide(d)
	case c.begin != nil:
		p.add(Ascending(p.Trusted(c.begin), self, p.Trusted(c.end).Shifted(-1)))
	case v.Op == ir.Min || v.Op == ir.Max:
		x, y := p.value(v.Args[0]), p.value(v.Args[1])
		if p.add(Either(Equal(self, x), Equal(self, y))); v.Op == ir.Min {
			p.add(Ascending(self, x).And(Ascending(self, y)))
		} else {
			p.add(Ascending(x, self).And(Ascending(y, self)))
		}
	case v.Op == ir.Select:
		var arms [2]System
		for k := range arms {
			arms[k] = Equal(self, p.value(v.Args[1+k]))
			for _, r := range RelationsOf(v.Args[0], k == 0) {
				if r.X.Type == types.I32 {
					arms[k].add(p.holds(r))
				}
			}
		}
		p.add(Either(arms[:]...))
	case v.Op == ir.Xor:
		// x ^ y is x + y - 2*(x & y).
		common := p.Unknown(p.varying[v])
		if v.Args[1].Is(1) {
			common = p.divide(Division{Dividend: v.Args[0], Divisor: ir.I32(2), Remainder: true})
		}
		p.add(Equal(self.Plus(common, 2), p.value(v.Args[0]).Plus(p.value(v.Args[1]), 1)))
	}
	return self
}

func (p *Point) divide(d Division) Form {
	dividend, survives := d.Residue()
	if survives {
		dividend = dividend.Map(p.symbol)
	} else {
		dividend = p.value(d.Dividend)
	}
	divisor, truncates := p.value(d.Divisor), d.Truncates && p.facts.Of(d.Dividend).Lo < 0 || d.Truncates && p.facts.Of(d.Divisor).Lo < 1
	k := slices.IndexFunc(p.divisions, func(other *division) bool {
		return other.truncates == truncates && other.dividend.Equals(dividend) && other.divisor.Equals(divisor)
	})
	if k < 0 {
		varies := dividend.Has(p.Varies) || divisor.Has(p.Varies)
		k, p.divisions = len(p.divisions), append(p.divisions, &division{dividend, divisor, truncates, p.Unknown(varies), p.Unknown(varies)})
	}
	q, r := p.divisions[k].quotient, p.divisions[k].remainder
	p.add(Equal(dividend, divisor.Times(q).Plus(r, 1)))
	least := Number(0)
	if truncates {
		least = Number(1).Plus(divisor, -1)
	}
	if inRange := Ascending(least, r, divisor.Shifted(-1)); p.facts.Of(d.Divisor).Lo >= 1 {
		p.add(inRange)
	} else {
		p.add(Either(inRange, Ascending(divisor, Number(0))))
	}
	if d.Remainder {
		return r
	}
	return q
}

// Equate returns the system in which a form is 0, with what follows from that for its products, which the solver
// cannot see by itself.
func (m *Model) Equate(form Form) System {
	s := System{Zero: []Form{form}}
	for _, d := range m.divisions {
		if len(d.divisor.Terms) > 0 && form.Factor(d.quotient.Terms[0].Atoms[0]) != 0 {
			s.Zero = append(s.Zero, form.Times(d.divisor))
		}
	}
	// Delinearisation (Maslov, 1992): if stride*rows + rest is 0, then both are, or rest is at least a stride long.
	var stride Form
	var lead Term
	for _, t := range form.Terms {
		moving := slices.DeleteFunc(slices.Clone(t.Atoms), func(atom *ir.Instr) bool { return !m.varying[atom] })
		fixed, _ := t.Over(moving...)
		if len(moving) == 1 && len(fixed.Atoms) > 0 && (lead.Atoms == nil || len(fixed.Atoms) < len(lead.Atoms)) {
			stride, lead = form.Over(Term{moving, 1}), fixed
		}
	}
	if lead.Atoms == nil || stride.Has(m.Varies) {
		return s
	}
	rows := form.Over(lead)
	rest, negated := form.Plus(stride.Times(rows), -1), Form{}.Plus(stride, -1)
	if len(rest.Terms) >= len(form.Terms) {
		return s
	}
	return s.And(Either(
		m.Equate(rows).And(System{Zero: []Form{rest}}),
		Ascending(stride, rest).And(Ascending(negated, rest)),
		Ascending(rest, stride).And(Ascending(rest, negated)),
	))
}
