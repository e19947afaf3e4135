package passes

import (
	"slices"

	"github.com/taichi-go/taichi_go/core/analysis"
	"github.com/taichi-go/taichi_go/core/ir"
)

// defaultLanes is the number of 32-bit values in a register, unless the user chose another.
func (u *unit) defaultLanes() int {
	if u.Options.Lanes > 0 {
		return u.Options.Lanes
	}
	return max(1, u.target.VectorBytes/4)
}

// chooseLanes decides which loops run as SIMD, and how wide. Of loops that nest, at most one does. All loops of
// one task have the same width, and so do all those of the serial code.
func chooseLanes(u *unit) {
	u.chooseWithin(u.Body, u.defaultLanes())
	u.Rewrite(func(r *ir.Rewriter, in *ir.Instr) *ir.Instr {
		if !analysis.HasLanes(in) || in.Loop.Parallel {
			return r.Keep(in)
		}
		_, counted := analysis.Trips(in)
		if counted || u.Options.Lanes > 0 || in.Body().Size() > mostTwinnedSize {
			u.emitWithLanes(&r.Builder, in)
			return nil
		}
		// A list of a few entries is quicker without lanes. The difference may wrap, but either loop is right.
		twin := ir.NewCloner().Instr(in)
		twin.Loop.Lanes = 0
		short := r.OpInt(ir.Lt, r.Op(ir.Sub, in.Args[1], in.Args[0]), int64(in.Loop.Lanes*3/8))
		r.If(short, func() { r.Emit(twin) }, func() { u.emitWithLanes(&r.Builder, in) })
		return nil
	})
}

// mostTwinnedSize bounds the inner loops that are emitted twice, with lanes and without.
const mostTwinnedSize = 200

// emitWithLanes emits a serial loop with a partial result in each lane for each of its reductions.
func (u *unit) emitWithLanes(b *ir.Builder, loop *ir.Instr) {
	partials := map[*ir.Var]ir.Place{}
	for _, reduced := range u.reductions[loop] {
		partials[reduced.variable] = b.Local(reduced.variable.Name, ir.Identity(reduced.op, reduced.variable.Type))
	}
	loop.Body().Walk(func(in *ir.Instr) {
		if partial, ok := partials[in.Var]; ok {
			in.Var = partial.Var
		}
	})
	b.Emit(loop)
	for _, reduced := range u.reductions[loop] {
		total := ir.Place{Var: reduced.variable}
		b.Store(total, b.Op(reduced.op, b.Load(total), across(b, reduced.op, partials[reduced.variable])))
	}
}

func (u *unit) chooseWithin(b *ir.Block, lanes int) {
	for _, in := range b.Instrs {
		for _, inner := range in.Blocks {
			u.chooseWithin(inner, lanes)
		}
		if in.Op == ir.For && in.Loop.Vectorizable {
			u.choose(in, lanes)
		}
	}
}

// choose gives a loop lanes if that is cheaper than what has been chosen for the loops inside it.
func (u *unit) choose(loop *ir.Instr, lanes int) {
	options := loop.Loop
	u.reductions[loop] = slices.DeleteFunc(u.reductions[loop], func(r reduction) bool {
		return !loop.Body().Contains(func(in *ir.Instr) bool { return in.Var == r.variable })
	})
	if why := u.whyOneLane(loop, lanes); why != "" {
		options.Why = why
		return
	}
	without := analysis.Cost(loop, u.target.VectorBytes)
	var inner []*ir.Instr
	loop.Body().Walk(func(in *ir.Instr) {
		if analysis.HasLanes(in) {
			inner, in.Loop.Lanes = append(inner, in), 0
		}
	})
	options.Lanes = lanes
	forced := options.Vectorize == ir.Always || u.Options.Lanes > 0 && len(inner) == 0
	if forced || analysis.Cost(loop, u.target.VectorBytes) < without {
		if options.Parallel && u.Options.Lanes == 0 {
			u.widen(loop)
		}
		return
	}
	options.Lanes, options.Why = 0, "lanes would be slower: few iterations, or scattered accesses and little arithmetic"
	for _, in := range inner {
		in.Loop.Lanes, options.Why = lanes, "its inner loop makes better use of lanes"
	}
	if options.Parallel && u.Options.Lanes == 0 {
		registers := registersForRows(inner)
		for _, in := range inner {
			in.Loop.Lanes *= registers
		}
	}
}

// maxLaneMemory bounds the stack that the lanes' copies of local arrays may take.
const maxLaneMemory = 256 << 10

func (u *unit) whyOneLane(loop *ir.Instr, lanes int) string {
	bytes := 0
	loop.Body().Walk(func(in *ir.Instr) {
		if in.Op == ir.Declare && in.Var.Len > 1 && in.Var.Len != ir.Growing {
			bytes += in.Var.Len * in.Var.Type.Size() * lanes
		}
	})
	inMemory := func(in *ir.Instr) bool {
		return in.Access != nil && slices.ContainsFunc(u.reductions[loop], func(r reduction) bool { return r.variable == in.Var })
	}
	switch {
	case lanes == 1:
		return "simd_width=1"
	case bytes > maxLaneMemory:
		return "its local matrices are too big to have one for each lane"
	case loop.Body().Contains(inMemory):
		return "it accumulates into a shared variable"
	}
	return ""
}

// widen doubles a loop's lanes for each of two reasons. Wide registers repay a loop whose accesses are vector moves,
// or few. Two registers for each value repay one that is short of independent work, not of registers: a small body
// that is mostly one long chain of arithmetic.
func (u *unit) widen(loop *ir.Instr) {
	const smallBody = 400
	operations, accesses, awkward := surveyLanes(loop)
	computes := operations > 10*accesses
	chained := loop.Body().Contains(func(in *ir.Instr) bool { return in.Op.IsLoop() || in.Op == ir.Store && u.partials[in.Var] })
	extent, known := analysis.Extent(loop, len(loop.Body().Params)-1)
	for _, gains := range []bool{
		u.target.WideRegisters && (computes || !awkward),
		!awkward && operations < smallBody && (chained || computes),
	} {
		lanes := 2 * loop.Loop.Lanes
		ragged := known && extent%int64(lanes) != 0 && extent < 8*int64(lanes)
		if gains && !ragged && u.whyOneLane(loop, lanes) == "" {
			loop.Loop.Lanes = lanes
		}
	}
}

// registersForRows widens a task's inner loops if they are long and light, since the time then goes into guards, the
// chains of reductions and the loops themselves.
func registersForRows(loops []*ir.Instr) int {
	const fewOperations = 8
	registers := 4
	for _, loop := range loops {
		operations, _, awkward := surveyLanes(loop)
		if awkward || !analysis.RunsLong(loop) || loop.Body().Size() > mostTwinnedSize {
			return 1
		}
		if operations > fewOperations {
			registers = 2
		}
	}
	return registers
}

// surveyLanes counts a loop's varying operations and accesses, and reports whether any would not widen well.
func surveyLanes(loop *ir.Instr) (operations, accesses int, awkward bool) {
	shapes := analysis.InferShapes(&ir.Block{Instrs: []*ir.Instr{loop}})
	loop.Body().Walk(func(in *ir.Instr) {
		switch {
		case in.Access != nil && shapes.Of(in.Args[0]).Kind != analysis.Uniform:
			accesses++
			awkward = awkward || shapes.Of(in.Args[0]).Kind != analysis.Linear || in.Op == ir.Modify
		case shapes.Of(in).Kind == analysis.Varying:
			operations++
			awkward = awkward || in.Type.Bits() == 64
		}
	})
	return operations, accesses, awkward
}
