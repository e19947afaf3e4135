package codegen

import (
	"github.com/llir/llvm/ir/enum"
	lltypes "github.com/llir/llvm/ir/types"
	"github.com/llir/llvm/ir/value"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
	"github.com/taichi-go/taichi_go/llvmjit/rt"
)

// askArena calls one of the worker's functions for sparse trees, and returns its i32.
func (f *function) askArena(offset int64, storage *ir.Storage, level int64, args ...value.Value) value.Value {
	args = append([]value.Value{f.worker, f.slot(types.Void, storage.Slot), int64Value(level)}, args...)
	signature := lltypes.NewFunc(lltypes.I32)
	for _, arg := range args {
		signature.Params = append(signature.Params, arg.Type())
	}
	return f.block.NewCall(f.load(&lltypes.PointerType{TypeName: pointer.TypeName, ElemType: signature}, f.at(f.worker, offset)), args...)
}

func (f *function) failUnlessZero(status value.Value, in *ir.Instr) {
	f.unless(f.isZero(status), func() {
		f.callRuntime(rt.WorkerFail, int32Value(int64(f.reports.failure[in])), int32Value(0), zeroOf(pointer))
	})
}

// emitClaim reads the gates, and has the runtime activate those that are zero, which is rare.
func (f *function) emitClaim(in *ir.Instr) {
	a := f.describeAccess([]*ir.Instr{in})
	a.op = ir.Read
	once := in.Access().Form == ir.Once
	var found lanes
	if once {
		found = f.accessOnce(a)[0]
	} else {
		found = f.spread(f.accessRegularly(in, a)[0])
	}
	missing := f.compare(ir.Eq, found, integer(found.t, 0))
	if !once {
		missing = f.intOp(ir.And, missing, a.on)
	}
	f.values[in] = f.choose(f.isZero(f.any(missing)), true, func() []lanes { return []lanes{found} }, func() []lanes {
		missing, index, values := f.intOp(ir.And, missing, f.inRange(a)), a.index, f.cast(found, types.I32)
		chosen := missing.v
		if !once {
			chosen, index = f.bitsOf(missing), f.spread(index)
		}
		if !chosen.Type().Equal(lltypes.I64) {
			chosen = f.block.NewZExt(chosen, lltypes.I64)
		}
		indices, results := f.scratch(8*int64(f.width)), f.scratch(4*int64(f.width))
		f.store(f.cast(index, types.I64).v, indices)
		f.store(values.v, results)
		level := int64(in.Access().Gate.Number)
		f.failUnlessZero(f.askArena(rt.WorkerClaim, in.Access().Storage, level, a.base.v, int64Value(a.scale), chosen, indices, results), in)
		return []lanes{f.cast(values.with(f.load(values.v.Type(), results)), found.t)}
	})[0]
}

// emitSparseCall emits an Append, a Deactivate or a Roster. They never run in lanes.
func (f *function) emitSparseCall(in *ir.Instr) {
	storage, level, args := in.Node().Storage, int64(in.Bits), rawValues(f.getAll(in.Args))
	switch in.Op {
	case ir.Append:
		f.values[in] = uniform(types.I32, f.askArena(rt.WorkerAppend, storage, level, args...))
	case ir.Deactivate:
		f.askArena(rt.WorkerDeactivate, storage, level, args...)
	default:
		results := f.scratch(16)
		f.failUnlessZero(f.askArena(rt.WorkerListCells, storage, level, append(args, results)...), in)
		f.values[in] = uniform(types.Void, results)
	}
}

// emitSwap emits a Swap, which never runs in lanes.
func (f *function) emitSwap(in *ir.Instr) {
	a := f.describeAccess([]*ir.Instr{in})
	expected, wanted := f.get(in.Args[len(in.Args)-2]), f.get(in.Value())
	done := func() []lanes { return []lanes{expected} }
	f.values[in] = f.guardOnce(a, func() []lanes {
		address := f.element(a.base.v, a.index.v, a.scale)
		// A word that stays as it is need not take the cache line.
		return f.choose(f.block.NewICmp(enum.IPredEQ, expected.v, wanted.v), false, done, func() []lanes {
			return f.choose(f.undisturbed(a), false, func() []lanes {
				f.store(wanted.v, address)
				return done()
			}, func() []lanes {
				exchange := f.block.NewCmpXchg(address, expected.v, wanted.v, enum.AtomicOrderingAcquireRelease, enum.AtomicOrderingMonotonic)
				return []lanes{expected.with(f.block.NewExtractValue(exchange, 0))}
			})
		})
	}, done)[0]
}
