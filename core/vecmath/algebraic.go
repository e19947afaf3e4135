package vecmath

import (
	"math"

	"github.com/taichi-go/taichi_go/core/ir"
)

// cubeRoot takes one Newton step from a polynomial. The residual is exact, and so is the root of a cube.
func (e *emitter) cubeRoot(x value) value {
	size := e.abs(x)
	k, f, _ := e.splitLogarithm(size)
	thirds, n := e.nearest(k, 1.0/3)
	left := e.addTimes(k, thirds, -3)
	factor := func(up float64) value {
		return e.pick(e.above(left, 0), e.number(up), e.pick(e.below(left, 0), e.number(1/up), e.number(1)))
	}
	cube := e.mul(e.plus(f, 1), factor(2))
	guess := e.mul(e.fma(f, e.polynomial(f, e.cbrt), e.number(1)), factor(math.Cbrt(2)))
	square, squareRest := e.exactProduct(guess, guess)
	residual := e.fma(e.neg(squareRest), guess, e.fma(e.neg(square), guess, cube))
	root := e.scale(e.add(guess, e.div(residual, e.times(square, 3))), n)
	return e.pick(e.both(e.above(size, 0), e.below(size, math.Inf(1))), e.flipSign(root, e.bits(x)), x)
}

// hypotenuse scales the sides by a power of two where their squares would overflow or underflow.
func (e *emitter) hypotenuse(x, y value) value {
	longer := e.op(ir.Max, e.abs(x), e.abs(y))
	huge, tiny := e.above(longer, e.byType(0x1p60, 0x1p500)), e.below(longer, e.byType(0x1p-40, 0x1p-450))
	factor := func(forTiny float64) value {
		return e.pick(tiny, e.number(forTiny), e.pick(huge, e.number(1/forTiny), e.number(1)))
	}
	step := e.byType(0x1p90, 0x1p600)
	x, y = e.mul(x, factor(step)), e.mul(y, factor(step))
	result := e.mul(e.op(ir.Sqrt, e.fma(x, x, e.mul(y, y))), factor(1/step))
	return e.pick(e.b.Op(ir.Eq, longer, e.number(math.Inf(1))), longer, result)
}

// remainder emits C's fmod, exactly. A quotient that was rounded up to a whole number leaves a negative rest.
func (e *emitter) remainder(x, y value) value {
	size, divisor := e.abs(x), e.abs(y)
	quotient := e.op(ir.Trunc, e.div(size, divisor))
	rest := e.fma(e.neg(quotient), divisor, size)
	result := e.flipSign(e.pick(e.below(rest, 0), e.add(rest, divisor), rest), e.bits(x))
	ordinary := e.both(e.above(divisor, e.byType(0x1p-100, 0x1p-960)), e.below(divisor, math.Inf(1)))
	usual := e.both(ordinary, e.below(quotient, math.Ldexp(1, int(e.fractionBits))))
	return e.orLibrary(e.b.Op(ir.Not, usual), result, ir.Rem, x, y)
}
