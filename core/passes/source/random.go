package source

import (
	"slices"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// stream is a counter-based generator: each draw is a hash of a counter and a key. The serial code has one, from
// the launch's key, and each iteration of a parallel loop has its own, from its indices and two serial draws.
// So neither threads nor lanes can change what is drawn.
type stream struct {
	counter ir.Place
	key     *ir.Instr
}

// goldenRatio is 2^32 divided by the golden ratio: an odd step that spreads counters evenly.
const goldenRatio = 0x9E3779B9

// LowerRandom replaces each Random by arithmetic, which imposes no order on a loop. It needs to know which loops are
// parallel, and their indices as the user wrote them.
func LowerRandom(k *ir.Kernel) {
	if !slices.ContainsFunc(k.Bodies(), func(body *ir.Block) bool { return body.Holds(ir.Random) }) {
		return
	}
	drawFrom(k.Body, func(b *ir.Builder) stream {
		launch := ir.SlotValue(types.U64, k.StreamSlot)
		return stream{b.Local("draws", b.Cast(launch, types.U32)), b.Cast(b.OpInt(ir.Shr, launch, 32), types.U32)}
	})
	for _, f := range k.Functions {
		drawFrom(f.Body, func(*ir.Builder) stream {
			counter := &ir.Var{Name: "draws", Type: types.U32, Len: 1, Ref: f.Body.AddInput(types.U64)}
			return stream{ir.Place{Var: counter}, f.Body.AddInput(types.U32)}
		})
	}
}

// drawFrom lowers the draws in a body, at whose start it opens a stream.
func drawFrom(body *ir.Block, open func(*ir.Builder) stream) {
	var current stream
	rewriteWith := func(r *ir.Rewriter, block *ir.Block, open func(*ir.Builder) stream) {
		outer, instrs := current, block.Instrs
		block.Instrs = nil
		r.Within(block, func() {
			current = open(&r.Builder)
			r.Inline(instrs)
		})
		current = outer
	}
	rewriteWith(ir.NewRewriter(func(r *ir.Rewriter, in *ir.Instr) *ir.Instr {
		b := &r.Builder
		switch {
		case in.Op == ir.Random:
			return current.draw(b, in.Type)
		case in.Op == ir.Call:
			in.Args = append(in.Args, b.Address(current.counter), current.key)
		case in.IsParallel() && in.Body().Holds(ir.Random, ir.Call):
			counter, key := current.word(b), current.word(b)
			rewriteWith(r, b.Emit(in).Body(), func(b *ir.Builder) stream {
				for _, index := range in.Body().Params {
					counter = scramble(b, b.Op(ir.Add, counter, b.Cast(index, types.U32)))
					key = b.OpInt(ir.Mul, b.Op(ir.Xor, key, counter), goldenRatio)
				}
				return stream{b.Local("draws", counter), key}
			})
			return nil
		}
		return r.Keep(in)
	}), body, open)
}

// scramble is Chris Wellons's lowbias32, a bijection of 32 bits.
func scramble(b *ir.Builder, x *ir.Instr) *ir.Instr {
	shift := func(x *ir.Instr, count int64) *ir.Instr { return b.Op(ir.Xor, x, b.OpInt(ir.Shr, x, count)) }
	x = b.OpInt(ir.Mul, shift(x, 16), 0x7feb352d)
	x = b.OpInt(ir.Mul, shift(x, 15), 0x846ca68b)
	return shift(x, 16)
}

func (s stream) word(b *ir.Builder) *ir.Instr {
	counter := b.OpInt(ir.Add, b.Load(s.counter), goldenRatio)
	b.Store(s.counter, counter)
	return scramble(b, b.Op(ir.Add, scramble(b, counter), s.key))
}

var significandBits = map[types.Type]int64{types.F16: 11, types.F32: 24, types.F64: 53}

func (s stream) draw(b *ir.Builder, t types.Type) *ir.Instr {
	bits := s.word(b)
	if t.Bits() == 64 {
		bits = b.Op(ir.Or, b.OpInt(ir.Shl, b.Cast(bits, types.U64), 32), b.Cast(s.word(b), types.U64))
	}
	switch {
	case t == types.U1:
		return b.Cast(b.OpInt(ir.And, bits, 1), t)
	case t.IsInt():
		return b.Cast(bits, t)
	}
	kept := significandBits[t]
	whole := b.Cast(b.OpInt(ir.Shr, bits, int64(bits.Type.Bits())-kept), bits.Type.Signed())
	return b.Op(ir.Mul, b.Cast(whole, t), ir.Float(t, 1/float64(int64(1)<<kept)))
}
