package codegen

import (
	"math"
	"slices"

	"github.com/llir/llvm/ir/enum"
	lltypes "github.com/llir/llvm/ir/types"
	"github.com/llir/llvm/ir/value"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
	"github.com/taichi-go/taichi_go/llvmjit/rt"
)

// orderedRun is the fewest iterations that Taichi gives a thread, which programs lean on unawares.
const orderedRun = 512

// task is what the serial code and a task's own function agree on. The frame has eight bytes for each of values,
// and then the address of each of vars.
type task struct {
	in, loop *ir.Instr
	number   int
	values   []*ir.Instr
	vars     []*ir.Var
	targets  []target
	targetOf map[*ir.Instr]int
}

func layOutTask(in *ir.Instr, number int, variant ir.Variant) *task {
	t := &task{in: in, loop: in.TaskLoop(), number: number, targetOf: map[*ir.Instr]int{}}
	known := ir.InsideOf(in)
	in.Body().Walk(func(inner *ir.Instr) {
		for _, arg := range inner.Args {
			if !arg.Floating() && !known.Values[arg] {
				known.Values[arg], t.values = true, append(t.values, arg)
			}
		}
		if v := inner.Var(); v != nil && !known.Vars[v] {
			known.Vars[v], t.vars = true, append(t.vars, v)
		}
		if wanted, ok := targetFor(inner, variant); ok {
			if !slices.Contains(t.targets, wanted) && len(t.targets) < rt.MaxTargets {
				t.targets = append(t.targets, wanted)
			}
			if k := slices.Index(t.targets, wanted); k >= 0 {
				t.targetOf[inner] = k
			}
		}
	})
	return t
}

// extents returns, as i64, the length of each axis of a parallel loop, the last counted in groups of lanes.
func (f *function) extents(loop *ir.Instr) []lanes {
	var extents []lanes
	for axis := range loop.Body().Params {
		begin, end := f.cast(f.get(loop.Args[2*axis]), types.I64), f.cast(f.get(loop.Args[2*axis+1]), types.I64)
		extents = append(extents, f.intOp(ir.Max, f.intOp(ir.Sub, end, begin), integer(types.I64, 0)))
	}
	last, width := &extents[len(extents)-1], int64(max(1, loop.Loop().Lanes))
	*last = f.intOp(ir.Div, f.intOp(ir.Add, *last, integer(types.I64, width-1)), integer(types.I64, width))
	return extents
}

// startTask has the runtime run a task, and waits for it.
func (f *function) startTask(t *task) {
	if t.loop == nil {
		f.emitBlock(t.in.Body()) // its loop did nothing, and is gone
		return
	}
	frame, request := f.scratch(8*int64(len(t.values)+len(t.vars))), f.scratch(rt.TaskSize)
	for k, x := range f.getAll(t.values) {
		f.store(x.v, f.at(frame, 8*int64(k)))
	}
	for k, v := range t.vars {
		f.store(f.vars[v], f.at(frame, 8*int64(len(t.values)+k)))
	}
	units := integer(types.I64, 1)
	for axis, extent := range f.extents(t.loop) {
		if axis > 0 {
			// Only a loop that could never end is cut short.
			most := f.intOp(ir.Div, integer(types.I64, math.MaxInt64/4), f.intOp(ir.Max, extent, integer(types.I64, 1)))
			units = f.pick(f.compare(ir.Lt, units, integer(types.I64, 1<<28)), units, f.intOp(ir.Min, units, most))
		}
		units = f.intOp(ir.Mul, units, extent)
	}
	options, run, bounded := t.loop.Loop(), 0, int64(0)
	if !options.AnyOrder {
		run = (orderedRun-1)/max(1, options.Lanes, options.Span) + 1
		if options.Lanes > 1 && len(t.loop.Body().Params) > 1 {
			run = orderedRun // a group at the end of a row may be a single iteration
		}
	}
	if options.Bounded {
		bounded = 1
	}
	contends := map[bool]int64{true: 1}[options.Contends]
	for _, field := range [][2]int64{
		{rt.TaskLoop, int64(t.number)}, {rt.TaskCycles, options.Cycles}, {rt.TaskBounded, bounded}, {rt.TaskContends, contends},
		{rt.TaskRun, int64(run)}, {rt.TaskThreads, int64(options.Threads)}, {rt.TaskTargetCount, int64(len(t.targets))},
	} {
		f.store(int64Value(field[1]), f.at(request, field[0]))
	}
	f.store(units.v, f.at(request, rt.TaskUnits))
	f.store(frame, f.at(request, rt.TaskFrame))
	for k, wanted := range t.targets {
		f.describeTarget(wanted, f.at(request, rt.TaskTargets+int64(k)*rt.TargetSize))
	}
	f.callRuntime(rt.WorkerRunTask, request)
}

