package ir

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taichi-go/taichi_go/core/types"
)

func TestEveryOperationHasAName(t *testing.T) {
	for op := range opCount {
		assert.NotEmpty(t, op.String(), "operation %d", op)
	}
}

func TestFolding(t *testing.T) {
	b := &Builder{Block: new(Block)}
	i32 := func(v int64) *Instr { return Int(types.I32, v) }
	assert.True(t, b.Op(FloorDiv, i32(-7), i32(2)).Is(-4))
	assert.True(t, b.Op(Mod, i32(-7), i32(2)).Is(1))
	assert.True(t, b.Op(Div, i32(math.MinInt32), i32(-1)).Is(math.MinInt32))
	assert.True(t, b.Op(Shl, i32(1), i32(33)).Is(2))
	assert.True(t, b.Op(Max, Float(types.F32, math.NaN()), Float(types.F32, 2)).Is(2))
	assert.True(t, b.Cast(Int(types.U8, 200), types.I8).Is(-56))
	assert.Empty(t, b.Block.Instrs)
	assert.Equal(t, Div, b.Op(Div, i32(1), i32(0)).Op, "a zero divisor is left to be reported")
}

func countdown() (*Kernel, *Instr) {
	k := NewKernel("countdown", Options{})
	b := &Builder{Block: k.Body}
	left := b.Local("left", k.AddScalar("n", types.I32).Value())
	var current *Instr
	b.While(func(loop *Instr) {
		current = b.Load(left)
		b.If(b.OpInt(Le, current, 0), func() { b.Break(loop) }, nil)
		b.Store(left, b.OpInt(Sub, current, 1))
	})
	return k, current
}

func TestACloneIsTheSameCodeAndSharesNoInstruction(t *testing.T) {
	k, current := countdown()
	clone := k.Clone()
	require.NoError(t, clone.Verify())
	assert.Equal(t, k.String(), clone.String())
	assert.False(t, clone.Body.Contains(func(in *Instr) bool { return in == current || in.Var() == current.Var() }))
}
