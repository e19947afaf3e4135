package ir

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"

	"github.com/taichi-go/taichi_go/core/types"
)

// Payload is what an instruction refers to besides its operands. The table of operations says which kind each has.
type Payload interface{ kind() payloadKind }

type payloadKind uint8

const (
	aVar payloadKind = 1 << iota
	aBuffer
	anAccess
	aNode
	aLoop
	aTarget
	aFunction
	aMessage
)

func (*Var) kind() payloadKind      { return aVar }
func (*Buffer) kind() payloadKind   { return aBuffer }
func (*Access) kind() payloadKind   { return anAccess }
func (*SNode) kind() payloadKind    { return aNode }
func (*Loop) kind() payloadKind     { return aLoop }
func (*Instr) kind() payloadKind    { return aTarget }
func (*Function) kind() payloadKind { return aFunction }
func (*Message) kind() payloadKind  { return aMessage }

// Each of these returns the payload if it is of that kind, and otherwise nil.

func (in *Instr) Buffer() *Buffer   { b, _ := in.Aux.(*Buffer); return b }
func (in *Instr) Access() *Access   { a, _ := in.Aux.(*Access); return a }
func (in *Instr) Loop() *Loop       { l, _ := in.Aux.(*Loop); return l }
func (in *Instr) Target() *Instr    { t, _ := in.Aux.(*Instr); return t }
func (in *Instr) Callee() *Function { f, _ := in.Aux.(*Function); return f }
func (in *Instr) Message() *Message { m, _ := in.Aux.(*Message); return m }

// Var returns the variable that an instruction declares or reaches, or nil.
func (in *Instr) Var() *Var {
	if access := in.Access(); access != nil {
		return access.Var
	}
	v, _ := in.Aux.(*Var)
	return v
}

// Node returns the node that an instruction asks about, or whose cells a For visits, or nil.
func (in *Instr) Node() *SNode {
	if loop := in.Loop(); loop != nil {
		return loop.Cells
	}
	node, _ := in.Aux.(*SNode)
	return node
}

// Update returns what an Atomic, Scatter, Modify or Across applies, and Invalid for any other instruction.
func (in *Instr) Update() Op {
	if !ops[in.Op].updates {
		return Invalid
	}
	return Op(in.Bits)
}

// Var is a local variable, or with Len above 1 a local array, which takes one i32 index.
type Var struct {
	Name string
	Type types.Type
	Len  int
	// Sized is set for a Growing array that is given its length, which is not negative, where it is declared. Such an
	// array is zeroed and guarded like any other. A Function cannot have one.
	Sized bool
	// Ref is the address of a variable that lives elsewhere: a by-reference parameter. It is not declared.
	Ref      *Instr
	InMemory bool // it is reached by Read and Write, and not by Load and Store
	Varying  bool // each lane has a copy
	Joint    bool // the lanes of a group have one copy between them, which they update in order
	// Handed variables carry a value into an InOrder. One has a single Store, and only the lanes that made that load it.
	Handed bool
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

// Loop says which iterations a For has and how they may run. The zero value runs them one by one.
type Loop struct {
	Cells     *SNode // whose active cells it visits, in memory order, instead of having bounds
	Parallel  bool   // on several threads, each of which takes one run of iterations in order
	Threads   int    // the most threads to use; 0 for no limit
	Vectorize Choice // the user's wish; Always also promises that iterations are independent

	// From the stage Loops on:
	AnyOrder   bool         // a parallel loop may be split and reordered at will
	Lockstep   bool         // neighbouring iterations may run at once, as far as buffers go, but for these two
	Hazards    []*Component // the accesses to them must keep the order of the iterations
	SharesVars bool         // and so must those to the variables that the threads of a parallel loop share
	Span       int          // if above 1, each iteration stands for so many of the user's
	Width      int          // the lanes that its blocks of registers were sized for; 0 leaves the choice open
	Spare      bool         // a second version of a loop, for when the test in front of them fails
	Why        string       // the reason for keeping the order, or for a single lane
	// Notes tell the user what was done to the loop, or refused. No pass reads them.
	Notes []string

	// In the stage Lanes:
	Lanes    int        // iterations that run at once; 0 or 1 for a scalar loop
	Likely   int        // if above 0, the guess at its length, from before its bounds were handed to an InOrder
	Peeled   bool       // the last group of lanes has a copy of the body, so that the others need no mask
	Rivals   []Strategy // of a parallel loop: those that are worth timing against the one that it has
	Holds    bool       // it has Held instructions
	Polls    bool       // each pass through the body looks whether the launch should stop
	Cycles   int64      // the estimate for one pass through the body of a parallel loop
	Bounded  bool       // and no pass takes much longer
	Contends bool       // it has atomics for which threads may fight
}

// Note adds a sentence, without its full stop, to what explain() says of the loop.
func (l *Loop) Note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(l.Notes, note) {
		l.Notes = append(slices.Clip(l.Notes), note) // copies of a loop share the slice
	}
}

