package codegen_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/llvmjit/run"
)

// Each sets %at to an index below 3*size that no other iteration has, but for those that are only read.
var indexings = []struct {
	name, text string
	at         func(i int) int
	readOnly   bool
}{
	{"contiguous", "%at: i32 = add %i, 5", func(i int) int { return i + 5 }, false},
	{"reversed", "%at: i32 = sub 2000, %i", func(i int) int { return 2000 - i }, false},
	{"every other", "%at: i32 = mul %i, 2", func(i int) int { return 2 * i }, false},
	{"every third", "%at: i32 = mul %i, 3", func(i int) int { return 3 * i }, false},
	{"uniform", "%at: i32 = sub $from.shape0, 1", func(int) int { return 3*size - 1 }, true},
	{"halved", "%at: i32 = shr %i, 1", func(i int) int { return i / 2 }, true},
	{"clamped", "%near: i32 = sub %i, 21\n%at: i32 = max %near, 0", func(i int) int { return max(i-21, 0) }, true},
	{"wrapped", "%near: i32 = add %i, 7\n%at: i32 = mod %near, 100", func(i int) int { return (i + 7) % 100 }, true},
	{"gathered", "%square: i32 = mul %i, %i\n%at: i32 = and %square, 1023", func(i int) int { return i * i & 1023 }, true},
}

// checkCopies copies under a condition, so that lanes that are off lie among those that are on.
func checkCopies[T number](t *testing.T, name string) {
	from, chosen := wholeNumbers[T](3*size, 1, 100), wholeNumbers[uint8](size, 0, 4)
	for i := range 100 {
		chosen[i], chosen[size-1-i] = 1, 1
	}
	for _, indexing := range indexings {
		destination, to := "%at", indexing.at
		if indexing.readOnly {
			destination, to = "%i", func(i int) int { return i }
		}
		want := make([]T, 3*size)
		for i := range size {
			want[to(i)] = from[indexing.at(i)] * truth[T](chosen[i] != 0)
		}
		t.Run(name+" "+indexing.name, func(t *testing.T) {
			inEachSetting(t, ir.Options{}, fmt.Sprintf(`
				array from %s 1 ()
				array to %[1]s 1 ()
				array chosen u8 1 ()
				body {
					%%loop = for [parallel] 0, $chosen.shape0 {(%%i: i32)
						%[2]s
						%%flag: u8 = load @chosen %%i, 0
						%%on: u1 = cast %%flag
						if %%on {
							%%value: %[1]s = load @from %%at, 0
							store @to %[3]s, 0, %%value
						}
					}
				}`, name, indexing.text, destination), func(t *testing.T, k kernel) {
				k.requireLanes()
				got := make([]T, 3*size)
				k.launch(from, got, chosen)
				assert.Equal(t, want, got)
			})
		})
	}
}

func TestLoadsAndStoresOfEachShape(t *testing.T) {
	checkCopies[uint8](t, "u8")
	checkCopies[float32](t, "f32")
	checkCopies[int64](t, "i64")
}

func TestComponentsAreShuffledAndThoseNotStoredStay(t *testing.T) {
	inEachSetting(t, ir.Options{}, `
		array points f32 1 (3)
		array out f32 1 (4)
		body {
			%loop = for [parallel] 0, $points.shape0 {(%i: i32)
				%x: f32 = load @points %i, 0
				%y: f32 = load @points %i, 1
				%z: f32 = load @points %i, 2
				store @out %i, 0, %z
				store @out %i, 1, %x
				store @out %i, 3, %y
			}
		}`, func(t *testing.T, k kernel) {
		k.requireLanes()
		points, out := wholeNumbers[float32](3*size, 0, 1000), slices.Repeat([]float32{-1}, 4*size)
		k.launch(rows(points, size, 3), rows(out, size, 4))
		var want []float32
		for p := range slices.Chunk(points, 3) {
			want = append(want, p[2], p[0], -1, p[1])
		}
		assert.Equal(t, want, out)
	})
}

