package transform

import (
	"math"
	"slices"

	"github.com/taichi-go/taichi_go/core/diag"
	"github.com/taichi-go/taichi_go/core/ir"
)

// staticBinary applies an operator by Python's rules. The cases that unrolled loops meet most are done here, and
// everything else, errors included, by Python.
func (t *ASTTransformer) staticBinary(o *operator, a, b Value) Value {
	if result, ok := fold(o, a, b); ok {
		return result
	}
	if o == multiply {
		if _, isList := b.(*List); isList {
			a, b = b, a
		}
	}
	if list, isList := a.(*List); isList {
		if other, ok := b.(*List); ok && o == add && list.IsTuple == other.IsTuple {
			t.checkLength(float64(len(list.Items) + len(other.Items)))
			return t.newList(slices.Concat(list.Items, other.Items), list.IsTuple)
		}
		if times, ok := hostInt(b); ok && o == multiply {
			times = min(max(times, 0), MaxUnrolled+1)
			t.checkLength(float64(len(list.Items)) * float64(times))
			return t.newList(slices.Repeat(list.Items, int(times)), list.IsTuple)
		}
	}
	for _, operand := range []Value{a, b} {
		switch operand.(type) {
		case *text, *choice, *iterator, *cellList, *Bound, *Range, *NDRange, *Grouped:
			if !IsStatic(operand) {
				return t.concatenate(o, a, b)
			}
		}
	}
	return t.noteFresh(t.python(o.name, a, b), a, b)
}

// concatenate joins strings that show run-time values. No other operator applies to what only Go can hold.
func (t *ASTTransformer) concatenate(o *operator, a, b Value) Value {
	if o != add || !isText(a) || !isText(b) {
		panic(t.mistake(diag.Type, "Cannot apply %s to %s and %s.", o.symbol, Describe(a), Describe(b)))
	}
	joined := new(text)
	t.show(joined, a, "")
	t.show(joined, b, "")
	return joined
}

// Integers below this size are exact as floats, and their sums cannot overflow.
const exactLimit = 1 << 53

func isSmall(n int64) bool { return -exactLimit < n && n < exactLimit }

// fold computes an operator on plain ints and floats, where the result is sure to be Python's.
func fold(o *operator, a, b Value) (Value, bool) {
	if o.swapped {
		a, b = b, a
	}
	m, aIsInt := a.(int64)
	n, bIsInt := b.(int64)
	if !isSmall(m) || !isSmall(n) {
		return nil, false
	}
	if aIsInt && bIsInt && o.op != ir.Div {
		return foldInts(o.op, m, n)
	}
	x, aIsFloat := a.(float64)
	y, bIsFloat := b.(float64)
	if aIsInt {
		x = float64(m)
	}
	if bIsInt {
		y = float64(n)
	}
	if !aIsInt && !aIsFloat || !bIsInt && !bIsFloat {
		return nil, false
	}
	switch o.op {
	case ir.Mul:
		return x * y, true
	case ir.Div:
		return x / y, y != 0
	}
	return foldCommon(o.op, x, y)
}

func foldInts(op ir.Op, m, n int64) (Value, bool) {
	switch op {
	case ir.Mul:
		return m * n, math.Abs(float64(m)*float64(n)) < exactLimit
	case ir.FloorDiv, ir.Mod:
		if n == 0 {
			return nil, false
		}
		quotient, remainder := m/n, m%n
		if remainder != 0 && (remainder < 0) != (n < 0) {
			quotient, remainder = quotient-1, remainder+n
		}
		if op == ir.Mod {
			return remainder, true
		}
		return quotient, true
	case ir.And:
		return m & n, true
	case ir.Or:
		return m | n, true
	case ir.Xor:
		return m ^ n, true
	case ir.Shl:
		if n >= 0 && n < 53 {
			return foldInts(ir.Mul, m, 1<<n)
		}
	case ir.Shr:
		if n >= 0 {
			return m >> n, true
		}
	}
	return foldCommon(op, m, n)
}

func foldCommon[N int64 | float64](op ir.Op, x, y N) (Value, bool) {
	switch op {
	case ir.Add:
		return x + y, true
	case ir.Sub:
		return x - y, true
	case ir.Eq:
		return x == y, true
	case ir.Ne:
		return x != y, true
	case ir.Lt:
		return x < y, true
	case ir.Le:
		return x <= y, true
	case ir.Min:
		return min(x, y), !math.IsNaN(float64(x + y))
	case ir.Max:
		return max(x, y), !math.IsNaN(float64(x + y))
	}
	return nil, false
}

func negate(v Value) (Value, bool) {
	switch v := v.(type) {
	case int64:
		return -v, isSmall(v)
	case float64:
		return -v, true
	}
	return nil, false
}
