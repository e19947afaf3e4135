package codegen

import (
	"fmt"

	lltypes "github.com/llir/llvm/ir/types"
	"github.com/llir/llvm/ir/value"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
	"github.com/taichi-go/taichi_go/llvmjit/rt"
)

func (f *function) emitInstrs(instrs []*ir.Instr) {
	for k := range instrs {
		f.emitAt(instrs, k)
	}
}

// emitAt emits one instruction of a list, or the group that it starts.
func (f *function) emitAt(instrs []*ir.Instr, k int) {
	switch in := instrs[k]; {
	case in.Flags&ir.PerRow != 0 && f.has(in):
	case in.Op.Pure():
		f.values[in] = f.emitPure(in)
	case in.Op == ir.Claim:
		f.emitClaim(in)
	case in.Op == ir.Swap:
		f.emitSwap(in)
	case in.Access() != nil:
		f.emitAccess(ir.GroupAt(instrs, k))
	case in.Op == ir.Task:
		f.startTask(f.tasks[in])
	case len(in.Blocks) > 0:
		f.emitConstruct(in)
	case in.Var() != nil:
		f.emitVariable(in)
	default:
		f.emitStatement(in)
	}
}

func (f *function) emitStatement(in *ir.Instr) {
	switch in.Op {
	case ir.Break, ir.Continue:
		f.emitJump(in)
	case ir.Return:
		f.emitReturn(in)
	case ir.Across:
		if f.values[in] = f.get(in.Args[0]); f.values[in].isVector() {
			f.values[in] = f.across(in.Update(), f.values[in])
		}
	case ir.Every:
		holds := f.every(in.Args[0])
		if in.Flags&ir.Whole != 0 {
			holds = f.both(holds, f.allOn(f.mask))
		}
		f.values[in] = uniform(types.U1, holds)
	case ir.Print:
		f.emitPrint(in)
	case ir.Touch:
		f.emitTouch(in)
	case ir.Assert:
		failing := f.intOp(ir.Not, f.get(in.Args[0]))
		if f.group != nil && (failing.isVector() || len(in.Args) > 1) {
			failing = f.whereAlso(failing)
		}
		f.unless(f.isZero(f.any(failing)), func() { f.report(rt.WorkerFail, in, failing, f.getAll(in.Args[1:])) })
	case ir.Warn:
		failing := f.intOp(ir.And, f.active(), f.intOp(ir.Not, f.get(in.Args[0])))
		f.unless(f.isZero(f.any(failing)), func() { f.warn(integer(types.I64, int64(f.reports.of[in]))) })
	case ir.Call:
		f.emitCall(in)
	case ir.Append, ir.Deactivate, ir.Roster:
		f.emitSparseCall(in)
	case ir.Result:
		f.values[in] = uniform(in.Type, f.load(scalarType(in.Type), f.at(f.get(in.Args[0]).v, 8*int64(in.Bits))))
	default:
		panic(fmt.Sprintf("no code for %s", in.Op))
	}
}

// report hands an instruction's report and its values to the runtime, once for each lane that is on.
func (f *function) report(callee int64, in *ir.Instr, on lanes, values []lanes) {
	send := func(values []lanes) lanes {
		callee, args := callee, []value.Value{}
		if in.Flags&ir.Held != 0 {
			fails := f.cast(constantOf(ir.Bool(in.Op == ir.Assert)), types.I32)
			callee, args, values = rt.WorkerHold, []value.Value{f.cast(values[0], types.I32).v, fails.v}, values[1:]
		}
		memory := f.scratch(8 * int64(len(values)))
		for k, x := range values {
			f.store(f.toSlot(x), f.at(memory, 8*int64(k)))
		}
		f.callRuntime(callee, append(args, int32Value(int64(f.reports.of[in])), int32Value(int64(len(values))), memory)...)
		return lanes{}
	}
	if in.Flags&ir.Held != 0 && f.group == nil {
		values = append([]lanes{f.turn}, values...)
	} else if in.Flags&ir.Held != 0 {
		values = append([]lanes{laneNumbers()}, values...)
	}
	if f.group == nil || in.Op != ir.Print && len(values) == 0 {
		send(values)
	} else {
		f.collect(types.Void, on, values, send)
	}
}

func (f *function) emitReturn(in *ir.Instr) {
	for k, result := range f.getAll(in.Args) {
		if f.results != nil {
			f.store(result.v, f.at(f.results, 8*int64(k)))
		} else {
			f.store(f.toSlot(result), f.at(f.workerField(pointer, rt.WorkerSlots), 8*int64(f.kernel.Results[k].Slot)))
		}
	}
	f.finish()
	f.block = f.newBlock()
}

func (f *function) emitCall(in *ir.Instr) {
	results := f.scratch(8 * int64(len(in.Callee().Results)))
	for k := range in.Callee().Results {
		f.store(int64Value(0), f.at(results, 8*int64(k)))
	}
	f.requireStack(f.reports.of[in])
	args := append([]value.Value{f.worker, results}, rawValues(f.getAll(in.Args))...)
	f.abortUnless(f.block.NewCall(f.realFunction(in.Callee()), args...))
	f.values[in] = uniform(types.Void, results)
}

func (f *function) emitVariable(in *ir.Instr) {
	v := in.Var()
	t, copies := scalarType(v.Type), 1
	if v.Varying && f.turn.v == nil {
		t, copies = f.vectorType(v.Type), f.width
	}
	switch {
	case in.Op == ir.Declare && v.Sized:
		f.declareSized(v, copies, f.get(in.Args[0]))
	case in.Op == ir.Declare && v.Len == ir.Growing:
		f.declareGrowing(v, copies)
	case in.Op == ir.Declare && v.InMemory:
		bytes := int64(v.Len * copies * v.Type.Size())
		f.vars[v] = f.storageFor(v, func() value.Value { return f.scratch(bytes) })
		f.callNamed("llvm.memset.p0.i64", lltypes.Void, f.vars[v], zeroOf(lltypes.I8), int64Value(bytes), zeroOf(lltypes.I1))
	case in.Op == ir.Declare && v.Handed:
		f.vars[v] = f.storageFor(v, func() value.Value { return f.scratch(int64(copies * storedAs(v.Type).Size())) })
	case in.Op == ir.Declare:
		f.vars[v] = f.storageFor(v, func() value.Value { return f.alloca(t) })
		f.store(zeroOf(t), f.vars[v])
	case in.Op == ir.Load:
		f.values[in] = lanes{f.load(t, f.vars[v]), v.Type, in.Shape}
	case copies == 1:
		f.store(f.get(in.Value()).v, f.vars[v])
	case v.Handed:
		f.store(f.spread(f.cast(f.get(in.Value()), storedAs(v.Type))).v, f.vars[v])
	default:
		x := f.spread(f.get(in.Value()))
		if in.Flags&ir.Blended != 0 && f.mask.on.v != nil {
			x = f.pick(f.mask.on, x, x.with(f.load(t, f.vars[v])))
		}
		f.store(x.v, f.vars[v])
	}
}
