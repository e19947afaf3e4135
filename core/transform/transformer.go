// Package transform turns the syntax tree of a kernel into IR.
//
// It is a partial evaluator: it interprets the tree once. What Python can know is computed on the way, here or by
// the Host; what only the running kernel can know becomes instructions. Matrices and structs dissolve into
// scalars, static loops are unrolled and functions inlined.
//
// Inside the package a user's mistake is a panic with a *diag.Error, which Transform and Apply recover.
package transform

import (
	"errors"
	"fmt"

	"github.com/go-python/gpython/ast"

	"github.com/taichi-go/taichi_go/core/diag"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/layout"
	"github.com/taichi-go/taichi_go/core/types"
)

// Options are the settings that change what a program means.
type Options struct {
	ir.Options
	DefaultInt   types.Type `json:"default_int"`
	DefaultFloat types.Type `json:"default_float"`
	ShortCircuit bool       `json:"short_circuit"` // if not, `and` and `or` are & and |
	// CheckPowers refuses an integer raised to a constant negative power, which would otherwise be left to run time.
	CheckPowers bool `json:"check_powers"`
	// UnrollWarning is the length of a static loop beyond which it gets a warning; 0 for never.
	UnrollWarning int `json:"unroll_warning"`
}

// Result is a transformed kernel.
type Result struct {
	Kernel *ir.Kernel
	Trees  []*Object // for each of Kernel.Trees
}

// ASTTransformer transforms one instance of one kernel. It belongs to one thread.
type ASTTransformer struct {
	host    Host
	options Options
	kernel  *ir.Kernel
	b       ir.Builder
	frame   *frame
	region  region
	budget  budget

	nextLoop     loopConfig
	lastStatic   ast.Expr // the call of ti.static that ended last
	returnedFrom map[*ir.Instr]*place
	noActivate   []*layout.Node
	warned       map[warning]bool

	functions     map[*Object]*function
	realFunctions map[any]*ir.Function
	attributes    map[attribute]Value // of modules and builtins, which do not change
	fields        map[*Object]*field
	fieldNames    map[*Object]string
	arrays        map[*Object]*array // that the NumPy arrays, lists and ndarrays of Python's stand for
	tables        map[string]Value   // the host's field for some constants
	fresh         map[*Object]*freshArray
	iterators     map[*Object]*iterator // what one of Python's was made from
	holdsIndices  map[ir.Payload]bool   // has 64 bits for no fault of the user's, so is an index without a notice
	recordCopies  map[*ir.Var]bool
	trees         map[*Object]*ir.Storage
	treeOrder     []*Object

	hasOperands bool // PyTorch or JAX calls the kernel
}

// region describes the run-time block that instructions are going into.
type region struct {
	outer      *region
	block      *ir.Block
	depth      int       // of run-time blocks around it
	isTop      bool      // loops are parallel here
	inFunction bool      // of a ti.real_func
	parallel   *ir.Instr // the enclosing parallel loop
	stopGrad   []*layout.Node
}

// New returns a transformer that puts its questions to host.
func New(host Host, options Options) *ASTTransformer {
	return &ASTTransformer{
		host: host, options: options,
		returnedFrom: map[*ir.Instr]*place{}, warned: map[warning]bool{},
		functions: map[*Object]*function{}, realFunctions: map[any]*ir.Function{},
		attributes: map[attribute]Value{}, fields: map[*Object]*field{}, fieldNames: map[*Object]string{},
		trees:  map[*Object]*ir.Storage{},
		arrays: map[*Object]*array{}, tables: map[string]Value{}, fresh: map[*Object]*freshArray{},
		iterators: map[*Object]*iterator{}, holdsIndices: map[ir.Payload]bool{}, recordCopies: map[*ir.Var]bool{},
	}
}

// Transform builds a kernel. There is a binding for each parameter: the argument of a template, an *ArrayType for
// an array, a *Struct of those for records, a *Dict of bindings for an argpack that holds arrays, and otherwise None. A mistake of the user's is a
// *diag.Error.
func (t *ASTTransformer) Transform(kernel *Object, bindings []Value) (result *Result, err error) {
	defer recoverMistake(&err)
	t.buildFunctionDef(t.function(kernel), bindings)
	return &Result{Kernel: t.kernel, Trees: t.treeOrder}, nil
}

