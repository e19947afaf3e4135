package parallel

import (
	"slices"

	"github.com/taichi-go/taichi_go/core/depend"
	"github.com/taichi-go/taichi_go/core/index"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/layout"
	"github.com/taichi-go/taichi_go/core/types"
)

// Schedule decides, for each parallel loop, whether its order can be observed and whether its iterations can share
// lanes. An Atomic that no other thread can meet becomes a load and a store, and a sum that nothing reads a Scatter.
// It needs tasks, and invariants hoisted.
func Schedule(k *ir.Kernel) {
	var at index.Cursor
	var task *ir.Instr
	private := map[*ir.Instr]bool{}
	at.Rewrite(k.Body, ir.NewRewriter(func(r *ir.Rewriter, in *ir.Instr) *ir.Instr {
		switch {
		case in.Op == ir.Task:
			task = in
			defer func() { task = nil }()
		case in.IsParallel():
			schedule(k, in, depend.Analyse(k, in, at.Facts), ir.InsideOf(task).Vars, private)
		case in.Op == ir.Store && private[in] && ownsWord(k, in):
			in.Op = ir.PlainStore
		case in.Op == ir.Atomic && (task == nil || private[in]):
			old := r.Load(in.Place())
			if store := r.Store(in.Place(), r.Updated(in.Update(), old, in.Operands()...)); private[in] && ownsWord(k, in) {
				store.Op = ir.PlainStore
			}
			return old
		}
		return r.Keep(in)
	}))
}

// ownsWord reports whether a write that is private to its iteration has a whole quantised word to itself.
func ownsWord(k *ir.Kernel, in *ir.Instr) bool {
	c := in.QuantisedComponent()
	return c != nil && c.Layout.Parent.Kind == layout.Bitpacked && !k.Variant.Overlap && len(in.Place().Components()) == 1
}

func schedule(k *ir.Kernel, loop *ir.Instr, nest *depend.Nest, partials map[*ir.Var]bool, private map[*ir.Instr]bool) {
	options := loop.Loop()
	options.AnyOrder, options.Lockstep = true, true
	keepOrder := func(lanes bool, why string) {
		if options.Vectorize != ir.Always && options.Lockstep {
			options.AnyOrder, options.Lockstep, options.Why = false, lanes, why
		}
	}
	for _, class := range nest.Classes {
		if partials[class.Accesses[0].Var()] {
			continue // each thread and each lane has a copy
		}
		switch verdict := nest.Judge(class); {
		case verdict == depend.Conflict:
			keepOrder(false, describeConflict(nest, class))
		case verdict == depend.LastWins:
			keepOrder(true, "several iterations may write the same element of "+nameOf(class.Accesses[0])+class.Accesses[0].Site.At())
		case verdict == depend.Private:
			for _, a := range class.Accesses {
				private[a.Instr] = true
			}
		case nest.Reduction(class).Op == ir.Add && canSumApart(k, class, loop):
			for _, a := range class.Accesses {
				a.Op, a.Type = ir.Scatter, types.Void
			}
		}
	}
	if prints(k, loop.Body()) {
		keepOrder(false, "it prints")
	}
	if why := whyScalar(loop, func(in *ir.Instr) bool { return private[in] && ownsWord(k, in) }); why != "" && options.Lockstep {
		options.Lockstep, options.Why = false, why
	}
}

// canSumApart reports whether each thread may add to a private copy of a class's field. The first adds to the cells
// themselves, without atomics, so all of the sums must qualify. Those of quantised values do not fit a copy, and a
// block that is deactivated meanwhile would get its sums all the same.
func canSumApart(k *ir.Kernel, class *depend.Class, loop *ir.Instr) bool {
	return !k.Variant.Overlap && !slices.ContainsFunc(class.Accesses, func(a *depend.Access) bool {
		if a.Called || a.Buffer() == nil || len(a.Place().Components()) > 1 {
			return true
		}
		leaf := a.Place().Components()[0].Layout
		return leaf.IsQuantised() || leaf.IsSparse() && loop.Body().Holds(ir.Deactivate, ir.Call)
	})
}

func describeConflict(nest *depend.Nest, class *depend.Class) string {
	write, other := nest.Culprits(class)
	if class.Gates {
		return "it appends, deactivates, or both changes and tests which cells are active," + write.Site.At()
	}
	verb := "write"
	if !other.Changes() || other.Update() != ir.Invalid {
		verb = "read"
	}
	return "one iteration may " + verb + other.Site.At() + " what a second writes to " + nameOf(write) + write.Site.At()
}

func nameOf(a *depend.Access) string {
	if a.Var() != nil {
		return a.Var().Name
	}
	return a.Buffer().Title()
}

// prints reports whether a block, or any function if it calls one, prints.
func prints(k *ir.Kernel, b *ir.Block) bool {
	isPrint := func(in *ir.Instr) bool { return in.Op == ir.Print && in.Message().Kind == ir.Output }
	return b.Contains(isPrint) || b.Holds(ir.Call) && slices.ContainsFunc(k.Functions, func(f *ir.Function) bool { return f.Body.Contains(isPrint) })
}

// whyScalar returns what rules out lanes for a loop whatever its iterations share, or "".
func whyScalar(loop *ir.Instr, ownsWord func(*ir.Instr) bool) string {
	switch body := loop.Body(); {
	case loop.Loop().Vectorize == ir.Never:
		return "ti.loop_config(vectorize=False)"
	case body.Holds(ir.Touch):
		return "check_races=True watches its accesses"
	case body.Holds(ir.Call, ir.Address):
		return "it calls a recursive or large ti.real_func, or takes an address"
	case body.Holds(ir.Deactivate) || body.Contains(func(in *ir.Instr) bool { return in.Op == ir.For && in.Node() != nil }):
		return "it deactivates, or holds a loop over a sparse field"
	case body.Contains(func(in *ir.Instr) bool { return in.Writes() && in.QuantisedComponent() != nil && !ownsWord(in) }):
		return "its iterations write quantised cells that share words"
	}
	return ""
}
