package bindings

import (
	"encoding/json"
	"errors"
	"os"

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
	target   llvmjit.Target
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
	return &Backend{compiler, compiler.Host()}, nil
}

// Describe returns the llvm.Library in use, and the width of the processor's vectors, as JSON.
func (b *Backend) Describe() (description string, err error) {
	defer guard(&err)
	return marshal(struct {
		*llvm.Library
		llvm.Target
		VectorBytes int `json:"vector_bytes"`
	}{b.compiler.Library, b.target.Target, b.target.Machine.Target().VectorBytes})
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

func (p *Program) request(backend *Backend, variant string) (llvmjit.Request, error) {
	request := llvmjit.Request{Kernel: p.kernel, Target: backend.target}
	err := json.Unmarshal([]byte(variant), &request.Variant)
	return request, asInternal(err)
}

// blame tells a mistake in the user's program from a fault of the compiler's.
func blame(err error) error {
	if mistake, ok := errors.AsType[*passes.UserError](err); ok {
		return located{errors.New(mistake.Text), mistake.Site}
	}
	return asInternal(err)
}

// Code is the loaded machine code of one variant of a program.
type Code struct {
	code *llvmjit.Code
}

// Build compiles and loads a variant, given as JSON. An empty cacheFolder turns the disk cache off.
func (p *Program) Build(backend *Backend, variant, cacheFolder string, cacheBytes int64) (code *Code, err error) {
	defer guard(&err)
	request, err := p.request(backend, variant)
	if err != nil {
		return nil, err
	}
	loaded, err := backend.compiler.Build(request, cache.Cache{Folder: cacheFolder, MaxBytes: cacheBytes})
	if err != nil {
		return nil, blame(err)
	}
	return &Code{loaded}, nil
}

// Show returns one view of a variant as text: "ir", "lowered_ir", "explain", "llvm_ir" or "asm".
func (p *Program) Show(backend *Backend, variant, view string) (text string, err error) {
	defer guard(&err)
	request, err := p.request(backend, variant)
	if err != nil {
		return "", err
	}
	text, err = backend.compiler.Show(request, view)
	return text, blame(err)
}

// Table returns, as JSON, the address of each module's entry and what each report number means.
func (c *Code) Table() (table string, err error) {
	defer guard(&err)
	return marshal(map[string]any{"entries": c.code.Entries, "reports": c.code.Reports})
}

// Release frees the code, which nothing may run any more.
func (c *Code) Release() (err error) {
	defer guard(&err)
	return asInternal(c.code.Release())
}
