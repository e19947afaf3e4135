package codegen

import (
	"github.com/llir/llvm/ir/enum"
	lltypes "github.com/llir/llvm/ir/types"
	"github.com/llir/llvm/ir/value"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
	"github.com/taichi-go/taichi_go/llvmjit/rt"
)

// growingArray is a local array of length ir.Growing. The worker owns its memory, so that a launch that ends early
// leaks nothing, and the function keeps a TiExtent of it.
type growingArray struct {
	extent     value.Value
	number     int64
	entryBytes int64
}

func (f *function) declareGrowing(v *ir.Var, copies int) {
	if _, declared := f.growing[v]; declared {
		return // in another copy of the same code
	}
	// The calling thread runs tasks too, while the serial code still needs its own arrays.
	number := 2 * int64(len(f.growing))
	if f.task != nil {
		number++
	}
	extent := f.scratch(rt.ExtentSize)
	f.inPrologue(func() value.Value {
		f.store(zeroOf(pointer), f.at(extent, rt.ExtentMemory))
		f.store(int64Value(0), f.at(extent, rt.ExtentBytes))
		return nil
	})
	f.growing[v] = growingArray{extent, number, int64(copies * v.Type.Size())}
}

// declareSized zeroes as much of an array as the lane that wants most of it needs.
func (f *function) declareSized(v *ir.Var, copies int, length lanes) {
	f.declareGrowing(v, copies)
	bytes := f.makeRoom(f.growing[v], length)
	f.vars[v] = f.load(pointer, f.at(f.growing[v].extent, rt.ExtentMemory))
	f.callNamed("llvm.memset.p0.i64", lltypes.Void, f.vars[v], zeroOf(lltypes.I8), bytes, zeroOf(lltypes.I1))
}

// growingBase returns where an access's array starts, once a store has made room for itself.
func (f *function) growingBase(in *ir.Instr) value.Value {
	array := f.growing[in.Var()]
	if in.Op == ir.Write {
		f.makeRoom(array, f.get(in.Args[0]))
	}
	return f.load(pointer, f.at(array.extent, rt.ExtentMemory))
}

// makeRoom lets an array reach each lane's index, and returns the bytes that this takes.
func (f *function) makeRoom(array growingArray, index lanes) value.Value {
	if !allUniform(index) {
		index = f.across(ir.Max, f.pick(f.active(), f.spread(index), integer(types.I32, 0)))
	}
	entries := f.block.NewAdd(f.block.NewZExt(index.v, lltypes.I64), int64Value(1))
	bytes := f.block.NewMul(entries, int64Value(array.entryBytes))
	fits := f.block.NewICmp(enum.IPredULE, bytes, f.load(lltypes.I64, f.at(array.extent, rt.ExtentBytes)))
	f.unless(fits, func() { f.callRuntime(rt.WorkerGrow, int64Value(array.number), bytes, array.extent) })
	return bytes
}
