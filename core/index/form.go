// Package index says what an index is made of and what values it can take. It changes no IR.
//
// Of brings an i32 to one normal form, however it was spelled. Facts hold what the loops and conditions around a
// place say, and bound values by interval arithmetic, as Halide's bounds inference does. A Model turns both into
// integer constraints, which System solves.
package index

import (
	"math"
	"slices"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// Term is a multiple of a product of atoms, which are values that are neither sums nor products.
type Term struct {
	Atoms  []*ir.Instr
	Factor int64
}

// Form is a polynomial. That of an i32 equals it modulo 2^32.
type Form struct {
	Terms    []Term
	Constant int64
}

// These keep the analysis linear in the size of an unrolled body; real indices are far smaller.
const (
	formBudget = 48
	maxTerms   = 12
	maxDegree  = 4
)

// Number returns a constant form.
func Number(v int64) Form { return Form{Constant: v} }

// Atom returns the form of a value that is not taken apart.
func Atom(v *ir.Instr) Form { return Form{Terms: []Term{{[]*ir.Instr{v}, 1}}} }

// Of takes an i32 apart.
func Of(v *ir.Instr) Form {
	budget := formBudget
	return normalise(v, &budget)
}

func normalise(v *ir.Instr, budget *int) Form {
	if v.Op == ir.Const {
		return Number(int64(v.Bits))
	}
	*budget--
	var form Form
	switch factors := v.LinearMap(); {
	case *budget < 0 || v.Type != types.I32:
		return Atom(v)
	case factors != nil:
		for k, factor := range factors {
			form = form.Plus(normalise(v.Args[k], budget), factor)
		}
	case v.Op == ir.Not:
		form = Number(-1).Plus(normalise(v.Args[0], budget), -1)
	case v.Op == ir.Mul:
		form = normalise(v.Args[0], budget).Times(normalise(v.Args[1], budget))
	default:
		return Atom(v)
	}
	if len(form.Terms) > maxTerms || form.Has(func(t Term) bool { return len(t.Atoms) > maxDegree }) {
		return Atom(v)
	}
	return form.rejoined(budget).wrapped()
}

func (f Form) wrapped() Form {
	f.Constant = int64(int32(f.Constant))
	for k := range f.Terms {
		f.Terms[k].Factor = int64(int32(f.Terms[k].Factor))
	}
	f.Terms = slices.DeleteFunc(f.Terms, func(t Term) bool { return t.Factor == 0 })
	return f
}

// Over divides the term's product by some atoms, if it has them all.
func (t Term) Over(atoms ...*ir.Instr) (Term, bool) {
	for _, atom := range atoms {
		k := slices.IndexFunc(t.Atoms, func(own *ir.Instr) bool { return ir.Same(own, atom) })
		if k < 0 {
			return t, false
		}
		t.Atoms = append(t.Atoms[:k:k], t.Atoms[k+1:]...)
	}
	return t, true
}

// Is reports whether the term is a multiple of just these atoms.
func (t Term) Is(atoms ...*ir.Instr) bool {
	if len(t.Atoms) != len(atoms) || len(atoms) == 1 {
		return len(t.Atoms) == len(atoms) && ir.Same(t.Atoms[0], atoms[0])
	}
	_, divides := t.Over(atoms...)
	return divides
}

// Uses returns a test for the terms that have an atom which passes another.
func Uses(test func(*ir.Instr) bool) func(Term) bool {
	return func(t Term) bool { return slices.ContainsFunc(t.Atoms, test) }
}

func (f *Form) add(t Term) {
	k := slices.IndexFunc(f.Terms, func(own Term) bool { return own.Is(t.Atoms...) })
	switch {
	case len(t.Atoms) == 0:
		f.Constant += t.Factor
	case k >= 0 && f.Terms[k].Factor == -t.Factor:
		f.Terms = slices.Delete(f.Terms, k, k+1)
	case k >= 0:
		f.Terms[k].Factor += t.Factor
	case t.Factor != 0:
		f.Terms = append(f.Terms, t)
	}
}

// Plus returns f + factor*g.
func (f Form) Plus(g Form, factor int64) Form {
	sum := Form{append(make([]Term, 0, len(f.Terms)+len(g.Terms)), f.Terms...), f.Constant + factor*g.Constant}
	for _, t := range g.Terms {
		sum.add(Term{t.Atoms, factor * t.Factor})
	}
	return sum
}

// Shifted returns f + constant.
func (f Form) Shifted(constant int64) Form { return Form{f.Terms, f.Constant + constant} }

func (f Form) monomials() []Term { return append(slices.Clip(f.Terms), Term{nil, f.Constant}) }

// Times returns f*g.
func (f Form) Times(g Form) (product Form) {
	for _, x := range f.monomials() {
		for _, y := range g.monomials() {
			product.add(Term{slices.Concat(x.Atoms, y.Atoms), x.Factor * y.Factor})
		}
	}
	return product
}

// Over returns the quotient by a term of those of f's terms that it divides.
func (f Form) Over(divisor Term) (quotient Form) {
	for _, t := range f.Terms {
		if rest, divides := t.Over(divisor.Atoms...); divides && t.Factor%divisor.Factor == 0 {
			quotient.add(Term{rest.Atoms, t.Factor / divisor.Factor})
		}
	}
	return quotient
}

// Map replaces each atom by a form.
func (f Form) Map(replacement func(*ir.Instr) Form) Form {
	sum := Number(f.Constant)
	for _, t := range f.Terms {
		product := replacement(t.Atoms[0])
		for _, atom := range t.Atoms[1:] {
			product = product.Times(replacement(atom))
		}
		sum = sum.Plus(product, t.Factor)
	}
	return sum
}

// Factor returns what an atom alone is multiplied by.
func (f Form) Factor(atom *ir.Instr) int64 {
	if k := slices.IndexFunc(f.Terms, func(t Term) bool { return t.Is(atom) }); k >= 0 {
		return f.Terms[k].Factor
	}
	return 0
}

// Has reports whether any term passes a test.
func (f Form) Has(test func(Term) bool) bool { return slices.ContainsFunc(f.Terms, test) }

// Split returns the terms that pass a test, and the other terms with the constant.
func (f Form) Split(test func(Term) bool) (passed, rest Form) {
	rest.Constant = f.Constant
	for _, t := range f.Terms {
		if test(t) {
			passed.Terms = append(passed.Terms, t)
		} else {
			rest.Terms = append(rest.Terms, t)
		}
	}
	return passed, rest
}

// Gap returns f - g, if that is a constant.
func (f Form) Gap(g Form) (int64, bool) {
	if len(f.Terms) != len(g.Terms) {
		return 0, false
	}
	difference := f.Plus(g, -1)
	return difference.Constant, len(difference.Terms) == 0
}

// Equals reports whether two forms are the same polynomial.
func (f Form) Equals(g Form) bool {
	gap, constant := f.Gap(g)
	return constant && gap == 0
}

// Build emits the sum, with the constant last so that neighbouring indices share the rest.
func (f Form) Build(b *ir.Builder) *ir.Instr {
	var sum *ir.Instr
	for _, t := range f.Terms {
		product := t.Atoms[0]
		for _, atom := range t.Atoms[1:] {
			product = b.Op(ir.Mul, product, atom)
		}
		if t.Factor != 1 {
			product = b.OpInt(ir.Mul, product, t.Factor)
		}
		if sum != nil {
			product = b.Op(ir.Add, sum, product)
		}
		sum = product
	}
	switch {
	case sum == nil:
		return ir.I32(f.Constant)
	case f.Constant == 0:
		return sum
	}
	return b.OpInt(ir.Add, sum, f.Constant)
}

// Peel splits a value that Build made, of any integer type, into a base and a small constant that is added to it.
func Peel(v *ir.Instr) (base *ir.Instr, constant int64) {
	if v.Op == ir.Add {
		if constant, ok := v.Args[1].IntValue(); ok && abs(constant) < math.MaxInt32/8 {
			return v.Args[0], constant
		}
	}
	return v, 0
}

// GCD returns the greatest common divisor of two numbers, which is not negative.
func GCD(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return abs(a)
}

// FloorDiv divides by a positive number, rounding down.
func FloorDiv(a, b int64) int64 { return (a - (a%b+b)%b) / b }

func abs(v int64) int64 { return max(v, -v) }
