package loop

import (
	"slices"

	"github.com/taichi-go/taichi_go/core/index"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/passes/scalar"
	"github.com/taichi-go/taichi_go/core/types"
)

// SkipOtherColour makes a red-black sweep visit only the cells of its colour, so that no lane idles. It needs loops
// that are scheduled, and conditions with their invariants hoisted.
func SkipOtherColour(k *ir.Kernel) {
	var at index.Cursor
	halved := false
	at.Rewrite(k.Body, ir.NewRewriter(func(r *ir.Rewriter, in *ir.Instr) *ir.Instr {
		loop := in
		if in.Op == ir.Task {
			// The serial code needs a parallel loop's bounds, so the new ones go in front of its task.
			loop = in.TaskLoop()
		}
		if loop != nil && loop.Op == ir.For && loop.Node() == nil && !in.IsParallel() && loop.Loop().Lockstep &&
			(loop.Loop().AnyOrder || !loop.Loop().Parallel) {
			facts := at.Inside(loop, 0)
			for _, required := range requirements(loop.Body()) {
				if equation, known := facts.Equation(required, index.Of); known && required.X.Type == types.I32 && halve(&r.Builder, loop, equation) {
					halved = true
					break
				}
			}
		}
		return r.Keep(in)
	}))
	if halved {
		scalar.Simplify(k) // or the dead test would count as work, and each spelling of it differently
	}
}

// requirements returns what must hold for a block to do anything.
func requirements(b *ir.Block) []index.Relation {
	at := slices.IndexFunc(b.Instrs, func(in *ir.Instr) bool { return !in.Op.Pure() })
	if at < 0 || at != len(b.Instrs)-1 || b.Instrs[at].Op != ir.If {
		return nil
	}
	branch := b.Instrs[at]
	for side, taken := range branch.Blocks {
		if len(branch.Blocks[1-side].Instrs) == 0 {
			return append(index.RelationsOf(branch.Args[0], side == 0), requirements(taken)...)
		}
	}
	return nil
}

// halve makes a loop take every other value of its last index, if an equation that must hold gives that its parity.
func halve(b *ir.Builder, loop *ir.Instr, equation index.Form) bool {
	body, inside := loop.Body(), ir.InsideOf(loop).Values
	last := len(body.Params) - 1
	column, begin, end := body.Params[last], loop.Args[2*last], loop.Args[2*last+1]
	// Modulo 2 a remainder by 2 is its dividend, and signs do not matter.
	remainders := map[*ir.Instr]index.Form{}
	parity := equation.Map(func(atom *ir.Instr) index.Form {
		if d, divides := index.DivisionOf(atom); divides && d.Divisor.Is(2) && inside[atom] {
			if dividend, survives := d.Residue(); survives {
				remainders[atom] = dividend
				return dividend
			}
		}
		return index.Atom(atom)
	})
	unsettled := index.Uses(func(atom *ir.Instr) bool { return inside[atom] && !slices.Contains(body.Params[:last], atom) })
	_, others := parity.Split(func(t index.Term) bool { return t.Is(column) })
	if len(remainders) == 0 || parity.Factor(column)%2 == 0 || others.Has(unsettled) {
		return false
	}
	extent := b.Op(ir.Max, b.Op(ir.Sub, b.Cast(end, types.I64), b.Cast(begin, types.I64)), ir.Int(types.I64, 0))
	loop.Args[2*last], loop.Args[2*last+1] = ir.I32(0), b.Cast(b.OpInt(ir.Shr, b.OpInt(ir.Add, extent, 1), 1), types.I32)
	pair, original := &ir.Instr{Op: ir.Input, Type: types.I32}, &ir.Block{Instrs: body.Instrs}
	body.Params[last], body.Instrs = pair, nil
	b.Within(body, func() {
		first := b.Op(ir.Add, begin, b.OpInt(ir.And, b.Op(ir.Add, others.Build(b), begin), 1))
		values := map[*ir.Instr]*ir.Instr{column: b.Op(ir.Add, b.OpInt(ir.Mul, pair, 2), first)}
		original.Walk(func(in *ir.Instr) {
			if dividend, tested := remainders[in]; tested {
				// What is left of the remainder is the same in every lane, and mostly a constant.
				_, odd := dividend.Plus(parity, -dividend.Factor(column)).Split(func(t index.Term) bool { return t.Factor%2 == 0 })
				if !odd.Has(unsettled) {
					values[in] = b.OpInt(ir.And, odd.Build(b), 1)
				}
			}
		})
		original.Substitute(values)
		exists := ir.Bool(true)
		if length, known := extent.IntValue(); !known || length%2 != 0 {
			exists = b.Op(ir.Lt, values[column], end)
		}
		b.If(exists, nil, nil).Blocks[0] = original
	})
	return true
}
