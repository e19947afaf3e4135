// Package ir is the compiler's intermediate representation: typed, scalar and structured.
//
// A value is the instruction that computes it, and is visible from there to the end of its block, nested
// blocks included. Whatever changes lives in a Var or a Buffer. Constants and launch slots belong to no
// block and are visible everywhere. The IR knows nothing of LLVM or of the CPU.
package ir

import (
	"math"

	"github.com/taichi-go/taichi_go/core/types"
)

// Instr is one instruction. Op says which of the fields matter; op.go describes each.
type Instr struct {
	Op      Op
	Type    types.Type // of the result; Void if there is none
	Update  Op         // what an Atomic or a Modify applies
	Flags   Flags
	Sharing Sharing // of an Atomic or a Modify
	Args    []*Instr
	Blocks  []*Block
	// Bits holds a Const (integers extended to 64 bits, floats as float64 bits) or the number of a Slot.
	Bits uint64
	Site *Site

	Var     *Var
	Buffer  *Buffer
	Node    *SNode
	Target  *Instr // what a Break or a Continue leaves
	Loop    *Loop
	Callee  *Function
	Message *Message
	Access  *Access
}

// Flags qualify an instruction.
type Flags uint16

const (
	// Precise float arithmetic is computed as written, even under fast math.
	Precise Flags = 1 << iota
	// NoActivate writes to a sparse field without activating the cell.
	NoActivate
	// NoGradient loads pass no gradient back (ti.stop_grad).
	NoGradient
	// NoWrap integer casts keep the value, and so do not disturb its stride from lane to lane.
	NoWrap
	// Unguarded accesses can neither fault nor warn, whatever conditions they stand under.
	Unguarded
	// OwnWord writes go to a quantised cell whose word no other iteration touches.
	OwnWord
	// Rare marks an If whose first block is seldom run, and the instructions there that are not worth expanding.
	Rare
)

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

// Var is a local variable, or with Len above 1 a local array, which takes one i32 index.
type Var struct {
	Name string
	Type types.Type
	Len  int
	// Ref is the address of a variable that lives elsewhere: a by-reference parameter. It is not declared.
	Ref *Instr
}

// Growing is the Len of an array that is as long as its stores make it. It is not zeroed, and has no guards: an entry
// must be stored before it is loaded. A store that finds no memory fails the launch.
const Growing = math.MaxInt32

// Choice is an option that the user may leave to the compiler.
type Choice uint8

// The choices.
const (
	Auto Choice = iota
	Always
	Never
)

// Loop holds what the user said of a For, and then what the passes decide.
type Loop struct {
	Parallel  bool   // a top-level loop that is not serialised
	Threads   int    // the most threads to use; 0 for no limit
	Vectorize Choice // Always also promises that iterations are independent

	Ordered      bool   // each thread takes one run of iterations, since their order can be observed
	Vectorizable bool   // neighbouring iterations may run at once
	Lanes        int    // iterations that do; 0 or 1 for a scalar loop
	Span         int    // if above 1, each iteration stands for so many of the user's
	Why          string // the reason for Ordered or for a single lane
}

// Function is a ti.real_func. Its parameters are Body.Params; a by-reference one is a u64 address.
type Function struct {
	Name    string
	Body    *Block
	Results []types.Type
}

// MessageKind says what a Message is for.
type MessageKind string

// The kinds of message.
const (
	Output       MessageKind = "print"
	Overflow     MessageKind = "overflow" // a print, which the location of its site follows
	Assertion    MessageKind = "assertion"
	ZeroDivision MessageKind = "zero_division"
	OutOfBounds  MessageKind = "out_of_bounds" // a guard dropped an access: a warning
	Recursion    MessageKind = "recursion"
	OutOfMemory  MessageKind = "memory"
	NoDerivative MessageKind = "no_derivative" // of an Assert that refuses differentiation, and never runs
	Warning      MessageKind = "warning"       // from the compiler, and not from running code
	Failure      MessageKind = "failure"       // a TaichiRuntimeError
)

// Message is text with holes for run-time values. The text never reaches machine code.
type Message struct {
	Kind  MessageKind `json:"kind"`
	Parts []Part      `json:"parts"`
}

// Part is literal Text if Type is Void, and otherwise the next argument, shown by the printf-style Format.
type Part struct {
	Text   string     `json:"text,omitempty"`
	Type   types.Type `json:"type,omitempty"`
	Format string     `json:"format,omitempty"` // such as "%.3f"; empty for the type's default
}

// Int returns a constant of the type t, which may be a float type.
func Int(t types.Type, v int64) *Instr {
	if t.IsFloat() {
		return Float(t, float64(v))
	}
	return &Instr{Op: Const, Type: t, Bits: t.Wrap(uint64(v))}
}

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

// Body is the block of a For, a While or a Scope, or the first branch of an If.
func (in *Instr) Body() *Block { return in.Blocks[0] }

// Value is the operand that a Store, Atomic, Write or Modify puts into memory.
func (in *Instr) Value() *Instr { return in.Args[len(in.Args)-1] }

// Place returns what a Load, Store, Atomic or Address refers to.
func (in *Instr) Place() Place {
	index := in.Args
	if in.Op == Store || in.Op == Atomic {
		index = index[:len(index)-1]
	}
	return Place{Var: in.Var, Buffer: in.Buffer, Index: index}
}

// TaskLoop returns the parallel loop of a Task.
func (in *Instr) TaskLoop() *Instr {
	for _, inner := range in.Body().Instrs {
		if inner.Op == For && inner.Loop.Parallel {
			return inner
		}
	}
	return nil
}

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
