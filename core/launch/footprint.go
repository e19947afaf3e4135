package launch

import "github.com/taichi-go/taichi_go/core/ir"

// Footprint is a tree or an array that a kernel may write. Launches on different threads take turns at memory that
// both write and one updates atomically, since the passes treat an atomic as if its launch were the only one.
// The runtime's TiFootprint has the same fields.
type Footprint struct {
	Slot         int64    `json:"slot"`
	Bytes        int64    `json:"bytes"` // of the tree, or of one scalar of the array
	Atomic       bool     `json:"atomic"`
	Rank         int64    `json:"rank"`
	ElementShape [2]int64 `json:"element_shape"` // filled up with ones
}

// Footprints returns the memory that a kernel, as the transformer leaves it, may write.
func Footprints(kernel *ir.Kernel) []Footprint {
	written, updated, derivatives := kernel.Written(), kernel.Updated(), kernel.WrittenDerivatives()
	derives := kernel.Options.Autodiff != "" && kernel.Options.Autodiff != ir.Primal
	footprints := []Footprint{}
	add := func(storage *ir.Storage, holdsDerivatives bool) {
		atomic := updated[storage] || derives && holdsDerivatives
		if storage == nil || !written[storage] && !atomic {
			return
		}
		footprint := Footprint{Slot: int64(storage.Slot), Atomic: atomic, Rank: int64(storage.Rank), ElementShape: [2]int64{1, 1}}
		if storage.Tree != nil {
			footprint.Bytes = storage.Tree.Size()
		} else {
			footprint.Bytes = int64(storage.Type.Size())
		}
		for axis, extent := range storage.ElementShape {
			footprint.ElementShape[axis] = int64(extent)
		}
		footprints = append(footprints, footprint)
	}
	for _, p := range kernel.Params {
		add(p.Array, derivatives[p.Array])
		add(p.Grad, true)
	}
	for _, tree := range kernel.Trees {
		add(tree, true)
	}
	return footprints
}
