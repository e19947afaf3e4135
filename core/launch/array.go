package launch

import (
	"slices"

	"github.com/taichi-go/taichi_go/core/diag"
	"github.com/taichi-go/taichi_go/core/layout"
	"github.com/taichi-go/taichi_go/core/types"
)

// Array describes memory that the caller keeps alive while it is in a context.
type Array struct {
	Address  uint64     `json:"address"`
	Type     types.Type `json:"type"`
	Shape    []int64    `json:"shape"`   // the element's axes included
	Strides  []int64    `json:"strides"` // in bytes
	ReadOnly bool       `json:"read_only"`
	Swapped  bool       `json:"swapped"` // its bytes are not in the processor's order
	// WhyCopied is a sentence, if the memory is only a copy of the caller's.
	WhyCopied string `json:"why_copied"`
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
	return c.setArray(p.Name, p.Type, p.Array, array)
}

// SetArgGrad gives the gradient of an array parameter that has one.
func (c *Context) SetArgGrad(index int, array Array) error {
	p, err := c.param(index)
	if err != nil {
		return err
	}
	if p.Grad == nil {
		return c.failArg(diag.ArgumentType, p.Name, "takes no gradient")
	}
	return c.setArray(p.Name+".grad", p.Type, p.Grad, array)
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
	array.Shape, array.Strides = slices.Clone(array.Shape), slices.Clone(array.Strides)
	c.arrays[slots.Slot] = array
	return nil
}

func (c *Context) checkArray(name string, scalar types.Type, slots *ArraySlots, array Array) error {
	axes := slots.Rank + len(slots.ElementShape)
	sameExtent := func(given int64, needed int) bool { return given == int64(needed) }
	switch {
	case array.Type != scalar:
		return c.failArg(diag.ArgumentValue, name, "needs an array of %s, but was given one of %s", scalar, array.Type)
	case len(array.Shape) != axes || len(array.Strides) != axes:
		return c.failArg(diag.ArgumentValue, name, "needs an array with %d axes, but was given one with %d", axes, len(array.Shape))
	case !slices.EqualFunc(array.Shape[slots.Rank:], slots.ElementShape, sameExtent):
		return c.failArg(diag.ArgumentValue, name, "needs elements of shape %v, but the array's shape is %v",
			slots.ElementShape, array.Shape)
	case slices.ContainsFunc(array.Shape, func(extent int64) bool { return extent < 0 || extent > layout.MaxExtent }):
		return c.failArg(diag.ArgumentValue, name, "has the shape %v, but each extent must be below 2**31", array.Shape).
			Note("Indices are i32. Reshape it.")
	case array.Swapped:
		return c.failArg(diag.ArgumentValue, name, "is not in native byte order").
			Note("Convert it with a.astype(a.dtype.newbyteorder('=')).")
	case !array.isAligned() && slots.Record != "" && !slots.MayBeUnaligned:
		return c.failArg(diag.ArgumentValue, name, "is not aligned, which an atomic update such as += needs").
			Note("Make the records' type with np.dtype([...], align=True).")
	case !array.isAligned() && (!slots.MayBeUnaligned || array.Address == 0):
		return c.failArg(diag.ArgumentValue, name, "is not aligned to its %d-byte items", scalar.Size()).Note("Pass a copy.")
	case array.WhyCopied != "" && slots.Written:
		return c.failArg(diag.ArgumentValue, name, "can only be read from a copy, but the kernel writes to it").Note(array.WhyCopied)
	case array.ReadOnly && slots.Written:
		return c.failArg(diag.ArgumentValue, name, "is read-only, but the kernel writes to it")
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

func (a Array) isEmpty() bool { return slices.Contains(a.Shape, 0) }

func (a Array) step(axis int) int64 { return max(a.Strides[axis], -a.Strides[axis]) }

// isPacked reports whether the array is C-contiguous.
func (a Array) isPacked() bool {
	packed := int64(a.Type.Size())
	for axis, extent := range slices.Backward(a.Shape) {
		if extent > 1 && a.Strides[axis] != packed {
			return false
		}
		packed *= extent
	}
	return true
}

// isAliased reports whether two indices may name the same bytes. None do if each axis steps over everything that
// the finer ones span.
func (a Array) isAliased() bool {
	spanned := int64(a.Type.Size())
	for _, axis := range a.axesByStep() {
		if a.step(axis) < spanned {
			return true
		}
		spanned += a.step(axis) * (a.Shape[axis] - 1)
	}
	return false
}

// span is the addresses from start to before end.
type span struct{ start, end uint64 }

func (s span) meets(other span) bool { return max(s.start, other.start) < min(s.end, other.end) }

func (a Array) span() span {
	if a.isEmpty() {
		return span{a.Address, a.Address}
	}
	s := span{a.Address, a.Address + uint64(a.Type.Size())}
	for axis, stride := range a.Strides {
		if reach := stride * (a.Shape[axis] - 1); reach < 0 {
			s.start += uint64(reach)
		} else {
			s.end += uint64(reach)
		}
	}
	return s
}

// surelyMeets leaves out views that only interleave.
func (a Array) surelyMeets(other Array) bool {
	return a.span().meets(other.span()) && (a.Address == other.Address || a.isPacked() && other.isPacked())
}

// checkGradientsApart refuses an output whose gradient shares cells that the output itself does not. A gradient
// kernel clears each cell as it reads it, so the next reader would find zero.
func (c *Context) checkGradientsApart() error {
	for _, p := range c.signature.Params {
		if !c.signature.IsGradient || p.Grad == nil || !p.Array.Written || c.arrays[p.Grad.Slot].isEmpty() {
			continue
		}
		data, grad := c.arrays[p.Array.Slot], c.arrays[p.Grad.Slot]
		if grad.isAliased() && !data.isAliased() {
			return c.failArg(diag.ArgumentValue, p.Name, "has a gradient whose entries overlap").Note("Make that contiguous.")
		}
		for _, q := range c.signature.Params {
			if q.Grad != nil && grad.surelyMeets(c.arrays[q.Grad.Slot]) && !data.span().meets(c.arrays[q.Array.Slot].span()) {
				return c.failArg(diag.ArgumentValue, p.Name, "has a gradient that overlaps that of `%s`", q.Name).Note("Give each its own.")
			}
		}
	}
	return nil
}
