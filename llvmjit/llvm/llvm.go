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
	"runtime"
	"sync"
	"unsafe"

	_ "github.com/taichi-go/taichi_go/llvmjit/system" // links its C
)

// Library is the process's libLLVM, set up to generate code for this processor. It is safe for concurrent use.
type Library struct {
	Path     string `json:"path"`
	Version  string `json:"version"`
	Major    int    `json:"major"`
	Triple   string `json:"triple"`
	CPU      string `json:"cpu"`
	Features string `json:"features"` // such as "+avx2,-avx512f"

	host   C.ShimHost
	header string

	mutex sync.Mutex
	// idle holds target machines by level. One serves one job at a time, and is dear to make.
	idle [4][]unsafe.Pointer
}

func open(name string) (*Library, error) {
	var host C.ShimHost
	cName := C.CString(name)
	defer C.free(unsafe.Pointer(cName))
	if err := takeError(C.shim_open(cName, &host)); err != nil {
		return nil, err
	}
	triple := C.GoString(host.triple)
	return &Library{
		Path:     C.GoString(host.path),
		Version:  fmt.Sprintf("%d.%d.%d", host.major, host.minor, host.patch),
		Major:    int(host.major),
		Triple:   triple,
		CPU:      C.GoString(host.cpu),
		Features: C.GoString(host.features),
		host:     host,
		header:   fmt.Sprintf("target datalayout = %q\ntarget triple = %q\n", C.GoString(host.data_layout), triple),
	}, nil
}

func takeError(message *C.char) error {
	if message == nil {
		return nil
	}
	defer C.free(unsafe.Pointer(message))
	return errors.New(C.GoString(message))
}

// Fingerprint differs between any two set-ups that might turn one Job into different code.
func (l *Library) Fingerprint() string {
	build := ""
	if file, err := os.Stat(l.Path); err == nil {
		build = fmt.Sprint(file.Size(), file.ModTime().Unix())
	}
	return fmt.Sprintln(l.Version, build, l.Triple, l.CPU, l.Features, l.needsLargeCodeModel())
}

// needsLargeCodeModel reports whether the JIT links with RuntimeDyld, which maps each section on its own, so that
// code may end up more than 2 GB from its constants.
func (l *Library) needsLargeCodeModel() bool {
	return runtime.GOARCH == "amd64" && l.Major < 18
}

// Job is one module to verify, optimise and turn into code.
type Job struct {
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
	if job.Level < 0 || job.Level >= len(l.idle) {
		return nil, fmt.Errorf("there is no code generation level %d", job.Level)
	}
	// The parser needs the data layout to choose alignments.
	text := l.header + job.Text
	request := C.ShimJob{
		machine:     l.takeMachine(job.Level),
		text:        C.CString(text),
		text_size:   C.size_t(len(text)),
		passes:      C.CString(job.Passes),
		entry:       C.CString(job.Entry),
		new_entry:   C.CString(job.Symbol),
		as_assembly: asAssembly,
	}
	err := takeError(C.shim_compile(&request))
	if request.machine_is_spoilt == 0 {
		l.returnMachine(job.Level, request.machine)
	}
	var output []byte
	if err == nil {
		output = C.GoBytes(unsafe.Pointer(request.output), C.int(request.output_size))
	}
	for _, allocation := range []*C.char{request.text, request.passes, request.entry, request.new_entry, request.output} {
		C.free(unsafe.Pointer(allocation))
	}
	return output, err
}

func (l *Library) takeMachine(level int) unsafe.Pointer {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if last := len(l.idle[level]) - 1; last >= 0 {
		machine := l.idle[level][last]
		l.idle[level] = l.idle[level][:last]
		return machine
	}
	host, large := l.host, C.int(0)
	if l.needsLargeCodeModel() {
		large = 1
	}
	return C.shim_new_machine(&host, C.int(level), large)
}

func (l *Library) returnMachine(level int, machine unsafe.Pointer) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.idle[level] = append(l.idle[level], machine)
}
