package memory

import (
	"fmt"
	"slices"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/layout"
	"github.com/taichi-go/taichi_go/core/types"
)

// cell returns the address of a field's cell, activating it for a write.
func (a *addresser) cell(in *ir.Instr, component *ir.Component, indices []*ir.Instr, warning *ir.Message) reference {
	node := component.Layout
	if !node.IsSparse() {
		a.field(component, indices)
		a.access.Storage, a.access.Components, a.access.Warning = component.Storage, []*ir.Component{component}, warning
		return reference{a.access, a.index, a.checks}
	}
	w := a.walker(&component.SNode, node.Level(), node.UsedAxes(), indices, warning)
	w.activate = in.Op != ir.Load && in.Flags&ir.NoActivate == 0
	w.corners = a.boxes[in]
	s := w.arrive()
	ref := w.refer(s, w.route.Cell, in.Op != ir.Load)
	ref.access.Components = []*ir.Component{component}
	return ref
}

// isIrregular reports whether an access may be to a sparse or a quantised field.
func isIrregular(in *ir.Instr) bool {
	return in.Buffer() != nil && slices.ContainsFunc(in.Place().Components(), func(c *ir.Component) bool { return !c.Layout.IsDense() })
}

// knowsItsComponent reports whether a constant in range picks the component of an access.
func knowsItsComponent(in *ir.Instr) bool {
	k, known := in.Args[in.Buffer().Rank].IntValue()
	return known && k >= 0 && k < int64(len(in.Buffer().Components))
}

// lowerIrregularAccess lowers an access to one component that is sparse, quantised or both.
func (a *addresser) lowerIrregularAccess(in *ir.Instr, stores []*ir.Instr, warning *ir.Message) *ir.Instr {
	place := in.Place()
	component, indices := place.Components()[0], place.Index[:in.Buffer().Rank]
	// The walk's own accesses are the same whatever they are for.
	a.Flags = 0
	if component.Layout.IsQuantised() {
		return a.lowerQuantisedAccess(in, stores, warning)
	}
	if in.Op == ir.Load {
		w := a.walker(&component.SNode, component.Layout.Level(), component.Layout.UsedAxes(), indices, warning)
		if value := w.readAcross(component); value != nil {
			return value
		}
	}
	return a.Emit(a.cell(in, component, indices, warning).replacing(in))
}

// lowerSparseOperation lowers IsActive, Activate, Deactivate, Append or Length.
func (a *addresser) lowerSparseOperation(in *ir.Instr, warning *ir.Message) *ir.Instr {
	node := in.Node().Layout
	level, axes := node.Level(), node.UsedAxes()
	if node.Kind == layout.Dynamic && in.Op != ir.IsActive && in.Op != ir.Activate {
		level, axes = node.Levels[0], node.Parent.UsedAxes()
	}
	a.Flags = 0
	if !node.IsSparse() {
		if in.Op == ir.IsActive {
			return ir.Bool(true)
		}
		return nil
	}
	w := a.walker(in.Node(), level, axes, in.Args, warning)
	if a.kernel.Options.CheckBounds {
		w.assertInRange(axes, in.Args)
	}
	w.activate = in.Op == ir.Activate || in.Op == ir.Append
	if in.Op == ir.Activate {
		w.arrive()
		return nil
	}
	s, gate := w.lastGate()
	switch {
	case in.Op == ir.Length:
		return w.read(s, gate)
	case in.Op == ir.IsActive && gate.Level.Kind == layout.Dynamic:
		return a.Below(w.listPosition(gate.Level.Node), w.read(s, gate))
	case in.Op == ir.IsActive:
		return a.OpInt(ir.Ne, w.read(s, gate), 0)
	}
	return w.callRuntime(in, w.gate(s, gate, true))
}

// lastGate walks to the gate of the innermost sparse node on the route.
func (w *walker) lastGate() (stop, layout.Gate) {
	position := w.index
	for leg := len(w.route.Legs) - 1; ; leg-- {
		for _, gate := range slices.Backward(w.route.Legs[leg].Gates) {
			if gate.Level == gate.Level.Node.Levels[0] {
				if w.activate {
					return w.arrive(), gate
				}
				return w.reach(leg, position), gate
			}
		}
		for axis, index := range position {
			position[axis], _ = w.split(index, w.route.Legs[leg].Extents[axis])
		}
	}
}

func (w *walker) assertInRange(axes []int, indices []*ir.Instr) {
	for k, axis := range axes {
		extent := w.level.Node.Extent(axis)
		w.Assert(w.Below(w.index[axis], ir.I32(extent)), ir.Assertion, []ir.Part{
			{Text: "index "}, {Type: types.I32}, {Text: fmt.Sprintf(" is out of bounds for an SNode with %d cells on that axis", extent)},
		}, indices[k])
	}
}

// What an Append gives instead of a position; see llvmjit/rt/arena.h.
const (
	noBlock  = -1
	listFull = -2
)

// callRuntime hands a gate to the runtime, for an Append or a Deactivate. An Append to a list that does not exist
// gives the position 0, at which the store that follows is dropped too.
func (w *walker) callRuntime(in *ir.Instr, gate reference) *ir.Instr {
	exists := ir.Bool(true)
	for k := 0; k < len(gate.checks); k += 2 {
		exists = w.Op(ir.And, exists, w.Below(gate.checks[k], gate.checks[k+1]))
	}
	offset := w.OpInt(ir.Add, w.OpInt(ir.Mul, w.Widen(gate.index, types.I64), gate.access.Scale), gate.access.Displacement)
	result := w.Local("position", ir.I32(0))
	w.If(exists, func() {
		call := w.Emit(&ir.Instr{Op: in.Op, Type: in.Type, Aux: in.Node(), Bits: uint64(w.level.Number), Args: []*ir.Instr{offset}})
		if in.Op == ir.Append {
			full := fmt.Sprintf("cannot append: the list is full, with %d entries", in.Node().Layout.Sizes[0])
			w.Assert(w.OpInt(ir.Ne, call, listFull), ir.Failure, ir.Words(full))
			w.Assert(w.OpInt(ir.Ne, call, noBlock), ir.OutOfMemory, ir.NoBlockLeft.Parts)
			w.Store(result, call)
		}
	}, func() {
		w.Emit(gate.instr(ir.Locate, types.U64)) // for its warning
	})
	return w.Load(result)
}
