package bindings

import (
	"github.com/taichi-go/taichi_go/bindings/schema"
	"github.com/taichi-go/taichi_go/llvmjit/cache"
	"github.com/taichi-go/taichi_go/llvmjit/codegen"
)

// Callback returns the address of a C function with the program's signature, given a codegen.Launcher. The function
// lasts as long as the process.
func (p *Program) Callback(backend *Backend, message string) (address uint64, err error) {
	defer guard(&err)
	var launcher codegen.Launcher
	if err := schema.Unpack(message, &launcher); err != nil {
		return 0, asInternal(err)
	}
	modules := []codegen.Module{codegen.Callback(p.kernel, launcher)}
	code, err := backend.compiler.Load(modules, backend.compiler.Host(), cache.Cache{})
	if err != nil {
		return 0, asInternal(err)
	}
	return code.Entries[0], nil
}
