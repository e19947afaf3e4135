package bindings

import (
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taichi-go/taichi_go/bindings/schema"
	"github.com/taichi-go/taichi_go/core/diag"
	"github.com/taichi-go/taichi_go/core/ir"
)

func guarded(t *testing.T, work func() error) (record diag.Error) {
	err := func() (err error) {
		defer guard(&err)
		return work()
	}()
	require.Error(t, err)
	require.NoError(t, schema.Unpack(err.Error(), &record))
	return record
}

func TestAPanicAsksForABugReport(t *testing.T) {
	record := guarded(t, func() error { panic("broken invariant") })
	assert.Equal(t, diag.Other, record.Class)
	assert.Contains(t, record.Message, "report it")
	assert.Contains(t, record.Notes[0], "broken invariant")
}

func TestAnErrorKeepsItsKindSiteAndNotes(t *testing.T) {
	mistake := diag.Error{Class: diag.Type, Message: "a\x00b", Site: &ir.Site{Line: 7, Caller: &ir.Site{}}, Notes: []string{"c"}}
	assert.Equal(t, mistake, guarded(t, func() error { return asInternal(fmt.Errorf("in a pass: %w", &mistake)) }))
}

func TestAnyOtherErrorBecomesText(t *testing.T) {
	assert.Equal(t, diag.Error{Class: diag.Other, Message: "a?"}, guarded(t, func() error { return errors.New("a\xff") }))
}
