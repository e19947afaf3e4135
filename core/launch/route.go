package launch

import (
	"cmp"
	"math"
	"slices"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/layout"
	"github.com/taichi-go/taichi_go/core/types"
)

// Route says which other arguments a Context would accept too, and give the same variant. With it a caller launches
// again without asking: it checks the conditions and fills the slots, and needs to know none of the reasons.
type Route struct {
	Slots   []byte            `json:"slots"`   // with the trees and the empty arrays set
	Numbers []NumberCondition `json:"numbers"` // in the order of the parameters
	Arrays  []ArrayCondition  `json:"arrays"`  // likewise, each gradient after its array
}

// Range is the integers from its first to its second, both included.
type Range [2]int64

// NumberCondition admits a scalar argument.
type NumberCondition struct {
	Slot int `json:"slot"`
	// FloatBits is the width of a float type: any real number goes in the slot, rounded to it. Otherwise it is 0.
	FloatBits int `json:"float_bits"`
	// Integers go in the slot as they are, if FloatBits is 0.
	Integers Range `json:"integers"`
}

// ArrayCondition admits an array of the same scalar type as the first. Its address and strides must be multiples of
// ItemBytes. The slots from Slot on get its address, Rank extents and every stride.
type ArrayCondition struct {
	Slot      int     `json:"slot"`
	Rank      int     `json:"rank"`
	ItemBytes int64   `json:"item_bytes"`
	Writable  bool    `json:"writable"` // whether it must be
	Changed   bool    `json:"changed"`  // see ArraySlots
	Extents   []Range `json:"extents"`  // for each axis
	Empty     bool    `json:"empty"`    // if so, none of the fields below apply, and its slots stay as they are
	Packed    bool    `json:"packed"`   // whether it is C-contiguous
	Bytes     Range   `json:"bytes"`    // from its lowest address to its highest
	Strides   []int64 `json:"strides"`  // empty for any
	// Twin is the Slot of an earlier array that has the same extents, or this one's own.
	Twin       int         `json:"twin"`
	Neighbours []Neighbour `json:"neighbours"`
}

// Neighbour is memory that an array's span must meet, or must not: an earlier one of Route.Arrays, or if Array is
// negative the addresses from Start to before End.
type Neighbour struct {
	Array int    `json:"array"`
	Start uint64 `json:"start"`
	End   uint64 `json:"end"`
	Meets bool   `json:"meets"`
}

// Route returns the conditions around the arguments that Finish has accepted, or nil if they have none this simple.
func (c *Context) Route() *Route {
	route, fixed := new(Route), make([]uint64, len(c.slots))
	for _, tree := range c.signature.Trees {
		fixed[tree.Slot] = c.slots[tree.Slot]
	}
	for _, p := range c.signature.Params {
		switch {
		case p.Array != nil:
		case p.Type.IsFloat():
			route.Numbers = append(route.Numbers, NumberCondition{Slot: p.Slot, FloatBits: p.Type.Bits()})
		default:
			route.Numbers = append(route.Numbers, NumberCondition{Slot: p.Slot, Integers: valuesOf(p.Type)})
		}
	}
	route.Arrays = c.arrayConditions()
	for _, a := range route.Arrays {
		if a.Empty {
			copy(fixed[a.Slot:][:1+a.Rank+len(a.Extents)], c.slots[a.Slot:])
		}
	}
	route.Slots = Bytes(fixed)
	// Where memory overlaps, checkGradientsApart asks more than a condition can say.
	if c.signature.IsGradient && c.variant(route.Arrays).Overlap {
		return nil
	}
	return route
}

// valuesOf returns the values of an integer type that an int64 can hold.
func valuesOf(t types.Type) Range {
	if t.IsSigned() {
		return Range{-1 << (t.Bits() - 1), 1<<(t.Bits()-1) - 1}
	}
	return Range{0, 1<<min(t.Bits(), 63) - 1}
}

