package memory

import (
	"slices"

	"github.com/taichi-go/taichi_go/core/index"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/layout"
	"github.com/taichi-go/taichi_go/core/types"
)

// crossing is an axis on which a stencil's index lies in one of two blocks.
type crossing struct {
	axis     int
	block    index.Form // the first
	position index.Form // from its start
}

// readAcross reads a neighbour of a visited cell that may lie in the next block. It finds both blocks, which is the
// same work for all cells of a block and so is hoisted. If lanes differ in their block, it loads from both and
// selects. It returns nil for any other index.
func (w *walker) readAcross(component *ir.Component) *ir.Instr {
	last := len(w.route.Legs) - 1
	leg, digits := w.route.Legs[last], layout.Merged(w.route.Cell.Digits)
	if last == 0 || len(w.route.Lists()) > 0 {
		return nil
	}
	var crossings []crossing
	for axis, x := range w.index {
		blocks, rest, span, ok := w.blocksOf(x, leg.Extents[axis])
		whole := func(d layout.Digit) bool { return d.Index == axis && d.Size == leg.Extents[axis] }
		if !ok || span.Hi > span.Lo && (span.Hi > span.Lo+1 || !slices.ContainsFunc(digits, whole)) ||
			blocks.Has(index.Uses(w.strays)) {
			return nil
		}
		if span.Hi > span.Lo {
			blocks.Constant, rest.Constant = span.Lo, rest.Constant-span.Lo*leg.Extents[axis]
			crossings = append(crossings, crossing{axis, blocks, rest})
		}
	}
	if len(crossings) == 0 || len(crossings) > layout.Overhang {
		return nil
	}
	// The neighbours of a block at the edge do not exist, which is a fault only if a lane wants them.
	var blocks coordinates
	s := stop{leg: leg}
	w.checks = nil
	for axis, index := range w.index {
		w.require(index, ir.I32(w.level.Extent(axis)), types.I32)
		blocks[axis], s.within[axis] = w.split(index, leg.Extents[axis])
	}
	checks := w.checks
	quiet := *w
	quiet.addresser = &addresser{Builder: w.Builder, lowering: w.lowering, facts: index.NewFacts()}
	quiet.warning = nil

	var inLanes, uniform []crossing
	for _, c := range crossings {
		if c.position.Has(index.Uses(func(atom *ir.Instr) bool { return w.inLanes[atom] })) {
			inLanes = append(inLanes, c)
			continue
		}
		size, position := leg.Extents[c.axis], c.position.Build(w.Builder)
		s.within[c.axis] = w.Op(ir.Select, w.OpInt(ir.Lt, position, size), position, w.OpInt(ir.Sub, position, size))
		uniform = append(uniform, c)
	}
	return w.either(leg, inLanes, blocks, s.within, func(blocks, within coordinates) *ir.Instr {
		s := stop{leg: leg, within: within}
		s.block = w.either(leg, uniform, blocks, within, func(blocks, _ coordinates) *ir.Instr {
			number, _ := quiet.blockAt(last, blocks)
			return number
		})
		ref := w.refer(s, w.route.Cell, false)
		ref.access.Components, ref.access.Warning, ref.checks = []*ir.Component{component}, w.warning, checks
		checks = nil
		return w.Emit(ref.instr(ir.Read, component.Type))
	})
}

// either builds a value for each side of each crossing, and selects the right one.
func (w *walker) either(
	leg layout.Leg, crossings []crossing, blocks, within coordinates, build func(blocks, within coordinates) *ir.Instr,
) *ir.Instr {
	if len(crossings) == 0 {
		return build(blocks, within)
	}
	c, size := crossings[0], leg.Extents[crossings[0].axis]
	var sides [2]*ir.Instr
	for side := range int64(2) {
		blocks[c.axis] = c.block.Shifted(side).Build(w.Builder)
		within[c.axis] = c.position.Shifted(-side * size).Build(w.Builder)
		sides[side] = w.either(leg, crossings[1:], blocks, within, build)
	}
	return w.Op(ir.Select, w.OpInt(ir.Lt, c.position.Build(w.Builder), size), sides[0], sides[1])
}

// strays reports whether a value is not the position of a block that is being visited.
func (l *lowering) strays(v *ir.Instr) bool {
	return !slices.ContainsFunc(l.visits, func(visit *ir.Instr) bool { return slices.Contains(visit.Args[1:], v) })
}
