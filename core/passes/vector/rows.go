package vector

import (
	"math"
	"slices"

	"github.com/taichi-go/taichi_go/core/index"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// ShareRowWork spares each group of lanes the work that is the same along a row. It marks as PerRow what a parallel
// loop computes without its last index, and counts the Terms of each evenly spaced address, so that the start of a row
// can be a pointer and a neighbour a displacement. It needs the plan.
func ShareRowWork(k *ir.Kernel) {
	index.NewFacts().Walk(k.Body, func(in *ir.Instr, facts *index.Facts) {
		if in.IsParallel() && len(in.Body().Params) > 1 {
			markPerRow(in)
		}
		if a := in.Access(); a != nil && a.Form == ir.Even && a.Checks == 0 && in.Op != ir.Modify && a.Var == nil {
			a.Terms = countTerms(k, in, facts.Unconditional())
		}
	})
}

// mostPerRow bounds the values that are kept along a row.
const mostPerRow = 200

func markPerRow(loop *ir.Instr) {
	changes, indices, marked := ir.InsideOf(loop).Values, loop.Body().Params, 0
	for _, outer := range indices[:len(indices)-1] {
		delete(changes, outer)
	}
	loop.Body().WalkUsual(func(in *ir.Instr) {
		if in.Op.Pure() && marked < mostPerRow && !in.Op.Transcendental() && in.Flags&ir.Rare == 0 &&
			!slices.ContainsFunc(in.Args, func(arg *ir.Instr) bool { return changes[arg] }) {
			in.Flags |= ir.PerRow
			delete(changes, in)
			marked++
		}
	})
}

// countTerms returns how many of the additions that make an index cannot have wrapped.
func countTerms(k *ir.Kernel, access *ir.Instr, facts *index.Facts) (terms int) {
	const overhang = 64 * ir.MaxStride // by which the first lane may be out of range, if it is off
	a, sum := access.Access(), access.Args[0]
	bytes := int64(math.MaxInt32)
	if a.Storage.Tree != nil {
		bytes = a.Storage.Tree.Size()
	} else if k.Variant.Strided {
		return 0
	}
	limits := index.Interval{Lo: -overhang, Hi: bytes/max(1, a.Scale) + overhang}
	for ; sum.Op == ir.Add && sum.Type == types.I32 && sum.Shape.Kind == ir.Linear && limits.Within(math.MinInt32, math.MaxInt32); terms++ {
		at := slices.IndexFunc(sum.Args, func(arg *ir.Instr) bool { return arg.Shape.Kind == ir.Linear })
		if sum.Args[1-at].Shape.Kind != ir.Uniform {
			break
		}
		// A sum that is in range has not wrapped if taking either term from it cannot.
		fits := func(term index.Interval) (rest index.Interval, fits bool) {
			rest = index.Interval{Lo: limits.Lo - term.Hi, Hi: limits.Hi - term.Lo}
			return rest, rest.Within(math.MinInt32, math.MaxInt32)
		}
		moving := facts.Of(sum.Args[at])
		moving.Lo, moving.Hi = moving.Lo-overhang, moving.Hi+overhang
		if rest, ok := fits(facts.Of(sum.Args[1-at])); ok {
			limits = rest
		} else if _, ok := fits(moving); ok {
			limits = moving
		} else {
			break
		}
		sum = sum.Args[at]
	}
	return terms
}
