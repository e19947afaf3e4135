package transform

import (
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
	"github.com/taichi-go/taichi_go/core/vecmath"
)

// The functions of Python's math module that Taichi lacks. Python gives them their names in math, NumPy and SciPy, and
// calls them only with a run-time value. They take integers as floats.
func init() {
	for name, op := range map[Builtin]ir.Op{
		"sinh": ir.Sinh, "cosh": ir.Cosh, "asinh": ir.Asinh, "acosh": ir.Acosh, "atanh": ir.Atanh, "cbrt": ir.Cbrt,
		"erf": ir.Erf, "erfc": ir.Erfc, "gamma": ir.Gamma, "lgamma": ir.Lgamma,
		"expm1": ir.Expm1, "log1p": ir.Log1p, "log2": ir.Log2, "log10": ir.Log10,
	} {
		defineUnary("math."+name, func(t *ASTTransformer, x *ir.Instr) Value { return t.b.Op(op, t.asFloat(x)) }).pure = false
	}
	defineUnary("math.digamma", func(t *ASTTransformer, x *ir.Instr) Value { return vecmath.Digamma(&t.b, t.asFloat(x)) }).pure = false

	for name, build := range map[Builtin]func(b *ir.Builder, x, y *ir.Instr) *ir.Instr{
		"math.hypot":     func(b *ir.Builder, x, y *ir.Instr) *ir.Instr { return b.Op(ir.Hypot, x, y) },
		"math.remainder": vecmath.NearestRemainder,
	} {
		define(name, "x, y", func(t *ASTTransformer, a []Value) Value {
			return t.pairwise(a[0], a[1], func(x, y *ir.Instr) *ir.Instr {
				operands := t.commonFloats([]*ir.Instr{x, y})
				return build(&t.b, operands[0], operands[1])
			})
		})
	}
	define("math.ldexp", "x, i", func(t *ASTTransformer, a []Value) Value {
		return t.pairwise(a[0], a[1], func(x, exponent *ir.Instr) *ir.Instr {
			t.requireIntegers("The exponent of ldexp", exponent)
			return vecmath.Ldexp(&t.b, t.asFloat(x), exponent)
		})
	})
	definePositional("math.fsum", func(t *ASTTransformer, terms []Value) Value {
		return vecmath.CompensatedSum(&t.b, t.commonFloats(mapped(prepend(ir.Float(types.F16, 0), terms), t.scalar)))
	})
	define("math.fma", "x, y, z", func(t *ASTTransformer, a []Value) Value {
		return t.b.Op(ir.Fma, t.commonFloats(mapped(a, t.scalar))...)
	})
}

// commonFloats converts scalars to the float type that they promote to.
func (t *ASTTransformer) commonFloats(scalars []*ir.Instr) []*ir.Instr {
	floats, common := mapped(scalars, t.asFloat), types.F16
	for _, x := range floats {
		common = types.Promote(common, x.Type)
	}
	return mapped(floats, func(x *ir.Instr) *ir.Instr { return t.b.Cast(x, common) })
}
