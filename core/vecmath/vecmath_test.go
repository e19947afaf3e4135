package vecmath

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// routine is an expansion, run by folding one instruction after another.
type routine struct {
	t      types.Type
	body   *ir.Block
	result *ir.Instr
}

func build(op ir.Op, t types.Type, relaxed bool) routine {
	b := &ir.Builder{Block: &ir.Block{}}
	args := []*ir.Instr{b.Block.AddInput(t)}
	if op.Class() == ir.Binary {
		args = append(args, b.Block.AddInput(t))
	}
	return routine{t, b.Block, Expand(b, &ir.Instr{Op: op, Type: t, Args: args}, relaxed)}
}

// call gives the routine's value, and whether it asked the library for it.
func (r routine) call(x, y float64) (result float64, rare bool) {
	values, variable := make(map[*ir.Instr]*ir.Instr, len(r.body.Instrs)+2), (*ir.Instr)(nil)
	for k, param := range r.body.Params {
		values[param] = ir.Float(r.t, []float64{x, y}[k])
	}
	var run func(*ir.Block)
	run = func(b *ir.Block) {
		for _, in := range b.Instrs {
			known := ir.Instr{Op: in.Op, Type: in.Type}
			for _, arg := range in.Args {
				if arg.Op != ir.Const {
					arg = values[arg]
				}
				known.Args = append(known.Args, arg)
			}
			switch {
			case in.Op == ir.Store:
				variable = known.Value()
			case in.Op == ir.Load:
				values[in] = variable
			case in.Op == ir.If && known.Args[0].Is(1):
				rare = true
				run(in.Body())
			case in.Op.Pure():
				if values[in] = ir.Fold(&known); values[in] == nil {
					values[in] = ir.Float(in.Type, math.NaN()) // a signalling one
				}
			}
		}
	}
	run(r.body)
	result, _ = values[r.result].FloatValue()
	return result, rare
}

func reference(op ir.Op, x, y float64) float64 {
	args := []*ir.Instr{ir.Float(types.F64, x), ir.Float(types.F64, y)}
	exact, _ := ir.Fold(&ir.Instr{Op: op, Type: types.F64, Args: args}).FloatValue()
	return exact
}

// ulps measures an error. Zeros, infinities and NaNs must match exactly, and a denormal may be zero.
func ulps(t types.Type, got, want float64) float64 {
	digits, leastNormal := 53, 0x1p-1022
	if t == types.F32 {
		digits, leastNormal = 24, 0x1p-126
	}
	switch rounded := t.Round(want); {
	case math.IsNaN(got) && math.IsNaN(want):
		return 0
	case math.IsNaN(got), math.IsNaN(want), math.Signbit(got) != math.Signbit(want):
		return math.Inf(1)
	case math.IsInf(rounded, 0) && got == rounded, math.Abs(want) < leastNormal && math.Abs(got) <= leastNormal:
		return 0
	}
	_, exponent := math.Frexp(want)
	return math.Abs(got-want) / math.Ldexp(1, exponent-digits)
}

// The bounds, for precise and for relaxed code, and the interval where each function is most interesting.
var functions = []struct {
	op               ir.Op
	precise, relaxed float64
	low, high        float64
}{
	{ir.Sin, 1.2, 1.7, -20, 20},
	{ir.Cos, 1.2, 1.7, -20, 20},
	{ir.Tan, 2.5, 3.5, -20, 20},
	{ir.Asin, 2, 2, -1, 1},
	{ir.Acos, 1.5, 1.5, -1, 1},
	{ir.Atan2, 2, 2, -4, 4},
	{ir.Tanh, 2, 2.6, -3, 3},
	{ir.Exp, 1.1, 1.1, -90, 90},
	{ir.Log, 1.5, 1.5, 0, 4},
	{ir.Pow, 1.2, 1.2, 0, 30},
	{ir.Expm1, 2, 2, -3, 3},
	{ir.Log1p, 1.6, 1.6, -1, 3},
	{ir.Log2, 1.3, 1.3, 0, 4},
	{ir.Log10, 0.6, 0.6, 0, 4},
	{ir.Sinh, 2.5, 2.5, -3, 3},
	{ir.Cosh, 1.6, 1.6, -3, 3},
	{ir.Asinh, 2, 2, -3, 3},
	{ir.Acosh, 2.2, 2.2, 1, 3},
	{ir.Atanh, 2, 2, -1, 1},
	{ir.Cbrt, 0.6, 0.6, -9, 9},
	{ir.Hypot, 1.3, 1.3, -4, 4},
	{ir.Rem, 0, 0, -40, 40},
	{ir.Erf, 1.2, 1.2, -4, 4},
	{ir.Erfc, 3.5, 3.5, -2, 10},
	{ir.Gamma, 3.5, 3.5, 0, 12},
	{ir.Lgamma, 3, 3, 0, 12},
}

