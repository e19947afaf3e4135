package rt

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/taichi-go/taichi_go/core/layout"
)

func TestTheTableOfASparseTreeMatchesItsStructs(t *testing.T) {
	assert.EqualValues(t, 8*layout.ArenaWords, ArenaLevels)
	assert.EqualValues(t, 8*layout.LevelWords, LevelSize)
	assert.EqualValues(t, layout.Margin, Margin)
	assert.EqualValues(t, layout.Overhang, PoolOverhang)
}
