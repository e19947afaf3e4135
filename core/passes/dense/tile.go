package dense

import (
	"math"

	"github.com/taichi-go/taichi_go/core/cost"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// Tile makes each iteration of a nest whose order is free do a block of rows at once, where they share enough work or
// would wait for their sums (unroll-and-jam). What all rows load the slow way is first packed, once for a tile of many
// blocks. Each iteration keeps its own order, so no sum changes. It needs invariants hoisted.
func Tile(k *ir.Kernel, target cost.Target) {
	eachNest(k, func(n *nest) bool {
		if !n.loop.Loop().AnyOrder || n.versions() != nil || n.isTiny() || target.Lanes(k.Options) == 1 {
			return false
		}
		t := chooseTiling(n, target)
		if t != nil {
			t.apply()
		}
		return t != nil
	})
}

// tiling is a way to run a nest.
type tiling struct {
	*rows
	block, width int // rows and lanes that run at once
	gain         float64
	panels       *panels     // nil if nothing is packed
	turned       []*ir.Instr // the accesses that are contiguous from row to row, and not from lane to lane
}

const (
	leastGain         = 1.3
	groupCycles       = 2  // of counting, testing and masking
	leastWithoutLoads = 12 // cycles
	trialRows         = 4
	mostRows          = 8
	tileRows          = 256 // that share the panels
	fewestToPack      = 16
	registersInRow    = 2
)

func chooseTiling(n *nest, target cost.Target) (best *tiling) {
	if 2*n.loop.Body().Size() > cost.Jammed {
		return nil
	}
	for axis := n.lastAxis() - 1; axis >= 0; axis-- {
		t := &tiling{rows: newRows(n, axis)}
		if t.size(target); t.block < 2 || t.gain < leastGain {
			continue
		}
		if why := t.whyNotJammed(); why != "" {
			n.loop.Loop().Note("its rows are not jammed: %s", why)
		} else if best == nil || t.gain > 1.1*best.gain {
			best = t
		}
	}
	return best
}

// size fits the block to the registers, or to a square that can be turned, and estimates what it gains.
func (t *tiling) size(target cost.Target) {
	body, widest, sums := t.loop.Body(), 4, 0
	body.Walk(func(in *ir.Instr) {
		if in.Type.IsFloat() || in.Buffer() != nil {
			widest = max(widest, in.Type.Size())
		}
		if in.Op == ir.For && t.fused[in] {
			sums = max(sums, len(cost.Carried(in)))
		}
	})
	t.block, t.width, t.turned = trialRows, target.WidestBytes()/widest, turnable(body.Instrs, t.lane(), t.index())
	switch {
	case len(t.turned) > 0:
		t.block = cost.CacheLine / 4
	case sums > 0:
		t.block, t.width = mostRows, registersInRow*t.width
		for t.block > 2 && t.block*sums*registersInRow > target.Registers()/2 {
			t.block /= 2
		}
	}
	rows, knownRows := ir.Extent(t.loop, t.axis)
	for t.block > 1 && (t.block*body.Size() > cost.Jammed || knownRows && wastes(rows, t.block)) {
		t.block /= 2
	}
	columns, knownColumns := ir.Extent(t.loop, t.lastAxis())
	for knownColumns && t.width > target.Lanes(t.kernel.Options) && (columns+int64(t.width)-1)/int64(t.width)*int64(t.width) > columns*5/4 {
		t.width /= 2
	}
	if t.block < 2 {
		return
	}
	if !body.Holds(ir.Load) && len(t.turned) == 0 && cost.Work(body, t.varying(body)) < leastWithoutLoads {
		return // A fill is bound by memory, and more rows are only more streams.
	}
	if t.gain = t.estimate(); len(t.turned) > 0 {
		t.gain = max(t.gain, 2*leastGain)
	}
	if !knownRows || rows >= fewestToPack {
		t.panels = findPanels(t.rows)
	}
}

// wastes reports whether blocks of some size would leave too many of a count over, for the slow version.
func wastes(count int64, block int) bool { return count < int64(block) || count%int64(block)*8 > count }

// turnable returns the accesses that move far with one index and to the next cell with another.
func turnable(instrs []*ir.Instr, far, near *ir.Instr) (accesses []*ir.Instr) {
	for _, in := range instrs {
		if in.Op == ir.If {
			accesses = append(append(accesses, turnable(in.Blocks[0].Instrs, far, near)...), turnable(in.Blocks[1].Instrs, far, near)...)
		} else if (in.Op == ir.Load || in.Op == ir.Store) && cost.Contiguity(in.Place(), far) < 0 && cost.Contiguity(in.Place(), near) > 0 {
			accesses = append(accesses, in)
		}
	}
	return accesses
}

// estimate jams a few rows on trial, and returns how many times less work that leaves.
func (t *tiling) estimate() float64 {
	count := min(t.block, trialRows)
	trial := t.jam(t.index(), count, nil)
	for v := range t.shared {
		// The totals must count as used, or all that leads to them would go.
		trial.Instrs = append(trial.Instrs, &ir.Instr{Op: ir.Address, Type: types.U64, Aux: v})
	}
	t.simplify(trial)
	before, after := float64(count)*cost.Work(t.loop.Body(), t.varying(t.loop.Body())), cost.Work(trial, t.varying(trial))
	if before <= 1.1*after {
		return 1 // the loop's own work alone does not repay the code
	}
	return (before + float64(count)*groupCycles) / (after + groupCycles)
}

func (t *tiling) apply() {
	options, body := t.loop.Loop(), t.loop.Body()
	begin, end, height := t.loop.Args[2*t.axis], t.loop.Args[2*t.axis+1], int64(t.block)
	options.Note("%d rows are jammed, and share their loads and their loops", t.block)
	if len(t.turned) > 0 {
		options.Note("tiles of %s are turned in registers", t.turned[0].Buffer().Name)
	}
	for _, access := range t.turned {
		access.Flags |= ir.Turned
	}
	if t.panels != nil {
		options.Note("what is the same for every row is packed, once for %d rows", tileRows)
		t.keepForFewRows()
		height = tileRows
		body.Walk(func(in *ir.Instr) {
			if in.Op == ir.For {
				in.Loop().Lockstep = false // the panels are laid out for lanes on the outer loop
			}
		})
	}
	tiled := &ir.Block{Params: append([]*ir.Instr(nil), body.Params...)}
	tiled.Params[t.axis] = &ir.Instr{Op: ir.Input, Type: types.I32}
	b := &ir.Builder{Block: tiled, Site: t.loop.Site}
	first := b.Op(ir.Add, b.OpInt(ir.Mul, tiled.Params[t.axis], height), begin)
	if t.panels == nil {
		t.emitBlock(b, first, end, ir.Bool(true), func(first *ir.Instr) *ir.Block { return t.jam(first, t.block, nil) })
	} else {
		var fits *ir.Instr
		insertBefore(t.task.Body(), t.loop, func(b *ir.Builder) { fits = t.panels.fit(b) })
		t.panels.fill(b, fits)
		b.For(ir.Loop{}, []*ir.Instr{ir.I32(0), pieces(b, first, endOf(b, first, height, end), int64(t.block))}, func(blocks *ir.Instr) {
			first := b.Op(ir.Add, b.OpInt(ir.Mul, blocks.Body().Params[0], int64(t.block)), first)
			t.emitBlock(b, first, end, fits, func(first *ir.Instr) *ir.Block { return t.panels.jam(first, t.block) })
		})
	}
	t.loop.Args[2*t.axis], t.loop.Args[2*t.axis+1] = ir.I32(0), pieces(t.before, begin, end, height)
	t.loop.Blocks[0], options.Width = tiled, t.width
}

// keepForFewRows leaves the nest as it is for launches with too few rows to repay a gather, where its inner loop would
// have had the lanes.
func (t *tiling) keepForFewRows() {
	if _, known := ir.Extent(t.loop, t.axis); known || !t.panels.gathers {
		return
	}
	spare, b := ir.NewCloner().Instr(t.task), t.before
	spare.TaskLoop().Loop().Spare = true
	few := b.OpInt(ir.Lt, length(b, t.loop.Args[2*t.axis], t.loop.Args[2*t.axis+1]), fewestToPack)
	t.instead = func() { b.If(few, func() { b.Emit(spare) }, func() { b.Emit(t.task) }) }
}

// emitBlock emits the rows from first on: jammed if there is a whole block of them, and otherwise one by one.
func (t *tiling) emitBlock(b *ir.Builder, first, end, condition *ir.Instr, jam func(first *ir.Instr) *ir.Block) {
	if rows, known := ir.Extent(t.loop, t.axis); !known || rows%int64(t.block) != 0 {
		condition = b.Op(ir.And, condition, b.Op(ir.Not, b.Below(b.Op(ir.Sub, end, first), ir.I32(int64(t.block)))))
	}
	usual, general := jam(first), new(ir.Block)
	b.Within(general, func() {
		b.For(ir.Loop{}, []*ir.Instr{first, endOf(b, first, int64(t.block), end)}, func(row *ir.Instr) {
			b.Block.Instrs = t.loop.Body().Instrs
			b.Block.Substitute(map[*ir.Instr]*ir.Instr{t.index(): row.Body().Params[0]})
		})
	})
	emitVersions(b, condition, usual, general)
}

// pieces emits how many pieces of a size cover a range.
func pieces(b *ir.Builder, begin, end *ir.Instr, size int64) *ir.Instr {
	count := b.DivideUnsigned(ir.Div, b.OpInt(ir.Add, length(b, begin, end), size-1), ir.Int(types.I64, size))
	return b.Cast(b.OpInt(ir.Min, count, math.MaxInt32), types.I32)
}

// endOf emits where the piece that starts at first ends, without overflow.
func endOf(b *ir.Builder, first *ir.Instr, size int64, end *ir.Instr) *ir.Instr {
	return b.Op(ir.Min, b.OpInt(ir.Add, b.OpInt(ir.Min, first, math.MaxInt32-size), size), end)
}
