// Package scalar holds the passes that improve code whatever its loops do: folding, value numbering, dead code,
// hoisting and if-conversion. Each leaves the stage that it takes.
package scalar

import (
	"github.com/taichi-go/taichi_go/core/depend"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/layout"
	"github.com/taichi-go/taichi_go/core/types"
)

// scoped is a map whose changes can be taken back, block by block.
type scoped[K comparable] struct {
	entries map[K]*ir.Instr
	keys    []K
	olds    []*ir.Instr
}

func (s *scoped[K]) set(key K, value *ir.Instr) {
	if s.entries == nil {
		s.entries = map[K]*ir.Instr{}
	}
	s.keys, s.olds = append(s.keys, key), append(s.olds, s.entries[key])
	s.entries[key] = value
}

func (s *scoped[K]) mark() (restore func()) {
	mark := len(s.keys)
	return func() {
		for k := len(s.keys) - 1; k >= mark; k-- {
			s.entries[s.keys[k]] = s.olds[k]
		}
		s.keys, s.olds = s.keys[:mark], s.olds[:mark]
	}
}

// valueKey identifies a value by how it is computed.
type valueKey struct {
	op     ir.Op
	t      types.Type
	flags  ir.Flags
	bits   uint64
	args   [4]*ir.Instr
	source depend.Location
}

// simplifier makes one forward walk.
type simplifier struct {
	*ir.Rewriter
	kernel   *ir.Kernel
	fastMath bool
	selects  bool

	leaves   map[valueKey]*ir.Instr
	values   scoped[valueKey]
	contents scoped[*ir.Var]
	truths   scoped[*ir.Instr]
	escaping map[*ir.Var]bool
	// touched holds the variables that the innermost If or Scope has changed, as true, or has declared, as false.
	touched map[*ir.Var]bool
	// A load is reused only while the clock shows no later write to its location, or to everything.
	clock      uint64
	lastWrite  map[depend.Location]uint64
	lastOpaque uint64
	// declaredIn tells apart the variables of a parallel iteration from those that all iterations share.
	declaredIn map[*ir.Var]*ir.Instr
	parallel   *ir.Instr
	// predicate, when set, is the condition of the branch that is being turned into selects.
	predicate *ir.Instr
	guardOf   map[*ir.Var]*ir.Instr
}

// Simplify folds, numbers values, forwards the stores of variables to their loads, removes decided branches and dead
// code, and makes plain each update of a variable that one thread has to itself. It leaves constants on the right.
func Simplify(k *ir.Kernel) { simplify(k, false) }

func simplify(k *ir.Kernel, selects bool) {
	for _, body := range k.Bodies() {
		s := &simplifier{
			kernel: k, selects: selects, leaves: map[valueKey]*ir.Instr{}, escaping: ir.Escaping(body), touched: map[*ir.Var]bool{},
			lastWrite: map[depend.Location]uint64{}, declaredIn: map[*ir.Var]*ir.Instr{}, guardOf: map[*ir.Var]*ir.Instr{},
			// Fast math would put singularities into a derivative, as with x**1.5 made x*sqrt(x).
			fastMath: k.Options.FastMath && !k.Options.AwaitsDerivative(),
		}
		s.Rewriter = ir.NewRewriter(func(_ *ir.Rewriter, in *ir.Instr) *ir.Instr { return s.visit(in) })
		s.Simplify, s.Enter = s.pure, s.enter
		s.Rewrite(body)
		RemoveDeadCode(body)
	}
}

// canonical brings operands to one spelling, so that equal values are the same pointer.
func (s *simplifier) canonical(in *ir.Instr) {
	for k, arg := range in.Args {
		if arg.Type == types.U1 && s.truths.entries[arg] != nil {
			arg = s.truths.entries[arg]
		}
		if arg.Floating() {
			key := valueKey{op: arg.Op, t: arg.Type, bits: arg.Bits}
			if s.leaves[key] == nil {
				s.leaves[key] = arg
			}
			in.Args[k] = s.leaves[key]
		}
	}
}

func (s *simplifier) pure(in *ir.Instr) *ir.Instr {
	s.canonical(in)
	if folded := ir.FoldQuietly(in); folded != nil {
		return folded
	}
	if simpler := Algebra(&s.Builder, in, s.fastMath); simpler != nil {
		return simpler
	}
	return s.reuse(in, valueKey{})
}

