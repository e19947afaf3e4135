package scalar

import (
	"github.com/taichi-go/taichi_go/core/index"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// DecideComparisons folds each ordering of integers that the bounds of the loops and the conditions around it settle,
// such as a test that a loop's index is in range. It needs loops over bounds, and leaves the kernel simplified.
func DecideComparisons(k *ir.Kernel) {
	decided := false
	for _, body := range k.Bodies() {
		var at index.Cursor
		at.Rewrite(body, ir.NewRewriter(func(r *ir.Rewriter, in *ir.Instr) *ir.Instr {
			if in.Op != ir.Lt && in.Op != ir.Le || in.Args[0].Type != types.I32 {
				return r.Keep(in)
			}
			x, y, gap := at.Of(in.Args[0]), at.Of(in.Args[1]), map[ir.Op]int64{ir.Lt: 1}[in.Op]
			if always, never := x.Hi+gap <= y.Lo, x.Lo+gap > y.Hi; always || never {
				decided = true
				return ir.Bool(always)
			}
			return r.Keep(in)
		}))
	}
	if decided {
		Simplify(k)
	}
}
