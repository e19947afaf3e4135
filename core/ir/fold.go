package ir

import (
	"math"
	"math/bits"
	"slices"

	"github.com/taichi-go/taichi_go/core/types"
)

// Fold returns the value of a pure instruction whose operands are constants, or nil. It is the definition of
// each operation, except that it declines an integer division by zero and an integer's negative power, which
// a pass may have to report.
func Fold(in *Instr) *Instr {
	if in.Op == Select && in.Args[0].Op == Const {
		return in.Args[2-in.Args[0].Bits]
	}
	if in.Op == Within {
		return foldWithin(in)
	}
	for _, arg := range in.Args {
		if arg.Op != Const {
			return nil
		}
	}
	x := in.Args[0]
	switch {
	case in.Op == Cast || in.Op == Widen:
		return foldCast(x, in.Type)
	case in.Op == BitCast:
		return FromRawBits(in.Type, x.RawBits())
	case in.Op == PowInt:
		return foldPowInt(x, in.Args[1])
	case x.Type.IsFloat():
		return foldFloat(in)
	}
	return foldInt(in.Op, x.Type, x.Bits, in.Args[len(in.Args)-1].Bits)
}

// FoldQuietly is Fold, but it also declines to make a NaN from numbers, which check_nan has to report.
func FoldQuietly(in *Instr) *Instr {
	isNaN := func(v *Instr) bool {
		value, isFloat := v.FloatValue()
		return isFloat && math.IsNaN(value)
	}
	if folded := Fold(in); folded == nil || !isNaN(folded) || in.Op == BitCast || slices.ContainsFunc(in.Args, isNaN) {
		return folded
	}
	return nil
}

func foldWithin(in *Instr) *Instr {
	position, knownPosition := in.Args[1].IntValue()
	if extent, known := in.Args[2].IntValue(); known && knownPosition && position >= 0 && position < extent {
		return in.Args[0]
	}
	return nil
}

// RawBits returns a constant as it is stored in memory.
func (in *Instr) RawBits() uint64 {
	switch value := math.Float64frombits(in.Bits); in.Type {
	case types.F16:
		return uint64(types.HalfBits(value))
	case types.F32:
		return uint64(math.Float32bits(float32(value)))
	}
	return in.Type.Unsigned().Wrap(in.Bits)
}

// FromRawBits is the inverse of RawBits. It returns nil for a NaN whose payload a constant cannot keep.
func FromRawBits(t types.Type, raw uint64) *Instr {
	c := &Instr{Op: Const, Type: t, Bits: raw}
	switch {
	case t == types.F16:
		c = Float(t, types.HalfValue(uint16(raw)))
	case t == types.F32:
		c = Float(t, float64(math.Float32frombits(uint32(raw))))
	case t.IsInt():
		c.Bits = t.Wrap(raw)
	}
	if c.RawBits() != raw {
		return nil
	}
	return c
}

func foldCast(x *Instr, t types.Type) *Instr {
	value, isFloat := x.FloatValue()
	switch {
	case t == types.U1:
		return Bool(!x.Is(0))
	case isFloat && t.IsFloat():
		return Float(t, value)
	case isFloat:
		return Int(t, truncate(value, t))
	case t.IsInt():
		return Int(t, int64(x.Bits))
	case t == types.F32 && x.Type.IsSigned(): // directly, since going through f64 would round twice
		return Float(t, float64(float32(int64(x.Bits))))
	case t == types.F32:
		return Float(t, float64(float32(x.Bits)))
	case x.Type.IsSigned():
		return Float(t, float64(int64(x.Bits)))
	}
	return Float(t, float64(x.Bits))
}

// truncate converts a float as the code generator does, out of range too.
func truncate(value float64, t types.Type) int64 {
	bits := max(32, t.Bits())
	half, least := math.Ldexp(1, bits-1), int64(-1)<<(bits-1)
	switch {
	case t.Bits() == bits && !t.IsSigned() && value >= half:
		return truncate(value-half, t.Signed()) ^ least
	case math.Abs(value) < half:
		return int64(value)
	}
	return least
}

func foldPowInt(base, exponent *Instr) *Instr {
	count, negative := exponent.Bits, exponent.Type.IsSigned() && int64(exponent.Bits) < 0
	if negative && base.Type.IsInt() {
		return nil
	}
	if negative {
		count = -count
	}
	apply := func(op Op, x, y *Instr) *Instr { return Fold(&Instr{Op: op, Type: x.Type, Args: []*Instr{x, y}}) }
	result := Int(base.Type, 1)
	for ; count != 0; count >>= 1 {
		if count&1 != 0 {
			result = apply(Mul, result, base)
		}
		base = apply(Mul, base, base)
	}
	if negative {
		return apply(Div, Int(base.Type, 1), result)
	}
	return result
}

