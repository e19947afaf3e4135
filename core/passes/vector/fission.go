package vector

import (
	"cmp"
	"slices"

	"github.com/taichi-go/taichi_go/core/cost"
	"github.com/taichi-go/taichi_go/core/depend"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/passes/scalar"
	"github.com/taichi-go/taichi_go/core/types"
)

// fission splits a loop's body in two, as loop distribution does (Allen and Kennedy), but for one group of lanes at a
// time. The instructions that must keep their order, and all that depends on them, are tied: they go into an InOrder
// at the end. The rest run in lanes before it, and hand their values over in variables. Both parts keep the branches
// around their instructions.
type fission struct {
	*hazards
	tied  map[*ir.Instr]bool // an inner loop, or a branch on a tied value, is tied as a whole
	ahead map[*ir.Instr]bool // the reads that need not wait for a tied write
	exits map[*ir.Instr]bool // the tied jumps that end the loop under conditions that are not tied
	// touched holds what tied instructions have used so far, and whether they wrote it. Later ones must not overtake them.
	touched   map[depend.Location]bool
	open      []*ir.Instr
	tiedUntil int // after a tied jump, the depth of its target; all that follows in there is tied

	start     *ir.Builder // at the start of the body
	carriers  map[*ir.Instr]*ir.Var
	scopes    map[*ir.Instr]*ir.Instr // the copies of free scopes
	needed    ir.Place                // whether a lane has anything to do in its turn
	often     frequency               // that it has
	firstSite *ir.Site                // of what it does
}

// output stands for what a lane prints, and its failure, which must come in the order of its own iteration too.
type output struct{}

type frequency uint8

const (
	seldom frequency = iota
	sometimes
	always
)

const notTied = 1 << 30

// splitOrdered rewrites a loop with hazards for lanes, and reports whether it could.
func splitOrdered(h *hazards) bool {
	// Without guards, a lane beyond the end could read anywhere.
	if h.strict && h.kernel.Options.Unguarded {
		return false
	}
	body := h.loop.Body()
	iteration := &ir.Instr{Op: ir.Scope, Site: h.loop.Site, Blocks: []*ir.Block{{Instrs: body.Instrs}}}
	body.Instrs = []*ir.Instr{iteration}
	body.Walk(func(in *ir.Instr) {
		if in.Op == ir.Continue && in.Target() == h.loop {
			in.Op, in.Aux = ir.Break, iteration
		}
	})
	if h.strict {
		postponeWarnings(body)
	}
	f := &fission{hazards: h, ahead: map[*ir.Instr]bool{}}
	f.findAhead(body)
	if f.settle(body); f.splitSums(body) {
		f.loop.Loop().Note("the terms of a sum that need no order are added up in lanes")
		f.settle(body)
	}
	if !h.strict {
		f.tieGathers(body, f.freeUses(body))
	}
	f.split(iteration)
	return true
}

// settle finds what is tied.
func (f *fission) settle(body *ir.Block) {
	f.inside = ir.InsideOf(f.loop)
	for settled := false; !settled; {
		f.tied, f.exits, f.touched = map[*ir.Instr]bool{}, map[*ir.Instr]bool{}, map[depend.Location]bool{}
		f.tiedUntil, settled = notTied, true
		f.classify(body)
		// The lanes take turns at a variable from outside, so all of its uses must be in order.
		for location, written := range f.touched {
			if v, isVar := location.(*ir.Var); isVar && written && !v.InMemory && !f.inside.Vars[v] && !f.ordered[v] {
				f.ordered[v], settled = true, false
			}
		}
	}
}

// findAhead leaves out inner loops, where the flag speaks of their own lanes.
func (f *fission) findAhead(b *ir.Block) {
	for _, in := range b.Instrs {
		f.ahead[in] = in.Op == ir.Read && in.Flags&ir.Ahead != 0
		for _, inner := range in.Blocks {
			if !in.Op.IsLoop() {
				f.findAhead(inner)
			}
		}
	}
}

