// Package diag has the one type of error that reaches the user: a kind, a message, a place in the source and notes.
// Python quotes the source and raises the exception.
package diag

import (
	"fmt"

	"github.com/taichi-go/taichi_go/core/ir"
)

// Class is the kind of an Error, named for the Python exception that it becomes: a builtin, or one of taichi_go's.
type Class string

// The classes of a mistake in a kernel's source.
const (
	Compilation Class = "TaichiCompilationError"
	Syntax      Class = "TaichiSyntaxError"
	Name        Class = "TaichiNameError"
	Type        Class = "TaichiTypeError"
	Index       Class = "TaichiIndexError"
)

// The classes of a mistake in a launch's arguments.
const (
	ArgumentType   Class = "TaichiRuntimeTypeError"
	ArgumentValue  Class = "ValueError"
	ArgumentNumber Class = "IndexError"
)

// The classes of what else can go wrong, in a running kernel too.
const (
	Runtime      Class = "TaichiRuntimeError"
	Assertion    Class = "TaichiAssertionError"
	ZeroDivision Class = "ZeroDivisionError"
	NotANumber   Class = "FloatingPointError"
	Recursion    Class = "RecursionError"
	Memory       Class = "MemoryError"
	// Other is for a fault that is not the program's: one of the machine, or of the compiler itself.
	Other Class = "RuntimeError"
)

// Classes lists every Class.
var Classes = []Class{
	Compilation, Syntax, Name, Type, Index, ArgumentType, ArgumentValue, ArgumentNumber,
	Runtime, Assertion, ZeroDivision, NotANumber, Recursion, Memory, Other,
}

// ClassOf returns the class of the error with which a report of this kind ends a launch.
func ClassOf(kind ir.MessageKind) Class {
	switch kind {
	case ir.Assertion:
		return Assertion
	case ir.BadValue:
		return ArgumentValue
	case ir.ZeroDivision:
		return ZeroDivision
	case ir.NotANumber:
		return NotANumber
	case ir.Recursion:
		return Recursion
	case ir.OutOfMemory:
		return Memory
	}
	return Runtime
}

// Error is something that the user must be told.
type Error struct {
	Class   Class    `json:"kind"`
	Message string   `json:"message"`
	Site    *ir.Site `json:"site"`  // nil if it is about no line of a kernel
	Notes   []string `json:"notes"` // advice and details, shown below the message

	// Cause is set instead of Class and Message when the user's own Python code raised.
	Cause error `json:"-"`
	// Raised is the number under which Python keeps that exception.
	Raised *int `json:"raised"`
}

// Errorf returns an error without a site.
func Errorf(class Class, format string, arguments ...any) *Error {
	return &Error{Class: class, Message: fmt.Sprintf(format, arguments...)}
}

// Internal reports a fault of the compiler's own.
func Internal(details ...string) *Error {
	return Errorf(Other, "Internal error in taichi_go. This is a bug in the compiler, not in your program: "+
		"please report it with the kernel and this message.").Note(details...)
}

// Note adds notes to the error, and returns it.
func (e *Error) Note(notes ...string) *Error {
	e.Notes = append(e.Notes, notes...)
	return e
}

func (e *Error) Error() string {
	text := fmt.Sprintf("%s: %s", e.Class, e.Message)
	if e.Cause != nil {
		text = e.Cause.Error()
	}
	for _, note := range e.Notes {
		text += "\n" + note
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

// At returns the error for a fault that a pass finds in the user's program.
func At(site *ir.Site, message string) error {
	return &Error{Class: Runtime, Message: message, Site: site}
}
