package launch

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taichi-go/taichi_go/core/diag"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

func scalarSignature(scalar types.Type) *Signature {
	kernel := ir.NewKernel("step", ir.Options{})
	kernel.AddScalar("amount", scalar)
	return SignatureOf(kernel)
}

func setScalar(c *Context, value any) error {
	switch value := value.(type) {
	case int:
		return c.SetArgInt(0, int64(value))
	case uint64:
		return c.SetArgUint(0, value)
	default:
		return c.SetArgFloat(0, value.(float64))
	}
}

func requireFailure(t *testing.T, err error, class diag.Class, words ...string) {
	t.Helper()
	var failure *diag.Error
	require.ErrorAs(t, err, &failure)
	assert.Equal(t, class, failure.Class)
	for _, word := range words {
		assert.Contains(t, failure.Error(), word)
	}
}

func TestScalarsAreConvertedToTheParameterType(t *testing.T) {
	for _, c := range []struct {
		scalar types.Type
		value  any
		slot   uint64
	}{
		{types.I8, -128, math.MaxUint64 - 127},
		{types.I8, 255, math.MaxUint64},
		{types.U8, -1, 255},
		{types.U32, 1<<32 - 1, 1<<32 - 1},
		{types.I64, math.MinInt64, 1 << 63},
		{types.U64, uint64(math.MaxUint64), math.MaxUint64},
		{types.U1, -7, 1},
		{types.U1, 0, 0},
		{types.F64, -3, math.Float64bits(-3)},
		{types.F32, 0.1, math.Float64bits(float64(float32(0.1)))},
		{types.F16, 2049, math.Float64bits(2048)},
	} {
		signature := scalarSignature(c.scalar)
		context := signature.MakeLaunchContext()
		require.NoError(t, setScalar(context, c.value))
		slots, variant, err := context.Finish(signature)
		require.NoError(t, err)
		assert.Equal(t, c.slot, slots[signature.Params[0].Slot], "%v as %v", c.value, c.scalar)
		assert.Zero(t, variant)
	}
}

func TestAWrongScalarNamesTheParameterAndBothTypesAndSetsNothing(t *testing.T) {
	for value, given := range map[any]string{1.5: "float", 256: "256", -129: "-129", uint64(1 << 63): "int"} {
		signature := scalarSignature(types.I8)
		context := signature.MakeLaunchContext()
		requireFailure(t, setScalar(context, value), diag.ArgumentType, "amount", "step", "i8", given)
		_, _, err := context.Finish(signature)
		requireFailure(t, err, diag.Runtime, "amount", "not been set")
	}
}

func TestAContextServesOnlyItsOwnKernel(t *testing.T) {
	context := scalarSignature(types.I32).MakeLaunchContext()
	require.NoError(t, context.SetArgInt(0, 1))
	_, _, err := context.Finish(scalarSignature(types.I32))
	requireFailure(t, err, diag.Runtime, "another instance")
	requireFailure(t, context.SetArgInt(1, 1), diag.ArgumentNumber)
	requireFailure(t, context.SetArgInt(-1, 1), diag.ArgumentNumber)
	requireFailure(t, context.SetArgArray(0, Array{}), diag.ArgumentType, "an array")
}

// arraySignature has two 2-D arrays of f32, and writes the first.
func arraySignature() *Signature {
	kernel := ir.NewKernel("step", ir.Options{})
	target := kernel.AddArray("target", types.F32, 2, nil, false)
	kernel.AddArray("source", types.F32, 2, nil, false)
	kernel.Body.Instrs = []*ir.Instr{{Op: ir.Store, Aux: target}}
	return SignatureOf(kernel)
}

func grid(address uint64, rows, columns, rowStride, columnStride int64) Array {
	return Array{Address: address, Type: types.F32, Shape: []int64{rows, columns}, Strides: []int64{rowStride, columnStride}}
}

