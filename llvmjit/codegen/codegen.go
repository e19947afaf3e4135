// Package codegen turns IR in the stage Lanes into LLVM IR, for any number of SIMD lanes; one lane is the scalar path.
// It follows the plan that the passes wrote into the IR, and analyses nothing.
//
// The code is free of poison: there is no nnan, ninf, nsw or inbounds, shift counts are masked, divisors are made
// safe, and conversions from floats are frozen.
package codegen

import (
	"strings"

	"github.com/taichi-go/taichi_go/core/cost"
	"github.com/taichi-go/taichi_go/core/ir"
)

// EntryName is the name of the one function that a module exports. Its type is TiCode, in rt/runtime.h.
const EntryName = "ti_entry"

// Machine describes the CPU that the code is for.
type Machine struct {
	vectorBytes int
	wide        bool
	fused       bool
	isArm       bool
}

// NewMachine describes AArch64 or x86-64, given LLVM's list of the CPU's features, such as "+avx2,-avx512f".
func NewMachine(isArm bool, features string) Machine {
	has := func(feature string) bool { return strings.Contains(features+",", "+"+feature+",") }
	switch {
	case isArm:
		// NEON, which every such processor has. SVE is left alone: most that have it are no wider.
		return Machine{vectorBytes: 16, fused: true, isArm: true}
	case has("avx2"):
		// Also with AVX-512, since work that goes lane by lane gains nothing from more lanes.
		return Machine{vectorBytes: 32, wide: has("avx512vl"), fused: has("fma")}
	}
	return Machine{vectorBytes: 16, fused: has("fma")}
}

// Target is what the passes need to know of the machine.
func (m Machine) Target() cost.Target {
	return cost.Target{VectorBytes: m.vectorBytes, WideRegisters: m.wide, FusedMultiplyAdd: m.fused, Permutes: m.vectorBytes == 32}
}

// Module is LLVM IR that refers to no other module, with how it should be optimised.
type Module struct {
	Text   string
	Passes []string // only such as llvmlite has too, so that the code is the same everywhere
	Level  int      // of LLVM's code generator
}

// Generate returns the module of the kernel's serial body, and then one for each of its tasks. The code knows what it
// can tell the user only by a number, which is a position among the reports.
func Generate(kernel *ir.Kernel, machine Machine) ([]Module, []ir.Report) {
	shared := &unit{kernel: kernel, machine: machine, reports: numberReports(kernel), tasks: map[*ir.Instr]*task{}}
	var tasks []*task
	for number, in := range kernel.Tasks() {
		shared.tasks[in] = layOutTask(in, number, kernel.Variant)
		tasks = append(tasks, shared.tasks[in])
	}
	serial := newModule(shared)
	entry := serial.entry(kernel.Body)
	entry.emitBlock(kernel.Body)
	entry.finish()
	modules := []Module{serial.finish()}
	for _, t := range tasks {
		m := newModule(shared)
		m.entry(t.in.Body()).emitTask(t)
		modules = append(modules, m.finish())
	}
	return modules, shared.reports.list
}

// unit is what the modules of a kernel share.
type unit struct {
	kernel  *ir.Kernel
	machine Machine
	reports reports
	tasks   map[*ir.Instr]*task
}
