package passes

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taichi-go/taichi_go/core/ir"
)

func rowOf(t *testing.T, name string) int {
	row := slices.IndexFunc(pipeline, func(p pass) bool { return p.name == name })
	require.GreaterOrEqual(t, row, 0, "there is no pass %q", name)
	return row
}

func TestEachPassTakesTheStageThatTheLastOneGave(t *testing.T) {
	stage := ir.Source
	for row, p := range pipeline {
		assert.Equal(t, row, rowOf(t, p.name), "two passes are named %q", p.name)
		assert.Equal(t, stage, p.takes, p.name)
		assert.True(t, p.takes == p.gives || p.need == required, "%s changes the stage, so it cannot be left out", p.name)
		stage = p.gives
	}
	assert.Equal(t, ir.Lanes, stage)
}

func TestThePipelineKeepsItsOrder(t *testing.T) {
	for _, c := range order {
		assert.Less(t, rowOf(t, c.first), rowOf(t, c.then), "%s must come before %s: %s", c.first, c.then, c.reason)
		assert.NotEmpty(t, c.reason)
	}
}

func TestEachPassHasAGoldenThatItChanges(t *testing.T) {
	for _, p := range pipeline {
		changes := func(path string) bool { return !strings.HasPrefix(filepath.Base(path), "keeps-") }
		assert.True(t, slices.ContainsFunc(goldens(t, p.name), changes), "testdata/%s needs a golden", p.name)
	}
}
