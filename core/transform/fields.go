package transform

import (
	"cmp"
	"slices"
	"strings"

	"github.com/taichi-go/taichi_go/core/diag"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/layout"
	"github.com/taichi-go/taichi_go/core/types"
)

// field is a field or an SNode that the kernel uses.
type field struct {
	node    *ir.SNode  // the SNode, or the first place node of a field
	buffer  *ir.Buffer // of a scalar or matrix field
	shape   []int
	placed  []*ir.Component // of an SNode: the fields in each of its cells
	members *Struct         // of a struct field: objects that are fields
	// hasDerivative says that the kernel is differentiated, and so is the field or one that the SNode holds.
	hasDerivative bool
	hasGradient   bool
}

// cellList is x[i] for a field under a dynamic node, with one index left out. It has append, length and deactivate.
type cellList struct {
	field   *field
	indices []*ir.Instr
}

// field finds where a field or an SNode lies, and gives its tree a slot in the launch.
func (t *ASTTransformer) field(object *Object) *field {
	if known := t.fields[object]; known != nil {
		return known
	}
	storage, err := t.host.Storage(object)
	t.check(err)
	f := &field{shape: storage.Shape, members: storage.Members}
	name := cmp.Or(t.fieldNames[object], storage.Name, "a field")
	t.nameParts(name, storage)
	switch {
	case f.members != nil && len(f.members.Members) > 0:
		f.node = t.fieldOf(f.members.Members[0]).node
	case len(storage.Leaves) == 0:
		panic(t.mistake(diag.Compilation, "This field has no members."))
	case object.Kind == SNode:
		leaf := storage.Leaves[0]
		tree := t.tree(leaf)
		f.node = &ir.SNode{Storage: tree, Layout: tree.Tree.Nodes[leaf.ID], Offset: leaf.Offset}
		f.placed = mapped(storage.Leaves[1:], t.component)
	default:
		components := mapped(storage.Leaves, t.component)
		f.node = &components[0].SNode
		f.buffer = &ir.Buffer{Name: name, Rank: len(f.node.Layout.UsedAxes()), Components: components}
		if !strings.HasSuffix("."+name, "."+storage.Name) {
			f.buffer.Alias = storage.Name
		}
	}
	t.fields[object] = f
	f.hasGradient = storage.Grad != nil
	f.hasDerivative = t.options.Autodiff.HasAdjoints() && storage.Grad != nil || t.options.Autodiff.HasTangents() && storage.Dual != nil
	if mode := t.options.Autodiff; f.buffer != nil {
		if storage.Grad != nil && (mode.HasAdjoints() || mode == ir.Validate) {
			f.buffer.Grad = t.field(storage.Grad).buffer
		}
		if storage.Dual != nil && mode.HasTangents() {
			f.buffer.Dual = t.field(storage.Dual).buffer
		}
	}
	return f
}

func (t *ASTTransformer) component(leaf Leaf) *ir.Component {
	return t.tree(leaf).Field(leaf.ID, leaf.Offset)
}

func (t *ASTTransformer) fieldOf(v Value) *field {
	if kind := kindOf(v); kind != Field && kind != SNode {
		panic(t.mistake(diag.Type, "Expected a field or an SNode, but this is %s.", Describe(v)))
	}
	return t.field(v.(*Object))
}

func (t *ASTTransformer) tree(leaf Leaf) *ir.Storage {
	if t.trees[leaf.Tree] == nil {
		t.trees[leaf.Tree] = t.kernel.AddTree(leaf.Tree.Detail.(*layout.Tree))
		t.treeOrder = append(t.treeOrder, leaf.Tree)
	}
	return t.trees[leaf.Tree]
}

// container returns the node whose cells a field, or an SNode, stands for.
func (t *ASTTransformer) container(v Value) *ir.SNode { return t.fieldOf(v).container() }

func (f *field) container() *ir.SNode {
	node := *f.node
	for node.Layout.Kind == layout.Place || node.Layout.Kind == layout.Bitpacked {
		node.Layout = node.Layout.Parent
	}
	return &node
}

func (f *field) hasMember(name string) bool {
	return f.members != nil && slices.Contains(f.members.Names, name)
}

// isList reports whether the indices pick one list of a dynamic node.
func (f *field) isList(indices []*ir.Instr) bool {
	node := f.container().Layout
	return node.Kind == layout.Dynamic && len(indices) == len(node.UsedAxes())-1
}

func (t *ASTTransformer) fieldItem(f *field, indices []*ir.Instr) Value {
	if f.isList(indices) {
		return &cellList{f, indices}
	}
	if f.members == nil {
		return t.element(f.buffer, f.shape, indices, "field "+f.buffer.Title())
	}
	return &Struct{Names: f.members.Names, Methods: f.members.Methods, Members: mapped(f.members.Members,
		func(member Value) Value { return t.fieldItem(t.fieldOf(member), indices) })}
}

