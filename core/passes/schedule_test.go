package passes

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

func TestOrderIsKeptExactlyWhereItCanBeSeen(t *testing.T) {
	const n = 64
	copyCell := func(f *fixture, to, from ir.Place) { f.Store(to, f.Op(ir.Add, f.Load(from), one)) }
	sweep := func(di, dj int64) func(*fixture, *ir.Buffer, *ir.Buffer) {
		return func(f *fixture, _, grid *ir.Buffer) {
			parity := f.argument(types.I32)
			f.grid(1, n-1, func(i, j *ir.Instr) {
				f.If(f.Op(ir.Eq, f.OpInt(ir.Mod, f.Op(ir.Add, i, j), 2), parity), func() {
					copyCell(f, at(grid, i, j), at(grid, f.plus(i, di), f.plus(j, dj)))
				}, nil)
			})
		}
	}
	rows := func(width int64) func(*fixture, *ir.Buffer, *ir.Buffer) {
		return func(f *fixture, line, _ *ir.Buffer) {
			f.grid(0, n, func(i, j *ir.Instr) {
				cell := at(line, f.Op(ir.Add, f.OpInt(ir.Mul, i, width), j))
				copyCell(f, cell, cell)
			})
		}
	}
	cases := map[string]struct {
		ordered bool
		build   func(f *fixture, line, grid *ir.Buffer)
	}{
		"own element": {false, func(f *fixture, line, _ *ir.Buffer) {
			f.parallel(0, n, func(i *ir.Instr) { copyCell(f, at(line, i), at(line, i)) })
		}},
		"running sum": {true, func(f *fixture, line, _ *ir.Buffer) {
			f.parallel(1, n, func(i *ir.Instr) { copyCell(f, at(line, i), at(line, f.plus(i, -1))) })
		}},
		"odd from even": {false, func(f *fixture, line, _ *ir.Buffer) {
			f.parallel(0, n, func(i *ir.Instr) {
				even := f.OpInt(ir.Mul, i, 2)
				copyCell(f, at(line, f.plus(even, 1)), at(line, f.plus(even, 2)))
			})
		}},
		"next time step": {false, func(f *fixture, _, grid *ir.Buffer) {
			step := f.argument(types.I32)
			f.parallel(1, n, func(i *ir.Instr) { copyCell(f, at(grid, f.plus(step, 1), i), at(grid, step, f.plus(i, -1))) })
		}},
		"unrelated rows": {true, func(f *fixture, _, grid *ir.Buffer) {
			to, from := f.argument(types.I32), f.argument(types.I32)
			f.parallel(1, n, func(i *ir.Instr) { copyCell(f, at(grid, to, i), at(grid, from, f.plus(i, -1))) })
		}},
		"transpose in place": {true, func(f *fixture, _, grid *ir.Buffer) {
			f.grid(0, n, func(i, j *ir.Instr) { copyCell(f, at(grid, i, j), at(grid, j, i)) })
		}},
		"red-black":           {false, sweep(0, 1)},
		"red-black, diagonal": {true, sweep(1, 1)},
		"flattened rows":      {false, rows(n)},
		"overlapping rows":    {true, rows(n - 1)},
		"one constant": {false, func(f *fixture, line, _ *ir.Buffer) {
			f.parallel(0, n, func(i *ir.Instr) { f.Store(at(line, f.OpInt(ir.Mod, i, 3)), one) })
		}},
		"print": {true, func(f *fixture, _, _ *ir.Buffer) {
			f.parallel(0, n, func(*ir.Instr) { f.Print(text("hello")) })
		}},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			c.build(f, f.field("line", 1, n*n), f.field("grid", 1, n, n))
			schedule := scheduleOf(f.lower())
			assert.Equal(t, c.ordered, schedule.Ordered, schedule.Why)
			assert.Equal(t, c.ordered, !schedule.Vectorizable)
		})
	}
}

func TestArraysThatOverlapKeepTheOrder(t *testing.T) {
	f := newFixture(t)
	source, target := f.kernel.AddArray("source", types.F32, 1, nil, false), f.kernel.AddArray("target", types.F32, 1, nil, false)
	f.parallel(0, 64, func(i *ir.Instr) { f.Store(at(target, i), f.Load(at(source, i))) })
	assert.False(t, scheduleOf(f.lower()).Ordered)
	assert.True(t, scheduleOf(f.lowerAs(ir.Variant{Overlap: true})).Ordered)
}

