// Package explain tells the user, in words, what the passes made of a kernel's loops.
package explain

import (
	"fmt"
	"strings"

	"github.com/taichi-go/taichi_go/core/ir"
)

// Loops says, for each top-level loop of a kernel in the stage Lanes, how it uses threads and lanes, and why it does
// not use more.
func Loops(k *ir.Kernel) string {
	var text strings.Builder
	var visit func(b *ir.Block)
	visit = func(b *ir.Block) {
		for _, in := range b.Instrs {
			switch {
			case in.Op != ir.For:
				for _, inner := range in.Blocks {
					visit(inner)
				}
			case !in.Loop().Spare:
				describe(&text, in)
			}
		}
	}
	if visit(k.Body); text.Len() == 0 {
		return "no loops: 1 thread, 1 lane\n"
	}
	return text.String()
}

func describe(text *strings.Builder, loop *ir.Instr) {
	fmt.Fprintf(text, "loop%s: %s, %s\n", loop.Site.At(), threadsOf(loop.Loop()), lanesOf(loop))
	for _, note := range loop.Loop().Notes {
		fmt.Fprintf(text, "  %s\n", note)
	}
	describeInner(text, loop.Body())
}

func describeInner(text *strings.Builder, b *ir.Block) {
	for _, in := range b.Instrs {
		if in.Op == ir.For && in.Loop().Spare {
			continue
		}
		if in.Op == ir.For && (in.HasLanes() || len(in.Loop().Notes) > 0) {
			fmt.Fprintf(text, "  inner loop%s: %s\n", in.Site.At(), lanesOf(in))
			for _, note := range in.Loop().Notes {
				fmt.Fprintf(text, "    %s\n", note)
			}
		}
		for _, inner := range in.Blocks {
			describeInner(text, inner)
		}
	}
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
