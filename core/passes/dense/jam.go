package dense

import (
	"slices"

	"github.com/taichi-go/taichi_go/core/cost"
	"github.com/taichi-go/taichi_go/core/depend"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// rows says what the iterations along one axis of a nest have in common. Since the nest's order is free, none of them
// writes a cell that all read.
type rows struct {
	*nest
	axis   int
	own    map[*ir.Instr]bool // what each row needs a copy of
	fused  map[*ir.Instr]bool // the loops and branches that all rows go through alike
	shared map[*ir.Var]bool   // the variables from outside that the body writes
}

func newRows(n *nest, axis int) *rows {
	r := &rows{nest: n, axis: axis, own: map[*ir.Instr]bool{}, fused: map[*ir.Instr]bool{}, shared: map[*ir.Var]bool{}}
	for _, v := range cost.Carried(n.loop) {
		r.shared[v] = true
	}
	r.own[r.index()] = true
	r.sort(n.loop.Body(), ir.InsideOf(n.loop).Vars)
	return r
}

func (r *rows) index() *ir.Instr { return r.loop.Body().Params[r.axis] }

func (r *rows) anyOwn(values []*ir.Instr) bool {
	return slices.ContainsFunc(values, func(v *ir.Instr) bool { return r.own[v] })
}

func (r *rows) sort(b *ir.Block, local map[*ir.Var]bool) {
	for _, in := range b.Instrs {
		r.fused[in] = !r.anyOwn(in.Args) && (isCounted(in) || in.Op == ir.Finally || in.Op == ir.If && len(ir.OutwardJumps(in)) == 0)
		same := in.Op.Pure() || in.Op == ir.Assert || in.Op == ir.Load && !local[in.Var()] && !r.shared[in.Var()]
		if r.own[in] = !same || r.anyOwn(in.Args); r.fused[in] {
			for _, inner := range in.Blocks {
				r.sort(inner, local)
			}
		}
	}
}

// stretches calls visit for each stretch of a block that lies between fused constructs, and enter for each of those.
func (r *rows) stretches(b *ir.Block, visit func([]*ir.Instr), enter func(*ir.Instr)) {
	start := 0
	for k, in := range b.Instrs {
		if r.fused[in] {
			visit(b.Instrs[start:k])
			enter(in)
			start = k + 1
		}
	}
	visit(b.Instrs[start:])
}

// whyNotJammed returns what keeps the rows from being interleaved, or "".
func (r *rows) whyNotJammed() string {
	body := r.loop.Body()
	if ir.Targeted(r.loop, ir.Continue) {
		return "an iteration can end early"
	}
	// A row must finish its update of a partial result before the next begins.
	stretchOf, count, divided := map[*ir.Var]int{}, 0, false
	var search func(b *ir.Block)
	search = func(b *ir.Block) {
		r.stretches(b, func(instrs []*ir.Instr) {
			count++
			(&ir.Block{Instrs: instrs}).Walk(func(in *ir.Instr) {
				if v := in.Var(); r.shared[v] {
					divided, stretchOf[v] = divided || stretchOf[v] != 0 && stretchOf[v] != count, count
				}
			})
		}, func(construct *ir.Instr) {
			for _, inner := range construct.Blocks {
				search(inner)
			}
		})
	}
	if search(body); divided {
		return "it adds to one total both in and around an inner loop"
	}
	return ""
}

// jammer emits the body once for several rows.
type jammer struct {
	*rows
	*ir.Builder
	copies []*ir.Cloner // one for each row
	// recall, if set, may give a value that the rows share from somewhere else.
	recall func(*ir.Builder, *ir.Instr) *ir.Instr
}

// jam returns the body for count rows from the first on. They share each loop and each value that they can.
func (r *rows) jam(first *ir.Instr, count int, recall func(*ir.Builder, *ir.Instr) *ir.Instr) *ir.Block {
	j := jammer{rows: r, Builder: &ir.Builder{Block: new(ir.Block), Site: r.loop.Site}, recall: recall}
	for row := range count {
		j.copies = append(j.copies, ir.NewCloner())
		j.copies[row].Values[r.index()] = j.OpInt(ir.Add, first, int64(row))
	}
	j.block(r.loop.Body())
	return j.Block
}

func (j *jammer) block(b *ir.Block) {
	j.stretches(b, j.stretch, func(construct *ir.Instr) {
		fused := j.Emit(emptyCopy(j.copies[0], construct))
		for k, inner := range construct.Blocks {
			for _, param := range inner.Params {
				j.share(param, j.copies[0].Value(param))
			}
			j.Within(fused.Blocks[k], func() { j.block(inner) })
		}
	})
}

func (j *jammer) share(original, value *ir.Instr) {
	for _, row := range j.copies {
		row.Values[original] = value
	}
}

func (j *jammer) stretch(instrs []*ir.Instr) {
	for number, row := range j.copies {
		for _, in := range instrs {
			switch {
			case j.sumsIntoOneCell(in):
				if number == len(j.copies)-1 {
					j.sumOnce(in)
				}
			case j.own[in]:
				row.Values[in] = j.Emit(row.Instr(in))
			case number == 0:
				j.share(in, j.common(in))
			}
		}
	}
}

func (j *jammer) common(in *ir.Instr) *ir.Instr {
	if j.recall != nil {
		if kept := j.recall(j.Builder, in); kept != nil {
			return kept
		}
	}
	return j.Emit(j.copies[0].Instr(in))
}

func (j *jammer) sumsIntoOneCell(in *ir.Instr) bool {
	return in.Op == ir.Scatter && !j.anyOwn(in.Place().Index) && in.Value().Type != types.F16 && depend.Regroupable(j.kernel, ir.Add, in.Value().Type)
}

// sumOnce adds up what the rows would each add to one cell.
func (j *jammer) sumOnce(in *ir.Instr) {
	total := j.copies[0].Value(in.Value())
	for _, row := range j.copies[1:] {
		total = j.Op(ir.Add, total, row.Value(in.Value()))
	}
	sum := j.copies[0].Instr(in)
	sum.Args[len(sum.Args)-1] = total
	j.Emit(sum)
}

// emptyCopy copies a construct without its contents.
func emptyCopy(c *ir.Cloner, construct *ir.Instr) *ir.Instr {
	header := *construct
	header.Blocks = nil
	for _, b := range construct.Blocks {
		header.Blocks = append(header.Blocks, &ir.Block{Params: b.Params})
	}
	return c.Instr(&header)
}
