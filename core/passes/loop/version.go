package loop

import (
	"github.com/taichi-go/taichi_go/core/cost"
	"github.com/taichi-go/taichi_go/core/depend"
	"github.com/taichi-go/taichi_go/core/index"
	"github.com/taichi-go/taichi_go/core/ir"
)

// maxTests bounds what is tested in front of one loop.
const maxTests = 6

// Version puts a test in front of each loop whose iterations meet only for some values of its invariants, and a copy of
// the loop on each side. Whoever asks about the first copy then finds that they never meet. It serves parallel loops,
// and long innermost ones. It needs invariants hoisted, and loops that are not yet in tasks.
func Version(k *ir.Kernel) {
	version(k, (*ir.Instr).IsParallel)
	version(k, func(in *ir.Instr) bool {
		return isSerialRange(in) && cost.RunsLong(in) && in.Body().Size() <= cost.Twinned && !in.Body().Holds(ir.For, ir.While) && !ir.EndsEarly(in)
	})
}

func version(k *ir.Kernel, wanted func(*ir.Instr) bool) {
	var at index.Cursor
	at.Rewrite(k.Body, ir.NewRewriter(func(r *ir.Rewriter, in *ir.Instr) *ir.Instr {
		if in.Op == ir.For && in.Loop().Spare {
			return r.Emit(in)
		}
		if !wanted(in) {
			return r.Keep(in)
		}
		r.Detached(in)
		tests := cure(k, in, at.Facts)
		if len(tests) == 0 || len(tests) > maxTests {
			return r.Emit(in)
		}
		passes, spare := ir.Bool(true), ir.NewCloner().Instr(in)
		for _, test := range tests {
			passes = r.Op(ir.And, r.Op(test.Op, test.X, test.Y), passes)
		}
		spare.Loop().Spare = true
		r.If(passes, func() { r.Emit(in) }, func() { r.Emit(spare) })
		return nil
	}))
}

// cure returns the tests under which no conflict is left in a loop, or nil.
func cure(k *ir.Kernel, loop *ir.Instr, facts *index.Facts) (tests []index.Relation) {
	if loop.Loop().Vectorize != ir.Auto || loop.Body().Size() > cost.Versioned {
		return nil
	}
	nest := depend.Analyse(k, loop, facts)
	for _, class := range nest.Classes {
		if nest.Judge(class) == depend.Conflict && nest.Reduction(class).Op == ir.Invalid {
			more := nest.Cure(class)
			if more == nil {
				return nil
			}
			tests = index.Union(tests, more)
		}
	}
	return tests
}
