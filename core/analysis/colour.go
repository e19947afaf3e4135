package analysis

import "github.com/taichi-go/taichi_go/core/ir"

// Colour is a condition such as (i + j) % 2 == parity, which picks one colour of a chessboard.
type Colour struct {
	Remainder *ir.Instr // Sum % Modulus
	Sum       Affine
	Modulus   int64
	Residue   *ir.Instr // the same in every iteration
}

// ColourOf returns the colour that follows from a condition in a loop having the given truth, or nil.
func ColourOf(condition *ir.Instr, truth bool, loop Inside) *Colour {
	switch op := condition.Op; {
	case op == ir.Not:
		return ColourOf(condition.Args[0], !truth, loop)
	case op == ir.And && truth, op == ir.Or && !truth:
		if found := ColourOf(condition.Args[1], truth, loop); found != nil {
			return found
		}
		return ColourOf(condition.Args[0], truth, loop)
	case op != ir.Eq && op != ir.Ne:
		return nil
	}
	remainder, residue := condition.Args[0], condition.Args[1]
	if loop.Values[residue] {
		remainder, residue = residue, remainder
	}
	if remainder.Op != ir.Mod && remainder.Op != ir.And || loop.Values[residue] {
		return nil
	}
	modulus, known := remainder.Args[1].IntValue()
	if remainder.Op == ir.And {
		modulus++
	}
	// Only a power of two divides 2^32, so that the residue survives wrapping.
	if !known || modulus < 2 || modulus&(modulus-1) != 0 {
		return nil
	}
	if truth != (condition.Op == ir.Eq) {
		if modulus != 2 || !residue.Is(0) && !residue.Is(1) {
			return nil
		}
		residue = ir.Int(residue.Type, int64(residue.Bits^1))
	}
	return &Colour{remainder, AffineOf(remainder.Args[0]), modulus, residue}
}
