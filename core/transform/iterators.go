package transform

import (
	"slices"

	"github.com/taichi-go/taichi_go/core/diag"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// iterator is enumerate, zip or reversed. A run-time `for` counts through it, so its iterations can be parallel.
type iterator struct {
	name   Builtin
	parts  []Value
	option Value // the start of an enumerate, or whether a zip is strict
	born   int   // as for an array
}

// series is something that has a length and items, either of which only the running kernel may know.
type series struct {
	length *ir.Instr
	item   func(position *ir.Instr) Value
}

func init() {
	for name, option := range map[Builtin]string{"enumerate": "start", "zip": "strict", "reversed": ""} {
		defineVariadic(name, func(t *ASTTransformer, args []Value, keywords []Keyword) Value {
			it := &iterator{name: name, parts: args, born: t.b.Count}
			if name == "enumerate" && len(args) == 2 {
				it.parts, it.option = args[:1], t.load(args[1])
			}
			isKnown := len(it.parts) == 1 || name == "zip" && len(args) > 0
			for _, keyword := range keywords {
				isKnown = isKnown && (keyword.Name == option && it.option == nil)
				it.option = t.load(keyword.Value)
			}
			if isKnown && (slices.ContainsFunc(it.parts, needsKernel) || !IsStatic(it.option)) {
				return it
			}
			// Python's own iterator serves whatever is unrolled.
			result := t.callPython(name, args, keywords)
			if object, isObject := result.(*Object); isObject && isKnown {
				t.iterators[object] = it
			}
			return result
		})
	}
}

// needsKernel reports whether Python could not iterate over a value.
func needsKernel(v Value) bool {
	switch v.(type) {
	case *array, *choice, *iterator:
		return true
	case *Range:
		return !IsStatic(v)
	}
	return kindOf(v) == Field || kindOf(v) == HeldArray
}

func (t *ASTTransformer) asIterator(v Value) *iterator {
	if object, isObject := v.(*Object); isObject {
		return t.iterators[object]
	}
	it, _ := v.(*iterator)
	return it
}

func (t *ASTTransformer) seriesOf(v Value) series {
	if it := t.asIterator(v); it != nil {
		return t.iterate(it)
	}
	if r, isRange := v.(*Range); isRange {
		return t.rangeSeries(r)
	}
	if kindOf(v) == Field {
		v = t.whole(t.fieldCells(t.fieldOf(v)))
	}
	_, isChoice := v.(*choice)
	if a := t.asArray(t.settled(v)); a != nil {
		v = a
	} else if !isChoice && !isSequence(v) && len(shapeOf(v)) != 1 {
		panic(t.mistake(diag.Type, "A run-time loop can enumerate, zip or reverse arrays, fields, ranges, vectors and "+
			"lists, but this is %s. To unroll the loop, use ti.static.", Describe(v)))
	}
	length := t.convert(t.length([]Value{v}), types.I32)
	return series{length, func(position *ir.Instr) Value {
		if length.Is(0) && !isArray(v) {
			return int64(0)
		}
		return t.subscript(v, position)
	}}
}

func (t *ASTTransformer) iterate(it *iterator) series {
	parts := mapped(it.parts, t.seriesOf)
	first := parts[0]
	switch it.name {
	case "enumerate":
		return series{first.length, func(position *ir.Instr) Value {
			if it.option == nil {
				return Tuple(position, first.item(position))
			}
			return Tuple(t.binary(add, it.option, position), first.item(position))
		}}
	case "reversed":
		return series{first.length, func(position *ir.Instr) Value {
			return first.item(t.b.Op(ir.Sub, t.b.OpInt(ir.Sub, first.length, 1), position))
		}}
	}
	length := first.length
	for _, part := range parts[1:] {
		if t.truth(it.option) {
			t.requireExtent(part.length, first.length)
		}
		length = t.b.Op(ir.Min, length, part.length)
	}
	return series{length, func(position *ir.Instr) Value {
		return Tuple(mapped(parts, func(part series) Value { return part.item(position) })...)
	}}
}

// fieldCells sees a dense field as an array.
func (t *ASTTransformer) fieldCells(f *field) *cells {
	if f.members != nil {
		return recordCells("field", &Struct{Names: f.members.Names, Methods: f.members.Methods,
			Members: mapped(f.members.Members, func(member Value) Value { return t.fieldCells(t.fieldOf(member)) })})
	}
	node := f.container()
	if !node.Layout.IsDense() || slices.ContainsFunc(node.Offset, func(origin int) bool { return origin != 0 }) {
		panic(t.mistake(diag.Type, "Only a dense field without an offset can be enumerated, zipped or reversed. "+
			"Loop over the indices of this one: `for i in x`."))
	}
	return &cells{name: "field", extents: mapped(node.Layout.Shape(), ir.I32), memory: memory{buffer: f.buffer}, shape: f.shape}
}

// seriesItems lists a series whose length is known while compiling.
func (t *ASTTransformer) seriesItems(v Value) []Value {
	s := t.seriesOf(v)
	count, known := s.length.IntValue()
	if !known {
		panic(t.mistake(diag.Type, "Cannot unroll %s, whose length is known only at run time. Loop over it "+
			"without ti.static, or over range(len(...)).", Describe(v)))
	}
	t.checkLength(float64(count))
	items := make([]Value, count)
	for k := range items {
		items[k] = s.item(index(k))
	}
	return items
}
