package transform

import (
	"maps"
	"slices"
	"strings"

	"github.com/go-python/gpython/ast"

	"github.com/taichi-go/taichi_go/core/diag"
	"github.com/taichi-go/taichi_go/core/ir"
)

type attribute struct {
	owner Value
	name  string
}

func (t *ASTTransformer) buildAttribute(n *ast.Attribute) Value {
	return t.attribute(t.buildExpr(n.Value), string(n.Attr))
}

// method binds the builtin "prefix.name", if there is one.
func method(prefix, name string, receiver Value) *Bound {
	if callee := Builtin(prefix + "." + name); builtins[callee] != nil {
		return &Bound{callee, receiver}
	}
	return nil
}

func (t *ASTTransformer) attribute(owner Value, name string) Value {
	if bound := specialMethod(owner, name); bound != nil {
		return bound
	}
	switch v := owner.(type) {
	case *Matrix:
		return t.matrixAttribute(v, name)
	case *Struct:
		return t.structAttribute(v, name)
	case *ir.Instr, *place:
		return t.numericAttribute(v, name, "scalar", nil)
	case *array:
		return t.arrayAttribute(v, name)
	case *choice:
		return v.each(t, func(option Value) Value { return t.attribute(option, name) })
	case *cellList:
		return t.requireMethod("list", name, v, nil)
	case *List, *Dict:
		return &Bound{containerMethod(name), v}
	case string:
		if name == "format" {
			return method("str", name, v)
		}
	case Builtin:
		return t.lastingAttribute(v, name)
	case *Object:
		if v.Kind == HeldArray {
			return t.heldAttribute(v, name)
		}
		if v.Kind == Module {
			return t.lastingAttribute(v, name)
		}
		if v.Kind == Field && name == "fill" && !t.field(v).hasMember(name) {
			return method("field", name, v)
		}
		// A field that is a single list needs no subscript before the methods of one.
		if list := t.soleList(v, name); list != nil {
			return method("list", name, list)
		}
	}
	if !IsStatic(owner) {
		panic(t.noAttribute(owner, name, nil))
	}
	return t.hostAttribute(owner, name)
}

// hostAttribute asks each time, since a property may give something new.
func (t *ASTTransformer) hostAttribute(owner Value, name string) Value {
	t.spend(hostCallCost)
	value, err := t.host.GetAttr(owner, name)
	t.check(err)
	return value
}

func (t *ASTTransformer) lastingAttribute(owner Value, name string) Value {
	value, known := t.attributes[attribute{owner, name}]
	if !known {
		value = t.hostAttribute(owner, name)
		t.attributes[attribute{owner, name}] = value
	}
	return value
}

func (t *ASTTransformer) noAttribute(owner Value, name string, candidates []string) *diag.Error {
	return t.mistake(diag.Syntax, "There is no attribute %q on %s.%s",
		name, Describe(owner), diag.DidYouMean(name, candidates))
}

func (t *ASTTransformer) requireMethod(prefix, name string, receiver Value, others []string) Value {
	if bound := method(prefix, name, receiver); bound != nil {
		return bound
	}
	for _, builtin := range slices.Sorted(maps.Keys(builtins)) {
		if candidate, found := strings.CutPrefix(string(builtin), prefix+"."); found {
			others = append(others, candidate)
		}
	}
	panic(t.noAttribute(receiver, name, others))
}

// numericAttribute serves what scalars and matrices have in common.
func (t *ASTTransformer) numericAttribute(v Value, name, prefix string, others []string) Value {
	switch name {
	case "dtype":
		return t.elementType(v)
	case "shape":
		return intTuple(shapeOf(v))
	case "ndim":
		return int64(len(shapeOf(v)))
	}
	return t.requireMethod(prefix, name, v, append(others, "dtype", "shape", "ndim"))
}

func (t *ASTTransformer) matrixAttribute(m *Matrix, name string) Value {
	rows, columns := m.size()
	switch name {
	case "n":
		return int64(rows)
	case "m":
		return int64(columns)
	}
	if positions := swizzle(name); positions != nil && columns == 1 {
		if slices.Max(positions) >= rows {
			panic(t.mistake(diag.Syntax, "%q reaches past the end of %s.", name, Describe(m)))
		}
		elements := mapped(positions, func(k int) Value { return m.Elements[k] })
		if len(elements) == 1 {
			return elements[0]
		}
		return vector(elements)
	}
	// Python's own matrices have more attributes than a kernel's, and inside ti.static they keep to Python.
	isKernels := name == "dtype" || name == "shape" || method("matrix", name, m) != nil && t.frame.static == 0
	if IsStatic(m) && !isKernels {
		return t.hostAttribute(m, name)
	}
	return t.numericAttribute(m, name, "matrix", nil)
}

// swizzle returns the positions that a name such as "xy" or "bgr" picks, or nil.
func swizzle(name string) []int {
	for _, letters := range [...]string{"xyzw", "rgba", "stpq"} {
		if name != "" && len(name) <= 4 && strings.Trim(name, letters) == "" {
			return mapped([]byte(name), func(letter byte) int { return strings.IndexByte(letters, letter) })
		}
	}
	return nil
}

func (t *ASTTransformer) structAttribute(s *Struct, name string) Value {
	if member, found := s.member(name); found {
		return member
	}
	candidates := slices.Clone(s.Names)
	if s.Methods != nil {
		methods := t.methodsIn(s.Methods)
		if k, found := methods.find(name); found {
			if methods.Values[k] == nil {
				return t.subscript(t.python(Builtin("struct_attribute"), s.Methods, name, s), int64(0))
			}
			return &Bound{methods.Values[k], s}
		}
		for _, key := range methods.Keys {
			candidates = append(candidates, key.(string))
		}
	}
	if s.Origin != nil {
		return t.hostAttribute(s, name)
	}
	switch name {
	case "keys":
		return t.newList(mapped(s.Names, func(name string) Value { return name }), false)
	case "entries":
		return &Dict{Keys: mapped(s.Names, func(name string) Value { return name }), Values: slices.Clone(s.Members)}
	}
	panic(t.noAttribute(s, name, candidates))
}

// methodsIn maps the name of each plain method in a mapping to its function, and that of anything else to None.
func (t *ASTTransformer) methodsIn(mapping Value) *Dict {
	key := attribute{mapping, ""}
	if t.attributes[key] == nil {
		t.attributes[key] = t.python(Builtin("struct_methods"), mapping)
	}
	return t.dict(t.attributes[key])
}