// emitTask emits the function that runs some units of a task.
func (f *function) emitTask(t *task) {
	frame := f.definition.Params[1]
	f.task, f.units = t, [2]value.Value{f.definition.Params[2], f.definition.Params[3]}
	for k, in := range t.values {
		f.values[in] = uniform(in.Type, f.load(scalarType(in.Type), f.at(frame, 8*int64(k))))
	}
	for k, v := range t.vars {
		f.vars[v] = f.load(pointer, f.at(frame, 8*int64(len(t.values)+k)))
	}
	f.emitBlock(t.in.Body())
	f.finish()
}

// emitShare runs this call's units of a parallel loop, row by row. It divides only to find where to start.
func (f *function) emitShare(loop *ir.Instr) {
	extents, indices := f.extents(loop), loop.Body().Params
	last, width := len(indices)-1, integer(types.I64, int64(max(1, loop.Loop().Lanes)))
	positions := make([]value.Value, len(indices))
	rest := uniform(types.I64, f.units[0])
	for axis := last; axis >= 0; axis-- {
		positions[axis] = f.alloca(lltypes.I64)
		if axis == 0 {
			f.store(rest.v, positions[axis])
		} else {
			f.store(f.block.NewURem(rest.v, extents[axis].v), positions[axis])
			rest.v = f.block.NewUDiv(rest.v, extents[axis].v)
		}
	}
	remaining, row, done := f.alloca(lltypes.I64), f.newBlock(), f.newBlock()
	f.store(f.block.NewSub(f.units[1], f.units[0]), remaining)
	position := func(axis int) lanes { return uniform(types.I64, f.load(lltypes.I64, positions[axis])) }

	f.enter(row)
	for axis, index := range indices[:last] {
		f.values[index] = f.intOp(ir.Add, f.get(loop.Args[2*axis]), f.cast(position(axis), types.I32))
	}
	loop.Body().Walk(func(in *ir.Instr) {
		if in.Flags&ir.PerRow != 0 {
			f.values[in] = f.emitPure(in)
		}
	})
	left := uniform(types.I64, f.load(lltypes.I64, remaining))
	groups := f.intOp(ir.Min, left, f.intOp(ir.Sub, extents[last], position(last)))
	begin := f.intOp(ir.Add, f.cast(f.get(loop.Args[2*last]), types.I64), f.intOp(ir.Mul, position(last), width))
	end := f.intOp(ir.Min, f.cast(f.get(loop.Args[2*last+1]), types.I64), f.intOp(ir.Add, begin, f.intOp(ir.Mul, groups, width)))
	f.emitGroups(loop, f.cast(begin, types.I32).v, f.cast(end, types.I32).v)

	if last > 0 {
		left = f.intOp(ir.Sub, left, groups)
		f.store(left.v, remaining)
		f.continueIf(f.block.NewICmp(enum.IPredSGT, left.v, int64Value(0)), done, true)
		for axis := last; axis > 0; axis-- {
			f.store(int64Value(0), positions[axis])
			next := f.block.NewAdd(position(axis-1).v, int64Value(1))
			f.store(next, positions[axis-1])
			f.continueIf(f.block.NewICmp(enum.IPredEQ, next, extents[axis-1].v), row, false)
		}
	}
	f.enter(done)
}
