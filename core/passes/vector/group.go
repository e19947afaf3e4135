package vector

import (
	"cmp"
	"slices"

	"github.com/taichi-go/taichi_go/core/depend"
	"github.com/taichi-go/taichi_go/core/ir"
)

// GroupAccesses brings together the accesses to the components of one cell, so that they share their guards and their
// address, and move as short vectors. Reads move up to the first of them, and writes down to the last. It takes the
// stage Addresses, and nothing may move an access afterwards.
func GroupAccesses(k *ir.Kernel) {
	groups := 0
	for _, body := range k.Bodies() {
		uses := ir.Uses(body)
		groupWithin(body, k, uses, &groups)
		body.Walk(func(in *ir.Instr) {
			for _, inner := range in.Blocks {
				groupWithin(inner, k, uses, &groups)
			}
		})
	}
}

// These bound the search, and the registers that one group needs.
const (
	maxOpenGroups = 32
	maxGroupSize  = 16
)

type accessGroup struct {
	members []*ir.Instr
	// written holds the locations that have changed since a group of reads began.
	written map[depend.Location]bool
}

func groupWithin(b *ir.Block, kernel *ir.Kernel, uses map[*ir.Instr]int, groups *int) {
	groupTurns(b, kernel, groups)
	var open []*accessGroup
	groupOf := map[*ir.Instr]*accessGroup{}
	for _, in := range b.Instrs {
		if in.Op.Pure() || in.Op.Class() == ir.Memory && in.Access() == nil {
			continue
		}
		if in.Access() == nil || in.Synchronises() || in.Var() != nil && in.Var().Ref != nil {
			open = nil
			continue
		}
		touched := depend.Locations(kernel, in)
		groupable := in.Var() == nil && in.Access().Group == 0 && (in.Op == ir.Read || in.Op == ir.Write || in.Op == ir.Modify && uses[in] == 0)
		var joined *accessGroup
		open = slices.DeleteFunc(open, func(g *accessGroup) bool {
			if groupable && joined == nil && g.accepts(in, touched) {
				joined = g
				return false
			}
			return g.endsAt(in, touched, kernel)
		})
		if joined != nil && in.Writes() {
			joined.sinkPast(open, kernel)
		}
		if joined == nil && groupable {
			joined = &accessGroup{written: map[depend.Location]bool{}}
			open = append(open[max(0, len(open)-maxOpenGroups):], joined)
		}
		if joined != nil {
			joined.members, groupOf[in] = append(joined.members, in), joined
		}
	}
	instrs := b.Instrs
	b.Instrs = make([]*ir.Instr, 0, len(instrs))
	for _, in := range instrs {
		switch g := groupOf[in]; {
		case g == nil || len(g.members) == 1:
			b.Instrs = append(b.Instrs, in)
		case in.Op == ir.Read && in == g.members[0], in.Op != ir.Read && in == g.members[len(g.members)-1]:
			sorted := slices.SortedFunc(slices.Values(g.members), func(x, y *ir.Instr) int {
				return cmp.Compare(x.Access().Displacement, y.Access().Displacement)
			})
			*groups++
			for _, member := range sorted {
				member.Access().Group = *groups
			}
			b.Instrs = append(b.Instrs, sorted...)
		}
	}
}

func (g *accessGroup) accepts(in *ir.Instr, touched []depend.Location) bool {
	first := g.members[0]
	x, y, address := first.Access(), in.Access(), 1+2*in.Access().Checks
	return len(g.members) < maxGroupSize && in.Op == first.Op && in.Update() == first.Update() && x.Scattered == y.Scattered &&
		in.Flags == first.Flags && in.AccessType() == first.AccessType() && x.Storage == y.Storage && x.Scale == y.Scale &&
		x.Checks == y.Checks && x.Bounded == y.Bounded && slices.EqualFunc(first.Args[:address], in.Args[:address], ir.Same) &&
		// Only members of one cell: two cells, in different lanes, could be the same memory.
		len(x.Components) == 1 && len(y.Components) == 1 && sameCell(x.Components[0], y.Components[0]) &&
		!slices.ContainsFunc(g.members, func(m *ir.Instr) bool { return m.Access().Displacement == y.Displacement }) &&
		!slices.ContainsFunc(touched, func(location depend.Location) bool { return g.written[location] })
}

// sinkPast tells the groups of reads that the members of a group of writes have moved down to the current place.
func (g *accessGroup) sinkPast(open []*accessGroup, kernel *ir.Kernel) {
	for _, other := range open {
		for _, member := range g.members {
			if other.members[0].Op == ir.Read {
				other.written[depend.Locations(kernel, member)[0]] = true
			}
		}
	}
}

// sameCell reports whether two components lie in the same cells. Those of an array have no layout.
func sameCell(x, y *ir.Component) bool {
	return x.Storage == y.Storage && (x.Layout == nil || x.Layout.Parent == y.Layout.Parent)
}

// endsAt takes note of an access that does not belong to the group, and reports whether the group must end there.
func (g *accessGroup) endsAt(in *ir.Instr, touched []depend.Location, kernel *ir.Kernel) bool {
	if g.members[0].Op == ir.Read {
		for _, location := range touched {
			g.written[location] = g.written[location] || in.Writes()
		}
		return false
	}
	return slices.ContainsFunc(g.members, func(member *ir.Instr) bool {
		return slices.Contains(touched, depend.Locations(kernel, member)[0])
	})
}
