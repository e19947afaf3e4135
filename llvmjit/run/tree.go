package run

import (
	"fmt"
	"reflect"
	"unsafe"

	"github.com/taichi-go/taichi_go/core/layout"
	"github.com/taichi-go/taichi_go/llvmjit/system"
	"github.com/taichi-go/taichi_go/pyfront/marshal"
)

// Tree is the memory of a tree of fields. It is zero at first.
type Tree struct {
	layout      *layout.Tree
	fingerprint string
	memory      []byte // with its margins
}

// NewTree allocates a tree, such as that of one of a kernel's Trees.
func NewTree(tree *layout.Tree) (*Tree, error) {
	memory, err := system.Allocate(tree.Size() + 2*layout.Margin)
	if err != nil {
		return nil, err
	}
	t, table := &Tree{tree, fingerprint(tree), memory}, tree.Placement().Table
	copy(unsafe.Slice((*int64)(t.at(0)), len(table)), table)
	return t, nil
}

// fingerprint is the same for equal layouts.
func fingerprint(tree *layout.Tree) string { return string(marshal.Append(nil, tree.Placement())) }

// Close frees the memory. No launch may be using it.
func (t *Tree) Close() {
	if t.memory != nil {
		system.Free(t.memory)
		t.memory = nil
	}
}

func (t *Tree) at(offset int64) unsafe.Pointer {
	return unsafe.Pointer(&t.memory[layout.Margin+offset])
}

func (t *Tree) address() uint64 { return uint64(uintptr(t.at(0))) }

func (t *Tree) suits(tree *layout.Tree) bool {
	return t != nil && t.memory != nil && (t.layout == tree || t.fingerprint == fingerprint(tree))
}

// Read copies out the field that a dense place holds, in row-major order. Only a kernel can reach other fields.
func Read[T any](t *Tree, place int) ([]T, error) {
	cells, err := cellsOf[T](t, place)
	values := make([]T, len(cells))
	for k, cell := range cells {
		values[k] = *cell
	}
	return values, err
}

// Write is the reverse of Read.
func Write[T any](t *Tree, place int, values []T) error {
	cells, err := cellsOf[T](t, place)
	if err != nil {
		return err
	}
	if len(values) != len(cells) {
		return fmt.Errorf("node %d has %d cells, not %d", place, len(cells), len(values))
	}
	for k, cell := range cells {
		*cell = values[k]
	}
	return nil
}

func cellsOf[T any](t *Tree, place int) ([]*T, error) {
	if t.memory == nil || place < 0 || place >= len(t.layout.Nodes) {
		return nil, fmt.Errorf("the tree is closed, or has no node %d", place)
	}
	node := t.layout.Nodes[place]
	if node.Kind != layout.Place || !node.IsDense() || node.Type != scalarTypes[reflect.TypeFor[T]()] {
		return nil, fmt.Errorf("node %d is not a dense place of %s", place, reflect.TypeFor[T]())
	}
	shape, digits, start, count := node.Shape(), node.Digits(), node.Start(), int64(1)
	steps := make([]int64, len(shape))
	for axis := len(shape) - 1; axis >= 0; axis-- {
		steps[axis], count = count, count*shape[axis]
	}
	cells := make([]*T, count)
	for k := range count {
		offset := start
		for _, digit := range digits {
			offset += k / steps[digit.Index] % shape[digit.Index] / digit.Weight % digit.Size * digit.Stride
		}
		cells[k] = (*T)(t.at(offset))
	}
	return cells, nil
}
