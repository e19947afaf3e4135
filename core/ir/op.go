package ir

// Stage is how far a kernel has been lowered. The verifier refuses an operation outside its stages.
type Stage uint8

// The stages.
const (
	Source    Stage = iota // what the user wrote
	Loops                  // loops over bounds and their schedules; accesses are still cells of buffers
	Addresses              // accesses are addresses with guards
	Lanes                  // a plan: the width of each loop, and the shape of each value and access
)

var stageNames = []string{"source", "loops", "memory", "lanes"}

func (s Stage) String() string { return stageNames[s] }

// Op is an operation. Arithmetic is total: integers wrap, and no operand makes it undefined.
type Op uint8

// The operations, with their printed forms. One that is pure prints as
//
//	%3: f32 = add %1, %2
//
// and unless a comment says otherwise, its operands and its result have one type.
const (
	Invalid Op = iota
	Const      // 7, 1.5, true, 7:u64, 1.5:f64; held in Bits
	Slot       // $n, $a.shape0, $a.stride0; the launch slot numbered Bits
	Input      // one of a Block's Params, as in {(%1: i32)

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
	Sinh
	Cosh
	Asinh
	Acosh
	Atanh
	Cbrt
	Erf
	Erfc
	Gamma
	Lgamma // of the absolute value of Gamma
	Expm1
	Log1p
	Log2
	Log10
	Exp
	Log
	Cast    // to Type; to u1 it means "non-zero"; a float out of an integer's range gives some integer
	BitCast // to a Type of the same size
	Widen   // an i32 index to an i64, taking it that no lane has wrapped: its stride from lane to lane stays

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
	Hypot
	Surrogate        // the first operand, with the derivative of the second; only in kernels that are to be differentiated
	AdjointSurrogate // likewise, but only for reverse mode: a second derivative sees the first operand
	PowInt           // any base to an exponent of any integer type, by repeated squaring; the result has the base's type

	Eq // comparisons give u1; only Ne is true of a NaN
	Ne
	Lt
	Le

	Fma    // a*b + c, rounded once where the CPU can
	Select // u1 condition, then, else
	// Within gives the first of three i32. An access that takes it as an index is out of range unless the second is
	// from 0 to before the third. That keeps a slice to its own elements; the storage has its own guard.
	Within

	// These are only the updates of an Atomic or a Modify. They order the accesses around them, as a lock needs.

	Exchange    // %2: f32 = atomic.exchange @x %1, 0, %new
	CompareSwap // %2: f32 = atomic.cas @x %1, 0, %expected, %new; writes only if the old value Eq the expected one

	// These take a Place: a variable, as #v or #v %entry, or a buffer, as @x %i, %j, %component.

	Declare    // declare #v [type=f32 len=3]; brings a variable into scope, zeroed; a Sized one takes its length
	Load       // %2: f32 = load @x %1, 0
	Store      // store @x %1, 0, %value
	Atomic     // %2: f32 = atomic.add @x %1, 0, %operand; or sub mul min max and or xor; gives the old value
	Address    // %2: u64 = address @x %1, 0; for ti.get_addr and by-reference arguments
	Scatter    // scatter.add @x %1, 0, %operand; a sum that nothing reads during its task, so threads may sum apart
	PlainStore // plainstore @x %1, 0, %value; to a quantised cell, by loading and storing its word

	// These take an Access, with its index and checks: [storage=t scale=4 checks=1] %index, %x, %limit.

	Read   // %2: f32 = read ACCESS
	Write  // write ACCESS, %value
	Modify // %2: f32 = modify.add ACCESS, %operand; atomically; without a result if the old value is not wanted
	Locate // %2: u64 = locate ACCESS
	Claim  // %2: i32 = claim ACCESS; reads a pointer or a flag, and first activates it if it is 0
	Swap   // %2: u32 = swap ACCESS, %expected, %new; writes if it finds what it expects; gives what it found

	// These take a node and its indices: t.1 %i, %j. From the stage Addresses on only Deactivate and Append remain,
	// with the number of a level and the offset of its gate: deactivate.2 t.1 %offset.

	IsActive   // %2: u1 = isactive NODE
	Activate   // activate NODE
	Deactivate // deactivate NODE; for a dynamic node, the indices of the list, without the last
	Append     // %2: i32 = append NODE; of a list; lengthens it by one and gives the old length
	Length     // %2: i32 = length NODE; of a list

	// Roster lists the active cells of a level: %1 = roster.LEVEL t.2 %loop, %rows, %most. The operands are a number
	// for the loop, the rows of a cell and the most rows for an entry. Its Results are the i64 distance in words from
	// the tree to the entries, and their count.
	Roster
	Entry // %2: i32 = entry.WORD t.2 %distance; one word of a roster's entry
	// Visit says, for the rest of its block, which block of a level's pool lies at a position, so that finding it takes
	// no walk: visit.LEVEL t.2 %block, and the position on every axis.
	Visit

	Random // %1: f32 = random; floats in [0, 1), integers over their whole range
	Print  // print ?message %1, %2; with an operand for each hole
	Assert // assert ?message %condition, %1; ends the launch if the condition is false
	Warn   // warn ?message %condition; warns, once for its line, if the condition is false
	Call   // %2 = call f %1
	Result // %3: f32 = result.1 %2; of a Call, a Roster or a Touch
	Across // %2: f32 = across.add %1; combines the lanes of a value
	// Every is true if its u1 operand is, in each lane that is on: %2: u1 = every %1. An If on it has two versions of one
	// piece of code: the usual one, and a general one that is right for any lane.
	Every

	Label // label ?message %i, %j; what the user calls the indices of the loop that has the same site
	// Touch records an access for check_races: %1 = touch %loop, %space, %cell, %iteration, %access, %stores. The cell is
	// an i64. Its Results are an earlier iteration that races with it, or -1, and the access of that one.
	Touch

	If      // if %1 { } { }
	For     // %1 = for [LOOP] %begin, %end {(%2: i32) }; with bounds for each axis, the last fastest
	While   // %1 = while { }; repeats until a Break
	Scope   // %1 = scope { }; runs once, and a Break may leave it
	Task    // task { }; runs on several threads, each with a share of the one parallel For in it
	Finally // finally { } { }; runs the second block after the first, even if the launch ends there; no jump leaves it

	// These stand in a loop with lanes.

	// InOrder runs its block as scalar code for each lane that is on, in turn: inorder { }. It uses no value from the
	// loop around it, only the lane's own copies of variables. A jump out of it ends that loop for all lanes.
	InOrder
	// Waves runs its block for the lanes that are on, a run of neighbours at a time and in order, so that no two lanes of
	// a run collide: waves %x, %y, SPAN, ... { }. They do if the x of one, less the y of an earlier one, is from 0 to SPAN.
	Waves

	Break    // break %1; leaves a For, While or Scope, from any depth
	Continue // continue %1; ends this iteration of a loop, from any depth
	Return   // return %1, %2; leaves the kernel or Function with its results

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
	from, gone  Stage // it is legal from one stage on, and if gone is set, only before that
	payload     payloadKind
	updates     bool // Bits is an operation
	takesValue  bool // its last operand goes into memory
	blocks      int
}{
	Invalid: {name: "invalid"},
	Const:   {name: "const"},
	Slot:    {name: "slot"},
	Input:   {name: "input"},

	Exchange:    {name: "exchange"},
	CompareSwap: {name: "cas"},

	Neg:              {name: "neg", class: Unary},
	Abs:              {name: "abs", class: Unary},
	Not:              {name: "not", class: Unary, domain: intsOnly},
	Popcount:         {name: "popcount", class: Unary, domain: intsOnly},
	Clz:              {name: "clz", class: Unary, domain: intsOnly},
	Sqrt:             {name: "sqrt", class: Unary, domain: floatsOnly},
	Floor:            {name: "floor", class: Unary, domain: floatsOnly},
	Ceil:             {name: "ceil", class: Unary, domain: floatsOnly},
	Round:            {name: "round", class: Unary, domain: floatsOnly, gone: Lanes},
	RoundEven:        {name: "roundeven", class: Unary, domain: floatsOnly},
	Trunc:            {name: "trunc", class: Unary, domain: floatsOnly},
	Sin:              {name: "sin", class: Unary, domain: floatsOnly},
	Cos:              {name: "cos", class: Unary, domain: floatsOnly},
	Tan:              {name: "tan", class: Unary, domain: floatsOnly},
	Asin:             {name: "asin", class: Unary, domain: floatsOnly},
	Acos:             {name: "acos", class: Unary, domain: floatsOnly},
	Tanh:             {name: "tanh", class: Unary, domain: floatsOnly},
	Sinh:             {name: "sinh", class: Unary, domain: floatsOnly},
	Cosh:             {name: "cosh", class: Unary, domain: floatsOnly},
	Asinh:            {name: "asinh", class: Unary, domain: floatsOnly},
	Acosh:            {name: "acosh", class: Unary, domain: floatsOnly},
	Atanh:            {name: "atanh", class: Unary, domain: floatsOnly},
	Cbrt:             {name: "cbrt", class: Unary, domain: floatsOnly},
	Erf:              {name: "erf", class: Unary, domain: floatsOnly},
	Erfc:             {name: "erfc", class: Unary, domain: floatsOnly},
	Gamma:            {name: "tgamma", class: Unary, domain: floatsOnly},
	Lgamma:           {name: "lgamma", class: Unary, domain: floatsOnly},
	Expm1:            {name: "expm1", class: Unary, domain: floatsOnly},
	Log1p:            {name: "log1p", class: Unary, domain: floatsOnly},
	Log2:             {name: "log2", class: Unary, domain: floatsOnly},
	Log10:            {name: "log10", class: Unary, domain: floatsOnly},
	Exp:              {name: "exp", class: Unary, domain: floatsOnly},
	Log:              {name: "log", class: Unary, domain: floatsOnly},
	Cast:             {name: "cast", class: Unary},
	BitCast:          {name: "bitcast", class: Unary},
	Widen:            {name: "widen", class: Unary, from: Loops},
	Add:              {name: "add", class: Binary, commutative: true},
	Mul:              {name: "mul", class: Binary, commutative: true},
	Min:              {name: "min", class: Binary, commutative: true},
	Max:              {name: "max", class: Binary, commutative: true},
	Sub:              {name: "sub", class: Binary},
	Div:              {name: "div", class: Binary},
	Rem:              {name: "rem", class: Binary},
	FloorDiv:         {name: "floordiv", class: Binary, gone: Lanes},
	Mod:              {name: "mod", class: Binary, gone: Lanes},
	PowInt:           {name: "powint", class: Binary, gone: Lanes},
	And:              {name: "and", class: Binary, domain: intsOnly, commutative: true},
	Or:               {name: "or", class: Binary, domain: intsOnly, commutative: true},
	Xor:              {name: "xor", class: Binary, domain: intsOnly, commutative: true},
	Shl:              {name: "shl", class: Binary, domain: intsOnly},
	Shr:              {name: "shr", class: Binary, domain: intsOnly},
	Pow:              {name: "pow", class: Binary, domain: floatsOnly},
	Atan2:            {name: "atan2", class: Binary, domain: floatsOnly},
	Hypot:            {name: "hypot", class: Binary, domain: floatsOnly},
	Surrogate:        {name: "surrogate", class: Binary, domain: floatsOnly, gone: Loops},
	AdjointSurrogate: {name: "adjointsurrogate", class: Binary, domain: floatsOnly, gone: Loops},
	Eq:               {name: "eq", class: Comparison, commutative: true},
	Ne:               {name: "ne", class: Comparison, commutative: true},
	Lt:               {name: "lt", class: Comparison},
	Le:               {name: "le", class: Comparison},
	Fma:              {name: "fma", class: Ternary, domain: floatsOnly},
	Select:           {name: "select", class: Ternary},
	Within:           {name: "within", class: Ternary, domain: intsOnly, gone: Lanes},
	Declare:          {name: "declare", class: Memory, payload: aVar},
	Load:             {name: "load", class: Memory, payload: aVar | aBuffer},
	Store:            {name: "store", class: Memory, payload: aVar | aBuffer, takesValue: true},
	Atomic:           {name: "atomic", class: Memory, payload: aVar | aBuffer, takesValue: true, updates: true, gone: Addresses},
	Address:          {name: "address", class: Memory, payload: aVar | aBuffer, gone: Addresses},
	Scatter:          {name: "scatter", class: Memory, payload: aBuffer, takesValue: true, updates: true, from: Loops, gone: Addresses},
	PlainStore:       {name: "plainstore", class: Memory, payload: aBuffer, takesValue: true, from: Loops, gone: Addresses},
	Read:             {name: "read", class: Memory, payload: anAccess, from: Addresses},
	Locate:           {name: "locate", class: Memory, payload: anAccess, from: Addresses},
	Claim:            {name: "claim", class: Memory, payload: anAccess, from: Addresses},
	Write:            {name: "write", class: Memory, payload: anAccess, takesValue: true, from: Addresses},
	Swap:             {name: "swap", class: Memory, payload: anAccess, takesValue: true, from: Addresses},
	Modify:           {name: "modify", class: Memory, payload: anAccess, takesValue: true, updates: true, from: Addresses},
	IsActive:         {name: "isactive", class: Effect, payload: aNode, gone: Addresses},
	Activate:         {name: "activate", class: Effect, payload: aNode, gone: Addresses},
	Length:           {name: "length", class: Effect, payload: aNode, gone: Addresses},
	Deactivate:       {name: "deactivate", class: Effect, payload: aNode},
	Append:           {name: "append", class: Effect, payload: aNode},
	Roster:           {name: "roster", class: Effect, payload: aNode, from: Loops},
	Entry:            {name: "entry", class: Effect, payload: aNode, from: Loops, gone: Addresses},
	Visit:            {name: "visit", class: Effect, payload: aNode, from: Loops, gone: Addresses},
	Random:           {name: "random", class: Effect, gone: Loops},
	Print:            {name: "print", class: Effect, payload: aMessage},
	Assert:           {name: "assert", class: Effect, payload: aMessage},
	Warn:             {name: "warn", class: Effect, payload: aMessage},
	Call:             {name: "call", class: Effect, payload: aFunction},
	Result:           {name: "result", class: Effect},
	Across:           {name: "across", class: Effect, updates: true, from: Loops},
	Label:            {name: "label", class: Effect, payload: aMessage, gone: Loops},
	Touch:            {name: "touch", class: Effect},
	Every:            {name: "every", class: Effect, from: Loops},
	If:               {name: "if", class: Construct, blocks: 2},
	For:              {name: "for", class: Construct, payload: aLoop, blocks: 1},
	While:            {name: "while", class: Construct, blocks: 1},
	Scope:            {name: "scope", class: Construct, blocks: 1},
	Task:             {name: "task", class: Construct, blocks: 1, from: Loops},
	Finally:          {name: "finally", class: Construct, blocks: 2, from: Loops},
	InOrder:          {name: "inorder", class: Construct, blocks: 1, from: Lanes},
	Waves:            {name: "waves", class: Construct, blocks: 1, from: Lanes},
	Break:            {name: "break", class: Jump, payload: aTarget},
	Continue:         {name: "continue", class: Jump, payload: aTarget},
	Return:           {name: "return", class: Jump},
}

func (op Op) String() string { return ops[op].name }

// Class returns the group that op belongs to.
func (op Op) Class() Class { return ops[op].class }

// Pure reports whether op computes a value from its operands and does nothing else.
func (op Op) Pure() bool { return op.Class() >= Unary && op.Class() <= Ternary }

// Commutative reports whether op's two operands may change places.
func (op Op) Commutative() bool { return ops[op].commutative }

// IsSurrogate reports whether op is Surrogate or AdjointSurrogate.
func (op Op) IsSurrogate() bool { return op == Surrogate || op == AdjointSurrogate }

// IsLoop reports whether op is For or While.
func (op Op) IsLoop() bool { return op == For || op == While }

// Transcendental reports whether op is one of the functions that take a polynomial or a library to compute.
// Each has the name that C gives it.
func (op Op) Transcendental() bool { return op >= Sin && op <= Log || op >= Pow && op <= Hypot }