// soleList returns the list of a field whose only axis is dynamic, if the attribute is one of a list's methods.
func (t *ASTTransformer) soleList(object *Object, attribute string) *cellList {
	if object.Kind != Field || method("list", attribute, nil) == nil {
		return nil
	}
	f := t.field(object)
	if node := f.container().Layout; node.Kind != layout.Dynamic || len(node.UsedAxes()) > 1 || f.hasMember(attribute) {
		return nil
	}
	return &cellList{field: f}
}

// fill is field.fill(value): a loop of its own.
func (t *ASTTransformer) fill(a []Value) Value {
	f, value := t.fieldOf(a[0]), t.snapshot(a[1])
	assign := func(indices []*ir.Instr) {
		target := t.fieldItem(f, indices)
		if !isScalar(value) {
			t.store(target, value)
			return
		}
		t.mapLeaves(target, func(leaf Value) Value {
			t.store(leaf, t.convert(value, t.elementType(leaf)))
			return nil
		})
	}
	node := f.container()
	if len(node.Layout.UsedAxes()) == 0 {
		assign(nil)
		return nil
	}
	t.b.ForEach(ir.Loop{Parallel: t.region.isTop}, node, func(loop *ir.Instr) {
		t.within(loop.Body(), func() { assign(loop.Body().Params) })
	})
	return nil
}

// The functions of fields and SNodes.
func init() {
	define("field.fill", "self, val", (*ASTTransformer).fill)
	define("ti.get_addr", "f, indices", func(t *ASTTransformer, a []Value) Value {
		if kindOf(a[0]) == SNode && len(t.fieldOf(a[0]).placed) > 0 {
			f := t.fieldOf(a[0])
			return t.access(t.placedAt(f.placed[0], f.node, t.indices(a[1])), t.b.Address)
		}
		element := t.subscript(a[0], t.load(a[1]))
		if s, isStruct := element.(*Struct); isStruct {
			element = Tuple(s.Members[0])
		}
		return t.access(t.placeOf(t.flatten(nil, element, 0)[0]), t.b.Address)
	})
	define("ti.rescale_index", "a, b, I", (*ASTTransformer).rescaleIndex)
	define("ti.stop_grad", "x", func(t *ASTTransformer, a []Value) Value {
		t.region.stopGrad = t.appendNodes(slices.Clip(t.region.stopGrad), a[0])
		return nil
	})
	definePositional("ti.no_activate", func(t *ASTTransformer, args []Value) Value {
		for _, arg := range args {
			t.noActivate = t.appendNodes(t.noActivate, arg)
		}
		return nil
	})
	define("ti.global_thread_idx", "", func(t *ASTTransformer, _ []Value) Value {
		// Lanes and threads are not a program's business here, so the iteration stands in for its thread.
		if loop := t.region.parallel; loop != nil && len(loop.Body().Params) == 1 {
			return loop.Body().Params[0]
		}
		panic(t.mistake(diag.Compilation, "ti.global_thread_idx is supported only in a parallel loop with one index."))
	})

	for name, op := range map[Builtin]ir.Op{"ti.is_active": ir.IsActive, "ti.activate": ir.Activate, "ti.deactivate": ir.Deactivate} {
		define(name, "node, indices", func(t *ASTTransformer, a []Value) Value {
			return t.sparse(op, t.container(a[0]), t.indices(a[1]))
		})
	}
	define("ti.length", "node, indices", func(t *ASTTransformer, a []Value) Value {
		return t.sparse(ir.Length, t.container(a[0]), t.indices(a[1]))
	})
	define("ti.append", "node, indices, val", func(t *ASTTransformer, a []Value) Value {
		if t.fieldOf(a[0]).hasDerivative {
			t.b.Assert(ir.Bool(false), ir.NoDerivative, []ir.Part{{Text: "what ti.append adds to a list cannot be differentiated"}})
		}
		return t.appendScalarsTo(t.fieldOf(a[0]), t.indices(a[1]), t.appendScalars(nil, a[2]))
	})
	for name, op := range map[Builtin]ir.Op{"list.length": ir.Length, "list.deactivate": ir.Deactivate} {
		define(name, "self", func(t *ASTTransformer, a []Value) Value {
			list := a[0].(*cellList)
			return t.sparse(op, list.field.container(), list.indices)
		})
	}
	define("list.append", "self, val", func(t *ASTTransformer, a []Value) Value {
		list, value := a[0].(*cellList), t.snapshot(a[1])
		position := t.b.Sparse(ir.Append, list.field.container(), list.indices)
		t.store(t.fieldItem(list.field, withPosition(list.field.container(), list.indices, position)), value)
		return position
	})
}

