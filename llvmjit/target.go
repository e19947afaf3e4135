package llvmjit

import (
	"slices"
	"strings"

	"github.com/taichi-go/taichi_go/core/diag"
	"github.com/taichi-go/taichi_go/llvmjit/codegen"
	"github.com/taichi-go/taichi_go/llvmjit/llvm"
)

// Target is what code is made for. Nothing that compiles looks at the processor on which it runs.
type Target struct {
	llvm.Target
	Machine codegen.Machine // the width of its vectors, and all else that the passes and the code generator ask
}

// Native stands, among the names of instruction sets, for all that this processor has.
const Native = "native"

// instructionSet is the least that a family of processors has in common.
type instructionSet struct {
	name         string
	architecture string // as llvm.Target names it
	cpu          string
	features     string
	implied      bool // by the architecture, so a processor need not list the features
}

// The sets of x86-64 are the levels of its ABI.
const (
	level2 = "+cx16,+popcnt,+sahf,+sse3,+ssse3,+sse4.1,+sse4.2"
	level3 = level2 + ",+avx,+avx2,+bmi,+bmi2,+f16c,+fma,+lzcnt,+movbe"
	level4 = level3 + ",+avx512f,+avx512bw,+avx512cd,+avx512dq,+avx512vl"
)

var instructionSets = []instructionSet{
	{"sse2", llvm.X86, "x86-64", "+sse2", true},
	{"sse4.2", llvm.X86, "x86-64-v2", level2, false},
	{"avx2", llvm.X86, "x86-64-v3", level3, false},
	{"avx512", llvm.X86, "x86-64-v4", level4, false},
	{"neon", llvm.Arm, "generic", "+neon", true},
}

// InstructionSets lists the names that HostWith takes.
func InstructionSets() []string {
	names := []string{Native}
	for _, set := range instructionSets {
		names = append(names, set.name)
	}
	return names
}

// Target describes a processor. Its features must be spelt out, even those that its CPU implies.
func (c *Compiler) Target(processor llvm.Target) Target {
	return Target{processor, codegen.NewMachine(processor.Architecture() == llvm.Arm, processor.Features)}
}

// Host is the target that makes the most of this processor.
func (c *Compiler) Host() Target { return c.Target(c.Library.Host) }

// Portable is the target for every processor that has an instruction set, on the system that a triple names.
func (c *Compiler) Portable(triple, instructions string) (Target, error) {
	set, err := findInstructionSet(triple, instructions)
	return c.Target(llvm.Target{Triple: triple, CPU: set.cpu, Features: set.features}), err
}

// HostWith is the target for this system that keeps to an instruction set, which this processor must have.
func (c *Compiler) HostWith(instructions string) (Target, error) {
	if instructions == Native {
		return c.Host(), nil
	}
	host := c.Library.Host
	set, err := findInstructionSet(host.Triple, instructions)
	if err != nil {
		return Target{}, err
	}
	present := strings.Split(host.Features, ",")
	for feature := range strings.SplitSeq(set.features, ",") {
		if !set.implied && !slices.Contains(present, feature) {
			return Target{}, diag.Errorf(diag.ArgumentValue, "This processor cannot run the instruction set %q: it lacks %s.",
				instructions, feature[1:])
		}
	}
	return c.Portable(host.Triple, instructions)
}

func findInstructionSet(triple, name string) (instructionSet, error) {
	architecture := llvm.Target{Triple: triple}.Architecture()
	var known []string
	for _, set := range instructionSets {
		if set.architecture != architecture {
			continue
		}
		if set.name == name {
			return set, nil
		}
		known = append(known, set.name)
	}
	return instructionSet{}, diag.Errorf(diag.ArgumentValue, "%s has no instruction set %q, only %q.", architecture, name, known)
}
