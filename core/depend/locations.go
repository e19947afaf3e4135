// Package depend says whether two accesses meet, and what a loop reduces. It changes no IR.
//
// A Nest sorts the accesses of a loop into classes that cannot meet each other. Within a class, Query compares two
// accesses by the directions of Allen and Kennedy (Optimizing Compilers for Modern Architectures, 2001), and Judge
// sums the answers up.
package depend

import (
	"slices"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/layout"
)

// Location is a unit of memory that no other overlaps: a *ir.Var, a *ir.Component, or the one location of all buffers
// when they may overlap. The word of quantised fields is one component, and so are the gates of a sparse node.
type Location any

type allBuffers struct{}

// Locations returns what a load or a store refers to, at any stage.
func Locations(k *ir.Kernel, in *ir.Instr) []Location {
	var components []*ir.Component
	switch {
	case in.Var() != nil:
		return []Location{in.Var()}
	case in.Buffer() != nil:
		components = in.Place().Components()
	case in.Access() != nil:
		components = in.Access().Components
	}
	return LocationsOf(k, components)
}

// LocationsOf returns where some components lie.
func LocationsOf(k *ir.Kernel, components []*ir.Component) []Location {
	if k.Variant.Overlap && len(components) > 0 {
		return []Location{allBuffers{}}
	}
	locations := make([]Location, len(components))
	for at, c := range components {
		if locations[at] = c; c.Layout.IsQuantised() {
			locations[at] = c.Storage.Bookkeeping(c.Layout.Parent)
		}
	}
	return locations
}

// Activates reports whether an instruction is a write to a sparse field that may have to activate its cell.
func Activates(in *ir.Instr) bool {
	return in.Buffer() != nil && in.Op != ir.Load && in.Flags&ir.NoActivate == 0 &&
		slices.ContainsFunc(in.Place().Components(), func(c *ir.Component) bool { return c.Layout.IsSparse() })
}

// gatesOf returns the locations of the gates that an instruction tests or may change, before the stage Addresses.
func gatesOf(in *ir.Instr) (locations []Location) {
	add := func(storage *ir.Storage, nodes []*layout.Node) {
		for _, node := range nodes {
			if node.HasGates() {
				locations = append(locations, storage.Bookkeeping(node))
			}
		}
	}
	switch node := in.Node(); {
	case Activates(in):
		for _, c := range in.Place().Components() {
			add(c.Storage, c.Layout.Path())
		}
	case in.Op == ir.Deactivate:
		add(node.Storage, node.Storage.Tree.Nodes)
	case node != nil && in.Op != ir.For:
		add(node.Storage, node.Layout.Path())
	}
	if in.Op == ir.IsActive || in.Op == ir.Length {
		// A new block is all inactive, so the gates above the last cannot change the answer.
		return locations[max(0, len(locations)-1):]
	}
	return locations
}

// Opaque reports whether an instruction may change memory that it does not name, or let another thread's changes in.
func Opaque(in *ir.Instr) bool {
	return in.Op == ir.Call || in.Op == ir.Deactivate || in.Op == ir.Roster || in.Op == ir.Touch || in.Synchronises() ||
		in.Writes() && in.Var() != nil && in.Var().Ref != nil
}

// Effects sums up what some code may change.
type Effects struct {
	Written map[Location]bool // variables that it declares included
	Opaque  bool
}

// EffectsOf sums up some blocks.
func EffectsOf(k *ir.Kernel, blocks ...*ir.Block) Effects {
	effects := Effects{Written: map[Location]bool{}}
	for _, b := range blocks {
		b.Walk(func(in *ir.Instr) {
			effects.Opaque = effects.Opaque || Opaque(in)
			if in.Writes() {
				for _, location := range Locations(k, in) {
					effects.Written[location] = true
				}
			}
		})
	}
	return effects
}
