package index

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/ir/irtest"
	"github.com/taichi-go/taichi_go/core/types"
)

func TestAnIntervalHoldsEveryValueThatTheConditionsAllow(t *testing.T) {
	for seed := range uint64(4000) {
		e := newExpressions(seed, []types.Type{types.I32, types.I32, types.U32, types.I8, types.U16}[seed%5])
		conditions := []*ir.Instr{e.condition(1), e.condition(0), e.condition(0)}
		e.value(3)
		for range 6 {
			values, facts := e.arguments(), NewFacts()
			for _, condition := range conditions {
				facts = facts.Assuming(RelationsOf(condition, values.Of(condition) != 0)...)
			}
			for at, v := range e.Block.Instrs {
				if value, limits := values.Of(v), facts.Of(v); value < limits.Lo || value > limits.Hi {
					t.Fatalf("seed %d: %%%d is %d, outside %v, for x=%d y=%d\n%s", seed, at+1, value, limits, values[e.x], values[e.y], e.kernel)
				}
			}
		}
	}
}

func TestLoopsAndConditionsNarrowAnIndex(t *testing.T) {
	k := irtest.Parse(t, `
		kernel k source []
		scalar n i32
		array a i32 1 ()
		body {
			%loop = for [] 0, 64 {(%i: i32)
				store @a %i, 0, 0
				%first: u1 = eq %i, 0
				if %first {
					continue %loop
				}
				%before: i32 = sub %i, 1
				store @a %before, 0, 0
				%next: i32 = add %i, 1
				%inside: u1 = lt %next, 32
				if %inside {
					store @a %i, 0, 0
				} {
					store @a %i, 0, 0
				}
			}
			%wrapped: i32 = mod $n, 10
			store @a %wrapped, 0, 0
			%low: i32 = max $n, 2
			%high: u1 = lt 9, %low
			%clamped: i32 = select %high, 9, %low
			store @a %clamped, 0, 0
		}`)
	var got []Interval
	NewFacts().Walk(k.Body, func(in *ir.Instr, facts *Facts) {
		if in.Op == ir.Store {
			got = append(got, facts.Of(in.Args[0]))
		}
	})
	assert.Equal(t, []Interval{{0, 63}, {0, 62}, {1, 30}, {31, 63}, {0, 9}, {2, 9}}, got)
}
