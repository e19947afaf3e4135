package launch

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/layout"
	"github.com/taichi-go/taichi_go/core/types"
)

// tests/test_routes.py holds the C that checks a route to a Context, on random arguments.

func TestARouteAdmitsTheIntegersThatNeedNoConversion(t *testing.T) {
	for scalar := types.U1; scalar <= types.U64; scalar++ {
		context := scalarSignature(scalar).MakeLaunchContext()
		condition := context.Route().Numbers[0]
		for _, edge := range condition.Integers {
			require.NoError(t, context.SetArgInt(0, edge))
			assert.Equal(t, uint64(edge), context.slots[condition.Slot], "%v", scalar)
		}
	}
	assert.Equal(t, Range{0, math.MaxInt64}, valuesOf(types.U64))
	assert.Equal(t, Range{-128, 127}, valuesOf(types.I8))
}

func routeOf(t *testing.T, target, source Array) *Route {
	context := arraySignature().MakeLaunchContext()
	require.NoError(t, context.SetArgArray(0, target))
	require.NoError(t, context.SetArgArray(1, source))
	return context.Route()
}

func TestARouteFixesNoMoreThanTheVariantNeeds(t *testing.T) {
	const far, most = 1 << 40, layout.MaxExtent
	arrays := routeOf(t, grid(4096, 4, 8, 32, 4), grid(far, 7, 3, 400, 8)).Arrays
	assert.Equal(t, []Range{{1, most}, {ir.ShortExtent + 1, most}}, arrays[0].Extents)
	assert.Equal(t, Range{1, ir.CompactBytes - 1}, arrays[0].Bytes)
	assert.Equal(t, []Range{{1, most}, {3, 3}}, arrays[1].Extents)
	assert.Empty(t, arrays[1].Strides, "how an array that is only read overlaps itself does not matter")
	assert.Equal(t, []Neighbour{{Array: 0}}, arrays[1].Neighbours)

	window := routeOf(t, grid(4096, 4, 8, 400, 4), grid(far, 1, 1, 4, 4)).Arrays[0]
	assert.Equal(t, []int64{400, 4}, window.Strides)
	assert.Equal(t, []Range{{1, most}, {ir.ShortExtent + 1, 100}}, window.Extents, "a longer row would reach the next")

	empty := routeOf(t, grid(4096, 0, 8, 32, 4), grid(far, 1, 1, 4, 4)).Arrays[0]
	assert.True(t, empty.Empty)
	assert.Equal(t, []Range{{0, 0}, {8, 8}}, empty.Extents)
}
