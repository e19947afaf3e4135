package memory

import (
	"slices"

	"github.com/taichi-go/taichi_go/core/depend"
	"github.com/taichi-go/taichi_go/core/index"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/layout"
)

// A particle touches a small box of grid nodes. Each of them lies in the block of one of the box's corners, so only
// the corners need a walk: 8 in place of 27.

// box is the accesses of some straight-line code to one pool, at indices that differ by constants.
type box struct {
	pool      *layout.Pool
	activates bool
	base      [layout.MaxAxes]index.Form
	members   []*ir.Instr
	offsets   [][layout.MaxAxes]int64
	least     [layout.MaxAxes]int64
	most      [layout.MaxAxes]int64
}

// cornerSteps says, on each axis, how far an access is from the two sides of its box.
type cornerSteps [layout.MaxAxes][2]int64

const maxOpenBoxes = 16

// findBoxes returns the steps of each access that lies in a box whose corners are all accessed too.
func findBoxes(body *ir.Block) map[*ir.Instr]*cornerSteps {
	steps := map[*ir.Instr]*cornerSteps{}
	var visit func(b *ir.Block)
	visit = func(b *ir.Block) {
		var open []*box
		closeAll := func() {
			for _, found := range open {
				found.record(steps)
			}
			open = nil
		}
		for _, in := range b.Instrs {
			if !in.Op.Pure() && in.Op.Class() != ir.Memory || len(open) > maxOpenBoxes {
				closeAll()
			}
			if single := boxOf(in); single != nil {
				if k := slices.IndexFunc(open, single.sameBase); k >= 0 {
					open[k].add(in, single.least)
				} else {
					open = append(open, single)
				}
			}
			for _, inner := range in.Blocks {
				visit(inner)
			}
		}
		closeAll()
	}
	visit(body)
	return steps
}

func boxOf(in *ir.Instr) *box {
	if !isIrregular(in) || !knowsItsComponent(in) || in.QuantisedComponent() != nil {
		return nil
	}
	component := in.Place().Components()[0]
	pointer := component.Layout.Level().LastPointer()
	if pointer == nil {
		return nil
	}
	b := &box{pool: pointer.Pool, activates: depend.Activates(in)}
	for k, axis := range component.Layout.UsedAxes() {
		b.base[axis] = index.Of(in.Args[k])
		b.least[axis], b.base[axis].Constant = b.base[axis].Constant-component.Origin(k), 0
	}
	b.most = b.least
	b.add(in, b.least)
	return b
}

func (b *box) sameBase(other *box) bool {
	return b.pool == other.pool && b.activates == other.activates &&
		slices.EqualFunc(b.base[:], other.base[:], index.Form.Equals) &&
		slices.Equal(b.leaf().Shape(), other.leaf().Shape()) && slices.Equal(b.leaf().UsedAxes(), other.leaf().UsedAxes())
}

func (b *box) leaf() *layout.Node { return b.members[0].Place().Components()[0].Layout }

func (b *box) add(in *ir.Instr, offset [layout.MaxAxes]int64) {
	b.members, b.offsets = append(b.members, in), append(b.offsets, offset)
	for axis, at := range offset {
		b.least[axis], b.most[axis] = min(b.least[axis], at), max(b.most[axis], at)
	}
}

func (b *box) record(steps map[*ir.Instr]*cornerSteps) {
	route := b.leaf().Level().Route()
	needed, corners := 1, map[[layout.MaxAxes]int64]bool{}
	for axis, size := range route.Legs[len(route.Legs)-1].Extents {
		if width := b.most[axis] - b.least[axis]; width > 0 && (width > size || size&(size-1) != 0) {
			return
		} else if width > 0 {
			needed *= 2
		}
	}
	found := make([]cornerSteps, len(b.members))
	for k, offset := range b.offsets {
		for axis, at := range offset {
			if at != b.least[axis] && at != b.most[axis] {
				found[k][axis] = [2]int64{b.least[axis] - at, b.most[axis] - at}
			}
		}
		if found[k] == (cornerSteps{}) {
			corners[offset] = true
		}
	}
	for k, in := range b.members {
		if len(corners) == needed && len(route.Lists()) == 0 {
			steps[in] = &found[k]
		}
	}
}

// blockFromCorners is blockAt for the last leg, by way of the corners of the access's box on the axes from one on.
func (w *walker) blockFromCorners(leg, axis int, blocks coordinates) (number *ir.Instr, maybe0 bool) {
	if axis == layout.MaxAxes {
		return w.blockAt(leg, blocks)
	}
	if w.corners[axis] == [2]int64{} {
		return w.blockFromCorners(leg, axis+1, blocks)
	}
	own := blocks[axis]
	var sides, positions [2]*ir.Instr
	for side, step := range w.corners[axis] {
		var sideMaybe0 bool
		positions[side], _ = w.split(w.normal(w.OpInt(ir.Add, w.index[axis], step)), w.route.Legs[leg].Extents[axis])
		blocks[axis] = positions[side]
		sides[side], sideMaybe0 = w.blockFromCorners(leg, axis+1, blocks)
		maybe0 = maybe0 || sideMaybe0
	}
	return w.Op(ir.Select, w.Op(ir.Eq, own, positions[0]), sides[0], sides[1]), maybe0
}