func TestAnUpdateOfTheOwnElementIsNotAtomic(t *testing.T) {
	f := newFixture(t)
	x := f.field("x", 1, 64)
	f.parallel(0, 64, func(i *ir.Instr) { f.Atomic(ir.Add, at(x, i), one) })
	assert.Empty(t, find(f.lower(), ir.Modify))
}

func TestAReductionUpdatesItsCellAfterTheLoop(t *testing.T) {
	f := newFixture(t)
	x, total := f.field("x", 1, 64), f.field("total", 1, 1)
	f.parallel(0, 64, func(i *ir.Instr) { f.Atomic(ir.Max, at(total, i32(0)), f.Load(at(x, i))) })
	lowered := f.lower()
	assert.False(t, lowered.Tasks[0].TaskLoop().Body().Contains(func(in *ir.Instr) bool { return in.Op == ir.Modify }))
	assert.Len(t, find(lowered, ir.Modify), 1)
	assert.Len(t, find(lowered, ir.Across), 1)
}

func TestAFixedCellIsUpdatedLikeTheOthersOfItsField(t *testing.T) {
	f := newFixture(t)
	x := f.field("x", 1, 64)
	f.parallel(0, 64, func(i *ir.Instr) {
		f.Atomic(ir.Add, at(x, i), one)
		f.Atomic(ir.Add, at(x, i32(1)), one)
	})
	updates := find(f.lower(), ir.Modify)
	require.Len(t, updates, 2)
	assert.Equal(t, []bool{true, true}, []bool{updates[0].Sharing == ir.Scattered, updates[1].Sharing == ir.Scattered})
}

func TestOnlyAScatterThatNothingReadsGetsPrivateCopies(t *testing.T) {
	for _, wantsOld := range []bool{false, true} {
		f := newFixture(t)
		bins, out := f.field("bins", 1, 7), f.field("out", 1, 64)
		f.parallel(0, 64, func(i *ir.Instr) {
			if old := f.Atomic(ir.Add, at(bins, f.OpInt(ir.Mod, i, 7)), one); wantsOld {
				f.Store(at(out, i), old)
			}
		})
		updates := find(f.lower(), ir.Modify)
		require.Len(t, updates, 1)
		assert.Equal(t, !wantsOld, updates[0].Sharing == ir.Scattered)
	}
}

func TestARowLoopGivesItsLanesToItsInnerLoop(t *testing.T) {
	f := newFixture(t)
	grid, sums := f.field("grid", 1, 512, 512), f.field("sums", 1, 512)
	f.parallel(0, 512, func(i *ir.Instr) {
		f.serial(i32(512), func(j *ir.Instr) { f.Atomic(ir.Add, at(sums, i), f.Load(at(grid, i, j))) })
	})
	lowered := f.lower()
	loops := find(lowered, ir.For)
	assert.Zero(t, loops[0].Loop.Lanes)
	assert.GreaterOrEqual(t, loops[1].Loop.Lanes, 8)
	assert.Contains(t, lowered.Explain(), "inner loop")
}

func TestALoopThatAJumpLeavesIsSerial(t *testing.T) {
	f := newFixture(t)
	x := f.field("x", 1, 100)
	f.Scope(func(scope *ir.Instr) {
		f.parallel(0, 100, func(i *ir.Instr) {
			f.If(f.Op(ir.Lt, f.Load(at(x, i)), one), func() { f.Break(scope) }, nil)
			f.Store(at(x, i), one)
		})
	})
	assert.Empty(t, f.lower().Tasks)
}

func TestARedBlackSweepVisitsOnlyItsColour(t *testing.T) {
	f := newFixture(t)
	grid := f.field("grid", 1, 64, 64)
	f.grid(0, 64, func(i, j *ir.Instr) {
		f.If(f.OpInt(ir.Eq, f.OpInt(ir.Mod, f.Op(ir.Add, i, j), 2), 1), func() { f.Store(at(grid, i, j), one) }, nil)
	})
	lowered := f.lower()
	assert.True(t, lowered.Tasks[0].TaskLoop().Args[3].Is(32))
	assert.Empty(t, find(lowered, ir.If))
}

func TestLanesSpanAxesWhenTheLastIsShort(t *testing.T) {
	f := newFixture(t)
	x := f.field("x", 1, 100, 3)
	f.ForEach(ir.Loop{Parallel: true}, &x.Components[0].SNode, func(loop *ir.Instr) { f.Store(at(x, loop.Body().Params...), one) })
	lowered := f.lower()
	loop := lowered.Tasks[0].TaskLoop()
	require.Len(t, loop.Body().Params, 1)
	assert.Same(t, loop.Body().Params[0], find(lowered, ir.Write)[0].Args[0])
}
