package transform

import (
	"slices"

	"github.com/go-python/gpython/ast"

	"github.com/taichi-go/taichi_go/core/diag"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
	"github.com/taichi-go/taichi_go/pyfront"
)

// operator is a binary operator.
type operator struct {
	name    Builtin // as in Python's operator module
	symbol  string
	op      ir.Op
	swapped bool // the IR has no > or >=
	atomic  bool // as an augmented assignment
}

var (
	add      = &operator{name: "add", symbol: "+", op: ir.Add, atomic: true}
	subtract = &operator{name: "sub", symbol: "-", op: ir.Sub, atomic: true}
	multiply = &operator{name: "mul", symbol: "*", op: ir.Mul}
	divide   = &operator{name: "truediv", symbol: "/", op: ir.Div}
	modulo   = &operator{name: "mod", symbol: "%", op: ir.Mod}
	power    = &operator{name: "pow", symbol: "**", op: ir.Pow}
	bitAnd   = &operator{name: "and_", symbol: "&", op: ir.And, atomic: true}
	bitOr    = &operator{name: "or_", symbol: "|", op: ir.Or, atomic: true}
	matMul   = &operator{name: "matmul", symbol: "@"}
	minimum  = &operator{name: "ti.min", symbol: "min", op: ir.Min}
	maximum  = &operator{name: "ti.max", symbol: "max", op: ir.Max}
	notEqual = &operator{name: "ne", symbol: "!=", op: ir.Ne}

	binaryOperators = map[ast.OperatorNumber]*operator{
		ast.Add: add, ast.Sub: subtract, ast.Mult: multiply, ast.Div: divide, ast.Modulo: modulo, ast.Pow: power,
		ast.BitAnd: bitAnd, ast.BitOr: bitOr, pyfront.MatMult: matMul,
		ast.FloorDiv: {name: "floordiv", symbol: "//", op: ir.FloorDiv},
		ast.LShift:   {name: "lshift", symbol: "<<", op: ir.Shl},
		ast.RShift:   {name: "rshift", symbol: ">>", op: ir.Shr},
		ast.BitXor:   {name: "xor", symbol: "^", op: ir.Xor, atomic: true},
	}
	comparisons = map[ast.CmpOp]*operator{
		ast.Eq: {name: "eq", symbol: "==", op: ir.Eq}, ast.NotEq: notEqual,
		ast.Lt: {name: "lt", symbol: "<", op: ir.Lt}, ast.Gt: {name: "gt", symbol: ">", op: ir.Lt, swapped: true},
		ast.LtE: {name: "le", symbol: "<=", op: ir.Le}, ast.GtE: {name: "ge", symbol: ">=", op: ir.Le, swapped: true},
	}
)

func (t *ASTTransformer) buildBinOp(n *ast.BinOp) Value {
	return t.binary(binaryOperators[n.Op], t.buildValue(n.Left), t.buildValue(n.Right))
}

// binary applies an operator: by Python's rules if neither operand is a run-time value, else by the kernel's.
func (t *ASTTransformer) binary(o *operator, a, b Value) Value {
	a, b = t.load(a), t.load(b)
	if format, isString := a.(string); isString && o == modulo && !IsStatic(b) {
		return t.percentFormat(format, b)
	}
	switch {
	case isArray(a) || isArray(b):
		return t.arrayBinary(o, a, b)
	case !isRunTime(a) && !isRunTime(b) && shapeOf(a) == nil && shapeOf(b) == nil:
		return t.staticBinary(o, a, b)
	case !isOperand(a) || !isOperand(b):
		return t.foreignBinary(o, a, b)
	case o == matMul:
		return t.matrixProduct(a, b)
	case o == divide:
		t.checkDivisor(b)
	}
	return t.elementwise(func(x []Value) Value {
		if isHostNumber(x[0]) && isHostNumber(x[1]) {
			return t.staticBinary(o, x[0], x[1])
		}
		return t.scalarBinary(o, t.scalar(x[0]), t.scalar(x[1]))
	}, a, b)
}

func isOperand(v Value) bool { return isNumeric(v) || isSequence(v) }

// foreignBinary lets an object of the user's own class combine itself with a run-time value.
func (t *ASTTransformer) foreignBinary(o *operator, a, b Value) Value {
	for side, operand := range []Value{a, b} {
		if kindOf(operand) == Opaque {
			if result := t.items(t.python(Builtin("overload"), string(o.name), int64(side), a, b)); len(result) > 0 {
				return result[0]
			}
		}
	}
	hint := ""
	if kindOf(a) == Field || kindOf(b) == Field {
		hint = " Index the field to get a value: x[i], or x[None] if it has no axes."
	}
	panic(t.mistake(diag.Type, "Cannot apply %s to %s and %s.%s", o.symbol, Describe(a), Describe(b), hint))
}

// elementwise applies f to scalars, or to each position of matrices of one shape, among which scalars are repeated.
// If any operand is a run-time value, f sees only run-time scalars.
func (t *ASTTransformer) elementwise(f func(scalars []Value) Value, operands ...Value) Value {
	if slices.ContainsFunc(operands, isArithmetic) {
		return t.mapArrays(f, operands...)
	}
	var shape []int
	static := allStatic(operands...)
	operands = slices.Clone(operands)
	for k, operand := range operands {
		if !static {
			operand = t.runTime(operand)
		} else if isSequence(operand) {
			operand = t.nested(operand)
		}
		if own := shapeOf(operand); own != nil {
			if shape != nil && !slices.Equal(shape, own) {
				panic(t.mistake(diag.Type, "The shapes differ: %s and %s cannot be combined element by element.",
					describeShape(shape), describeShape(own)))
			}
			shape = own
		}
		operands[k] = operand
	}
	if shape == nil {
		return f(operands)
	}
	result := &Matrix{Shape: shape, Elements: make([]Value, t.elementCount(shape))}
	scalars := slices.Clone(operands)
	for position := range result.Elements {
		for k, operand := range operands {
			if matrix, isMatrix := operand.(*Matrix); isMatrix {
				scalars[k] = matrix.Elements[position]
			}
		}
		result.Elements[position] = f(scalars)
	}
	return result
}

