package memory

import (
	"maps"
	"slices"

	"github.com/taichi-go/taichi_go/core/depend"
	"github.com/taichi-go/taichi_go/core/index"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/passes/scalar"
)

// maxKnownCells bounds what is remembered of one location.
const maxKnownCells = 32

// ForwardWrites gives a load of a dense cell the value that the same iteration has just stored or loaded there, and
// drops a store that another follows before anything could see it. So a run of updates to one cell is one load and one
// store. It needs equal values numbered. At the stage Loops it serves the cells that are known to be in range, so that
// nests are judged by what they really do. At Addresses it serves all, and a guard that goes with its access leaves a Warn.
func ForwardWrites(k *ir.Kernel) {
	changed := false
	for _, body := range k.Bodies() {
		f := &forwarder{kernel: k, known: knownCells{}, unseen: map[*ir.Instr]bool{}, overwritten: map[*ir.Instr]bool{}}
		r := ir.NewRewriter(f.visit)
		f.facts, r.Enter = index.NewFacts(), f.enter
		r.Rewrite(body)
		f.settle(&ir.Builder{Block: body})
		if len(f.overwritten) > 0 {
			ir.NewRewriter(func(r *ir.Rewriter, in *ir.Instr) *ir.Instr {
				if f.overwritten[in] {
					return nil
				}
				return r.Keep(in)
			}).Rewrite(body)
		}
		changed = changed || f.changed
	}
	if changed {
		scalar.Simplify(k)
	}
}

// knownCells holds, by location, the accesses whose cells have not changed since.
type knownCells map[depend.Location][]*ir.Instr

type forwarder struct {
	kernel *ir.Kernel
	facts  *index.Facts
	known  knownCells
	// unseen holds the Writes of the current run of plain instructions that nothing has read.
	unseen      map[*ir.Instr]bool
	overwritten map[*ir.Instr]bool
	// owed holds the accesses that have gone with their guards. They warn when the run ends, so as not to part a group.
	owed    []*ir.Instr
	written map[depend.Location]bool // in the innermost construct
	opaque  bool                     // likewise
	changed bool
}

func (f *forwarder) visit(r *ir.Rewriter, in *ir.Instr) *ir.Instr {
	a := in.Access()
	switch {
	case in.Op.Pure(), a == nil && in.Var() != nil && in.Var().Len == 1 && in.Var().Ref == nil:
		return r.Emit(in)
	case isPlainCell(in), f.isInRange(in):
		return f.access(r, in)
	case in.Op == ir.Load && in.Buffer() != nil:
		for _, location := range depend.Locations(f.kernel, in) {
			for _, earlier := range f.known[location] {
				delete(f.unseen, earlier)
			}
		}
		return r.Emit(in)
	case a == nil || a.Var == nil || a.Var.Ref != nil || a.Var.Len == ir.Growing:
		f.settle(&r.Builder) // It may see any cell, or end the launch.
		r.Site = in.Site
	}
	if len(in.Blocks) > 0 {
		return f.construct(r, in)
	}
	if depend.Opaque(in) || in.Op == ir.Append || in.Op == ir.Locate || in.Op == ir.Address {
		f.known, f.opaque = knownCells{}, true
	}
	if in.Writes() {
		for _, location := range depend.Locations(f.kernel, in) {
			f.forget(location)
		}
	}
	return r.Emit(in)
}

func isPlainCell(in *ir.Instr) bool {
	if in.Op != ir.Read && in.Op != ir.Write {
		return false
	}
	a := in.Access()
	return a.Var == nil && a.Gate == nil && len(a.Components) == 1 && a.Components[0].Layout.IsDense()
}

func (f *forwarder) isInRange(in *ir.Instr) bool {
	if in.Op != ir.Load && in.Op != ir.Store || in.Buffer() == nil {
		return false
	}
	components := in.Place().Components()
	return len(components) == 1 && components[0].Layout.IsDense() && f.facts.InRange(in.Place())
}

func (f *forwarder) forget(location depend.Location) {
	delete(f.known, location)
	f.noteWrite(location)
}

func (f *forwarder) noteWrite(location depend.Location) {
	if f.written != nil {
		f.written[location] = true
	}
}

