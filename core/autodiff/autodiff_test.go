package autodiff

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// fixture builds a kernel over two arrays with gradients.
type fixture struct {
	ir.Builder
	kernel *ir.Kernel
	x, y   *ir.Buffer
	n      *ir.Instr
}

func newFixture() *fixture {
	k := ir.NewKernel("test", ir.Options{Autodiff: ir.Reverse})
	x, y := k.AddArray("x", types.F64, 1, nil, true), k.AddArray("y", types.F64, 1, nil, true)
	return &fixture{ir.Builder{Block: k.Body}, k, x, y, k.AddScalar("n", types.I32).Value()}
}

func at(buffer *ir.Buffer, index *ir.Instr) ir.Place {
	return ir.Place{Buffer: buffer, Index: []*ir.Instr{index, ir.I32(0)}}
}

func (f *fixture) loop(parallel bool, body func(i *ir.Instr)) {
	f.For(ir.Loop{Parallel: parallel}, []*ir.Instr{ir.I32(0), f.n}, func(loop *ir.Instr) { body(loop.Body().Params[0]) })
}

func (f *fixture) reverse(t *testing.T) []ir.Report {
	require.Nil(t, Prepare(f.kernel))
	failure := Reverse(f.kernel)
	require.Nil(t, failure)
	require.NoError(t, f.kernel.Verify())
	return f.kernel.Warnings
}

func (f *fixture) count(test func(*ir.Instr) bool) (found int) {
	f.kernel.Body.Walk(func(in *ir.Instr) {
		if test(in) {
			found++
		}
	})
	return found
}

func isTape(in *ir.Instr) bool { return in.Op == ir.Declare && in.Var().Len == ir.Growing }

func TestEachRuleMatchesFiniteDifferences(t *testing.T) {
	const step = 1e-6
	evaluate := func(op ir.Op, values []float64) (in, result *ir.Instr) {
		in = &ir.Instr{Op: op, Type: types.F64}
		for _, value := range values {
			in.Args = append(in.Args, ir.Float(types.F64, value))
		}
		return in, ir.Fold(in)
	}
	number := func(in *ir.Instr) float64 {
		if in == nil {
			return 0
		}
		value, _ := in.FloatValue()
		return value
	}
	arity := map[ir.Class]int{ir.Unary: 1, ir.Binary: 2, ir.Ternary: 3}
	for _, op := range []ir.Op{
		ir.Neg, ir.Abs, ir.Sqrt, ir.Floor, ir.Ceil, ir.Round, ir.RoundEven, ir.Trunc, ir.Sin, ir.Cos, ir.Tan, ir.Asin, ir.Acos,
		ir.Tanh, ir.Exp, ir.Log, ir.Add, ir.Sub, ir.Mul, ir.Div, ir.Rem, ir.FloorDiv, ir.Mod, ir.Min, ir.Max, ir.Pow, ir.Atan2, ir.Fma,
	} {
		values := []float64{0.83, -0.31, 1.7}[:arity[op.Class()]]
		for operand := range values {
			in, result := evaluate(op, values)
			a := &activity{varied: map[*ir.Instr]bool{in.Args[operand]: true}, wild: map[*ir.Instr]bool{in: true}}
			slope := chainRule{&ir.Builder{}, a, in, in.Args, result}.times(ir.Float(types.F64, 2), operand)
			values[operand] += step
			_, moved := evaluate(op, values)
			values[operand] -= step
			assert.InDelta(t, 2*(number(moved)-number(result))/step, number(slope), 1e-3, "%s by operand %d", op, operand)
		}
	}
}

func TestOnlyAVariableThatTheGradientNeedsIsTaped(t *testing.T) {
	for op, tapes := range map[ir.Op]int{ir.Add: 0, ir.Mul: 1} {
		f := newFixture()
		f.loop(true, func(i *ir.Instr) {
			total := f.Local("total", ir.Int(types.F64, 1))
			f.loop(false, func(j *ir.Instr) { f.Store(total, f.Op(op, f.Load(total), f.Op(ir.Sin, f.Load(at(f.x, j))))) })
			f.Store(at(f.y, i), f.Load(total))
		})
		assert.Empty(t, f.reverse(t))
		assert.Equal(t, tapes, f.count(isTape), op)
		assert.Equal(t, 1, f.count(func(in *ir.Instr) bool { return in.Op == ir.For && in.Loop().Parallel }), op)
	}
}

func TestAGradientWritesOnlyGradientsAndDropsLoopsThatItDoesNotNeed(t *testing.T) {
	f := newFixture()
	counters := f.kernel.AddArray("counters", types.I32, 1, nil, false)
	f.loop(true, func(i *ir.Instr) {
		f.While(func(loop *ir.Instr) {
			f.If(f.OpInt(ir.Eq, f.Atomic(ir.Add, at(counters, i), ir.I32(1)), 5), func() { f.Break(loop) }, nil)
		})
		f.Print([]ir.Part{{Text: "hello"}})
		f.Store(at(f.y, i), f.Op(ir.Exp, f.Load(at(f.x, i))))
	})
	f.reverse(t)
	assert.Zero(t, f.count(func(in *ir.Instr) bool {
		return in.Op == ir.While || in.Op == ir.Print || in.Buffer() != nil && in.Writes() && in.Buffer() != f.x.Grad && in.Buffer() != f.y.Grad
	}))
}

func TestOverwritesAreJudgedByTheOrderOfIterations(t *testing.T) {
	for _, c := range []struct {
		op       ir.Op
		shift    int64
		warnings int
	}{{ir.Sin, 0, 1}, {ir.Sin, -1, 1}, {ir.Sin, 1, 0}, {ir.Neg, 0, 0}} {
		f := newFixture()
		f.loop(false, func(i *ir.Instr) { f.Store(at(f.x, f.OpInt(ir.Add, i, c.shift)), f.Op(c.op, f.Load(at(f.x, i)))) })
		assert.Len(t, f.reverse(t), c.warnings, "x[i%+d] = %s(x[i])", c.shift, c.op)
	}
}

func TestOnlySumsIntoASharedVariableStayParallel(t *testing.T) {
	for op, parallel := range map[ir.Op]bool{ir.Add: true, ir.Max: false} {
		f := newFixture()
		shared := f.Local("shared", ir.Int(types.F64, 0))
		f.loop(true, func(i *ir.Instr) { f.Atomic(op, shared, f.Load(at(f.x, i))) })
		require.Nil(t, Prepare(f.kernel))
		assert.Equal(t, parallel, f.kernel.Body.Instrs[2].Loop().Parallel, op)
	}
}
