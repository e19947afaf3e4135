package transform

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/go-python/gpython/ast"
	"github.com/stretchr/testify/require"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/layout"
	"github.com/taichi-go/taichi_go/core/types"
	"github.com/taichi-go/taichi_go/pyfront"
	"github.com/taichi-go/taichi_go/pyfront/parse"
)

// fakeHost stands in for Python. Its module is a text of defs, of which the last is the kernel.
type fakeHost struct {
	*ASTTransformer
	globals   map[string]Value
	sources   map[*Object]*Source
	storages  map[*Object]*Storage
	callables map[Value]func(args []Value) (Value, error)
	last      *Object
	warnings  []string
	questions int
}

var defaultOptions = Options{DefaultInt: types.I32, DefaultFloat: types.F32, ShortCircuit: true, CheckPowers: true}

func newFakeHost(t testing.TB, options Options, text string) *fakeHost {
	t.Helper()
	h := &fakeHost{
		globals: map[string]Value{"ti": &Object{Kind: Module}},
		sources: map[*Object]*Source{}, storages: map[*Object]*Storage{},
	}
	h.ASTTransformer = New(h, options)
	h.callables = map[Value]func([]Value) (Value, error){
		Builtin("poll"): func([]Value) (Value, error) { return nil, nil },
		Builtin("visible_names"): func([]Value) (Value, error) {
			return Tuple(mapped(slices.Sorted(maps.Keys(h.globals)), func(name string) Value { return name })...), nil
		},
	}
	trees, err := parse.Functions(strings.ReplaceAll(text, "\n\t", "\n"))
	require.NoError(t, err)
	for _, tree := range trees {
		h.define(tree)
	}
	return h
}

func (h *fakeHost) define(tree *pyfront.Tree) {
	def := tree.Def
	source := &Source{Tree: tree, File: "test.py", Real: len(def.DecoratorList) > 0, Returns: annotationOf(def.Returns)}
	for _, arg := range def.Args.Args {
		source.Parameters = append(source.Parameters, Parameter{Name: string(arg.Arg), Annotation: annotationOf(arg.Annotation)})
	}
	h.last = &Object{Kind: Function}
	h.sources[h.last], h.globals[string(def.Name)] = source, h.last
}

// annotationOf reads the short annotations of these tests: a scalar type, or one of the names below.
func annotationOf(node ast.Expr) Value {
	name, isName := node.(*ast.Name)
	if !isName {
		return nil
	}
	if scalar, ok := types.Named(string(name.Id)); ok {
		return scalar
	}
	return &Object{Kind: Annotation, Detail: map[ast.Identifier]any{
		"template": Template{}, "ref": Ref{types.I32}, "ndarray": &ArrayType{Rank: -1},
		"vec2": &MatrixType{[]int{2}, types.F32},
	}[name.Id]}
}

// addField defines a global f32 field whose only level is of the given kind and size.
func (h *fakeHost) addField(name, kind string, size int) *Object {
	laidOut, err := layout.Parse(fmt.Sprintf(`{"kind": "root", "children": [{"kind": %q, "axes": [0],
		"sizes": [%d], "children": [{"kind": "place", "dtype": "f32"}]}]}`, kind, size))
	if err != nil {
		panic(err)
	}
	tree := &Object{Kind: Tree, Detail: laidOut}
	field := &Object{Kind: Field}
	h.globals[name], h.storages[field] = field, &Storage{Leaves: []Leaf{{Tree: tree, ID: 2}}}
	return field
}

func (h *fakeHost) compile(bindings ...Value) (*ir.Kernel, error) {
	bindings = append(bindings, make([]Value, len(h.sources[h.last].Parameters)-len(bindings))...)
	result, err := h.Transform(h.last, bindings)
	if err != nil {
		return nil, err
	}
	return result.Kernel, nil
}

func (h *fakeHost) mustCompile(t testing.TB, bindings ...Value) *ir.Kernel {
	t.Helper()
	kernel, err := h.compile(bindings...)
	require.NoError(t, err)
	require.NoError(t, kernel.Verify(), kernel.String())
	return kernel
}

func (h *fakeHost) Source(function *Object) (*Source, error) {
	h.questions++
	return h.sources[function], nil
}

func (h *fakeHost) Lookup(_ *Object, name string) (Value, bool, error) {
	h.questions++
	if value, found := h.globals[name]; found {
		return value, true, nil
	}
	return Builtin(name), builtins[Builtin(name)] != nil, nil
}

func (h *fakeHost) GetAttr(owner Value, name string) (Value, error) {
	h.questions++
	if scalar, ok := types.Named(name); ok {
		return scalar, nil
	}
	prefix, isBuiltin := owner.(Builtin)
	if !isBuiltin {
		prefix = "ti"
	}
	return prefix + "." + Builtin(name), nil
}

func (h *fakeHost) Call(callee Value, args []Value, _ []Keyword) (Value, error) {
	h.questions++
	if callable := h.callables[callee]; callable != nil {
		return callable(args)
	}
	return nil, fmt.Errorf("the fake host cannot call %v", callee)
}

func (h *fakeHost) Storage(object *Object) (*Storage, error) {
	h.questions++
	return h.storages[object], nil
}

func (h *fakeHost) Warn(_, text string, _ *ir.Site) error {
	h.warnings = append(h.warnings, text)
	return nil
}

// find lists a kernel's instructions of one operation, in order.
func find(kernel *ir.Kernel, op ir.Op) (found []*ir.Instr) {
	kernel.Body.Walk(func(in *ir.Instr) {
		if in.Op == op {
			found = append(found, in)
		}
	})
	return found
}
