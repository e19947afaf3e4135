package transform

import (
	"math/big"

	"github.com/go-python/gpython/ast"
	"github.com/go-python/gpython/py"

	"github.com/taichi-go/taichi_go/core/diag"
	"github.com/taichi-go/taichi_go/pyfront"
)

// buildExpr evaluates an expression. The result may be a place, which is not yet loaded.
func (t *ASTTransformer) buildExpr(node ast.Expr) Value {
	defer t.srcInfoGuard(node).Exit()
	t.step()
	value := t.evaluate(node)
	t.nameField(node, value)
	return value
}

func (t *ASTTransformer) evaluate(node ast.Expr) Value {
	switch n := node.(type) {
	case *ast.Name:
		return t.buildName(n)
	case *ast.Num:
		return constant(n.N)
	case *ast.NameConstant:
		return constant(n.Value)
	case *ast.Str:
		return string(n.S)
	case *ast.Attribute:
		return t.buildAttribute(n)
	case *ast.Subscript:
		return t.buildSubscript(n)
	case *ast.Call:
		return t.buildCall(n)
	case *ast.BinOp:
		return t.buildBinOp(n)
	case *ast.UnaryOp:
		return t.buildUnaryOp(n)
	case *ast.Compare:
		return t.buildCompare(n)
	case *ast.BoolOp:
		return t.buildBoolOp(n)
	case *ast.IfExp:
		return t.buildIfExp(n)
	case *ast.List:
		return t.buildList(n.Elts, false)
	case *ast.Tuple:
		return t.buildList(n.Elts, true)
	case *ast.Dict:
		return t.buildDict(n)
	case *ast.ListComp:
		return t.buildListComp(n.Elt, n.Generators)
	case *ast.GeneratorExp:
		return t.buildListComp(n.Elt, n.Generators)
	case *ast.DictComp:
		return t.buildDictComp(n)
	case *pyfront.NamedExpr:
		return t.buildNamedExpr(n)
	case *pyfront.JoinedStr:
		return t.buildJoinedStr(n)
	}
	panic(t.unsupported(node))
}

func (t *ASTTransformer) unsupported(node ast.Ast) *diag.Error {
	return t.mistake(diag.Syntax, "Unsupported node %q: a kernel cannot contain this kind of Python.", pyfront.Kind(node))
}

// buildValue evaluates an expression and loads it.
func (t *ASTTransformer) buildValue(node ast.Expr) Value { return t.load(t.buildExpr(node)) }

// buildHeader evaluates an expression, and tells whether it is a call of ti.static.
func (t *ASTTransformer) buildHeader(node ast.Expr) (value Value, isStatic bool) {
	value = t.buildExpr(node)
	return value, t.lastStatic == node
}

// statically runs build with the rules that hold inside ti.static.
func (t *ASTTransformer) statically(build func()) {
	frame := t.frame
	frame.static++
	defer func() { frame.static-- }()
	build()
}

func constant(literal any) Value {
	switch c := literal.(type) {
	case py.Int:
		return int64(c)
	case *py.BigInt:
		return (*big.Int)(c)
	case py.Float:
		return float64(c)
	case py.Bool:
		return bool(c)
	}
	return nil
}

func (t *ASTTransformer) buildName(n *ast.Name) Value {
	value, isLocal := t.lookup(string(n.Id))
	// A global matrix follows the kernel's rules of arithmetic, not Python's.
	if matrix, isMatrix := value.(*Matrix); isMatrix && !isLocal && t.frame.static == 0 {
		return t.runTimeMatrix(matrix)
	}
	return value
}

// buildItems evaluates the items of a display or the arguments of a call, and spreads those with a star.
func (t *ASTTransformer) buildItems(nodes []ast.Expr) []Value {
	items := make([]Value, 0, len(nodes))
	for _, node := range nodes {
		if starred, ok := node.(*ast.Starred); ok {
			items = append(items, t.items(t.buildExpr(starred.Value))...)
			t.checkLength(float64(len(items)))
		} else {
			items = append(items, t.buildExpr(node))
		}
	}
	return items
}

func (t *ASTTransformer) newList(items []Value, isTuple bool) *List {
	list := &List{Items: items, IsTuple: isTuple, depth: t.region.depth}
	t.checkContainer(list)
	return list
}

func (t *ASTTransformer) buildList(nodes []ast.Expr, isTuple bool) Value {
	return t.newList(t.buildItems(nodes), isTuple)
}

func (t *ASTTransformer) buildDict(n *ast.Dict) Value {
	dict := &Dict{depth: t.region.depth}
	for k, key := range n.Keys {
		if key != nil {
			dict.set(t.buildValue(key), t.buildExpr(n.Values[k]))
			continue
		}
		spread := t.dict(t.buildExpr(n.Values[k]))
		for k, key := range spread.Keys {
			dict.set(key, spread.Values[k])
		}
	}
	t.checkContainer(dict)
	return dict
}

