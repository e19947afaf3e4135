package codegen

import (
	lltypes "github.com/llir/llvm/ir/types"
	"github.com/llir/llvm/ir/value"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// Under fast math, a vector of f32 is divided by a length through the CPU's estimate of 1/sqrt and one step of
// Newton's method, good to about 2 ULP. That spares the divider, which bounds loops such as an n-body's.

// estimators gives the instruction for each number of lanes. Other CPUs divide.
var estimators = map[int]string{4: "llvm.x86.sse.rsqrt.ps", 8: "llvm.x86.avx.rsqrt.ps.256"}

func (f *function) dividesByRoot(in *ir.Instr) bool {
	return in.Op == ir.Div && in.Type == types.F32 && f.machine.vectorBytes == 32 && f.width >= 4 &&
		f.isPowerOfRoot(in.Args[1], 3) && f.get(in.Args[1]).isVector()
}

func (f *function) isPowerOfRoot(v *ir.Instr, depth int) bool {
	return f.has(v.Args...) && (v.Op == ir.Sqrt ||
		v.Op == ir.Mul && depth > 0 && f.isPowerOfRoot(v.Args[0], depth-1) && f.isPowerOfRoot(v.Args[1], depth-1))
}

func (f *function) reciprocalOfRoot(v *ir.Instr) lanes {
	x := f.get(v)
	if !x.isVector() {
		return f.floatOp(ir.Div, true, integer(x.t, 1), x)
	}
	return x.with(f.derive(derivedKey{source: x.v, form: "reciprocal"}, func() value.Value {
		if v.Op == ir.Mul {
			return f.floatOp(ir.Mul, true, f.reciprocalOfRoot(v.Args[0]), f.reciprocalOfRoot(v.Args[1])).v
		}
		square := f.get(v.Args[0])
		estimate := square.with(f.estimateRoot(square.v))
		one := integer(x.t, 1)
		// At zero and infinity the estimate is exact and the error is a NaN, which the minimum replaces.
		excess := f.floatOp(ir.Min, true, f.floatOp(ir.Fma, true, f.floatOp(ir.Mul, true, square, estimate), estimate, integer(x.t, -1)), one)
		step := f.floatOp(ir.Fma, true, excess, constantOf(ir.Float(x.t, -0.5)), one)
		return f.floatOp(ir.Mul, false, estimate, step).v
	}))
}

func (f *function) estimateRoot(vector value.Value) value.Value {
	count := lengthOf(vector)
	if name := estimators[count]; name != "" {
		return f.callNamed(name, vectorOf(count, lltypes.Float), vector)
	}
	half := func(from int) value.Value {
		return f.estimateRoot(f.shuffle(vector, nil, count/2, func(k int) int { return from + k }))
	}
	return f.concatenate([]value.Value{half(0), half(count / 2)})
}
