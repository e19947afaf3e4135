package bindings

import (
	"github.com/taichi-go/taichi_go/bindings/schema"
	"github.com/taichi-go/taichi_go/core/launch"
)

// Signature says how to launch one instance of a kernel.
type Signature struct {
	signature *launch.Signature
}

// ParseSignature reads what Program.Signature returned, maybe in the Go runtime of a parent process.
func ParseSignature(text string) (signature *Signature, err error) {
	defer guard(&err)
	parsed := new(launch.Signature)
	if err := schema.Unpack(text, parsed); err != nil {
		return nil, asInternal(err)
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

// SetArgArray gives a launch.Array to an array parameter, or to its gradient.
func (c *LaunchContext) SetArgArray(index int, isGrad bool, description string) (err error) {
	defer guard(&err)
	var array launch.Array
	if err := schema.Unpack(description, &array); err != nil {
		return asInternal(err)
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

// Finish checks the context against the kernel about to run, and returns a schema.Launch.
func (c *LaunchContext) Finish(kernel *Signature, wantsRoute bool) (finished string, err error) {
	defer guard(&err)
	slots, variant, err := c.context.Finish(kernel.signature)
	if err != nil {
		return "", err
	}
	record := schema.Launch{Slots: launch.Bytes(slots), Variant: variant}
	if wantsRoute {
		record.Route = c.context.Route()
	}
	return schema.Pack(record), nil
}
