package analysis

import (
	"github.com/taichi-go/taichi_go/core/ir"
)

// Location is a unit of memory that no other overlaps: a *ir.Var, a *ir.Component, a packed word, the *ir.Storage
// of a sparse tree for which of its cells are active, or the one location of all buffers when they may overlap.
type Location any

type allBuffers struct{}

// Aliasing says which accesses may meet.
type Aliasing struct {
	Overlap bool // see ir.Variant
}

// Touches returns the locations that an instruction reads or writes.
func (a Aliasing) Touches(in *ir.Instr) []Location {
	var components []*ir.Component
	switch {
	case in.Var != nil:
		return []Location{in.Var}
	case in.Buffer != nil:
		components = in.Place().Components()
	case in.Access != nil:
		components = in.Access.Components
	case in.Node != nil && in.Op != ir.For:
		return []Location{in.Node.Storage}
	}
	if a.Overlap && len(components) > 0 {
		return []Location{allBuffers{}}
	}
	locations := make([]Location, len(components))
	for k, component := range components {
		locations[k] = locationOf(component)
	}
	return locations
}

// Opaque reports whether an instruction may change memory that it does not name.
func Opaque(in *ir.Instr) bool {
	return in.Op == ir.Call || in.Op == ir.Deactivate || in.Op == ir.Roster || in.Writes() && in.Var != nil && in.Var.Ref != nil
}

// Effects sums up what a construct may change.
type Effects struct {
	Written map[Location]bool // variables that it declares included
	Opaque  bool
}

// EffectsOf sums up the blocks of a construct.
func (a Aliasing) EffectsOf(construct *ir.Instr) Effects {
	effects := Effects{Written: map[Location]bool{}}
	for _, b := range construct.Blocks {
		b.Walk(func(in *ir.Instr) {
			effects.Opaque = effects.Opaque || Opaque(in)
			if in.Writes() {
				for _, location := range a.Touches(in) {
					effects.Written[location] = true
				}
			}
		})
	}
	return effects
}

// Escaping returns the variables that can change through an address.
func Escaping(body *ir.Block) map[*ir.Var]bool {
	escaping := map[*ir.Var]bool{}
	body.Walk(func(in *ir.Instr) {
		if in.Var != nil && (in.Var.Ref != nil || in.Op == ir.Address || in.Op == ir.Locate) {
			escaping[in.Var] = true
		}
	})
	return escaping
}

// Uses counts how often each value is an operand.
func Uses(body *ir.Block) map[*ir.Instr]int {
	uses := map[*ir.Instr]int{}
	body.Walk(func(in *ir.Instr) {
		for _, arg := range in.Args {
			if !arg.Floating() {
				uses[arg]++
			}
		}
	})
	return uses
}

// Inside is what a construct defines.
type Inside struct {
	Values map[*ir.Instr]bool // its indices and instructions, at any depth
	Vars   map[*ir.Var]bool
}

// InsideOf lists what a construct defines.
func InsideOf(construct *ir.Instr) Inside {
	inside := Inside{map[*ir.Instr]bool{}, map[*ir.Var]bool{}}
	addParams := func(in *ir.Instr) {
		for _, b := range in.Blocks {
			for _, param := range b.Params {
				inside.Values[param] = true
			}
		}
	}
	addParams(construct)
	for _, b := range construct.Blocks {
		b.Walk(func(in *ir.Instr) {
			inside.Values[in] = true
			addParams(in)
			if in.Op == ir.Declare {
				inside.Vars[in.Var] = true
			}
		})
	}
	return inside
}

// OutwardJumps returns the jumps in a construct that go to something around it.
func OutwardJumps(construct *ir.Instr) []*ir.Instr {
	var jumps []*ir.Instr
	inner := map[*ir.Instr]bool{construct: true}
	for _, b := range construct.Blocks {
		b.Walk(func(in *ir.Instr) {
			if len(in.Blocks) > 0 {
				inner[in] = true
			} else if in.Op.Class() == ir.Jump && !inner[in.Target] {
				jumps = append(jumps, in)
			}
		})
	}
	return jumps
}

// Targeted reports whether a construct is the target of a Break or of a Continue.
func Targeted(construct *ir.Instr, jump ir.Op) bool {
	return construct.Body().Contains(func(in *ir.Instr) bool { return in.Op == jump && in.Target == construct })
}

// EndsEarly reports whether a jump can cut a loop short.
func EndsEarly(loop *ir.Instr) bool { return Targeted(loop, ir.Break) || len(OutwardJumps(loop)) > 0 }

// Extent returns how many indices one axis of a For over bounds has, if that is known.
func Extent(loop *ir.Instr, axis int) (int64, bool) {
	begin, knownBegin := loop.Args[2*axis].IntValue()
	end, knownEnd := loop.Args[2*axis+1].IntValue()
	return max(0, end-begin), knownBegin && knownEnd
}

// Trips returns how many iterations a loop has, if that is known. Huge counts are capped.
func Trips(loop *ir.Instr) (int64, bool) {
	if loop.Op != ir.For || loop.Node != nil {
		return 0, false
	}
	trips := int64(1)
	for axis := range loop.Body().Params {
		extent, known := Extent(loop, axis)
		if !known {
			return 0, false
		}
		trips = min(trips, 1<<30) * extent
	}
	return trips, true
}
