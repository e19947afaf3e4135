package transform

import (
	"slices"

	"github.com/go-python/gpython/ast"

	"github.com/taichi-go/taichi_go/core/diag"
	"github.com/taichi-go/taichi_go/core/ir"
)

// loop is a loop that is being built.
type loop struct {
	instr, outermost *ir.Instr // what a `continue` and a `break` go to; nil if it is unrolled
	over             Value     // of a `for`
	unrolled         *unrolled
	broken           bool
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
	l := new(loop)
	t.b.While(func(instr *ir.Instr) {
		l.instr, l.outermost = instr, instr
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
	if a, isArray := iterable.(*array); isArray && !isGrouped {
		t.checkLoopOver(a, n.Target)
	}
	space := t.space(iterable)
	if targets, _ := targetsOf(n.Target); len(targets) != space.rank && !isGrouped && space.item == nil && space.rank+len(targets) > 1 {
		panic(t.mistake(diag.Syntax, "The loop names %s, but %s has %s. Name one for each axis, or use ti.grouped.",
			diag.Count(len(targets), "index", "indices"), Describe(iterable), diag.Count(space.rank, "axis", "axes")))
	}
	config.Parallel = t.region.isTop && !config.serial
	l := &loop{over: iterable, strict: t.frame.kind == kernelFrame && t.frame.constantIfs == 0}
	t.loopOver(space, config.Loop, l, func(indices []*ir.Instr) {
		defer t.variableScopeGuard().Exit()
		t.bindIndices(n.Target, space, indices, isGrouped)
		t.inLoop(l, func() { t.buildBody(n.Body) })
	})
	return onward
}

// checkLoopOver refuses `for x in row`, which could mean Taichi's indices or NumPy's values. A function that is given
// a row takes it as it does any ndarray.
func (t *ASTTransformer) checkLoopOver(a *array, target ast.Expr) {
	isParameter := slices.ContainsFunc(t.frame.function.Parameters, func(p Parameter) bool { return t.frame.names[p.Name].value == a })
	if _, isGroup := targetsOf(target); !isGroup && !a.isShared() && !isParameter {
		panic(t.mistake(diag.Syntax, "A `for` over an ndarray gives indices, and one over a NumPy array values. Say which "+
			"is meant for %s: `for k in range(len(a))` or `for k, value in enumerate(a)`.", a.describe()))
	}
}

func (t *ASTTransformer) bindIndices(target ast.Expr, s space, counters []*ir.Instr, isGrouped bool) {
	indices := mapped(counters, func(counter *ir.Instr) Value { return counter })
	var value Value = Tuple(indices...)
	switch _, isGroup := targetsOf(target); {
	case s.item != nil:
		value = t.snapshot(s.item(counters[0]))
	case isGrouped || s.rank == 0:
		value = vector(indices)
	case !isGroup:
		value = indices[0]
	}
	t.labelLoop(target, value)
	t.unpack(target, value, func(target ast.Expr, value Value) {
		name := t.nameOf(target)
		if !s.mayShadow && name != "_" && t.frame.names[name] != nil {
			panic(t.mistake(diag.Syntax, "%q is already a variable here. Give the loop's index another name.", name))
		}
		variable := t.createVariable(name, t.copyToVariables(name, value)).value
		if s.item != nil {
			t.noteRecordCopy(variable)
		} else if first := t.flatten(nil, variable, 0); len(first) > 0 {
			t.holdsIndices[first[0].(*place).variable] = true
		}
	})
}

// innermostLoop finds the loop that a `break` or a `continue` is about.
func (t *ASTTransformer) innermostLoop(keyword string) *loop {
	if len(t.frame.loops) == 0 {
		panic(t.mistake(diag.Syntax, "`%s` is outside any loop.", keyword))
	}
	return t.frame.loops[len(t.frame.loops)-1]
}

func (t *ASTTransformer) buildBreak() flow {
	l := t.innermostLoop("break")
	if u := l.unrolled; u != nil {
		return t.jump(u, &u.whole, staticBreak)
	}
	t.leave(l, "break")
	l.broken = true
	t.b.Break(l.outermost)
	return jumped
}

func (t *ASTTransformer) buildContinue() flow {
	l := t.innermostLoop("continue")
	if u := l.unrolled; u != nil {
		return t.jump(u, &u.iteration, staticContinue)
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
