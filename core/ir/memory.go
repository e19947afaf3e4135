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
	s.components[nodeID].Offset = offset
	return s.components[nodeID]
}

// Bookkeeping returns the component that stands for what a node keeps besides its fields: its pointers, flags and
// lengths, or the word that it packs them into.
func (s *Storage) Bookkeeping(node *layout.Node) *Component { return s.components[node.ID] }

func (s *Storage) arrayBuffer() *Buffer {
	count := 1
	for _, extent := range s.ElementShape {
		count *= extent
	}
	for element := range count {
		s.components = append(s.components, &Component{SNode{Storage: s}, s.Type, element})
	}
	return &Buffer{Name: s.Name, Rank: s.Rank, Components: s.components}
}

// Buffer is a scalar, vector or matrix field or array. Several buffers may name the same components.
type Buffer struct {
	Name       string // as the kernel spells it
	Alias      string // the name= of a field, if that is another
	Rank       int
	Components []*Component // row-major; of one type, if a run-time value chooses among them
	Clamp      bool         // boundary="clamp"
	Contents   []*Instr     // the constants in a short table: a buffer of one axis that never changes
	Grad, Dual *Buffer      // set for the derivatives that need them; nil if there is none
}

// Aside returns the alias in brackets, to follow a mention of the buffer, or "".
func (b *Buffer) Aside() string {
	if b.Alias == "" {
		return ""
	}
	return ` (named "` + b.Alias + `")`
}

// Title is what a message calls the buffer.
func (b *Buffer) Title() string { return b.Name + b.Aside() }

// Place is something that can be loaded and stored: a Var with no index, a local array with one, or a Buffer
// with an index for each axis followed by the number of a component. Indices are i32.
type Place struct {
	Var    *Var
	Buffer *Buffer
	Index  []*Instr
}

// Place returns what an instruction on a Var or a Buffer refers to.
func (in *Instr) Place() Place {
	return Place{Var: in.Var(), Buffer: in.Buffer(), Index: in.Args[:len(in.Args)-len(in.Operands())]}
}

// Operands returns what follows the address of an access: nothing, its value, or the expected value and the new one.
func (in *Instr) Operands() []*Instr {
	switch {
	case in.Op == Swap || in.Update() == CompareSwap:
		return in.Args[len(in.Args)-2:]
	case ops[in.Op].takesValue:
		return in.Args[len(in.Args)-1:]
	}
	return nil
}

// Synchronises reports whether an instruction is an exchange or a compare-and-swap. No other access may move across
// one, and two of them cannot be combined.
func (in *Instr) Synchronises() bool { return in.Update() == Exchange || in.Update() == CompareSwap }

// Payload returns the variable or the buffer.
func (p Place) Payload() Payload {
	if p.Var != nil {
		return p.Var
	}
	return p.Buffer
}

// Bounds returns the least index and the extent on each axis of a place's buffer, and last those of its components.
func (p Place) Bounds() (origins []int64, extents []*Instr) {
	if p.Var != nil {
		return []int64{0}[:len(p.Index)], []*Instr{I32(int64(p.Var.Len))}[:len(p.Index)]
	}
	component := p.Components()[0]
	for axis := range p.Buffer.Rank {
		origins = append(origins, component.Origin(axis))
		if component.Layout == nil {
			extents = append(extents, component.Storage.Extent(axis))
		} else {
			extents = append(extents, I32(component.Layout.Shape()[axis]))
		}
	}
	return append(origins, 0), append(extents, I32(int64(len(p.Buffer.Components))))
}

// Constant returns the value at a place in a table, if its index is a constant too, and otherwise nil.
func (p Place) Constant() *Instr {
	if p.Buffer == nil || p.Index[0].Op != Const || p.Index[0].Bits >= uint64(len(p.Buffer.Contents)) {
		return nil
	}
	return p.Buffer.Contents[p.Index[0].Bits]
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

// Access is the address of a Read, Write, Modify, Locate, Claim or Swap: Storage + Args[0]*Scale + Displacement.
//
// Args continues with Checks pairs (x, limit), and ends with the value, if there is one. The access happens only
// if x < limit, unsigned, for each pair. If not, a Read gives 0 and Warning is reported.
type Access struct {
	Storage      *Storage
	Var          *Var         // instead of Storage
	Components   []*Component // those of Storage that it may touch
	Scale        int64
	Displacement int64
	Checks       int
	Bounded      bool          // the checks alone prove the address valid, even in a lane that is switched off
	Speculative  bool          // a Read that can neither fault nor warn, whatever conditions it stands under
	Scattered    bool          // a Modify that was a Scatter
	Warning      *Message      // nil if a failed check is no fault
	Gate         *layout.Level // of a Read or a Claim of that level's pointers or flags
	// Group is shared, if it is not 0, by adjacent accesses that differ only in Displacement, which ascends, and in
	// their value. They are carried out together.
	Group   int
	Form    Form
	Shifts  []int64 // what a member of a Stencil adds to the x of each check
	Terms   int     // in the form Even, how many nested additions of a uniform term to the index can be made in 64 bits
	Windows int     // how many vectors the cells of one register of lanes are likely to span, in the form Window
}

// MostWindows bounds Access.Windows.
const MostWindows = 2

// Form is how the lanes make an access.
type Form uint8

// The forms.
const (
	Once    Form = iota // one scalar access serves them all
	Even                // their cells are evenly spaced, or usually so, and move as vectors
	Anyhow              // each has an address of its own
	Stencil             // as Anyhow, for a group that spans several cells
	Copies              // to a local array that has each entry once for every lane
	Window              // as Anyhow, but they usually read cells that lie close together
	Pieces              // as Anyhow, but they usually read two runs of adjacent cells, as where a row wraps round
)

// GroupAt returns the accesses that are carried out with instrs[k], if it is the first of them.
func GroupAt(instrs []*Instr, k int) []*Instr {
	number := instrs[k].Access().Group
	belongs := func(k int) bool {
		return number != 0 && k >= 0 && k < len(instrs) && instrs[k].Access() != nil && instrs[k].Access().Group == number
	}
	if belongs(k - 1) {
		return nil
	}
	end := k + 1
	for belongs(end) {
		end++
	}
	return instrs[k:end]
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
	if ops[in.Op].takesValue {
		return in.Value().Type
	}
	return in.Type
}

// QuantisedComponent returns a quantised component that an access to a Buffer may go to, or nil.
func (in *Instr) QuantisedComponent() *Component {
	if in.Buffer() != nil {
		for _, c := range in.Place().Components() {
			if c.Layout.IsQuantised() {
				return c
			}
		}
	}
	return nil
}

// Counts reports whether an instruction adds an integer to memory, or subtracts one.
func (in *Instr) Counts() bool {
	return in.Op == Modify && (in.Update() == Add || in.Update() == Sub) && in.AccessType().IsInt() && in.AccessType() != types.U1
}
