package passes

import (
	"math"
	"slices"

	"github.com/taichi-go/taichi_go/core/analysis"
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
	unit    *unit
	ranges  *analysis.Ranges
	trusted bool // make no checks

	access ir.Access
	index  *ir.Instr
	checks []*ir.Instr
}

// narrowLimit bounds the sums that are computed in 32 bits.
const narrowLimit = 1 << 30

// mergedDigits returns a node's digits, with those that are really one joined, and without their nodes.
func mergedDigits(node *layout.Node) []layout.Digit { return layout.Merged(node.Digits()) }

// widen converts an index to the type in which the address is computed.
func (a *addresser) widen(x *ir.Instr, t types.Type) *ir.Instr {
	if x.Type == t {
		return x
	}
	return a.Emit(&ir.Instr{Op: ir.Cast, Type: t, Flags: ir.NoWrap, Args: []*ir.Instr{x}})
}

// proven reports whether an i32 is known to lie from lo up to hi. Near the ends of the type it claims nothing,
// since lanes that are switched off may have wrapped there.
func (a *addresser) proven(x *ir.Instr, lo, hi int64) bool {
	const clearance = 64 * analysis.MaxStride
	return a.trusted || a.ranges.Of(x).Within(lo, min(hi-1, math.MaxInt32-clearance))
}

// require checks that 0 <= x < limit, and returns x as the type t.
func (a *addresser) require(x, limit *ir.Instr, t types.Type) *ir.Instr {
	wide := a.widen(x, t)
	if size, known := limit.IntValue(); !a.trusted && (!known || !a.proven(x, 0, size)) {
		a.checks = append(a.checks, wide, a.widen(limit, t))
	}
	return wide
}

// normal rewrites an index as an ordered sum, in which terms cancel and neighbours share most of the work.
func (a *addresser) normal(x *ir.Instr) *ir.Instr {
	if x.Type != types.I32 {
		return x
	}
	return analysis.AffineOf(x).Rejoined().Build(a.Builder)
}

func (a *addresser) variable(p ir.Place) {
	a.access.Scale, a.index = int64(p.Var.Type.Size()), i32(0)
	if p.Var.Len == ir.Growing {
		a.index = p.Index[0]
	} else if len(p.Index) > 0 {
		a.index = a.require(p.Index[0], i32(int64(p.Var.Len)), types.I32)
		a.access.Bounded = len(a.checks) > 0
	}
}

func (a *addresser) buffer(p ir.Place) {
	components := p.Components()
	first, indices, entry := components[0], p.Index[:p.Buffer.Rank], p.Index[p.Buffer.Rank]
	a.access.Storage, a.access.Components = first.Storage, components
	if first.Layout == nil && a.unit.variant.Strided {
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
	step, checks := analysis.GCD(a.access.Scale, spacing), len(a.checks)
	entry = a.require(entry, i32(int64(len(p.Buffer.Components))), t)
	a.index = a.Op(ir.Add, a.OpInt(ir.Mul, a.widen(a.index, t), a.access.Scale/step), a.OpInt(ir.Mul, entry, spacing/step))
	a.access.Scale, a.access.Bounded = step, a.access.Bounded && len(a.checks) > checks
}

// flatten computes and checks the index of a cell in contiguous storage.
func (a *addresser) flatten(indices, extents []*ir.Instr, t types.Type) {
	flat, cells, inside := ir.Int(t, 0), ir.Int(t, 1), true
	for axis, index := range indices {
		extent, wide := a.widen(extents[axis], t), a.widen(index, t)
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
		extents[axis] = a.unit.fixed(array.Extent(axis))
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
		step(axis, a.require(index, a.unit.fixed(array.Extent(axis)), types.I64))
	}
	entry = a.require(entry, i32(int64(entries)), types.I64)
	for axis, extent := range slices.Backward(array.ElementShape) {
		step(array.Rank+axis, a.OpInt(ir.Rem, entry, int64(extent)))
		entry = a.OpInt(ir.Div, entry, int64(extent))
	}
}

func (a *addresser) field(component *ir.Component, indices []*ir.Instr) {
	node := component.Layout
	digits, shape := mergedDigits(node), node.Shape()
	fromZero := make([]*ir.Instr, len(indices))
	for axis, index := range indices {
		fromZero[axis] = a.OpInt(ir.Sub, index, component.Origin(axis))
	}
	a.access.Displacement, a.access.Scale = node.Start(), 0
	span, contiguous := int64(1), len(digits) == len(indices)
	for k, digit := range digits {
		a.access.Scale, span = analysis.GCD(a.access.Scale, digit.Stride), max(span, digit.Size*digit.Stride)
		contiguous = contiguous && (k == 0 || digits[k-1].Stride == digit.Stride*digit.Size)
	}
	a.access.Scale = max(1, a.access.Scale)
	t := types.I32
	if span/a.access.Scale*int64(len(indices)) >= narrowLimit {
		t = types.I64
	}
	if contiguous {
		var ordered, extents []*ir.Instr
		for _, digit := range digits {
			ordered, extents = append(ordered, fromZero[digit.Index]), append(extents, i32(digit.Size))
		}
		a.flatten(ordered, extents, t)
		return
	}
	for axis, index := range fromZero {
		a.require(index, i32(shape[axis]), types.I32)
	}
	a.index = ir.Int(t, 0)
	for _, digit := range digits {
		part := a.digit(fromZero[digit.Index], digit, shape[digit.Index])
		a.index = a.Op(ir.Add, a.index, a.OpInt(ir.Mul, a.widen(part, t), digit.Stride/a.access.Scale))
	}
	a.index = a.normal(a.index)
}

// digit extracts one digit of an index that is in range.
func (a *addresser) digit(index *ir.Instr, digit layout.Digit, extent int64) *ir.Instr {
	part := a.quotient(index, digit.Weight)
	if digit.Weight*digit.Size == extent {
		return part
	}
	return a.normal(a.Op(ir.Sub, part, a.OpInt(ir.Mul, a.quotient(part, digit.Size), digit.Size)))
}

// quotient divides an index that is not negative. Where the index is a block's start plus a place within the
// block, as in a loop over blocked storage, it finds the block without dividing.
func (a *addresser) quotient(index *ir.Instr, divisor int64) *ir.Instr {
	if divisor == 1 {
		return index
	}
	blocks, within := analysis.AffineOf(index).Split(func(t analysis.Term) bool { return t.Factor%divisor == 0 })
	rest := a.ranges.OfSum(within)
	if floor := rest.Lo - (rest.Lo%divisor+divisor)%divisor; rest.Within(-narrowLimit, floor+divisor-1) &&
		a.ranges.OfSum(blocks).Within(-narrowLimit, narrowLimit) {
		for k := range blocks.Terms {
			blocks.Terms[k].Factor /= divisor
		}
		blocks.Constant = floor / divisor
		return blocks.Build(a.Builder)
	}
	return unsignedDivision(a.Builder, ir.Div, index, i32(divisor))
}
