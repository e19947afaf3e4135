package memory

import (
	"math"
	"slices"

	"github.com/taichi-go/taichi_go/core/index"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/layout"
	"github.com/taichi-go/taichi_go/core/types"
)

// coordinates hold an i32 for each axis, by its number.
type coordinates [layout.MaxAxes]*ir.Instr

func origin() (c coordinates) {
	for axis := range c {
		c[axis] = ir.I32(0)
	}
	return c
}

func i64(v int64) *ir.Instr { return ir.Int(types.I64, v) }

// walker goes down a sparse tree to one cell. Only its first leg is guarded: an index out of range leads on to
// block 0, like an inactive cell, and every position within a block is in range by construction.
type walker struct {
	*addresser
	storage  *ir.Storage
	level    *layout.Level
	route    layout.Route
	index    coordinates // from zero
	warning  *ir.Message // nil to stay silent
	activate bool
	corners  *cornerSteps // if the cell lies in a box
	lengthen []func()     // for the lists on the way, once their entries have memory
}

// stop is a block on the way, and the position in it.
type stop struct {
	leg    layout.Leg
	block  *ir.Instr // nil in the root
	within coordinates
	checks []*ir.Instr // in the root
	maybe0 bool        // the block may be block 0
}

func (a *addresser) walker(node *ir.SNode, level *layout.Level, axes []int, indices []*ir.Instr, warning *ir.Message) *walker {
	w := &walker{addresser: a, storage: node.Storage, level: level, route: level.Route(), index: origin(), warning: warning}
	used := node.Layout.UsedAxes()
	for k, axis := range axes {
		w.index[axis] = a.normal(a.OpInt(ir.Sub, indices[k], node.Origin(slices.Index(used, axis))))
	}
	return w
}

// reach finds the block of one leg that holds a position.
func (w *walker) reach(leg int, position coordinates) stop {
	s := stop{leg: w.route.Legs[leg], within: position}
	if leg == 0 {
		s.checks = w.guards(position)
		return s
	}
	var blocks coordinates
	for axis, index := range position {
		blocks[axis], s.within[axis] = w.split(index, s.leg.Extents[axis])
	}
	if w.corners != nil && leg == len(w.route.Legs)-1 && w.visitedAt(s.leg.Pool, blocks) == nil {
		s.block, s.maybe0 = w.blockFromCorners(leg, 0, blocks)
	} else {
		s.block, s.maybe0 = w.blockAt(leg, blocks)
	}
	return s
}

func (w *walker) guards(position coordinates) []*ir.Instr {
	w.checks = nil
	for axis, index := range position {
		w.require(index, ir.I32(w.route.Legs[0].Extents[axis]), types.I32)
	}
	for _, list := range w.route.Lists() {
		// A list's last chunk reaches beyond its capacity.
		if axis := list.Axes[0]; w.level.Extent(axis) != w.level.Node.Extent(axis) && list.Levels[0] != w.level {
			w.require(w.index[axis], ir.I32(w.level.Node.Extent(axis)), types.I32)
		}
	}
	return w.checks
}

func (w *walker) blockAt(leg int, blocks coordinates) (number *ir.Instr, maybe0 bool) {
	// An entry of a visited chunk may lie beyond its list's length, and so may need activating.
	if number := w.visitedAt(w.route.Legs[leg].Pool, blocks); number != nil && (!w.activate || len(w.route.Lists()) == 0) {
		return number, false
	}
	above := w.reach(leg-1, blocks)
	gates := above.leg.Gates
	if !w.activate {
		return w.read(above, gates[len(gates)-1]), true
	}
	return w.open(above), above.maybe0 || len(above.checks) > 0
}

func (w *walker) visitedAt(pool *layout.Pool, blocks coordinates) *ir.Instr {
	same := func(x, y *ir.Instr) bool { return index.Of(x).Equals(index.Of(y)) }
	for _, visit := range w.visits {
		position := origin()
		copy(position[:], visit.Args[1:])
		if visit.Node().Storage == w.storage && w.storage.Tree.Levels[visit.Bits].Pool == pool && slices.EqualFunc(position[:], blocks[:], same) {
			return visit.Args[0]
		}
	}
	return nil
}

func gateType(gate layout.Gate) types.Type {
	if gate.Level.Kind == layout.Bitmasked {
		return types.U8
	}
	return types.I32
}

