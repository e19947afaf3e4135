package passes

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taichi-go/taichi_go/core/analysis"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/layout"
)

// sparseFields makes two f32 fields in square blocks under one pointer node, and returns that node too.
func (f *fixture) sparseFields(width int) (x, y *ir.Buffer, blocks *ir.SNode) {
	tree, err := layout.Parse(fmt.Sprintf(`{"kind": "root", "children": [{"kind": "pointer", "axes": [0, 1], "sizes": [32, 32],
		"children": [{"kind": "dense", "axes": [0, 1], "sizes": [%d, %[1]d],
		"children": [{"kind": "place", "dtype": "f32"}, {"kind": "place", "dtype": "f32"}]}]}]}`, width))
	require.NoError(f.t, err)
	storage := f.kernel.AddTree(tree)
	buffer := func(id int) *ir.Buffer {
		return &ir.Buffer{Name: "x", Rank: 2, Components: []*ir.Component{storage.Field(id, nil)}}
	}
	return buffer(3), buffer(4), &ir.SNode{Storage: storage, Layout: tree.Nodes[1]}
}

func (f *fixture) eachActive(x *ir.Buffer, body func(i, j *ir.Instr)) {
	leaf := x.Components[0]
	f.ForEach(ir.Loop{Parallel: true}, &ir.SNode{Storage: leaf.Storage, Layout: leaf.Layout.Parent}, func(loop *ir.Instr) {
		body(loop.Body().Params[0], loop.Body().Params[1])
	})
}

func TestAStencilOverBlocksWalksOnceForEachBlock(t *testing.T) {
	for _, width := range []int{4, 16} {
		f := newFixture(t)
		x, y, _ := f.sparseFields(width)
		f.eachActive(x, func(i, j *ir.Instr) {
			f.Store(at(y, i, j), f.Op(ir.Add, f.Load(at(x, f.plus(i, -1), j)), f.Load(at(x, i, f.plus(j, 1)))))
		})
		lowered := f.lower()
		assert.Empty(t, find(lowered, ir.Claim), "the loop's own cell is active already")
		loops := find(lowered, ir.For)
		innermost, shapes := loops[len(loops)-1], analysis.InferShapes(lowered.Kernel.Body)
		assert.Equal(t, 8, innermost.Loop.Lanes)
		innermost.Body().Walk(func(in *ir.Instr) {
			if in.Access != nil {
				assert.Nil(t, in.Access.Gate)
				assert.Equal(t, analysis.Shape{Kind: analysis.Linear, Stride: 1}, shapes.Of(in.Args[0]))
			}
		})
	}
}

func TestABoxOfSumsClaimsOnlyItsCorners(t *testing.T) {
	f := newFixture(t)
	x, y, _ := f.sparseFields(8)
	position := f.field("position", 2, 1000)
	f.parallel(0, 1000, func(p *ir.Instr) {
		i, j := f.Cast(f.Load(at(position, p, i32(0))), p.Type), f.Cast(f.Load(at(position, p, i32(1))), p.Type)
		for k := range int64(9) {
			f.Atomic(ir.Add, at(x, f.plus(i, k/3), f.plus(j, k%3)), one)
			f.Atomic(ir.Add, at(y, f.plus(i, k/3), f.plus(j, k%3)), one)
		}
	})
	lowered := f.lower()
	assert.Len(t, find(lowered, ir.Claim), 4)
	assert.False(t, scheduleOf(lowered).Ordered, "activation imposes no order")
	assert.Equal(t, ir.Scattered, find(lowered, ir.Modify)[0].Sharing)
}

func TestTestingActivityWhileChangingItKeepsTheOrder(t *testing.T) {
	f := newFixture(t)
	x, _, blocks := f.sparseFields(8)
	f.parallel(1, 32, func(i *ir.Instr) {
		active := f.Sparse(ir.IsActive, blocks, []*ir.Instr{f.plus(i, -1), i32(0)})
		f.If(active, func() { f.Store(at(x, f.OpInt(ir.Mul, i, 8), i32(0)), one) }, nil)
	})
	schedule := scheduleOf(f.lower())
	assert.True(t, schedule.Ordered)
	assert.False(t, schedule.Vectorizable)
}
