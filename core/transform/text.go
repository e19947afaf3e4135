package transform

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/taichi-go/taichi_go/core/diag"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
	"github.com/taichi-go/taichi_go/pyfront"
)

// text is a string with holes for run-time values. It can be printed, or be the message of an assertion.
type text struct {
	parts  []ir.Part
	values []*ir.Instr
}

func (x *text) write(literal string) {
	if last := len(x.parts) - 1; last >= 0 && x.parts[last].Type == types.Void {
		x.parts[last].Text += literal
	} else if literal != "" {
		x.parts = append(x.parts, ir.Part{Text: literal})
	}
}

// value is a plain string if the text has no holes.
func (x *text) value() Value {
	switch {
	case len(x.values) > 0:
		return x
	case len(x.parts) == 0:
		return ""
	}
	return x.parts[0].Text
}

func isText(v Value) bool {
	_, isString := v.(string)
	_, hasHoles := v.(*text)
	return isString || hasHoles
}

// show appends a value as print shows it. The spec applies to each number in it.
func (t *ASTTransformer) show(out *text, v Value, spec string) {
	t.spend(1)
	switch v := v.(type) {
	case string:
		out.write(v)
	case *text:
		for _, part := range v.parts {
			if part.Type == types.Void {
				out.write(part.Text)
			} else {
				out.parts = append(out.parts, part)
			}
		}
		out.values = append(out.values, v.values...)
	case *Matrix:
		t.showAll(out, "[", nil, t.items(t.runTimeMatrix(v)), spec, "]")
	case *List:
		t.showAll(out, "[", nil, v.Items, spec, "]")
	case *Struct:
		t.showAll(out, "{", mapped(v.Names, func(name string) Value { return name }), v.Members, spec, "}")
	case *Dict:
		t.showAll(out, "{", v.Keys, v.Values, spec, "}")
	default:
		t.showLeaf(out, v, spec)
	}
}

func (t *ASTTransformer) showAll(out *text, opening string, keys, items []Value, spec, closing string) {
	out.write(opening)
	for k, item := range items {
		if k > 0 {
			out.write(", ")
		}
		if keys != nil {
			t.showField(out, keys[k], 'r', "")
			out.write(": ")
		}
		t.show(out, item, spec)
	}
	out.write(closing)
}

func (t *ASTTransformer) showLeaf(out *text, v Value, spec string) {
	_, isInt := hostInt(v)
	switch {
	case isInt && intConstant(t.options.DefaultInt, v) == nil:
		t.showLeaf(out, t.convert(v, types.I64), spec)
	case isScalar(v):
		in := t.scalar(v)
		out.parts = append(out.parts, ir.Part{Type: in.Type, Format: t.printfFormat(spec, in.Type)})
		out.values = append(out.values, in)
	case isVectorLike(v):
		t.show(out, t.nested(v), spec)
	case kindOf(v) == Sequence:
		t.show(out, t.expand(v, 0), spec)
	case kindOf(v) == Field || !IsStatic(v):
		panic(t.mistake(diag.Type, "Cannot print %s from a kernel. Print its elements.", Describe(v)))
	default:
		t.show(out, t.python(Builtin("str"), v), "")
	}
}

// A spec is printf's, without the percent sign; Python's < and > may align it.
var (
	specPattern    = regexp.MustCompile(`^([<>]?)([-+ #0]*)(\d{0,4})(\.\d{1,4})?(?:hh?|ll?)?([diuoxXfFeEgGaA]?)$`)
	percentPattern = regexp.MustCompile(`%([-+ #0]*\d*(?:\.\d+)?(?:hh?|ll?)?[a-zA-Z%]?)`)
)

func (t *ASTTransformer) printfFormat(spec string, of types.Type) string {
	if spec == "" {
		return ""
	}
	letters := "uoxX"
	switch {
	case of.IsFloat():
		letters = "fFeEgGaA"
	case of.IsSigned():
		letters = "dixXo"
	case of == types.U1:
		letters = "udi"
	}
	match := specPattern.FindStringSubmatch(spec)
	if match == nil || !strings.Contains(letters, match[5]) {
		panic(t.mistake(diag.Type, "The format %q does not suit an %s. Formats are those of printf, and for this type "+
			"end in one of: %s.", spec, of, strings.Join(strings.Split(letters, ""), " ")))
	}
	if match[1] == "<" {
		match[2] += "-"
	}
	return "%" + match[2] + match[3] + match[4] + (match[5] + letters)[:1]
}

// showField appends one {field} of an f-string or of str.format. Python formats what it knows, unless it is a number
// with a spec of printf's.
func (t *ASTTransformer) showField(out *text, v Value, conversion rune, spec string) {
	if !IsStatic(v) || conversion == 0 && isNumeric(v) && (spec != "" && specPattern.MatchString(spec) || !isScalar(v)) {
		t.show(out, v, spec)
		return
	}
	if conversion != 0 {
		v = t.python(map[rune]Builtin{'s': "str", 'r': "repr", 'a': "ascii"}[conversion], v)
	}
	t.show(out, t.python(Builtin("format"), v, spec), "")
}