func (w *walker) gate(s stop, gate layout.Gate, writes bool) reference {
	ref := w.refer(s, gate.Spot, writes)
	ref.access.Components = []*ir.Component{w.storage.Bookkeeping(gate.Level.Node)}
	if gate.Level.Kind != layout.Dynamic {
		ref.access.Gate = gate.Level
	}
	return ref
}

func (w *walker) read(s stop, gate layout.Gate) *ir.Instr {
	ref := w.gate(s, gate, false)
	ref.access.Speculative = w.warning == nil
	return w.Emit(ref.instr(ir.Read, gateType(gate)))
}

// open activates the gates in a block, and returns the value of the last.
func (w *walker) open(s stop) (last *ir.Instr) {
	for _, gate := range s.leg.Gates {
		if gate.Level.Kind != layout.Dynamic {
			last = w.Emit(w.gate(s, gate, true).instr(ir.Claim, gateType(gate)))
		} else if gate.Level != w.level {
			w.lengthen = append(w.lengthen, func() {
				length, position := w.gate(s, gate, true), w.listPosition(gate.Level.Node)
				w.If(w.Op(ir.Le, w.read(s, gate), position), func() {
					raise := length.instr(ir.Modify, types.I32, w.OpInt(ir.Add, position, 1))
					raise.Bits = uint64(ir.Max)
					w.Emit(raise)
				}, nil)
			})
		}
	}
	return last
}

func (w *walker) listPosition(list *layout.Node) *ir.Instr {
	axis := list.Axes[0]
	position, _ := w.split(w.index[axis], w.level.Node.Extent(axis)/list.Extent(axis))
	return position
}

// arrive walks the whole route, and activates it if the walker does.
func (w *walker) arrive() stop {
	s := w.reach(len(w.route.Legs)-1, w.index)
	if w.activate {
		w.open(s)
	}
	for _, lengthen := range w.lengthen {
		lengthen()
	}
	return s
}

// refer addresses a spot in a block. What writes must keep out of block 0.
func (w *walker) refer(s stop, spot layout.Spot, writes bool) reference {
	ref := reference{access: ir.Access{Storage: w.storage, Displacement: spot.Start, Warning: w.warning}, checks: s.checks}
	digits, reach := layout.Merged(spot.Digits), int64(0)
	for _, digit := range digits {
		ref.access.Scale, reach = index.GCD(ref.access.Scale, digit.Stride), max(reach, digit.Size*digit.Stride)
	}
	pool := s.leg.Pool
	if pool != nil {
		ref.access.Scale = index.GCD(ref.access.Scale, pool.BlockSize)
		ref.access.Displacement += pool.Start
		ref.access.Warning, reach = nil, (pool.Blocks+layout.Overhang)*pool.BlockSize
		if writes && s.maybe0 {
			ref.checks = []*ir.Instr{w.OpInt(ir.Sub, s.block, 1), ir.I32(pool.Blocks - 1)}
		}
	}
	scale, t := max(1, ref.access.Scale), types.I32
	if reach/scale > math.MaxInt32 {
		t = types.I64
	}
	ref.access.Scale, ref.index = scale, w.offset(s, digits, scale, t)
	if pool != nil {
		ref.index = w.Op(ir.Add, w.OpInt(ir.Mul, w.Widen(s.block, t), pool.BlockSize/scale), ref.index)
	}
	return ref
}

// offset sums the digits of a position within a block, in units of scale.
func (w *walker) offset(s stop, digits []layout.Digit, scale int64, t types.Type) *ir.Instr {
	inner := types.I32
	if len(digits) > 0 && digits[0].Size*digits[0].Stride/scale >= narrowLimit {
		inner = t
	}
	sum, rest, taken := ir.Int(inner, 0), s.within, map[int]int64{}
	for _, digit := range slices.Backward(digits) {
		axis := digit.Index
		part, _ := w.split(rest[axis], digit.Weight/max(1, taken[axis]))
		if taken[axis] = digit.Weight * digit.Size; taken[axis] < s.leg.Extents[axis] {
			rest[axis], part = w.split(part, digit.Size)
		}
		sum = w.Op(ir.Add, sum, w.OpInt(ir.Mul, w.Widen(part, inner), digit.Stride/scale))
	}
	return w.Widen(w.normal(sum), t)
}
