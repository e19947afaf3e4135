package dense

import (
	"slices"

	"github.com/taichi-go/taichi_go/core/cost"
	"github.com/taichi-go/taichi_go/core/depend"
	"github.com/taichi-go/taichi_go/core/ir"
)

// mostParts bounds the tasks that one loop becomes.
const mostParts = 4

// distribution shares out the writes of a loop among parts that run one after another. Each part computes for itself
// whatever its writes need. The sums into each buffer, which nothing in the loop reads, are a part of their own and
// come first, as each may want another order of the loops. The other writes are cut before and after each inner loop.
type distribution struct {
	*nest
	parts       int
	partOf      map[*ir.Instr]int // of each write to a buffer
	statementOf map[*ir.Instr]int // the place in the body of each instruction, or of the construct around it
}

// distributed returns tasks that together do what a nest does, if one of them could then be permuted, or nil.
func distributed(n *nest, target cost.Target) (tasks []*ir.Instr) {
	body := n.loop.Body()
	if !body.Holds(ir.For) || body.Holds(ir.Assert) || len(cost.Carried(n.loop)) > 0 || n.kernel.Variant.Overlap {
		return nil
	}
	d, gains := shareOut(n), false
	if d.parts < 2 || d.parts > mostParts {
		return nil
	}
	for part := range d.parts {
		task := d.extract(part)
		if task == nil {
			return nil
		}
		if better, deep := permuted(n.with(task), target); better != nil {
			task, gains = better, gains || deep
		}
		task.TaskLoop().Loop().Note("it is part %d of %d of the loop, so that each part can have its own order", part+1, d.parts)
		tasks = append(tasks, task)
	}
	if !gains {
		return nil
	}
	return tasks
}

func shareOut(n *nest) *distribution {
	d := &distribution{nest: n, partOf: map[*ir.Instr]int{}, statementOf: map[*ir.Instr]int{}}
	sums, open := map[*ir.Buffer]int{}, false
	n.loop.Body().Walk(func(in *ir.Instr) {
		if _, seen := sums[in.Buffer()]; in.Op == ir.Scatter && !seen {
			sums[in.Buffer()] = len(sums)
		}
	})
	d.parts = len(sums)
	for at, statement := range n.loop.Body().Instrs {
		alone := &ir.Block{Instrs: []*ir.Instr{statement}}
		open = open && !alone.Holds(ir.For)
		alone.Walk(func(in *ir.Instr) {
			switch d.statementOf[in] = at; {
			case in.Op == ir.Scatter:
				d.partOf[in] = sums[in.Buffer()]
			case in.Buffer() != nil && in.Writes():
				if !open {
					d.parts, open = d.parts+1, true
				}
				d.partOf[in] = d.parts - 1
			}
		})
		open = open && !alone.Holds(ir.For)
	}
	return d
}

// extract returns the task of one part, or nil if it would load something too early or too late.
func (d *distribution) extract(part int) *ir.Instr {
	copies := ir.NewCloner()
	task, original := copies.Instr(d.task), map[*ir.Instr]*ir.Instr{}
	for in, copied := range copies.Values {
		original[copied] = in
	}
	ir.NewRewriter(func(r *ir.Rewriter, in *ir.Instr) *ir.Instr {
		if owner, writes := d.partOf[original[in]]; writes && owner != part {
			return nil
		}
		return r.Keep(in)
	}).Rewrite(task.Body())
	d.simplify(task.Body())
	if task.TaskLoop() == nil || task.TaskLoop().Body().Contains(func(in *ir.Instr) bool {
		return in.Op == ir.Load && in.Buffer() != nil && !d.keepsOrder(original[in], part)
	}) {
		return nil
	}
	return task
}

// keepsOrder reports whether a load in some part still follows and precedes the same writes.
func (d *distribution) keepsOrder(load *ir.Instr, part int) bool {
	read := depend.Locations(d.kernel, load)
	for write, owner := range d.partOf {
		meets := slices.ContainsFunc(depend.Locations(d.kernel, write), func(l depend.Location) bool { return slices.Contains(read, l) })
		if meets && write.Op != ir.Scatter && owner != part && (d.statementOf[write]-d.statementOf[load])*(owner-part) <= 0 {
			return false
		}
	}
	return true
}
