package codegen

import (
	"math"

	ll "github.com/llir/llvm/ir"
	lltypes "github.com/llir/llvm/ir/types"
	"github.com/llir/llvm/ir/value"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

func (f *function) cast(x lanes, t types.Type) lanes {
	if x.t == t {
		return x
	}
	x = f.align(x)[0]
	converted := func(v value.Value) lanes { return lanes{v, t, ir.Shape{Kind: x.Kind}} }
	b, target := f.block, like(x.v, scalarType(t))
	switch {
	case x.t == types.F16:
		single := b.NewFPExt(b.NewBitCast(x.v, like(x.v, lltypes.Half)), like(x.v, lltypes.Float))
		return f.cast(lanes{single, types.F32, x.Shape}, t)
	case t == types.F16:
		half := b.NewFPTrunc(f.forHalf(x).v, like(x.v, lltypes.Half))
		return converted(b.NewBitCast(half, target))
	case t == types.U1:
		return f.compare(ir.Ne, x, integer(x.t, 0))
	case x.t == types.U1:
		return f.pick(x, integer(t, 1), integer(t, 0))
	case x.t.IsFloat() && t.IsFloat() && t > x.t:
		return converted(b.NewFPExt(x.v, target))
	case x.t.IsFloat() && t.IsFloat():
		return converted(b.NewFPTrunc(x.v, target))
	case x.t.IsFloat():
		return f.floatToInt(x, t)
	case t.IsFloat() && x.t.IsSigned():
		return converted(b.NewSIToFP(x.v, target))
	case t.IsFloat():
		return converted(b.NewUIToFP(x.v, target))
	case t.Bits() == x.t.Bits():
		return converted(x.v)
	case t.Bits() < x.t.Bits():
		return converted(b.NewTrunc(x.v, target))
	case x.t.IsSigned():
		return converted(b.NewSExt(x.v, target))
	}
	return converted(b.NewZExt(x.v, target))
}

// forHalf converts to an f32 that rounds to the right f16. A double is cut to an f32's precision with its last bit
// set if anything was lost, which keeps the second rounding from seeing a false tie.
func (f *function) forHalf(x lanes) lanes {
	if x.t != types.F64 {
		return f.cast(x, types.F32)
	}
	const lost = 1<<29 - 1
	bits := lanes{f.block.NewBitCast(x.v, like(x.v, lltypes.I64)), types.U64, x.Shape}
	sticky := f.intOp(ir.Add, f.intOp(ir.And, bits, integer(bits.t, lost)), integer(bits.t, lost))
	bits = f.intOp(ir.And, f.intOp(ir.Or, bits, sticky), integer(bits.t, ^lost))
	return f.cast(x.with(f.block.NewBitCast(bits.v, x.v.Type())), types.F32)
}

// floatToInt uses only the signed conversions of 32 and 64 bits. On x86-64 those give the least integer for a float that
// is out of range, in a lane as alone. Arm is made to do so too: it saturates, but a lane's f64 only to 64 bits.
func (f *function) floatToInt(x lanes, t types.Type) lanes {
	through := max(t.Signed(), types.I32)
	half, least := constantOf(ir.Float(x.t, math.Ldexp(1, through.Bits()-1))), integer(through, -1<<(through.Bits()-1))
	convert := func(x lanes) lanes {
		frozen := &ll.InstFreeze{X: f.block.NewFPToSI(x.v, like(x.v, scalarType(through)))}
		f.block.Insts = append(f.block.Insts, frozen)
		converted := lanes{frozen, through, ir.Shape{Kind: x.Kind}}
		if f.machine.isArm {
			return f.pick(f.compare(ir.Lt, f.floatOp(ir.Abs, x), half), converted, least)
		}
		return converted
	}
	if t != through.Unsigned() {
		return f.cast(convert(x), t)
	}
	upper := f.intOp(ir.Xor, convert(f.floatOp(ir.Sub, x, half)), least)
	return f.cast(f.pick(f.compare(ir.Le, half, x), upper, convert(x)), t)
}
