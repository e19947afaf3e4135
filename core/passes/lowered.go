package passes

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/taichi-go/taichi_go/core/analysis"
	"github.com/taichi-go/taichi_go/core/ir"
)

// Report is something that running code can tell the user. The code knows it only by its number.
type Report struct {
	Kind  ir.MessageKind `json:"kind"`
	Parts []ir.Part      `json:"parts"`
	Site  *ir.Site       `json:"site"`
}

// StackReport is the number of the report that a kernel needs more stack than its thread has.
const StackReport = 0

// Lowered is a kernel that is ready for the code generator.
type Lowered struct {
	Kernel  *ir.Kernel
	Variant ir.Variant
	Reports []Report
	Tasks   []*ir.Instr

	reportOf  map[*ir.Instr]int
	failureOf map[*ir.Instr]int
}

func newLowered(u *unit) *Lowered {
	l := &Lowered{Kernel: u.Kernel, Variant: u.variant, reportOf: map[*ir.Instr]int{}, failureOf: map[*ir.Instr]int{}}
	noStack := Report{ir.OutOfMemory, text(
		"the kernel's local matrices do not fit on this thread's stack: keep them in a field, or raise threading.stack_size()"), u.Site}
	l.Reports = append([]Report{StackReport: noStack}, u.warnings...)
	type key struct {
		message *ir.Message
		site    *ir.Site
	}
	numbers := map[key]int{}
	number := func(message *ir.Message, site *ir.Site) int {
		if _, known := numbers[key{message, site}]; !known {
			numbers[key{message, site}] = len(l.Reports)
			l.Reports = append(l.Reports, Report{message.Kind, message.Parts, site})
		}
		return numbers[key{message, site}]
	}
	tooDeep := &ir.Message{Kind: ir.Recursion, Parts: []ir.Part{{Text: "calls of ti.real_func are nested too deeply"}}}
	for _, body := range u.Bodies() {
		body.Walk(func(in *ir.Instr) {
			message := in.Message
			if in.Op == ir.Claim || in.Op == ir.Roster {
				l.failureOf[in] = number(message, in.Site)
			}
			switch {
			case in.Op == ir.Task:
				l.Tasks = append(l.Tasks, in)
			case in.Op == ir.Call:
				message = tooDeep
			case in.Access != nil && in.Access.Checks > 0:
				message = in.Access.Warning
			}
			if message != nil {
				l.reportOf[in] = number(message, in.Site)
			}
		})
	}
	return l
}

// ReportOf returns the number of the report of a Print, an Assert, a Call or a guarded access.
func (l *Lowered) ReportOf(in *ir.Instr) int { return l.reportOf[in] }

// FailureOf returns the number of the report with which a Claim or a Roster fails.
func (l *Lowered) FailureOf(in *ir.Instr) int { return l.failureOf[in] }

// Explain says, for each top-level loop, how it uses threads and lanes, and why it does not use more.
func (l *Lowered) Explain() string {
	var text strings.Builder
	var explain func(b *ir.Block)
	explain = func(b *ir.Block) {
		for _, in := range b.Instrs {
			if in.Op != ir.For {
				for _, inner := range in.Blocks {
					explain(inner)
				}
				continue
			}
			fmt.Fprintf(&text, "loop%s: %s, %s\n", where(in), threadsOf(in), lanesOf(in))
			in.Body().Walk(func(inner *ir.Instr) {
				if analysis.HasLanes(inner) {
					fmt.Fprintf(&text, "  inner loop%s: %s\n", where(inner), lanesOf(inner))
				}
			})
		}
	}
	explain(l.Kernel.Body)
	if text.Len() == 0 {
		return "no loops: 1 thread, 1 lane\n"
	}
	return text.String()
}

func where(in *ir.Instr) string {
	if in.Site == nil {
		return ""
	}
	return fmt.Sprintf(" at %s:%d", filepath.Base(in.Site.File), in.Site.Line)
}

func threadsOf(loop *ir.Instr) string {
	threads := "all threads"
	switch {
	case !loop.Loop.Parallel:
		return "1 thread (it is serial)"
	case loop.Loop.Threads > 0:
		threads = fmt.Sprintf("up to %d threads (ti.loop_config)", loop.Loop.Threads)
	}
	if loop.Loop.Ordered {
		threads += " in runs of at least 512 iterations, in order"
	}
	return threads
}

func lanesOf(loop *ir.Instr) string {
	text := "1 lane"
	if analysis.HasLanes(loop) {
		text = fmt.Sprintf("%d lanes", loop.Loop.Lanes)
	}
	if loop.Loop.Why != "" {
		text += " (" + loop.Loop.Why + ")"
	}
	return text
}
