// Package parse builds syntax trees from text with gpython's parser, so that Go tests can write kernels in Python.
//
// That parser knows Python 3.4: no @, f-strings or annotated assignments. Users' code is parsed by CPython.
package parse

import (
	"fmt"

	"github.com/go-python/gpython/ast"
	"github.com/go-python/gpython/parser"
	"github.com/go-python/gpython/py"

	"github.com/taichi-go/taichi_go/pyfront"
)

// Functions parses a text that holds nothing but defs.
func Functions(text string) ([]*pyfront.Tree, error) {
	module, err := parser.ParseString(text+"\n", py.ExecMode)
	if err != nil {
		return nil, err
	}
	var trees []*pyfront.Tree
	for _, stmt := range module.(*ast.Module).Body {
		def, isDef := stmt.(*ast.FunctionDef)
		if !isDef {
			return nil, fmt.Errorf("line %d: expected a def, found %s", stmt.GetLineno(), pyfront.Kind(stmt))
		}
		trees = append(trees, &pyfront.Tree{Def: def})
	}
	return trees, nil
}
