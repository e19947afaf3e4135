package vector

import (
	"github.com/taichi-go/taichi_go/core/cost"
	"github.com/taichi-go/taichi_go/core/ir"
)

// This file names the other strategies that are worth timing. The model cannot know how long a list is, how often a
// branch is taken or a group collides, or what a wider register costs on this processor.

// closeCall is the ratio within which the model's estimates of two ways say little.
const closeCall = 2.5

// isTunable reports whether a task's strategy may be changed unseen.
func isTunable(k *ir.Kernel, task *ir.Instr) bool {
	loop := task.TaskLoop()
	if !k.Options.Tuned || k.Options.Lanes > 0 || loop == nil || loop.Loop().Width > 0 {
		return false
	}
	sumsFloats := func(in *ir.Instr) bool {
		return (in.Op == ir.Across || in.Op == ir.Modify) && in.Value().Type.IsFloat()
	}
	return k.Options.FastMath || !task.Body().Contains(sumsFloats)
}

// rivalsOf returns the strategies to try against the one that a loop has, the most promising first. The cycles are the
// estimates with lanes on the loop itself and without.
func (c *chooser) rivalsOf(loop *ir.Instr, way ir.Way, with, without float64) (rivals []ir.Strategy) {
	lanes := loop.Loop().Lanes
	dependsOnData := loop.Body().Contains(func(in *ir.Instr) bool {
		_, counted := ir.Trips(in)
		return in.Op.IsLoop() && !counted || in.Op == ir.Waves || in.Op == ir.InOrder
	})
	doubtful := dependsOnData || max(with, without) < closeCall*min(with, without)
	if way == ir.Inner {
		if doubtful {
			rivals = append(rivals, ir.Strategy{Way: ir.Outer})
		}
		return rivals
	}
	if way == ir.Outer && pathToUneven(loop) != nil {
		rivals = append(rivals, ir.Strategy{Way: ir.Refilled, Lanes: lanes})
	}
	for _, other := range []int{2 * lanes, lanes / 2} {
		if other >= c.lanes && other <= c.target.MostLanes() && whyOneLane(loop, other) == "" && cost.Fills(loop, other) {
			rivals = append(rivals, ir.Strategy{Way: way, Lanes: other})
		}
	}
	if way == ir.Outer && doubtful && loop.Loop().Vectorize != ir.Always {
		rivals = append(rivals, ir.Strategy{Way: ir.Inner})
	}
	return rivals
}

func noteMeasurement(options *ir.Loop, s ir.Strategy) {
	switch {
	case s.Rivals == 0:
	case s.Way == ir.Modelled:
		options.Note("measured: of %d plans, the first choice was the fastest", s.Rivals+1)
	default:
		options.Note("measured: of %d plans this was the fastest, %.2f times as fast as the first choice", s.Rivals+1, s.Gain)
	}
}
