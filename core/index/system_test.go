package index

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taichi-go/taichi_go/core/ir"
)

const reach = 3 // each unknown lies from -reach to reach

var unknowns = [3]*ir.Instr{{Op: ir.Input}, {Op: ir.Input}, {Op: ir.Input}}

func randomSystem(random *rand.Rand, depth int) (s System) {
	form := func() Form {
		f := Number(random.Int64N(17) - 8)
		for _, unknown := range unknowns {
			f = f.Plus(Atom(unknown), random.Int64N(11)-5)
		}
		return f
	}
	for range 1 + random.IntN(4) {
		switch kind := random.IntN(5); {
		case kind == 0:
			s.Zero = append(s.Zero, form())
		case kind == 1 && depth > 0:
			s.add(Either(randomSystem(random, depth-1), randomSystem(random, depth-1)))
		default:
			s.AtLeast = append(s.AtLeast, form())
		}
	}
	return s
}

func satisfies(point [3]int64, s System) bool {
	value := func(f Form) int64 {
		return f.Constant + f.Factor(unknowns[0])*point[0] + f.Factor(unknowns[1])*point[1] + f.Factor(unknowns[2])*point[2]
	}
	return !slices.ContainsFunc(s.Zero, func(f Form) bool { return value(f) != 0 }) &&
		!slices.ContainsFunc(s.AtLeast, func(f Form) bool { return value(f) < 0 }) &&
		!slices.ContainsFunc(s.Choices, func(choice []System) bool {
			return !slices.ContainsFunc(choice, func(alternative System) bool { return satisfies(point, alternative) })
		})
}

func hasSolution(s System) bool {
	const side = 2*reach + 1
	for k := range int64(side * side * side) {
		if satisfies([3]int64{k%side - reach, k/side%side - reach, k/side/side - reach}, s) {
			return true
		}
	}
	return false
}

func TestTheSolverMissesNoSolutionAndRefutesNearlyAllElse(t *testing.T) {
	unsolvable, refuted := 0, 0
	for seed := range uint64(3000) {
		random := rand.New(rand.NewPCG(seed, 0))
		s := randomSystem(random, 1).And(randomSystem(random, 1))
		for _, unknown := range unknowns {
			s = s.And(Ascending(Number(-reach), Atom(unknown), Number(reach)))
		}
		if hasSolution(s) {
			require.True(t, s.Feasible(), "seed %d", seed)
		} else if unsolvable++; !s.Feasible() {
			refuted++
		}
	}
	assert.Greater(t, unsolvable, 1000)
	assert.Greater(t, float64(refuted), 0.95*float64(unsolvable))
}

func TestTheSolverKnowsThatUnknownsAreWhole(t *testing.T) {
	times := func(factor int64, unknown int) Form { return Form{}.Plus(Atom(unknowns[unknown]), factor) }
	assert.False(t, Equal(times(2, 0), times(4, 1).Shifted(1)).Feasible())
	assert.False(t, Ascending(Number(1), times(3, 0), Number(2)).Feasible())
	assert.True(t, Equal(times(6, 0).Plus(times(10, 1), 1), times(15, 2).Shifted(1)).Feasible())
}

func TestFactorsThatWouldOverflowLoseNoSolution(t *testing.T) {
	for seed := range uint64(2000) {
		random := rand.New(rand.NewPCG(seed, 1))
		var s System
		for range 2 + random.IntN(4) {
			var f Form // 0 where the unknowns are 1, 2 and 3
			for k, unknown := range unknowns {
				f = f.Plus(Atom(unknown).Shifted(int64(-1-k)), random.Int64N(1<<41)-1<<40)
			}
			s = s.And([]System{{Zero: []Form{f}}, {AtLeast: []Form{f}}}[min(1, random.IntN(4))])
		}
		require.True(t, s.Feasible(), "seed %d", seed)
	}
}
