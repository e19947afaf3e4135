package layout

import (
	"errors"
	"math"
	"slices"

	"github.com/taichi-go/taichi_go/core/types"
)

// Quant is how a quantised place is encoded in its word. The place's own type is the one that it is computed in.
//
// An integer is its Bits. A fixed-point number is such an integer times Scale. A float has ExponentBits too: its
// Bits are the sign, if it is Signed, above the fraction. The leading 1 of the fraction is left out, unless the
// exponent is Shared with other places.
type Quant struct {
	Bit          int     `json:"bit"` // the lowest
	Bits         int     `json:"bits"`
	Signed       bool    `json:"signed"`
	Scale        float64 `json:"scale"`
	ExponentBit  int     `json:"exponent_bit"`
	ExponentBits int     `json:"exponent_bits"`
	Shared       bool    `json:"shared"`
}

// Digits is the number of bits without the sign.
func (q *Quant) Digits() int {
	if q.Signed {
		return q.Bits - 1
	}
	return q.Bits
}

// Packs reports whether n holds quantised places in one word.
func (n *Node) Packs() bool { return n != nil && (n.Kind == Bitpacked || n.Kind == QuantArray) }

// IsQuantised reports whether n is a place within a word.
func (n *Node) IsQuantised() bool { return n != nil && n.Quant != nil }

// Sharers returns the places that have the same exponent as n, itself included.
func (n *Node) Sharers() []*Node {
	return slices.DeleteFunc(slices.Clone(n.Parent.Children), func(other *Node) bool {
		return other != n && (!n.Quant.Shared || !other.Quant.Shared || other.Quant.ExponentBit != n.Quant.ExponentBit)
	})
}

// pack makes a packing node's word: a place that has one cell where the node has all of its own.
func (n *Node) pack() error {
	if !slices.Contains([]types.Type{types.U8, types.U16, types.U32, types.U64}, n.Type) {
		return errors.New("bad layout description: a packing node needs an unsigned word")
	}
	cells := int64(1)
	for _, size := range n.Sizes {
		cells = min(cells*size, 1<<16)
	}
	for _, child := range n.Children {
		if !child.Quant.fits(cells, n.Type.Bits()) || child.Type.IsFloat() != (child.Quant.Scale != 0 || child.Quant.ExponentBits > 0) {
			return errors.New("bad layout description: a quantised type does not fit its word or its compute type")
		}
	}
	size := int64(n.Type.Size())
	n.Word = &Node{
		Kind: Place, Axes: n.Axes, Sizes: slices.Repeat([]int64{1}, len(n.Axes)), ID: n.ID, Parent: n.Parent,
		Type: n.Type, CellSize: size, Size: size,
	}
	n.Size, n.align = size, size
	n.Levels = []*Level{{Kind: Dense, Node: n.Word, Axes: n.Axes, Sizes: n.Word.Sizes, Stride: size}}
	n.Word.Levels = n.Levels
	return nil
}

func (q *Quant) fits(cells int64, wordBits int) bool {
	const f32Exponent, f32Fraction = 8, 23
	if q.ExponentBits != 0 && (q.ExponentBits < 2 || q.ExponentBits > f32Exponent || q.Digits() > f32Fraction || cells > 1) {
		return false
	}
	return q.Bits > 0 && q.Bits <= wordBits && q.Bit >= 0 && q.ExponentBit >= 0 &&
		int64(q.Bit)+cells*int64(q.Bits) <= int64(wordBits) && q.ExponentBit+q.ExponentBits <= wordBits
}

// Range returns the least and the greatest number of steps of a fixed-point type that the float type t can hold.
func (q *Quant) Range(t types.Type) (least, most float64) {
	significand := map[types.Type]int{types.F16: 11, types.F32: 24, types.F64: 53}[t]
	digits := min(q.Digits(), 63)
	if q.Signed {
		least = -math.Ldexp(1, digits)
	}
	return least, math.Ldexp(1, digits) - math.Ldexp(1, max(0, digits-significand))
}
