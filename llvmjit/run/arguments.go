package run

import (
	"fmt"
	"reflect"
	"runtime"
	"slices"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/launch"
	"github.com/taichi-go/taichi_go/core/types"
)

// Array is a slice seen as an array of any shape. A bare slice has one axis.
type Array struct {
	Data    any     // a slice of numbers, bools or Halves
	Shape   []int64 // the element's axes included
	Strides []int64 // in items; nil for row-major
	First   int64   // the position in Data of the item at index 0
	Grad    *Array  // for a parameter that takes a gradient
}

// Guarded code reads from an array's address even if every index is out of range.
var nowhere [512]uint64

func (k *Kernel) bind(arguments []any, pins *runtime.Pinner) ([]uint64, ir.Variant, error) {
	params, trees := k.source.Params, k.source.Trees
	if len(arguments) != len(params)+len(trees) {
		return nil, ir.Variant{}, fmt.Errorf("kernel %s takes %d arguments and %d trees, but was given %d values",
			k.source.Name, len(params), len(trees), len(arguments))
	}
	context := k.signature.MakeLaunchContext()
	for index, argument := range arguments[:len(params)] {
		if err := setArgument(context, index, argument, pins); err != nil {
			return nil, ir.Variant{}, err
		}
	}
	for index, argument := range arguments[len(params):] {
		tree, _ := argument.(*Tree)
		if !tree.suits(trees[index].Tree) {
			return nil, ir.Variant{}, fmt.Errorf("tree %d of kernel %s needs an open *Tree of its layout", index, k.source.Name)
		}
		if err := context.SetTree(index, tree.address()); err != nil {
			return nil, ir.Variant{}, err
		}
	}
	return context.Finish(k.signature)
}

func setArgument(context *launch.Context, index int, argument any, pins *runtime.Pinner) error {
	switch value := reflect.ValueOf(argument); {
	case value.CanInt():
		return context.SetArgInt(index, value.Int())
	case value.CanUint():
		return context.SetArgUint(index, value.Uint())
	case value.CanFloat():
		return context.SetArgFloat(index, value.Float())
	case value.Kind() == reflect.Bool:
		return context.SetArgUint(index, ir.Bool(value.Bool()).Bits)
	case value.Kind() == reflect.Slice:
		argument = Array{Data: argument, Shape: []int64{int64(value.Len())}}
	}
	array, isArray := argument.(Array)
	if !isArray {
		return context.Refuse(index, fmt.Sprintf("a %T", argument))
	}
	described, err := array.describe(pins)
	if err == nil {
		err = context.SetArgArray(index, described)
	}
	if err == nil && array.Grad != nil {
		if described, err = array.Grad.describe(pins); err == nil {
			err = context.SetArgGrad(index, described)
		}
	}
	return err
}

// describe checks that the array stays inside its slice, since the kernel's guards know only its shape.
func (a Array) describe(pins *runtime.Pinner) (launch.Array, error) {
	data := reflect.ValueOf(a.Data)
	if data.Kind() != reflect.Slice || scalarTypes[data.Type().Elem()] == types.Void {
		return launch.Array{}, fmt.Errorf("a %T cannot be an array", a.Data)
	}
	if a.Strides != nil && len(a.Strides) != len(a.Shape) {
		return launch.Array{}, fmt.Errorf("the shape %v does not go with the strides %v", a.Shape, a.Strides)
	}
	described := launch.Array{Type: scalarTypes[data.Type().Elem()], Shape: a.Shape, Strides: make([]int64, len(a.Shape))}
	// In floats, so that no product overflows.
	least, most, stride := float64(a.First), float64(a.First), int64(1)
	for axis, extent := range slices.Backward(a.Shape) {
		if a.Strides != nil {
			stride = a.Strides[axis]
		}
		reach := float64(stride) * float64(extent-1)
		least, most = least+min(0, reach), most+max(0, reach)
		described.Strides[axis], stride = stride*int64(described.Type.Size()), stride*extent
	}
	first := reflect.ValueOf(&nowhere[len(nowhere)/2])
	if !slices.Contains(a.Shape, 0) {
		if least < 0 || most >= float64(data.Len()) {
			return launch.Array{}, fmt.Errorf("an array of shape %v does not fit in its %d items", a.Shape, data.Len())
		}
		first = data.Index(int(a.First)).Addr()
	}
	pins.Pin(first.UnsafePointer())
	described.Address = uint64(first.Pointer())
	return described, nil
}
