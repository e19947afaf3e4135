package llvmjit

import (
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/passes"
	"github.com/taichi-go/taichi_go/llvmjit/codegen"
)

// Request is all that decides a kernel's machine code.
type Request struct {
	Kernel  *ir.Kernel // as the transformer leaves it
	Variant ir.Variant
	Target  Target
	Trace   passes.Trace // decides nothing
}

// Lower runs the passes on a copy of the kernel.
func (r Request) Lower() (*ir.Kernel, error) {
	if err := requireRoom(instructions(r.Kernel), loweringBytesEach); err != nil {
		return nil, err
	}
	return passes.Lower(r.Kernel, r.Variant, r.Target.Machine.Target(), r.Trace)
}

// Generate runs the passes and the code generator.
func (r Request) Generate() ([]codegen.Module, []ir.Report, error) {
	lowered, err := r.Lower()
	if err != nil {
		return nil, nil, err
	}
	return r.generate(lowered)
}

func (r Request) generate(lowered *ir.Kernel) ([]codegen.Module, []ir.Report, error) {
	if err := requireRoom(instructions(lowered), generatingBytesEach); err != nil {
		return nil, nil, err
	}
	modules, reports := codegen.Generate(lowered, r.Target.Machine)
	return modules, reports, nil
}
