// Package types defines the scalar types of the kernel language and how they combine.
package types

import (
	"errors"
	"math"
)

// Type is a scalar type. Vectors, matrices and structs dissolve into scalars before they reach the IR.
type Type uint8

// The scalar types. Void is the type of an instruction that gives no value.
const (
	Void Type = iota
	U1
	I8
	I16
	I32
	I64
	U8
	U16
	U32
	U64
	F16
	F32
	F64
)

var table = [...]struct {
	name string
	bits int
}{
	Void: {"void", 0}, U1: {"u1", 1},
	I8: {"i8", 8}, I16: {"i16", 16}, I32: {"i32", 32}, I64: {"i64", 64},
	U8: {"u8", 8}, U16: {"u16", 16}, U32: {"u32", 32}, U64: {"u64", 64},
	F16: {"f16", 16}, F32: {"f32", 32}, F64: {"f64", 64},
}

// Named returns the type that is written name, such as "f32".
func Named(name string) (Type, bool) {
	for t := U1; t <= F64; t++ {
		if table[t].name == name {
			return t, true
		}
	}
	return Void, false
}

func (t Type) String() string { return table[t].name }

// MarshalText writes a type as its name.
func (t Type) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText reads what MarshalText writes.
func (t *Type) UnmarshalText(name []byte) error {
	named, known := Named(string(name))
	if !known && string(name) != Void.String() {
		return errors.New(string(name) + " is not a scalar type")
	}
	*t = named
	return nil
}

// Bits is the width of a value.
func (t Type) Bits() int { return table[t].bits }

// Size is the number of bytes that a value takes in memory.
func (t Type) Size() int { return (t.Bits() + 7) / 8 }

// IsFloat reports whether t is f16, f32 or f64.
func (t Type) IsFloat() bool { return t >= F16 }

// IsInt reports whether t is an integer type; u1 is one.
func (t Type) IsInt() bool { return t >= U1 && t <= U64 }

// IsSigned reports whether t is a signed integer type.
func (t Type) IsSigned() bool { return t >= I8 && t <= I64 }

// Unsigned returns the unsigned integer type as wide as t.
func (t Type) Unsigned() Type {
	switch t.Bits() {
	case 1:
		return U1
	case 8:
		return U8
	case 16:
		return U16
	case 32:
		return U32
	}
	return U64
}

// Signed returns the signed integer type of the same size as t.
func (t Type) Signed() Type {
	if t == U1 {
		return I8
	}
	return t.Unsigned() - U8 + I8
}

// Promote returns the common type of two operands: a float beats an integer, then the wider wins, then the
// unsigned.
func Promote(a, b Type) Type {
	switch {
	case a.IsFloat() != b.IsFloat():
		return max(a, b)
	case a.Size() > b.Size():
		return a
	case a.Size() < b.Size():
		return b
	case a == U1 && b == I8, a == I8 && b == U1:
		return U1
	}
	return max(a, b)
}

// Wrap reduces v to the integer type t and extends it to 64 bits again, by t's signedness.
func (t Type) Wrap(v uint64) uint64 {
	spare := 64 - t.Bits()
	if t.IsSigned() {
		return uint64(int64(v<<spare) >> spare)
	}
	return v << spare >> spare
}

// Round returns the value of the float type t that is nearest to v.
func (t Type) Round(v float64) float64 {
	switch t {
	case F16:
		return HalfValue(HalfBits(v))
	case F32:
		return float64(float32(v))
	}
	return v
}

// HalfBits encodes v as an IEEE binary16, rounding to nearest even.
func HalfBits(v float64) uint16 {
	sign := uint16(math.Float64bits(v)>>48) & 0x8000
	v = math.Abs(v)
	switch {
	case math.IsNaN(v):
		return sign | 0x7e00
	case v >= 65520:
		return sign | 0x7c00
	case v < 0x1p-14:
		return sign | uint16(math.RoundToEven(v*0x1p24))
	}
	fraction, exponent := math.Frexp(v)
	// A significand that rounds up to 2048 carries into the exponent, as it should.
	return sign | uint16((exponent+13)<<10+int(math.RoundToEven(fraction*2048)))
}

// HalfValue decodes an IEEE binary16.
func HalfValue(bits uint16) float64 {
	exponent, fraction := int(bits>>10&31), float64(bits&1023)
	value := math.Ldexp(fraction+1024, exponent-25)
	switch {
	case exponent == 0:
		value = fraction * 0x1p-24
	case exponent == 31 && fraction == 0:
		value = math.Inf(1)
	case exponent == 31:
		value = math.NaN()
	}
	if bits&0x8000 != 0 {
		return -value
	}
	return value
}
