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

// hyperbolicTangent emits g / (g + 2), with g = exp(2|x|) - 1.
func (e *emitter) hyperbolicTangent(x value) value {
	one, two := e.number(1), e.number(2)
	size, saturated := e.abs(x), e.number(e.byType(10, 20))
	size = e.pick(e.less(saturated, size), saturated, size)
	m, n := e.splitExponential(e.add(size, size))
	power := e.scale(one, n)
	growth := e.fma(m, power, e.sub(power, one))
	divisor, divisorRest := e.exactSum(two, growth)
	result := e.op(ir.Div, growth, divisor)
	if !e.relaxed {
		// A Newton step undoes the rounding of the divisor.
		residual := e.fma(e.neg(result), divisorRest, e.fma(e.neg(result), divisor, growth))
		result = e.add(result, e.op(ir.Div, residual, divisor))
	}
	return e.flipSign(result, e.bits(x))
}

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
