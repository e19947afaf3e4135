package codegen_test

import (
	"fmt"
	"math"
	"math/big"
	"math/bits"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
	"github.com/taichi-go/taichi_go/llvmjit/run"
)

// operation is an instruction on %x and %y, with its meaning in Go.
type operation[From, To any] struct {
	text string
	want func(x, y From) To
}

// checkOperations applies each operation to each pair of values, and has it fill one row of a table.
func checkOperations[From, To any](t *testing.T, from, to string, values []From, same func(a, b To) bool, operations []operation[From, To]) {
	var body strings.Builder
	for row, o := range operations {
		if slices.Contains([]string{"eq", "ne", "lt", "le"}, strings.Fields(o.text)[0]) {
			fmt.Fprintf(&body, "%%holds%d: u1 = %s\n", row, o.text)
			o.text = fmt.Sprintf("cast %%holds%d", row)
		}
		fmt.Fprintf(&body, "%%r%d: %s = %s\n", row, to, o.text)
		fmt.Fprintf(&body, "store @table %d, %%i, 0, %%r%[1]d\n", row)
	}
	text := fmt.Sprintf(`
		array xs %s 1 ()
		array ys %[1]s 1 ()
		array table %s 2 ()
		body {
			%%loop = for [parallel] 0, $xs.shape0 {(%%i: i32)
				%%x: %[1]s = load @xs %%i, 0
				%%y: %[1]s = load @ys %%i, 0
				%[3]s
			}
		}`, from, to, body.String())
	count := len(values) * len(values)
	xs := tabulate(count, func(i int) From { return values[i/len(values)] })
	ys := tabulate(count, func(i int) From { return values[i%len(values)] })
	t.Run(from+" to "+to, func(t *testing.T) {
		inEachSetting(t, ir.Options{}, text, func(t *testing.T, k kernel) {
			k.requireLanes()
			table := make([]To, len(operations)*count)
			k.launch(xs, ys, rows(table, int64(len(operations)), int64(count)))
			for at, got := range table {
				o, x, y := operations[at/count], xs[at%count], ys[at%count]
				if want := o.want(x, y); !same(want, got) {
					require.Failf(t, "wrong result", "%s of %v and %v is %v, not %v", o.text, x, y, want, got)
				}
			}
		})
	})
}

func equal[T comparable](a, b T) bool { return a == b }

func equalFloats[T float32 | float64](a, b T) bool { return a == b || a != a && b != b }

func truth[T number](condition bool) T {
	if condition {
		return 1
	}
	return 0
}

type integer interface {
	~int8 | ~int16 | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32 | ~uint64
}

// edges returns the ends of a type's range, signed and unsigned, and some values between. None is zero.
func edges[T integer]() []T {
	top := T(1) << (8*unsafe.Sizeof(T(0)) - 1)
	random := rand.New(rand.NewPCG(1, 2))
	return append([]T{1, 2, 3, 7, 33, 65, ^T(0), ^T(6), top, top - 1, top + 1}, tabulate(8, func(int) T { return T(random.Uint64() | 4) })...)
}

func floorDiv[T integer](x, y T) T {
	if x%y != 0 && (x < 0) != (y < 0) {
		return x/y - 1
	}
	return x / y
}

