package memory

import (
	"slices"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/layout"
	"github.com/taichi-go/taichi_go/core/types"
)

// codec converts between values and the bits of a word, as layout.Quant describes. Python scope does the same in
// _data/quant_codec.py, and the tests hold the two to the same bits.
type codec struct {
	*ir.Builder
	word  types.Type // u32 or u64
	shift *ir.Instr  // the lowest bit of the cell, in a quant_array
}

// Floats go through the bits of an f32.
const (
	fractionBits = 23
	exponentBias = 127
	magnitudeOf  = 1<<31 - 1
)

func lowBits(count int) int64 { return int64(uint64(1)<<count - 1) }

func (c codec) extract(word *ir.Instr, bit, count int) *ir.Instr {
	return c.OpInt(ir.And, c.Op(ir.Shr, word, c.OpInt(ir.Add, c.shift, int64(bit))), lowBits(count))
}

func (c codec) insert(word *ir.Instr, bit, count int, value *ir.Instr) *ir.Instr {
	at, mask := c.OpInt(ir.Add, c.shift, int64(bit)), ir.Int(c.word, lowBits(count))
	kept := c.Op(ir.And, word, c.Op(ir.Not, c.Op(ir.Shl, mask, at)))
	return c.Op(ir.Or, kept, c.Op(ir.Shl, c.Op(ir.And, c.Cast(value, c.word), mask), at))
}

// exponentOffset is what to add to a stored exponent to get an f32's.
func exponentOffset(q *layout.Quant) int64 { return exponentBias - (1<<(q.ExponentBits-1) - 1) }

func (c codec) decode(leaf *layout.Node, word *ir.Instr) *ir.Instr {
	q := leaf.Quant
	if q.ExponentBits > 0 {
		return c.Cast(c.decodeFloat(q, word), leaf.Type)
	}
	number := c.extract(word, q.Bit, q.Bits)
	if spare := int64(c.word.Bits() - q.Bits); q.Signed {
		number = c.OpInt(ir.Shr, c.Cast(c.OpInt(ir.Shl, number, spare), c.word.Signed()), spare)
	} else if spare > 0 {
		number = c.Cast(number, c.word.Signed()) // which converts to a float faster
	}
	if number = c.Cast(number, leaf.Type); q.Scale == 0 {
		return number
	}
	return c.Op(ir.Mul, number, ir.Float(leaf.Type, q.Scale))
}

func (c codec) decodeFloat(q *layout.Quant, word *ir.Instr) *ir.Instr {
	field := func(bit, count int) *ir.Instr { return c.Cast(c.extract(word, bit, count), types.I32) }
	stored, digits := field(q.ExponentBit, q.ExponentBits), field(q.Bit, q.Digits())
	bits := c.OpInt(ir.Shl, c.OpInt(ir.Add, stored, exponentOffset(q)), fractionBits)
	if q.Shared {
		fraction := c.Op(ir.Mul, c.Cast(digits, types.F32), ir.Float(types.F32, 2/float64(int64(1)<<q.Digits())))
		bits = c.BitCast(c.Op(ir.Mul, fraction, c.BitCast(bits, types.F32)), types.I32)
	} else {
		bits = c.Op(ir.Or, bits, c.OpInt(ir.Shl, digits, int64(fractionBits-q.Digits())))
	}
	if q.Signed {
		bits = c.Op(ir.Or, bits, c.OpInt(ir.Shl, field(q.Bit+q.Digits(), 1), 31))
	}
	return c.BitCast(c.Op(ir.Select, c.OpInt(ir.Eq, stored, 0), ir.I32(0), bits), types.F32)
}

