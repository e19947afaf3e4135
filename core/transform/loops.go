package transform

import (
	"github.com/go-python/gpython/ast"

	"github.com/taichi-go/taichi_go/core/diag"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// loop is a loop that is being built.
type loop struct {
	instr  *ir.Instr // nil if it is unrolled
	depth  int       // of run-time blocks around it
	broken bool
	// strict is set for a loop that the language says is parallel. Others that happen to stand at the top level
	// (in an inlined function, or under a constant `if`) become serial if a jump leaves them.
	strict bool
}

// loopConfig is what ti.loop_config said of the next run-time `for`.
type loopConfig struct {
	serial bool
	ir.Loop
}

func (t *ASTTransformer) inLoop(l *loop, build func()) {
	frame := t.frame
	frame.loops = append(frame.loops, l)
	defer func() { frame.loops = frame.loops[:len(frame.loops)-1] }()
	build()
}

func (t *ASTTransformer) refuseElse(orelse []ast.Stmt) {
	if len(orelse) > 0 {
		panic(t.mistake(diag.Syntax, "A loop in a kernel cannot have an `else` clause."))
	}
}

func (t *ASTTransformer) buildWhile(n *ast.While) flow {
	t.refuseElse(n.Orelse)
	l := &loop{depth: t.region.depth}
	t.b.While(func(instr *ir.Instr) {
		l.instr = instr
		t.within(instr.Body(), func() {
			defer t.variableScopeGuard().Exit()
			if holds := t.condition(t.buildValue(n.Test)); !holds.Is(1) {
				t.b.If(holds, nil, func() { t.b.Break(instr) })
				l.broken = true
			}
			t.inLoop(l, func() { t.buildBody(n.Body) })
		})
	})
	if !l.broken {
		return endless
	}
	return onward
}

func (t *ASTTransformer) buildFor(n *ast.For) flow {
	t.refuseElse(n.Orelse)
	// Taken first, so that a loop in a function that the header calls does not use it up.
	config := t.nextLoop
	t.nextLoop = loopConfig{}
	iterable, isStatic := t.buildHeader(n.Iter)
	if isStatic {
		t.nextLoop = config
		return t.buildStaticFor(n, iterable)
	}
	grouped, isGrouped := iterable.(*Grouped)
	if isGrouped {
		iterable = grouped.Of
	}
	space := t.space(iterable)
	if targets, _ := targetsOf(n.Target); len(targets) != space.rank && !isGrouped && space.rank+len(targets) > 1 {
		panic(t.mistake(diag.Syntax, "The loop names %s, but %s has %s. Name one for each axis, or use ti.grouped.",
			diag.Count(len(targets), "index", "indices"), Describe(iterable), diag.Count(space.rank, "axis", "axes")))
	}
	config.Parallel = t.region.depth == 0 && !config.serial
	l := &loop{depth: t.region.depth, strict: t.frame.kind == kernelFrame && t.frame.constantIfs == 0}
	body := func(instr *ir.Instr) {
		l.instr = instr
		t.within(instr.Body(), func() {
			if config.Parallel {
				t.region.parallel = instr
			}
			defer t.variableScopeGuard().Exit()
			t.bindIndices(n.Target, space, instr.Body().Params, isGrouped)
			t.inLoop(l, func() { t.buildBody(n.Body) })
		})
	}
	if space.node != nil {
		t.b.ForEach(config.Loop, space.node, body)
	} else {
		t.b.For(config.Loop, space.bounds, body)
	}
	return onward
}

// space is what a run-time `for` runs over: a box, or the active cells of a node.
type space struct {
	rank        int
	bounds      []*ir.Instr
	node        *ir.SNode
	start, step *ir.Instr // of a range with a step, whose bounds count the iterations
	mayShadow   bool
}

func (t *ASTTransformer) space(iterable Value) (s space) {
	switch v := iterable.(type) {
	case *Range:
		s = t.rangeSpace(v)
	case *NDRange:
		s = space{rank: len(v.Bounds) / 2, bounds: mapped(v.Bounds, t.bound), mayShadow: true}
	case *array:
		s.rank = v.buffer.Rank
		for axis := range s.rank {
			s.bounds = append(s.bounds, index(0), v.storage().Extent(axis))
		}
	default:
		if kind := kindOf(v); kind != Field && kind != SNode {
			panic(t.mistake(diag.Type, "A `for` runs over range(), ti.ndrange(), a field or an ndarray, but this is %s. "+
				"To unroll a loop over it, write `for x in ti.static(...)`.", Describe(v)))
		}
		s.node = t.container(v)
		s.rank = len(s.node.Layout.UsedAxes())
	}
	if s.rank == 0 {
		return space{bounds: []*ir.Instr{index(0), index(1)}}
	}
	return s
}

func (t *ASTTransformer) bound(v Value) *ir.Instr {
	if _, isInt := hostInt(v); isInt {
		return t.toIndexType(v)
	}
	in := t.scalar(v)
	if in.Type.IsFloat() || in.Op != ir.Const && types.Promote(in.Type, types.I32) != types.I32 {
		t.warn("Warning", "The index of a loop is an i32, so this %s bound is cast to i32.", in.Type)
	}
	return t.b.Cast(in, types.I32)
}

func (t *ASTTransformer) rangeSpace(r *Range) space {
	start, stop, step := t.bound(r.Start), t.bound(r.Stop), t.bound(r.Step)
	if step.Is(1) {
		return space{rank: 1, bounds: []*ir.Instr{start, stop}}
	}
	b := &t.b
	if nonZero := b.OpInt(ir.Ne, step, 0); !nonZero.Is(1) {
		b.Assert(nonZero, ir.Failure, []ir.Part{{Text: "The step of a range must not be zero."}})
	}
	// In 64 bits the distance cannot overflow. The ceiling of a quotient is minus the floor of its negation.
	wide := func(in *ir.Instr) *ir.Instr { return b.Cast(in, types.I64) }
	count := b.Op(ir.Neg, b.Op(ir.FloorDiv, b.Op(ir.Sub, wide(start), wide(stop)), wide(step)))
	count = b.OpInt(ir.Min, b.OpInt(ir.Max, count, 0), 1<<31-1)
	return space{rank: 1, bounds: []*ir.Instr{index(0), b.Cast(count, types.I32)}, start: start, step: step}
}

func (t *ASTTransformer) bindIndices(target ast.Expr, s space, counters []*ir.Instr, isGrouped bool) {
	indices := mapped(counters[:s.rank], func(counter *ir.Instr) Value {
		if s.step != nil {
			return t.b.Op(ir.Add, s.start, t.b.Op(ir.Mul, counter, s.step))
		}
		return counter
	})
	var value Value = Tuple(indices...)
	if _, isGroup := targetsOf(target); isGrouped || s.rank == 0 {
		value = vector(indices)
	} else if !isGroup {
		value = indices[0]
	}
	t.labelLoop(target, value)
	t.unpack(target, value, func(target ast.Expr, value Value) {
		name := t.nameOf(target)
		if !s.mayShadow && name != "_" && t.frame.names[name] != nil {
			panic(t.mistake(diag.Syntax, "%q is already a variable here. Give the loop's index another name.", name))
		}
		t.createVariable(name, t.copyToVariables(name, value))
	})
}

func (t *ASTTransformer) buildStaticFor(n *ast.For, iterable Value) flow {
	items := t.items(iterable)
	if limit := t.options.UnrollWarning; limit > 0 && len(items) > limit {
		t.warn("SyntaxWarning", "This loop is unrolled more than %d times, so the kernel may be slow to compile. "+
			"Leave out ti.static, or raise unrolling_limit in ti.init (0 for no limit).", limit)
	}
	next := onward
	t.inLoop(&loop{depth: t.region.depth}, func() {
		for _, item := range items {
			scope := t.variableScopeGuard()
			t.bindAliases(n.Target, item)
			next = t.buildBody(n.Body)
			scope.Exit()
			if next == jumped || next == staticBreak {
				return
			}
		}
	})
	if next == jumped {
		return jumped
	}
	return onward
}

// innermostLoop finds the loop that a `break` or a `continue` is about.
func (t *ASTTransformer) innermostLoop(keyword string) *loop {
	if len(t.frame.loops) == 0 {
		panic(t.mistake(diag.Syntax, "`%s` is outside any loop.", keyword))
	}
	l := t.frame.loops[len(t.frame.loops)-1]
	if l.instr == nil && l.depth != t.region.depth {
		panic(t.mistake(diag.Syntax, "A static loop is unrolled while compiling, so `%s` in it cannot depend on a "+
			"run-time condition. Make the condition static, or the loop a run-time one.", keyword))
	}
	return l
}

func (t *ASTTransformer) buildBreak() flow {
	l := t.innermostLoop("break")
	if l.instr == nil {
		return staticBreak
	}
	t.leave(l, "break")
	l.broken = true
	t.b.Break(l.instr)
	return jumped
}

func (t *ASTTransformer) buildContinue() flow {
	l := t.innermostLoop("continue")
	if l.instr == nil {
		return staticContinue
	}
	t.b.Continue(l.instr)
	return jumped
}

// leave prepares for a jump out of a loop.
func (t *ASTTransformer) leave(l *loop, keyword string) {
	if l.instr == nil || l.instr.Loop() == nil || !l.instr.Loop().Parallel {
		return
	}
	if l.strict {
		panic(t.mistake(diag.Syntax, "`%s` cannot leave a kernel's outermost loop, whose iterations run in parallel. "+
			"Put ti.loop_config(serialize=True) before the loop to run them in order.", keyword))
	}
	l.instr.Loop().Parallel = false
}
