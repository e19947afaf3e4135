package export

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/taichi-go/taichi_go/core/diag"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// reportInC returns the initialiser of a TiReport.
func (k *kernel) reportInC(report ir.Report) string {
	place, source := k.locate(report.Site)
	parts, status := report.Parts, "TI_CALL_FAILED"
	if class := diag.ClassOf(report.Kind); class == diag.Memory || class == diag.Recursion {
		status = "TI_CALL_NO_MEMORY"
	}
	switch report.Kind {
	case ir.Output:
	case ir.Overflow:
		parts = slices.Concat(ir.Words(place), parts)
	case ir.OutOfBounds, ir.Caution, ir.Warning:
		parts = slices.Concat(ir.Words(place+"warning: "), parts, ir.Words(source+"\n"))
	case ir.Raised:
		parts = slices.Concat(ir.Words(place), k.exceptionParts(parts), ir.Words(source))
	default:
		parts = slices.Concat(ir.Words(place), parts, ir.Words(source))
	}
	var text strings.Builder
	for _, part := range parts {
		text.WriteString(partInC(part) + ", ")
	}
	return fmt.Sprintf("{(const TiPart[]){%s{0}}, %s}", text.String(), status)
}

// locate returns what goes before and after a message about the innermost line that is the user's. The folder of the
// file is left out, since the library will be elsewhere.
func (k *kernel) locate(site *ir.Site) (place, source string) {
	site = cmp.Or(site, k.source.Site)
	if site == nil {
		return k.source.Name + ": ", ""
	}
	for site.Caller != nil && k.about.Sources[site.File] == nil {
		site = site.Caller
	}
	if lines := k.about.Sources[site.File]; site.Line >= 1 && site.Line <= len(lines) {
		source = " [" + strings.TrimSpace(lines[site.Line-1]) + "]"
	}
	return fmt.Sprintf("%s:%d: in %s: ", filepath.Base(site.File), site.Line, site.Function), source
}

// exceptionParts puts the class and the constant arguments of a raise among the parts that are known at run time.
func (k *kernel) exceptionParts(parts []ir.Part) []ir.Part {
	var number int64
	k.source.Walk(func(in *ir.Instr) {
		// Copies of an instruction share their message.
		if message := in.Message(); message != nil && message.Kind == ir.Raised && &message.Parts[0] == &parts[0] {
			number, _ = in.Args[1].IntValue()
		}
	})
	raised := k.about.Exceptions[number]
	// The first value is that number, and picks the class.
	shown := []ir.Part{{Type: types.I32, Choices: append(make([]string, number), raised.Class)}}
	separator, parts := ": ", parts[1:]
	for _, a := range raised.Arguments {
		shown = slices.Concat(shown, ir.Words(separator+a.Text), parts[:a.Parts])
		separator, parts = ", ", parts[a.Parts:]
	}
	return shown
}

func partInC(part ir.Part) string {
	switch {
	case part.Type == types.Void:
		return fmt.Sprintf("{'t', %s}", quoted(part.Text))
	case len(part.Choices) > 0:
		var choices []string
		for _, choice := range part.Choices {
			choices = append(choices, quoted(choice))
		}
		return fmt.Sprintf("{'c', 0, (const char *const[]){%s}}", strings.Join(choices, ", "))
	}
	format, kind := part.Conversion(), 'u'
	if part.Type.IsFloat() {
		return fmt.Sprintf("{'f', %s}", quoted(format))
	}
	letter := format[len(format)-1:]
	if part.Type.IsSigned() {
		kind = 'i'
	} else if letter == "d" || letter == "i" {
		letter = "u"
	}
	return fmt.Sprintf("{'%c', %s}", kind, quoted(format[:len(format)-1]+"ll"+letter))
}

// quoted returns a string literal of C, in ASCII and without trigraphs.
func quoted(text string) string {
	var literal strings.Builder
	for _, b := range []byte(text) {
		if b < ' ' || b > '~' || strings.IndexByte(`"\?`, b) >= 0 {
			_, _ = fmt.Fprintf(&literal, `\%03o`, b)
		} else {
			literal.WriteByte(b)
		}
	}
	return `"` + literal.String() + `"`
}
