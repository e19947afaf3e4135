package transform

import (
	"slices"

	"github.com/taichi-go/taichi_go/core/diag"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// The elementary functions, casts and atomics.
func init() {
	for name, op := range map[Builtin]ir.Op{
		"ti.sin": ir.Sin, "ti.cos": ir.Cos, "ti.tan": ir.Tan, "ti.asin": ir.Asin, "ti.acos": ir.Acos, "ti.tanh": ir.Tanh,
	} {
		defineUnary(name, func(t *ASTTransformer, x *ir.Instr) Value { return t.b.Op(op, t.requireFloat(name, x)) })
	}
	for name, op := range map[Builtin]ir.Op{"ti.sqrt": ir.Sqrt, "ti.exp": ir.Exp, "ti.log": ir.Log} {
		defineUnary(name, func(t *ASTTransformer, x *ir.Instr) Value { return t.b.Op(op, t.asFloat(x)) })
	}
	for name, op := range map[Builtin]ir.Op{"ti.popcnt": ir.Popcount, "ti.clz": ir.Clz} {
		defineUnary(name, func(t *ASTTransformer, x *ir.Instr) Value {
			t.requireIntegers(string(name), x)
			return t.b.Op(op, x)
		}).pure = false
	}
	for name, op := range map[Builtin]ir.Op{
		"ti.floor": ir.Floor, "ti.ceil": ir.Ceil, "ti.round": ir.Round, "round_even": ir.RoundEven, "trunc": ir.Trunc,
	} {
		define(name, "x, dtype?", func(t *ASTTransformer, a []Value) Value { return t.round(name, op, a[0], a[1]) })
	}
	defineUnary("ti.rsqrt", func(t *ASTTransformer, x *ir.Instr) Value { return t.reciprocal(t.b.Op(ir.Sqrt, t.asFloat(x))) })
	defineUnary("ti.abs", func(t *ASTTransformer, x *ir.Instr) Value { return t.b.Op(ir.Abs, x) })
	define("ti.frexp", "x", func(t *ASTTransformer, a []Value) Value { return t.frexp(t.requireFloat("ti.frexp", t.scalar(a[0]))) }).pure = true

	defineBinary("ti.atan2", func(t *ASTTransformer, y, x *ir.Instr) *ir.Instr {
		common := types.F32
		if x.Type == types.F64 || y.Type == types.F64 {
			common = types.F64
		}
		return t.b.Op(ir.Atan2, t.b.Cast(y, common), t.b.Cast(x, common))
	})
	defineBinary("surrogate", (*ASTTransformer).surrogate)
	defineBinary("adjoint_surrogate", func(t *ASTTransformer, value, model *ir.Instr) *ir.Instr {
		return t.b.Op(ir.AdjointSurrogate, value, t.b.Cast(model, value.Type))
	})
	defineBinary("ti.raw_div", func(t *ASTTransformer, x, y *ir.Instr) *ir.Instr { return t.promoted(ir.Div, x, y) })
	defineBinary("ti.raw_mod", func(t *ASTTransformer, x, y *ir.Instr) *ir.Instr { return t.promoted(ir.Rem, x, y) })
	defineBinary("ti.bit_shr", func(t *ASTTransformer, x, y *ir.Instr) *ir.Instr {
		t.requireIntegers("ti.bit_shr", x, y)
		unsigned := x.Type.Unsigned()
		return t.b.Cast(t.b.Op(ir.Shr, t.b.Cast(x, unsigned), t.b.Cast(y, unsigned)), x.Type)
	})
	define("ti.pow", "base, exponent", func(t *ASTTransformer, a []Value) Value { return t.binary(power, a[0], a[1]) })
	for name, o := range map[Builtin]*operator{"min": minimum, "max": maximum} {
		definePositional(o.name, func(t *ASTTransformer, args []Value) Value { return t.reduce(o, args) })
		defineVariadic(name, func(t *ASTTransformer, args []Value, keywords []Keyword) Value {
			if len(keywords) > 0 {
				return t.callPython(name, args, keywords)
			}
			if len(args) == 1 && isArray(args[0]) && args[0].(*array).rank() == 1 {
				return t.reduceArray(o, args[0].(*array))
			}
			if len(args) == 1 && !isScalar(args[0]) {
				args = t.items(args[0])
			}
			if slices.ContainsFunc(args, func(v Value) bool { return !isNumeric(v) }) && allStatic(args...) {
				return t.python(name, Tuple(args...))
			}
			return t.reduce(o, args)
		})
	}
	define("ti.select", "cond, x1, x2", func(t *ASTTransformer, a []Value) Value { return t.selectValue(a[0], a[1], a[2]) }).pure = true

	define("ti.cast", "obj, dtype", func(t *ASTTransformer, a []Value) Value {
		if _, isMatrixType := t.annotation(a[1]).(*MatrixType); isMatrixType {
			return t.coerce(a[0], a[1])
		}
		return t.cast(a[0], t.dataType(a[1]))
	})
	define("ti.bit_cast", "obj, dtype", (*ASTTransformer).bitCast)
	define("ti.random", "dtype?", func(t *ASTTransformer, a []Value) Value {
		if a[0] == nil {
			return t.b.Random(t.options.DefaultFloat)
		}
		return t.b.Random(t.dataType(a[0]))
	})
	for name, op := range map[Builtin]ir.Op{
		"add": ir.Add, "sub": ir.Sub, "mul": ir.Mul, "min": ir.Min, "max": ir.Max, "and": ir.And, "or": ir.Or, "xor": ir.Xor,
		"exchange": ir.Exchange,
	} {
		define("ti.atomic_"+name, "x, y", func(t *ASTTransformer, a []Value) Value { return t.atomic(op, a[0], t.load(a[1])) })
	}
	define("ti.atomic_cas", "x, expected, y", func(t *ASTTransformer, a []Value) Value {
		return t.atomic(ir.CompareSwap, a[0], t.load(a[1]), t.load(a[2]))
	})
}

func defineUnary(name Builtin, f func(t *ASTTransformer, x *ir.Instr) Value) *builtin {
	b := define(name, "x", func(t *ASTTransformer, a []Value) Value {
		return t.each(t.runTime(a[0]), func(x Value) Value { return f(t, t.scalar(x)) })
	})
	b.pure = true
	return b
}

func defineBinary(name Builtin, f func(t *ASTTransformer, x, y *ir.Instr) *ir.Instr) {
	define(name, "x1, x2", func(t *ASTTransformer, a []Value) Value {
		return t.pairwise(a[0], a[1], func(x, y *ir.Instr) *ir.Instr { return f(t, x, y) })
	}).pure = true
}

// surrogate returns a value that has the derivative of a model.
func (t *ASTTransformer) surrogate(value, model *ir.Instr) *ir.Instr {
	if !t.options.AwaitsDerivative() || !value.Type.IsFloat() {
		return value
	}
	return t.b.Op(ir.Surrogate, value, t.b.Cast(model, value.Type))
}

func (t *ASTTransformer) requireFloat(name Builtin, x *ir.Instr) *ir.Instr {
	if !x.Type.IsFloat() {
		panic(t.mistake(diag.Type, "%s takes only floats, but it was given an %s. Use float() first.", name, x.Type))
	}
	return x
}

func (t *ASTTransformer) round(name Builtin, op ir.Op, v, to Value) Value {
	if IsStatic(v) {
		v = t.python(name, v)
	} else {
		v = t.each(t.runTime(v), func(x Value) Value { return t.b.Op(op, t.requireFloat(name, t.scalar(x))) })
	}
	if to == nil {
		return v
	}
	return t.cast(v, t.dataType(to))
}

func (t *ASTTransformer) bitCast(a []Value) Value {
	to := t.dataType(a[1])
	return t.each(t.runTime(a[0]), func(v Value) Value {
		x := t.scalar(v)
		if x.Type.Bits() != to.Bits() {
			panic(t.mistake(diag.Type, "ti.bit_cast needs types of one size, but %s and %s differ.", x.Type, to))
		}
		return t.b.BitCast(x, to)
	})
}

// frexp splits a float into a fraction in [0.5, 1) and a power of two. Zero, infinity and NaN stay as they are.
func (t *ASTTransformer) frexp(x *ir.Instr) Value {
	fractionBits := map[types.Type]int64{types.F16: 10, types.F32: 23, types.F64: 52}[x.Type]
	b, integer := &t.b, x.Type.Unsigned()
	allOnes := int64(1)<<(int64(x.Type.Bits())-1-fractionBits) - 1
	half := allOnes/2 - 1 // the exponent field of 0.5
	raw := b.BitCast(x, integer)
	field := b.OpInt(ir.And, b.OpInt(ir.Shr, raw, fractionBits), allOnes)
	isNormal := b.Op(ir.And, b.OpInt(ir.Ne, field, 0), b.OpInt(ir.Ne, field, allOnes))
	fraction := b.OpInt(ir.Or, b.OpInt(ir.And, raw, ^(allOnes<<fractionBits)), half<<fractionBits)
	significand := b.BitCast(fraction, x.Type)
	scale := t.surrogate(b.Op(ir.Div, significand, x), ir.Int(x.Type, 0))
	return Tuple(
		b.Op(ir.Select, isNormal, t.surrogate(significand, b.Op(ir.Mul, x, scale)), x),
		b.Op(ir.Select, isNormal, b.OpInt(ir.Sub, b.Cast(field, types.I32), half), index(0)),
	)
}
