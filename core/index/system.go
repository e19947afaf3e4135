package index

import (
	"math"
	"slices"

	"github.com/taichi-go/taichi_go/core/ir"
)

// System is a conjunction of constraints on integers. Each product of atoms is an unknown of its own.
type System struct {
	Zero    []Form     // each is 0
	AtLeast []Form     // each is 0 or more
	Choices [][]System // one of each holds
}

// Equal returns the system x = y.
func Equal(x, y Form) System { return System{Zero: []Form{x.Plus(y, -1)}} }

// Ascending returns the system in which no form is less than the one before it.
func Ascending(forms ...Form) (s System) {
	for k, form := range forms[1:] {
		s.AtLeast = append(s.AtLeast, form.Plus(forms[k], -1))
	}
	return s
}

// Either returns the system in which one of several holds.
func Either(alternatives ...System) System { return System{Choices: [][]System{alternatives}} }

// And returns the system in which others hold too.
func (s System) And(others ...System) System {
	s = System{slices.Clip(s.Zero), slices.Clip(s.AtLeast), slices.Clip(s.Choices)}
	for _, other := range others {
		s.add(other)
	}
	return s
}

func (s *System) add(other System) {
	s.Zero, s.AtLeast, s.Choices = append(s.Zero, other.Zero...), append(s.AtLeast, other.AtLeast...), append(s.Choices, other.Choices...)
}

// Map changes each form.
func (s System) Map(change func(Form) Form) System {
	return System{mapped(s.Zero, change), mapped(s.AtLeast, change), mapped(s.Choices, func(choice []System) []System {
		return mapped(choice, func(alternative System) System { return alternative.Map(change) })
	})}
}

func mapped[T any](list []T, change func(T) T) []T {
	changed := make([]T, len(list))
	for k, item := range list {
		changed[k] = change(item)
	}
	return changed
}

// Past these a system counts as feasible.
const (
	maxCases = 40
	maxRows  = 160
)

// Feasible reports false only if no integers satisfy the system. It tries the last choices first.
func (s System) Feasible() bool {
	budget := maxCases
	return s.search(&budget)
}

func (s System) search(budget *int) bool {
	if *budget--; *budget < 0 {
		return true
	}
	if !s.matrix().solve() {
		return false
	}
	if len(s.Choices) == 0 {
		return true
	}
	last := len(s.Choices) - 1
	rest := System{s.Zero, s.AtLeast, s.Choices[:last]}
	return slices.ContainsFunc(s.Choices[last], func(alternative System) bool { return rest.And(alternative).search(budget) })
}

// row holds a constant, and then the factor of each unknown.
type row []int64

// matrix is solved as in the Omega test (Pugh, 1991), without its dark shadow: equations exactly, and inequalities by
// Fourier-Motzkin elimination, rounded to the integers at each step.
type matrix struct{ zero, atLeast []row }

func (s System) matrix() *matrix {
	var unknowns [][]*ir.Instr
	rows := make([]row, 0, len(s.Zero)+len(s.AtLeast))
	for _, form := range slices.Concat(s.Zero, s.AtLeast) {
		r := append(make(row, 0, 16), form.Constant)
		for _, t := range form.Terms {
			k := slices.IndexFunc(unknowns, func(atoms []*ir.Instr) bool { return t.Is(atoms...) })
			if k < 0 {
				k, unknowns = len(unknowns), append(unknowns, t.Atoms)
			}
			r = append(r, make(row, max(0, k+2-len(r)))...)
			r[k+1] = t.Factor
		}
		rows = append(rows, r)
	}
	for k, r := range rows {
		rows[k] = append(r, make(row, 1+len(unknowns)-len(r))...)
	}
	return &matrix{slices.Clip(rows[:len(s.Zero)]), rows[len(s.Zero):]}
}

// combine returns a*x + b*y, or nil if that is too large. To drop a constraint is always safe.
func combine(a int64, x row, b int64, y row) row {
	sum := make(row, len(x))
	for k := range sum {
		if math.Abs(float64(a)*float64(x[k]))+math.Abs(float64(b)*float64(y[k])) > 1<<61 {
			return nil
		}
		sum[k] = a*x[k] + b*y[k]
	}
	return sum
}

