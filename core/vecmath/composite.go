package vecmath

import (
	"math"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// The functions here have no operation in the IR. They are written in those that have derivatives, before a kernel is
// differentiated, and need no fused multiply-add. Their operands have one float type.

// inSingleAtLeast computes f16 as f32.
func inSingleAtLeast(b *ir.Builder, t types.Type, build func(e *emitter) value) value {
	return b.Cast(build(newEmitter(b, types.Promote(t, types.F32), false)), t)
}

// Digamma emits the derivative of Lgamma: a recurrence up to where the asymptotic series holds, and below zero the
// reflection formula.
func Digamma(b *ir.Builder, x *ir.Instr) *ir.Instr {
	return inSingleAtLeast(b, x.Type, func(e *emitter) value {
		x, one := b.Cast(x, e.float), e.number(1)
		negative := e.below(x, 0)
		y, steps := e.pick(negative, e.sub(one, x), x), e.byType(4, 10)
		// The Bernoulli number B(2k), over 2k.
		series := []float64{1. / 12, -1. / 120, 1. / 252, -1. / 240, 1. / 132, -691. / 32760, 1. / 12}[:int(e.byType(4, 7))]
		far := e.plus(y, steps)
		inverse := e.div(one, far)
		square := e.mul(inverse, inverse)
		sum := e.fma(square, e.polynomial(square, series), e.times(inverse, 0.5))
		for k := steps - 1; k > 0; k-- {
			sum = e.add(sum, e.div(one, e.plus(y, k)))
		}
		result := e.sub(e.sub(e.op(ir.Log, far), sum), e.div(one, y))

		mirror := b.Local("reflection", e.number(0))
		b.If(negative, func() {
			fraction := e.sub(x, e.op(ir.RoundEven, x))
			term := e.div(e.number(math.Pi), e.op(ir.Tan, e.times(fraction, math.Pi)))
			b.Store(mirror, e.pick(b.OpInt(ir.Eq, fraction, 0), e.number(math.NaN()), term))
		}, nil)
		return e.sub(result, b.Load(mirror))
	})
}

// Ldexp emits x times two to an integer power, in three steps, since a float cannot hold every such power.
func Ldexp(b *ir.Builder, x, exponent *ir.Instr) *ir.Instr {
	return inSingleAtLeast(b, x.Type, func(e *emitter) value {
		clamp := func(n value, limit int64) value {
			if n = b.OpInt(ir.Min, n, limit); n.Type.IsSigned() {
				return b.OpInt(ir.Max, n, -limit)
			}
			return n
		}
		result := b.Cast(x, e.float)
		left := b.Cast(clamp(b.Cast(exponent, types.Promote(exponent.Type, types.I32)), 3*e.bias), types.I32)
		for range 3 {
			step := clamp(left, e.bias-1)
			result, left = e.mul(result, e.scale(e.number(1), b.Cast(step, e.word))), b.Op(ir.Sub, left, step)
		}
		return result
	})
}

// NearestRemainder emits the remainder of IEEE 754: x less the nearest multiple of y, the even one on a tie.
func NearestRemainder(b *ir.Builder, x, y *ir.Instr) *ir.Instr {
	return inSingleAtLeast(b, x.Type, func(e *emitter) value {
		x, divisor := b.Cast(x, e.float), e.abs(b.Cast(y, e.float))
		sign := e.flipSign(e.number(1), e.bits(x))
		rest, half := e.op(ir.Rem, e.mul(x, sign), e.add(divisor, divisor)), e.times(divisor, 0.5)
		once := e.sub(rest, divisor)
		return e.mul(sign, e.pick(e.less(half, rest), e.pick(e.less(once, half), once, e.sub(once, divisor)), rest))
	})
}

// CompensatedSum adds as if in twice the precision, by Sum2 of Ogita, Rump and Oishi (2005).
func CompensatedSum(b *ir.Builder, terms []*ir.Instr) *ir.Instr {
	return inSingleAtLeast(b, terms[0].Type, func(e *emitter) value {
		sum, lost := b.Cast(terms[0], e.float), e.number(0)
		for _, term := range terms[1:] {
			term = b.Cast(term, e.float)
			next := e.add(sum, term)
			taken := e.sub(next, sum)
			sum, lost = next, e.add(lost, e.add(e.sub(sum, e.sub(next, taken)), e.sub(term, taken)))
		}
		return e.pick(e.below(e.abs(sum), math.Inf(1)), e.add(sum, lost), sum)
	})
}
