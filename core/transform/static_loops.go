package transform

import (
	"github.com/go-python/gpython/ast"

	"github.com/taichi-go/taichi_go/core/ir"
)

// unrolled is a static loop that is being built. A `break` or a `continue` under a run-time condition leaves a scope,
// which opens at the first `if` that needs it: the code before that is as unconditional as ever.
type unrolled struct {
	block            *ir.Block // where a jump is not under a run-time condition
	whole, iteration exit
}

// exit is a scope that jumps may leave.
type exit struct {
	scope          *ir.Instr
	isOpen, isLeft bool
}

func (e *exit) target() *ir.Instr {
	if e.scope == nil {
		e.scope = &ir.Instr{Op: ir.Scope, Blocks: []*ir.Block{{}}}
	}
	return e.scope
}

func (t *ASTTransformer) buildStaticFor(n *ast.For, iterable Value) flow {
	items := t.items(iterable)
	if limit := t.options.UnrollWarning; limit > 0 && len(items) > limit {
		t.warn("SyntaxWarning", "This loop is unrolled more than %d times, so the kernel may be slow to compile. "+
			"Leave out ti.static, or raise unrolling_limit in ti.init (0 for no limit).", limit)
	}
	u, next := new(unrolled), onward
	defer func() { t.closeExit(&u.whole) }()
	t.inLoop(&loop{over: iterable, unrolled: u}, func() {
		for _, item := range items {
			if next = t.buildIteration(u, n, item); next == jumped || next == staticBreak {
				return
			}
		}
	})
	if next == jumped && !u.whole.isLeft {
		return jumped
	}
	return onward
}

func (t *ASTTransformer) buildIteration(u *unrolled, n *ast.For, item Value) flow {
	u.block, u.iteration = t.region.block, exit{}
	defer t.closeExit(&u.iteration)
	defer t.variableScopeGuard().Exit()
	t.bindAliases(n.Target, item)
	next := t.buildBody(n.Body)
	if u.iteration.isLeft {
		return onward
	}
	return next
}

// jump builds a `break` or a `continue` of a static loop. known is its flow if it is decided while compiling.
func (t *ASTTransformer) jump(u *unrolled, e *exit, known flow) flow {
	if t.region.block == u.block && !u.iteration.isLeft {
		return known
	}
	e.isLeft = true
	t.b.Break(e.target())
	return jumped
}

// openExits is called before a run-time `if` is emitted, in case it holds the first such jump of an iteration.
func (t *ASTTransformer) openExits() {
	if len(t.frame.loops) == 0 {
		return
	}
	u := t.frame.loops[len(t.frame.loops)-1].unrolled
	if u == nil || u.block != t.region.block || u.iteration.isOpen || !u.whole.isLeft && !u.iteration.isLeft {
		return
	}
	for _, e := range []*exit{&u.whole, &u.iteration} {
		if !e.isOpen {
			outer := t.region
			inner := outer
			inner.outer, inner.block, inner.depth = &outer, t.b.Emit(e.target()).Body(), outer.depth+1
			t.enter(inner)
			e.isOpen, u.block = true, inner.block
		}
	}
}

func (t *ASTTransformer) closeExit(e *exit) {
	if e.isOpen {
		t.enter(*t.region.outer)
	}
}
