package index

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/ir/irtest"
	"github.com/taichi-go/taichi_go/core/types"
)

// awkward holds small numbers, and those at which something wraps.
var awkward = []int64{0, 1, -1, 2, 3, 4, 7, 8, -5, 15, 31, 32, 100, 127, 255, 1 << 16, 1 << 30, math.MaxInt32, math.MinInt32}

// expressions makes random integer expressions of two arguments.
type expressions struct {
	ir.Builder
	kernel *ir.Kernel
	random *rand.Rand
	x, y   *ir.Instr
}

func newExpressions(seed uint64, t types.Type) *expressions {
	k := ir.NewKernel("random", ir.Options{})
	return &expressions{ir.Builder{Block: k.Body}, k, rand.New(rand.NewPCG(seed, 0)), k.AddScalar("x", t).Value(), k.AddScalar("y", t).Value()}
}

func (e *expressions) constant() *ir.Instr {
	return ir.Int(e.x.Type, irtest.Pick(e.random, awkward...))
}

func (e *expressions) condition(depth int) *ir.Instr {
	switch e.random.IntN(8) {
	case 0:
		return e.Op(ir.Not, e.condition(depth))
	case 1:
		return e.Op(irtest.Pick(e.random, ir.And, ir.Or), e.condition(depth), e.condition(depth))
	}
	return e.Op(irtest.Pick(e.random, ir.Eq, ir.Ne, ir.Lt, ir.Le), e.value(depth), e.value(0))
}

func (e *expressions) divisor(depth int) *ir.Instr {
	divisor := e.value(depth)
	if divisor.Op != ir.Const || divisor.Is(0) {
		return e.OpInt(ir.Or, divisor, 1)
	}
	return divisor
}

func (e *expressions) value(depth int) *ir.Instr {
	if depth <= 0 {
		return irtest.Pick(e.random, e.x, e.y, e.constant())
	}
	x := e.value(depth - 1)
	switch e.random.IntN(12) {
	case 0:
		return e.Op(irtest.Pick(e.random, ir.Neg, ir.Not, ir.Abs), x)
	case 1:
		return e.Op(ir.Select, e.condition(depth-1), x, e.value(depth-1))
	case 2:
		return e.Cast(e.Cast(x, irtest.Pick(e.random, types.U1, types.I8, types.U16, types.U32, types.I64)), x.Type)
	case 3, 4:
		return e.Op(irtest.Pick(e.random, ir.FloorDiv, ir.Mod, ir.Div, ir.Rem), x, e.divisor(depth-2))
	case 5:
		// An index that is taken apart and put together again, rightly or not.
		n := e.divisor(0)
		quotient, remainder := irtest.Pick(e.random, ir.FloorDiv, ir.Div), irtest.Pick(e.random, ir.Mod, ir.Rem)
		return e.Op(ir.Add, e.Op(ir.Mul, e.Op(quotient, x, n), n), e.Op(remainder, x, n))
	case 6, 7:
		return e.Op(irtest.Pick(e.random, ir.Min, ir.Max, ir.And, ir.Or, ir.Xor, ir.Shl, ir.Shr), x, e.value(depth-2))
	}
	return e.Op(irtest.Pick(e.random, ir.Add, ir.Sub, ir.Mul), x, e.value(e.random.IntN(depth)))
}

func (e *expressions) arguments() irtest.Values {
	near := func() int64 { return irtest.Pick(e.random, awkward...) + e.random.Int64N(3) - 1 }
	return irtest.Values{e.x: near(), e.y: near()}
}

func valueOf(form Form, values irtest.Values) int64 {
	return form.Map(func(atom *ir.Instr) Form { return Number(values.Of(atom)) }).Constant
}

func TestAFormEqualsItsValueModuloTheWord(t *testing.T) {
	for seed := range uint64(3000) {
		e := newExpressions(seed, types.I32)
		v := e.value(4)
		form := Of(v)
		built := form.Build(&e.Builder)
		for range 8 {
			values := e.arguments()
			if want := values.Of(v); want != int64(int32(valueOf(form, values))) || want != values.Of(built) {
				t.Fatalf("seed %d: x=%d y=%d\n%s", seed, values[e.x], values[e.y], e.kernel)
			}
		}
	}
}

func TestAResidueHasTheRemainderOfItsDividend(t *testing.T) {
	for seed := range uint64(3000) {
		e := newExpressions(seed, types.I32)
		modulus := irtest.Pick[int64](e.random, 2, 2, 4, 16)
		remainder := e.OpInt(ir.And, e.Op(ir.Add, e.value(3), e.x), modulus-1)
		division, divides := DivisionOf(remainder)
		require.True(t, divides)
		residue, survives := division.Residue()
		require.True(t, survives)
		for range 8 {
			values := e.arguments()
			require.Equal(t, values.Of(remainder), valueOf(residue, values)&(modulus-1), "seed %d", seed)
		}
	}
}

func TestSpellingsOfOneIndexHaveOneForm(t *testing.T) {
	e := newExpressions(0, types.I32)
	k, n, op, by := e.x, e.y, e.Op, e.OpInt
	for name, twins := range map[string][2]*ir.Instr{
		"shift":          {by(ir.Shl, k, 3), op(ir.Mul, ir.I32(8), k)},
		"complement":     {op(ir.Not, k), op(ir.Sub, ir.I32(-1), k)},
		"product":        {op(ir.Mul, by(ir.Add, k, 1), n), op(ir.Add, n, op(ir.Mul, n, k))},
		"shift and mask": {op(ir.Add, by(ir.Mul, by(ir.Shr, k, 8), 256), by(ir.And, k, 255)), k},
		"rows of n":      {op(ir.Add, op(ir.Mod, k, n), op(ir.Mul, n, op(ir.FloorDiv, k, n))), k},
		"three digits": {op(ir.Add, by(ir.Mul, by(ir.FloorDiv, k, 15), 15),
			op(ir.Add, by(ir.Mul, by(ir.Mod, by(ir.FloorDiv, k, 5), 3), 5), by(ir.Mod, k, 5))), k},
	} {
		assert.True(t, Of(twins[0]).Equals(Of(twins[1])), name)
	}
	mixed := op(ir.Add, by(ir.Mul, by(ir.Div, k, 5), 5), by(ir.Mod, k, 5))
	assert.False(t, Of(mixed).Equals(Of(k)), "a truncated quotient does not complete a floored remainder")
}
