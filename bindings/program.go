package bindings

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/launch"
	"github.com/taichi-go/taichi_go/core/passes"
	"github.com/taichi-go/taichi_go/llvmjit"
	"github.com/taichi-go/taichi_go/llvmjit/cache"
	"github.com/taichi-go/taichi_go/llvmjit/llvm"
)

// Tests set TI_VERIFY_IR, so that a faulty pass is caught where it does its harm.
func init() {
	passes.VerifyEachPass = os.Getenv("TI_VERIFY_IR") == "1"
}

// Backend turns programs into machine code for this processor.
type Backend struct {
	compiler *llvmjit.Compiler
}

// OpenBackend loads libLLVM, given an llvm.Search as JSON.
func OpenBackend(search string) (backend *Backend, err error) {
	defer guard(&err)
	var places llvm.Search
	if err := json.Unmarshal([]byte(search), &places); err != nil {
		return nil, err
	}
	compiler, err := llvmjit.NewCompiler(places)
	if err != nil {
		return nil, err
	}
	return &Backend{compiler}, nil
}

// Describe returns the llvm.Library in use, and the width of the processor's vectors, as JSON.
func (b *Backend) Describe() (description string, err error) {
	defer guard(&err)
	return marshal(struct {
		*llvm.Library
		VectorBytes int `json:"vector_bytes"`
	}{b.compiler.Library, b.compiler.Machine.Target().VectorBytes})
}

func marshal(value any) (string, error) {
	text, err := json.Marshal(value)
	return string(text), err
}

// Program is one instance of a kernel, as the transformer leaves it.
type Program struct {
	kernel *ir.Kernel
}

func newProgram(kernel *ir.Kernel) *Program {
	return &Program{kernel: kernel}
}

// Signature returns the kernel's launch.Signature as JSON.
func (p *Program) Signature() (text string, err error) {
	defer guard(&err)
	return marshal(launch.SignatureOf(p.kernel))
}

func (p *Program) lower(backend *Backend, variant string) (*passes.Lowered, error) {
	var facts ir.Variant
	if err := json.Unmarshal([]byte(variant), &facts); err != nil {
		return nil, asInternal(err)
	}
	lowered, err := backend.compiler.Lower(p.kernel, facts)
	if mistake, ok := errors.AsType[*passes.UserError](err); ok {
		return nil, located{errors.New(mistake.Text), mistake.Site}
	}
	return lowered, asInternal(err)
}

// Code is the loaded machine code of one variant of a program.
type Code struct {
	code    *llvmjit.Code
	reports []passes.Report
}

// Build compiles and loads a variant, given as JSON. An empty cacheFolder turns the disk cache off.
func (p *Program) Build(backend *Backend, variant, cacheFolder string, cacheBytes int64) (code *Code, err error) {
	defer guard(&err)
	lowered, err := p.lower(backend, variant)
	if err != nil {
		return nil, err
	}
	modules, err := backend.compiler.Generate(lowered)
	if err != nil {
		return nil, err
	}
	loaded, err := backend.compiler.Load(modules, cache.Cache{Folder: cacheFolder, MaxBytes: cacheBytes})
	if err != nil {
		return nil, asInternal(err)
	}
	return &Code{loaded, append([]passes.Report{}, lowered.Reports...)}, nil
}

// Show returns one view of a variant as text: "ir", "lowered_ir", "explain", "llvm_ir" or "asm".
func (p *Program) Show(backend *Backend, variant, view string) (text string, err error) {
	defer guard(&err)
	if view == "ir" {
		return p.kernel.String(), nil
	}
	lowered, err := p.lower(backend, variant)
	if err != nil {
		return "", err
	}
	switch view {
	case "lowered_ir":
		return lowered.Kernel.String(), nil
	case "explain":
		return lowered.Explain(), nil
	}
	modules, err := backend.compiler.Generate(lowered)
	if err != nil {
		return "", err
	}
	switch view {
	case "llvm_ir":
		var texts []string
		for _, module := range modules {
			texts = append(texts, module.Text)
		}
		return strings.Join(texts, "\n"), nil
	case "asm":
		texts, err := backend.compiler.Assembly(modules)
		return strings.Join(texts, "\n"), asInternal(err)
	}
	return "", fmt.Errorf("a kernel has no view named %q", view)
}

// Table returns, as JSON, the address of each module's entry and what each report number means.
func (c *Code) Table() (table string, err error) {
	defer guard(&err)
	return marshal(map[string]any{"entries": c.code.Entries, "reports": c.reports})
}

// Release frees the code, which nothing may run any more.
func (c *Code) Release() (err error) {
	defer guard(&err)
	return asInternal(c.code.Release())
}
