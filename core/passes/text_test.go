package passes

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/ir/irtest"
	"github.com/taichi-go/taichi_go/core/layout"
	"github.com/taichi-go/taichi_go/core/types"
)

// The disk cache knows a kernel by its text, so whatever the text lost could come back as another kernel's code.
func TestTheTextOfARandomKernelParsesBackToTheSameKernelAfterEachPass(t *testing.T) {
	stages := map[ir.Stage]bool{}
	for seed := range uint64(24) {
		k, shown := randomKernel(t, seed), ""
		chosen, err := choose(k)
		require.NoError(t, err)
		for _, p := range slices.Insert(chosen, 0, pass{name: "nothing", run: func(*ir.Kernel) {}}) {
			require.NoError(t, p.apply(k, avx2))
			if text := k.String(); text != shown {
				parsed := irtest.Parse(t, text)
				require.Equal(t, text, parsed.String(), "seed %d, after %s", seed, p.name)
				require.Empty(t, difference(k, parsed), "seed %d, after %s\n%s", seed, p.name, text)
				shown, stages[k.Stage] = text, true
			}
		}
	}
	assert.Len(t, stages, 4)
}

func TestTheComparisonOfKernelsFindsADifference(t *testing.T) {
	k, other := irtest.Parse(t, scale), irtest.Parse(t, scale)
	irtest.Find(other, ir.For)[0].Loop().Threads = 2
	assert.Equal(t, ".Body.Instrs.Aux.Threads", difference(k, other))
}

// difference returns the path to a field in which two kernels differ, or "". It is reflect.DeepEqual, but for taking
// an empty slice as nil.
func difference(x, y *ir.Kernel) string {
	seen := map[[2]uintptr]bool{}
	var compare func(x, y reflect.Value) (path string, same bool)
	compare = func(x, y reflect.Value) (string, bool) {
		switch {
		case !x.IsValid() || !y.IsValid() || x.Type() != y.Type():
			return "", x.IsValid() == y.IsValid() && !x.IsValid()
		case x.Kind() == reflect.Pointer:
			pair := [2]uintptr{x.Pointer(), y.Pointer()}
			if seen[pair] {
				return "", true
			}
			seen[pair] = true
			return compare(x.Elem(), y.Elem())
		case x.Kind() == reflect.Interface:
			return compare(x.Elem(), y.Elem())
		case x.Kind() == reflect.Struct:
			for k := range x.NumField() {
				if x.Type().Field(k).Name == "components" {
					continue // a storage's list of them all; those that the code uses are compared there
				}
				if path, same := compare(x.Field(k), y.Field(k)); !same {
					return "." + x.Type().Field(k).Name + path, false
				}
			}
			return "", true
		case x.Kind() == reflect.Slice:
			for k := range min(x.Len(), y.Len()) {
				if path, same := compare(x.Index(k), y.Index(k)); !same {
					return path, false
				}
			}
			return "", x.Len() == y.Len()
		case x.Kind() == reflect.Map:
			return "", fmt.Sprint(x) == fmt.Sprint(y)
		}
		return "", x.Equal(y)
	}
	path, _ := compare(reflect.ValueOf(x), reflect.ValueOf(y))
	return path
}

// generator makes kernels in the stage Source that have a little of everything, under awkward names.
type generator struct {
	ir.Builder
	random  *rand.Rand
	buffers []*ir.Buffer
	values  []*ir.Instr // those in scope
	vars    []*ir.Var
	loop    *ir.Instr
	callee  *ir.Function
}

const mixedTree = `{"kind": "root", "children": [
	{"kind": "dense", "axes": [0], "sizes": [64], "children": [{"kind": "place", "dtype": "f32"}, {"kind": "place", "dtype": "f32"}]},
	{"kind": "pointer", "axes": [0], "sizes": [8], "children": [
		{"kind": "bitmasked", "axes": [0], "sizes": [16], "children": [{"kind": "place", "dtype": "i32"}]}]}]}`

func randomKernel(t *testing.T, seed uint64) *ir.Kernel {
	g := &generator{random: rand.New(rand.NewPCG(seed, 0))}
	k := ir.NewKernel(g.name(), ir.Options{Debug: g.oneIn(5), CheckBounds: g.oneIn(5), FastMath: g.oneIn(2), Lanes: irtest.Pick(g.random, 0, 0, 4)})
	k.Site, k.Variant = g.site(), ir.Variant{Strided: g.oneIn(4), Overlap: g.oneIn(4)}
	tree, err := layout.Parse(mixedTree)
	require.NoError(t, err)
	array, storage := k.AddArray(g.name(), g.kind(), 1+g.random.IntN(2), []int{2}, g.oneIn(3)), k.AddTree(tree)
	array.Clamp = g.oneIn(3)
	if g.oneIn(3) {
		k.Variant.Extents = map[int]int{k.Params[0].Array.ExtentSlot(array.Rank - 1): 3}
	}
	g.buffers = []*ir.Buffer{
		array,
		{Name: g.name(), Rank: 1, Components: []*ir.Component{storage.Field(2, []int{-5}), storage.Field(3, []int{-5})}},
		{Name: g.name(), Rank: 1, Components: []*ir.Component{storage.Field(6, nil)}},
	}
	f := &ir.Function{Name: g.name(), Body: new(ir.Block), Results: []types.Type{types.I32}}
	k.Functions, g.Block, g.callee = append(k.Functions, f), f.Body, f
	counter := ir.Place{Var: &ir.Var{Name: g.name(), Type: types.I32, Len: 1, Ref: f.Body.AddInput(types.U64)}}
	g.If(g.Cast(g.Atomic(ir.Sub, counter, ir.I32(1)), types.U1), func() { g.Return(g.Call(f, counter.Var.Ref)...) }, nil)

	g.Block, g.values = k.Body, []*ir.Instr{k.AddScalar(g.name(), g.kind()).Value(), k.AddScalar(g.name(), types.I32).Value()}
	for range 2 {
		g.For(ir.Loop{Parallel: !g.oneIn(4), Threads: g.random.IntN(3)}, []*ir.Instr{ir.I32(0), g.value(types.I32)}, g.iterate(2))
	}
	g.ForEach(ir.Loop{Parallel: true}, &ir.SNode{Storage: storage, Layout: tree.Nodes[5]}, g.iterate(0))
	g.Return(g.value(k.AddResult(g.kind()).Type))
	return k
}

