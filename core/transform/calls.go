package transform

import (
	"math/big"
	"slices"

	"github.com/go-python/gpython/ast"

	"github.com/taichi-go/taichi_go/core/diag"
	"github.com/taichi-go/taichi_go/core/types"
)

func (t *ASTTransformer) buildCall(n *ast.Call) Value {
	callee := t.buildExpr(n.Func)
	if callee != Builtin("ti.static") {
		args, keywords := t.buildArguments(n)
		return t.call(callee, args, keywords)
	}
	var result Value
	t.statically(func() {
		args, keywords := t.buildArguments(n)
		if len(n.Args) == 1 && t.lastStatic == n.Args[0] {
			panic(t.mistake(diag.Syntax, "ti.static is applied twice. Once is enough."))
		}
		result = t.call(callee, args, keywords)
	})
	t.lastStatic = n
	return result
}

// buildArguments leaves places unloaded, since the callee may take them by reference.
func (t *ASTTransformer) buildArguments(n *ast.Call) (args []Value, keywords []Keyword) {
	args = t.buildItems(n.Args)
	if n.Starargs != nil {
		args = append(args, t.items(t.buildExpr(n.Starargs))...)
	}
	spread := func(mapping ast.Expr) {
		dict := t.dict(t.buildExpr(mapping))
		for k, key := range dict.Keys {
			name, isName := key.(string)
			if !isName {
				panic(t.mistake(diag.Type, "The name of an argument must be a string, but this is %s.", Describe(key)))
			}
			keywords = append(keywords, Keyword{name, dict.Values[k]})
		}
	}
	for _, keyword := range n.Keywords {
		if keyword.Arg == "" {
			spread(keyword.Value)
		} else {
			keywords = append(keywords, Keyword{string(keyword.Arg), t.buildExpr(keyword.Value)})
		}
	}
	if n.Kwargs != nil {
		spread(n.Kwargs)
	}
	return args, keywords
}

func (t *ASTTransformer) call(callee Value, args []Value, keywords []Keyword) Value {
	switch c := callee.(type) {
	case Builtin:
		return t.callBuiltin(c, args, keywords)
	case types.Type:
		return t.callDataType(c, args, keywords)
	case *Bound:
		if kindOf(c.Callee) == Function {
			return t.callFunction(t.function(c.Callee.(*Object)), prepend(c.Receiver, args), keywords, true)
		}
		return t.call(c.Callee, prepend(c.Receiver, args), keywords)
	case *choice:
		return t.callChoice(c, args, keywords)
	case containerMethod:
		return t.callContainerMethod(string(c), args, keywords)
	case *Object:
		switch detail := c.Detail.(type) {
		case *Bound:
			return t.call(detail, args, keywords)
		case *MatrixType:
			return t.callMatrixType(detail, args, keywords)
		case *StructType:
			return t.callStructType(detail, args, keywords)
		}
		if c.Kind == Function {
			return t.callFunction(t.function(c), args, keywords, false)
		}
		if c.TypeName == "type" && len(args) == 1 && len(keywords) == 0 && (isRunTime(args[0]) || isArray(args[0])) {
			if to, isNumPys := t.python(Builtin("dtype"), c).(types.Type); isNumPys {
				return t.cast(args[0], to)
			}
		}
		return t.callPython(c, args, keywords)
	}
	panic(t.mistake(diag.Type, "Cannot call %s.", Describe(callee)))
}

func prepend(first Value, rest []Value) []Value { return append([]Value{first}, rest...) }

// callPython runs any other callable once, now. It sees run-time values as proxies.
func (t *ASTTransformer) callPython(callee Value, args []Value, keywords []Keyword) Value {
	var before []Value
	for _, arg := range args {
		if list, isList := arg.(*List); isList && list.depth < t.region.depth {
			before = append(before, list, slices.Clone(list.Items))
		}
	}
	result := t.pythonWith(callee, args, keywords)
	for k := 0; k < len(before); k += 2 {
		if !slices.Equal(before[k].(*List).Items, before[k+1].([]Value)) {
			panic(t.changedAtRunTime())
		}
	}
	for _, value := range prepend(result, args) {
		t.checkContainer(value)
	}
	return t.noteFresh(result, args...)
}

