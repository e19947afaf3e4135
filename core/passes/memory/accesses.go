// Package memory holds the passes that know how fields and arrays lie in memory: layout, guards, and sparse and
// quantised cells.
package memory

import (
	"slices"

	"github.com/taichi-go/taichi_go/core/index"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/layout"
	"github.com/taichi-go/taichi_go/core/passes/scalar"
	"github.com/taichi-go/taichi_go/core/types"
)

var loweredAccess = map[ir.Op]ir.Op{
	ir.Load: ir.Read, ir.Store: ir.Write, ir.PlainStore: ir.Write, ir.Atomic: ir.Modify, ir.Scatter: ir.Modify, ir.Address: ir.Locate,
}

// lowering is what LowerAccesses knows at its place in one body.
type lowering struct {
	index.Cursor
	kernel   *ir.Kernel
	warnings map[string]*ir.Message
	fused    map[*ir.Instr][]*ir.Instr
	boxes    map[*ir.Instr]*cornerSteps
	lengths  map[*ir.Var]*ir.Instr // of the Sized arrays
	visits   []*ir.Instr           // those in scope
	inLanes  map[*ir.Instr]bool    // the values that come from the index of a Lockstep loop
}

// LowerAccesses gives every access to memory its address, and the guards that the known ranges do not prove away. Only
// the scalar variables that belong to one thread keep Load and Store. It needs no loop to have Cells, and leaves the
// stage Addresses.
func LowerAccesses(k *ir.Kernel) {
	warnings := map[string]*ir.Message{}
	for _, body := range k.Bodies() {
		for v := range memoryVariables(body) {
			v.InMemory = true
		}
		l := &lowering{kernel: k, warnings: warnings, fused: fusedStores(body), boxes: findBoxes(body), inLanes: map[*ir.Instr]bool{}}
		l.lengths = map[*ir.Var]*ir.Instr{}
		r := ir.NewRewriter(l.visit)
		r.Simplify = func(in *ir.Instr) *ir.Instr {
			l.inLanes[in] = slices.ContainsFunc(in.Args, func(arg *ir.Instr) bool { return l.inLanes[arg] })
			return scalar.Algebra(&r.Builder, in, false)
		}
		l.Rewrite(body, r)
	}
}

func (l *lowering) warning(what string) *ir.Message {
	if l.warnings[what] == nil {
		l.warnings[what] = &ir.Message{Kind: ir.OutOfBounds, Parts: ir.Words(
			"an index is out of range for " + what + ": such a read gives 0, and such a write is dropped")}
	}
	return l.warnings[what]
}

func (l *lowering) visit(r *ir.Rewriter, in *ir.Instr) *ir.Instr {
	a := &addresser{Builder: &r.Builder, lowering: l, facts: l.Facts, trusted: l.kernel.Options.Unguarded || in.Flags&ir.InRange != 0}
	switch stores, isFused := l.fused[in]; {
	case in.Op == ir.For:
		l.inLanes[in.Body().Params[len(in.Body().Params)-1]] = in.Loop().Lockstep
		defer func(outer []*ir.Instr) { l.visits = outer }(l.visits)
		return r.Keep(in)
	case in.Op == ir.Declare && in.Var().Sized:
		l.lengths[in.Var()] = in.Args[0]
		return r.Keep(in)
	case in.Op == ir.Visit:
		l.visits = append(l.visits, in)
		return nil
	case in.Op == ir.Entry:
		tree := in.Node().Storage
		access := ir.Access{Storage: tree, Components: []*ir.Component{tree.Bookkeeping(tree.Tree.Nodes[0])}, Scale: 4, Displacement: 4 * int64(in.Bits)}
		return r.Emit(reference{access, in.Args[0], nil}.instr(ir.Read, types.I32))
	case in.Node() != nil && in.Op != ir.Roster:
		return a.lowerSparseOperation(in, l.warning("an SNode"))
	case isFused && stores == nil:
		return nil
	case isIrregular(in) && knowsItsComponent(in):
		return a.lowerIrregularAccess(in, stores, l.warning(in.Buffer().Title()))
	case loweredAccess[in.Op] == ir.Invalid, in.Var() != nil && !in.Var().InMemory:
		return r.Keep(in)
	case isIrregular(in), in.Buffer() != nil && !evenlySpaced(in.Place().Components()):
		return branchOnComponent(r, in, l.warning(in.Buffer().Title()))
	case in.Var() != nil:
		a.variable(in.Place())
		a.access.Warning = l.warning("a local vector, matrix or array")
	default:
		a.buffer(in.Place())
		a.access.Warning = l.warning(in.Buffer().Title())
	}
	a.keepWithin(in.Place())
	return r.Emit(reference{a.access, a.index, a.checks}.replacing(in))
}

// memoryVariables returns the variables that cannot live in registers: those with an index or an address, and
// those that a task shares with the code around it.
func memoryVariables(body *ir.Block) map[*ir.Var]bool {
	inMemory := ir.Escaping(body)
	body.Walk(func(in *ir.Instr) {
		if in.Var() != nil && in.Op != ir.Declare && (len(in.Place().Index) > 0 || in.Op == ir.Atomic) {
			inMemory[in.Var()] = true
		}
		if in.Op == ir.Task {
			own := ir.InsideOf(in).Vars
			in.Body().Walk(func(inner *ir.Instr) {
				if inner.Var() != nil && !own[inner.Var()] {
					inMemory[inner.Var()] = true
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
			c.Layout.Start() != first.Layout.Start()+int64(k)*spacing || !slices.Equal(layout.Merged(c.Layout.Digits()), layout.Merged(first.Layout.Digits())) {
			return false
		}
	}
	return true
}

// branchOnComponent tests the component's number against each that there is.
func branchOnComponent(r *ir.Rewriter, in *ir.Instr, warning *ir.Message) *ir.Instr {
	at, count := in.Buffer().Rank, int64(len(in.Buffer().Components))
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
			one.Args[at] = ir.I32(k)
			if b.Emit(&one); result.Var != nil {
				b.Store(result, &one)
			}
		}, nil)
	}
	r.Inline(branches.Instrs)
	// A write that is only there for its guard draws the warning when no branch was taken.
	sink := r.Declare("sink", types.U8, 1)
	sink.InMemory = true
	r.Emit(reference{ir.Access{Var: sink, Scale: 1, Warning: warning}, ir.I32(0), []*ir.Instr{in.Args[at], ir.I32(count)}}.instr(ir.Locate, types.U64))
	if result.Var == nil {
		return nil
	}
	return r.Load(result)
}
