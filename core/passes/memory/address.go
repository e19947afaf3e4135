package memory

import (
	"math"
	"slices"

	"github.com/taichi-go/taichi_go/core/index"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/layout"
	"github.com/taichi-go/taichi_go/core/types"
)

// addresser works out the address of one access, and the checks that the known ranges leave to be made.
//
// Contiguous storage is checked on the flattened index, so an index that spills into the next row finds what it
// does in Taichi. So that flattening cannot overflow, no axis may by itself carry the index further than the
// size of the storage. Other storage is checked axis by axis.
type addresser struct {
	*ir.Builder
	*lowering
	facts   *index.Facts
	trusted bool // make no checks

	access ir.Access
	index  *ir.Instr
	checks []*ir.Instr
}

// reference is a guarded address, through which any kind of access can be made.
type reference struct {
	access ir.Access
	index  *ir.Instr
	checks []*ir.Instr
}

func (ref reference) instr(op ir.Op, t types.Type, values ...*ir.Instr) *ir.Instr {
	access := ref.access
	access.Checks = len(ref.checks) / 2
	return &ir.Instr{Op: op, Type: t, Aux: &access, Args: slices.Concat([]*ir.Instr{ref.index}, ref.checks, values)}
}

// replacing returns the access that does through the reference what another does to its place.
func (ref reference) replacing(in *ir.Instr) *ir.Instr {
	ref.access.Scattered = in.Op == ir.Scatter
	lowered := ref.instr(loweredAccess[in.Op], in.Type, in.Args[len(in.Place().Index):]...)
	lowered.Bits, lowered.Flags = in.Bits, in.Flags&(ir.InRange|ir.Turned|ir.Ahead)
	return lowered
}

// narrowLimit bounds the sums that are computed in 32 bits.
const narrowLimit = 1 << 30

// proven reports whether an i32 is known to lie from lo up to hi. Near the ends of the type it claims nothing,
// since lanes that are switched off may have wrapped there.
func (a *addresser) proven(x *ir.Instr, lo, hi int64) bool {
	const clearance = 64 * ir.MaxStride
	return a.trusted || a.facts.Of(x).Within(lo, min(hi-1, math.MaxInt32-clearance))
}

// require checks that 0 <= x < limit, and returns x as the type t.
func (a *addresser) require(x, limit *ir.Instr, t types.Type) *ir.Instr {
	wide := a.Widen(x, t)
	if size, known := limit.IntValue(); !a.trusted && (!known || !a.proven(x, 0, size)) {
		a.checks = append(a.checks, wide, a.Widen(limit, t))
	}
	return wide
}

// normal rewrites an index as an ordered sum, in which terms cancel and neighbours share most of the work.
func (a *addresser) normal(x *ir.Instr) *ir.Instr {
	if x.Type != types.I32 {
		return x
	}
	return index.Of(x).Build(a.Builder)
}

func withoutLimits(x *ir.Instr) *ir.Instr {
	for x.Op == ir.Within {
		x = x.Args[0]
	}
	return x
}

// keepWithin adds the checks that the indices of a place carry themselves, unless the loops around it settle them.
func (a *addresser) keepWithin(p ir.Place) {
	for _, x := range p.Index {
		for ; x.Op == ir.Within; x = x.Args[0] {
			if position, extent := x.Args[1], x.Args[2]; !a.trusted && !a.facts.Below(position, extent) {
				a.checks = append(a.checks, position, extent)
			}
		}
	}
}

func (a *addresser) variable(p ir.Place) {
	a.access.Var, a.access.Scale, a.index = p.Var, int64(p.Var.Type.Size()), ir.I32(0)
	if p.Var.Sized {
		a.index = a.require(withoutLimits(p.Index[0]), a.lengths[p.Var], types.I32)
	} else if p.Var.Len == ir.Growing {
		a.index = p.Index[0]
	} else if len(p.Index) > 0 {
		a.index = a.require(withoutLimits(p.Index[0]), ir.I32(int64(p.Var.Len)), types.I32)
		a.access.Bounded = len(a.checks) > 0
	}
}

