package codegen

import (
	"math"

	ll "github.com/llir/llvm/ir"
	"github.com/llir/llvm/ir/constant"
	"github.com/llir/llvm/ir/enum"
	lltypes "github.com/llir/llvm/ir/types"
	"github.com/llir/llvm/ir/value"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// Launcher is the C function int (void *context, uint64_t *slots), which runs a kernel and returns 0 if that succeeds.
type Launcher struct {
	Function uint64   `json:"function"`
	Context  uint64   `json:"context"`
	Slots    []uint64 `json:"slots"` // with the kernel's trees in them
}

// Callback returns a module whose entry takes a kernel's parameters and returns its result as C would. All must be
// scalars of C's types, and there is at most one result. If the launch fails, that is NaN or 0.
func Callback(kernel *ir.Kernel, launcher Launcher) Module {
	m := ll.NewModule()
	entry := m.NewFunc(EntryName, lltypes.Void)
	b := entry.NewBlock("")
	slots := b.NewAlloca(lltypes.NewArray(uint64(kernel.SlotCount), lltypes.I64))
	slot := func(number int) value.Value {
		return b.NewGetElementPtr(slots.ElemType, slots, int64Value(0), int64Value(int64(number)))
	}
	for number, word := range launcher.Slots {
		b.NewStore(int64Value(int64(word)), slot(number))
	}
	for _, p := range kernel.Params {
		param := ll.NewParam("", typeInC(p.Type))
		entry.Params, entry.Sig.Params = append(entry.Params, param), append(entry.Sig.Params, param.Typ)
		b.NewStore(toSlot(b, p.Type, param), slot(p.Slot))
	}
	launch := constant.NewIntToPtr(constant.NewInt(lltypes.I64, int64(launcher.Function)), lltypes.NewPointer(lltypes.NewFunc(lltypes.I32, lltypes.I64, slots.Type())))
	status := b.NewCall(launch, int64Value(int64(launcher.Context)), slots)
	if len(kernel.Results) == 0 {
		b.NewRet(nil)
		return Module{Text: m.String()}
	}
	result, failure := kernel.Results[0], int64(0)
	if result.Type.IsFloat() {
		failure = int64(math.Float64bits(math.NaN()))
	}
	word := b.NewSelect(b.NewICmp(enum.IPredEQ, status, int32Value(0)), b.NewLoad(lltypes.I64, slot(result.Slot)), int64Value(failure))
	// An integer goes back extended to 64 bits, which suits every convention.
	var returned value.Value = word
	if result.Type.IsFloat() {
		returned = b.NewBitCast(word, lltypes.Double)
	}
	if result.Type == types.F32 {
		returned = b.NewFPTrunc(returned, lltypes.Float)
	}
	entry.Sig.RetType = returned.Type()
	b.NewRet(returned)
	return Module{Text: m.String()}
}

func typeInC(t types.Type) lltypes.Type {
	if t.IsFloat() {
		return scalarType(t)
	}
	return lltypes.NewInt(uint64(8 * t.Size()))
}

func toSlot(b *ll.Block, t types.Type, v value.Value) value.Value {
	switch {
	case t == types.F32:
		return b.NewBitCast(b.NewFPExt(v, lltypes.Double), lltypes.I64)
	case t.Bits() == 64:
		return b.NewBitCast(v, lltypes.I64)
	case t.IsSigned():
		return b.NewSExt(v, lltypes.I64)
	}
	return b.NewZExt(v, lltypes.I64)
}
