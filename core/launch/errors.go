package launch

import (
	"fmt"

	"github.com/taichi-go/taichi_go/core/diag"
)

// failArg reports a fault of one argument; the format continues the sentence that names it.
func (c *Context) failArg(class diag.Class, name, format string, arguments ...any) *diag.Error {
	return diag.Errorf(class, "Argument `%s` of kernel `%s` %s", name, c.signature.Kernel, fmt.Sprintf(format, arguments...))
}
