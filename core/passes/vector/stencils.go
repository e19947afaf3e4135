package vector

import (
	"cmp"
	"slices"

	"github.com/taichi-go/taichi_go/core/depend"
	"github.com/taichi-go/taichi_go/core/index"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/passes/scalar"
)

// GroupStencils finds, in loops with lanes, the reads or the sums that go to fixed places around a cell that differs
// from lane to lane, as between a particle and its grid nodes. They become one group, with one address and one guard
// for each lane. It needs shapes.
func GroupStencils(k *ir.Kernel) {
	s := stencilFinder{kernel: k}
	k.Walk(func(in *ir.Instr) {
		if a := in.Access(); a != nil {
			s.groups = max(s.groups, a.Group)
		}
	})
	before := s.groups
	if s.visit(k.Body, 1); s.groups > before {
		scalar.RemoveDeadCode(k.Body)
	}
}

type stencilFinder struct {
	kernel *ir.Kernel
	groups int // the highest number in use
}

func (s *stencilFinder) visit(b *ir.Block, lanes int) {
	start := 0
	for k, in := range append(slices.Clip(b.Instrs), &ir.Instr{}) {
		if in.Op.Pure() || in.Op.Class() == ir.Memory && !in.Synchronises() {
			continue
		}
		if lanes >= 4 {
			s.within(b.Instrs[start:k])
		}
		start = k + 1
		for _, inner := range in.Blocks {
			if in.HasLanes() {
				s.visit(inner, in.Loop().Lanes)
			} else {
				s.visit(inner, lanes)
			}
		}
	}
}

// The fewest cells for which a stencil pays, and a bound on the stack that it takes.
const (
	leastReadCells    = 8
	leastSumCells     = 2
	maxStencilMembers = 512
)

func displacementOf(in *ir.Instr) int64 {
	_, cells := index.Peel(in.Args[0])
	return in.Access().Displacement + cells*in.Access().Scale
}

func sameStencil(a, b *ir.Instr) bool {
	x, y, address := a.Access(), b.Access(), 1+2*a.Access().Checks
	if a.Op != b.Op || a.Update() != b.Update() || a.AccessType() != b.AccessType() || x.Storage != y.Storage || x.Scale != y.Scale ||
		x.Checks != y.Checks || a.Site.At() != b.Site.At() || !sameCell(x.Components[0], y.Components[0]) {
		return false
	}
	for k := range address {
		first, _ := index.Peel(a.Args[k])
		second, _ := index.Peel(b.Args[k])
		if isLimit := k > 0 && k%2 == 0; isLimit && !ir.Same(a.Args[k], b.Args[k]) || !ir.Same(first, second) {
			return false
		}
	}
	return true
}

// within reorders straight-line code in place.
func (s *stencilFinder) within(instrs []*ir.Instr) {
	effects, sizes := depend.EffectsOf(s.kernel, &ir.Block{Instrs: instrs}), map[int]int{}
	var families [][]*ir.Instr
	for _, in := range instrs {
		a := in.Access()
		if a == nil {
			continue
		}
		if sizes[a.Group]++; a.Var != nil || len(a.Components) != 1 || in.Args[0].Shape.Regular() ||
			!a.Scattered && (in.Op != ir.Read || effects.Written[depend.Locations(s.kernel, in)[0]]) {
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
		if s.makeStencil(family, sizes) {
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
}

// makeStencil is told the size of each group around.
func (s *stencilFinder) makeStencil(family []*ir.Instr, sizes map[int]int) bool {
	cells, present := map[*ir.Instr]bool{}, map[int]int{}
	for _, in := range family {
		cells[in.Args[0]] = true
		present[in.Access().Group]++
	}
	splitsAGroup := slices.ContainsFunc(family, func(in *ir.Instr) bool {
		group := in.Access().Group
		return group != 0 && present[group] < sizes[group]
	})
	if splitsAGroup || len(cells) < map[ir.Op]int{ir.Read: leastReadCells, ir.Modify: leastSumCells}[family[0].Op] {
		return false
	}
	s.groups++
	for _, in := range family {
		a := in.Access()
		a.Displacement, a.Group, a.Form, a.Shifts = displacementOf(in), s.groups, ir.Stencil, make([]int64, a.Checks)
		in.Args[0], _ = index.Peel(in.Args[0])
		for k := range a.Checks {
			in.Args[1+2*k], a.Shifts[k] = index.Peel(in.Args[1+2*k])
		}
	}
	slices.SortStableFunc(family, func(x, y *ir.Instr) int { return cmp.Compare(x.Access().Displacement, y.Access().Displacement) })
	return true
}
