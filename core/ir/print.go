package ir

import (
	"fmt"
	"maps"
	"math"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/taichi-go/taichi_go/core/layout"
	"github.com/taichi-go/taichi_go/core/types"
)

// String prints all of the kernel, in the form that Parse reads: a line for each declaration, an empty line, and the
// code. Structs print as [field=value ...] without their zero fields, so a new field needs no change here.
//
//	kernel scale source [fastmath]
//	scalar by f32
//	array a f32 1 ()
//	@a = [name=a rank=1 components=(a.0)]
//
//	body {
//	  %1 = for [parallel] 0, $a.shape0 {(%2: i32)
//	    %3: f32 = atomic.mul @a %2, 0, $by
//	  }
//	}
func (k *Kernel) String() string {
	p := &printer{labels: map[any]string{}, taken: map[string]int{}, slots: map[int]*slotName{k.StreamSlot: {"$stream", types.U64}}}
	p.declare("kernel %s %s %s%s", quote(k.Name), k.Stage, p.show(k.Options), p.site(k.Site))
	if variant := p.show(k.Variant); variant != "[]" {
		p.declare("variant %s", variant)
	}
	p.parameters(k)
	for _, f := range k.Functions {
		p.declare("function %s %s", p.label(f, "", f.Name), p.show(f.Results))
	}
	for _, warning := range k.Warnings {
		p.declare("warning %s", p.show(warning))
	}
	p.code.WriteString("\nbody")
	p.block(k.Body, "")
	for _, f := range k.Functions {
		p.code.WriteString("\nbody " + p.labels[f])
		p.block(f.Body, "")
	}
	return strings.Join(slices.Concat(p.first, p.declarations), "\n") + "\n" + p.code.String() + "\n"
}

type slotName struct {
	label string
	t     types.Type
}

type printer struct {
	first, declarations []string // the sites, which anything may need, and the rest
	code                strings.Builder
	labels              map[any]string
	taken               map[string]int
	slots               map[int]*slotName
	values              int
}

func (p *printer) declare(format string, args ...any) {
	p.declarations = append(p.declarations, fmt.Sprintf(format, args...))
}

// label returns the one name of a thing in the text.
func (p *printer) label(thing any, sigil, name string) string {
	if p.labels[thing] == "" {
		label := sigil + url.QueryEscape(name)
		if p.taken[label]++; p.taken[label] > 1 || name == "" || name == "stream" || label[0] == '%' {
			label += "'" + strconv.Itoa(p.taken[label])
		}
		p.labels[thing] = label
	}
	return p.labels[thing]
}

// parameters declares what has slots, in their order.
func (p *printer) parameters(k *Kernel) {
	lines := map[int]string{}
	for _, param := range k.Params {
		name, array := p.label(param, "", param.Name), param.Array
		if array == nil {
			lines[param.Slot], p.slots[param.Slot] = fmt.Sprintf("scalar %s %s", name, param.Type), &slotName{"$" + name, param.Type}
			continue
		}
		lines[array.Slot] = fmt.Sprintf("array %s %s %d %s", name, array.Type, array.Rank, p.show(array.ElementShape))
		p.array(array, name)
		if param.Grad != nil {
			lines[array.Slot] += " grad"
			p.array(param.Grad, name+"'grad")
		}
	}
	for _, result := range k.Results {
		lines[result.Slot] = "result " + result.Type.String()
	}
	for _, tree := range k.Trees {
		lines[tree.Slot] = fmt.Sprintf("tree %s %s", p.label(tree, "", "t"), p.fields(reflect.ValueOf(*tree.Tree.Nodes[0])))
	}
	for _, slot := range slices.Sorted(maps.Keys(lines)) {
		p.declare("%s", lines[slot])
	}
}

func (p *printer) array(s *Storage, label string) {
	p.labels[s] = label
	maps.Copy(p.slots, s.slotNames(label))
}

func (s *Storage) slotNames(label string) map[int]*slotName {
	names := map[int]*slotName{}
	for axis := range s.Rank + len(s.ElementShape) {
		names[s.StrideSlot(axis)] = &slotName{fmt.Sprintf("$%s.stride%d", label, axis), types.I64}
		if axis < s.Rank {
			names[s.ExtentSlot(axis)] = &slotName{fmt.Sprintf("$%s.shape%d", label, axis), types.I32}
		}
	}
	return names
}

// quote leaves a plain word as it is, unless it would read as a comment.
func quote(text string) string {
	special := func(c rune) bool {
		return !unicode.IsLetter(c) && !unicode.IsDigit(c) && c != '_' && c != '.' && c != '/'
	}
	if text == "" || strings.ContainsFunc(text, special) || strings.HasPrefix(text, "//") {
		return strconv.Quote(text)
	}
	return text
}

// enumerations print by name.
var enumerations = map[reflect.Type][]string{
	reflect.TypeFor[Choice](): {"auto", "always", "never"},
	reflect.TypeFor[Kind]():   {"uniform", "linear", "varying"},
	reflect.TypeFor[Form]():   {"once", "even", "anyhow", "stencil", "copies", "window", "pieces"},
}

// shared returns the label of a struct that many instructions may refer to, and declares it the first time.
func (p *printer) shared(thing any, sigil, name string, among *[]string) string {
	if p.labels[thing] == "" {
		fields := p.fields(reflect.ValueOf(thing).Elem())
		*among = append(*among, p.label(thing, sigil, name)+" = "+fields)
	}
	return p.labels[thing]
}

func (p *printer) site(s *Site) string {
	if s == nil {
		return ""
	}
	return " " + p.show(s)
}

