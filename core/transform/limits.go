package transform

import "github.com/taichi-go/taichi_go/core/diag"

// The limits on one kernel. They are far beyond what compiles in reasonable time, and exist so that a runaway
// program is refused within seconds, and before it can exhaust the memory or the stack.
const (
	// MaxUnrolled bounds the items of any one static loop, comprehension or compile-time list.
	MaxUnrolled = 1_000_000
	// MaxInstructions bounds the size of a kernel after unrolling and inlining.
	MaxInstructions = 1_000_000
	// MaxSteps bounds the syntax nodes that are evaluated, since static code may run long and emit nothing.
	MaxSteps = 5_000_000
	// MaxInlineDepth bounds the chain of functions that call each other.
	MaxInlineDepth = 256
	// MaxNesting bounds the syntax nodes that enclose one another, through all those functions.
	MaxNesting = 10_000
	// MaxElements bounds the elements of one vector or matrix.
	MaxElements = 1 << 16
	// MaxContainerDepth bounds how deeply lists, tuples, dicts and structs hold one another.
	MaxContainerDepth = 100

	hostCallCost = 20      // in steps
	pollInterval = 1 << 16 // steps between chances for Ctrl-C
)

type budget struct {
	steps, nextPoll int
	nesting         int
	inlineDepth     int
}

// step accounts for one syntax node.
func (t *ASTTransformer) step() {
	t.spend(1)
	if t.budget.nesting > MaxNesting {
		panic(t.mistake(diag.Compilation,
			"The code nests more than %d levels deep. Split the expression into several statements.", MaxNesting))
	}
}

func (t *ASTTransformer) spend(steps int) {
	t.budget.steps += steps
	const advice = "Use a run-time loop in place of a static one, or ti.real_func in place of ti.func."
	switch {
	case t.b.Count > MaxInstructions:
		panic(t.mistake(diag.Compilation,
			"The kernel is more than %d instructions long after unrolling and inlining. %s", MaxInstructions, advice))
	case t.budget.steps > MaxSteps:
		panic(t.mistake(diag.Compilation, "Unrolling and inlining take more than %d steps. %s", MaxSteps, advice))
	case t.budget.steps > t.budget.nextPoll+pollInterval:
		t.budget.nextPoll = t.budget.steps
		t.python(Builtin("poll"))
	}
}

// checkLength refuses a compile-time sequence before it is made. The count is a float so that it cannot overflow.
func (t *ASTTransformer) checkLength(count float64) {
	if count > MaxUnrolled {
		panic(t.mistake(diag.Compilation,
			"This has more than %d items, too many to unroll. Use a run-time loop: leave out ti.static.", MaxUnrolled))
	}
	t.spend(int(count))
}

// elementCount checks the shape of a matrix before it is made.
func (t *ASTTransformer) elementCount(shape []int) int {
	count := 1
	for _, extent := range shape {
		if extent < 0 || extent > MaxElements || count*extent > MaxElements {
			panic(t.mistake(diag.Compilation,
				"A vector or matrix has from 0 to %d elements. Keep larger data in a field.", MaxElements))
		}
		count *= extent
	}
	t.spend(count)
	return count
}

// checkContainer refuses a container that is too deep, or too large when what it shares is counted each time,
// so that whatever walks it later ends soon. That includes one that holds itself.
func (t *ASTTransformer) checkContainer(v Value) {
	var walk func(v Value, depth int)
	walk = func(v Value, depth int) {
		var inner []Value
		switch v := v.(type) {
		case *List:
			inner = v.Items
		case *Dict:
			inner = append(v.Keys[:len(v.Keys):len(v.Keys)], v.Values...)
		case *Struct:
			inner = v.Members
		}
		t.checkDepth(depth)
		t.spend(len(inner))
		for _, item := range inner {
			walk(item, depth+1)
		}
	}
	walk(v, 0)
}

func (t *ASTTransformer) checkDepth(depth int) {
	if depth > MaxContainerDepth {
		panic(t.mistake(diag.Compilation,
			"Lists, tuples, dicts and structs may hold one another %d deep, and may not hold themselves.",
			MaxContainerDepth))
	}
}
