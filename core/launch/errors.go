package launch

import "fmt"

// The Python exceptions that a bad launch raises.
const (
	wrongType  = "TaichiRuntimeTypeError"
	wrongArray = "ValueError"
	wrongUse   = "TaichiRuntimeError"
)

// Error is a mistake in the arguments of a launch.
type Error struct {
	Class   string
	Message string
}

func (e *Error) Error() string { return e.Message }

// ExceptionClass names the Python exception to raise.
func (e *Error) ExceptionClass() string { return e.Class }

func fail(class, format string, arguments ...any) error {
	return &Error{class, fmt.Sprintf(format, arguments...)}
}

// failArg reports a fault of one argument; the format continues the sentence that names it.
func (c *Context) failArg(class, name, format string, arguments ...any) error {
	return fail(class, "Argument `%s` of kernel `%s` %s", name, c.signature.Kernel, fmt.Sprintf(format, arguments...))
}
