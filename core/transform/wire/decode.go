package wire

import (
	"errors"
	"math/big"
	"slices"

	"github.com/taichi-go/taichi_go/core/transform"
	"github.com/taichi-go/taichi_go/core/types"
	"github.com/taichi-go/taichi_go/pyfront/marshal"
)

var (
	errMalformed  = errors.New("wire: Python sent a malformed message")
	errStaleProxy = errors.New("wire: a proxy has outlived its block")
)

// decoder reads one reply. It keeps its first error, and from then on gives harmless zeros.
type decoder struct {
	*Session
	err error
}

func (d *decoder) fail(err error) {
	if d.err == nil {
		d.err = err
	}
}

func (d *decoder) require(condition bool) bool {
	if !condition {
		d.fail(errMalformed)
	}
	return condition
}

func expect[T any](d *decoder, datum any) T {
	value, ok := datum.(T)
	d.require(ok)
	return value
}

func each[T any](d *decoder, datum any, read func(any) T) []T {
	var results []T
	for _, item := range expect[marshal.Tuple](d, datum) {
		results = append(results, read(item))
	}
	return results
}

func record[T any](d *decoder, datum any) (result T) {
	d.fail(marshal.Assign(&result, datum))
	return result
}

// fields reads a tuple of exactly count items.
func (d *decoder) fields(datum any, count int) []any {
	return d.exactly(expect[marshal.Tuple](d, datum), count)
}

func (d *decoder) exactly(items []any, count int) []any {
	if d.require(len(items) == count) {
		return items
	}
	return make([]any, count)
}

func (d *decoder) int(datum any) int                  { return int(expect[int64](d, datum)) }
func (d *decoder) ints(datum any) []int               { return each(d, datum, d.int) }
func (d *decoder) values(datum any) []transform.Value { return each(d, datum, d.value) }

func (d *decoder) strings(datum any) []string {
	return each(d, datum, func(item any) string { return expect[string](d, item) })
}

func (d *decoder) object(datum any) *transform.Object {
	return expect[*transform.Object](d, d.value(datum))
}

// dataType reads the name of a type, or None for Void.
func (d *decoder) dataType(datum any) types.Type {
	if datum == nil {
		return types.Void
	}
	named, known := types.Named(expect[string](d, datum))
	d.require(known)
	return named
}

// value is the inverse of encode, but an object comes with its description, and a matrix or a struct with its
// contents.
func (d *decoder) value(datum any) transform.Value {
	switch v := datum.(type) {
	case nil, bool, int64, *big.Int, float64, string:
		return v
	case marshal.Tuple:
		return transform.Tuple(d.values(v)...)
	case marshal.List:
		if len(v) > 0 {
			return d.tagged(expect[string](d, v[0]), v[1:])
		}
	}
	d.fail(errMalformed)
	return nil
}

func (d *decoder) tagged(tag string, parts []any) transform.Value {
	first := func() any { return d.exactly(parts, 1)[0] }
	switch tag {
	case "object":
		return d.described(d.exactly(parts, 4))
	case "builtin":
		return transform.Builtin(expect[string](d, first()))
	case "dtype":
		return d.dataType(expect[string](d, first()))
	case "proxy":
		return d.proxy(d.int(first()))
	case "list":
		return &transform.List{Items: d.values(first())}
	case "dict":
		parts = d.exactly(parts, 2)
		dict := &transform.Dict{Keys: d.values(parts[0]), Values: d.values(parts[1])}
		d.require(len(dict.Keys) == len(dict.Values))
		return dict
	case "slice":
		bounds := d.exactly(d.values(first()), 3)
		return transform.Slice{Start: bounds[0], Stop: bounds[1], Step: bounds[2]}
	case "range":
		bounds := d.exactly(d.values(first()), 3)
		d.require(bounds[2] != int64(0))
		return &transform.Range{Start: bounds[0], Stop: bounds[1], Step: bounds[2]}
	case "ndrange":
		bounds := d.values(first())
		d.require(len(bounds)%2 == 0)
		return &transform.NDRange{Bounds: bounds}
	case "grouped":
		return &transform.Grouped{Of: d.value(first())}
	case "matrix":
		return d.matrix(d.exactly(parts, 3))
	case "struct":
		parts = d.exactly(parts, 4)
		s := &transform.Struct{Names: d.strings(parts[0]), Members: d.values(parts[1]), Methods: d.value(parts[2])}
		s.Origin, _ = d.value(parts[3]).(*transform.Object)
		d.require(len(s.Names) == len(s.Members))
		return s
	case "array_type":
		return d.arrayType(parts)
	}
	d.fail(errMalformed)
	return nil
}

