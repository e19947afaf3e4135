package dense

import (
	"cmp"
	"math"
	"slices"

	"github.com/taichi-go/taichi_go/core/cost"
	"github.com/taichi-go/taichi_go/core/index"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/passes/scalar"
	"github.com/taichi-go/taichi_go/core/types"
)

// SplitInterior gives a nest a version for the groups of lanes that lie away from its borders, where no clamp or
// remainder changes an index, tests of the indices go one way, and no access needs a guard. One test in front of it
// stands for them all. It needs invariants hoisted.
func SplitInterior(k *ir.Kernel, target cost.Target) {
	eachNest(k, func(n *nest) bool { return splitInterior(n, target) })
}

// An interior must save so many cycles, and so much of an iteration, to repay a second version.
const (
	leastSaving      = 4
	leastSavingShare = 0.25
)

func splitInterior(n *nest, target cost.Target) bool {
	branches, body := n.versions(), n.loop.Body()
	for _, branch := range branches {
		whole, condition := copyOf(branch.Body()), branch.Args[0].Args[0]
		found := findInterior(n, branch.Body())
		if found.guard(n, branch, target); found.bordersLanes && suitsBorders(n, whole) {
			rest := branch.Blocks[1]
			branch.Blocks[1] = new(ir.Block)
			markSpare(whole)
			choice := (&ir.Builder{Block: branch.Blocks[1], Site: branch.Site}).If(condition, nil, nil)
			choice.Blocks = []*ir.Block{whole, rest}
		}
	}
	if branches != nil || n.isTiny() || body.Size() > 4*cost.Split {
		return branches != nil
	}
	usual := copyOf(body)
	found := findInterior(n, usual)
	if !found.pays(usual) {
		return false
	}
	if usual.Size() > cost.Split {
		n.loop.Loop().Note("no version for the interior: the body is too large to have two")
		return false
	}
	found.guard(n, addVersion(n.loop, usual), target)
	return true
}

// suitsBorders reports whether a jammed version is small enough to serve, with its clamps, the ends of every row.
func suitsBorders(n *nest, jammed *ir.Block) bool {
	return n.loop.Loop().AnyOrder && jammed.Size() <= cost.Twinned && !jammed.Contains(func(in *ir.Instr) bool {
		// Bytes have no masked or permuted loads, so theirs would be long and still slow.
		return in.Flags&ir.Turned != 0 || in.Op == ir.Every || in.Buffer() != nil && isSmall(in.Place().Type())
	})
}

// guard makes a branch take its usual version only in the interior.
func (t *interior) guard(n *nest, branch *ir.Instr, target cost.Target) {
	var spans []span
	var possible *ir.Instr
	insertBefore(n.task.Body(), n.loop, func(b *ir.Builder) { spans, possible = t.solve(b) })
	every := branch.Args[0]
	insertBefore(n.loop.Body(), every, func(b *ir.Builder) {
		every.Args[0] = b.Op(ir.And, t.test(b, possible, spans, t.varying), every.Args[0])
	})
	if every.Args[0].Is(1) {
		branch.Args[0] = every.Args[0]
	} else if len(spans) > 0 {
		n.loop.Loop().Note("the interior runs without guards, clamps, remainders or tests of its indices")
	}
	if t.bordersLanes {
		every.Flags |= ir.Whole // A ragged group lies at the border anyway.
		n.keepBordersThin(target)
	}
}

func (t *interior) pays(usual *ir.Block) bool {
	return t.saved >= max(leastSaving, leastSavingShare*cost.Work(usual, t.varying))
}

func interiorPays(n *nest) bool {
	usual := copyOf(n.loop.Body())
	return findInterior(n, usual).pays(usual)
}

// keepBordersThin limits the lanes, so that most groups of a row lie in the interior.
func (n *nest) keepBordersThin(target cost.Target) {
	const fewestGroups = 6
	options := n.loop.Loop()
	extent, known := ir.Extent(n.loop, n.lastAxis())
	width := cmp.Or(options.Width, target.WidestBytes()/2)
	for known && width > target.Lanes(n.kernel.Options) && extent < fewestGroups*int64(width) {
		width /= 2
		options.Width = width
	}
}

// interior simplifies the usual version of a body, by demanding what most iterations find.
type interior struct {
	demands
	*ir.Rewriter
	kernel  *ir.Kernel
	samples *samples
	varying map[*ir.Instr]bool

	passes       float64 // through the present place, in one iteration
	saved        float64 // cycles
	bordersLanes bool    // the ends of a row are not in the interior
}

func findInterior(n *nest, usual *ir.Block) *interior {
	t := &interior{kernel: n.kernel, samples: newSamples(n), varying: n.varying(n.loop.Body()), passes: 1, demands: demands{
		facts: n.facts.Unconditional(), inLoop: ir.InsideOf(n.loop).Values,
		inUsual: map[*ir.Instr]bool{}, settled: map[*ir.Instr]bool{}, counters: map[*ir.Instr]*ir.Instr{},
	}}
	n.loop.Body().Walk(func(in *ir.Instr) {
		// A loop over the blocks of a tile has the place of a parallel axis.
		if in.Op == ir.For && in.Body().Contains((*ir.Instr).HasUsualVersion) {
			t.facts.Inside(in, 0)
			t.samples.loops[in.Body().Params[0]] = in
		}
	})
	t.Rewriter = ir.NewRewriter(func(_ *ir.Rewriter, in *ir.Instr) *ir.Instr { return t.visit(in) })
	t.Simplify = t.pure
	t.Rewrite(usual)
	return t
}

