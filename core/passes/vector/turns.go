package vector

import (
	"cmp"
	"slices"

	"github.com/taichi-go/taichi_go/core/depend"
	"github.com/taichi-go/taichi_go/core/index"
	"github.com/taichi-go/taichi_go/core/ir"
)

// turn is Turned accesses to neighbouring cells. Their loop's iterations are independent, so only what one lane does
// decides whether they may come together.
type turn struct {
	members []*ir.Instr
	closed  bool
}

// groupTurns makes a group of the Turned accesses in a block that lie side by side and have no guard.
func groupTurns(b *ir.Block, kernel *ir.Kernel, groups *int) {
	if !slices.ContainsFunc(b.Instrs, func(in *ir.Instr) bool { return in.Flags&ir.Turned != 0 }) {
		return
	}
	var turns []*turn
	var writes []*ir.Instr
	turnOf := map[*ir.Instr]*turn{}
	for _, in := range b.Instrs {
		if in.Op.Pure() || in.Var() != nil && in.Var().Ref == nil {
			continue
		}
		if in.Access() == nil || in.Var() != nil {
			turns, writes = nil, nil
			continue
		}
		meets := func(other *ir.Instr) bool { return depend.MayMeet(kernel, in, other) }
		for _, t := range turns {
			t.closed = t.closed || t.members[0].Writes() && slices.ContainsFunc(t.members, meets)
		}
		if in.Flags&ir.Turned != 0 && in.Access().Checks == 0 && (in.Op == ir.Write || in.Op == ir.Read && !slices.ContainsFunc(writes, meets)) {
			at := slices.IndexFunc(turns, func(t *turn) bool { return t.accepts(in) })
			if at < 0 {
				at, turns = len(turns), append(turns, new(turn))
			}
			turns[at].members, turnOf[in] = append(turns[at].members, in), turns[at]
		}
		if in.Writes() {
			writes = append(writes, in)
		}
	}
	instrs := b.Instrs
	b.Instrs = nil
	for _, in := range instrs {
		switch t := turnOf[in]; {
		case t == nil || len(t.members) == 1:
			b.Instrs = append(b.Instrs, in)
		case in.Op == ir.Read && in == t.members[0], in.Op == ir.Write && in == t.members[len(t.members)-1]:
			*groups++
			t.emit(&ir.Builder{Block: b, Site: in.Site}, in, *groups)
		}
	}
}

func (t *turn) accepts(in *ir.Instr) bool {
	first := t.members[0]
	if t.closed || len(t.members) == maxGroupSize || in.Op != first.Op || !sameCell(in.Access().Components[0], first.Access().Components[0]) {
		return false
	}
	return !slices.ContainsFunc(t.members, func(member *ir.Instr) bool {
		bytes, known := depend.Distance(in, member)
		return !known || bytes == 0 || max(bytes, -bytes) >= maxGroupSize*in.Access().Scale
	})
}

// emit emits the members where one of them stands. They take the index of the lowest, so that a lane which is off can
// read from the first cell of the storage.
func (t *turn) emit(b *ir.Builder, anchor *ir.Instr, group int) {
	offsets := map[*ir.Instr]int64{}
	for _, member := range t.members {
		offsets[member], _ = depend.Distance(member, anchor)
	}
	sorted := slices.SortedFunc(slices.Values(t.members), func(x, y *ir.Instr) int { return cmp.Compare(offsets[x], offsets[y]) })
	cells, _ := index.Of(sorted[0].Args[0]).Gap(index.Of(anchor.Args[0]))
	lowest, start := b.OpInt(ir.Add, anchor.Args[0], cells), sorted[0].Access().Displacement-offsets[sorted[0]]
	for _, member := range sorted {
		member.Args[0], member.Access().Displacement, member.Access().Group = lowest, start+offsets[member], group
		b.Emit(member)
	}
}
