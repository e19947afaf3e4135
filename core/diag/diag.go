// Package diag describes mistakes in a user's program as data: a class, a message and a place in the source.
// Python quotes the source and raises the exception.
package diag

import (
	"fmt"

	"github.com/taichi-go/taichi_go/core/ir"
)

// Class names the Python exception that an Error becomes.
type Class string

// The classes of error.
const (
	Compilation Class = "TaichiCompilationError"
	Syntax      Class = "TaichiSyntaxError"
	Name        Class = "TaichiNameError"
	Type        Class = "TaichiTypeError"
	Index       Class = "TaichiIndexError"
)

// Error is a mistake in the user's program.
type Error struct {
	Class   Class
	Message string
	Site    *ir.Site
	// Cause is set instead of Class and Message when the user's own Python code raised.
	Cause error
}

func (e *Error) Error() string {
	text := fmt.Sprintf("%s: %s", e.Class, e.Message)
	if e.Cause != nil {
		text = e.Cause.Error()
	}
	if e.Site == nil {
		return text
	}
	return fmt.Sprintf("%s:%d: %s", e.Site.File, e.Site.Line, text)
}

func (e *Error) Unwrap() error { return e.Cause }

// Count writes a number of things, such as "1 index" or "2 indices".
func Count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}
