package passes

import "github.com/taichi-go/taichi_go/core/ir"

// fixShortExtents puts a constant in the place of each extent that the variant knows.
func fixShortExtents(u *unit) {
	if len(u.variant.Extents) == 0 {
		return
	}
	for _, body := range u.Bodies() {
		body.Walk(func(in *ir.Instr) {
			for k, arg := range in.Args {
				in.Args[k] = u.fixed(arg)
			}
		})
	}
}

// fixed returns the constant that a value is in this variant, or else the value.
func (u *unit) fixed(v *ir.Instr) *ir.Instr {
	if extent, known := u.variant.Extents[int(v.Bits)]; known && v.Op == ir.Slot {
		return ir.Int(v.Type, int64(extent))
	}
	return v
}