var floatFunctions = map[Op]func(float64) float64{
	Neg: func(x float64) float64 { return -x }, Abs: math.Abs, Sqrt: math.Sqrt,
	Floor: math.Floor, Ceil: math.Ceil, Round: math.Round, RoundEven: math.RoundToEven, Trunc: math.Trunc,
	Sin: math.Sin, Cos: math.Cos, Tan: math.Tan, Asin: math.Asin, Acos: math.Acos, Tanh: math.Tanh,
	Sinh: math.Sinh, Cosh: math.Cosh, Asinh: math.Asinh, Acosh: math.Acosh, Atanh: math.Atanh, Cbrt: math.Cbrt,
	Erf: math.Erf, Erfc: math.Erfc, Gamma: math.Gamma, Lgamma: logGamma,
	Exp: math.Exp, Expm1: math.Expm1, Log: math.Log, Log1p: math.Log1p, Log2: logarithmTo(2), Log10: logarithmTo(10),
}

func logGamma(x float64) float64 {
	if math.IsInf(x, -1) {
		return -x
	}
	value, _ := math.Lgamma(x)
	return value
}

// logarithmTo stands in for Go's Log2, which cancels near 1, and its Log10, which misses whole powers.
func logarithmTo(base float64) func(float64) float64 {
	return func(x float64) float64 {
		value := math.Log(x) / math.Log(base)
		if whole := math.Round(value); math.Pow(base, whole) == x {
			return whole
		}
		return value
	}
}

func foldFloat(in *Instr) *Instr {
	t := in.Args[0].Type
	x, _ := in.Args[0].FloatValue()
	if in.Op.Class() == Unary {
		return Float(t, floatFunctions[in.Op](x))
	}
	y, _ := in.Args[1].FloatValue()
	switch in.Op {
	case Eq:
		return Bool(x == y)
	case Ne:
		return Bool(x != y)
	case Lt:
		return Bool(x < y)
	case Le:
		return Bool(x <= y)
	case Fma:
		z, _ := in.Args[2].FloatValue()
		return Float(t, math.FMA(x, y, z))
	}
	return Float(t, floatArithmetic(in.Op, t, x, y))
}

func floatArithmetic(op Op, t types.Type, x, y float64) float64 {
	switch op {
	case Add:
		return x + y
	case Sub:
		return x - y
	case Mul:
		return x * y
	case Div:
		return x / y
	case Rem:
		return math.Mod(x, y)
	case FloorDiv:
		return math.Floor(t.Round(x / y))
	case Mod:
		return x - t.Round(y*math.Floor(t.Round(x/y)))
	case Pow:
		return math.Pow(x, y)
	case Atan2:
		return math.Atan2(x, y)
	case Hypot:
		return math.Hypot(x, y)
	case Surrogate, AdjointSurrogate:
		return x
	}
	if math.IsNaN(y) || op == Min && x < y || op == Max && x > y {
		return x
	}
	return y
}

func foldInt(op Op, t types.Type, x, y uint64) *Instr {
	less := x < y
	if t.IsSigned() {
		less = int64(x) < int64(y)
	}
	var result uint64
	switch op {
	case Eq:
		return Bool(x == y)
	case Ne:
		return Bool(x != y)
	case Lt:
		return Bool(less)
	case Le:
		return Bool(less || x == y)
	case Min, Max:
		result = y
		if less == (op == Min) {
			result = x
		}
	case Div, Rem, FloorDiv, Mod:
		if y == 0 {
			return nil
		}
		result = divide(op, t, x, y)
	default:
		result = intArithmetic(op, t, x, y)
	}
	return Int(t, int64(result))
}

func intArithmetic(op Op, t types.Type, x, y uint64) uint64 {
	count := y & uint64(t.Bits()-1)
	switch op {
	case Neg:
		return -x
	case Abs:
		if t.IsSigned() && int64(x) < 0 {
			return -x
		}
		return x
	case Not:
		return ^x
	case Popcount:
		return uint64(bits.OnesCount64(t.Unsigned().Wrap(x)))
	case Clz:
		return uint64(t.Bits() - bits.Len64(t.Unsigned().Wrap(x)))
	case Add:
		return x + y
	case Sub:
		return x - y
	case Mul:
		return x * y
	case And:
		return x & y
	case Or:
		return x | y
	case Xor:
		return x ^ y
	case Shl:
		return x << count
	}
	if t.IsSigned() {
		return uint64(int64(x) >> count)
	}
	return x >> count
}

func divide(op Op, t types.Type, x, y uint64) uint64 {
	quotient := x / y
	if t.IsSigned() {
		quotient = uint64(int64(x) / int64(y))
		if (op == FloorDiv || op == Mod) && quotient*y != x && int64(x^y) < 0 {
			quotient--
		}
	}
	if op == Rem || op == Mod {
		return x - quotient*y
	}
	return quotient
}

// Identity returns the operand that leaves a value unchanged under a commutative operation.
func Identity(op Op, t types.Type) *Instr {
	least := int64(0)
	if t.IsSigned() {
		least = -1 << (t.Bits() - 1)
	}
	switch {
	case op == Mul:
		return Int(t, 1)
	case op == And:
		return Int(t, -1)
	case (op == Min || op == Max) && t.IsFloat():
		return Float(t, math.NaN())
	case op == Min:
		return Int(t, ^least)
	case op == Max:
		return Int(t, least)
	}
	return Int(t, 0)
}
