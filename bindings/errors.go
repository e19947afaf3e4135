package bindings

import (
	"errors"
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/taichi-go/taichi_go/core/ir"
)

// classified is an error that names its Python exception: a builtin or a class of taichi_go._errors.
// Any other error is a RuntimeError.
type classified interface {
	ExceptionClass() string
}

// exception is an error with a class, for failures that arise in this package.
type exception struct {
	class, message string
}

func (e exception) Error() string          { return e.message }
func (e exception) ExceptionClass() string { return e.class }

// internalError reports a fault of the compiler's own.
func internalError(detail string) error {
	return exception{"RuntimeError", "Internal error in taichi_go. This is a bug in the compiler, not in your program: " +
		"please report it with the kernel and this message.\n" + detail}
}

// asInternal marks an error that no program should be able to cause, unless it names its own class.
func asInternal(err error) error {
	if known := classified(nil); err == nil || errors.As(err, &known) {
		return err
	}
	return internalError(err.Error())
}

// located is an error about a place in the user's source, which Python will show.
type located struct {
	error
	site *ir.Site
}

// guard is deferred by every exported function. It turns a panic into an error, and puts the class and the site
// in front of the message, which is all that gopy passes on; taichi_go._extension splits them again.
func guard(err *error) {
	if cause := recover(); cause != nil {
		*err = internalError(fmt.Sprintf("panic: %v\n%s", cause, debug.Stack()))
	}
	if *err == nil {
		return
	}
	class := "RuntimeError"
	if known := classified(nil); errors.As(*err, &known) {
		class = known.ExceptionClass()
	}
	site := "null"
	if mistake, ok := errors.AsType[located](*err); ok {
		site, _ = marshal(mistake.site)
	}
	message := strings.ReplaceAll(strings.ToValidUTF8((*err).Error(), "?"), "\x00", "?")
	*err = errors.New(class + "\x1f" + site + "\x1f" + message)
}
