package vecmath

import (
	"math"

	"github.com/taichi-go/taichi_go/core/ir"
)

// tail gives erfc of a size. The polynomial's variable is that of Shepherd and Laframboise (Mathematics of
// Computation 36, 1981).
func (e *emitter) tail(size value) value {
	vanishes := e.byType(9.3, 26.6)
	x := e.atMost(size, vanishes)
	inverse := e.div(e.number(1), e.plus(x, 3))
	t := e.mul(e.plus(x, -3), inverse)
	t = e.fma(e.fma(e.neg(t), x, e.addTimes(x, e.plus(t, 1), -3)), inverse, t)
	bell := e.longExponential(e.exactProduct(e.neg(x), x))
	result := e.div(e.fma(bell, e.polynomial(t, e.erfc), bell), e.addTimes(e.number(1), x, 2))
	// The integer arithmetic in the exponential does not keep a NaN.
	return e.pick(e.below(size, vanishes), result, e.pick(e.above(size, 0), e.number(0), size))
}

func (e *emitter) errorFunction(x value) value {
	size := e.abs(x)
	near := e.fma(size, e.polynomial(e.mul(x, x), e.erf), size)
	return e.flipSign(e.pick(e.below(size, 1), near, e.sub(e.number(1), e.tail(size))), e.bits(x))
}

func (e *emitter) complementaryErrorFunction(x value) value {
	tail := e.tail(e.abs(x))
	return e.pick(e.below(x, 0), e.sub(e.number(2), tail), tail)
}

// stirlingFrom is where Stirling's series takes over from the recurrence of the gamma function.
const stirlingFrom = 7.5

// towardTwo reduces a positive x below stirlingFrom: gamma x is gamma(2 + z) times the factor, or divided by it where
// inverted.
func (e *emitter) towardTwo(x value) (z, factor, inverted value) {
	whole := e.op(ir.RoundEven, x)
	factor = e.pick(e.below(whole, 1), e.fma(x, x, x), e.pick(e.below(whole, 2), x, e.number(1)))
	for step := 1.0; step+1.5 < stirlingFrom; step++ {
		factor = e.pick(e.above(whole, step+1), e.mul(factor, e.plus(x, -step)), factor)
	}
	return e.sub(x, whole), factor, e.below(whole, 2)
}

func (e *emitter) stirlingSeries(x value) value {
	inverse := e.div(e.number(1), x)
	return e.mul(inverse, e.polynomial(e.mul(inverse, inverse), e.stirling))
}

// gammaFunction sums Stirling's formula with extra precision, so that the factorials that a float holds are exact.
// Arguments that are not positive, and results that overflow or nearly do, go to the C library.
func (e *emitter) gammaFunction(x value) value {
	z, factor, inverted := e.towardTwo(x)
	middle := e.fma(z, e.polynomial(z, e.gamma), e.number(1))
	near := e.pick(inverted, e.div(middle, factor), e.mul(middle, factor))

	high, low := e.longLogarithm(x)
	shifted := e.plus(x, -0.5)
	sum, rest := e.exactProduct(shifted, high)
	rest = e.fma(shifted, low, e.plus(rest, e.logRootTwoPi[1]))
	for _, term := range []value{e.neg(x), e.number(e.logRootTwoPi[0]), e.stirlingSeries(x)} {
		var lost value
		sum, lost = e.exactSum(sum, term)
		rest = e.add(rest, lost)
	}
	result := e.pick(e.below(x, stirlingFrom), near, e.longExponential(sum, rest))
	return e.orLibrary(e.b.Op(ir.Not, e.both(e.above(x, 0), e.below(x, e.byType(35, 171.6)))), result, ir.Gamma, x)
}

// logGammaFunction leaves to the C library the arguments that are not positive and finite.
func (e *emitter) logGammaFunction(x value) value {
	z, factor, inverted := e.towardTwo(x)
	isNear := e.below(x, stirlingFrom)
	high, low := e.longLogarithm(e.pick(isNear, factor, x))
	sign := e.pick(inverted, e.number(-1), e.number(1))
	// Between 1 and 2 the leading terms cancel, so they go first.
	near := e.add(e.fma(sign, high, e.times(z, 0.5)), e.fma(z, e.polynomial(z, e.logGamma), e.mul(sign, low)))
	shifted := e.plus(x, -0.5)
	far := e.fma(shifted, e.plus(high, -1), e.fma(shifted, low, e.plus(e.stirlingSeries(x), e.logRootTwoPi[0]-0.5)))
	usual := e.both(e.above(x, 0), e.below(x, math.Inf(1)))
	return e.orLibrary(e.b.Op(ir.Not, usual), e.pick(isNear, near, far), ir.Lgamma, x)
}
