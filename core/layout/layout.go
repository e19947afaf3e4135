// Package layout decides where the elements of a tree of fields lie in memory.
//
// Python describes a tree as a record of its root Node. Written as JSON, one is:
//
//	{"kind": "root", "children": [
//	    {"kind": "dense", "axes": [0, 1], "sizes": [4, 8], "children": [{"kind": "place", "dtype": "f32"}]}]}
//
// A node holds an array of cells, and each cell holds one of each of the node's children. A tree with sparse nodes
// is still one block of memory, most of it never touched: see Level and Pool.
package layout

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/taichi-go/taichi_go/core/types"
)

const (
	// Margin is the number of readable bytes on either side of a tree, so that a vector load may overhang it.
	Margin = 1024
	// MaxAxes is the greatest rank of a field.
	MaxAxes = 12
	// MaxBytes bounds a tree's size, so that no address computation overflows.
	MaxBytes = 1 << 46
	// MaxExtent is the most indices on one axis of a field or an array, since indices are i32.
	MaxExtent = 1<<31 - 1

	cacheLine = 64
	pageSize  = 4096
)

// ErrTooBig is the error for a tree that no machine could hold.
var ErrTooBig = errors.New("the fields need more memory than can be addressed")

// Kind says how a node stores its cells.
type Kind string

// The kinds of node.
const (
	Root      Kind = "root"
	Dense     Kind = "dense"
	Pointer   Kind = "pointer"
	Bitmasked Kind = "bitmasked"
	Dynamic   Kind = "dynamic"
	Place     Kind = "place"

	Bitpacked  Kind = "bitpacked"   // one word, which its quantised places share
	QuantArray Kind = "quant_array" // one word, which holds all the cells of its one quantised place
)

// Node is one node of a tree. Arrange fills in everything after Children.
type Node struct {
	Kind        Kind    `json:"kind"`
	Axes        []int   `json:"axes"`         // ascending; the last is contiguous in memory
	Sizes       []int64 `json:"sizes"`        // cells along each of Axes
	DType       string  `json:"dtype"`        // of a place, or of the word of a packing node
	ChunkSize   int64   `json:"chunk_size"`   // a hint for how many cells a list should grow by
	Quant       *Quant  `json:"quant"`        // how a place in a packing node is encoded
	MemoryLimit int64   `json:"memory_limit"` // of a root: the most bytes that its pools may hand out
	Children    []*Node `json:"children"`

	ID       int        `json:"-"` // number in preorder
	Parent   *Node      `json:"-"`
	Type     types.Type `json:"-"` // of a Place
	Offset   int64      `json:"-"` // bytes from the start of the parent's cell
	CellSize int64      `json:"-"`
	Size     int64      `json:"-"` // bytes that it takes in its parent's cell
	Levels   []*Level   `json:"-"` // outermost first; only a dynamic node has several
	Word     *Node      `json:"-"` // of a packing node: a place that stands for its word
	align    int64
}

// Tree is a laid-out tree: one block of memory.
type Tree struct {
	Nodes  []*Node  // by ID; the first is the root
	Levels []*Level // by Number; empty unless the tree has sparse nodes
	size   int64
}

// Parse reads a description in JSON and lays it out.
func Parse(description string) (*Tree, error) {
	root := new(Node)
	if err := json.Unmarshal([]byte(description), root); err != nil {
		return nil, fmt.Errorf("bad layout description: %w", err)
	}
	return Arrange(root)
}

// Arrange lays out the nodes of a description, which become the tree's own.
func Arrange(root *Node) (*Tree, error) {
	if root.Kind != Root {
		return nil, errors.New("bad layout description: it does not start with a root")
	}
	tree := new(Tree)
	if err := tree.arrange(root, nil); err != nil {
		return nil, err
	}
	tree.size = root.Size
	if slices.ContainsFunc(tree.Nodes, (*Node).IsSparse) {
		return tree, tree.addPools()
	}
	return tree, nil
}

// Size is the number of bytes that the tree takes, without its margins.
func (t *Tree) Size() int64 { return t.size }

