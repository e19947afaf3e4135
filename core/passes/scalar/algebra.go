package scalar

import (
	"math"
	"slices"

	"github.com/taichi-go/taichi_go/core/index"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// Algebra returns a simpler value that equals a pure instruction, or nil. It also moves a constant operand of
// a commutative operation to the right, which the analyses rely on.
func Algebra(b *ir.Builder, in *ir.Instr, fastMath bool) *ir.Instr {
	// Which operand of a minimum or a maximum is second decides which has the derivative at a tie.
	ordered := (in.Op == ir.Min || in.Op == ir.Max) && in.Type.IsFloat()
	if in.Op.Commutative() && in.Args[0].Op == ir.Const && !ordered {
		in.Args[0], in.Args[1] = in.Args[1], in.Args[0]
	}
	x := in.Args[0]
	switch {
	case in.Op == ir.Select:
		return simplifySelect(b, in)
	case in.Op == ir.Cast:
		return simplifyCast(b, in)
	case (in.Op == ir.Not || in.Op == ir.Neg) && x.Op == in.Op, in.Op == ir.BitCast && x.Op == in.Op && x.Args[0].Type == in.Type:
		return x.Args[0]
	case len(in.Args) != 2:
		return nil
	case in.Op.Class() == ir.Comparison:
		return simplifyComparison(b, in)
	case in.Type.IsInt():
		return simplifyInteger(b, in)
	}
	return simplifyFloat(b, in, fastMath && in.Flags&ir.Precise == 0)
}

func simplifySelect(b *ir.Builder, in *ir.Instr) *ir.Instr {
	condition, yes, no := in.Args[0], in.Args[1], in.Args[2]
	switch {
	case yes == no:
		return yes
	case condition.Op == ir.Not:
		return b.Op(ir.Select, condition.Args[0], no, yes)
	case yes.Op == ir.Select && yes.Args[0] == condition:
		return b.Op(ir.Select, condition, yes.Args[1], no)
	case no.Op == ir.Select && no.Args[0] == condition:
		return b.Op(ir.Select, condition, yes, no.Args[2])
	case in.Type != types.U1:
		return nil
	case no.Is(0) || no == condition:
		return b.Op(ir.And, condition, yes)
	case yes.Is(1) || yes == condition:
		return b.Op(ir.Or, condition, no)
	case yes.Is(0):
		return b.Op(ir.And, b.Op(ir.Not, condition), no)
	case no.Is(1):
		return b.Op(ir.Or, b.Op(ir.Not, condition), yes)
	}
	return nil
}

func simplifyCast(b *ir.Builder, in *ir.Instr) *ir.Instr {
	x := in.Args[0]
	switch {
	case x.Type == in.Type:
		return x
	case x.Op == ir.Cast && x.Args[0].Type == types.U1:
		return b.Cast(x.Args[0], in.Type)
	case in.Type == types.U1:
		return b.OpInt(ir.Ne, x, 0)
	case x.Op == ir.Cast && x.Args[0].Type == in.Type && in.Type.IsFloat() == x.Type.IsFloat() && x.Type.Bits() >= in.Type.Bits():
		return x.Args[0]
	case in.Type == types.I32 && x.Op != ir.Cast && isWidenedIndex(x, 6):
		// The low half of a sum or a product is that of the low halves, and the index algebra follows only those.
		halves := make([]*ir.Instr, len(x.Args))
		for k, arg := range x.Args {
			halves[k] = b.Cast(arg, types.I32)
		}
		return b.Op(x.Op, halves...)
	}
	return nil
}

// isWidenedIndex reports whether a value is a polynomial in 64 bits, of which some term was an i32.
func isWidenedIndex(v *ir.Instr, depth int) bool {
	switch {
	case !v.Type.IsInt() || v.Type.Bits() != 64 || depth == 0:
		return false
	case v.Op == ir.Add || v.Op == ir.Sub || v.Op == ir.Mul || v.Op == ir.Neg:
		return slices.ContainsFunc(v.Args, func(arg *ir.Instr) bool { return isWidenedIndex(arg, depth-1) })
	}
	return v.Op == ir.Cast && v.Args[0].Type == types.I32
}

func simplifyComparison(b *ir.Builder, in *ir.Instr) *ir.Instr {
	x, y := in.Args[0], in.Args[1]
	if x == y && x.Type.IsInt() {
		return ir.Bool(in.Op == ir.Eq || in.Op == ir.Le)
	}
	if withoutRoot := compareSquares(b, in); withoutRoot != nil {
		return withoutRoot
	}
	if x.Op == ir.Cast && x.Args[0].Type == types.U1 {
		x = x.Args[0]
	}
	if x.Type == types.U1 && (in.Op == ir.Eq || in.Op == ir.Ne) && (y.Is(0) || y.Is(1)) {
		if y.Is(1) == (in.Op == ir.Eq) {
			return x
		}
		return b.Op(ir.Not, x)
	}
	return nil
}

func simplifyInteger(b *ir.Builder, in *ir.Instr) *ir.Instr {
	op, x, y := in.Op, in.Args[0], in.Args[1]
	allOnes := y.Op == ir.Const && y.Bits == y.Type.Wrap(math.MaxUint64)
	switch {
	case y.Is(0) && (op == ir.Add || op == ir.Sub || op == ir.Or || op == ir.Xor || op == ir.Shl || op == ir.Shr),
		y.Is(1) && (op == ir.Mul || op == ir.Div || op == ir.FloorDiv),
		x == y && (op == ir.And || op == ir.Or || op == ir.Min || op == ir.Max), allOnes && op == ir.And:
		return x
	case y.Is(0) && (op == ir.Mul || op == ir.And), allOnes && op == ir.Or:
		return y
	case x == y && (op == ir.Sub || op == ir.Xor), y.Is(1) && (op == ir.Rem || op == ir.Mod):
		return ir.Int(in.Type, 0)
	case y.Op == ir.Const && op == ir.Sub:
		return b.Op(ir.Add, x, b.Op(ir.Neg, y))
	case y.Op == ir.Const && (op == ir.Add || op == ir.Mul) && x.Op == op && x.Args[1].Op == ir.Const:
		return b.Op(op, x.Args[0], b.Op(op, x.Args[1], y))
	case (op == ir.And || op == ir.Or) && isWidenedBool(x) && isWidenedBool(y):
		return b.Cast(b.Op(op, x.Args[0], y.Args[0]), in.Type)
	case op == ir.Sub && in.Type == types.I32:
		// The distance from a cell to its neighbour, from which stencils work out their weights.
		if difference := index.Of(in); len(difference.Terms) == 0 {
			return ir.I32(difference.Constant)
		}
	}
	return nil
}

func isWidenedBool(v *ir.Instr) bool { return v.Op == ir.Cast && v.Args[0].Type == types.U1 }

// simplifyFloat keeps every result but the last bits of a power. So x * 0 stays, since x may be a NaN, and x / 3
// stays, since a whole quotient must be exact.
func simplifyFloat(b *ir.Builder, in *ir.Instr, relaxed bool) *ir.Instr {
	op, x, y := in.Op, in.Args[0], in.Args[1]
	constant, isConstant := y.FloatValue()
	fraction, exponent := math.Frexp(constant)
	switch {
	case !isConstant:
		return nil
	case op == ir.Pow && relaxed:
		return simplifyPower(b, x, constant)
	case y.Is(1) && (op == ir.Mul || op == ir.Div), relaxed && y.Is(0) && (op == ir.Add || op == ir.Sub):
		return x
	case y.Is(-1) && op == ir.Mul:
		return b.Op(ir.Neg, x)
	case op == ir.Div && math.Abs(fraction) == 0.5 && max(exponent, -exponent) < 100 && in.Type != types.F16:
		return b.Op(ir.Mul, x, ir.Float(in.Type, 1/constant))
	}
	return nil
}

func simplifyPower(b *ir.Builder, x *ir.Instr, exponent float64) *ir.Instr {
	const mostSquarings = 64
	whole, half := math.Modf(math.Abs(exponent))
	if whole > mostSquarings || half != 0 && half != 0.5 || math.IsNaN(exponent) {
		return nil
	}
	// The reciprocal comes first, since a power that underflows would make it overflow.
	base := func(x *ir.Instr) *ir.Instr {
		if exponent < 0 {
			return b.Op(ir.Div, ir.Int(x.Type, 1), x)
		}
		return x
	}
	if half == 0 {
		return b.Op(ir.PowInt, base(x), ir.I32(int64(whole)))
	}
	root := base(b.Op(ir.Sqrt, x))
	if exponent < 0 {
		return b.Op(ir.PowInt, root, ir.I32(2*int64(whole)+1))
	}
	return b.Op(ir.Mul, b.Op(ir.PowInt, x, ir.I32(int64(whole))), root)
}

// compareSquares compares a length with a constant without taking the root. The result is exact: the bound is the
// first number whose rounded root lies on the other side.
func compareSquares(b *ir.Builder, in *ir.Instr) *ir.Instr {
	root, limit := in.Args[0], in.Args[1]
	rootIsLess := root.Op == ir.Sqrt
	if !rootIsLess {
		root, limit = limit, root
	}
	t := root.Type
	length, known := limit.FloatValue()
	if in.Op.Commutative() || root.Op != ir.Sqrt || t == types.F16 || !known || !(length > 1e-15 && length < 1e15) ||
		!isSumOfSquares(root.Args[0], 8) {
		return nil
	}
	number := func(bits uint64) *ir.Instr { return ir.FromRawBits(t, bits) }
	above := func(bits uint64) bool {
		square, _ := number(bits).FloatValue()
		rounded := t.Round(math.Sqrt(square))
		return rounded > length || rounded == length && rootIsLess == (in.Op == ir.Lt)
	}
	bound := ir.Float(t, length*length).RawBits() - 8
	for !above(bound) {
		bound++
	}
	if rootIsLess {
		return b.Op(ir.Lt, root.Args[0], number(bound))
	}
	return b.Op(ir.Le, number(bound), root.Args[0])
}

func isSumOfSquares(v *ir.Instr, depth int) bool {
	constant, known := v.FloatValue()
	return known && constant >= 0 || v.Op == ir.Mul && v.Args[0] == v.Args[1] || v.Op == ir.PowInt && v.Args[1].Is(2) ||
		v.Op == ir.Add && depth > 0 && isSumOfSquares(v.Args[0], depth-1) && isSumOfSquares(v.Args[1], depth-1)
}
