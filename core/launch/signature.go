// Package launch checks a kernel's arguments and converts them to the slots that its code reads.
//
// It holds every rule for arguments and every error. The C call path fills the same slots from a Signature for the
// plainest arguments only, and leaves the rest to a Context.
package launch

import (
	"fmt"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// Signature is all that launching needs to know of a kernel. As JSON it outlives the Go runtime that made it.
type Signature struct {
	Kernel     string  `json:"kernel"`
	SlotCount  int     `json:"slot_count"`
	StreamSlot int     `json:"stream_slot"`
	UsesRandom bool    `json:"uses_random"`
	IsGradient bool    `json:"is_gradient"`
	Params     []Param `json:"params"`
	Results    []Param `json:"results"`
	Trees      []Tree  `json:"trees"`

	Footprints []Footprint `json:"footprints"`
}

// Param is a scalar parameter or result, or an array parameter.
type Param struct {
	Name  string      `json:"name"`
	Type  Scalar      `json:"type"`
	Slot  int         `json:"slot"` // of a scalar
	Array *ArraySlots `json:"array"`
	Grad  *ArraySlots `json:"grad"`
}

// ArraySlots locates an array: its address is in Slot, followed by Rank extents and the stride of every axis.
type ArraySlots struct {
	Slot         int   `json:"slot"`
	Rank         int   `json:"rank"`
	ElementShape []int `json:"element_shape"`
	Written      bool  `json:"written"`
	// CompactBytes is the size from which an array no longer suits the zero Variant.
	CompactBytes int64 `json:"compact_bytes"`
	ShortExtent  int   `json:"short_extent"` // see ir.Variant
}

// Tree locates a tree of fields.
type Tree struct {
	Slot    int   `json:"slot"`
	Size    int64 `json:"size"`
	Written bool  `json:"written"`
}

// Scalar is a scalar type that is read from JSON as well as written to it.
type Scalar struct{ types.Type }

// UnmarshalText reads a type's name.
func (s *Scalar) UnmarshalText(name []byte) error {
	var known bool
	if s.Type, known = types.Named(string(name)); !known {
		return fmt.Errorf("%q is not a scalar type", name)
	}
	return nil
}

// SignatureOf describes how to launch a kernel.
func SignatureOf(kernel *ir.Kernel) *Signature {
	written := kernel.Written()
	mode := kernel.Options.Autodiff
	derives := mode != "" && mode != ir.Primal
	locate := func(storage *ir.Storage, isWritten bool) *ArraySlots {
		if storage == nil {
			return nil
		}
		element := append([]int{}, storage.ElementShape...)
		return &ArraySlots{storage.Slot, storage.Rank, element, isWritten, ir.CompactBytes, ir.ShortExtent}
	}
	describe := func(params []*ir.Param) []Param {
		described := make([]Param, len(params))
		for i, p := range params {
			described[i] = Param{p.Name, Scalar{p.Type}, p.Slot,
				locate(p.Array, written[p.Array]), locate(p.Grad, written[p.Grad] || derives)}
		}
		return described
	}
	signature := &Signature{
		Kernel: kernel.Name, SlotCount: kernel.SlotCount, StreamSlot: kernel.StreamSlot, UsesRandom: usesRandom(kernel),
		IsGradient: mode == ir.Reverse, Params: describe(kernel.Params), Results: describe(kernel.Results), Trees: []Tree{},
		Footprints: Footprints(kernel),
	}
	for _, tree := range kernel.Trees {
		signature.Trees = append(signature.Trees, Tree{tree.Slot, tree.Tree.Size(), written[tree] || derives})
	}
	return signature
}

func usesRandom(kernel *ir.Kernel) bool {
	for _, body := range kernel.Bodies() {
		if body.Contains(func(in *ir.Instr) bool { return in.Op == ir.Random }) {
			return true
		}
	}
	return false
}