func (d *decoder) proxy(number int) transform.Value {
	if !d.require(number >= 0 && number < len(d.proxies)) {
		return nil
	}
	if !d.transformer.IsOpen(d.proxies[number].block) {
		d.fail(errStaleProxy)
	}
	return d.proxies[number].value
}

func (d *decoder) matrix(parts []any) *transform.Matrix {
	m := &transform.Matrix{Shape: d.ints(parts[0]), Elements: d.values(parts[1])}
	m.Origin, _ = d.value(parts[2]).(*transform.Object)
	count := len(m.Elements)
	d.require(slices.Equal(m.Shape, []int{count}) || len(m.Shape) == 2 && min(m.Shape[0], m.Shape[1]) >= 0 &&
		max(m.Shape[0], m.Shape[1]) <= max(count, transform.MaxElements) && m.Shape[0]*m.Shape[1] == count)
	return m
}

func (d *decoder) arrayType(parts []any) *transform.ArrayType {
	parts = d.exactly(parts, 7)
	return &transform.ArrayType{
		Element: d.dataType(parts[0]), ElementShape: d.ints(parts[1]), Rank: d.int(parts[2]),
		NeedsGrad: parts[3] == true, Clamp: parts[4] == true, Interleaved: parts[5] == true, Methods: d.value(parts[6]),
	}
}

// described reads (handle, type name, kind, detail). Only the first description of an object counts.
func (d *decoder) described(parts []any) *transform.Object {
	handle := d.int(parts[0])
	if known := d.objects[handle]; known != nil {
		return known
	}
	object := &transform.Object{
		Handle: handle, TypeName: expect[string](d, parts[1]), Kind: transform.Kind(expect[string](d, parts[2])),
	}
	switch detail := parts[3]; object.Kind {
	case transform.Number:
		switch detail.(type) {
		case bool, int64, *big.Int, float64:
			object.Detail = detail
		default:
			d.fail(errMalformed)
		}
	case transform.HeldArray:
		object.Detail = expect[int64](d, detail)
	case transform.Method:
		pair := d.fields(detail, 2)
		object.Detail = &transform.Bound{Callee: d.value(pair[0]), Receiver: d.value(pair[1])}
	case transform.Annotation:
		object.Detail = d.annotation(expect[marshal.Tuple](d, detail))
	}
	if d.err == nil {
		d.objects[handle] = object
	}
	return object
}

func (d *decoder) annotation(parts []any) any {
	if !d.require(len(parts) > 0) {
		return nil
	}
	switch tag, parts := parts[0], parts[1:]; tag {
	case "template":
		return transform.Template{}
	case "ref":
		return transform.Ref{Type: d.value(d.exactly(parts, 1)[0])}
	case "array_type":
		return d.arrayType(parts)
	case "matrix":
		parts = d.exactly(parts, 2)
		m := &transform.MatrixType{Shape: d.ints(parts[0]), Element: d.dataType(parts[1])}
		d.require(len(m.Shape) == 1 || len(m.Shape) == 2)
		return m
	case "struct":
		parts = d.exactly(parts, 3)
		s := &transform.StructType{Names: d.strings(parts[0]), Members: d.values(parts[1]), Methods: d.value(parts[2])}
		d.require(len(s.Names) == len(s.Members))
		return s
	}
	d.fail(errMalformed)
	return nil
}

// update gives a list or a dict the contents that Python left it with.
func (d *decoder) update(argument, contents transform.Value) {
	switch argument := argument.(type) {
	case *transform.List:
		if list := expect[*transform.List](d, contents); d.err == nil {
			argument.Items = list.Items
		}
	case *transform.Dict:
		if dict := expect[*transform.Dict](d, contents); d.err == nil {
			argument.Replace(dict)
		}
	}
}
