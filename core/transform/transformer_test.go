package transform

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taichi-go/taichi_go/core/diag"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

const helpers = `
	def sign(x):
		if x < 0:
			return -1
		elif x == 0:
			return 0.5
		return 1
	def bump(x: template):
		x += 1
		return x
	def bump_copy(x):
		x += 1
	def first_factor(n):
		for d in range(2, n):
			if n % d == 0:
				return d, n // d
		return n, 1
	def power(x, n: template):
		if ti.static(n == 0):
			return 1
		return x * power(x, n - 1)
	@real
	def fibonacci(n: i32) -> i32:
		if n < 2:
			return n
		return fibonacci(n - 1) + fibonacci(n - 2)
`

// kernelOf wraps statements, which are separated by | and indented by spaces, in a kernel with one parameter, n.
func kernelOf(statements string) string {
	return helpers + "\tdef kernel(n: i32) -> f64:\n\t " + strings.ReplaceAll(statements, "|", "\n\t ")
}

func TestKernelsComputeWhatPythonWould(t *testing.T) {
	for statements, wanted := range map[string]float64{
		"return -n // 2 * 10 + -n % 3": -38,
		"return n / 2":                 3.5,
		"return 1 < n <= 7 != 8":       1,
		"return (0 or n) + (n and 2) + (n - 7 and 1 // (n - 7))":                   9,
		"a, b = n, 1|a, b = b, a|return a * 10 + b":                                17,
		"a, *rest = 1, n, 3|return a + rest[0] * rest[-1]":                         22,
		"s = 0|for i in range(n, -3, -4):| s += i|return s":                        9,
		"s = 0|for i, j in ti.ndrange(2, (5, n)):| s += i * j|return s":            11,
		"s = 0|while True:| s += 1| if s < n:|  continue| break|return s":          7,
		"s = 0|for i in ti.static(range(9)):| if i == 3:|  break| s += n|return s": 21,
		"if n > 3:| return 1|return 2":                                             1,
		"return sign(-n) + sign(0) + sign(n) * 10":                                 9.5,
		"a = n|bump(a)|bump_copy(a)|return a + bump(a)":                            17,
		"a = 0|b = n > 9 and bump(a)|c = bump(a) if n > 9 else 0|return a":         0,
		"a, b = first_factor(n * 13)|return a * 100 + b":                           713,
		"return power(n, 3)":  343,
		"return fibonacci(n)": 13,
		"v = ti.Vector([1, 2, n])|v.zx = v.xz|v[n - 6] += 5|return v.dot([100, 10, 1])":          771,
		"m = ti.Matrix([[1, 2], [3, n]])|m[:, 0] = m[1, :]|return m.determinant()":               7,
		"m = ti.Matrix([[1, 2], [3, n]])|return m.inverse()[1, 0]":                               -3,
		"s = ti.Struct(a=n, b=[1, 2])|c = s|c.b[1] = 5|return s.a + s.b.sum() + c.b[1]":          15,
		"d = {k: k * n for k in range(4) if k % 2}|return d[3] + len(d)":                         23,
		"items = []|for k in ti.static(range(3)):| items.append(n + k)|return max(items)":        9,
		"fraction, exponent = ti.frexp(n * 1.0)|return fraction + exponent":                      3.875,
		"return ti.bit_shr(-n, 28) + ti.raw_mod(-n, 4) + ti.select(n, 100, 0) + ti.floor(n / 2)": 115,
	} {
		kernel := newFakeHost(t, defaultOptions, kernelOf(statements)).mustCompile(t)
		assert.Equal(t, []float64{wanted}, interpret(kernel, 7), statements)
	}
}

func TestTypesOfExpressions(t *testing.T) {
	for expression, wanted := range map[string]types.Type{
		"ti.u8(1) + 1": types.I32, "ti.i8(1) + ti.i8(1)": types.I8, "n + ti.u32(1)": types.U32, "n < 1.5": types.U1,
		"ti.i64(1) / ti.i64(1)": types.F32, "ti.f16(1.0) + ti.i64(1)": types.F16, "ti.f16(1.0) * 2.0": types.F32,
		"n ** ti.i64(2)": types.I32, "n ** 2.0": types.F32, "ti.u8(1) << n": types.U8, "ti.sqrt(n)": types.F32,
		"ti.atan2(n, ti.f64(1.0))": types.F64, "1 if True else 2.5": types.F32, "ti.Vector([n, 0.5])": types.F32,
		"ti.Vector([True])": types.I32, "ti.floor(n / 2, int)": types.I32, "ti.cast(4294967295, ti.u32)": types.U32,
	} {
		kernel := newFakeHost(t, defaultOptions, "def kernel(n: i32):\n x = "+expression).mustCompile(t)
		declared := find(kernel, ir.Declare)
		assert.Equal(t, wanted, declared[len(declared)-1].Var().Type, expression)
	}
}

