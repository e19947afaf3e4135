package passes

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/taichi-go/taichi_go/core/ir"
)

func TestMathIsInlinedOnlyWithFusedMultiplyAdd(t *testing.T) {
	for fused, calls := range map[bool]int{true: 0, false: 1} {
		f := newFixture(t)
		x := f.field("x", 1, 1024)
		f.parallel(0, 1024, func(i *ir.Instr) { f.Store(at(x, i), f.Op(ir.Exp, f.Load(at(x, i)))) })
		lowered, err := Lower(f.kernel, ir.Variant{}, Target{VectorBytes: 32, FusedMultiplyAdd: fused})
		require.NoError(t, err)
		require.Len(t, find(lowered, ir.Exp), calls)
	}
}
