// Package ir is the compiler's intermediate representation: typed, scalar and structured.
//
// A value is the instruction that computes it, and is visible from there to the end of its block, nested
// blocks included. Whatever changes lives in a Var or a Buffer. Constants and launch slots belong to no
// block and are visible everywhere. A kernel passes through four stages, each with its own operations (op.go),
// and has a text form that shows all of it (print.go, parse.go). The IR knows nothing of LLVM or of the CPU.
package ir

import (
	"math"

	"github.com/taichi-go/taichi_go/core/types"
)

// Instr is one instruction. As in the Go compiler's ssa.Value, Op says what its payload means.
type Instr struct {
	Op     Op
	Type   types.Type // of the result; Void if there is none
	Flags  Flags
	Shape  Shape // of the result, in the stage Lanes
	Args   []*Instr
	Blocks []*Block
	Site   *Site
	// Bits holds a Const (integers extended to 64 bits, floats as float64 bits), an update, or a number.
	Bits uint64
	Aux  Payload
}

// Flags are part of an instruction's meaning. None records a proof that a later pass could make untrue.
type Flags uint16

const (
	// Precise float arithmetic is computed as written, even under fast math.
	Precise Flags = 1 << iota
	// NoActivate writes to a sparse field without activating the cell.
	NoActivate
	// NoGradient loads pass no gradient back (ti.stop_grad).
	NoGradient
	// Rare marks an If whose first block is seldom run, and the instructions there that are not worth expanding.
	Rare
	// Divergent constructs may run a part in some lanes and not in others that entered too. A jump to one switches
	// lanes off; any other jump is taken by all lanes together.
	Divergent
	// Blended stores to a variable spare the lanes that are switched off.
	Blended
	// InRange accesses have no guard, since the branch around them has tested every subscript. They may not leave it.
	InRange
	// Turned accesses move together with those to the next cells of their row, though the lanes lie in different rows.
	Turned
	// Held prints and failures wait until their group of lanes ends, and then take effect in the order of the lanes.
	Held
	// Ahead loads see no write of an earlier lane of the loop directly around them, nor one of their own iteration.
	Ahead
	// Whole makes an Every hold only if all lanes are on, so that the usual version needs no mask.
	Whole
	// PerRow values do not depend on the last index of the parallel loop around them, and are computed once for each row.
	PerRow
)

var flagNames = []string{"precise", "noactivate", "nogradient", "rare", "divergent", "blended", "inrange", "turned", "held", "ahead", "whole", "perrow"}

// Block is a sequence of instructions. Break, Continue and Return may only come last.
type Block struct {
	Params []*Instr // a loop's indices, or a function's parameters
	Instrs []*Instr
}

// Site is a span of source code, and the chain of inlined calls that led there.
type Site struct {
	File     string `json:"file"`
	Function string `json:"function"`
	Line     int    `json:"line"`
	Column   int    `json:"column"`
	EndLine  int    `json:"end_line"`
	EndCol   int    `json:"end_column"`
	Caller   *Site  `json:"caller,omitempty"`
}

// Int returns a constant of the type t, which may be a float type.
func Int(t types.Type, v int64) *Instr {
	if t.IsFloat() {
		return Float(t, float64(v))
	}
	return &Instr{Op: Const, Type: t, Bits: t.Wrap(uint64(v))}
}

// I32 returns a constant of the type of indices.
func I32(v int64) *Instr { return Int(types.I32, v) }

// Float returns the constant of the float type t that is nearest to v.
func Float(t types.Type, v float64) *Instr {
	return &Instr{Op: Const, Type: t, Bits: math.Float64bits(t.Round(v))}
}

// Bool returns a u1 constant.
func Bool(v bool) *Instr {
	if v {
		return Int(types.U1, 1)
	}
	return Int(types.U1, 0)
}

// IntValue returns the value of an integer constant.
func (in *Instr) IntValue() (int64, bool) {
	return int64(in.Bits), in.Op == Const && in.Type.IsInt()
}

// FloatValue returns the value of a float constant.
func (in *Instr) FloatValue() (float64, bool) {
	return math.Float64frombits(in.Bits), in.Op == Const && in.Type.IsFloat()
}

// Is reports whether the instruction is a constant equal to v.
func (in *Instr) Is(v int64) bool {
	if f, ok := in.FloatValue(); ok {
		return f == float64(v)
	}
	return in.Op == Const && int64(in.Bits) == v
}

// Floating reports whether the value belongs to no block.
func (in *Instr) Floating() bool { return in.Op == Const || in.Op == Slot }

// Same reports whether two values are one, taking equal constants and slots as the same.
func Same(a, b *Instr) bool {
	return a == b || a.Floating() && a.Op == b.Op && a.Type == b.Type && a.Bits == b.Bits
}

// Body is the first block of a construct.
func (in *Instr) Body() *Block { return in.Blocks[0] }

// Value is the operand that an instruction puts into memory.
func (in *Instr) Value() *Instr { return in.Args[len(in.Args)-1] }

// Writes reports whether the instruction may change the memory that it refers to.
func (in *Instr) Writes() bool {
	return in.Op.Class() == Memory && in.Op != Load && in.Op != Read
}

// Walk visits each instruction of the block, a construct before its contents.
func (b *Block) Walk(visit func(*Instr)) {
	for _, in := range b.Instrs {
		visit(in)
		for _, inner := range in.Blocks {
			inner.Walk(visit)
		}
	}
}

// WalkUsual is Walk without the general versions of code that has a usual one.
func (b *Block) WalkUsual(visit func(*Instr)) {
	for _, in := range b.Instrs {
		visit(in)
		for k, inner := range in.Blocks {
			if k == 0 || !in.HasUsualVersion() {
				inner.WalkUsual(visit)
			}
		}
	}
}

// Contains reports whether any instruction in the block, at any depth, satisfies the test.
func (b *Block) Contains(test func(*Instr) bool) bool {
	for _, in := range b.Instrs {
		if test(in) {
			return true
		}
		for _, inner := range in.Blocks {
			if inner.Contains(test) {
				return true
			}
		}
	}
	return false
}

// Exit returns the Break, Continue or Return that ends the block, or nil.
func (b *Block) Exit() *Instr {
	if n := len(b.Instrs); n > 0 && b.Instrs[n-1].Op.Class() == Jump {
		return b.Instrs[n-1]
	}
	return nil
}

// Size counts the instructions in the block, at any depth.
func (b *Block) Size() int {
	size := 0
	b.Walk(func(*Instr) { size++ })
	return size
}
