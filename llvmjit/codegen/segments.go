package codegen

import (
	"fmt"

	ll "github.com/llir/llvm/ir"
	lltypes "github.com/llir/llvm/ir/types"
	"github.com/llir/llvm/ir/value"

	"github.com/taichi-go/taichi_go/core/cost"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// LLVM's time grows with the square of a function's size, so a huge block is cut into segments, each a function of
// its own. What passes from one to another waits in a depot on the stack of the function that they came from.
const (
	hugeBlock   = 900
	segmentSize = 240
)

// depot is shared by a function and all the segments cut from it.
type depot struct {
	body    *ir.Block
	memory  *ll.InstAlloca
	bytes   int64
	values  map[*ir.Instr]parked
	vars    map[*ir.Var]int64 // of the variables that a segment declares for later ones
	uses    map[*ir.Instr]int
	touches map[*ir.Var]int
}

// parked is a value in the depot.
type parked struct {
	offset int64
	model  lanes
}

func (d *depot) reserve(bytes int64) int64 {
	unit := min(32, bytes+bytes%2*7)
	d.bytes = (d.bytes+unit-1)/unit*unit + bytes
	d.memory.ElemType = lltypes.NewArray(uint64(d.bytes), lltypes.I8)
	return d.bytes - bytes
}

func (f *function) openDepot() {
	if d := f.depot; d.memory == nil {
		d.memory, d.values, d.vars = f.scratch(1).(*ll.InstAlloca), map[*ir.Instr]parked{}, map[*ir.Var]int64{}
		d.uses, d.touches = countUses(d.body)
		f.depotAddress = d.memory
	}
}

func countUses(b *ir.Block) (map[*ir.Instr]int, map[*ir.Var]int) {
	uses, touches := ir.Uses(b), map[*ir.Var]int{}
	b.Walk(func(in *ir.Instr) {
		if in.Var() != nil {
			touches[in.Var()]++
		}
	})
	return uses, touches
}

func (f *function) park(x lanes) parked {
	bytes := int64(8)
	if x.isVector() {
		bytes = int64(f.width * max(4, x.t.Size()))
	}
	p := parked{f.depot.reserve(bytes), x}
	f.store(x.v, f.at(f.depotAddress, p.offset))
	return p
}

func (f *function) fetch(p parked) lanes {
	return p.model.with(f.derive(derivedKey{form: "parked", stride: p.offset}, func() value.Value {
		return f.load(p.model.v.Type(), f.at(f.depotAddress, p.offset))
	}))
}

// has reports whether a value can be had here without having been asked for beforehand.
func (f *function) has(values ...*ir.Instr) bool {
	for _, in := range values {
		if _, known := f.values[in]; !known && !in.Floating() {
			return false
		}
	}
	return true
}

// staysPut reports whether an instruction needs more of its function than values and variables.
func staysPut(in *ir.Instr) bool {
	rooted := func(in *ir.Instr) bool {
		return in.Op == ir.Task || in.Op == ir.Call || in.Op == ir.Roster || in.Op == ir.Result || in.IsParallel() ||
			in.Var() != nil && (in.Var().Ref != nil || in.Var().Len == ir.Growing)
	}
	alone := &ir.Block{Instrs: []*ir.Instr{in}}
	return alone.Contains(rooted) || len(alone.OutwardJumps()) > 0
}

func (f *function) emitBlock(b *ir.Block) {
	if cost.Weight(&ir.Instr{Blocks: []*ir.Block{b}}) < hugeBlock {
		f.emitInstrs(b.Instrs)
		return
	}
	start, weight := 0, 0
	cut := func(end int) {
		if weight < segmentSize/4 {
			f.emitInstrs(b.Instrs[start:end])
		} else {
			f.emitSegment(&ir.Block{Instrs: b.Instrs[start:end]})
		}
		start, weight = end, 0
	}
	for k, in := range b.Instrs {
		insideGroup := in.Access() != nil && ir.GroupAt(b.Instrs, k) == nil
		if own := cost.Weight(in); own >= hugeBlock || staysPut(in) {
			cut(k)
			cut(k + 1)
		} else if weight >= segmentSize && !insideGroup {
			cut(k)
			weight = own
		} else {
			weight += own
		}
	}
	cut(len(b.Instrs))
}

func (f *function) emitSegment(b *ir.Block) {
	f.openDepot()
	d, inside := f.depot, ir.InsideOf(&ir.Instr{Blocks: []*ir.Block{b}})
	s := f.define(fmt.Sprint("segment", len(f.Funcs)), lltypes.I32, pointer)
	s.width, s.task, s.depot, s.depotAddress = f.width, f.task, d, s.definition.Params[1]
	handOver := func(x lanes) lanes {
		if _, constant := x.v.(literal); constant || x.v == nil {
			return x
		}
		return s.fetch(f.park(x))
	}
	passMask := func(m mask) mask { return mask{handOver(m.on), handOver(uniform(types.U1, m.full)).v} }
	s.turn = handOver(f.turn)
	if s.mask = passMask(f.mask); f.group != nil {
		group := s.mask
		if *f.group != f.mask {
			group = passMask(*f.group)
		}
		s.group = &group
	}
	b.Walk(func(in *ir.Instr) {
		for _, arg := range in.Args {
			if x, known := f.values[arg]; known && !inside.Values[arg] {
				// Parked at most once wherever this place dominates.
				f.derive(derivedKey{source: x.v, form: fmt.Sprintf("park %p", arg)}, func() value.Value {
					d.values[arg] = f.park(x)
					return x.v
				})
			}
		}
		if v := in.Var(); v != nil && !inside.Vars[v] && s.vars[v] == nil {
			s.vars[v] = handOver(uniform(types.Void, f.vars[v])).v
		}
	})
	uses, touches := countUses(b)
	for _, in := range b.Instrs {
		if v := in.Var(); in.Op == ir.Declare && touches[v] < d.touches[v] {
			d.vars[v] = d.reserve(int64(v.Len * f.width * max(4, v.Type.Size())))
			f.vars[v] = f.at(f.depotAddress, d.vars[v])
		}
	}
	for k, in := range b.Instrs {
		s.emitAt(b.Instrs, k)
		if uses[in] < d.uses[in] {
			d.values[in] = s.park(s.values[in])
		}
	}
	s.finish()
	f.abortUnless(f.block.NewCall(s.definition, f.worker, f.depotAddress))
}

// storageFor returns the place in the depot of a variable that outlives its segment, or else what allocate gives.
func (f *function) storageFor(v *ir.Var, allocate func() value.Value) value.Value {
	if offset, outlives := f.depot.vars[v]; outlives {
		return f.at(f.depotAddress, offset)
	}
	return allocate()
}
