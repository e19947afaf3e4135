package export

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/taichi-go/taichi_go/core/types"
)

// cType is the type of a scalar in memory.
func cType(t types.Type) string {
	switch {
	case t == types.U1:
		return "bool"
	case t == types.F32:
		return "float"
	case t == types.F64:
		return "double"
	case t.IsSigned():
		return fmt.Sprintf("int%d_t", t.Bits())
	}
	return fmt.Sprintf("uint%d_t", t.Bits())
}

// passedAs is the type in which a scalar is passed and returned, since neither C99 nor Go has halves.
func passedAs(t types.Type) types.Type {
	if t == types.F16 {
		return types.F32
	}
	return t
}

// cFunction is a function as C declares and defines it.
type cFunction struct {
	*function
	Parameters []string
	Notes      []string // on the parameters
	Inputs     []string // statements that fill the words
	Returning  []string // and that hand out the results
}

// inC names the parameters after the user's, or else by number, which no macro of the runtime's can spoil.
func (f *function) inC(library string, byName bool) *cFunction {
	c, names := &cFunction{function: f}, cScope("state")
	declare := func(format, name string) string {
		if name = names.take(snakeCase(name)); !byName {
			name = fmt.Sprint("p", len(c.Parameters))
		}
		c.Parameters = append(c.Parameters, fmt.Sprintf(format, name))
		return name
	}
	if f.TakesState() {
		c.Parameters = append(c.Parameters, library+"_state *state")
	}
	for _, a := range f.Arguments {
		switch scalar := cType(passedAs(a.Type)); {
		case a.IsArray:
			c.takeArray(a, declare)
		case a.Entries == 0:
			c.set(a.Word, toWord(a.Type, declare(scalar+" %s", a.Name)))
		default:
			name := declare(fmt.Sprintf("const %s %%s[%d]", scalar, a.Entries), a.Name)
			c.Inputs = append(c.Inputs,
				fmt.Sprintf(`if (!%s) return ti_error(TI_CALL_BAD_ARGUMENT, "%%s is null", %s);`, name, quoted(library+"_"+f.Name+": "+a.Name)),
				fmt.Sprintf("for (int k = 0; k < %d; k++) words[%d + k] = %s;", a.Entries, a.Word, toWord(a.Type, name+"[k]")))
		}
	}
	for _, a := range f.Outputs {
		scalar, value := cType(passedAs(a.Type)), fmt.Sprintf("words[%d + k]", a.Word)
		format := scalar + " *%s"
		if a.Entries > 0 {
			format = fmt.Sprintf("%s %%s[%d]", scalar, a.Entries)
		}
		if a.Type.IsFloat() {
			value = "ti_number_in(" + value + ")"
		}
		c.Returning = append(c.Returning, fmt.Sprintf("for (int k = 0; %s && k < %d; k++) %[1]s[k] = (%[3]s)%[4]s;",
			declare(format, a.Name), max(1, a.Entries), scalar, value))
	}
	if c.Parameters == nil {
		c.Parameters = []string{"void"}
	}
	return c
}

func (c *cFunction) set(word int, value any) {
	c.Inputs = append(c.Inputs, fmt.Sprintf("words[%d] = %v;", word, value))
}

func (c *cFunction) takeArray(a *argument, declare func(format, name string) string) {
	format := cType(a.Type) + " *%s"
	if !a.Written {
		format = "const " + format
	}
	name := declare(format, a.Name)
	c.set(a.Word, "(uintptr_t)"+name)
	var extents []string
	for axis := range a.Rank {
		switch word := a.Word + 1 + axis; {
		case a.GradOf != nil:
			c.set(word, fmt.Sprintf("words[%d]", a.GradOf.Word+1+axis))
		case len(a.Shape) > 0:
			c.set(word, a.Shape[axis])
		default:
			extents = append(extents, declare("int64_t %s", a.extentName(axis)))
			c.set(word, "(uint64_t)"+extents[axis])
		}
	}
	c.Notes = append(c.Notes, name+": "+a.about(extents))
}

func (a *argument) extentName(axis int) string {
	if a.Rank == 1 {
		return a.Name + "_length"
	}
	return fmt.Sprint(a.Name, "_extent", axis)
}

// about describes an array, given what the extents are called that the caller gives.
func (a *argument) about(extents []string) string {
	use := map[bool]string{false: "only read", true: "written"}[a.Written]
	element := describeElement(a.Type, a.ElementShape)
	if a.Type == types.F16 {
		element += " as bits"
	}
	switch {
	case a.GradOf != nil:
		return "the gradient of the array before it, and of that shape; " + use
	case len(a.Shape) > 0:
		return fmt.Sprintf("%s, of shape %s; %s", element, tuple(a.Shape), use)
	case len(extents) < a.Rank:
		return fmt.Sprintf("%s; %s", element, use)
	}
	return fmt.Sprintf("%s, of shape %s; %s", element, tuple(extents), use)
}

// toWord converts a scalar to what a slot holds.
func toWord(t types.Type, value string) string {
	switch {
	case t == types.F16:
		return "ti_word_of(ti_round_to_half(" + value + "))"
	case t.IsFloat():
		return "ti_word_of(" + value + ")"
	}
	return "(uint64_t)" + value
}

// Comment returns the comment above the declaration.
func (c *cFunction) Comment() string {
	harmless := strings.NewReplacer("*/", "* /", "/*", "/ *", "??", "? ?", "\\\n", "\\ .\n")
	lines := strings.Split(harmless.Replace(c.doc(c.Notes)), "\n")
	if len(lines) == 1 {
		return "/* " + lines[0] + " */"
	}
	return strings.ReplaceAll("/* "+strings.Join(lines, "\n * ")+"\n */", " * \n", " *\n")
}

// doc returns the docstring, without characters that a compiler would refuse, and then some notes.
func (f *function) doc(notes []string) string {
	text := strings.Map(func(r rune) rune {
		if r != '\n' && !strconv.IsGraphic(r) {
			return ' '
		}
		return r
	}, strings.TrimSpace(f.Doc))
	if len(notes) > 0 {
		text += "\n\n  - " + strings.Join(notes, "\n  - ")
	}
	return text
}
