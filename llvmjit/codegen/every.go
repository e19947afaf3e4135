package codegen

import (
	"github.com/llir/llvm/ir/enum"
	lltypes "github.com/llir/llvm/ir/types"
	"github.com/llir/llvm/ir/value"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// every tests whether a condition holds in each lane that is on. It looks at the lanes only if scalars cannot tell.
func (f *function) every(condition *ir.Instr) value.Value {
	x := f.get(condition)
	switch {
	case !x.isVector():
		return x.v
	case condition.Op == ir.And && f.has(condition.Args...):
		return f.both(f.every(condition.Args[0]), f.every(condition.Args[1]))
	}
	byLanes := func() []lanes {
		return []lanes{uniform(types.U1, f.isZero(f.any(f.whereAlso(f.intOp(ir.Not, x)))))}
	}
	if sure := f.surely(condition); sure != nil {
		return f.choose(sure, true, func() []lanes { return []lanes{integer(types.U1, 1)} }, byLanes)[0].v
	}
	return byLanes()[0].v
}

// surely returns a scalar test that passes only if a condition holds in all lanes, or nil if it knows none.
func (f *function) surely(condition *ir.Instr) value.Value {
	if len(condition.Args) != 2 || !condition.Op.Pure() || !f.has(condition.Args...) {
		return nil
	}
	if condition.Op == ir.Or {
		return f.surely(condition.Args[0])
	}
	counter, bound := condition.Args[0], f.get(condition.Args[1])
	if counter.Op == ir.Cast && counter.Type == types.U32 && f.has(counter.Args[0]) {
		counter = counter.Args[0]
	}
	if counter.Type != types.I32 || counter.Shape != (ir.Shape{Kind: ir.Linear, Stride: 1}) || bound.Kind != ir.Uniform {
		return nil
	}
	switch first := f.get(counter).v; {
	case condition.Op == ir.Ne:
		return f.block.NewICmp(enum.IPredUGE, f.block.NewSub(bound.v, first), int32Value(int64(f.width)))
	case condition.Op == ir.Le && bound.t == types.U32:
		last := f.block.NewAdd(f.block.NewZExt(first, lltypes.I64), int64Value(int64(f.width-1)))
		return f.block.NewICmp(enum.IPredULE, last, f.block.NewZExt(bound.v, lltypes.I64))
	}
	return nil
}