func TestArraysMayBeStridedOrOverlap(t *testing.T) {
	inEachSetting(t, ir.Options{}, `
		array from i32 2 ()
		array to i32 2 ()
		body {
			%loop = for [parallel] 0, $to.shape0, 0, $to.shape1 {(%i: i32, %j: i32)
				%value: i32 = load @from %i, %j, 0
				%more: i32 = add %value, 1
				store @to %i, %j, 0, %more
			}
		}`, func(t *testing.T, k kernel) {
		from, to := wholeNumbers[int32](7*19, 0, 1000), make([]int32, 7*19)
		turned := run.Array{Data: from, Shape: []int64{7, 19}, Strides: []int64{1, -7}, First: 7 * 18}
		k.launch(turned, rows(to, 7, 19))
		assert.Equal(t, tabulate(len(to), func(at int) int32 { return from[at/19+7*(18-at%19)] + 1 }), to)

		// So few iterations run in order, and each sees the last.
		chain := make([]int32, 41)
		k.launch(rows(chain, 1, 40), rows(chain[1:], 1, 40))
		assert.Equal(t, tabulate(41, func(i int) int32 { return int32(i) }), chain)
	})
}

func TestAStencilOverFields(t *testing.T) {
	for name, levels := range map[string]string{
		"side by side": `[kind=dense axes=(0 1) sizes=(9 37) children=([kind=place dtype=f32])] [kind=dense axes=(0 1) sizes=(9 37) children=([kind=place dtype=f32])]`,
		"interleaved":  `[kind=dense axes=(0) sizes=(9) children=([kind=dense axes=(1) sizes=(37) children=([kind=place dtype=f32] [kind=place dtype=f32])])]`,
	} {
		source := map[string]int{"side by side": 2, "interleaved": 3}[name]
		t.Run(name, func(t *testing.T) {
			inEachSetting(t, ir.Options{}, fmt.Sprintf(`
				tree t [kind=root children=(%s)]
				@from = [name=from rank=2 components=(t.%d)]
				@to = [name=to rank=2 components=(t.4)]
				body {
					%%loop = for [parallel] 1, 9, 1, 36 {(%%i: i32, %%j: i32)
						%%up: i32 = sub %%i, 1
						%%left: i32 = sub %%j, 1
						%%right: i32 = add %%j, 1
						%%a: f32 = load @from %%up, %%j, 0
						%%b: f32 = load @from %%i, %%left, 0
						%%c: f32 = load @from %%i, %%right, 0
						%%ab: f32 = mul %%a, %%b
						%%abc: f32 = sub %%ab, %%c
						store @to %%i, %%j, 0, %%abc
					}
				}`, levels, source), func(t *testing.T, k kernel) {
				k.requireLanes()
				tree, from := k.newTree(), wholeNumbers[float32](9*37, -50, 50)
				require.NoError(t, run.Write(tree, source, from))
				k.launch(tree)
				got, err := run.Read[float32](tree, 4)
				require.NoError(t, err)
				assert.Equal(t, tabulate(len(from), func(at int) float32 {
					if at < 37 || at%37 == 0 || at%37 == 36 {
						return 0
					}
					return from[at-37]*from[at-1] - from[at+1]
				}), got)
			})
		})
	}
}

