package pyfront

import (
	"slices"
	"testing"

	"github.com/go-python/gpython/ast"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taichi-go/taichi_go/pyfront/marshal"
)

func row(kind string, fields ...any) marshal.Tuple {
	return append(marshal.Tuple{kind, 7, 4, 8, 9}, fields...)
}

// table is `def f(): return a[1:, 2] @ (lambda: 0)`.
func table() marshal.List {
	return marshal.List{
		row("FunctionDef", "f", marshal.List{1}),
		row("Return", 2),
		row("BinOp", 3, "MatMult", 4),
		row("Subscript", 5, 6),
		row("OtherExpr", "Lambda"),
		row("Name", "a"),
		row("ExtSlice", marshal.List{7, 8}),
		row("Slice", 9, nil, nil),
		row("Constant", 2),
		row("Constant", 1),
	}
}

func TestDecodeBuildsTheTreeWithSpans(t *testing.T) {
	tree, err := Decode(marshal.Append(nil, table()))
	require.NoError(t, err)
	product := tree.Def.Body[0].(*ast.Return).Value.(*ast.BinOp)
	assert.Equal(t, MatMult, product.Op)
	assert.Equal(t, "Lambda", Kind(product.Right))
	assert.Equal(t, Span{7, 4, 8, 9}, tree.Span(product))
	dims := product.Left.(*ast.Subscript).Slice.(*ast.ExtSlice).Dims
	assert.Equal(t, []string{"Slice", "Index"}, []string{Kind(dims[0]), Kind(dims[1])})
}

func TestDecodeRefusesWhatIsNotATree(t *testing.T) {
	for name, bad := range map[string]marshal.Tuple{
		"a shared child":           row("BinOp", 3, "Add", 3),
		"a cycle":                  row("BinOp", 2, "Add", 4),
		"a child out of the table": row("BinOp", 3, "Add", 99),
		"a child of another sort":  row("BinOp", 3, "Add", 7),
		"an unknown operator":      row("BinOp", 3, "Plus", 4),
		"a missing field":          row("BinOp", 3, "Add"),
		"a surplus field":          row("BinOp", 3, "Add", 4, 4),
		"an unknown kind":          row("Nonsense"),
	} {
		_, err := Decode(marshal.Append(nil, slices.Replace(table(), 2, 3, any(bad))))
		assert.ErrorContains(t, err, "row 2", name)
	}
}

func TestDecodeNeedsNoStackForADeepTree(t *testing.T) {
	rows := marshal.List{row("FunctionDef", "f", marshal.List{1}), row("Expr", 2)}
	for range 50_000 {
		rows = append(rows, row("UnaryOp", "USub", len(rows)+1))
	}
	tree, err := Decode(marshal.Append(nil, append(rows, row("Name", "x"))))
	require.NoError(t, err)
	assert.Equal(t, "UnaryOp", Kind(tree.Def.Body[0].(*ast.ExprStmt).Value))
}

func FuzzDecode(f *testing.F) {
	f.Add(marshal.Append(nil, table()))
	f.Fuzz(func(t *testing.T, data []byte) {
		if tree, err := Decode(data); err == nil {
			assert.NotContains(t, tree.Def.Body, nil)
		}
	})
}
