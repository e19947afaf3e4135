// Package watch holds the passes that help a user to find a mistake: the checks for NaN and for races, the warning of a
// recurrence, and the clock around each loop. None changes what a correct kernel computes.
package watch

import (
	"slices"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// DropLabels removes the labels of loops, once the checks have copied what they want from them.
func DropLabels(k *ir.Kernel) {
	if !k.Options.Labelled() {
		return
	}
	k.Rewrite(func(r *ir.Rewriter, in *ir.Instr) *ir.Instr {
		if in.Op == ir.Label {
			return nil
		}
		return r.Keep(in)
	})
}

// labels reports whether an instruction in the body of a loop is its Label, and not that of a loop unrolled there.
func labels(in, loop *ir.Instr) bool {
	return in.Op == ir.Label && loop != nil && in.Site == loop.Site
}

// sentence is a message with the values for its holes.
type sentence struct {
	parts  []ir.Part
	values []*ir.Instr
}

func words(text string) sentence { return sentence{parts: ir.Words(text)} }

func sentenceOf(label *ir.Instr) sentence { return sentence{label.Message().Parts, label.Args} }

func number(value *ir.Instr) sentence {
	part := ir.Part{Type: value.Type}
	if value.Type.IsFloat() {
		part.Format = "%g"
	}
	return sentence{[]ir.Part{part}, []*ir.Instr{value}}
}

func joined(separator string, pieces ...sentence) (s sentence) {
	for k, piece := range pieces {
		if k > 0 && separator != "" {
			s.parts = append(s.parts, ir.Part{Text: separator})
		}
		s.parts, s.values = append(s.parts, piece.parts...), append(s.values, piece.values...)
	}
	return s
}

func numbers(separator string, values []*ir.Instr) sentence {
	var pieces []sentence
	for _, value := range values {
		pieces = append(pieces, number(value))
	}
	return joined(separator, pieces...)
}

// cell spells a place as the user would subscript it.
func cell(p ir.Place) sentence {
	switch {
	case p.Var != nil:
		return words(p.Var.Name)
	case p.Buffer.Rank == 0:
		return words(p.Buffer.Name + "[None]" + p.Buffer.Aside())
	}
	return joined("", words(p.Buffer.Name+"["), numbers(", ", p.Index[:p.Buffer.Rank]), words("]"+p.Buffer.Aside()))
}

// fail ends the launch with a sentence if a condition holds.
func fail(b *ir.Builder, condition *ir.Instr, kind ir.MessageKind, s sentence) {
	var parts []ir.Part
	for _, part := range s.parts {
		if last := len(parts) - 1; last >= 0 && part.Type == types.Void && parts[last].Type == types.Void {
			parts[last].Text += part.Text
		} else {
			parts = append(parts, part)
		}
	}
	b.Assert(b.Op(ir.Not, condition), kind, parts, slices.Clone(s.values)...)
}

func warn(k *ir.Kernel, site *ir.Site, text string) {
	k.Warnings = append(k.Warnings, ir.Report{Kind: ir.Warning, Site: site, Parts: ir.Words(text)})
}

// either is a disjunction, of which nil is false.
func either(b *ir.Builder, x, y *ir.Instr) *ir.Instr {
	switch {
	case x == nil || y.Is(1):
		return y
	case x.Is(1):
		return x
	}
	return b.Op(ir.Or, x, y)
}

func both(b *ir.Builder, x, y *ir.Instr) *ir.Instr {
	if x.Is(1) {
		return y
	}
	return b.Op(ir.And, x, y)
}