func (t *ASTTransformer) changedAtRunTime() *diag.Error {
	return t.mistake(diag.Syntax, "A list or a dict exists only while compiling, so it cannot grow or shrink inside "+
		"a run-time loop or branch. Use ti.static, or a ti.Vector or a field.")
}

// containerMethod is a method of a List or a Dict.
type containerMethod string

func (t *ASTTransformer) callContainerMethod(name string, args []Value, keywords []Keyword) Value {
	readOnly := slices.Contains([]string{"keys", "values", "items", "get", "copy", "index", "count"}, name)
	list, isList := args[0].(*List)
	if dict, isDict := args[0].(*Dict); !readOnly && (isDict && dict.depth < t.region.depth || isList && list.depth < t.region.depth) {
		panic(t.changedAtRunTime())
	}
	rest := mapped(args[1:], t.snapshot)
	if isList && !list.IsTuple && name == "append" && len(rest) == 1 && len(keywords) == 0 {
		// Copied, so that the list cannot come to hold itself.
		item := t.mapLeaves(rest[0], func(leaf Value) Value { return leaf })
		t.newList([]Value{item}, false)
		list.Items = append(list.Items, item)
		return nil
	}
	return t.callPython(Builtin("call_method"), slices.Concat(args[:1], []Value{name}, rest), keywords)
}

// callDataType makes a constant of exactly that type from a Python number, and casts a run-time scalar.
func (t *ASTTransformer) callDataType(to types.Type, args []Value, keywords []Keyword) Value {
	if len(args) != 1 || len(keywords) > 0 {
		panic(t.mistake(diag.Syntax, "ti.%s(...) takes exactly one value.", to))
	}
	switch v := plain(args[0]).(type) {
	case float64:
		if !to.IsFloat() {
			panic(t.mistake(diag.Type, "ti.%s(...) makes a constant from an int, not a float. Use ti.cast to convert.", to))
		}
		return floatConstant(to, v)
	case bool, int64, *big.Int:
		if to.IsFloat() {
			panic(t.mistake(diag.Type, "ti.%s(...) makes a constant from a float, not an int. Write %v.0, or use "+
				"ti.cast to convert.", to, v))
		}
		if constant := intConstant(to, v); constant != nil {
			return constant
		}
		panic(t.mistake(diag.Type, "The integer %v does not fit in %s.", v, to))
	case *Matrix, *Struct:
		panic(t.mistake(diag.Syntax, "ti.%s(...) takes a scalar, but this is %s. Use ti.cast instead.", to, Describe(v)))
	}
	return t.convert(args[0], to)
}

// bind matches arguments to parameters as Python does.
func (t *ASTTransformer) bind(callee string, parameters []Parameter, args []Value, keywords []Keyword) []Value {
	if len(args) > len(parameters) {
		panic(t.mistake(diag.Syntax, "%s takes %s, but it was given %d.",
			callee, diag.Count(len(parameters), "argument", "arguments"), len(args)))
	}
	if len(args) == len(parameters) && len(keywords) == 0 {
		return args
	}
	values, given := make([]Value, len(parameters)), make([]bool, len(parameters))
	for k, arg := range args {
		values[k], given[k] = arg, true
	}
	names := mapped(parameters, func(p Parameter) string { return p.Name })
	for _, keyword := range keywords {
		k := slices.Index(names, keyword.Name)
		if k < 0 {
			panic(t.mistake(diag.Syntax, "%s has no parameter %q.%s", callee, keyword.Name, diag.DidYouMean(keyword.Name, names)))
		}
		if given[k] {
			panic(t.mistake(diag.Syntax, "%s was given two values for %q.", callee, keyword.Name))
		}
		values[k], given[k] = keyword.Value, true
	}
	for k, parameter := range parameters {
		if !given[k] && !parameter.HasDefault {
			panic(t.mistake(diag.Syntax, "%s needs a value for %q.", callee, parameter.Name))
		}
		if !given[k] {
			values[k] = parameter.Default
		}
	}
	return values
}
