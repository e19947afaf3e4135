package vector

import (
	"slices"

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
	if way == ir.Outer && doubtful && loop.Loop().Vectorize != ir.Always {
		rivals = append(rivals, ir.Strategy{Way: ir.Inner})
	}
	for _, other := range []int{2 * lanes, lanes / 2} {
		if other >= c.lanes && other <= c.target.MostLanes() && whyOneLane(loop, other) == "" && cost.Fills(loop, other) {
			rivals = append(rivals, ir.Strategy{Way: way, Lanes: other})
		}
	}
	return rivals
}

func isList(loop *ir.Instr) bool {
	_, counted := ir.Trips(loop)
	return loop.Op == ir.For && !counted && loop.Loop().Lockstep
}

// otherInner returns the strategy that does the opposite of the model with the lists inside a loop, if there are any.
func (c *chooser) otherInner(loop *ir.Instr, withLanes []*ir.Instr) *ir.Strategy {
	switch {
	case !loop.Body().Contains(isList):
		return nil
	case len(withLanes) == 0:
		return &ir.Strategy{Way: ir.Inner, Lanes: c.lanes}
	case slices.ContainsFunc(withLanes, cost.RunsLong):
		return nil
	}
	return &ir.Strategy{Way: ir.Inner, Lanes: 1}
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
