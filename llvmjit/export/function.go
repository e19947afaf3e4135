package export

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/taichi-go/taichi_go/core/launch"
	"github.com/taichi-go/taichi_go/core/types"
)

// function is a function of the library, and the row of words that a call of it fills: see host/host.h.
type function struct {
	Function
	Number    int
	Arguments []*argument
	Outputs   []*argument
	Trees     []treeWord
	Distinct  []*step
	Order     []int // of the steps, as positions in Distinct
	Returns   []int // in pairs: a word, and a slot of the last step
	Words     int
	Slots     int // the most that a step has
}

// argument is a scalar, the entries of a vector or a matrix, or an array. A result is one of the first two.
type argument struct {
	Name    string
	Type    types.Type
	Word    int
	Entries int // 0 unless it is a vector or a matrix

	IsArray      bool
	Rank         int
	ElementShape []int
	Written      bool
	Shape        []int64   // if it is fixed
	GradOf       *argument // whose extents it has
}

type treeWord struct {
	*tree
	Word int
}

type step struct {
	Kernel  *kernel
	Sources []int
	Arrays  []int
	Rivals  []int
}

var entryName = regexp.MustCompile(`^(.*)\[(\d+)\]$`)

func (m *Module) newFunction(wanted Function) *function {
	f := &function{Function: wanted, Number: len(m.functions), Words: 1, Slots: 1}
	positions := map[string]int{}
	for _, each := range wanted.Steps {
		key := fmt.Sprintf("%d %q", each.Kernel, each.Arguments)
		if _, known := positions[key]; !known {
			positions[key] = len(f.Distinct)
			f.Distinct = append(f.Distinct, f.newStep(m.kernels[each.Kernel], each.Arguments, m.trees))
		}
		f.Order = append(f.Order, positions[key])
	}
	if len(wanted.Results) > 0 {
		f.addOutputs(m.kernels[wanted.Steps[len(wanted.Steps)-1].Kernel].Signature.Results)
	}
	return f
}

func (f *function) takeWords(count int) int {
	f.Words += count
	return f.Words - count
}

func (f *function) newStep(k *kernel, names []string, trees []*tree) *step {
	s := &step{Kernel: k, Sources: make([]int, k.Signature.SlotCount)}
	f.Slots = max(f.Slots, len(s.Sources))
	bind := func(slots *launch.ArraySlots, array *argument) {
		for offset := range arrayWords(slots) {
			s.Sources[slots.Slot+offset] = array.Word + offset
		}
		s.Arrays = append(s.Arrays, array.Word)
	}
	for index, p := range k.Signature.Params {
		if p.Array == nil {
			s.Sources[p.Slot] = f.scalarWord(names[index], p.Type)
			continue
		}
		array := f.array(names[index], p.Type, p.Array, nil)
		bind(p.Array, array)
		if k.takesGrad(index) {
			bind(p.Grad, f.array(names[index]+".grad", p.Type, p.Grad, array))
		}
	}
	for index, used := range k.Signature.Trees {
		s.Sources[used.Slot] = f.treeWord(trees[k.about.Trees[index]])
	}
	for _, slot := range k.rivals() {
		s.Rivals = append(s.Rivals, s.Sources[slot])
	}
	return s
}

func (f *function) find(name string) *argument {
	if at := slices.IndexFunc(f.Arguments, func(a *argument) bool { return a.Name == name }); at >= 0 {
		return f.Arguments[at]
	}
	return nil
}

// scalarWord relies on the entries of a vector or a matrix coming one after another.
func (f *function) scalarWord(name string, t types.Type) int {
	entry, match := 0, entryName.FindStringSubmatch(name)
	if match != nil {
		name = match[1]
		entry, _ = strconv.Atoi(match[2])
	}
	a := f.find(name)
	if a == nil {
		a = &argument{Name: name, Type: t, Word: f.Words}
		f.Arguments = append(f.Arguments, a)
	}
	if match != nil {
		a.Entries = max(a.Entries, entry+1)
	}
	f.Words = max(f.Words, a.Word+entry+1)
	return a.Word + entry
}

func arrayWords(slots *launch.ArraySlots) int { return 1 + 2*slots.Rank + len(slots.ElementShape) }

func (f *function) array(name string, t types.Type, slots *launch.ArraySlots, gradOf *argument) *argument {
	a := f.find(name)
	if a == nil {
		a = &argument{
			Name: name, Type: t, Word: f.takeWords(1+arrayWords(slots)) + 1, IsArray: true,
			Rank: slots.Rank, ElementShape: slots.ElementShape, Shape: f.FixedShapes[name], GradOf: gradOf,
		}
		f.Arguments = append(f.Arguments, a)
	}
	a.Written = a.Written || slots.Written
	return a
}

func (f *function) treeWord(t *tree) int {
	at := slices.IndexFunc(f.Trees, func(known treeWord) bool { return known.tree == t })
	if at < 0 {
		at, t.isUsed = len(f.Trees), true
		f.Trees = append(f.Trees, treeWord{t, f.takeWords(2) + 1})
	}
	return f.Trees[at].Word
}

func (f *function) addOutputs(scalars []launch.Param) {
	for _, result := range f.Results {
		count := max(1, result.Entries)
		output := &argument{Name: result.Name, Type: scalars[0].Type, Word: f.takeWords(count), Entries: result.Entries}
		for entry, scalar := range scalars[:count] {
			f.Returns = append(f.Returns, output.Word+entry, scalar.Slot)
		}
		f.Outputs, scalars = append(f.Outputs, output), scalars[count:]
	}
}

// TakesState reports whether the function uses fields.
func (f *function) TakesState() bool {
	return slices.ContainsFunc(f.Trees, func(t treeWord) bool { return !t.IsTable })
}

// openAxes is how many extents the caller gives.
func (a *argument) openAxes() int {
	if a.GradOf != nil || len(a.Shape) > 0 {
		return 0
	}
	return a.Rank
}
