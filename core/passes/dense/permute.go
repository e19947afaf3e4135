package dense

import (
	"slices"

	"github.com/taichi-go/taichi_go/core/cost"
	"github.com/taichi-go/taichi_go/core/depend"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/passes/loop"
)

// Permute brings a perfect nest to the order that the other passes serve, however it was written: the axes along which
// iterations never meet become the parallel ones, and the rest run inside them in the order that they had. So each
// cell is updated in its old order, by one iteration. A nest that is not perfect is first distributed, if a part of it
// then gains. It needs parallel loops scheduled and invariants hoisted.
func Permute(k *ir.Kernel, target cost.Target) {
	eachNest(k, func(n *nest) bool {
		options, body := n.loop.Loop(), n.loop.Body()
		if !options.AnyOrder || options.Vectorize != ir.Auto || options.Threads > 0 || target.Lanes(k.Options) == 1 ||
			2*body.Size() > cost.Jammed || body.Holds(ir.While) || !body.Holds(ir.For, ir.Scatter, ir.Atomic) {
			return false
		}
		tasks := []*ir.Instr{nil}
		if tasks[0], _ = permuted(n, target); tasks[0] == nil {
			tasks = distributed(n, target)
		}
		if tasks != nil {
			n.instead = func() { n.before.Block.Instrs = append(n.before.Block.Instrs, tasks...) }
		}
		return tasks != nil
	})
}

// perfectNest is a parallel loop and the serial loops directly inside it, as one body with an axis for each.
type perfectNest struct {
	*nest
	bounds     []*ir.Instr
	body       *ir.Block
	conditions []*ir.Instr // invariants that the body stood under
	parallel   int         // how many of the axes were
}

// What stands between two loops is then repeated for each group of lanes, so there must be little of it.
const mostSunkCycles = 6

func flatten(n *nest) *perfectNest {
	p := &perfectNest{nest: n, bounds: slices.Clone(n.loop.Args), body: &ir.Block{Params: slices.Clone(n.loop.Body().Params)}}
	p.parallel = len(p.body.Params)
	inside, written := ir.InsideOf(n.task).Values, depend.EffectsOf(n.kernel, n.loop.Body()).Written
	instrs, cycles := n.loop.Body().Instrs, 0.0
	for len(instrs) > 0 {
		last, between := instrs[len(instrs)-1], instrs[:len(instrs)-1]
		for _, in := range between {
			switch {
			case in.Op.Pure():
				operation, _ := cost.Operation(in)
				cycles += operation
			case in.Op == ir.Load && !slices.ContainsFunc(depend.Locations(n.kernel, in), func(l depend.Location) bool { return written[l] }):
				cycles++
			default:
				cycles += mostSunkCycles + 1
			}
		}
		if cycles > mostSunkCycles || slices.ContainsFunc(last.Args, func(arg *ir.Instr) bool { return inside[arg] }) {
			break
		} else if isCounted(last) && last.Loop().Vectorize == ir.Auto {
			p.bounds, p.body.Params = append(p.bounds, last.Args...), append(p.body.Params, last.Body().Params...)
		} else if last.Op == ir.If && len(last.Blocks[1].Instrs) == 0 {
			p.conditions = append(p.conditions, last.Args[0])
		} else {
			break
		}
		p.body.Instrs, instrs = append(p.body.Instrs, between...), last.Body().Instrs
	}
	p.body.Instrs = append(p.body.Instrs, instrs...)
	return p
}

// analyse asks about the axes from one on, with the others held still.
func (p *perfectNest) analyse(first int, parallel bool) *depend.Nest {
	probe := &ir.Instr{Op: ir.For, Aux: &ir.Loop{Parallel: parallel}, Args: p.bounds[2*first:]}
	probe.Blocks = []*ir.Block{{Params: p.body.Params[first:], Instrs: p.body.Instrs}}
	return depend.Analyse(p.kernel, probe, p.facts)
}

// isUnordered reports whether a class is only updates that the parallel loop makes in any order.
func isUnordered(class *depend.Class) bool {
	return !slices.ContainsFunc(class.Accesses, func(a *depend.Access) bool { return a.Update().Class() != ir.Binary || a.Var() != nil })
}

// shortAxis is the fewest iterations that may make a serial axis a parallel one.
const shortAxis = 16