func TestALoopOverASparseFieldVisitsTheBlocksThatWereWritten(t *testing.T) {
	inEachSetting(t, ir.Options{}, `
		array places i32 1 ()
		result i32
		result i32
		tree t [kind=root memorylimit=1000000 children=([kind=pointer axes=(0) sizes=(500) children=([kind=dense axes=(0) sizes=(16) children=([kind=place dtype=i32])])])]
		@x = [name=x rank=1 components=(t.3)]
		body {
			declare #cells [type=i32 len=1]
			declare #total [type=i32 len=1]
			%fill = for [parallel] 0, $places.shape0 {(%k: i32)
				%place: i32 = load @places %k, 0
				%one: i32 = atomic.add @x %place, 0, 1
			}
			%visit = for [parallel cells=t.3] {(%i: i32)
				%count: i32 = load @x %i, 0
				%moment: i32 = mul %count, %i
				%two: i32 = atomic.add #total %moment
				%three: i32 = atomic.add #cells 1
			}
			%cells: i32 = load #cells
			%total: i32 = load #total
			return %cells, %total
		}`, func(t *testing.T, k kernel) {
		places, blocks, total := wholeNumbers[int32](300, 0, 8000), map[int32]bool{}, int64(0)
		for _, place := range places {
			blocks[place/16], total = true, total+int64(place)
		}
		assert.Equal(t, []any{int64(16 * len(blocks)), total}, k.launch(places, k.newTree()).Results)
	})
}

const shiftedCopy = `
	!7 = [file=copy.py line=7]
	!8 = [file=copy.py line=8]
	array from i32 1 ()
	array to i32 1 ()
	scalar reads i32
	scalar writes i32
	body {
		%loop = for [parallel] 0, 100 {(%i: i32)
			%source: i32 = add %i, $reads
			%value: i32 = load @from %source, 0 !7
			%destination: i32 = add %i, $writes
			store @to %destination, 0, %value !8
		}
	}`

func TestGuardsDropWhatIsOutOfRangeAndNameItsLine(t *testing.T) {
	inEachSetting(t, ir.Options{}, shiftedCopy, func(t *testing.T, k kernel) {
		k.requireLanes()
		for _, shifts := range [][2]int{{0, 0}, {-3, 0}, {0, 5}, {37, -61}, {math.MaxInt32 - 50, 0}, {0, math.MinInt32}} {
			// Each array has memory on both sides, which must be neither read nor written.
			from, to := wholeNumbers[int32](300, 1, 1000), slices.Repeat([]int32{-1}, 300)
			want := slices.Clone(to)
			for i := range 100 {
				if source, destination := i+shifts[0], i+shifts[1]; destination >= 0 && destination < 100 {
					if want[100+destination] = 0; source >= 0 && source < 100 {
						want[100+destination] = from[100+source]
					}
				}
			}
			outcome, err := k.Launch(t.Context(), from[100:200], to[100:200], shifts[0], shifts[1])
			require.NoError(t, err)
			assert.Equal(t, want, to, "shifts %v", shifts)
			warned := map[int]bool{7: false, 8: false}
			for _, warning := range outcome.Warnings {
				warned[warning.Site.Line] = warning.Kind == ir.OutOfBounds
			}
			assert.Equal(t, map[int]bool{7: shifts[0] != 0, 8: shifts[1] != 0}, warned, "shifts %v", shifts)
		}
	})
}

func TestAWildGatherReadsZero(t *testing.T) {
	inEachSetting(t, ir.Options{}, `
		array from f64 1 ()
		array places i32 1 ()
		array to f64 1 ()
		body {
			%loop = for [parallel] 0, $places.shape0 {(%i: i32)
				%place: i32 = load @places %i, 0
				%value: f64 = load @from %place, 0
				store @to %i, 0, %value
			}
		}`, func(t *testing.T, k kernel) {
		k.requireLanes()
		places := append(wholeNumbers[int32](size, -10, 60), math.MinInt32, math.MaxInt32)
		for _, from := range [][]float64{wholeNumbers[float64](50, 1, 9), {}} {
			to := slices.Repeat([]float64{-1}, len(places))
			outcome, err := k.Launch(t.Context(), from, places, to)
			require.NoError(t, err)
			assert.Len(t, outcome.Warnings, 1)
			assert.Equal(t, tabulate(len(to), func(i int) float64 {
				if places[i] < 0 || int(places[i]) >= len(from) {
					return 0
				}
				return from[places[i]]
			}), to)
		}
	})
}
