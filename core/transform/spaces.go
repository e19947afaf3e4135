package transform

import (
	"math"
	"slices"

	"github.com/taichi-go/taichi_go/core/diag"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// space is what a run-time `for` runs over: a box, or the active cells of a node. The IR counts in i32 and by ones.
type space struct {
	rank      int
	bounds    []*ir.Instr
	node      *ir.SNode
	length    *ir.Instr                              // an i64, instead of the bounds of one axis
	indices   func(counters []*ir.Instr) []*ir.Instr // if they are not the counters themselves
	item      func(position *ir.Instr) Value         // of an iterator, which gives these instead of indices
	mayShadow bool
}

func (t *ASTTransformer) space(iterable Value) (s space) {
	if kindOf(iterable) == HeldArray {
		iterable = t.asArray(iterable)
	}
	if t.asIterator(iterable) != nil {
		items := t.seriesOf(iterable)
		return space{rank: 1, bounds: []*ir.Instr{index(0), items.length}, item: items.item}
	}
	switch v := iterable.(type) {
	case *Range:
		s = t.rangeSpace(v)
	case *NDRange:
		s = t.ndrangeSpace(v)
	case *choice:
		s = t.choiceSpace(v)
	case *array:
		if v.memory.isConstant {
			panic(t.cannotLoop(v))
		}
		s = arraySpace(v)
	default:
		if kind := kindOf(v); kind != Field && kind != SNode {
			panic(t.cannotLoop(v))
		}
		s.node = t.container(v)
		s.rank = len(s.node.Layout.UsedAxes())
	}
	if s.rank == 0 {
		return space{bounds: []*ir.Instr{index(0), index(1)}}
	}
	return s
}

func (t *ASTTransformer) cannotLoop(v Value) *diag.Error {
	return t.mistake(diag.Type, "A `for` runs over range(), ti.ndrange(), enumerate(), zip(), a field or an ndarray, but "+
		"this is %s. To unroll a loop over it, write `for x in ti.static(...)`.", Describe(v))
}

func arraySpace(a *array) space {
	s := space{rank: a.rank()}
	for _, x := range a.axes {
		s.bounds = append(s.bounds, index(0), x.extent)
	}
	return s
}

// isWide reports whether a bound needs an index of 64 bits.
func (t *ASTTransformer) isWide(bound Value) bool {
	if in, isInstr := bound.(*ir.Instr); isInstr && in.Op != ir.Const {
		return in.Type.IsInt() && in.Type.Bits() == 64
	} else if isInstr {
		n, isInt := in.IntValue()
		return isInt && n != int64(int32(n))
	}
	n, isInt := hostInt(bound)
	return isInt && n != int64(int32(n))
}

// bounds converts those of one axis to the type of its index.
func (t *ASTTransformer) bounds(values ...Value) []*ir.Instr {
	to := types.I32
	if slices.ContainsFunc(values, t.isWide) {
		to = types.I64
	}
	return mapped(values, func(v Value) *ir.Instr {
		if _, isInt := hostInt(v); isInt {
			return t.convert(v, to)
		}
		in := t.scalar(v)
		if in.Type.IsFloat() || in.Op != ir.Const && in.Type == types.U32 && to == types.I32 {
			t.warn("Warning", "The index of this loop is an %s, so this %s bound is cast to %[1]s.", to, in.Type)
		}
		if in.Type == types.U64 {
			t.require(t.b.OpInt(ir.Le, in, math.MaxInt64), ir.BadValue, ir.Words("the bounds of a loop must be below 2**63"))
		}
		return t.b.Cast(in, to)
	})
}

// trips counts a range as an i64.
func (t *ASTTransformer) trips(start, stop, step *ir.Instr) *ir.Instr {
	b := &t.b
	t.require(b.OpInt(ir.Ne, step, 0), ir.Failure, ir.Words("The step of a range must not be zero."))
	start, stop, step = b.Cast(start, types.I64), b.Cast(stop, types.I64), b.Cast(step, types.I64)
	backward := b.OpInt(ir.Lt, step, 0)
	low, high := b.Op(ir.Select, backward, stop, start), b.Op(ir.Select, backward, start, stop)
	// Without a sign the distance cannot overflow. Only a loop that could never end is cut short.
	count := b.Cast(b.Op(ir.Sub, b.Op(ir.Max, high, low), low), types.U64)
	if size := b.Cast(b.Op(ir.Abs, step), types.U64); !size.Is(1) {
		whole := b.Op(ir.Div, count, size)
		count = b.Op(ir.Add, whole, b.Cast(b.Op(ir.Ne, b.Op(ir.Mul, whole, size), count), types.U64))
	}
	return b.Cast(b.OpInt(ir.Min, count, 1<<60), types.I64)
}

func (t *ASTTransformer) rangeSpace(r *Range) space {
	b, bounds := &t.b, t.bounds(r.Start, r.Stop, r.Step)
	start, stop, step := bounds[0], bounds[1], bounds[2]
	if start.Type == types.I32 && step.Is(1) {
		return space{rank: 1, bounds: bounds[:2]}
	}
	s := space{rank: 1, length: t.trips(start, stop, step), indices: func(counters []*ir.Instr) []*ir.Instr {
		return []*ir.Instr{t.plus(start, t.times(b.Cast(counters[0], start.Type), step))}
	}}
	if n, known := s.length.IntValue(); start.Type == types.I32 || known && n <= math.MaxInt32 {
		s.bounds, s.length = []*ir.Instr{index(0), b.Cast(b.OpInt(ir.Min, s.length, math.MaxInt32), types.I32)}, nil
	}
	return s
}

// shortTrips counts a range that must have no more iterations than an axis may.
func (t *ASTTransformer) shortTrips(start, stop, step *ir.Instr) *ir.Instr {
	count := t.trips(start, stop, step)
	t.require(t.b.OpInt(ir.Le, count, math.MaxInt32), ir.BadValue,
		ir.Words("only a plain range() can have 2**31 iterations or more"))
	return t.b.Cast(count, types.I32)
}

func (t *ASTTransformer) rangeSeries(r *Range) series {
	bounds := t.bounds(r.Start, r.Stop, r.Step)
	start, step := bounds[0], bounds[2]
	return series{t.shortTrips(start, bounds[1], step), func(position *ir.Instr) Value {
		return t.plus(start, t.times(t.b.Cast(position, start.Type), step))
	}}
}

func (t *ASTTransformer) ndrangeSpace(r *NDRange) space {
	if len(r.Bounds) == 2 {
		s := t.rangeSpace(&Range{r.Bounds[0], r.Bounds[1], int64(1)})
		s.mayShadow = true
		return s
	}
	s := space{rank: len(r.Bounds) / 2, mayShadow: true}
	starts := make([]*ir.Instr, s.rank)
	for axis := range starts {
		bounds := t.bounds(r.Bounds[2*axis], r.Bounds[2*axis+1])
		if starts[axis] = index(0); bounds[0].Type == types.I64 {
			starts[axis], bounds = bounds[0], []*ir.Instr{index(0), t.shortTrips(bounds[0], bounds[1], index(1))}
		}
		s.bounds = append(s.bounds, bounds...)
	}
	s.indices = func(counters []*ir.Instr) []*ir.Instr {
		indices := make([]*ir.Instr, len(counters))
		for axis, start := range starts {
			indices[axis] = t.plus(start, t.b.Cast(counters[axis], start.Type))
		}
		return indices
	}
	return s
}

// stretchBits is the logarithm of how many iterations of a 64-bit range one loop of the IR runs.
const stretchBits = 30

// loopOver builds the loop over a space. One of 64 bits runs in stretches, one after another, each a loop of its own.
func (t *ASTTransformer) loopOver(s space, options ir.Loop, l *loop, body func(indices []*ir.Instr)) {
	b := &t.b
	var passed *ir.Instr
	inner := func(instr *ir.Instr) {
		if l.instr = instr; l.outermost == nil {
			l.outermost = instr
		}
		t.within(instr.Body(), func() {
			if options.Parallel {
				t.region.parallel = instr
			}
			indices := instr.Body().Params[:s.rank]
			if passed != nil {
				indices = []*ir.Instr{b.Op(ir.Add, passed, b.Cast(indices[0], types.I64))}
			}
			if s.indices != nil {
				indices = s.indices(indices)
			}
			body(indices)
		})
	}
	switch {
	case s.node != nil:
		b.ForEach(options, s.node, inner)
	case s.length == nil:
		b.For(options, s.bounds, inner)
	default:
		stretches := b.Cast(b.OpInt(ir.Shr, b.OpInt(ir.Add, s.length, 1<<stretchBits-1), stretchBits), types.I32)
		b.For(ir.Loop{Vectorize: ir.Never}, []*ir.Instr{index(0), stretches}, func(outer *ir.Instr) {
			l.outermost = outer
			t.within(outer.Body(), func() {
				passed = b.OpInt(ir.Shl, b.Cast(outer.Body().Params[0], types.I64), stretchBits)
				count := b.OpInt(ir.Min, b.Op(ir.Sub, s.length, passed), 1<<stretchBits)
				b.For(options, []*ir.Instr{index(0), b.Cast(count, types.I32)}, inner)
			})
		})
	}
}
