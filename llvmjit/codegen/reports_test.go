package codegen_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/llvmjit/run"
)

func (k kernel) failure(arguments ...any) run.Message {
	_, err := k.Launch(k.t.Context(), arguments...)
	var message run.Message
	require.ErrorAs(k.t, err, &message)
	return message
}

func TestPrintsKeepTheirValuesAndTheOrderOfAThread(t *testing.T) {
	inEachSetting(t, ir.Options{}, `
		scalar count i32
		?line = [kind=print parts=([type=i32] [text=" "] [type=f32] [text=" "] [type=u8] [text="\n"])]
		body {
			%loop = for [parallel] 0, $count {(%i: i32)
				%rest: i32 = mod %i, 3
				%wanted: u1 = ne %rest, 0
				if %wanted {
					%negative: i32 = neg %i
					%real: f32 = cast %i
					%half: f32 = mul %real, 0.5
					%byte: u8 = cast %i
					print ?line %negative, %half, %byte
				}
			}
		}`, func(t *testing.T, k kernel) {
		for _, count := range []int{100, 30_000} { // The second fills the buffer several times.
			var want []string
			for i := range count {
				if i%3 != 0 {
					want = append(want, fmt.Sprintln(-i, float64(i)/2, uint8(i)))
				}
			}
			got := slices.Collect(strings.Lines(k.launch(count).Text()))
			if count > 512 && k.threads > 1 {
				slices.Sort(got)
				slices.Sort(want)
			}
			assert.Equal(t, want, got)
		}
	})
}

func TestAnAssertionFailsWithTheValuesOfItsOwnLane(t *testing.T) {
	inEachSetting(t, ir.Options{Debug: true}, `
		!4 = [file=check.py line=4]
		array values f32 1 ()
		?wrong = [kind=assertion parts=([text="value "] [type=i32] [text=" is "] [type=f32])]
		body {
			%loop = for [parallel] 0, $values.shape0 {(%i: i32)
				%value: f32 = load @values %i, 0
				%right: u1 = le 0.0, %value
				assert ?wrong %right, %i, %value !4
			}
		}`, func(t *testing.T, k kernel) {
		for _, at := range []int{0, 13, 700, size - 1} {
			values := make([]float32, size+1)
			values[size] = -1 // for a lane that is off
			k.launch(values[:size])
			values[at] = -2.5
			failure := k.failure(values[:size])
			assert.Equal(t, fmt.Sprintf("value %d is -2.5", at), failure.Error())
			assert.Equal(t, ir.Assertion, failure.Kind)
			assert.Equal(t, 4, failure.Site.Line)
		}
	})
}

func TestCheckedBoundsFailTheLaunch(t *testing.T) {
	inEachSetting(t, ir.Options{CheckBounds: true}, shiftedCopy, func(t *testing.T, k kernel) {
		from, to := make([]int32, 100), make([]int32, 100)
		k.launch(from, to, 0, 0)
		assert.Equal(t, 7, k.failure(from, to, 1, 0).Site.Line)
		assert.Equal(t, 8, k.failure(from, to, 0, -1).Site.Line)
	})
}

func TestAZeroDivisorEndsTheLaunchAndKeepsTheSumsSoFar(t *testing.T) {
	inEachSetting(t, ir.Options{}, `
		array divisors i32 1 ()
		array done i32 1 ()
		array total i32 1 ()
		array bins i32 1 ()
		body {
			%loop = for [parallel] 0, $divisors.shape0 {(%i: i32)
				%divisor: i32 = load @divisors %i, 0
				%share: i32 = div 60, %divisor
				store @done %i, 0, %share
				%one: i32 = atomic.add @total 0, 0, %share
				%two: i32 = atomic.add @bins %divisor, 0, %share
			}
			store @total 1, 0, 1
		}`, func(t *testing.T, k kernel) {
		divisors, done, total, bins := wholeNumbers[int32](20*size, 1, 7), make([]int32, 20*size), []int32{0, 0}, make([]int32, 7)
		divisors[19*size] = 0
		assert.Equal(t, ir.ZeroDivision, k.failure(divisors, done, total, bins).Kind)
		wantTotal, wantBins := []int32{0, 0}, make([]int32, 7)
		for i, share := range done {
			wantTotal[0] += share
			wantBins[divisors[i]] += share
		}
		assert.Positive(t, wantTotal[0])
		assert.Equal(t, wantTotal, total)
		assert.Equal(t, wantBins, bins)
	})
}

func TestEndlessRecursionIsAFailure(t *testing.T) {
	inEachSetting(t, ir.Options{}, `
		array out i32 1 ()
		function down (i32)
		body {
			%loop = for [parallel] 0, $out.shape0 {(%i: i32)
				%call = call down %i
				%value: i32 = result %call
				store @out %i, 0, %value
			}
		}
		body down {(%n: i32)
			%next: i32 = xor %n, 1
			%inner = call down %next
			%below: i32 = result %inner
			%half: i32 = shr %below, %n
			return %half
		}`, func(t *testing.T, k kernel) {
		assert.Equal(t, ir.Recursion, k.failure(make([]int32, size)).Kind)
	})
}