func TestMistakesHaveAClassAndSayWhatIsWrong(t *testing.T) {
	for statements, wanted := range map[string]diag.Error{
		"count = 1|return cuont":        {Class: diag.Name, Message: `Did you mean "count"?`},
		"if n:| inner = 1|return inner": {Class: diag.Name, Message: "ends with the block"},
		"n = 1":                         {Class: diag.Syntax, Message: `parameter "n"`},
		"pass; raise n":                 {Class: diag.Type, Message: "Only an exception"},
		"for i in range(n):| break":     {Class: diag.Syntax, Message: "serialize=True"},
		"for i in range(n):| return i":  {Class: diag.Syntax, Message: "serialize=True"},
		"if n:| return 1":               {Class: diag.Syntax, Message: "some paths"},
		"a = []|for i in ti.static(range(2)):| if n:|  break| a.append(i)": {Class: diag.Syntax, Message: "cannot grow"},
		"a = []|for i in range(n):| a.append(i)":                           {Class: diag.Syntax, Message: "cannot grow"},
		"return fibonacci([n, n])":                                         {Class: diag.Type, Message: "Expected a scalar"},
		"return sign(1, 2)":                                                {Class: diag.Syntax, Message: "takes 1 argument"},
		"return ti.Vector([n, n]).z":                                       {Class: diag.Syntax, Message: "past the end"},
		"return ti.Vector([n, n]).nrom()":                                  {Class: diag.Syntax, Message: `Did you mean "norm"?`},
		"return ti.Vector([n, n])[2]":                                      {Class: diag.Index, Message: "out of range"},
		"return ti.Vector([n]) + ti.Vector([n, n])":                        {Class: diag.Type, Message: "shapes differ"},
		"return [1, 2][n:]":                                                {Class: diag.Type, Message: "known while compiling"},
		"return ti.static(n)":                                              {Class: diag.Type, Message: "run-time i32"},
		"return n + 2147483648":                                            {Class: diag.Type, Message: "does not fit"},
		"return n ** -1":                                                   {Class: diag.Type, Message: "negative power"},
		"return 1 if n * 0.5 else 0":                                       {Class: diag.Type, Message: "condition"},
		"return (n, n) if n else 1.0 > n":                                  {Class: diag.Type, Message: "return type"},
		"print('{:d}'.format(n * 0.5))":                                    {Class: diag.Type, Message: `"d"`},
		"for i in ti.static(range(2000000000)):| pass":                     {Class: diag.Compilation, Message: "too many to unroll"},
		"return power(n, -1)":                                              {Class: diag.Compilation, Message: "inlined more than"},
		"return ti.Matrix.zero(int, 99999, 99999)":                         {Class: diag.Compilation, Message: "elements"},
		"return " + strings.Repeat("n + ", 10_001) + "n":                   {Class: diag.Compilation, Message: "nests more than"},
	} {
		_, err := newFakeHost(t, defaultOptions, kernelOf(statements)).compile()
		var mistake *diag.Error
		if assert.ErrorAs(t, err, &mistake, wanted.Message) {
			assert.Equal(t, wanted.Class, mistake.Class, mistake.Message)
			assert.Contains(t, mistake.Message, wanted.Message)
		}
	}
}

func TestRunawayProgramsMeetALimit(t *testing.T) {
	for text, wanted := range map[string]string{
		"def f(x: template):\n f([x])\ndef kernel():\n f(1)":                                                  "hold one another",
		"def f(x: template):\n f([x, x])\ndef kernel():\n f(1)":                                               "steps",
		"def kernel(n: f32):\n m = ti.Matrix.one(float, 200, 200)\n for i in ti.static(range(99)):\n  m *= n": "instructions long",
	} {
		_, err := newFakeHost(t, defaultOptions, text).compile()
		assert.ErrorContains(t, err, wanted)
	}
}

func TestAnErrorIsLocatedInEachInlinedFunction(t *testing.T) {
	_, err := newFakeHost(t, defaultOptions, `
	def inner(x):
		return x + missing
	def kernel():
		a = 1
		inner(a)`).compile()
	var mistake *diag.Error
	require.ErrorAs(t, err, &mistake)
	var chain []string
	for site := mistake.Site; site != nil; site = site.Caller {
		chain = append(chain, fmt.Sprintf("%s:%d", site.Function, site.Line))
	}
	assert.Equal(t, []string{"inner:3", "kernel:6"}, chain)
}

func TestWhichLoopsAreParallel(t *testing.T) {
	const loop = "for i in range(n):| pass|"
	for statements, wanted := range map[string][]bool{
		"for i in range(n):| for j in range(n):|  pass|" + loop:     {true, false, true},
		"ti.loop_config(serialize=True)|" + loop + loop:             {false, true},
		"if n:| for i in range(n):|  pass|":                         {false},
		"if n:| return 0|" + loop:                                   {true},
		"if 1 < 2:| for i in range(n):|  pass|":                     {true},
		"if 1 < 2:| for i in range(n):|  break|":                    {false},
		"for k in ti.static(range(2)):| for i in range(n):|  pass|": {true, true},
		"first_factor(n)|" + loop:                                   {false, true},
	} {
		kernel := newFakeHost(t, defaultOptions, kernelOf(statements+"return 0")).mustCompile(t)
		assert.Equal(t, wanted, mapped(find(kernel, ir.For), func(in *ir.Instr) bool { return in.Loop().Parallel }), statements)
	}
}

