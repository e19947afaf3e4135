package launch

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/taichi-go/taichi_go/core/diag"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// Context collects the arguments of a launch. It may be changed and used again; a call that fails changes nothing.
type Context struct {
	signature *Signature
	slots     []uint64
	isSet     []bool        // by slot
	arrays    map[int]Array // by slot
}

// MakeLaunchContext returns a context with nothing set.
func (s *Signature) MakeLaunchContext() *Context {
	return &Context{s, make([]uint64, s.SlotCount), make([]bool, s.SlotCount), map[int]Array{}}
}

func (c *Context) set(slot int, value uint64) {
	c.slots[slot], c.isSet[slot] = value, true
}

func (c *Context) param(index int) (*Param, error) {
	if index < 0 || index >= len(c.signature.Params) {
		return nil, diag.Errorf(diag.ArgumentNumber, "Kernel `%s` has %d launch arguments, so there is no argument %d",
			c.signature.Kernel, len(c.signature.Params), index)
	}
	return &c.signature.Params[index], nil
}

// Refuse returns the error for giving a parameter a value that is described by given, such as "str".
func (c *Context) Refuse(index int, given string) error {
	p, err := c.param(index)
	if err != nil {
		return err
	}
	needed := p.Type.String()
	if p.Array != nil {
		needed = "an array of " + needed
	}
	return c.failArg(diag.ArgumentType, p.Name, "needs %s, but was given %s", needed, given)
}

// SetArgInt gives an integer to a scalar parameter. One of an integer type takes whatever fits its width, signed or
// unsigned.
func (c *Context) SetArgInt(index int, value int64) error {
	if value >= 0 {
		return c.SetArgUint(index, uint64(value))
	}
	return c.setInteger(index, uint64(value), bits.Len64(uint64(^value))+1, float64(value), value)
}

// SetArgUint is SetArgInt for the whole range of u64.
func (c *Context) SetArgUint(index int, value uint64) error {
	return c.setInteger(index, value, bits.Len64(value), float64(value), value)
}

func (c *Context) setInteger(index int, pattern uint64, width int, asFloat float64, shown any) error {
	p, err := c.param(index)
	switch {
	case err != nil:
		return err
	case p.Array != nil:
		return c.Refuse(index, "int")
	case p.Type.IsFloat():
		return c.SetArgFloat(index, asFloat)
	case p.Type == types.U1:
		c.set(p.Slot, min(pattern, 1)) // a truth value, as in a cast
	case width > p.Type.Bits():
		return c.failArg(diag.ArgumentType, p.Name, "needs %s, but was given the int %d, which does not fit in %d bits",
			p.Type, shown, p.Type.Bits())
	default:
		c.set(p.Slot, p.Type.Wrap(pattern))
	}
	return nil
}

// SetArgFloat gives a number to a parameter of a float type.
func (c *Context) SetArgFloat(index int, value float64) error {
	p, err := c.param(index)
	if err != nil {
		return err
	}
	if p.Array != nil || !p.Type.IsFloat() {
		return c.Refuse(index, "float")
	}
	c.set(p.Slot, math.Float64bits(p.Type.Round(value)))
	return nil
}

// SetTree says where the memory of one of the kernel's trees is.
func (c *Context) SetTree(index int, address uint64) error {
	if index < 0 || index >= len(c.signature.Trees) || address == 0 {
		return diag.Errorf(diag.Runtime, "Kernel `%s` has no tree %d at %#x", c.signature.Kernel, index, address)
	}
	c.set(c.signature.Trees[index].Slot, address)
	return nil
}

// Finish checks that the context is complete and belongs to the kernel about to run. It returns the slots, which
// stay the context's own, and the variant of the code that suits them.
func (c *Context) Finish(kernel *Signature) ([]uint64, ir.Variant, error) {
	if kernel != c.signature {
		return nil, ir.Variant{}, diag.Errorf(diag.Runtime, "This launch context was made by another instance, of kernel `%s`, "+
			"and cannot launch this instance of `%s`", c.signature.Kernel, kernel.Kernel)
	}
	for _, p := range kernel.Params {
		switch {
		case p.Array == nil && !c.isSet[p.Slot], p.Array != nil && !c.isSet[p.Array.Slot]:
			return nil, ir.Variant{}, c.failArg(diag.Runtime, p.Name, "has not been set")
		case p.Grad != nil && !c.isSet[p.Grad.Slot]:
			return nil, ir.Variant{}, c.failArg(diag.Runtime, p.Name, "has not been given its gradient")
		case p.Grad != nil && !slices.Equal(c.arrays[p.Array.Slot].Shape, c.arrays[p.Grad.Slot].Shape):
			return nil, ir.Variant{}, c.failArg(diag.ArgumentValue, p.Name, "and its gradient differ in shape")
		}
	}
	if err := c.checkGradientsApart(); err != nil {
		return nil, ir.Variant{}, err
	}
	for _, tree := range kernel.Trees {
		if !c.isSet[tree.Slot] {
			return nil, ir.Variant{}, diag.Errorf(diag.Runtime, "The fields of kernel `%s` have not been set", kernel.Kernel)
		}
	}
	return c.slots, c.variant(c.arrayConditions()), nil
}

// Bytes returns slots as they lie in memory.
func Bytes(slots []uint64) []byte {
	data := make([]byte, 0, 8*len(slots))
	for _, slot := range slots {
		data = binary.NativeEndian.AppendUint64(data, slot)
	}
	return data
}
