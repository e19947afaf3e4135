package transform

import (
	"maps"
	"slices"
	"strings"
)

// specialMethod binds a method such as __mod__, through which Python programs may call an operator. It returns nil
// for any other name.
func specialMethod(owner Value, name string) *Bound {
	switch owner.(type) {
	case *Matrix, *array:
	default:
		if !isScalar(owner) {
			return nil
		}
	}
	return method("special", name, owner)
}

func init() {
	alias := func(name, parameters string, callee Builtin) {
		define(Builtin("special.__"+name+"__"), parameters, func(t *ASTTransformer, a []Value) Value {
			return t.call(callee, a, nil)
		})
	}
	for _, o := range slices.AppendSeq(slices.Collect(maps.Values(binaryOperators)), maps.Values(comparisons)) {
		alias(strings.TrimSuffix(string(o.name), "_"), "self, other", o.name)
	}
	for _, o := range binaryOperators {
		name := strings.TrimSuffix(string(o.name), "_")
		define(Builtin("special.__r"+name+"__"), "self, other", func(t *ASTTransformer, a []Value) Value {
			return t.binary(o, a[1], a[0])
		})
		define(Builtin("special.__i"+name+"__"), "self, other", func(t *ASTTransformer, a []Value) Value {
			t.update(o, a[0], t.load(a[1]))
			return a[0]
		})
	}
	for _, name := range []Builtin{"neg", "pos", "invert", "int", "float", "bool", "len"} {
		alias(string(name), "self", name)
	}
	alias("abs", "self", "ti.abs")
	alias("getitem", "self, key", "getitem")
	alias("setitem", "self, key, value", "setitem")
}
