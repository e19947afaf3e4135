package run

import (
	"context"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/layout"
	"github.com/taichi-go/taichi_go/core/types"
	"github.com/taichi-go/taichi_go/llvmjit/llvm"
)

func TestMain(m *testing.M) {
	SetEagerThreads(true)
	os.Exit(m.Run())
}

func i32(v int64) *ir.Instr { return ir.Int(types.I32, v) }

func at(buffer *ir.Buffer, index ...*ir.Instr) ir.Place {
	return ir.Place{Buffer: buffer, Index: append(index, i32(0))}
}

func parallel(b *ir.Builder, end *ir.Instr, body func(i *ir.Instr)) {
	b.For(ir.Loop{Parallel: true}, []*ir.Instr{i32(0), end}, func(loop *ir.Instr) { body(loop.Body().Params[0]) })
}

func compile(t *testing.T, build func(*ir.Kernel, *ir.Builder)) *Kernel {
	source := ir.NewKernel("test", ir.Options{})
	build(source, &ir.Builder{Block: source.Body})
	kernel, err := Compile(source, Options{Threads: 3})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, kernel.Close()) })
	return kernel
}

// scale multiplies an array and returns its sum.
func scale(k *ir.Kernel, b *ir.Builder) {
	values, factor := k.AddArray("values", types.F32, 1, nil, false), k.AddScalar("factor", types.F32).Value()
	k.AddResult(types.F32)
	total := b.Local("total", ir.Float(types.F32, 0))
	parallel(b, k.Params[0].Array.Extent(0), func(i *ir.Instr) {
		scaled := b.Op(ir.Mul, b.Load(at(values, i)), factor)
		b.Store(at(values, i), scaled)
		b.Atomic(ir.Add, total, scaled)
	})
	b.Return(b.Load(total))
}

func TestSlicesAndViewsOfThemAreChangedInPlace(t *testing.T) {
	kernel, values := compile(t, scale), []float32{1, 2, 3, 4, 5}
	for _, step := range []struct {
		array any
		total float64
	}{{values, 30}, {Array{Data: values, Shape: []int64{2}, Strides: []int64{-3}, First: 4}, 28}, {[]float32{}, 0}} {
		outcome, err := kernel.Launch(t.Context(), step.array, 2)
		require.NoError(t, err)
		assert.Equal(t, []any{step.total}, outcome.Results)
	}
	assert.Equal(t, []float32{2, 8, 6, 8, 20}, values)
}

func TestBadArgumentsAreErrors(t *testing.T) {
	kernel, values := compile(t, scale), make([]float32, 4)
	for reason, arguments := range map[string][]any{
		"takes 2 arguments":          {values},
		"needs an array of f32":      {[]int32{1}, 2},
		"was given a string":         {values, "two"},
		"was given a <nil>":          {nil, 2},
		"cannot be an array":         {[]int{1}, 2},
		"does not fit in its 4":      {Array{Data: values, Shape: []int64{5}}, 2},
		"[2] does not fit":           {Array{Data: values, Shape: []int64{2}, Strides: []int64{-1}}, 2},
		"does not go with":           {Array{Data: values, Shape: []int64{2}, Strides: []int64{1, 1}}, 2},
		"needs an array with 1 axes": {Array{Data: values, Shape: []int64{2, 2}}, 2},
	} {
		_, err := kernel.Launch(t.Context(), arguments...)
		assert.ErrorContains(t, err, reason)
	}
	require.NoError(t, kernel.Close())
	_, err := kernel.Launch(t.Context(), values, 2)
	require.ErrorContains(t, err, "closed")
	_, err = Compile(ir.NewKernel("empty", ir.Options{}), Options{Target: llvm.Target{Triple: "riscv64-unknown-elf"}})
	require.ErrorContains(t, err, "cannot run on")
}

