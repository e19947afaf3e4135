// Package irtest helps tests of the IR and of its analyses: it parses kernels, and computes values by their definition.
package irtest

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/taichi-go/taichi_go/core/ir"
)

// Parse returns the kernel of a text, verified.
func Parse(t testing.TB, text string) *ir.Kernel {
	t.Helper()
	k, err := ir.Parse(text)
	require.NoError(t, err, text)
	require.NoError(t, k.Verify(), text)
	return k
}

// Find returns the instructions in a kernel that have an operation, in the order of its text.
func Find(k *ir.Kernel, op ir.Op) (found []*ir.Instr) {
	k.Walk(func(in *ir.Instr) {
		if in.Op == op {
			found = append(found, in)
		}
	})
	return found
}

// Pick returns one of some choices.
func Pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// Values gives an integer to each slot and index that an expression uses.
type Values map[*ir.Instr]int64

// Of computes a pure integer expression with ir.Fold. It must not divide by zero.
func (values Values) Of(v *ir.Instr) int64 { return int64(values.constant(v).Bits) }

func (values Values) constant(v *ir.Instr) *ir.Instr {
	switch v.Op {
	case ir.Const:
		return v
	case ir.Input, ir.Slot:
		value, given := values[v]
		if !given {
			panic("a slot or an index has no value")
		}
		return ir.Int(v.Type, value)
	}
	var args [3]*ir.Instr
	for k, arg := range v.Args {
		args[k] = values.constant(arg)
	}
	return ir.Fold(&ir.Instr{Op: v.Op, Type: v.Type, Args: args[:len(v.Args)]})
}
