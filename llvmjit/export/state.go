package export

import (
	"fmt"
	"slices"
	"strings"

	"github.com/taichi-go/taichi_go/core/layout"
	"github.com/taichi-go/taichi_go/core/types"
)

const sparseReason = "a layout with pointer, bitmasked or dynamic nodes, and a library's state holds only dense ones"

// Trees start on a cache line, and an odd number of lines apart, so that equal indices do not share a cache set.
const (
	cacheLine = 64
	treeGap   = layout.Margin + 57*cacheLine
)

// tree is a tree of fields in the state, or a table among the library's constants.
type tree struct {
	*layout.Tree
	Number  int
	IsTable bool
	Offset  int64 // in the one or the other
	isUsed  bool
}

// memory is the state and the constants of a library.
type memory struct {
	StateBytes int64
	Pieces     []statePiece
	constants  []byte // the tables, and the pieces of a new state
}

type statePiece struct{ Offset, Bytes, Source int64 }

func afterGap(end int64) int64 { return (end+cacheLine-1)/cacheLine*cacheLine + treeGap }

// layOut gives each tree that is used its Offset.
func layOut(trees []*tree, contents []Contents) *memory {
	m := &memory{StateBytes: treeGap}
	for number, t := range trees {
		switch {
		case !t.isUsed:
		case t.IsTable:
			t.Offset = afterGap(int64(len(m.constants)))
			m.constants = append(m.constants, make([]byte, t.Offset+t.Size()+layout.Margin-int64(len(m.constants)))...)
			for _, piece := range contents[number].Pieces {
				copy(m.constants[t.Offset+piece.Offset:], piece.Bytes)
			}
		default:
			t.Offset, m.StateBytes = m.StateBytes, afterGap(m.StateBytes+t.Size())
			for _, piece := range contents[number].Pieces {
				m.Pieces = append(m.Pieces, statePiece{t.Offset + piece.Offset, int64(len(piece.Bytes)), int64(len(m.constants))})
				m.constants = append(m.constants, piece.Bytes...)
			}
		}
	}
	return m
}

// field is a field whose memory the caller may reach.
type field struct {
	Field
	Tree  *tree
	Type  types.Type
	Shape []int64 // the element's axes included
	place *layout.Node
	steps []layout.Digit // in scalars, the element's axes included
}

func newField(wanted Field, t *tree) (*field, error) {
	place := t.Nodes[wanted.Node]
	if len(t.Levels) > 0 {
		return nil, refusal(nil, "The field `%s` cannot be exported: it is in %s.", wanted.Name, sparseReason)
	}
	if place.IsQuantised() {
		return nil, refusal(nil, "The field `%s` cannot be exported: it is quantised, and C has no pointer to bits.", wanted.Name).
			Note("Kernels that use it can be exported. Add one that copies it to an array.")
	}
	f := &field{Field: wanted, Tree: t, Type: place.Type, Shape: place.Shape(), place: place, steps: place.Digits()}
	stride := wanted.EntryBytes
	for _, extent := range wanted.ElementShape {
		stride *= int64(extent)
	}
	for _, extent := range wanted.ElementShape {
		stride /= int64(extent)
		f.steps = append(f.steps, layout.Digit{Index: len(f.Shape), Size: int64(extent), Weight: 1, Stride: stride})
		f.Shape = append(f.Shape, int64(extent))
	}
	for k := range f.steps {
		f.steps[k].Stride /= int64(f.Type.Size())
	}
	f.steps = slices.DeleteFunc(f.steps, func(d layout.Digit) bool { return d.Size == 1 })
	return f, nil
}

// names lists what the field is called in C, without the library's prefix.
func (f *field) names() []string {
	names := []string{"field_" + f.Name, "index_" + f.Name}
	for axis := range f.Shape {
		names = append(names, fmt.Sprintf("extent%d_%s", axis, f.Name))
	}
	return names
}

// Start is the offset of its first scalar in the state.
func (f *field) Start() int64 { return f.Tree.Offset + f.place.Start() }

// Span counts the scalars from its first to its last, with whatever lies between.
func (f *field) Span() int64 {
	span := int64(1)
	for _, d := range f.steps {
		span += (d.Size - 1) * d.Stride
	}
	return span
}

// IsPacked reports whether it lies as a C array of its shape does.
func (f *field) IsPacked() bool {
	return !slices.ContainsFunc(f.steps, func(d layout.Digit) bool {
		stride := d.Weight
		for _, extent := range f.Shape[d.Index+1:] {
			stride *= extent
		}
		return d.Stride != stride
	})
}

// Position returns the position of a scalar as an expression of i0, i1 and so on, which C and Go read alike.
func (f *field) Position() string {
	var terms []string
	for _, d := range f.steps {
		term := fmt.Sprint("i", d.Index)
		if d.Index < len(f.Offsets) && f.Offsets[d.Index] != 0 {
			term = strings.Replace(fmt.Sprintf("(%s - %d)", term, f.Offsets[d.Index]), "- -", "+ ", 1)
		}
		if d.Weight > 1 {
			term += fmt.Sprint(" / ", d.Weight)
		}
		if d.Weight*d.Size < f.Shape[d.Index] {
			term += fmt.Sprint(" % ", d.Size)
		}
		if d.Stride != 1 {
			term += fmt.Sprint(" * ", d.Stride)
		}
		terms = append(terms, term)
	}
	if terms == nil {
		return "0"
	}
	return strings.Join(terms, " + ")
}

// About describes the field in a sentence.
func (f *field) About() string {
	rank := len(f.Shape) - len(f.ElementShape)
	about := fmt.Sprintf("%s, of shape %s", describeElement(f.Type, f.ElementShape), tuple(f.Shape[:rank]))
	if slices.ContainsFunc(f.Offsets, func(offset int64) bool { return offset != 0 }) {
		about += ", whose indices start at " + tuple(f.Offsets)
	}
	return about
}

func describeElement(t types.Type, shape []int) string {
	switch len(shape) {
	case 1:
		return fmt.Sprintf("vectors of %d %s", shape[0], t)
	case 2:
		return fmt.Sprintf("%dx%d matrices of %s", shape[0], shape[1], t)
	}
	return t.String()
}

func tuple[T any](items []T) string { return "(" + joined(items, ", ") + ")" }

func joined[T any](items []T, separator string) string {
	texts := make([]string, len(items))
	for k, item := range items {
		texts[k] = fmt.Sprint(item)
	}
	return strings.Join(texts, separator)
}
