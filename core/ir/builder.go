package ir

import (
	"math/bits"
	"slices"

	"github.com/taichi-go/taichi_go/core/types"
)

// Builder appends instructions to a block. It folds constants, and drops what follows a jump.
// Operands must already have the types that the operation needs; only indices and stored values are cast.
type Builder struct {
	Block *Block
	Site  *Site // given to each new instruction
	Flags Flags // likewise
	Count int   // instructions built so far
	// Simplify, if set, sees each pure instruction first and may return another value for it.
	Simplify func(*Instr) *Instr
}

// Emit appends an instruction, and returns it or a simpler value that equals it.
func (b *Builder) Emit(in *Instr) *Instr {
	if in.Site == nil {
		in.Site = b.Site
	}
	in.Flags |= b.Flags
	if in.Op.Pure() {
		if folded := FoldQuietly(in); folded != nil {
			return folded
		}
		if b.Simplify != nil {
			if simpler := b.Simplify(in); simpler != nil {
				return simpler
			}
		}
	}
	b.Count++
	if b.Block.Exit() == nil {
		b.Block.Instrs = append(b.Block.Instrs, in)
	}
	return in
}

// Within runs build with the builder appending to block.
func (b *Builder) Within(block *Block, build func()) {
	outer := b.Block
	defer func() { b.Block = outer }()
	b.Block = block
	build()
}

// Op emits a pure operation other than a cast.
func (b *Builder) Op(op Op, args ...*Instr) *Instr {
	t := args[0].Type
	switch {
	case op.Class() == Comparison:
		t = types.U1
	case op == Select:
		t = args[1].Type
	}
	return b.Emit(&Instr{Op: op, Type: t, Args: args})
}

// OpInt emits a binary operation whose right operand is a constant.
func (b *Builder) OpInt(op Op, x *Instr, constant int64) *Instr {
	return b.Op(op, x, Int(x.Type, constant))
}

// Cast converts x to the type t.
func (b *Builder) Cast(x *Instr, t types.Type) *Instr {
	if x.Type == t {
		return x
	}
	return b.Emit(&Instr{Op: Cast, Type: t, Args: []*Instr{x}})
}

// Widen converts an index to the type in which an address is computed.
func (b *Builder) Widen(x *Instr, t types.Type) *Instr {
	if x.Type == t {
		return x
	}
	return b.Emit(&Instr{Op: Widen, Type: t, Args: []*Instr{x}})
}

// Below tests that 0 <= x < limit, with one unsigned comparison.
func (b *Builder) Below(x, limit *Instr) *Instr {
	return b.Op(Lt, b.Cast(x, x.Type.Unsigned()), b.Cast(limit, x.Type.Unsigned()))
}

// BitCast reads the bits of x as the type t.
func (b *Builder) BitCast(x *Instr, t types.Type) *Instr {
	if x.Type == t {
		return x
	}
	return b.Emit(&Instr{Op: BitCast, Type: t, Args: []*Instr{x}})
}

// Declare makes a zeroed variable of length scalars that lives to the end of the block.
func (b *Builder) Declare(name string, t types.Type, length int) *Var {
	v := &Var{Name: name, Type: t, Len: length}
	b.Emit(&Instr{Op: Declare, Aux: v})
	return v
}

// DeclareSized makes a zeroed array whose length, an i32 that is not negative, need not be a constant.
func (b *Builder) DeclareSized(name string, t types.Type, length *Instr) *Var {
	v := &Var{Name: name, Type: t, Len: Growing, Sized: true}
	b.Emit(&Instr{Op: Declare, Aux: v, Args: []*Instr{length}})
	return v
}

// Local makes a scalar variable with a first value.
func (b *Builder) Local(name string, value *Instr) Place {
	place := Place{Var: b.Declare(name, value.Type, 1)}
	b.Store(place, value)
	return place
}

func (b *Builder) access(op Op, t types.Type, p Place) *Instr {
	args := make([]*Instr, len(p.Index), len(p.Index)+1)
	for k, index := range p.Index {
		args[k] = b.Cast(index, types.I32)
	}
	return &Instr{Op: op, Type: t, Aux: p.Payload(), Args: args}
}

// Load reads a place.
func (b *Builder) Load(p Place) *Instr { return b.Emit(b.access(Load, p.Type(), p)) }

// Store writes a place.
func (b *Builder) Store(p Place, value *Instr) *Instr {
	in := b.access(Store, types.Void, p)
	in.Args = append(in.Args, b.Cast(value, p.Type()))
	return b.Emit(in)
}

// Atomic applies update to a place and its operands, and returns the old value.
func (b *Builder) Atomic(update Op, p Place, operands ...*Instr) *Instr {
	in := b.access(Atomic, p.Type(), p)
	in.Bits = uint64(update)
	for _, operand := range operands {
		in.Args = append(in.Args, b.Cast(operand, p.Type()))
	}
	return b.Emit(in)
}

// Updated returns what an update leaves in a place that held old.
func (b *Builder) Updated(update Op, old *Instr, operands ...*Instr) *Instr {
	switch update {
	case Exchange:
		return operands[0]
	case CompareSwap:
		return b.Op(Select, b.Op(Eq, old, operands[0]), operands[1], old)
	}
	return b.Op(update, old, operands[0])
}

// Address returns where a place is in memory.
func (b *Builder) Address(p Place) *Instr { return b.Emit(b.access(Address, types.U64, p)) }

