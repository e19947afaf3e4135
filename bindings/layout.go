package bindings

import (
	"encoding/json"

	"github.com/taichi-go/taichi_go/core/layout"
)

// Layout returns, as JSON, where each field of a tree lies in the tree's memory.
func Layout(description string) (report string, err error) {
	defer guard(&err)
	tree, err := layout.Parse(description)
	if err != nil {
		return "", err
	}
	return toJSON(tree.Report())
}

func toJSON(value any) (string, error) {
	text, err := json.Marshal(value)
	return string(text), err
}
