package scalar

import (
	"slices"

	"github.com/taichi-go/taichi_go/core/ir"
)

// RemoveDeadCode deletes what nothing observable depends on. A While always stays, since it may never end.
func RemoveDeadCode(body *ir.Block) {
	escaping := ir.Escaping(body)
	removeOverwrittenStores(body, escaping, false)

	var pending []*ir.Instr
	live, parents, writers := map[*ir.Instr]bool{}, map[*ir.Instr]*ir.Instr{}, map[*ir.Var][]*ir.Instr{}
	mark := func(in *ir.Instr) {
		if in != nil && !in.Floating() && !live[in] {
			live[in], pending = true, append(pending, in)
		}
	}
	var scan func(b *ir.Block, parent *ir.Instr)
	scan = func(b *ir.Block, parent *ir.Instr) {
		for _, in := range b.Instrs {
			parents[in] = parent
			if in.Var() != nil && in.Writes() && !escaping[in.Var()] {
				writers[in.Var()] = append(writers[in.Var()], in)
			} else if observable(in) {
				mark(in)
			}
			for _, inner := range in.Blocks {
				scan(inner, in)
			}
		}
	}
	scan(body, nil)
	for len(pending) > 0 {
		in := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		mark(parents[in])
		for _, arg := range in.Args {
			mark(arg)
		}
		if in.Var() != nil {
			for _, writer := range writers[in.Var()] {
				mark(writer)
			}
			delete(writers, in.Var())
		}
	}
	sweep(body, live)
}

func observable(in *ir.Instr) bool {
	switch in.Op {
	case ir.Load, ir.Read, ir.IsActive, ir.Length, ir.Result, ir.Across, ir.Every, ir.Entry, ir.If, ir.For, ir.Scope, ir.Task, ir.Finally:
		return false
	}
	return !in.Op.Pure()
}

func sweep(b *ir.Block, live map[*ir.Instr]bool) {
	b.Instrs = slices.DeleteFunc(b.Instrs, func(in *ir.Instr) bool { return !live[in] })
	for _, in := range b.Instrs {
		for _, inner := range in.Blocks {
			sweep(inner, live)
		}
	}
}

// removeOverwrittenStores deletes a store to a variable that is stored again, or ends, before it can be read.
// Where a failure would run a cleanup, whatever can fail counts as a read.
func removeOverwrittenStores(b *ir.Block, escaping map[*ir.Var]bool, cleansUp bool) {
	unread, dead := map[*ir.Var]*ir.Instr{}, map[*ir.Instr]bool{}
	var own []*ir.Var
	for _, in := range b.Instrs {
		switch {
		case in.Op == ir.Declare:
			own = append(own, in.Var())
		case in.Op == ir.Store && in.Var() != nil && len(in.Args) == 1 && !escaping[in.Var()]:
			dead[unread[in.Var()]], unread[in.Var()] = true, in
		case in.Var() != nil:
			delete(unread, in.Var())
		case len(unread) > 0 && (len(in.Blocks) > 0 || cleansUp && observable(in)):
			unread = map[*ir.Var]*ir.Instr{}
		}
		for _, inner := range in.Blocks {
			removeOverwrittenStores(inner, escaping, cleansUp || in.Op == ir.Finally)
		}
	}
	for _, v := range own {
		dead[unread[v]] = true
	}
	b.Instrs = slices.DeleteFunc(b.Instrs, func(in *ir.Instr) bool { return dead[in] })
}
