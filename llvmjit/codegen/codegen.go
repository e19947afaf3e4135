// Package codegen turns lowered IR into LLVM IR, for any number of SIMD lanes; one lane is the scalar path.
//
// The code is free of poison: there is no nnan, ninf, nsw or inbounds, shift counts are masked, divisors are made
// safe, and conversions from floats are frozen.
package codegen

import (
	"strings"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/passes"
)

// EntryName is the name of the one function that a module exports. Its type is TiCode, in rt/runtime.h.
const EntryName = "ti_entry"

// Machine describes the CPU and the LLVM that the code is for.
type Machine struct {
	vectorBytes int
	wide        bool
	fused       bool
	llvmMajor   int
}

// NewMachine takes LLVM's name for the platform and its list of the CPU's features, such as "+avx2,-avx512f".
func NewMachine(triple, features string, llvmMajor int) Machine {
	has := func(feature string) bool { return strings.Contains(features+",", "+"+feature+",") }
	m := Machine{vectorBytes: 16, llvmMajor: llvmMajor, fused: has("fma") || strings.HasPrefix(triple, "aarch64")}
	if strings.HasPrefix(triple, "x86_64") && has("avx2") {
		// Also with AVX-512, since work that goes lane by lane gains nothing from more lanes.
		m.vectorBytes, m.wide = 32, has("avx512vl")
	}
	return m
}

// Target is what the passes need to know of the machine.
func (m Machine) Target() passes.Target {
	return passes.Target{VectorBytes: m.vectorBytes, WideRegisters: m.wide, FusedMultiplyAdd: m.fused}
}

// Module is LLVM IR that refers to no other module, with how it should be optimised.
type Module struct {
	Text   string
	Passes string // for LLVMRunPasses
	Level  int    // of LLVM's code generator
}

// Generate returns the module of the kernel's serial body, and then one for each of its tasks.
func Generate(lowered *passes.Lowered, machine Machine) []Module {
	tasks := map[*ir.Instr]*task{}
	for number, in := range lowered.Tasks {
		tasks[in] = planTask(in, number, lowered.Variant)
	}
	serial := newModule(lowered, machine, tasks)
	entry := serial.entry(lowered.Kernel.Body)
	entry.emitBlock(lowered.Kernel.Body)
	entry.finish()
	modules := []Module{serial.finish()}
	for _, in := range lowered.Tasks {
		m := newModule(lowered, machine, tasks)
		m.entry(in.Body()).emitTask(tasks[in])
		modules = append(modules, m.finish())
	}
	return modules
}
