package ir

import (
	"github.com/taichi-go/taichi_go/core/layout"
	"github.com/taichi-go/taichi_go/core/types"
)

// Kernel is one instance of a kernel: a serial body whose parallel loops become tasks.
//
// Everything that may differ between launches reaches the code through numbered 64-bit slots. A slot holds an
// address, an integer extended to 64 bits, or a float of any type as the bits of a float64.
type Kernel struct {
	Name      string
	Site      *Site
	Stage     Stage
	Options   Options
	Variant   Variant
	Body      *Block
	Functions []*Function
	Warnings  []Report // what the passes have to tell the user

	Params     []*Param   // in the order of a launch context's SetArg numbers
	Results    []*Param   // written by Return
	Trees      []*Storage // the fields' memory
	SlotCount  int
	StreamSlot int // holds a different random key for each launch
}

// Autodiff says which derivative of the kernel to build.
type Autodiff string

// The derivatives. Second is Forward applied to Reverse. Validate is the kernel itself with checks of the rules that Reverse relies on.
const (
	Primal   Autodiff = "none"
	Reverse  Autodiff = "reverse"
	Forward  Autodiff = "forward"
	Second   Autodiff = "second"
	Validate Autodiff = "validate"
)

// HasAdjoints reports whether the derivative is, or is made from, the gradient kernel.
func (a Autodiff) HasAdjoints() bool { return a == Reverse || a == Second }

// HasTangents reports whether the derivative writes duals.
func (a Autodiff) HasTangents() bool { return a == Forward || a == Second }

// Options are the settings of ti.init that change the code. The zero value is safe and exact.
type Options struct {
	Debug       bool     `json:"debug"`        // keep Assertions, and report integer overflow
	CheckBounds bool     `json:"check_bounds"` // an index out of range on any axis fails the launch
	FastMath    bool     `json:"fast_math"`
	Unguarded   bool     `json:"unguarded"` // memory_safe=False
	CheckNaN    bool     `json:"check_nan"`
	CheckRaces  bool     `json:"check_races"`
	TimeLoops   bool     `json:"time_loops"`
	Tuned       bool     `json:"autotune"`        // loops may be timed with other strategies
	Lanes       int      `json:"simd_width"`      // 0 chooses for each loop
	Autodiff    Autodiff `json:"autodiff"`        // the derivative that is still to be built; empty means Primal
	Disabled    string   `json:"disabled_passes"` // see passes.Lower
}

// AwaitsDerivative reports whether the kernel is yet to be replaced by its derivative.
func (o Options) AwaitsDerivative() bool { return o.Autodiff.HasAdjoints() || o.Autodiff.HasTangents() }

// Labelled reports whether loops begin with a Label, for the checks that name an iteration.
func (o Options) Labelled() bool { return o.CheckNaN || o.CheckRaces }

// Variant holds the facts about arguments that are known only at launch. The zero value is the common case.
type Variant struct {
	// Strided is set if any array is not C-contiguous, or is at least CompactBytes long.
	Strided bool `json:"strided,omitempty"`
	// Overlap is set if an array shares memory with itself, another array or a tree, and one of them is written.
	Overlap bool `json:"overlap,omitempty"`
	// Extents holds, by slot, each extent from 1 to ShortExtent that is not an array's first. Such an axis is
	// nearly always colours or coordinates, and a loop over it is best unrolled.
	Extents map[int]int `json:"extents,omitempty"`
	// Strategies holds, by task, what is being timed or what timing has chosen.
	Strategies []Strategy `json:"strategies,omitempty"`
}

// Fixed returns the constant that a value is in this variant, or else the value.
func (v Variant) Fixed(value *Instr) *Instr {
	if extent, known := v.Extents[int(value.Bits)]; known && value.Op == Slot {
		return Int(value.Type, int64(extent))
	}
	return value
}

// ShortExtent is the longest axis of an array for which code is specialised.
const ShortExtent = 4

// CompactBytes bounds the arrays that the zero Variant indexes with 32 bits.
const CompactBytes = 1 << 28

// Param is a scalar parameter or result, or an array parameter.
type Param struct {
	Name  string
	Type  types.Type // of the scalar, or of the array's scalars
	Slot  int        // of a scalar
	Array *Storage   // nil for a scalar
	Grad  *Storage   // the array's gradient, if it has one
	// Record names the array of records of which this is a member. Members lie between each other, but never overlap.
	Record string
}

// Storage is a block of memory whose address is in a slot: a tree of fields, or an array argument.
type Storage struct {
	Name string
	Slot int
	Tree *layout.Tree // nil for an array

	// An array has Rank axes that the kernel indexes, followed by those of its elements. The slots after its
	// address hold the Rank extents, and then the stride in bytes of every axis.
	Type         types.Type
	Rank         int
	ElementShape []int

	components []*Component // by element, or by the ID of a node
}

// ExtentSlot is the number of the slot with an array's extent on one of its Rank axes.
func (s *Storage) ExtentSlot(axis int) int { return s.Slot + 1 + axis }

