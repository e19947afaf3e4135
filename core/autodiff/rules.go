package autodiff

import (
	"fmt"
	"math"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/vecmath"
)

// differentiableOperands returns the operands of a pure instruction through which a derivative can flow.
func differentiableOperands(in *ir.Instr) []*ir.Instr {
	switch in.Op {
	case ir.Floor, ir.Ceil, ir.Round, ir.RoundEven, ir.Trunc, ir.FloorDiv, ir.BitCast:
		return nil
	case ir.Surrogate, ir.AdjointSurrogate:
		return in.Args[1:]
	}
	if in.Op.Pure() && in.Type.IsFloat() {
		return in.Args
	}
	return nil
}

// isSingular reports whether an instruction, or its derivative, can be infinite or NaN for ordinary operands.
func isSingular(in *ir.Instr) bool {
	switch in.Op {
	case ir.Sin, ir.Cos, ir.Tan, ir.Tanh, ir.Asinh, ir.Erf, ir.Erfc:
		return false
	case ir.Div, ir.Mod, ir.Rem, ir.FloorDiv:
		return in.Args[1].Op != ir.Const || in.Args[1].Is(0)
	case ir.PowInt:
		exponent, known := in.Args[1].IntValue()
		return !known || exponent < 0
	}
	return in.Op == ir.Sqrt || in.Op.Transcendental()
}

// chainRule multiplies by the partial derivatives of one pure instruction. Since all values are scalars, the same
// product serves a tangent on its way forward and an adjoint on its way back.
type chainRule struct {
	*ir.Builder
	*activity
	source *ir.Instr
	// args and result stand for the source's where the builder is.
	args   []*ir.Instr
	result *ir.Instr
}

// times returns seed times the derivative by one operand, or nil if that is zero.
//
// A zero seed gives zero even where the derivative is not finite. Otherwise the arm that a select drops, or a result
// that nothing uses, would fill the gradient with NaN.
func (c chainRule) times(seed *ir.Instr, operand int) *ir.Instr {
	if !c.varied[c.source.Args[operand]] || len(differentiableOperands(c.source)) == 0 {
		return nil
	}
	if passed, isLinear := c.pass(seed, operand); isLinear {
		return passed
	}
	product, mayBeWild := c.scale(seed, operand), c.wild[c.source]
	if c.source.Op == ir.Mul || c.source.Op == ir.Fma {
		mayBeWild = c.wild[c.source.Args[1-operand]]
	} else if c.source.Op == ir.Div && !isSingular(c.source) {
		mayBeWild = false
	}
	if mayBeWild {
		return c.zeroIf(c.OpInt(ir.Eq, seed, 0), product)
	}
	return product
}

// zeroIf replaces a product that, under the condition, is zero or not a number.
func (c chainRule) zeroIf(condition, x *ir.Instr) *ir.Instr {
	if c.mode == ir.Second {
		// A product that is zero may still have a tangent.
		condition = c.Op(ir.And, condition, c.Op(ir.Not, c.OpInt(ir.Eq, x, 0)))
	}
	return c.Op(ir.Select, condition, ir.Int(x.Type, 0), x)
}

// pass handles the derivatives that are 0, 1 or -1.
func (c chainRule) pass(seed *ir.Instr, operand int) (passed *ir.Instr, isLinear bool) {
	op, x, zero := c.source.Op, c.args[0], ir.Int(seed.Type, 0)
	either := func(first *ir.Instr, isFirst bool) *ir.Instr {
		if isFirst {
			return c.Op(ir.Select, first, seed, zero)
		}
		return c.Op(ir.Select, first, zero, seed)
	}
	switch {
	case op == ir.Neg, op == ir.Sub && operand == 1:
		return c.Op(ir.Neg, seed), true
	case op.IsSurrogate() && operand == 0:
		return nil, true
	case op == ir.Add, op == ir.Sub, op == ir.Cast, op.IsSurrogate(), op == ir.Fma && operand == 2,
		(op == ir.Mod || op == ir.Rem) && operand == 0:
		return seed, true
	case op == ir.Abs:
		return c.Op(ir.Select, c.Op(ir.Lt, zero, x), seed, c.Op(ir.Select, c.Op(ir.Lt, x, zero), c.Op(ir.Neg, seed), zero)), true
	case op == ir.Select:
		return either(x, operand == 1), true
	case op == ir.Min || op == ir.Max:
		// The second operand has the credit for a tie, and a NaN never has any.
		return either(c.Op(ir.Ne, c.result, c.args[1]), operand == 0), true
	}
	return nil, false
}

