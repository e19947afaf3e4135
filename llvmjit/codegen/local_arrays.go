package codegen

import (
	"fmt"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// accessLaneCopies reads or writes a local array that has each entry once for every lane, side by side.
func (f *function) accessLaneCopies(in *ir.Instr, a access) []lanes {
	if f.turn.v != nil {
		a.base.v, a.scale = f.element(a.base.v, f.turn.v, a.scale), a.scale*int64(f.width)
		return f.accessOnce(a)
	}
	once := allUniform(a.index) && allUniform(a.guards...)
	if !once && in.Var().Len <= mostPickedEntries && (a.op == ir.Read || a.op == ir.Write) {
		return f.pickEntries(a, in.Var().Len)
	}
	if !once {
		a.index = f.intOp(ir.Add, f.intOp(ir.Mul, a.index, integer(types.I32, int64(f.width))), laneNumbers())
		return f.accessAnyhow(a, true)
	}
	t := f.vectorType(a.t)
	return f.guardOnce(a, func() []lanes {
		address := f.element(a.base.v, a.index.v, a.scale*int64(f.width))
		if a.op == ir.Read {
			return []lanes{varying(a.t, f.load(t, address))}
		}
		x := f.spread(a.values[0])
		if in.Flags&ir.Blended != 0 {
			x = f.pick(a.on, x, x.with(f.load(t, address)))
		}
		f.store(x.v, address)
		return nil
	}, func() []lanes {
		if a.op == ir.Read {
			return []lanes{varying(a.t, zeroOf(t))}
		}
		return nil
	})
}

// mostPickedEntries is the longest local array in which trying every entry beats going lane by lane.
const mostPickedEntries = 16

// pickEntries reads or writes a short local array where each lane has its own index.
func (f *function) pickEntries(a access, entries int) []lanes {
	p := a.pattern
	return f.share(fmt.Sprint("pick", entries, p), true, a.operands(), func(f *function, operands []lanes) []lanes {
		a := p.with(operands)
		if a.checks > 0 && !a.silent {
			f.unless(f.allPass(a, f.inRange(a)), func() { f.warn(a.report) })
		}
		index, found := a.index, f.spread(integer(a.t, 0))
		if a.op == ir.Write {
			index = f.pick(a.on, index, integer(index.t, -1))
		}
		for entry := range int64(entries) {
			address, wanted := f.at(a.base.v, entry*a.scale*int64(f.width)), f.compare(ir.Eq, index, integer(index.t, entry))
			held := f.load(f.vectorType(a.t), address)
			held.Volatile = true // or LLVM makes masked moves, which wait for each other to reach the cache
			if a.op == ir.Read {
				found = f.pick(wanted, varying(a.t, held), found)
			} else {
				f.store(f.pick(wanted, a.values[0], varying(a.t, held)).v, address)
			}
		}
		if a.op == ir.Write {
			return nil
		}
		return []lanes{found}
	})
}