// StrideSlot is the number of the slot with an array's stride on any axis.
func (s *Storage) StrideSlot(axis int) int { return s.Slot + 1 + s.Rank + axis }

// Extent returns an array's extent as an i32.
func (s *Storage) Extent(axis int) *Instr { return SlotValue(types.I32, s.ExtentSlot(axis)) }

// SlotValue returns what a slot holds.
func SlotValue(t types.Type, slot int) *Instr { return &Instr{Op: Slot, Type: t, Bits: uint64(slot)} }

// Value returns the argument of a scalar parameter.
func (p *Param) Value() *Instr { return SlotValue(p.Type, p.Slot) }

// NewKernel returns a kernel with an empty body.
func NewKernel(name string, options Options) *Kernel {
	k := &Kernel{Name: name, Options: options, Body: new(Block)}
	k.StreamSlot = k.takeSlots(1)
	return k
}

func (k *Kernel) takeSlots(count int) int {
	k.SlotCount += count
	return k.SlotCount - count
}

// AddScalar appends a scalar parameter.
func (k *Kernel) AddScalar(name string, t types.Type) *Param {
	p := &Param{Name: name, Type: t, Slot: k.takeSlots(1)}
	k.Params = append(k.Params, p)
	return p
}

// AddResult appends a scalar result.
func (k *Kernel) AddResult(t types.Type) *Param {
	p := &Param{Type: t, Slot: k.takeSlots(1)}
	k.Results = append(k.Results, p)
	return p
}

// AddArray appends an array parameter and returns the buffer through which the kernel reaches it.
func (k *Kernel) AddArray(name string, t types.Type, rank int, elementShape []int, needsGrad bool) *Buffer {
	add := func(name string) (*Storage, *Buffer) {
		s := &Storage{Name: name, Type: t, Rank: rank, ElementShape: elementShape}
		s.Slot = k.takeSlots(1 + 2*rank + len(elementShape))
		return s, s.arrayBuffer()
	}
	storage, buffer := add(name)
	p := &Param{Name: name, Type: t, Array: storage}
	if needsGrad {
		p.Grad, buffer.Grad = add(name + ".grad")
	}
	k.Params = append(k.Params, p)
	return buffer
}

// AddTree gives a tree of fields a slot.
func (k *Kernel) AddTree(tree *layout.Tree) *Storage {
	s := &Storage{Name: "tree", Slot: k.takeSlots(1), Tree: tree}
	for _, node := range tree.Nodes {
		if node.Packs() {
			node = node.Word
		}
		s.components = append(s.components, &Component{SNode: SNode{Storage: s, Layout: node}, Type: node.Type})
	}
	k.Trees = append(k.Trees, s)
	return s
}

// Bodies returns the kernel's body and those of its functions.
func (k *Kernel) Bodies() []*Block {
	bodies := []*Block{k.Body}
	for _, f := range k.Functions {
		bodies = append(bodies, f.Body)
	}
	return bodies
}

// Walk visits each instruction of the kernel's body and of its functions.
func (k *Kernel) Walk(visit func(*Instr)) {
	for _, body := range k.Bodies() {
		body.Walk(visit)
	}
}

// Written returns the storages that the kernel may change. Taking an address counts as a change.
// It ignores Options.Autodiff, under which the gradient of anything may be written too.
func (k *Kernel) Written() map[*Storage]bool {
	return k.changed(func(*Instr, *Component) bool { return true })
}

// changed returns the storages whose active cells may change, and those with a write that counts.
func (k *Kernel) changed(counts func(write *Instr, c *Component) bool) map[*Storage]bool {
	storages := map[*Storage]bool{}
	k.Walk(func(in *Instr) {
		switch {
		case in.Buffer() != nil && in.Op != Load:
			for _, c := range in.Buffer().Components {
				if counts(in, c) {
					storages[c.Storage] = true
				}
			}
		case in.Op == Activate || in.Op == Deactivate || in.Op == Append:
			storages[in.Node().Storage] = true
		}
	})
	return storages
}

// WrittenDerivatives returns the storages of the gradients and duals that the awaited derivative may change.
func (k *Kernel) WrittenDerivatives() map[*Storage]bool {
	written := map[*Storage]bool{}
	k.Walk(func(in *Instr) {
		var changed []*Buffer
		switch b, mode := in.Buffer(), k.Options.Autodiff; {
		case b != nil && b.Grad != nil && mode.HasAdjoints():
			changed = []*Buffer{b.Grad, b.Grad.Dual}
		case b != nil && in.Op != Load && mode == Forward:
			changed = []*Buffer{b.Dual}
		}
		for _, derivative := range changed {
			if derivative != nil {
				written[derivative.Components[0].Storage] = true
			}
		}
	})
	return written
}

// Updated returns the storages in which the kernel may read and write one place as a single step: by an atomic, through
// an address, by a store to a quantised cell, which shares its word, or by a change to what is active.
// Like Written, it ignores Options.Autodiff.
func (k *Kernel) Updated() map[*Storage]bool {
	return k.changed(func(write *Instr, c *Component) bool {
		return write.Op != Store || c.Layout != nil && !c.Layout.IsDense()
	})
}
