// Package vecmath expands the transcendental functions into plain IR, so that they run at any number of lanes.
//
// Each routine reduces its argument, evaluates a polynomial and undoes the reduction. There are no tables, and no
// conversions between floats and integers, which AVX2 lacks for 64 bits. Every routine relies on Fma rounding once.
// Denormal arguments count as zero, and denormal results may be zero. docs/math.md lists the measured errors.
package vecmath

import (
	"github.com/taichi-go/taichi_go/core/ir"
)

// Expand emits the code for a transcendental instruction on f32 or f64, and returns its value. With relaxed, the
// code may be shorter and about one ULP worse.
func Expand(b *ir.Builder, in *ir.Instr, relaxed bool) *ir.Instr {
	e := newEmitter(b, in.Type, relaxed)
	x, y := in.Args[0], in.Args[len(in.Args)-1]
	switch in.Op {
	case ir.Sin, ir.Cos, ir.Tan:
		return e.trigonometric(in.Op, x)
	case ir.Asin:
		return e.arcsine(x)
	case ir.Acos:
		return e.arccosine(x)
	case ir.Atan2:
		return e.arctangent(x, y)
	case ir.Tanh:
		return e.hyperbolicTangent(x)
	case ir.Exp:
		return e.exponential(x)
	case ir.Log:
		return e.logarithm(x)
	case ir.Pow:
		return e.power(x, y)
	}
	return nil
}

// constants are those of one float type. Polynomials list the lowest power first.
type constants struct {
	// Sums of ever smaller pieces. The first piece of ln2 times any exponent is exact.
	halfPi, ln2, twoThirds []float64

	sin     []float64 // sin x = x + x³ P(x²)
	cos     []float64 // cos x = 1 + x² P(x²)
	asin    []float64 // asin x = x + x³ P(x²)
	atan    []float64 // atan x = x + x³ P(x²)
	exp     []float64 // exp x = 1 + x + x² P(x)
	log     []float64 // log((1+s) / (1-s)) = 2s + s³ P(s²)
	longLog []float64 // log((1+s) / (1-s)) = 2s + 2s³/3 + s⁵ P(s²)
}
