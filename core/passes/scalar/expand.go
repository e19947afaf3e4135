package scalar

import (
	"math"
	"slices"

	"github.com/taichi-go/taichi_go/core/cost"
	"github.com/taichi-go/taichi_go/core/index"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
	"github.com/taichi-go/taichi_go/core/vecmath"
)

// Expand rewrites the operations that a CPU lacks in terms of those that it has, and uses the known ranges to pick
// cheaper ones. Afterwards f16 and u1 are only moved, converted and, for u1, combined bit by bit.
func Expand(k *ir.Kernel, target cost.Target) {
	for _, body := range k.Bodies() {
		var at index.Cursor
		r := ir.NewRewriter((*ir.Rewriter).Keep)
		r.Simplify = func(in *ir.Instr) *ir.Instr { return expand(&r.Builder, in, at.Facts, k.Options, target) }
		at.Rewrite(body, r)
	}
}

func expand(b *ir.Builder, in *ir.Instr, facts *index.Facts, options ir.Options, target cost.Target) *ir.Instr {
	x, y := in.Args[0], in.Args[len(in.Args)-1]
	switch op := in.Op; {
	case op == ir.Cast || op == ir.BitCast || op == ir.Widen || op == ir.Select:
		return nil
	case op == ir.Within:
		return x
	case x.Type == types.F16 && op != ir.FloorDiv && op != ir.Mod: // those are several operations, each rounded
		return computeAs(b, in, types.F32)
	case x.Type == types.U1:
		return expandBool(b, in)
	case (op.Transcendental() || op == ir.Rem && x.Type.IsFloat()) && target.FusedMultiplyAdd && in.Flags&ir.Rare == 0:
		return vecmath.Expand(b, in, options.FastMath && in.Flags&ir.Precise == 0)
	case op == ir.PowInt:
		return expandPowInt(b, x, y)
	case op.Class() == ir.Comparison:
		return decideComparison(in, facts)
	case x.Type.IsInt():
		return expandInteger(b, in, facts)
	case op == ir.FloorDiv:
		return b.Op(ir.Floor, precisely(b, ir.Div, x, y))
	case op == ir.Mod:
		return precisely(b, ir.Sub, x, precisely(b, ir.Mul, y, b.Op(ir.FloorDiv, x, y)))
	case op == ir.Round:
		whole := b.Op(ir.Trunc, x)
		// The fraction is exact, and twice it truncates to the step that takes a half away from zero.
		step := b.Op(ir.Trunc, precisely(b, ir.Mul, precisely(b, ir.Sub, x, whole), ir.Int(x.Type, 2)))
		return b.Op(ir.Select, b.Op(ir.Lt, ir.Int(x.Type, 0), b.Op(ir.Abs, step)), precisely(b, ir.Add, whole, step), whole)
	}
	return nil
}

func precisely(b *ir.Builder, op ir.Op, x, y *ir.Instr) *ir.Instr {
	return b.Emit(&ir.Instr{Op: op, Type: x.Type, Flags: ir.Precise, Args: []*ir.Instr{x, y}})
}

// computeAs carries out an operation in a wider type.
func computeAs(b *ir.Builder, in *ir.Instr, wide types.Type) *ir.Instr {
	args := slices.Clone(in.Args)
	for k, arg := range args {
		if k == 0 || in.Op != ir.PowInt {
			args[k] = b.Cast(arg, wide)
		}
	}
	result := b.Op(in.Op, args...)
	if in.Type == types.U1 && result.Type != types.U1 {
		result = b.OpInt(ir.And, result, 1)
	}
	return b.Cast(result, in.Type)
}

func expandBool(b *ir.Builder, in *ir.Instr) *ir.Instr {
	switch in.Op {
	case ir.And, ir.Or, ir.Xor, ir.Not:
		return nil
	case ir.Shl, ir.Shr:
		return in.Args[0]
	case ir.Clz:
		return b.Op(ir.Not, in.Args[0])
	}
	return computeAs(b, in, types.U32)
}

