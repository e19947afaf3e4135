package passes

import (
	"fmt"
	"slices"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// insertChecks makes explicit all that can fail: a zero divisor always, and in debug mode overflow, a negative
// power and an index out of range. It also clamps the indices of arrays that ask for it.
func insertChecks(u *unit) {
	u.Rewrite(func(r *ir.Rewriter, in *ir.Instr) *ir.Instr {
		b := &r.Builder
		switch in.Op {
		case ir.Div, ir.Rem, ir.FloorDiv, ir.Mod:
			if divisor := in.Args[1]; in.Type.IsInt() {
				b.Assert(b.OpInt(ir.Ne, divisor, 0), ir.ZeroDivision, text("integer division or modulo by zero"))
			}
		case ir.PowInt:
			if exponent := in.Args[1]; u.Options.Debug && in.Type.IsInt() && exponent.Type.IsSigned() {
				b.Assert(b.Op(ir.Le, ir.Int(exponent.Type, 0), exponent), ir.Assertion,
					text("an integer cannot be raised to a negative power"))
			}
		case ir.Add, ir.Sub, ir.Mul, ir.Shl:
			if u.Options.Debug && in.Type.IsInt() && in.Type != types.U1 {
				return reportOverflow(b, in)
			}
		case ir.Load, ir.Store, ir.Atomic, ir.Address:
			if in.Buffer != nil && in.Buffer.Clamp {
				clampIndices(b, in)
			}
			if u.Options.CheckBounds {
				checkBounds(b, in.Place())
			}
		}
		return r.Keep(in)
	})
}

func text(words string) []ir.Part { return []ir.Part{{Text: words}} }

// axisBounds returns the least index and the extent on each axis of a place's buffer.
func axisBounds(p ir.Place) (origins []int64, extents []*ir.Instr) {
	component := p.Components()[0]
	for axis := range p.Buffer.Rank {
		origins = append(origins, component.Origin(axis))
		if component.Layout == nil {
			extents = append(extents, component.Storage.Extent(axis))
		} else {
			extents = append(extents, ir.Int(types.I32, component.Layout.Shape()[axis]))
		}
	}
	return origins, extents
}

func clampIndices(b *ir.Builder, in *ir.Instr) {
	_, extents := axisBounds(in.Place())
	clamp := func(index, extent *ir.Instr) *ir.Instr {
		return b.OpInt(ir.Max, b.Op(ir.Min, index, b.OpInt(ir.Sub, extent, 1)), 0)
	}
	for axis, extent := range extents {
		in.Args[axis] = clamp(in.Args[axis], extent)
	}
	rank := in.Buffer.Rank
	in.Args[rank] = clamp(in.Args[rank], ir.Int(types.I32, int64(len(in.Buffer.Components))))
}

func below(b *ir.Builder, x, limit *ir.Instr) *ir.Instr {
	return b.Op(ir.Lt, b.Cast(x, x.Type.Unsigned()), b.Cast(limit, x.Type.Unsigned()))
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
	b.Assert(below(b, entry, ir.Int(types.I32, int64(entries))), ir.Assertion, []ir.Part{
		{Text: "entry "}, {Type: types.I32}, {Text: fmt.Sprintf(" is out of bounds for a vector or matrix of %d", entries)},
	}, entry)
}

func checkAxes(b *ir.Builder, p ir.Place) {
	origins, extents := axisBounds(p)
	inside := ir.Bool(true)
	var holes []ir.Part
	for axis, extent := range extents {
		inside = b.Op(ir.And, inside, below(b, b.OpInt(ir.Sub, p.Index[axis], origins[axis]), extent))
		if axis > 0 {
			holes = append(holes, ir.Part{Text: ", "})
		}
		holes = append(holes, ir.Part{Type: types.I32})
	}
	ending := ")"
	if slices.ContainsFunc(origins, func(origin int64) bool { return origin != 0 }) {
		ending = fmt.Sprintf(") with the offset %v", origins)
	}
	parts := slices.Concat(text("index ["), holes, text("] is out of bounds for the shape ("), holes, text(ending))
	b.Assert(inside, ir.Assertion, parts, slices.Concat(p.Index[:len(extents)], extents)...)
}

var operationNames = map[ir.Op]string{ir.Add: "Addition", ir.Sub: "Subtraction", ir.Mul: "Multiplication", ir.Shl: "Shift left"}

func reportOverflow(b *ir.Builder, in *ir.Instr) *ir.Instr {
	x, y, result := in.Args[0], in.Args[1], b.Emit(in)
	var overflowed *ir.Instr
	switch in.Op {
	case ir.Shl:
		lost := b.Op(ir.Ne, b.Op(ir.Shr, result, y), x)
		overflowed = b.Op(ir.Or, lost, b.Op(ir.Not, below(b, y, ir.Int(y.Type, int64(y.Type.Bits())))))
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
		message := &ir.Message{Kind: ir.Overflow, Parts: text(operationNames[in.Op] + " overflow detected in ")}
		b.Emit(&ir.Instr{Op: ir.Print, Message: message})
	}, nil)
	return result
}
