package bindings

import (
	"errors"
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/taichi-go/taichi_go/bindings/schema"
	"github.com/taichi-go/taichi_go/core/diag"
)

// asInternal marks an error that no program should be able to cause, unless it is meant for the user.
func asInternal(err error) error {
	if _, isForUser := errors.AsType[*diag.Error](err); err == nil || isForUser {
		return err
	}
	return diag.Internal(err.Error())
}

// guard is deferred by every exported function. It turns a panic into an error, and any error into one whose text is
// a diag.Error as a message, since the text is all that gopy passes on.
func guard(err *error) {
	if cause := recover(); cause != nil {
		*err = diag.Internal(fmt.Sprint("panic: ", cause), string(debug.Stack()))
	}
	if *err == nil {
		return
	}
	record := diag.Error{Class: diag.Other, Message: (*err).Error()}
	if known, ok := errors.AsType[*diag.Error](*err); ok {
		record = *known
	}
	// Python could not read the message otherwise.
	record.Message = strings.ToValidUTF8(record.Message, "?")
	for i, note := range record.Notes {
		record.Notes[i] = strings.ToValidUTF8(note, "?")
	}
	*err = errors.New(schema.Pack(record))
}