func (t *Tree) arrange(n, parent *Node) error {
	if n == nil {
		return errors.New("bad layout description: a child is missing")
	}
	n.ID, n.Parent, n.align = len(t.Nodes), parent, 1
	t.Nodes = append(t.Nodes, n)
	if err := n.check(); err != nil {
		return err
	}
	n.Type, _ = types.Named(n.DType)
	switch {
	case n.Kind == Root:
		n.CellSize = tableBytes(n)
	case n.Kind == Place && n.Quant == nil:
		n.CellSize = int64(n.Type.Size())
		n.align = n.CellSize
	}
	for _, child := range n.Children {
		if err := t.arrange(child, n); err != nil {
			return err
		}
		child.Offset = roundUp(n.CellSize, child.align)
		if n.Kind == Root && child.Size >= pageSize && child.Offset > 0 {
			// Big neighbours start a few lines apart, so that they do not fight over cache sets.
			child.Offset = roundUp(child.Offset, cacheLine) + 5*cacheLine
		}
		child.Levels[0].Offset = child.Offset
		n.CellSize, n.align = child.Offset+child.Size, max(n.align, child.align)
		if n.CellSize > MaxBytes {
			return ErrTooBig
		}
	}
	n.CellSize = roundUp(n.CellSize, n.align)
	if n.Packs() {
		return n.pack()
	}
	return n.divide()
}

func (n *Node) check() error {
	switch _, typed := types.Named(n.DType); {
	case n.Kind == Place && (!typed || len(n.Children)+len(n.Axes) > 0):
		return errors.New("bad layout description: a place has a dtype and nothing else")
	case n.Kind == Root && (n.Parent != nil || len(n.Axes) > 0):
		return errors.New("bad layout description: a misplaced root")
	case !slices.Contains([]Kind{Root, Dense, Pointer, Bitmasked, Dynamic, Place, Bitpacked, QuantArray}, n.Kind):
		return fmt.Errorf("%s nodes are not supported", n.Kind)
	case n.Kind == Dynamic && (len(n.Axes) != 1 || slices.Contains(n.Parent.UsedAxes(), n.Axes[0])):
		return errors.New("bad layout description: a dynamic node has one axis, which no ancestor uses")
	case (n.Quant != nil) != n.Parent.Packs() || n.Quant != nil && n.Kind != Place:
		return errors.New("bad layout description: quantised places, and nothing else, belong in packing nodes")
	case len(n.Axes) != len(n.Sizes):
		return errors.New("bad layout description: each axis needs one size")
	}
	for k, axis := range n.Axes {
		if axis < 0 || axis >= MaxAxes || k > 0 && axis <= n.Axes[k-1] {
			return fmt.Errorf("bad layout description: axes must ascend and lie below %d", MaxAxes)
		}
		if n.Sizes[k] < 1 || n.Sizes[k] > MaxExtent/n.Parent.Extent(axis) {
			return errors.New("the extent of each axis must be at least 1 and below 2**31")
		}
	}
	return nil
}

func roundUp(n, unit int64) int64 { return (n + unit - 1) / unit * unit }

// Path returns the nodes from the root down to n.
func (n *Node) Path() []*Node {
	var path []*Node
	for ; n != nil; n = n.Parent {
		path = append(path, n)
	}
	slices.Reverse(path)
	return path
}

// Extent is the number of n's cells along one axis, over the whole tree.
func (n *Node) Extent(axis int) int64 {
	extent := int64(1)
	for ; n != nil; n = n.Parent {
		if k := slices.Index(n.Axes, axis); k >= 0 {
			extent *= n.Sizes[k]
		}
	}
	return extent
}

// UsedAxes lists the axes that n and its ancestors divide, in the order of n's indices.
func (n *Node) UsedAxes() []int {
	var axes []int
	for ; n != nil; n = n.Parent {
		axes = append(axes, n.Axes...)
	}
	slices.Sort(axes)
	return slices.Compact(axes)
}

// Shape is the extent of each of n's indices.
func (n *Node) Shape() []int64 {
	axes := n.UsedAxes()
	shape := make([]int64, len(axes))
	for k, axis := range axes {
		shape[k] = n.Extent(axis)
	}
	return shape
}

// HasGates reports whether n itself tells active cells from inactive ones.
func (n *Node) HasGates() bool { return n.Kind == Pointer || n.Kind == Bitmasked || n.Kind == Dynamic }

// IsSparse reports whether n's cells can be inactive.
func (n *Node) IsSparse() bool {
	for ; n != nil; n = n.Parent {
		if n.HasGates() {
			return true
		}
	}
	return false
}

// IsDense reports whether every cell of n always exists and has bytes of its own. A nil node, an array's, is dense.
func (n *Node) IsDense() bool { return !n.IsSparse() && !n.IsQuantised() }
