package dense

import (
	"math"
	"slices"

	"github.com/taichi-go/taichi_go/core/index"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// demands collects the ranges that values must keep to in the usual version of a body, and makes one test of them that
// can stand in front of it. As in Halide's bounds inference, an inner loop counts by the two ends of its range.
type demands struct {
	facts    *index.Facts
	inLoop   map[*ir.Instr]bool      // the values that are not invariant
	inUsual  map[*ir.Instr]bool      // those of them that the usual version defines
	settled  map[*ir.Instr]bool      // those of them that could be computed in front of it
	counters map[*ir.Instr]*ir.Instr // the loop of each inner index that has invariant bounds
	list     []*demand
	passing  []*ir.Instr // invariant conditions
}

// limit is times*value + plus, which does not wrap.
type limit struct {
	value       *ir.Instr
	times, plus int64
}

func fixed(number int64) limit { return limit{ir.I32(0), 0, number} }

func (l limit) known() (int64, bool) {
	value, constant := l.value.IntValue()
	return l.times*value + l.plus, constant || l.times == 0
}

func (l limit) build(b *ir.Builder) *ir.Instr {
	return b.OpInt(ir.Add, b.OpInt(ir.Mul, b.Cast(l.value, types.I64), l.times), l.plus)
}

// demand says that base + rest lies from lo to hi. The base is the same throughout the usual version, and the rest is
// made of invariants and inner indices.
type demand struct {
	base, rest index.Form
	lo, hi     limit
}

// Up to these, no sum of the ends of a few ranges can overflow 64 bits.
const (
	mostFactor        = 1 << 20
	mostScaledIndices = 1
)

// require demands that an i32 lie from lo to hi, and reports whether that can be tested.
func (d *demands) require(x *ir.Instr, lo, hi limit) bool {
	if d.holds(x, lo, hi) {
		return true
	}
	form, scaled := index.Of(x), 0
	counting, others := form.Split(index.Uses(func(atom *ir.Instr) bool { return d.counters[atom] != nil }))
	for _, t := range counting.Terms {
		coefficient, _ := t.Over(d.counterOf(t))
		if len(coefficient.Atoms) > 0 {
			scaled++
		}
		if max(t.Factor, -t.Factor) > mostFactor || scaled > mostScaledIndices || index.Uses(d.changes)(coefficient) {
			return false
		}
	}
	if others.Has(index.Uses(func(atom *ir.Instr) bool { return d.inUsual[atom] && !d.settled[atom] })) {
		return false
	}
	base, rest := others.Split(index.Uses(d.changes))
	rest.Constant, lo.plus, hi.plus = 0, lo.plus-form.Constant, hi.plus-form.Constant
	d.add(&demand{base, rest.Plus(counting, 1), lo, hi})
	return true
}

func (d *demands) holds(x *ir.Instr, lo, hi limit) bool {
	least, knownLeast := lo.known()
	most, knownMost := hi.known()
	return knownLeast && knownMost && d.facts.Of(x).Within(least, most)
}

func (d *demands) changes(v *ir.Instr) bool { return d.inLoop[v] }

func (d *demands) counterOf(t index.Term) *ir.Instr {
	if at := slices.IndexFunc(t.Atoms, func(atom *ir.Instr) bool { return d.counters[atom] != nil }); at >= 0 {
		return t.Atoms[at]
	}
	return nil
}

func (d *demands) add(wanted *demand) {
	alike := func(x, y limit) bool { return x.times == y.times && ir.Same(x.value, y.value) }
	for _, other := range d.list {
		if alike(other.lo, wanted.lo) && alike(other.hi, wanted.hi) && other.base.Equals(wanted.base) && other.rest.Equals(wanted.rest) {
			other.lo.plus, other.hi.plus = max(other.lo.plus, wanted.lo.plus), min(other.hi.plus, wanted.hi.plus)
			return
		}
	}
	d.list = append(d.list, wanted)
}

// span is the range in which one base meets every demand on it, as invariants.
type span struct {
	base        index.Form
	first, more *ir.Instr // the least i32, and how many follow it as a u32
}

// solve emits the spans, and the condition that none is empty. It needs no value of the loop.
func (d *demands) solve(b *ir.Builder) (spans []span, possible *ir.Instr) {
	var los, his []*ir.Instr
	for _, wanted := range d.list {
		at := slices.IndexFunc(spans, func(s span) bool { return s.base.Equals(wanted.base) })
		if at < 0 {
			at, spans = len(spans), append(spans, span{base: wanted.base})
			los, his = append(los, ir.Int(types.I64, math.MinInt32)), append(his, ir.Int(types.I64, math.MaxInt32))
		}
		least, most, runs := d.ends(b, wanted.rest)
		los[at] = b.Op(ir.Select, runs, b.Op(ir.Max, los[at], b.Op(ir.Sub, wanted.lo.build(b), least)), los[at])
		his[at] = b.Op(ir.Select, runs, b.Op(ir.Min, his[at], b.Op(ir.Sub, wanted.hi.build(b), most)), his[at])
	}
	possible = ir.Bool(true)
	for at := range spans {
		if dividend, divisor := d.quotient(spans[at].base); divisor > 0 {
			// Unlike the quotient, the dividend may be linear in the lane.
			spans[at].base, los[at] = index.Of(dividend), b.OpInt(ir.Mul, b.OpInt(ir.Max, los[at], 0), divisor)
			his[at] = b.OpInt(ir.Min, b.OpInt(ir.Add, b.OpInt(ir.Mul, his[at], divisor), divisor-1), math.MaxInt32)
		}
		possible = b.Op(ir.And, possible, b.Op(ir.Le, los[at], his[at]))
		spans[at].first, spans[at].more = b.Cast(los[at], types.I32), b.Cast(b.Op(ir.Sub, his[at], los[at]), types.U32)
	}
	for _, condition := range d.passing {
		possible = b.Op(ir.And, possible, condition)
	}
	return spans, possible
}

// quotient returns what a form divides, if it is just the quotient of a value that is not negative by a constant.
func (d *demands) quotient(form index.Form) (dividend *ir.Instr, divisor int64) {
	if len(form.Terms) != 1 || form.Constant != 0 || form.Terms[0].Factor != 1 || len(form.Terms[0].Atoms) != 1 {
		return nil, 0
	}
	division, divides := index.DivisionOf(form.Terms[0].Atoms[0])
	if !divides || division.Remainder || division.Dividend.Type != types.I32 || d.facts.Of(division.Dividend).Lo < 0 {
		return nil, 0
	}
	if divisor, constant := division.Divisor.IntValue(); constant && divisor <= mostFactor {
		return division.Dividend, divisor
	}
	return nil, 0
}

// ends bounds a sum of invariants and inner indices, and says whether their loops run at all. Each invariant is taken as
// wrapped, which an i32 cannot tell.
func (d *demands) ends(b *ir.Builder, form index.Form) (least, most, runs *ir.Instr) {
	wide := func(f index.Form) *ir.Instr { return b.Cast(f.Build(b), types.I64) }
	counting, invariant := form.Split(func(t index.Term) bool { return d.counterOf(t) != nil })
	least = wide(invariant)
	most, runs = least, ir.Bool(true)
	for _, t := range counting.Terms {
		counter := d.counterOf(t)
		loop, step := d.counters[counter], wide(index.Form{Terms: []index.Term{t}}.Over(index.Atom(counter).Terms[0]))
		first := b.Op(ir.Mul, b.Cast(loop.Args[0], types.I64), step)
		last := b.Op(ir.Mul, b.OpInt(ir.Sub, b.Cast(loop.Args[1], types.I64), 1), step)
		least, most = b.Op(ir.Add, least, b.Op(ir.Min, first, last)), b.Op(ir.Add, most, b.Op(ir.Max, first, last))
		runs = b.Op(ir.And, runs, b.Op(ir.Lt, loop.Args[0], loop.Args[1]))
	}
	return least, most, runs
}

// test emits whether each base lies in its span. The invariants come first, and then what is the same in all lanes.
func (d *demands) test(b *ir.Builder, condition *ir.Instr, spans []span, varying map[*ir.Instr]bool) *ir.Instr {
	early := ir.NewCloner()
	var compute func(v *ir.Instr) *ir.Instr
	compute = func(v *ir.Instr) *ir.Instr {
		if d.inUsual[v] && early.Values[v] == nil {
			for _, arg := range v.Args {
				compute(arg)
			}
			early.Values[v] = b.Emit(early.Instr(v))
		}
		return early.Value(v)
	}
	rank := func(s span) int {
		return min(1, len(s.base.Terms)) + int(number(s.base.Has(index.Uses(func(atom *ir.Instr) bool { return varying[atom] }))))
	}
	for _, s := range slices.SortedStableFunc(slices.Values(spans), func(x, y span) int { return rank(x) - rank(y) }) {
		base := s.base.Map(func(atom *ir.Instr) index.Form { return index.Atom(compute(atom)) }).Build(b)
		condition = b.Op(ir.And, condition, b.Op(ir.Le, b.Cast(b.Op(ir.Sub, base, s.first), types.U32), s.more))
	}
	return condition
}
