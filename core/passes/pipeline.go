// Package passes takes a kernel from the transformer's IR to the form that the code generator needs: every loop
// scheduled, every access an address with its guards, and only the operations that a CPU has.
package passes

import (
	"fmt"

	"github.com/taichi-go/taichi_go/core/analysis"
	"github.com/taichi-go/taichi_go/core/inline"
	"github.com/taichi-go/taichi_go/core/ir"
)

// Target is what the passes need to know of the CPU.
type Target struct {
	VectorBytes      int  // the width of a SIMD register
	WideRegisters    bool // it also has registers of twice that width
	FusedMultiplyAdd bool // Fma rounds once
}

// UserError is a fault in the user's program that a pass finds.
type UserError struct {
	Site *ir.Site
	Text string
}

func (e *UserError) Error() string { return e.Text }

// unit is a kernel on its way through the passes.
type unit struct {
	*ir.Kernel
	variant  ir.Variant
	target   Target
	aliasing analysis.Aliasing
	// partials are the variables in which a thread and a lane gather their share of a parallel reduction.
	partials map[*ir.Var]bool
	// reductions lists, for each serial loop that could use lanes, the variables that it accumulates into.
	reductions map[*ir.Instr][]reduction
	// awaitsDerivative holds fast math back, which would put singularities into derivatives: x**1.5 as x*sqrt(x).
	awaitsDerivative bool
	warnings         []Report
	sparseState
}

func newUnit(kernel *ir.Kernel, variant ir.Variant, target Target) *unit {
	return &unit{
		Kernel: kernel, variant: variant, target: target, aliasing: analysis.Aliasing{Overlap: variant.Overlap},
		partials: map[*ir.Var]bool{}, reductions: map[*ir.Instr][]reduction{}, sparseState: newSparseState(),
		awaitsDerivative: kernel.Options.Autodiff == ir.Forward || kernel.Options.Autodiff == ir.Reverse,
	}
}

type pass struct {
	name string
	run  func(*unit) error
}

// always adapts a pass that cannot fail.
func always(run func(*unit)) func(*unit) error {
	return func(u *unit) error {
		run(u)
		return nil
	}
}

// maxInlined bounds what inlining real functions may add, since keeping a kernel small is one reason to write them.
const maxInlined = 10_000

var pipeline = []pass{
	// What must fail or be drawn is fixed first, while the code still does exactly what the user wrote.
	{"checks", always(insertChecks)},
	{"references", checkQuantisedAccesses},
	{"short extents", always(fixShortExtents)},
	{"serial loops", always(nestSerialLoops)},
	{"calls", always(func(u *unit) { inline.Calls(u.Kernel, maxInlined) })},
	{"random", always(lowerRandom)},
	{"tidy", always(tidy)},
	{"derivatives", differentiate},
	// Selects hide branches from derivatives, so they come only now.
	{"selects", always(convertBranches)},
	{"hoist", always(hoistInvariants)},
	{"own cells", always(spareActivation)},
	{"accumulators", always(promoteAccumulators)},
	{"dependence", always(scheduleParallelLoops)},
	{"selects", always(convertBranches)},
	{"inner loops", always(markVectorizableLoops)},
	{"sparse functions", refuseSparseLoopsInFunctions},
	{"cells", always(lowerCellLoops)},
	{"axes", always(arrangeAxes)},
	{"selects", always(convertBranches)},
	{"sparse loops", lowerSparseLoops},
	{"colours", always(skipOtherColour)},
	{"guards and layout", always(lowerAccesses)},
	{"expand", always(expandOperations)},
	{"selects", always(convertBranches)},
	{"hoist", always(hoistInvariants)},
	{"group", always(groupAccesses)},
	{"lanes", always(chooseLanes)},
	{"guards ahead", always(checkAheadOfLoops)},
	{"stencils", always(groupStencils)},
}

// VerifyEachPass makes Lower check the IR after every pass, and not only before the first and after the last.
var VerifyEachPass = false

// Lower runs the passes on a copy of the kernel.
func Lower(kernel *ir.Kernel, variant ir.Variant, target Target) (*Lowered, error) {
	if err := kernel.Verify(); err != nil {
		return nil, fmt.Errorf("the transformer made invalid IR: %w", err)
	}
	u := newUnit(kernel.Clone(), variant, target)
	for k, p := range pipeline {
		if err := p.run(u); err != nil {
			return nil, err
		}
		if VerifyEachPass || k == len(pipeline)-1 {
			if err := u.Verify(); err != nil {
				return nil, fmt.Errorf("the IR is invalid after the pass %q: %w", p.name, err)
			}
		}
	}
	return newLowered(u), nil
}
