package llvm

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func library(t *testing.T) *Library {
	l, err := Open(Search{Override: os.Getenv("TI_LLVM_PATH")})
	require.NoError(t, err)
	return l
}

func jobFor(t *testing.T, text string) Job {
	return Job{Target: library(t).Host, Text: text, Passes: []string{"sroa", "simplifycfg"}, Level: 1, Entry: "entry", Symbol: "renamed"}
}

const callsLibraries = `
declare double @sin(double)
declare float @__truncdfhf2(double)
define float @entry(double* %p) {
  %x = load double, double* %p
  %s = call double @sin(double %x)
  %h = call float @__truncdfhf2(double %s)
  ret float %h
}`

func TestCodeLinksAgainstLibmAndCanBeLoadedAgainOnceFreed(t *testing.T) {
	l := library(t)
	assert.GreaterOrEqual(t, l.Major, oldestMajor)
	object, err := l.Object(jobFor(t, callsLibraries))
	require.NoError(t, err)
	jit, err := l.NewJIT()
	require.NoError(t, err)
	for range 3 {
		code, err := jit.Link(object, "renamed")
		require.NoError(t, err)
		assert.NotZero(t, code.Address)
		_, err = jit.Link(object, "renamed")
		require.Error(t, err)
		require.NoError(t, jit.Unlink(code))
	}
}

func TestAssemblyUsesTheNewName(t *testing.T) {
	text, err := library(t).Assembly(jobFor(t, callsLibraries))
	require.NoError(t, err)
	assert.Contains(t, text, "renamed:")
}

func TestEveryFailureIsAnErrorAndTheNextJobWorks(t *testing.T) {
	foreign := map[string]string{"amd64": "llvm.aarch64.hint", "arm64": "llvm.x86.tilerelease"}[runtime.GOARCH]
	badPasses := jobFor(t, callsLibraries)
	badPasses.Passes = []string{"no-such-pass"}
	for reason, job := range map[string]Job{
		"parse":       jobFor(t, "nonsense"),
		"verifier":    jobFor(t, "define i32 @entry() {\n %a = add i32 %a, 1\n ret i32 %a\n}"),
		"no function": jobFor(t, "define void @other() { ret void }"),
		"passes":      badPasses,
		"gave up":     jobFor(t, fmt.Sprintf("declare void @%s(i32)\ndefine void @entry() {\n call void @%[1]s(i32 0)\n ret void\n}", foreign)),
	} {
		_, err := library(t).Object(job)
		require.ErrorContains(t, err, reason)
		_, err = library(t).Object(jobFor(t, callsLibraries))
		require.NoError(t, err)
	}
}

func TestLinkingNamesAMissingSymbolAndRefusesGarbage(t *testing.T) {
	l := library(t)
	object, err := l.Object(jobFor(t, "declare void @nowhere()\ndefine void @entry() {\n call void @nowhere()\n ret void\n}"))
	require.NoError(t, err)
	jit, err := l.NewJIT()
	require.NoError(t, err)
	_, err = jit.Link(object, "renamed")
	require.ErrorContains(t, err, "nowhere")
	_, err = jit.Link([]byte("not an object file"), "renamed")
	require.Error(t, err)
}

func TestSearchTriesFoldersInOrderAndThenTheSystemNewestFirst(t *testing.T) {
	first, second := t.TempDir(), t.TempDir()
	old, recent := filepath.Join(first, "libLLVM-15.so"), filepath.Join(second, "libLLVM.so.22.1")
	for _, path := range []string{old, recent} {
		require.NoError(t, os.WriteFile(path, nil, 0o600))
	}
	assert.Equal(t, []string{old, recent, "libLLVM.so.22.1"}, Search{Folders: []string{first, second}}.candidates()[:3])
	assert.Equal(t, []string{recent}, Search{Override: second, Folders: []string{first}}.candidates())
	assert.Equal(t, []string{old}, Search{Override: old}.candidates())
}

func TestAFailedSearchSaysWhatAndWhere(t *testing.T) {
	_, err := Search{Folders: []string{"/opt/llvm"}}.first(func(name string) (*Library, error) {
		if name == "libLLVM-16.so" {
			return nil, errors.New("it lacks LLVMRunPasses")
		}
		return nil, errors.New(name + ": cannot open shared object file")
	})
	for _, part := range []string{"libLLVM 15 or later", "/opt/llvm", "libLLVM-16.so cannot be used: it lacks"} {
		require.ErrorContains(t, err, part)
	}
	assert.NotContains(t, err.Error(), "cannot open")
}

func TestCodeIsForTheTargetOfItsJob(t *testing.T) {
	const sum = "define <8 x float> @entry(<8 x float> %x) {\n %y = fadd <8 x float> %x, %x\n ret <8 x float> %y\n}"
	for instruction, target := range map[string]Target{
		`\saddps\s+%xmm`:  {"x86_64-unknown-linux-gnu", "x86-64", "+sse4.2"},
		`\svaddps\s+%ymm`: {"x86_64-unknown-linux-gnu", "x86-64", "+avx2"},
		`\sfadd\s+v0\.4s`: {"aarch64-unknown-linux-gnu", "generic", "+neon"},
	} {
		job := jobFor(t, sum)
		job.Target = target
		text, err := library(t).Assembly(job)
		require.NoError(t, err)
		assert.Regexp(t, instruction, text)
	}
	job := jobFor(t, sum)
	job.Target.Triple = "abacus-unknown-none"
	_, err := library(t).Object(job)
	require.ErrorContains(t, err, "cannot generate code for abacus")
}
