package loop

import (
	"slices"

	"github.com/taichi-go/taichi_go/core/cost"
	"github.com/taichi-go/taichi_go/core/depend"
	"github.com/taichi-go/taichi_go/core/index"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// maxPromoted bounds the cells that one loop keeps in variables.
const maxPromoted = 32

// PromoteCells is scalar promotion: a cell that a serial loop loads and stores, and that is the same in all of its
// iterations, lives in a variable during the loop. It is loaded once, and stored once if the loop stored to it, even if
// the launch ends there. No operation changes its place in the order. It needs invariants hoisted, and the updates
// that no other thread can meet made plain.
func PromoteCells(k *ir.Kernel) {
	var at index.Cursor
	var shared map[*ir.Component]bool // where the iterations of the parallel loop may meet; nil outside one
	at.Rewrite(k.Body, ir.NewRewriter(func(r *ir.Rewriter, in *ir.Instr) *ir.Instr {
		switch {
		case in.IsParallel():
			shared = sharedComponents(k, in, at.Facts)
			defer func() { shared = nil }()
		// A While of the serial code may be showing its progress to another Python thread.
		case in.Op == ir.For && in.Node() == nil, in.Op == ir.While && shared != nil:
			cells := promotable(k, in, at.Facts, shared)
			if len(cells) == 0 {
				break
			}
			emitPromoted(r, in, cells, at.Facts)
			return nil
		}
		return r.Keep(in)
	}))
}

func storesToBuffer(in *ir.Instr) bool { return in.Op == ir.Store && in.Buffer() != nil }

func sharedComponents(k *ir.Kernel, loop *ir.Instr, facts *index.Facts) map[*ir.Component]bool {
	shared := map[*ir.Component]bool{}
	// In a loop whose order is free, what is both loaded and stored is private.
	if loop.Loop().AnyOrder || !loop.Body().Contains(func(in *ir.Instr) bool { return in.Op.IsLoop() && in.Body().Contains(storesToBuffer) }) {
		return shared
	}
	nest := depend.Analyse(k, loop, facts)
	for _, class := range nest.Classes {
		if nest.Judge(class) != depend.Private {
			for _, c := range class.Components() {
				shared[c] = true
			}
		}
	}
	return shared
}

// promotedCell is all of a loop's accesses to one cell.
type promotedCell struct {
	accesses []*depend.Access
	// A cell that is out of range reads as 0 whatever was stored, and must draw no warning unless it is reached. Neither
	// matters if the first iteration loads it, and what it holds goes nowhere else.
	needsRange bool
}

func (c promotedCell) place() ir.Place { return c.accesses[0].Place() }

func promotable(k *ir.Kernel, loop *ir.Instr, facts *index.Facts, shared map[*ir.Component]bool) (cells []promotedCell) {
	inside := ir.InsideOf(loop).Values
	fixed := func(in *ir.Instr) bool {
		return (in.Op == ir.Load || in.Op == ir.Store) && in.Buffer() != nil &&
			!slices.ContainsFunc(in.Place().Index, func(v *ir.Instr) bool { return inside[v] }) &&
			len(in.Place().Components()) == 1 && in.Place().Components()[0].Layout.IsDense() && !shared[in.Place().Components()[0]]
	}
	body := loop.Body()
	if !body.Contains(func(in *ir.Instr) bool { return in.Op == ir.Store && fixed(in) }) ||
		body.Contains(depend.Opaque) || body.Holds(ir.Task) || body.Contains((*ir.Instr).IsParallel) || len(ir.OutwardJumps(loop)) > 0 {
		return nil
	}
	nest := depend.Analyse(k, loop, facts)
	for _, class := range nest.Classes {
		for rest := class.Accesses; !class.Gates && len(cells) < maxPromoted; {
			at := slices.IndexFunc(rest, func(a *depend.Access) bool { return a.Op == ir.Store && fixed(a.Instr) })
			if at < 0 {
				break
			}
			store := rest[at]
			same := func(a *depend.Access) bool {
				return fixed(a.Instr) && a.Aux == store.Aux && slices.EqualFunc(a.Place().Index, store.Place().Index, ir.Same)
			}
			rest = slices.DeleteFunc(slices.Clone(rest), same)
			own := slices.DeleteFunc(slices.Clone(class.Accesses), func(a *depend.Access) bool { return !same(a) })
			meets := func(a *depend.Access) bool {
				return !same(a) && slices.ContainsFunc(own, func(b *depend.Access) bool { return nest.Query(a, b).Kind != depend.Never })
			}
			if !slices.ContainsFunc(own, func(a *depend.Access) bool { return a.Op == ir.Load }) || slices.ContainsFunc(class.Accesses, meets) {
				continue
			}
			harmless := own[0].Op == ir.Load && runsEachTime(loop, own[0].Instr) && nest.Reduction(&depend.Class{Accesses: own}).Op != ir.Invalid
			cell := promotedCell{own, !harmless && !k.Options.Unguarded && !facts.InRange(store.Place())}
			if !cell.needsRange || body.Size() <= cost.Twinned {
				cells = append(cells, cell)
			}
		}
	}
	return cells
}

// runsEachTime reports whether no iteration of a loop can end before it gets to an instruction.
func runsEachTime(loop, in *ir.Instr) bool {
	at := slices.Index(loop.Body().Instrs, in)
	before := &ir.Block{Instrs: loop.Body().Instrs[:max(0, at)]}
	return at >= 0 && !before.Holds(ir.Assert, ir.Break, ir.Continue)
}

// emitPromoted puts a test in front of the loop unless it is known to run, with its cells in range.
func emitPromoted(r *ir.Rewriter, loop *ir.Instr, cells []promotedCell, facts *index.Facts) {
	inRange := ir.Bool(true)
	for _, cell := range cells {
		origins, extents := cell.place().Bounds()
		for axis, v := range cell.place().Index {
			if cell.needsRange && !facts.OnAxis(v, origins[axis], extents[axis]) {
				inRange = r.Op(ir.And, r.Below(r.OpInt(ir.Sub, v, origins[axis]), extents[axis]), inRange)
			}
		}
	}
	runs := ir.Bool(true)
	if loop.Op == ir.For {
		runs = r.Op(ir.Lt, loop.Args[0], loop.Args[1])
	}
	var spare func()
	if !inRange.Is(1) {
		twin := ir.NewCloner().Instr(loop)
		if spare = func() { r.Emit(twin) }; twin.Op == ir.For {
			twin.Loop().Spare = true
		}
	}
	if possible := r.Op(ir.And, inRange, runs); possible.Is(1) {
		promote(r, loop, cells)
	} else {
		r.If(possible, func() { promote(r, loop, cells) }, spare)
	}
}

func promote(b *ir.Rewriter, loop *ir.Instr, cells []promotedCell) {
	type register struct {
		cell          ir.Place
		value, stored ir.Place
		site          *ir.Site
	}
	registers, registerOf := make([]register, len(cells)), map[*ir.Instr]*register{}
	for k, cell := range cells {
		b.Site = cell.accesses[0].Site
		own := register{cell: cell.place(), value: b.Local(cell.place().Buffer.Name, b.Load(cell.place())), site: b.Site}
		if !slices.ContainsFunc(cell.accesses, func(a *depend.Access) bool { return a.Op == ir.Store && runsEachTime(loop, a.Instr) }) {
			own.stored.Var = b.Declare("stored", types.U1, 1)
		}
		registers[k] = own
		for _, a := range cell.accesses {
			registerOf[a.Instr] = &registers[k]
		}
		if loop.Op == ir.For {
			loop.Loop().Note("a cell of %s stays in a register", own.cell.Buffer.Name)
		}
	}
	ir.NewRewriter(func(r *ir.Rewriter, in *ir.Instr) *ir.Instr {
		switch own := registerOf[in]; {
		case own == nil:
			return r.Keep(in)
		case in.Op == ir.Load:
			return r.Load(own.value)
		case own.stored.Var != nil:
			r.Store(own.stored, ir.Bool(true))
		}
		return r.Store(registerOf[in].value, in.Value())
	}).Rewrite(loop.Body())
	b.Finally(func() { b.Keep(loop) }, func() {
		for _, own := range registers {
			b.Site = own.site
			store := func() { b.Store(own.cell, b.Load(own.value)) }
			if own.stored.Var == nil {
				store()
			} else {
				b.If(b.Load(own.stored), store, nil)
			}
		}
	})
}
