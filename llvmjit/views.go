package llvmjit

import (
	"fmt"
	"strings"

	"github.com/taichi-go/taichi_go/core/explain"
)

// Show returns one view of a kernel as text: "ir", "lowered_ir", "explain", "llvm_ir" or "asm". It uses no cache.
func (c *Compiler) Show(request Request, view string) (string, error) {
	switch view {
	case "ir":
		return request.Kernel.String(), nil
	case "lowered_ir", "explain":
		lowered, err := request.Lower()
		if err != nil {
			return "", err
		}
		if view == "explain" {
			return explain.Loops(lowered), nil
		}
		return lowered.String(), nil
	case "llvm_ir", "asm":
		modules, _, err := request.Generate()
		if err != nil {
			return "", err
		}
		var texts []string
		if view == "asm" {
			texts, err = c.Assembly(modules, request.Target)
			return strings.Join(texts, "\n"), err
		}
		for _, module := range modules {
			texts = append(texts, module.Text)
		}
		return strings.Join(texts, "\n"), nil
	}
	return "", fmt.Errorf("a kernel has no view named %q", view)
}
