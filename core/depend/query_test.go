package depend

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taichi-go/taichi_go/core/index"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/ir/irtest"
	"github.com/taichi-go/taichi_go/core/layout"
	"github.com/taichi-go/taichi_go/core/types"
)

const rowLength = 4

// randomNest is a loop over one or two axes that stores to a field of two axes and loads from it, perhaps under
// conditions and in inner loops. Its subscripts use the indices and two arguments.
type randomNest struct {
	ir.Builder
	random     *rand.Rand
	kernel     *ir.Kernel
	field      *ir.Buffer
	loop       *ir.Instr
	n, p       *ir.Instr
	invariants []*ir.Instr
	indices    []*ir.Instr
}

func newRandomNest(t *testing.T, seed uint64) *randomNest {
	k, random := ir.NewKernel("random", ir.Options{}), rand.New(rand.NewPCG(seed, 0))
	tree, err := layout.Parse(fmt.Sprintf(`{"kind": "root", "children": [{"kind": "dense", "axes": [0, 1], "sizes": [4, %d],
		"children": [{"kind": "place", "dtype": "i32"}]}]}`, rowLength))
	require.NoError(t, err)
	r := &randomNest{Builder: ir.Builder{Block: k.Body}, random: random, kernel: k}
	r.n, r.p = k.AddScalar("n", types.I32).Value(), k.AddScalar("p", types.I32).Value()
	r.field = &ir.Buffer{Name: "x", Rank: 2, Components: []*ir.Component{k.AddTree(tree).Field(2, nil)}}
	r.invariants = []*ir.Instr{
		r.n, r.p, r.Op(ir.Sub, ir.I32(1), r.p), r.OpInt(ir.Xor, r.p, 1), r.OpInt(ir.Mod, r.p, 3), r.OpInt(ir.Mod, r.OpInt(ir.Add, r.p, 1), 3),
	}
	var bounds []*ir.Instr
	for range 1 + random.IntN(2) {
		bounds = append(bounds, irtest.Pick(random, ir.I32(0), ir.I32(1), ir.I32(-2), r.p), irtest.Pick(random, ir.I32(3), ir.I32(4), r.n))
	}
	r.For(ir.Loop{Parallel: random.IntN(3) > 0}, bounds, func(loop *ir.Instr) {
		r.loop, r.indices = loop, slices.Clone(loop.Body().Params)
		r.perhapsNested(func() {
			// Programs mostly touch neighbours of one cell, and only those are hard to tell apart.
			centre := []*ir.Instr{r.subscript(2), r.subscript(2)}
			r.perhapsNested(func() { r.Store(r.near(centre), r.indices[0]) })
			for range 1 + random.IntN(3)*random.IntN(3) {
				r.perhapsNested(func() { r.Load(r.near(centre)) })
			}
		})
	})
	require.NoError(t, k.Verify())
	return r
}

func (r *randomNest) small() int64 { return r.random.Int64N(5) - 2 }

func (r *randomNest) subscript(depth int) *ir.Instr {
	pick := func(ops ...ir.Op) ir.Op { return irtest.Pick(r.random, ops...) }
	if depth == 0 || r.random.IntN(3) == 0 {
		if r.random.IntN(5) == 0 {
			return irtest.Pick(r.random, r.invariants...)
		}
		return irtest.Pick(r.random, r.indices...)
	}
	x := r.subscript(depth - 1)
	switch r.random.IntN(9) {
	case 0:
		return r.OpInt(pick(ir.Add, ir.Mul), x, r.small())
	case 1:
		return r.OpInt(pick(ir.FloorDiv, ir.Mod, ir.Div, ir.Rem), x, irtest.Pick[int64](r.random, 2, 2, 3, -2))
	case 2:
		return r.OpInt(pick(ir.Shl, ir.Shr, ir.And, ir.Xor), x, 1)
	case 3:
		return r.Op(pick(ir.FloorDiv, ir.Mod, ir.Div, ir.Rem), x, r.n)
	case 4:
		return r.Op(pick(ir.Min, ir.Max, ir.Xor, ir.Mul), x, r.subscript(0))
	case 5:
		return r.Op(ir.Select, r.condition(), x, r.subscript(0))
	case 6:
		return r.Op(ir.Add, r.Op(ir.Mul, x, irtest.Pick(r.random, r.n, ir.I32(3), ir.I32(4))), r.subscript(0))
	}
	return r.Op(pick(ir.Add, ir.Sub), x, r.subscript(depth-1))
}

func (r *randomNest) condition() *ir.Instr {
	left := r.subscript(1)
	if r.random.IntN(2) == 0 {
		left = r.OpInt(ir.Mod, r.Op(irtest.Pick(r.random, ir.Add, ir.Xor), r.indices[0], r.subscript(0)), 2)
	}
	return r.Op(irtest.Pick(r.random, ir.Eq, ir.Ne, ir.Lt, ir.Le), left, irtest.Pick(r.random, r.p, ir.I32(1), r.subscript(0)))
}