// binds reports whether an instruction, leaving aside its blocks, is tied by the ones before it.
func (f *fission) binds(in *ir.Instr) bool {
	follows := func(location depend.Location) bool {
		written, touched := f.touched[location]
		return written || touched && in.Writes()
	}
	return slices.ContainsFunc(in.Args, func(arg *ir.Instr) bool { return f.tied[arg] }) || in.Flags&ir.Held != 0 && f.touched[output{}] ||
		!f.ahead[in] && (f.orders(in) || in.Op != ir.Declare && slices.ContainsFunc(depend.Locations(f.kernel, in), follows))
}

// unitAt returns the instruction at a position, with the rest of its group, or nothing for the later members of one.
func unitAt(instrs []*ir.Instr, k int) *ir.Block {
	if instrs[k].Access() != nil {
		return &ir.Block{Instrs: ir.GroupAt(instrs, k)}
	}
	return &ir.Block{Instrs: instrs[k : k+1]}
}

// branches reports whether an instruction is a branch or a scope whose blocks may have both kinds of instruction.
func (f *fission) branches(in *ir.Instr) bool {
	return (in.Op == ir.If || in.Op == ir.Scope) && !f.tied[in]
}

func (f *fission) classify(b *ir.Block) {
	for k, in := range b.Instrs {
		switch unit := unitAt(b.Instrs, k); {
		case f.tiedUntil != notTied:
			f.tie(unit)
		case f.branches(in) && !f.binds(in):
			f.open = append(f.open, in)
			for _, inner := range in.Blocks {
				f.classify(inner)
			}
			if f.open = f.open[:len(f.open)-1]; f.tiedUntil == len(f.open) {
				f.tiedUntil = notTied
			}
		case f.leaves(in):
			f.tied[in], f.exits[in] = true, true
		case unit.Contains(f.binds):
			f.tie(unit)
		}
	}
}

func (f *fission) tie(unit *ir.Block) {
	unit.Walk(func(in *ir.Instr) {
		if f.tied[in] = true; in.Flags&ir.Held != 0 {
			f.touched[output{}] = true
		}
		for _, location := range depend.Locations(f.kernel, in) {
			f.touched[location] = f.touched[location] || in.Writes()
		}
	})
	// Whether a lane gets any further is known only in its turn.
	for _, jump := range unit.OutwardJumps() {
		f.tiedUntil = min(f.tiedUntil, slices.Index(f.open, jump.Target()))
	}
}

func (f *fission) freeUses(body *ir.Block) map[*ir.Instr]bool {
	used := map[*ir.Instr]bool{}
	body.Walk(func(in *ir.Instr) {
		for _, arg := range in.Args {
			used[arg] = used[arg] || !f.tied[in]
		}
	})
	return used
}

// tieGathers leaves to each lane's turn the reads of cells that are not adjacent, if only tied instructions want them.
// Gathering them first would only take them apart again.
func (f *fission) tieGathers(b *ir.Block, usedFreely map[*ir.Instr]bool) {
	for k, in := range b.Instrs {
		for _, inner := range in.Blocks {
			if f.branches(in) {
				f.tieGathers(inner, usedFreely)
			}
		}
		unit := unitAt(b.Instrs, k)
		if !unit.Contains(func(in *ir.Instr) bool {
			return in.Op != ir.Read || in.Var() != nil || usedFreely[in] || in.Access().Checks > 0 ||
				in.Access().Scale == int64(in.Type.Size()) || f.written[depend.Locations(f.kernel, in)[0]] || len(in.Access().Components) > 1
		}) {
			unit.Walk(func(in *ir.Instr) { f.tied[in] = true })
		}
	}
}

