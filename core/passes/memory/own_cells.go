package memory

import (
	"slices"

	"github.com/taichi-go/taichi_go/core/depend"
	"github.com/taichi-go/taichi_go/core/index"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/layout"
)

// SpareActivation marks the writes of a loop over a sparse node that go to its own cell, which is active already. It
// needs such loops to have their Cells still.
func SpareActivation(k *ir.Kernel) {
	same := func(x, y *ir.Instr) bool { return index.Of(x).Equals(index.Of(y)) }
	k.Body.Walk(func(loop *ir.Instr) {
		if loop.Op != ir.For || loop.Node() == nil || !loop.Node().Layout.IsSparse() || mayDeactivate(loop) {
			return
		}
		loop.Body().Walk(func(in *ir.Instr) {
			if depend.Activates(in) && slices.EqualFunc(in.Args[:in.Buffer().Rank], loop.Body().Params, same) &&
				!slices.ContainsFunc(in.Place().Components(), func(c *ir.Component) bool { return !activeTogether(&c.SNode, loop.Node()) }) {
				in.Flags |= ir.NoActivate
			}
		})
	})
}

func mayDeactivate(loop *ir.Instr) bool { return loop.Body().Holds(ir.Deactivate, ir.Call) }

// activeTogether reports whether a field's cell is active whenever the visited node's cell at the same index is.
func activeTogether(field, visited *ir.SNode) bool {
	axes := visited.Layout.UsedAxes()
	if field.Storage != visited.Storage || !slices.Equal(field.Layout.UsedAxes(), axes) ||
		!slices.Equal(field.Layout.Shape(), visited.Layout.Shape()) {
		return false
	}
	for k := range axes {
		if field.Origin(k) != visited.Origin(k) {
			return false
		}
	}
	path := visited.Layout.Path()
	return !slices.ContainsFunc(field.Layout.Path(), func(n *layout.Node) bool { return n.HasGates() && !slices.Contains(path, n) })
}
