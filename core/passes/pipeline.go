// Package passes is the table of the passes that take a kernel from the transformer to the code generator, and its
// driver. The passes themselves are in the packages below, by subject, and share nothing but the IR.
package passes

import (
	"github.com/taichi-go/taichi_go/core/cost"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/passes/dense"
	"github.com/taichi-go/taichi_go/core/passes/loop"
	"github.com/taichi-go/taichi_go/core/passes/memory"
	"github.com/taichi-go/taichi_go/core/passes/parallel"
	"github.com/taichi-go/taichi_go/core/passes/scalar"
	"github.com/taichi-go/taichi_go/core/passes/source"
	"github.com/taichi-go/taichi_go/core/passes/vector"
	"github.com/taichi-go/taichi_go/core/passes/watch"
)

type need uint8

const (
	optional need = iota // the kernel gives the same results without it
	required
	forDerivative // required in a kernel that is differentiated, and left out of any other
	forPrimal     // the other way round
)

type pass struct {
	name         string
	run          any // a func of the kernel and perhaps the target, which may return an error
	takes, gives ir.Stage
	need         need
}

func (p pass) apply(k *ir.Kernel, target cost.Target) (err error) {
	switch run := p.run.(type) {
	case func(*ir.Kernel):
		run(k)
	case func(*ir.Kernel, cost.Target):
		run(k, target)
	default:
		err = run.(func(*ir.Kernel) error)(k)
	}
	k.Stage = p.gives
	return err
}