// pairwise is elementwise for a function of two run-time scalars.
func (t *ASTTransformer) pairwise(a, b Value, f func(x, y *ir.Instr) *ir.Instr) Value {
	return t.elementwise(func(x []Value) Value { return f(t.scalar(x[0]), t.scalar(x[1])) }, a, b)
}

func (t *ASTTransformer) promoted(op ir.Op, x, y *ir.Instr) *ir.Instr {
	common := types.Promote(x.Type, y.Type)
	return t.b.Op(op, t.b.Cast(x, common), t.b.Cast(y, common))
}

func (t *ASTTransformer) asFloat(x *ir.Instr) *ir.Instr {
	if x.Type.IsFloat() {
		return x
	}
	return t.b.Cast(x, t.options.DefaultFloat)
}

func (t *ASTTransformer) scalarBinary(o *operator, x, y *ir.Instr) *ir.Instr {
	if o.swapped {
		x, y = y, x
	}
	switch o.op {
	case ir.Div:
		x, y = t.asFloat(x), t.asFloat(y)
	case ir.Pow:
		if y.Type.IsInt() {
			return t.integerPower(x, y)
		}
	case ir.And, ir.Or, ir.Xor:
		t.requireIntegers(o.symbol, x, y)
	case ir.Shl, ir.Shr:
		t.requireIntegers(o.symbol, x, y)
		y = t.b.Cast(y, x.Type)
	}
	return t.promoted(o.op, x, y)
}

func (t *ASTTransformer) requireIntegers(symbol string, operands ...*ir.Instr) {
	for _, operand := range operands {
		if !operand.Type.IsInt() {
			panic(t.mistake(diag.Type, "%s takes only integers, but it was given an %s.", symbol, operand.Type))
		}
	}
}

func (t *ASTTransformer) integerPower(base, exponent *ir.Instr) *ir.Instr {
	n, isConstant := exponent.IntValue()
	if isConstant && n < 0 && exponent.Type.IsSigned() && base.Type.IsInt() && t.options.CheckPowers {
		panic(t.mistake(diag.Type, "An integer cannot be raised to a negative power. Make the base a float."))
	}
	return t.b.Op(ir.PowInt, base, exponent)
}

func (t *ASTTransformer) buildUnaryOp(n *ast.UnaryOp) Value {
	return t.unary(n.Op, t.buildValue(n.Operand))
}

var unaryNames = map[ast.UnaryOpNumber]Builtin{ast.UAdd: "pos", ast.USub: "neg", ast.Invert: "invert", ast.Not: "not_"}

func (t *ASTTransformer) unary(op ast.UnaryOpNumber, v Value) Value {
	if isArithmetic(v) && op != ast.Not {
		return t.each(v, func(element Value) Value { return t.unary(op, element) })
	}
	switch v := t.load(v).(type) {
	case *Matrix:
		return v.with(func(element Value) Value { return t.unary(op, element) })
	case *ir.Instr:
		switch op {
		case ast.USub:
			return t.b.Op(ir.Neg, v)
		case ast.Invert:
			t.requireIntegers("~", v)
			return t.b.Op(ir.Not, v)
		case ast.Not:
			return t.b.Op(ir.Not, t.condition(v))
		}
		return v
	case *Struct, *array, *choice, *iterator, *cellList:
		panic(t.mistake(diag.Type, "This operator does not apply to %s.", Describe(v)))
	}
	if op == ast.Not {
		return !t.truth(v)
	}
	if negated, ok := negate(v); ok && op == ast.USub {
		return negated
	}
	return t.python(unaryNames[op], v)
}

// buildCompare evaluates each operand once, and all of them.
func (t *ASTTransformer) buildCompare(n *ast.Compare) Value {
	var result Value
	left := t.buildValue(n.Left)
	for k, op := range n.Ops {
		right := t.buildValue(n.Comparators[k])
		holds := t.compare(op, left, right)
		if k == 0 {
			result = holds
		} else {
			result = t.binary(bitAnd, result, holds)
		}
		left = right
	}
	return result
}

func (t *ASTTransformer) compare(op ast.CmpOp, left, right Value) Value {
	if o := comparisons[op]; o != nil {
		return t.binary(o, left, right)
	}
	membership := op == ast.In || op == ast.NotIn
	if t.frame.static == 0 {
		symbol := map[bool]string{true: "in", false: "is"}[membership]
		panic(t.mistake(diag.Syntax, "`%s` is decided while compiling, so it works only inside ti.static(...).", symbol))
	}
	var holds bool
	switch {
	case membership:
		t.requireStatic(left)
		if dict, isDict := right.(*Dict); isDict {
			_, holds = dict.find(left)
		} else {
			holds = t.truth(t.python(Builtin("contains"), right, left))
		}
	default:
		holds = identity(left) == identity(right)
	}
	return holds == (op == ast.In || op == ast.Is)
}

func identity(v Value) Value {
	switch v := v.(type) {
	case *Matrix:
		if v.Origin != nil {
			return v.Origin
		}
	case *Struct:
		if v.Origin != nil {
			return v.Origin
		}
	case *Object:
		if v.Kind == HeldArray {
			return [2]any{HeldArray, v.Detail}
		}
	}
	return v
}