func (r row) divisor() (g int64) {
	for _, factor := range r[1:] {
		g = GCD(g, factor)
	}
	return g
}

func (m *matrix) solve() bool {
	for {
		for len(m.zero) > 0 {
			equation := m.zero[0]
			if m.zero = m.zero[1:]; !m.substitute(equation) {
				return false
			}
		}
		if !m.tighten() {
			return false
		}
		if len(m.zero) > 0 {
			continue
		}
		if len(m.atLeast) == 0 || len(m.atLeast) > maxRows {
			return true
		}
		m.eliminate()
	}
}

// substitute removes one unknown by an equation, and reports whether that has a solution.
func (m *matrix) substitute(equation row) bool {
	g := equation.divisor()
	if g == 0 || equation[0]%g != 0 {
		return equation[0] == 0
	}
	for k := range equation {
		equation[k] /= g
	}
	for {
		least := 0
		for k := 1; k < len(equation); k++ {
			if equation[k] != 0 && (least == 0 || abs(equation[k]) < abs(equation[least])) {
				least = k
			}
		}
		// Changing that unknown by whole multiples of the others is a step of Euclid's algorithm on the factors.
		pivot, step := equation[least], make(row, len(equation))
		for k := range step {
			step[k] = equation[k] / pivot
		}
		if abs(pivot) > 1 {
			step[least] = 0
		}
		for _, rows := range []*[]row{&m.zero, &m.atLeast} {
			for k, r := range *rows {
				if r[least] != 0 {
					(*rows)[k] = combine(1, r, -r[least], step)
				}
			}
			*rows = slices.DeleteFunc(*rows, func(r row) bool { return r == nil })
		}
		if equation = combine(1, equation, -pivot, step); abs(pivot) == 1 || equation == nil {
			return true
		}
	}
}

// tighten rounds the inequalities, keeps the strongest of those that are parallel, and makes an equation of two that
// leave no room between them. It reports false if it finds a contradiction.
func (m *matrix) tighten() bool {
	var kept []row
	for _, r := range m.atLeast {
		g := r.divisor()
		if g == 0 && r[0] < 0 {
			return false
		} else if g == 0 {
			continue
		}
		for k := range r {
			r[k] = FloorDiv(r[k], g)
		}
		if k := slices.IndexFunc(kept, func(other row) bool { return slices.Equal(r[1:], other[1:]) }); k >= 0 {
			kept[k][0] = min(kept[k][0], r[0])
		} else {
			kept = append(kept, r)
		}
	}
	for k, r := range kept {
		for _, other := range kept[:k] {
			if r[0]+other[0] <= 0 && slices.EqualFunc(r[1:], other[1:], func(x, y int64) bool { return x == -y }) {
				m.zero = append(m.zero, slices.Clone(r))
			}
		}
	}
	m.atLeast = kept
	return true
}

// eliminate projects away the unknown that makes the fewest new rows, preferring one for which that loses nothing.
func (m *matrix) eliminate() {
	best, fewest := 0, math.MaxInt
	for k := 1; k < len(m.atLeast[0]); k++ {
		var lower, upper int
		var steepLower, steepUpper bool
		for _, r := range m.atLeast {
			if r[k] > 0 {
				lower, steepLower = lower+1, steepLower || r[k] > 1
			} else if r[k] < 0 {
				upper, steepUpper = upper+1, steepUpper || r[k] < -1
			}
		}
		rows := lower * upper
		if steepLower && steepUpper {
			rows += maxRows
		}
		if lower+upper > 0 && rows < fewest {
			best, fewest = k, rows
		}
	}
	var rest []row
	for _, r := range m.atLeast {
		if r[best] == 0 {
			rest = append(rest, r)
		}
		for _, other := range m.atLeast {
			if r[best] > 0 && other[best] < 0 {
				if sum := combine(-other[best], r, r[best], other); sum != nil {
					rest = append(rest, sum)
				}
			}
		}
	}
	m.atLeast = rest
}
