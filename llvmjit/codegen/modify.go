package codegen

import (
	ll "github.com/llir/llvm/ir"
	"github.com/llir/llvm/ir/enum"
	lltypes "github.com/llir/llvm/ir/types"
	"github.com/llir/llvm/ir/value"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/layout"
	"github.com/taichi-go/taichi_go/core/types"
	"github.com/taichi-go/taichi_go/llvmjit/rt"
)

// target is memory that a task only adds to, so that each thread may have a copy of it.
type target struct {
	storage *ir.Storage
	node    *layout.Node  // the child of the tree's root; nil for an array
	pooled  *layout.Level // if set, the target is this level's pool instead
	sum     int64
}

var sumTypes = map[types.Type]int64{
	types.I32: rt.SumI32, types.U32: rt.SumI32, types.I64: rt.SumI64, types.U64: rt.SumI64, types.F32: rt.SumF32, types.F64: rt.SumF64,
}

func targetFor(in *ir.Instr, variant ir.Variant) (target, bool) {
	if in.Op != ir.Modify || !in.Access().Scattered {
		return target{}, false
	}
	sum, summable := sumTypes[in.AccessType()]
	if !summable {
		return target{}, false
	}
	if leaf := in.Access().Components[0].Layout; leaf != nil {
		return target{in.Access().Storage, leaf.Path()[1], leaf.Level().LastPointer(), sum}, true
	}
	return target{in.Access().Storage, nil, nil, sum}, !variant.Strided
}

// tracked reports whether the target is big enough that marking what is touched beats merging all of it.
func (t target) tracked() bool { return t.node == nil || t.pooled != nil || t.node.Size > 256<<10 }

func (f *function) targetStart(t target) value.Value {
	base := f.slot(types.Void, t.storage.Slot)
	switch {
	case t.node == nil:
		return base
	case t.pooled != nil:
		return f.at(base, t.pooled.Pool.Start)
	}
	return f.at(base, t.node.Offset)
}

func (f *function) describeTarget(t target, description value.Value) {
	var bytes lanes
	used := zeroOf(pointer)
	switch {
	case t.pooled != nil:
		bytes = integer(types.I64, t.pooled.Pool.Blocks*t.pooled.Pool.BlockSize)
		used = f.at(f.slot(types.Void, t.storage.Slot), rt.ArenaLevels+rt.LevelSize*int64(t.pooled.Number)+rt.LevelUsedBytes)
	case t.node != nil:
		bytes = integer(types.I64, t.node.Size)
	default:
		size := int64(t.storage.Type.Size())
		for _, extent := range t.storage.ElementShape {
			size *= int64(extent)
		}
		bytes = integer(types.I64, size)
		for axis := range t.storage.Rank {
			bytes = f.intOp(ir.Mul, bytes, f.cast(f.get(t.storage.Extent(axis)), types.I64))
		}
	}
	f.store(f.targetStart(t), f.at(description, rt.TargetBase))
	f.store(bytes.v, f.at(description, rt.TargetBytes))
	f.store(int64Value(t.sum), f.at(description, rt.TargetType))
	f.store(f.cast(constantOf(ir.Bool(t.tracked())), types.I64).v, f.at(description, rt.TargetTracked))
	f.store(used, f.at(description, rt.TargetUsed))
}

// undisturbed tests whether no other thread updates the memory that this one will.
func (f *function) undisturbed(a access) value.Value {
	if a.target >= 0 {
		return f.isZero(f.workerField(lltypes.I8, rt.WorkerContended))
	}
	return f.block.NewICmp(enum.IPredNE, f.load(lltypes.I8, f.at(f.worker, rt.WorkerAlone)), zeroOf(lltypes.I8))
}

// inOwnCopy moves an address of a scatter target into this thread's copy.
func (f *function) inOwnCopy(a access, address value.Value) value.Value {
	if a.target < 0 {
		return address
	}
	return f.advance(address, f.workerField(lltypes.I64, rt.WorkerShift+8*int64(a.target)))
}

// marker returns what marks the blocks of a cell of the target as dirty, or nil if there is no need. A thread that
// has no copy marks a scrap byte.
func (f *function) marker(a access) func(cell value.Value) {
	if !a.tracked {
		return nil
	}
	marks := f.workerField(pointer, rt.WorkerDirty+8*int64(a.target))
	direct := f.block.NewICmp(enum.IPredEQ, marks, zeroOf(pointer))
	marks = f.block.NewSelect(direct, f.scratch(2), marks)
	keep := f.block.NewSelect(direct, int64Value(0), int64Value(-1))
	origin := f.block.NewPtrToInt(f.inOwnCopy(a, a.origin.v), lltypes.I64)
	return func(cell value.Value) {
		// One store marks two blocks, since the members may straddle a boundary.
		covered := int64(-1)
		for _, offset := range a.offsets {
			if offset <= covered {
				continue
			}
			covered = offset + 1<<rt.BlockShift
			distance := f.block.NewSub(f.block.NewPtrToInt(f.at(cell, offset), lltypes.I64), origin)
			block := f.block.NewAnd(f.block.NewLShr(distance, int64Value(rt.BlockShift)), keep)
			f.store(integerOf(lltypes.I16, 0x0101), f.advance(marks, block)).Align = 1
		}
	}
}

