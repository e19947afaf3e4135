package codegen

import (
	"fmt"

	"github.com/llir/llvm/ir/constant"
	"github.com/llir/llvm/ir/enum"
	lltypes "github.com/llir/llvm/ir/types"
	"github.com/llir/llvm/ir/value"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// stencil is a group whose members lie in several cells. Its values wait on the stack, in tiles of four members
// turned so that each lane's four lie side by side, while a loop over the lanes moves them a run at a time.
type stencil struct {
	access
	group []*ir.Instr
	runs  []run
	slots []int // of each member: four times its tile, plus its place in the tile
	tiles int
	stack value.Value
}

func (f *function) planStencil(a access, group []*ir.Instr) *stencil {
	s := &stencil{access: a, group: group, runs: a.runs(4, a.op == ir.Read && a.padded), slots: make([]int, len(group))}
	next := 0
	for _, size := range []int{4, 2, 1} {
		for _, r := range s.runs {
			if r.size == size {
				for k := range r.count {
					s.slots[r.first+k] = next + k
				}
				next += size
			}
		}
	}
	s.tiles = (next + 3) / 4
	s.stack = f.scratch(f.slotOffset(s, 4*s.tiles))
	return s
}

// slotOffset is where a slot of the first lane lies on the stack.
func (f *function) slotOffset(s *stencil, slot int) int64 {
	return int64((slot&^3*f.width + slot%4) * s.t.Size())
}

func (f *function) tileRow(s *stencil, tile, row int) value.Value {
	return f.at(s.stack, f.slotOffset(s, 4*tile)+int64(row*f.width*s.t.Size()))
}

func (f *function) accessStencil(a access, group []*ir.Instr) []lanes {
	s, t := f.planStencil(a, group), f.vectorType(a.t)
	bySlot := make([]value.Value, 4*s.tiles)
	if a.op == ir.Modify {
		for slot := range bySlot {
			bySlot[slot] = literal{t, "undef"}
		}
		for k, x := range a.values {
			bySlot[s.slots[k]] = f.spread(x).v
		}
		for tile := range s.tiles {
			for row, v := range f.transpose([4]value.Value(bySlot[4*tile:])) {
				f.store(v, f.tileRow(s, tile, row))
			}
		}
		f.moveStencil(s)
		return nil
	}
	f.moveStencil(s)
	for tile := range s.tiles {
		var rows [4]value.Value
		for row := range rows {
			rows[row] = f.load(t, f.tileRow(s, tile, row))
		}
		rows = f.transpose(rows)
		copy(bySlot[4*tile:], rows[:])
	}
	members := make([]lanes, len(group))
	for k, slot := range s.slots {
		members[k] = varying(a.t, bySlot[slot])
	}
	return members
}

// whollyInRange returns the lanes in which every member passes every guard.
func (f *function) whollyInRange(s *stencil) lanes {
	var widest access
	for k := range s.checks {
		least, most := s.group[0].Access().Shifts[k], s.group[0].Access().Shifts[k]
		for _, member := range s.group {
			least, most = min(least, member.Access().Shifts[k]), max(most, member.Access().Shifts[k])
		}
		x, limit := s.guards[2*k], s.guards[2*k+1]
		room := f.intOp(ir.Max, f.intOp(ir.Sub, limit, integer(limit.t, most-least)), integer(limit.t, 0))
		widest.guards = append(widest.guards, f.intOp(ir.Add, x, integer(x.t, least)), room)
	}
	return f.inRange(widest)
}

func (f *function) moveStencil(s *stencil) {
	easy, base := f.whollyInRange(s), s.base.v
	var mark func(value.Value)
	if s.op == ir.Modify {
		easy = f.intOp(ir.And, easy, uniform(types.U1, f.undisturbed(s.access)))
		base, mark = f.inOwnCopy(s.access, base), f.marker(s.access)
	}
	index := f.spill(s.index)
	rowOf := func(lane value.Value) value.Value {
		row := f.element(s.stack, f.block.NewAnd(lane, int64Value(3)), int64(f.width*s.t.Size()))
		return f.element(row, f.block.NewAnd(lane, int64Value(^3)), int64(s.t.Size()))
	}
	f.eachLane(f.intOp(ir.And, s.on, easy), func(lane value.Value) {
		cell, row := f.element(base, index(lane).v, s.scale), rowOf(lane)
		for _, r := range s.runs {
			memory, waiting := f.at(cell, s.offsets[r.first]), f.at(row, f.slotOffset(s, s.slots[r.first]))
			if s.op == ir.Read {
				f.store(f.load(r.llvmType(s.t), memory), waiting)
			} else {
				f.updatePlainly(s.update, s.t, memory, f.load(r.llvmType(s.t), waiting))
			}
		}
		if mark != nil {
			mark(cell)
		}
	})
	hard := f.intOp(ir.And, s.on, f.intOp(ir.Not, easy))
	f.unless(f.isZero(f.any(hard)), func() {
		guards := make([]func(value.Value) lanes, len(s.guards))
		for k, x := range s.guards {
			guards[k] = f.spill(x)
		}
		f.eachLane(hard, func(lane value.Value) {
			one := s.access
			one.index, one.guards = index(lane), make([]lanes, len(guards))
			for k := range guards {
				one.guards[k] = guards[k](lane)
			}
			f.moveMembers(s, one, rowOf(lane))
		})
	})
}

// moveMembers guards and moves one lane's members one by one, in a loop over a table of them.
func (f *function) moveMembers(s *stencil, one access, row value.Value) {
	columns := int64(2 + s.checks)
	var entries []constant.Constant
	for k, member := range s.group {
		for _, entry := range append([]int64{s.offsets[k], f.slotOffset(s, s.slots[k])}, member.Access().Shifts...) {
			entries = append(entries, constant.NewInt(lltypes.I64, entry))
		}
	}
	table := f.NewGlobalDef(fmt.Sprint("stencil", len(f.Globals)), constant.NewArray(lltypes.NewArray(uint64(len(entries)), lltypes.I64), entries...))
	table.Immutable, table.Linkage = true, enum.LinkagePrivate

	counter, head := f.alloca(lltypes.I64), f.newBlock()
	f.store(int64Value(0), counter)
	f.enter(head)
	member := f.load(lltypes.I64, counter)
	column := func(k int) lanes {
		return uniform(types.I64, f.load(lltypes.I64, f.at(f.element(table, member, 8*columns), 8*int64(k))))
	}
	for k := range s.checks {
		one.guards[2*k] = f.intOp(ir.Add, one.guards[2*k], f.cast(column(2+k), one.guards[2*k].t))
	}
	waiting := f.advance(row, column(1).v)
	one.base.v, one.offsets = f.advance(one.base.v, column(0).v), []int64{0}
	if s.op == ir.Modify {
		one.values = []lanes{uniform(s.t, f.load(scalarType(s.t), waiting))}
	}
	if loaded := f.accessOnce(one); s.op == ir.Read {
		f.store(loaded[0].v, waiting)
	}
	next := f.block.NewAdd(member, int64Value(1))
	f.store(next, counter)
	f.continueIf(f.block.NewICmp(enum.IPredEQ, next, int64Value(int64(len(s.group)))), head, false)
}
