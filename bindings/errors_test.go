package bindings

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taichi-go/taichi_go/core/ir"
)

func guardedFields(t *testing.T, work func() error) []string {
	err := func() (err error) {
		defer guard(&err)
		return work()
	}()
	require.Error(t, err)
	return strings.SplitN(err.Error(), "\x1f", 3)
}

func TestAPanicAsksForABugReport(t *testing.T) {
	fields := guardedFields(t, func() error { panic("broken invariant") })
	assert.Equal(t, "RuntimeError", fields[0])
	assert.Contains(t, fields[2], "report it")
	assert.Contains(t, fields[2], "broken invariant")
}

func TestAnErrorKeepsItsClassAndSiteAndBecomesACString(t *testing.T) {
	wrapped := func() error { return fmt.Errorf("a\x00b\xff: %w", exception{"ValueError", "c"}) }
	assert.Equal(t, []string{"ValueError", "null", "a?b?: c"}, guardedFields(t, wrapped))
	placed := func() error { return located{errors.New("text"), &ir.Site{Line: 7}} }
	assert.Contains(t, guardedFields(t, placed)[1], `"line":7`)
}
