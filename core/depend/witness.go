package depend

import (
	"fmt"
	"slices"

	"github.com/taichi-go/taichi_go/core/index"
	"github.com/taichi-go/taichi_go/core/ir"
)

// This file finds the accesses to tell the user about. No transformation rests on it.

// Culprits returns two accesses of a class that may meet in different iterations, of which the first changes its cell.
func (n *Nest) Culprits(class *Class) (write, other *Access) {
	for _, a := range class.Accesses {
		if !a.Changes() {
			continue
		}
		for _, b := range class.Accesses {
			commute := a.Update() != ir.Invalid && Grouped(a.Update()) == Grouped(b.Update()) && n.uses[a.Instr]+n.uses[b.Instr] == 0
			if commute || !class.Gates && !n.Query(a, b).Carried() {
				continue
			}
			if write == nil || a != b {
				write, other = a, b
			}
			if a != b {
				return write, other
			}
		}
	}
	if write == nil {
		write = class.Accesses[slices.IndexFunc(class.Accesses, (*Access).Changes)]
		other = write
	}
	return write, other
}

// Recurrence returns a write and a load of a class that are sure to meet in two different iterations, or nils.
//
// Query can only show that accesses never meet. The proof that they do is a witness: two iterations whose conditions
// and subscripts work out to constants, and to the same cell.
func (n *Nest) Recurrence(class *Class) (write, read *ir.Instr) {
	if class.Gates || class.Accesses[0].Buffer() == nil || n.Judge(class) != Conflict || n.Reduction(class).Op != ir.Invalid {
		return nil, nil
	}
	t := &trial{inside: n.Inside, values: map[*ir.Instr]*ir.Instr{}, open: map[*ir.Instr]bool{}, wanted: map[*ir.Instr]bool{}}
	for _, a := range class.Accesses {
		t.wanted[a.Instr] = a.Op != ir.Address
	}
	type visit struct {
		*ir.Instr
		iteration int
	}
	visits := map[string][]visit{}
	for iteration, point := range t.points(n.loop, distances(class)) {
		for in, cell := range t.run(n.loop, point) {
			for _, earlier := range visits[cell] {
				if write, read = in, earlier.Instr; read.Writes() {
					write, read = read, write
				}
				if earlier.iteration != iteration && write.Writes() && !read.Writes() && t.meetWhateverTheSamples(write, read) {
					return write, read
				}
			}
			visits[cell] = append(visits[cell], visit{in, iteration})
		}
	}
	return nil, nil
}

// distances lists a few of the constants by which the subscripts of a class differ.
func distances(class *Class) []int64 {
	const most = 6
	found, first := []int64{1, 2}, class.Accesses[0].Place().Index
	for _, a := range class.Accesses {
		for axis, v := range a.Place().Index[:min(len(first), len(a.Place().Index))] {
			gap, constant := index.Of(v).Gap(index.Of(first[axis]))
			if gap = max(gap, -gap); constant && gap != 0 && len(found) < most && !slices.Contains(found, gap) {
				found = append(found, gap)
			}
		}
	}
	return found
}

// trial works out single iterations of a loop as far as constants go. An integer from outside the loop, such as an
// extent, gets a sample value, and whatever depends on one is open.
type trial struct {
	inside ir.Inside
	wanted map[*ir.Instr]bool
	sample int64
	values map[*ir.Instr]*ir.Instr // nil where it is unknown
	open   map[*ir.Instr]bool
}

// The samples: for what a loop begins at, and for all else.
const (
	earlySample = 8
	lateSample  = 1024
)

// points returns some iterations near both ends and the middle of a loop, no two the same.
func (t *trial) points(loop *ir.Instr, steps []int64) (points [][]int64) {
	rank := len(loop.Body().Params)
	bounds := [2][]int64{}
	for side, sample := range []int64{earlySample, lateSample} {
		t.sample = sample
		for axis := range rank {
			bound := t.value(loop.Args[2*axis+side])
			if bound == nil {
				return nil
			}
			bounds[side] = append(bounds[side], int64(bound.Bits))
		}
	}
	add := func(half int64, offset func(axis int) int64) {
		point := make([]int64, rank)
		for axis := range point {
			begin, end := bounds[0][axis], bounds[1][axis]
			if point[axis] = begin + (end-1-begin)*half/2 + offset(axis); point[axis] < begin || point[axis] >= end {
				return
			}
		}
		if !slices.ContainsFunc(points, func(other []int64) bool { return slices.Equal(point, other) }) {
			points = append(points, point)
		}
	}
	for half := range int64(3) {
		for corner := range 1 << min(rank, 3) {
			add(half, func(axis int) int64 { return int64(corner >> (rank - 1 - axis) & 1) })
		}
		for moved := range rank {
			for _, step := range steps {
				add(half, func(axis int) int64 { return map[bool]int64{true: step}[axis == moved] })
			}
		}
	}
	return points
}

