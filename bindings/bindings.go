// Package bindings is the one package that gopy exports to Python, as taichi_go._core. It holds no compiler logic.
//
// Every exported function starts with `defer guard(&err)`, since a panic that reaches gopy kills the interpreter.
// Signatures keep to numbers, strings and pointers to this package's structs; richer data crosses as JSON.
package bindings

import "runtime"

// GoVersion names the Go release that built the compiler. Calling it also waits until the Go runtime has started.
func GoVersion() string {
	return runtime.Version()
}
