package passes

import (
	"fmt"
	"slices"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/layout"
	"github.com/taichi-go/taichi_go/core/types"
)

// sparseState is what the passes for sparse trees tell each other.
type sparseState struct {
	visited     []visitedBlock
	laneIndices map[*ir.Instr]bool // the indices within a block that may differ between lanes
	boxes       map[*ir.Instr]*cornerSteps
	gates       map[*layout.Node]*ir.Component
	noMemory    *ir.Message
}

func newSparseState() sparseState {
	return sparseState{laneIndices: map[*ir.Instr]bool{}, gates: map[*layout.Node]*ir.Component{}}
}

// gateOf returns the component that stands for a node's pointers, flags and lengths.
func (s *sparseState) gateOf(storage *ir.Storage, node *layout.Node) *ir.Component {
	if s.gates[node] == nil {
		s.gates[node] = &ir.Component{SNode: ir.SNode{Storage: storage, Layout: node}}
	}
	return s.gates[node]
}

func (s *sparseState) outOfMemory() *ir.Message {
	if s.noMemory == nil {
		s.noMemory = &ir.Message{Kind: ir.OutOfMemory, Parts: text(
			"there is no memory left to activate a cell; deactivate some, or raise sparse_memory_MB in ti.init")}
	}
	return s.noMemory
}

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
	w.corners = a.unit.boxes[in]
	s := w.arrive()
	ref := w.refer(s, w.route.Cell, in.Op != ir.Load)
	ref.access.Components = []*ir.Component{component}
	return ref
}

// isIrregular reports whether an access may be to a sparse or a quantised field.
func isIrregular(in *ir.Instr) bool {
	return in.Buffer != nil && slices.ContainsFunc(in.Place().Components(), func(c *ir.Component) bool { return !c.Layout.IsDense() })
}

// knowsItsComponent reports whether a constant in range picks the component of an access.
func knowsItsComponent(in *ir.Instr) bool {
	k, known := in.Args[in.Buffer.Rank].IntValue()
	return known && k >= 0 && k < int64(len(in.Buffer.Components))
}

// lowerIrregularAccess lowers an access to one component that is sparse, quantised or both.
func (a *addresser) lowerIrregularAccess(in *ir.Instr, stores []*ir.Instr, warning *ir.Message) *ir.Instr {
	place := in.Place()
	component, indices := place.Components()[0], place.Index[:in.Buffer.Rank]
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
	ref := a.cell(in, component, indices, warning)
	lowered := ref.instr(loweredAccess[in.Op], in.Type, in.Args[len(place.Index):]...)
	in.Op, in.Args, in.Access, in.Buffer = lowered.Op, lowered.Args, lowered.Access, nil
	return a.Emit(in)
}

func isSparseOperation(in *ir.Instr) bool {
	return in.Op == ir.IsActive || in.Op == ir.Activate || in.Op == ir.Deactivate || in.Op == ir.Append || in.Op == ir.Length
}

// lowerSparseOperation lowers IsActive, Activate, Deactivate, Append or Length.
func (a *addresser) lowerSparseOperation(in *ir.Instr, warning *ir.Message) *ir.Instr {
	node := in.Node.Layout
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
	w := a.walker(in.Node, level, axes, in.Args, warning)
	if a.unit.Options.CheckBounds {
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
		return below(a.Builder, w.listPosition(gate.Level.Node), w.read(s, gate))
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
		w.Assert(below(w.Builder, w.index[axis], i32(extent)), ir.Assertion, []ir.Part{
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
		exists = w.Op(ir.And, exists, below(w.Builder, gate.checks[k], gate.checks[k+1]))
	}
	offset := w.OpInt(ir.Add, w.OpInt(ir.Mul, w.widen(gate.index, types.I64), gate.access.Scale), gate.access.Displacement)
	result := w.Local("position", i32(0))
	w.If(exists, func() {
		call := w.Emit(&ir.Instr{Op: in.Op, Type: in.Type, Node: in.Node, Bits: uint64(w.level.Number), Args: []*ir.Instr{offset}})
		if in.Op == ir.Append {
			full := fmt.Sprintf("cannot append: the list is full, with %d entries", in.Node.Layout.Sizes[0])
			w.Assert(w.OpInt(ir.Ne, call, listFull), ir.Failure, text(full))
			w.Assert(w.OpInt(ir.Ne, call, noBlock), ir.OutOfMemory, w.unit.outOfMemory().Parts)
			w.Store(result, call)
		}
	}, func() {
		w.Emit(gate.instr(ir.Locate, types.U64)) // for its warning
	})
	return w.Load(result)
}

// needsArena reports whether an instruction is a call into the runtime that serves one lane.
func needsArena(in *ir.Instr) bool {
	return in.Op == ir.Append || in.Op == ir.Deactivate || isSparseLoop(in)
}

// gateKey identifies the state of a level's gates between two changes.
type gateKey struct {
	level *layout.Level
	since uint64
	// A silent read cannot stand for one that should warn.
	silent bool
}

// reuseGate returns an earlier Claim or Read that gives what this one would, or nil.
func (s *simplifier) reuseGate(in *ir.Instr) *ir.Instr {
	var operands *ir.Instr
	for _, arg := range in.Args {
		pair := valueKey{args: [4]*ir.Instr{operands, arg}}
		if s.leaves[pair] == nil {
			s.leaves[pair] = new(ir.Instr)
		}
		operands = s.leaves[pair]
	}
	state := gateKey{in.Access.Gate, s.lastOpaque, in.Access.Warning == nil}
	key := valueKey{op: ir.Claim, args: [4]*ir.Instr{operands}, source: state}
	if in.Op == ir.Read && s.values.entries[key] == nil {
		state.since = max(state.since, s.lastWrite[s.aliasing.Touches(in)[0]])
		key.op, key.source = ir.Read, state
	}
	earlier := s.values.entries[key]
	if earlier == nil {
		s.values.set(key, in)
	}
	return earlier
}

// gateMovable reports whether a Read or a Claim of a gate, with invariant operands, may leave the loop.
func (h *hoister) gateMovable(in *ir.Instr, certain bool) bool {
	if h.effects.Opaque || in.Op == ir.Read && h.effects.Written[h.aliasing.Touches(in)[0]] {
		return false
	}
	if in.Flags&ir.Unguarded != 0 {
		return true
	}
	for other := range h.inside.Values {
		// It could see the cell active too early.
		if in.Op == ir.Claim && other.Op == ir.Read && other.Access.Gate == in.Access.Gate {
			return false
		}
	}
	h.mayWarn = h.mayWarn || certain
	return certain
}

// canAddToCopy reports whether a scatter may go to a private copy. Sums of quantised values do not fit one, and a
// block that is deactivated meanwhile would get its sums all the same.
func canAddToCopy(in, loop *ir.Instr) bool {
	leaf := in.Place().Components()[0].Layout
	return leaf.IsDense() || !leaf.IsQuantised() && !mayDeactivate(loop)
}
