package index

import (
	"github.com/taichi-go/taichi_go/core/ir"
)

// Division is a quotient or a remainder, which shifts and masks are too.
type Division struct {
	Dividend, Divisor *ir.Instr
	Remainder         bool
	Truncates         bool // toward zero, and not downward
}

// DivisionOf returns the division that an integer is, if it is one.
func DivisionOf(v *ir.Instr) (Division, bool) {
	if v.Op.Class() != ir.Binary || !v.Type.IsInt() {
		return Division{}, false
	}
	x, y := v.Args[0], v.Args[1]
	n, known := y.IntValue()
	switch {
	case v.Op == ir.FloorDiv || v.Op == ir.Mod || v.Op == ir.Div || v.Op == ir.Rem:
		return Division{x, y, v.Op == ir.Mod || v.Op == ir.Rem, v.Op == ir.Div || v.Op == ir.Rem}, true
	case v.Op == ir.Shr && known && n >= 0 && n < int64(min(31, v.Type.Bits())):
		return Division{Dividend: x, Divisor: ir.I32(1 << n)}, true
	case v.Op == ir.And && known && n > 0 && n < 1<<30 && n&(n+1) == 0:
		return Division{Dividend: x, Divisor: ir.I32(n + 1), Remainder: true}, true
	}
	return Division{}, false
}

// Residue returns a form that has the same remainder as the dividend, if the divisor is a power of two. Only such a
// remainder survives wrapping.
func (d Division) Residue() (Form, bool) {
	n, known := d.Divisor.IntValue()
	if !known || n < 2 || n&(n-1) != 0 || !d.Remainder || d.Truncates {
		return Form{}, false
	}
	return residue(d.Dividend, n, 3), true
}

func residue(v *ir.Instr, modulus int64, depth int) Form {
	return Of(v).Map(func(atom *ir.Instr) Form {
		inner, divides := DivisionOf(atom)
		switch {
		case depth == 0:
		case atom.Op == ir.Xor && modulus == 2:
			return residue(atom.Args[0], modulus, depth-1).Plus(residue(atom.Args[1], modulus, depth-1), 1)
		case divides && inner.Remainder && inner.Divisor.Op == ir.Const && int64(inner.Divisor.Bits)%modulus == 0:
			return residue(inner.Dividend, modulus, depth-1)
		}
		return Atom(atom)
	}).wrapped()
}

// rejoined puts k in the place of k // n * n + k % n, so that a loop which takes its index apart stays contiguous.
func (f Form) rejoined(budget *int) Form {
	for _, low := range f.Terms {
		remainder, divides := DivisionOf(low.Atoms[0])
		if !divides || !remainder.Remainder || len(low.Atoms) > 1 {
			continue
		}
		for _, high := range f.Terms {
			for _, atom := range high.Atoms {
				whole := remainder.completedBy(atom, budget)
				if whole == nil {
					continue
				}
				parts := Atom(atom).Times(normalise(remainder.Divisor, budget)).Plus(Atom(low.Atoms[0]), 1)
				if rest := f.Plus(parts, -low.Factor); len(rest.Terms) == len(f.Terms)-len(parts.Terms) {
					return rest.Plus(normalise(whole, budget), low.Factor).rejoined(budget)
				}
			}
		}
	}
	return f
}

// completedBy returns the value of which r is the remainder and an atom the quotient, or nil.
func (r Division) completedBy(atom *ir.Instr, budget *int) *ir.Instr {
	q, divides := DivisionOf(atom)
	if !divides || q.Remainder || q.Truncates != r.Truncates || *budget < 0 {
		return nil
	}
	same := func(x, y *ir.Instr) bool { return x == y || normalise(x, budget).Equals(normalise(y, budget)) }
	if same(q.Divisor, r.Divisor) && same(q.Dividend, r.Dividend) {
		return r.Dividend
	}
	m, known := r.Divisor.IntValue()
	if !known || m < 1 || q.Divisor.Op != ir.Const {
		return nil
	}
	nested := func(v *ir.Instr, remainder bool, other *ir.Instr) (divisor int64) {
		if d, ok := DivisionOf(v); ok && d.Remainder == remainder && d.Truncates == r.Truncates && d.Divisor.Op == ir.Const && same(d.Dividend, other) {
			return int64(d.Divisor.Bits)
		}
		return -1
	}
	// The middle digit of three is k // a % m beside k // (a*m), or k % (c*m) // m beside k % m.
	if a := nested(r.Dividend, false, q.Dividend); a > 0 && q.Divisor.Is(a*m) {
		return r.Dividend
	}
	if n := nested(q.Dividend, true, r.Dividend); n > 0 && n%m == 0 && q.Divisor.Is(m) {
		return q.Dividend
	}
	return nil
}
