// Package source holds the passes that fix what a kernel means, while its code is still what the user wrote: what can
// fail, what is drawn at random, and which derivative is wanted. Each takes and leaves the stage Source.
package source

import (
	"fmt"
	"slices"

	"github.com/taichi-go/taichi_go/core/diag"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// InsertChecks makes explicit all that can fail: a zero divisor and a negative power always, and in debug mode
// overflow and an index out of range. It also clamps the indices of arrays that ask for it, and refuses a reference to
// part of a word.
func InsertChecks(k *ir.Kernel) (err error) {
	k.Rewrite(func(r *ir.Rewriter, in *ir.Instr) *ir.Instr {
		b := &r.Builder
		switch in.Op {
		case ir.Div, ir.Rem, ir.FloorDiv, ir.Mod:
			if divisor := in.Args[1]; in.Type.IsInt() {
				b.Assert(b.OpInt(ir.Ne, divisor, 0), ir.ZeroDivision, ir.Words("integer division or modulo by zero"))
			}
		case ir.PowInt:
			if exponent := in.Args[1]; in.Type.IsInt() && exponent.Type.IsSigned() {
				checkExponent(b, exponent, k.Options.Debug)
			}
		case ir.Add, ir.Sub, ir.Mul, ir.Shl:
			if k.Options.Debug && in.Type.IsInt() && in.Type != types.U1 {
				return reportOverflow(b, in)
			}
		case ir.Load, ir.Store, ir.Atomic, ir.Address:
			if in.Op == ir.Address && in.QuantisedComponent() != nil {
				err = diag.At(in.Site, "an element of a quantised field has no address, and cannot be passed by reference")
			}
			if in.Buffer() != nil && in.Buffer().Clamp {
				clampIndices(b, in)
			}
			if k.Options.CheckBounds {
				checkBounds(b, in.Place())
			}
		}
		return r.Keep(in)
	})
	return err
}

func checkExponent(b *ir.Builder, exponent *ir.Instr, debug bool) {
	const problem = "an integer cannot be raised to a negative power"
	if holds := b.Op(ir.Le, ir.Int(exponent.Type, 0), exponent); debug {
		b.Assert(holds, ir.Assertion, ir.Words(problem))
	} else {
		b.Warn(holds, problem+", so the exponent's sign is ignored: make the base a float")
	}
}

func clampIndices(b *ir.Builder, in *ir.Instr) {
	_, extents := in.Place().Bounds()
	for axis, extent := range extents {
		in.Args[axis] = b.OpInt(ir.Max, b.Op(ir.Min, in.Args[axis], b.OpInt(ir.Sub, extent, 1)), 0)
	}
}

func checkBounds(b *ir.Builder, p ir.Place) {
	if len(p.Index) == 0 {
		return
	}
	entry, entries := p.Index[len(p.Index)-1], 0
	if p.Var != nil {
		entries = p.Var.Len
	} else {
		entries = len(p.Buffer.Components)
		checkAxes(b, p)
	}
	b.Assert(b.Below(entry, ir.Int(types.I32, int64(entries))), ir.Assertion, []ir.Part{
		{Text: "entry "}, {Type: types.I32}, {Text: fmt.Sprintf(" is out of bounds for a vector or matrix of %d", entries)},
	}, entry)
}

func checkAxes(b *ir.Builder, p ir.Place) {
	origins, extents := p.Bounds()
	origins, extents = origins[:p.Buffer.Rank], extents[:p.Buffer.Rank]
	inside := ir.Bool(true)
	var holes []ir.Part
	for axis, extent := range extents {
		inside = b.Op(ir.And, inside, b.Below(b.OpInt(ir.Sub, p.Index[axis], origins[axis]), extent))
		if axis > 0 {
			holes = append(holes, ir.Part{Text: ", "})
		}
		holes = append(holes, ir.Part{Type: types.I32})
	}
	ending := ")"
	if slices.ContainsFunc(origins, func(origin int64) bool { return origin != 0 }) {
		ending = fmt.Sprintf(") with the offset %v", origins)
	}
	parts := slices.Concat(ir.Words("index ["), holes, ir.Words("] is out of bounds for "+p.Buffer.Title()+", of the shape ("), holes, ir.Words(ending))
	b.Assert(inside, ir.Assertion, parts, slices.Concat(p.Index[:len(extents)], extents)...)
}

var operationNames = map[ir.Op]string{ir.Add: "Addition", ir.Sub: "Subtraction", ir.Mul: "Multiplication", ir.Shl: "Shift left"}

func reportOverflow(b *ir.Builder, in *ir.Instr) *ir.Instr {
	x, y, result := in.Args[0], in.Args[1], b.Emit(in)
	var overflowed *ir.Instr
	switch in.Op {
	case ir.Shl:
		lost := b.Op(ir.Ne, b.Op(ir.Shr, result, y), x)
		overflowed = b.Op(ir.Or, lost, b.Op(ir.Not, b.Below(y, ir.Int(y.Type, int64(y.Type.Bits())))))
	case ir.Mul:
		overflowed = b.Op(ir.And, b.OpInt(ir.Ne, y, 0), b.Op(ir.Ne, b.Op(ir.Div, result, y), x))
		if in.Type.IsSigned() {
			// The least integer times -1 wraps to itself, and so does the division that should expose it.
			least := b.OpInt(ir.Eq, x, -1<<(in.Type.Bits()-1))
			overflowed = b.Op(ir.Or, overflowed, b.Op(ir.And, least, b.OpInt(ir.Eq, y, -1)))
		}
	case ir.Add:
		overflowed = b.Op(ir.Ne, b.Op(ir.Lt, result, x), b.OpInt(ir.Lt, y, 0))
	default:
		overflowed = b.Op(ir.Ne, b.Op(ir.Lt, x, result), b.OpInt(ir.Lt, y, 0))
	}
	b.If(overflowed, func() {
		message := &ir.Message{Kind: ir.Overflow, Parts: ir.Words(operationNames[in.Op] + " overflow detected in ")}
		b.Emit(&ir.Instr{Op: ir.Print, Aux: message})
	}, nil)
	return result
}
