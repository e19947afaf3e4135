package codegen_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/taichi-go/taichi_go/core/ir"
)

type update[T number] struct {
	name  string
	apply func(old, operand T) T
}

func updates[T number]() []update[T] {
	return []update[T]{
		{"add", func(old, operand T) T { return old + operand }},
		{"sub", func(old, operand T) T { return old - operand }},
		{"min", func(old, operand T) T { return min(old, operand) }},
		{"max", func(old, operand T) T { return max(old, operand) }},
	}
}

func bitUpdates[T integer]() []update[T] {
	return append(updates[T](),
		update[T]{"or", func(old, operand T) T { return old | operand }},
		update[T]{"xor", func(old, operand T) T { return old ^ operand }})
}

// checkUpdates has a loop reduce some of its values into a variable and a fixed cell, and scatter them. The values are
// whole, so that the order of a float sum changes nothing.
func checkUpdates[T number](t *testing.T, name string, all []update[T]) {
	values, places := wholeNumbers[T](size, -100, 120), wholeNumbers[int32](size, -20, 300)
	for _, u := range all {
		want, total := slices.Repeat([]T{7}, 301), T(7)
		for i, place := range places {
			if place >= 0 {
				want[place], total = u.apply(want[place], values[i]), u.apply(total, values[i])
			}
		}
		t.Run(name+" "+u.name, func(t *testing.T) {
			inEachSetting(t, ir.Options{}, fmt.Sprintf(`
				array values %s 1 ()
				array places i32 1 ()
				array cells %[1]s 1 ()
				array totals %[1]s 1 ()
				body {
					declare #total [type=%[1]s len=1]
					store #total 7:%[1]s
					%%loop = for [parallel] 0, $values.shape0 {(%%i: i32)
						%%place: i32 = load @places %%i, 0
						%%wanted: u1 = le 0, %%place
						if %%wanted {
							%%value: %[1]s = load @values %%i, 0
							%%one: %[1]s = atomic.%[2]s #total %%value
							%%two: %[1]s = atomic.%[2]s @totals 0, 0, %%value
							%%three: %[1]s = atomic.%[2]s @cells %%place, 0, %%value
						}
					}
					%%total: %[1]s = load #total
					store @totals 1, 0, %%total
				}`, name, u.name), func(t *testing.T, k kernel) {
				k.requireLanes()
				for range 3 { // Private copies must be clean again for the next launch.
					cells, totals := slices.Repeat([]T{7}, 301), []T{7, 0}
					k.launch(values, places, cells, totals)
					assert.Equal(t, want, cells)
					assert.Equal(t, []T{total, total}, totals)
				}
			})
		})
	}
}

func TestReductionsAndScatters(t *testing.T) {
	checkUpdates(t, "i32", bitUpdates[int32]())
	checkUpdates(t, "u8", updates[uint8]())
	checkUpdates(t, "i64", updates[int64]()[:1])
	checkUpdates(t, "f32", updates[float32]())
	checkUpdates(t, "f64", updates[float64]()[:1])
}

func TestNeighbouringIterationsAddToTheSameCells(t *testing.T) {
	inEachSetting(t, ir.Options{FastMath: true}, `
		array cells f32 1 (2)
		scalar count i32
		body {
			%loop = for [parallel] 0, $count {(%i: i32)
				%value: f32 = cast %i
				%next: i32 = add %i, 1
				%one: f32 = atomic.add @cells %i, 0, %value
				%two: f32 = atomic.add @cells %next, 0, 1.0
				%three: f32 = atomic.sub @cells %next, 1, %value
			}
		}`, func(t *testing.T, k kernel) {
		k.requireLanes()
		cells, want := make([]float32, 2*size+2), make([]float32, 2*size+2)
		for i := range size {
			want[2*i] += float32(i)
			want[2*i+2]++
			want[2*i+3] -= float32(i)
		}
		k.launch(rows(cells, size+1, 2), size)
		assert.Equal(t, want, cells)
	})
}

func TestAnAtomicHandsOutEachOldValueOnce(t *testing.T) {
	inEachSetting(t, ir.Options{}, `
		array values i32 1 ()
		array count i32 1 ()
		array kept i32 1 ()
		body {
			%loop = for [parallel] 0, $values.shape0 {(%i: i32)
				%value: i32 = load @values %i, 0
				%wanted: u1 = lt 0, %value
				if %wanted {
					%place: i32 = atomic.add @count 0, 0, 1
					store @kept %place, 0, %value
				}
			}
		}`, func(t *testing.T, k kernel) {
		values, count, kept := wholeNumbers[int32](size, -5000, 5000), []int32{0}, make([]int32, size)
		k.launch(values, count, kept)
		want := slices.DeleteFunc(values, func(value int32) bool { return value <= 0 })
		assert.Equal(t, slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(kept[:count[0]])))
	})
}

func TestAnInnerLoopReducesEachRow(t *testing.T) {
	inEachSetting(t, ir.Options{FastMath: true}, `
		array table f64 2 ()
		array sums f64 1 ()
		body {
			%rows = for [parallel] 0, $table.shape0 {(%i: i32)
				%columns = for [] %i, $table.shape1 {(%j: i32)
					%value: f64 = load @table %i, %j, 0
					%old: f64 = atomic.add @sums %i, 0, %value
				}
			}
		}`, func(t *testing.T, k kernel) {
		table, sums := wholeNumbers[float64](45*43, -9, 10), make([]float64, 45)
		k.launch(rows(table, 45, 43), sums)
		assert.Equal(t, tabulate(45, func(i int) (sum float64) {
			for j := i; j < 43; j++ {
				sum += table[43*i+j]
			}
			return sum
		}), sums)
	})
}
