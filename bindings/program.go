package bindings

import (
	"errors"
	"io"
	"os"

	"github.com/taichi-go/taichi_go/bindings/schema"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/launch"
	"github.com/taichi-go/taichi_go/core/passes"
	"github.com/taichi-go/taichi_go/llvmjit"
	"github.com/taichi-go/taichi_go/llvmjit/cache"
	"github.com/taichi-go/taichi_go/llvmjit/llvm"
)

// trace holds the switches that docs/contributing.md describes.
var trace = passes.Trace{Verify: os.Getenv("TI_VERIFY_IR") == "1", Dump: stderrIf("TI_DUMP_PASSES"), Times: stderrIf("TI_TIME_PASSES")}

func stderrIf(variable string) io.Writer {
	if os.Getenv(variable) != "1" {
		return nil
	}
	return os.Stderr
}

// identity is set by setup.py, to a hash of the sources and of the version of Go.
var identity string

// Backend turns programs into machine code for this processor.
type Backend struct {
	compiler *llvmjit.Compiler
}

// OpenBackend loads libLLVM, given an llvm.Search.
func OpenBackend(search string) (backend *Backend, err error) {
	defer guard(&err)
	var places llvm.Search
	if err := schema.Unpack(search, &places); err != nil {
		return nil, asInternal(err)
	}
	library, err := llvm.Open(places)
	if err != nil {
		return nil, err
	}
	return newBackend(library)
}

func newBackend(library *llvm.Library) (*Backend, error) {
	compiler, err := llvmjit.NewCompilerWith(library)
	if err != nil {
		return nil, err
	}
	compiler.Identity = identity
	return &Backend{compiler}, nil
}

// Describe returns a schema.Backend, for code that keeps to an instruction set.
func (b *Backend) Describe(instructionSet string) (description string, err error) {
	defer guard(&err)
	target, err := b.compiler.HostWith(instructionSet)
	if err != nil {
		return "", err
	}
	vectorBytes := target.Machine.Target().VectorBytes
	return schema.Pack(schema.Backend{Description: b.compiler.Library.Description, Target: target.Target, VectorBytes: vectorBytes}), nil
}

// Program is one instance of a kernel, as the transformer leaves it.
type Program struct {
	kernel *ir.Kernel
}

func newProgram(kernel *ir.Kernel) *Program {
	return &Program{kernel: kernel}
}

// Signature returns the kernel's launch.Signature.
func (p *Program) Signature() (text string, err error) {
	defer guard(&err)
	return schema.Pack(launch.SignatureOf(p.kernel)), nil
}

// Code is the loaded machine code of one variant of a program.
type Code struct {
	code    *llvmjit.Code
	symbols []llvmjit.Symbol
}

// Build compiles and loads a variant, given a schema.Build.
func (p *Program) Build(backend *Backend, message string) (code *Code, err error) {
	defer guard(&err)
	var build schema.Build
	if err := schema.Unpack(message, &build); err != nil {
		return nil, asInternal(err)
	}
	target, err := backend.compiler.HostWith(build.InstructionSet)
	if err != nil {
		return nil, err
	}
	request := llvmjit.Request{Kernel: p.kernel, Variant: build.Variant, Target: target, Trace: trace}
	loaded, err := backend.compiler.Build(request, cache.Cache{Folder: string(build.CacheFolder), MaxBytes: build.CacheBytes})
	if err != nil {
		return nil, asInternal(err)
	}
	code = &Code{code: loaded}
	if build.WantsSymbols {
		request.Variant.Strategies = loaded.Strategies
		if code.symbols, err = loaded.Symbols(request); err != nil {
			return nil, asInternal(errors.Join(err, loaded.Release()))
		}
	}
	return code, nil
}

// Show returns one view of an ir.Variant as text: "ir", "lowered_ir", "explain", "llvm_ir" or "asm".
func (p *Program) Show(backend *Backend, variant, instructionSet, view string) (text string, err error) {
	defer guard(&err)
	target, err := backend.compiler.HostWith(instructionSet)
	if err != nil {
		return "", err
	}
	request := llvmjit.Request{Kernel: p.kernel, Target: target, Trace: trace}
	if err := schema.Unpack(variant, &request.Variant); err != nil {
		return "", asInternal(err)
	}
	text, err = backend.compiler.Show(request, view)
	return text, asInternal(err)
}

// Table returns a schema.Code.
func (c *Code) Table() (table string, err error) {
	defer guard(&err)
	return schema.Pack(schema.Code{
		Entries: c.code.Entries, Reports: schema.Reports(c.code.Reports), Symbols: c.symbols,
		Strategies: c.code.Strategies, Rivals: c.code.Rivals,
	}), nil
}

// Release frees the code, which nothing may run any more.
func (c *Code) Release() (err error) {
	defer guard(&err)
	return asInternal(c.code.Release())
}
