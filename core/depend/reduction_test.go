package depend

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

func TestWhatALoopReduces(t *testing.T) {
	const load, store = "%old: i32 = load @x 0, 0; ", "; store @x 0, 0, %new"
	for body, want := range map[string]Reduction{
		"%a: i32 = atomic.add @x 0, 0, %i; %b: i32 = atomic.sub @x %i, 0, 1":                             {ir.Add, true},
		load + "%new: i32 = max %i, %old" + store:                                                        {ir.Max, false},
		load + "%new: i32 = sub %old, %i" + store:                                                        {ir.Add, false},
		load + "%sum: i32 = add %old, %i; %c: u1 = lt %i, $p; %new: i32 = select %c, %sum, %old" + store: {ir.Add, false},

		"%a: i32 = atomic.add @x 0, 0, %i; %b: i32 = atomic.max @x 0, 0, %i": {}, // two operations
		"%a: i32 = atomic.add @x 0, 0, %i; store @f %i, 0, 0, %a":            {}, // the old value is used
		"%a: i32 = atomic.add @x 0, 0, %i; %other: i32 = load @x $p, 0":      {}, // another place may be the same
		"store @x 0, 0, %i":                                                                                {},
		load + "%new: i32 = sub %i, %old" + store:                                                          {},
		load + "%new: i32 = add %old, %old" + store:                                                        {},
		load + "%twice: i32 = mul %old, 2; %new: i32 = add %twice, %i" + store:                             {},
		load + "%new: i32 = add %old, %i; store @f %i, 0, 0, %new" + store:                                 {}, // a prefix sum
		load + "%sum: i32 = add %old, %i; %c: u1 = lt %i, $p; %new: i32 = select %c, %sum, 0" + store:      {}, // it starts again
		load + "%c: u1 = lt %old, $p; %sum: i32 = add %old, %i; %new: i32 = select %c, %sum, %old" + store: {},
		// The second store drops what the first added, from a partial sum just as from the cell.
		load + "%first: i32 = add %old, %i; store @x 0, 0, %first; %new: i32 = add %old, 1" + store: {ir.Add, false},
	} {
		nest := analyse(t, "", "%loop = for [] 0, $n {(%i: i32)\n"+strings.ReplaceAll(body, ";", "\n")+"\n}")
		for _, class := range nest.Classes {
			if class.Accesses[0].Buffer().Name == "x" {
				assert.Equal(t, want, nest.Reduction(class), body)
			}
		}
	}
}

func TestOnlyFastMathRegroupsASumOfFloats(t *testing.T) {
	exact, fast := ir.NewKernel("k", ir.Options{}), ir.NewKernel("k", ir.Options{FastMath: true})
	assert.True(t, Regroupable(exact, ir.Add, types.I32))
	assert.True(t, Regroupable(exact, ir.Max, types.F32))
	assert.False(t, Regroupable(exact, ir.Add, types.F32))
	assert.True(t, Regroupable(fast, ir.Add, types.F32))
	assert.False(t, Regroupable(fast, ir.Add, types.F16))
}
