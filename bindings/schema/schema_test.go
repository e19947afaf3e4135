package schema

import (
	"flag"
	"os"
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/launch"
	"github.com/taichi-go/taichi_go/core/types"
	"github.com/taichi-go/taichi_go/pyfront/marshal"
)

var update = flag.Bool("update", false, "rewrite Python's copy of the schema")

func TestPythonHasThePresentSchema(t *testing.T) {
	const path = "../../python/taichi_go/_schema.py"
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(Python()), 0o644))
	}
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, Python(), string(text), "run `go test ./bindings/schema -update`")
}

// A variant comes back from Python to be built, and a signature to be parsed in a forked child.
func TestRecordsThatComeBackLoseNothing(t *testing.T) {
	for _, record := range []reflect.Type{reflect.TypeFor[ir.Variant](), reflect.TypeFor[launch.Signature]()} {
		assert.Len(t, marshal.Fields(record), record.NumField(), "each field of %s needs a json tag", record)
	}
	kernel := ir.NewKernel("step", ir.Options{Autodiff: ir.Reverse})
	kernel.AddArray("x", types.F32, 1, []int{3}, true)
	kernel.AddScalar("n", types.U1)
	sent, received := launch.SignatureOf(kernel), new(launch.Signature)
	require.NoError(t, Unpack(Pack(sent), received))
	assert.Equal(t, sent.Params, received.Params)
	assert.Equal(t, Pack(sent), Pack(received))
}

func TestWhatIsNoMessageIsRefused(t *testing.T) {
	for _, message := range []string{"", "?", Pack("text")} {
		assert.Error(t, Unpack(message, new(Build)))
	}
}