// variant reads off the conditions which code suits them. It may ask of an array only what they hold fixed, and so
// all arguments that take one route have one variant.
func (c *Context) variant(conditions []ArrayCondition) ir.Variant {
	var variant ir.Variant
	for _, a := range conditions {
		if !a.Empty {
			variant.Strided = variant.Strided || !a.Packed || a.Bytes[0] >= ir.CompactBytes
			variant.Overlap = variant.Overlap || len(a.Strides) > 0 && c.arrays[a.Slot].isAliased() ||
				slices.ContainsFunc(a.Neighbours, func(n Neighbour) bool { return n.Meets })
		}
		for axis := 1; axis < a.Rank; axis++ {
			if extents := a.Extents[axis]; extents[0] >= 1 && extents[1] <= ir.ShortExtent {
				if variant.Extents == nil {
					variant.Extents = map[int]int{}
				}
				variant.Extents[a.Slot+1+axis] = int(extents[0])
			}
		}
	}
	return variant
}

func (c *Context) arrayConditions() []ArrayCondition {
	var conditions []ArrayCondition
	var added []*ArraySlots
	add := func(slots, twin *ArraySlots) {
		array := c.arrays[slots.Slot]
		condition := array.condition(slots)
		condition.Twin = twin.Slot
		for _, tree := range c.signature.Trees {
			if start := c.slots[tree.Slot]; slots.RivalsTree(tree) {
				memory := span{start, start + uint64(tree.Size)}
				condition.Neighbours = append(condition.Neighbours, Neighbour{-1, start, memory.end, array.span().meets(memory)})
			}
		}
		for number, earlier := range added {
			if slots.Rivals(earlier) {
				meets := array.span().meets(c.arrays[earlier.Slot].span())
				condition.Neighbours = append(condition.Neighbours, Neighbour{Array: number, Meets: meets})
			}
		}
		conditions, added = append(conditions, condition), append(added, slots)
	}
	for _, p := range c.signature.Params {
		if p.Array != nil {
			add(p.Array, p.Array)
		}
		if p.Grad != nil {
			add(p.Grad, p.Array)
		}
	}
	return conditions
}

// condition returns all that does not depend on other memory.
func (a Array) condition(slots *ArraySlots) ArrayCondition {
	condition := ArrayCondition{
		Slot: slots.Slot, Rank: slots.Rank, ItemBytes: int64(a.Type.Size()), Writable: slots.Written,
		Changed: slots.Changed, Empty: a.isEmpty(), Packed: a.isPacked(), Bytes: Range{1, math.MaxInt64},
	}
	for axis, extent := range a.Shape {
		switch {
		case condition.Empty || axis >= slots.Rank || axis > 0 && extent <= ir.ShortExtent:
			condition.Extents = append(condition.Extents, Range{extent, extent})
		case axis == 0:
			condition.Extents = append(condition.Extents, Range{1, layout.MaxExtent})
		default:
			condition.Extents = append(condition.Extents, Range{ir.ShortExtent + 1, layout.MaxExtent})
		}
	}
	switch memory := a.span(); {
	case condition.Empty:
	case condition.Packed && memory.end-memory.start < ir.CompactBytes:
		condition.Bytes[1] = ir.CompactBytes - 1
	case condition.Packed:
		condition.Bytes[0] = ir.CompactBytes
	case slots.Written:
		condition.Strides = a.Strides
		a.keepAliasing(condition.Extents)
	}
	return condition
}

// keepAliasing narrows extents to those with which, at these strides, indices meet only if they do now.
func (a Array) keepAliasing(extents []Range) {
	axes := a.axesByStep()
	room := slices.Repeat([]int64{1}, len(a.Shape))
	for k, axis := range axes {
		if room[axis] = layout.MaxExtent; k+1 < len(axes) {
			room[axis] = a.step(axes[k+1]) / max(a.step(axis), 1)
		}
	}
	// An axis that ends within one step of the next coarser can never reach into it.
	nests := !a.isAliased() && !slices.ContainsFunc(axes, func(axis int) bool { return a.Shape[axis] > room[axis] })
	for axis, extent := range a.Shape {
		if nests {
			extents[axis][1] = min(extents[axis][1], room[axis])
		} else {
			extents[axis] = Range{extent, extent}
		}
	}
}

// axesByStep lists the axes that have more than one index, the finest first.
func (a Array) axesByStep() []int {
	var axes []int
	for axis, extent := range a.Shape {
		if extent > 1 {
			axes = append(axes, axis)
		}
	}
	slices.SortFunc(axes, func(x, y int) int { return cmp.Compare(a.step(x), a.step(y)) })
	return axes
}
