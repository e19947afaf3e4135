package wire

import (
	"math/big"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/transform"
	"github.com/taichi-go/taichi_go/core/types"
	"github.com/taichi-go/taichi_go/pyfront/marshal"
)

// proxy is a value that stays in Go while Python holds its number.
type proxy struct {
	value transform.Value
	block *ir.Block // outside which the value does not exist
}

// encode writes a value for Python. None, numbers, strings and tuples stand for themselves; anything else is a list
// that starts with a tag.
func (s *Session) encode(value transform.Value) any {
	switch v := value.(type) {
	case nil, bool, int64, *big.Int, float64, string:
		return v
	case *transform.Object:
		return marshal.List{"object", v.Handle}
	case transform.Builtin:
		return marshal.List{"builtin", string(v)}
	case types.Type:
		return marshal.List{"dtype", v.String()}
	case *transform.List:
		if v.IsTuple {
			return s.encodeAll(v.Items)
		}
		return marshal.List{"list", s.encodeAll(v.Items)}
	case *transform.Dict:
		return marshal.List{"dict", s.encodeAll(v.Keys), s.encodeAll(v.Values)}
	case transform.Slice:
		return marshal.List{"slice", s.encodeAll([]transform.Value{v.Start, v.Stop, v.Step})}
	}
	if transform.IsStatic(value) {
		if encoded := s.encodeStatic(value); encoded != nil {
			return encoded
		}
	}
	s.proxies = append(s.proxies, proxy{value, s.transformer.Block()})
	return marshal.List{"proxy", len(s.proxies) - 1}
}

// encodeStatic writes the values that Python can rebuild only if no part of them is a run-time value.
func (s *Session) encodeStatic(value transform.Value) any {
	switch v := value.(type) {
	case *transform.Matrix:
		if v.Origin != nil {
			return s.encode(v.Origin)
		}
		shape := marshal.Tuple{}
		for _, extent := range v.Shape {
			shape = append(shape, extent)
		}
		return marshal.List{"matrix", shape, s.encodeAll(v.Elements)}
	case *transform.Struct:
		if v.Origin != nil {
			return s.encode(v.Origin)
		}
	case *transform.Range:
		return marshal.List{"range", s.encodeAll([]transform.Value{v.Start, v.Stop, v.Step})}
	case *transform.NDRange:
		return marshal.List{"ndrange", s.encodeAll(v.Bounds)}
	case *transform.Grouped:
		if _, isRange := v.Of.(*transform.NDRange); isRange {
			return marshal.List{"grouped", s.encode(v.Of)}
		}
	}
	return nil
}

func (s *Session) encodeAll(values []transform.Value) marshal.Tuple {
	encoded := make(marshal.Tuple, len(values))
	for k, value := range values {
		encoded[k] = s.encode(value)
	}
	return encoded
}
