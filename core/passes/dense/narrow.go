package dense

import (
	"math"
	"slices"

	"github.com/taichi-go/taichi_go/core/cost"
	"github.com/taichi-go/taichi_go/core/index"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// NarrowLanes computes in 16 bits the 32-bit arithmetic on small integers whose results fit, or are cut to that size
// anyway, so that a register holds twice the lanes. It should come last, since the index algebra knows only i32.
func NarrowLanes(k *ir.Kernel, target cost.Target) {
	eachNest(k, func(n *nest) bool {
		if target.Lanes(k.Options) == 1 || n.isTiny() {
			return false
		}
		usual := n.loop.Body()
		if branches := n.versions(); branches != nil {
			usual = branches[len(branches)-1].Body()
		}
		if !usual.Contains(func(in *ir.Instr) bool { return in.Op == ir.Load && isSmall(in.Type) }) || !narrow(n, copyOf(usual)) {
			return false
		}
		narrow(n, usual)
		options, lanes := n.loop.Loop(), target.WidestBytes()/2
		if extent, known := ir.Extent(n.loop, n.lastAxis()); !known || extent >= 6*int64(lanes) {
			options.Width = lanes
		}
		options.Note("its integers are computed in 16 bits")
		return true
	})
}

func isSmall(t types.Type) bool { return t.IsInt() && t != types.U1 && t.Bits() <= 16 }

// narrower keeps, for each value that it can, an i16 with the same low bits.
type narrower struct {
	*ir.Rewriter
	low  map[*ir.Instr]*ir.Instr
	fits map[*ir.Instr]index.Interval
}

// narrow rewrites a block, and reports whether that leaves its lanes little 32-bit arithmetic.
func narrow(n *nest, b *ir.Block) bool {
	w := &narrower{low: map[*ir.Instr]*ir.Instr{}, fits: map[*ir.Instr]index.Interval{}}
	facts := n.facts.Unconditional()
	b.Walk(func(in *ir.Instr) { w.fits[in] = facts.Of(in) })
	narrowed, stuck, floats, varying := 0, 0, 0, n.varying(b)
	w.Rewriter = ir.NewRewriter(func(r *ir.Rewriter, in *ir.Instr) *ir.Instr {
		if !in.Op.Pure() || !varying[in] {
			return r.Keep(in)
		}
		value := w.visit(in)
		floats += int(number(in.Type.IsFloat()))
		if value == nil && slices.ContainsFunc(in.Args, func(arg *ir.Instr) bool { return w.low[arg] != nil }) {
			stuck++
		}
		if value == nil {
			return r.Emit(in)
		}
		narrowed += int(number(in.Op != ir.Cast))
		return value
	})
	w.Rewrite(b)
	return narrowed > 2*stuck && narrowed > floats
}

// visit returns what stands for an instruction that could be narrowed, or nil.
func (w *narrower) visit(in *ir.Instr) *ir.Instr {
	x := in.Args[0]
	switch {
	case in.Op == ir.Cast && isSmall(in.Type) && w.low[x] != nil:
		return w.Cast(w.low[x], in.Type)
	case in.Op.Class() == ir.Comparison:
		if args := w.exactly(in.Args); args != nil {
			return w.Op(in.Op, args...)
		}
		return nil
	case !in.Type.IsInt() || in.Type.Bits() != 32:
		return nil
	}
	low := w.compute(in)
	if low == nil {
		return nil
	}
	value, limits := w.Emit(in), w.fits[in]
	if t := holder(limits); t != types.Void && in.Op != ir.Cast {
		value = w.Cast(w.Cast(low, t), in.Type)
	}
	w.low[value], w.fits[value] = low, limits
	return value
}

// compute emits the low bits of an instruction from those of its operands, or returns nil.
func (w *narrower) compute(in *ir.Instr) *ir.Instr {
	x, y := in.Args[0], in.Args[len(in.Args)-1]
	count, constant := y.IntValue()
	switch in.Op {
	case ir.Cast:
		if isSmall(x.Type) {
			return w.Cast(x, types.I16)
		}
		return w.low[x]
	case ir.Add, ir.Sub, ir.Mul, ir.Neg, ir.Not, ir.And, ir.Or, ir.Xor, ir.Shl:
		if args := w.lowBits(in.Args); args != nil && (in.Op != ir.Shl || constant && count >= 0 && count < 16) {
			return w.Op(in.Op, args...)
		}
	case ir.Select:
		if arms := w.lowBits(in.Args[1:]); arms != nil {
			return w.Op(ir.Select, x, arms[0], arms[1])
		}
	case ir.Min, ir.Max, ir.Abs, ir.Shr, ir.Div, ir.Rem, ir.FloorDiv, ir.Mod:
		total := in.Op == ir.Min || in.Op == ir.Max || in.Op == ir.Abs || constant && count > 0 && (in.Op != ir.Shr || count < 16)
		if args := w.exactly(in.Args); args != nil && total {
			return w.Cast(w.Op(in.Op, args...), types.I16)
		}
	}
	return nil
}

// lowBits returns the low bits of some operands, if one is narrow already and the others are or are constants.
func (w *narrower) lowBits(values []*ir.Instr) (lows []*ir.Instr) {
	for _, v := range values {
		if v.Op == ir.Const {
			lows = append(lows, w.Cast(v, types.I16))
		} else if lows = append(lows, w.low[v]); w.low[v] == nil {
			return nil
		}
	}
	if !slices.ContainsFunc(values, func(v *ir.Instr) bool { return w.low[v] != nil }) {
		return nil
	}
	return lows
}

// exactly returns some operands in a 16-bit type that holds them all, or nil.
func (w *narrower) exactly(values []*ir.Instr) []*ir.Instr {
	lows, all := w.lowBits(values), index.Interval{}
	for _, v := range values {
		limits := w.fits[v]
		if number, constant := v.IntValue(); constant {
			limits = index.Interval{Lo: number, Hi: number}
		}
		all = index.Interval{Lo: min(all.Lo, limits.Lo), Hi: max(all.Hi, limits.Hi)}
	}
	if lows == nil || holder(all) == types.Void {
		return nil
	}
	for k := range lows {
		lows[k] = w.Cast(lows[k], holder(all))
	}
	return lows
}

// holder returns a 16-bit type that holds an interval, or Void.
func holder(limits index.Interval) types.Type {
	switch {
	case limits.Within(0, math.MaxUint16):
		return types.U16
	case limits.Within(math.MinInt16, math.MaxInt16):
		return types.I16
	}
	return types.Void
}
