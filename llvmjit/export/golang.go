package export

import (
	"fmt"
	"go/token"
	"strconv"
	"strings"

	"github.com/taichi-go/taichi_go/core/types"
)

// goType is the type of a scalar in memory.
func goType(t types.Type) string {
	switch t {
	case types.U1:
		return "bool"
	case types.F32, types.F64:
		return fmt.Sprint("float", t.Bits())
	}
	return strings.TrimSuffix(cType(t), "_t")
}

// goPackage is the Go face of a library.
type goPackage struct {
	Name      string
	Functions []*goFunction
	Fields    []goField
}

type goFunction struct {
	Name, CName string
	TakesState  bool
	Comment     string
	Parameters  []string
	Results     []string
	Checks      []string // calls of checkShape
	Arguments   []string // of the call of C
}

type goField struct {
	*field
	GoName, IndexName, ShapeName string
}

func (m *Module) inGo(library string) *goPackage {
	p := &goPackage{Name: newScope("main init C documentation", token.IsKeyword).take(library)}
	own := "C Error Status State NewState InterfaceVersion InstructionSet SetMaxThreads SetRandomSeed"
	for _, s := range statuses {
		own += " " + s.GoName
	}
	// go vet holds methods of some names to the signatures of standard interfaces.
	globals, methods := goScope(own), goScope("Close Format Is As Unwrap Scan Seek ReadByte ReadRune WriteByte UnreadByte UnreadRune")
	for _, f := range m.functions {
		names := map[bool]*scope{false: globals, true: methods}[f.TakesState()]
		p.Functions = append(p.Functions, f.inGo(library, names.take(camelCase(f.Name, true))))
	}
	for _, f := range m.fields {
		name := camelCase(f.Name, true)
		p.Fields = append(p.Fields, goField{f, methods.take("Field" + name), globals.take("Index" + name), globals.take("Shape" + name)})
	}
	return p
}

func (f *function) inGo(library, name string) *goFunction {
	g := &goFunction{Name: name, CName: library + "_" + f.Name, TakesState: f.TakesState()}
	names := goScope("C s err runtime unsafe first checkShape errorOf")
	if g.TakesState {
		g.Arguments = append(g.Arguments, "s.pointer()")
	}
	var notes []string
	extents := map[*argument][]string{}
	for _, a := range f.Arguments {
		name, scalar := names.take(camelCase(a.Name, false)), passedAs(a.Type)
		switch {
		case a.IsArray:
			notes = append(notes, name+": "+a.about(g.takeSlice(a, name, names, extents)))
		case a.Entries == 0:
			g.Parameters = append(g.Parameters, name+" "+goType(scalar))
			g.Arguments = append(g.Arguments, fmt.Sprintf("C.%s(%s)", cType(scalar), name))
		default:
			g.Parameters = append(g.Parameters, name+" "+a.goValueType())
			g.Arguments = append(g.Arguments, pointerTo(scalar, name))
		}
	}
	for _, a := range f.Outputs {
		name := names.take(camelCase(a.Name, false))
		g.Results = append(g.Results, name+" "+a.goValueType())
		g.Arguments = append(g.Arguments, pointerTo(passedAs(a.Type), name))
	}
	g.Results = append(g.Results, "err error")
	g.Comment = "// " + strings.ReplaceAll(fmt.Sprintf("%s calls %s.\n\n%s", name, g.CName, f.doc(notes)), "\n", "\n// ")
	return g
}

func (a *argument) goValueType() string {
	if a.Entries == 0 {
		return goType(passedAs(a.Type))
	}
	return fmt.Sprintf("[%d]%s", a.Entries, goType(passedAs(a.Type)))
}

func pointerTo(t types.Type, variable string) string {
	return fmt.Sprintf("(*C.%s)(unsafe.Pointer(&%s))", cType(t), variable)
}

// takeSlice declares an array, whose slice must hold exactly its elements. It returns the parameters for its extents.
func (g *goFunction) takeSlice(a *argument, name string, names *scope, extents map[*argument][]string) (declared []string) {
	element := ""
	for _, extent := range a.ElementShape {
		element += fmt.Sprintf("[%d]", extent)
	}
	g.Parameters = append(g.Parameters, fmt.Sprintf("%s []%s%s", name, element, goType(a.Type)))
	g.Arguments = append(g.Arguments, fmt.Sprintf("(*C.%s)(first(%s))", cType(a.Type), name))
	for axis := range a.Rank {
		extent := "len(" + name + ")"
		switch {
		case a.GradOf != nil:
			extent = extents[a.GradOf][axis]
		case len(a.Shape) > 0:
			extent = fmt.Sprint(a.Shape[axis])
		case a.Rank > 1:
			extent = names.take(camelCase(a.extentName(axis), false))
			g.Parameters, declared = append(g.Parameters, extent+" int"), append(declared, extent)
		}
		if extents[a] = append(extents[a], extent); axis < a.openAxes() {
			g.Arguments = append(g.Arguments, "C.int64_t("+extent+")")
		}
	}
	if a.Rank != 1 || a.openAxes() == 0 {
		arguments := append([]string{strconv.Quote(g.Name + ": " + name), "len(" + name + ")"}, extents[a]...)
		g.Checks = append(g.Checks, "checkShape("+strings.Join(arguments, ", ")+")")
	}
	return declared
}
