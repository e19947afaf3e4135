package analysis

import (
	"slices"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/layout"
)

// packedWord is the Location of all the quantised fields that share a word.
type packedWord struct {
	storage *ir.Storage
	node    *layout.Node
}

func locationOf(component *ir.Component) Location {
	if component.Layout.IsQuantised() {
		return packedWord{component.Storage, component.Layout.Parent}
	}
	return component
}

// Activates reports whether an instruction is a write to a sparse field that may have to activate its cell.
func Activates(in *ir.Instr) bool {
	return in.Buffer != nil && in.Op != ir.Load && in.Flags&ir.NoActivate == 0 &&
		slices.ContainsFunc(in.Place().Components(), func(c *ir.Component) bool { return c.Layout.IsSparse() })
}

// activityOf returns the locations that stand for which cells a write may activate.
func activityOf(in *ir.Instr) (locations []Location) {
	if !Activates(in) {
		return nil
	}
	for _, component := range in.Place().Components() {
		if component.Layout.IsSparse() && !slices.Contains(locations, Location(component.Storage)) {
			locations = append(locations, component.Storage)
		}
	}
	return locations
}

// IsActivity reports whether a location stands for which cells of a tree are active.
func IsActivity(location Location) bool {
	_, isTree := location.(*ir.Storage)
	return isTree
}

// judgeActivity decides how iterations share a tree's activity, which at least one changes. Activating a cell twice
// is the same as once, so that alone imposes no order.
func judgeActivity(touches []*Touch) Verdict {
	if slices.ContainsFunc(touches, func(t *Touch) bool { return t.Instr.Buffer == nil && t.Instr.Op != ir.Activate }) {
		return Conflict
	}
	return Commutative
}
