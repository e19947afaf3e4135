// Package pyfront holds Python's syntax tree in Go.
//
// The tree is made of gpython's ast types, which describe Python 3.4, and of the newer nodes declared here.
// CPython parses user code and Decode reads the result; package parse builds the same tree from text, for tests.
package pyfront

import (
	"reflect"

	"github.com/go-python/gpython/ast"
)

// MatMult is the operator @.
const MatMult = ast.FloorDiv + 1

// AnnAssign is `target: annotation = value`. Value is nil in a bare declaration.
type AnnAssign struct {
	ast.StmtBase
	Target, Annotation, Value ast.Expr
}

// NamedExpr is `target := value`.
type NamedExpr struct {
	ast.ExprBase
	Target, Value ast.Expr
}

// JoinedStr is an f-string: a run of *ast.Str and *FormattedValue.
type JoinedStr struct {
	ast.ExprBase
	Values []ast.Expr
}

// FormattedValue is one `{value!conversion:spec}` of an f-string.
type FormattedValue struct {
	ast.ExprBase
	Value      ast.Expr
	Conversion rune     // 's', 'r', 'a', or 0 for none
	Spec       ast.Expr // nil for none
}

// OtherExpr stands for an expression that kernels never accept. It is an error only if it is reached.
type OtherExpr struct {
	ast.ExprBase
	Kind string
}

// OtherStmt stands for a statement that kernels never accept. It is an error only if it is reached.
type OtherStmt struct {
	ast.StmtBase
	Kind string
}

// Kind is the name that Python's ast module gives to the class of a node.
func Kind(node ast.Ast) string {
	switch n := node.(type) {
	case *OtherExpr:
		return n.Kind
	case *OtherStmt:
		return n.Kind
	}
	return reflect.TypeOf(node).Elem().Name()
}

// Span is a stretch of a source file. Lines count from 1; columns count bytes of UTF-8 from 0, the end excluded.
type Span struct {
	Line, Column, EndLine, EndColumn int
}

// Tree is the syntax of one function.
type Tree struct {
	Def *ast.FunctionDef
	// gpython's nodes record only where they start.
	spans map[ast.Ast]Span
}

// Span tells where a node stands. That of a compound statement covers its header alone.
func (t *Tree) Span(node ast.Ast) Span {
	if span, known := t.spans[node]; known {
		return span
	}
	if call, isCall := node.(*ast.Call); isCall { // which gpython's parser leaves without a position
		return t.Span(call.Func)
	}
	line, column := node.GetLineno(), node.GetColOffset()
	return Span{line, column, line, column + 1}
}
