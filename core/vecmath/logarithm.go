package vecmath

import (
	"math"

	"github.com/taichi-go/taichi_go/core/ir"
)

// splitLogarithm gives k, f and s such that x = 2^k (1 + f), where 1 + f = (1 + s) / (1 - s) is within a factor of
// sqrt 2 of one.
func (e *emitter) splitLogarithm(x value) (k, f, s value) {
	one, lowest := e.number(1), e.bitsOf(math.Sqrt2/2)
	raised := e.b.OpInt(ir.Add, e.bits(x), e.bitsOf(1)-lowest)
	significand := e.fromBits(e.b.OpInt(ir.Add, e.b.OpInt(ir.And, raised, 1<<e.fractionBits-1), lowest))
	// The biased exponent becomes a float by standing in the last places of a large one.
	carrier := math.Ldexp(1, int(e.fractionBits))
	carried := e.fromBits(e.b.OpInt(ir.Or, e.b.OpInt(ir.Shr, raised, e.fractionBits), e.bitsOf(carrier)))
	f = e.sub(significand, one)
	return e.sub(carried, e.number(carrier+float64(e.bias))), f, e.op(ir.Div, f, e.add(significand, one))
}

func (e *emitter) logarithm(x value) value {
	k, f, s := e.splitLogarithm(x)
	z := e.mul(s, s)
	// 2s is f - s f, and so the leading term is the exact f.
	correction := e.fma(z, e.polynomial(z, e.log), e.neg(f))
	result := e.addTimes(e.add(f, e.fma(s, correction, e.mul(k, e.number(e.ln2[1])))), k, e.ln2[0])
	return e.withLogarithmsEdges(x, result)
}

// withLogarithmsEdges gives the result where x is positive and finite, and elsewhere what every logarithm gives.
func (e *emitter) withLogarithmsEdges(x, result value) value {
	result = e.pick(e.less(x, e.number(math.Inf(1))), result, x)
	notPositive := e.pick(e.less(x, e.number(0)), e.number(math.NaN()), e.number(math.Inf(-1)))
	return e.pick(e.less(x, e.leastNormal()), notPositive, result)
}

// longLogarithm gives the logarithm of a positive number as a sum, with about ten more bits than one float holds.
func (e *emitter) longLogarithm(x value) (high, low value) {
	k, f, s := e.splitLogarithm(x)
	z, zRest := e.exactProduct(s, s)
	// What s lacks is residual / (2 + f), and the logarithm's slope is 2 / (1 - z). Together that is 1 / (1 + s).
	residual := e.fma(e.neg(s), f, e.addTimes(f, s, -2))
	low = e.fma(e.fma(residual, z, residual), e.sub(e.number(1), s), e.mul(k, e.number(e.ln2[1])))

	cube, cubeRest := e.exactProduct(z, s)
	cubic, cubicRest := e.exactProduct(cube, e.number(e.twoThirds[0]))
	low = e.add(low, e.addTimes(cubicRest, e.fma(zRest, s, cubeRest), e.twoThirds[0]))

	linear, linearRest := e.exactSum(e.mul(k, e.number(e.ln2[0])), e.add(s, s))
	high, highRest := e.exactSum(linear, cubic)
	low = e.add(low, e.add(linearRest, highRest))
	return e.exactSum(high, e.fma(cube, e.fma(z, e.polynomial(z, e.longLog), e.number(e.twoThirds[1])), low))
}

func (e *emitter) binaryLogarithm(x value) value {
	k, f, s := e.splitLogarithm(x)
	z := e.mul(s, s)
	small := e.mul(s, e.fma(z, e.polynomial(z, e.log), e.neg(f)))
	fraction := e.addTimes(e.addTimes(e.times(f, e.log2E[1]), small, e.log2E[0]), f, e.log2E[0])
	return e.withLogarithmsEdges(x, e.add(k, fraction))
}

// decimalLogarithm takes the long way, so that the powers of ten give whole numbers.
func (e *emitter) decimalLogarithm(x value) value {
	high, low := e.longLogarithm(x)
	small := e.addTimes(e.times(high, e.log10E[1]), low, e.log10E[0])
	return e.withLogarithmsEdges(x, e.addTimes(small, high, e.log10E[0]))
}

// logarithmOfOnePlus corrects log(1 + x) by what that sum has lost, to first order.
func (e *emitter) logarithmOfOnePlus(x value) value {
	sum := e.plus(x, 1)
	lost := e.div(e.sub(x, e.plus(sum, -1)), sum)
	// At the two ends of the domain the correction is NaN.
	return e.keepingTiny(x, e.add(e.logarithm(sum), e.pick(e.below(lost, 1), lost, e.number(0))))
}