func (a *addresser) buffer(p ir.Place) {
	components := p.Components()
	first, indices, entry := components[0], slices.Clone(p.Index[:p.Buffer.Rank]), p.Index[p.Buffer.Rank]
	for axis, x := range indices {
		indices[axis] = withoutLimits(x)
	}
	a.access.Storage, a.access.Components = first.Storage, components
	if first.Layout == nil && a.kernel.Variant.Strided {
		a.stridedArray(first.Storage, indices, entry, len(p.Buffer.Components))
		return
	}
	spacing := int64(first.Type.Size())
	if first.Layout == nil {
		a.compactArray(first.Storage, indices)
		a.access.Scale, a.access.Displacement = spacing*int64(len(p.Buffer.Components)), spacing*int64(first.Element)
	} else {
		a.field(first, indices)
		if len(components) > 1 {
			spacing = components[1].Layout.Start() - first.Layout.Start()
		}
	}
	if picked, known := entry.IntValue(); known && picked >= 0 && picked < int64(len(p.Buffer.Components)) {
		return
	}
	t := a.index.Type
	if first.Layout != nil && first.Storage.Tree.Size() >= narrowLimit {
		t = types.I64
	}
	step, checks := index.GCD(a.access.Scale, spacing), len(a.checks)
	entry = a.require(entry, ir.I32(int64(len(p.Buffer.Components))), t)
	a.index = a.normal(a.Op(ir.Add, a.OpInt(ir.Mul, a.Widen(a.index, t), a.access.Scale/step), a.OpInt(ir.Mul, entry, spacing/step)))
	a.access.Scale, a.access.Bounded = step, a.access.Bounded && len(a.checks) > checks
}

// flatten computes and checks the index of a cell in contiguous storage.
func (a *addresser) flatten(indices, extents []*ir.Instr, t types.Type) {
	flat, cells, inside := ir.Int(t, 0), ir.Int(t, 1), true
	for axis, index := range indices {
		extent, wide := a.Widen(extents[axis], t), a.Widen(index, t)
		flat, cells = a.Op(ir.Add, a.Op(ir.Mul, flat, extent), wide), a.Op(ir.Mul, cells, extent)
		inside = inside && a.proven(index, 0, int64(constantOr(extent, 0)))
		if reach := int64(constantOr(cells, 0)); axis < len(indices)-1 && !a.proven(index, -reach, reach+1) {
			a.checks = append(a.checks, a.Op(ir.Add, wide, cells), a.OpInt(ir.Add, a.Op(ir.Add, cells, cells), 1))
		}
	}
	a.index = a.normal(flat)
	if !inside && !a.proven(a.index, 0, int64(constantOr(cells, 0))) {
		a.checks, a.access.Bounded = append(a.checks, a.index, cells), true
	}
}

func constantOr(v *ir.Instr, otherwise uint64) uint64 {
	if v.Op == ir.Const {
		return v.Bits
	}
	return otherwise
}

func (a *addresser) compactArray(array *ir.Storage, indices []*ir.Instr) {
	extents := make([]*ir.Instr, len(indices))
	for axis := range extents {
		extents[axis] = a.kernel.Variant.Fixed(array.Extent(axis))
	}
	t := types.I32
	if len(indices)*ir.CompactBytes > 2*narrowLimit {
		t = types.I64
	}
	a.flatten(indices, extents, t)
}

func (a *addresser) stridedArray(array *ir.Storage, indices []*ir.Instr, entry *ir.Instr, entries int) {
	a.access.Scale, a.index = 1, ir.Int(types.I64, 0)
	step := func(axis int, index *ir.Instr) {
		a.index = a.Op(ir.Add, a.index, a.Op(ir.Mul, index, ir.SlotValue(types.I64, array.StrideSlot(axis))))
	}
	for axis, index := range indices {
		step(axis, a.require(index, a.kernel.Variant.Fixed(array.Extent(axis)), types.I64))
	}
	entry = a.require(entry, ir.I32(int64(entries)), types.I64)
	for axis, extent := range slices.Backward(array.ElementShape) {
		step(array.Rank+axis, a.OpInt(ir.Rem, entry, int64(extent)))
		entry = a.OpInt(ir.Div, entry, int64(extent))
	}
}

