// Package dense holds the passes that make a regular nest use registers and caches well: tiles of rows, an interior
// without guards, runs that are turned in registers, and narrow lanes. Each takes and leaves the stage Loops.
//
// They work on a parallel loop whose last axis will have the lanes. Most give its body a usual version, which is what
// they change, beside a general one that serves the borders and the rows left over (see ir.Every). Unroll-and-jam is
// Callahan, Carr and Kennedy's (1990), and packing is Goto and van de Geijn's (2008).
package dense

import (
	"slices"

	"github.com/taichi-go/taichi_go/core/index"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/passes/scalar"
)

// nest is a parallel loop that may have lanes.
type nest struct {
	kernel     *ir.Kernel
	task, loop *ir.Instr
	facts      *index.Facts // in the loop
	// before emits serial code in front of the task, which is where the bounds of its loop must come from.
	before *ir.Builder
	// instead, if a pass sets it, emits what stands in the place of the task.
	instead func()
}

// eachNest offers the nests of a kernel to change, and tidies up if that reports a change.
func eachNest(k *ir.Kernel, change func(*nest) bool) {
	var at index.Cursor
	changed := false
	at.Rewrite(k.Body, ir.NewRewriter(func(r *ir.Rewriter, in *ir.Instr) *ir.Instr {
		if in.Op != ir.Task {
			return r.Keep(in)
		}
		n := &nest{kernel: k, task: in, loop: in.TaskLoop(), before: &r.Builder, instead: func() { r.Emit(in) }}
		if n.loop != nil && n.loop.Loop().Lockstep && !n.loop.Loop().Spare && isDense(n.loop) {
			n.facts = at.Inside(n.loop, 0)
			changed = change(n) || changed
		}
		n.instead()
		return nil
	}))
	if changed {
		scalar.Simplify(k)
		scalar.Hoist(k)
	}
}

func isDense(loop *ir.Instr) bool {
	return loop.Node() == nil && !loop.Body().Contains(func(in *ir.Instr) bool {
		return in.Node() != nil || in.Op == ir.Call || in.Op == ir.Address || in.Op == ir.Print || in.Op == ir.Touch ||
			in.Buffer() != nil && slices.ContainsFunc(in.Place().Components(), func(c *ir.Component) bool { return !c.Layout.IsDense() })
	})
}

// with returns the nest of a task that could take the place of this one.
func (n *nest) with(task *ir.Instr) *nest {
	return &nest{kernel: n.kernel, task: task, loop: task.TaskLoop(), facts: n.facts.Unconditional().Inside(task.TaskLoop(), 0)}
}

// simplify simplifies some code apart from its kernel.
func (n *nest) simplify(b *ir.Block) {
	scalar.Simplify(&ir.Kernel{Stage: ir.Loops, Options: n.kernel.Options, Variant: n.kernel.Variant, Body: b})
}

func (n *nest) lastAxis() int { return len(n.loop.Body().Params) - 1 }

// lane is the index that will differ from lane to lane.
func (n *nest) lane() *ir.Instr { return n.loop.Body().Params[n.lastAxis()] }

// fewestIterations is the least that a loop of known size must have to repay more code.
const fewestIterations = 256

func (n *nest) isTiny() bool {
	trips, known := ir.Trips(n.loop)
	return known && trips < fewestIterations && !n.loop.Body().Holds(ir.For)
}

// varying returns what differs from lane to lane in a part of the loop, taking it that every variable does.
func (n *nest) varying(b *ir.Block) map[*ir.Instr]bool {
	varying := map[*ir.Instr]bool{n.lane(): true}
	b.Walk(func(in *ir.Instr) {
		varying[in] = in.Var() != nil || slices.ContainsFunc(in.Args, func(arg *ir.Instr) bool { return varying[arg] })
		if in.Op == ir.For && varying[in] {
			varying[in.Body().Params[0]] = true
		}
	})
	return varying
}

// versions returns the outermost branches between two versions of a part of the body.
func (n *nest) versions() []*ir.Instr { return versionsIn(n.loop.Body()) }

func versionsIn(b *ir.Block) (branches []*ir.Instr) {
	for _, in := range b.Instrs {
		if in.HasUsualVersion() {
			branches = append(branches, in)
			continue
		}
		for _, inner := range in.Blocks {
			branches = append(branches, versionsIn(inner)...)
		}
	}
	return branches
}

// addVersion makes a loop's body the general version beside a new one, which serves all lanes so far.
func addVersion(loop *ir.Instr, usual *ir.Block) *ir.Instr {
	body := loop.Body()
	general := &ir.Block{Instrs: body.Instrs}
	body.Instrs = nil
	return emitVersions(&ir.Builder{Block: body, Site: loop.Site}, ir.Bool(true), usual, general)
}

func emitVersions(b *ir.Builder, condition *ir.Instr, usual, general *ir.Block) *ir.Instr {
	markSpare(general)
	every := b.Emit(&ir.Instr{Op: ir.Every, Type: condition.Type, Args: []*ir.Instr{condition}})
	return b.Emit(&ir.Instr{Op: ir.If, Args: []*ir.Instr{every}, Blocks: []*ir.Block{usual, general}})
}

func markSpare(b *ir.Block) {
	b.Walk(func(in *ir.Instr) {
		if in.Op == ir.For {
			in.Loop().Spare = true
		}
	})
}

// copyOf copies the instructions of a block, which go on using its indices.
func copyOf(b *ir.Block) *ir.Block { return ir.NewCloner().Block(&ir.Block{Instrs: b.Instrs}) }

// insertBefore puts what build emits in front of an instruction, at any depth of a block.
func insertBefore(b *ir.Block, anchor *ir.Instr, build func(*ir.Builder)) {
	if at := slices.Index(b.Instrs, anchor); at >= 0 {
		emitted := new(ir.Block)
		build(&ir.Builder{Block: emitted, Site: anchor.Site})
		b.Instrs = slices.Insert(b.Instrs, at, emitted.Instrs...)
		return
	}
	for _, in := range b.Instrs {
		for _, inner := range in.Blocks {
			insertBefore(inner, anchor, build)
		}
	}
}

// isCounted reports whether an instruction is a loop that runs each of its iterations to the end.
func isCounted(in *ir.Instr) bool {
	return in.Op == ir.For && !ir.EndsEarly(in) && !ir.Targeted(in, ir.Continue)
}
