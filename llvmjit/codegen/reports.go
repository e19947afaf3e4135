package codegen

import "github.com/taichi-go/taichi_go/core/ir"

// stackReport is the number of the report that a kernel needs more stack than its thread has.
const stackReport = 0

var tooDeep = &ir.Message{Kind: ir.Recursion, Parts: ir.Words("calls of ti.real_func are nested too deeply")}

// reports numbers what a kernel can tell the user.
type reports struct {
	list    []ir.Report
	of      map[*ir.Instr]int // a Print, an Assert, a Call or a guarded access
	failure map[*ir.Instr]int // of a Claim or a Roster
}

func numberReports(kernel *ir.Kernel) reports {
	noStack := ir.Report{Kind: ir.OutOfMemory, Site: kernel.Site, Parts: ir.Words(
		"the kernel's local matrices do not fit on this thread's stack: keep them in a field, or raise threading.stack_size()")}
	r := reports{append([]ir.Report{stackReport: noStack}, kernel.Warnings...), map[*ir.Instr]int{}, map[*ir.Instr]int{}}
	type key struct {
		message *ir.Message
		site    *ir.Site
	}
	numbers := map[key]int{}
	number := func(message *ir.Message, site *ir.Site) int {
		if _, known := numbers[key{message, site}]; !known {
			numbers[key{message, site}] = len(r.list)
			r.list = append(r.list, ir.Report{Kind: message.Kind, Parts: message.Parts, Site: site})
		}
		return numbers[key{message, site}]
	}
	kernel.Walk(func(in *ir.Instr) {
		message := in.Message()
		if in.Op == ir.Claim || in.Op == ir.Roster {
			r.failure[in] = number(ir.NoBlockLeft, in.Site)
		}
		if access := in.Access(); access != nil && access.Checks > 0 {
			message = access.Warning
		} else if in.Op == ir.Call {
			message = tooDeep
		}
		if message != nil {
			r.of[in] = number(message, in.Site)
		}
	})
	return r
}
