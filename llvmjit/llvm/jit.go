package llvm

/*
#include <stdlib.h>
#include "shim.h"
*/
import "C"

import "unsafe"

// Builtin is a routine that LLVM's code may call and the C library lacks.
type Builtin struct {
	Name    string `json:"name"`
	Address uint64 `json:"address"`
}

// Builtins lists them.
func Builtins() (list []Builtin) {
	for _, builtin := range C.shim_builtins {
		list = append(list, Builtin{C.GoString(builtin.name), uint64(uintptr(builtin.address))})
	}
	return list
}

// orc is the JIT of a libLLVM.
type orc struct {
	handle unsafe.Pointer
}

// Linked is one loaded object file.
type Linked struct {
	Address uint64 // of the symbol that Link was asked for
	tracker unsafe.Pointer
}

func (l *sharedLibrary) NewJIT() (JIT, error) {
	var handle unsafe.Pointer
	if err := takeError(C.shim_new_jit(&handle)); err != nil {
		return nil, err
	}
	return &orc{handle}, nil
}

func (j *orc) Link(object []byte, symbol string) (Linked, error) {
	name := C.CString(symbol)
	defer C.free(unsafe.Pointer(name))
	var tracker unsafe.Pointer
	var address C.uint64_t
	data := (*C.char)(unsafe.Pointer(unsafe.SliceData(object)))
	if err := takeError(C.shim_link(j.handle, data, C.size_t(len(object)), name, &tracker, &address)); err != nil {
		return Linked{}, err
	}
	return Linked{uint64(address), tracker}, nil
}

func (j *orc) Unlink(code Linked) error {
	return takeError(C.shim_unlink(j.handle, code.tracker))
}
