package transform

import (
	"fmt"
	"math/big"
	"slices"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// Value is what an expression gives.
//
// Known while compiling: nil (None), bool, int64, *big.Int, float64, string, types.Type, Builtin, *Object, Slice.
// Known only at run time: *ir.Instr (a scalar), *place (where a scalar lives), *array, *choice, *iterator, *text.
// Made of other values, of either sort: *Matrix, *Struct, *List, *Dict, *Range, *NDRange, *Grouped, *Bound.
type Value = any

// Matrix is a vector or a matrix. Its elements are all Python numbers, all scalars of one type, or all places;
// the host may also hand over a mixture, which loading evens out.
type Matrix struct {
	Shape    []int
	Elements []Value // row-major
	Origin   *Object // the ti.Matrix that it was read from, if any
	home     *memory // set if the elements are that memory's components, in order
	among    *choice // set if it is picked from matrices that have homes
}

// Struct is a bundle of named values.
type Struct struct {
	Names    []string
	Members  []Value
	Methods  Value   // a mapping, or None
	Origin   *Object // the ti.Struct that it was read from, if any
	isRecord bool    // it is, or was read from, an element of a NumPy record array
}

// List is a list or a tuple. It exists only while compiling.
type List struct {
	Items   []Value
	IsTuple bool
	depth   int // of run-time blocks around the place where it was made
}

// Dict is a dict, in order of insertion. It exists only while compiling.
type Dict struct {
	Keys, Values []Value
	positions    map[any]int // built on demand
	depth        int
}

// Slice is start:stop:step.
type Slice struct{ Start, Stop, Step Value }

// Range is range(start, stop, step).
type Range struct{ Start, Stop, Step Value }

// NDRange is ti.ndrange.
type NDRange struct {
	Bounds []Value // a begin and an end for each axis
}

// Grouped is ti.grouped.
type Grouped struct{ Of Value }

// Tuple makes a tuple.
func Tuple(items ...Value) *List { return &List{Items: items, IsTuple: true} }

func intTuple(numbers []int) *List {
	return Tuple(mapped(numbers, func(n int) Value { return int64(n) })...)
}

func mapped[From, To any](items []From, f func(From) To) []To {
	results := make([]To, len(items))
	for k, item := range items {
		results[k] = f(item)
	}
	return results
}

func vector(elements []Value) *Matrix {
	return &Matrix{Shape: []int{len(elements)}, Elements: elements}
}

func (m *Matrix) with(f func(Value) Value) *Matrix {
	return &Matrix{Shape: m.Shape, Elements: mapped(m.Elements, f)}
}

// size gives the rows and the columns; a vector is one column.
func (m *Matrix) size() (rows, columns int) {
	if len(m.Shape) == 1 {
		return m.Shape[0], 1
	}
	return m.Shape[0], m.Shape[1]
}

func (s *Struct) member(name string) (Value, bool) {
	if k := slices.Index(s.Names, name); k >= 0 {
		return s.Members[k], true
	}
	return nil, false
}

// dictKey turns a value into a Go map key, such that keys which are equal in Python collide.
func dictKey(v Value) any {
	switch key := plain(v).(type) {
	case bool:
		n, _ := hostInt(key)
		return n
	case float64:
		if whole := int64(key); float64(whole) == key {
			return whole
		}
		return key
	case *big.Int:
		return [1]string{key.String()}
	case *List:
		var chain any = [0]any{}
		for _, item := range key.Items {
			chain = [2]any{chain, dictKey(item)}
		}
		return chain
	case *Object:
		if method, isBound := key.Detail.(*Bound); isBound {
			return [3]any{Method, dictKey(method.Callee), dictKey(method.Receiver)}
		}
	case *Matrix:
		if key.Origin != nil {
			return key.Origin
		}
	}
	return plain(v)
}

func (d *Dict) find(key Value) (int, bool) {
	if d.positions == nil {
		d.positions = make(map[any]int, len(d.Keys))
		for k, known := range d.Keys {
			d.positions[dictKey(known)] = k
		}
	}
	k, found := d.positions[dictKey(key)]
	return k, found
}

func (d *Dict) set(key, value Value) {
	if k, found := d.find(key); found {
		d.Values[k] = value
		return
	}
	d.positions[dictKey(key)] = len(d.Keys)
	d.Keys, d.Values = append(d.Keys, key), append(d.Values, value)
}

// Replace gives the dict new contents.
func (d *Dict) Replace(contents *Dict) {
	d.Keys, d.Values, d.positions = contents.Keys, contents.Values, nil
}

// plain unwraps an object that stands for a number.
func plain(v Value) Value {
	if object, ok := v.(*Object); ok && object.Kind == Number {
		return object.Detail
	}
	return v
}

func kindOf(v Value) Kind {
	if object, ok := v.(*Object); ok {
		return object.Kind
	}
	return ""
}

func isHostNumber(v Value) bool {
	switch plain(v).(type) {
	case bool, int64, float64, *big.Int:
		return true
	}
	return false
}

func hostInt(v Value) (int64, bool) {
	switch n := plain(v).(type) {
	case int64:
		return n, true
	case bool:
		if n {
			return 1, true
		}
		return 0, true
	}
	return 0, false
}

func isScalar(v Value) bool {
	switch v.(type) {
	case *ir.Instr, *place:
		return true
	}
	return isHostNumber(v)
}

func isNumeric(v Value) bool {
	_, isMatrix := v.(*Matrix)
	return isMatrix || isScalar(v)
}

func isSequence(v Value) bool {
	_, isList := v.(*List)
	return isList || kindOf(v) == Sequence || kindOf(v) == NamedTuple || kindOf(v) == NumPyArray || isVectorLike(v)
}

// IsStatic reports whether a value, and all that it holds, is known while compiling.
func IsStatic(v Value) bool {
	switch v := v.(type) {
	case *ir.Instr, *place, *array, *choice, *iterator, *text, *cellList, *Bound:
		return false
	case *Matrix:
		return allStatic(v.Elements...)
	case *Struct:
		return allStatic(v.Members...)
	case *List:
		return allStatic(v.Items...)
	case *Dict:
		return allStatic(v.Keys...) && allStatic(v.Values...)
	case Slice:
		return allStatic(v.Start, v.Stop, v.Step)
	case *Range:
		return allStatic(v.Start, v.Stop, v.Step)
	case *NDRange:
		return allStatic(v.Bounds...)
	case *Grouped:
		return IsStatic(v.Of)
	}
	return true
}

func allStatic(values ...Value) bool {
	return !slices.ContainsFunc(values, func(v Value) bool { return !IsStatic(v) })
}

// isRunTime reports whether a value is a scalar, a matrix or a struct that only the running kernel knows.
func isRunTime(v Value) bool {
	switch v.(type) {
	case *ir.Instr, *place, *Matrix, *Struct:
		return !IsStatic(v)
	}
	return false
}

func describeShape(shape []int) string {
	switch len(shape) {
	case 0:
		return "a scalar"
	case 1:
		return fmt.Sprintf("a vector of %d", shape[0])
	}
	return fmt.Sprintf("a %dx%d matrix", shape[0], shape[1])
}

// Describe names a value for an error message, such as "a run-time f32" or "a vector of 3".
func Describe(v Value) string {
	switch v := v.(type) {
	case nil:
		return "None"
	case bool:
		return "a Python bool"
	case int64, *big.Int:
		return "a Python int"
	case float64:
		return "a Python float"
	case string, *text:
		return "a string"
	case types.Type:
		return "the type " + v.String()
	case *ir.Instr:
		return "a run-time " + v.Type.String()
	case *place:
		return "a run-time " + v.dataType().String()
	case *Matrix:
		return describeShape(v.Shape)
	case *Struct:
		return "a struct"
	case *List:
		if v.IsTuple {
			return fmt.Sprintf("a tuple of %d", len(v.Items))
		}
		return fmt.Sprintf("a list of %d", len(v.Items))
	case *Dict:
		return "a dict"
	case *array:
		return v.describe()
	case *choice:
		return Describe(v.options[0]) + " that a run-time index picks"
	case *iterator:
		return string(v.name) + "(...)"
	case ellipsis:
		return "`...`"
	case *cellList:
		return "a list of a dynamic field (give one more index)"
	case *Object:
		return v.describe()
	case Slice:
		return "a slice"
	case *Range:
		return "a range"
	case *NDRange:
		return "an ndrange"
	case *Grouped:
		return "ti.grouped(...)"
	}
	return "a function"
}

func (o *Object) describe() string {
	switch o.Kind {
	case Field:
		return "a field"
	case Function, Method:
		return "a function"
	case NumPyArray:
		return "a NumPy array"
	case HeldArray:
		return "an ndarray"
	}
	return "an object of type " + o.TypeName
}
