package pyfront

import (
	"errors"
	"fmt"
	"math/big"

	"github.com/go-python/gpython/ast"
	"github.com/go-python/gpython/py"

	"github.com/taichi-go/taichi_go/pyfront/marshal"
)

// Decode reads the syntax of a function as python/taichi_go/_frontend/syntax.py writes it.
//
// The data is a marshalled list of rows, one for each node: (kind, line, column, end line, end column, fields...).
// Row 0 is the def. A field refers to a child by its row number, which is greater than the parent's, so the
// decoder needs no recursion however deep the tree is. It refuses anything but a tree.
func Decode(data []byte) (*Tree, error) {
	datum, err := marshal.Decode(data)
	if err != nil {
		return nil, err
	}
	rows, _ := datum.(marshal.List)
	if len(rows) == 0 {
		return nil, errors.New("pyfront: the syntax table has no rows")
	}
	d := decoder{nodes: make([]any, len(rows)), spans: make(map[ast.Ast]Span, len(rows))}
	for number := len(rows) - 1; number >= 0; number-- {
		d.fields, _ = rows[number].(marshal.Tuple)
		d.nodes[number] = d.row()
		if d.malformed {
			return nil, fmt.Errorf("pyfront: row %d of the syntax table is malformed", number)
		}
	}
	def, isDef := d.nodes[0].(*ast.FunctionDef)
	if !isDef {
		return nil, errors.New("pyfront: the syntax table does not start with a def")
	}
	return &Tree{Def: def, spans: d.spans}, nil
}

type decoder struct {
	nodes     []any // by row number; nil until decoded, and again once a parent has taken it
	spans     map[ast.Ast]Span
	fields    []any // what is left of the current row
	malformed bool
}

func (d *decoder) require(condition bool) {
	d.malformed = d.malformed || !condition
}

func (d *decoder) next() any {
	if len(d.fields) == 0 {
		d.malformed = true
		return nil
	}
	datum := d.fields[0]
	d.fields = d.fields[1:]
	return datum
}

func field[T any](d *decoder) T {
	value, ok := d.next().(T)
	d.require(ok)
	return value
}

func (d *decoder) int() int { return int(field[int64](d)) }

// take removes from the table the child that a field refers to.
func take[T any](d *decoder, reference any) (node T) {
	number, ok := reference.(int64)
	if ok = ok && number > 0 && number < int64(len(d.nodes)); ok {
		node, ok = d.nodes[number].(T)
		d.nodes[number] = nil
	}
	d.require(ok)
	return node
}

func children[T any](d *decoder) []T {
	references := field[marshal.List](d)
	nodes := make([]T, len(references))
	for i, reference := range references {
		nodes[i] = take[T](d, reference)
	}
	return nodes
}

func (d *decoder) expr() ast.Expr    { return take[ast.Expr](d, d.next()) }
func (d *decoder) exprs() []ast.Expr { return children[ast.Expr](d) }
func (d *decoder) stmts() []ast.Stmt { return children[ast.Stmt](d) }

func (d *decoder) exprOrNil(reference any) ast.Expr {
	if reference == nil {
		return nil
	}
	return take[ast.Expr](d, reference)
}

func (d *decoder) optional() ast.Expr { return d.exprOrNil(d.next()) }

func (d *decoder) name() ast.Identifier { return ast.Identifier(field[string](d)) }

func operator[T any](d *decoder, table map[string]T, datum any) T {
	name, _ := datum.(string)
	op, known := table[name]
	d.require(known)
	return op
}

var (
	binaryOperators = map[string]ast.OperatorNumber{
		"Add": ast.Add, "Sub": ast.Sub, "Mult": ast.Mult, "Div": ast.Div, "Mod": ast.Modulo, "Pow": ast.Pow,
		"LShift": ast.LShift, "RShift": ast.RShift, "BitOr": ast.BitOr, "BitXor": ast.BitXor, "BitAnd": ast.BitAnd,
		"FloorDiv": ast.FloorDiv, "MatMult": MatMult,
	}
	unaryOperators = map[string]ast.UnaryOpNumber{
		"Invert": ast.Invert, "Not": ast.Not, "UAdd": ast.UAdd, "USub": ast.USub,
	}
	boolOperators = map[string]ast.BoolOpNumber{"And": ast.And, "Or": ast.Or}
	comparisons   = map[string]ast.CmpOp{
		"Eq": ast.Eq, "NotEq": ast.NotEq, "Lt": ast.Lt, "LtE": ast.LtE, "Gt": ast.Gt, "GtE": ast.GtE,
		"Is": ast.Is, "IsNot": ast.IsNot, "In": ast.In, "NotIn": ast.NotIn,
	}
)

