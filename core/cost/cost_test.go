package cost

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/ir/irtest"
)

// The tests pin how the estimates compare, which is all that the passes ask, and not their figures.

var avx2 = Target{VectorBytes: 32}

const (
	contiguous = "%v: f32[kind=varying] = read [storage=a components=(a.0) scale=4] %i"
	gathered   = "%j: i32[kind=varying] = mul %i, %i; %v: f32[kind=varying] = read [storage=a components=(a.0) scale=4] %j"
)

// loopOf returns a loop with eight lanes, given its end and its lines with semicolons between them.
func loopOf(t *testing.T, end, body string) *ir.Instr {
	k := irtest.Parse(t, "kernel k lanes []\nscalar n i32\narray a f32 1 ()\nbody {\n%loop = for [parallel lanes=8] 0, "+end+
		" {(%i: i32[kind=linear stride=1])\n"+strings.ReplaceAll(body, ";", "\n")+"\n}\n}")
	return k.Body.Instrs[0]
}

func speedUp(loop *ir.Instr) float64 {
	with := avx2.Loop(loop)
	loop.Loop().Lanes, loop.Body().Params[0].Shape = 0, ir.Shape{}
	loop.Body().Walk(func(in *ir.Instr) { in.Shape = ir.Shape{} })
	return avx2.Loop(loop) / with
}

func TestLanesPayMostOnLongContiguousLoops(t *testing.T) {
	assert.Greater(t, speedUp(loopOf(t, "1024", contiguous)), 4.0)
	assert.Less(t, speedUp(loopOf(t, "1024", gathered)), 2.0)
	assert.Less(t, speedUp(loopOf(t, "2", contiguous)), 1.0)
}

func TestADivisionCostsMoreThanASumAndLessByAConstant(t *testing.T) {
	body := loopOf(t, "8", "%sum: i32 = add $n, $n; %third: i32 = div $n, 3; %any: i32 = div 3, $n; %wide: i64 = div 3:i64, $n:i64").Body()
	var cycles [4]float64
	var perLane [4]bool
	for k, in := range body.Instrs {
		cycles[k], perLane[k] = Operation(in)
	}
	assert.IsIncreasing(t, cycles[:3])
	assert.Equal(t, [4]bool{3: true}, perLane)
}

func TestAnIterationIsBoundedOnlyIfItsLoopsAreCounted(t *testing.T) {
	short, isBounded := avx2.Iteration(loopOf(t, "$n", "%inner = for [] 0, 10 {(%j: i32);}"))
	assert.True(t, isBounded)
	long, _ := avx2.Iteration(loopOf(t, "$n", "%inner = for [] 0, 1000 {(%j: i32);}"))
	assert.Greater(t, long, 20*short)
	for _, inner := range []string{"%inner = for [] 0, $n {(%j: i32);}", "%inner = while {;}"} {
		_, isBounded = avx2.Iteration(loopOf(t, "$n", inner))
		assert.False(t, isBounded, inner)
	}
}

func TestARowIsTakenToBeLongAndAListShort(t *testing.T) {
	inner := func(body string) *ir.Instr {
		instrs := loopOf(t, "$n", body).Body().Instrs
		return instrs[len(instrs)-1]
	}
	assert.True(t, RunsLong(inner("%row = for [] 0, $n {(%j: i32);}")))
	assert.False(t, RunsLong(inner("%end: i32 = add $n, 3; %window = for [] $n, %end {(%j: i32);}")))
	assert.False(t, RunsLong(inner(
		"%end: i32[kind=varying] = read [storage=a components=(a.0) scale=4] %i; %list = for [] 0, %end +divergent {(%j: i32);}")))
}

func TestWideRegistersDoubleTheLanesOfAllButGathers(t *testing.T) {
	wide := Target{VectorBytes: 32, WideRegisters: true}
	assert.Equal(t, 0, avx2.Doublings(loopOf(t, "1024", contiguous)))
	assert.Equal(t, 1, wide.Doublings(loopOf(t, "1024", contiguous)))
	assert.Equal(t, 0, wide.Doublings(loopOf(t, "1024", gathered)))
	assert.Equal(t, []int{8, 2}, []int{wide.Lanes(ir.Options{}), wide.Lanes(ir.Options{Lanes: 2})})
}
