// Package analysis answers questions about IR without changing it: what an index is made of, what values it can
// take, what a loop touches, whether its iterations meet, and how values differ between SIMD lanes.
package analysis

import (
	"slices"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// Term is a multiple of a value that is not itself a sum.
type Term struct {
	Atom   *ir.Instr
	Factor int64
}

// Affine is an i32 as a sum of terms and a constant. It is exact modulo 2^32.
type Affine struct {
	Terms    []Term
	Constant int64
}

// These keep the analysis linear in the size of an unrolled body; real indices are far smaller.
const (
	affineBudget = 48
	maxTerms     = 12
)

// AffineOf takes an i32 apart.
func AffineOf(v *ir.Instr) Affine {
	var form Affine
	budget := affineBudget
	form.accumulate(v, 1, &budget)
	return form
}

func (a *Affine) accumulate(v *ir.Instr, factor int64, budget *int) {
	*budget--
	switch {
	case v.Op == ir.Const:
		a.Constant = wrap32(a.Constant + factor*int64(v.Bits))
	case *budget < 0 || len(a.Terms) >= maxTerms || v.Type != types.I32:
		a.add(v, factor)
	case v.Op == ir.Add:
		a.accumulate(v.Args[0], factor, budget)
		a.accumulate(v.Args[1], factor, budget)
	case v.Op == ir.Sub:
		a.accumulate(v.Args[0], factor, budget)
		a.accumulate(v.Args[1], -factor, budget)
	case v.Op == ir.Neg:
		a.accumulate(v.Args[0], -factor, budget)
	case v.Op == ir.Mul && v.Args[1].Op == ir.Const:
		a.accumulate(v.Args[0], wrap32(factor*int64(v.Args[1].Bits)), budget)
	case v.Op == ir.Shl && v.Args[1].Op == ir.Const:
		a.accumulate(v.Args[0], wrap32(factor<<(v.Args[1].Bits&31)), budget)
	default:
		a.add(v, factor)
	}
}

func wrap32(v int64) int64 { return int64(int32(v)) }

// Same reports whether two values are one, taking equal constants and slots as the same.
func Same(a, b *ir.Instr) bool {
	return a == b || a.Floating() && a.Op == b.Op && a.Type == b.Type && a.Bits == b.Bits
}

func (a *Affine) add(atom *ir.Instr, factor int64) {
	k := slices.IndexFunc(a.Terms, func(t Term) bool { return Same(t.Atom, atom) })
	if k < 0 {
		k, a.Terms = len(a.Terms), append(a.Terms, Term{atom, 0})
	}
	if a.Terms[k].Factor = wrap32(a.Terms[k].Factor + factor); a.Terms[k].Factor == 0 {
		a.Terms = slices.Delete(a.Terms, k, k+1)
	}
}

// Plus returns a + factor*b.
func (a Affine) Plus(b Affine, factor int64) Affine {
	sum := Affine{slices.Clone(a.Terms), wrap32(a.Constant + factor*b.Constant)}
	for _, term := range b.Terms {
		sum.add(term.Atom, factor*term.Factor)
	}
	return sum
}

// Factor returns what an atom is multiplied by.
func (a Affine) Factor(atom *ir.Instr) int64 {
	for _, term := range a.Terms {
		if Same(term.Atom, atom) {
			return term.Factor
		}
	}
	return 0
}

// Split returns the terms that pass a test, and the other terms with the constant.
func (a Affine) Split(test func(Term) bool) (passed, rest Affine) {
	rest.Constant = a.Constant
	for _, term := range a.Terms {
		if test(term) {
			passed.Terms = append(passed.Terms, term)
		} else {
			rest.Terms = append(rest.Terms, term)
		}
	}
	return passed, rest
}

// Equals reports whether two forms are the same sum.
func (a Affine) Equals(b Affine) bool {
	difference := a.Plus(b, -1)
	return len(difference.Terms) == 0 && difference.Constant == 0
}

// Halves reports whether two values are k // n and k % n.
func Halves(quotient, remainder *ir.Instr) bool {
	return quotient.Op == ir.FloorDiv && remainder.Op == ir.Mod && slices.EqualFunc(quotient.Args, remainder.Args, Same)
}

// Rejoined puts k in the place of k // n * n + k % n, so that a loop which takes its index apart stays contiguous.
func (a Affine) Rejoined() Affine {
	for _, high := range a.Terms {
		for _, low := range a.Terms {
			if Halves(high.Atom, low.Atom) && low.Factor != 0 && high.Factor%low.Factor == 0 && low.Atom.Args[1].Is(high.Factor/low.Factor) {
				return a.Plus(Affine{Terms: []Term{high, low}}, -1).Plus(AffineOf(low.Atom.Args[0]), low.Factor).Rejoined()
			}
		}
	}
	return a
}

// Build emits the sum, with the constant last so that neighbouring indices share the rest.
func (a Affine) Build(b *ir.Builder) *ir.Instr {
	sum := ir.Int(types.I32, 0)
	for _, term := range a.Terms {
		sum = b.Op(ir.Add, sum, b.OpInt(ir.Mul, term.Atom, term.Factor))
	}
	return b.OpInt(ir.Add, sum, a.Constant)
}

// GCD returns the greatest common divisor of two numbers, which is not negative.
func GCD(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return max(a, -a)
}
