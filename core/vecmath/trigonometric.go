package vecmath

import (
	"math"

	"github.com/taichi-go/taichi_go/core/ir"
)

// trigonometric emits sin, cos or tan. All three start with the same instructions, which value numbering merges.
func (e *emitter) trigonometric(op ir.Op, x value) value {
	size := e.abs(x)
	turns, quadrant := e.nearest(size, 2/math.Pi)
	sine, cosine := e.sineAndCosine(size, turns)
	// Bit 0 of the quadrant swaps the two, and bit 1 negates them.
	swap := e.shiftLeft(quadrant, e.signPosition())
	negate := e.shiftLeft(quadrant, e.signPosition()-1)
	odd := e.topBitSet(swap)
	var result value
	switch op {
	case ir.Sin:
		result = e.flipSign(e.pick(odd, cosine, sine), e.b.Op(ir.Xor, negate, e.bits(x)))
	case ir.Cos:
		result = e.flipSign(e.pick(odd, sine, cosine), e.b.Op(ir.Xor, negate, swap))
	default:
		ratio := e.op(ir.Div, e.pick(odd, cosine, sine), e.pick(odd, sine, cosine))
		result = e.flipSign(ratio, e.b.Op(ir.Xor, swap, e.bits(x)))
	}
	// Beyond this the reduction needs more digits of pi than three pieces hold.
	return e.orLibrary(e.less(e.number(e.byType(0x1p20, 0x1p40)), size), result, op, x)
}

// sineAndCosine gives those of size - turns * pi/2, reduced by the method of Cody and Waite.
func (e *emitter) sineAndCosine(size, turns value) (sine, cosine value) {
	one := e.number(1)
	exact := e.addTimes(size, turns, -e.halfPi[0])
	if e.relaxed {
		r := e.addTimes(e.addTimes(exact, turns, -e.halfPi[1]), turns, -e.halfPi[2])
		z := e.mul(r, r)
		return e.fma(e.mul(r, z), e.polynomial(z, e.sin), r), e.fma(z, e.polynomial(z, e.cos), one)
	}
	step, stepRest := e.exactProduct(turns, e.number(-e.halfPi[1]))
	r, rest := e.exactSum(exact, step)
	rest = e.addTimes(e.add(rest, stepRest), turns, -e.halfPi[2])
	z := e.mul(r, r)
	sine = e.add(r, e.fma(e.mul(r, z), e.polynomial(z, e.sin), rest))
	cosine = e.add(one, e.fma(z, e.polynomial(z, e.cos), e.neg(e.mul(r, rest))))
	return sine, cosine
}

// angle gives rightAngles * pi/2 + u + u z P(z), adding the small parts first.
func (e *emitter) angle(rightAngles, u, z value, series []float64) value {
	small := e.fma(e.mul(u, z), e.polynomial(z, series), e.mul(rightAngles, e.number(e.halfPi[1])))
	return e.add(e.addTimes(u, rightAngles, e.halfPi[0]), small)
}

// halfAngle prepares asin and acos. Where |x| is above 1/2 they use acos |x| = 2 asin sqrt(z), with z = (1 - |x|)/2.
// Elsewhere z is x².
func (e *emitter) halfAngle(x value) (large, z, twiceRoot value) {
	size, half := e.abs(x), e.number(0.5)
	large = e.less(half, size)
	z = e.pick(large, e.addTimes(half, size, -0.5), e.mul(x, x))
	root := e.op(ir.Sqrt, z)
	return large, z, e.add(root, root)
}

func (e *emitter) arcsine(x value) value {
	large, z, twiceRoot := e.halfAngle(x)
	rightAngles := e.pick(large, e.number(1), e.number(0))
	return e.flipSign(e.angle(rightAngles, e.pick(large, e.neg(twiceRoot), e.abs(x)), z, e.asin), e.bits(x))
}

func (e *emitter) arccosine(x value) value {
	large, z, twiceRoot := e.halfAngle(x)
	rightAngles := e.pick(large, e.sub(e.number(1), e.flipSign(e.number(1), e.bits(x))), e.number(1))
	return e.angle(rightAngles, e.pick(large, e.flipSign(twiceRoot, e.bits(x)), e.neg(x)), z, e.asin)
}

// arctangent emits atan2, from the angle to the nearest axis.
func (e *emitter) arctangent(y, x value) value {
	zero, one := e.number(0), e.number(1)
	rise, run := e.abs(y), e.abs(x)
	steep := e.less(run, rise)
	slope := e.op(ir.Div, e.pick(steep, run, rise), e.pick(steep, rise, run))
	// Two zeros lie along the axis, and two infinities on the diagonal.
	slope = e.pick(e.b.Op(ir.Eq, rise, run), e.pick(e.less(zero, run), one, zero), slope)
	rightAngles := e.pick(steep, one, e.sub(one, e.flipSign(one, e.bits(x))))
	u := e.flipSign(e.pick(steep, e.neg(slope), slope), e.bits(x))
	return e.flipSign(e.angle(rightAngles, u, e.mul(slope, slope), e.atan), e.bits(y))
}
