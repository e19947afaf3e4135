package codegen

import (
	ll "github.com/llir/llvm/ir"
	"github.com/llir/llvm/ir/enum"
	lltypes "github.com/llir/llvm/ir/types"
	"github.com/llir/llvm/ir/value"

	"github.com/taichi-go/taichi_go/llvmjit/rt"
)

// uncheckedStack is how much stack a module may take on trust. The runtime keeps more than that in reserve.
const uncheckedStack = 16 << 10

// guardStack puts a test of the room on the stack in front of a module's entry, if the module needs much. Each call
// of a real function makes the same test, for as much again.
func (m *module) guardStack() {
	bytes := int64(0)
	for _, definition := range m.Funcs {
		for _, b := range definition.Blocks[:min(1, len(definition.Blocks))] {
			for _, in := range b.Insts {
				if alloca, ok := in.(*ll.InstAlloca); ok && lltypes.IsArray(alloca.ElemType) {
					bytes += int64(alloca.ElemType.(*lltypes.ArrayType).Len)
				}
			}
		}
	}
	m.stackBytes.text = int64Value(bytes).Ident()
	if bytes <= uncheckedStack {
		return
	}
	body := m.Funcs[0]
	body.SetName("body")
	body.Linkage = enum.LinkageInternal
	f := m.define(EntryName, lltypes.I32, pointer, lltypes.I64, lltypes.I64)
	f.requireStack(stackReport)
	var args []value.Value
	for _, param := range f.definition.Params {
		args = append(args, param)
	}
	f.block.NewRet(f.block.NewCall(body, args...))
}

func (f *function) requireStack(report int) {
	here := f.scratch(1)
	room := f.block.NewICmp(enum.IPredUGT, here, f.advance(f.workerField(pointer, rt.WorkerStackLimit), &f.stackBytes))
	f.unless(room, func() { f.callRuntime(rt.WorkerFail, int32Value(int64(report)), int32Value(0), here) })
}
