package bindings

import (
	"github.com/taichi-go/taichi_go/bindings/schema"
	"github.com/taichi-go/taichi_go/core/layout"
	"github.com/taichi-go/taichi_go/llvmjit/export"
)

// Export is an export.Module. Python serialises the calls on it.
type Export struct {
	module *export.Module
}

// NewExport returns an empty module for an export.Platform.
func (b *Backend) NewExport(message string) (e *Export, err error) {
	defer guard(&err)
	var platform export.Platform
	if err := schema.Unpack(message, &platform); err != nil {
		return nil, asInternal(err)
	}
	module, err := export.NewModule(b.compiler, platform)
	if err != nil {
		return nil, err
	}
	return &Export{module}, nil
}

// Toolchain returns an export.Toolchain.
func (e *Export) Toolchain() (toolchain string, err error) {
	defer guard(&err)
	return schema.Pack(e.module.Toolchain()), nil
}

// AddTree adds a tree, given its root layout.Node, and returns its number.
func (e *Export) AddTree(description string, isTable bool) (number int, err error) {
	defer guard(&err)
	var root layout.Node
	if err := schema.Unpack(description, &root); err != nil {
		return 0, asInternal(err)
	}
	tree, err := layout.Arrange(&root)
	if err != nil {
		return 0, err
	}
	return e.module.AddTree(tree, isTable), nil
}

// AddKernel adds a program, given an export.Kernel, and returns a schema.AddedKernel.
func (e *Export) AddKernel(program *Program, message string) (added string, err error) {
	defer guard(&err)
	var about export.Kernel
	if err := schema.Unpack(message, &about); err != nil {
		return "", asInternal(err)
	}
	number, warnings, err := e.module.AddKernel(program.kernel, about)
	if err != nil {
		return "", asInternal(err)
	}
	return schema.Pack(schema.AddedKernel{Number: number, Warnings: schema.Reports(warnings)}), nil
}

// AddFunction adds an export.Function.
func (e *Export) AddFunction(message string) (err error) {
	defer guard(&err)
	var function export.Function
	if err := schema.Unpack(message, &function); err != nil {
		return asInternal(err)
	}
	return e.module.AddFunction(function)
}

// AddFields adds each export.Field of a list, or none.
func (e *Export) AddFields(message string) (err error) {
	defer guard(&err)
	var fields []export.Field
	if err := schema.Unpack(message, &fields); err != nil {
		return asInternal(err)
	}
	return e.module.AddFields(fields)
}

// Write carries out an export.Order, and returns an export.Recipe.
func (e *Export) Write(message string) (recipe string, err error) {
	defer guard(&err)
	var order export.Order
	if err := schema.Unpack(message, &order); err != nil {
		return "", asInternal(err)
	}
	written, err := e.module.Write(order)
	if err != nil {
		return "", err
	}
	return schema.Pack(written), nil
}
