package depend

import (
	"slices"

	"github.com/taichi-go/taichi_go/core/index"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// This file compares two accesses of one iteration.

// Distance returns how many bytes one access lies after another, if that is known.
func Distance(a, b *ir.Instr) (bytes int64, known bool) {
	x, y := a.Access(), b.Access()
	cells, constant := index.Of(a.Args[0]).Gap(index.Of(b.Args[0]))
	return cells*x.Scale + x.Displacement - y.Displacement,
		constant && x.Storage == y.Storage && x.Scale == y.Scale && a.Args[0].Type == types.I32 && a.AccessType() == b.AccessType()
}

// MayMeet reports whether two accesses of one iteration may touch the same cell. Those that have no address yet must be
// in range.
func MayMeet(kernel *ir.Kernel, a, b *ir.Instr) bool {
	touched := Locations(kernel, b)
	if !slices.ContainsFunc(Locations(kernel, a), func(l Location) bool { return slices.Contains(touched, l) }) {
		return false
	}
	if a.Access() == nil {
		return a.Aux != b.Aux || kernel.Variant.Overlap || slices.EqualFunc(a.Place().Index, b.Place().Index, func(x, y *ir.Instr) bool {
			gap, constant := index.Of(x).Gap(index.Of(y))
			return !constant || gap == 0
		})
	}
	bytes, known := Distance(a, b)
	return !known || bytes == 0
}
