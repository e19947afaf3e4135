// Package export turns kernels into a library that needs neither Python, LLVM nor Go: object files, the C that calls
// them, a header and a Go package. A C compiler, which the front runs, does the rest.
//
// The library is one more host of the runtime in llvmjit/rt, and host/ holds its C. It cannot compile, so it carries
// the likely variants of each kernel and one that takes anything, for each instruction set.
package export

import (
	"github.com/taichi-go/taichi_go/core/diag"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/layout"
	"github.com/taichi-go/taichi_go/llvmjit"
)

// InterfaceVersion numbers the rules by which kernels become C and Go, which docs/export.md states.
const InterfaceVersion = 1

// Module collects what a library offers. A call that fails adds nothing to that.
type Module struct {
	compiler  *llvmjit.Compiler
	platform  *platform
	kernels   []*kernel
	functions []*function
	fields    []*field
	trees     []*tree
	names     map[string]bool // in C, without the library's prefix
}

// NewModule returns an empty module.
func NewModule(compiler *llvmjit.Compiler, wanted Platform) (*Module, error) {
	p, err := findPlatform(compiler, wanted)
	if err != nil {
		return nil, err
	}
	m := &Module{compiler: compiler, platform: p, names: map[string]bool{}}
	for _, name := range ownNames() {
		m.names[name] = true
	}
	return m, nil
}

// Toolchain names the C compiler that is usual for the module's platform.
func (m *Module) Toolchain() Toolchain { return m.platform.toolchain }

// AddTree adds a tree of fields, or one that holds a table of constants, and returns its number.
func (m *Module) AddTree(arranged *layout.Tree, isTable bool) int {
	m.trees = append(m.trees, &tree{Tree: arranged, IsTable: isTable, Number: len(m.trees)})
	return len(m.trees) - 1
}

// AddKernel takes a kernel as the transformer leaves it. It returns its number, and the warnings of the passes.
func (m *Module) AddKernel(source *ir.Kernel, about Kernel) (int, []ir.Report, error) {
	k, err := newKernel(source, about, len(m.kernels))
	if err != nil {
		return 0, nil, err
	}
	lowered, err := llvmjit.Request{Kernel: k.source, Target: m.platform.sets[0].Target}.Lower()
	if err != nil {
		return 0, nil, err
	}
	m.kernels = append(m.kernels, k)
	return k.Number, lowered.Warnings, nil
}

// AddFunction offers kernels that have been added, under a name.
func (m *Module) AddFunction(wanted Function) error {
	if err := m.claim(wanted.Name, wanted.Name); err != nil {
		return err
	}
	m.functions = append(m.functions, m.newFunction(wanted))
	return nil
}

// AddFields offers the memory of fields whose trees have been added.
func (m *Module) AddFields(wanted []Field) error {
	var fields []*field
	var names []string
	for _, each := range wanted {
		f, err := newField(each, m.trees[each.Tree])
		if err == nil {
			err = checkName(each.Name)
		}
		if err != nil {
			return err
		}
		fields, names = append(fields, f), append(names, f.names()...)
	}
	if err := m.claim(wanted[0].Name, names...); err != nil {
		return err
	}
	for _, f := range fields {
		f.Tree.isUsed = true
	}
	m.fields = append(m.fields, fields...)
	return nil
}

// claim reserves the names in C that come from one of the user's.
func (m *Module) claim(given string, names ...string) error {
	if err := checkName(given); err != nil {
		return err
	}
	for _, name := range names {
		if m.names[name] {
			return diag.Errorf(diag.ArgumentValue, "The module already has something named %q. Give %q another name.", name, given)
		}
	}
	for _, name := range names {
		m.names[name] = true
	}
	return nil
}

func refusal(site *ir.Site, format string, arguments ...any) *diag.Error {
	err := diag.Errorf(diag.Runtime, format, arguments...)
	err.Site = site
	return err
}
