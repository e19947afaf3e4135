// Package llvm turns LLVM IR text into loaded machine code, through the C API of a libLLVM found at run time or
// through another Engine. It knows nothing of kernels.
package llvm

import (
	"fmt"
	"os"
	"strings"
)

// Target is a processor and a system, in LLVM's words.
type Target struct {
	Triple   string `json:"triple"`
	CPU      string `json:"cpu"`
	Features string `json:"features"` // such as "+avx2,-avx512f"
}

// The architectures for which there are code generators.
const (
	X86 = "x86_64"
	Arm = "aarch64"
)

// Architecture is the first part of the triple, under one name on every system.
func (t Target) Architecture() string {
	name, _, _ := strings.Cut(t.Triple, "-")
	if name == "arm64" {
		return Arm
	}
	return name
}

// Library is an LLVM. It is safe for concurrent use.
type Library struct {
	Description
	Engine
}

// Description is what is known of an LLVM, and what that knows of this process.
type Description struct {
	Path    string `json:"path"`
	Version string `json:"version"`
	Major   int    `json:"major"`
	Host    Target `json:"host"`
	// ScattersSections says that its JIT links with RuntimeDyld, which maps each section on its own, so that code may
	// end up more than 2 GB from its constants.
	ScattersSections bool `json:"scatters_sections"`
}

// Engine is a way to reach LLVM.
type Engine interface {
	Compile(job Job, form Form) ([]byte, error)
	// NewJIT starts a JIT, which lasts as long as the process.
	NewJIT() (JIT, error)
}

// JIT loads object files into this process. Their code may call the C library, and the Builtins.
type JIT interface {
	// Link loads an object file that defines symbol, which nothing else that is loaded may define.
	Link(object []byte, symbol string) (Linked, error)
	// Unlink unmaps an object's code, which nothing may be running.
	Unlink(code Linked) error
}

// Fingerprint differs between any two libraries that might turn one Job into different code.
func (l Description) Fingerprint() string {
	build := ""
	if file, err := os.Stat(l.Path); err == nil {
		build = fmt.Sprint(file.Size(), file.ModTime().Unix())
	}
	return fmt.Sprintln(l.Version, build)
}

func (l Description) needsLargeCodeModel(target Target) bool {
	return l.ScattersSections && target.Architecture() == X86
}

// Job is one module to verify, optimise and turn into code.
type Job struct {
	Target Target   `json:"target"`
	Text   string   `json:"text"`
	Passes []string `json:"passes"` // on functions, as opt names them
	Level  int      `json:"level"`  // of the code generator, 0 to 3
	Entry  string   `json:"entry"`  // the function that the module exports
	Symbol string   `json:"symbol"` // the name that Entry gets in the output
}

// Form says what an Engine makes of a job.
type Form struct {
	Assembly       bool `json:"assembly"` // or else an object file
	LargeCodeModel bool `json:"large_code_model"`
}

// Object compiles a job to an object file.
func (l *Library) Object(job Job) ([]byte, error) { return l.compile(job, false) }

// Assembly compiles a job to assembly text.
func (l *Library) Assembly(job Job) (string, error) {
	text, err := l.compile(job, true)
	return string(text), err
}

func (l *Library) compile(job Job, asAssembly bool) ([]byte, error) {
	if job.Level < 0 || job.Level > 3 {
		return nil, fmt.Errorf("there is no code generation level %d", job.Level)
	}
	return l.Compile(job, Form{Assembly: asAssembly, LargeCodeModel: l.needsLargeCodeModel(job.Target)})
}
