package dense

import (
	"slices"

	"github.com/taichi-go/taichi_go/core/cost"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// panels keeps what an inner loop loads or computes alike for every row, in arrays that have the lanes side by side and
// the iterations in order. They are filled once for a tile of rows.
type panels struct {
	*rows
	values  []*ir.Instr
	around  map[*ir.Instr][]*ir.Instr // the loops around each
	arrays  map[*ir.Instr]*ir.Var
	gathers bool // some lanes of the loads lie in different rows
}

// These bound the memory of a thread's panels, to 64 MB for 32 lanes of f32.
const (
	mostPanels       = 4
	mostPanelEntries = 1 << 17
)

// shortWalk is the most rows that an inner loop may cross for them to stay in the first cache as they lie.
const shortWalk = 32

// findPanels returns the values that are worth keeping, or nil.
func findPanels(r *rows) *panels {
	p := &panels{rows: r, around: map[*ir.Instr][]*ir.Instr{}, arrays: map[*ir.Instr]*ir.Var{}}
	inLoop, varying, costly := ir.InsideOf(r.loop).Values, r.varying(r.loop.Body()), map[*ir.Instr]bool{}
	var search func(b *ir.Block, loops []*ir.Instr)
	search = func(b *ir.Block, loops []*ir.Instr) {
		for _, in := range b.Instrs {
			switch {
			case r.fused[in] && !slices.ContainsFunc(in.Args, func(arg *ir.Instr) bool { return inLoop[arg] }):
				within := slices.Clip(loops)
				if in.Op == ir.For {
					within = append(within, in)
				}
				for _, inner := range in.Blocks {
					search(inner, within)
				}
			case !r.own[in] && varying[in] && len(loops) > 0:
				p.around[in] = loops
				costly[in] = p.isCostly(in, loops) || slices.ContainsFunc(in.Args, func(arg *ir.Instr) bool { return costly[arg] })
			}
		}
	}
	search(r.loop.Body(), nil)
	r.loop.Body().Walk(func(in *ir.Instr) {
		for _, arg := range in.Args {
			if costly[arg] && p.around[in] == nil && arg.Type != types.U1 && !slices.Contains(p.values, arg) {
				p.values = append(p.values, arg)
			}
		}
	})
	if len(p.values) == 0 || len(p.values) > mostPanels {
		return nil
	}
	return p
}

func (p *panels) isCostly(in *ir.Instr, loops []*ir.Instr) bool {
	if in.Buffer() == nil {
		return in.Op.Transcendental()
	}
	if cost.Contiguity(in.Place(), p.lane()) < 0 {
		p.gathers = true
		return true
	}
	return slices.ContainsFunc(loops, func(loop *ir.Instr) bool {
		return cost.Contiguity(in.Place(), loop.Body().Params[0]) < 0 && cost.Trips(loop) > shortWalk
	})
}

// fit emits whether the panels are short enough to keep. It needs no value of the loop.
func (p *panels) fit(b *ir.Builder) *ir.Instr {
	fits := ir.Bool(true)
	for _, v := range p.values {
		entries := ir.Int(types.I64, 1)
		for _, loop := range p.around[v] {
			entries = b.OpInt(ir.Min, b.Op(ir.Mul, entries, length(b, loop.Args[0], loop.Args[1])), mostPanelEntries+1)
		}
		fits = b.Op(ir.And, fits, b.OpInt(ir.Le, entries, mostPanelEntries))
	}
	return fits
}

// length emits how many indices a range has, as an i64.
func length(b *ir.Builder, begin, end *ir.Instr) *ir.Instr {
	return b.OpInt(ir.Max, b.Op(ir.Sub, b.Cast(end, types.I64), b.Cast(begin, types.I64)), 0)
}

// cursors says where each panel goes on.
type cursors map[*ir.Instr]ir.Place

func (p *panels) openCursors(b *ir.Builder) cursors {
	opened := cursors{}
	for _, v := range p.values {
		opened[v] = ir.Place{Var: b.Declare("cursor", types.I32, 1)}
	}
	return opened
}

// next returns the entry of a value's panel that is due.
func (p *panels) next(b *ir.Builder, at cursors, v *ir.Instr) ir.Place {
	position := b.Load(at[v])
	b.Store(at[v], b.OpInt(ir.Add, position, 1))
	return ir.Place{Var: p.arrays[v], Index: []*ir.Instr{position}}
}

// fill emits the panels, and under a condition the part of the body that fills them.
func (p *panels) fill(b *ir.Builder, condition *ir.Instr) {
	for _, v := range p.values {
		p.arrays[v] = b.Declare("panel", v.Type, ir.Growing)
	}
	b.If(condition, func() {
		at, copies := p.openCursors(b), ir.NewCloner()
		var emit func(block *ir.Block)
		emit = func(block *ir.Block) {
			for _, in := range block.Instrs {
				if p.fused[in] {
					header := b.Emit(emptyCopy(copies, in))
					for k, inner := range in.Blocks {
						b.Within(header.Blocks[k], func() { emit(inner) })
					}
				} else if !p.own[in] && in.Op != ir.Assert {
					if copies.Values[in] = b.Emit(copies.Instr(in)); p.arrays[in] != nil {
						b.Store(p.next(b, at, in), copies.Values[in])
					}
				}
			}
		}
		filling := new(ir.Block)
		if b.Within(filling, func() { emit(p.loop.Body()) }); p.gathers {
			emitVersions(b, ir.Bool(true), copyOf(filling), filling) // so that its runs can be turned
		} else {
			b.Block.Instrs = append(b.Block.Instrs, filling.Instrs...)
		}
	}, nil)
}

// jam is rows.jam, with the values taken from their panels.
func (p *panels) jam(first *ir.Instr, count int) *ir.Block {
	start := &ir.Builder{Block: new(ir.Block), Site: p.loop.Site}
	at := p.openCursors(start)
	jammed := p.rows.jam(first, count, func(b *ir.Builder, v *ir.Instr) *ir.Instr {
		if p.arrays[v] == nil {
			return nil
		}
		return b.Load(p.next(b, at, v))
	})
	jammed.Instrs = append(start.Block.Instrs, jammed.Instrs...)
	return jammed
}
