package passes

import (
	"math/bits"
	"slices"

	"github.com/taichi-go/taichi_go/core/analysis"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/layout"
	"github.com/taichi-go/taichi_go/core/types"
)

// A loop over a sparse node becomes a loop over a roster of active cells at one of its levels, made beforehand,
// around loops over the dense cells below each.

// A roster's entry covers about this many cells at most, so that a few big blocks still keep all threads busy.
const (
	cellsPerEntry     = 1024
	listCellsPerEntry = 128
)

// visitedBlock is the block that an iteration of a loop over a roster is in. Finding it takes no walk.
type visitedBlock struct {
	storage  *ir.Storage
	pool     *layout.Pool
	position coordinates // in blocks
	number   *ir.Instr
}

func isSparseLoop(in *ir.Instr) bool {
	return in.Op == ir.For && in.Node != nil && in.Node.Layout.IsSparse()
}

// spareActivation marks the writes of a loop over a sparse node that go to its own cell, which is active already.
func spareActivation(u *unit) {
	u.Body.Walk(func(loop *ir.Instr) {
		if !isSparseLoop(loop) {
			return
		}
		if _, flagged := rosterLevel(loop.Node.Layout); flagged != nil {
			testFlags(loop, flagged)
		}
		if mayDeactivate(loop) {
			return
		}
		loop.Body().Walk(func(in *ir.Instr) {
			if analysis.Activates(in) && slices.Equal(in.Args[:in.Buffer.Rank], loop.Body().Params) &&
				!slices.ContainsFunc(in.Place().Components(), func(c *ir.Component) bool { return !activeTogether(&c.SNode, loop.Node) }) {
				in.Flags |= ir.NoActivate
			}
		})
	})
}

func mayDeactivate(loop *ir.Instr) bool {
	return loop.Body().Contains(func(in *ir.Instr) bool { return in.Op == ir.Deactivate || in.Op == ir.Call })
}

// activeTogether reports whether a field's cell is active whenever the visited node's cell at the same index is.
func activeTogether(field, visited *ir.SNode) bool {
	axes := visited.Layout.UsedAxes()
	if field.Storage != visited.Storage || !slices.Equal(field.Layout.UsedAxes(), axes) ||
		!slices.Equal(field.Layout.Shape(), visited.Layout.Shape()) {
		return false
	}
	for k := range axes {
		if field.Origin(k) != visited.Origin(k) {
			return false
		}
	}
	path := visited.Layout.Path()
	return !slices.ContainsFunc(field.Layout.Path(), func(n *layout.Node) bool { return n.HasGates() && !slices.Contains(path, n) })
}