func TestOnlySharedVariablesAreUpdatedAtomically(t *testing.T) {
	kernel := newFakeHost(t, defaultOptions, kernelOf(
		"total = 0|total += 1|for i in range(n):| own = 0| own += i| total += own| total *= 1|return total",
	)).mustCompile(t)
	assert.Equal(t, []string{"total"}, mapped(find(kernel, ir.Atomic), func(in *ir.Instr) string { return in.Var().Name }))
}

func TestParametersBecomeScalarsAndTemplatesNothing(t *testing.T) {
	kernel := newFakeHost(t, defaultOptions, `
	@real
	def set(target: ref, value: i32):
		target = value
	def kernel(v: vec2, scale: template, a: ndarray, n: u8) -> vec2:
		count = 0
		set(count, a.shape[1])
		return v * scale`,
	).mustCompile(t, nil, int64(2), &ArrayType{Element: types.F64, Rank: 2})
	assert.Equal(t, []string{"v[0]", "v[1]", "a", "n"}, mapped(kernel.Params, func(p *ir.Param) string { return p.Name }))
	assert.Len(t, kernel.Results, 2)
	assert.Equal(t, []types.Type{types.U64, types.I32},
		mapped(kernel.Functions[0].Body.Params, func(in *ir.Instr) types.Type { return in.Type }))
}

func TestPythonCodeCallsBackAndMayCatchAnError(t *testing.T) {
	h := newFakeHost(t, defaultOptions, kernelOf("return traced(n) + 1"))
	traced := &Object{Kind: Opaque}
	h.globals["traced"] = traced
	h.callables[traced] = func(args []Value) (Value, error) {
		_, err := h.Apply(h.globals["power"], []Value{args[0], "many"}, nil)
		require.Error(t, err)
		return h.Apply(h.globals["power"], []Value{args[0], int64(2)}, nil)
	}
	assert.Equal(t, []float64{50}, interpret(h.mustCompile(t), 7))
}

func TestPythonsExceptionIsTheCause(t *testing.T) {
	h := newFakeHost(t, defaultOptions, kernelOf("return 1 // 0"))
	raised := errors.New("ZeroDivisionError")
	h.callables[Builtin("floordiv")] = func([]Value) (Value, error) { return nil, raised }
	_, err := h.compile()
	assert.ErrorIs(t, err, raised)
}

func TestUnrollingAsksPythonNothingMore(t *testing.T) {
	questions := func(count int) int {
		h := newFakeHost(t, defaultOptions, kernelOf(fmt.Sprintf(
			"s = 0.0|for i, j in ti.static(ti.ndrange(%d, 2)):| s += ti.sin(sign(n) * (i %% 3 - j / 2))|return s", count)))
		h.mustCompile(t)
		return h.questions
	}
	assert.Equal(t, questions(1), questions(100))
}

func TestALossyStoreWarnsOnceForItsLine(t *testing.T) {
	h := newFakeHost(t, defaultOptions, kernelOf("s = 0|for i in ti.static(range(3)):| s += n / 2|return s"))
	assert.Equal(t, []float64{9}, interpret(h.mustCompile(t), 7))
	assert.Len(t, h.warnings, 1)
}

func TestStopGradLastsToTheEndOfItsBlock(t *testing.T) {
	options := defaultOptions
	options.Autodiff = ir.Reverse
	h := newFakeHost(t, options, kernelOf("for i in x:| a = x[i]| ti.stop_grad(x)| b = x[i]|return x[0]"))
	h.storages[h.addField("x", "dense", 8)].Grad = h.addField("gradient", "dense", 8)
	kernel := h.mustCompile(t)
	var stopped []bool
	for _, load := range find(kernel, ir.Load) {
		if load.Buffer() != nil {
			stopped = append(stopped, load.Flags&ir.NoGradient != 0)
			assert.NotNil(t, load.Buffer().Grad)
		}
	}
	assert.Equal(t, []bool{false, true, false}, stopped)
	assert.Len(t, kernel.Trees, 2)
}

func TestFormatsBecomePrintfs(t *testing.T) {
	kernel := newFakeHost(t, defaultOptions, kernelOf(
		"print('{{{:<4}}} {x:.2}'.format(n, x=ti.Vector([0.5])), '%d%%' % (n / 2), sep='/')|return 0")).mustCompile(t)
	shown := mapped(find(kernel, ir.Print)[0].Message().Parts, func(part ir.Part) string { return part.Text + part.Format })
	assert.Equal(t, []string{"{", "%-4d", "} [", "%.2f", "]/", "", "%\n"}, shown)
}

func BenchmarkUnrolledProducts(b *testing.B) {
	text := kernelOf("m = ti.Matrix.one(float, 19, 19) * n|v = m[0, :]|" +
		"for i, j in ti.static(ti.ndrange(19, 19)):| v[i] += m[i, j] * v[j]|return v.sum()")
	for b.Loop() {
		_, err := newFakeHost(b, defaultOptions, text).compile()
		require.NoError(b, err)
	}
}