// Apply makes a call at the point that the transformer has reached. It is how Python code that the Host is running
// computes with run-time values. After an error the transformer can go on.
func (t *ASTTransformer) Apply(callee Value, args []Value, keywords []Keyword) (result Value, err error) {
	if t.frame == nil {
		return nil, errors.New("transform: Apply was called outside Transform")
	}
	defer recoverMistake(&err)
	t.step()
	return t.call(callee, args, keywords), nil
}

// Block is the block that instructions are going into. Values made now can be used only while it IsOpen.
func (t *ASTTransformer) Block() *ir.Block { return t.region.block }

// IsOpen reports whether instructions are going into a block, or one inside it.
func (t *ASTTransformer) IsOpen(block *ir.Block) bool {
	for r := &t.region; r != nil; r = r.outer {
		if r.block == block {
			return true
		}
	}
	return false
}

// Site is the innermost node that is being built.
func (t *ASTTransformer) Site() *ir.Site { return t.b.Site }

func recoverMistake(err *error) {
	switch cause := recover().(type) {
	case nil:
	case *diag.Error:
		*err = cause
	default:
		panic(cause)
	}
}

// mistake is what to panic with when the program is wrong at the node that is being built.
func (t *ASTTransformer) mistake(class diag.Class, format string, args ...any) *diag.Error {
	return &diag.Error{Class: class, Message: fmt.Sprintf(format, args...), Site: t.b.Site}
}

// check stops with an exception that Python raised.
func (t *ASTTransformer) check(err error) {
	if err != nil {
		panic(&diag.Error{Cause: err, Site: t.b.Site})
	}
}

// python has the host call a Python object or a Builtin.
func (t *ASTTransformer) python(callee Value, args ...Value) Value {
	return t.pythonWith(callee, args, nil)
}

func (t *ASTTransformer) pythonWith(callee Value, args []Value, keywords []Keyword) Value {
	t.spend(hostCallCost)
	result, err := t.host.Call(callee, args, keywords)
	t.check(err)
	return result
}

// SrcInfoGuard makes a node the current source position until Exit. Guards nest, so an error is located once, at
// the innermost node, and each instruction gets the span of the node that made it.
type SrcInfoGuard struct {
	t     *ASTTransformer
	outer *ir.Site
}

func (t *ASTTransformer) srcInfoGuard(node ast.Ast) SrcInfoGuard {
	source := t.frame.function.Source
	span := source.Tree.Span(node)
	return t.guardSite(&ir.Site{
		File: source.File, Function: string(source.Tree.Def.Name), Caller: t.frame.callSite,
		Line: span.Line, Column: span.Column, EndLine: span.EndLine, EndCol: span.EndColumn,
	})
}

func (t *ASTTransformer) guardSite(site *ir.Site) SrcInfoGuard {
	guard := SrcInfoGuard{t, t.b.Site}
	t.b.Site = site
	t.budget.nesting++
	return guard
}

// Exit goes back to the enclosing node.
func (g SrcInfoGuard) Exit() {
	g.t.b.Site = g.outer
	g.t.budget.nesting--
}

// within runs build with instructions going into a block that is nested in the current one.
func (t *ASTTransformer) within(block *ir.Block, build func()) {
	outer := t.region
	defer t.enter(outer)
	inner := outer
	inner.outer, inner.block, inner.depth, inner.isTop = &outer, block, outer.depth+1, false
	t.enter(inner)
	build()
}

func (t *ASTTransformer) enter(r region) { t.region, t.b.Block = r, r.block }

// detached builds a block that is not yet part of anything.
func (t *ASTTransformer) detached(build func()) *ir.Block {
	block := new(ir.Block)
	t.within(block, build)
	return block
}

func (t *ASTTransformer) emitIf(condition *ir.Instr, then, otherwise *ir.Block) {
	t.b.Emit(&ir.Instr{Op: ir.If, Args: []*ir.Instr{condition}, Blocks: []*ir.Block{then, otherwise}})
}

// splice appends the instructions of a detached block to the current one.
func (t *ASTTransformer) splice(block *ir.Block) {
	t.b.Block.Instrs = append(t.b.Block.Instrs, block.Instrs...)
}