// ordered says which axes must stay serial for the sake of an iteration's own order.
func (p *perfectNest) ordered() []bool {
	serial, partials := make([]bool, len(p.body.Params)), ir.InsideOf(p.task).Vars
	if p.parallel == len(serial) {
		return serial
	}
	inner := p.analyse(p.parallel, false)
	for _, class := range inner.Classes {
		if !partials[class.Accesses[0].Var()] && !isUnordered(class) {
			for axis, carries := range inner.Carriers(class) {
				serial[p.parallel+axis] = serial[p.parallel+axis] || carries
			}
		}
	}
	for axis := p.parallel; axis < len(serial); axis++ {
		extent, known := p.extent(axis)
		serial[axis] = serial[axis] || known && extent < shortAxis
	}
	return serial
}

func (p *perfectNest) extent(axis int) (int64, bool) {
	return ir.Extent(&ir.Instr{Args: p.bounds}, axis)
}

// fewestOwners is how many parallel iterations must be left when axes become serial.
const fewestOwners = 256

// ownUpdates makes more axes serial, so that the updates of a cell all belong to one iteration, and returns them. It
// does nothing unless two long parallel axes are left.
func (p *perfectNest) ownUpdates(serial []bool) (updates map[*ir.Instr]bool) {
	if !p.body.Holds(ir.Scatter, ir.Atomic) || len(serial) < 3 {
		return nil
	}
	whole, more, updates := p.analyse(0, true), slices.Clone(serial), map[*ir.Instr]bool{}
	for _, class := range whole.Classes {
		if isUnordered(class) {
			for axis, carries := range whole.Carriers(class) {
				more[axis] = more[axis] || carries
			}
			for _, a := range class.Accesses {
				updates[a.Instr] = true
			}
		}
	}
	axes, owners := 0, int64(1)
	for axis := range more {
		if extent, known := p.extent(axis); !more[axis] && known {
			axes, owners = axes+1, min(owners, fewestOwners)*extent
		} else if !more[axis] {
			axes, owners = axes+1, fewestOwners
		}
	}
	if axes < 2 || owners < fewestOwners {
		return nil
	}
	copy(serial, more)
	return updates
}

// permuted returns a copy of a nest's task in a better order, or nil. It also reports whether loops changed places.
func permuted(original *nest, target cost.Target) (task *ir.Instr, interchanged bool) {
	if ir.Targeted(original.loop, ir.Continue) {
		return nil, false
	}
	n := original.with(ir.NewCloner().Instr(original.task))
	p := flatten(n)
	serial := p.ordered()
	updates := p.ownUpdates(serial)
	parallel := 0
	for axis := range serial {
		if !serial[axis] {
			parallel++
			interchanged = interchanged || slices.Contains(serial[:axis], true)
		}
	}
	if interchanged = interchanged || len(updates) > 0; parallel < 2 || parallel == p.parallel && !interchanged {
		return nil, false
	}
	p.rebuild(serial, updates)
	last := n.lane()
	loop.PutContiguousAxisLast(n.loop, int64(target.Lanes(n.kernel.Options)))
	if n = n.with(n.task); !interchanged && n.lane() == last && chooseTiling(n, target) == nil && !interiorPays(n) && findChannels(n) == nil {
		return nil, false
	}
	n.loop.Loop().Note("its loops are reordered: %d run in parallel, around those that must keep their order", parallel)
	return n.task, interchanged || slices.Contains(serial, true)
}

func (p *perfectNest) rebuild(serial []bool, owned map[*ir.Instr]bool) {
	ir.NewRewriter(func(r *ir.Rewriter, in *ir.Instr) *ir.Instr {
		if !owned[in] {
			return r.Keep(in)
		}
		return updatePlainly(&r.Builder, in)
	}).Rewrite(p.body)
	outer := new(ir.Block)
	p.loop.Args, p.loop.Blocks[0] = nil, outer
	b := &ir.Builder{Block: outer, Site: p.loop.Site}
	for _, condition := range p.conditions {
		b.Block = b.If(condition, nil, nil).Body()
	}
	for axis, v := range p.body.Params {
		if bounds := p.bounds[2*axis : 2*axis+2]; serial[axis] {
			b.Block = b.For(ir.Loop{}, bounds, func(inner *ir.Instr) { inner.Body().Params[0] = v }).Body()
		} else {
			p.loop.Args, outer.Params = append(p.loop.Args, bounds...), append(outer.Params, v)
		}
	}
	b.Block.Instrs = p.body.Instrs
}
