package source

import (
	"github.com/taichi-go/taichi_go/core/cost"
	"github.com/taichi-go/taichi_go/core/inline"
	"github.com/taichi-go/taichi_go/core/ir"
)

// FixExtents puts a constant in the place of each extent that the variant knows.
func FixExtents(k *ir.Kernel) {
	if len(k.Variant.Extents) == 0 {
		return
	}
	k.Walk(func(in *ir.Instr) {
		for at, arg := range in.Args {
			in.Args[at] = k.Variant.Fixed(arg)
		}
	})
}

// InlineCalls puts in line the real functions that are neither recursive nor large, so that they can have lanes.
func InlineCalls(k *ir.Kernel) { inline.Calls(k, cost.Inlined) }
