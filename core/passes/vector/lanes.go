package vector

import (
	"slices"

	"github.com/taichi-go/taichi_go/core/cost"
	"github.com/taichi-go/taichi_go/core/depend"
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
}

// ChooseLanes gives lanes to the Lockstep loops that the cost model says gain most, and a partial result in each lane
// to their reductions. Of loops that nest, at most one has lanes. All loops of one task have the same width, and so do
// all those of the serial code. It leaves the stage Lanes, with shapes.
func ChooseLanes(k *ir.Kernel, target cost.Target) {
	c := &chooser{k, target, target.Lanes(k.Options), map[*ir.Instr]*ir.Instr{}, map[*ir.Instr]ir.Strategy{}}
	for number, task := range k.Tasks() {
		if strategy := k.Variant.Strategy(number); isTunable(k, task) || strategy.Way != ir.Modelled {
			c.strategies[task.TaskLoop()] = strategy
		}
	}
	c.within(k.Body)
	cleanups := 0
	ir.NewRewriter(func(r *ir.Rewriter, in *ir.Instr) *ir.Instr {
		if in.Op == ir.Finally {
			cleanups++
			defer func() { cleanups-- }()
		}
		if !in.HasLanes() || in.IsParallel() {
			return r.Keep(in)
		}
		r.Detached(in)
		withLanes := func() { reduceInLanes(&r.Builder, in, cleanups > 0) }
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

// reduction is a variable from outside a loop that the loop stores to in lanes. Its op is Invalid if the loop does not reduce.
type reduction struct {
	variable *ir.Var
	op       ir.Op
}

func reductionsOf(loop *ir.Instr) (reductions []reduction) {
	own, accesses, inTurn := ir.InsideOf(loop).Vars, map[*ir.Var][]*ir.Instr{}, map[*ir.Instr]bool{}
	loop.Body().Walk(func(in *ir.Instr) {
		if in.Op == ir.InOrder {
			inTurn = ir.InsideOf(in).Values
		}
		if v := in.Var(); v != nil && !own[v] && !inTurn[in] {
			if accesses[v] = append(accesses[v], in); len(accesses[v]) == 1 {
				reductions = append(reductions, reduction{variable: v})
			}
		}
	})
	reductions = slices.DeleteFunc(reductions, func(r reduction) bool {
		holds := func(op ir.Op) bool {
			return slices.ContainsFunc(accesses[r.variable], func(in *ir.Instr) bool { return in.Op == op })
		}
		return !holds(ir.Store) && (!holds(ir.Read) || !holds(ir.Write))
	})
	for k, r := range reductions {
		if !r.variable.InMemory {
			reductions[k].op = depend.FindReduction(loop, accesses[r.variable], nil).Op
		}
	}
	return reductions
}

// reduceInLanes emits a serial loop with a partial result in each lane for each of its reductions. If a cleanup around
// it wants the results when the launch fails, they are combined in one too.
func reduceInLanes(b *ir.Builder, loop *ir.Instr, cleansUp bool) {
	reductions, partials := reductionsOf(loop), map[*ir.Var]ir.Place{}
	for _, r := range reductions {
		partials[r.variable] = b.Local(r.variable.Name, ir.Identity(r.op, r.variable.Type))
	}
	loop.Body().Walk(func(in *ir.Instr) {
		if partial, ok := partials[in.Var()]; ok {
			in.Aux = partial.Var
		}
	})
	run, combine := func() { b.Emit(loop) }, func() {
		for _, r := range reductions {
			total := ir.Place{Var: r.variable}
			b.Store(total, b.Op(r.op, b.Load(total), b.Across(r.op, partials[r.variable])))
		}
	}
	if cleansUp && len(reductions) > 0 {
		b.Finally(run, combine)
		return
	}
	run()
	combine()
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
	c.within(loop.Body())
	var inner []*ir.Instr
	loop.Body().Walk(func(in *ir.Instr) {
		if in.HasLanes() {
			inner = append(inner, in)
		}
	})
	strategy, tunable := c.strategies[loop]
	without, way := c.estimate(loop), ir.Inner
	if best != nil && tunable {
		defer func() {
			loop.Loop().Rivals = c.rivalsOf(loop, way, with, without)
			noteMeasurement(loop.Loop(), strategy)
		}()
	}
	pays := strategy.Way == ir.Modelled && with < without || strategy.Way == ir.Outer || strategy.Way == ir.Refilled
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