// construct lets a branch begin with what is known before it. A loop, or what other threads run, begins with nothing.
func (f *forwarder) construct(r *ir.Rewriter, in *ir.Instr) *ir.Instr {
	before, outer, wasOpaque := f.known, f.written, f.opaque
	if f.written, f.opaque = map[depend.Location]bool{}, in.Op == ir.While; in.Op != ir.If && in.Op != ir.Scope {
		f.known = knownCells{}
	}
	r.Keep(in)
	written := f.written
	if f.known, f.written = before, outer; f.opaque {
		f.known = knownCells{}
	}
	f.opaque = f.opaque || wasOpaque
	for location := range written {
		f.forget(location)
	}
	return in
}

func (f *forwarder) enter(construct *ir.Instr, block int) (leave func()) {
	before, facts := f.known, f.facts
	if f.known = maps.Clone(before); f.kernel.Stage == ir.Loops {
		f.facts = facts.Inside(construct, block)
	}
	return func() {
		f.settle(&ir.Builder{Block: construct.Blocks[block]})
		f.known, f.facts = before, facts
	}
}

func (f *forwarder) access(r *ir.Rewriter, in *ir.Instr) *ir.Instr {
	location := depend.Locations(f.kernel, in)[0]
	cells := f.known[location]
	var same *ir.Instr
	if at := slices.IndexFunc(cells, func(earlier *ir.Instr) bool { return sameAccess(earlier, in) }); at >= 0 {
		same = cells[at]
	}
	meets := func(other *ir.Instr) bool { return depend.MayMeet(f.kernel, in, other) }
	switch {
	case !in.Writes() && same != nil:
		if f.drop(in); !same.Writes() {
			return same
		}
		return r.Op(ir.Select, passesGuards(&r.Builder, in), same.Value(), ir.Int(in.Type, 0))
	case !in.Writes():
		for _, earlier := range cells {
			if f.unseen[earlier] && meets(earlier) {
				delete(f.unseen, earlier)
			}
		}
	default:
		if f.unseen[same] {
			f.overwritten[same] = true
			f.drop(same)
		}
		cells = slices.DeleteFunc(slices.Clone(cells), meets)
		f.noteWrite(location)
		f.unseen[in] = true
	}
	f.known[location] = slices.Concat(cells[max(0, len(cells)-maxKnownCells):], []*ir.Instr{in})
	return r.Emit(in)
}

func sameAccess(a, b *ir.Instr) bool {
	x, y := a.Access(), b.Access()
	if x == nil {
		return a.Aux == b.Aux && slices.EqualFunc(a.Place().Index, b.Place().Index, ir.Same)
	}
	address := 1 + 2*x.Checks
	return x.Components[0] == y.Components[0] && x.Scale == y.Scale && x.Displacement == y.Displacement && x.Checks == y.Checks &&
		a.AccessType() == b.AccessType() && slices.EqualFunc(a.Args[:address], b.Args[:address], ir.Same)
}

func passesGuards(b *ir.Builder, access *ir.Instr) *ir.Instr {
	passes := ir.Bool(true)
	for k := 0; access.Access() != nil && k < access.Access().Checks; k++ {
		passes = b.Op(ir.And, passes, b.Below(access.Check(k)))
	}
	return passes
}

// drop takes note that an access is no longer made. Its line needs no second warning for the same guards.
func (f *forwarder) drop(access *ir.Instr) {
	a := access.Access()
	repeats := func(other *ir.Instr) bool {
		return other.Site.At() == access.Site.At() && other.Access().Checks == a.Checks &&
			slices.EqualFunc(other.Args[1:1+2*a.Checks], access.Args[1:1+2*a.Checks], ir.Same)
	}
	if f.changed = true; a != nil && a.Checks > 0 && a.Warning != nil && !slices.ContainsFunc(f.owed, repeats) {
		f.owed = append(f.owed, access)
	}
}

// settle ends a run of plain instructions. A Warn is rare, so all of them share one test for each set of guards.
func (f *forwarder) settle(b *ir.Builder) {
	for owed := f.owed; len(owed) > 0; {
		first, rest := owed[0], owed
		b.Site, owed = first.Site, nil
		branch := b.If(b.Op(ir.Not, passesGuards(b, first)), func() {
			for _, access := range rest {
				checks := 1 + 2*access.Access().Checks
				if b.Site = access.Site; !slices.EqualFunc(first.Args[1:1+2*first.Access().Checks], access.Args[1:checks], ir.Same) {
					owed = append(owed, access)
				} else {
					b.Emit(&ir.Instr{Op: ir.Warn, Aux: access.Access().Warning, Args: []*ir.Instr{ir.Bool(false)}})
				}
			}
		}, nil)
		branch.Flags |= ir.Rare
	}
	f.owed = nil
	clear(f.unseen)
}