// reuse returns an earlier value that equals in, or else remembers in and returns nil.
func (s *simplifier) reuse(in *ir.Instr, key valueKey) *ir.Instr {
	key.op, key.t, key.flags = in.Op, in.Type, in.Flags&^ir.Turned
	copy(key.args[:], in.Args)
	if earlier := s.values.entries[key]; earlier != nil {
		return earlier
	}
	s.values.set(key, in)
	return nil
}

func (s *simplifier) tracked(in *ir.Instr) bool {
	return in.Var() != nil && in.Var().Len == 1 && in.Access() == nil && !s.escaping[in.Var()] &&
		(in.Op == ir.Declare || len(in.Place().Index) == 0)
}

func (s *simplifier) visit(in *ir.Instr) *ir.Instr {
	if in.Op.Pure() {
		return s.Emit(in)
	}
	s.canonical(in)
	if in.Op == ir.Declare {
		s.declaredIn[in.Var()], s.guardOf[in.Var()] = s.parallel, s.predicate
	}
	switch {
	case in.Op == ir.Atomic && in.Var() != nil && in.Var().Ref == nil && s.declaredIn[in.Var()] == s.parallel:
		return s.updatePlainly(in)
	case s.tracked(in):
		return s.variable(in)
	case len(in.Blocks) > 0:
		s.construct(in)
		return nil
	case (in.Op == ir.Assert || in.Op == ir.Warn) && in.Args[0].Is(1):
		return nil
	case in.Op == ir.Load && in.Place().Constant() != nil:
		return in.Place().Constant()
	case in.Op == ir.Load && in.Buffer() != nil && len(in.Args) <= len(valueKey{}.args):
		if earlier := s.reuseLoad(in); earlier != nil {
			return earlier
		}
	case in.Access() != nil && in.Access().Gate != nil:
		if earlier := s.reuseGate(in); earlier != nil {
			return earlier
		}
	case in.Op == ir.Assert:
		s.assume(in.Args[0], true)
	}
	s.clock++
	if depend.Opaque(in) {
		s.lastOpaque = s.clock
	}
	if in.Writes() {
		for _, location := range depend.Locations(s.kernel, in) {
			s.lastWrite[location] = s.clock
		}
	}
	// Only a store that cannot be dropped tells what its cell holds.
	if place := in.Place(); in.Op == ir.Store && in.Flags&ir.InRange != 0 && len(place.Components()) == 1 && len(place.Index) <= len(valueKey{}.args) {
		key := valueKey{op: ir.Load, t: place.Type(), flags: in.Flags &^ ir.Turned, source: place.Components()[0], bits: s.clock}
		copy(key.args[:], place.Index)
		s.values.set(key, in.Value())
	}
	return s.Emit(in)
}

func (s *simplifier) reuseLoad(in *ir.Instr) *ir.Instr {
	components := in.Place().Components()
	if len(components) > 1 {
		return nil
	}
	since := max(s.lastOpaque, s.lastWrite[depend.Locations(s.kernel, in)[0]])
	return s.reuse(in, valueKey{source: components[0], bits: since})
}

func (s *simplifier) updatePlainly(in *ir.Instr) *ir.Instr {
	index := in.Place().Index
	old := s.visit(&ir.Instr{Op: ir.Load, Type: in.Type, Aux: in.Var(), Args: index[:len(index):len(index)]})
	updated := s.Updated(in.Update(), old, in.Operands()...)
	s.visit(&ir.Instr{Op: ir.Store, Aux: in.Var(), Args: append(append([]*ir.Instr{}, index...), updated)})
	return old
}

func (s *simplifier) variable(in *ir.Instr) *ir.Instr {
	v := in.Var()
	switch in.Op {
	case ir.Declare:
		s.touched[v] = false
		s.contents.set(v, ir.Int(v.Type, 0))
	case ir.Load:
		if known := s.contents.entries[v]; known != nil {
			return known
		}
		s.contents.set(v, in)
	case ir.Store:
		if s.predicate != s.guardOf[v] {
			old := s.variable(&ir.Instr{Op: ir.Load, Type: v.Type, Aux: v})
			in.Args[0] = s.Op(ir.Select, s.predicate, in.Args[0], old)
		}
		if s.contents.entries[v] == in.Args[0] {
			return nil
		}
		s.change(v, in.Args[0])
	default:
		s.change(v, nil)
	}
	return s.Emit(in)
}

