package passes

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taichi-go/taichi_go/core/cost"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/ir/irtest"
	"github.com/taichi-go/taichi_go/core/types"
)

// These tests are of what several passes achieve together.

var avx2 = cost.Target{VectorBytes: 32, FusedMultiplyAdd: true}

// lower runs all passes on a body, given with semicolons between its lines. The sparse fields u and v share square
// blocks of some width.
func lower(t *testing.T, blockWidth int, body string) *ir.Kernel {
	k := irtest.Parse(t, fmt.Sprintf(`
		kernel k source [fastmath]
		scalar n i32
		scalar p i32
		tree line [kind=root children=([kind=dense axes=(0) sizes=(4096) children=([kind=place dtype=f32])])]
		tree grid [kind=root children=([kind=dense axes=(0 1) sizes=(512 512) children=([kind=place dtype=f32])])]
		tree t [kind=root children=([kind=pointer axes=(0 1) sizes=(32 32) children=([kind=dense axes=(0 1) sizes=(%d %[1]d) children=([kind=place dtype=f32] [kind=place dtype=f32])])])]
		@line = [name=line rank=1 components=(line.2)]
		@grid = [name=grid rank=2 components=(grid.2)]
		@u = [name=u rank=2 components=(t.3)]
		@v = [name=v rank=2 components=(t.4)]
		?hello = [kind=print parts=([text=hello])]
		body {
			%s
		}`, blockWidth, strings.ReplaceAll(body, ";", "\n")))
	lowered, err := Lower(k, ir.Variant{}, avx2, Trace{Verify: true})
	require.NoError(t, err)
	return lowered
}

func overLine(body string) string { return "%loop = for [parallel] 1, 64 {(%i: i32);" + body + ";}" }
func overGrid(body string) string {
	return "%loop = for [parallel] 0, 64, 0, 64 {(%i: i32, %j: i32);" + body + ";}"
}

func firstTask(k *ir.Kernel) *ir.Loop { return irtest.Find(k, ir.Task)[0].TaskLoop().Loop() }

func TestOrderIsKeptExactlyWhereItCanBeSeen(t *testing.T) {
	move := func(to, from string) string {
		return fmt.Sprintf("; %%old: f32 = load %s, 0; %%new: f32 = add %%old, 1.0; store %s, 0, %%new", from, to)
	}
	sweep := func(from string) string {
		return overGrid("%sum: i32 = add %i, %j; %colour: i32 = mod %sum, 2; %mine: u1 = eq %colour, $p; if %mine {;" +
			"%down: i32 = add %i, 1; %right: i32 = add %j, 1" + move("@grid %i, %j", from) + ";}")
	}
	rows := func(width string) string {
		return overGrid("%row: i32 = mul %i, " + width + "; %k: i32 = add %row, %j" + move("@line %k", "@line %k"))
	}
	for name, c := range map[string]struct {
		anyOrder bool
		body     string
	}{
		"own element":         {true, overLine(move("@line %i", "@line %i"))},
		"running sum":         {false, overLine("%k: i32 = sub %i, 1" + move("@line %i", "@line %k"))},
		"next time step":      {true, overLine("%k: i32 = sub %i, 1; %next: i32 = add $n, 1" + move("@grid %next, %i", "@grid $n, %k"))},
		"transpose in place":  {false, overGrid(move("@grid %i, %j", "@grid %j, %i"))},
		"red-black":           {true, sweep("@grid %i, %right")},
		"red-black, diagonal": {false, sweep("@grid %down, %right")},
		"flattened rows":      {true, rows("64")},
		"overlapping rows":    {false, rows("63")},
		"draws":               {true, overLine("%draw: f32 = random; store @line %i, 0, %draw")},
		"print":               {false, overLine("print ?hello")},
		"activation":          {true, overLine("store @u %i, 0, 0, 1.0")},
		"activation and test": {false, overLine("%on: u1 = isactive t.1 0, 0; if %on {; store @u %i, 0, 0, 1.0;}")},
	} {
		options := firstTask(lower(t, 8, c.body))
		assert.Equal(t, c.anyOrder, options.AnyOrder, "%s: %s", name, options.Why)
	}
}

func TestOnlyASumThatNothingReadsGetsPrivateCopies(t *testing.T) {
	const sum = "%bin: i32 = mod %i, 7; %old: f32 = atomic.add @line %bin, 0, 1.0"
	for use, scattered := range map[string]bool{"": true, "; store @grid 0, %i, 0, %old": false} {
		updates := irtest.Find(lower(t, 8, overLine(sum+use)), ir.Modify)
		require.NotEmpty(t, updates)
		assert.Equal(t, scattered, updates[0].Access().Scattered)
	}
}

