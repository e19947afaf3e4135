package codegen

import (
	ll "github.com/llir/llvm/ir"
	"github.com/llir/llvm/ir/enum"
	lltypes "github.com/llir/llvm/ir/types"
	"github.com/llir/llvm/ir/value"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// mask says which lanes are on. Code runs only while at least one is, so uniform work needs no mask.
type mask struct {
	on   lanes       // unset if all are
	full value.Value // if set, a cheap test of whether all are
}

// divergence is the state of the lanes at the place where code is being emitted.
type divergence struct {
	mask mask
	// group is the mask at the start of the current pass through the loop that has the lanes; nil outside it.
	group *mask
	// exhausted is where to go when the last lane is switched off: the end of the current block.
	exhausted *ll.Block
	exits     map[jumpKey]*exit
	turn      lanes // in an InOrder, the number of the lane
}

type jumpKey struct {
	op     ir.Op
	target *ir.Instr
}

// exit is where the jumps to one target go: a block if all lanes jump together, and otherwise a variable that
// records which have.
type exit struct {
	block *ll.Block
	taken value.Value
}

func divergent(construct *ir.Instr) bool { return construct.Flags&ir.Divergent != 0 }

func (f *function) active() lanes {
	if f.mask.on.v == nil {
		return integer(types.U1, 1)
	}
	return f.mask.on
}

// allOn returns a test of whether a mask is full, or nil if it always is.
func (f *function) allOn(m mask) value.Value {
	if m.on.v == nil || m.full != nil {
		return m.full
	}
	return f.all(m.on)
}

func (f *function) whereAlso(condition lanes) lanes {
	if f.mask.on.v == nil {
		return f.spread(condition)
	}
	return f.intOp(ir.And, f.mask.on, condition)
}

// restrict keeps only some lanes on, and skips the rest of the block if that leaves none.
func (f *function) restrict(on lanes) {
	f.continueIf(f.any(on), f.exhausted, false)
	f.mask = mask{on: on}
}

func (f *function) openExit(op ir.Op, target *ir.Instr, block *ll.Block) {
	e := &exit{block: block}
	if divergent(target) {
		e.taken = f.alloca(f.vectorType(types.U1))
		f.store(zeroOf(f.vectorType(types.U1)), e.taken)
	}
	f.exits[jumpKey{op, target}] = e
}

func (f *function) takenBy(e *exit) lanes {
	return varying(types.U1, f.load(f.vectorType(types.U1), e.taken))
}

func (f *function) emitJump(in *ir.Instr) {
	e := f.exits[jumpKey{in.Op, in.Target()}]
	if e.taken == nil {
		f.jump(e.block)
		return
	}
	f.store(f.intOp(ir.Or, f.takenBy(e), f.active()).v, e.taken)
	f.jump(f.exhausted)
}

// without takes from a set of lanes those that took any of the jumps, and reports whether any could have.
func (f *function) without(on lanes, jumps []*ir.Instr) (lanes, bool) {
	seen := map[*exit]bool{}
	for _, jump := range jumps {
		if e := f.exits[jumpKey{jump.Op, jump.Target()}]; e != nil && e.taken != nil && !seen[e] {
			seen[e] = true
			on = f.intOp(ir.And, on, f.intOp(ir.Not, f.takenBy(e)))
		}
	}
	return on, len(seen) > 0
}

func (f *function) emitConstruct(in *ir.Instr) {
	if in.Op == ir.If && divergent(in) && f.emitConditionalJump(in) {
		return
	}
	before, exhausted, done := f.mask, f.exhausted, f.newBlock()
	f.exhausted = done
	f.scope(func() {
		switch {
		case in.Op == ir.If:
			f.emitIf(in, done)
		case in.Op == ir.Finally:
			f.emitFinally(in)
		case in.Op == ir.InOrder:
			f.emitInOrder(in)
		case in.Op == ir.Waves:
			f.emitWaves(in)
		case in.Op == ir.Scope:
			f.openExit(ir.Break, in, done)
			f.emitBlock(in.Body())
		case in.IsParallel():
			f.emitShare(in)
		case in.HasLanes():
			f.exits[jumpKey{ir.Break, in}] = &exit{block: done}
			f.emitGroups(in, f.get(in.Args[0]).v, f.get(in.Args[1]).v)
		default:
			f.emitLoop(in, done)
		}
	})
	f.enter(done)
	f.mask, f.exhausted = before, exhausted
	if f.group != nil {
		if on, narrowed := f.without(f.active(), ir.OutwardJumps(in)); narrowed {
			f.restrict(on)
		}
	}
}

// emitConditionalJump handles `if c: break`, which only switches lanes off.
func (f *function) emitConditionalJump(in *ir.Instr) bool {
	for side, block := range in.Blocks {
		if jump := block.Exit(); jump != nil && len(block.Instrs) == 1 && len(in.Blocks[1-side].Instrs) == 0 {
			sides := f.sides(in)
			e := f.exits[jumpKey{jump.Op, jump.Target()}]
			f.store(f.intOp(ir.Or, f.takenBy(e), f.whereAlso(sides[side])).v, e.taken)
			f.restrict(f.whereAlso(sides[1-side]))
			return true
		}
	}
	return false
}

// sides returns a branch's condition and its negation.
func (f *function) sides(branch *ir.Instr) [2]lanes {
	condition := f.get(branch.Args[0])
	if branch.Args[0].Op == ir.Not {
		if opposite, known := f.values[branch.Args[0].Args[0]]; known {
			return [2]lanes{condition, opposite}
		}
	}
	return [2]lanes{condition, f.intOp(ir.Not, condition)}
}

func (f *function) emitIf(in *ir.Instr, done *ll.Block) {
	before := f.mask
	if in.Flags&ir.Rare != 0 && len(in.Blocks[1].Instrs) == 0 {
		// Registers are then saved for the block's calls only on the way into it.
		taken := f.get(in.Args[0]).v
		if divergent(in) {
			taken = f.any(f.whereAlso(f.get(in.Args[0])))
		}
		seldom := f.newBlock()
		branch := f.block.NewCondBr(f.block.NewXor(taken, integerOf(lltypes.I1, 1)), done, seldom)
		branch.Metadata, f.block = append(branch.Metadata, f.likely), seldom
	}
	if !divergent(in) {
		otherwise := f.newBlock()
		f.continueIf(f.get(in.Args[0]).v, otherwise, false)
		group := f.group
		if in.Args[0].Flags&ir.Whole != 0 && group != nil {
			f.mask, f.group = mask{}, &mask{}
		}
		f.scope(func() { f.emitBlock(in.Blocks[0]) })
		f.block.NewBr(done)
		f.block, f.mask, f.group = otherwise, before, group
		f.emitBlock(in.Blocks[1])
		return
	}
	for side, condition := range f.sides(in) {
		if len(in.Blocks[side].Instrs) > 0 {
			f.mask, f.exhausted = before, f.newBlock()
			f.scope(func() {
				f.restrict(f.whereAlso(condition))
				f.emitBlock(in.Blocks[side])
			})
			f.enter(f.exhausted)
		}
	}
}

// emitFinally emits the cleanup once, for both ways into it.
func (f *function) emitFinally(in *ir.Instr) {
	outer, before, failed, cleanup := f.aborting(), f.mask, f.alloca(lltypes.I32), f.newBlock()
	f.store(int32Value(0), failed)
	f.abort = f.newBlock()
	f.scope(func() { f.emitBlock(in.Blocks[0]) })
	f.block.NewBr(cleanup)
	f.block = f.abort
	f.store(int32Value(1), failed)
	f.enter(cleanup)
	f.abort, f.mask = outer, before
	f.emitBlock(in.Blocks[1])
	f.abortUnless(f.load(lltypes.I32, failed))
}

// emitLoop emits a While, or a For that has no lanes of its own.
func (f *function) emitLoop(in *ir.Instr, done *ll.Block) {
	head, latch, divergent := f.newBlock(), f.newBlock(), divergent(in)
	f.openExit(ir.Break, in, done)
	var counter, live value.Value
	if in.Op == ir.For {
		counter = f.alloca(lltypes.I32)
		if begin := f.get(in.Args[0]); begin.isVector() {
			f.store(int32Value(0), counter)
		} else {
			f.store(begin.v, counter)
		}
	}
	if divergent {
		live = f.alloca(f.vectorType(types.U1))
		f.store(f.spread(f.active()).v, live)
	}
	f.enter(head)
	if divergent {
		f.mask = mask{on: varying(types.U1, f.load(f.vectorType(types.U1), live))}
	}
	if counter != nil {
		f.testIndex(in, f.load(lltypes.I32, counter), done)
	}
	if in.Op == ir.While || in.Loop().Polls {
		f.poll()
	}
	f.openExit(ir.Continue, in, latch)
	atStart, resumes := f.active(), divergent && ir.Targeted(in, ir.Continue)
	if resumes {
		f.exhausted = latch
	}
	f.scope(func() { f.emitBlock(in.Body()) })
	f.enter(latch)
	if resumes {
		// The lanes that have left for good are those that broke out, of this loop or further.
		f.exhausted = done
		remaining, _ := f.without(atStart, append(ir.OutwardJumps(in), &ir.Instr{Op: ir.Break, Aux: in}))
		f.restrict(remaining)
	}
	if divergent {
		f.store(f.spread(f.active()).v, live)
	}
	if counter != nil {
		f.store(f.block.NewAdd(f.load(lltypes.I32, counter), int32Value(1)), counter)
	}
	f.jump(head)
}

// testIndex defines a loop's index for this iteration, and leaves the loop in the lanes where that is past the end.
func (f *function) testIndex(loop *ir.Instr, counter value.Value, done *ll.Block) {
	index := f.get(loop.Args[0])
	if index.isVector() {
		index.v = f.intOp(ir.Add, index, uniform(types.I32, counter)).v
	} else {
		index.v = counter
	}
	f.values[loop.Body().Params[0]] = index
	if more := f.compare(ir.Lt, index, f.get(loop.Args[1])); more.isVector() {
		f.restrict(f.whereAlso(more))
	} else {
		f.continueIf(more.v, done, false)
	}
}

// emitGroups runs a loop's body for its last index from begin up to end, as many iterations at once as it has
// lanes. The last group may have some lanes off. A large body is emitted once, with a mask that allows for that.
func (f *function) emitGroups(loop *ir.Instr, begin, end value.Value) {
	width, ragged, peeled := int64(max(1, loop.Loop().Lanes)), loop.IsRagged(), loop.Loop().Peeled
	counter, head, tail, done := f.alloca(lltypes.I32), f.newBlock(), f.newBlock(), f.newBlock()
	f.store(begin, counter)
	f.continueIf(f.block.NewICmp(enum.IPredSLT, begin, end), done, true)
	f.enter(head)
	first := f.load(lltypes.I32, counter)
	left := f.block.NewSub(end, first)
	if peeled {
		f.continueIf(f.block.NewICmp(enum.IPredUGE, left, int32Value(width)), tail, true)
	}
	f.emitGroup(loop, first, left, ragged && !peeled)
	f.store(f.block.NewAdd(first, int32Value(width)), counter)
	f.block.NewCondBr(f.block.NewICmp(enum.IPredUGT, left, int32Value(width)), head, done)
	if f.block = tail; peeled {
		f.emitGroup(loop, first, left, true)
	}
	f.enter(done)
}

// emitGroup emits one pass through a loop's body, for the indices from first, of which left remain.
func (f *function) emitGroup(loop *ir.Instr, first, left value.Value, ragged bool) {
	width, latch := int64(max(1, loop.Loop().Lanes)), f.newBlock()
	before, outer, exhausted := f.mask, f.group, f.exhausted
	f.scope(func() {
		index := loop.Body().Params[len(loop.Body().Params)-1]
		f.values[index] = lanes{first, types.I32, index.Shape}
		if ragged {
			count := f.intOp(ir.Min, uniform(types.U32, left), integer(types.U32, width))
			f.mask = mask{f.compare(ir.Lt, laneNumbers(), uniform(types.I32, count.v)), f.block.NewICmp(enum.IPredUGE, left, int32Value(width))}
		}
		if group := f.mask; width > 1 {
			f.group = &group
		}
		if loop.Loop().Polls {
			f.poll()
		}
		f.openExit(ir.Continue, loop, latch)
		f.exhausted = latch
		f.emitBlock(loop.Body())
	})
	if f.enter(latch); loop.Loop().Holds {
		f.releaseHeld()
	}
	f.mask, f.group, f.exhausted = before, outer, exhausted
}
