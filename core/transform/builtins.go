package transform

import (
	"maps"
	"slices"
	"strings"

	"github.com/taichi-go/taichi_go/core/diag"
	"github.com/taichi-go/taichi_go/core/ir"
)

// builtin is a function that the transformer implements itself. Each file registers its own, in init.
type builtin struct {
	parameters []Parameter
	build      func(t *ASTTransformer, args []Value) Value
	variadic   func(t *ASTTransformer, args []Value, keywords []Keyword) Value // in place of the two above
	// pure functions are left to Python when all their arguments are known while compiling.
	pure bool
}

var builtins = map[Builtin]*builtin{}

// define registers a builtin. Its parameters are written "a, b?", where b is None by default.
func define(name Builtin, parameters string, build func(t *ASTTransformer, args []Value) Value) *builtin {
	b := &builtin{build: build}
	for _, parameter := range strings.Fields(strings.ReplaceAll(parameters, ",", "")) {
		name, optional := strings.CutSuffix(parameter, "?")
		b.parameters = append(b.parameters, Parameter{Name: name, HasDefault: optional})
	}
	builtins[name] = b
	return b
}

func defineVariadic(name Builtin, build func(t *ASTTransformer, args []Value, keywords []Keyword) Value) *builtin {
	builtins[name] = &builtin{variadic: build}
	return builtins[name]
}

// definePositional registers a builtin that takes any number of arguments, none by name.
func definePositional(name Builtin, build func(t *ASTTransformer, args []Value) Value) *builtin {
	return defineVariadic(name, func(t *ASTTransformer, args []Value, keywords []Keyword) Value {
		if len(keywords) > 0 {
			panic(t.mistake(diag.Syntax, "%s has no parameter %q in a kernel.", name, keywords[0].Name))
		}
		return build(t, args)
	})
}

func (t *ASTTransformer) callBuiltin(name Builtin, args []Value, keywords []Keyword) Value {
	b := builtins[name]
	switch {
	case b == nil:
		return t.callPython(name, args, keywords)
	case b.pure && allStatic(args...) && !slices.ContainsFunc(keywords, func(k Keyword) bool { return !IsStatic(k.Value) }):
		return t.pythonWith(name, args, keywords)
	case b.variadic != nil:
		return b.variadic(t, args, keywords)
	}
	return b.build(t, t.bind(string(name), b.parameters, args, keywords))
}

// Python's operators, through which proxies compute.
func init() {
	for _, o := range slices.AppendSeq(slices.Collect(maps.Values(binaryOperators)), maps.Values(comparisons)) {
		define(o.name, "a, b", func(t *ASTTransformer, a []Value) Value { return t.binary(o, a[0], a[1]) })
		if o.atomic {
			define("proxy.update."+o.name, "target, operand", func(t *ASTTransformer, a []Value) Value {
				return t.atomic(o.op, a[0], t.load(a[1]))
			})
		}
	}
	for op, name := range unaryNames {
		define(name, "a", func(t *ASTTransformer, a []Value) Value { return t.unary(op, a[0]) })
	}
	define("proxy.getattr", "owner, name", func(t *ASTTransformer, a []Value) Value {
		name, _ := a[1].(string)
		return t.attribute(a[0], name)
	})
	define("getitem", "owner, key", func(t *ASTTransformer, a []Value) Value { return t.subscript(a[0], t.load(a[1])) })
	define("proxy.items", "owner", func(t *ASTTransformer, a []Value) Value { return Tuple(t.items(a[0])...) })
	define("proxy.describe", "value", func(_ *ASTTransformer, a []Value) Value { return Describe(a[0]) })
	define("setitem", "owner, key, value", func(t *ASTTransformer, a []Value) Value {
		t.storeItem(a[0], t.subscript(a[0], t.load(a[1])), t.snapshot(a[2]))
		return nil
	})
	define("proxy.store", "target, value", func(t *ASTTransformer, a []Value) Value {
		t.store(a[0], t.snapshot(a[1]))
		return nil
	})
}

