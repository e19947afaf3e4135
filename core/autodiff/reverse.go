package autodiff

import (
	"maps"
	"slices"

	"github.com/taichi-go/taichi_go/core/diag"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/layout"
)

// reverser builds a gradient kernel from the source, which it leaves alone. It recomputes and saves whatever could
// be wanted, and relies on prune to delete what is not.
type reverser struct {
	ir.Builder
	*activity
	// copies holds the latest recomputation of each of the source's values and variables.
	copies *ir.Cloner
	// origins gives the source's access for each access to a buffer that has been recomputed.
	origins map[*ir.Instr]*ir.Instr
	// ordered holds the loops that must run from the last iteration to the first.
	ordered     map[*ir.Instr]bool
	adjointVars map[*ir.Var]*ir.Var
	lengths     map[*ir.Var]*ir.Instr // of the source's Sized arrays
	*sweep
}

// sweep is the way back through one block.
type sweep struct {
	adjoints map[*ir.Instr]*ir.Instr // of the source's values, so far; nil is zero
	order    []*ir.Instr             // the keys of adjoints
	outlet   *outlet
}

// outlet takes what the blocks of a construct add to the adjoints of values from outside it.
type outlet struct {
	declarations ir.Builder // stands before the construct's reverse
	sums         map[*ir.Instr]ir.Place
	order        []*ir.Instr
}

// Reverse replaces the kernel by its gradient. It warns of the values that the kernel overwrites although the gradient
// needs them, and returns what it cannot differentiate at all.
func Reverse(k *ir.Kernel) (err error) {
	if err = findGradientArrays(k); err != nil {
		return err
	}
	source := k.Body
	removeJumps(source)
	forwardStores(k)
	k.Body = new(ir.Block)
	r := &reverser{
		Builder: ir.Builder{Block: k.Body}, activity: findActivity(&ir.Kernel{Options: k.Options, Body: source}),
		copies: ir.NewCloner(), origins: map[*ir.Instr]*ir.Instr{}, adjointVars: map[*ir.Var]*ir.Var{},
	}
	r.lengths = map[*ir.Var]*ir.Instr{}
	source.Walk(func(in *ir.Instr) {
		if in.Op == ir.Declare && in.Var().Sized {
			r.lengths[in.Var()] = in.Args[0]
		}
	})
	r.ordered = r.findOrderedLoops(k, source)
	r.reverse(source, nil)
	prune(k.Body)
	k.Warnings, err = findLostValues(source, k.Body, r.origins)
	return err
}

func findGradientArrays(k *ir.Kernel) (problem error) {
	k.Body.Walk(func(in *ir.Instr) {
		if in.Buffer() != nil && slices.ContainsFunc(k.Params, func(p *ir.Param) bool { return p.Grad == in.Buffer().Components[0].Storage }) {
			problem = diag.At(in.Site, "a kernel that uses the gradient of an ndarray cannot be differentiated")
		}
	})
	return problem
}

// reverse emits a block once more, without its effects, and then backward.
func (r *reverser) reverse(block *ir.Block, out *outlet) {
	outer := r.sweep
	r.sweep = &sweep{adjoints: map[*ir.Instr]*ir.Instr{}, outlet: out}
	backward := r.recompute(block)
	for _, in := range block.Instrs {
		if in.Op == ir.Declare && r.variedVars[in.Var()] {
			r.adjointVars[in.Var()] = r.declareTwin(in.Var(), ".grad")
		}
	}
	for _, in := range slices.Backward(block.Instrs) {
		switch r.Site = in.Site; {
		case backward[in] != nil:
			r.reverseConstruct(backward[in])
		case in.Op.Pure():
			r.reversePure(in)
		case in.Op != ir.Declare && r.holdsDerivative(in):
			r.reverseAccess(in)
		}
		delete(r.adjoints, in)
	}
	for _, value := range r.order {
		if adjoint := r.adjoints[value]; adjoint != nil {
			r.Atomic(ir.Add, out.sumFor(value), adjoint)
		}
	}
	r.sweep = outer
}

