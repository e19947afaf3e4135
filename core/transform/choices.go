package transform

import (
	"fmt"
	"slices"

	"github.com/taichi-go/taichi_go/core/diag"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// choice is the item of a list that a run-time index picks. Whatever is done to it is done to each option, until that
// gives places: an access to those branches on the index.
type choice struct {
	selector *ir.Instr
	options  []Value
	born     int // as for an array
}

// isRunTimeKey reports whether only the running kernel knows an index.
func isRunTimeKey(key Value) bool {
	in, isInstr := key.(*ir.Instr)
	return isInstr && in.Op != ir.Const
}

// pickFrom indexes a list or a tuple with a run-time integer.
func (t *ASTTransformer) pickFrom(list, key Value) Value {
	object, isPythons := list.(*Object)
	table := t.arrays[object]
	if table == nil {
		items := t.items(list)
		if len(items) == 0 {
			panic(t.mistake(diag.Index, "This list is empty, so every index is out of range."))
		}
		if table = t.listTable(items); table == nil {
			selector := t.indexValue(key)
			t.checkSelector(selector, len(items))
			return t.pick(selector, items)
		}
		if isPythons {
			t.arrays[object] = table
		}
	}
	return t.arrayItem(table, []Value{key})
}

func (t *ASTTransformer) checkSelector(selector *ir.Instr, count int) {
	if inRange := t.b.Below(selector, index(count)); t.options.CheckBounds {
		t.b.Assert(inRange, ir.Assertion, []ir.Part{
			{Text: "index "}, {Type: types.I32}, {Text: fmt.Sprintf(" is out of bounds for a list of %d", count)},
		}, selector)
	} else if !t.options.Unguarded {
		t.b.Warn(inRange, "an index is out of range for a list: such a read gives 0, and such a write is dropped")
	}
}

// pick returns the value that is each option when the selector is its position.
func (t *ASTTransformer) pick(selector *ir.Instr, options []Value) Value {
	t.spend(len(options))
	t.budget.nesting++
	defer func() { t.budget.nesting-- }()
	t.step()
	first := options[0]
	requireAll := func(isLike func(Value) bool) {
		if k := slices.IndexFunc(options, func(v Value) bool { return !isLike(v) }); k >= 0 {
			panic(t.mistake(diag.Type, "A run-time index needs a list of like things, but this one holds %s and %s. "+
				"Loop over it with ti.static instead.", Describe(first), Describe(options[k])))
		}
	}
	columns := func(partsOf func(Value) []Value) []Value {
		rows := mapped(options, partsOf)
		picked := make([]Value, len(rows[0]))
		for k := range picked {
			picked[k] = t.pick(selector, mapped(rows, func(row []Value) Value { return row[k] }))
		}
		return picked
	}
	switch like := first.(type) {
	case *Matrix:
		requireAll(func(v Value) bool { return slices.Equal(shapeOf(v), like.Shape) })
		picked := &Matrix{Shape: like.Shape, Elements: columns(func(v Value) []Value { return v.(*Matrix).Elements })}
		if like.home != nil {
			picked.among = &choice{selector: selector, options: options}
		}
		return picked
	case *Struct:
		return &Struct{Names: like.Names, Methods: like.Methods, Members: columns(func(v Value) []Value { return t.membersNamed(v, like.Names) })}
	}
	switch _, isList := first.(*List); {
	case isScalar(first):
		requireAll(isScalar)
		return t.pickScalar(selector, options)
	case isList || kindOf(first) == Sequence:
		requireAll(func(v Value) bool { return isSequence(v) && len(t.items(v)) == len(t.items(first)) })
		return Tuple(columns(t.items)...)
	case kindOf(first) == NumPyArray || kindOf(first) == HeldArray:
		options = mapped(options, func(v Value) Value {
			if a := t.asArray(v); a != nil {
				return a
			}
			return v
		})
	case isFunction(first):
		requireAll(isFunction)
	case kindOf(first) == "" && IsStatic(first): // a string, a type or None
		requireAll(func(v Value) bool { return v == first })
		return first
	default:
		requireAll(func(v Value) bool { return kindOf(v) == kindOf(first) && isArray(v) == isArray(first) && !isNumeric(v) })
	}
	return &choice{selector, options, t.b.Count}
}

func (t *ASTTransformer) pickScalar(selector *ir.Instr, options []Value) Value {
	if constants := t.constantsOf(options); constants != nil {
		if !slices.ContainsFunc(constants, func(c *ir.Instr) bool { return !ir.Same(c, constants[0]) }) {
			return constants[0]
		}
		return t.elementIn(t.table(constants, []int{len(constants)}).cells, []*ir.Instr{selector}, nil)
	}
	first, _ := options[0].(*place)
	if slices.ContainsFunc(options, func(v Value) bool {
		p, isPlace := v.(*place)
		return !isPlace || p.dataType() != first.dataType() || p.isConstant != first.isConstant
	}) {
		return t.elementsAt(vector(options), []*ir.Instr{selector})[0]
	}
	picked := *first
	picked.among = &choice{selector: selector, options: options}
	return &picked
}

// each applies an operation to every option, and picks among the results.
func (c *choice) each(t *ASTTransformer, apply func(option Value) Value) Value {
	return t.pick(c.selector, mapped(c.options, apply))
}

// branch does something to the option that is picked. A loop at the kernel's top level stays parallel.
func (c *choice) branch(t *ASTTransformer, apply func(option Value)) {
	for k, option := range c.options {
		t.emitIf(t.b.OpInt(ir.Eq, c.selector, int64(k)), t.alternative(func() { apply(option) }), new(ir.Block))
	}
}

func (t *ASTTransformer) alternative(build func()) *ir.Block {
	isTop := t.region.isTop
	return t.detached(func() {
		t.region.isTop = isTop
		build()
	})
}

// accessAmong is access for a place that is picked.
func (t *ASTTransformer) accessAmong(p *place, emit func(ir.Place) *ir.Instr) *ir.Instr {
	var outcome ir.Place
	before := t.b // so that the variable can be declared once its type is known
	p.among.branch(t, func(option Value) {
		if in := t.access(option.(*place), emit); in != nil && in.Type != types.Void {
			if outcome.Var == nil {
				outcome.Var = before.Declare("picked", in.Type, 1)
			}
			t.b.Store(outcome, in)
		}
	})
	if outcome.Var == nil {
		return nil
	}
	return t.b.Load(outcome)
}

// callChoice calls a function that is picked, or a method of something that is.
func (t *ASTTransformer) callChoice(c *choice, args []Value, keywords []Keyword) Value {
	args = mapped(args, t.snapshot)
	born := t.b.Count
	arms := mapped(c.options, func(option Value) (arm branch) {
		arm.site = t.b.Site
		arm.block = t.alternative(func() { arm.value = t.snapshot(t.call(option, args, keywords)) })
		return arm
	})
	result := t.join(arms, born)
	for k, arm := range arms {
		t.emitIf(t.b.OpInt(ir.Eq, c.selector, int64(k)), arm.block, new(ir.Block))
	}
	return t.snapshot(result)
}

// choiceSpace is the box of the dense field or the array that is picked.
func (t *ASTTransformer) choiceSpace(c *choice) space {
	bounds := c.each(t, func(option Value) Value {
		s := t.space(option)
		if s.node != nil && !s.node.Layout.IsDense() {
			panic(t.mistake(diag.Type, "A loop cannot run over a sparse field that a run-time index picks. Loop over "+
				"the list with ti.static instead."))
		}
		if s.node != nil {
			for axis, extent := range s.node.Layout.Shape() {
				s.bounds = append(s.bounds, ir.I32(s.node.Origin(axis)), ir.I32(s.node.Origin(axis)+extent))
			}
		}
		return Tuple(mapped(s.bounds[:2*s.rank], func(in *ir.Instr) Value { return in })...)
	})
	s := space{bounds: mapped(t.items(bounds), t.scalar)}
	s.rank = len(s.bounds) / 2
	return s
}

func isFunction(v Value) bool {
	switch v.(type) {
	case Builtin, *Bound:
		return true
	}
	return kindOf(v) == Function || kindOf(v) == Method
}
