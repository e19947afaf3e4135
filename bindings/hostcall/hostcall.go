// Package hostcall calls from Go into Python through a plain C function pointer.
//
// gopy's own callbacks swallow exceptions and cannot return strings. The C side is bindings/cpython/host.c.
package hostcall

/*
#include <stddef.h>
#include <stdint.h>

#include "../../llvmjit/system/system.h"

typedef struct { const char *bytes; size_t size; } message;

static message exchange(uintptr_t function, uintptr_t state, const char *bytes, size_t size) {
	message request = {bytes, size};
	return ((message (*)(void *, message))function)((void *)state, request);
}

typedef struct { uintptr_t function, state; message request, reply; } errand;

static void run_errand(void *argument) {
	errand *e = argument;
	e->reply = exchange(e->function, e->state, e->request.bytes, e->request.size);
}

static message exchange_on_new_thread(uintptr_t function, uintptr_t state, const char *bytes, size_t size, size_t stack_bytes) {
	errand e = {function, state, {bytes, size}, {NULL, 0}};
	ti_thread_run(run_errand, &e, stack_bytes);
	return e.reply;
}
*/
import "C"

import (
	"unsafe"

	_ "github.com/taichi-go/taichi_go/llvmjit/system" // links its C
)

// Exchange sends a request, which is not empty, and returns the reply, or nil if Python raised.
// The reply is Python's memory, and lasts until the next exchange with the same state.
func Exchange(function, state uintptr, request []byte) []byte {
	return bytesOf(C.exchange(C.uintptr_t(function), C.uintptr_t(state), (*C.char)(unsafe.Pointer(&request[0])), C.size_t(len(request))))
}

// ExchangeOnNewThread is like Exchange, on a thread that has a stack of that size and runs no signal handlers.
func ExchangeOnNewThread(function, state uintptr, request []byte, stackBytes int) []byte {
	start, size := (*C.char)(unsafe.Pointer(&request[0])), C.size_t(len(request))
	return bytesOf(C.exchange_on_new_thread(C.uintptr_t(function), C.uintptr_t(state), start, size, C.size_t(stackBytes)))
}

func bytesOf(reply C.message) []byte {
	if reply.bytes == nil {
		return nil
	}
	return unsafe.Slice((*byte)(unsafe.Pointer(reply.bytes)), reply.size)
}
