package llvmjit

import (
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/passes"
	"github.com/taichi-go/taichi_go/llvmjit/codegen"
)

// Lower runs the passes on a copy of a kernel.
func (c *Compiler) Lower(kernel *ir.Kernel, variant ir.Variant) (*passes.Lowered, error) {
	if err := requireRoom(instructions(kernel), loweringBytesEach); err != nil {
		return nil, err
	}
	return passes.Lower(kernel, variant, c.Machine.Target())
}

// Generate returns the modules of a lowered kernel.
func (c *Compiler) Generate(lowered *passes.Lowered) ([]codegen.Module, error) {
	if err := requireRoom(instructions(lowered.Kernel), generatingBytesEach); err != nil {
		return nil, err
	}
	return codegen.Generate(lowered, c.Machine), nil
}
