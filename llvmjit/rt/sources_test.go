package rt

import (
	"debug/elf"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const systemFile, sharedFile = "../system/system_linux.c", "../system/system_unix.c"

func glob(t *testing.T, patterns ...string) (paths []string) {
	for _, pattern := range patterns {
		found, err := filepath.Glob(pattern)
		require.NoError(t, err)
		require.NotEmpty(t, found, pattern)
		paths = append(paths, found...)
	}
	return paths
}

func matches(t *testing.T, path, pattern string) (found []string) {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(string(text), -1) {
		found = append(found, match[1])
	}
	return found
}

func compileC(t *testing.T, arguments ...string) string {
	product := filepath.Join(t.TempDir(), "product")
	flags := []string{"-std=gnu11", "-Wall", "-Wextra", "-Werror", "-pthread", "-o", product}
	output, err := exec.Command("cc", append(flags, arguments...)...).CombinedOutput()
	require.NoError(t, err, "%s", output)
	return product
}

// cycleIn returns a path that comes back to one of its own nodes, or nil.
func cycleIn(edges map[string][]string, path ...string) []string {
	next := slices.Sorted(maps.Keys(edges))
	if len(path) > 0 {
		next = edges[path[len(path)-1]]
	}
	for _, node := range next {
		longer := append(slices.Clone(path), node)
		if slices.Contains(path, node) {
			return longer
		}
		if cycle := cycleIn(edges, longer...); cycle != nil {
			return cycle
		}
	}
	return nil
}

func TestACycleIsFound(t *testing.T) {
	assert.Equal(t, []string{"a", "b", "c", "b"}, cycleIn(map[string][]string{"a": {"d", "b"}, "b": {"c", "d"}, "c": {"b"}}))
}

func TestIncludesPointOneWay(t *testing.T) {
	edges := map[string][]string{}
	for _, path := range glob(t, "*.[ch]", "../system/*.[ch]") {
		for _, included := range matches(t, path, `#include "(.*)"`) {
			edges[filepath.Base(path)] = append(edges[filepath.Base(path)], filepath.Base(included))
		}
	}
	assert.Contains(t, edges["launch.c"], "task.h")
	assert.Nil(t, cycleIn(edges))
}

func TestCallsPointOneWay(t *testing.T) {
	definers, wanted := map[string]string{}, map[string][]string{}
	for _, path := range glob(t, "*.c", systemFile, sharedFile) {
		object, err := elf.Open(compileC(t, "-c", path))
		require.NoError(t, err)
		symbols, err := object.Symbols()
		require.NoError(t, err)
		require.NoError(t, object.Close())
		for _, symbol := range symbols {
			if symbol.Section == elf.SHN_UNDEF {
				wanted[path] = append(wanted[path], symbol.Name)
			} else if elf.ST_BIND(symbol.Info) == elf.STB_GLOBAL {
				definers[symbol.Name] = path
			}
		}
	}
	edges := map[string][]string{}
	for path, names := range wanted {
		for _, name := range names {
			if definer := definers[name]; definer != "" && !slices.Contains(edges[path], definer) {
				edges[path] = append(edges[path], definer)
			}
		}
	}
	assert.Contains(t, edges["task.c"], "pool.c")
	assert.Nil(t, cycleIn(edges))
}

func TestOnlyTheSystemLayerKnowsTheSystem(t *testing.T) {
	portable := strings.Fields("immintrin.h math.h setjmp.h stdbool.h stddef.h stdint.h stdio.h stdlib.h string.h")
	for _, path := range glob(t, "*.[ch]", "../llvm/*.[ch]", "../run/*.[ch]", "../system/*.h") {
		assert.Subset(t, portable, matches(t, path, `#include <(.*)>`), path)
		assert.Empty(t, matches(t, path, `(__linux__|_WIN32|__APPLE__)`), path)
	}
}

func TestTheBindingToCPythonKnowsNoSystem(t *testing.T) {
	portable := strings.Fields("Python.h math.h stdbool.h stddef.h stdint.h string.h")
	for _, path := range glob(t, "../../bindings/cpython/*.[ch]") {
		assert.Subset(t, portable, matches(t, path, `#include <(.*)>`), path)
		assert.Empty(t, matches(t, path, `(__linux__|_WIN32|__APPLE__)`), path)
	}
}

func TestTheRuntimeLinksWithLibcAloneAndDrainsOnlyCellsThatGotSomething(t *testing.T) {
	program := compileC(t, append(glob(t, "*.c", systemFile, sharedFile), "testdata/drain.c", "-O2", "-ldl")...)
	output, err := exec.Command(program).CombinedOutput()
	require.NoError(t, err)
	assert.Contains(t, string(output), "way 0, type 3: right")
	assert.NotContains(t, string(output), "wrong")
}