// appendNodes appends an SNode, or the place nodes of a field.
func (t *ASTTransformer) appendNodes(nodes []*layout.Node, v Value) []*layout.Node {
	switch f := t.fieldOf(v); {
	case f.members != nil:
		for _, member := range f.members.Members {
			nodes = t.appendNodes(nodes, member)
		}
	case f.buffer != nil:
		nodes = append(nodes, mapped(f.buffer.Components, func(c *ir.Component) *layout.Node { return c.Layout })...)
	default:
		nodes = append(nodes, f.node.Layout)
	}
	return nodes
}

func (t *ASTTransformer) sparse(op ir.Op, node *ir.SNode, indices []*ir.Instr) Value {
	kind, needed := node.Layout.Kind, len(node.Layout.UsedAxes())
	switch {
	case (op == ir.Append || op == ir.Length) && kind != layout.Dynamic:
		panic(t.mistake(diag.Type, "Only a dynamic node holds lists, but this node is %s.", kind))
	case op == ir.Deactivate && !node.Layout.HasGates():
		panic(t.mistake(diag.Type, "Only a pointer, bitmasked or dynamic node can be deactivated, but this node is %s.", kind))
	case kind == layout.Dynamic && op != ir.IsActive && op != ir.Activate:
		// The position in the list does not matter, and may be given all the same.
		if needed--; len(indices) == needed+1 {
			at := listAxis(node)
			indices = slices.Delete(slices.Clone(indices), at, at+1)
		}
	}
	if len(indices) != needed {
		panic(t.mistake(diag.Index, "This node takes %s, but it was given %d.", diag.Count(needed, "index", "indices"), len(indices)))
	}
	if result := t.b.Sparse(op, node, indices); result.Type != types.Void {
		return result
	}
	return nil
}

// listAxis tells which of a dynamic node's indices is the position in a list.
func listAxis(node *ir.SNode) int { return slices.Index(node.Layout.UsedAxes(), node.Layout.Axes[0]) }

func withPosition(node *ir.SNode, indices []*ir.Instr, position *ir.Instr) []*ir.Instr {
	if len(indices) == len(node.Layout.UsedAxes()) {
		indices = slices.Clone(indices)
		indices[listAxis(node)] = position
		return indices
	}
	return slices.Insert(slices.Clone(indices), listAxis(node), position)
}

// appendScalarsTo is ti.append, which fills the fields under a dynamic node in the order that they were placed.
func (t *ASTTransformer) appendScalarsTo(f *field, indices, scalars []*ir.Instr) Value {
	node, components := f.container(), f.placed
	if f.buffer != nil {
		components = f.buffer.Components
	}
	position := t.scalar(t.sparse(ir.Append, node, indices))
	if len(components) != len(scalars) {
		panic(t.mistake(diag.Type, "Each item of this list has %s, but ti.append was given %d.",
			diag.Count(len(components), "part", "parts"), len(scalars)))
	}
	for k, component := range components {
		t.store(t.placedAt(component, node, withPosition(node, indices, position)), scalars[k])
	}
	return position
}

// placedAt finds a field's element in a cell of a node. The two may count their indices from different origins.
func (t *ASTTransformer) placedAt(component *ir.Component, node *ir.SNode, indices []*ir.Instr) *place {
	indices = slices.Clone(indices)
	for axis := range indices {
		indices[axis] = t.b.OpInt(ir.Add, indices[axis], component.Origin(axis)-node.Origin(axis))
	}
	buffer := &ir.Buffer{Name: "a field", Rank: len(node.Layout.UsedAxes()), Components: []*ir.Component{component}}
	return t.element(buffer, nil, indices, "node").(*place)
}

// rescaleIndex turns an index into one field or node into the index of the same spot in another.
func (t *ASTTransformer) rescaleIndex(a []Value) Value {
	from, to := t.container(a[0]).Layout.Shape(), t.container(a[1]).Layout.Shape()
	if !isSequence(a[2]) && shapeOf(a[2]) == nil {
		panic(t.mistake(diag.Type, "ti.rescale_index takes a vector or a list of indices, but this is %s.", Describe(a[2])))
	}
	indices := t.indices(a[2])
	for axis := range min(len(indices), len(from), len(to)) {
		if from[axis] > to[axis] {
			indices[axis] = t.b.OpInt(ir.FloorDiv, indices[axis], from[axis]/to[axis])
		} else {
			indices[axis] = t.b.OpInt(ir.Mul, indices[axis], to[axis]/from[axis])
		}
	}
	return vector(mapped(indices, func(in *ir.Instr) Value { return in }))
}