// Sparse emits IsActive, Activate, Deactivate, Append or Length.
func (b *Builder) Sparse(op Op, node *SNode, indices []*Instr) *Instr {
	in := b.access(op, types.Void, Place{Index: indices})
	in.Aux = node
	switch op {
	case IsActive:
		in.Type = types.U1
	case Append, Length:
		in.Type = types.I32
	}
	return b.Emit(in)
}

// Random draws a number.
func (b *Builder) Random(t types.Type) *Instr { return b.Emit(&Instr{Op: Random, Type: t}) }

// Print shows parts, with values in their holes.
func (b *Builder) Print(parts []Part, values ...*Instr) {
	b.Emit(&Instr{Op: Print, Aux: &Message{Output, parts}, Args: values})
}

// Label names the indices of the loop that has the builder's site.
func (b *Builder) Label(parts []Part, indices ...*Instr) {
	b.Emit(&Instr{Op: Label, Aux: &Message{Indices, parts}, Args: slices.Clone(indices)})
}

// Assert ends the launch with a message unless the condition holds. The transformer leaves out the user's
// assertions when Options.Debug is off.
func (b *Builder) Assert(condition *Instr, kind MessageKind, parts []Part, values ...*Instr) {
	b.Emit(&Instr{Op: Assert, Aux: &Message{kind, parts}, Args: append([]*Instr{condition}, values...)})
}

// Warn draws a warning unless the condition holds.
func (b *Builder) Warn(condition *Instr, text string) {
	b.Emit(&Instr{Op: Warn, Aux: &Message{Caution, Words(text)}, Args: []*Instr{condition}})
}

// Call calls a function and returns its results.
func (b *Builder) Call(f *Function, args ...*Instr) []*Instr {
	call := b.Emit(&Instr{Op: Call, Aux: f, Args: args})
	results := make([]*Instr, len(f.Results))
	for k, t := range f.Results {
		results[k] = b.Emit(&Instr{Op: Result, Type: t, Bits: uint64(k), Args: []*Instr{call}})
	}
	return results
}

// Across combines the lanes of a variable.
func (b *Builder) Across(update Op, partial Place) *Instr {
	return b.Emit(&Instr{Op: Across, Type: partial.Type(), Bits: uint64(update), Args: []*Instr{b.Load(partial)}})
}

// AddInput appends a parameter to a function's body, or an index to a loop's.
func (b *Block) AddInput(t types.Type) *Instr {
	in := &Instr{Op: Input, Type: t}
	b.Params = append(b.Params, in)
	return in
}

// If builds a branch. Either function may be nil.
func (b *Builder) If(condition *Instr, then, otherwise func()) *Instr {
	return b.twoBlocks(&Instr{Op: If, Args: []*Instr{condition}}, then, otherwise)
}

// Finally builds code, and a cleanup that runs after it even if the launch fails in it.
func (b *Builder) Finally(body, cleanup func()) *Instr {
	return b.twoBlocks(&Instr{Op: Finally}, body, cleanup)
}

func (b *Builder) twoBlocks(in *Instr, first, second func()) *Instr {
	in.Blocks = []*Block{{}, {}}
	b.Emit(in)
	for k, build := range []func(){first, second} {
		if build != nil {
			b.Within(in.Blocks[k], build)
		}
	}
	return in
}

// For builds a loop over bounds, a begin and an end for each axis. Its indices are loop.Body().Params.
// A parallel loop that a jump leaves is run serially.
func (b *Builder) For(options Loop, bounds []*Instr, body func(loop *Instr)) *Instr {
	options.Cells = nil
	return b.construct(&Instr{Op: For, Aux: &options, Args: slices.Clone(bounds)}, len(bounds)/2, body)
}

// ForEach builds a loop over the active cells of a node, in memory order.
func (b *Builder) ForEach(options Loop, node *SNode, body func(loop *Instr)) *Instr {
	options.Cells = node
	return b.construct(&Instr{Op: For, Aux: &options}, len(node.Layout.UsedAxes()), body)
}

// While builds a loop that only a Break ends.
func (b *Builder) While(body func(loop *Instr)) *Instr {
	return b.construct(&Instr{Op: While}, 0, body)
}

// Scope builds a block that a Break may leave.
func (b *Builder) Scope(body func(scope *Instr)) *Instr {
	return b.construct(&Instr{Op: Scope}, 0, body)
}

func (b *Builder) construct(in *Instr, indices int, body func(*Instr)) *Instr {
	in.Blocks = []*Block{{}}
	for range indices {
		in.Body().AddInput(types.I32)
	}
	b.Emit(in)
	b.Within(in.Body(), func() { body(in) })
	return in
}

// Break leaves an enclosing loop or scope.
func (b *Builder) Break(target *Instr) { b.Emit(&Instr{Op: Break, Aux: target}) }

// Continue goes on to the next iteration of an enclosing loop.
func (b *Builder) Continue(target *Instr) { b.Emit(&Instr{Op: Continue, Aux: target}) }

// Return leaves the kernel or function. Falling off the end gives zeros.
func (b *Builder) Return(results ...*Instr) { b.Emit(&Instr{Op: Return, Args: results}) }

// DivideUnsigned divides, or takes the remainder of, operands that are not negative.
func (b *Builder) DivideUnsigned(op Op, x, y *Instr) *Instr {
	if divisor, known := y.IntValue(); known && divisor > 0 && divisor&(divisor-1) == 0 {
		if op == Rem {
			return b.OpInt(And, x, divisor-1)
		}
		return b.OpInt(Shr, x, int64(bits.TrailingZeros64(uint64(divisor))))
	}
	return b.Op(op, x, y)
}
