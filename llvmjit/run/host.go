package run

// #include "host.h"
import "C"

import (
	"context"
	"errors"
	"runtime"
	"runtime/cgo"
	"unsafe"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/launch"
	"github.com/taichi-go/taichi_go/core/types"
	"github.com/taichi-go/taichi_go/llvmjit"
	_ "github.com/taichi-go/taichi_go/llvmjit/rt" // links its C
)

// ErrNoMemory ends a launch whose tapes or prints have run out of memory.
var ErrNoMemory = errors.New("the kernel ran out of memory")

// SetEagerThreads makes every loop use every thread, so that small tests meet races. No launch may be under way.
func SetEagerThreads(on bool) { C.ti_set_eager_threads(C.bool(on)) }

// executable is one variant of a kernel, ready to run.
type executable struct {
	code       *llvmjit.Code
	loops      []C.TiLoop
	footprints []C.TiFootprint
}

func newExecutable(code *llvmjit.Code, footprints []launch.Footprint) *executable {
	e := &executable{code: code, loops: make([]C.TiLoop, len(code.Entries)-1)}
	for k, entry := range code.Entries[1:] {
		*(*uint64)(unsafe.Pointer(&e.loops[k].code)) = entry
	}
	for _, f := range footprints {
		e.footprints = append(e.footprints, C.TiFootprint{
			slot: C.int64_t(f.Slot), bytes: C.int64_t(f.Bytes), atomic: C.int64_t(ir.Bool(f.Atomic).Bits), rank: C.int64_t(f.Rank),
			element_shape: [...]C.int64_t{C.int64_t(f.ElementShape[0]), C.int64_t(f.ElementShape[1])},
		})
	}
	return e
}

// call is the Go side of a launch in progress.
type call struct {
	*executable
	ctx     context.Context
	outcome Outcome
}

func pinned[T any](pins *runtime.Pinner, items []T) *T {
	if len(items) == 0 {
		return nil
	}
	pins.Pin(&items[0])
	return &items[0]
}

func (e *executable) run(ctx context.Context, slots []uint64, threads int) (Outcome, error) {
	if err := ctx.Err(); err != nil {
		return Outcome{}, err
	}
	c, warned := &call{executable: e, ctx: ctx}, make([]C.uint8_t, len(e.code.Reports))
	handle := cgo.NewHandle(c)
	defer handle.Delete()
	var pins runtime.Pinner
	defer pins.Unpin()
	request := &C.GoLaunch{handle: C.uintptr_t(handle), launch: C.TiLaunch{
		loops: pinned(&pins, e.loops), slots: (*C.uint64_t)(pinned(&pins, slots)), warned: pinned(&pins, warned),
		footprints: pinned(&pins, e.footprints), footprint_count: C.int32_t(len(e.footprints)), threads: C.int32_t(threads),
	}}
	status := C.go_launch(request, C.uintptr_t(e.code.Entries[0]))

	for number, report := range e.code.Reports {
		if warned[number] != 0 || report.Kind == ir.Warning {
			c.outcome.Warnings = append(c.outcome.Warnings, e.message(number, nil))
		}
	}
	switch status {
	case C.TI_OK:
		return c.outcome, nil
	case C.TI_FAILED:
		return c.outcome, e.message(int(request.launch.report), request.launch.values[:])
	case C.TI_INTERRUPTED:
		return c.outcome, ctx.Err()
	}
	return c.outcome, ErrNoMemory
}

func (e *executable) message(number int, words []C.uint64_t) Message {
	report := e.code.Reports[number]
	message := Message{Kind: report.Kind, Site: report.Site, Parts: report.Parts}
	for _, part := range report.Parts {
		if next := len(message.Values); part.Type != types.Void && next < len(words) {
			message.Values = append(message.Values, fromSlot(part.Type, uint64(words[next])))
		}
	}
	return message
}

//export serveLaunch
func serveLaunch(handle C.uintptr_t, prints *C.uint64_t, count C.size_t) C.int {
	c := cgo.Handle(handle).Value().(*call)
	for words := unsafe.Slice(prints, count); len(words) > 0; words = words[2+words[1]:] {
		c.outcome.Prints = append(c.outcome.Prints, c.message(int(words[0]), words[2:2+words[1]]))
	}
	if c.ctx.Err() != nil {
		return 1
	}
	return 0
}
