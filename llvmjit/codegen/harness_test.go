package codegen_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/llvmjit/run"
)

func TestMain(m *testing.M) {
	run.SetEagerThreads(true)
	os.Exit(m.Run())
}

// size is no multiple of any width, and is enough for three threads even where a loop keeps its order.
const size = 1237

type setting struct {
	processor      string
	lanes, threads int // 0 lanes leaves the choice to the compiler
}

var settings = []setting{
	{"native", 1, 1}, {"native", 1, 3}, {"native", 4, 2}, {"native", 8, 1}, {"native", 16, 3}, {"native", 0, 3},
	{"avx2", 8, 3}, {"sse4.2", 4, 3},
}

// kernel is compiled in one setting.
type kernel struct {
	*run.Kernel
	setting
	t      *testing.T
	source *ir.Kernel
}

// inEachSetting compiles a kernel in the stage Source, given without its first line, in each of the settings that this
// processor can run.
func inEachSetting(t *testing.T, options ir.Options, text string, check func(t *testing.T, k kernel)) {
	compiler, err := run.Compiler()
	require.NoError(t, err)
	for _, s := range settings {
		target, err := compiler.HostWith(s.processor)
		if err != nil {
			continue
		}
		t.Run(fmt.Sprintf("%s,lanes=%d,threads=%d", s.processor, s.lanes, s.threads), func(t *testing.T) {
			source, err := ir.Parse("kernel test source []\n" + text)
			require.NoError(t, err)
			source.Options, source.Options.Lanes = options, s.lanes
			compiled, err := run.Compile(source, run.Options{Target: target.Target, Threads: s.threads})
			require.NoError(t, err)
			defer func() { assert.NoError(t, compiled.Close()) }()
			check(t, kernel{compiled, s, t, source})
		})
	}
}

// launch runs a kernel that must neither fail nor warn.
func (k kernel) launch(arguments ...any) run.Outcome {
	outcome, err := k.Launch(k.t.Context(), arguments...)
	require.NoError(k.t, err)
	require.Empty(k.t, outcome.Warnings)
	return outcome
}

// requireLanes keeps a test from passing on the scalar path alone.
func (k kernel) requireLanes() {
	if k.lanes > 1 {
		plan, err := k.Show("explain")
		require.NoError(k.t, err)
		require.Contains(k.t, plan, fmt.Sprintf(" %d lanes", k.lanes))
	}
}

func (k kernel) newTree() *run.Tree {
	tree, err := run.NewTree(k.source.Trees[0].Tree)
	require.NoError(k.t, err)
	k.t.Cleanup(tree.Close)
	return tree
}

func tabulate[T any](count int, value func(i int) T) []T {
	values := make([]T, count)
	for i := range values {
		values[i] = value(i)
	}
	return values
}

type number interface {
	~int8 | ~int16 | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~float32 | ~float64
}

// wholeNumbers returns the same random numbers each time, from least to below end.
func wholeNumbers[T number](count, least, end int) []T {
	random := rand.New(rand.NewPCG(uint64(count), uint64(end)))
	return tabulate(count, func(int) T { return T(least + random.IntN(end-least)) })
}

func rows(data any, shape ...int64) run.Array { return run.Array{Data: data, Shape: shape} }
