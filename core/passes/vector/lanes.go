package vector

import (
	"slices"

	"github.com/taichi-go/taichi_go/core/cost"
	"github.com/taichi-go/taichi_go/core/ir"
)

// chooser decides for one kernel.
type chooser struct {
	kernel *ir.Kernel
	target cost.Target
	lanes  int
	twins  map[*ir.Instr]*ir.Instr // for a loop with lanes that may be short, a copy without them
	// strategies holds one for each parallel loop that may be timed.
	strategies map[*ir.Instr]ir.Strategy
	inner      int // within a loop whose strategy is Inner, its Lanes
}

// ChooseLanes gives lanes to the Lockstep loops that the cost model says gain most, and a partial result in each lane
// to their reductions. Of loops that nest, at most one has lanes. All loops of one task have the same width, and so do
// all those of the serial code. It leaves the stage Lanes, with shapes.
func ChooseLanes(k *ir.Kernel, target cost.Target) {
	c := &chooser{k, target, target.Lanes(k.Options), map[*ir.Instr]*ir.Instr{}, map[*ir.Instr]ir.Strategy{}, 0}
	for number, task := range k.Tasks() {
		if strategy := k.Variant.Strategy(number); isTunable(k, task) || strategy.Way != ir.Modelled {
			c.strategies[task.TaskLoop()] = strategy
		}
	}
	c.within(k.Body)
	cleanups, partials := 0, map[*ir.Var]bool{}
	ir.NewRewriter(func(r *ir.Rewriter, in *ir.Instr) *ir.Instr {
		if in.Op == ir.Finally {
			cleanups++
			defer func() { cleanups-- }()
		}
		if !in.Op.IsLoop() || in.IsParallel() {
			return r.Keep(in)
		}
		if !in.HasLanes() {
			reductions, inner := reductionsAround(in, partials)
			reduceInLanes(&r.Builder, reductions, inner, partials, cleanups > 0, func() { r.Keep(in) })
			return nil
		}
		r.Detached(in)
		withLanes := func() {
			reductions := slices.DeleteFunc(reductionsOf(in), func(r reduction) bool { return partials[r.variable] })
			reduceInLanes(&r.Builder, reductions, []*ir.Instr{in}, partials, cleanups > 0, func() { r.Emit(in) })
		}
		twin := c.twins[in]
		if twin == nil {
			withLanes()
			return nil
		}
		// A list of a few entries is quicker without lanes. The difference may wrap, but either loop is right.
		twin.Loop().Spare = true
		r.If(r.OpInt(ir.Lt, r.Op(ir.Sub, in.Args[1], in.Args[0]), int64(in.Loop().Lanes*3/8)), func() { r.Emit(twin) }, withLanes)
		return nil
	}).Rewrite(k.Body)
	inferShapes(k.Body.Instrs...)
}

func (c *chooser) within(b *ir.Block) {
	for _, in := range b.Instrs {
		if in.Op == ir.For && in.Loop().Lockstep {
			c.choose(in)
			continue
		}
		for _, inner := range in.Blocks {
			c.within(inner)
		}
	}
}

func (c *chooser) estimate(loop *ir.Instr) float64 {
	inferShapes(loop)
	return c.target.Loop(loop)
}

