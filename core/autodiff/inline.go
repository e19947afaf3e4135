package autodiff

import (
	"fmt"
	"slices"

	"github.com/taichi-go/taichi_go/core/diag"
	"github.com/taichi-go/taichi_go/core/inline"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// maxInlined bounds the growth from real functions that each call the next several times.
const maxInlined = 200_000

// inlineCalls puts real functions in line. A recursive one stays a call, if no derivative could pass through it.
func inlineCalls(k *ir.Kernel) (problem error) {
	inline.Calls(k, maxInlined)
	k.Body.Walk(func(in *ir.Instr) {
		if in.Op != ir.Call || problem != nil {
			return
		}
		if !inline.IsRecursive(in.Callee()) {
			problem = diag.At(in.Site, "the real functions of this kernel are too big to be differentiated")
			return
		}
		for f := range inline.Reachable(in.Callee().Body) {
			if !isInert(f) {
				problem = diag.At(in.Site, fmt.Sprintf("%s is recursive, and so cannot be differentiated", in.Callee().Name))
			}
		}
	})
	return problem
}

// isInert reports whether a function only computes integers from its arguments, so that it can be called again.
func isInert(f *ir.Function) bool {
	return !slices.ContainsFunc(f.Results, types.Type.IsFloat) && !f.Body.Contains(func(in *ir.Instr) bool {
		return in.Var() != nil && in.Var().Ref != nil || in.Buffer() != nil && in.Op != ir.Load || in.Op == ir.Print ||
			in.Op == ir.Activate || in.Op == ir.Deactivate || in.Op == ir.Append
	})
}
