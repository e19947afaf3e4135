package codegen

import (
	"fmt"

	ll "github.com/llir/llvm/ir"
	"github.com/llir/llvm/ir/constant"
	"github.com/llir/llvm/ir/enum"
	"github.com/llir/llvm/ir/metadata"
	lltypes "github.com/llir/llvm/ir/types"
	"github.com/llir/llvm/ir/value"

	"github.com/taichi-go/taichi_go/core/ir"
)

// llir knows only typed pointers. Giving one the name of LLVM's opaque pointer spares a cast at every access.
var pointer = &lltypes.PointerType{TypeName: "ptr", ElemType: lltypes.I8}

const preamble = "%ptr = type ptr\n"

// module builds one Module.
type module struct {
	*ll.Module
	*unit

	declared  map[string]*ll.Func
	helpers   map[string]*helper
	functions map[*ir.Function]*ll.Func
	likely    *metadata.Attachment
	// inlined counts the helpers whose code has been put in line.
	inlined int
	// stackBytes is what all its functions together keep on the stack; it is known only at the end.
	stackBytes literal
}

func newModule(shared *unit) *module {
	m := &module{
		Module: ll.NewModule(), unit: shared,
		declared: map[string]*ll.Func{}, helpers: map[string]*helper{}, functions: map[*ir.Function]*ll.Func{},
	}
	m.stackBytes.t = lltypes.I64
	weights := &metadata.Tuple{MetadataID: -1, Fields: []metadata.Field{
		&metadata.String{Value: "branch_weights"}, constant.NewInt(lltypes.I32, 2000), constant.NewInt(lltypes.I32, 1),
	}}
	m.MetadataDefs = append(m.MetadataDefs, weights)
	m.likely = &metadata.Attachment{Name: "prof", Node: weights}
	return m
}

func (m *module) finish() Module {
	m.guardStack()
	return Module{Text: preamble + m.String(), Passes: []string{"sroa", "dce", "simplifycfg"}, Level: 1}
}

// define starts a function whose first parameter is the worker.
func (m *module) define(name string, result lltypes.Type, params ...lltypes.Type) *function {
	list := []*ll.Param{ll.NewParam("worker", pointer)}
	for _, t := range params {
		list = append(list, ll.NewParam("", t))
	}
	definition := m.NewFunc(name, result, list...)
	// LLVM's own estimates of reciprocals turn infinities into NaNs.
	definition.FuncAttrs = append(definition.FuncAttrs, enum.FuncAttrNoUnwind, ll.AttrPair{Key: "reciprocal-estimates", Value: "none"})
	if name != EntryName {
		definition.Linkage = enum.LinkageInternal
	}
	return newFunction(m, definition)
}

func (m *module) entry(body *ir.Block) *function {
	f := m.define(EntryName, lltypes.I32, pointer, lltypes.I64, lltypes.I64)
	f.open(body)
	return f
}

// realFunction returns the code of a ti.real_func, which leaves its results behind its second parameter.
func (m *module) realFunction(source *ir.Function) *ll.Func {
	if m.functions[source] == nil {
		params := []lltypes.Type{pointer}
		for _, param := range source.Body.Params {
			params = append(params, scalarType(param.Type))
		}
		f := m.define(fmt.Sprintf("function%d", len(m.functions)), lltypes.I32, params...)
		m.functions[source], f.results = f.definition, f.definition.Params[1]
		f.open(source.Body)
		for k, param := range source.Body.Params {
			f.values[param] = uniform(param.Type, f.definition.Params[2+k])
		}
		f.poll()
		f.emitBlock(source.Body)
		f.finish()
	}
	return m.functions[source]
}

// callNamed calls an intrinsic or a function of the C library.
func (f *function) callNamed(name string, result lltypes.Type, args ...value.Value) *ll.InstCall {
	if f.declared[name] == nil {
		params := make([]*ll.Param, len(args))
		for k, arg := range args {
			params[k] = ll.NewParam("", arg.Type())
		}
		f.declared[name] = f.NewFunc(name, result, params...)
	}
	return f.block.NewCall(f.declared[name], args...)
}

// intrinsic calls an LLVM intrinsic whose result has the type of its first operand.
func (f *function) intrinsic(name string, args ...value.Value) *ll.InstCall {
	return f.callNamed("llvm."+name+"."+suffix(args[0].Type()), args[0].Type(), args...)
}

func suffix(t lltypes.Type) string {
	switch t := t.(type) {
	case *lltypes.VectorType:
		return fmt.Sprintf("v%d%s", t.Len, suffix(t.ElemType))
	case *lltypes.FloatType:
		return map[lltypes.FloatKind]string{lltypes.FloatKindFloat: "f32", lltypes.FloatKindDouble: "f64"}[t.Kind]
	}
	return t.String()
}

// helper is a function that several places share, so that the size of what LLVM compiles stays small.
type helper struct {
	definition *ll.Func
	results    []lanes // only their types and shapes
}

// inlineBudget is how many of a module's frequent helpers are put in line.
const inlineBudget = 10

// share runs build, which may use nothing but its arguments, in a helper function. Calls with the same name and
// argument shapes share one. If it is frequent, and the module is small so far, the code goes in line instead.
func (f *function) share(name string, frequent bool, args []lanes, build func(*function, []lanes) []lanes) []lanes {
	if frequent && f.inlined < inlineBudget {
		f.inlined++
		return build(f, args)
	}
	values := []value.Value{f.worker}
	for _, arg := range args {
		name += fmt.Sprintf(".%s%c%d", arg.t, "ulv"[arg.Kind], arg.Stride)
		values = append(values, arg.v)
	}
	if f.helpers[name] == nil {
		f.helpers[name] = f.defineHelper(name, args, build)
	}
	h := f.helpers[name]
	call, results := f.block.NewCall(h.definition, values...), append([]lanes(nil), h.results...)
	call.CallingConv = h.definition.CallingConv
	for k := range results {
		results[k].v = f.block.NewExtractValue(call, uint64(k))
	}
	return results
}

func (f *function) defineHelper(name string, args []lanes, build func(*function, []lanes) []lanes) *helper {
	params, paramTypes := append([]lanes(nil), args...), make([]lltypes.Type, len(args))
	for k, arg := range args {
		paramTypes[k] = arg.v.Type()
	}
	h := f.define(name, lltypes.Void, paramTypes...)
	h.width = f.width
	h.definition.CallingConv = enum.CallingConvFast
	for k := range params {
		params[k].v = h.definition.Params[1+k]
	}
	results := build(h, params)
	packedType := lltypes.NewStruct()
	for _, result := range results {
		packedType.Fields = append(packedType.Fields, result.v.Type())
	}
	var packed value.Value = constant.NewUndef(packedType)
	for k, result := range results {
		packed = h.block.NewInsertValue(packed, result.v, uint64(k))
	}
	h.definition.Sig.RetType = packedType
	h.block.NewRet(packed)
	return &helper{h.definition, results}
}
