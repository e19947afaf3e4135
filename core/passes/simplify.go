package passes

import (
	"github.com/taichi-go/taichi_go/core/analysis"
	"github.com/taichi-go/taichi_go/core/ir"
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
	source analysis.Location
}

// simplifier makes one forward walk that folds, reuses values, forwards stores of variables to their loads and
// removes decided branches.
type simplifier struct {
	*ir.Rewriter
	aliasing analysis.Aliasing
	fastMath bool
	selects  bool

	leaves   map[valueKey]*ir.Instr
	values   scoped[valueKey]
	contents scoped[*ir.Var]
	truths   scoped[*ir.Instr]
	escaping map[*ir.Var]bool
	// A load is reused only while the clock shows no later write to its location, or to everything.
	clock      uint64
	lastWrite  map[analysis.Location]uint64
	lastOpaque uint64
	// declaredIn tells apart the variables of a parallel iteration from those that all iterations share.
	declaredIn map[*ir.Var]*ir.Instr
	parallel   *ir.Instr
	// predicate, when set, is the condition of the branch that is being turned into selects.
	predicate *ir.Instr
	guardOf   map[*ir.Var]*ir.Instr
}

func (u *unit) simplify(body *ir.Block, selects bool) {
	s := &simplifier{
		aliasing: u.aliasing, fastMath: u.Options.FastMath && !u.awaitsDerivative, selects: selects, leaves: map[valueKey]*ir.Instr{},
		escaping: analysis.Escaping(body), lastWrite: map[analysis.Location]uint64{},
		declaredIn: map[*ir.Var]*ir.Instr{}, guardOf: map[*ir.Var]*ir.Instr{},
	}
	s.Rewriter = ir.NewRewriter(func(_ *ir.Rewriter, in *ir.Instr) *ir.Instr { return s.visit(in) })
	s.Simplify, s.Enter = s.pure, s.enter
	s.Rewrite(body)
	removeDeadCode(body)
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
	if folded := ir.Fold(in); folded != nil {
		return folded
	}
	if simpler := applyAlgebra(&s.Builder, in, s.fastMath); simpler != nil {
		return simpler
	}
	return s.reuse(in, valueKey{})
}

// reuse returns an earlier value that equals in, or else remembers in and returns nil.
func (s *simplifier) reuse(in *ir.Instr, key valueKey) *ir.Instr {
	key.op, key.t, key.flags = in.Op, in.Type, in.Flags
	copy(key.args[:], in.Args)
	if earlier := s.values.entries[key]; earlier != nil {
		return earlier
	}
	s.values.set(key, in)
	return nil
}

func (s *simplifier) tracked(in *ir.Instr) bool {
	return in.Var != nil && in.Var.Len == 1 && in.Access == nil && !s.escaping[in.Var] &&
		(in.Op == ir.Declare || len(in.Place().Index) == 0)
}

func (s *simplifier) visit(in *ir.Instr) *ir.Instr {
	if in.Op.Pure() {
		return s.Emit(in)
	}
	s.canonical(in)
	if in.Op == ir.Declare {
		s.declaredIn[in.Var], s.guardOf[in.Var] = s.parallel, s.predicate
	}
	switch {
	case in.Op == ir.Atomic && in.Var != nil && in.Var.Ref == nil && s.declaredIn[in.Var] == s.parallel:
		return s.updatePlainly(in)
	case s.tracked(in):
		return s.variable(in)
	case len(in.Blocks) > 0:
		s.construct(in)
		return nil
	case in.Op == ir.Assert && in.Args[0].Is(1):
		return nil
	case in.Op == ir.Load && in.Buffer != nil && len(in.Args) <= len(valueKey{}.args):
		if earlier := s.reuseLoad(in); earlier != nil {
			return earlier
		}
	case in.Access != nil && in.Access.Gate != nil:
		if earlier := s.reuseGate(in); earlier != nil {
			return earlier
		}
	case in.Op == ir.Assert:
		s.assume(in.Args[0], true)
	}
	s.clock++
	if analysis.Opaque(in) {
		s.lastOpaque = s.clock
	}
	if in.Writes() {
		for _, location := range s.aliasing.Touches(in) {
			s.lastWrite[location] = s.clock
		}
	}
	return s.Emit(in)
}

func (s *simplifier) reuseLoad(in *ir.Instr) *ir.Instr {
	components := in.Place().Components()
	if len(components) > 1 {
		return nil
	}
	since := max(s.lastOpaque, s.lastWrite[s.aliasing.Touches(in)[0]])
	return s.reuse(in, valueKey{source: components[0], bits: since})
}

