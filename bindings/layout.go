package bindings

import (
	"github.com/taichi-go/taichi_go/bindings/schema"
	"github.com/taichi-go/taichi_go/core/layout"
)

// Layout returns the layout.Placement of a tree, given its root layout.Node.
func Layout(description string) (placement string, err error) {
	defer guard(&err)
	var root layout.Node
	if err := schema.Unpack(description, &root); err != nil {
		return "", asInternal(err)
	}
	tree, err := layout.Arrange(&root)
	if err != nil {
		return "", err
	}
	return schema.Pack(tree.Placement()), nil
}