var pipeline = []pass{
	{"checks", source.InsertChecks, ir.Source, ir.Source, required},
	{"extents", source.FixExtents, ir.Source, ir.Source, optional},
	{"nests", loop.NestSerial, ir.Source, ir.Source, required},
	{"inline", source.InlineCalls, ir.Source, ir.Source, required},
	{"random", source.LowerRandom, ir.Source, ir.Source, required},
	{"exits", scalar.RemoveEarlyExits, ir.Source, ir.Source, optional},
	{"promote", scalar.Promote, ir.Source, ir.Source, required},
	{"unroll", loop.Unroll, ir.Source, ir.Source, optional},
	{"races", watch.CheckRaces, ir.Source, ir.Source, required},
	{"nans", watch.CheckNaNs, ir.Source, ir.Source, forPrimal},

	{"prepare-derivative", source.PrepareDerivative, ir.Source, ir.Source, required},
	{"primal-nests", loop.NestSerial, ir.Source, ir.Source, forDerivative},
	{"primal-exits", scalar.RemoveEarlyExits, ir.Source, ir.Source, forDerivative},
	{"primal-promote", scalar.Promote, ir.Source, ir.Source, forDerivative},
	{"primal-unroll", loop.Unroll, ir.Source, ir.Source, forDerivative},
	{"primal-hoist", scalar.Hoist, ir.Source, ir.Source, forDerivative},
	{"differentiate", source.Differentiate, ir.Source, ir.Source, forDerivative},
	{"derivative-promote", scalar.Promote, ir.Source, ir.Source, forDerivative},
	{"derivative-unroll", loop.Unroll, ir.Source, ir.Source, forDerivative},
	{"derivative-nans", watch.CheckDerivativeNaNs, ir.Source, ir.Source, forDerivative},
	{"labels", watch.DropLabels, ir.Source, ir.Source, required},

	{"own-cells", memory.SpareActivation, ir.Source, ir.Source, required},
	{"cells", loop.CountCells, ir.Source, ir.Loops, required},
	{"decide", scalar.DecideComparisons, ir.Loops, ir.Loops, optional},
	{"early-ifs", scalar.ConvertIfs, ir.Loops, ir.Loops, optional},
	{"thread", scalar.ThreadBranches, ir.Loops, ir.Loops, optional},
	{"early-hoist", scalar.Hoist, ir.Loops, ir.Loops, optional},
	{"recurrences", watch.WarnOfRecurrences, ir.Loops, ir.Loops, forPrimal},
	{"version", loop.Version, ir.Loops, ir.Loops, optional},
	{"tasks", parallel.OpenTasks, ir.Loops, ir.Loops, required},
	{"reductions", parallel.PrivatiseReductions, ir.Loops, ir.Loops, optional},
	{"schedule", parallel.Schedule, ir.Loops, ir.Loops, optional},
	{"ifs", scalar.ConvertIfs, ir.Loops, ir.Loops, optional},
	{"early-forward", memory.ForwardWrites, ir.Loops, ir.Loops, optional},
	{"hoist", scalar.Hoist, ir.Loops, ir.Loops, optional},
	{"lists", loop.JoinLists, ir.Loops, ir.Loops, optional},
	{"permute", dense.Permute, ir.Loops, ir.Loops, optional},
	{"registers", loop.PromoteCells, ir.Loops, ir.Loops, optional},
	{"serial-schedule", parallel.ScheduleSerial, ir.Loops, ir.Loops, optional},
	{"axes", loop.ArrangeAxes, ir.Loops, ir.Loops, optional},
	{"rosters", memory.ListActiveCells, ir.Loops, ir.Loops, required},
	{"colours", loop.SkipOtherColour, ir.Loops, ir.Loops, optional},
	{"pivots", dense.SplitAtPivots, ir.Loops, ir.Loops, optional},
	{"channels", dense.MergeChannels, ir.Loops, ir.Loops, optional},
	{"tiles", dense.Tile, ir.Loops, ir.Loops, optional},
	{"runs", dense.UnrollRuns, ir.Loops, ir.Loops, optional},
	{"interior", dense.SplitInterior, ir.Loops, ir.Loops, optional},
	{"narrow", dense.NarrowLanes, ir.Loops, ir.Loops, optional},
	{"hazards", parallel.ListHazards, ir.Loops, ir.Loops, optional},

	{"addresses", memory.LowerAccesses, ir.Loops, ir.Addresses, required},
	{"expand", scalar.Expand, ir.Addresses, ir.Addresses, required},
	{"late-ifs", scalar.ConvertIfs, ir.Addresses, ir.Addresses, optional},
	{"late-hoist", scalar.Hoist, ir.Addresses, ir.Addresses, optional},
	{"forward", memory.ForwardWrites, ir.Addresses, ir.Addresses, optional},
	{"fuse", scalar.Fuse, ir.Addresses, ir.Addresses, optional},
	{"groups", vector.GroupAccesses, ir.Addresses, ir.Addresses, optional},
	{"reload", memory.ReloadInvariants, ir.Addresses, ir.Addresses, optional},

	{"lanes", vector.ChooseLanes, ir.Addresses, ir.Lanes, required},
	{"fuse-totals", scalar.Fuse, ir.Lanes, ir.Lanes, optional},
	{"stencils", vector.GroupStencils, ir.Lanes, ir.Lanes, optional},
	{"guards-ahead", memory.CheckAhead, ir.Lanes, ir.Lanes, optional},
	{"plan", vector.Plan, ir.Lanes, ir.Lanes, required},
	{"rows", vector.ShareRowWork, ir.Lanes, ir.Lanes, optional},
	{"laps", watch.TimeLoops, ir.Lanes, ir.Lanes, required},
	{"windows", vector.FindWindows, ir.Lanes, ir.Lanes, optional},
}

