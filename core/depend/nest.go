package depend

import (
	"slices"

	"github.com/taichi-go/taichi_go/core/index"
	"github.com/taichi-go/taichi_go/core/ir"
)

// Access is a load, a store or an update in a loop.
type Access struct {
	*ir.Instr
	Nested bool // in an inner loop, or in a function
	Called bool // in a function

	position  int       // in the order of the code
	innerLoop *ir.Instr // the outermost one around it
	facts     *index.Facts
	cell      *cell
}

// Changes reports whether the access may change its cell, or which cells are active.
func (a *Access) Changes() bool {
	return a.Writes() || a.Op == ir.Activate || a.Op == ir.Deactivate || a.Op == ir.Append
}

// Class is accesses that may meet each other and no others, of which at least one writes.
type Class struct {
	Accesses  []*Access
	Gates     bool // they test or change which cells are active
	Sibling   bool // another class writes other cells of the same field
	locations []Location
}

// Components returns the components that the accesses may touch, those that stand for gates included.
func (c *Class) Components() (components []*ir.Component) {
	add := func(component *ir.Component) {
		if !slices.Contains(components, component) {
			components = append(components, component)
		}
	}
	for _, a := range c.Accesses {
		if c.Gates {
			for _, location := range gatesOf(a.Instr) {
				add(location.(*ir.Component))
			}
		} else if a.Buffer() != nil {
			for _, component := range a.Place().Components() {
				add(component)
			}
		}
	}
	return components
}

// Nest is what the iterations of a loop share.
type Nest struct {
	Classes []*Class // in the order of their first access
	Inside  ir.Inside

	kernel  *ir.Kernel
	loop    *ir.Instr
	facts   *index.Facts
	uses    map[*ir.Instr]int
	model   *index.Model
	cells   map[cellKey]*cell
	answers map[[2]*cell]Answer
}

// Analyse collects the accesses of a loop to memory that outlives an iteration, given the facts before the loop. A
// value counts as invariant only if it is defined outside. It serves the stages Source and Loops.
func Analyse(k *ir.Kernel, loop *ir.Instr, facts *index.Facts) *Nest {
	n := &Nest{
		Inside: ir.InsideOf(loop), kernel: k, loop: loop, facts: facts.Inside(loop, 0), uses: ir.Uses(loop.Body()),
		cells: map[cellKey]*cell{}, answers: map[[2]*cell]Answer{},
	}
	n.model = index.NewModel(n.Inside.Values)
	classOf, called := map[Location]*Class{}, map[*ir.Function]bool{}
	var record func(a Access)
	record = func(a Access) {
		if f := a.Callee(); f != nil && !called[f] {
			called[f] = true
			for value, count := range ir.Uses(f.Body) {
				n.uses[value] = count
			}
			f.Body.Walk(func(in *ir.Instr) {
				// What a function does through a reference is covered by the Address that made it.
				if in.Var() == nil {
					record(Access{Instr: in, Nested: true, Called: true})
				}
			})
		}
		if a.Aux != nil && !n.Inside.Vars[a.Var()] {
			n.file(a, Locations(k, a.Instr), classOf, false)
			n.file(a, gatesOf(a.Instr), classOf, true)
		}
	}
	innerLoop, position := map[*ir.Instr]*ir.Instr{}, 0
	n.facts.Walk(loop.Body(), func(in *ir.Instr, facts *index.Facts) {
		position++
		record(Access{Instr: in, Nested: innerLoop[in] != nil, position: position, innerLoop: innerLoop[in], facts: facts})
		if in.Op.IsLoop() && innerLoop[in] == nil {
			in.Body().Walk(func(inner *ir.Instr) { innerLoop[inner] = in })
		}
	})
	n.Classes = slices.DeleteFunc(n.Classes, func(c *Class) bool { return !slices.ContainsFunc(c.Accesses, (*Access).Changes) })
	for _, class := range n.Classes {
		n.separateSums(class)
	}
	return n
}

// file adds an access to the class of its locations, and joins their classes if they had several.
func (n *Nest) file(a Access, locations []Location, classOf map[Location]*Class, gates bool) {
	var class *Class
	for _, location := range locations {
		if classOf[location] == nil {
			classOf[location] = &Class{Gates: gates, locations: []Location{location}}
			n.Classes = append(n.Classes, classOf[location])
		}
		if other := classOf[location]; class == nil {
			class = other
		} else if other != class {
			class.Accesses, class.locations = append(class.Accesses, other.Accesses...), append(class.locations, other.locations...)
			for _, moved := range other.locations {
				classOf[moved] = class
			}
			other.Accesses = nil
		}
	}
	if class != nil {
		filed := a
		class.Accesses = append(class.Accesses, &filed)
	}
}

