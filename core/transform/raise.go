package transform

import (
	"slices"

	"github.com/go-python/gpython/ast"

	"github.com/taichi-go/taichi_go/core/diag"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// MaxRaisedValues bounds the run-time numbers in one exception, which a failed launch must carry out.
const MaxRaisedValues = 63

// buildRaise ends the launch. The host keeps the class and the arguments that are constants, and is told how many parts
// of the message make up each other one.
func (t *ASTTransformer) buildRaise(n *ast.Raise) flow {
	if n.Exc == nil || n.Cause != nil && t.buildExpr(n.Cause) != nil {
		panic(t.mistake(diag.Syntax, "A kernel catches no exception, so `raise` takes a new one and nothing else, as "+
			"in raise ValueError(f\"entry {i} is negative\")."))
	}
	var class Value
	var args []Value
	var keywords []Keyword
	if call, isCall := n.Exc.(*ast.Call); isCall {
		class = t.buildExpr(call.Func)
		args, keywords = t.buildArguments(call)
	} else {
		class = t.buildExpr(n.Exc)
	}
	if _, isObject := class.(*Object); !isObject {
		panic(t.mistake(diag.Type, "Only an exception can be raised, but this is %s.", Describe(class)))
	}
	message := new(text)
	describe := func(name, value Value) Value {
		if IsStatic(value) {
			return Tuple(name, "constant", value)
		}
		shown := new(text)
		t.show(shown, value, "")
		message.parts, message.values = append(message.parts, shown.parts...), append(message.values, shown.values...)
		return Tuple(name, map[bool]string{true: "number", false: "text"}[isScalar(value)], int64(len(shown.parts)))
	}
	arguments := slices.Concat(
		mapped(args, func(arg Value) Value { return describe(nil, arg) }),
		mapped(keywords, func(k Keyword) Value { return describe(k.Name, k.Value) }))
	if len(message.values) > MaxRaisedValues {
		panic(t.mistake(diag.Compilation, "An exception can show %d run-time numbers, but this one has %d.",
			MaxRaisedValues, len(message.values)))
	}
	number := t.staticInt(t.python(Builtin("exception"), class, Tuple(arguments...)), "The number of an exception")
	t.b.Assert(ir.Bool(false), ir.Raised, slices.Concat([]ir.Part{{Type: types.I32}}, message.parts),
		slices.Concat([]*ir.Instr{index(number)}, message.values)...)
	return jumped
}

// refuseStub keeps Taichi's error for a kernel that only stands in for an override, as `raise NotImplementedError` does.
func (t *ASTTransformer) refuseStub(body []ast.Stmt) {
	raise, isRaise := body[0].(*ast.Raise)
	if !isRaise || raise.Exc == nil {
		return
	}
	if call, isCall := raise.Exc.(*ast.Call); !isCall || len(call.Args)+len(call.Keywords) == 0 {
		panic(t.mistake(diag.Syntax, "This kernel does nothing but raise, and gives no reason, so there is nothing to compile."))
	}
}