func (r *randomNest) near(centre []*ir.Instr) ir.Place {
	subscripts := append(slices.Clone(centre), ir.I32(0))
	switch axis := r.random.IntN(2); r.random.IntN(6) {
	case 0:
		subscripts[axis] = r.subscript(2)
	case 1:
		subscripts[axis] = irtest.Pick(r.random, r.invariants...)
	case 2, 3:
		subscripts[axis] = r.OpInt(ir.Add, centre[axis], r.small())
	}
	return ir.Place{Buffer: r.field, Index: subscripts}
}

func (r *randomNest) perhapsNested(build func()) {
	switch r.random.IntN(10) {
	case 0:
		r.If(r.condition(), build, nil)
	case 1:
		r.If(r.condition(), nil, build)
	case 2:
		r.If(r.condition(), func() { r.Continue(r.loop) }, nil)
		build()
	case 3:
		r.For(ir.Loop{}, []*ir.Instr{ir.I32(0), r.OpInt(ir.Min, irtest.Pick(r.random, ir.I32(2), r.n, r.indices[0]), 3)}, func(inner *ir.Instr) {
			r.indices = append(r.indices, inner.Body().Params[0])
			build()
			r.indices = r.indices[:len(r.indices)-1]
		})
	default:
		build()
	}
}

// visit is one execution of an access.
type visit struct {
	access    *ir.Instr
	iteration [2]int64
}

// enumerate runs the loop, and returns the visits to each cell. In a serial loop an index may spill into another row.
func (r *randomNest) enumerate(values irtest.Values) map[[2]int64][]visit {
	visits, indices := map[[2]int64][]visit{}, r.loop.Body().Params
	var run func(b *ir.Block) (goesOn bool)
	var count func(loop *ir.Instr, axis int) (goesOn bool)
	count = func(loop *ir.Instr, axis int) bool {
		if axis == len(loop.Body().Params) {
			return run(loop.Body()) || loop == r.loop
		}
		for i := values.Of(loop.Args[2*axis]); i < values.Of(loop.Args[2*axis+1]); i++ {
			if values[loop.Body().Params[axis]] = i; !count(loop, axis+1) {
				return false
			}
		}
		return true
	}
	run = func(b *ir.Block) bool {
		for _, in := range b.Instrs {
			switch {
			case in.Op == ir.Continue, in.Op == ir.For && !count(in, 0), in.Op == ir.If && !run(in.Blocks[1-values.Of(in.Args[0])]):
				return false
			case in.Buffer() != nil:
				cell := [2]int64{values.Of(in.Args[0]), values.Of(in.Args[1])}
				if !r.loop.IsParallel() {
					cell = [2]int64{0, cell[0]*rowLength + cell[1]}
				}
				visits[cell] = append(visits[cell], visit{in, [2]int64{values[indices[0]], values[indices[len(indices)-1]]}})
			}
		}
		return true
	}
	run(r.kernel.Body)
	return visits
}

func pass(tests []index.Relation, values irtest.Values) bool {
	b := ir.Builder{Block: new(ir.Block)}
	return !slices.ContainsFunc(tests, func(test index.Relation) bool { return values.Of(b.Op(test.Op, test.X, test.Y)) == 0 })
}

// allows reports whether an answer lets two visits meet.
func allows(answer Answer, first, second visit, values irtest.Values) bool {
	if answer.Kind == Never || answer.Kind == Conditional && first.iteration != second.iteration && pass(answer.Unless, values) {
		return false
	}
	for axis, direction := range answer.Directions {
		if gap := second.iteration[axis] - first.iteration[axis]; gap > 0 && direction&Earlier == 0 || gap < 0 && direction&Later == 0 {
			return false
		}
	}
	return true
}

