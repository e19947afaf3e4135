package ir

import (
	"errors"
	"fmt"
	"slices"

	"github.com/taichi-go/taichi_go/core/types"
)

// Verify checks the kernel's scopes, jumps and types, and that it keeps to its stage. An error is a bug in the compiler.
func (k *Kernel) Verify() error {
	v := verifier{stage: k.Stage, visible: map[*Instr]bool{}, declared: map[*Var]bool{}}
	for _, result := range k.Results {
		v.results = append(v.results, result.Type)
	}
	if err := v.block(k.Body); err != nil {
		return err
	}
	for _, f := range k.Functions {
		v.results = f.Results
		if err := v.block(f.Body); err != nil {
			return fmt.Errorf("in %s: %w", f.Name, err)
		}
	}
	return nil
}

type verifier struct {
	stage    Stage
	visible  map[*Instr]bool
	declared map[*Var]bool
	open     []*Instr // the constructs around the current instruction
	results  []types.Type
}

func (v *verifier) block(b *Block) error {
	for _, param := range b.Params {
		v.visible[param] = true
	}
	for k, in := range b.Instrs {
		err := v.legal(in)
		if err == nil {
			err = v.scopes(in)
		}
		if err == nil && in.Op.Class() == Jump && k != len(b.Instrs)-1 {
			err = errors.New("code follows a jump")
		}
		if err == nil && !v.wellTyped(in) {
			err = fmt.Errorf("ill-typed: %v gives %s", typesOf(in.Args), in.Type)
		}
		if err != nil && in.Site != nil {
			err = fmt.Errorf("%w, at %s:%d", err, in.Site.File, in.Site.Line)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", in.Op, err)
		}
		v.open = append(v.open, in)
		for _, inner := range in.Blocks {
			if err := v.block(inner); err != nil {
				return err
			}
		}
		v.open = v.open[:len(v.open)-1]
		v.visible[in] = true
	}
	for _, in := range slices.Concat(b.Params, b.Instrs) {
		delete(v.visible, in)
		if in.Op == Declare {
			delete(v.declared, in.Var())
		}
	}
	return nil
}

func (v *verifier) legal(in *Instr) error {
	op, payload := ops[in.Op], payloadKind(0)
	if in.Aux != nil {
		payload = in.Aux.kind()
	}
	switch {
	case payload&op.payload == 0 && payload|op.payload != 0 || len(in.Blocks) != op.blocks:
		return errors.New("it has the wrong payload or blocks")
	case v.stage < op.from || op.gone != 0 && v.stage >= op.gone || !v.suitsStage(in):
		return fmt.Errorf("it does not belong in the stage %s", v.stage)
	}
	return nil
}

// suitsStage checks the operations that stay from one stage to the next, but in a narrower form.
func (v *verifier) suitsStage(in *Instr) bool {
	switch {
	case v.stage < Lanes && (in.Shape != Shape{} || in.Flags&(Divergent|Blended) != 0 || in.HasLanes()):
		return false
	case v.stage == Lanes && in.Op != Across && in.Op != Every && in.Flags&Divergent == 0 && in.Shape.Kind == Uniform && !in.Writes() &&
		slices.ContainsFunc(in.Args, func(arg *Instr) bool { return arg.Shape.Kind == Varying }):
		return in.Type == types.Void && len(in.Blocks) == 0
	case in.Op == For && v.stage > Source && in.Node() != nil:
		return v.stage == Loops && in.Node().Layout.IsSparse()
	case in.Op == For && v.stage > Source:
		return len(in.Args) == 2 || in.Loop().Parallel && len(in.Args) > 0
	case (in.Op == Load || in.Op == Store) && v.stage >= Addresses:
		return in.Var() != nil && !in.Var().InMemory && len(in.Place().Index) == 0
	}
	return in.Access() == nil || in.Var() == nil || in.Var().InMemory
}