// order holds what the stages do not say already. A test checks the table against it.
var order = []struct{ first, then, reason string }{
	{"checks", "extents", "a clamp or a check of bounds asks for extents"},
	{"checks", "promote", "a division whose result is unused must still fail"},
	{"checks", "random", "debug mode must not report the generator's own overflow"},
	{"nests", "inline", "the loops of a real function are never parallel, and a jump out of one is still a Return"},
	{"nests", "random", "only a parallel loop gives each iteration a stream"},
	{"inline", "random", "a call takes the address of the stream's counter, which keeps it out of a register"},
	{"random", "exits", "moving code between branches must not change which draw comes first"},
	{"exits", "promote", "a scope that nothing leaves any more dissolves"},
	{"promote", "unroll", "bounds must have become constants"},
	{"unroll", "races", "constant indices make the dependence query sharper"},
	{"races", "prepare-derivative", "the marks of a validated tape are stores that race"},
	{"unroll", "nans", "the tests would make a loop too large to unroll"},
	{"races", "nans", "a loop that has become serial may have sums"},
	{"derivative-unroll", "derivative-nans", "as for nans"},
	{"nans", "labels", "its messages quote them"},
	{"derivative-nans", "labels", "as for nans"},
	{"early-hoist", "recurrences", "a value counts as invariant only if it is defined outside the loop"},
	{"recurrences", "version", "a second version would get a second warning"},
	{"plan", "laps", "a lap tells the lanes, and must not change them"},
	{"unroll", "prepare-derivative", "an unrolled loop carries no variable, so the loop around it can stay parallel"},
	{"prepare-derivative", "primal-nests", "it makes loops serial"},
	{"primal-nests", "primal-exits", "a Continue belongs to the innermost loop of a nest"},
	{"primal-exits", "primal-promote", "as for exits"},
	{"primal-promote", "primal-unroll", "as for unroll"},
	{"primal-unroll", "primal-hoist", "unrolling makes more values invariant"},
	{"primal-hoist", "differentiate", "the dependence query decides which loops run backward"},
	{"differentiate", "derivative-promote", "adjoints are variables that Atomics add to"},
	{"derivative-promote", "derivative-unroll", "as for unroll"},
	{"differentiate", "early-ifs", "a branch that is not taken passes no gradient, but a select would"},
	{"differentiate", "own-cells", "the writes of a gradient go to own cells too"},
	{"decide", "early-ifs", "the conditions of branches are facts, and those of selects are not"},
	{"early-ifs", "thread", "a cheap condition is better computed whole"},
	{"hoist", "lists", "the inner loop must use nothing that depends on the outer"},
	{"lists", "registers", "a cell that is kept around the inner loop would stand in the way"},
	{"early-ifs", "early-hoist", "a select can be hoisted, and a branch cannot"},
	{"early-hoist", "version", "the tests are of values from outside the loop"},
	{"version", "tasks", "the serial code makes the tests, and each version is a task"},
	{"tasks", "reductions", "each thread needs its own partial results"},
	{"reductions", "schedule", "a reduction would look like a conflict, or become a contended update"},
	{"schedule", "ifs", "updates have become loads and stores, which can be reused"},
	{"ifs", "early-forward", "as for forward"},
	{"early-forward", "tiles", "a body that stores once leaves room for more rows"},
	{"ifs", "hoist", "as for early-hoist"},
	{"hoist", "serial-schedule", "the dependence query takes only hoisted values to be invariant"},
	{"hoist", "registers", "a cell is the same in all iterations if its indices come from outside"},
	{"registers", "serial-schedule", "what a loop passes on is then in variables"},
	{"serial-schedule", "axes", "a short axis that moves into the body must not get lanes"},
	{"serial-schedule", "rosters", "the loops over a block keep the verdict on the whole loop"},
	{"axes", "colours", "the colour alternates along the axis that is last in the end"},
	{"rosters", "colours", "the loops over a block can be halved too"},
	{"hoist", "permute", "the bounds of inner loops must lie outside the nest"},
	{"permute", "registers", "the loop that updates a cell has moved inside"},
	{"axes", "pivots", "the lanes must stay within a row"},
	{"axes", "channels", "a short last axis has become copies of the body"},
	{"channels", "tiles", "the body of one channel leaves room for more rows"},
	{"interior", "narrow", "the index algebra knows only i32"},
	{"colours", "tiles", "the test of the colour must still be all of the body"},
	{"tiles", "runs", "the loop that fills a panel walks along rows"},
	{"runs", "interior", "only accesses without guards can be turned"},
	{"plan", "rows", "it needs the form of each access"},
	{"plan", "windows", "a window takes the place of another form"},
	{"tiles", "interior", "one test then serves a whole block of rows, and one general version both"},
	{"axes", "hazards", "it relies on the lanes of a group lying in one row"},
	{"rosters", "hazards", "the lanes go to the loops over a block"},
	{"narrow", "hazards", "the passes that reshape a nest ask for iterations that are wholly independent"},
	{"expand", "late-ifs", "expansions repeat each other's work"},
	{"late-ifs", "late-hoist", "as for early-hoist"},
	{"late-hoist", "groups", "the members of a group must stay adjacent, and their addresses be the same values"},
	{"late-ifs", "forward", "equal addresses must be the same value"},
	{"forward", "groups", "it takes accesses away"},
	{"groups", "reload", "a group would bring the reads together again"},
	{"late-hoist", "fuse", "a product that can leave the loop is cheaper there"},
	{"fuse-totals", "plan", "it leaves values without shapes"},
	{"stencils", "plan", "a stencil is a form of access"},
	{"guards-ahead", "plan", "it copies loops"},
}
