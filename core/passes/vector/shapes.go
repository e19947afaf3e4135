// Package vector holds the passes that turn iterations into SIMD lanes: uniformity, the choice of loop and width,
// groups of accesses, and the plan that the code generator follows.
//
// Uniform and varying values, and masks for divergent control, are ISPC's (Pharr and Mark, 2012), but inferred instead
// of declared. Loops that run while any lane is on, with their state blended, are as in Dr.Jit (Jakob et al., 2022).
package vector

import (
	"cmp"
	"slices"

	"github.com/taichi-go/taichi_go/core/index"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// inference finds where lanes part ways.
type inference struct {
	open    []*ir.Instr
	depthOf map[*ir.Var]int
	strides map[*ir.Var]int64
	steady  map[*ir.Instr]bool // varying values that are usually the same in all lanes
	changed bool
}

// inferShapes writes the shape of each value and variable into some code, and marks what is Divergent and Blended. The
// last index of each For with several Lanes is Linear, and all else follows.
func inferShapes(instrs ...*ir.Instr) {
	body := &ir.Block{Instrs: instrs}
	body.Walk(func(in *ir.Instr) {
		in.Shape, in.Flags = ir.Shape{}, in.Flags&^(ir.Divergent|ir.Blended)
		switch in.Op {
		case ir.Declare:
			in.Var().Varying = false
		case ir.For:
			in.Body().Params[len(in.Body().Params)-1].Shape = ir.Shape{}
		}
	})
	s := &inference{depthOf: map[*ir.Var]int{}, strides: map[*ir.Var]int64{}, steady: map[*ir.Instr]bool{}}
	for s.changed = body.Contains((*ir.Instr).HasLanes); s.changed; {
		s.changed = false
		s.block(body)
	}
}

func divergent(construct *ir.Instr) bool { return construct.Flags&ir.Divergent != 0 }

func isInOrder(construct *ir.Instr) bool { return construct.Op == ir.InOrder }

func allUniform(values []*ir.Instr) bool {
	return !slices.ContainsFunc(values, func(v *ir.Instr) bool { return v.Shape.Kind != ir.Uniform })
}

func (s *inference) diverge(construct *ir.Instr) {
	s.changed = s.changed || !divergent(construct)
	construct.Flags |= ir.Divergent
}

func (s *inference) block(b *ir.Block) {
	for _, in := range b.Instrs {
		switch {
		case len(in.Blocks) > 0:
			s.construct(in)
		case in.Op == ir.Break || in.Op == ir.Continue:
			s.jump(in)
		case in.Op == ir.Declare:
			s.depthOf[in.Var()] = len(s.open)
		case in.Var() != nil && in.Writes():
			s.store(in)
		}
		if in.Type != types.Void {
			in.Shape = s.result(in)
		}
	}
}

func (s *inference) construct(in *ir.Instr) {
	if !allUniform(in.Args) || in.Op == ir.Waves {
		s.diverge(in)
	}
	if in.Op == ir.For {
		last := in.Body().Params[len(in.Body().Params)-1]
		if last.Shape = in.Args[len(in.Args)-2].Shape; in.HasLanes() {
			last.Shape = ir.Shape{Kind: ir.Linear, Stride: 1}
		}
	}
	s.open = append(s.open, in)
	for _, b := range in.Blocks {
		s.block(b)
	}
	s.open = s.open[:len(s.open)-1]
}

func (s *inference) jump(in *ir.Instr) {
	// The target is not open if a loop is analysed alone, and the jump leaves it.
	crossed := s.open[max(0, slices.Index(s.open, in.Target())):]
	if slices.ContainsFunc(crossed, divergent) && !slices.ContainsFunc(crossed, isInOrder) {
		for _, construct := range crossed {
			if construct.Op != ir.If {
				s.diverge(construct)
			}
		}
	}
}

func (s *inference) store(in *ir.Instr) {
	v := in.Var()
	depth, declared := s.depthOf[v]
	between := s.open[depth:]
	if !declared || v.Joint || slices.ContainsFunc(between, func(c *ir.Instr) bool { return c.Op == ir.Task }) {
		return // all lanes and threads share the variable
	}
	if slices.ContainsFunc(between, isInOrder) {
		// A variable of the iteration has a copy for each lane. The lanes take turns at one from outside.
		if !v.Varying && !slices.ContainsFunc(between, (*ir.Instr).HasLanes) {
			v.Varying, s.changed = true, true
		}
		return
	}
	if !v.Handed && slices.ContainsFunc(between, func(c *ir.Instr) bool { return divergent(c) || c.HasLanes() }) {
		in.Flags |= ir.Blended
	}
	if !v.Varying && (in.Flags&ir.Blended != 0 || !allUniform(in.Args)) {
		v.Varying, s.changed = true, true
	}
	if stride := in.Value().Shape.Stride; stride != 0 && s.strides[v] == 0 {
		s.strides[v], s.changed = stride, true
	}
}

func (s *inference) result(in *ir.Instr) ir.Shape {
	varying := ir.Shape{Kind: ir.Varying}
	switch v := in.Var(); {
	case slices.ContainsFunc(s.open, isInOrder):
		return ir.Shape{}
	case in.Op == ir.Load && v.Varying:
		return ir.Shape{Kind: ir.Varying, Stride: s.strides[v]}
	case in.Op == ir.Read && v != nil && v.Varying, in.Op == ir.Modify && slices.ContainsFunc(s.open, (*ir.Instr).HasLanes):
		return varying
	case in.Op == ir.Across || in.Op == ir.Every || allUniform(in.Args):
		return ir.Shape{}
	case !in.Op.Pure() || in.Type != types.I32 && in.Type != types.I64:
		return varying
	}
	shape, steady := s.integer(in)
	switch s.steady[in] = steady; {
	case max(shape.Stride, -shape.Stride) > ir.MaxStride:
		return varying
	case shape.Kind == ir.Linear && shape.Stride == 0:
		return ir.Shape{}
	}
	return shape
}

// longPeriod is the least divisor whose results are worth a test: a shorter one would fail it more often than pass it.
const longPeriod = 32

func (s *inference) integer(in *ir.Instr) (shape ir.Shape, steady bool) {
	usuallyUniform := func(v *ir.Instr) bool { return v.Shape.Kind == ir.Uniform || s.steady[v] }
	if factors := in.LinearMap(); factors != nil {
		for k, factor := range factors {
			term := in.Args[k].Shape
			if !term.Regular() && !s.steady[in.Args[k]] {
				return term, false
			}
			shape = ir.Shape{Kind: max(shape.Kind, term.Kind), Stride: shape.Stride + factor*term.Stride}
		}
		return shape, shape.Stride == 0
	}
	shape.Kind = ir.Varying
	if d, divides := index.DivisionOf(in); divides {
		period, known := d.Divisor.IntValue()
		slow := d.Divisor.Shape.Kind == ir.Uniform && (!known || period >= longPeriod) && d.Dividend.Shape.Stride != 0
		if slow && d.Remainder {
			shape.Stride = d.Dividend.Shape.Stride
		}
		return shape, slow && !d.Remainder && (!known || period >= longPeriod*max(d.Dividend.Shape.Stride, -d.Dividend.Shape.Stride))
	}
	if len(in.Args) == 1 {
		return shape, false
	}
	x, y := in.Args[len(in.Args)-2], in.Args[len(in.Args)-1]
	switch {
	case in.Op == ir.Min || in.Op == ir.Max || in.Op == ir.Select:
		shape.Stride = cmp.Or(x.Shape.Stride, y.Shape.Stride)
	case in.Op == ir.And && y.Shape.Kind == ir.Uniform && y.Op != ir.Const:
		shape.Stride = x.Shape.Stride // a mask, most likely
	}
	return shape, usuallyUniform(x) && usuallyUniform(y) && (s.steady[x] || s.steady[y])
}