func (t *ASTTransformer) buildJoinedStr(n *pyfront.JoinedStr) Value {
	out := new(text)
	for _, piece := range n.Values {
		if field, isField := piece.(*pyfront.FormattedValue); isField {
			t.buildFormattedValue(out, field)
		} else {
			t.show(out, t.buildExpr(piece), "")
		}
	}
	return out.value()
}

func (t *ASTTransformer) buildFormattedValue(out *text, n *pyfront.FormattedValue) {
	value, spec := t.buildExpr(n.Value), Value("")
	if n.Spec != nil {
		spec = t.buildExpr(n.Spec)
	}
	t.showField(out, value, n.Conversion, t.staticString(spec, "A format"))
}

func (t *ASTTransformer) staticString(v Value, what string) string {
	s, isString := v.(string)
	if !isString {
		panic(t.mistake(diag.Type, "%s must be a string that is known while compiling.", what))
	}
	return s
}

// format is str.format. Unlike Python's it lets {} and {0} mix, and insists that every argument is used.
func (t *ASTTransformer) format(args []Value, keywords []Keyword) Value {
	out, rest, positional := new(text), t.staticString(args[0], "A format"), args[1:]
	automatic, needed, used := 0, 0, map[string]bool{}
	for {
		at := strings.IndexAny(rest, "{}")
		if at < 0 {
			break
		}
		out.write(rest[:at])
		if rest = rest[at:]; len(rest) > 1 && rest[1] == rest[0] {
			out.write(rest[:1])
			rest = rest[2:]
			continue
		}
		field, after, closed := strings.Cut(rest[1:], "}")
		if rest[0] != '{' || !closed {
			panic(t.mistake(diag.Syntax, "The format has an unmatched brace. Write {{ or }} to print one."))
		}
		rest = after
		field, spec, _ := strings.Cut(field, ":")
		name, conversion, _ := strings.Cut(field, "!")
		if len(conversion) > 1 || !strings.Contains("sra", conversion) {
			panic(t.mistake(diag.Syntax, "The format has the unknown conversion !%s.", conversion))
		}
		position, err := strconv.Atoi(name)
		if name == "" {
			position, err = automatic, nil
			automatic++
		}
		var value Value
		if err == nil && position >= 0 {
			if needed = max(needed, min(position, MaxUnrolled)+1); position >= len(positional) {
				continue
			}
			value = positional[position]
		} else if k := slices.IndexFunc(keywords, func(k Keyword) bool { return k.Name == name }); k >= 0 {
			value, used[name] = keywords[k].Value, true
		} else {
			panic(t.mistake(diag.Syntax, "The format needs a value named %q.", name))
		}
		t.showField(out, value, rune((conversion + "\x00")[0]), spec)
	}
	out.write(rest)
	t.checkFormatCount(needed, len(positional))
	for _, keyword := range keywords {
		if !used[keyword.Name] {
			panic(t.mistake(diag.Syntax, "The format does not use %q.", keyword.Name))
		}
	}
	return out.value()
}

func (t *ASTTransformer) checkFormatCount(needed, given int) {
	if needed != given {
		panic(t.mistake(diag.Syntax, "The format shows %s, but it was given %d.", diag.Count(needed, "value", "values"), given))
	}
}

// percentFormat is `format % operand`. As in Python, a number is converted to suit its letter.
func (t *ASTTransformer) percentFormat(format string, operand Value) Value {
	values := []Value{operand}
	if list, isList := operand.(*List); isList && list.IsTuple {
		values = list.Items
	}
	out, done, needed := new(text), 0, 0
	for _, match := range percentPattern.FindAllStringIndex(format, -1) {
		out.write(format[done:match[0]])
		spec := format[match[0]+1 : match[1]]
		if done = match[1]; spec == "%" {
			out.write("%")
		} else if needed++; needed <= len(values) {
			t.showPercent(out, values[needed-1], spec)
		}
	}
	out.write(format[done:])
	t.checkFormatCount(needed, len(values))
	return out.value()
}

func (t *ASTTransformer) showPercent(out *text, value Value, spec string) {
	switch letter := spec[max(len(spec)-1, 0):]; {
	case IsStatic(value):
		t.show(out, t.python(modulo.name, "%"+spec, Tuple(value)), "")
	case letter == "s" || letter == "r" || !isNumeric(value):
		t.show(out, value, "")
	case strings.Contains("diu", letter):
		if t.elementType(value).IsFloat() {
			value = t.cast(value, types.I64)
		}
		t.show(out, value, strings.TrimSuffix(spec, letter))
	case strings.Contains("fFeEgG", letter) && t.elementType(value).IsInt():
		t.show(out, t.cast(value, types.F64), spec)
	default:
		t.show(out, value, spec)
	}
}

func (t *ASTTransformer) print(args []Value, keywords []Keyword) Value {
	options := t.bind("print", []Parameter{
		{Name: "sep", Default: " ", HasDefault: true}, {Name: "end", Default: "\n", HasDefault: true},
		{Name: "flush", HasDefault: true},
	}, nil, keywords)
	out := new(text)
	for k, arg := range args {
		if k > 0 {
			out.write(t.staticString(options[0], "sep"))
		}
		t.show(out, arg, "")
	}
	out.write(t.staticString(options[1], "end"))
	t.b.Print(out.parts, out.values...)
	return nil
}