// Python's builtins.
func init() {
	for _, name := range []Builtin{"int", "float", "bool"} {
		defineVariadic(name, func(t *ASTTransformer, args []Value, keywords []Keyword) Value {
			// A static matrix is cast too, which Python could not do.
			if len(args) == 1 && len(keywords) == 0 && (!IsStatic(args[0]) || shapeOf(args[0]) != nil) {
				return t.cast(args[0], t.dataType(name))
			}
			return t.pythonWith(name, args, keywords)
		})
	}
	define("any", "x", func(t *ASTTransformer, a []Value) Value { return t.anyOrAll(bitOr, a[0]) })
	define("all", "x", func(t *ASTTransformer, a []Value) Value { return t.anyOrAll(bitAnd, a[0]) })
	define("len", "obj", (*ASTTransformer).length)
	definePositional("range", (*ASTTransformer).newRange)
	definePositional("super", func(t *ASTTransformer, args []Value) Value {
		if parameters := t.frame.function.Parameters; len(args) == 0 && len(parameters) > 0 {
			class, _ := t.lookup("__class__")
			self, _ := t.lookup(parameters[0].Name)
			args = []Value{class, self}
		}
		if len(args) == 2 && !IsStatic(args[1]) {
			return t.python(Builtin("struct_super"), args...)
		}
		return t.python(Builtin("super"), args...)
	})
	defineVariadic("print", (*ASTTransformer).print)
	defineVariadic("str.format", (*ASTTransformer).format)
}

// Taichi's functions that steer compilation.
func init() {
	definePositional("ti.static", func(t *ASTTransformer, args []Value) Value {
		for _, arg := range args {
			t.requireStatic(arg)
		}
		if len(args) == 1 {
			return args[0]
		}
		return t.newList(args, false)
	})
	define("ti.static_assert", "cond, msg?", func(t *ASTTransformer, a []Value) Value {
		switch {
		case t.truth(a[0]):
			return nil
		case a[1] == nil:
			panic(t.mistake(diag.Compilation, "The static assertion does not hold."))
		}
		panic(t.mistake(diag.Compilation, "%v", t.python(Builtin("str"), a[1])))
	})
	definePositional("ti.ndrange", (*ASTTransformer).newNDRange)
	define("ti.grouped", "x", func(t *ASTTransformer, a []Value) Value {
		switch a[0].(type) {
		case *NDRange, *array, *choice:
		default:
			if kind := kindOf(a[0]); kind != Field && kind != SNode && kind != HeldArray {
				panic(t.mistake(diag.Type, "ti.grouped takes a field, an ndarray or ti.ndrange, but this is %s.", Describe(a[0])))
			}
		}
		return &Grouped{a[0]}
	})
	define("ti.loop_config", "block_dim?, serialize?, parallelize?, block_dim_adaptive?, bit_vectorize?, vectorize?",
		(*ASTTransformer).configureLoop)
	defineVariadic("ti.Struct", (*ASTTransformer).newStruct)
	define("ti.zero", "x", func(t *ASTTransformer, a []Value) Value { return t.filledLike(a[0], 0) })
	define("ti.one", "x", func(t *ASTTransformer, a []Value) Value { return t.filledLike(a[0], 1) })

	// Hints for a GPU's caches, and promises that this compiler proves for itself or does without.
	for _, name := range []Builtin{"ti.block_local", "ti.cache_read_only", "ti.mesh_local"} {
		definePositional(name, func(*ASTTransformer, []Value) Value { return nil })
	}
	define("ti.assume_in_range", "val, base, low, high", func(t *ASTTransformer, a []Value) Value { return t.load(a[0]) })
	define("ti.loop_unique", "val, covers?", func(t *ASTTransformer, a []Value) Value { return t.load(a[0]) })
}