// keys is the row of a subscript's `a, b:c`: a tuple that holds a slice, which gpython does not count as an
// expression.
type keys []ast.Slicer

func (d *decoder) row() any {
	kind := field[string](d)
	span := Span{d.int(), d.int(), d.int(), d.int()}
	pos := ast.Pos{Lineno: span.Line, ColOffset: span.Column}
	var node any
	if stmt := d.statement(kind, ast.StmtBase{Pos: pos}); stmt != nil {
		node = stmt
	} else if expr := d.expression(kind, ast.ExprBase{Pos: pos}); expr != nil {
		node = expr
	} else {
		node = d.part(kind, pos)
	}
	if located, ok := node.(ast.Ast); ok {
		d.spans[located] = span
	}
	d.require(node != nil && len(d.fields) == 0)
	return node
}

func (d *decoder) statement(kind string, base ast.StmtBase) ast.Stmt {
	switch kind {
	case "FunctionDef":
		return &ast.FunctionDef{StmtBase: base, Name: d.name(), Body: d.stmts()}
	case "Return":
		return &ast.Return{StmtBase: base, Value: d.optional()}
	case "Assign":
		return &ast.Assign{StmtBase: base, Targets: d.exprs(), Value: d.expr()}
	case "AugAssign":
		return &ast.AugAssign{
			StmtBase: base, Target: d.expr(), Op: operator(d, binaryOperators, d.next()), Value: d.expr(),
		}
	case "AnnAssign":
		return &AnnAssign{StmtBase: base, Target: d.expr(), Annotation: d.expr(), Value: d.optional()}
	case "For":
		return &ast.For{StmtBase: base, Target: d.expr(), Iter: d.expr(), Body: d.stmts(), Orelse: d.stmts()}
	case "While":
		return &ast.While{StmtBase: base, Test: d.expr(), Body: d.stmts(), Orelse: d.stmts()}
	case "If":
		return &ast.If{StmtBase: base, Test: d.expr(), Body: d.stmts(), Orelse: d.stmts()}
	case "Assert":
		return &ast.Assert{StmtBase: base, Test: d.expr(), Msg: d.optional()}
	case "Raise":
		return &ast.Raise{StmtBase: base, Exc: d.optional(), Cause: d.optional()}
	case "Expr":
		return &ast.ExprStmt{StmtBase: base, Value: d.expr()}
	case "Pass":
		return &ast.Pass{StmtBase: base}
	case "Break":
		return &ast.Break{StmtBase: base}
	case "Continue":
		return &ast.Continue{StmtBase: base}
	case "OtherStmt":
		return &OtherStmt{StmtBase: base, Kind: field[string](d)}
	}
	return nil
}

