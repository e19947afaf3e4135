package codegen_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/taichi-go/taichi_go/core/ir"
)

// checkMapping runs a body that finds %x, and may store to @out at %i, for each of some random numbers below 40.
// A cell that is not stored to stays -1.
func checkMapping(t *testing.T, body string, want func(i, x int32) int32) {
	xs := wholeNumbers[int32](size, 0, 40)
	inEachSetting(t, ir.Options{}, `
		array xs i32 1 ()
		array out i32 1 ()
		body {
			%loop = for [parallel] 0, $xs.shape0 {(%i: i32)
				%x: i32 = load @xs %i, 0
				`+body+`
			}
		}`, func(t *testing.T, k kernel) {
		k.requireLanes()
		out := tabulate(size, func(int) int32 { return -1 })
		k.launch(xs, out)
		assert.Equal(t, tabulate(size, func(i int) int32 { return want(int32(i), xs[i]) }), out)
	})
}

func TestLanesTakeDifferentBranches(t *testing.T) {
	checkMapping(t, `
		%low: u1 = lt %x, 10
		if %low {
			%none: u1 = eq %x, 0
			if %none {
				continue %loop
			}
			%share: i32 = div 1000, %x
			store @out %i, 0, %share
		} {
			%high: u1 = lt 30, %x
			if %high {
				store @out %i, 0, %i
			}
		}`, func(i, x int32) int32 {
		switch {
		case x > 0 && x < 10:
			return 1000 / x
		case x > 30:
			return i
		}
		return -1
	})
}

func TestLanesLeaveAWhileLoopAtDifferentTimes(t *testing.T) {
	checkMapping(t, `
		declare #n [type=i32 len=1]
		declare #steps [type=i32 len=1]
		store #n %x
		%collatz = while {
			%n: i32 = load #n
			%done: u1 = le %n, 1
			if %done {
				break %collatz
			}
			%before: i32 = atomic.add #steps 1
			%bit: i32 = and %n, 1
			%even: u1 = eq %bit, 0
			if %even {
				%half: i32 = shr %n, 1
				store #n %half
				continue %collatz
			}
			%triple: i32 = mul %n, 3
			%next: i32 = add %triple, 1
			store #n %next
		}
		%steps: i32 = load #steps
		store @out %i, 0, %steps`, func(_, n int32) (steps int32) {
		for ; n > 1; steps++ {
			n = []int32{n / 2, 3*n + 1}[n%2]
		}
		return steps
	})
}

func TestAJumpLeavesSeveralLoopsOfUnevenLengths(t *testing.T) {
	checkMapping(t, `
		declare #total [type=i32 len=1]
		%search = scope {
			%rows = for [] 1, %x {(%a: i32)
				%columns = for [] %a, %x {(%b: i32)
					%product: i32 = mul %a, %b
					%found: u1 = eq %product, %i
					if %found {
						break %search
					}
					%past: u1 = lt %i, %product
					if %past {
						continue %rows
					}
					%one: i32 = atomic.add #total %b
				}
				%two: i32 = atomic.xor #total %a
			}
			%three: i32 = atomic.sub #total 100000
		}
		%total: i32 = load #total
		store @out %i, 0, %total`, func(i, x int32) (total int32) {
	rows:
		for a := int32(1); a < x; a++ {
			for b := a; b < x; b++ {
				if a*b == i {
					return total
				}
				if a*b > i {
					continue rows
				}
				total += b
			}
			total ^= a
		}
		return total - 100000
	})
}

func TestEachLaneHasALocalArrayOfItsOwn(t *testing.T) {
	checkMapping(t, `
		declare #counts [type=i32 len=5]
		%fill = for [] 0, %x {(%k: i32)
			%square: i32 = mul %k, %k
			%place: i32 = mod %square, 5
			%old: i32 = atomic.add #counts %place, %k
		}
		%chosen: i32 = mod %i, 5
		%count: i32 = load #counts %chosen
		store @out %i, 0, %count`, func(i, x int32) int32 {
		var counts [5]int32
		for k := range x {
			counts[k*k%5] += k
		}
		return counts[i%5]
	})
}

func TestANestVisitsEachIndexOnce(t *testing.T) {
	inEachSetting(t, ir.Options{}, `
		array out i32 3 ()
		scalar begin i32
		scalar end i32
		body {
			%loop = for [parallel] 1, 3, 0, $out.shape1, $begin, $end {(%i: i32, %j: i32, %k: i32)
				%old: i32 = atomic.add @out %i, %j, %k, 0, %k
			}
		}`, func(t *testing.T, k kernel) {
		k.requireLanes()
		for _, bounds := range [][2]int{{0, 37}, {3, 35}, {20, 21}, {9, 9}, {30, 2}} {
			out := make([]int32, 4*5*37)
			k.launch(rows(out, 4, 5, 37), bounds[0], bounds[1])
			assert.Equal(t, tabulate(len(out), func(at int) int32 {
				i, last := at/(5*37), at%37
				return int32(last) * truth[int32](i >= 1 && i < 3 && last >= bounds[0] && last < bounds[1])
			}), out, "bounds %v", bounds)
		}
	})
}

func TestASerialLoopSeesWhatItHasWritten(t *testing.T) {
	inEachSetting(t, ir.Options{}, `
		array sums i64 1 ()
		body {
			%loop = for [] 1, $sums.shape0 {(%i: i32)
				%previous: i32 = sub %i, 1
				%before: i64 = load @sums %previous, 0
				%old: i64 = atomic.add @sums %i, 0, %before
			}
		}`, func(t *testing.T, k kernel) {
		sums := tabulate(size, func(i int) int64 { return int64(i) })
		k.launch(sums)
		assert.Equal(t, tabulate(size, func(i int) int64 { return int64(i * (i + 1) / 2) }), sums)
	})
}

func TestAFunctionRecurses(t *testing.T) {
	inEachSetting(t, ir.Options{}, `
		array out i32 1 ()
		function fibonacci (i32)
		body {
			%loop = for [parallel] 0, $out.shape0 {(%i: i32)
				%call = call fibonacci %i
				%value: i32 = result %call
				store @out %i, 0, %value
			}
		}
		body fibonacci {(%n: i32)
			%small: u1 = lt %n, 2
			if %small {
				return %n
			}
			%less: i32 = sub %n, 1
			%least: i32 = sub %n, 2
			%first = call fibonacci %less
			%a: i32 = result %first
			%second = call fibonacci %least
			%b: i32 = result %second
			%sum: i32 = add %a, %b
			return %sum
		}`, func(t *testing.T, k kernel) {
		out := make([]int32, 11)
		k.launch(out)
		assert.Equal(t, []int32{0, 1, 1, 2, 3, 5, 8, 13, 21, 34, 55}, out)
	})
}
