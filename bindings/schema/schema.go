// Package schema lists all that crosses between Go and Python: the records, and the constants that both need.
//
// A record is a Go struct, and in Python a dict. It crosses in CPython's marshal format, whichever way it goes and
// whether through gopy or in the transformer's conversation with its host. python/taichi_go/_schema.py is generated
// from these lists, so mypy holds Python to them: run `go test ./bindings/schema -update` after a change.
package schema

import (
	"encoding/base64"
	"reflect"

	"github.com/taichi-go/taichi_go/core/diag"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/launch"
	"github.com/taichi-go/taichi_go/core/layout"
	"github.com/taichi-go/taichi_go/core/transform"
	"github.com/taichi-go/taichi_go/core/transform/wire"
	"github.com/taichi-go/taichi_go/core/types"
	"github.com/taichi-go/taichi_go/llvmjit"
	"github.com/taichi-go/taichi_go/llvmjit/codegen"
	"github.com/taichi-go/taichi_go/llvmjit/export"
	"github.com/taichi-go/taichi_go/llvmjit/llvm"
	"github.com/taichi-go/taichi_go/pyfront/marshal"
)

// records are the whole messages. Those that they hold are found from them.
var records = []reflect.Type{
	reflect.TypeFor[diag.Error](),

	reflect.TypeFor[layout.Node](),
	reflect.TypeFor[layout.Placement](),

	reflect.TypeFor[wire.Job](),
	reflect.TypeFor[wire.Source](),
	reflect.TypeFor[wire.Storage](),
	reflect.TypeFor[wire.Operands](),

	reflect.TypeFor[llvm.Search](),
	reflect.TypeFor[LlvmRequest](),
	reflect.TypeFor[LlvmReply](),
	reflect.TypeFor[Backend](),
	reflect.TypeFor[Build](),
	reflect.TypeFor[Code](),
	reflect.TypeFor[codegen.Launcher](),

	reflect.TypeFor[launch.Signature](),
	reflect.TypeFor[launch.Array](),
	reflect.TypeFor[Launch](),

	reflect.TypeFor[export.Platform](),
	reflect.TypeFor[export.Toolchain](),
	reflect.TypeFor[export.Kernel](),
	reflect.TypeFor[AddedKernel](),
	reflect.TypeFor[export.Function](),
	reflect.TypeFor[export.Field](),
	reflect.TypeFor[export.Order](),
	reflect.TypeFor[export.Recipe](),
}

type constant struct {
	name  string
	value any
	about string
}

// constants are the rules that Python needs before Go is loaded, or too often to ask.
var constants = []constant{
	{"MARSHAL_VERSION", marshal.Version, "Of the format in which everything crosses."},
	{"ERROR_KINDS", diag.Classes, "The exceptions that an Error may name."},
	{"MARGIN", layout.Margin, "Readable bytes on either side of a tree, for vector loads that overhang it."},
	{"MAX_AXES", layout.MaxAxes, "The greatest rank of a field."},
	{"MAX_EXTENT", layout.MaxExtent, "The most indices on one axis."},
	{"INSTRUCTION_SETS", llvmjit.InstructionSets(), "What kernels may be held to."},
	{"CONVERSIONS", conversions(), "Each scalar type, and how printf shows it by default."},
	{"MAX_CONTAINER_DEPTH", transform.MaxContainerDepth, "How deeply Python values may hold one another."},
}

func conversions() (pairs []string) {
	for t := types.U1; t <= types.F64; t++ {
		pairs = append(pairs, t.String()+" "+ir.Part{Type: t}.Conversion())
	}
	return pairs
}

// Backend describes the LLVM in use, and the processor.
type Backend struct {
	llvm.Description
	llvm.Target
	VectorBytes int `json:"vector_bytes"`
}

// LlvmRequest is what Go asks of llvmlite, and has only the fields that its kind needs.
type LlvmRequest struct {
	Kind string `json:"kind"` // "describe", "compile", "link" or "unlink"
	llvm.Job
	llvm.Form
	Object   []byte         `json:"object"` // which defines Symbol
	Builtins []llvm.Builtin `json:"builtins"`
	Address  uint64         `json:"address"`
}

// LlvmReply answers one, likewise.
type LlvmReply struct {
	Error       string            `json:"error"`
	Description *llvm.Description `json:"description"`
	Output      []byte            `json:"output"`
	Address     uint64            `json:"address"`
}

// Build asks for the machine code of one variant of a program.
type Build struct {
	Variant        ir.Variant `json:"variant"`
	InstructionSet string     `json:"instruction_set"`
	CacheFolder    []byte     `json:"cache_folder"` // empty to do without the disk cache
	CacheBytes     int64      `json:"cache_bytes"`
	WantsSymbols   bool       `json:"wants_symbols"`
}

// Code says how to enter loaded code, and what it may have to say.
type Code struct {
	Entries []uint64         `json:"entries"` // the address of the serial body, and then of each task
	Reports []Report         `json:"reports"` // by number
	Symbols []llvmjit.Symbol `json:"symbols"` // for each entry, if they were asked for

	Strategies []ir.Strategy   `json:"strategies"` // by task: those that it was built with, perhaps from an earlier run
	Rivals     [][]ir.Strategy `json:"rivals"`     // by task: those that are worth timing
}

// Report is a print, a warning or a failure.
type Report struct {
	Kind   ir.MessageKind `json:"kind"`
	Raises diag.Class     `json:"raises"` // if it ends a launch
	Parts  []ir.Part      `json:"parts"`
	Site   *ir.Site       `json:"site"`
}

// Launch is what a launch context has made of its arguments.
type Launch struct {
	Slots   []byte        `json:"slots"`
	Variant ir.Variant    `json:"variant"`
	Route   *launch.Route `json:"route"` // nil if none was asked for, or there is none
}

// AddedKernel is a kernel of an export.Module.
type AddedKernel struct {
	Number   int      `json:"number"`
	Warnings []Report `json:"warnings"`
}

// Reports describes what code means by each number.
func Reports(reports []ir.Report) (described []Report) {
	for _, r := range reports {
		described = append(described, Report{Kind: r.Kind, Raises: diag.ClassOf(r.Kind), Parts: r.Parts, Site: r.Site})
	}
	return described
}

// Pack returns a record as a message for gopy, which carries only text and so gets base64.
func Pack(record any) string {
	return base64.StdEncoding.EncodeToString(marshal.Append(nil, record))
}

// Unpack reads a message into the record that target points to.
func Unpack(message string, target any) error {
	data, err := base64.StdEncoding.DecodeString(message)
	if err != nil {
		return err
	}
	datum, err := marshal.Decode(data)
	if err != nil {
		return err
	}
	return marshal.Assign(target, datum)
}
