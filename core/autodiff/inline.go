package autodiff

import (
	"fmt"
	"slices"

	"github.com/taichi-go/taichi_go/core/analysis"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// maxInlined bounds the growth from real functions that each call the next several times.
const maxInlined = 200_000

// inlineCalls puts real functions in line. A recursive one stays a call, if no derivative could pass through it.
func inlineCalls(k *ir.Kernel) (problem *Problem) {
	if len(k.Functions) == 0 {
		return nil
	}
	results, kept, size := map[*ir.Instr][]ir.Place{}, map[*ir.Function]bool{}, 0
	ir.NewRewriter(func(r *ir.Rewriter, in *ir.Instr) *ir.Instr {
		switch {
		case in.Op == ir.Result && results[in.Args[0]] != nil:
			return r.Load(results[in.Args[0]][in.Bits])
		case in.Var != nil && in.Var.Ref != nil && in.Var.Ref.Op == ir.Address:
			referred := in.Var.Ref
			in.Var, in.Buffer, in.Args = referred.Var, referred.Buffer, slices.Concat(referred.Args, in.Args[len(in.Place().Index):])
		case in.Op != ir.Call || problem != nil:
		case reachable(in.Callee)[in.Callee]:
			for f := range reachable(in.Callee) {
				if kept[f] = true; !isInert(f) {
					problem = &Problem{in.Site, fmt.Sprintf("%s is recursive, and so cannot be differentiated", in.Callee.Name)}
				}
			}
		case size > maxInlined:
			problem = &Problem{in.Site, "the real functions of this kernel are too big to be differentiated"}
		default:
			size += in.Callee.Body.Size()
			results[in] = inlineCall(r, in)
			return nil
		}
		return r.Keep(in)
	}).Rewrite(k.Body)
	k.Functions = slices.DeleteFunc(k.Functions, func(f *ir.Function) bool { return !kept[f] })
	uses := analysis.Uses(k.Body)
	ir.NewRewriter(func(r *ir.Rewriter, in *ir.Instr) *ir.Instr {
		if in.Op == ir.Address && uses[in] == 0 {
			return nil
		}
		return r.Keep(in)
	}).Rewrite(k.Body)
	return problem
}

func inlineCall(r *ir.Rewriter, call *ir.Instr) (results []ir.Place) {
	for _, t := range call.Callee.Results {
		results = append(results, ir.Place{Var: r.Declare("result", t, 1)})
	}
	cloner := ir.NewCloner()
	for k, param := range call.Callee.Body.Params {
		cloner.Values[param] = call.Args[k]
	}
	body := cloner.Block(&ir.Block{Instrs: call.Callee.Body.Instrs})
	r.Scope(func(scope *ir.Instr) {
		ir.NewRewriter(func(inner *ir.Rewriter, in *ir.Instr) *ir.Instr {
			if in.Op != ir.Return {
				return inner.Keep(in)
			}
			for k, value := range in.Args {
				inner.Store(results[k], value)
			}
			inner.Break(scope)
			return nil
		}).Rewrite(body)
		r.Inline(body.Instrs)
	})
	return results
}

// reachable returns the functions that a function calls, at any depth.
func reachable(from *ir.Function) map[*ir.Function]bool {
	found := map[*ir.Function]bool{}
	var visit func(in *ir.Instr)
	visit = func(in *ir.Instr) {
		if in.Op == ir.Call && !found[in.Callee] {
			found[in.Callee] = true
			in.Callee.Body.Walk(visit)
		}
	}
	from.Body.Walk(visit)
	return found
}

// isInert reports whether a function only computes integers from its arguments, so that it can be called again.
func isInert(f *ir.Function) bool {
	return !slices.ContainsFunc(f.Results, types.Type.IsFloat) && !f.Body.Contains(func(in *ir.Instr) bool {
		return in.Var != nil && in.Var.Ref != nil || in.Buffer != nil && in.Op != ir.Load || in.Op == ir.Print ||
			in.Op == ir.Activate || in.Op == ir.Deactivate || in.Op == ir.Append
	})
}
