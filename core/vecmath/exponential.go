package vecmath

import (
	"math"

	"github.com/taichi-go/taichi_go/core/ir"
)

// splitExponential gives m and n such that exp x = (1 + m) * 2^n.
func (e *emitter) splitExponential(x value) (m, n value) {
	whole, n := e.nearest(x, math.Log2E)
	r := e.addTimes(e.addTimes(x, whole, -e.ln2[0]), whole, -e.ln2[1])
	return e.fma(e.mul(r, r), e.polynomial(r, e.exp), r), n
}

// scale gives x * 2^n, if that is a normal number.
func (e *emitter) scale(x, n value) value {
	return e.fromBits(e.b.Op(ir.Add, e.bits(x), e.shiftLeft(n, e.fractionBits)))
}

func (e *emitter) exponential(x value) value {
	// The least and the greatest arguments whose exponential is a normal number.
	least := e.number(e.byType(-87.33654022216797, -708.3964185322641))
	greatest := e.number(e.byType(88.72283172607422, 709.782712893384))
	m, n := e.splitExponential(x)
	result := e.pick(e.less(x, least), e.number(0), e.scale(e.add(m, e.number(1)), n))
	infinityOrNaN := e.add(x, e.number(math.Inf(1)))
	return e.pick(e.b.Op(ir.Le, x, greatest), result, infinityOrNaN)
}

// quarterExponential gives exp(x)/4 + offset in one rounding, for x above -80. A quarter, so that it is finite wherever
// sinh is.
func (e *emitter) quarterExponential(x value, offset float64) value {
	m, n := e.splitExponential(e.atMost(x, e.byType(89.5, 710.6)))
	power := e.scale(e.number(0.25), n)
	return e.fma(m, power, e.plus(power, offset))
}

func (e *emitter) exponentialLessOne(x value) value {
	quarter := e.quarterExponential(e.pick(e.below(x, -40), e.number(-40), x), -0.25)
	return e.keepingTiny(x, e.times(quarter, 4))
}

// longExponential gives exp(high + low) with little more error than its last rounding, so that a power that a float
// can hold comes out exact.
func (e *emitter) longExponential(high, low value) value {
	whole, n := e.nearest(high, math.Log2E)
	r, rRest := e.exactSum(e.addTimes(high, whole, -e.ln2[0]), e.addTimes(low, whole, -e.ln2[1]))
	linear, linearRest := e.exactSum(e.number(1), r)
	small := e.fma(e.mul(r, r), e.polynomial(r, e.exp), e.fma(rRest, linear, linearRest))
	return e.scale(e.add(linear, small), n)
}

// power emits exp(y log x). Zero bases and underflow are common, and stay inline. Negative or infinite bases, NaNs
// and overflow go to the C library.
func (e *emitter) power(x, y value) value {
	high, low := e.longLogarithm(x)
	high = e.pick(e.less(x, e.leastNormal()), e.number(math.Inf(-1)), high)
	exponent, rest := e.exactProduct(y, high)
	// Both limits leave room for what the exponent's rounding hides.
	underflows := e.less(exponent, e.number(e.byType(-87.33656, -708.3964185323)))
	result := e.pick(underflows, e.number(0), e.longExponential(exponent, e.fma(y, low, rest)))
	usual := e.b.Op(ir.And,
		e.b.OpInt(ir.Lt, e.bits(x), e.bitsOf(math.Inf(1))), e.less(exponent, e.number(e.byType(88.7, 709.7))))
	return e.orLibrary(e.b.Op(ir.Not, usual), result, ir.Pow, x, y)
}
