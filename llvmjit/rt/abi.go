// Package rt is the run-time support of compiled kernels: the thread pool, interruption, printing and private
// copies for scatters. It is C, because it runs on threads that must never enter Go, and reaches the system only
// through package system. A host enters it through runtime.h. This file gives the code generator the layout of the
// structures that it shares with that C.
package rt

// #cgo CFLAGS: -std=gnu11 -Wall
// #include "abi.h"
import "C"

import (
	"unsafe"

	_ "github.com/taichi-go/taichi_go/llvmjit/system" // links its C
)

var (
	worker C.TiWorker
	task   C.TiTask
	target C.TiTarget
	extent C.TiExtent
	level  C.TiLevel
)

const services = int64(unsafe.Offsetof(worker.services))

// Offsets into a TiWorker.
const (
	WorkerAttention  = int64(unsafe.Offsetof(worker.attention))
	WorkerWarning    = int64(unsafe.Offsetof(worker.warning))
	WorkerScrap      = int64(unsafe.Offsetof(worker.scrap))
	WorkerAlone      = int64(unsafe.Offsetof(worker.alone))
	WorkerContended  = int64(unsafe.Offsetof(worker.contended))
	WorkerSlots      = int64(unsafe.Offsetof(worker.slots))
	WorkerWarned     = int64(unsafe.Offsetof(worker.warned))
	WorkerStackLimit = int64(unsafe.Offsetof(worker.stack_limit))
	WorkerHeld       = int64(unsafe.Offsetof(worker.held))
	WorkerPoll       = services + int64(unsafe.Offsetof(worker.services.poll))
	WorkerPrint      = services + int64(unsafe.Offsetof(worker.services.print))
	WorkerFail       = services + int64(unsafe.Offsetof(worker.services.fail))
	WorkerHold       = services + int64(unsafe.Offsetof(worker.services.hold))
	WorkerRelease    = services + int64(unsafe.Offsetof(worker.services.release))
	WorkerRunTask    = services + int64(unsafe.Offsetof(worker.services.run_task))
	WorkerGrow       = services + int64(unsafe.Offsetof(worker.services.grow))
	WorkerClaim      = services + int64(unsafe.Offsetof(worker.services.claim))
	WorkerAppend     = services + int64(unsafe.Offsetof(worker.services.append))
	WorkerDeactivate = services + int64(unsafe.Offsetof(worker.services.deactivate))
	WorkerListCells  = services + int64(unsafe.Offsetof(worker.services.list_cells))
	WorkerTouch      = services + int64(unsafe.Offsetof(worker.services.touch))
	WorkerLap        = services + int64(unsafe.Offsetof(worker.services.lap))
	WorkerShift      = int64(unsafe.Offsetof(worker.shift))
	WorkerDirty      = int64(unsafe.Offsetof(worker.dirty))
)

// Offsets into a TiTask and a TiTarget, and their sizes.
const (
	TaskLoop        = int64(unsafe.Offsetof(task.loop))
	TaskUnits       = int64(unsafe.Offsetof(task.units))
	TaskCycles      = int64(unsafe.Offsetof(task.cycles))
	TaskBounded     = int64(unsafe.Offsetof(task.bounded))
	TaskContends    = int64(unsafe.Offsetof(task.contends))
	TaskRun         = int64(unsafe.Offsetof(task.run))
	TaskThreads     = int64(unsafe.Offsetof(task.threads))
	TaskFrame       = int64(unsafe.Offsetof(task.frame))
	TaskTargetCount = int64(unsafe.Offsetof(task.target_count))
	TaskTargets     = int64(unsafe.Offsetof(task.targets))
	TaskSize        = int64(unsafe.Sizeof(task))

	TargetBase    = int64(unsafe.Offsetof(target.base))
	TargetBytes   = int64(unsafe.Offsetof(target.bytes))
	TargetType    = int64(unsafe.Offsetof(target._type))
	TargetTracked = int64(unsafe.Offsetof(target.tracked))
	TargetUsed    = int64(unsafe.Offsetof(target.used))
	TargetSize    = int64(unsafe.Sizeof(target))
)

// Offsets into a TiExtent, and its size.
const (
	ExtentMemory = int64(unsafe.Offsetof(extent.memory))
	ExtentBytes  = int64(unsafe.Offsetof(extent.bytes))
	ExtentSize   = int64(unsafe.Sizeof(extent))
)

// Offsets into a TiArena and a TiLevel, and the size of a level.
const (
	ArenaLevels    = int64(C.sizeof_TiArena)
	LevelUsedBytes = int64(unsafe.Offsetof(level.used_bytes))
	LevelSize      = int64(unsafe.Sizeof(level))
)

// The constants of abi.h.
const (
	Margin       = C.TI_MARGIN
	PoolOverhang = C.TI_POOL_OVERHANG
	MaxTargets   = C.TI_MAX_TARGETS
	BlockShift   = C.TI_BLOCK_SHIFT
	SumI32       = C.TI_SUM_I32
	SumI64       = C.TI_SUM_I64
	SumF32       = C.TI_SUM_F32
	SumF64       = C.TI_SUM_F64
)
