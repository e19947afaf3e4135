package llvm

/*
#include <stdlib.h>
#include "shim.h"
*/
import "C"

import "unsafe"

// JIT loads object files into this process. Their code may call libc and libm.
type JIT struct {
	handle unsafe.Pointer
}

// Linked is one loaded object file.
type Linked struct {
	Address uint64 // of the symbol that Link was asked for
	tracker unsafe.Pointer
}

// NewJIT starts a JIT, which lasts as long as the process.
func (l *Library) NewJIT() (*JIT, error) {
	var handle unsafe.Pointer
	if err := takeError(C.shim_new_jit(&handle)); err != nil {
		return nil, err
	}
	return &JIT{handle}, nil
}

// Link loads an object file that defines symbol, which nothing else that is loaded may define.
func (j *JIT) Link(object []byte, symbol string) (Linked, error) {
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

// Unlink unmaps an object's code, which nothing may be running.
func (j *JIT) Unlink(code Linked) error {
	return takeError(C.shim_unlink(j.handle, code.tracker))
}
