package llvmjit

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/llvmjit/cache"
)

const greeting = `
	!3 = [file=hello.py line=3]
	kernel greet source []
	array a i32 1 ()
	?text = [kind=print parts=([text=hello] [type=i32])]
	body {
		%loop = for [parallel] 0, 100 {(%i: i32)
			store @a %i, 0, 7
		}
		print ?text 5 !3
	}`

type fixture struct {
	*Compiler
	t    *testing.T
	disk cache.Cache
}

func newFixture(t *testing.T) fixture {
	f := fixture{newCompiler(t), t, cache.Cache{Folder: t.TempDir(), MaxBytes: 1 << 26}}
	f.Identity = "one build"
	return f
}

// request is for the greeting, with pairs of replacements.
func (f fixture) request(changes ...string) Request {
	kernel, err := ir.Parse(strings.NewReplacer(changes...).Replace(greeting))
	require.NoError(f.t, err)
	return Request{Kernel: kernel, Target: f.Host()}
}

func (f fixture) build(request Request) *Code {
	code, err := f.Build(request, f.disk)
	require.NoError(f.t, err)
	return code
}

func printed(code *Code) string {
	for _, report := range code.Reports {
		if report.Kind == ir.Output {
			return report.Parts[0].Text + report.Site.At()
		}
	}
	return ""
}

// forge changes the stored manifest, so that a build shows whether it has used that or run the passes.
func (f fixture) forge(request Request) {
	require.NoError(f.t, f.build(request).Release())
	key := f.requestKey(request)
	f.disk.Put(key, bytes.Replace(f.disk.Get(key), []byte("hello"), []byte("howdy"), 1))
}

func TestAWarmBuildRunsNoPassUnlessTheyAreTraced(t *testing.T) {
	f := newFixture(t)
	request := f.request()
	f.forge(request)
	warm := f.build(f.request())
	assert.Equal(t, "howdy at hello.py:3", printed(warm))

	request.Trace.Verify = true
	_, err := f.Build(request, f.disk)
	require.ErrorContains(t, err, "other code for the same text")
	request.Trace.Verify, request.Trace.Times = false, io.Discard
	cold := f.build(request)
	assert.Equal(t, "hello at hello.py:3", printed(cold))
	assert.Equal(t, cold.Entries, warm.Entries)
	assert.Equal(t, cold.manifest(), f.build(f.request()).manifest())
}

func TestKernelsThatDifferOnlyInTheirReportsShareCodeAndKeepTheirOwn(t *testing.T) {
	f := newFixture(t)
	for range 2 {
		plain, worded, moved := f.build(f.request()), f.build(f.request("text=hello", `text="\xff"`)), f.build(f.request("line=3", "line=4"))
		assert.Equal(t, []string{"hello at hello.py:3", "\xff at hello.py:3", "hello at hello.py:4"},
			[]string{printed(plain), printed(worded), printed(moved)})
		assert.Len(t, f.loaded, len(plain.Entries))
		for _, code := range []*Code{plain, worded, moved} {
			require.NoError(t, code.Release())
		}
		assert.Empty(t, f.loaded)
	}
}

func TestTheKeyCoversKernelVariantTargetAndCompiler(t *testing.T) {
	f := newFixture(t)
	strided, short, older := f.request(), f.request(), f.request()
	strided.Variant.Strided, short.Variant.Extents = true, map[int]int{2: 3}
	older.Target.CPU = "generic"
	keys := map[cache.Key]bool{}
	for _, request := range []Request{f.request(), f.request("0, 7", "0, 8"), f.request("source []", "source [fastmath]"), strided, short, older} {
		keys[f.requestKey(request)] = true
	}
	f.Identity = "another build"
	keys[f.requestKey(f.request())] = true
	assert.Len(t, keys, 7)
}

func TestAManifestWhoseModuleIsGoneIsNotUsed(t *testing.T) {
	f := newFixture(t)
	code := f.build(f.request())
	last := code.keys[len(code.keys)-1]
	require.NoError(t, code.Release())
	f.forge(f.request())
	paths, err := filepath.Glob(filepath.Join(f.disk.Folder, "*", last.String()+"*"))
	require.NoError(t, err)
	require.NoError(t, os.Remove(paths[0]))

	code = f.build(f.request())
	assert.Equal(t, "hello at hello.py:3", printed(code))
	require.NoError(t, code.Release())
	assert.Empty(t, f.loaded)
}
