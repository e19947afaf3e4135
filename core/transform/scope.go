package transform

import (
	"maps"
	"slices"

	"github.com/taichi-go/taichi_go/core/diag"
	"github.com/taichi-go/taichi_go/core/ir"
)

// function is a kernel or a Taichi function, with the globals that it has looked up.
type function struct {
	*Source
	object  *Object
	globals map[string]Value
}

func (f *function) name() string { return string(f.Tree.Def.Name) }

type frameKind uint8

const (
	kernelFrame frameKind = iota
	inlinedFrame
	realFrame
)

// frame is one use of a function: the kernel, an inlined call, or the body of a real function.
type frame struct {
	function *function
	kind     frameKind
	callSite *ir.Site
	born     int // how many instructions there were when it began

	names    map[string]*binding
	declared []string // innermost last
	level    int      // of scopes
	ended    map[string]bool

	static      int // above 0 inside ti.static and the header of a comprehension
	constantIfs int // the enclosing `if`s that were decided while compiling although they lack ti.static
	loops       []*loop
	returns     []branch // of an inlined function
	hasReturn   bool
}

type binding struct {
	value     Value
	level     int
	block     *ir.Block
	parameter bool // of a kernel or a real function, so immutable
	shadowed  *binding
}

func (t *ASTTransformer) function(object *Object) *function {
	if t.functions[object] == nil {
		source, err := t.host.Source(object)
		t.check(err)
		t.functions[object] = &function{Source: source, object: object, globals: map[string]Value{}}
	}
	return t.functions[object]
}

// inFrame runs build in a new frame for f, in which no name of the caller's is visible.
func (t *ASTTransformer) inFrame(f *function, kind frameKind, build func()) {
	if t.budget.inlineDepth >= MaxInlineDepth {
		panic(t.mistake(diag.Compilation, "Calls are inlined more than %d deep. A ti.func may call itself only "+
			"if ti.static ends the recursion; use ti.real_func for recursion at run time.", MaxInlineDepth))
	}
	caller := t.frame
	t.frame = &frame{function: f, kind: kind, callSite: t.b.Site, born: t.b.Count, names: map[string]*binding{}}
	t.budget.inlineDepth++
	defer func() {
		t.frame = caller
		t.budget.inlineDepth--
	}()
	defer t.srcInfoGuard(f.Tree.Def).Exit()
	build()
}

// variableScopeGuard opens a block of names, which end at Exit.
type variableScopeGuard struct {
	frame    *frame
	declared int
}

func (t *ASTTransformer) variableScopeGuard() variableScopeGuard {
	t.frame.level++
	return variableScopeGuard{t.frame, len(t.frame.declared)}
}

func (g variableScopeGuard) Exit() {
	f := g.frame
	for _, name := range f.declared[g.declared:] {
		if f.names[name] = f.names[name].shadowed; f.names[name] == nil {
			if f.ended == nil {
				f.ended = map[string]bool{}
			}
			f.ended[name] = true
		}
	}
	f.declared = f.declared[:g.declared]
	f.level--
}

// createVariable gives a value a name in the innermost scope.
func (t *ASTTransformer) createVariable(name string, value Value) *binding {
	f := t.frame
	shadowed := f.names[name]
	if shadowed != nil && shadowed.level == f.level {
		if name == "_" {
			shadowed.value = value
			return shadowed
		}
		panic(t.mistake(diag.Syntax, "%q is already defined in this block, and cannot be defined again.", name))
	}
	f.names[name] = &binding{value: value, level: f.level, block: t.region.block, shadowed: shadowed}
	f.declared = append(f.declared, name)
	return f.names[name]
}

// lookup finds a name in the kernel's scopes, and then in Python's.
func (t *ASTTransformer) lookup(name string) (value Value, isLocal bool) {
	if local := t.frame.names[name]; local != nil {
		return local.value, true
	}
	f := t.frame.function
	if value, known := f.globals[name]; known {
		return value, false
	}
	value, found, err := t.host.Lookup(f.object, name)
	t.check(err)
	if !found {
		panic(t.undefined(name))
	}
	f.globals[name] = value
	return value, false
}

func (t *ASTTransformer) undefined(name string) *diag.Error {
	if t.frame.ended[name] {
		return t.mistake(diag.Name, "Name %q is not defined here. A variable ends with the block that first "+
			"assigns it: give it a value before the `if` or the loop.", name)
	}
	var candidates []string
	for _, local := range slices.Sorted(maps.Keys(t.frame.names)) {
		if t.frame.names[local] != nil {
			candidates = append(candidates, local)
		}
	}
	for _, global := range t.items(t.python(Builtin("visible_names"), t.frame.function.object)) {
		if global, isName := global.(string); isName {
			candidates = append(candidates, global)
		}
	}
	return t.mistake(diag.Name, "Name %q is not defined.%s", name, diag.DidYouMean(name, candidates))
}
