package passes

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/tools/txtar"

	"github.com/taichi-go/taichi_go/core/ir/irtest"
)

var update = flag.Bool("update", false, "rewrite the goldens under testdata")

// TestGoldens runs each testdata/PASS/*.txtar through the row of the pipeline that is named PASS. An archive has
//
//	A sentence on what it shows.
//	-- target --    optional: a cost.Target in JSON, over AVX2's
//	-- before --    a kernel in the stage that the pass takes
//	-- after --     the code that the pass leaves and the declarations that it adds, or its error; -update writes this
//
// A file named keeps-*.txtar has no "after": the pass must leave its kernel alone. Any other must be changed.
//
// To get a kernel from Python, run it with TI_DUMP_PASSES=1 TI_OFFLINE_CACHE=0, and paste the last text that comes
// ahead of the pass. -update takes the source positions out.
func TestGoldens(t *testing.T) {
	for _, path := range goldens(t, "*") {
		name := filepath.Base(filepath.Dir(path))
		t.Run(name+"/"+strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) {
			checkGolden(t, path, pipeline[rowOf(t, name)])
		})
	}
}

func goldens(t *testing.T, pass string) []string {
	paths, err := filepath.Glob(filepath.Join("testdata", pass, "*.txtar"))
	require.NoError(t, err)
	return paths
}

var sourcePositions = regexp.MustCompile(`(?m)^![\d']+ = .*\n| (site=)?![\d']+`)

func checkGolden(t *testing.T, path string, p pass) {
	archive, err := txtar.ParseFile(path)
	require.NoError(t, err)
	require.NotEmpty(t, strings.TrimSpace(string(archive.Comment)), "say what the golden shows")
	target := avx2
	if text := section(archive, "target"); text != "" {
		require.NoError(t, json.Unmarshal([]byte(text), &target))
	}
	input := sourcePositions.ReplaceAllString(section(archive, "before"), "")
	require.NotEmpty(t, input, "there is no kernel")
	k := irtest.Parse(t, input)
	require.Equal(t, p.takes.String(), k.Stage.String(), "the kernel is in the wrong stage")

	k.Stage = p.gives // so that a new stage alone does not count as a change
	unchanged := k.String()
	k.Stage = p.takes
	var after string
	if err := p.apply(k, target); err != nil {
		after = "error: " + err.Error() + "\n"
	} else {
		after = k.String()
		require.NoError(t, k.Verify(), after)
		require.Equal(t, after, irtest.Parse(t, after).String(), "the text does not parse back")
	}

	if strings.HasPrefix(filepath.Base(path), "keeps-") {
		require.Equal(t, unchanged, after)
		after = ""
	} else {
		require.NotEqual(t, unchanged, after, "the pass changed nothing")
		after = withoutDeclarationsOf(unchanged, after)
	}
	if *update {
		setSection(archive, "before", input)
		setSection(archive, "after", after)
		require.NoError(t, os.WriteFile(path, txtar.Format(archive), 0o644))
	}
	require.Equal(t, section(archive, "after"), after, "if the change is meant, run go test ./core/passes -update")
}

func withoutDeclarationsOf(old, text string) string {
	declarations, _, _ := strings.Cut(old, "\n\n")
	known := strings.Split(declarations, "\n")
	lines := slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return slices.Contains(known, line) })
	return strings.TrimLeft(strings.Join(lines, "\n"), "\n")
}

func section(archive *txtar.Archive, name string) string {
	for _, file := range archive.Files {
		if file.Name == name {
			return string(file.Data)
		}
	}
	return ""
}

// setSection puts a section last, or with no text removes it.
func setSection(archive *txtar.Archive, name, text string) {
	archive.Files = slices.DeleteFunc(archive.Files, func(file txtar.File) bool { return file.Name == name })
	if text != "" {
		archive.Files = append(archive.Files, txtar.File{Name: name, Data: []byte(text)})
	}
}
