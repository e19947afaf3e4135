// Package llvm turns LLVM IR text into loaded machine code, through the C API of a libLLVM found at run time.
// It knows nothing of kernels.
package llvm

/*
#cgo LDFLAGS: -lm
#include <stdlib.h>
#include "shim.h"
*/
import "C"

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"unsafe"

	_ "github.com/taichi-go/taichi_go/llvmjit/system" // links its C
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

// Library is the process's libLLVM. It is safe for concurrent use.
type Library struct {
	Path    string `json:"path"`
	Version string `json:"version"`
	Major   int    `json:"major"`
	Host    Target `json:"-"` // what this process runs on

	mutex sync.Mutex
	idle  map[machineKind][]machine // one serves one job at a time, and is dear to make
}

type machineKind struct {
	Target
	level int
}

type machine struct {
	handle unsafe.Pointer
	header string // for a module's text: the parser needs the data layout to choose alignments
}

func open(name string) (*Library, error) {
	var host C.ShimHost
	cName := C.CString(name)
	defer C.free(unsafe.Pointer(cName))
	if err := takeError(C.shim_open(cName, &host)); err != nil {
		return nil, err
	}
	l := &Library{
		Path:    C.GoString(host.path),
		Version: fmt.Sprintf("%d.%d.%d", host.major, host.minor, host.patch),
		Major:   int(host.major),
		Host:    Target{C.GoString(host.triple), C.GoString(host.cpu), C.GoString(host.features)},
		idle:    map[machineKind][]machine{},
	}
	kind := machineKind{l.Host, 1}
	first, err := l.takeMachine(kind)
	if err != nil {
		return nil, err
	}
	l.returnMachine(kind, first)
	return l, nil
}

func takeError(message *C.char) error {
	if message == nil {
		return nil
	}
	defer C.free(unsafe.Pointer(message))
	return errors.New(C.GoString(message))
}

// Fingerprint differs between any two libraries that might turn one Job into different code.
func (l *Library) Fingerprint() string {
	build := ""
	if file, err := os.Stat(l.Path); err == nil {
		build = fmt.Sprint(file.Size(), file.ModTime().Unix())
	}
	return fmt.Sprintln(l.Version, build)
}

// needsLargeCodeModel reports whether the JIT links with RuntimeDyld, which maps each section on its own, so that
// code may end up more than 2 GB from its constants.
func (l *Library) needsLargeCodeModel(target Target) bool {
	return target.Architecture() == X86 && l.Major < 18
}

// Job is one module to verify, optimise and turn into code.
type Job struct {
	Target Target
	Text   string
	Passes string // in the syntax of opt -passes; may be empty
	Level  int    // of the code generator, 0 to 3
	Entry  string // the function that the module exports
	Symbol string // the name that Entry gets in the output
}

// Object compiles a job to an object file.
func (l *Library) Object(job Job) ([]byte, error) { return l.compile(job, 0) }

// Assembly compiles a job to assembly text.
func (l *Library) Assembly(job Job) (string, error) {
	text, err := l.compile(job, 1)
	return string(text), err
}

func (l *Library) compile(job Job, asAssembly C.int) ([]byte, error) {
	if job.Level < 0 || job.Level > 3 {
		return nil, fmt.Errorf("there is no code generation level %d", job.Level)
	}
	kind := machineKind{job.Target, job.Level}
	m, err := l.takeMachine(kind)
	if err != nil {
		return nil, err
	}
	text := m.header + job.Text
	request := C.ShimJob{
		machine:     m.handle,
		text:        C.CString(text),
		text_size:   C.size_t(len(text)),
		passes:      C.CString(job.Passes),
		entry:       C.CString(job.Entry),
		new_entry:   C.CString(job.Symbol),
		as_assembly: asAssembly,
	}
	err = takeError(C.shim_compile(&request))
	if request.machine_is_spoilt == 0 {
		l.returnMachine(kind, m)
	}
	var output []byte
	if err == nil {
		output = C.GoBytes(unsafe.Pointer(request.output), C.int(request.output_size))
	}
	free(request.text, request.passes, request.entry, request.new_entry, request.output)
	return output, err
}

func free(allocations ...*C.char) {
	for _, allocation := range allocations {
		C.free(unsafe.Pointer(allocation))
	}
}

func (l *Library) takeMachine(kind machineKind) (machine, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if last := len(l.idle[kind]) - 1; last >= 0 {
		m := l.idle[kind][last]
		l.idle[kind] = l.idle[kind][:last]
		return m, nil
	}
	large := C.int(0)
	if l.needsLargeCodeModel(kind.Target) {
		large = 1
	}
	var handle unsafe.Pointer
	var layout *C.char
	triple, cpu, features := C.CString(kind.Triple), C.CString(kind.CPU), C.CString(kind.Features)
	err := takeError(C.shim_new_machine(triple, cpu, features, C.int(kind.level), large, &handle, &layout))
	defer free(triple, cpu, features, layout)
	return machine{handle, fmt.Sprintf("target datalayout = %q\ntarget triple = %q\n", C.GoString(layout), kind.Triple)}, err
}

func (l *Library) returnMachine(kind machineKind, m machine) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.idle[kind] = append(l.idle[kind], m)
}
