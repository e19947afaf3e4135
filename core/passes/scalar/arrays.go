package scalar

import "github.com/taichi-go/taichi_go/core/ir"

// Promote turns the transformer's output, where everything goes through variables, into values wherever it can.
func Promote(k *ir.Kernel) {
	splitArrays(k)
	// Forwarding makes more indices constant.
	if Simplify(k); splitArrays(k) {
		Simplify(k)
	}
}

// splitArrays gives each entry its own variable, in the local arrays that only constants index.
func splitArrays(k *ir.Kernel) (split bool) {
	for _, body := range k.Bodies() {
		split = splitArraysOf(body) || split
	}
	return split
}

func splitArraysOf(body *ir.Block) bool {
	whole := ir.Escaping(body)
	found := false
	body.Walk(func(in *ir.Instr) {
		if in.Var() != nil && in.Var().Len == ir.Growing {
			whole[in.Var()] = true
		}
		if in.Var() == nil || in.Op == ir.Declare || len(in.Place().Index) == 0 {
			return
		}
		if entry, ok := in.Args[0].IntValue(); !ok || entry < 0 || entry >= int64(in.Var().Len) {
			whole[in.Var()] = true
		}
		found = true
	})
	if !found {
		return false
	}
	entries := map[*ir.Var][]*ir.Var{}
	ir.NewRewriter(func(r *ir.Rewriter, in *ir.Instr) *ir.Instr {
		switch v := in.Var(); {
		case v == nil || whole[v]:
		case in.Op == ir.Declare && v.Len > 1:
			for range v.Len {
				entries[v] = append(entries[v], r.Declare(v.Name, v.Type, 1))
			}
			return nil
		case in.Op != ir.Declare && len(in.Place().Index) == 1:
			if v.Len > 1 {
				in.Aux = entries[v][in.Args[0].Bits]
			}
			in.Args = in.Args[1:]
		}
		return r.Keep(in)
	}).Rewrite(body)
	return len(entries) > 0
}