// change gives a variable a value, or with nil one that is not known.
func (s *simplifier) change(v *ir.Var, value *ir.Instr) {
	if _, known := s.touched[v]; !known {
		s.touched[v] = true
	}
	s.contents.set(v, value)
}

func (s *simplifier) assume(condition *ir.Instr, truth bool) {
	if !condition.Floating() {
		s.truths.set(condition, ir.Bool(truth))
	}
}

func (s *simplifier) enter(construct *ir.Instr, block int) (leave func()) {
	values, contents, truths, parallel := s.values.mark(), s.contents.mark(), s.truths.mark(), s.parallel
	if construct.Op == ir.If {
		s.assume(construct.Args[0], block == 0)
	}
	if parallel == nil && (construct.Op == ir.Task || construct.IsParallel()) {
		s.parallel = construct
	}
	return func() {
		values()
		contents()
		truths()
		s.parallel = parallel
	}
}

func (s *simplifier) forget(effects depend.Effects) {
	s.clock++
	if effects.Opaque {
		s.lastOpaque = s.clock
	}
	for location := range effects.Written {
		if v, isVar := location.(*ir.Var); !isVar {
			s.lastWrite[location] = s.clock
		} else if s.contents.entries[v] != nil {
			s.contents.set(v, nil)
		}
	}
}

func (s *simplifier) construct(in *ir.Instr) {
	trips, counted := ir.Trips(in)
	switch {
	case in.Op == ir.If && in.Args[0].Op == ir.Const:
		s.Inline(in.Blocks[1-in.Args[0].Bits].Instrs)
	case in.Op == ir.If && (s.predicate != nil || s.selects && s.worthSpeculating(in)):
		s.speculate(in)
	case in.Op == ir.Scope && !ir.Targeted(in, ir.Break):
		s.Inline(in.Body().Instrs)
	case counted && trips == 0 && s.parallel == nil && !in.Loop().Parallel:
	case in.Op == ir.If || in.Op == ir.Scope:
		s.keepBranch(in)
	default:
		effects := depend.EffectsOf(s.kernel, in.Blocks...)
		// A loop that waits for another thread must see what that thread writes.
		effects.Opaque = effects.Opaque || in.Op == ir.While
		s.forget(effects)
		s.Keep(in)
		s.forget(effects)
	}
}

// keepBranch learns what an If or a Scope changes as it goes through it. To ask beforehand would take quadratic time
// on a chain of elifs, each of which holds all the rest.
func (s *simplifier) keepBranch(in *ir.Instr) {
	outer, inner := s.touched, map[*ir.Var]bool{}
	s.touched = inner
	s.Keep(in)
	s.touched = outer
	for v, changed := range inner {
		if changed {
			s.change(v, nil)
		}
	}
}

// gateKey identifies the state of a level's gates between two changes.
type gateKey struct {
	level *layout.Level
	since uint64
	// A silent read cannot stand for one that should warn.
	silent bool
}

// reuseGate returns an earlier Claim or Read that gives what this one would, or nil.
func (s *simplifier) reuseGate(in *ir.Instr) *ir.Instr {
	var operands *ir.Instr
	for _, arg := range in.Args {
		pair := valueKey{args: [4]*ir.Instr{operands, arg}}
		if s.leaves[pair] == nil {
			s.leaves[pair] = new(ir.Instr)
		}
		operands = s.leaves[pair]
	}
	state := gateKey{in.Access().Gate, s.lastOpaque, in.Access().Warning == nil}
	key := valueKey{op: ir.Claim, args: [4]*ir.Instr{operands}, source: state}
	if in.Op == ir.Read && s.values.entries[key] == nil {
		state.since = max(state.since, s.lastWrite[depend.Locations(s.kernel, in)[0]])
		key.op, key.source = ir.Read, state
	}
	earlier := s.values.entries[key]
	if earlier == nil {
		s.values.set(key, in)
	}
	return earlier
}
