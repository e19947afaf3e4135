package codegen

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	ll "github.com/llir/llvm/ir"
	"github.com/llir/llvm/ir/enum"
	lltypes "github.com/llir/llvm/ir/types"
	"github.com/llir/llvm/ir/value"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// lanes is a value in every lane. v is a vector if it is Varying, and otherwise the scalar of the first lane.
//
// An f16 is held as its bits, and Void stands for an address. A varying u1 is a vector of i32, all ones or zero:
// LLVM would pack and unpack a vector of i1 at the edge of every block.
type lanes struct {
	v value.Value
	t types.Type
	ir.Shape
}

func uniform(t types.Type, v value.Value) lanes { return lanes{v: v, t: t} }

func varying(t types.Type, v value.Value) lanes {
	return lanes{v, t, ir.Shape{Kind: ir.Varying}}
}

func (x lanes) isVector() bool { return x.Kind == ir.Varying }

// with returns another value of the same type and shape.
func (x lanes) with(v value.Value) lanes {
	x.v = v
	return x
}

var integerTypes = map[int]lltypes.Type{1: lltypes.I1, 8: lltypes.I8, 16: lltypes.I16, 32: lltypes.I32, 64: lltypes.I64}

func scalarType(t types.Type) lltypes.Type {
	switch t {
	case types.Void:
		return pointer
	case types.F32:
		return lltypes.Float
	case types.F64:
		return lltypes.Double
	}
	return integerTypes[t.Bits()]
}

// storedAs is the type in which a value lies in memory.
func storedAs(t types.Type) types.Type {
	if t == types.U1 {
		return types.U8
	}
	return t
}

func vectorOf(count int, element lltypes.Type) lltypes.Type {
	return lltypes.NewVector(uint64(count), element)
}

func (f *function) vectorType(t types.Type) lltypes.Type {
	if t == types.U1 {
		t = types.I32
	}
	return vectorOf(f.width, scalarType(t))
}

// like returns a vector of the element type if the model is a vector, and otherwise the element type.
func like(model value.Value, element lltypes.Type) lltypes.Type {
	if vector, ok := model.Type().(*lltypes.VectorType); ok {
		return lltypes.NewVector(vector.Len, element)
	}
	return element
}

// literal is a constant as LLVM writes it. llir's own constants truncate floats, and are slow to print.
type literal struct {
	t    lltypes.Type
	text string
}

func (l literal) Type() lltypes.Type { return l.t }
func (l literal) Ident() string      { return l.text }
func (l literal) String() string     { return l.t.String() + " " + l.text }

func int32Value(v int64) value.Value { return integerOf(lltypes.I32, v) }
func int64Value(v int64) value.Value { return integerOf(lltypes.I64, v) }

func zeroOf(t lltypes.Type) value.Value { return literal{t, "zeroinitializer"} }

// integerOf returns an integer constant, in every element if the type is a vector.
func integerOf(t lltypes.Type, v int64) value.Value {
	if vector, ok := t.(*lltypes.VectorType); ok {
		element := integerOf(vector.ElemType, v)
		return vectorLiteral(int(vector.Len), func(int) value.Value { return element })
	}
	spare := 64 - t.(*lltypes.IntType).BitSize
	return literal{t, strconv.FormatInt(v<<spare>>spare, 10)}
}

func vectorLiteral(count int, element func(int) value.Value) value.Value {
	texts := make([]string, count)
	for k := range texts {
		texts[k] = element(k).String()
	}
	return literal{vectorOf(count, element(0).Type()), "<" + strings.Join(texts, ", ") + ">"}
}

func constantOf(in *ir.Instr) lanes {
	t := scalarType(in.Type)
	if in.Type != types.F32 && in.Type != types.F64 {
		return uniform(in.Type, integerOf(t, int64(in.RawBits())))
	}
	bits := in.Bits
	if number, _ := in.FloatValue(); in.Type == types.F32 && math.IsNaN(number) {
		bits &^= 1<<29 - 1 // a payload that a float cannot hold is a syntax error
	}
	return uniform(in.Type, literal{t, fmt.Sprintf("0x%016X", bits)})
}

func integer(t types.Type, v int64) lanes { return constantOf(ir.Int(t, v)) }

func (f *function) get(in *ir.Instr) lanes {
	switch in.Op {
	case ir.Const:
		return constantOf(in)
	case ir.Slot:
		return uniform(in.Type, f.slot(in.Type, int(in.Bits)))
	}
	if x, known := f.values[in]; known {
		return x
	}
	if p, known := f.depot.values[in]; known {
		return f.fetch(p)
	}
	panic(fmt.Sprintf("%s is used before its code is generated", in.Op))
}

func (f *function) getAll(values []*ir.Instr) []lanes {
	all := make([]lanes, len(values))
	for k, in := range values {
		all[k] = f.get(in)
	}
	return all
}

type derivedKey struct {
	source value.Value
	form   string
	stride int64
}

func (f *function) derive(key derivedKey, build func() value.Value) value.Value {
	if f.derived[key] == nil {
		made := build()
		f.derived[key], f.derivedKeys = made, append(f.derivedKeys, key)
	}
	return f.derived[key]
}

// shuffle picks elements from a, or from a followed by b.
func (f *function) shuffle(a, b value.Value, count int, pick func(int) int) value.Value {
	if b == nil {
		b = literal{a.Type(), "undef"}
	}
	return f.block.NewShuffleVector(a, b, vectorLiteral(count, func(k int) value.Value { return int32Value(int64(pick(k))) }))
}

