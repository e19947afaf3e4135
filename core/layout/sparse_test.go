package layout

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func node(kind Kind, axes, sizes, more, children string) string {
	return fmt.Sprintf(`{"kind": %q, "axes": [%s], "sizes": [%s], %s "children": [%s]}`, kind, axes, sizes, more, children)
}

const placeF32 = `{"kind": "place", "dtype": "f32"}`

func parseUnderRoot(t *testing.T, children string) *Tree {
	tree, err := Parse(node(Root, "", "", `"memory_limit": 1073741824,`, children))
	require.NoError(t, err)
	return tree
}

func TestARouteHasALegForEachBlock(t *testing.T) {
	tree := parseUnderRoot(t, node(Pointer, "0, 1", "3, 5", "", node(Bitmasked, "1", "6", "", placeF32+","+placeF32)))
	route := tree.Nodes[4].Level().Route()
	require.Len(t, route.Legs, 2)
	assert.Equal(t, []Digit{{Index: 0, Size: 3, Weight: 1, Stride: 20}, {Index: 1, Size: 5, Weight: 1, Stride: 4}}, route.Legs[0].Gates[0].Digits)
	assert.Equal(t, Spot{0, []Digit{{Index: 1, Size: 6, Weight: 1, Stride: 1}}}, route.Legs[1].Gates[0].Spot)
	assert.Equal(t, Spot{12, []Digit{{Index: 1, Size: 6, Weight: 1, Stride: 8}}}, route.Cell, "six flags, padding, one f32")
	assert.EqualValues(t, 56, route.Legs[1].Pool.BlockSize)
}

func TestPoolsLieApartAndWithinTheLimit(t *testing.T) {
	tree := parseUnderRoot(t, node(Pointer, "0, 1, 2", "32, 32, 32", "",
		node(Pointer, "0, 1, 2", "16, 16, 16", "", node(Dense, "0, 1, 2", "8, 8, 8", "", placeF32))))
	end := tree.Nodes[0].Size
	assert.GreaterOrEqual(t, tree.Nodes[1].Offset, int64(8*len(tree.table())))
	for _, n := range tree.Nodes[1:3] {
		pool := n.Level().Pool
		assert.GreaterOrEqual(t, pool.freeList, end)
		assert.GreaterOrEqual(t, pool.Start-Overhang*pool.BlockSize, pool.freeList+LinkSize*pool.Blocks)
		assert.LessOrEqual(t, (pool.Blocks-1)*pool.BlockSize, int64(1<<30))
		end = pool.Start + (pool.Blocks+Overhang)*pool.BlockSize
	}
	assert.GreaterOrEqual(t, tree.Size(), end)
}

func TestAListOfAnyCapacityIsSmallWhenEmpty(t *testing.T) {
	for _, capacity := range []int64{1, 7, 1000, 1 << 20, 1<<31 - 1} {
		for _, chunk := range []int64{0, 1, 24, 1 << 20} {
			list := parseUnderRoot(t, node(Dense, "0", "5000", "",
				node(Dynamic, "1", fmt.Sprint(capacity), fmt.Sprintf(`"chunk_size": %d,`, chunk), placeF32))).Nodes[2]
			assert.GreaterOrEqual(t, list.Level().Extent(1), capacity)
			assert.LessOrEqual(t, list.Size, int64(5*LinkSize))
			assert.LessOrEqual(t, len(list.Levels), 1+maxListLevels)
			assert.LessOrEqual(t, list.Level().Cells()*4, int64(maxChunkBytes))
		}
	}
}

func TestAQuantArrayIsOneWord(t *testing.T) {
	array := func(cells string) string {
		place := `{"kind": "place", "dtype": "i32", "quant": {"bits": 4, "signed": true}}`
		return node(Dense, "0", "10", "", node(QuantArray, "1", cells, `"dtype": "u16",`, place))
	}
	tree := parseUnderRoot(t, array("4"))
	assert.EqualValues(t, 20, tree.Size())
	assert.Equal(t, []int64{10, 4}, tree.Nodes[3].Shape())
	assert.Equal(t, []int64{10, 1}, tree.Nodes[2].Word.Shape())
	_, err := Parse(node(Root, "", "", "", array("5")))
	assert.ErrorContains(t, err, "does not fit")
}
