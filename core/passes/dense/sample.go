package dense

import (
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// samples evaluates index arithmetic at a few iterations well inside a nest, to guess what most iterations find.
// Nothing that is wrong here can change a result.
type samples struct {
	loops   map[*ir.Instr]*ir.Instr // of each index
	guesses map[any]int64           // for what is known only at run time
	values  [sampleCount]map[*ir.Instr]*ir.Instr
}

const (
	sampleCount = 6
	likelyEnd   = 1000 // of a parallel loop or an array
	likelyReach = 3    // of a margin or a window
)

// Where the samples lie along a parallel axis, in 23rds. Each axis starts elsewhere in the list.
var samplePlaces = [sampleCount]int64{4, 19, 11, 7, 16, 12}

func newSamples(n *nest) *samples {
	s := &samples{loops: map[*ir.Instr]*ir.Instr{}, guesses: map[any]int64{}}
	for k := range s.values {
		s.values[k] = map[*ir.Instr]*ir.Instr{}
	}
	for _, param := range n.kernel.Params {
		for axis := 0; param.Array != nil && axis < param.Array.Rank; axis++ {
			s.guess(param.Array.Extent(axis), likelyEnd)
			if param.Grad != nil {
				s.guess(param.Grad.Extent(axis), likelyEnd)
			}
		}
	}
	for parity, guess := range []int64{likelyReach, likelyEnd} {
		for k := parity; k < len(n.loop.Args); k += 2 {
			s.guess(n.loop.Args[k], guess)
		}
	}
	for _, v := range n.loop.Body().Params {
		s.loops[v] = n.loop
	}
	return s
}

func keyOf(v *ir.Instr) any {
	if v.Op == ir.Slot {
		return v.Bits
	}
	return v
}

// guess gives a number to the unknowns that an invariant is made of, unless they have one.
func (s *samples) guess(v *ir.Instr, number int64) {
	if _, guessed := s.guesses[keyOf(v)]; guessed || v.Op == ir.Const {
		return
	}
	if s.guesses[keyOf(v)] = number; v.Op.Pure() {
		for _, arg := range v.Args {
			s.guess(arg, number)
		}
	}
}

// at returns the constant that a value is in one sample, or nil. The index of a serial loop is at one of its ends.
func (s *samples) at(sample int, v *ir.Instr) *ir.Instr {
	if v.Op == ir.Const {
		return v
	}
	if known := s.values[sample][v]; known != nil {
		return known
	}
	var value *ir.Instr
	guess, guessed := s.guesses[keyOf(v)]
	switch loop := s.loops[v]; {
	case loop != nil:
		value = s.indexAt(sample, loop, v)
	case v.Op.Pure():
		constant := *v
		constant.Args = make([]*ir.Instr, len(v.Args))
		for k, arg := range v.Args {
			if constant.Args[k] = s.at(sample, arg); constant.Args[k] == nil {
				return nil
			}
		}
		value = ir.Fold(&constant)
	case guessed && v.Type.IsInt():
		value = ir.Int(v.Type, guess)
	}
	s.values[sample][v] = value
	return value
}

func (s *samples) indexAt(sample int, loop, v *ir.Instr) *ir.Instr {
	axis := 0
	for loop.Body().Params[axis] != v {
		axis++
	}
	begin, end := s.at(sample, loop.Args[2*axis]), s.at(sample, loop.Args[2*axis+1])
	if begin == nil || end == nil {
		return nil
	}
	first, length := int64(begin.Bits), int64(end.Bits)-int64(begin.Bits)
	if loop.IsParallel() || loop.Body().Contains((*ir.Instr).HasUsualVersion) {
		return ir.I32(first + length*samplePlaces[(sample+axis)%sampleCount]/23)
	}
	return ir.I32(first + (length-1)*int64(sample/(sampleCount/2)))
}

// agree applies a function to two i32 in each sample, and returns its result if that is known and always the same.
func (s *samples) agree(x, y *ir.Instr, f func(x, y int64) int64) (result int64, known, same bool) {
	for sample := range sampleCount {
		a, b := s.at(sample, x), s.at(sample, y)
		if a == nil || b == nil || a.Type != types.I32 {
			return 0, false, false
		}
		if found := f(int64(a.Bits), int64(b.Bits)); sample == 0 {
			result = found
		} else if found != result {
			return 0, true, false
		}
	}
	return result, true, true
}
