package analysis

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

// Ranges bounds integers at one point of a walk over the code, using the loops and conditions around that point.
// Under SIMD the bounds hold for the lanes that are switched on.
type Ranges struct {
	facts map[*ir.Instr]Interval
	undo  []func()
	memo  map[*ir.Instr]Interval
	depth int
}

const maxRangeDepth = 16

// NewRanges returns Ranges for the start of a body.
func NewRanges() *Ranges {
	return &Ranges{facts: map[*ir.Instr]Interval{}, memo: map[*ir.Instr]Interval{}}
}

// Enter learns what holds inside one block of a construct, until leave is called.
func (r *Ranges) Enter(construct *ir.Instr, block int) (leave func()) {
	mark := len(r.undo)
	switch construct.Op {
	case ir.If:
		r.assume(construct.Args[0], block == 0, 0)
	case ir.For:
		for axis, index := range construct.Body().Params {
			r.learn(index, r.indexRange(construct, axis))
		}
	}
	return func() {
		for ; len(r.undo) > mark; r.undo = r.undo[:len(r.undo)-1] {
			r.undo[len(r.undo)-1]()
			r.forget()
		}
		if construct.Op == ir.If && block == 1 {
			// What follows a branch that jumps away belongs to the other branch.
			for k, branch := range construct.Blocks {
				if branch.Exit() != nil {
					r.assume(construct.Args[0], k == 1, 0)
				}
			}
		}
	}
}

func (r *Ranges) indexRange(loop *ir.Instr, axis int) Interval {
	if node := loop.Node; node != nil {
		return Interval{node.Origin(axis), node.Origin(axis) + node.Layout.Shape()[axis] - 1}
	}
	return Interval{r.Of(loop.Args[2*axis]).Lo, r.Of(loop.Args[2*axis+1]).Hi - 1}
}

func (r *Ranges) forget() {
	if len(r.memo) > 0 {
		r.memo = map[*ir.Instr]Interval{}
	}
}

func (r *Ranges) learn(v *ir.Instr, bound Interval) {
	// An empty interval means that the code cannot run; keeping none spares the arithmetic a special case.
	if bound = bound.meet(r.Of(v)); v.Op == ir.Const || bound.Lo > bound.Hi {
		return
	}
	old, had := r.facts[v]
	r.undo = append(r.undo, func() {
		if r.facts[v] = old; !had {
			delete(r.facts, v)
		}
	})
	r.facts[v] = bound
	r.forget()
	if v.Op == ir.Add && v.Args[1].Op == ir.Const {
		shift, inner, whole := int64(v.Args[1].Bits), r.Of(v.Args[0]), wholeType(v.Type)
		if inner.Within(whole.Lo-shift, whole.Hi-shift) {
			r.learn(v.Args[0], Interval{bound.Lo - shift, bound.Hi - shift})
		}
	}
}

func (r *Ranges) assume(condition *ir.Instr, truth bool, depth int) {
	op := condition.Op
	switch {
	case depth > maxRangeDepth/2:
	case op == ir.Not:
		r.assume(condition.Args[0], !truth, depth+1)
	case op == ir.And && truth, op == ir.Or && !truth:
		r.assume(condition.Args[0], truth, depth+1)
		r.assume(condition.Args[1], truth, depth+1)
	case op.Class() != ir.Comparison || wholeType(condition.Args[0].Type) == unbounded:
	case op == ir.Lt || op == ir.Le:
		low, high, gap := condition.Args[0], condition.Args[1], int64(0)
		if !truth {
			low, high = high, low
		}
		if truth == (op == ir.Lt) {
			gap = 1
		}
		r.learn(low, Interval{math.MinInt64, r.Of(high).Hi - gap})
		r.learn(high, Interval{r.Of(low).Lo + gap, math.MaxInt64})
	case truth == (op == ir.Eq):
		r.learn(condition.Args[0], r.Of(condition.Args[1]))
	default:
		v, other := r.Of(condition.Args[0]), r.Of(condition.Args[1])
		if other.Lo == other.Hi && v.Lo == other.Lo {
			r.learn(condition.Args[0], Interval{v.Lo + 1, v.Hi})
		} else if other.Lo == other.Hi && v.Hi == other.Hi {
			r.learn(condition.Args[0], Interval{v.Lo, v.Hi - 1})
		}
	}
}

// Of bounds a value.
func (r *Ranges) Of(v *ir.Instr) Interval {
	whole := wholeType(v.Type)
	if whole == unbounded {
		return whole
	}
	if v.Op == ir.Const {
		return Interval{int64(v.Bits), int64(v.Bits)}
	}
	if bound, ok := r.memo[v]; ok {
		return bound
	}
	bound := whole
	if r.depth < maxRangeDepth && v.Op.Pure() {
		r.depth++
		// A result that leaves the type wraps, and then may be anything.
		if computed := r.compute(v); computed.Within(whole.Lo, whole.Hi) {
			bound = computed
		}
		r.depth--
	}
	if fact, ok := r.facts[v]; ok && fact.Lo <= bound.Hi && bound.Lo <= fact.Hi {
		bound = bound.meet(fact)
	}
	r.memo[v] = bound
	return bound
}

