package passes

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/layout"
	"github.com/taichi-go/taichi_go/core/types"
)

func init() { VerifyEachPass = true }

// fixture builds a kernel by hand.
type fixture struct {
	ir.Builder
	t      *testing.T
	kernel *ir.Kernel
}

func newFixture(t *testing.T) *fixture {
	kernel := ir.NewKernel("test", ir.Options{FastMath: true})
	return &fixture{ir.Builder{Block: kernel.Body}, t, kernel}
}

// field makes a dense f32 field with one or two axes and some components.
func (f *fixture) field(name string, components int, shape ...int64) *ir.Buffer {
	axes, sizes, places := "[0]", fmt.Sprintf("[%d]", shape[0]), `{"kind": "place", "dtype": "f32"}`
	if len(shape) == 2 {
		axes, sizes = "[0, 1]", fmt.Sprintf("[%d, %d]", shape[0], shape[1])
	}
	for range components - 1 {
		places += `, {"kind": "place", "dtype": "f32"}`
	}
	tree, err := layout.Parse(fmt.Sprintf(
		`{"kind": "root", "children": [{"kind": "dense", "axes": %s, "sizes": %s, "children": [%s]}]}`, axes, sizes, places))
	require.NoError(f.t, err)
	storage, buffer := f.kernel.AddTree(tree), &ir.Buffer{Name: name, Rank: len(shape)}
	for k := range components {
		buffer.Components = append(buffer.Components, storage.Field(2+k, nil))
	}
	return buffer
}

func (f *fixture) argument(t types.Type) *ir.Instr { return f.kernel.AddScalar("n", t).Value() }

func at(buffer *ir.Buffer, indices ...*ir.Instr) ir.Place {
	if len(indices) == buffer.Rank {
		indices = append(indices, i32(0))
	}
	return ir.Place{Buffer: buffer, Index: indices}
}

func (f *fixture) plus(x *ir.Instr, offset int64) *ir.Instr { return f.OpInt(ir.Add, x, offset) }

func (f *fixture) parallel(begin, end int64, body func(i *ir.Instr)) {
	f.For(ir.Loop{Parallel: true}, []*ir.Instr{i32(begin), i32(end)}, func(loop *ir.Instr) { body(loop.Body().Params[0]) })
}

func (f *fixture) grid(begin, end int64, body func(i, j *ir.Instr)) {
	f.For(ir.Loop{Parallel: true}, []*ir.Instr{i32(begin), i32(end), i32(begin), i32(end)}, func(loop *ir.Instr) {
		body(loop.Body().Params[0], loop.Body().Params[1])
	})
}

func (f *fixture) serial(end *ir.Instr, body func(i *ir.Instr)) {
	f.For(ir.Loop{}, []*ir.Instr{i32(0), end}, func(loop *ir.Instr) { body(loop.Body().Params[0]) })
}

func (f *fixture) lowerAs(variant ir.Variant) *Lowered {
	lowered, err := Lower(f.kernel, variant, Target{VectorBytes: 32})
	require.NoError(f.t, err)
	return lowered
}

func (f *fixture) lower() *Lowered { return f.lowerAs(ir.Variant{}) }

func find(l *Lowered, op ir.Op) []*ir.Instr {
	var found []*ir.Instr
	l.Kernel.Body.Walk(func(in *ir.Instr) {
		if in.Op == op {
			found = append(found, in)
		}
	})
	return found
}

func scheduleOf(l *Lowered) *ir.Loop { return l.Tasks[0].TaskLoop().Loop }

var one = ir.Float(types.F32, 1)