func TestFieldsAreReadAndWrittenInRowMajorOrderWhateverTheirLayout(t *testing.T) {
	blocked, err := layout.Parse(`{"kind": "root", "children": [{"kind": "dense", "axes": [1], "sizes": [3], "children": [
		{"kind": "dense", "axes": [0, 1], "sizes": [2, 2], "children": [{"kind": "place", "dtype": "i32"}]}]}]}`)
	require.NoError(t, err)
	kernel := compile(t, func(k *ir.Kernel, b *ir.Builder) {
		field := &ir.Buffer{Name: "x", Rank: 2, Components: []*ir.Component{k.AddTree(blocked).Field(3, nil)}}
		parallel(b, i32(6), func(j *ir.Instr) { b.Atomic(ir.Add, at(field, i32(1), j), b.OpInt(ir.Mul, j, 100)) })
	})
	tree, err := NewTree(blocked)
	require.NoError(t, err)
	require.NoError(t, Write(tree, 3, []int32{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}))
	_, err = kernel.Launch(t.Context(), tree)
	require.NoError(t, err)
	values, err := Read[int32](tree, 3)
	require.NoError(t, err)
	assert.Equal(t, []int32{0, 1, 2, 3, 4, 5, 6, 107, 208, 309, 410, 511}, values)

	_, err = Read[float32](tree, 3)
	require.ErrorContains(t, err, "not a dense place of float32")
	require.ErrorContains(t, Write(tree, 3, []int32{1}), "12 cells")
	tree.Close()
	_, err = kernel.Launch(t.Context(), tree)
	require.ErrorContains(t, err, "needs an open *Tree")
}

func TestPrintsWarningsAndFailuresComeBack(t *testing.T) {
	kernel := compile(t, func(k *ir.Kernel, b *ir.Builder) {
		values, index := k.AddArray("values", types.I32, 1, nil, false), k.AddScalar("index", types.I32).Value()
		found := b.Load(at(values, index))
		b.Print([]ir.Part{{Text: "found "}, {Type: types.I32}}, found)
		b.Assert(b.OpInt(ir.Le, found, 0), ir.Assertion, []ir.Part{{Type: types.I32}, {Text: " is positive"}}, found)
	})
	outcome, err := kernel.Launch(t.Context(), []int32{-7}, 5)
	require.NoError(t, err)
	assert.Equal(t, "found 0", outcome.Text())
	require.Len(t, outcome.Warnings, 1)
	assert.Equal(t, ir.OutOfBounds, outcome.Warnings[0].Kind)

	outcome, err = kernel.Launch(t.Context(), []int32{7}, 0)
	require.EqualError(t, err, "7 is positive")
	assert.Equal(t, ir.Assertion, err.(Message).Kind)
	assert.Equal(t, "found 7", outcome.Text())
	assert.Empty(t, outcome.Warnings)
}

func TestAContextStopsAKernelAndOneThatWaitsForIt(t *testing.T) {
	kernel := compile(t, func(k *ir.Kernel, b *ir.Builder) {
		cells := k.AddArray("cells", types.I64, 1, nil, false)
		parallel(b, i32(2000), func(i *ir.Instr) {
			b.While(func(*ir.Instr) { b.Atomic(ir.Add, at(cells, b.OpInt(ir.And, i, 3)), ir.Int(types.I64, 1)) })
		})
	})
	cells := make([]int64, 4)
	var group sync.WaitGroup
	for _, patience := range []time.Duration{300 * time.Millisecond, 100 * time.Millisecond} {
		group.Go(func() {
			ctx, cancel := context.WithTimeout(t.Context(), patience)
			defer cancel()
			_, err := kernel.Launch(ctx, cells)
			assert.ErrorIs(t, err, context.DeadlineExceeded)
		})
		time.Sleep(20 * time.Millisecond)
	}
	group.Wait()
}

func TestAtomicsAddUpAcrossGoroutines(t *testing.T) {
	kernel := compile(t, func(k *ir.Kernel, b *ir.Builder) {
		cells := k.AddArray("cells", types.I32, 1, nil, false)
		parallel(b, i32(4096), func(i *ir.Instr) { b.Atomic(ir.Add, at(cells, b.OpInt(ir.Shr, b.OpInt(ir.And, i, 7), 1)), i32(1)) })
	})
	cells := make([]int32, 6)
	var group sync.WaitGroup
	for first := range 3 {
		group.Go(func() {
			for range 500 {
				_, err := kernel.Launch(t.Context(), cells[first:first+4])
				assert.NoError(t, err)
			}
		})
	}
	group.Wait()
	const each = 500 * 1024
	assert.Equal(t, []int32{each, 2 * each, 3 * each, 3 * each, 2 * each, each}, cells)
}