func checkIntegers[T integer](t *testing.T, name string) {
	width := uint64(8 * unsafe.Sizeof(T(0)))
	pattern := func(x T) uint64 { return uint64(x) << (64 - width) >> (64 - width) }
	checkOperations(t, name, name, edges[T](), equal[T], []operation[T, T]{
		{"add %x, %y", func(x, y T) T { return x + y }},
		{"sub %x, %y", func(x, y T) T { return x - y }},
		{"mul %x, %y", func(x, y T) T { return x * y }},
		{"div %x, %y", func(x, y T) T { return x / y }},
		{"rem %x, %y", func(x, y T) T { return x % y }},
		{"floordiv %x, %y", floorDiv[T]},
		{"mod %x, %y", func(x, y T) T { return x - y*floorDiv(x, y) }},
		{"floordiv %x, 8:" + name, func(x, _ T) T { return floorDiv(x, 8) }},
		{"mod %x, 7:" + name, func(x, _ T) T { return x - 7*floorDiv(x, 7) }},
		{"min %x, %y", func(x, y T) T { return min(x, y) }},
		{"max %x, %y", func(x, y T) T { return max(x, y) }},
		{"and %x, %y", func(x, y T) T { return x & y }},
		{"or %x, %y", func(x, y T) T { return x | y }},
		{"xor %x, %y", func(x, y T) T { return x ^ y }},
		{"shl %x, %y", func(x, y T) T { return x << (uint64(y) % width) }},
		{"shr %x, %y", func(x, y T) T { return x >> (uint64(y) % width) }},
		{"neg %x", func(x, _ T) T { return -x }},
		{"not %x", func(x, _ T) T { return ^x }},
		{"abs %x", func(x, _ T) T { return x - 2*min(x, 0) }},
		{"popcount %x", func(x, _ T) T { return T(bits.OnesCount64(pattern(x))) }},
		{"clz %x", func(x, _ T) T { return T(width) - T(bits.Len64(pattern(x))) }},
		{"powint %x, 5", func(x, _ T) T { return x * x * x * x * x }},
		{"eq %x, %y", func(x, y T) T { return truth[T](x == y) }},
		{"lt %x, %y", func(x, y T) T { return truth[T](x < y) }},
		{"le %x, %y", func(x, y T) T { return truth[T](x <= y) }},
	})
}

func TestIntegerArithmeticWraps(t *testing.T) {
	checkIntegers[int8](t, "i8")
	checkIntegers[uint16](t, "u16")
	checkIntegers[int32](t, "i32")
	checkIntegers[uint32](t, "u32")
	checkIntegers[int64](t, "i64")
}

func checkFloats[T float32 | float64](t *testing.T, name string) {
	unary := func(f func(float64) float64) func(x, y T) T { return func(x, _ T) T { return T(f(float64(x))) } }
	passingNaN := func(f func(x, y float64) float64) func(x, y T) T {
		return func(x, y T) T {
			if x != x {
				x = y
			} else if y != y {
				y = x
			}
			return T(f(float64(x), float64(y)))
		}
	}
	values := []T{0, 0.1, 0.5, -0.5, 1, 1.5, 2.5, -2.5, -7.75, 8388609, 1e10, -1e15, T(math.Inf(1)), T(math.Inf(-1)), T(math.NaN())}
	checkOperations(t, name, name, values, equalFloats[T], []operation[T, T]{
		{"add %x, %y", func(x, y T) T { return x + y }},
		{"sub %x, %y", func(x, y T) T { return x - y }},
		{"mul %x, %y", func(x, y T) T { return x * y }},
		{"div %x, %y", func(x, y T) T { return x / y }},
		{"min %x, %y", passingNaN(math.Min)},
		{"max %x, %y", passingNaN(math.Max)},
		{"neg %x", func(x, _ T) T { return -x }},
		{"abs %x", unary(math.Abs)},
		{"sqrt %x", unary(math.Sqrt)},
		{"floor %x", unary(math.Floor)},
		{"ceil %x", unary(math.Ceil)},
		{"trunc %x", unary(math.Trunc)},
		{"round %x", unary(math.Round)},
		{"roundeven %x", unary(math.RoundToEven)},
		{"eq %x, %y", func(x, y T) T { return truth[T](x == y) }},
		{"ne %x, %y", func(x, y T) T { return truth[T](x != y) }},
		{"lt %x, %y", func(x, y T) T { return truth[T](x < y) }},
		{"le %x, %y", func(x, y T) T { return truth[T](x <= y) }},
	})
}

func TestFloatArithmeticIsExact(t *testing.T) {
	checkFloats[float32](t, "f32")
	checkFloats[float64](t, "f64")
}

