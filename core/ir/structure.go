package ir

import "slices"

// This file reads facts off the structure of the code.

// TaskLoop returns the parallel loop of a Task, or nil if it did nothing and is gone.
func (in *Instr) TaskLoop() *Instr {
	for _, inner := range in.Body().Instrs {
		if inner.IsParallel() {
			return inner
		}
		if inner.Op == Finally {
			return inner.TaskLoop()
		}
	}
	return nil
}

// IsParallel reports whether an instruction is a parallel loop.
func (in *Instr) IsParallel() bool { return in.Op == For && in.Loop().Parallel }

// HasLanes reports whether an instruction is a loop that runs several iterations at once.
func (in *Instr) HasLanes() bool { return in.Op == For && in.Loop().Lanes > 1 }

// HasUsualVersion reports whether an instruction chooses between the usual and the general version of some code.
func (in *Instr) HasUsualVersion() bool { return in.Op == If && in.Args[0].Op == Every }

// IsRagged reports whether the last group of a loop's lanes may have some switched off.
func (in *Instr) IsRagged() bool {
	extent, known := Extent(in, len(in.Body().Params)-1)
	return in.HasLanes() && (!known || extent%int64(in.Loop().Lanes) != 0)
}

// Holds reports whether a block has, at any depth, an instruction with one of the operations.
func (b *Block) Holds(wanted ...Op) bool {
	return b.Contains(func(in *Instr) bool { return slices.Contains(wanted, in.Op) })
}

// Escaping returns the variables that can change through an address.
func Escaping(body *Block) map[*Var]bool {
	escaping := map[*Var]bool{}
	body.Walk(func(in *Instr) {
		if in.Var() != nil && (in.Var().Ref != nil || in.Op == Address || in.Op == Locate) {
			escaping[in.Var()] = true
		}
	})
	return escaping
}

// Uses counts how often each value is an operand.
func Uses(body *Block) map[*Instr]int {
	uses := map[*Instr]int{}
	body.Walk(func(in *Instr) {
		for _, arg := range in.Args {
			if !arg.Floating() {
				uses[arg]++
			}
		}
	})
	return uses
}

// Inside is what a construct defines.
type Inside struct {
	Values map[*Instr]bool // its indices and instructions, at any depth
	Vars   map[*Var]bool
}

// InsideOf lists what a construct defines.
func InsideOf(construct *Instr) Inside {
	inside := Inside{map[*Instr]bool{}, map[*Var]bool{}}
	addParams := func(in *Instr) {
		for _, b := range in.Blocks {
			for _, param := range b.Params {
				inside.Values[param] = true
			}
		}
	}
	addParams(construct)
	for _, b := range construct.Blocks {
		b.Walk(func(in *Instr) {
			inside.Values[in] = true
			addParams(in)
			if in.Op == Declare {
				inside.Vars[in.Var()] = true
			}
		})
	}
	return inside
}

// OutwardJumps returns the jumps in a construct that go to something around it.
func OutwardJumps(construct *Instr) []*Instr {
	if len(construct.Blocks) == 0 {
		return nil
	}
	return (&Block{Instrs: []*Instr{construct}}).OutwardJumps()
}

// OutwardJumps returns the jumps in a block that leave it.
func (b *Block) OutwardJumps() (jumps []*Instr) {
	inner := map[*Instr]bool{}
	b.Walk(func(in *Instr) {
		if len(in.Blocks) > 0 {
			inner[in] = true
		} else if in.Op.Class() == Jump && !inner[in.Target()] {
			jumps = append(jumps, in)
		}
	})
	return jumps
}

// Targeted reports whether a construct is the target of a Break or of a Continue.
func Targeted(construct *Instr, jump Op) bool {
	return construct.Body().Contains(func(in *Instr) bool { return in.Op == jump && in.Target() == construct })
}

// EndsEarly reports whether a jump can cut a loop short.
func EndsEarly(loop *Instr) bool { return Targeted(loop, Break) || len(OutwardJumps(loop)) > 0 }

// Extent returns how many indices one axis of a For over bounds has, if that is known.
func Extent(loop *Instr, axis int) (int64, bool) {
	begin, knownBegin := loop.Args[2*axis].IntValue()
	end, knownEnd := loop.Args[2*axis+1].IntValue()
	return max(0, end-begin), knownBegin && knownEnd
}

// Trips returns how many iterations a loop has, if that is known. Huge counts are capped.
func Trips(loop *Instr) (int64, bool) {
	if loop.Op != For || loop.Node() != nil {
		return 0, false
	}
	trips := int64(1)
	for axis := range loop.Body().Params {
		extent, known := Extent(loop, axis)
		if !known {
			return 0, false
		}
		trips = min(trips, 1<<30) * extent
	}
	return trips, true
}

// LinearMap returns the factors by which an integer instruction multiplies its first operands before it sums them, if
// that is all it does.
func (in *Instr) LinearMap() []int64 {
	switch {
	case in.Op == Add:
		return []int64{1, 1}
	case in.Op == Sub:
		return []int64{1, -1}
	case in.Op == Neg:
		return []int64{-1}
	case in.Op == Widen || in.Op == Within:
		return []int64{1}
	case in.Op == Mul && in.Args[1].Op == Const && int64(in.Args[1].Bits) == int64(int32(in.Args[1].Bits)):
		return []int64{int64(in.Args[1].Bits)}
	case in.Op == Shl && in.Args[1].Op == Const && in.Args[1].Bits < 31:
		return []int64{1 << in.Args[1].Bits}
	}
	return nil
}
