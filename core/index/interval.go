package index

import (
	"math"
	"math/bits"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// Interval is the integers from Lo to Hi, both included.
type Interval struct{ Lo, Hi int64 }

// Within reports whether every member lies from lo to hi.
func (i Interval) Within(lo, hi int64) bool { return i.Lo >= lo && i.Hi <= hi }

func (i Interval) meet(j Interval) Interval { return Interval{max(i.Lo, j.Lo), min(i.Hi, j.Hi)} }
func (i Interval) join(j Interval) Interval { return Interval{min(i.Lo, j.Lo), max(i.Hi, j.Hi)} }

// without takes a single value off either end.
func (i Interval) without(j Interval) Interval {
	switch j {
	case Interval{i.Lo, i.Lo}:
		i.Lo++
	case Interval{i.Hi, i.Hi}:
		i.Hi--
	}
	return i
}

func (i Interval) times(j Interval) Interval {
	if !i.Within(-1<<31, 1<<31) || !j.Within(-1<<31, 1<<31) {
		return unbounded
	}
	w, x, y, z := i.Lo*j.Lo, i.Lo*j.Hi, i.Hi*j.Lo, i.Hi*j.Hi
	return Interval{min(w, x, y, z), max(w, x, y, z)}
}

// unbounded stands for any value of a type that is too wide to follow.
var unbounded = Interval{math.MinInt64, math.MaxInt64}

func wholeType(t types.Type) Interval {
	switch {
	case !t.IsInt() || t.Bits() > 32:
		return unbounded
	case t.IsSigned():
		return Interval{-1 << (t.Bits() - 1), 1<<(t.Bits()-1) - 1}
	}
	return Interval{0, 1<<t.Bits() - 1}
}

// These bound the work for one question, whatever the size of the kernel.
const (
	maxRangeDepth = 16
	rangeFuel     = 120
)

// Of bounds a value, wrapped as it is.
func (f *Facts) Of(v *ir.Instr) Interval {
	limits := wholeType(v.Type)
	if limits == unbounded {
		return limits
	}
	if v.Op == ir.Const {
		return Interval{int64(v.Bits), int64(v.Bits)}
	}
	if known, ok := f.memo[v]; ok {
		return known
	}
	if f.depth == 0 {
		f.fuel = rangeFuel
	}
	narrow := func(to Interval) {
		if both := limits.meet(to); both.Lo <= both.Hi {
			limits = both
		}
	}
	if c, counts := f.indices[v]; counts {
		narrow(c.Interval)
	} else if f.fuel--; f.fuel > 0 && f.depth < maxRangeDepth && v.Op.Pure() {
		f.depth++
		// A result that leaves the type wraps, and then may be anything.
		if computed := f.compute(v); computed.Within(limits.Lo, limits.Hi) {
			narrow(computed)
		}
		f.depth--
	}
	for _, b := range f.bounds {
		if ir.Same(b.value, v) {
			narrow(b.Interval)
		}
	}
	if f.memo == nil {
		f.memo = map[*ir.Instr]Interval{}
	}
	f.memo[v] = limits
	return limits
}

// OfForm bounds a form as if nothing wrapped.
func (f *Facts) OfForm(form Form) Interval {
	sum := Interval{form.Constant, form.Constant}
	for _, t := range form.Terms {
		product := Interval{t.Factor, t.Factor}
		for _, atom := range t.Atoms {
			product = product.times(f.Of(atom))
		}
		if !product.Within(-1<<56, 1<<56) {
			return unbounded
		}
		sum = Interval{sum.Lo + product.Lo, sum.Hi + product.Hi}
	}
	return sum
}

func (f *Facts) compute(v *ir.Instr) Interval {
	if d, divides := DivisionOf(v); divides {
		return d.bounds(f.Of(d.Dividend), f.Of(d.Divisor))
	}
	switch {
	case v.Op == ir.Select:
		// Bounding each arm under its own side of the condition sees through a clamp written with if.
		return f.Assuming(RelationsOf(v.Args[0], true)...).Of(v.Args[1]).join(f.Assuming(RelationsOf(v.Args[0], false)...).Of(v.Args[2]))
	case v.Op.Class() == ir.Comparison || v.Op == ir.Cast && v.Type == types.U1:
		return unbounded
	}
	a, b := f.Of(v.Args[0]), f.Of(v.Args[len(v.Args)-1])
	switch op := v.Op; {
	case op == ir.Cast || op == ir.Within:
		return a
	case op == ir.Neg:
		return Interval{-a.Hi, -a.Lo}
	case op == ir.Abs:
		return Interval{max(0, a.Lo, -a.Hi), max(a.Hi, -a.Lo)}
	case op == ir.Add:
		return Interval{a.Lo + b.Lo, a.Hi + b.Hi}
	case op == ir.Sub:
		return Interval{a.Lo - b.Hi, a.Hi - b.Lo}
	case op == ir.Mul:
		return a.times(b)
	case op == ir.Min:
		return Interval{min(a.Lo, b.Lo), min(a.Hi, b.Hi)}
	case op == ir.Max:
		return Interval{max(a.Lo, b.Lo), max(a.Hi, b.Hi)}
	case op == ir.Shl && b.Lo == b.Hi:
		power := int64(1) << (b.Lo & int64(v.Type.Bits()-1))
		return a.times(Interval{power, power})
	case op == ir.Shr && b.Lo == b.Hi:
		count := b.Lo & int64(v.Type.Bits()-1)
		return Interval{a.Lo >> count, a.Hi >> count}
	case op == ir.And && b.Lo >= 0:
		return Interval{0, b.Hi}
	case (op == ir.And || op == ir.Or || op == ir.Xor) && a.Lo >= 0 && b.Lo >= 0:
		return Interval{0, 1<<bits.Len64(uint64(a.Hi|b.Hi)) - 1}
	}
	return unbounded
}

func (d Division) bounds(a, b Interval) Interval {
	switch {
	case b.Lo < 1:
		return unbounded
	case d.Remainder && a.Lo >= 0:
		return Interval{0, min(a.Hi, b.Hi-1)}
	case d.Remainder && d.Truncates:
		return Interval{1 - b.Hi, b.Hi - 1}
	case d.Remainder:
		return Interval{0, b.Hi - 1}
	case a.Lo >= 0:
		return Interval{a.Lo / b.Hi, a.Hi / b.Lo}
	}
	return Interval{FloorDiv(a.Lo, b.Lo), max(0, a.Hi/b.Lo)}
}
