package passes

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/ir/irtest"
)

const scale = `
	kernel scale source []
	scalar by f32
	array a f32 1 ()
	body {
		%loop = for [parallel] 0, $a.shape0 {(%i: i32)
			%square: f32 = mul $by, $by
			%old: f32 = atomic.mul @a %i, 0, %square
		}
	}`

// traced lowers a kernel without some passes, and returns the names of those that ran and of those that were dumped.
func traced(t *testing.T, disabled string) (timed, dumped []string, err error) {
	k := irtest.Parse(t, scale)
	k.Options.Disabled = disabled
	before := k.String()
	var times, dump strings.Builder
	_, err = Lower(k, ir.Variant{}, avx2, Trace{Verify: true, Times: &times, Dump: &dump})
	assert.Equal(t, before, k.String(), "the passes work on a copy")
	names := func(pattern, text string) (found []string) {
		for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
			found = append(found, match[1])
		}
		return found
	}
	return names(`(?m)^scale (\S+) .* ms$`, times.String()), names(`(?m)^// after (.*)$`, dump.String()), err
}

func TestEveryPassIsTimedAndOnlyOneThatChangesSomethingIsDumped(t *testing.T) {
	timed, dumped, err := traced(t, "")
	require.NoError(t, err)
	for _, p := range pipeline {
		assert.Equal(t, p.need != forDerivative, slices.Contains(timed, p.name), p.name)
	}
	assert.Subset(t, dumped, []string{"the transformer", "early-hoist", "schedule", "plan"})
	assert.NotContains(t, dumped, "unroll")
}

func TestOnlyAnOptionalPassCanBeDisabled(t *testing.T) {
	timed, dumped, err := traced(t, "early-hoist, schedule")
	require.NoError(t, err)
	assert.NotContains(t, timed, "schedule")
	assert.Contains(t, dumped, "hoist", "it finds what early-hoist left")
	for _, name := range []string{"addresses", "hoists", "random:x"} {
		_, _, err = traced(t, name)
		assert.ErrorContains(t, err, fmt.Sprintf("names %q, but the optional passes are", name))
	}
}

func TestRandomSeedsLeaveOutEachOptionalPassAndNoOther(t *testing.T) {
	skipped := map[string]bool{}
	for seed := range 40 {
		timed, _, err := traced(t, fmt.Sprint("random:", seed))
		require.NoError(t, err)
		for _, p := range pipeline {
			skipped[p.name] = skipped[p.name] || !slices.Contains(timed, p.name)
		}
	}
	for _, p := range pipeline {
		assert.Equal(t, p.need == optional || p.need == forDerivative, skipped[p.name], p.name)
	}
}

func TestThePassThatBreaksTheIRIsNamed(t *testing.T) {
	defer func(whole []pass) { pipeline = whole }(pipeline)
	dropBounds := func(k *ir.Kernel) { k.Body.Instrs[0].Args = nil }
	pipeline = slices.Insert(slices.Clone(pipeline), 1, pass{name: "vandal", run: dropBounds})
	_, _, err := traced(t, "")
	assert.ErrorContains(t, err, `invalid after the pass "vandal"`)
}
