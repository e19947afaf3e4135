package bindings

import "github.com/taichi-go/taichi_go/core/ir"

// Program is one instance of a kernel, as the transformer leaves it.
type Program struct {
	kernel *ir.Kernel
}

func newProgram(kernel *ir.Kernel) *Program {
	return &Program{kernel: kernel}
}
