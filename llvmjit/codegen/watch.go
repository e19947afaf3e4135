package codegen

import (
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
	"github.com/taichi-go/taichi_go/llvmjit/rt"
)

// emitTouch emits a Touch, which never runs in lanes.
func (f *function) emitTouch(in *ir.Instr) {
	results := f.scratch(16)
	f.callRuntime(rt.WorkerTouch, append(rawValues(f.getAll(in.Args)), results)...)
	f.values[in] = uniform(types.Void, results)
}

func (f *function) emitPrint(in *ir.Instr) {
	if in.Message().Kind == ir.Lap {
		f.callRuntime(rt.WorkerLap, int32Value(int64(f.reports.of[in])))
	} else {
		f.report(rt.WorkerPrint, in, f.active(), f.getAll(in.Args))
	}
}
