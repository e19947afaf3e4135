package llvmjit

import (
	"embed"
	"sync"

	"github.com/taichi-go/taichi_go/llvmjit/codegen"
	"github.com/taichi-go/taichi_go/llvmjit/llvm"
)

// RuntimeSources is the C that compiled code needs beside it in a program that has no JIT.
//
//go:embed rt/*.c rt/*.h system/*.c system/*.h llvm/builtins.c llvm/shim.h
var RuntimeSources embed.FS

// Objects compiles modules for a linker, side by side. It returns their object files by the symbol that each entry gets.
func (c *Compiler) Objects(modules map[string]codegen.Module, target Target) (map[string][]byte, error) {
	var symbols []string
	var list []codegen.Module
	for symbol, module := range modules {
		symbols, list = append(symbols, symbol), append(list, module)
	}
	var mutex sync.Mutex
	objects := map[string][]byte{}
	return objects, sideBySide(list, func(i int, module codegen.Module) error {
		object, err := c.Library.Compile(job(module, target, symbols[i]), llvm.Form{})
		mutex.Lock()
		defer mutex.Unlock()
		objects[symbols[i]] = object
		return err
	})
}
