// Package system is the one layer through which the runtime and the JIT reach the operating system and the
// processor: threads, waiting, clocks, memory, libraries, floating-point flags, stack bounds and who may write a file.
//
// It is C, declared in system.h and processor.h, so that the runtime links without Go. A Go package whose C uses it
// imports this one.
package system

/*
#cgo linux LDFLAGS: -ldl -pthread
#cgo windows LDFLAGS: -lsynchronization
#include "system.h"
*/
import "C"

import (
	"fmt"
	"math"
	"unsafe"
)

// Unlimited is the Room of a process that has no limit.
const Unlimited = math.MaxInt64

// Room returns how many more bytes the limits of the process let it map and write.
func Room() int64 { return int64(C.ti_room().writable) }

// Allocate returns zero bytes outside Go's heap, which take memory only where they are touched.
func Allocate(bytes int64) ([]byte, error) {
	start := C.ti_memory_reserve(C.size_t(bytes))
	if start != nil {
		if C.ti_memory_commit(start, C.size_t(bytes)) {
			return unsafe.Slice((*byte)(start), bytes), nil
		}
		C.ti_memory_release(start, C.size_t(bytes))
	}
	return nil, fmt.Errorf("the system has no room for %d bytes", bytes)
}

// Free gives back what Allocate returned.
func Free(memory []byte) { C.ti_memory_release(unsafe.Pointer(&memory[0]), C.size_t(len(memory))) }
