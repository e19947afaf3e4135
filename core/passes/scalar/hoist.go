package scalar

import (
	"slices"

	"github.com/taichi-go/taichi_go/core/depend"
	"github.com/taichi-go/taichi_go/core/index"
	"github.com/taichi-go/taichi_go/core/ir"
)

// Hoist moves out of each loop the values that are the same in all of its iterations, innermost loop first.
// The analyses take a value to be invariant exactly when it is defined outside.
func Hoist(k *ir.Kernel) {
	for _, body := range k.Bodies() {
		escaping, hasTasks := ir.Escaping(body), body.Holds(ir.Task)
		var hoistWithin func(b *ir.Block, facts *index.Facts)
		hoistWithin = func(b *ir.Block, facts *index.Facts) {
			instrs := b.Instrs
			b.Instrs = nil
			for _, in := range instrs {
				for k, inner := range in.Blocks {
					hoistWithin(inner, facts.Inside(in, k))
				}
				if !in.Op.IsLoop() {
					b.Instrs = append(b.Instrs, in)
					continue
				}
				h := hoister{kernel: k, facts: facts, inside: ir.InsideOf(in), effects: depend.EffectsOf(k, in.Body()), escaping: escaping}
				// A While may be waiting for another thread to change a field.
				h.effects.Opaque = h.effects.Opaque || in.Op == ir.While
				// The loop of a Task cannot be put under a test of whether it runs.
				h.collect(in.Body(), in.Op == ir.For && in.Node() == nil && (!in.IsParallel() || !hasTasks))
				h.emit(&ir.Builder{Block: b, Site: in.Site}, in)
			}
		}
		hoistWithin(body, index.NewFacts())
	}
}

type hoister struct {
	kernel   *ir.Kernel
	facts    *index.Facts // in front of the loop
	inside   ir.Inside
	effects  depend.Effects
	escaping map[*ir.Var]bool
	hoisted  []*ir.Instr
	// mayWarn is set once a load whose guard could report is hoisted: it must not run if the loop does not.
	mayWarn bool
}

// collect takes the invariant instructions out of a block. certain says that every iteration gets to its start.
func (h *hoister) collect(b *ir.Block, certain bool) {
	b.Instrs = slices.DeleteFunc(b.Instrs, func(in *ir.Instr) bool {
		if h.movable(in, certain) {
			delete(h.inside.Values, in)
			h.hoisted = append(h.hoisted, in)
			return true
		}
		if in.Op == ir.If || in.Op == ir.Scope || in.Op == ir.Finally {
			for _, inner := range in.Blocks {
				h.collect(inner, false)
			}
		}
		certain = certain && in.Op != ir.Assert && len(ir.OutwardJumps(in)) == 0
		return false
	})
}

func (h *hoister) movable(in *ir.Instr, certain bool) bool {
	isGate := in.Access() != nil && in.Access().Gate != nil
	if !in.Op.Pure() && !isGate && in.Op != ir.Load || slices.ContainsFunc(in.Args, func(arg *ir.Instr) bool { return h.inside.Values[arg] }) {
		return false
	}
	if in.Op.Pure() {
		return true
	}
	if isGate {
		return h.gateMovable(in, certain)
	}
	changed := func(location depend.Location) bool { return h.effects.Written[location] }
	if h.escaping[in.Var()] || in.Buffer() != nil && h.effects.Opaque || slices.ContainsFunc(depend.Locations(h.kernel, in), changed) {
		return false
	}
	if h.facts.InRange(in.Place()) {
		return true
	}
	h.mayWarn = h.mayWarn || certain
	return certain
}

// gateMovable reports whether a Read or a Claim of a gate, with invariant operands, may leave the loop.
func (h *hoister) gateMovable(in *ir.Instr, certain bool) bool {
	if h.effects.Opaque || in.Op == ir.Read && h.effects.Written[depend.Locations(h.kernel, in)[0]] {
		return false
	}
	if in.Access().Speculative {
		return true
	}
	for other := range h.inside.Values {
		// It could see the cell active too early.
		if in.Op == ir.Claim && other.Op == ir.Read && other.Access().Gate == in.Access().Gate {
			return false
		}
	}
	h.mayWarn = h.mayWarn || certain
	return certain
}

func (h *hoister) emit(b *ir.Builder, loop *ir.Instr) {
	runs := ir.Bool(true)
	for axis := 0; h.mayWarn && axis < len(loop.Args); axis += 2 {
		runs = b.Op(ir.And, runs, b.Op(ir.Lt, loop.Args[axis], loop.Args[axis+1]))
	}
	block := b.Block
	if !runs.Is(1) {
		block = b.If(runs, nil, nil).Body()
	}
	block.Instrs = append(append(block.Instrs, h.hoisted...), loop)
}