func (f *fission) split(iteration *ir.Instr) {
	body, inTurn := f.loop.Body(), new(ir.Block)
	original := &ir.Block{Instrs: body.Instrs}
	body.Instrs, f.carriers, f.scopes = nil, map[*ir.Instr]*ir.Var{}, map[*ir.Instr]*ir.Instr{}
	f.start = &ir.Builder{Block: body, Site: f.loop.Site}
	f.needed.Var = f.start.Declare("needed", types.U1, 1)
	f.shareVariables(original)
	// A bound that comes through a variable looks like the end of a short list, which would flatter this plan.
	original.Walk(func(in *ir.Instr) {
		if _, counted := ir.Trips(in); in.Op == ir.For && f.tied[in] && !counted {
			in.Loop().Likely = int(cost.Trips(in))
		}
	})
	// Both parts are made from the original, so the first must leave its instructions as they are.
	f.emitTied(original, &ir.Builder{Block: inTurn}, ir.NewCloner())
	f.handOver(body.Params, f.start)
	f.keepFree(original, iteration, always)
	body.Instrs = append(body.Instrs, original.Instrs...)
	takeTurns := func() { f.start.Emit(&ir.Instr{Op: ir.InOrder, Blocks: []*ir.Block{inTurn}}) }
	if f.often == always {
		takeTurns()
	} else if branch := f.start.If(f.start.Load(f.needed), takeTurns, nil); f.often == seldom {
		branch.Flags |= ir.Rare
	}
	f.loop.Loop().Note("the lanes take turns at what must stay in order, from the code%s on", f.firstSite.At())
}

// shareVariables ties the declaration of each variable that only tied instructions use, and moves to the start those
// that both parts use.
func (f *fission) shareVariables(body *ir.Block) {
	free := map[*ir.Var]bool{}
	body.Walk(func(in *ir.Instr) {
		if in.Var() != nil && in.Op != ir.Declare && !f.tied[in] {
			free[in.Var()] = true
		}
	})
	var visit func(b *ir.Block)
	visit = func(b *ir.Block) {
		b.Instrs = slices.DeleteFunc(b.Instrs, func(in *ir.Instr) bool {
			for _, inner := range in.Blocks {
				if f.branches(in) {
					visit(inner)
				}
			}
			if _, touched := f.touched[in.Var()]; in.Op != ir.Declare || f.tied[in] || !touched {
				return false
			}
			if f.tied[in] = !free[in.Var()]; !f.tied[in] {
				f.start.Emit(in)
			}
			return !f.tied[in]
		})
	}
	visit(body)
}

// emitTied copies the tied instructions of a block, with the free branches, scopes and jumps that decide whether they run.
func (f *fission) emitTied(from *ir.Block, b *ir.Builder, cloner *ir.Cloner) {
	matters := func(in *ir.Instr) bool { return f.tied[in] || in.Op == ir.Break && f.scopes[in.Target()] != nil }
	received := map[*ir.Instr]bool{}
	receive := func(user *ir.Instr) {
		for _, v := range user.Args {
			if !f.inside.Values[v] || f.tied[v] || cloner.Values[v] != nil {
				continue
			}
			if f.carriers[v] == nil {
				f.carriers[v] = f.start.Declare("carried", v.Type, 1)
				f.carriers[v].Handed = true
			}
			cloner.Values[v], received[v] = b.Load(ir.Place{Var: f.carriers[v]}), true
		}
	}
	for k, in := range from.Instrs {
		switch b.Site = in.Site; {
		case matters(in):
			// The members of a group must stay adjacent.
			unit := unitAt(from.Instrs, k)
			unit.Walk(func(inner *ir.Instr) {
				for _, inner := range inner.Blocks {
					for _, index := range inner.Params {
						f.tied[index] = true
					}
				}
				receive(inner)
			})
			for _, member := range unit.Instrs {
				b.Emit(cloner.Instr(member))
			}
		case f.branches(in) && unitAt(from.Instrs, k).Contains(matters):
			receive(in)
			skeleton := &ir.Instr{Op: in.Op, Flags: in.Flags}
			for _, arg := range in.Args {
				skeleton.Args = append(skeleton.Args, cloner.Value(arg))
			}
			f.scopes[in], cloner.Values[in] = skeleton, skeleton
			for _, inner := range in.Blocks {
				skeleton.Blocks = append(skeleton.Blocks, new(ir.Block))
				f.emitTied(inner, &ir.Builder{Block: skeleton.Blocks[len(skeleton.Blocks)-1]}, cloner)
			}
			b.Emit(skeleton)
		}
	}
	for v := range received {
		delete(cloner.Values, v)
	}
}

