package dense

import (
	"math"
	"slices"

	"github.com/taichi-go/taichi_go/core/cost"
	"github.com/taichi-go/taichi_go/core/index"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// MergeChannels serves a nest that does the same to each of a few adjacent scalars of its cells, such as the channels of
// a pixel. It keeps the code of one channel and makes the rows as many times longer, so that the lanes take memory as
// it lies and nothing is shuffled (loop rerolling). It needs loops scheduled, with their axes in their last order.
func MergeChannels(k *ir.Kernel, target cost.Target) {
	eachNest(k, func(n *nest) bool {
		if !n.loop.Loop().AnyOrder || k.Variant.Overlap || k.Variant.Strided || target.Lanes(k.Options) == 1 || n.isTiny() ||
			n.versions() != nil || len(cost.Carried(n.loop)) > 0 {
			return false
		}
		c := findChannels(n)
		if c == nil || !c.canStretch(n.loop.Args[2*n.lastAxis()]) || !c.canStretch(n.loop.Args[2*n.lastAxis()+1]) {
			return false
		}
		if !c.spread() || !c.areAlike() {
			n.loop.Loop().Note("the entries of its cells are not taken as part of the row: they are mixed, or treated differently")
			return false
		}
		c.merge()
		return true
	})
}

// channels sorts the code of a nest by the channel that it works on. What belongs to none serves them all.
type channels struct {
	*nest
	count     int64
	subscript map[*ir.Instr]int // of each access that the lanes make: which subscript picks the channel
	of        map[any]int64     // the channel of a value or a variable
}

// mostChannels keeps the merged index far from overflowing.
const mostChannels = 16

// findChannels returns nil unless every access that differs among the lanes goes to one channel of adjacent cells.
func findChannels(n *nest) *channels {
	c := &channels{nest: n, subscript: map[*ir.Instr]int{}, of: map[any]int64{}}
	varying := n.varying(n.loop.Body())
	isVarying := func(v *ir.Instr) bool { return varying[v] }
	irregular := n.loop.Body().Contains(func(in *ir.Instr) bool {
		if in.Buffer() == nil || !slices.ContainsFunc(in.Place().Index, isVarying) {
			return in.Buffer() != nil && in.Writes()
		}
		place := in.Place()
		at, along, count := channelOf(n.kernel, place)
		if count < 2 || count > mostChannels || c.count != 0 && count != c.count || in.Op != ir.Load && in.Op != ir.Store {
			return true
		}
		channel, known := place.Index[at].IntValue()
		c.count, c.subscript[in], c.of[in] = count, at, channel
		return !known || channel < 0 || channel >= count || !follows(place.Index[along], n.lane(), varying) ||
			slices.ContainsFunc(slices.Delete(slices.Clone(place.Index), along, along+1), isVarying)
	})
	if irregular || c.count == 0 {
		return nil
	}
	return c
}

// channelOf returns the subscript of a place that counts adjacent scalars, the one that counts the cells which they
// fill, and how many there are to a cell. They are the entries of an element, or a last axis of known extent.
func channelOf(k *ir.Kernel, p ir.Place) (at, along int, count int64) {
	components, rank := p.Buffer.Components, p.Buffer.Rank
	first := components[0]
	if rank == 0 || cost.InnermostAxis(p) != rank-1 {
		return 0, 0, 0
	}
	if first.Layout != nil {
		_, flat := first.Layout.IndexOrder()
		size := int64(first.Type.Size())
		for entry, c := range components {
			flat = flat && c.Type == first.Type && c.Layout.Parent == first.Layout.Parent && c.Layout.Offset == int64(entry)*size
		}
		if !flat || first.Layout.Parent.CellSize != int64(len(components))*size {
			return 0, 0, 0
		}
	}
	if len(components) > 1 || rank == 1 {
		return rank, rank - 1, int64(len(components))
	}
	origins, extents := p.Bounds()
	count, known := k.Variant.Fixed(extents[rank-1]).IntValue()
	if !known || origins[rank-1] != 0 {
		return 0, 0, 0
	}
	return rank - 1, rank - 2, count
}

// follows reports whether a subscript steps with the lanes, apart from a clamp or a wrap at the borders.
func follows(v, lane *ir.Instr, varying map[*ir.Instr]bool) bool {
	moving, _ := index.Of(v).Split(index.Uses(func(atom *ir.Instr) bool { return varying[atom] }))
	if len(moving.Terms) != 1 || moving.Terms[0].Factor != 1 || len(moving.Terms[0].Atoms) != 1 {
		return false
	}
	switch atom := moving.Terms[0].Atoms[0]; atom.Op {
	case ir.Min, ir.Max, ir.Mod:
		return !varying[atom.Args[1]] && follows(atom.Args[0], lane, varying) || atom.Op != ir.Mod && !varying[atom.Args[0]] && follows(atom.Args[1], lane, varying)
	default:
		return atom == lane
	}
}

// canStretch reports whether a bound of the last axis is sure to be small enough to multiply.
func (c *channels) canStretch(bound *ir.Instr) bool {
	const most = math.MaxInt32 / mostChannels
	if c.facts.Of(bound).Within(-most, most) {
		return true
	}
	// The extent of an array that the lanes reach is below CompactBytes even in scalars.
	for access, at := range c.subscript {
		_, extents := access.Place().Bounds()
		if gap, near := index.Of(bound).Gap(index.Of(extents[at-1])); near && max(gap, -gap) < most/2 && extents[at-1].Op == ir.Slot {
			return true
		}
	}
	return false
}

// spread gives each value and variable the channel of what it is made of, and reports whether none has two.
func (c *channels) spread() (unmixed bool) {
	for known := 0; known != len(c.of); {
		known = len(c.of)
		mixed := false
		join := func(to, from any) {
			if channel, has := c.of[from]; has {
				old, had := c.of[to]
				mixed, c.of[to] = mixed || had && old != channel, channel
			}
		}
		c.loop.Body().Walk(func(in *ir.Instr) {
			for _, arg := range in.Args {
				join(in, arg)
			}
			if v := in.Var(); v != nil {
				join(v, in)
				join(in, v)
			}
			_, coloured := c.of[in]
			mixed = mixed || coloured && (len(in.Blocks) > 0 || in.Op == ir.Assert)
		})
		if mixed {
			return false
		}
	}
	return true
}

// areAlike reports whether each channel has the same code as the first, in the same blocks and in the same order. What
// serves all channels is then repeated for each, so it must be cheap or the same in all lanes.
func (c *channels) areAlike() bool {
	twins, varying, alike := map[any]any{}, c.varying(c.loop.Body()), true
	var compare func(b *ir.Block)
	compare = func(b *ir.Block) {
		lists := make([][]*ir.Instr, c.count)
		for _, in := range b.Instrs {
			if channel, has := c.of[in]; has {
				lists[channel] = append(lists[channel], in)
			} else if in.Op.Pure() && in.Type.IsFloat() && varying[in] && !slices.ContainsFunc(in.Args, func(arg *ir.Instr) bool { return arg.Var() != nil }) {
				alike = false
			}
			if len(in.Blocks) > 0 {
				alike, lists = alike && c.match(lists, twins), make([][]*ir.Instr, c.count)
			}
			for _, inner := range in.Blocks {
				compare(inner)
			}
		}
		alike = alike && c.match(lists, twins)
	}
	compare(c.loop.Body())
	return alike
}

// match pairs each instruction with that of the first channel, and keeps the pairs in twins.
func (c *channels) match(lists [][]*ir.Instr, twins map[any]any) bool {
	for _, list := range lists[1:] {
		if len(list) != len(lists[0]) {
			return false
		}
		for k, in := range list {
			model := lists[0][k]
			if twins[in] = model; in.Op == ir.Declare && model.Op == ir.Declare && in.Var().Len == model.Var().Len && in.Var().Type == model.Var().Type {
				twins[in.Var()] = model.Var()
			}
			if in.Op != model.Op || in.Type != model.Type || in.Flags != model.Flags || in.Bits != model.Bits || len(in.Args) != len(model.Args) ||
				in.Aux != model.Aux && twins[in.Aux] != any(model.Aux) {
				return false
			}
			for at, arg := range in.Args {
				if picks, has := c.subscript[in]; (!has || at != picks) && twins[arg] != any(model.Args[at]) && !ir.Same(arg, model.Args[at]) {
					return false
				}
			}
			if _, has := c.subscript[in]; has != (c.subscript[model] > 0) {
				return false
			}
		}
	}
	return true
}

func (c *channels) merge() {
	body, last := c.loop.Body(), c.lastAxis()
	column, scalar, first := body.Params[last], &ir.Instr{Op: ir.Input, Type: types.I32}, new(ir.Block)
	body.Params[last] = scalar
	for k := 2 * last; k < 2*last+2; k++ {
		c.loop.Args[k] = c.before.OpInt(ir.Mul, c.loop.Args[k], c.count)
	}
	// The index algebra puts the two together again in the address.
	b := &ir.Builder{Block: first, Site: c.loop.Site}
	cell, channel := b.OpInt(ir.FloorDiv, scalar, c.count), b.OpInt(ir.Mod, scalar, c.count)
	r := ir.NewRewriter(func(r *ir.Rewriter, in *ir.Instr) *ir.Instr {
		if c.of[in] > 0 {
			return nil
		}
		if at, picks := c.subscript[in]; picks {
			in.Args[at] = channel
		}
		return r.Keep(in)
	})
	r.Replace(column, cell)
	r.Rewrite(body)
	body.Instrs = append(first.Instrs, body.Instrs...)
	c.loop.Loop().Note("the %d entries of each cell are taken as part of the row", c.count)
}
