package loop

import (
	"math"
	"slices"

	"github.com/taichi-go/taichi_go/core/depend"
	"github.com/taichi-go/taichi_go/core/index"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/passes/scalar"
	"github.com/taichi-go/taichi_go/core/types"
)

// JoinLists rewrites a serial loop that only looks up ranges and walks through each, as over the cells around a particle.
// Where one range begins at the end of the last, which they do after a counting sort, the two are walked as one. That
// fills more lanes, and changes no order. It needs invariants hoisted.
func JoinLists(k *ir.Kernel) {
	var at index.Cursor
	joined := false
	at.Rewrite(k.Body, ir.NewRewriter(func(r *ir.Rewriter, in *ir.Instr) *ir.Instr {
		if isSerialRange(in) && at.Of(in.Args[1]).Hi < math.MaxInt32 {
			if lists := findLists(k, in); lists != nil {
				lists.join(&r.Builder)
				joined = true
				return nil
			}
		}
		return r.Keep(in)
	}))
	if joined {
		scalar.Simplify(k)
	}
}

func isSerialRange(in *ir.Instr) bool {
	return in.Op == ir.For && in.Node() == nil && !in.Loop().Parallel && len(in.Args) == 2
}

// lists is a loop whose body computes and loads, perhaps under conditions, and ends in another loop.
type lists struct {
	outer, inner *ir.Instr
	home         *ir.Block   // of the inner loop
	steady       []*ir.Instr // what the outer body computes without its index
}

func findLists(k *ir.Kernel, outer *ir.Instr) *lists {
	l := &lists{outer: outer, home: outer.Body()}
	var loads []*ir.Instr
	varies, looksUp := map[*ir.Instr]bool{outer.Body().Params[0]: true}, map[*ir.Instr]bool{}
	among := func(set map[*ir.Instr]bool) func(*ir.Instr) bool {
		return func(in *ir.Instr) bool {
			return slices.ContainsFunc(in.Args, func(arg *ir.Instr) bool { return set[arg] })
		}
	}
	for l.inner == nil {
		if len(l.home.Instrs) == 0 {
			return nil
		}
		last := l.home.Instrs[len(l.home.Instrs)-1]
		for _, in := range l.home.Instrs[:len(l.home.Instrs)-1] {
			if in.Op == ir.Load {
				loads = append(loads, in)
			} else if !in.Op.Pure() {
				return nil
			}
			if varies[in] = among(varies)(in); !varies[in] {
				l.steady = append(l.steady, in)
			}
			looksUp[in] = varies[in] && in.Op == ir.Load || among(looksUp)(in)
		}
		switch {
		case isSerialRange(last):
			l.inner = last
		case last.Op == ir.If && min(len(last.Blocks[0].Instrs), len(last.Blocks[1].Instrs)) == 0:
			l.home = last.Blocks[map[bool]int{true: 1}[len(last.Blocks[0].Instrs) == 0]]
		default:
			return nil
		}
	}
	body := l.inner.Body()
	if !looksUp[l.inner.Args[0]] || body.Contains(among(varies)) || ir.EndsEarly(l.inner) || len(ir.OutwardJumps(l.inner)) > 0 ||
		body.Holds(ir.Assert, ir.Task, ir.Append, ir.Activate) {
		return nil
	}
	effects := depend.EffectsOf(k, body)
	changes := func(load *ir.Instr) bool {
		return slices.ContainsFunc(depend.Locations(k, load), func(location depend.Location) bool { return effects.Written[location] })
	}
	if effects.Opaque || slices.ContainsFunc(loads, changes) {
		return nil
	}
	return l
}

// join gives the outer loop one more iteration, and has each walk the range that was waiting unless its own continues it.
func (l *lists) join(b *ir.Builder) {
	waitingBegin, waitingEnd := b.Local("begin", ir.I32(0)), b.Local("end", ir.I32(0))
	body, count := l.outer.Body(), l.outer.Args[1]
	l.outer.Args[1] = b.OpInt(ir.Add, count, 1)
	b.Emit(l.outer)
	lookUp := body.Instrs
	b.Within(body, func() {
		begin, end := ir.Place{Var: &ir.Var{Name: "first", Type: types.I32, Len: 1}}, ir.Place{Var: &ir.Var{Name: "last", Type: types.I32, Len: 1}}
		l.home.Instrs[len(l.home.Instrs)-1] = &ir.Instr{Op: ir.Store, Aux: begin.Var, Args: l.inner.Args[:1:1], Site: b.Site}
		body.Instrs = nil
		b.Emit(&ir.Instr{Op: ir.Declare, Aux: begin.Var})
		b.Emit(&ir.Instr{Op: ir.Declare, Aux: end.Var})
		more := b.Op(ir.Lt, body.Params[0], count)
		looking := b.If(more, nil, nil).Body()
		if looking.Instrs = lookUp; l.home == body {
			l.home = looking
		}
		b.Within(l.home, func() { b.Store(end, l.inner.Args[1]) })

		first, last, from, to := b.Load(begin), b.Load(end), b.Load(waitingBegin), b.Load(waitingEnd)
		filled := b.Op(ir.Lt, first, last)
		parts := b.Op(ir.Or, b.Op(ir.Not, more), b.Op(ir.And, filled, b.Op(ir.Ne, first, to)))
		b.Store(waitingBegin, b.Op(ir.Select, parts, first, from))
		b.Store(waitingEnd, b.Op(ir.Select, filled, last, to))
		b.If(b.Op(ir.And, parts, b.Op(ir.Lt, from, to)), func() {
			cloner := ir.NewCloner()
			for _, in := range l.steady {
				b.Emit(cloner.Instr(in))
			}
			l.inner.Body().Substitute(cloner.Values)
			l.inner.Args = []*ir.Instr{from, to}
			b.Emit(l.inner)
		}, nil)
	})
	l.inner.Loop().Note("lists that follow each other in memory are walked as one")
}