func expandPowInt(b *ir.Builder, base, exponent *ir.Instr) *ir.Instr {
	one, count := ir.Int(base.Type, 1), b.Cast(b.Op(ir.Abs, exponent), exponent.Type.Unsigned())
	power := one
	if count.Op == ir.Const {
		for remaining := count.Bits; remaining != 0; remaining >>= 1 {
			if remaining&1 != 0 {
				power = b.Op(ir.Mul, power, base)
			}
			base = b.Op(ir.Mul, base, base)
		}
	} else {
		product, square := b.Local("power", one), b.Local("square", base)
		remaining := b.Local("exponent", b.Cast(count, types.Promote(count.Type, types.U32)))
		b.While(func(loop *ir.Instr) {
			left := b.Load(remaining)
			b.If(b.OpInt(ir.Eq, left, 0), func() { b.Break(loop) }, nil)
			factor, odd := b.Load(square), b.OpInt(ir.Ne, b.OpInt(ir.And, left, 1), 0)
			b.Store(product, b.Op(ir.Mul, b.Load(product), b.Op(ir.Select, odd, factor, one)))
			b.Store(square, b.Op(ir.Mul, factor, factor))
			b.Store(remaining, b.OpInt(ir.Shr, left, 1))
		})
		power = b.Load(product)
	}
	if base.Type.IsInt() || !exponent.Type.IsSigned() {
		return power
	}
	return b.Op(ir.Select, b.OpInt(ir.Lt, exponent, 0), b.Op(ir.Div, one, power), power)
}

func decideComparison(in *ir.Instr, facts *index.Facts) *ir.Instr {
	x, y := facts.Of(in.Args[0]), facts.Of(in.Args[1])
	switch {
	case x.Hi < y.Lo:
		return ir.Bool(in.Op != ir.Eq)
	case x.Lo > y.Hi:
		return ir.Bool(in.Op == ir.Ne)
	case x.Hi == y.Lo && in.Op == ir.Le, x.Lo == y.Hi && in.Op == ir.Lt:
		return ir.Bool(in.Op == ir.Le)
	}
	return nil
}

func expandInteger(b *ir.Builder, in *ir.Instr, facts *index.Facts) *ir.Instr {
	op, x, y := in.Op, in.Args[0], in.Args[len(in.Args)-1]
	if op != ir.Min && op != ir.Max && op != ir.FloorDiv && op != ir.Mod {
		return nil
	}
	left, right := facts.Of(x), facts.Of(y)
	if op == ir.Min || op == ir.Max {
		switch {
		case op == ir.Min && left.Hi <= right.Lo, op == ir.Max && left.Lo >= right.Hi:
			return x
		case op == ir.Min && right.Hi <= left.Lo, op == ir.Max && right.Lo >= left.Hi:
			return y
		}
		return nil
	}
	truncating := map[ir.Op]ir.Op{ir.FloorDiv: ir.Div, ir.Mod: ir.Rem}[op]
	n, known := y.IntValue()
	known = known && n > 0 && n <= math.MaxInt32
	switch {
	case known && op == ir.Mod && left.Within(0, n-1):
		return x
	case known && n&(n-1) == 0, !x.Type.IsSigned():
		// An arithmetic shift and a mask round toward minus infinity by themselves.
		return b.DivideUnsigned(truncating, x, y)
	case known && op == ir.Mod && left.Within(-n, 2*n-1):
		raised := b.Op(ir.Select, b.OpInt(ir.Lt, x, 0), b.Op(ir.Add, x, y), x)
		return b.Op(ir.Select, b.Op(ir.Lt, x, y), raised, b.Op(ir.Sub, x, y))
	case left.Lo >= 0 && right.Lo >= 0:
		return b.Op(truncating, x, y)
	}
	remainder := b.Op(ir.Rem, x, y)
	wrongSide := b.OpInt(ir.Lt, remainder, 0)
	if right.Lo < 0 {
		wrongSide = b.Op(ir.And, b.OpInt(ir.Ne, remainder, 0), b.OpInt(ir.Lt, b.Op(ir.Xor, remainder, y), 0))
	}
	if op == ir.Mod {
		return b.Op(ir.Select, wrongSide, b.Op(ir.Add, remainder, y), remainder)
	}
	quotient := b.Op(ir.Div, x, y)
	return b.Op(ir.Select, wrongSide, b.OpInt(ir.Sub, quotient, 1), quotient)
}