func refuseSparseLoopsInFunctions(u *unit) error {
	for _, f := range u.Functions {
		var err error
		f.Body.Walk(func(in *ir.Instr) {
			if isSparseLoop(in) {
				err = &UserError{in.Site, "a recursive or very large ti.real_func cannot loop over a sparse field; use a ti.func"}
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func lowerSparseLoops(u *unit) error {
	loops := 0
	ir.NewRewriter(func(r *ir.Rewriter, in *ir.Instr) *ir.Instr {
		loop := in
		if in.Op == ir.Task {
			loop = in.TaskLoop()
		}
		if loop != nil && isSparseLoop(loop) {
			loops++
			r.Site = loop.Site
			u.loopOverRoster(r, loop, loops, reductionsOf(in))
		}
		return r.Keep(in)
	}).Rewrite(u.Body)
	return nil
}

// reductionsOf returns the partial results of a Task, which its lanes will gather in an inner loop.
func reductionsOf(construct *ir.Instr) (reductions []reduction) {
	for _, in := range construct.Body().Instrs {
		if construct.Op == ir.Task && in.Op == ir.Across && in.Args[0].Op == ir.Load {
			reductions = append(reductions, reduction{in.Args[0].Var, in.Update})
		}
	}
	return reductions
}

// rosterLevel returns the level whose active cells a loop lists, or nil if there is none, and
// the bitmasked node whose flags the loop tests as it goes, if its cells are the loop's own.
func rosterLevel(node *layout.Node) (listed *layout.Level, flagged *layout.Node) {
	single := true
	for n := node; n != nil; n = n.Parent {
		for _, level := range slices.Backward(n.Levels) {
			switch {
			case level.Kind == layout.Bitmasked && single && flagged == nil:
				flagged = n
			case level.Kind != layout.Dense:
				return level, flagged
			}
		}
		single = single && !slices.ContainsFunc(n.Sizes, func(size int64) bool { return size > 1 })
	}
	return nil, flagged
}

func (u *unit) loopOverRoster(r *ir.Rewriter, loop *ir.Instr, number int, reductions []reduction) {
	node, body := loop.Node, loop.Body()
	listed, _ := rosterLevel(node.Layout)
	digits, cells := digitsBelow(listed, node.Layout)
	inList := listed.Node.Kind == layout.Dynamic
	rows, piece := int64(1), int64(1)
	if len(digits) > 0 {
		rows = digits[0].Size
		if piece = max(1, min(rows, cellsPerEntry*rows/cells)); inList {
			piece = min(piece, listCellsPerEntry)
		}
	}
	roster := r.Emit(&ir.Instr{
		Op: ir.Roster, Node: node, Bits: uint64(listed.Number), Message: u.outOfMemory(),
		Args: []*ir.Instr{i64(int64(number)), i64(rows), i64(piece)},
	})
	start := r.Emit(&ir.Instr{Op: ir.Result, Type: types.I64, Args: []*ir.Instr{roster}})
	count := r.Cast(r.Emit(&ir.Instr{Op: ir.Result, Type: types.I64, Bits: 1, Args: []*ir.Instr{roster}}), types.I32)

	stable, indices, outer := !mayDeactivate(loop), body.Params, new(ir.Block)
	loop.Node, loop.Args, loop.Blocks, body.Params = nil, []*ir.Instr{i32(0), count}, []*ir.Block{outer}, nil
	b := &ir.Builder{Block: outer, Site: loop.Site}
	e := rosterEntry{b, node.Storage, u.gateOf(node.Storage, node.Layout.Path()[0]), nil}
	entry := e.widen(outer.AddInput(types.I32))
	e.index = b.Op(ir.Add, start, b.OpInt(ir.Mul, entry, int64(ir.RosterIndex+listed.Rank())))
	sums, block := e.position(listed, node.Layout)
	if stable && block.pool != nil {
		u.visited = append(u.visited, block)
	}

	options := *loop.Loop
	options.Parallel = false
	inner := &ir.Instr{Op: ir.For, Site: loop.Site, Loop: &options, Blocks: []*ir.Block{body}}
	for k, digit := range digits {
		if k == 0 && (inList || piece < rows) {
			inner.Args = append(inner.Args, e.bounded(ir.RosterBegin, rows), e.bounded(ir.RosterEnd, rows))
		} else {
			inner.Args = append(inner.Args, i32(0), i32(digit.Size))
		}
		sum := &sums[digit.Index]
		sum.Terms = append(sum.Terms, analysis.Term{Atom: body.AddInput(types.I32), Factor: digit.Weight})
	}
	values := map[*ir.Instr]*ir.Instr{}
	prepend(body, loop.Site, func(b *ir.Builder) {
		for k, axis := range node.Layout.UsedAxes() {
			sums[axis].Constant = node.Origin(k)
			values[indices[k]] = sums[axis].Build(b)
		}
	})
	substitute(body, values)
	if len(digits) == 0 {
		outer.Instrs = append(outer.Instrs, body.Instrs...)
		return
	}
	outer.Instrs = append(outer.Instrs, inner)
	loop.Loop.Span, loop.Loop.Vectorizable = int(min(cells/rows*piece, cellsPerEntry)), false
	u.reductions[u.arrangeInnerLoops(loop, inner)] = reductions
}

// testFlags makes a loop skip the inactive cells of a bitmasked node.
func testFlags(loop *ir.Instr, flagged *layout.Node) {
	body := loop.Body()
	instrs, b := body.Instrs, &ir.Builder{Block: body, Site: loop.Site}
	body.Instrs = nil
	var indices []*ir.Instr
	for k, axis := range loop.Node.Layout.UsedAxes() {
		if slices.Contains(flagged.UsedAxes(), axis) {
			indices = append(indices, b.OpInt(ir.Sub, body.Params[k], loop.Node.Origin(k)))
		}
	}
	b.If(b.Sparse(ir.IsActive, &ir.SNode{Storage: loop.Node.Storage, Layout: flagged}, indices), nil, nil).Body().Instrs = instrs
}

// digitsBelow returns the digits from a cell of the listed level down to a cell of the node, with Index the number
// of an axis, and how many cells they count. In a list the first is always the position within a chunk.
func digitsBelow(listed *layout.Level, node *layout.Node) (digits []layout.Digit, cells int64) {
	axes, below := node.UsedAxes(), false
	for _, digit := range node.Digits() {
		digit.Index = axes[digit.Index]
		if below = below || digit.Node.ID > listed.Node.ID; below && digit.Size > 1 {
			digits = append(digits, digit)
		}
	}
	digits = layout.Merged(digits)
	if list := listed.Node; list.Kind == layout.Dynamic {
		axis := list.Axes[0]
		position := layout.Digit{Index: axis, Size: list.Level().Cells(), Weight: node.Extent(axis) / list.Extent(axis)}
		digits = slices.Insert(digits, 0, position)
	}
	cells = 1
	for _, digit := range digits {
		cells *= digit.Size
	}
	return digits, cells
}

// arrangeInnerLoops turns the loop over the dense cells of an entry into a nest, and returns the innermost loop,
// which alone may get lanes.
func (u *unit) arrangeInnerLoops(loop, inner *ir.Instr) *ir.Instr {
	inner.Body().Walk(func(in *ir.Instr) {
		if in.Op == ir.Continue && in.Target == loop {
			in.Target = inner
		}
	})
	vectorizable := inner.Loop.Vectorizable
	if vectorizable {
		u.joinNarrowAxes(inner)
	}
	body := inner.Body()
	u.laneIndices[body.Params[len(body.Params)-1]] = vectorizable
	nest(inner)
	for ; inner.Body() != body; inner = inner.Body().Instrs[0] {
		inner.Loop.Vectorizable = false
	}
	if vectorizable {
		loop.Loop.Why = "the cells of each block may share lanes"
	}
	return inner
}

// joinNarrowAxes lets lanes span several rows of a block whose rows are narrower than a register.
func (u *unit) joinNarrowAxes(loop *ir.Instr) {
	body := loop.Body()
	var joined []*ir.Instr
	var sizes []int64
	cells := int64(1)
	for last := len(body.Params) - 1; last >= 0 && cells < int64(u.defaultLanes()) && cells&(cells-1) == 0; last-- {
		size, known := analysis.Extent(loop, last)
		if !known {
			break
		}
		joined, sizes, cells = append(joined, body.Params[last]), append(sizes, size), cells*size
	}
	if len(joined) < 2 {
		return
	}
	kept := len(body.Params) - len(joined)
	body.Params, loop.Args = body.Params[:kept], append(loop.Args[:2*kept], i32(0), i32(cells))
	rest, values := body.AddInput(types.I32), map[*ir.Instr]*ir.Instr{}
	prepend(body, loop.Site, func(b *ir.Builder) {
		// The walk puts such a mask and shift together again, so that the block's own cells stay contiguous.
		for k, index := range joined[:len(joined)-1] {
			values[index] = b.OpInt(ir.And, rest, sizes[k]-1)
			rest = b.OpInt(ir.Shr, rest, int64(bits.TrailingZeros64(uint64(sizes[k]))))
		}
		values[joined[len(joined)-1]] = rest
	})
	for _, value := range values {
		u.laneIndices[value] = true
	}
	substitute(body, values)
}

// rosterEntry reads one entry of a roster.
type rosterEntry struct {
	*ir.Builder
	storage *ir.Storage
	roster  *ir.Component
	index   *ir.Instr // of its first word, from the start of the tree
}

func (e rosterEntry) widen(x *ir.Instr) *ir.Instr {
	return e.Emit(&ir.Instr{Op: ir.Cast, Type: types.I64, Flags: ir.NoWrap, Args: []*ir.Instr{x}})
}

func (e rosterEntry) word(number int) *ir.Instr {
	return e.Emit(&ir.Instr{Op: ir.Read, Type: types.I32, Args: []*ir.Instr{e.index}, Access: &ir.Access{
		Storage: e.storage, Components: []*ir.Component{e.roster}, Scale: 4, Displacement: 4 * int64(number),
	}})
}

// clamp changes nothing, and tells the analyses that a value lies from 0 to most.
func (e rosterEntry) clamp(x *ir.Instr, most int64) *ir.Instr {
	return e.OpInt(ir.Max, e.OpInt(ir.Min, x, most), 0)
}

func (e rosterEntry) bounded(number int, most int64) *ir.Instr { return e.clamp(e.word(number), most) }

// position returns, on each axis, the first index of the node that the entry covers, and the block that it is in.
func (e rosterEntry) position(listed *layout.Level, node *layout.Node) (sums [layout.MaxAxes]analysis.Affine, block visitedBlock) {
	legs := listed.Route().Legs
	leg := legs[len(legs)-1]
	block = visitedBlock{storage: e.storage, pool: leg.Pool, position: origin(), number: e.word(ir.RosterBlock)}
	var pooled []int
	if leg.Pool != nil {
		gates := legs[len(legs)-2].Gates
		pooled = gates[len(gates)-1].Level.Node.UsedAxes()
	}
	for _, axis := range listed.Node.UsedAxes() {
		cells, perBlock := listed.Extent(axis), leg.Extents[axis]
		weight := node.Extent(axis) / listed.Node.Extent(axis) * listed.Node.Level().Extent(axis) / cells
		cell, sum := e.word(ir.RosterIndex+axis), &sums[axis]
		if slices.Contains(pooled, axis) {
			block.position[axis] = e.clamp(unsignedDivision(e.Builder, ir.Div, cell, i32(perBlock)), cells/perBlock-1)
			sum.Terms = append(sum.Terms, analysis.Term{Atom: block.position[axis], Factor: weight * perBlock})
		}
		if perBlock > 1 {
			within := e.clamp(unsignedDivision(e.Builder, ir.Rem, cell, i32(perBlock)), perBlock-1)
			sum.Terms = append(sum.Terms, analysis.Term{Atom: within, Factor: weight})
		}
	}
	if len(pooled) == 0 {
		block.pool = nil // without an index of its own, nothing tells this block's iteration from the code around it
	}
	return sums, block
}

func needsRoster(loop *ir.Instr) bool {
	listed, _ := rosterLevel(loop.Node.Layout)
	return listed != nil
}
