package analysis

import (
	"slices"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// Kind says how a value differs from one SIMD lane to the next.
type Kind uint8

// The kinds.
const (
	Uniform Kind = iota // not at all
	Linear              // by Stride, exactly and in every lane, switched on or not
	Varying             // in any way
)

// Shape is how a value is spread over the lanes. A Varying one with a Stride usually has that stride, as a clamped
// or wrapped index does, which is worth a test at run time.
type Shape struct {
	Kind   Kind
	Stride int64
}

// Regular reports whether the value is, or usually is, its first lane plus a multiple of Stride.
func (s Shape) Regular() bool { return s.Kind != Varying || s.Stride != 0 }

// MaxStride bounds the stride of a regular value, so that its span over all lanes cannot overflow.
const MaxStride = 1 << 14

// Shapes knows the shape of every value and variable in a body, and where lanes part ways.
type Shapes struct {
	values    map[*ir.Instr]Shape
	vars      map[*ir.Var]Shape
	divergent map[*ir.Instr]bool
	blended   map[*ir.Instr]bool

	open    []*ir.Instr
	depthOf map[*ir.Var]int
	changed bool
}

// InferShapes analyses a body. The last index of each For with several Lanes is Linear, and all else follows.
func InferShapes(body *ir.Block) *Shapes {
	s := &Shapes{
		values: map[*ir.Instr]Shape{}, vars: map[*ir.Var]Shape{}, divergent: map[*ir.Instr]bool{},
		blended: map[*ir.Instr]bool{}, depthOf: map[*ir.Var]int{},
	}
	s.changed = body.Contains(HasLanes)
	for s.changed {
		s.changed = false
		s.block(body)
	}
	return s
}

// HasLanes reports whether an instruction is a loop that runs several iterations at once.
func HasLanes(in *ir.Instr) bool { return in.Op == ir.For && in.Loop.Lanes > 1 }

// Of returns a value's shape.
func (s *Shapes) Of(v *ir.Instr) Shape { return s.values[v] }

// Varies reports whether a variable needs a copy for each lane.
func (s *Shapes) Varies(v *ir.Var) bool { return s.vars[v].Kind == Varying }

// Divergent reports whether some lanes may run a part of a construct that others, which entered it too, do not.
// A jump to a divergent construct switches lanes off; any other jump is taken by all lanes together.
func (s *Shapes) Divergent(construct *ir.Instr) bool { return s.divergent[construct] }

// Blended reports whether a store to a variable must spare the lanes that are switched off.
func (s *Shapes) Blended(store *ir.Instr) bool { return s.blended[store] }

func (s *Shapes) diverge(construct *ir.Instr) {
	s.changed = s.changed || !s.divergent[construct]
	s.divergent[construct] = true
}

func (s *Shapes) block(b *ir.Block) {
	for _, in := range b.Instrs {
		switch {
		case len(in.Blocks) > 0:
			s.construct(in)
		case in.Op == ir.Break || in.Op == ir.Continue:
			s.jump(in)
		case in.Op == ir.Declare:
			s.depthOf[in.Var] = len(s.open)
		case in.Var != nil && in.Writes():
			s.store(in)
		}
		if in.Type != types.Void {
			if shape := s.result(in); shape != s.values[in] {
				s.values[in] = shape
			}
		}
	}
}

func (s *Shapes) construct(in *ir.Instr) {
	if !s.allUniform(in.Args) {
		s.diverge(in)
	}
	if in.Op == ir.For && len(in.Body().Params) > 0 {
		index := in.Body().Params[len(in.Body().Params)-1]
		s.values[index] = s.Of(in.Args[len(in.Args)-2])
		if HasLanes(in) {
			s.values[index] = Shape{Linear, 1}
		}
	}
	s.open = append(s.open, in)
	for _, b := range in.Blocks {
		s.block(b)
	}
	s.open = s.open[:len(s.open)-1]
}

func (s *Shapes) jump(in *ir.Instr) {
	// The target is not open if a loop is analysed alone, and the jump leaves it.
	crossed := s.open[max(0, slices.Index(s.open, in.Target)):]
	if slices.ContainsFunc(crossed, s.Divergent) {
		for _, construct := range crossed {
			if construct.Op != ir.If {
				s.diverge(construct)
			}
		}
	}
}

func (s *Shapes) store(in *ir.Instr) {
	depth, declared := s.depthOf[in.Var]
	between := s.open[depth:]
	if !declared || slices.ContainsFunc(between, func(c *ir.Instr) bool { return c.Op == ir.Task }) {
		return // all lanes and threads share the variable
	}
	s.blended[in] = slices.ContainsFunc(between, func(c *ir.Instr) bool { return s.divergent[c] || HasLanes(c) })
	if old := s.vars[in.Var]; old.Kind != Varying && (s.blended[in] || !s.allUniform(in.Args)) {
		s.vars[in.Var], s.changed = Shape{Varying, 0}, true
	}
	if stride := s.Of(in.Value()).Stride; stride != 0 && s.vars[in.Var].Stride == 0 {
		s.vars[in.Var], s.changed = Shape{Varying, stride}, true
	}
}

func (s *Shapes) allUniform(values []*ir.Instr) bool {
	return !slices.ContainsFunc(values, func(v *ir.Instr) bool { return s.values[v].Kind != Uniform })
}

func (s *Shapes) result(in *ir.Instr) Shape {
	switch {
	case in.Op == ir.Load:
		return s.vars[in.Var]
	case in.Op == ir.Across:
		return Shape{}
	case in.Op == ir.Read && s.Varies(in.Var), in.Op == ir.Modify && slices.ContainsFunc(s.open, HasLanes):
		return Shape{Varying, 0}
	case s.allUniform(in.Args):
		return Shape{}
	case !in.Op.Pure() || in.Type != types.I32 && in.Type != types.I64:
		return Shape{Varying, 0}
	}
	shape := s.integer(in)
	if abs(shape.Stride) > MaxStride {
		return Shape{Varying, 0}
	}
	if shape.Kind == Linear && shape.Stride == 0 {
		return Shape{}
	}
	return shape
}

// LinearMap returns the factors by which an integer instruction multiplies its operands before it sums them, if
// that is what it does. The last operand of a product or a shift, a constant, has the factor 0.
func LinearMap(in *ir.Instr) []int64 {
	switch {
	case in.Op == ir.Add:
		return []int64{1, 1}
	case in.Op == ir.Sub:
		return []int64{1, -1}
	case in.Op == ir.Neg:
		return []int64{-1}
	case in.Op == ir.Cast && in.Flags&ir.NoWrap != 0:
		return []int64{1}
	case in.Op == ir.Mul && in.Args[1].Op == ir.Const && int64(in.Args[1].Bits) == wrap32(int64(in.Args[1].Bits)):
		return []int64{int64(in.Args[1].Bits), 0}
	case in.Op == ir.Shl && in.Args[1].Op == ir.Const && in.Args[1].Bits < 16:
		return []int64{1 << in.Args[1].Bits, 0}
	}
	return nil
}

func (s *Shapes) integer(in *ir.Instr) Shape {
	if factors := LinearMap(in); factors != nil {
		var sum Shape
		for k, arg := range in.Args {
			shape := s.Of(arg)
			if !shape.Regular() {
				return shape
			}
			sum = Shape{max(sum.Kind, shape.Kind), sum.Stride + factors[k]*shape.Stride}
		}
		return sum
	}
	// A short period would fail the test more often than pass it.
	const longPeriod = 31
	last := in.Args[len(in.Args)-1]
	period, isConstant := last.IntValue()
	switch in.Op {
	case ir.Min, ir.Max, ir.Select:
		if stride := s.Of(in.Args[len(in.Args)-2]).Stride; stride != 0 {
			return Shape{Varying, stride}
		}
		return Shape{Varying, s.Of(last).Stride}
	case ir.Rem, ir.And:
		if s.Of(last).Kind == Uniform && (!isConstant || period >= longPeriod) {
			return Shape{Varying, s.Of(in.Args[0]).Stride}
		}
	}
	return Shape{Varying, 0}
}
