package ir

import (
	"encoding/json"
	"fmt"
	"math"
	"net/url"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/taichi-go/taichi_go/core/layout"
	"github.com/taichi-go/taichi_go/core/types"
)

// Parse reads what Kernel.String prints. Text written by hand may name its values freely, have comments after //,
// and use an array a as the buffer @a without declaring that. It does not verify the kernel.
func Parse(text string) (kernel *Kernel, err error) {
	p := &parser{things: map[string]any{"$stream": SlotValue(types.U64, 0)}}
	p.tokens = slices.DeleteFunc(token.FindAllString(text+"\n", -1), func(t string) bool { return strings.HasPrefix(t, "//") })
	defer func() {
		if cause := recover(); cause != nil {
			line := 1 + strings.Count(strings.Join(p.tokens[:max(0, p.next-1)], ""), "\n")
			kernel, err = nil, fmt.Errorf("line %d: %v", line, cause)
		}
	}()
	for p.skipLines(); p.next < len(p.tokens); p.skipLines() {
		p.declaration()
	}
	return p.kernel, nil
}

var token = regexp.MustCompile(`//.*|"(?:[^"\\]|\\.)*"|[\n\[\](){},=:]|[^\s\[\](){},=:"]+`)

// parser panics on a mistake, and Parse recovers.
type parser struct {
	tokens  []string
	next    int
	kernel  *Kernel
	things  map[string]any // by label
	storage *Storage       // the last one named, to which the number of a level refers
}

func (p *parser) peek() string {
	if p.next == len(p.tokens) {
		panic("the text ends too soon")
	}
	return p.tokens[p.next]
}

func (p *parser) take() string {
	next := p.peek()
	p.next++
	return next
}

func (p *parser) accept(wanted string) bool {
	found := p.next < len(p.tokens) && p.peek() == wanted
	if found {
		p.next++
	}
	return found
}

func (p *parser) expect(wanted string) {
	if found := p.take(); found != wanted {
		panic(fmt.Sprintf("found %q instead of %q", found, wanted))
	}
}

