package transform

import (
	"fmt"
	"slices"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// A table holds constants that a run-time value indexes: a NumPy array, a list, or a vector or matrix. The host keeps
// each distinct one in a field of its own, which all kernels share.

// longestFolded bounds the tables whose entries the passes know, so that a constant index still gives a constant.
const longestFolded = 1024

// tableCells returns the cells of a field of one axis that the host made.
func (t *ASTTransformer) tableCells(object Value, shape []int, contents []*ir.Instr) *cells {
	buffer := t.fieldOf(object).buffer
	if buffer.Name, t.holdsIndices[buffer] = "a table of constants", true; len(contents) <= longestFolded {
		buffer.Contents = contents
	}
	return &cells{name: "table", extents: mapped(shape, index), isFlat: true, memory: memory{buffer: buffer, isConstant: true}}
}

// table stores constants of one type.
func (t *ASTTransformer) table(constants []*ir.Instr, shape []int) *array {
	element, bits := constants[0].Type, mapped(constants, func(c *ir.Instr) Value { return int64(c.RawBits()) })
	key := fmt.Sprint(element, bits)
	if t.tables[key] == nil {
		t.tables[key] = t.python(Builtin("table_of_bits"), element, Tuple(bits...))
	}
	return t.whole(t.tableCells(t.tables[key], shape, constants))
}

// numpyTable stores a NumPy array as it is now, with its own type.
func (t *ASTTransformer) numpyTable(object *Object) *array {
	if t.arrays[object] == nil {
		shape := mapped(t.items(t.hostAttribute(object, "shape")), func(extent Value) int { return t.staticInt(extent, "An extent") })
		t.arrays[object] = t.whole(t.storedCells(t.python(Builtin("table"), object, int64(longestFolded)), shape))
	}
	return t.arrays[object]
}

// storedCells reads the host's answer: a field and perhaps the bits of its entries, or for records a dict of those.
func (t *ASTTransformer) storedCells(stored Value, shape []int) *cells {
	if dict, isDict := stored.(*Dict); isDict {
		members := &Struct{Members: mapped(dict.Values, func(member Value) Value { return t.storedCells(member, shape) })}
		members.Names = mapped(dict.Keys, func(name Value) string { return t.staticString(name, "A name") })
		return recordCells("table", members)
	}
	parts := t.items(stored)
	element := t.fieldOf(parts[0]).buffer.Components[0].Type
	contents := mapped(t.items(parts[1]), func(bits Value) *ir.Instr {
		return ir.FromRawBits(element, uint64(t.staticInt(bits, "An entry")))
	})
	if slices.Contains(contents, nil) {
		contents = nil
	}
	return t.tableCells(parts[0], shape, contents)
}

// constantsOf converts numbers to their common type, or returns nil unless all are known while compiling.
func (t *ASTTransformer) constantsOf(values []Value) []*ir.Instr {
	constants, common := make([]*ir.Instr, len(values)), types.Void
	for k, v := range values {
		_, isInt := hostInt(v)
		switch in, isInstr := v.(*ir.Instr); {
		case isInstr && in.Op == ir.Const:
			constants[k] = in
		case isInt && intConstant(t.options.DefaultInt, v) == nil:
			constants[k] = intConstant(types.I64, v)
		case isHostNumber(v) && intConstant(types.U64, v) != nil && !isInt:
			constants[k] = intConstant(types.U64, v)
		case isHostNumber(v):
			constants[k] = t.scalar(v)
		default:
			return nil
		}
		common = promote(common, constants[k].Type)
	}
	return mapped(constants, func(c *ir.Instr) *ir.Instr { return t.b.Cast(c, common) })
}

// listTable stores a list of numbers, or of equally long lists of them, or returns nil. It also declines rows such as
// (3, 0.5), in which one column holds only integers: those must stay integers.
func (t *ASTTransformer) listTable(items []Value) *array {
	shape := []int{len(items)}
	for depth := 0; len(items) > 0 && isSequence(items[0]); depth++ {
		t.checkDepth(depth)
		var inner []Value
		length := len(t.items(items[0]))
		for _, item := range items {
			if !isSequence(item) || kindOf(item) == NamedTuple || len(t.items(item)) != length {
				return nil
			}
			inner = append(inner, t.items(item)...)
		}
		items, shape = inner, append(shape, length)
	}
	constants := t.constantsOf(items)
	if len(constants) == 0 {
		return nil
	}
	if columns := shape[len(shape)-1]; len(shape) > 1 && constants[0].Type.IsFloat() {
		hasFloat := make([]bool, columns)
		for k, item := range items {
			hasFloat[k%columns] = hasFloat[k%columns] || t.constantsOf([]Value{item})[0].Type.IsFloat()
		}
		if slices.Contains(hasFloat, false) {
			return nil
		}
	}
	table := t.table(constants, shape)
	table.isList = true
	return table
}

// useTables takes from a table each entry that is read, at a run-time index, from a local vector or matrix which holds
// only constants. Whether one does is known only now, when no later statement can change it.
func (t *ASTTransformer) useTables() {
	for _, body := range t.kernel.Bodies() {
		contents := constantVariables(body)
		body.Walk(func(in *ir.Instr) {
			if entries := contents[in.Var()]; entries != nil && in.Op == ir.Load && in.Args[0].Op != ir.Const {
				defer t.guardSite(in.Site).Exit()
				in.Aux, in.Args = t.table(entries, []int{len(entries)}).memory.buffer, append(in.Args, index(0))
			}
		})
	}
}

// constantVariables returns the entries of the local arrays that get constants where they are declared, before any use,
// and nothing afterwards.
func constantVariables(body *ir.Block) map[*ir.Var][]*ir.Instr {
	changed, used, declaredIn := map[*ir.Var]bool{}, map[*ir.Var]bool{}, map[*ir.Var]*ir.Block{}
	var scan func(b *ir.Block)
	scan = func(b *ir.Block) {
		for _, in := range b.Instrs {
			switch v := in.Var(); {
			case v == nil:
				for _, inner := range in.Blocks {
					scan(inner)
				}
			case in.Op == ir.Declare:
				declaredIn[v], changed[v] = b, v.Len == 1 || v.Sized
			case in.Op == ir.Load:
				used[v] = true
			default:
				changed[v] = changed[v] || in.Op != ir.Store || used[v] || declaredIn[v] != b ||
					in.Args[0].Op != ir.Const || in.Args[0].Bits >= uint64(v.Len)
			}
		}
	}
	scan(body)

	contents, known := map[*ir.Var][]*ir.Instr{}, map[*ir.Instr]*ir.Instr{}
	constant := func(in *ir.Instr) *ir.Instr {
		if in.Op == ir.Const {
			return in
		}
		return known[in]
	}
	body.Walk(func(in *ir.Instr) {
		switch v := in.Var(); {
		case in.Op.Pure() && len(known) > 0:
			folded := *in
			if folded.Args = mapped(in.Args, constant); !slices.Contains(folded.Args, nil) {
				known[in] = ir.Fold(&folded)
			}
		case in.Op == ir.Declare && !changed[v]:
			contents[v] = slices.Repeat([]*ir.Instr{ir.Int(v.Type, 0)}, v.Len)
		case contents[v] == nil:
		case in.Op == ir.Store && constant(in.Value()) == nil:
			delete(contents, v)
		case in.Op == ir.Store:
			contents[v][in.Args[0].Bits] = constant(in.Value())
		case in.Args[0].Op == ir.Const && in.Args[0].Bits < uint64(v.Len):
			known[in] = contents[v][in.Args[0].Bits]
		}
	})
	return contents
}
