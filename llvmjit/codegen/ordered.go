package codegen

import (
	"github.com/llir/llvm/ir/enum"
	lltypes "github.com/llir/llvm/ir/types"
	"github.com/llir/llvm/ir/value"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
	"github.com/taichi-go/taichi_go/llvmjit/rt"
)

// This file emits what keeps the order of the iterations within a group of lanes.

func laneNumbers() lanes {
	return lanes{int32Value(0), types.I32, ir.Shape{Kind: ir.Linear, Stride: 1}}
}

func (f *function) emitInOrder(in *ir.Instr) {
	own, copies := ir.InsideOf(in).Vars, map[*ir.Var]value.Value{}
	var shared []*ir.Var
	in.Body().Walk(func(inner *ir.Instr) {
		if v := inner.Var(); v != nil && v.Varying && !v.InMemory && !own[v] && copies[v] == nil {
			// Nothing follows in the iteration, so what the lanes store need not be copied back.
			if copies[v], shared = f.vars[v], append(shared, v); !v.Handed {
				copies[v] = f.toMemory(varying(v.Type, f.load(f.vectorType(v.Type), f.vars[v])))
			}
		}
	})
	on, group := f.active(), f.group
	f.mask, f.group = mask{}, nil
	f.eachLane(on, func(lane value.Value) {
		f.turn = uniform(types.I64, lane)
		for _, v := range shared {
			f.vars[v], copies[v] = f.element(copies[v], lane, int64(storedAs(v.Type).Size())), f.vars[v]
		}
		f.emitBlock(in.Body())
	})
	for _, v := range shared {
		f.vars[v] = copies[v]
	}
	f.group, f.turn = group, lanes{}
}

func (f *function) emitWaves(in *ir.Instr) {
	waiting, head, latch := f.alloca(f.vectorType(types.U1)), f.newBlock(), f.newBlock()
	f.store(f.spread(f.active()).v, waiting)
	operands := f.getAll(in.Args)
	f.enter(head)
	f.scope(func() {
		pending := varying(types.U1, f.load(f.vectorType(types.U1), waiting))
		blocked := f.intrinsic("cttz", f.block.NewAnd(f.collisions(operands, pending), f.bitsOf(pending)), zeroOf(lltypes.I1))
		var count value.Value = blocked
		if f.width < 32 {
			count = f.block.NewZExt(blocked, lltypes.I32)
		} else if f.width > 32 {
			count = f.block.NewTrunc(blocked, lltypes.I32)
		}
		ahead := f.compare(ir.Lt, laneNumbers(), uniform(types.I32, count))
		f.store(f.intOp(ir.And, pending, f.intOp(ir.Not, ahead)).v, waiting)
		f.mask, f.exhausted = mask{on: f.intOp(ir.And, pending, ahead)}, latch
		f.emitBlock(in.Body())
	})
	f.enter(latch)
	f.continueIf(f.isZero(f.any(varying(types.U1, f.load(f.vectorType(types.U1), waiting)))), head, true)
}

// collisions returns a bit for each lane that collides with an earlier one among some, by the operands of a Waves.
func (f *function) collisions(operands []lanes, among lanes) value.Value {
	found := f.spread(integer(types.U1, 0))
	for distance := 1; distance < f.width; distance++ {
		meets := f.spread(integer(types.U1, 0))
		for k := 0; k < len(operands); k += 3 {
			later, earlier, span := operands[k], f.moveUp(operands[k+1], distance, 0), operands[k+2]
			if span.v.Ident() == "0" {
				meets = f.intOp(ir.Or, meets, f.compare(ir.Eq, later, earlier))
			} else {
				meets = f.intOp(ir.Or, meets, f.compare(ir.Le, f.cast(f.intOp(ir.Sub, later, earlier), types.U32), span))
			}
		}
		found = f.intOp(ir.Or, found, f.intOp(ir.And, meets, f.moveUp(among, distance, 0)))
	}
	return f.bitsOf(found)
}

// moveUp gives each lane the value of an earlier one, and a constant to those that have none.
func (f *function) moveUp(x lanes, distance int, fill int64) lanes {
	x = f.spread(x)
	return varying(x.t, f.derive(derivedKey{x.v, "moved up", int64(distance)}, func() value.Value {
		return f.shuffle(x.v, f.spread(integer(x.t, fill)).v, f.width, func(lane int) int {
			if lane < distance {
				return f.width + lane
			}
			return lane - distance
		})
	}))
}

// count carries out, with one update, an integer sum to a single cell whose lanes each want the old value.
func (f *function) count(a access) []lanes {
	own := f.pick(a.on, f.spread(a.values[0]), integer(a.t, 0))
	sums := own
	for distance := 1; distance < f.width; distance *= 2 {
		sums = f.intOp(ir.Add, sums, f.moveUp(sums, distance, 0))
	}
	a.values = []lanes{f.lane(sums, int32Value(int64(f.width-1)))}
	return f.guardOnce(a, func() []lanes {
		old := f.modifyCell(a, f.element(a.base.v, a.index.v, a.scale))[0]
		return []lanes{f.intOp(a.update, f.spread(old), f.intOp(ir.Sub, sums, own))}
	}, func() []lanes { return []lanes{f.spread(integer(a.t, 0))} })
}

// releaseHeld ends a group whose lanes may have printed or failed.
func (f *function) releaseHeld() {
	held := f.load(pointer, f.at(f.worker, rt.WorkerHeld))
	f.unless(f.block.NewICmp(enum.IPredEQ, held, zeroOf(pointer)), func() { f.callRuntime(rt.WorkerRelease) })
}