func (v *verifier) scopes(in *Instr) error {
	for k, arg := range in.Args {
		if arg == nil || !arg.Floating() && !v.visible[arg] {
			return fmt.Errorf("operand %d is not in scope", k)
		}
	}
	switch {
	case v.visible[in] || in.Op.Class() == Leaf:
		return errors.New("it may not stand here")
	case in.Op == Declare:
		v.declared[in.Var()] = true
	case in.Var() != nil && !v.declared[in.Var()] && !v.visible[in.Var().Ref]:
		return fmt.Errorf("%s is not in scope", in.Var().Name)
	case in.Op == Break || in.Op == Continue:
		at, sealed := slices.Index(v.open, in.Target()), func(c *Instr) bool { return c.Op == Task || c.Op == Finally }
		if at < 0 || in.Target().Op == If || in.Op == Continue && !in.Target().Op.IsLoop() || slices.ContainsFunc(v.open[at:], sealed) {
			return errors.New("its target is no enclosing loop or scope")
		}
	}
	return nil
}

func typesOf(values []*Instr) []types.Type {
	list := make([]types.Type, len(values))
	for k, in := range values {
		list[k] = in.Type
	}
	return list
}

func allOfType(values []*Instr, t types.Type) bool {
	return !slices.ContainsFunc(values, func(in *Instr) bool { return in.Type != t })
}

func (v *verifier) wellTyped(in *Instr) bool {
	if in.Op.Pure() {
		return pureWellTyped(in)
	}
	switch in.Op {
	case Load, Store, Atomic, Address, Scatter, PlainStore:
		return placeWellTyped(in)
	case Read, Locate, Claim, Write, Modify, Swap:
		return len(in.Args) == 1+2*in.Access().Checks+len(in.Operands())
	case If:
		return len(in.Args) == 1 && in.Args[0].Type == types.U1 && len(in.Blocks) == 2
	case For:
		return allOfType(in.Args, types.I32) && (in.Node() != nil || len(in.Args) == 2*len(in.Body().Params))
	case Print, Label:
		return slices.Equal(typesOf(in.Args), in.Message().Holes())
	case Declare:
		return (len(in.Args) == 1) == in.Var().Sized && allOfType(in.Args, types.I32)
	case Assert, Warn:
		return in.Args[0].Type == types.U1 && slices.Equal(typesOf(in.Args[1:]), in.Message().Holes())
	case Call:
		return slices.Equal(typesOf(in.Args), typesOf(in.Callee().Body.Params))
	case Return:
		return slices.Equal(typesOf(in.Args), v.results)
	}
	return true
}

// Holes lists the types of the values that the message shows.
func (m *Message) Holes() []types.Type {
	var holes []types.Type
	for _, part := range m.Parts {
		if part.Type != types.Void {
			holes = append(holes, part.Type)
		}
	}
	return holes
}

var arity = map[Class]int{Unary: 1, Binary: 2, Comparison: 2, Ternary: 3}

func pureWellTyped(in *Instr) bool {
	if len(in.Args) != arity[in.Op.Class()] || in.Type == types.Void || in.Args[0].Type == types.Void {
		return false
	}
	t := in.Args[0].Type
	switch {
	case in.Op == Cast:
		return true
	case in.Op == Widen:
		return t == types.I32 && in.Type == types.I64
	case in.Op == BitCast:
		return t.Bits() == in.Type.Bits()
	case in.Op == PowInt:
		return t == in.Type && in.Args[1].Type.IsInt()
	case in.Op == Select:
		return t == types.U1 && allOfType(in.Args[1:], in.Type)
	case in.Op.Class() == Comparison:
		return in.Type == types.U1 && allOfType(in.Args, t)
	}
	domain := ops[in.Op].domain
	return allOfType(in.Args, in.Type) && (domain == anyType || t.IsFloat() == (domain == floatsOnly))
}

func placeWellTyped(in *Instr) bool {
	p := in.Place()
	switch {
	case !allOfType(p.Index, types.I32):
		return false
	case p.Buffer != nil && len(p.Index) != p.Buffer.Rank+1:
		return false
	case p.Var != nil && (len(p.Index) > 1 || p.Var.Len > 1 && len(p.Index) == 0):
		return false
	case !allOfType(in.Operands(), p.Type()):
		return false
	}
	return in.Op != Load && in.Op != Atomic || in.Type == p.Type()
}
