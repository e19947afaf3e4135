package vector

import (
	"slices"

	"github.com/taichi-go/taichi_go/core/depend"
	"github.com/taichi-go/taichi_go/core/ir"
)

// addition is a Store that adds some terms to what its variable held.
type addition struct {
	load  *ir.Instr
	terms []*ir.Instr
}

// additionOf follows a stored value back to a Load of the variable, through sums that nothing else uses.
func additionOf(store *ir.Instr, uses map[*ir.Instr]int) (addition, bool) {
	var follow func(v *ir.Instr, depth int) (addition, bool)
	follow = func(v *ir.Instr, depth int) (addition, bool) {
		if uses[v] != 1 || depth == 0 || v.Flags&ir.Precise != 0 {
			return addition{}, false
		}
		if v.Op == ir.Load {
			return addition{load: v}, v.Var() == store.Var()
		}
		for _, at := range map[ir.Op][]int{ir.Add: {0, 1}, ir.Sub: {0}, ir.Fma: {2}}[v.Op] {
			if found, ok := follow(v.Args[at], depth-1); ok {
				found.terms = slices.Concat(found.terms, v.Args[:at], v.Args[at+1:])
				return found, true
			}
		}
		return addition{}, false
	}
	const longest = 4
	return follow(store.Value(), longest)
}

// splitSums gives the free terms of a tied sum a variable of their own, which the lanes add up together. What reads
// the sum then reads both. It reports whether it changed anything.
func (f *fission) splitSums(body *ir.Block) bool {
	uses, adds, moved := ir.Uses(body), map[*ir.Instr]bool{}, map[*ir.Instr]bool{}
	rests := map[*ir.Var]*ir.Var{}
	var visit func(b *ir.Block, isFree bool)
	visit = func(b *ir.Block, isFree bool) {
		latest := map[*ir.Var]*ir.Instr{} // the last access in this block, if no construct has come since
		for _, in := range b.Instrs {
			for _, inner := range in.Blocks {
				visit(inner, isFree && f.branches(in))
				clear(latest)
			}
			v := in.Var()
			if in.Op == ir.Store && f.tied[in] && f.inside.Vars[v] && depend.Regroupable(f.kernel, ir.Add, v.Type) {
				if sum, adding := additionOf(in, uses); adding && latest[v] == sum.load {
					adds[in], adds[sum.load] = true, true
					if isFree && !slices.ContainsFunc(sum.terms, func(term *ir.Instr) bool { return f.tied[term] }) {
						moved[in], moved[sum.load], rests[v] = true, true, &ir.Var{Name: v.Name, Type: v.Type, Len: 1}
					}
				}
			}
			latest[v] = in
		}
	}
	visit(body, true)
	if len(rests) == 0 {
		return false
	}
	ir.NewRewriter(func(r *ir.Rewriter, in *ir.Instr) *ir.Instr {
		rest := ir.Place{Var: rests[in.Var()]}
		switch {
		case moved[in]:
			in.Aux = rest.Var
		case rest.Var == nil || adds[in]:
		case in.Op == ir.Declare:
			r.Emit(&ir.Instr{Op: ir.Declare, Aux: rest.Var})
		case in.Op == ir.Load:
			return r.Op(ir.Add, r.Load(in.Place()), r.Load(rest))
		default:
			r.Store(rest, ir.Int(rest.Var.Type, 0))
		}
		return r.Keep(in)
	}).Rewrite(body)
	return true
}