func (f *function) steps(t lltypes.Type, stride int64) value.Value {
	return vectorLiteral(f.width, func(lane int) value.Value { return integerOf(t, int64(lane)*stride) })
}

// spread returns a value as a vector.
func (f *function) spread(x lanes) lanes {
	if x.isVector() {
		return x
	}
	return varying(x.t, f.derive(derivedKey{x.v, "vector", x.Stride}, func() value.Value {
		scalar := x.v
		if constant, ok := scalar.(literal); ok && x.t == types.U1 {
			scalar = literal{lltypes.I32, constant.text}
		} else if x.t == types.U1 {
			scalar = f.block.NewSExt(scalar, lltypes.I32)
		}
		var vector value.Value
		if _, constant := scalar.(literal); constant {
			vector = vectorLiteral(f.width, func(int) value.Value { return scalar })
		} else {
			first := f.block.NewInsertElement(literal{f.vectorType(x.t), "undef"}, scalar, int32Value(0))
			vector = f.block.NewShuffleVector(first, literal{first.Type(), "undef"}, zeroOf(vectorOf(f.width, lltypes.I32)))
		}
		if x.Kind == ir.Linear {
			return f.block.NewAdd(vector, f.steps(scalar.Type(), x.Stride))
		}
		return vector
	}))
}

// align spreads all the values unless they are all uniform.
func (f *function) align(values ...lanes) []lanes {
	aligned := append([]lanes(nil), values...)
	for _, x := range values {
		if x.Kind != ir.Uniform {
			for k := range aligned {
				aligned[k] = f.spread(aligned[k])
			}
			break
		}
	}
	return aligned
}

// lane returns one lane of a value.
func (f *function) lane(x lanes, number value.Value) lanes {
	if x.Kind == ir.Uniform {
		return x
	}
	var element value.Value = f.block.NewExtractElement(f.spread(x).v, number)
	if x.t == types.U1 {
		element = f.block.NewICmp(enum.IPredNE, element, int32Value(0))
	}
	return uniform(x.t, element)
}

// truth converts a u1 to LLVM's own i1 or vector of i1.
func (f *function) truth(x lanes) value.Value {
	if !x.isVector() {
		return x.v
	}
	return f.block.NewICmp(enum.IPredSLT, x.v, zeroOf(x.v.Type()))
}

// fromTruth is the inverse of truth.
func (f *function) fromTruth(v value.Value) lanes {
	if lltypes.IsVector(v.Type()) {
		return varying(types.U1, f.block.NewSExt(v, f.vectorType(types.U1)))
	}
	return uniform(types.U1, v)
}

// bitsOf packs a varying u1 into an integer with a bit for each lane.
func (f *function) bitsOf(x lanes) value.Value {
	return f.block.NewBitCast(f.truth(x), lltypes.NewInt(uint64(f.width)))
}

func (f *function) any(x lanes) value.Value {
	if !x.isVector() {
		return x.v
	}
	bits := f.bitsOf(x)
	return f.block.NewICmp(enum.IPredNE, bits, zeroOf(bits.Type()))
}

func (f *function) all(x lanes) value.Value {
	if !x.isVector() {
		return x.v
	}
	bits := f.bitsOf(x)
	return f.block.NewICmp(enum.IPredEQ, bits, integerOf(bits.Type(), -1))
}

// eachLane runs build for each lane that is on, in ascending order. It is a loop, so build is emitted once.
func (f *function) eachLane(on lanes, build func(lane value.Value)) {
	remaining, head, done := f.alloca(lltypes.I64), f.newBlock(), f.newBlock()
	bits := f.bitsOf(f.spread(on))
	if f.width < 64 {
		bits = f.block.NewZExt(bits, lltypes.I64)
	}
	f.store(bits, remaining)
	f.continueIf(f.block.NewICmp(enum.IPredNE, bits, int64Value(0)), done, true)
	f.enter(head)
	f.scope(func() {
		left := f.load(lltypes.I64, remaining)
		build(f.intrinsic("cttz", left, integerOf(lltypes.I1, 1)))
		rest := f.block.NewAnd(left, f.block.NewSub(left, int64Value(1)))
		f.store(rest, remaining)
		f.block.NewCondBr(f.isZero(rest), done, head)
	})
	f.block = done
}

// spill puts a value where a lane that is known only at run time can pick it up.
func (f *function) spill(x lanes) func(lane value.Value) lanes {
	if x.Kind == ir.Uniform {
		return func(value.Value) lanes { return x }
	}
	memory, stored := f.toMemory(x), storedAs(x.t)
	return func(lane value.Value) lanes {
		element := f.load(scalarType(stored), f.element(memory, lane, int64(stored.Size())))
		return f.cast(uniform(stored, element), x.t)
	}
}

// toMemory returns the address of an array with each lane of a value.
func (f *function) toMemory(x lanes) value.Value {
	stored := f.spread(f.cast(x, storedAs(x.t)))
	memory := f.scratch(int64(f.width * stored.t.Size()))
	f.store(stored.v, memory)
	return memory
}

// element returns base + index*size for an i32 or i64 index.
func (f *function) element(base, index value.Value, size int64) value.Value {
	in := &ll.InstGetElementPtr{
		ElemType: lltypes.NewArray(uint64(size), lltypes.I8), Src: base, Indices: []value.Value{index}, Typ: pointer,
	}
	f.block.Insts = append(f.block.Insts, in)
	return in
}
