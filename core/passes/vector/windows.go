package vector

import (
	"math"

	"github.com/taichi-go/taichi_go/core/cost"
	"github.com/taichi-go/taichi_go/core/index"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// FindWindows marks the reads whose lanes are likely to fall within a vector or two of adjacent cells, as when a row is
// resampled, or clamped at a border. One load and a permutation then serve them all. At a border where a row wraps round,
// two masked loads do. It needs the plan.
func FindWindows(k *ir.Kernel, target cost.Target) {
	if !target.Permutes {
		return
	}
	slopes := map[*ir.Instr]float64{}
	var visit func(b *ir.Block, loop *ir.Loop, atBorder bool)
	visit = func(b *ir.Block, loop *ir.Loop, atBorder bool) {
		for _, in := range b.Instrs {
			if in.Shape.Kind == ir.Varying {
				slopes[in] = slopeOf(in, slopes)
			}
			if a := in.Access(); in.Op == ir.Read && a.Var == nil && a.Group == 0 && a.Scale == int64(in.Type.Size()) &&
				in.Args[0].Type == types.I32 && in.Args[0].Shape.Kind == ir.Varying && (a.Form == ir.Anyhow || a.Form == ir.Even && atBorder) {
				switch slope := slopes[in.Args[0]]; {
				case slope <= ir.MostWindows && a.Scale == 4:
					a.Form, a.Windows = ir.Window, max(1, int(math.Ceil(slope)))
					loop.Note("the lanes read cells that lie close together%s with one load", in.Site.At())
				case math.IsInf(slope, 1) && in.Args[0].Shape.Stride == 1 && (a.Scale >= 4 || target.WideRegisters):
					a.Form = ir.Pieces
					loop.Note("the lanes read a row that wraps round%s in two pieces", in.Site.At())
				}
			}
			for side, inner := range in.Blocks {
				within := loop
				if in.HasLanes() {
					within = in.Loop()
				}
				visit(inner, within, atBorder || side == 1 && in.HasUsualVersion())
			}
		}
	}
	visit(k.Body, new(ir.Loop), false)
}

func isInLanes(v *ir.Instr) bool { return v.Shape.Kind != ir.Uniform }

// slopeOf guesses by how much a Varying value changes from one lane to the next, given that of each before it.
func slopeOf(in *ir.Instr, slopes map[*ir.Instr]float64) float64 {
	slope := func(v *ir.Instr) float64 {
		if known, found := slopes[v]; found {
			return known
		} else if v.Shape.Kind == ir.Varying {
			return math.Inf(1)
		}
		return math.Abs(float64(v.Shape.Stride))
	}
	// A factor that is not known is taken for a scale of images, and a product of integers for a row's start.
	size := func(v *ir.Instr, unknown float64) float64 {
		if v.Op != ir.Const {
			return unknown
		} else if value, isFloat := v.FloatValue(); isFloat {
			return math.Abs(value)
		}
		return math.Abs(float64(int64(v.Bits)))
	}
	if !in.Op.Pure() {
		return math.Inf(1)
	}
	x, y := in.Args[0], in.Args[len(in.Args)-1]
	if d, divides := index.DivisionOf(in); divides && d.Divisor.Shape.Kind == ir.Uniform && !d.Remainder {
		return slope(x) / size(d.Divisor, 1)
	}
	switch in.Op {
	case ir.Cast, ir.Neg, ir.Abs, ir.Floor, ir.Ceil, ir.Trunc, ir.RoundEven, ir.Min, ir.Max:
		return max(slope(x), slope(y))
	case ir.Select:
		if gap, wraps := index.Of(in.Args[1]).Plus(index.Of(y), -1), slope(in.Args[1]) > 0 && slope(y) > 0; !wraps || gap.Has(index.Uses(isInLanes)) {
			return max(slope(in.Args[1]), slope(y))
		}
	case ir.Add, ir.Sub:
		return slope(x) + slope(y)
	case ir.Fma:
		return slopeOf(&ir.Instr{Op: ir.Mul, Type: in.Type, Args: in.Args[:2]}, slopes) + slope(y)
	case ir.Mul, ir.Div:
		if in.Op == ir.Mul && x.Shape.Kind == ir.Uniform {
			x, y = y, x
		}
		switch {
		case y.Shape.Kind != ir.Uniform:
		case in.Op == ir.Div:
			return slope(x) / size(y, 1)
		case in.Type.IsFloat() || y.Op == ir.Const:
			return slope(x) * size(y, ir.MostWindows)
		}
	}
	return math.Inf(1)
}