func (t *interior) define(v *ir.Instr, operands []*ir.Instr) {
	t.inLoop[v], t.inUsual[v] = true, true
	t.varying[v] = v.Var() != nil || slices.ContainsFunc(operands, func(arg *ir.Instr) bool { return t.varying[arg] })
	t.settled[v] = v.Op.Pure() && !slices.ContainsFunc(operands, func(arg *ir.Instr) bool { return t.inUsual[arg] && !t.settled[arg] })
}

func (t *interior) visit(in *ir.Instr) *ir.Instr {
	switch {
	case in.Op == ir.If && in.Args[0].Op == ir.Const:
		t.Inline(in.Blocks[1-in.Args[0].Bits].Instrs)
		return nil
	case in.Op == ir.Assert && !t.inLoop[in.Args[0]] && in.Args[0].Op != ir.Const:
		t.passing = append(t.passing, in.Args[0])
		return nil
	case in.Op == ir.For:
		t.enterLoop(in)
		defer func(outer float64) { t.passes = outer }(t.passes)
		t.passes *= cost.Trips(in)
	case in.Buffer() != nil:
		t.unguard(in)
	}
	t.define(in, in.Args)
	return t.Keep(in)
}

func (t *interior) enterLoop(loop *ir.Instr) {
	counter := loop.Body().Params[0]
	t.define(counter, loop.Args)
	t.facts.Inside(loop, 0)
	if t.samples.loops[counter] = loop; !slices.ContainsFunc(loop.Args, t.changes) {
		t.counters[counter] = loop
		t.samples.guess(loop.Args[0], likelyReach)
		t.samples.guess(loop.Args[1], likelyReach)
	}
}

// unguard demands that each subscript of an access be in range.
func (t *interior) unguard(access *ir.Instr) {
	place, guards := access.Place(), 0.0
	origins, extents := place.Bounds()
	for axis, x := range place.Index {
		extent, origin := t.kernel.Variant.Fixed(extents[axis]), origins[axis]
		lo, hi := fixed(origin), limit{extent, 1, origin - 1}
		if t.holds(x, lo, hi) {
			continue
		}
		outside, known, same := t.samples.agree(x, extent, func(x, extent int64) int64 { return number(x < origin || x >= origin+extent) })
		if known && (!same || outside != 0) || !t.require(x, lo, hi) {
			return
		}
		guards++
	}
	if access.Flags |= ir.InRange; !t.kernel.Options.Unguarded {
		t.saved += 0.7 * guards * t.passes
	}
}

func number(truth bool) int64 {
	if truth {
		return 1
	}
	return 0
}

func (t *interior) pure(in *ir.Instr) *ir.Instr {
	t.define(in, in.Args)
	if simpler := scalar.Algebra(&t.Builder, in, false); simpler != nil || len(in.Args) != 2 || in.Args[0].Type != types.I32 {
		return simpler
	}
	demanded := len(t.list)
	decided := t.decide(in)
	if decided == nil {
		return nil
	}
	// A lane's clamp costs little itself, but each access that it leads to must test whether the lanes are adjacent.
	saving := 0.4
	if t.varying[in] {
		saving, t.bordersLanes = 3, t.bordersLanes || len(t.list) > demanded
	}
	t.saved += saving * t.passes
	return decided
}

// decide returns what a clamp, a remainder or a comparison comes to in the interior, or nil.
func (t *interior) decide(in *ir.Instr) *ir.Instr {
	x, y := in.Args[0], in.Args[1]
	if d, divides := index.DivisionOf(in); divides {
		return t.decideRemainder(d)
	}
	if t.changes(x) == t.changes(y) {
		return nil
	}
	moving, edge := x, y
	if t.changes(y) {
		moving, edge = y, x
	}
	below := func(gap int64) bool { return t.require(moving, fixed(math.MinInt32), limit{edge, 1, -gap}) }
	above := func(gap int64) bool { return t.require(moving, limit{edge, 1, gap}, fixed(math.MaxInt32)) }
	if in.Op == ir.Min || in.Op == ir.Max {
		clamps, known, same := t.samples.agree(moving, edge, func(x, edge int64) int64 { return number(in.Op == ir.Min && x > edge || in.Op == ir.Max && x < edge) })
		if (!known || same && clamps == 0) && (in.Op == ir.Min && below(0) || in.Op == ir.Max && above(0)) {
			return moving
		}
		return nil
	}
	side, _, same := t.samples.agree(moving, edge, func(x, edge int64) int64 { return int64(cmp.Compare(x, edge)) })
	if in.Op.Class() != ir.Comparison || !same || side == 0 {
		return nil
	}
	at := func(side int64) *ir.Instr {
		if moving == y {
			side = -side
		}
		return ir.Fold(&ir.Instr{Op: in.Op, Type: in.Type, Args: []*ir.Instr{ir.I32(side), ir.I32(0)}})
	}
	if gap := number(!ir.Same(at(side), at(0))); side < 0 && below(gap) || side > 0 && above(gap) {
		return at(side)
	}
	return nil
}

// decideRemainder takes off a dividend the one period that it usually exceeds, or none.
func (t *interior) decideRemainder(d index.Division) *ir.Instr {
	if !d.Remainder || t.changes(d.Divisor) || !t.changes(d.Dividend) {
		return nil
	}
	t.samples.guess(d.Divisor, likelyEnd)
	periods, _, same := t.samples.agree(d.Dividend, d.Divisor, func(x, period int64) int64 { return index.FloorDiv(x, max(1, period)) })
	if !same || periods < 0 || periods > 1 || !t.require(d.Dividend, limit{d.Divisor, periods, 0}, limit{d.Divisor, periods + 1, -1}) {
		return nil
	}
	return index.Of(d.Dividend).Plus(index.Of(d.Divisor), -periods).Build(&t.Builder)
}
