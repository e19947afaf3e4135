// Package hostcall calls from Go into Python through a plain C function pointer, on the calling thread.
//
// gopy's own callbacks swallow exceptions and cannot return strings. The C side is bindings/cpython/host.c.
package hostcall

/*
#include <stddef.h>
#include <stdint.h>

typedef struct { const char *bytes; size_t size; } message;

static message exchange(uintptr_t function, uintptr_t state, const char *bytes, size_t size) {
	message request = {bytes, size};
	return ((message (*)(void *, message))function)((void *)state, request);
}
*/
import "C"

import "unsafe"

// Exchange sends a request, which is not empty, and returns the reply, or nil if Python raised.
// The reply is Python's memory, and lasts until the next exchange with the same state.
func Exchange(function, state uintptr, request []byte) []byte {
	reply := C.exchange(C.uintptr_t(function), C.uintptr_t(state), (*C.char)(unsafe.Pointer(&request[0])), C.size_t(len(request)))
	if reply.bytes == nil {
		return nil
	}
	return unsafe.Slice((*byte)(unsafe.Pointer(reply.bytes)), reply.size)
}
