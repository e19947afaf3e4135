// Package system is the one layer through which the runtime and the JIT reach the operating system and the
// processor: threads, waiting, clocks, memory, libraries, floating-point flags and stack bounds.
//
// It is C, declared in system.h and processor.h, so that the runtime links without Go. A Go package whose C uses it
// imports this one.
package system

/*
#cgo linux LDFLAGS: -ldl -pthread
#include "system.h"
*/
import "C"

import "math"

// Unlimited is the Room of a process that has no limit.
const Unlimited = math.MaxInt64

// Room returns how many more bytes the limits of the process let it map and write.
func Room() int64 { return int64(C.ti_room().writable) }
