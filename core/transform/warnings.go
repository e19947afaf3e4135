package transform

import (
	"fmt"
	"slices"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

type warning struct {
	file, text string
	line       int
}

// warn warns once for each line, however often it is unrolled or inlined.
func (t *ASTTransformer) warn(category, format string, args ...any) {
	w := warning{t.b.Site.File, fmt.Sprintf(format, args...), t.b.Site.Line}
	if !t.warned[w] {
		t.warned[w] = true
		t.check(t.host.Warn(category, w.text, t.b.Site))
	}
}

// checkStore warns if a scalar may lose something on its way into memory of another type. A literal does so only
// if it changes, and a float literal always rounds.
func (t *ASTTransformer) checkStore(value Value, to types.Type) {
	const advice = "A variable keeps the type of its first value; use ti.cast where this is meant."
	in, isRunTime := value.(*ir.Instr)
	n, isInteger := hostInt(value)
	if isRunTime {
		n, isInteger = in.IntValue()
	}
	switch {
	case to.IsInt() && (isRunTime && in.Type.IsFloat() || isFraction(value)):
		t.warn("", "A float is stored in an %s, which drops its fraction. %s", to, advice)
	case isInteger:
		// Either sign will do, since a mask such as -1 or 0xFF is meant for its bits.
		if to.IsInt() && to != types.U1 && to.Bits() < 64 && (n >= 1<<to.Bits() || n < -1<<(to.Bits()-1)) {
			t.warn("", "The integer %d is stored in an %s, which cannot hold it.", n, to)
		}
	case isRunTime && in.Type != types.U1 && types.Promote(in.Type, to) != to:
		t.warn("", "An %s is stored in an %s, which may lose precision. %s", in.Type, to, advice)
	}
}

func isFraction(v Value) bool {
	f, isFloat := plain(v).(float64)
	return isFloat && f != float64(int64(f))
}

// checkIndexWidth warns of an index into a field that may wrap around into range, unless all integers are that wide.
func (t *ASTTransformer) checkIndexWidth(key Value) {
	if !isRunTime(key) || t.options.DefaultInt.Bits() == 64 {
		return
	}
	if p, isPlace := key.(*place); isPlace && t.holdsIndices[p.location().Payload()] {
		return
	}
	if in, isInstr := key.(*ir.Instr); isInstr && t.isMeantAsIndex(in, 4) {
		return
	}
	if from := t.elementType(key); from.Bits() == 64 {
		t.warn("", "An index is an i32, so this %s loses its high bits. Use ti.cast where this is meant.", from)
	}
}

// isMeantAsIndex reports whether a value is computed from the index of a loop or the entry of a table.
func (t *ASTTransformer) isMeantAsIndex(in *ir.Instr, depth int) bool {
	return in.Op == ir.Load && t.holdsIndices[in.Aux] && in.Type.Bits() == 64 || in.Op.Pure() && depth > 0 &&
		slices.ContainsFunc(in.Args, func(arg *ir.Instr) bool { return t.isMeantAsIndex(arg, depth-1) })
}

func (t *ASTTransformer) checkDivisor(divisor Value) {
	if n, isInt := hostInt(divisor); isInt && n == 0 || plain(divisor) == 0.0 {
		t.warn("", "This divides by zero.")
	}
}

func init() {
	// Python calls this for a function such as random.random, whose result differs from call to call.
	define("proxy.frozen_call", "name", func(t *ASTTransformer, a []Value) Value {
		if t.frame.static == 0 {
			t.warn("SyntaxWarning", "%v runs once, while the kernel is compiled, so every launch and iteration sees "+
				"one result. Use ti.random or an argument, or ti.static where this is meant.", a[0])
		}
		return nil
	})
}