// dict returns the contents of a mapping.
func (t *ASTTransformer) dict(v Value) *Dict {
	if kindOf(v) == Mapping {
		v = t.python(Builtin("contents"), v)
	}
	dict, isDict := v.(*Dict)
	if !isDict {
		panic(t.mistake(diag.Type, "Expected a dict, but this is %s.", Describe(v)))
	}
	return dict
}

func (t *ASTTransformer) buildListComp(element ast.Expr, clauses []ast.Comprehension) Value {
	var items []Value
	t.comprehend(clauses, func() { items = append(items, t.buildExpr(element)) })
	return t.newList(items, false)
}

func (t *ASTTransformer) buildDictComp(n *ast.DictComp) Value {
	dict := &Dict{depth: t.region.depth}
	t.comprehend(n.Generators, func() { dict.set(t.buildValue(n.Key), t.buildExpr(n.Value)) })
	t.checkContainer(dict)
	return dict
}

// comprehend unrolls the clauses of a comprehension, and calls yield for each combination that passes.
func (t *ASTTransformer) comprehend(clauses []ast.Comprehension, yield func()) {
	if len(clauses) == 0 {
		yield()
		return
	}
	clause := clauses[0]
	defer t.srcInfoGuard(clause.Iter).Exit()
	var items []Value
	t.statically(func() { items = t.items(t.buildExpr(clause.Iter)) })
	for _, item := range items {
		scope := t.variableScopeGuard()
		t.bindAliases(clause.Target, item)
		wanted := true
		t.statically(func() {
			for _, filter := range clause.Ifs {
				wanted = wanted && t.truth(t.buildExpr(filter))
			}
		})
		if wanted {
			t.comprehend(clauses[1:], yield)
		}
		scope.Exit()
	}
}

// items lists what iterating over a value gives. The caller must not change the result.
func (t *ASTTransformer) items(v Value) []Value {
	switch v := v.(type) {
	case *List:
		return v.Items
	case *Dict:
		return v.Keys
	case *Matrix:
		if len(v.Shape) == 1 {
			return v.Elements
		}
		rows, columns := v.size()
		items := make([]Value, rows)
		for i := range items {
			items[i] = vector(v.Elements[i*columns : (i+1)*columns])
		}
		return items
	case *array, *choice, *iterator:
		return t.seriesItems(v)
	case *Range:
		return t.rangeItems(v)
	case *NDRange:
		return t.ndrangeItems(v, func(indices []Value) Value { return Tuple(indices...) })
	case *Grouped:
		if ndrange, ok := v.Of.(*NDRange); ok {
			return t.ndrangeItems(ndrange, func(indices []Value) Value { return vector(indices) })
		}
	case *Object, string:
		if kind := kindOf(v); kind != Field && kind != SNode && kind != Number {
			items := t.items(t.python(Builtin("items"), v, int64(MaxUnrolled+1)))
			t.checkLength(float64(len(items)))
			return items
		}
	}
	panic(t.mistake(diag.Type, "Cannot unpack or unroll %s while compiling.", Describe(v)))
}

// rangeLength is a float so that it cannot overflow.
func (t *ASTTransformer) rangeLength(r *Range) float64 {
	const what = "Each bound of a range that is unrolled"
	start, stop, step := t.staticInt(r.Start, what), t.staticInt(r.Stop, what), t.staticInt(r.Step, what)
	if start == stop || (start < stop) != (step > 0) {
		return 0
	}
	return float64((uint64(max(start, stop)-min(start, stop))-1)/uint64(max(step, -step))) + 1
}

func (t *ASTTransformer) rangeItems(r *Range) []Value {
	count := t.rangeLength(r)
	t.checkLength(count)
	start, step := t.staticInt(r.Start, ""), t.staticInt(r.Step, "")
	items := make([]Value, int(count))
	for k := range items {
		items[k] = int64(start + k*step)
	}
	return items
}

func (t *ASTTransformer) ndrangeItems(r *NDRange, pack func(indices []Value) Value) []Value {
	axes, count := make([][]Value, len(r.Bounds)/2), 1.0
	for axis := range axes {
		axes[axis] = t.rangeItems(&Range{r.Bounds[2*axis], r.Bounds[2*axis+1], int64(1)})
		count *= float64(len(axes[axis]))
	}
	t.checkLength(count)
	items := make([]Value, int(count))
	for k := range items {
		indices, rest := make([]Value, len(axes)), k
		for axis := len(axes) - 1; axis >= 0; axis-- {
			indices[axis], rest = axes[axis][rest%len(axes[axis])], rest/len(axes[axis])
		}
		items[k] = pack(indices)
	}
	return items
}