func TestTheQueryAgreesWithEnumerationOnRandomNests(t *testing.T) {
	kinds, independent, proved := map[Kind]int{}, 0, 0
	for seed := range uint64(400) {
		r := newRandomNest(t, seed)
		nest := Analyse(r.kernel, r.loop, index.NewFacts())
		class, answers := nest.Classes[0], map[*ir.Instr]Answer{}
		verdict, cure, store := nest.Judge(class), nest.Cure(class), class.Accesses[0]
		for _, other := range class.Accesses {
			answers[other.Instr] = nest.Query(store, other)
			kinds[answers[other.Instr].Kind]++
		}
		carried := false
		for _, arguments := range [][2]int64{{4, 0}, {3, 1}, {5, 2}, {1, -1}, {2, -3}, {-2, 0}, {2, 1}} {
			values := irtest.Values{r.n: arguments[0], r.p: arguments[1]}
			for _, visits := range r.enumerate(values) {
				for _, first := range visits {
					for _, second := range visits {
						if first.access != store.Instr {
							break
						}
						apart := verdict == Private || cure != nil && pass(cure, values)
						if !allows(answers[second.access], first, second, values) || apart && first.iteration != second.iteration {
							t.Fatalf("seed %d: iterations %v and %v meet for n, p = %v, but the answer is %+v and the verdict %d\n%s",
								seed, first.iteration, second.iteration, arguments, answers[second.access], verdict, r.kernel)
						}
						carried = carried || first.iteration != second.iteration
					}
				}
			}
		}
		if !carried {
			independent++
		}
		if verdict == Private {
			proved++
		}
	}
	for _, kind := range []Kind{Never, Directed, Conditional} {
		assert.Greater(t, kinds[kind], 5, "answers of kind %d", kind)
	}
	// Some of the others meet for arguments that were not tried.
	assert.Greater(t, float64(proved), 0.6*float64(independent))
}

// analyse takes the first loop of a kernel that has the arguments n and p, and the arrays x of one axis and f of two.
func analyse(t *testing.T, variant, body string) *Nest {
	k := irtest.Parse(t, fmt.Sprintf(`
		kernel k loops []
		variant [%s]
		scalar n i32
		scalar p i32
		array x i32 1 ()
		array f i32 2 ()
		body {
			%s
		}`, variant, body))
	return Analyse(k, irtest.Find(k, ir.For)[0], index.NewFacts())
}

func TestDirectionsAreGivenForEachAxis(t *testing.T) {
	nest := analyse(t, "", `
		%loop = for [parallel] 1, $n, 1, $n {(%i: i32, %j: i32)
			%up: i32 = sub %i, 1
			%right: i32 = add %j, 1
			store @f %i, %j, 0, 1
			%above: i32 = load @f %up, %j, 0
			%diagonal: i32 = load @f %up, %right, 0
			%border: i32 = load @f 0, %j, 0
		}`)
	accesses := nest.Classes[0].Accesses
	assert.Equal(t, []Direction{0, 0}, nest.Query(accesses[0], accesses[0]).Directions)
	assert.Equal(t, []Direction{Earlier, 0}, nest.Query(accesses[0], accesses[1]).Directions)
	assert.Equal(t, []Direction{Earlier, Later}, nest.Query(accesses[0], accesses[2]).Directions)
	assert.Equal(t, Never, nest.Query(accesses[0], accesses[3]).Kind)
}

func TestVerdicts(t *testing.T) {
	for name, c := range map[string]struct {
		want          Verdict
		variant, body string
	}{
		"own cell":           {Private, "", "store @x %i, 0, %i"},
		"odd from even":      {Private, "", "%even: i32 = mul %i, 2\n%odd: i32 = add %even, -1\n%v: i32 = load @x %even, 0\nstore @x %odd, 0, %v"},
		"histogram":          {Commutative, "", "%bin: i32 = mod %i, 7\n%old: i32 = atomic.add @x %bin, 0, %i"},
		"one constant":       {Commutative, "", "%bin: i32 = mod %i, 7\nstore @x %bin, 0, 1"},
		"last writer":        {LastWins, "", "%bin: i32 = mod %i, 7\nstore @x %bin, 0, %i"},
		"ticket":             {Conflict, "", "%ticket: i32 = atomic.add @x 0, 0, 1\nstore @f %i, 0, 0, %ticket"},
		"overlapping arrays": {Conflict, "overlap", "%v: i32 = load @f %i, 0, 0\nstore @x %i, 0, %v"},
		// Iterations 0 and 4 meet, because the product wraps.
		"wrapping hash": {Conflict, "", "%hash: i32 = mul %i, 1073741824\n%v: i32 = load @x %hash, 0\nstore @x %hash, 0, %v"},
	} {
		nest := analyse(t, c.variant, "%loop = for [parallel] 0, $n {(%i: i32)\n"+c.body+"\n}")
		assert.Equal(t, c.want, nest.Judge(nest.Classes[0]), name)
	}
}

func TestSubscriptsAreApartOnlyIfNoArgumentsJoinThem(t *testing.T) {
	b, p := ir.Builder{Block: new(ir.Block)}, ir.SlotValue(types.I32, 1)
	apart := func(x, y *ir.Instr) bool { return Apart([]*ir.Instr{x}, []*ir.Instr{y}) }
	assert.True(t, apart(p, b.OpInt(ir.Add, p, 1)))
	assert.True(t, apart(p, b.Op(ir.Sub, ir.I32(1), p)))
	assert.False(t, apart(p, b.Op(ir.Sub, ir.I32(2), p)))
}