// Shape is how a value is spread over the lanes. A Varying one with a Stride usually has that stride, as a clamped
// or wrapped index does, which is worth a test at run time.
type Shape struct {
	Kind   Kind
	Stride int64
}

// Kind says how a value differs from one SIMD lane to the next.
type Kind uint8

// The kinds.
const (
	Uniform Kind = iota // not at all
	Linear              // by Stride, exactly and in every lane, switched on or not
	Varying             // in any way
)

// Regular reports whether the value is, or usually is, its first lane plus a multiple of Stride.
func (s Shape) Regular() bool { return s.Kind != Varying || s.Stride != 0 }

// MaxStride bounds the stride of a regular value, so that its span over all lanes cannot overflow.
const MaxStride = 1 << 14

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
	Raised       MessageKind = "raised"        // by the user's `raise`; its first value is the host's number for the exception
	Caution      MessageKind = "caution"       // of a Warn
	BadValue     MessageKind = "bad_value"     // a ValueError
	OutOfBounds  MessageKind = "out_of_bounds" // a guard dropped an access: a warning
	Recursion    MessageKind = "recursion"
	OutOfMemory  MessageKind = "memory"
	NoDerivative MessageKind = "no_derivative" // of an Assert that refuses differentiation, and never runs
	Warning      MessageKind = "warning"       // from the compiler, and not from running code
	Failure      MessageKind = "failure"       // a TaichiRuntimeError
	NotANumber   MessageKind = "nan"
	Indices      MessageKind = "label"
	Lap          MessageKind = "lap" // a print that the runtime fills with the time, and the threads used since the last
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
	// Choices, if there are any, are texts of which the argument picks one.
	Choices []string `json:"choices,omitempty"`
}

// Conversion returns the Format of a number, or else its type's default.
func (p Part) Conversion() string {
	switch {
	case p.Format != "":
		return p.Format
	case p.Type == types.F64:
		return "%.12f"
	case p.Type.IsFloat():
		return "%f"
	}
	return "%d"
}

// Words returns the parts of a message without holes.
func Words(text string) []Part { return []Part{{Text: text}} }

// NoBlockLeft is the message with which a Claim, an Append or a Roster fails.
var NoBlockLeft = &Message{OutOfMemory, Words(
	"there is no memory left to activate a cell; deactivate some, or raise sparse_memory_MB in ti.init")}

// Report is something that the user may be told, and the place that it is about.
type Report struct {
	Kind  MessageKind `json:"kind"`
	Parts []Part      `json:"parts"`
	Site  *Site       `json:"site"`
}

// At returns " at file:line" for use in a sentence, or "" for no site.
func (s *Site) At() string {
	if s == nil {
		return ""
	}
	return fmt.Sprintf(" at %s:%d", filepath.Base(s.File), s.Line)
}
