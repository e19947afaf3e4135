package vecmath

import (
	"math"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

type value = *ir.Instr

// emitter writes arithmetic on one float type, all of it Precise.
type emitter struct {
	constants
	b            *ir.Builder
	float, word  types.Type // word is the unsigned integer of the same size
	fractionBits int64
	bias         int64
	relaxed      bool
}

func newEmitter(b *ir.Builder, t types.Type, relaxed bool) *emitter {
	if t == types.F32 {
		return &emitter{f32Constants, b, t, types.U32, 23, 127, relaxed}
	}
	return &emitter{f64Constants, b, t, types.U64, 52, 1023, relaxed}
}

// byType picks between a figure for f32 and one for f64.
func (e *emitter) byType(single, double float64) float64 {
	if e.float == types.F32 {
		return single
	}
	return double
}

func (e *emitter) op(op ir.Op, args ...value) value {
	return e.b.Emit(&ir.Instr{Op: op, Type: e.float, Flags: ir.Precise, Args: args})
}

func (e *emitter) number(v float64) value               { return ir.Float(e.float, v) }
func (e *emitter) add(x, y value) value                 { return e.op(ir.Add, x, y) }
func (e *emitter) sub(x, y value) value                 { return e.op(ir.Sub, x, y) }
func (e *emitter) mul(x, y value) value                 { return e.op(ir.Mul, x, y) }
func (e *emitter) div(x, y value) value                 { return e.op(ir.Div, x, y) }
func (e *emitter) plus(x value, c float64) value        { return e.add(x, e.number(c)) }
func (e *emitter) times(x value, c float64) value       { return e.mul(x, e.number(c)) }
func (e *emitter) below(x value, c float64) value       { return e.less(x, e.number(c)) }
func (e *emitter) above(x value, c float64) value       { return e.less(e.number(c), x) }
func (e *emitter) both(p, q value) value                { return e.b.Op(ir.And, p, q) }
func (e *emitter) neg(x value) value                    { return e.op(ir.Neg, x) }
func (e *emitter) abs(x value) value                    { return e.op(ir.Abs, x) }
func (e *emitter) fma(x, y, z value) value              { return e.op(ir.Fma, x, y, z) }
func (e *emitter) less(x, y value) value                { return e.b.Op(ir.Lt, x, y) }
func (e *emitter) pick(condition, x, y value) value     { return e.b.Op(ir.Select, condition, x, y) }
func (e *emitter) bits(x value) value                   { return e.b.BitCast(x, e.word) }
func (e *emitter) fromBits(x value) value               { return e.b.BitCast(x, e.float) }
func (e *emitter) shiftLeft(x value, by int64) value    { return e.b.OpInt(ir.Shl, x, by) }
func (e *emitter) bitsOf(v float64) int64               { return int64(e.number(v).RawBits()) }
func (e *emitter) leastNormal() value                   { return e.number(math.Ldexp(1, int(1-e.bias))) }
func (e *emitter) signPosition() int64                  { return int64(e.float.Bits() - 1) }
func (e *emitter) addTimes(x, y value, c float64) value { return e.fma(y, e.number(c), x) }

// atMost lowers x to a limit, and keeps a NaN.
func (e *emitter) atMost(x value, limit float64) value {
	return e.pick(e.above(x, limit), e.number(limit), x)
}

// keepingTiny gives f(x) for a function with the slope 1 at zero, but x itself where the two cannot be told apart. That
// keeps the sign of a zero, and results whose terms would underflow.
func (e *emitter) keepingTiny(x, result value) value {
	return e.pick(e.below(e.abs(x), 0x1p-60), x, result)
}

// topBitSet tests the highest bit of a word.
func (e *emitter) topBitSet(word value) value {
	signed := types.I64
	if e.word == types.U32 {
		signed = types.I32
	}
	return e.b.OpInt(ir.Lt, e.b.BitCast(word, signed), 0)
}

// flipSign negates x where the highest bit of word is set.
func (e *emitter) flipSign(x, word value) value {
	return e.fromBits(e.b.Op(ir.Xor, e.bits(x), e.b.OpInt(ir.And, word, -1<<e.signPosition())))
}

// nearest rounds x * factor to a whole number. It gives that as a float, and as the low bits of a word.
func (e *emitter) nearest(x value, factor float64) (whole, word value) {
	// In a sum this large, the last place is the units.
	shifter := e.number(math.Ldexp(1.5, int(e.fractionBits)))
	shifted := e.addTimes(shifter, x, factor)
	return e.sub(shifted, shifter), e.bits(shifted)
}

// polynomial evaluates by Horner's rule. A long one runs as two chains, for the odd and the even powers, to halve
// the latency.
func (e *emitter) polynomial(x value, coefficients []float64) value {
	horner := func(x value, first, step int) value {
		last := first + (len(coefficients)-1-first)/step*step
		sum := e.number(coefficients[last])
		for k := last - step; k >= first; k -= step {
			sum = e.fma(sum, x, e.number(coefficients[k]))
		}
		return sum
	}
	const longestChain = 7
	if len(coefficients) <= longestChain {
		return horner(x, 0, 1)
	}
	// The constant term comes last, so that only one rounding is at the full size of the result.
	square := e.mul(x, x)
	return e.fma(e.fma(horner(square, 2, 2), x, horner(square, 1, 2)), x, e.number(coefficients[0]))
}

// exactSum gives x + y and its rounding error. x must be the larger, or a multiple of y's last place.
func (e *emitter) exactSum(x, y value) (sum, rest value) {
	sum = e.add(x, y)
	return sum, e.add(e.sub(x, sum), y)
}

// exactProduct gives x * y and its rounding error.
func (e *emitter) exactProduct(x, y value) (product, rest value) {
	product = e.mul(x, y)
	return product, e.fma(x, y, e.neg(product))
}

// orLibrary gives usual, or where the condition holds what the C library makes of the operation.
func (e *emitter) orLibrary(condition, usual value, op ir.Op, args ...value) value {
	result := e.b.Local(op.String(), usual)
	branch := e.b.If(condition, func() {
		e.b.Store(result, e.b.Emit(&ir.Instr{Op: op, Type: e.float, Flags: ir.Precise | ir.Rare, Args: args}))
	}, nil)
	branch.Flags |= ir.Rare
	return e.b.Load(result)
}