func (c chainRule) scale(seed *ir.Instr, operand int) *ir.Instr {
	x, y, result := c.args[0], c.args[len(c.args)-1], c.result
	mul := func(a, b *ir.Instr) *ir.Instr { return c.Op(ir.Mul, a, b) }
	neg := func(a *ir.Instr) *ir.Instr { return c.Op(ir.Neg, a) }
	switch op := c.source.Op; {
	case op == ir.Mul || op == ir.Fma:
		return mul(seed, c.args[1-operand])
	case op == ir.Div && operand == 0:
		return c.Op(ir.Div, seed, y)
	case op == ir.Div:
		return neg(mul(c.Op(ir.Div, seed, y), result))
	case op == ir.Mod:
		return neg(mul(seed, c.Op(ir.FloorDiv, x, y)))
	case op == ir.Rem:
		return mul(seed, c.Op(ir.RoundEven, c.Op(ir.Div, c.Op(ir.Sub, result, x), y)))
	case op == ir.Sqrt:
		return c.Op(ir.Div, seed, c.Op(ir.Add, result, result))
	case op.Class() == ir.Unary:
		return c.scaleElementary(seed)
	case op == ir.Hypot:
		return c.zeroIf(c.OpInt(ir.Eq, result, 0), mul(seed, c.Op(ir.Div, c.args[operand], result)))
	case op == ir.Atan2:
		share := c.Op(ir.Div, seed, c.Op(ir.Add, mul(x, x), mul(y, y)))
		if operand == 0 {
			return mul(share, y)
		}
		return neg(mul(share, x))
	case op == ir.Pow && operand == 1:
		return c.zeroIf(c.OpInt(ir.Eq, result, 0), mul(seed, mul(result, c.Op(ir.Log, x))))
	case op == ir.Pow || op == ir.PowInt:
		slope := mul(c.Cast(y, x.Type), c.Op(op, x, c.OpInt(ir.Sub, y, 1)))
		return c.zeroIf(c.OpInt(ir.Eq, y, 0), mul(seed, slope))
	}
	panic(fmt.Sprintf("%s has no derivative", c.source.Op))
}

// scaleElementary is scale for the transcendental functions of one operand.
func (c chainRule) scaleElementary(seed *ir.Instr) *ir.Instr {
	x, result, one := c.args[0], c.result, ir.Int(seed.Type, 1)
	mul := func(a, b *ir.Instr) *ir.Instr { return c.Op(ir.Mul, a, b) }
	over := func(divisor *ir.Instr) *ir.Instr { return c.Op(ir.Div, seed, divisor) }
	number := func(v float64) *ir.Instr { return ir.Float(seed.Type, v) }
	oneLessSquare := func() *ir.Instr { return mul(c.Op(ir.Sub, one, x), c.Op(ir.Add, one, x)) }
	bell := func() *ir.Instr { return c.Op(ir.Exp, c.Op(ir.Neg, mul(x, x))) }
	switch c.source.Op {
	case ir.Sin:
		return mul(seed, c.Op(ir.Cos, x))
	case ir.Cos:
		return c.Op(ir.Neg, mul(seed, c.Op(ir.Sin, x)))
	case ir.Tan:
		return mul(seed, c.Op(ir.Add, one, mul(result, result)))
	case ir.Asin:
		return over(c.Op(ir.Sqrt, oneLessSquare()))
	case ir.Acos:
		return c.Op(ir.Neg, over(c.Op(ir.Sqrt, oneLessSquare())))
	case ir.Sinh:
		return mul(seed, c.Op(ir.Cosh, x))
	case ir.Cosh:
		return mul(seed, c.Op(ir.Sinh, x))
	case ir.Tanh:
		return mul(seed, c.Op(ir.Sub, one, mul(result, result)))
	case ir.Asinh:
		return over(c.Op(ir.Hypot, x, one))
	case ir.Acosh:
		return over(mul(c.Op(ir.Sqrt, c.Op(ir.Sub, x, one)), c.Op(ir.Sqrt, c.Op(ir.Add, x, one))))
	case ir.Atanh:
		return over(oneLessSquare())
	case ir.Exp:
		return mul(seed, result)
	case ir.Expm1:
		return mul(seed, c.Op(ir.Exp, x))
	case ir.Log:
		return over(x)
	case ir.Log1p:
		return over(c.Op(ir.Add, one, x))
	case ir.Log2:
		return mul(over(x), number(math.Log2E))
	case ir.Log10:
		return mul(over(x), number(math.Log10E))
	case ir.Cbrt:
		return over(mul(mul(result, result), number(3)))
	case ir.Erf:
		return mul(seed, mul(bell(), number(2/math.SqrtPi)))
	case ir.Erfc:
		return mul(seed, mul(bell(), number(-2/math.SqrtPi)))
	case ir.Gamma:
		return mul(seed, mul(result, vecmath.Digamma(c.Builder, x)))
	case ir.Lgamma:
		return mul(seed, vecmath.Digamma(c.Builder, x))
	}
	panic(fmt.Sprintf("%s has no derivative", c.source.Op))
}
