package bindings

import (
	"github.com/taichi-go/taichi_go/core/layout"
)

// Layout returns, as JSON, where each field of a tree lies in the tree's memory.
func Layout(description string) (report string, err error) {
	defer guard(&err)
	tree, err := layout.Parse(description)
	if err != nil {
		return "", err
	}
	return tree.Report(), nil
}
