package index

import (
	"math"
	"slices"

	"github.com/taichi-go/taichi_go/core/ir"
)

// Relation is a comparison of integers that holds.
type Relation struct {
	Op   ir.Op // Eq, Ne, Lt or Le
	X, Y *ir.Instr
}

// Union returns a list of relations with those of another that it lacks.
func Union(list, more []Relation) []Relation {
	for _, r := range more {
		if !slices.ContainsFunc(list, func(own Relation) bool { return own.Op == r.Op && ir.Same(own.X, r.X) && ir.Same(own.Y, r.Y) }) {
			list = append(list, r)
		}
	}
	return list
}

// Facts is what the loops and conditions around one place say. It does not change, so it can be kept with whatever
// stands at that place. Under SIMD it holds for the lanes that are switched on.
type Facts struct {
	*common
	relations []Relation // the latest last
	bounds    []bound
	memo      map[*ir.Instr]Interval
}

// common is what holds wherever a value is visible.
type common struct {
	indices map[*ir.Instr]counter
	fuel    int // what the present question may still visit
	depth   int
}

type counter struct {
	begin, end *ir.Instr // nil in a loop over cells
	Interval
}

type bound struct {
	value *ir.Instr
	Interval
}

// Only the nearest conditions are remembered, so that a long chain of them costs linear time.
const (
	maxRemembered   = 24
	conditionBudget = 32
)

// NewFacts returns the facts at the start of a body.
func NewFacts() *Facts { return &Facts{common: &common{indices: map[*ir.Instr]counter{}}} }

// Unconditional returns the facts without what conditions say.
func (f *Facts) Unconditional() *Facts { return &Facts{common: f.common} }

// Inside returns the facts in one block of a construct.
func (f *Facts) Inside(construct *ir.Instr, block int) *Facts {
	if construct.Op == ir.If {
		return f.Assuming(RelationsOf(construct.Args[0], block == 0)...)
	}
	if construct.Op != ir.For {
		return f
	}
	for axis, v := range construct.Body().Params {
		var c counter
		if node := construct.Node(); node != nil {
			c.Interval = Interval{node.Origin(axis), node.Origin(axis) + node.Layout.Shape()[axis] - 1}
		} else {
			c.begin, c.end = construct.Args[2*axis], construct.Args[2*axis+1]
			c.Interval = Interval{f.Of(c.begin).Lo, f.Of(c.end).Hi - 1}
		}
		f.indices[v] = c
	}
	return f
}

// After returns the facts after an instruction: what follows a branch that jumps away belongs to the other branch.
func (f *Facts) After(in *ir.Instr) *Facts {
	for k, branch := range in.Blocks {
		if in.Op == ir.If && branch.Exit() != nil {
			f = f.Inside(in, 1-k)
		}
	}
	return f
}

// Walk visits each instruction of a block with the facts before it.
func (f *Facts) Walk(b *ir.Block, visit func(*ir.Instr, *Facts)) {
	for _, in := range b.Instrs {
		visit(in, f)
		for k, inner := range in.Blocks {
			if len(inner.Instrs) > 0 {
				f.Inside(in, k).Walk(inner, visit)
			}
		}
		f = f.After(in)
	}
}

// Cursor holds the facts at the place where an ir.Rewriter stands.
type Cursor struct{ *Facts }

// Rewrite rewrites a body as an ir.Rewriter does, and keeps the cursor with it.
func (c *Cursor) Rewrite(body *ir.Block, r *ir.Rewriter) {
	c.Facts = NewFacts()
	r.Enter = func(construct *ir.Instr, block int) func() {
		outer := c.Facts
		c.Facts = outer.Inside(construct, block)
		return func() {
			if c.Facts = outer; block == 1 {
				c.Facts = outer.After(construct)
			}
		}
	}
	r.Rewrite(body)
}

// RelationsOf returns what follows from a condition having a truth.
func RelationsOf(condition *ir.Instr, truth bool) (relations []Relation) {
	budget := conditionBudget
	var visit func(c *ir.Instr, truth bool)
	visit = func(c *ir.Instr, truth bool) {
		switch budget--; {
		case budget < 0:
		case c.Op == ir.Not:
			visit(c.Args[0], !truth)
		case c.Op == ir.And && truth, c.Op == ir.Or && !truth:
			visit(c.Args[1], truth)
			visit(c.Args[0], truth)
		case c.Op.Class() != ir.Comparison || wholeType(c.Args[0].Type) == unbounded:
		case truth:
			relations = append(relations, Relation{c.Op, c.Args[0], c.Args[1]})
		default:
			relations = append(relations, Relation{opposites[c.Op], c.Args[1], c.Args[0]})
		}
	}
	visit(condition, truth)
	slices.Reverse(relations)
	return relations
}

var opposites = map[ir.Op]ir.Op{ir.Eq: ir.Ne, ir.Ne: ir.Eq, ir.Lt: ir.Le, ir.Le: ir.Lt}

// Assuming returns the facts with some more.
func (f *Facts) Assuming(relations ...Relation) *Facts {
	if len(relations) == 0 {
		return f
	}
	more := &Facts{common: f.common, relations: latest(f.relations, relations...), bounds: f.bounds}
	for _, r := range relations {
		x, y := more.Of(r.X), more.Of(r.Y)
		switch gap := map[ir.Op]int64{ir.Lt: 1}[r.Op]; r.Op {
		case ir.Lt, ir.Le:
			more.learn(r.X, x, Interval{math.MinInt64, y.Hi - gap})
			more.learn(r.Y, y, Interval{x.Lo + gap, math.MaxInt64})
		case ir.Eq:
			more.learn(r.X, x, y)
			more.learn(r.Y, y, x)
		default:
			more.learn(r.X, x, x.without(y))
			more.learn(r.Y, y, y.without(x))
		}
	}
	return more
}

func latest[T any](list []T, more ...T) []T {
	all := slices.Concat(list, more)
	return all[max(0, len(all)-maxRemembered):]
}

func (f *Facts) learn(v *ir.Instr, old, limits Interval) {
	// An empty interval means that the code cannot run; keeping none spares the arithmetic a special case.
	if limits = limits.meet(old); limits == old || limits.Lo > limits.Hi {
		return
	}
	if base, shift := Peel(v); shift != 0 {
		if inner, whole := f.Of(base), wholeType(v.Type); inner.Within(whole.Lo-shift, whole.Hi-shift) {
			f.learn(base, inner, Interval{limits.Lo - shift, limits.Hi - shift})
		}
	}
	f.bounds, f.memo = latest(f.bounds, bound{v, limits}), nil
}

// Equation returns a form that a relation makes zero. Two values that differ, and of which each can take only the
// same two values, have one too: their sum is known.
func (f *Facts) Equation(r Relation, form func(*ir.Instr) Form) (Form, bool) {
	if r.Op == ir.Eq {
		return form(r.X).Plus(form(r.Y), -1), true
	}
	if both := f.Of(r.X).join(f.Of(r.Y)); r.Op == ir.Ne && both.Hi == both.Lo+1 {
		return form(r.X).Plus(form(r.Y), 1).Shifted(-both.Lo - both.Hi), true
	}
	return Form{}, false
}

// Relations returns the nearest conditions that hold.
func (f *Facts) Relations() []Relation { return f.relations }