func (t *ASTTransformer) anyOrAll(o *operator, v Value) Value {
	if a, isArray := v.(*array); isArray {
		return t.quantifyArray(o, a)
	}
	if !IsStatic(v) {
		return t.quantify(o, v)
	}
	items := []Value{v}
	if shapeOf(v) != nil {
		items = t.flatten(nil, v, 0)
	} else if !isScalar(v) {
		items = t.items(v)
	}
	if !allStatic(items...) {
		return t.quantify(o, Tuple(items...))
	}
	wanted := o == bitOr
	return slices.ContainsFunc(items, func(item Value) bool { return t.truth(item) == wanted }) == wanted
}

func (t *ASTTransformer) length(a []Value) Value {
	switch v := a[0].(type) {
	case *Matrix:
		return int64(v.Shape[0])
	case *List:
		return int64(len(v.Items))
	case *Dict:
		return int64(len(v.Keys))
	case *Struct:
		return int64(len(v.Names))
	case *array:
		if v.rank() > 0 {
			return extentValue(v.axes[0].extent)
		}
	case *choice:
		return v.each(t, func(option Value) Value { return t.length([]Value{option}) })
	case *Object:
		if v.Kind == HeldArray {
			return t.length([]Value{t.heldArray(v)})
		}
		if v.Kind == Field {
			if shape := t.container(v).Layout.Shape(); len(shape) > 0 {
				return shape[0]
			}
		}
	}
	if !IsStatic(a[0]) {
		panic(t.mistake(diag.Type, "len() does not apply to %s.", Describe(a[0])))
	}
	return t.python(Builtin("len"), a[0])
}

func (t *ASTTransformer) newRange(args []Value) Value {
	if len(args) < 1 || len(args) > 3 {
		panic(t.mistake(diag.Syntax, "range takes 1, 2 or 3 arguments, but it was given %d.", len(args)))
	}
	bounds := mapped(args, func(arg Value) Value {
		if !isScalar(arg) {
			panic(t.mistake(diag.Type, "The arguments of range must be integers, but this is %s.", Describe(arg)))
		}
		return plain(t.load(arg))
	})
	if len(bounds) == 1 {
		bounds = prepend(int64(0), bounds)
	}
	bounds = append(bounds, int64(1))
	if in, isInstr := bounds[2].(*ir.Instr); isInstr && in.Is(0) || !isInstr && !t.truth(bounds[2]) {
		panic(t.mistake(diag.Compilation, "The step of a range must not be zero."))
	}
	return &Range{bounds[0], bounds[1], bounds[2]}
}

func (t *ASTTransformer) newNDRange(args []Value) Value {
	ndrange := new(NDRange)
	for _, arg := range args {
		pair := []Value{int64(0), arg}
		if isSequence(arg) || shapeOf(arg) != nil {
			pair = t.items(arg)
		}
		if len(pair) != 2 {
			panic(t.mistake(diag.Syntax, "Each argument of ti.ndrange is a count or a (begin, end) pair, but this is %s.", Describe(arg)))
		}
		for _, bound := range pair {
			if bound = plain(t.load(bound)); !isScalar(bound) || t.elementType(bound).IsFloat() {
				panic(t.mistake(diag.Type, "The bounds of ti.ndrange must be integers, but this is %s.", Describe(bound)))
			}
			ndrange.Bounds = append(ndrange.Bounds, bound)
		}
	}
	return ndrange
}

func (t *ASTTransformer) configureLoop(a []Value) Value {
	serialize, threads, vectorize := a[1], a[2], a[5]
	config := &t.nextLoop
	if threads != nil {
		if config.Threads = t.staticInt(threads, "parallelize"); config.Threads < 1 {
			panic(t.mistake(diag.Compilation, "parallelize is a number of threads, so it must be at least 1."))
		}
	}
	config.serial = config.serial || t.truth(serialize) || config.Threads == 1
	if vectorize != nil {
		config.Vectorize = ir.Never
		if t.truth(vectorize) {
			config.Vectorize = ir.Always
		}
	}
	return nil
}