func (g *generator) oneIn(n int) bool { return g.random.IntN(n) == 0 }

func (g *generator) name() string {
	return irtest.Pick(g.random, "x", "x", "", "stream", "x'2", "a.b", "é", "two words", `"[{,:=`, "//", "%1", "\n", "\xff", "+", "grad", "body")
}

func (g *generator) kind() types.Type {
	return irtest.Pick(g.random, types.I32, types.F32, types.F32, types.F64, types.F16, types.U8, types.I64, types.U64)
}

func (g *generator) site() *ir.Site {
	if g.oneIn(3) {
		return nil
	}
	return &ir.Site{File: g.name(), Function: g.name(), Line: g.random.IntN(3), EndCol: g.random.IntN(2), Caller: irtest.Pick(g.random, nil, g.Site)}
}

func (g *generator) value(t types.Type) *ir.Instr {
	switch {
	case !g.oneIn(4):
		return g.Cast(irtest.Pick(g.random, g.values...), t)
	case t.IsFloat():
		return ir.Float(t, irtest.Pick(g.random, 0.1, 1e21, 5e-324, 1e-40, 3, math.Copysign(0, -1), math.Inf(-1), math.NaN()))
	}
	return ir.Int(t, irtest.Pick[int64](g.random, 0, 1, 3, -1, math.MinInt64, math.MaxInt64))
}

func (g *generator) place() ir.Place {
	if len(g.vars) > 0 && g.oneIn(3) {
		v := irtest.Pick(g.random, g.vars...)
		return ir.Place{Var: v, Index: []*ir.Instr{g.value(types.I32)}[:min(1, v.Len-1)]}
	}
	p := ir.Place{Buffer: irtest.Pick(g.random, g.buffers...)}
	for range p.Buffer.Rank {
		p.Index = append(p.Index, irtest.Pick(g.random, g.loop.Body().Params[0], g.value(types.I32)))
	}
	p.Index = append(p.Index, irtest.Pick(g.random, ir.I32(0), ir.I32(0), g.value(types.I32)))
	return p
}

func (g *generator) iterate(depth int) func(*ir.Instr) {
	return func(loop *ir.Instr) {
		defer func(outer *ir.Instr, values []*ir.Instr) { g.loop, g.values = outer, values }(g.loop, g.values)
		g.loop, g.values = loop, slices.Concat(g.values, loop.Body().Params)
		g.statements(depth)
	}
}

func (g *generator) statements(depth int) {
	defer func(values []*ir.Instr, vars []*ir.Var) { g.values, g.vars = values, vars }(g.values, g.vars)
	keep := func(values ...*ir.Instr) { g.values = slices.Concat(g.values, values) }
	for range 1 + g.random.IntN(5) {
		g.Site, g.Flags = g.site(), irtest.Pick(g.random, 0, 0, ir.Precise, ir.NoActivate|ir.NoGradient)
		switch t := g.kind(); g.random.IntN(9 + 3*min(depth, 1)) {
		case 0:
			keep(g.Op(irtest.Pick(g.random, ir.Add, ir.Mul, ir.Mod, ir.Max), g.value(t), g.value(t)))
		case 1:
			keep(g.Load(g.place()))
		case 2, 3:
			g.Store(g.place(), g.value(t))
		case 4, 5:
			keep(g.Atomic(irtest.Pick(g.random, ir.Add, ir.Min), g.place(), g.value(t)))
		case 6:
			g.vars = append(slices.Clip(g.vars), g.Declare(g.name(), t, irtest.Pick(g.random, 1, 3)))
		case 7:
			g.Print([]ir.Part{{Text: g.name()}, {Type: t, Format: irtest.Pick(g.random, "", "%5d")}}, g.value(t))
		case 8:
			keep(g.Call(g.callee, g.Address(g.Local(g.name(), g.Random(types.I32))))...)
		case 9:
			g.If(g.value(types.U1), func() { g.Continue(g.loop) }, irtest.Pick(g.random, nil, func() { g.statements(depth - 1) }))
		case 10:
			g.While(func(loop *ir.Instr) {
				g.statements(depth - 1)
				g.If(g.value(types.U1), nil, func() { g.Break(loop) })
			})
		default:
			g.For(ir.Loop{Vectorize: ir.Choice(g.random.IntN(3))}, []*ir.Instr{ir.I32(0), g.value(types.I32)}, g.iterate(depth-1))
		}
	}
}
