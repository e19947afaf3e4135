package vector

import (
	"slices"

	"github.com/taichi-go/taichi_go/core/cost"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// refiller lets a lane take the next iteration of a parallel loop as soon as its own has ended: loop flattening (von
// Hanxleden and Kennedy, 1992). The loops on the way to the uneven one dissolve into a single driver. Each pass through
// that takes every lane from where it stopped to the head of one of those loops, and runs a few steps of the innermost.
type refiller struct {
	path   []*ir.Instr // the constructs from the body down to the uneven loop
	start  *ir.Builder // in front of the driver
	driver *ir.Instr
	depth  ir.Place // at the head of which of those loops the lane goes on, from 1; 0 for a new iteration
	steps  int64
}

const (
	longestRefilledArray = 64  // it is zeroed entry by entry
	refillsPerLane       = 128 // a group of lanes shares out so many iterations for each, if the loop is long enough
)

// pathToUneven returns the constructs that lead to a loop's costliest inner loop that lanes leave at different times.
// It is nil if there is none, or if the order of the iterations could be seen. The loop must have its shapes.
func pathToUneven(loop *ir.Instr) (path []*ir.Instr) {
	uses := ir.Uses(loop.Body())
	if !loop.Loop().AnyOrder || loop.Loop().Span > 0 || loop.Body().Contains(func(in *ir.Instr) bool {
		return in.Op == ir.Print || in.Op == ir.Append || in.Op == ir.InOrder || in.Op == ir.Waves || in.Op == ir.Every ||
			in.Op == ir.Modify && uses[in] > 0 || in.Op == ir.Declare && in.Var().Len > longestRefilledArray
	}) {
		return nil
	}
	most := 0.0
	var search func(b *ir.Block, open []*ir.Instr, times float64)
	search = func(b *ir.Block, open []*ir.Instr, times float64) {
		for _, in := range b.Instrs {
			if len(in.Blocks) == 0 || in.Op == ir.Finally {
				continue
			}
			here, inside := append(slices.Clip(open), in), times
			if in.Op.IsLoop() {
				inside *= cost.Trips(in)
				if own := inside * float64(sizeOutsideLoops(in.Body())); divergent(in) && own > most {
					path, most = here, own
				}
			}
			for _, inner := range in.Blocks {
				search(inner, here, inside)
			}
		}
	}
	search(loop.Body(), nil, 1)
	return path
}

func sizeOutsideLoops(b *ir.Block) (size int) {
	for _, in := range b.Instrs {
		for _, inner := range in.Blocks {
			if !in.Op.IsLoop() {
				size += sizeOutsideLoops(inner)
			}
		}
	}
	return size + len(b.Instrs)
}

// refill rewrites a parallel loop that has lanes and shapes, and reports whether it could. Only the first group of each
// batch of iterations does anything: its lanes draw the whole batch from a counter.
func refill(loop *ir.Instr) bool {
	f := &refiller{path: pathToUneven(loop)}
	if f.path == nil {
		return false
	}
	body, last, lanes := loop.Body(), len(loop.Body().Params)-1, int64(loop.Loop().Lanes)
	// The more there is to do between two runs of steps, the longer it pays to let idle lanes wait.
	f.steps = int64(min(max(2*body.Size()/f.path[len(f.path)-1].Body().Size(), 4), 16))
	batch := lanes * refillsPerLane
	for trips, known := ir.Trips(loop); batch > 8*lanes && (known && trips < 32*batch || !known && batch > 32*lanes); {
		batch /= 2
	}
	position, begin, end, work := body.Params[last], loop.Args[2*last], loop.Args[2*last+1], &ir.Block{Instrs: body.Instrs}
	body.Instrs = nil
	b := &ir.Builder{Block: body, Site: loop.Site}
	within := b.OpInt(ir.And, b.Op(ir.Sub, position, begin), batch-1)
	b.If(b.Op(ir.Le, ir.I32(lanes), within), func() { b.Continue(loop) }, nil)
	first := b.Op(ir.Sub, position, within)
	left := b.Op(ir.Sub, end, first)
	count := b.Op(ir.Select, b.Below(left, ir.I32(batch)), left, ir.I32(batch))
	counter := b.Declare("drawn", types.I32, 1)
	counter.InMemory, counter.Joint = true, true
	f.start, f.depth.Var = b, b.Declare("depth", types.I32, 1)

	f.driver = &ir.Instr{Op: ir.While, Site: loop.Site, Blocks: []*ir.Block{new(ir.Block)}}
	draw := &ir.Builder{Block: new(ir.Block), Site: loop.Site}
	drawn := draw.Emit(&ir.Instr{
		Op: ir.Modify, Type: types.I32, Bits: uint64(ir.Add), Aux: &ir.Access{Var: counter, Scale: 4}, Args: []*ir.Instr{ir.I32(0), ir.I32(1)},
	})
	draw.If(draw.Op(ir.Le, count, drawn), func() { draw.Break(f.driver) }, nil)
	work.Substitute(map[*ir.Instr]*ir.Instr{position: draw.Op(ir.Add, first, drawn)})
	work.Instrs = append(draw.Block.Instrs, work.Instrs...)
	b = &ir.Builder{Block: f.driver.Body(), Site: loop.Site}
	f.emitIteration(b, loop, nil, work, 0)
	b.Store(f.depth, ir.I32(0))
	f.start.Emit(f.driver)
	loop.Loop().Note("a lane takes the next iteration when its own ends, since the loop%s is uneven", f.path[len(f.path)-1].Site.At())
	return true
}

// emitIteration emits a loop's body in a scope, which its Continues leave. Its Breaks leave another.
func (f *refiller) emitIteration(b *ir.Builder, loop, whole *ir.Instr, body *ir.Block, depth int64) {
	b.Scope(func(iteration *ir.Instr) {
		body.Walk(func(jump *ir.Instr) {
			if jump.Target() == loop && jump.Op == ir.Continue {
				jump.Op, jump.Aux = ir.Break, iteration
			} else if jump.Target() == loop {
				jump.Aux = whole
			}
		})
		b.Block.Instrs = body.Instrs
		f.makeResumable(b.Block, depth)
	})
}

// makeResumable has the lanes that go on further in skip what a block does in front of the path.
func (f *refiller) makeResumable(block *ir.Block, depth int64) {
	at := slices.IndexFunc(block.Instrs, func(in *ir.Instr) bool { return slices.Contains(f.path, in) })
	if at < 0 {
		return
	}
	next, ahead, rest := block.Instrs[at], &ir.Builder{Block: new(ir.Block)}, &ir.Block{Instrs: block.Instrs[at:]}
	for _, in := range block.Instrs[:at] {
		if ahead.Site = in.Site; in.Op == ir.Declare {
			f.start.Emit(in)
			zero(ahead, in.Var())
		} else {
			ahead.Emit(in)
		}
	}
	var counter ir.Place
	if next.Op == ir.For {
		counter.Var = f.start.Declare("counter", types.I32, 1)
		ahead.Store(counter, next.Args[0])
		next.Args[0] = ir.I32(0)
	}
	block.Instrs = nil
	b, reloaded, uses := &ir.Builder{Block: block, Site: next.Site}, map[*ir.Instr]*ir.Instr{}, ir.Uses(rest)
	b.If(b.OpInt(ir.Le, b.Load(f.depth), depth), nil, nil).Blocks[0] = ahead.Block
	for _, v := range slices.Clone(ahead.Block.Instrs) {
		if uses[v] > 0 {
			kept := ir.Place{Var: f.start.Declare("kept", v.Type, 1)}
			ahead.Store(kept, v)
			reloaded[v] = b.Load(kept)
		}
	}
	rest.Substitute(reloaded)
	if next.Op.IsLoop() {
		f.dissolve(b, next, counter, depth+1)
	} else {
		b.Emit(next)
		for _, inner := range next.Blocks {
			f.makeResumable(inner, depth)
		}
	}
	block.Instrs = append(block.Instrs, rest.Instrs[1:]...)
}

func zero(b *ir.Builder, v *ir.Var) {
	if !v.InMemory {
		b.Store(ir.Place{Var: v}, ir.Int(v.Type, 0))
		return
	}
	b.For(ir.Loop{}, []*ir.Instr{ir.I32(0), ir.I32(int64(v.Len))}, func(entries *ir.Instr) {
		cell := &ir.Access{Var: v, Scale: int64(v.Type.Size())}
		b.Emit(&ir.Instr{Op: ir.Write, Aux: cell, Args: []*ir.Instr{entries.Body().Params[0], ir.Int(v.Type, 0)}})
	})
}

// dissolve emits, in the place of a loop of the path, one of its iterations or a few, and then the way back to the driver.
func (f *refiller) dissolve(b *ir.Builder, loop *ir.Instr, counter ir.Place, depth int64) {
	b.Scope(func(whole *ir.Instr) {
		step := func(*ir.Instr) {
			if loop.Op == ir.For {
				index := b.Load(counter)
				b.If(b.Op(ir.Le, loop.Args[1], index), func() { b.Break(whole) }, nil)
				loop.Body().Substitute(map[*ir.Instr]*ir.Instr{loop.Body().Params[0]: index})
			}
			f.emitIteration(b, loop, whole, loop.Body(), depth)
			if loop.Op == ir.For {
				b.Store(counter, b.OpInt(ir.Add, b.Load(counter), 1))
			}
		}
		if loop == f.path[len(f.path)-1] {
			b.For(ir.Loop{}, []*ir.Instr{ir.I32(0), ir.I32(f.steps)}, step)
		} else {
			step(nil)
		}
		b.Store(f.depth, ir.I32(depth))
		b.Continue(f.driver)
	})
}