// run yields the wanted accesses that one iteration is sure to make, each with a name for its cell.
func (t *trial) run(loop *ir.Instr, point []int64) func(yield func(*ir.Instr, string) bool) {
	return func(yield func(*ir.Instr, string) bool) {
		for v := range t.values {
			if t.inside.Values[v] {
				delete(t.values, v)
			}
		}
		for axis, v := range loop.Body().Params {
			t.values[v] = ir.I32(point[axis])
		}
		t.block(loop.Body(), yield)
	}
}

// block reports whether control is sure to reach the end of a block.
func (t *trial) block(b *ir.Block, yield func(*ir.Instr, string) bool) bool {
	for _, in := range b.Instrs {
		var entered *ir.Block
		switch {
		case t.wanted[in]:
			if cell, known := t.cell(in); known && !yield(in, cell) {
				t.wanted = nil
			}
		case in.Op.Class() == ir.Jump:
			return false
		case in.Op == ir.If && t.value(in.Args[0]) != nil:
			if !t.block(in.Blocks[1-t.value(in.Args[0]).Bits], yield) {
				return false
			}
			continue
		case in.Op == ir.Scope:
			entered = in.Body()
		case in.Op == ir.For && len(in.Args) == 2:
			if begin, end := t.value(in.Args[0]), t.value(in.Args[1]); begin != nil && end != nil && int64(begin.Bits) < int64(end.Bits) {
				entered = in.Body()
				t.values[entered.Params[0]], t.open[entered.Params[0]] = begin, t.open[in.Args[0]]
			}
		}
		if entered != nil {
			t.block(entered, yield)
		}
		if len(in.Blocks) > 0 && len(ir.OutwardJumps(in)) > 0 {
			return false
		}
	}
	return true
}

func (t *trial) cell(in *ir.Instr) (name string, known bool) {
	name = fmt.Sprintf("%p", in.Buffer())
	for _, v := range in.Place().Index {
		if t.value(v) == nil {
			return "", false
		}
		name += fmt.Sprint(" ", t.value(v).Bits)
	}
	return name, true
}

// steadyOps are those through which a sample may pass inside the loop. What others make of one, as in i % n == 1, says
// little about any other value.
var steadyOps = []ir.Op{ir.Add, ir.Sub, ir.Mul, ir.Neg, ir.Min, ir.Max, ir.Lt, ir.Le, ir.Not, ir.Select, ir.Cast}

// value returns the constant that an integer is, or nil.
func (t *trial) value(v *ir.Instr) *ir.Instr {
	if known, seen := t.values[v]; seen || v.Op == ir.Const {
		return map[bool]*ir.Instr{true: known, false: v}[seen]
	}
	t.values[v] = nil
	switch {
	case !v.Type.IsInt():
	case v.Op.Pure():
		folded := ir.Instr{Op: v.Op, Type: v.Type}
		for _, arg := range v.Args {
			if t.value(arg) == nil {
				return nil
			}
			folded.Args, t.open[v] = append(folded.Args, t.value(arg)), t.open[v] || t.open[arg]
		}
		if !t.open[v] || !t.inside.Values[v] || slices.Contains(steadyOps, v.Op) || v.Args[0].Type.Bits() == 1 {
			t.values[v] = ir.Fold(&folded)
		}
	case !t.inside.Values[v]:
		t.values[v], t.open[v] = ir.Int(v.Type, t.sample), true
		for other, sample := range t.values {
			if sample != nil && other.Op == ir.Slot && other != v && ir.Same(other, v) {
				t.values[v] = sample
			}
		}
	}
	return t.values[v]
}

// meetWhateverTheSamples reports whether two accesses that have met did not owe that to the value of a sample.
func (t *trial) meetWhateverTheSamples(a, b *ir.Instr) bool {
	for axis, x := range a.Place().Index {
		y := b.Place().Index[axis]
		if _, constant := index.Of(x).Gap(index.Of(y)); !constant && (t.open[x] || t.open[y]) {
			return false
		}
	}
	return true
}