func TestASumIntoACellThatAnotherIterationStoresToStaysAtomic(t *testing.T) {
	k := lower(t, 8, overLine("store @line %i, 0, 2.0; %old: f32 = atomic.add @line 63, 0, 1.0"))
	assert.False(t, firstTask(k).AnyOrder)
	assert.False(t, irtest.Find(k, ir.Modify)[0].Access().Scattered)
}

func TestARowLoopGivesItsLanesToItsInnerLoop(t *testing.T) {
	loops := irtest.Find(lower(t, 8, `%rows = for [parallel] 0, 512 {(%i: i32); %row = for [] 0, 512 {(%j: i32)
		%value: f32 = load @grid %i, %j, 0; %old: f32 = atomic.add @line %i, 0, %value; }; }`), ir.For)
	assert.False(t, loops[0].HasLanes())
	assert.GreaterOrEqual(t, loops[1].Loop().Lanes, 8)
}

func TestMathIsInlinedWhereThereIsAFusedMultiplyAdd(t *testing.T) {
	k := lower(t, 8, overLine("%x: f32 = load @line %i, 0; %y: f32 = exp %x; store @line %i, 0, %y"))
	assert.Empty(t, irtest.Find(k, ir.Exp))
	assert.NotEmpty(t, irtest.Find(k, ir.Fma))
}

func TestAStencilOverBlocksWalksOnceForEachBlock(t *testing.T) {
	for _, width := range []int{4, 16} {
		k := lower(t, width, `%loop = for [cells=t.2 parallel] {(%i: i32, %j: i32)
			%up: i32 = sub %i, 1; %right: i32 = add %j, 1; %a: f32 = load @u %up, %j, 0; %b: f32 = load @u %i, %right, 0
			%sum: f32 = add %a, %b; store @v %i, %j, 0, %sum; }`)
		assert.Empty(t, irtest.Find(k, ir.Claim), "the loop's own cell is active already")
		loops := irtest.Find(k, ir.For)
		innermost := loops[len(loops)-1]
		assert.Equal(t, 8, innermost.Loop().Lanes)
		innermost.Body().Walk(func(in *ir.Instr) {
			if in.Access() != nil {
				assert.Nil(t, in.Access().Gate)
				assert.Equal(t, ir.Shape{Kind: ir.Linear, Stride: 1}, in.Args[0].Shape)
			}
		})
	}
}

func TestABoxOfSumsClaimsOnlyItsCorners(t *testing.T) {
	body := "%a: f32 = load @grid %i, 0, 0; %b: f32 = load @grid %i, 1, 0; %x: i32 = cast %a; %y: i32 = cast %b"
	for k := range 18 {
		body += fmt.Sprintf("; %%cx: i32 = add %%x, %d; %%cy: i32 = add %%y, %d; %%old: f32 = atomic.add @%c %%cx, %%cy, 0, 1.0", k/6, k/2%3, "uv"[k%2])
	}
	k := lower(t, 8, overLine(body))
	assert.Len(t, irtest.Find(k, ir.Claim), 4)
	assert.True(t, firstTask(k).AnyOrder)
	assert.True(t, irtest.Find(k, ir.Modify)[0].Access().Scattered)
}

func TestLoweringKeepsTheValueOfAnIntegerExpression(t *testing.T) {
	ops := []ir.Op{ir.Add, ir.Sub, ir.Mul, ir.FloorDiv, ir.Mod, ir.Div, ir.Rem, ir.Min, ir.Max, ir.And, ir.Or, ir.Xor, ir.Shl, ir.Shr}
	constants := []int64{1, -1, 2, 3, 7, 8, -5, 31, 100, math.MaxInt32, math.MinInt32}
	for seed := range uint64(1000) {
		random, k := rand.New(rand.NewPCG(seed, 0)), ir.NewKernel("k", ir.Options{})
		kind, b := irtest.Pick(random, types.I8, types.U16, types.I32, types.U32), ir.Builder{Block: k.Body}
		argument := k.AddScalar("n", kind).Value()
		value := argument
		for range 1 + random.IntN(5) {
			op, operand := irtest.Pick(random, ops...), ir.Int(kind, irtest.Pick(random, constants...))
			if operand.Is(0) || op == ir.Sub {
				op, operand = ir.Sub, argument
			}
			value = b.Op(op, value, operand)
		}
		k.AddResult(kind)
		b.Return(value)
		lowered, err := Lower(k, ir.Variant{}, avx2, Trace{})
		require.NoError(t, err)
		for _, input := range constants {
			if values := (irtest.Values{argument: input - 1}); values.Of(value) != values.Of(lowered.Body.Exit().Args[0]) {
				t.Fatalf("for n = %d these differ:\n%s\n%s", input-1, k, lowered)
			}
		}
	}
}