func (p *parser) skipLines() {
	for p.accept("\n") {
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func among(names []string, name string) int {
	if !slices.Contains(names, name) {
		panic(fmt.Sprintf("%q is none of %v", name, names))
	}
	return slices.Index(names, name)
}

func (p *parser) named(label string) any {
	if p.things[label] == nil {
		panic(label + " is not defined")
	}
	return p.things[label]
}

// nameOf undoes printer.label.
func nameOf(label string) string {
	name, _, _ := strings.Cut(strings.TrimPrefix(label, "#"), "'")
	return must(url.QueryUnescape(name))
}

// read parses a value of any type that printer.show prints.
func read[T any](p *parser) (value T) {
	p.into(reflect.ValueOf(&value).Elem())
	return value
}

func (p *parser) into(v reflect.Value) {
	switch v.Interface().(type) {
	case *Instr:
		v.Set(reflect.ValueOf(p.value()))
	case *Var, *Function, *Buffer, *Message, *Site:
		v.Set(reflect.ValueOf(p.named(p.take())))
	case *Storage:
		p.storage = p.named(p.take()).(*Storage)
		v.Set(reflect.ValueOf(p.storage))
	case *Component:
		storage, number, offset := p.member()
		if offset != nil {
			storage.Field(number, offset)
		}
		v.Set(reflect.ValueOf(storage.components[number]))
	case *SNode:
		storage, number, offset := p.member()
		v.Set(reflect.ValueOf(&SNode{storage, storage.Tree.Nodes[number], offset}))
	case *layout.Level:
		v.Set(reflect.ValueOf(p.storage.Tree.Levels[read[int](p)]))
	case types.Type:
		t, known := types.Named(p.take())
		if v.SetUint(uint64(t)); !known {
			panic("there is no such type")
		}
	default:
		p.intoPlain(v)
	}
}

func (p *parser) intoPlain(v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		p.into(v.Elem())
	case reflect.Struct:
		for p.expect("["); !p.accept("]"); {
			name := p.take()
			switch field := v.FieldByNameFunc(func(field string) bool { return strings.ToLower(field) == name }); {
			case !field.IsValid():
				panic(fmt.Sprintf("a %s has no field %q", v.Type().Name(), name))
			case p.accept("="):
				p.into(field)
			default:
				field.SetBool(true)
			}
		}
	case reflect.Slice:
		for p.expect("("); !p.accept(")"); {
			v.Set(reflect.Append(v, reflect.Zero(v.Type().Elem())))
			p.into(v.Index(v.Len() - 1))
		}
	case reflect.Map:
		entries := map[int]int{}
		for pair := range slices.Chunk(read[[]int](p), 2) {
			entries[pair[0]] = pair[1]
		}
		v.Set(reflect.ValueOf(entries))
	case reflect.String:
		if v.SetString(p.take()); strings.HasPrefix(v.String(), `"`) {
			v.SetString(must(strconv.Unquote(v.String())))
		}
	case reflect.Float64:
		v.SetFloat(must(strconv.ParseFloat(p.take(), 64)))
	case reflect.Uint8:
		v.SetUint(uint64(among(enumerations[v.Type()], p.take())))
	default:
		v.SetInt(must(strconv.ParseInt(p.take(), 10, 64)))
	}
}

// member reads storage.number@origin@origin.
func (p *parser) member() (storage *Storage, number int, offset []int) {
	parts := strings.Split(p.take(), "@")
	dot := strings.LastIndex(parts[0], ".")
	for _, origin := range parts[1:] {
		offset = append(offset, must(strconv.Atoi(origin)))
	}
	return p.named(parts[0][:max(0, dot)]).(*Storage), must(strconv.Atoi(parts[0][dot+1:])), offset
}

func (p *parser) site() *Site {
	if !strings.HasPrefix(p.peek(), "!") {
		return nil
	}
	return read[*Site](p)
}

func (p *parser) declaration() {
	k := p.kernel
	switch word := p.take(); word {
	case "kernel":
		name, stage := read[string](p), Stage(among(stageNames, p.take()))
		p.kernel = NewKernel(name, read[Options](p))
		p.kernel.Stage, p.kernel.Site = stage, p.site()
	case "variant":
		k.Variant = read[Variant](p)
	case "scalar":
		label := p.take()
		p.things["$"+label] = k.AddScalar(nameOf(label), read[types.Type](p)).Value()
	case "array":
		p.array(p.take())
	case "result":
		k.AddResult(read[types.Type](p))
	case "tree":
		label := p.take()
		p.things[label] = k.AddTree(must(layout.Parse(string(must(json.Marshal(read[layout.Node](p)))))))
	case "function":
		label := p.take()
		f := &Function{Name: nameOf(label), Results: read[[]types.Type](p)}
		p.things[label], k.Functions = f, append(k.Functions, f)
	case "warning":
		k.Warnings = append(k.Warnings, read[Report](p))
	case "body":
		if p.peek() == "{" {
			k.Body = p.block()
		} else {
			f := read[*Function](p)
			f.Body = p.block()
		}
	default:
		thing := []any{new(Buffer), new(Message), new(Site)}[among([]string{"@", "?", "!"}, word[:1])]
		p.expect("=")
		p.into(reflect.ValueOf(thing).Elem())
		p.things[word] = thing
	}
}

func (p *parser) array(label string) {
	buffer := p.kernel.AddArray(nameOf(label), read[types.Type](p), read[int](p), read[[]int](p), p.accept("grad"))
	for ; buffer != nil; buffer, label = buffer.Grad, label+"'grad" {
		storage := buffer.Components[0].Storage
		p.things[label], p.things["@"+label] = storage, buffer
		for slot, name := range storage.slotNames(label) {
			p.things[name.label] = SlotValue(name.t, slot)
		}
	}
}

func (p *parser) value() *Instr {
	word, t := p.take(), types.Void
	if p.accept(":") {
		t = read[types.Type](p)
	}
	or := func(implied types.Type) types.Type {
		if t == types.Void {
			return implied
		}
		return t
	}
	switch {
	case word[0] == '%':
		return p.named(word).(*Instr)
	case word[0] == '$':
		slot := p.named(word).(*Instr)
		return SlotValue(or(slot.Type), int(slot.Bits))
	case word == "true" || word == "false":
		return Bool(word == "true")
	case strings.HasPrefix(word, "0x") && t.IsFloat():
		return Float(t, math.Float64frombits(must(strconv.ParseUint(word, 0, 64))))
	case strings.ContainsAny(word, ".e"):
		return Float(or(types.F32), must(strconv.ParseFloat(word, max(32, t.Bits()))))
	}
	return Int(or(types.I32), must(strconv.ParseInt(word, 10, 64)))
}

// define reads the name of a new value, with its type and shape if it has them.
func (p *parser) define(in *Instr) {
	if p.things[p.take()] = in; p.accept(":") {
		in.Type = read[types.Type](p)
	}
	if p.peek() == "[" {
		in.Shape = read[Shape](p)
	}
}

func (p *parser) block() *Block {
	b := new(Block)
	p.expect("{")
	for more := p.accept("("); more; more = p.take() == "," {
		p.define(b.AddInput(types.Void))
	}
	for p.skipLines(); !p.accept("}"); p.skipLines() {
		if p.accept("reference") {
			p.variable()
		} else {
			b.Instrs = append(b.Instrs, p.instr())
		}
	}
	return b
}

func (p *parser) variable() *Var {
	label, v := p.take(), read[Var](p)
	v.Name, p.things[label] = nameOf(label), &v
	return &v
}

func opNamed(name string) Op {
	for op := range opCount {
		if op.String() == name {
			return op
		}
	}
	panic(fmt.Sprintf("there is no operation %q", name))
}

func (p *parser) instr() *Instr {
	in := new(Instr)
	if p.peek()[0] == '%' {
		p.define(in)
		p.expect("=")
	}
	name, suffix, hasSuffix := strings.Cut(p.take(), ".")
	if in.Op = opNamed(name); ops[in.Op].updates {
		in.Bits = uint64(opNamed(suffix))
	} else if hasSuffix {
		in.Bits = must(strconv.ParseUint(suffix, 10, 64))
	}
	in.Aux = p.payload(in.Op)
	for more := !strings.ContainsAny(p.peek()[:1], "\n{}+!"); more; more = p.accept(",") {
		in.Args = append(in.Args, p.value())
	}
	for p.peek()[0] == '+' {
		in.Flags |= 1 << among(flagNames, p.take()[1:])
	}
	in.Site = p.site()
	for range ops[in.Op].blocks {
		b := new(Block)
		if p.peek() == "{" {
			b = p.block()
		}
		in.Blocks = append(in.Blocks, b)
	}
	return in
}

func (p *parser) payload(op Op) Payload {
	switch kind := ops[op].payload; {
	case kind == 0:
		return nil
	case op == Declare:
		return p.variable()
	case kind == anAccess:
		return read[*Access](p)
	case kind == aLoop:
		return read[*Loop](p)
	case kind == aNode:
		return read[*SNode](p)
	}
	return p.named(p.take()).(Payload)
}
