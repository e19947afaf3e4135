package passes

import (
	"cmp"
	"slices"

	"github.com/taichi-go/taichi_go/core/analysis"
	"github.com/taichi-go/taichi_go/core/ir"
)

// groupStencils finds, in loops with lanes, the reads or the sums that go to fixed places around a cell that
// differs from lane to lane, as between a particle and its grid nodes. They become one group, with one address and
// one guard for each lane.
func groupStencils(u *unit) {
	shapes, changed := analysis.InferShapes(u.Body), false
	var visit func(b *ir.Block, lanes int)
	visit = func(b *ir.Block, lanes int) {
		start := 0
		for k, in := range append(b.Instrs[:len(b.Instrs):len(b.Instrs)], &ir.Instr{}) {
			if in.Op.Pure() || in.Op.Class() == ir.Memory {
				continue
			}
			if lanes >= 4 && stencilsWithin(b.Instrs[start:k], shapes, u.aliasing) {
				changed = true
			}
			start = k + 1
			for _, inner := range in.Blocks {
				if analysis.HasLanes(in) {
					visit(inner, in.Loop.Lanes)
				} else {
					visit(inner, lanes)
				}
			}
		}
	}
	if visit(u.Body, 1); changed {
		removeDeadCode(u.Body)
	}
}

// The fewest cells for which a stencil pays, and a bound on the stack that it takes.
const (
	leastReadCells    = 8
	leastSumCells     = 2
	maxStencilMembers = 512
)

// peel splits a value into a base and a small constant that is added to it.
func peel(v *ir.Instr) (base *ir.Instr, constant int64) {
	if v.Op == ir.Add {
		if constant, ok := v.Args[1].IntValue(); ok && max(constant, -constant) < 1<<28 {
			return v.Args[0], constant
		}
	}
	return v, 0
}

func displacementOf(in *ir.Instr) int64 {
	_, cells := peel(in.Args[0])
	return in.Access.Displacement + cells*in.Access.Scale
}

func sameStencil(a, b *ir.Instr) bool {
	x, y, address := a.Access, b.Access, 1+2*a.Access.Checks
	if a.Op != b.Op || a.Update != b.Update || a.Type != b.Type || x.Storage != y.Storage || x.Scale != y.Scale ||
		x.Checks != y.Checks || where(a) != where(b) || !sameCell(x.Components[0], y.Components[0]) {
		return false
	}
	for k := range address {
		first, _ := peel(a.Args[k])
		second, _ := peel(b.Args[k])
		if isLimit := k > 0 && k%2 == 0; isLimit && !analysis.Same(a.Args[k], b.Args[k]) || !analysis.Same(first, second) {
			return false
		}
	}
	return true
}

// stencilsWithin reorders straight-line code in place.
func stencilsWithin(instrs []*ir.Instr, shapes *analysis.Shapes, aliasing analysis.Aliasing) bool {
	effects := aliasing.EffectsOf(&ir.Instr{Blocks: []*ir.Block{{Instrs: instrs}}})
	var families [][]*ir.Instr
	for _, in := range instrs {
		if in.Access == nil || in.Var != nil || len(in.Access.Components) != 1 || shapes.Of(in.Args[0]).Regular() ||
			in.Sharing != ir.Scattered && (in.Op != ir.Read || effects.Written[aliasing.Touches(in)[0]]) {
			continue
		}
		recent := max(0, len(families)-maxOpenGroups)
		k := slices.IndexFunc(families[recent:], func(family []*ir.Instr) bool {
			return len(family) < maxStencilMembers && sameStencil(family[0], in)
		})
		if k < 0 {
			families = append(families, []*ir.Instr{in})
		} else {
			families[recent+k] = append(families[recent+k], in)
		}
	}
	placed, moved := map[*ir.Instr][]*ir.Instr{}, map[*ir.Instr]bool{}
	for _, family := range families {
		anchor := family[0]
		if anchor.Op == ir.Modify {
			anchor = family[len(family)-1]
		}
		if makeStencil(family) {
			placed[anchor] = family
			for _, member := range family {
				moved[member] = true
			}
		}
	}
	var ordered []*ir.Instr
	for _, in := range instrs {
		if ordered = append(ordered, placed[in]...); !moved[in] {
			ordered = append(ordered, in)
		}
	}
	copy(instrs, ordered)
	return len(placed) > 0
}

func makeStencil(family []*ir.Instr) bool {
	cells, members := map[*ir.Instr]bool{}, map[*ir.Instr]bool{}
	for _, in := range family {
		cells[in.Args[0]], members[in] = true, true
	}
	splitsAGroup := slices.ContainsFunc(family, func(in *ir.Instr) bool {
		return slices.ContainsFunc(in.Access.Group, func(other *ir.Instr) bool { return !members[other] })
	})
	if splitsAGroup || len(cells) < map[ir.Op]int{ir.Read: leastReadCells, ir.Modify: leastSumCells}[family[0].Op] {
		return false
	}
	for _, in := range family {
		a := in.Access
		a.Displacement, a.Group, a.Shifts = displacementOf(in), family, make([]int64, a.Checks)
		in.Args[0], _ = peel(in.Args[0])
		for k := range a.Checks {
			in.Args[1+2*k], a.Shifts[k] = peel(in.Args[1+2*k])
		}
	}
	slices.SortStableFunc(family, func(x, y *ir.Instr) int { return cmp.Compare(x.Access.Displacement, y.Access.Displacement) })
	return true
}
