package transform

import (
	"slices"
	"strings"

	"github.com/taichi-go/taichi_go/core/diag"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// coerce converts a value to an annotated type. A scalar fills a whole matrix, but only the first member of a struct.
func (t *ASTTransformer) coerce(value, annotation Value) Value {
	switch a := t.annotation(annotation).(type) {
	case *MatrixType:
		return t.callMatrixType(a, []Value{value}, nil)
	case *StructType:
		members := []Value{value}[:min(len(a.Names), 1)]
		if !isScalar(value) {
			members = t.membersNamed(value, a.Names)
		}
		return t.callStructType(a, members, nil)
	}
	return t.convert(value, t.dataType(annotation))
}

// membersNamed returns the members of a struct or a dict, which must be exactly those named, in that order.
func (t *ASTTransformer) membersNamed(value Value, names []string) []Value {
	if _, isDict := value.(*Dict); isDict || kindOf(value) == Mapping {
		value = t.structOf(value)
	}
	s, isStruct := value.(*Struct)
	if !isStruct {
		panic(t.mistake(diag.Type, "Expected a struct, but this is %s.", Describe(value)))
	}
	return mapped(names, func(name string) Value {
		member, found := s.member(name)
		if !found || len(s.Names) != len(names) {
			panic(t.mistake(diag.Type, "Expected a struct with the members (%s), but this one has (%s).",
				strings.Join(names, ", "), strings.Join(s.Names, ", ")))
		}
		return member
	})
}

func (t *ASTTransformer) callStructType(s *StructType, args []Value, keywords []Keyword) Value {
	parameters := mapped(s.Names, func(name string) Parameter {
		return Parameter{Name: name, Default: int64(0), HasDefault: true}
	})
	members := slices.Clone(t.bind("The struct type", parameters, args, keywords))
	for k, member := range members {
		members[k] = t.coerce(member, s.Members[k])
	}
	return &Struct{Names: s.Names, Members: members, Methods: s.Methods}
}

// newStruct is ti.Struct(dict) and ti.Struct(name=value, ...).
func (t *ASTTransformer) newStruct(args []Value, keywords []Keyword) Value {
	switch {
	case len(args) == 1 && len(keywords) == 0:
		return t.structOf(args[0])
	case len(args) > 0:
		panic(t.mistake(diag.Syntax, "ti.Struct takes either one dict, or members by name."))
	}
	dict := new(Dict)
	for _, keyword := range keywords {
		dict.set(keyword.Name, keyword.Value)
	}
	return t.structOf(dict)
}

// structOf reads a dict as a struct: dicts in it become structs, and lists matrices.
func (t *ASTTransformer) structOf(mapping Value) *Struct {
	dict, s := t.dict(t.expand(mapping, 0)), new(Struct)
	for k, key := range dict.Keys {
		name, isName := key.(string)
		if !isName {
			panic(t.mistake(diag.Type, "The name of a struct's member must be a string, but this is %s.", Describe(key)))
		}
		var member Value
		switch value := dict.Values[k].(type) {
		case *Dict:
			member = t.structOf(value)
		case *Struct:
			member = t.snapshot(value)
		case *array:
			member = t.runTime(t.nested(value))
		default:
			member = t.runTime(value)
		}
		s.Names, s.Members = append(s.Names, name), append(s.Members, member)
	}
	t.checkContainer(s)
	return s
}

// filledLike is ti.zero and ti.one.
func (t *ASTTransformer) filledLike(value Value, n int64) Value {
	return t.mapLeaves(value, func(leaf Value) Value {
		var element types.Type
		t.detached(func() { element = t.elementType(leaf) })
		return t.each(leaf, func(Value) Value { return ir.Int(element, n) })
	})
}
