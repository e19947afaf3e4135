package bindings

import (
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"strconv"
	"strings"

	"github.com/taichi-go/taichi_go/core/launch"
	"github.com/taichi-go/taichi_go/core/types"
)

// Signature says how to launch one instance of a kernel.
type Signature struct {
	signature *launch.Signature
}

// ParseSignature reads what Program.Signature returned, maybe in the Go runtime of a parent process.
func ParseSignature(text string) (signature *Signature, err error) {
	defer guard(&err)
	parsed := new(launch.Signature)
	if err := json.Unmarshal([]byte(text), parsed); err != nil {
		return nil, err
	}
	return &Signature{parsed}, nil
}

// MakeLaunchContext returns a context with no argument set.
func (s *Signature) MakeLaunchContext() (context *LaunchContext, err error) {
	defer guard(&err)
	return &LaunchContext{context: s.signature.MakeLaunchContext()}, nil
}

// LaunchContext is a launch.Context. Python serialises the calls on each.
type LaunchContext struct {
	context *launch.Context
}

// SetArgInt gives a signed integer to a scalar parameter.
func (c *LaunchContext) SetArgInt(index int, value int64) (err error) {
	defer guard(&err)
	return c.context.SetArgInt(index, value)
}

// SetArgUint gives an unsigned integer to a scalar parameter.
func (c *LaunchContext) SetArgUint(index int, value uint64) (err error) {
	defer guard(&err)
	return c.context.SetArgUint(index, value)
}

// SetArgFloat gives a float to a scalar parameter.
func (c *LaunchContext) SetArgFloat(index int, value float64) (err error) {
	defer guard(&err)
	return c.context.SetArgFloat(index, value)
}

// SetArgArray gives an array, or its gradient, to an array parameter. axes holds its extents and then its strides,
// with spaces between.
func (c *LaunchContext) SetArgArray(index int, isGrad bool, address uint64, dtype string, axes string,
	readOnly bool, swapped bool) (err error) {
	defer guard(&err)
	scalar, known := types.Named(dtype)
	if !known {
		return c.context.Refuse(index, "an array of "+dtype)
	}
	var numbers []int64
	for field := range strings.FieldsSeq(axes) {
		number, err := strconv.ParseInt(field, 10, 64)
		if err != nil {
			return err
		}
		numbers = append(numbers, number)
	}
	rank := len(numbers) / 2
	array := launch.Array{
		Address: address, Type: scalar, Shape: numbers[:rank], Strides: numbers[rank:], ReadOnly: readOnly, Swapped: swapped,
	}
	if isGrad {
		return c.context.SetArgGrad(index, array)
	}
	return c.context.SetArgArray(index, array)
}

// SetTree says where one of the kernel's trees is.
func (c *LaunchContext) SetTree(index int, address uint64) (err error) {
	defer guard(&err)
	return c.context.SetTree(index, address)
}

// Refuse fails with the error for giving a parameter a value that is described by given.
func (c *LaunchContext) Refuse(index int, given string) (err error) {
	defer guard(&err)
	return c.context.Refuse(index, given)
}

// Finish checks the context against the kernel about to run. It returns the bytes of the slots in hexadecimal, a space,
// and the ir.Variant to run as JSON.
func (c *LaunchContext) Finish(kernel *Signature) (text string, err error) {
	defer guard(&err)
	slots, variant, err := c.context.Finish(kernel.signature)
	if err != nil {
		return "", err
	}
	data := make([]byte, 0, 8*len(slots))
	for _, slot := range slots {
		data = binary.NativeEndian.AppendUint64(data, slot)
	}
	text, err = marshal(variant)
	return hex.EncodeToString(data) + " " + text, err
}
