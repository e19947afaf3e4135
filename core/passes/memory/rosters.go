package memory

import (
	"slices"

	"github.com/taichi-go/taichi_go/core/cost"
	"github.com/taichi-go/taichi_go/core/index"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/layout"
	"github.com/taichi-go/taichi_go/core/passes/loop"
	"github.com/taichi-go/taichi_go/core/types"
)

// A roster's entry covers about this many cells at most, so that a few big blocks still keep all threads busy.
const (
	cellsPerEntry     = 1024
	listCellsPerEntry = 128
)

// ListActiveCells turns each loop over a sparse node into one over a roster of the active cells at one of its levels,
// made beforehand, around loops over the dense cells below each. Only the innermost of those keeps Lockstep. It needs
// loops that are scheduled, and leaves none with Cells.
func ListActiveCells(k *ir.Kernel, target cost.Target) {
	number := int64(0)
	ir.NewRewriter(func(r *ir.Rewriter, in *ir.Instr) *ir.Instr {
		visiting := in
		if in.Op == ir.Task {
			visiting = in.TaskLoop()
		}
		if visiting != nil && visiting.Op == ir.For && visiting.Node() != nil {
			number++
			r.Site = visiting.Site
			loopOverRoster(&r.Builder, visiting, number, int64(target.Lanes(k.Options)))
		}
		return r.Keep(in)
	}).Rewrite(k.Body)
}

func loopOverRoster(before *ir.Builder, outer *ir.Instr, number, lanes int64) {
	node, options, stable := outer.Node(), outer.Loop(), !mayDeactivate(outer)
	listed, _ := node.Layout.Visiting()
	digits, cells := digitsBelow(listed, node.Layout)
	inList := listed.Node.Kind == layout.Dynamic
	rows, piece := int64(1), int64(1)
	if len(digits) > 0 {
		rows = digits[0].Size
		if piece = max(1, min(rows, cellsPerEntry*rows/cells)); inList {
			piece = min(piece, listCellsPerEntry)
		}
	}
	roster := before.Emit(&ir.Instr{Op: ir.Roster, Aux: node, Bits: uint64(listed.Number), Args: []*ir.Instr{i64(number), i64(rows), i64(piece)}})
	start := before.Emit(&ir.Instr{Op: ir.Result, Type: types.I64, Args: []*ir.Instr{roster}})
	count := before.Cast(before.Emit(&ir.Instr{Op: ir.Result, Type: types.I64, Bits: 1, Args: []*ir.Instr{roster}}), types.I32)

	options.Cells = nil
	inner := &ir.Instr{Op: ir.For, Site: outer.Site, Aux: &ir.Loop{Vectorize: options.Vectorize, Lockstep: options.Lockstep}, Blocks: outer.Blocks}
	outer.Args, outer.Blocks = []*ir.Instr{ir.I32(0), count}, []*ir.Block{{}}
	b := &ir.Builder{Block: outer.Body(), Site: outer.Site}
	entry := b.Widen(outer.Body().AddInput(types.I32), types.I64)
	e := rosterEntry{b, node, b.Op(ir.Add, start, b.OpInt(ir.Mul, entry, int64(ir.RosterIndex+listed.Rank())))}
	loop.OverDigits(inner, node, digits, e.enter(listed, stable))
	if len(digits) == 0 {
		b.Block.Instrs = append(b.Block.Instrs, inner.Body().Instrs...)
		return
	}
	if inList || piece < rows {
		inner.Args[0], inner.Args[1] = e.clamp(e.word(ir.RosterBegin), rows), e.clamp(e.word(ir.RosterEnd), rows)
	}
	b.Emit(inner)
	loop.Adopt(inner, outer)
	if options.Lockstep {
		options.Why = "the cells of each block may share lanes"
		joinNarrowAxes(inner, lanes)
	} else {
		inner.Loop().Why = options.Why
	}
	options.Span, options.Lockstep = int(min(cells/rows*piece, cellsPerEntry)), false
	body := inner.Body()
	for loop.Nest(inner); inner.Body() != body; inner = inner.Body().Instrs[0] {
		inner.Loop().Lockstep = false
	}
}

