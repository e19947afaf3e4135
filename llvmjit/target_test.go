package llvmjit

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/llvmjit/llvm"
)

const cubing = `
	kernel cube source []
	array a f32 1 ()
	body {
		%loop = for [parallel] 0, 1000 {(%i: i32)
			%x: f32 = load @a %i, 0
			%square: f32 = mul %x, %x
			%cube: f32 = mul %square, %x
			store @a %i, 0, %cube
		}
	}`

func TestLanesFillTheRegistersOfEachInstructionSet(t *testing.T) {
	c := newCompiler(t)
	for _, each := range []struct{ triple, set, lanes, wanted, unwanted string }{
		{"x86_64-unknown-linux-gnu", "sse4.2", "4", `\smulps\s+%xmm`, `vmul|%ymm`},
		{"x86_64-pc-windows-msvc-elf", "avx2", "8", `\svmulps\s.*%ymm`, `%zmm|%k\d`},
		{"x86_64-unknown-linux-gnu", "avx512", "16", `\svmulps\s.*%zmm`, `mulss`},
		{"aarch64-unknown-linux-gnu", "neon", "4", `\sfmul\s+v\d+\.4s`, `fmul\s+s\d`},
		{"arm64-apple-macosx11.0", "neon", "4", `\sfmul\.4s\s`, `fmul\s+s\d`},
	} {
		target, err := c.Portable(each.triple, each.set)
		require.NoError(t, err)
		kernel, err := ir.Parse(cubing)
		require.NoError(t, err)
		plan, err := c.Show(Request{Kernel: kernel, Target: target}, "lowered_ir")
		require.NoError(t, err)
		assert.Regexp(t, `lanes=`+each.lanes+`\b`, plan, each.set)
		assembly, err := c.Show(Request{Kernel: kernel, Target: target}, "asm")
		require.NoError(t, err)
		assert.Regexp(t, each.wanted, assembly)
		assert.NotRegexp(t, each.unwanted, assembly)
	}
}

func TestAnInstructionSetThatTheProcessorLacksIsRefused(t *testing.T) {
	old := Compiler{Library: &llvm.Library{}}
	old.Library.Host = llvm.Target{Triple: "x86_64-pc-linux-gnu", Features: level2 + ",+avx,-avx2"}
	_, err := old.HostWith("sse4.2")
	require.NoError(t, err)
	_, err = old.HostWith("avx2")
	require.ErrorContains(t, err, "it lacks avx2")
	_, err = old.HostWith("neon")
	require.ErrorContains(t, err, `x86_64 has no instruction set "neon"`)
}
