package loop

import (
	"slices"

	"github.com/taichi-go/taichi_go/core/diag"
	"github.com/taichi-go/taichi_go/core/index"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/layout"
	"github.com/taichi-go/taichi_go/core/types"
)

// CountCells turns each loop over a field into one over bounds, in memory order, unless it needs a roster of active
// blocks. One over bitmasked cells tests their marks as it goes. It leaves the stage Loops.
func CountCells(k *ir.Kernel) (err error) {
	for _, body := range k.Bodies() {
		body.Walk(func(in *ir.Instr) {
			node := in.Node()
			if in.Op != ir.For || node == nil {
				return
			}
			listed, flagged := node.Layout.Visiting()
			if node.Layout.IsSparse() && body != k.Body {
				err = diag.At(in.Site, "a recursive or very large ti.real_func cannot loop over a sparse field; use a ti.func")
			}
			if flagged != nil {
				testFlags(in, flagged)
			}
			if listed == nil {
				in.Loop().Cells = nil
				OverDigits(in, node, layout.Merged(node.Layout.Digits()), make([]index.Form, len(in.Body().Params)))
				Nest(in)
			}
		})
	}
	return err
}

// OverDigits makes a loop count some digits instead of the indices of a node, which are the digits plus their starts.
func OverDigits(loop *ir.Instr, node *ir.SNode, digits []layout.Digit, starts []index.Form) {
	body, values := loop.Body(), map[*ir.Instr]*ir.Instr{}
	indices := body.Params
	body.Params = nil
	for _, digit := range digits {
		if digit.Size > 1 || digit.Node != nil && digit.Node.Kind == layout.Dynamic {
			loop.Args = append(loop.Args, ir.I32(0), ir.I32(digit.Size))
			starts[digit.Index] = starts[digit.Index].Plus(index.Atom(body.AddInput(types.I32)), digit.Weight)
		}
	}
	body.Prepend(loop.Site, func(b *ir.Builder) {
		for axis, v := range indices {
			values[v] = starts[axis].Shifted(node.Origin(axis)).Build(b)
		}
	})
	body.Substitute(values)
}

// testFlags makes a loop skip the inactive cells of a bitmasked node.
func testFlags(loop *ir.Instr, flagged *layout.Node) {
	body := loop.Body()
	instrs, b := body.Instrs, &ir.Builder{Block: body, Site: loop.Site}
	body.Instrs = nil
	var indices []*ir.Instr
	for k, axis := range loop.Node().Layout.UsedAxes() {
		if slices.Contains(flagged.UsedAxes(), axis) {
			indices = append(indices, b.OpInt(ir.Sub, body.Params[k], loop.Node().Origin(k)))
		}
	}
	b.If(b.Sparse(ir.IsActive, &ir.SNode{Storage: loop.Node().Storage, Layout: flagged}, indices), nil, nil).Body().Instrs = instrs
}
