// Package bindings is the one package that gopy exports to Python, as taichi_go._core. It holds no compiler logic.
//
// Every exported function starts with `defer guard(&err)`, since a panic that reaches gopy kills the interpreter.
// Signatures keep to numbers, strings and pointers to this package's structs; richer data crosses as a message, which
// is a record of package schema.
package bindings

import (
	"runtime"

	"github.com/taichi-go/taichi_go/llvmjit"
)

// GoVersion names the Go release that built the compiler. Calling it also waits until the Go runtime has started.
func GoVersion() string {
	return runtime.Version()
}

// FitThreads has Go use no more threads than the address space has room for.
func FitThreads() (err error) {
	defer guard(&err)
	llvmjit.FitThreads()
	return nil
}
