package codegen

import (
	ll "github.com/llir/llvm/ir"
	"github.com/llir/llvm/ir/enum"
	"github.com/llir/llvm/ir/value"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// exchange carries out an Exchange or a CompareSwap on one cell, and returns the old value if it is wanted.
func (f *function) exchange(a access, cell value.Value) []lanes {
	bitsType := integerTypes[a.t.Bits()]
	wanted := f.block.NewBitCast(a.values[len(a.values)-1].v, bitsType)
	asValue := func(bits value.Value) lanes { return uniform(a.t, f.block.NewBitCast(bits, scalarType(a.t))) }
	var old lanes
	if a.update == ir.Exchange {
		in := &ll.InstAtomicRMW{Op: enum.AtomicOpXChg, Dst: cell, X: wanted, Ordering: enum.AtomicOrderingAcquireRelease, Typ: bitsType}
		f.block.Insts = append(f.block.Insts, in)
		old = asValue(in)
	} else {
		// Loading first compares floats as numbers, and lets a thread wait for a lock without taking its cache line.
		retry, done := f.newBlock(), f.newBlock()
		f.enter(retry)
		seen := f.load(bitsType, cell)
		seen.Atomic, seen.Ordering = true, enum.AtomicOrderingAcquire
		old = asValue(seen)
		compared := a.t
		if a.t == types.F16 {
			compared = types.F32
		}
		f.continueIf(f.compare(ir.Eq, f.cast(old, compared), f.cast(a.values[0], compared)).v, done, true)
		swap := f.block.NewCmpXchg(cell, seen, wanted, enum.AtomicOrderingAcquireRelease, enum.AtomicOrderingMonotonic)
		f.block.NewCondBr(f.block.NewExtractValue(swap, 1), done, retry)
		f.block = done
	}
	if !a.wantsOld {
		return nil
	}
	return []lanes{old}
}
