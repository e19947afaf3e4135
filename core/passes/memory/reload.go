package memory

import (
	"slices"

	"github.com/taichi-go/taichi_go/core/cost"
	"github.com/taichi-go/taichi_go/core/depend"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/passes/scalar"
)

// ReloadInvariants undoes the hoisting of floats from fixed cells where a loop has far more of them than there are
// registers, as with a large matrix in a field: each would only be copied to the stack and loaded from there. It takes
// the stage Addresses, with accesses in their groups.
func ReloadInvariants(k *ir.Kernel) {
	for _, body := range k.Bodies() {
		if reloadWithin(k, body) {
			scalar.RemoveDeadCode(body)
		}
	}
}

func reloadWithin(k *ir.Kernel, b *ir.Block) (changed bool) {
	fresh := map[*ir.Instr]bool{} // read since anything was written
	for _, in := range b.Instrs {
		if in.Op == ir.Read && isPlainCell(in) && in.Type.IsFloat() && in.Access().Checks == 0 && in.Args[0].Floating() {
			fresh[in] = true
		}
		if (in.Op == ir.Task || in.Op == ir.For) && len(fresh) > cost.KeptInvariants {
			changed = reloadIn(k, in, fresh) || changed
		}
		for _, inner := range in.Blocks {
			changed = reloadWithin(k, inner) || changed
		}
		if len(in.Blocks) > 0 || in.Writes() && in.Access() != nil || depend.Opaque(in) {
			clear(fresh)
		}
	}
	return changed
}

func reloadIn(k *ir.Kernel, loop *ir.Instr, reads map[*ir.Instr]bool) bool {
	effects, wanted := depend.EffectsOf(k, loop.Body()), map[*ir.Instr]bool{}
	for v := range ir.Uses(loop.Body()) {
		if reads[v] && !effects.Written[depend.Locations(k, v)[0]] {
			wanted[v] = true
		}
	}
	if effects.Opaque || len(wanted) <= cost.KeptInvariants {
		return false
	}
	ir.NewRewriter(func(r *ir.Rewriter, in *ir.Instr) *ir.Instr {
		// Nothing may come between the members of a group, and so an access keeps its operands.
		for at, v := range in.Args {
			if wanted[v] && in.Op.Pure() {
				access := *v.Access()
				access.Group = 0
				in.Args[at] = r.Emit(&ir.Instr{Op: ir.Read, Type: v.Type, Aux: &access, Args: slices.Clone(v.Args)})
			}
		}
		return r.Keep(in)
	}).Rewrite(loop.Body())
	return true
}