// separateSums makes two classes of one when the loop only adds to some cells of a field, and uses others otherwise.
// The gradient of a time step does: it reads x.grad[t+1, i] and adds to x.grad[t, j].
func (n *Nest) separateSums(class *Class) {
	var sums, others []*Access
	for _, a := range class.Accesses {
		if Grouped(a.Update()) == ir.Add && n.uses[a.Instr] == 0 {
			sums = append(sums, a)
		} else {
			others = append(others, a)
		}
	}
	if class.Gates || len(sums) == 0 || len(others) == 0 || sums[0].Buffer() == nil || n.kernel.Variant.Overlap {
		return
	}
	if !n.everyPair(sums, others, func(answer Answer) bool { return answer.Kind == Never }) {
		return
	}
	class.Accesses, class.Sibling = sums, slices.ContainsFunc(others, (*Access).Changes)
	if class.Sibling {
		n.Classes = append(n.Classes, &Class{Accesses: others, Sibling: true})
	}
}

// Verdict says how the iterations of a loop share the cells of a class.
type Verdict uint8

// The verdicts, from the best to the worst.
const (
	// Private: no iteration touches a cell that another writes.
	Private Verdict = iota
	// Commutative: they meet, but only in one kind of update whose old value is unused, to store one constant, or to
	// activate cells.
	Commutative
	// LastWins: they meet only in one store, which each executes at most once.
	LastWins
	// Conflict: one may see what another did.
	Conflict
)

// Judge decides how the iterations share a class.
func (n *Nest) Judge(class *Class) Verdict {
	first := class.Accesses[0]
	all := func(test func(*Access) bool) bool {
		return !slices.ContainsFunc(class.Accesses, func(a *Access) bool { return !test(a) })
	}
	switch {
	case class.Gates && all(func(a *Access) bool { return a.Buffer() != nil || a.Op == ir.Activate }):
		return Commutative
	case class.Gates:
		return Conflict
	case n.apart(class, func(answer Answer) bool { return !answer.Carried() }):
		return Private
	case n.Reduction(class).Atomic, all(func(a *Access) bool {
		return a.Op == ir.Store && a.Value().Floating() && ir.Same(a.Value(), first.Value())
	}):
		return Commutative
	case len(class.Accesses) == 1 && first.Op == ir.Store && !first.Nested:
		return LastWins
	}
	return Conflict
}

// Cure returns tests on entry to the loop that would make a class Private, or nil.
func (n *Nest) Cure(class *Class) (tests []index.Relation) {
	cured := !class.Gates && n.apart(class, func(answer Answer) bool {
		tests = index.Union(tests, answer.Unless)
		return !answer.Carried() || answer.Kind == Conditional
	})
	if !cured {
		return nil
	}
	return tests
}

func (n *Nest) apart(class *Class, accept func(Answer) bool) bool {
	writes := slices.DeleteFunc(slices.Clone(class.Accesses), func(a *Access) bool { return !a.Changes() })
	return n.everyPair(writes, class.Accesses, accept)
}

// These bound the work on an unrolled body. Beyond them accesses are taken to meet.
const (
	maxQueries  = 2000
	maxFamilies = 256
)

// everyPair reports whether the answer for each pair of accesses is accepted. Accesses whose subscripts are constants
// apart, as in an unrolled loop, are first tried as one.
func (n *Nest) everyPair(these, those []*Access, accept func(Answer) bool) bool {
	if slices.ContainsFunc(slices.Concat(these, those), func(a *Access) bool { return a.Called }) {
		return false
	}
	left, right := n.families(these), n.families(those)
	if left == nil || right == nil {
		return false
	}
	for _, x := range left {
		for _, y := range right {
			if len(x.members)*len(y.members) > 4 && accept(n.query(n.hull(x), n.hull(y))) {
				continue
			}
			for _, a := range x.members {
				if slices.ContainsFunc(y.members, func(b *cell) bool { return !accept(n.query(a, b)) }) {
					return false
				}
			}
		}
	}
	return true
}