// OfSum bounds a sum as if nothing wrapped.
func (r *Ranges) OfSum(form Affine) Interval {
	sum := Interval{form.Constant, form.Constant}
	for _, term := range form.Terms {
		scaled := product(r.Of(term.Atom), Interval{term.Factor, term.Factor})
		if !scaled.Within(-1<<56, 1<<56) {
			return unbounded
		}
		sum = Interval{sum.Lo + scaled.Lo, sum.Hi + scaled.Hi}
	}
	return sum
}

func product(a, b Interval) Interval {
	if !a.Within(-1<<31, 1<<31) || !b.Within(-1<<31, 1<<31) {
		return unbounded
	}
	w, x, y, z := a.Lo*b.Lo, a.Lo*b.Hi, a.Hi*b.Lo, a.Hi*b.Hi
	return Interval{min(w, x, y, z), max(w, x, y, z)}
}

func (r *Ranges) compute(v *ir.Instr) Interval {
	switch {
	case v.Op == ir.Select:
		return r.ofSelect(v)
	case v.Op.Class() == ir.Comparison || v.Op == ir.Cast && v.Type == types.U1:
		return unbounded
	}
	a, b := r.Of(v.Args[0]), r.Of(v.Args[len(v.Args)-1])
	switch v.Op {
	case ir.Cast:
		return a
	case ir.Neg:
		return Interval{-a.Hi, -a.Lo}
	case ir.Abs:
		return Interval{max(0, a.Lo, -a.Hi), max(a.Hi, -a.Lo)}
	case ir.Add:
		return Interval{a.Lo + b.Lo, a.Hi + b.Hi}
	case ir.Sub:
		if divisor, ok := remainderOf(v); ok && a.Lo >= 0 {
			return Interval{0, divisor - 1}
		}
		return Interval{a.Lo - b.Hi, a.Hi - b.Lo}
	case ir.Mul:
		return product(a, b)
	case ir.Min:
		return Interval{min(a.Lo, b.Lo), min(a.Hi, b.Hi)}
	case ir.Max:
		return Interval{max(a.Lo, b.Lo), max(a.Hi, b.Hi)}
	case ir.And, ir.Or, ir.Xor, ir.Shl, ir.Shr:
		return bitwiseRange(v, a, b)
	case ir.Div, ir.Rem, ir.FloorDiv, ir.Mod:
		return divisionRange(v.Op, a, b)
	}
	return unbounded
}

// remainderOf recognises x - x/n*n, the form in which passes write a remainder so that it can cancel.
func remainderOf(v *ir.Instr) (divisor int64, ok bool) {
	multiple := v.Args[1]
	if multiple.Op != ir.Mul || multiple.Args[0].Op != ir.Div {
		return 0, false
	}
	quotient := multiple.Args[0]
	divisor, ok = quotient.Args[1].IntValue()
	return divisor, ok && divisor > 0 && quotient.Args[0] == v.Args[0] && multiple.Args[1].Is(divisor)
}

// ofSelect bounds each arm under its own side of the condition, which sees through a clamp written with if.
func (r *Ranges) ofSelect(v *ir.Instr) Interval {
	if r.depth > 4 {
		return r.Of(v.Args[1]).join(r.Of(v.Args[2]))
	}
	var arms [2]Interval
	for k := range arms {
		leave := r.Enter(&ir.Instr{}, 0)
		r.assume(v.Args[0], k == 0, maxRangeDepth/2-1)
		arms[k] = r.Of(v.Args[1+k])
		leave()
	}
	return arms[0].join(arms[1])
}

func bitwiseRange(v *ir.Instr, a, b Interval) Interval {
	count := b.Lo & int64(v.Type.Bits()-1)
	switch {
	case v.Op == ir.Shl && b.Lo == b.Hi:
		return product(a, Interval{1 << count, 1 << count})
	case v.Op == ir.Shr && b.Lo == b.Hi:
		return Interval{a.Lo >> count, a.Hi >> count}
	case v.Op == ir.Shl || v.Op == ir.Shr:
		return unbounded
	case v.Op == ir.And && a.Lo >= 0 && b.Lo >= 0:
		return Interval{0, min(a.Hi, b.Hi)}
	case v.Op == ir.And && b.Lo >= 0:
		return Interval{0, b.Hi}
	case a.Lo >= 0 && b.Lo >= 0:
		return Interval{0, 1<<bits.Len64(uint64(a.Hi|b.Hi)) - 1}
	}
	return unbounded
}

func divisionRange(op ir.Op, a, b Interval) Interval {
	switch {
	case b.Lo < 1:
		return unbounded
	case op == ir.Mod, op == ir.Rem && a.Lo >= 0:
		return Interval{0, b.Hi - 1}
	case op == ir.Rem:
		return Interval{1 - b.Hi, b.Hi - 1}
	case a.Lo >= 0:
		return Interval{a.Lo / b.Hi, a.Hi / b.Lo}
	}
	return Interval{a.Lo/b.Lo - 1, max(0, a.Hi/b.Lo)}
}