func TestTheVariantFollowsStridesAndOverlap(t *testing.T) {
	const far = 1 << 40
	plain := grid(4096, 4, 8, 32, 4)
	for name, c := range map[string]struct {
		target, source Array
		variant        ir.Variant
	}{
		"neighbours":         {plain, grid(4096+128, 4, 8, 32, 4), ir.Variant{}},
		"one shared item":    {plain, grid(4096+124, 4, 8, 32, 4), ir.Variant{Overlap: true}},
		"a single row":       {plain, grid(far, 1, 8, 999, 4), ir.Variant{}},
		"empty":              {plain, grid(4100, 0, 8, 4, 4), ir.Variant{}},
		"transposed":         {grid(4096, 8, 5, 4, 32), grid(far, 4, 8, 32, 4), ir.Variant{Strided: true}},
		"short rows":         {grid(4096, 8, 4, 16, 4), grid(far, 4, 8, 32, 4), ir.Variant{Extents: map[int]int{3: 4}}},
		"short and strided":  {grid(4096, 8, 4, 4, 32), grid(far, 4, 8, 32, 4), ir.Variant{Strided: true, Extents: map[int]int{3: 4}}},
		"reversed into it":   {plain, grid(4096+128, 2, 8, -32, 4), ir.Variant{Strided: true, Overlap: true}},
		"broadcast, read":    {plain, grid(far, 4, 8, 0, 4), ir.Variant{Strided: true}},
		"broadcast, written": {grid(far, 4, 8, 0, 4), plain, ir.Variant{Strided: true, Overlap: true}},
		"sliding, written":   {grid(far, 4, 8, 4, 4), plain, ir.Variant{Strided: true, Overlap: true}},
		"huge":               {plain, grid(far, 1<<13, 1<<13, 1<<15, 4), ir.Variant{Strided: true}},
	} {
		signature := arraySignature()
		context := signature.MakeLaunchContext()
		require.NoError(t, context.SetArgArray(0, c.target), name)
		require.NoError(t, context.SetArgArray(1, c.source), name)
		_, variant, err := context.Finish(signature)
		require.NoError(t, err, name)
		assert.Equal(t, c.variant, variant, name)
	}
}

func TestAnArrayThatViewsAFieldOverlapsIt(t *testing.T) {
	signature := arraySignature()
	signature.Trees = []Tree{{Slot: signature.SlotCount, Size: 1000}}
	signature.SlotCount++
	context := signature.MakeLaunchContext()
	require.NoError(t, context.SetArgArray(0, grid(4096, 4, 8, 32, 4)))
	require.NoError(t, context.SetArgArray(1, grid(8192, 4, 8, 32, 4)))
	_, _, err := context.Finish(signature)
	requireFailure(t, err, diag.Runtime, "fields")
	for address, overlaps := range map[uint64]bool{4000: true, 8000: false} { // only the first array is written
		require.NoError(t, context.SetTree(0, address))
		slots, variant, err := context.Finish(signature)
		require.NoError(t, err)
		assert.Equal(t, overlaps, variant.Overlap)
		assert.Equal(t, []uint64{4096, 4, 8, 32, 4}, slots[signature.Params[0].Array.Slot:][:5])
	}
}

func TestUnsafeArraysAreRefused(t *testing.T) {
	for reason, spoil := range map[string]func(*Array){
		"read-only":   func(a *Array) { a.ReadOnly = true },
		"byte order":  func(a *Array) { a.Swapped = true },
		"not aligned": func(a *Array) { a.Address++ },
		"4-byte":      func(a *Array) { a.Strides[0] = 33 },
		"one of f64":  func(a *Array) { a.Type = types.F64 },
		"2 axes":      func(a *Array) { a.Shape, a.Strides = a.Shape[:1], a.Strides[:1] },
		"2**31":       func(a *Array) { a.Shape[0] = 1 << 31 },
	} {
		array := grid(4096, 4, 8, 32, 4)
		spoil(&array)
		requireFailure(t, arraySignature().MakeLaunchContext().SetArgArray(0, array), diag.ArgumentValue, "target", reason)
	}
	constant := grid(4096, 4, 8, 32, 4)
	constant.ReadOnly = true
	assert.NoError(t, arraySignature().MakeLaunchContext().SetArgArray(1, constant))
}

func TestAGradientMustBeSetAndMatchItsArray(t *testing.T) {
	kernel := ir.NewKernel("step", ir.Options{Autodiff: ir.Reverse})
	kernel.AddArray("x", types.F32, 1, []int{8}, true)
	signature := SignatureOf(kernel)
	assert.True(t, signature.Params[0].Grad.Written)
	context := signature.MakeLaunchContext()
	requireFailure(t, context.SetArgArray(0, grid(4096, 4, 7, 28, 4)), diag.ArgumentValue, "elements of shape [8]")
	require.NoError(t, context.SetArgArray(0, grid(4096, 4, 8, 32, 4)))
	_, _, err := context.Finish(signature)
	requireFailure(t, err, diag.Runtime, "gradient")
	require.NoError(t, context.SetArgGrad(0, grid(8192, 3, 8, 32, 4)))
	_, _, err = context.Finish(signature)
	requireFailure(t, err, diag.ArgumentValue, "differ in shape")
}
