package launch

import (
	"cmp"
	"math"
	"slices"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// Array describes memory that the caller keeps alive while it is in a context.
type Array struct {
	Address  uint64
	Type     types.Type
	Shape    []int64 // the element's axes included
	Strides  []int64 // in bytes
	ReadOnly bool
	Swapped  bool // its bytes are not in the processor's order
}

// region is the span of addresses that a buffer touches.
type region struct {
	start, end uint64
	written    bool
	strided    bool
	aliased    bool // two indices may name the same bytes
}

// SetArgArray gives an array to an array parameter.
func (c *Context) SetArgArray(index int, array Array) error {
	p, err := c.param(index)
	if err != nil {
		return err
	}
	if p.Array == nil {
		return c.Refuse(index, "an array")
	}
	return c.setArray(p.Name, p.Type.Type, p.Array, array)
}

// SetArgGrad gives the gradient of an array parameter that has one.
func (c *Context) SetArgGrad(index int, array Array) error {
	p, err := c.param(index)
	if err != nil {
		return err
	}
	if p.Grad == nil {
		return c.failArg(wrongType, p.Name, "takes no gradient")
	}
	return c.setArray(p.Name+".grad", p.Type.Type, p.Grad, array)
}

func (c *Context) setArray(name string, scalar types.Type, slots *ArraySlots, array Array) error {
	if err := c.checkArray(name, scalar, slots, array); err != nil {
		return err
	}
	c.set(slots.Slot, array.Address)
	for axis, extent := range array.Shape[:slots.Rank] {
		c.set(slots.Slot+1+axis, uint64(extent))
	}
	for axis, stride := range array.Strides {
		c.set(slots.Slot+1+slots.Rank+axis, uint64(stride))
	}
	if c.regions == nil {
		c.regions = map[int]region{}
	}
	c.regions[slots.Slot] = array.region(slots.Written)
	return nil
}

func (c *Context) checkArray(name string, scalar types.Type, slots *ArraySlots, array Array) error {
	axes := slots.Rank + len(slots.ElementShape)
	sameExtent := func(given int64, needed int) bool { return given == int64(needed) }
	switch {
	case array.Type != scalar:
		return c.failArg(wrongArray, name, "needs an array of %s, but was given one of %s", scalar, array.Type)
	case len(array.Shape) != axes || len(array.Strides) != axes:
		return c.failArg(wrongArray, name, "needs an array with %d axes, but was given one with %d", axes, len(array.Shape))
	case !slices.EqualFunc(array.Shape[slots.Rank:], slots.ElementShape, sameExtent):
		return c.failArg(wrongArray, name, "needs elements of shape %v, but the array's shape is %v",
			slots.ElementShape, array.Shape)
	case slices.ContainsFunc(array.Shape, func(extent int64) bool { return extent < 0 || extent > math.MaxInt32 }):
		return c.failArg(wrongArray, name, "has the shape %v, but indices are i32: reshape it so that each extent is "+
			"below 2**31", array.Shape)
	case array.Swapped:
		return c.failArg(wrongArray, name, "is not in native byte order: convert it with "+
			"a.astype(a.dtype.newbyteorder('='))")
	case !array.isAligned():
		return c.failArg(wrongArray, name, "is not aligned to its %d-byte items: pass a copy", scalar.Size())
	case array.ReadOnly && slots.Written:
		return c.failArg(wrongArray, name, "is read-only, but the kernel writes to it")
	}
	return nil
}

func (a Array) isAligned() bool {
	combined := a.Address
	for axis, stride := range a.Strides {
		if a.Shape[axis] > 1 {
			combined |= uint64(stride)
		}
	}
	return a.Address != 0 && combined%uint64(a.Type.Size()) == 0
}

func (a Array) region(written bool) region {
	r := region{start: a.Address, end: a.Address, written: written}
	if slices.Contains(a.Shape, 0) {
		return r
	}
	type axis struct{ extent, step int64 }
	var axes []axis
	contiguous := int64(a.Type.Size())
	r.end += uint64(contiguous)
	for k, extent := range slices.Backward(a.Shape) {
		if extent == 1 {
			continue
		}
		stride := a.Strides[k]
		r.strided = r.strided || stride != contiguous
		contiguous *= extent
		if stride < 0 {
			r.start += uint64(stride * (extent - 1))
		} else {
			r.end += uint64(stride * (extent - 1))
		}
		axes = append(axes, axis{extent, max(stride, -stride)})
	}
	r.strided = r.strided || r.end-r.start >= ir.CompactBytes
	// No two indices meet if each axis steps over everything that the finer ones span.
	slices.SortFunc(axes, func(x, y axis) int { return cmp.Compare(x.step, y.step) })
	span := int64(a.Type.Size())
	for _, x := range axes {
		r.aliased = r.aliased || x.step < span
		span += x.step * (x.extent - 1)
	}
	return r
}

func (r region) conflictsWith(other region) bool {
	return (r.written || other.written) && max(r.start, other.start) < min(r.end, other.end)
}

// surelyMeets leaves out views that only interleave.
func (r region) surelyMeets(other region) bool {
	return r.conflictsWith(other) && (r.start == other.start || !r.strided && !other.strided)
}

func (c *Context) haveSameExtents(a, b *ArraySlots) bool {
	return slices.Equal(c.slots[a.Slot+1:][:a.Rank], c.slots[b.Slot+1:][:b.Rank])
}

// checkGradientsApart refuses an output whose gradient shares cells that the output itself does not. A gradient
// kernel clears each cell as it reads it, so the next reader would find zero.
func (c *Context) checkGradientsApart() error {
	for _, p := range c.signature.Params {
		if !c.signature.IsGradient || p.Grad == nil || !p.Array.Written {
			continue
		}
		data, grad := c.regions[p.Array.Slot], c.regions[p.Grad.Slot]
		if grad.aliased && !data.aliased {
			return c.failArg(wrongArray, p.Name, "has a gradient whose entries overlap: make that contiguous")
		}
		for _, q := range c.signature.Params {
			if q.Grad != nil && grad.surelyMeets(c.regions[q.Grad.Slot]) && !data.conflictsWith(c.regions[q.Array.Slot]) {
				return c.failArg(wrongArray, p.Name, "has a gradient that overlaps that of `%s`: give each its own", q.Name)
			}
		}
	}
	return nil
}

func (c *Context) shortExtents() map[int]int {
	var short map[int]int
	for _, p := range c.signature.Params {
		for _, array := range []*ArraySlots{p.Array, p.Grad} {
			for axis := 1; array != nil && axis < array.Rank; axis++ {
				slot := array.Slot + 1 + axis
				if extent := int(c.slots[slot]); extent >= 1 && extent <= ir.ShortExtent {
					if short == nil {
						short = map[int]int{}
					}
					short[slot] = extent
				}
			}
		}
	}
	return short
}

func (c *Context) variant() ir.Variant {
	var variant ir.Variant
	if len(c.regions) == 0 {
		return variant
	}
	variant.Extents = c.shortExtents()
	var others []region
	for _, tree := range c.signature.Trees {
		start := c.slots[tree.Slot]
		others = append(others, region{start: start, end: start + uint64(tree.Size), written: tree.Written})
	}
	for _, array := range c.regions {
		variant.Strided = variant.Strided || array.strided
		variant.Overlap = variant.Overlap || array.aliased && array.written || slices.ContainsFunc(others, array.conflictsWith)
		others = append(others, array)
	}
	return variant
}
