// Package vecmath expands the transcendental functions into plain IR, so that they run at any number of lanes.
//
// Each routine reduces its argument, evaluates a polynomial and undoes the reduction. There are no tables, and no
// conversions between floats and integers, which AVX2 lacks for 64 bits. Every routine relies on Fma rounding once.
// Denormal arguments count as zero, and denormal results may be zero. docs/math.md lists the measured errors.
package vecmath

import (
	"github.com/taichi-go/taichi_go/core/ir"
)

// Expand emits the code for a transcendental instruction or a Rem on f32 or f64, and returns its value. With relaxed,
// the code may be shorter and about one ULP worse.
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
	case ir.Expm1:
		return e.exponentialLessOne(x)
	case ir.Log1p:
		return e.logarithmOfOnePlus(x)
	case ir.Log2:
		return e.binaryLogarithm(x)
	case ir.Log10:
		return e.decimalLogarithm(x)
	case ir.Sinh:
		return e.hyperbolicSine(x)
	case ir.Cosh:
		return e.hyperbolicCosine(x)
	case ir.Asinh:
		return e.areaSine(x)
	case ir.Acosh:
		return e.areaCosine(x)
	case ir.Atanh:
		return e.areaTangent(x)
	case ir.Erf:
		return e.errorFunction(x)
	case ir.Erfc:
		return e.complementaryErrorFunction(x)
	case ir.Gamma:
		return e.gammaFunction(x)
	case ir.Lgamma:
		return e.logGammaFunction(x)
	case ir.Cbrt:
		return e.cubeRoot(x)
	case ir.Hypot:
		return e.hypotenuse(x, y)
	case ir.Rem:
		return e.remainder(x, y)
	}
	return nil
}

// constants are those of one float type. Polynomials list the lowest power first.
type constants struct {
	// Sums of ever smaller pieces. The first piece of ln2 times any exponent is exact.
	halfPi, ln2, twoThirds, log2E, log10E, logRootTwoPi []float64

	sin     []float64 // sin x = x + x³ P(x²)
	cos     []float64 // cos x = 1 + x² P(x²)
	asin    []float64 // asin x = x + x³ P(x²)
	atan    []float64 // atan x = x + x³ P(x²)
	exp     []float64 // exp x = 1 + x + x² P(x)
	log     []float64 // log((1+s) / (1-s)) = 2s + s³ P(s²)
	longLog []float64 // log((1+s) / (1-s)) = 2s + 2s³/3 + s⁵ P(s²)

	cbrt     []float64 // cbrt(1+f) = 1 + f P(f), to half the digits
	erf      []float64 // erf x = x + x P(x²)
	erfc     []float64 // (1+2x) exp(x²) erfc x = 1 + P((x-3) / (x+3))
	gamma    []float64 // gamma(2+z) = 1 + z P(z)
	logGamma []float64 // log gamma(2+z) = z/2 + z P(z)
	stirling []float64 // log gamma x = (x - 1/2) log x - x + log sqrt(2 pi) + P(1/x²) / x
}
