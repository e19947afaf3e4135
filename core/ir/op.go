package ir

// Op is an operation. Arithmetic is total: integers wrap, and no operand makes it undefined.
type Op uint8

// The operations. Unless a comment says otherwise, the operands and the result have one type.
const (
	Invalid Op = iota
	Const      // Bits
	Slot       // the launch slot numbered Bits: an argument, or an array's extent or stride
	Input      // one of a Block's Params

	Neg
	Abs
	Not // flips every bit, so it is logical negation for u1
	Popcount
	Clz
	Sqrt
	Floor
	Ceil
	Round // halves away from zero
	RoundEven
	Trunc
	Sin
	Cos
	Tan
	Asin
	Acos
	Tanh
	Exp
	Log
	Cast    // to Type; to u1 it means "non-zero"; a float out of an integer's range gives some integer
	BitCast // to a Type of the same size

	Add
	Sub
	Mul
	Div      // integers truncate; a pass makes a zero divisor fail
	Rem      // the remainder of a truncating division
	FloorDiv // rounds toward minus infinity
	Mod      // a - b * FloorDiv(a, b)
	Min      // a NaN loses to a number
	Max
	And
	Or
	Xor
	Shl // the count is taken modulo the width
	Shr // arithmetic for signed types, logical for unsigned
	Pow
	Atan2
	Surrogate // the first operand, with the derivative of the second; only in kernels that are to be differentiated
	PowInt    // any base to an exponent of any integer type, by repeated squaring; the result has the base's type

	Eq // comparisons give u1; only Ne is true of a NaN
	Ne
	Lt
	Le

	Fma    // a*b + c, rounded once where the CPU can
	Select // u1 condition, then, else

	Declare // brings Var into scope, zeroed
	Load    // Place
	Store   // Place, then the value
	Atomic  // Place, then the operand of Update (Add Sub Mul Min Max And Or Xor); gives the old value
	Address // of a Place, as a u64: for ti.get_addr and by-reference arguments

	Read   // a Load after the layout pass; see Access
	Write  // a Store after the layout pass
	Modify // an Atomic after the layout pass
	Locate // an Address after the layout pass
	Claim  // a Read of a pointer or a flag that activates it if it is 0; fails with Message
	Swap   // an access, the expected value and a new one: writes the new one if it finds the other; gives what it found

	// After the layout pass only Deactivate and Append remain, with the level numbered Bits and the gate's offset.
	IsActive   // Node and an i32 for each of its indices; gives u1
	Activate   // as IsActive; gives nothing
	Deactivate // as Activate; for a dynamic Node, the indices of the list, without the last
	Append     // a dynamic Node and the indices of a list; lengthens it by one and gives the old length
	Length     // as Append, but changes nothing
	// Roster lists the active cells of the level numbered Bits in Node's tree. Its operands are a number for the loop,
	// the rows of a cell and the most rows for an entry. Its Results are the i64 distance in words from the tree to
	// the entries, and their count. It fails with Message.
	Roster

	Random // floats in [0, 1), integers over their whole range
	Print  // Message, with one operand for each of its holes
	Assert // a u1 condition, then the operands of Message; ends the launch if the condition is false
	Call   // Callee and its arguments
	Result // the result numbered Bits of the Call or Roster that is its operand
	Across // combines the lanes of its operand with Update

	If    // a u1 condition, and two Blocks
	For   // an i32 begin and end for each axis, last axis fastest; or the active cells of Node
	While // repeats its Body until a Break
	Scope // runs its Body once: a named block that a Break may leave
	Task  // runs its Body on several threads, each with a share of the one parallel For in it

	Break    // leaves Target, a For, While or Scope, from any depth
	Continue // ends this iteration of Target, from any depth
	Return   // leaves the kernel or Function with its results

	opCount
)

// Class groups the operations that passes treat alike.
type Class uint8

// The classes. Those from Unary to Ternary are pure.
const (
	Leaf Class = iota
	Unary
	Binary
	Comparison
	Ternary
	Memory
	Effect
	Construct
	Jump
)

type domain uint8

const (
	anyType domain = iota
	intsOnly
	floatsOnly
)