func (a *addresser) field(component *ir.Component, indices []*ir.Instr) {
	node := component.Layout
	digits, shape := layout.Merged(node.Digits()), node.Shape()
	fromZero := make([]*ir.Instr, len(indices))
	for axis, index := range indices {
		fromZero[axis] = a.OpInt(ir.Sub, index, component.Origin(axis))
	}
	a.access.Displacement, a.access.Scale = node.Start(), 0
	span := int64(1)
	for _, digit := range digits {
		a.access.Scale, span = index.GCD(a.access.Scale, digit.Stride), max(span, digit.Size*digit.Stride)
	}
	a.access.Scale = max(1, a.access.Scale)
	t := types.I32
	if span/a.access.Scale*int64(len(indices)) >= narrowLimit {
		t = types.I64
	}
	if order, flat := node.IndexOrder(); flat {
		var ordered, extents []*ir.Instr
		for _, axis := range order {
			ordered, extents = append(ordered, fromZero[axis]), append(extents, ir.I32(shape[axis]))
		}
		a.flatten(ordered, extents, t)
		return
	}
	for axis, index := range fromZero {
		a.require(index, ir.I32(shape[axis]), types.I32)
	}
	a.index = ir.Int(t, 0)
	for _, digit := range digits {
		part := a.digit(fromZero[digit.Index], digit, shape[digit.Index])
		a.index = a.Op(ir.Add, a.index, a.OpInt(ir.Mul, a.Widen(part, t), digit.Stride/a.access.Scale))
	}
	a.index = a.normal(a.index)
}

// digit extracts one digit of an index that is in range.
func (a *addresser) digit(x *ir.Instr, digit layout.Digit, extent int64) *ir.Instr {
	part, _ := a.split(x, digit.Weight)
	if digit.Weight*digit.Size != extent {
		_, part = a.split(part, digit.Size)
	}
	return part
}

// blocksOf takes an index apart into a sum of whole blocks and the rest, and bounds the blocks that the rest spans.
func (a *addresser) blocksOf(x *ir.Instr, size int64) (blocks, rest index.Form, span index.Interval, ok bool) {
	blocks, rest = index.Of(x).Split(func(t index.Term) bool { return t.Factor%size == 0 })
	reach := a.facts.OfForm(rest)
	if !reach.Within(-narrowLimit, narrowLimit) || !a.facts.OfForm(blocks).Within(-narrowLimit, narrowLimit) {
		return blocks, rest, span, false
	}
	return blocks.Over(index.Term{Factor: size}), rest, index.Interval{Lo: index.FloorDiv(reach.Lo, size), Hi: index.FloorDiv(reach.Hi, size)}, true
}

// split divides an index by a size. The remainder is always in range, and a negative index has a quotient that is not.
// Where the index is a block's start plus a place within the block, it finds the block without dividing.
func (a *addresser) split(x *ir.Instr, size int64) (quotient, remainder *ir.Instr) {
	if size == 1 {
		return x, ir.I32(0)
	}
	if blocks, rest, span, ok := a.blocksOf(x, size); ok && span.Lo == span.Hi {
		return blocks.Shifted(span.Lo).Build(a.Builder), rest.Shifted(-span.Lo * size).Build(a.Builder)
	}
	if size&(size-1) != 0 && a.facts.Of(x).Lo < 0 {
		x = a.Cast(x, types.U32)
	}
	part := func(op ir.Op) *ir.Instr { return a.Cast(a.DivideUnsigned(op, x, ir.Int(x.Type, size)), types.I32) }
	return part(ir.Div), part(ir.Rem)
}