// encode returns the word with some of its places replaced.
func (c codec) encode(packing *layout.Node, word *ir.Instr, values map[*layout.Node]*ir.Instr) *ir.Instr {
	for _, leaf := range packing.Children {
		sharers, q, value := leaf.Sharers(), leaf.Quant, values[leaf]
		switch {
		case q.ExponentBits > 0:
			if leaf == sharers[0] && slices.ContainsFunc(sharers, func(n *layout.Node) bool { return values[n] != nil }) {
				word = c.encodeFloats(sharers, word, values)
			}
		case value != nil && q.Scale != 0:
			whole := types.I32
			if q.Digits() > 31 {
				whole = types.I64
			}
			steps := c.Op(ir.Round, c.Op(ir.Mul, value, ir.Float(value.Type, 1/q.Scale)))
			least, most := q.Range(value.Type)
			steps = c.Op(ir.Min, c.Op(ir.Max, steps, ir.Float(value.Type, least)), ir.Float(value.Type, most))
			word = c.insert(word, q.Bit, q.Bits, c.Cast(steps, whole))
		case value != nil:
			word = c.insert(word, q.Bit, q.Bits, value)
		}
	}
	return word
}

// encodeFloats stores floats that have one exponent. They round to nearest, and stop at the greatest value there is.
func (c codec) encodeFloats(sharers []*layout.Node, word *ir.Instr, values map[*layout.Node]*ir.Instr) *ir.Instr {
	first := sharers[0].Quant
	offset := exponentOffset(first)
	greatest := min(offset+lowBits(first.ExponentBits), 2*exponentBias)<<fractionBits | lowBits(fractionBits)
	signs, magnitudes, exponent := make([]*ir.Instr, len(sharers)), make([]*ir.Instr, len(sharers)), ir.I32(0)
	for k, leaf := range sharers {
		q, value := leaf.Quant, values[leaf]
		if value == nil {
			value = c.decodeFloat(q, word)
		}
		bits := c.BitCast(c.Cast(value, types.F32), types.I32)
		signs[k], magnitudes[k] = c.OpInt(ir.Lt, bits, 0), c.OpInt(ir.Min, c.OpInt(ir.And, bits, magnitudeOf), greatest)
		if !q.Signed {
			magnitudes[k] = c.Op(ir.Select, signs[k], ir.I32(0), magnitudes[k])
		}
		dropped := fractionBits - q.Digits()
		if q.Shared {
			dropped++
		}
		rounded := c.OpInt(ir.Min, c.OpInt(ir.Add, magnitudes[k], 1<<dropped>>1), greatest)
		if exponent = c.Op(ir.Max, exponent, c.OpInt(ir.Shr, rounded, fractionBits)); !q.Shared {
			magnitudes[k] = c.OpInt(ir.Shr, rounded, int64(dropped))
		}
	}
	tooSmall := c.OpInt(ir.Le, exponent, offset)
	for k, leaf := range sharers {
		q, digits := leaf.Quant, magnitudes[k]
		if q.Shared {
			own := c.OpInt(ir.Shr, digits, fractionBits)
			significand := c.Op(ir.Or, c.OpInt(ir.And, digits, lowBits(fractionBits)), c.OpInt(ir.Shl, c.OpInt(ir.Min, own, 1), fractionBits))
			// One bit more than is kept, to round with.
			dropped := c.OpInt(ir.Min, c.OpInt(ir.Add, c.Op(ir.Sub, exponent, own), int64(fractionBits-q.Digits())), 31)
			digits = c.OpInt(ir.Min, c.OpInt(ir.Shr, c.OpInt(ir.Add, c.Op(ir.Shr, significand, dropped), 1), 1), lowBits(q.Digits()))
		}
		digits = c.Op(ir.Or, c.OpInt(ir.And, digits, lowBits(q.Digits())), c.OpInt(ir.Shl, c.Cast(signs[k], types.I32), int64(q.Digits())))
		word = c.insert(word, q.Bit, q.Bits, c.Op(ir.Select, tooSmall, ir.I32(0), digits))
	}
	return c.insert(word, first.ExponentBit, first.ExponentBits, c.OpInt(ir.Max, c.OpInt(ir.Sub, exponent, offset), 0))
}