func (d *decoder) expression(kind string, base ast.ExprBase) ast.Expr {
	switch kind {
	case "Name":
		return &ast.Name{ExprBase: base, Id: d.name()}
	case "Constant":
		return d.constant(base)
	case "Attribute":
		return &ast.Attribute{ExprBase: base, Value: d.expr(), Attr: d.name()}
	case "Subscript":
		return &ast.Subscript{ExprBase: base, Value: d.expr(), Slice: d.slicer(d.next())}
	case "Call":
		return &ast.Call{ExprBase: base, Func: d.expr(), Args: d.exprs(), Keywords: children[*ast.Keyword](d)}
	case "BinOp":
		return &ast.BinOp{ExprBase: base, Left: d.expr(), Op: operator(d, binaryOperators, d.next()), Right: d.expr()}
	case "UnaryOp":
		return &ast.UnaryOp{ExprBase: base, Op: operator(d, unaryOperators, d.next()), Operand: d.expr()}
	case "BoolOp":
		node := &ast.BoolOp{ExprBase: base, Op: operator(d, boolOperators, d.next()), Values: d.exprs()}
		d.require(len(node.Values) > 0)
		return node
	case "Compare":
		return d.compare(base)
	case "IfExp":
		return &ast.IfExp{ExprBase: base, Test: d.expr(), Body: d.expr(), Orelse: d.expr()}
	case "NamedExpr":
		return &NamedExpr{ExprBase: base, Target: d.expr(), Value: d.expr()}
	case "Starred":
		return &ast.Starred{ExprBase: base, Value: d.expr()}
	case "List":
		return &ast.List{ExprBase: base, Elts: d.exprs()}
	case "Tuple":
		return &ast.Tuple{ExprBase: base, Elts: d.exprs()}
	case "Dict":
		return d.dict(base)
	case "ListComp":
		return &ast.ListComp{ExprBase: base, Elt: d.expr(), Generators: children[ast.Comprehension](d)}
	case "GeneratorExp":
		return &ast.GeneratorExp{ExprBase: base, Elt: d.expr(), Generators: children[ast.Comprehension](d)}
	case "DictComp":
		return &ast.DictComp{ExprBase: base, Key: d.expr(), Value: d.expr(), Generators: children[ast.Comprehension](d)}
	case "JoinedStr":
		return &JoinedStr{ExprBase: base, Values: d.exprs()}
	case "FormattedValue":
		return &FormattedValue{ExprBase: base, Value: d.expr(), Conversion: rune(max(d.int(), 0)), Spec: d.optional()}
	case "OtherExpr":
		return &OtherExpr{ExprBase: base, Kind: field[string](d)}
	}
	return nil
}

// part decodes the rows that are neither statements nor expressions.
func (d *decoder) part(kind string, pos ast.Pos) any {
	switch kind {
	case "keyword":
		name, _ := d.next().(string) // None for **mapping
		return &ast.Keyword{Pos: pos, Arg: ast.Identifier(name), Value: d.expr()}
	case "comprehension":
		return ast.Comprehension{Target: d.expr(), Iter: d.expr(), Ifs: d.exprs()}
	case "Slice":
		return &ast.Slice{SliceBase: ast.SliceBase{Pos: pos}, Lower: d.optional(), Upper: d.optional(), Step: d.optional()}
	case "ExtSlice":
		var dims keys
		for _, reference := range field[marshal.List](d) {
			dims = append(dims, d.slicer(reference))
		}
		return dims
	}
	return nil
}

func (d *decoder) slicer(reference any) ast.Slicer {
	switch node := take[any](d, reference).(type) {
	case *ast.Slice:
		return node
	case keys:
		return &ast.ExtSlice{Dims: node}
	case ast.Expr:
		return &ast.Index{Value: node}
	}
	d.malformed = true
	return nil
}

func (d *decoder) constant(base ast.ExprBase) ast.Expr {
	switch value := d.next().(type) {
	case nil:
		return &ast.NameConstant{ExprBase: base, Value: py.None}
	case bool:
		return &ast.NameConstant{ExprBase: base, Value: py.Bool(value)}
	case int64:
		return &ast.Num{ExprBase: base, N: py.Int(value)}
	case *big.Int:
		return &ast.Num{ExprBase: base, N: (*py.BigInt)(value)}
	case float64:
		return &ast.Num{ExprBase: base, N: py.Float(value)}
	case string:
		return &ast.Str{ExprBase: base, S: py.String(value)}
	}
	return nil
}

func (d *decoder) compare(base ast.ExprBase) ast.Expr {
	node := &ast.Compare{ExprBase: base, Left: d.expr()}
	for _, name := range field[marshal.List](d) {
		node.Ops = append(node.Ops, operator(d, comparisons, name))
	}
	node.Comparators = d.exprs()
	d.require(len(node.Ops) > 0 && len(node.Ops) == len(node.Comparators))
	return node
}

// dict gives `**mapping` a nil key, as Python does.
func (d *decoder) dict(base ast.ExprBase) ast.Expr {
	node := &ast.Dict{ExprBase: base}
	for _, reference := range field[marshal.List](d) {
		node.Keys = append(node.Keys, d.exprOrNil(reference))
	}
	node.Values = d.exprs()
	d.require(len(node.Keys) == len(node.Values))
	return node
}
