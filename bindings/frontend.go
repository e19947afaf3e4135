package bindings

import (
	"errors"
	"sync"

	"github.com/taichi-go/taichi_go/bindings/hostcall"
	"github.com/taichi-go/taichi_go/core/transform/wire"
)

// compiling holds the *wire.Session of each kernel that is being transformed, by the address of its Python state.
var compiling sync.Map

// Transform turns a kernel into IR. All else passes in messages: see package wire.
// The arguments are the address of _native's exchange function, and of the state to pass to it.
func Transform(exchange, state uint64) (program *Program, err error) {
	defer guard(&err)
	session := wire.NewSession(func(request []byte) []byte {
		return hostcall.Exchange(uintptr(exchange), uintptr(state), request)
	})
	compiling.Store(state, session)
	defer compiling.Delete(state)
	kernel, err := session.Transform()
	if err != nil {
		return nil, err
	}
	return newProgram(kernel), nil
}

// Apply makes a call in the kernel that Transform is working on further up this thread's stack.
func Apply(state uint64) (err error) {
	defer guard(&err)
	session, found := compiling.Load(state)
	if !found {
		return errors.New("no kernel is being compiled")
	}
	return session.(*wire.Session).Apply()
}
