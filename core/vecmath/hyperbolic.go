package vecmath

import (
	"math"

	"github.com/taichi-go/taichi_go/core/ir"
)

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

// hyperbolicSine emits h + h / (2h + 1), with h = (exp|x| - 1) / 2.
func (e *emitter) hyperbolicSine(x value) value {
	h := e.times(e.quarterExponential(e.abs(x), -0.25), 2)
	bounded := e.atMost(h, 0x1p60)
	return e.keepingTiny(x, e.flipSign(e.add(h, e.div(bounded, e.addTimes(e.number(1), bounded, 2))), e.bits(x)))
}

func (e *emitter) hyperbolicCosine(x value) value {
	half := e.times(e.quarterExponential(e.abs(x), 0), 2)
	return e.add(half, e.div(e.number(0.25), half))
}

// area gives log(1 + growth), or log(2 size) where the size is so large that the growth may have overflowed.
func (e *emitter) area(size, growth value) value {
	large := e.above(size, 0x1p60)
	return e.add(e.logarithmOfOnePlus(e.pick(large, size, growth)), e.pick(large, e.number(math.Ln2), e.number(0)))
}

func (e *emitter) areaSine(x value) value {
	size := e.abs(x)
	root := e.op(ir.Sqrt, e.fma(size, size, e.number(1)))
	return e.flipSign(e.area(size, e.fma(size, e.div(size, e.plus(root, 1)), size)), e.bits(x))
}

func (e *emitter) areaCosine(x value) value {
	growth := e.add(e.plus(x, -1), e.op(ir.Sqrt, e.fma(x, x, e.number(-1))))
	return e.pick(e.below(x, 1), e.number(math.NaN()), e.area(x, growth))
}

func (e *emitter) areaTangent(x value) value {
	size := e.abs(x)
	twice := e.add(size, size)
	growth := e.fma(twice, e.div(size, e.sub(e.number(1), size)), twice)
	result := e.pick(e.above(size, 1), e.number(math.NaN()), e.times(e.logarithmOfOnePlus(growth), 0.5))
	return e.flipSign(result, e.bits(x))
}
