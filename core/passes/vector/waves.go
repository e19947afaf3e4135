package vector

import (
	"slices"

	"github.com/taichi-go/taichi_go/core/depend"
	"github.com/taichi-go/taichi_go/core/index"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// maxCollisionTests bounds the operands of one Waves.
const maxCollisionTests = 40

// reach is where some accesses to one location go: to base, plus something in an interval.
type reach struct {
	base index.Form
	index.Interval
	writes bool
}

// waveFinder looks for the addresses of a loop's hazards in the code ahead of them.
type waveFinder struct {
	*hazards
	block     *ir.Block
	first     int                // in the block, the position of the first hazard
	after     map[*ir.Instr]bool // the values from there on
	available map[*ir.Instr]bool // those of them that could be computed before it
}

// compareAddresses puts the hazards of a loop into a Waves, if their addresses can be known before the first of them. The
// lanes of a group then run together unless they collide, as in FlexVec (Baghsorkhi et al., 2016).
func compareAddresses(h *hazards) bool {
	if h.strict || h.kernel.Variant.Overlap {
		return false
	}
	w := &waveFinder{hazards: h, block: h.loop.Body()}
	w.descend()
	w.findAvailable()
	reaches, locations, found := w.reaches()
	if !found {
		return false
	}
	rest := &ir.Block{Instrs: slices.Clone(w.block.Instrs[w.first:])}
	b := &ir.Builder{Block: new(ir.Block), Site: h.loop.Site}
	var tests []collisionTest
	for _, location := range locations {
		for _, later := range reaches[location] {
			for _, earlier := range reaches[location] {
				test := collisionTest{later.base.Shifted(later.Hi), earlier.base.Shifted(earlier.Lo), later.Hi - later.Lo + earlier.Hi - earlier.Lo}
				if (later.writes || earlier.writes) && !slices.ContainsFunc(tests, test.equals) {
					tests = append(tests, test)
				}
			}
		}
	}
	if len(tests) > maxCollisionTests {
		return false
	}
	waves, values := &ir.Instr{Op: ir.Waves, Blocks: []*ir.Block{rest}}, &formValues{b: b}
	for _, test := range tests {
		waves.Args = append(waves.Args, values.of(test.later), values.of(test.earlier), ir.I32(test.span))
	}
	b.Emit(waves)
	h.loop.Loop().Note("each group of lanes compares its addresses, and those that collide wait their turn")
	w.block.Instrs = slices.Concat(w.block.Instrs[:w.first], w.takeSlice(rest, b.Block), b.Block.Instrs)
	return true
}

type collisionTest struct {
	later, earlier index.Form
	span           int64
}

func (t collisionTest) equals(other collisionTest) bool {
	return t.later.Equals(other.later) && t.earlier.Equals(other.earlier) && t.span == other.span
}

// formValues builds each form once.
type formValues struct {
	b      *ir.Builder
	forms  []index.Form
	values []*ir.Instr
}

func (v *formValues) of(form index.Form) *ir.Instr {
	k := slices.IndexFunc(v.forms, form.Equals)
	if k < 0 {
		k, v.forms, v.values = len(v.forms), append(v.forms, form), append(v.values, form.Build(v.b))
	}
	return v.values[k]
}

// descend finds the innermost block that has all the hazards, and that each iteration runs at most once.
func (w *waveFinder) descend() {
	for {
		var holders []int
		for k := range w.block.Instrs {
			if unitAt(w.block.Instrs, k).Contains(w.orders) {
				holders = append(holders, k)
			}
		}
		w.first = holders[0]
		only := w.block.Instrs[w.first]
		sides := slices.DeleteFunc(slices.Clone(only.Blocks), func(b *ir.Block) bool { return !b.Contains(w.orders) })
		if len(holders) > 1 || only.Op != ir.If && only.Op != ir.Scope || len(sides) > 1 {
			return
		}
		w.block = sides[0]
	}
}

func (w *waveFinder) findAvailable() {
	rest := &ir.Block{Instrs: w.block.Instrs[w.first:]}
	w.after, w.available = ir.InsideOf(&ir.Instr{Blocks: []*ir.Block{rest}}).Values, map[*ir.Instr]bool{}
	changed := func(location depend.Location) bool { return w.written[location] }
	var visit func(b *ir.Block, certain bool)
	visit = func(b *ir.Block, certain bool) {
		for k, in := range b.Instrs {
			unit := unitAt(b.Instrs, k)
			if !unit.Contains(func(in *ir.Instr) bool {
				reads := in.Op == ir.Read && certain && in.Var() == nil && !slices.ContainsFunc(depend.Locations(w.kernel, in), changed)
				return !in.Op.Pure() && !reads || slices.ContainsFunc(in.Args, w.unknown)
			}) {
				unit.Walk(func(in *ir.Instr) { w.available[in] = true })
			}
			for _, inner := range in.Blocks {
				visit(inner, false)
			}
			certain = certain && in.Op != ir.Assert && len(ir.OutwardJumps(in)) == 0
		}
	}
	visit(rest, true)
}

func (w *waveFinder) unknown(v *ir.Instr) bool { return w.after[v] && !w.available[v] }

// reaches says where the accesses to each ordered location go, if that can be told.
func (w *waveFinder) reaches() (reaches map[depend.Location][]reach, locations []depend.Location, found bool) {
	const farthest = 1 << 24
	reaches, found = map[depend.Location][]reach{}, true
	models := map[depend.Location]*ir.Access{}
	index.NewFacts().Inside(w.loop, 0).Walk(w.loop.Body(), func(in *ir.Instr, facts *index.Facts) {
		if !found || !w.orders(in) {
			return
		}
		a := in.Access()
		if found = a != nil && len(a.Components) == 1 && a.Gate == nil && in.Args[0].Type == types.I32; !found {
			return
		}
		location := depend.Locations(w.kernel, in)[0]
		if models[location] == nil {
			models[location], locations = a, append(locations, location)
		}
		rest, base := index.Of(in.Args[0]).Split(index.Uses(w.unknown))
		rest.Constant, base.Constant = base.Constant, 0
		own := reach{base, facts.OfForm(rest), in.Writes()}
		found = own.Within(-farthest, farthest) && a.Scale == models[location].Scale && a.Displacement == models[location].Displacement
		if k := slices.IndexFunc(reaches[location], func(other reach) bool { return other.base.Equals(base) }); k < 0 {
			reaches[location] = append(reaches[location], own)
		} else {
			joined := &reaches[location][k]
			joined.Lo, joined.Hi, joined.writes = min(joined.Lo, own.Lo), max(joined.Hi, own.Hi), joined.writes || own.writes
		}
	})
	return reaches, locations, found
}

// takeSlice takes out of some code what other code needs of it, and returns that in order.
func (w *waveFinder) takeSlice(from, user *ir.Block) (slice []*ir.Instr) {
	wanted := map[*ir.Instr]bool{}
	var want func(in *ir.Instr)
	want = func(in *ir.Instr) {
		for _, arg := range in.Args {
			if w.available[arg] && !wanted[arg] {
				wanted[arg] = true
				want(arg)
			}
		}
	}
	for _, in := range user.Instrs {
		want(in)
	}
	var visit func(b *ir.Block)
	visit = func(b *ir.Block) {
		instrs := b.Instrs
		b.Instrs = nil
		for k, in := range instrs {
			if unit := unitAt(instrs, k).Instrs; slices.ContainsFunc(unit, func(member *ir.Instr) bool { return wanted[member] }) {
				slice = append(slice, unit...)
			} else {
				b.Instrs = append(b.Instrs, unit...)
			}
			for _, inner := range in.Blocks {
				visit(inner)
			}
		}
	}
	visit(from)
	return slice
}
