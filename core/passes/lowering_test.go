package passes

import (
	"math/rand"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taichi-go/taichi_go/core/analysis"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

func TestGuardsStayOnlyWhereTheRangeIsNotProved(t *testing.T) {
	f := newFixture(t)
	x, y := f.field("x", 1, 64), f.field("y", 1, 64)
	f.parallel(0, 64, func(i *ir.Instr) {
		f.Store(at(y, i), f.Load(at(x, f.plus(i, 1))))
		f.If(f.OpInt(ir.Ne, i, 0), func() { f.Store(at(y, i), f.Load(at(x, f.plus(i, -1)))) }, nil)
	})
	lowered := f.lower()
	reads := find(lowered, ir.Read)
	assert.Equal(t, []int{1, 0}, []int{reads[0].Access.Checks, reads[1].Access.Checks})
	assert.Equal(t, ir.OutOfBounds, lowered.Reports[lowered.ReportOf(reads[0])].Kind)

	f.kernel.Options.Unguarded = true
	assert.Zero(t, find(f.lower(), ir.Read)[0].Access.Checks)
}

func TestASerialChainHasACopyWithoutGuards(t *testing.T) {
	f := newFixture(t)
	x := f.field("x", 1, 64)
	f.serial(f.argument(types.I32), func(i *ir.Instr) {
		f.Store(at(x, i), f.Op(ir.Add, f.Load(at(x, f.plus(i, -1))), f.Load(at(x, f.plus(i, -2)))))
	})
	writes := find(f.lower(), ir.Write)
	require.Len(t, writes, 2)
	assert.Equal(t, []int{0, 1}, []int{writes[0].Access.Checks, writes[1].Access.Checks})
}

func TestAShortLastAxisOfAnArrayIsUnrolled(t *testing.T) {
	f := newFixture(t)
	points := f.kernel.AddArray("points", types.F32, 2, nil, false)
	array := points.Components[0].Storage
	f.For(ir.Loop{Parallel: true}, []*ir.Instr{i32(0), array.Extent(0), i32(0), array.Extent(1)}, func(loop *ir.Instr) {
		f.Store(at(points, loop.Body().Params...), one)
	})
	assert.Len(t, find(f.lower(), ir.Write), 1)

	lowered := f.lowerAs(ir.Variant{Extents: map[int]int{array.ExtentSlot(1): 3}})
	assert.Len(t, find(lowered, ir.Write), 3)
	assert.Len(t, lowered.Tasks[0].TaskLoop().Body().Params, 1)
}

func TestTheDistanceToANeighbourIsAConstant(t *testing.T) {
	f := newFixture(t)
	x := f.field("x", 1, 64)
	f.parallel(0, 64, func(i *ir.Instr) { f.Store(at(x, i), f.Op(ir.Sub, i, f.plus(i, 2))) })
	assert.True(t, find(f.lower(), ir.Write)[0].Value().Is(-2))
}

func TestWideRegistersDoubleTheLanesOfAllButGathers(t *testing.T) {
	for _, gathers := range []bool{false, true} {
		f := newFixture(t)
		x, y := f.field("x", 1, 1024), f.field("y", 1, 1024)
		f.parallel(0, 1024, func(i *ir.Instr) {
			source := i
			if gathers {
				source = f.Cast(f.Load(at(x, i)), types.I32)
			}
			f.Store(at(y, i), f.Op(ir.Sqrt, f.Load(at(x, source))))
		})
		f.kernel.Options.Unguarded = true
		wide, err := Lower(f.kernel, ir.Variant{}, Target{VectorBytes: 32, WideRegisters: true})
		require.NoError(t, err)
		assert.Equal(t, 8, scheduleOf(f.lower()).Lanes)
		assert.Equal(t, map[bool]int{false: 16, true: 8}[gathers], scheduleOf(wide).Lanes)
	}
}

func TestTheComponentsOfACellMoveTogether(t *testing.T) {
	f := newFixture(t)
	x := f.field("x", 3, 64)
	f.parallel(0, 64, func(i *ir.Instr) {
		for k := range int64(3) {
			f.Store(at(x, i, i32(k)), f.Op(ir.Sqrt, f.Load(at(x, i, i32(k)))))
		}
	})
	lowered := f.lower()
	assert.Len(t, find(lowered, ir.Read)[0].Access.Group, 3)
	assert.Len(t, find(lowered, ir.Write)[0].Access.Group, 3)
}

func TestALoadIsNotHoistedPastAStoreOrOutOfAnEmptyLoop(t *testing.T) {
	f := newFixture(t)
	x, y, n := f.field("x", 1, 64), f.field("y", 1, 64), f.argument(types.I32)
	f.serial(n, func(i *ir.Instr) { f.Store(at(y, i), f.Op(ir.Add, f.Load(at(x, n)), f.Load(at(y, n)))) })
	lowered := f.lower()
	guard, loop := find(lowered, ir.If)[0], find(lowered, ir.For)[0]
	reads := find(lowered, ir.Read)
	assert.Contains(t, guard.Body().Instrs, reads[0])
	assert.Contains(t, loop.Body().Instrs, reads[1])
}

func TestAShortLoopOverALocalVectorDissolves(t *testing.T) {
	f := newFixture(t)
	f.kernel.AddResult(types.I32)
	vector := f.Declare("v", types.I32, 4)
	f.serial(i32(4), func(k *ir.Instr) { f.Store(ir.Place{Var: vector, Index: []*ir.Instr{k}}, f.Op(ir.Mul, k, k)) })
	f.Return(f.Load(ir.Place{Var: vector, Index: []*ir.Instr{i32(3)}}))
	assert.Equal(t, "kernel test() {\n  return 9\n}\n", f.lower().Kernel.String())
}

func TestAnEarlyExitBecomesASelect(t *testing.T) {
	f := newFixture(t)
	f.kernel.AddResult(types.I32)
	n, result := f.argument(types.I32), f.Local("result", i32(0))
	f.Scope(func(scope *ir.Instr) {
		f.If(f.OpInt(ir.Lt, n, 0), func() {
			f.Store(result, i32(-1))
			f.Break(scope)
		}, nil)
		f.Store(result, n)
	})
	f.Return(f.Load(result))
	lowered := f.lower()
	assert.Empty(t, append(find(lowered, ir.If), find(lowered, ir.Scope)...))
	assert.NotEmpty(t, find(lowered, ir.Select))
}

func TestOnlyADivisorThatMayBeZeroIsChecked(t *testing.T) {
	f := newFixture(t)
	f.kernel.AddResult(types.I32)
	n := f.argument(types.I32)
	f.Return(f.Op(ir.FloorDiv, f.OpInt(ir.FloorDiv, n, 3), n))
	checks := find(f.lower(), ir.Assert)
	require.Len(t, checks, 1)
	assert.Equal(t, ir.ZeroDivision, checks[0].Message.Kind)
}

func TestDrawsBecomeArithmeticThatImposesNoOrder(t *testing.T) {
	f := newFixture(t)
	x := f.field("x", 1, 64)
	f.parallel(0, 64, func(i *ir.Instr) { f.Store(at(x, i), f.Random(types.F32)) })
	lowered := f.lower()
	assert.Empty(t, find(lowered, ir.Random))
	assert.False(t, scheduleOf(lowered).Ordered)
}

// evaluate computes straight-line code for given slots.
func evaluate(in *ir.Instr, slots map[uint64]*ir.Instr) *ir.Instr {
	switch in.Op {
	case ir.Const:
		return in
	case ir.Slot:
		return slots[in.Bits]
	}
	applied := &ir.Instr{Op: in.Op, Type: in.Type}
	for _, arg := range in.Args {
		applied.Args = append(applied.Args, evaluate(arg, slots))
	}
	return ir.Fold(applied)
}

func TestRewritingIntegerExpressionsKeepsTheirValuesAndRanges(t *testing.T) {
	random := rand.New(rand.NewSource(1))
	ops := []ir.Op{ir.Add, ir.Sub, ir.Mul, ir.FloorDiv, ir.Mod, ir.Div, ir.Rem, ir.Min, ir.Max, ir.And, ir.Or, ir.Xor, ir.Shl, ir.Shr}
	constants := []int64{1, -1, 2, 3, 7, 8, -5, 31, 100, 1<<31 - 1, -1 << 31}
	for range 2000 {
		f := newFixture(t)
		kind := []types.Type{types.I8, types.U16, types.I32, types.U32}[random.Intn(4)]
		f.kernel.AddResult(kind)
		argument := f.argument(kind)
		value := argument
		for range 1 + random.Intn(5) {
			op, operand := ops[random.Intn(len(ops))], ir.Int(kind, constants[random.Intn(len(constants))])
			if operand.Is(0) || op == ir.Sub {
				op, operand = ir.Sub, argument
			}
			value = f.Op(op, value, operand)
		}
		f.Return(value)
		bound, lowered := analysis.NewRanges().Of(value), f.lower()
		for _, input := range constants {
			slots := map[uint64]*ir.Instr{argument.Bits: ir.Int(kind, input-1)}
			want := evaluate(value, slots)
			require.Equal(t, want.Bits, evaluate(find(lowered, ir.Return)[0].Args[0], slots).Bits, "%s", f.kernel)
			require.True(t, bound.Lo <= int64(want.Bits) && int64(want.Bits) <= bound.Hi, "%v\n%s", bound, f.kernel)
		}
	}
}
