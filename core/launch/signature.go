// Package launch checks a kernel's arguments and converts them to the slots that its code reads.
//
// It holds every rule for arguments and every error. A Context applies them, and gives the C call path a Route: the
// conditions under which other arguments would fare the same.
package launch

import (
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// Signature is all that launching needs to know of a kernel. As a record it outlives the Go runtime that made it.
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
	Type  types.Type  `json:"type"`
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
	// Changed is Written, but for the arrays of a gradient kernel, which leaves out the stores of its source.
	Changed bool `json:"changed"`
	// Record is shared by the members of one array of records, which interleave without meeting.
	Record string `json:"record"`
	// MayBeUnaligned is set for such a member, unless the kernel updates it atomically.
	MayBeUnaligned bool `json:"may_be_unaligned"`
}

// Rivals reports whether a launch needs ir.Variant.Overlap if the memory of two arrays meets.
func (a *ArraySlots) Rivals(other *ArraySlots) bool {
	return (a.Written || other.Written) && (a.Record == "" || a.Record != other.Record)
}

// RivalsTree is Rivals for a tree.
func (a *ArraySlots) RivalsTree(tree Tree) bool { return a.Written || tree.Written }

// Tree locates a tree of fields.
type Tree struct {
	Slot    int   `json:"slot"`
	Size    int64 `json:"size"`
	Written bool  `json:"written"`
}

// SignatureOf describes how to launch a kernel.
func SignatureOf(kernel *ir.Kernel) *Signature {
	written, updated, derivatives := kernel.Written(), kernel.Updated(), kernel.WrittenDerivatives()
	mode := kernel.Options.Autodiff
	derives := mode != "" && mode != ir.Primal
	locate := func(storage *ir.Storage, isWritten, isChanged bool) *ArraySlots {
		if storage == nil {
			return nil
		}
		return &ArraySlots{Slot: storage.Slot, Rank: storage.Rank, ElementShape: storage.ElementShape, Written: isWritten, Changed: isWritten && isChanged}
	}
	describe := func(params []*ir.Param) []Param {
		described := make([]Param, len(params))
		for i, p := range params {
			described[i] = Param{p.Name, p.Type, p.Slot,
				locate(p.Array, written[p.Array] || derivatives[p.Array], !mode.HasAdjoints() || derivatives[p.Array]),
				locate(p.Grad, written[p.Grad] || derives, true)}
			if p.Record != "" {
				described[i].Array.Record, described[i].Array.MayBeUnaligned = p.Record, !updated[p.Array]
			}
		}
		return described
	}
	signature := &Signature{
		Kernel: kernel.Name, SlotCount: kernel.SlotCount, StreamSlot: kernel.StreamSlot, UsesRandom: usesRandom(kernel),
		IsGradient: mode.HasAdjoints(), Params: describe(kernel.Params), Results: describe(kernel.Results), Trees: []Tree{},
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
