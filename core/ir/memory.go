package ir

import (
	"github.com/taichi-go/taichi_go/core/layout"
	"github.com/taichi-go/taichi_go/core/types"
)

// SNode is a node of one of the kernel's trees.
type SNode struct {
	Storage *Storage
	Layout  *layout.Node
	Offset  []int // the least index on each axis; nil for zeros
}

// Origin is the least index on an axis.
func (n *SNode) Origin(axis int) int64 {
	if axis < len(n.Offset) {
		return int64(n.Offset[axis])
	}
	return 0
}

// Component is one scalar of each element of a field or an array. Two different components never share
// memory, except under Variant.Overlap.
type Component struct {
	SNode   // Layout is nil for an array
	Type    types.Type
	Element int // position within an array's element, row-major
}

// Field returns the component that a tree's place node holds, the same one each time.
func (s *Storage) Field(nodeID int, offset []int) *Component {
	if s.components == nil {
		s.components = map[int]*Component{}
	}
	if s.components[nodeID] == nil {
		leaf := s.Tree.Nodes[nodeID]
		s.components[nodeID] = &Component{SNode: SNode{s, leaf, offset}, Type: leaf.Type}
	}
	return s.components[nodeID]
}

func (s *Storage) arrayBuffer() *Buffer {
	count := 1
	for _, extent := range s.ElementShape {
		count *= extent
	}
	buffer := &Buffer{Name: s.Name, Rank: s.Rank}
	for element := range count {
		buffer.Components = append(buffer.Components, &Component{SNode{Storage: s}, s.Type, element})
	}
	return buffer
}

// Buffer is a scalar, vector or matrix field or array. Several buffers may name the same components.
type Buffer struct {
	Name       string
	Rank       int
	Components []*Component // row-major; of one type, if a run-time value chooses among them
	Clamp      bool         // boundary="clamp"
	Grad, Dual *Buffer      // set for the derivatives that need them; nil if there is none
}

// Place is something that can be loaded and stored: a Var with no index, a local array with one, or a Buffer
// with an index for each axis followed by the number of a component. Indices are i32.
type Place struct {
	Var    *Var
	Buffer *Buffer
	Index  []*Instr
}

// Type is the type of the value at the place.
func (p Place) Type() types.Type {
	if p.Var != nil {
		return p.Var.Type
	}
	return p.Components()[0].Type
}

// Components returns the components of a Buffer that the place may be in.
func (p Place) Components() []*Component {
	all := p.Buffer.Components
	if k, ok := p.Index[p.Buffer.Rank].IntValue(); ok && k >= 0 && k < int64(len(all)) {
		return all[k : k+1]
	}
	return all
}

// Sharing says how an atomic update keeps out of the way of other threads.
type Sharing uint8

// The kinds of sharing. An update that needs neither becomes a load and a store.
const (
	Contended Sharing = iota // it uses the CPU's atomic instructions
	Scattered                // a sum that nothing reads during the task: each thread may add to a private copy
)

// Access is the address of a Read, Write, Modify or Locate: Storage + Args[0]*Scale + Displacement.
//
// Args continues with Checks pairs (x, limit), and ends with the value, if there is one. The access happens only
// if x < limit, unsigned, for each pair. If not, a Read gives 0 and Warning is reported.
type Access struct {
	Storage      *Storage     // nil for Instr.Var
	Components   []*Component // those of Storage that it may touch
	Scale        int64
	Displacement int64
	Checks       int
	// Bounded is set if the checks alone prove the address valid, even in a lane that is switched off.
	Bounded bool
	Warning *Message // nil if a failed check is no fault
	// Gate is set for a Read or a Claim of that level's pointers or flags.
	Gate *layout.Level
	// Group lists the accesses that differ from this one only in Displacement and value and are carried out with
	// it, itself included, by ascending Displacement. They are adjacent in their block.
	Group []*Instr
	// Shifts is set if the group spans several cells. It holds what this member adds to the x of each check.
	Shifts []int64
}

// The i32 words of a Roster's entry: the block that holds a cell, a range of its rows, and its index on each axis.
const (
	RosterBlock = iota
	RosterBegin
	RosterEnd
	RosterIndex
)

// Check returns the operands of one of an access's checks.
func (in *Instr) Check(k int) (x, limit *Instr) { return in.Args[1+2*k], in.Args[2+2*k] }

// AccessType is the type of the value that a Read, Write or Modify moves.
func (in *Instr) AccessType() types.Type {
	if in.Op == Write {
		return in.Value().Type
	}
	return in.Type
}
