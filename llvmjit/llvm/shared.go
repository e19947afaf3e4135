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
	"strings"
	"sync"
	"unsafe"

	_ "github.com/taichi-go/taichi_go/llvmjit/system" // links its C
)

// StackBytes is the stack that an Engine gives LLVM, which recurses deeply.
const StackBytes = C.SHIM_STACK_BYTES

// sharedLibrary is the Engine that calls the C API of a libLLVM.
type sharedLibrary struct {
	major int
	mutex sync.Mutex
	idle  map[machineKind][]machine // one serves one job at a time, and is dear to make
}

type machineKind struct {
	Target
	level          int
	largeCodeModel bool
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
	engine := &sharedLibrary{major: int(host.major), idle: map[machineKind][]machine{}}
	description := Description{
		Path:             C.GoString(host.path),
		Version:          fmt.Sprintf("%d.%d.%d", host.major, host.minor, host.patch),
		Major:            int(host.major),
		Host:             Target{C.GoString(host.triple), C.GoString(host.cpu), C.GoString(host.features)},
		ScattersSections: host.major < 18,
	}
	kind := machineKind{description.Host, 1, description.needsLargeCodeModel(description.Host)}
	first, err := engine.takeMachine(kind)
	if err != nil {
		return nil, err
	}
	engine.returnMachine(kind, first)
	return &Library{description, engine}, nil
}

func takeError(message *C.char) error {
	if message == nil {
		return nil
	}
	defer C.free(unsafe.Pointer(message))
	return errors.New(C.GoString(message))
}

func flag(isSet bool) C.int {
	if isSet {
		return 1
	}
	return 0
}

func (l *sharedLibrary) Compile(job Job, form Form) ([]byte, error) {
	kind := machineKind{job.Target, job.Level, form.LargeCodeModel}
	m, err := l.takeMachine(kind)
	if err != nil {
		return nil, err
	}
	text := m.header + job.Text
	request := C.ShimJob{
		machine:     m.handle,
		text:        C.CString(text),
		text_size:   C.size_t(len(text)),
		passes:      C.CString(l.pipeline(job.Passes)),
		entry:       C.CString(job.Entry),
		new_entry:   C.CString(job.Symbol),
		as_assembly: flag(form.Assembly),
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

func (l *sharedLibrary) pipeline(passes []string) string {
	if len(passes) == 0 {
		return ""
	}
	text := "function(" + strings.Join(passes, ",") + ")"
	if l.major > 15 { // as in LLVM 15, and in llvmlite
		text = strings.ReplaceAll(text, "sroa", "sroa<preserve-cfg>")
	}
	return text
}

func free(allocations ...*C.char) {
	for _, allocation := range allocations {
		C.free(unsafe.Pointer(allocation))
	}
}

func (l *sharedLibrary) takeMachine(kind machineKind) (machine, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if last := len(l.idle[kind]) - 1; last >= 0 {
		m := l.idle[kind][last]
		l.idle[kind] = l.idle[kind][:last]
		return m, nil
	}
	var handle unsafe.Pointer
	var layout *C.char
	triple, cpu, features := C.CString(kind.Triple), C.CString(kind.CPU), C.CString(kind.Features)
	err := takeError(C.shim_new_machine(triple, cpu, features, C.int(kind.level), flag(kind.largeCodeModel), &handle, &layout))
	defer free(triple, cpu, features, layout)
	return machine{handle, fmt.Sprintf("target datalayout = %q\ntarget triple = %q\n", C.GoString(layout), kind.Triple)}, err
}

func (l *sharedLibrary) returnMachine(kind machineKind, m machine) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.idle[kind] = append(l.idle[kind], m)
}