// choose gives a loop lanes if that is cheaper than the best that can be done for the loops inside it.
func (c *chooser) choose(loop *ir.Instr) {
	options, widens := loop.Loop(), loop.IsParallel() && c.kernel.Options.Lanes == 0
	if why := whyOneLane(loop, c.lanes); why != "" {
		options.Why = why
		c.within(loop.Body())
		return
	}
	var twin *ir.Instr
	if _, counted := ir.Trips(loop); !counted && !options.Parallel && c.kernel.Options.Lanes == 0 && loop.Body().Size() <= cost.Twinned {
		twin = ir.NewCloner().Instr(loop)
	}
	best, with := c.withLanes(loop)
	strategy, tunable := c.strategies[loop]
	if strategy.Way == ir.Inner {
		c.inner = strategy.Lanes
		defer func() { c.inner = 0 }()
	}
	c.within(loop.Body())
	var inner []*ir.Instr
	loop.Body().Walk(func(in *ir.Instr) {
		if in.HasLanes() {
			inner = append(inner, in)
		}
	})
	without, way := c.estimate(loop), ir.Inner
	if tunable {
		other := c.otherInner(loop, inner)
		defer func() {
			if best != nil {
				loop.Loop().Rivals = c.rivalsOf(loop, way, with, without)
			}
			if other != nil && loop.Loop().Vectorize != ir.Always {
				loop.Loop().Rivals = append(loop.Loop().Rivals, *other)
			}
			noteMeasurement(loop.Loop(), strategy)
		}()
	}
	pays := strategy.Way == ir.Modelled && with < without || strategy.Way == ir.Outer || strategy.Way == ir.Refilled
	if c.inner > 0 && !loop.IsParallel() {
		pays = c.inner > 1 && len(inner) == 0 && isList(loop)
	}
	if best != nil && (pays || options.Vectorize == ir.Always || c.kernel.Options.Lanes > 0 && len(inner) == 0) {
		if become(loop, best); strategy.Lanes > 1 && whyOneLane(loop, strategy.Lanes) == "" {
			loop.Loop().Lanes = strategy.Lanes
		} else if widens {
			c.widen(loop)
		}
		if way, c.twins[loop] = ir.Outer, twin; strategy.Way == ir.Refilled && refill(loop) {
			way = ir.Refilled
		}
		return
	}
	switch {
	case options.Why != "":
	case len(inner) > 0:
		options.Why = "its inner loop makes better use of lanes"
	default:
		options.Why = "lanes would be slower: few iterations, or scattered accesses and little arithmetic"
	}
	if inferShapes(loop); widens {
		registers := cost.RegistersForRows(inner)
		for _, in := range inner {
			in.Loop().Lanes *= registers
		}
	}
}

// withLanes returns a copy of a loop with lanes, in the cheapest form that keeps its order, and its cycles; or nil.
func (c *chooser) withLanes(loop *ir.Instr) (best *ir.Instr, least float64) {
	for _, keepOrder := range []func(*hazards) bool{splitOrdered, compareAddresses} {
		plan := ir.NewCloner().Instr(loop)
		plan.Loop().Lanes = c.lanes
		if !endsWithinGroup(plan) && !holdOutput(plan) {
			break
		}
		h := hazardsOf(c.kernel, plan)
		if !h.exist() {
			return plan, c.estimate(plan)
		}
		if !keepOrder(h) {
			continue
		}
		if cycles := c.estimate(plan); best == nil || cycles < least {
			best, least = plan, cycles
		}
	}
	return best, least
}

// become makes a loop what a copy of it has become.
func become(loop, copied *ir.Instr) {
	*loop = *copied
	loop.Body().Walk(func(in *ir.Instr) {
		if in.Target() == copied {
			in.Aux = loop
		}
	})
}

func (c *chooser) widen(loop *ir.Instr) {
	if width := loop.Loop().Width; width > 0 && whyOneLane(loop, width) == "" {
		loop.Loop().Lanes = width
		return
	}
	for range c.target.Doublings(loop) {
		if lanes := 2 * loop.Loop().Lanes; cost.Fills(loop, lanes) && whyOneLane(loop, lanes) == "" {
			loop.Loop().Lanes = lanes
		}
	}
}

// maxLaneMemory bounds the stack that the lanes' copies of local arrays may take.
const maxLaneMemory = 256 << 10

func whyOneLane(loop *ir.Instr, lanes int) string {
	bytes := 0
	loop.Body().Walk(func(in *ir.Instr) {
		if v := in.Var(); in.Op == ir.Declare && v.Len > 1 && v.Len != ir.Growing {
			bytes += v.Len * v.Type.Size() * lanes
		}
	})
	switch {
	case lanes == 1:
		return "simd_width=1"
	case bytes > maxLaneMemory:
		return "its local matrices are too big to have one for each lane"
	}
	return ""
}