func TestElementaryFunctionsAreClose(t *testing.T) {
	unary := func(f func(float64) float64) func(x, y float32) float32 {
		return func(x, _ float32) float32 { return float32(f(float64(x))) }
	}
	near := func(a, b float32) bool {
		return equalFloats(a, b) || math.Abs(float64(a-b)) <= 2e-6*math.Abs(float64(a))
	}
	checkOperations(t, "f32", "f32", []float32{-9.5, -2, -0.3, 0.01, 0.9, 1, 4.25, 11}, near, []operation[float32, float32]{
		{"sin %x", unary(math.Sin)},
		{"cos %x", unary(math.Cos)},
		{"exp %x", unary(math.Exp)},
		{"log %x", unary(math.Log)},
		{"tanh %x", unary(math.Tanh)},
		{"asin %x", unary(math.Asin)},
		{"atan2 %x, %y", func(x, y float32) float32 { return float32(math.Atan2(float64(x), float64(y))) }},
		{"pow %x, %y", func(x, y float32) float32 { return float32(math.Pow(float64(x), float64(y))) }},
	})
}

func checkCast[From, To number](t *testing.T, from, to string, values []From) {
	checkOperations(t, from, to, values, equal[To], []operation[From, To]{{"cast %x", func(x, _ From) To { return To(x) }}})
}

func TestCasts(t *testing.T) {
	checkCast[int8, uint32](t, "i8", "u32", edges[int8]())
	checkCast[uint8, int64](t, "u8", "i64", edges[uint8]())
	checkCast[int64, int16](t, "i64", "i16", edges[int64]())
	checkCast[uint32, float32](t, "u32", "f32", edges[uint32]())
	checkCast[uint64, float64](t, "u64", "f64", edges[uint64]())
	checkCast[float32, int32](t, "f32", "i32", []float32{0.9, -0.9, 2.5, -2147483648, 2147483520})
	checkCast[float32, uint8](t, "f32", "u8", []float32{0.9, 127.5, 128, 255.9, 3})
	checkCast[float64, uint64](t, "f64", "u64", []float64{0.9, 1 << 40, 1 << 63, 1.8e19, 3})
	checkCast[float64, float32](t, "f64", "f32", []float64{0.1, -1e30, 1 + 0x1p-24, 1 + 0x3p-24, math.Inf(1)})
	checkOperations(t, "i64", "f32", edges[int64](), equal[float32], []operation[int64, float32]{
		{"cast %x", func(x, _ int64) float32 { rounded, _ := new(big.Float).SetInt64(x).Float32(); return rounded }},
	})
	checkOperations(t, "f32", "u32", []float32{0, -1, 0.1, 1e30, 7}, equal[uint32], []operation[float32, uint32]{
		{"bitcast %x", func(x, _ float32) uint32 { return math.Float32bits(x) }},
	})
	checkOperations(t, "f32", "u1", []float32{0, 0.1, -256, float32(math.NaN()), 1}, equal[bool], []operation[float32, bool]{
		{"cast %x", func(x, _ float32) bool { return x != 0 }},
	})
	checkOperations(t, "f32", "f16", []float32{0.1, -3, 2049, 2051, 65504, 70000}, equal[run.Half], []operation[float32, run.Half]{
		{"cast %x", func(x, _ float32) run.Half { return run.Half(types.HalfBits(float64(x))) }},
	})
}

func TestScalarsComeInAndGoOut(t *testing.T) {
	inEachSetting(t, ir.Options{}, `
		scalar small i8
		scalar large u64
		scalar real f32
		result i8
		result u64
		result f64
		body {
			%a: i8 = sub $small, 100:i8
			%b: u64 = add $large, 1:u64
			%c: f64 = cast $real
			return %a, %b, %c
		}`, func(t *testing.T, k kernel) {
		outcome := k.launch(-100, uint64(1<<63), 0.1)
		assert.Equal(t, []any{int64(56), uint64(1<<63 + 1), float64(float32(0.1))}, outcome.Results)
	})
}