func (f *fission) handOver(values []*ir.Instr, b *ir.Builder) {
	for _, v := range values {
		if f.carriers[v] != nil {
			b.Store(ir.Place{Var: f.carriers[v]}, v)
		}
	}
}

// keepFree takes the tied instructions out of a block. Where one of them would have had an effect, it asks for a turn.
func (f *fission) keepFree(block *ir.Block, iteration *ir.Instr, reached frequency) {
	instrs, b := block.Instrs, &ir.Builder{Block: block}
	b.Simplify = func(in *ir.Instr) *ir.Instr { return scalar.Algebra(b, in, false) }
	if exit := block.Exit(); f.exits[exit] {
		reached = seldom
	}
	block.Instrs = nil
	for k, in := range instrs {
		unit, jumps := unitAt(instrs, k), len(ir.OutwardJumps(in)) > 0
		if b.Site = in.Site; !f.tied[in] {
			block.Instrs = append(block.Instrs, unit.Instrs...)
			for _, inner := range in.Blocks {
				if f.branches(in) {
					f.keepFree(inner, iteration, min(reached, frequencyInside(in)))
				}
			}
			f.handOver(unit.Instrs, b)
		} else if unit.Contains(f.hasEffect) {
			acts := f.mayAct(in, b)
			b.Store(f.needed, b.Op(ir.Or, b.Load(f.needed), acts))
			own := map[bool]frequency{true: always, false: frequencyInside(in)}[acts.Is(1)]
			f.often, f.firstSite = max(f.often, min(reached, own)), cmp.Or(f.firstSite, in.Site)
		}
		if f.exits[in] {
			b.Break(iteration)
		}
		if jumps && !f.tied[in] {
			reached = min(reached, sometimes)
		}
	}
}

func frequencyInside(in *ir.Instr) frequency {
	switch {
	case in.Flags&ir.Rare != 0 || in.Op == ir.Assert:
		return seldom
	case in.Op == ir.If:
		return sometimes
	}
	return always
}

func (f *fission) hasEffect(in *ir.Instr) bool {
	return in.Writes() && !f.inside.Vars[in.Var()] || in.Op == ir.Locate || in.Op.Class() == ir.Effect || f.leaves(in)
}

// mayAct returns what the free values say of whether a tied instruction does anything.
func (f *fission) mayAct(in *ir.Instr, b *ir.Builder) *ir.Instr {
	var possibly func(condition *ir.Instr, truth bool, depth int) *ir.Instr
	possibly = func(c *ir.Instr, truth bool, depth int) *ir.Instr {
		switch {
		case !f.tied[c] && truth:
			return c
		case !f.tied[c]:
			return b.Op(ir.Not, c)
		case depth > 0 && c.Op == ir.Not:
			return possibly(c.Args[0], !truth, depth-1)
		case depth > 0 && (c.Op == ir.And || c.Op == ir.Or):
			op := map[bool]ir.Op{true: ir.And, false: ir.Or}[truth == (c.Op == ir.And)]
			return b.Op(op, possibly(c.Args[0], truth, depth-1), possibly(c.Args[1], truth, depth-1))
		}
		return ir.Bool(true)
	}
	const depth = 6
	switch {
	case in.Op == ir.Assert:
		return possibly(in.Args[0], false, depth)
	case in.Op == ir.If && !in.Blocks[0].Contains(f.hasEffect):
		return possibly(in.Args[0], false, depth)
	case in.Op == ir.If && !in.Blocks[1].Contains(f.hasEffect):
		return possibly(in.Args[0], true, depth)
	}
	return ir.Bool(true)
}