// digitsBelow returns the digits from a cell of the listed level down to a cell of the node, and how many cells they
// count. In a list the first is always the position within a chunk.
func digitsBelow(listed *layout.Level, node *layout.Node) (digits []layout.Digit, cells int64) {
	below := false
	for _, digit := range node.Digits() {
		if below = below || digit.Node.ID > listed.Node.ID; below && digit.Size > 1 {
			digits = append(digits, digit)
		}
	}
	digits = layout.Merged(digits)
	if list := listed.Node; list.Kind == layout.Dynamic {
		axis := list.Axes[0]
		digits = slices.Insert(digits, 0, layout.Digit{
			Index: slices.Index(node.UsedAxes(), axis), Size: list.Level().Cells(), Weight: node.Extent(axis) / list.Extent(axis), Node: list,
		})
	}
	cells = 1
	for _, digit := range digits {
		cells *= digit.Size
	}
	return digits, cells
}

// joinNarrowAxes lets lanes span several rows of a block whose rows are narrower than a register.
func joinNarrowAxes(inner *ir.Instr, lanes int64) {
	for last := len(inner.Body().Params) - 1; last > 0; last-- {
		cells, known := ir.Extent(inner, last)
		if _, counted := ir.Extent(inner, last-1); !known || !counted || cells >= lanes || cells&(cells-1) != 0 {
			return
		}
		loop.MergeLastAxes(inner)
	}
}

// rosterEntry reads one entry of a roster.
type rosterEntry struct {
	*ir.Builder
	node     *ir.SNode
	distance *ir.Instr // of its first word from the start of the tree
}

func (e rosterEntry) word(number int) *ir.Instr {
	return e.Emit(&ir.Instr{Op: ir.Entry, Type: types.I32, Aux: e.node, Bits: uint64(number), Args: []*ir.Instr{e.distance}})
}

// clamp changes nothing, and tells the analyses that a value lies from 0 to most.
func (e rosterEntry) clamp(x *ir.Instr, most int64) *ir.Instr {
	return e.OpInt(ir.Max, e.OpInt(ir.Min, x, most), 0)
}

// enter returns the first of each of the node's indices that the entry covers. If blocks are stable, it also says
// which one the entry lies in.
func (e rosterEntry) enter(listed *layout.Level, stable bool) []index.Form {
	node, legs, position := e.node.Layout, listed.Route().Legs, origin()
	leg, starts := legs[len(legs)-1], make([]index.Form, len(node.UsedAxes()))
	var pooled []int
	if leg.Pool != nil {
		pooled = listed.LastPointer().Node.UsedAxes()
	}
	for _, axis := range listed.Node.UsedAxes() {
		cells, perBlock := listed.Extent(axis), leg.Extents[axis]
		weight := node.Extent(axis) / listed.Node.Extent(axis) * listed.Node.Level().Extent(axis) / cells
		cell, start := e.word(ir.RosterIndex+axis), &starts[slices.Index(node.UsedAxes(), axis)]
		if slices.Contains(pooled, axis) {
			position[axis] = e.clamp(e.DivideUnsigned(ir.Div, cell, ir.I32(perBlock)), cells/perBlock-1)
			*start = start.Plus(index.Atom(position[axis]), weight*perBlock)
		}
		if perBlock > 1 {
			*start = start.Plus(index.Atom(e.clamp(e.DivideUnsigned(ir.Rem, cell, ir.I32(perBlock)), perBlock-1)), weight)
		}
	}
	if stable && leg.Pool != nil {
		args := append([]*ir.Instr{e.word(ir.RosterBlock)}, position[:listed.Rank()]...)
		e.Emit(&ir.Instr{Op: ir.Visit, Aux: e.node, Bits: uint64(listed.LastPointer().Number), Args: args})
	}
	return starts
}
