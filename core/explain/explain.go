// Package explain tells the user, in words, what the passes made of a kernel's loops, and what would make them faster.
package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/taichi-go/taichi_go/core/ir"
)

// written is a loop as the user wrote it. The passes may have made several of it, which keep its site.
type written struct {
	pieces []*ir.Instr
	spare  bool // it also has a version for when a test in front of it fails
}

// outermost groups the loops of some blocks that no other For there holds.
func outermost(blocks ...*ir.Block) (loops []*written) {
	bySite := map[*ir.Site]*written{}
	var visit func(b *ir.Block)
	visit = func(b *ir.Block) {
		for _, in := range b.Instrs {
			if in.Op != ir.For {
				for _, inner := range in.Blocks {
					visit(inner)
				}
				continue
			}
			if bySite[in.Site] == nil {
				bySite[in.Site] = new(written)
				loops = append(loops, bySite[in.Site])
			}
			if w := bySite[in.Site]; in.Loop().Spare {
				w.spare = true
			} else {
				w.pieces = append(w.pieces, in)
			}
		}
	}
	for _, b := range blocks {
		visit(b)
	}
	return slices.DeleteFunc(loops, func(w *written) bool { return len(w.pieces) == 0 })
}

// main returns the piece that does most of the work: the first of the widest.
func (w *written) main() *ir.Instr {
	width := func(loop *ir.Instr) (lanes int) {
		(&ir.Block{Instrs: []*ir.Instr{loop}}).Walk(func(in *ir.Instr) {
			if in.HasLanes() {
				lanes = max(lanes, in.Loop().Lanes)
			}
		})
		return lanes
	}
	return slices.MaxFunc(w.pieces, func(x, y *ir.Instr) int { return width(x) - width(y) })
}

func (w *written) notes() (notes []string) {
	for _, piece := range w.pieces {
		notes = append(notes, piece.Loop().Notes...)
	}
	return notes
}

// Loops says, for each top-level loop of a kernel in the stage Lanes, how it uses threads and lanes, why it does not
// use more, what was done to it, and what the user could do.
func Loops(k *ir.Kernel) string {
	var paragraphs []string
	for _, w := range outermost(k.Body) {
		loop := w.main()
		lines := []string{fmt.Sprintf("loop%s: %s, %s", loop.Site.At(), threadsOf(loop.Loop()), lanesOf(loop))}
		lines = append(lines, indented(slices.Concat(w.notes(), measures(k, w), innerLoops(loop), advice(k, loop)))...)
		paragraphs = append(paragraphs, strings.Join(lines, "\n")+"\n")
	}
	if len(paragraphs) == 0 {
		return "no loops: 1 thread, 1 lane\n"
	}
	// A static loop around one, or a function that is called twice, repeats it.
	return strings.Join(distinct(paragraphs), "")
}

func distinct(texts []string) (kept []string) {
	for _, text := range texts {
		if !slices.Contains(kept, text) {
			kept = append(kept, text)
		}
	}
	return kept
}

func indented(texts []string) (lines []string) {
	for _, text := range distinct(texts) {
		lines = append(lines, "  "+strings.ReplaceAll(text, "\n", "\n  "))
	}
	return lines
}

func innerLoops(outer *ir.Instr) (texts []string) {
	for _, w := range outermost(outer.Body()) {
		loop := w.main()
		if notes := w.notes(); loop.HasLanes() || len(notes) > 0 {
			head := fmt.Sprintf("inner loop%s: %s", loop.Site.At(), lanesOf(loop))
			texts = append(texts, strings.Join(append([]string{head}, indented(notes)...), "\n"))
		}
		texts = append(texts, innerLoops(loop)...)
	}
	return texts
}

func threadsOf(options *ir.Loop) string {
	threads := "all threads"
	switch {
	case !options.Parallel:
		return "1 thread (it is serial)"
	case options.Threads > 0:
		threads = fmt.Sprintf("up to %d threads (ti.loop_config)", options.Threads)
	}
	if !options.AnyOrder {
		threads += " in runs of at least 512 iterations, in order"
	}
	return threads
}

func lanesOf(loop *ir.Instr) string {
	text := "1 lane"
	if loop.HasLanes() {
		text = fmt.Sprintf("%d lanes", loop.Loop().Lanes)
	}
	if loop.Loop().Why != "" {
		text += " (" + loop.Loop().Why + ")"
	}
	return text
}
