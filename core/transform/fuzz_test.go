package transform

import (
	"errors"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/taichi-go/taichi_go/core/diag"
)

// In these patterns E stands for an expression, and S for a statement with its indentation.
var (
	atoms = strings.Fields(`n n v v m s a a w x 0 1 2 -1 0.5 True None () [] 'text' int ti.f64 ti.u8 sign arr 4294967296`)

	expressionPatterns = append(strings.Split(`(E + E);(E * E);(E / E);(E % E);(E ** E);(E << E);(E & E);(E < E <= E);`+
		`(E and E);(E or E);(not E);(-E);(E if E else E);[E, E];(E,);{E: E};E[E];E[E, E];E[E:E];E[:, E];E[::E];E(E);`+
		`v.xy;s.a;s.b;E.shape;E.dtype;E.n;E.grad;[E for q in E];sign(E);bump(E);fibonacci(E);either(E, E, E);`+
		`ti.static(E);'{:3}'.format(E);('%d' % E);E.dot(E);E.fill(E);E.inverse();E.sum();E.append(E)`, ";"), builtinCalls()...)

	statementPatterns = strings.Split("E;a = E;b = E;E[E] = E;a, b = E;v += E;x[E] += E;s.b *= E;return E;"+
		"assert E, E;b = ti.static(E);if E:\n S\nelse:\n S;while E:\n S\n break;for i in E:\n S\n S;"+
		"for i, j in E:\n S;for i in range(E):\n S\n continue;for i in ti.static(E):\n S", ";")

	placeholder = regexp.MustCompile(`\bE\b| *\bS\b`)
)

// builtinCalls calls some builtins with one, two and three arguments.
func builtinCalls() (calls []string) {
	for _, name := range []string{"ti.Vector", "ti.Matrix.zero", "ti.Matrix.unit", "ti.Matrix.diag", "ti.Matrix.cols",
		"ti.Struct", "ti.ndrange", "ti.grouped", "ti.cast", "ti.bit_cast", "ti.select", "ti.floor", "ti.sqrt", "ti.atan2",
		"ti.atomic_max", "ti.zero", "ti.get_addr", "ti.rescale_index", "ti.is_active", "ti.append", "ti.frexp",
		"range", "len", "min", "any", "print", "float",
	} {
		calls = append(calls, name+"(E)", name+"(E, E)", name+"(E, E, E)")
	}
	return calls
}

func grow(random *rand.Rand, pattern string, depth int) string {
	pick := func(from []string) string { return from[random.IntN(len(from))] }
	return placeholder.ReplaceAllStringFunc(pattern, func(hole string) string {
		if margin, isStatement := strings.CutSuffix(hole, "S"); isStatement {
			choices := statementPatterns
			if depth > 1 {
				choices = choices[:11]
			}
			return margin + strings.ReplaceAll(grow(random, pick(choices), depth+1), "\n", "\n"+margin)
		}
		if random.IntN(depth+2) > 1 || random.IntN(3) == 0 {
			return "(" + pick(atoms) + ")"
		}
		return grow(random, pick(expressionPatterns), depth+1)
	})
}

// checkRandomProgram requires that a program, which is mostly nonsense, is refused politely or gives sound IR.
func checkRandomProgram(t *testing.T, seed uint64) {
	t.Helper()
	statement := grow(rand.New(rand.NewPCG(seed, 0)), " S", 0)
	options := defaultOptions
	options.Debug, options.CheckBounds = seed%2 == 0, seed%2 == 0
	h := newFakeHost(t, options, helpers+`
	def either(c, p, q):
		if c:
			return p
		return q
	def body(n, v, arr):
	 a, m, w = 1.5, ti.Matrix([[n, 1], [2, 3]]), [n, 2]
	 s = ti.Struct(a=n, b=v)
`+statement+`
	def kernel(n: i32, v: vec2, arr: ndarray):
		body(n, v, arr)`)
	h.addField("x", "dense", 4)
	require.NotPanics(t, func() {
		kernel, err := h.compile(nil, nil, &ArrayType{Element: options.DefaultFloat, Rank: 1})
		if mistake := new(diag.Error); !errors.As(err, &mistake) {
			require.NoError(t, errors.Join(err, kernel.Verify()), statement)
		}
	}, statement)
}

func TestRandomProgramsNeverBreakTheTransformer(t *testing.T) {
	for seed := range uint64(2000) {
		checkRandomProgram(t, seed)
	}
}

func FuzzPrograms(f *testing.F) {
	f.Add(uint64(0))
	f.Fuzz(checkRandomProgram)
}
