package scalar

import (
	"slices"

	"github.com/taichi-go/taichi_go/core/cost"
	"github.com/taichi-go/taichi_go/core/depend"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// Fuse makes an Fma of each sum with a product that nothing else uses, under fast math. LLVM would do so only within
// a basic block, and the last bits would then depend on the plan of lanes. Until there is a plan, it leaves the sums that
// a serial loop reduces, so that they can still be found. It needs invariants hoisted.
func Fuse(k *ir.Kernel, target cost.Target) {
	if !k.Options.FastMath || !target.FusedMultiplyAdd {
		return
	}
	for _, body := range k.Bodies() {
		f := fuser{uses: map[factors]int{}, loopOf: map[*ir.Instr]*ir.Instr{}, reduced: map[*ir.Instr]bool{}}
		f.survey(body, nil, k.Stage < ir.Lanes)
		ir.NewRewriter(f.fuse).Rewrite(body)
		RemoveDeadCode(body)
	}
}

// factors names a product.
type factors [2]operand

type operand struct {
	instr *ir.Instr // nil for a constant or a slot, which may have many instructions
	op    ir.Op
	bits  uint64
}

func factorsOf(x, y *ir.Instr) (named factors) {
	for k, v := range []*ir.Instr{x, y} {
		if named[k].instr = v; v.Floating() {
			named[k] = operand{op: v.Op, bits: v.Bits}
		}
	}
	return named
}

type fuser struct {
	uses    map[factors]int
	loopOf  map[*ir.Instr]*ir.Instr
	reduced map[*ir.Instr]bool // the running totals
}

func (f *fuser) survey(b *ir.Block, loop *ir.Instr, sparesReductions bool) {
	for _, in := range b.Instrs {
		f.loopOf[in] = loop
		for _, arg := range in.Args {
			if arg.Op == ir.Mul {
				f.uses[factorsOf(arg.Args[0], arg.Args[1])]++
			}
			f.reduced[in] = f.reduced[in] || f.reduced[arg] && in.Op.Pure()
		}
		around := loop
		if in.Op.IsLoop() {
			around = in
		}
		if sparesReductions && in.Op == ir.For && in.Loop().Lockstep && !in.IsParallel() {
			f.markTotals(in)
		}
		for _, inner := range in.Blocks {
			f.survey(inner, around, sparesReductions)
		}
	}
}

func (f *fuser) markTotals(loop *ir.Instr) {
	accesses := map[*ir.Var][]*ir.Instr{}
	loop.Body().Walk(func(in *ir.Instr) { accesses[in.Var()] = append(accesses[in.Var()], in) })
	for _, v := range cost.Carried(loop) {
		if v.Type.IsFloat() && !v.InMemory && depend.FindReduction(loop, accesses[v], nil).Op == ir.Add {
			for _, in := range accesses[v] {
				f.reduced[in] = true
			}
		}
	}
}

func (f *fuser) fuse(r *ir.Rewriter, sum *ir.Instr) *ir.Instr {
	if sum.Op != ir.Add && sum.Op != ir.Sub || !sum.Type.IsFloat() || sum.Type == types.F16 || sum.Flags&ir.Precise != 0 || f.reduced[sum] {
		return r.Keep(sum)
	}
	side := slices.IndexFunc(sum.Args, func(v *ir.Instr) bool { return f.isFusible(v) && f.loopOf[v] == f.loopOf[sum] })
	if side < 0 {
		return r.Keep(sum)
	}
	x, y, addend := sum.Args[side].Args[0], sum.Args[side].Args[1], sum.Args[1-side]
	if sum.Op == ir.Sub && side == 0 {
		addend = negate(r, addend)
	} else if sum.Op == ir.Sub {
		x = negate(r, x)
	}
	// In place, so that the products that use it keep their factors.
	sum.Op, sum.Args = ir.Fma, []*ir.Instr{x, y, addend}
	return r.Emit(sum)
}

// isFusible reports whether a value is a product with one use. One that is also taken the other way round must cancel,
// as in a vector's cross product with itself.
func (f *fuser) isFusible(v *ir.Instr) bool {
	if v.Op != ir.Mul || v.Flags&ir.Precise != 0 {
		return false
	}
	x, y := v.Args[0], v.Args[1]
	return f.uses[factorsOf(x, y)] <= 1 && (ir.Same(x, y) || f.uses[factorsOf(y, x)] == 0)
}

func negate(r *ir.Rewriter, v *ir.Instr) *ir.Instr {
	if folded := ir.Fold(&ir.Instr{Op: ir.Neg, Type: v.Type, Args: []*ir.Instr{v}}); folded != nil {
		return folded
	}
	return r.Emit(&ir.Instr{Op: ir.Neg, Type: v.Type, Args: []*ir.Instr{v}, Shape: v.Shape})
}
