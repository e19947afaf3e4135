// Package inline puts real functions in line, where they can have SIMD lanes and derivatives.
package inline

import (
	"slices"

	"github.com/taichi-go/taichi_go/core/ir"
)

// Calls inlines the calls in a kernel's body until they have added budget instructions. Recursive functions stay
// calls. Functions that nothing calls any more are dropped.
func Calls(k *ir.Kernel, budget int) {
	if len(k.Functions) == 0 {
		return
	}
	results := map[*ir.Instr][]ir.Place{}
	ir.NewRewriter(func(r *ir.Rewriter, in *ir.Instr) *ir.Instr {
		switch {
		case in.Op == ir.Result && results[in.Args[0]] != nil:
			return r.Load(results[in.Args[0]][in.Bits])
		case in.Var() != nil && in.Var().Ref != nil && in.Var().Ref.Op == ir.Address:
			referred := in.Var().Ref
			in.Aux, in.Args = referred.Aux, slices.Concat(referred.Args, in.Args[len(in.Place().Index):])
		case in.Op == ir.Call && budget > 0 && !IsRecursive(in.Callee()):
			budget -= in.Callee().Body.Size()
			results[in] = inlineCall(r, in)
			return nil
		}
		return r.Keep(in)
	}).Rewrite(k.Body)
	called := Reachable(k.Body)
	k.Functions = slices.DeleteFunc(k.Functions, func(f *ir.Function) bool { return !called[f] })
	uses := ir.Uses(k.Body)
	ir.NewRewriter(func(r *ir.Rewriter, in *ir.Instr) *ir.Instr {
		if in.Op == ir.Address && uses[in] == 0 {
			return nil
		}
		return r.Keep(in)
	}).Rewrite(k.Body)
}

// IsRecursive reports whether a function may call itself.
func IsRecursive(f *ir.Function) bool { return Reachable(f.Body)[f] }

func inlineCall(r *ir.Rewriter, call *ir.Instr) (results []ir.Place) {
	for _, t := range call.Callee().Results {
		results = append(results, ir.Place{Var: r.Declare("result", t, 1)})
	}
	cloner := ir.NewCloner()
	for k, param := range call.Callee().Body.Params {
		cloner.Values[param] = call.Args[k]
	}
	body := cloner.Block(&ir.Block{Instrs: call.Callee().Body.Instrs})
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

// Reachable returns the functions that a block calls, at any depth.
func Reachable(from *ir.Block) map[*ir.Function]bool {
	found := map[*ir.Function]bool{}
	var visit func(in *ir.Instr)
	visit = func(in *ir.Instr) {
		if in.Op == ir.Call && !found[in.Callee()] {
			found[in.Callee()] = true
			in.Callee().Body.Walk(visit)
		}
	}
	from.Walk(visit)
	return found
}