// Go's f64 functions are the reference, which is ample for f32. tests/test_math_accuracy.py measures f64.
func TestErrorInUlpsOfF32(t *testing.T) {
	for _, f := range functions {
		for relaxed, bound := range map[bool]float64{false: f.precise, true: f.relaxed} {
			t.Run(fmt.Sprint(f.op, " relaxed=", relaxed), func(t *testing.T) {
				r, random := build(f.op, types.F32, relaxed), rand.New(rand.NewPCG(1, uint64(f.op)))
				draw := func(anywhere bool) float64 {
					if anywhere {
						return types.F32.Round(math.Ldexp(random.Float64()*2-1, random.IntN(228)-100))
					}
					return types.F32.Round(f.low + random.Float64()*(f.high-f.low))
				}
				for k := range 1500 {
					x, y := draw(k%4 == 0), draw(k%8 == 0)
					got, _ := r.call(x, y)
					if want := reference(f.op, x, y); ulps(types.F32, got, want) > bound {
						require.Failf(t, "too far", "%v, %v gives %v, not %v: %v ULP", x, y, got, want, ulps(types.F32, got, want))
					}
				}
			})
		}
	}
}

func TestSpecialArguments(t *testing.T) {
	specials := []float64{math.NaN()}
	for _, size := range []float64{0, 0.5, 1, 2, 3, 1e-30, 1e30, math.Inf(1)} {
		specials = append(specials, size, -size)
	}
	for _, f := range functions {
		for _, float := range []types.Type{types.F32, types.F64} {
			for _, relaxed := range []bool{false, true} {
				r := build(f.op, float, relaxed)
				for _, x := range specials {
					for _, y := range specials {
						x, y = float.Round(x), float.Round(y)
						got, _ := r.call(x, y)
						want := reference(f.op, x, y)
						assert.LessOrEqual(t, ulps(float, got, want), 3.0, "%s %s of %v, %v: %v, not %v", float, f.op, x, y, got, want)
					}
				}
			}
		}
	}
}

func TestPowersThatAFloatHoldsAreExact(t *testing.T) {
	for float, limit := range map[types.Type]float64{types.F32: 0x1p24, types.F64: 0x1p53} {
		r := build(ir.Pow, float, true)
		for base := 2.0; base < 300; base++ {
			for exponent, want := 0.0, 1.0; want < limit; exponent, want = exponent+1, want*base {
				got, _ := r.call(base, exponent)
				require.Equal(t, want, got, "%s %v ** %v", float, base, exponent)
			}
			root, _ := r.call(base*base, 0.5)
			require.Equal(t, base, root)
		}
	}
}

func TestOnlyUnusualArgumentsReachTheLibrary(t *testing.T) {
	for _, c := range []struct {
		op   ir.Op
		x, y float64
		rare bool
	}{
		{ir.Sin, 1e6, 0, false},
		{ir.Sin, 1e20, 0, true},
		{ir.Pow, 0, 2.2, false},
		{ir.Pow, 1e-9, 500, false},
		{ir.Pow, -2, 3, true},
	} {
		for _, float := range []types.Type{types.F32, types.F64} {
			_, rare := build(c.op, float, true).call(c.x, c.y)
			assert.Equal(t, c.rare, rare, "%s %+v", float, c)
		}
	}
}