var ops = [opCount]struct {
	name        string
	class       Class
	domain      domain
	commutative bool
}{
	Invalid: {name: "invalid"},
	Const:   {name: "const"},
	Slot:    {name: "slot"},
	Input:   {name: "input"},

	Neg:       {"neg", Unary, anyType, false},
	Abs:       {"abs", Unary, anyType, false},
	Not:       {"not", Unary, intsOnly, false},
	Popcount:  {"popcount", Unary, intsOnly, false},
	Clz:       {"clz", Unary, intsOnly, false},
	Sqrt:      {"sqrt", Unary, floatsOnly, false},
	Floor:     {"floor", Unary, floatsOnly, false},
	Ceil:      {"ceil", Unary, floatsOnly, false},
	Round:     {"round", Unary, floatsOnly, false},
	RoundEven: {"roundeven", Unary, floatsOnly, false},
	Trunc:     {"trunc", Unary, floatsOnly, false},
	Sin:       {"sin", Unary, floatsOnly, false},
	Cos:       {"cos", Unary, floatsOnly, false},
	Tan:       {"tan", Unary, floatsOnly, false},
	Asin:      {"asin", Unary, floatsOnly, false},
	Acos:      {"acos", Unary, floatsOnly, false},
	Tanh:      {"tanh", Unary, floatsOnly, false},
	Exp:       {"exp", Unary, floatsOnly, false},
	Log:       {"log", Unary, floatsOnly, false},
	Cast:      {"cast", Unary, anyType, false},
	BitCast:   {"bitcast", Unary, anyType, false},

	Add:       {"add", Binary, anyType, true},
	Sub:       {"sub", Binary, anyType, false},
	Mul:       {"mul", Binary, anyType, true},
	Div:       {"div", Binary, anyType, false},
	Rem:       {"rem", Binary, anyType, false},
	FloorDiv:  {"floordiv", Binary, anyType, false},
	Mod:       {"mod", Binary, anyType, false},
	Min:       {"min", Binary, anyType, true},
	Max:       {"max", Binary, anyType, true},
	And:       {"and", Binary, intsOnly, true},
	Or:        {"or", Binary, intsOnly, true},
	Xor:       {"xor", Binary, intsOnly, true},
	Shl:       {"shl", Binary, intsOnly, false},
	Shr:       {"shr", Binary, intsOnly, false},
	Pow:       {"pow", Binary, floatsOnly, false},
	Atan2:     {"atan2", Binary, floatsOnly, false},
	Surrogate: {"surrogate", Binary, floatsOnly, false},
	PowInt:    {"powint", Binary, anyType, false},

	Eq: {"eq", Comparison, anyType, true},
	Ne: {"ne", Comparison, anyType, true},
	Lt: {"lt", Comparison, anyType, false},
	Le: {"le", Comparison, anyType, false},

	Fma:    {"fma", Ternary, floatsOnly, false},
	Select: {"select", Ternary, anyType, false},

	Declare: {name: "declare", class: Memory},
	Load:    {name: "load", class: Memory},
	Store:   {name: "store", class: Memory},
	Atomic:  {name: "atomic", class: Memory},
	Address: {name: "address", class: Memory},
	Read:    {name: "read", class: Memory},
	Write:   {name: "write", class: Memory},
	Modify:  {name: "modify", class: Memory},
	Locate:  {name: "locate", class: Memory},
	Claim:   {name: "claim", class: Memory},
	Swap:    {name: "swap", class: Memory},

	IsActive:   {name: "isactive", class: Effect},
	Activate:   {name: "activate", class: Effect},
	Deactivate: {name: "deactivate", class: Effect},
	Append:     {name: "append", class: Effect},
	Length:     {name: "length", class: Effect},
	Roster:     {name: "roster", class: Effect},
	Random:     {name: "random", class: Effect},
	Print:      {name: "print", class: Effect},
	Assert:     {name: "assert", class: Effect},
	Call:       {name: "call", class: Effect},
	Result:     {name: "result", class: Effect},
	Across:     {name: "across", class: Effect},

	If:    {name: "if", class: Construct},
	For:   {name: "for", class: Construct},
	While: {name: "while", class: Construct},
	Scope: {name: "scope", class: Construct},
	Task:  {name: "task", class: Construct},

	Break:    {name: "break", class: Jump},
	Continue: {name: "continue", class: Jump},
	Return:   {name: "return", class: Jump},
}

func (op Op) String() string { return ops[op].name }

// Class returns the group that op belongs to.
func (op Op) Class() Class { return ops[op].class }

// Pure reports whether op computes a value from its operands and does nothing else.
func (op Op) Pure() bool { return op.Class() >= Unary && op.Class() <= Ternary }

// Commutative reports whether op's two operands may change places.
func (op Op) Commutative() bool { return ops[op].commutative }

// IsLoop reports whether op is For or While.
func (op Op) IsLoop() bool { return op == For || op == While }

// Transcendental reports whether op is one of the functions that take a polynomial or a library to compute.
func (op Op) Transcendental() bool { return op >= Sin && op <= Log || op == Pow || op == Atan2 }