func (s *simplifier) updatePlainly(in *ir.Instr) *ir.Instr {
	index := in.Place().Index
	old := s.visit(&ir.Instr{Op: ir.Load, Type: in.Type, Var: in.Var, Args: index[:len(index):len(index)]})
	updated := s.Op(in.Update, old, in.Value())
	s.visit(&ir.Instr{Op: ir.Store, Var: in.Var, Args: append(append([]*ir.Instr{}, index...), updated)})
	return old
}

func (s *simplifier) variable(in *ir.Instr) *ir.Instr {
	v := in.Var
	switch in.Op {
	case ir.Declare:
		s.contents.set(v, ir.Int(v.Type, 0))
	case ir.Load:
		if known := s.contents.entries[v]; known != nil {
			return known
		}
		s.contents.set(v, in)
	case ir.Store:
		if s.predicate != s.guardOf[v] {
			old := s.variable(&ir.Instr{Op: ir.Load, Type: v.Type, Var: v})
			in.Args[0] = s.Op(ir.Select, s.predicate, in.Args[0], old)
		}
		if s.contents.entries[v] == in.Args[0] {
			return nil
		}
		s.contents.set(v, in.Args[0])
	default:
		s.contents.set(v, nil)
	}
	return s.Emit(in)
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
	if parallel == nil && (construct.Op == ir.Task || construct.Op == ir.For && construct.Loop.Parallel) {
		s.parallel = construct
	}
	return func() {
		values()
		contents()
		truths()
		s.parallel = parallel
	}
}

func (s *simplifier) forget(effects analysis.Effects) {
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
	trips, counted := analysis.Trips(in)
	switch {
	case in.Op == ir.If && in.Args[0].Op == ir.Const:
		s.Inline(in.Blocks[1-in.Args[0].Bits].Instrs)
	case in.Op == ir.If && (s.predicate != nil || s.selects && s.speculationCost(in) <= maxSpeculationCost):
		s.speculate(in)
	case in.Op == ir.Scope && !analysis.Targeted(in, ir.Break):
		s.Inline(in.Body().Instrs)
	case counted && trips == 0 && s.parallel == nil && !in.Loop.Parallel:
	default:
		effects := s.aliasing.EffectsOf(in)
		// A loop that waits for another thread must see what that thread writes.
		effects.Opaque = effects.Opaque || in.Op == ir.While
		if in.Op != ir.If && in.Op != ir.Scope {
			s.forget(effects)
		}
		s.Keep(in)
		s.forget(effects)
	}
}

// maxSpeculationCost is about what a mispredicted branch, or a test of the lanes and two blends, would cost.
const maxSpeculationCost = 14

// speculationCost estimates the cost of running both sides of a branch. It is huge if they cannot be.
func (s *simplifier) speculationCost(branch *ir.Instr) int {
	cost, own := 0, map[*ir.Var]bool{}
	tooDear := func(in *ir.Instr) bool {
		switch {
		case in.Op.Pure():
			cost += speculativeCost(in)
		case in.Op == ir.Declare && s.tracked(in):
			own[in.Var] = true
		case in.Op == ir.If:
		case in.Op == ir.Atomic || !s.tracked(in) || in.Op == ir.Store && !own[in.Var] && s.declaredIn[in.Var] != s.parallel:
			cost += maxSpeculationCost + 1
		}
		return cost > maxSpeculationCost
	}
	_ = branch.Blocks[0].Contains(tooDear) || branch.Blocks[1].Contains(tooDear)
	return cost
}

func speculativeCost(in *ir.Instr) int {
	switch in.Op {
	case ir.Div, ir.Rem, ir.FloorDiv, ir.Mod, ir.Sqrt:
		return 4
	case ir.PowInt:
		return maxSpeculationCost + 1
	}
	if in.Op.Transcendental() {
		return maxSpeculationCost + 1
	}
	return 1
}

func (s *simplifier) speculate(branch *ir.Instr) {
	outer := s.predicate
	for side, block := range branch.Blocks {
		if len(block.Instrs) == 0 {
			continue
		}
		condition := branch.Args[0]
		if side == 1 {
			condition = s.Op(ir.Not, condition)
		}
		if s.predicate = condition; outer != nil {
			s.predicate = s.Op(ir.And, outer, condition)
		}
		s.Inline(block.Instrs)
	}
	s.predicate = outer
}
