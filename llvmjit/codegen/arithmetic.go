package codegen

import (
	"fmt"
	"strings"

	"github.com/llir/llvm/ir/enum"
	lltypes "github.com/llir/llvm/ir/types"
	"github.com/llir/llvm/ir/value"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

func (f *function) emitPure(in *ir.Instr) lanes {
	args, shape := f.getAll(in.Args), in.Shape
	if shape.Kind != ir.Varying {
		// A linear map of linear values is that map of their first lanes.
		for k := range args {
			args[k].Shape = ir.Shape{}
		}
	}
	result := f.compute(in, args)
	if shape.Kind == ir.Varying {
		result = f.spread(result)
	}
	result.Shape = shape
	return result
}

func (f *function) compute(in *ir.Instr, args []lanes) lanes {
	switch {
	case in.Op == ir.Cast || in.Op == ir.Widen:
		return f.cast(f.align(args...)[0], in.Type)
	case in.Op == ir.BitCast:
		x := f.align(args...)[0]
		if x.t.IsFloat() == in.Type.IsFloat() || in.Type.Bits() == 16 {
			return lanes{x.v, in.Type, x.Shape}
		}
		return lanes{f.block.NewBitCast(x.v, like(x.v, scalarType(in.Type))), in.Type, x.Shape}
	case in.Op == ir.Select:
		return f.pick(args[0], args[1], args[2])
	case in.Op.Class() == ir.Comparison:
		return f.compare(in.Op, args[0], args[1])
	case in.Type.IsFloat():
		return f.floatOp(in.Op, args...)
	}
	return f.intOp(in.Op, args...)
}

// boolUpdates gives the bitwise operation that each update comes to on u1.
var boolUpdates = map[ir.Op]ir.Op{
	ir.Add: ir.Xor, ir.Sub: ir.Xor, ir.Xor: ir.Xor, ir.Mul: ir.And, ir.Min: ir.And, ir.And: ir.And, ir.Max: ir.Or, ir.Or: ir.Or,
}

// apply carries out an operation that the code generator itself needs, such as the update of an atomic.
func (f *function) apply(op ir.Op, x, y lanes) lanes {
	switch {
	case x.t == types.F16:
		return f.cast(f.apply(op, f.cast(x, types.F32), f.cast(y, types.F32)), x.t)
	case x.t.IsFloat():
		return f.floatOp(op, x, y)
	case x.t == types.U1:
		op = boolUpdates[op]
	}
	return f.intOp(op, x, y)
}

func (f *function) pick(condition, yes, no lanes) lanes {
	arms := f.align(yes, no, condition)
	if condition.Kind != ir.Uniform {
		condition = arms[2]
	}
	return arms[0].with(f.block.NewSelect(f.truth(condition), arms[0].v, arms[1].v))
}

var (
	floatPredicates    = map[ir.Op]enum.FPred{ir.Eq: enum.FPredOEQ, ir.Ne: enum.FPredUNE, ir.Lt: enum.FPredOLT, ir.Le: enum.FPredOLE}
	signedPredicates   = map[ir.Op]enum.IPred{ir.Eq: enum.IPredEQ, ir.Ne: enum.IPredNE, ir.Lt: enum.IPredSLT, ir.Le: enum.IPredSLE}
	unsignedPredicates = map[ir.Op]enum.IPred{ir.Eq: enum.IPredEQ, ir.Ne: enum.IPredNE, ir.Lt: enum.IPredULT, ir.Le: enum.IPredULE}
)

func (f *function) compare(op ir.Op, x, y lanes) lanes {
	args := f.align(x, y)
	switch a, b := args[0].v, args[1].v; {
	case x.t.IsFloat():
		return f.fromTruth(f.block.NewFCmp(floatPredicates[op], a, b))
	case x.t.IsSigned():
		return f.fromTruth(f.block.NewICmp(signedPredicates[op], a, b))
	default:
		return f.fromTruth(f.block.NewICmp(unsignedPredicates[op], a, b))
	}
}

func (f *function) intOp(op ir.Op, operands ...lanes) lanes {
	args, b := f.align(operands...), f.block
	x, y := args[0], args[len(args)-1].v
	x.Stride = 0
	sign := map[bool]string{true: "s", false: "u"}[x.t.IsSigned()]
	switch op {
	case ir.Add:
		return x.with(b.NewAdd(x.v, y))
	case ir.Sub:
		return x.with(b.NewSub(x.v, y))
	case ir.Mul:
		return x.with(b.NewMul(x.v, y))
	case ir.And:
		return x.with(b.NewAnd(x.v, y))
	case ir.Or:
		return x.with(b.NewOr(x.v, y))
	case ir.Xor:
		return x.with(b.NewXor(x.v, y))
	case ir.Neg:
		return x.with(b.NewSub(zeroOf(y.Type()), y))
	case ir.Not:
		return x.with(b.NewXor(y, integerOf(y.Type(), -1)))
	case ir.Abs:
		if x.t.IsSigned() {
			return x.with(f.intrinsic("abs", y, zeroOf(lltypes.I1)))
		}
		return x
	case ir.Popcount:
		return x.with(f.intrinsic("ctpop", y))
	case ir.Clz:
		return x.with(f.intrinsic("ctlz", y, zeroOf(lltypes.I1)))
	case ir.Min, ir.Max:
		return x.with(f.intrinsic(sign+op.String(), x.v, y))
	case ir.Shl, ir.Shr:
		count := b.NewAnd(y, integerOf(y.Type(), int64(x.t.Bits()-1)))
		switch {
		case op == ir.Shl:
			return x.with(b.NewShl(x.v, count))
		case x.t.IsSigned():
			return x.with(b.NewAShr(x.v, count))
		}
		return x.with(b.NewLShr(x.v, count))
	case ir.Div, ir.Rem:
		return f.divide(op, x, operands[1])
	}
	panic(fmt.Sprintf("no code for %s on %s", op, x.t))
}

// divide never traps. A zero divisor has been reported already, or belongs to a lane that is off.
func (f *function) divide(op ir.Op, x, y lanes) lanes {
	constant, known := y.v.(literal)
	if known && y.Kind == ir.Uniform && constant.text != "0" && constant.text != "-1" {
		return x.with(f.rawDivide(op, x.t, x.v, f.align(x, y)[1].v))
	}
	troublesome, negates := f.compare(ir.Eq, y, integer(y.t, 0)), integer(types.U1, 0)
	if y.t.IsSigned() {
		negates = f.compare(ir.Eq, y, integer(y.t, -1))
		troublesome = f.intOp(ir.Or, troublesome, negates)
	}
	divisor := f.pick(troublesome, integer(y.t, 1), y)
	var result lanes
	if x.isVector() && x.t.Bits() <= 32 {
		result = f.divideAsDoubles(x, divisor)
		if op == ir.Rem {
			result = f.intOp(ir.Sub, x, f.intOp(ir.Mul, result, divisor))
		}
	} else {
		result = x.with(f.rawDivide(op, x.t, x.v, f.align(x, divisor)[1].v))
	}
	if op == ir.Div && y.t.IsSigned() {
		return f.pick(negates, f.intOp(ir.Neg, x), result)
	}
	return result
}

// divideAsDoubles stands in for the vector instruction that there is not. A quotient of doubles truncates to the exact
// one. So does a product with a reciprocal that is 2^-40 too large: that is more than rounding can take away, and too
// little to reach the next whole number.
func (f *function) divideAsDoubles(x, divisor lanes) lanes {
	wide, by := f.cast(x, types.F64), f.cast(divisor, types.F64)
	if by.isVector() {
		return f.cast(f.floatOp(ir.Div, wide, by), x.t)
	}
	reciprocal := f.floatOp(ir.Div, constantOf(ir.Float(types.F64, 1+0x1p-40)), by)
	return f.cast(f.floatOp(ir.Mul, wide, reciprocal), x.t)
}

func (f *function) rawDivide(op ir.Op, t types.Type, x, y value.Value) value.Value {
	switch {
	case op == ir.Div && t.IsSigned():
		return f.block.NewSDiv(x, y)
	case op == ir.Div:
		return f.block.NewUDiv(x, y)
	case t.IsSigned():
		return f.block.NewSRem(x, y)
	}
	return f.block.NewURem(x, y)
}

var floatIntrinsics = map[ir.Op]string{
	ir.Abs: "fabs", ir.Sqrt: "sqrt", ir.Floor: "floor", ir.Ceil: "ceil", ir.Trunc: "trunc", ir.RoundEven: "nearbyint",
	ir.Fma: "fmuladd", ir.Min: "minnum", ir.Max: "maxnum",
}

// floatOp sets none of LLVM's fast-math flags. A reciprocal would spoil whole quotients and can overflow, the sign of a
// zero decides an angle or an infinity, and what is fused is the passes' choice.
func (f *function) floatOp(op ir.Op, operands ...lanes) lanes {
	args, b := f.align(operands...), f.block
	x, y := args[0], args[len(args)-1].v
	switch {
	case op == ir.Add:
		return x.with(b.NewFAdd(x.v, y))
	case op == ir.Sub:
		return x.with(b.NewFSub(x.v, y))
	case op == ir.Mul:
		return x.with(b.NewFMul(x.v, y))
	case op == ir.Div:
		return x.with(b.NewFDiv(x.v, y))
	case op == ir.Neg:
		return x.with(b.NewFNeg(y))
	case (op == ir.Min || op == ir.Max) && isFinite(operands[0]) && !isFinite(operands[1]):
		return f.floatOp(op, operands[1], operands[0])
	case (op == ir.Min || op == ir.Max) && isFinite(operands[1]):
		// One instruction, and the same as minnum unless the second operand is a NaN.
		predicate := map[ir.Op]enum.FPred{ir.Min: enum.FPredOLT, ir.Max: enum.FPredOGT}[op]
		return x.with(b.NewSelect(b.NewFCmp(predicate, x.v, y), x.v, y))
	case floatIntrinsics[op] != "":
		return x.with(f.intrinsic(floatIntrinsics[op], rawValues(args)...))
	}
	return f.callLibrary(op, args)
}

// isFinite reports whether a float is a constant whose exponent is not all ones.
func isFinite(x lanes) bool {
	constant, known := x.v.(literal)
	return known && strings.HasPrefix(constant.text, "0x") && constant.text[3:5] != "FF"
}

func rawValues(values []lanes) []value.Value {
	raw := make([]value.Value, len(values))
	for k, x := range values {
		raw[k] = x.v
	}
	return raw
}

// callLibrary calls the C library's function for an operation, once for each lane.
func (f *function) callLibrary(op ir.Op, args []lanes) lanes {
	name, t := op.String(), args[0].t
	if op == ir.Rem {
		name = "fmod"
	} else if !op.Transcendental() {
		panic(fmt.Sprintf("no code for %s on %s", op, t))
	}
	if t == types.F32 {
		name += "f"
	}
	if !args[0].isVector() {
		return uniform(t, f.callNamed(name, scalarType(t), rawValues(args)...))
	}
	return f.share(name, false, args, func(f *function, args []lanes) []lanes {
		return []lanes{f.collect(t, integer(types.U1, 1), args, func(operands []lanes) lanes { return f.callLibrary(op, operands) })}
	})[0]
}

// collect runs scalar code for each lane that is on, and returns what it gives as a vector, zero in the others.
// With the type Void it gives nothing.
func (f *function) collect(t types.Type, on lanes, args []lanes, build func([]lanes) lanes) lanes {
	spilled := make([]func(value.Value) lanes, len(args))
	for k, arg := range args {
		spilled[k] = f.spill(arg)
	}
	stored := storedAs(t)
	results := f.scratch(int64(f.width * stored.Size()))
	if t != types.Void {
		f.store(zeroOf(f.vectorType(stored)), results)
	}
	f.eachLane(on, func(lane value.Value) {
		operands := make([]lanes, len(args))
		for k := range operands {
			operands[k] = spilled[k](lane)
		}
		if result := build(operands); t != types.Void {
			f.store(f.cast(result, stored).v, f.element(results, lane, int64(stored.Size())))
		}
	})
	if t == types.Void {
		return lanes{}
	}
	return f.cast(varying(stored, f.load(f.vectorType(stored), results)), t)
}

// across combines the lanes of a value in pairs.
func (f *function) across(op ir.Op, x lanes) lanes {
	x = f.spread(x)
	for half := f.width / 2; half > 0; half /= 2 {
		x = f.apply(op, x, x.with(f.shuffle(x.v, nil, f.width, func(lane int) int { return lane ^ half })))
	}
	return f.lane(x, int32Value(0))
}