// modifyCell updates the members of one cell.
func (f *function) modifyCell(a access, cell value.Value) []lanes {
	if a.update == ir.Exchange || a.update == ir.CompareSwap {
		return f.exchange(a, cell)
	}
	each := func(cell value.Value, update func(ir.Op, types.Type, value.Value, value.Value) lanes) (olds []lanes) {
		for k, offset := range a.offsets {
			if old := update(a.update, a.t, f.at(cell, offset), a.values[k].v); a.wantsOld {
				olds = append(olds, old)
			}
		}
		return olds
	}
	return f.choose(f.undisturbed(a), a.target >= 0, func() []lanes {
		own := f.inOwnCopy(a, cell)
		if mark := f.marker(a); mark != nil {
			mark(own)
		}
		return each(own, f.updatePlainly)
	}, func() []lanes { return each(cell, f.updateAtomically) })
}

// sumRegularly adds whole vectors to this thread's copy when the lanes' cells are distinct and close together.
func (f *function) sumRegularly(in *ir.Instr, a access) {
	step := a.index.Stride * a.scale
	if reach := max(step, -step); reach <= a.offsets[len(a.offsets)-1] || reach*int64(f.width) > 1<<rt.BlockShift {
		f.accessAnyhow(a, true)
		return
	}
	index, valid := f.straighten(in.Args[0])
	valid = f.both(f.both(valid, f.allInRange(in)), f.both(f.allOn(f.mask), f.undisturbed(a)))
	f.choose(valid, true, func() []lanes {
		first := f.element(f.inOwnCopy(a, a.base.v), index.v, a.scale)
		// A copy has no margin to overhang.
		exact := a.pattern
		exact.padded = false
		sums := f.loadEvenly(exact, first, step)
		for k, old := range sums {
			sums[k] = f.apply(a.update, old, a.values[k])
		}
		f.storeEvenly(exact, first, step, sums)
		if mark := f.marker(a); mark != nil {
			mark(f.at(first, min(0, step*int64(f.width-1))))
		}
		return nil
	}, func() []lanes { return f.accessAnyhow(a, false) })
}

// modifyLanes updates a cell for each lane that is on, one lane after another, since they may be the same cell.
func (f *function) modifyLanes(a access) []lanes {
	oneByOne := func() []lanes {
		t := types.Void
		if a.wantsOld {
			t = a.t
		}
		old := f.collect(t, a.on, append([]lanes{a.index}, a.values...), func(operands []lanes) lanes {
			one := a
			one.values = operands[1:]
			return append(f.modifyCell(one, f.element(a.base.v, operands[0].v, a.scale)), lanes{})[0]
		})
		if a.wantsOld {
			return []lanes{old}
		}
		return nil
	}
	if a.target < 0 {
		return oneByOne()
	}
	return f.choose(f.undisturbed(a), true, func() []lanes {
		own := a
		own.base.v = f.inOwnCopy(a, a.base.v)
		f.eachCell(own, f.marker(a), func(_ run, address, values value.Value) { f.updatePlainly(a.update, a.t, address, values) })
		return nil
	}, func() []lanes {
		f.collect(types.Void, a.on, append([]lanes{a.index}, a.values...), func(operands []lanes) lanes {
			for k, offset := range a.offsets {
				f.updateAtomically(a.update, a.t, f.at(f.element(a.base.v, operands[0].v, a.scale), offset), operands[1+k].v)
			}
			return lanes{}
		})
		return nil
	})
}

var atomicInstructions = map[ir.Op]enum.AtomicOp{
	ir.Add: enum.AtomicOpAdd, ir.Sub: enum.AtomicOpSub, ir.And: enum.AtomicOpAnd, ir.Or: enum.AtomicOpOr, ir.Xor: enum.AtomicOpXor,
}

// updateAtomically applies an update to memory that other threads may touch, and returns what was there. Updates
// also order the accesses around them, so that programs may build locks and queues from them.
func (f *function) updateAtomically(op ir.Op, t types.Type, address, operand value.Value) lanes {
	if instruction, exists := atomicInstructions[op]; exists && t.IsInt() {
		in := &ll.InstAtomicRMW{Op: instruction, Dst: address, X: operand, Ordering: enum.AtomicOrderingAcquireRelease, Typ: operand.Type()}
		f.block.Insts = append(f.block.Insts, in)
		return uniform(t, in)
	}
	bitsType, retry, done := integerTypes[t.Bits()], f.newBlock(), f.newBlock()
	f.enter(retry)
	seen := f.load(bitsType, address)
	seen.Atomic, seen.Ordering = true, enum.AtomicOrderingMonotonic
	old := uniform(t, f.block.NewBitCast(seen, scalarType(t)))
	wanted := f.block.NewBitCast(f.apply(op, old, uniform(t, operand)).v, bitsType)
	// A minimum or a maximum seldom changes anything, and then need not take the cache line.
	f.continueIf(f.block.NewICmp(enum.IPredNE, wanted, seen), done, false)
	exchange := f.block.NewCmpXchg(address, seen, wanted, enum.AtomicOrderingAcquireRelease, enum.AtomicOrderingMonotonic)
	f.block.NewCondBr(f.block.NewExtractValue(exchange, 1), done, retry)
	f.block = done
	return old
}
