package transform

import (
	"github.com/go-python/gpython/ast"

	"github.com/taichi-go/taichi_go/core/diag"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/pyfront"
)

// flow says where control goes after a statement.
type flow uint8

const (
	onward         flow = iota
	jumped              // every path has returned or raised, or left or continued a run-time loop
	endless             // nowhere, after `while True`; what follows is still built, so that its mistakes show
	staticBreak         // out of the innermost unrolled loop
	staticContinue      // on to its next iteration
)

// buildBody builds statements in a scope of their own. What cannot be reached is not built.
func (t *ASTTransformer) buildBody(body []ast.Stmt) flow {
	defer t.variableScopeGuard().Exit()
	return t.buildStmts(body)
}

func (t *ASTTransformer) buildStmts(body []ast.Stmt) flow {
	end := onward
	for _, stmt := range body {
		switch next := t.buildStmt(stmt); next {
		case onward:
		case endless:
			end = jumped
		default:
			return next
		}
	}
	return end
}

func (t *ASTTransformer) buildStmt(node ast.Stmt) flow {
	defer t.srcInfoGuard(node).Exit()
	t.step()
	switch n := node.(type) {
	case *ast.Assign:
		t.buildAssign(n)
	case *ast.AugAssign:
		t.buildAugAssign(n)
	case *pyfront.AnnAssign:
		t.buildAnnAssign(n)
	case *ast.ExprStmt:
		t.buildExprStmt(n)
	case *ast.Assert:
		t.buildAssert(n)
	case *ast.Pass:
	case *ast.If:
		return t.buildIf(n)
	case *ast.For:
		return t.buildFor(n)
	case *ast.While:
		return t.buildWhile(n)
	case *ast.Break:
		return t.buildBreak()
	case *ast.Continue:
		return t.buildContinue()
	case *ast.Raise:
		return t.buildRaise(n)
	case *ast.Return:
		return t.buildReturn(n)
	default:
		if pyfront.Kind(node) == "FunctionDef" {
			panic(t.mistake(diag.Syntax, "A function cannot be defined inside a kernel or a ti.func. "+
				"Define it outside, with @ti.func."))
		}
		panic(t.unsupported(node))
	}
	return onward
}

func (t *ASTTransformer) buildExprStmt(n *ast.ExprStmt) {
	// `...` is a common way to write an empty body.
	if !isEllipsis(n.Value) {
		t.buildExpr(n.Value)
	}
}

func (t *ASTTransformer) buildIf(n *ast.If) flow {
	test, isStatic := t.buildHeader(n.Test)
	if !isRunTime(test) {
		if frame := t.frame; !isStatic {
			t.checkConstantCondition(test)
			frame.constantIfs++
			defer func() { frame.constantIfs-- }()
		}
		if t.truth(test) {
			return t.buildBody(n.Body)
		}
		return t.buildBody(n.Orelse)
	}
	condition := t.condition(test)
	var thenFlow, elseFlow flow
	then := t.detached(func() { thenFlow = t.buildBody(n.Body) })
	otherwise := t.detached(func() { elseFlow = t.buildBody(n.Orelse) })
	t.openExits()
	t.emitIf(condition, then, otherwise)
	if thenFlow == jumped && elseFlow == jumped {
		return jumped
	}
	return onward
}

// checkConstantCondition refuses what is always true to Python but was surely meant to be indexed or called.
func (t *ASTTransformer) checkConstantCondition(test Value) {
	_, isChoice := test.(*choice)
	if kind := kindOf(test); isArray(test) || isChoice || kind == Field || kind == Function || kind == Method || shapeOf(test) != nil {
		t.condition(test)
	}
}

// buildAssert evaluates the condition always, and the message only when the assertion fails.
func (t *ASTTransformer) buildAssert(n *ast.Assert) {
	test := t.buildValue(n.Test)
	if !isRunTime(test) {
		t.checkConstantCondition(test)
		test = t.truth(test)
	}
	holds, message := t.condition(test), new(text)
	failure := t.detached(func() {
		if n.Msg == nil {
			message.write("The assertion does not hold.")
		} else {
			t.show(message, t.buildExpr(n.Msg), "")
		}
	})
	switch {
	case !t.options.Debug:
	case len(failure.Instrs) == 0:
		t.b.Assert(holds, ir.Assertion, message.parts, message.values...)
	default:
		t.within(failure, func() { t.b.Assert(holds, ir.Assertion, message.parts, message.values...) })
		t.emitIf(holds, new(ir.Block), failure)
	}
}