func (o *outlet) sumFor(value *ir.Instr) ir.Place {
	if _, known := o.sums[value]; !known {
		o.sums[value], o.order = ir.Place{Var: o.declarations.Declare("adjoint", value.Type, 1)}, append(o.order, value)
	}
	return o.sums[value]
}

func (r *reverser) reverseConstruct(build func(*outlet)) {
	out := &outlet{declarations: ir.Builder{Block: r.Block, Site: r.Site}, sums: map[*ir.Instr]ir.Place{}}
	var code ir.Block
	vars := maps.Clone(r.copies.Vars)
	r.Within(&code, func() { build(out) })
	r.copies.Vars, r.Block.Instrs = vars, append(r.Block.Instrs, code.Instrs...)
	for _, value := range out.order {
		r.credit(value, r.Load(out.sums[value]))
	}
}

// credit adds to the adjoint of one of the source's values.
func (r *reverser) credit(value, share *ir.Instr) {
	if share == nil || !r.varied[value] {
		return
	}
	if r.adjoints[value] == nil {
		r.order = append(r.order, value)
	}
	r.adjoints[value] = plus(&r.Builder, r.adjoints[value], r.Cast(share, value.Type))
}

func (r *reverser) copiesOf(values []*ir.Instr) []*ir.Instr {
	copies := make([]*ir.Instr, len(values))
	for k, value := range values {
		copies[k] = r.copies.Value(value)
	}
	return copies
}

func (r *reverser) reversePure(in *ir.Instr) {
	if adjoint := r.adjoints[in]; adjoint != nil {
		rule := chainRule{&r.Builder, r.activity, in, r.copiesOf(in.Args), r.copies.Value(in)}
		for k, arg := range in.Args {
			r.credit(arg, rule.times(adjoint, k))
		}
	}
}

func (r *reverser) reverseAccess(in *ir.Instr) {
	place := r.derivativePlace(in, r.adjointVars, r.copiesOf(in.Place().Index))
	switch {
	case in.Op == ir.Store || in.Update() == ir.Exchange:
		r.credit(in.Value(), r.Load(place))
		r.Store(place, ir.Int(place.Type(), 0)).Flags |= ir.NoActivate
	case in.Op != ir.Atomic:
	case in.Update() == ir.Add:
		r.credit(in.Value(), r.Load(place))
	case in.Update() == ir.Sub:
		r.credit(in.Value(), r.Op(ir.Neg, r.Load(place)))
	case in.Update() == ir.Mul && !r.varied[in.Value()]:
		r.Atomic(ir.Mul, place, r.copies.Value(in.Value())).Flags |= ir.NoActivate
	default:
		// Programs keep statistics so in fields that have gradients only through lazy_grad.
		r.Assert(r.OpInt(ir.Eq, r.Load(place), 0), ir.Failure, []ir.Part{{Text: "ti.atomic_" + in.Update().String() +
			" on an element of a field or an array cannot be differentiated; apply it to a local variable, and store that"}})
	}
	if adjoint := r.adjoints[in]; adjoint != nil {
		if update := r.Atomic(ir.Add, place, adjoint); sharesCells(in.Buffer()) {
			// An inactive cell is a constant, and to activate it would change what the other gradients loop over.
			update.Flags |= ir.NoActivate
		}
	}
}

// sharesCells reports whether a sparse field and its gradient are active in the same places.
func sharesCells(buffer *ir.Buffer) bool {
	if buffer == nil {
		return false
	}
	keeper := func(b *ir.Buffer) *layout.Node {
		node := b.Components[0].Layout
		for node != nil && node.Kind != layout.Pointer && node.Kind != layout.Bitmasked && node.Kind != layout.Dynamic {
			node = node.Parent
		}
		return node
	}
	return keeper(buffer) != nil && keeper(buffer) == keeper(buffer.Grad)
}
