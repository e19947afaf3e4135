package passes

import (
	"slices"

	"github.com/taichi-go/taichi_go/core/analysis"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

var loweredAccess = map[ir.Op]ir.Op{ir.Load: ir.Read, ir.Store: ir.Write, ir.Atomic: ir.Modify, ir.Address: ir.Locate}

// lowerAccesses gives every access to memory its address and its guards. Only the scalar variables that belong to
// one thread keep Load and Store.
func lowerAccesses(u *unit) {
	warnings := map[string]*ir.Message{}
	warningFor := func(what string) *ir.Message {
		if warnings[what] == nil {
			warnings[what] = &ir.Message{Kind: ir.OutOfBounds, Parts: text(
				"an index is out of range for " + what + ": such a read gives 0, and such a write is dropped")}
		}
		return warnings[what]
	}
	for _, body := range u.Bodies() {
		inMemory, ranges := memoryVariables(body), analysis.NewRanges()
		fused := fusedStores(body)
		u.boxes = findBoxes(body)
		r := ir.NewRewriter(func(r *ir.Rewriter, in *ir.Instr) *ir.Instr {
			a := &addresser{Builder: &r.Builder, unit: u, ranges: ranges, trusted: u.Options.Unguarded}
			switch stores, isFused := fused[in]; {
			case isSparseOperation(in):
				return a.lowerSparseOperation(in, warningFor("an SNode"))
			case isFused && stores == nil:
				return nil
			case isIrregular(in) && knowsItsComponent(in):
				return a.lowerIrregularAccess(in, stores, warningFor(in.Buffer.Name))
			case loweredAccess[in.Op] == ir.Invalid, in.Var != nil && !inMemory[in.Var]:
				return r.Keep(in)
			case isIrregular(in), in.Buffer != nil && !evenlySpaced(in.Place().Components()):
				return branchOnComponent(r, in, warningFor(in.Buffer.Name))
			}
			if in.Var != nil {
				a.variable(in.Place())
				a.access.Warning = warningFor("a vector or matrix")
			} else {
				a.buffer(in.Place())
				a.access.Warning = warningFor(in.Buffer.Name)
			}
			args := append([]*ir.Instr{a.index}, a.checks...)
			if in.Op == ir.Store || in.Op == ir.Atomic {
				args = append(args, in.Value())
			}
			a.access.Checks = len(a.checks) / 2
			in.Op, in.Args, in.Access, in.Buffer = loweredAccess[in.Op], args, &a.access, nil
			return r.Emit(in)
		})
		r.Enter = ranges.Enter
		r.Simplify = func(in *ir.Instr) *ir.Instr { return applyAlgebra(&r.Builder, in, false) }
		r.Rewrite(body)
	}
}

// memoryVariables returns the variables that cannot live in registers: those with an index or an address, and
// those that a task shares with the code around it.
func memoryVariables(body *ir.Block) map[*ir.Var]bool {
	inMemory := analysis.Escaping(body)
	body.Walk(func(in *ir.Instr) {
		if in.Var != nil && in.Op != ir.Declare && len(in.Place().Index) > 0 {
			inMemory[in.Var] = true
		}
		if in.Op == ir.Task {
			own := analysis.InsideOf(in).Vars
			in.Body().Walk(func(inner *ir.Instr) {
				if inner.Var != nil && !own[inner.Var] {
					inMemory[inner.Var] = true
				}
			})
		}
	})
	return inMemory
}

// evenlySpaced reports whether arithmetic can choose among the components.
func evenlySpaced(components []*ir.Component) bool {
	first := components[0]
	if len(components) == 1 || first.Layout == nil {
		return true
	}
	spacing := components[1].Layout.Start() - first.Layout.Start()
	for k, c := range components {
		if c.Storage != first.Storage || spacing <= 0 || !slices.Equal(c.Offset, first.Offset) ||
			c.Layout.Start() != first.Layout.Start()+int64(k)*spacing || !slices.Equal(mergedDigits(c.Layout), mergedDigits(first.Layout)) {
			return false
		}
	}
	return true
}

// branchOnComponent tests the component's number against each that there is.
func branchOnComponent(r *ir.Rewriter, in *ir.Instr, warning *ir.Message) *ir.Instr {
	at, count := in.Buffer.Rank, int64(len(in.Buffer.Components))
	var result ir.Place
	if in.Type != types.Void {
		result.Var = r.Declare("entry", in.Type, 1)
	}
	var branches ir.Block
	b := ir.Builder{Block: &branches, Site: in.Site}
	for k := range count {
		b.If(b.OpInt(ir.Eq, in.Args[at], k), func() {
			one := *in
			one.Args = slices.Clone(in.Args)
			one.Args[at] = i32(k)
			if b.Emit(&one); result.Var != nil {
				b.Store(result, &one)
			}
		}, nil)
	}
	r.Inline(branches.Instrs)
	// A write that is only there for its guard draws the warning when no branch was taken.
	sink := r.Declare("sink", types.U8, 1)
	r.Emit(&ir.Instr{
		Op: ir.Locate, Type: types.U64, Var: sink, Args: []*ir.Instr{i32(0), in.Args[at], i32(count)},
		Access: &ir.Access{Scale: 1, Checks: 1, Warning: warning},
	})
	if result.Var == nil {
		return nil
	}
	return r.Load(result)
}