func (p *printer) show(thing any) string {
	switch x := thing.(type) {
	case *Instr:
		return p.value(x)
	case *Var:
		return p.label(x, "#", x.Name)
	case *Storage, *Function:
		return p.labels[x]
	case *Buffer:
		return p.shared(x, "@", x.Name, &p.declarations)
	case *Message:
		return p.shared(x, "?", string(x.Kind), &p.declarations)
	case *Site:
		return p.shared(x, "!", strconv.Itoa(x.Line), &p.first)
	case *Component:
		if x.Layout == nil {
			return p.labels[x.Storage] + "." + strconv.Itoa(x.Element)
		}
		return p.show(&x.SNode)
	case *SNode:
		text := p.labels[x.Storage] + "." + strconv.Itoa(x.Layout.ID)
		for _, origin := range x.Offset {
			text += "@" + strconv.Itoa(origin)
		}
		return text
	case *layout.Level:
		return strconv.Itoa(x.Number)
	}
	var items []string
	switch v := reflect.Indirect(reflect.ValueOf(thing)); v.Kind() {
	case reflect.Struct:
		return p.fields(v)
	case reflect.String:
		return quote(v.String())
	case reflect.Slice:
		for k := range v.Len() {
			items = append(items, p.show(v.Index(k).Interface()))
		}
	case reflect.Map:
		entries := thing.(map[int]int)
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			items = append(items, p.show(key), p.show(entries[key]))
		}
	default:
		if names := enumerations[v.Type()]; names != nil {
			return names[v.Uint()]
		}
		return fmt.Sprint(thing)
	}
	return "(" + strings.Join(items, " ") + ")"
}

// fields prints a struct, without the fields that a layout derives from its description.
func (p *printer) fields(v reflect.Value) string {
	var items []string
	for k := range v.NumField() {
		value := v.Field(k)
		if value.IsZero() || (value.Kind() == reflect.Slice || value.Kind() == reflect.Map) && value.Len() == 0 {
			continue
		}
		switch field := v.Type().Field(k); {
		case !field.IsExported() || field.Tag.Get("json") == "-":
		case value.Kind() == reflect.Bool:
			items = append(items, strings.ToLower(field.Name))
		default:
			items = append(items, strings.ToLower(field.Name)+"="+p.show(value.Interface()))
		}
	}
	return "[" + strings.Join(items, " ") + "]"
}

func (p *printer) value(in *Instr) string {
	text, implied := "", types.I32
	switch number, isFloat := in.FloatValue(); {
	case in.Op == Slot:
		text, implied = p.slots[int(in.Bits)].label, p.slots[int(in.Bits)].t
	case in.Op != Const:
		if p.labels[in] == "" {
			p.values++
			p.labels[in] = "%" + strconv.Itoa(p.values)
		}
		return p.labels[in]
	case in.Type == types.U1:
		return strconv.FormatBool(in.Bits != 0)
	case isFloat && (math.IsNaN(number) || math.IsInf(number, 0)):
		text = fmt.Sprintf("%#x", in.Bits)
	case isFloat:
		if text, implied = strconv.FormatFloat(number, 'g', -1, max(32, in.Type.Bits())), types.F32; !strings.ContainsAny(text, ".e") {
			text += ".0"
		}
	default:
		text = strconv.FormatInt(int64(in.Bits), 10)
	}
	if in.Type != implied {
		text += ":" + in.Type.String()
	}
	return text
}

func (p *printer) typed(in *Instr) string {
	if in.Shape != (Shape{}) {
		return p.value(in) + ": " + in.Type.String() + p.show(in.Shape)
	}
	return p.value(in) + ": " + in.Type.String()
}

func joined(values []*Instr, show func(*Instr) string) string {
	texts := make([]string, len(values))
	for k, in := range values {
		texts[k] = show(in)
	}
	return strings.Join(texts, ", ")
}

func (p *printer) block(b *Block, indent string) {
	if p.code.WriteString(" {"); len(b.Params) > 0 {
		p.code.WriteString("(" + joined(b.Params, p.typed) + ")")
	}
	for _, in := range b.Instrs {
		if v := in.Var(); v != nil && v.Ref != nil && p.labels[v] == "" {
			p.code.WriteString("\n" + indent + "  reference " + p.show(v) + " " + p.variable(v))
		}
		p.code.WriteString("\n" + indent + "  " + p.instr(in))
		for k, inner := range in.Blocks {
			if k == 0 || len(inner.Instrs) > 0 {
				p.block(inner, indent+"  ")
			}
		}
	}
	p.code.WriteString("\n" + indent + "}")
}

func (p *printer) variable(v *Var) string {
	unnamed := *v
	unnamed.Name = ""
	return p.show(unnamed)
}

func (p *printer) instr(in *Instr) string {
	text := in.Op.String()
	switch {
	case in.Type != types.Void:
		text = p.typed(in) + " = " + text
	case in.Op.IsLoop() || in.Op == Scope || in.Op == Call || in.Op == Roster || in.Op == Touch:
		text = p.value(in) + " = " + text
	}
	if in.Update() != Invalid {
		text += "." + in.Update().String()
	} else if in.Bits != 0 {
		text += "." + strconv.FormatUint(in.Bits, 10)
	}
	if in.Aux != nil {
		text += " " + p.show(in.Aux)
	}
	if in.Op == Declare {
		text += " " + p.variable(in.Var())
	}
	if len(in.Args) > 0 {
		text += " " + joined(in.Args, p.value)
	}
	for bit, name := range flagNames {
		if in.Flags&(1<<bit) != 0 {
			text += " +" + name
		}
	}
	return text + p.site(in.Site)
}
