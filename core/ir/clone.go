package ir

import "slices"

// Cloner copies code, and remembers the copy of each value and variable. What it has not copied stands for
// itself, so a caller may substitute a value by putting it in Values beforehand.
type Cloner struct {
	Values    map[*Instr]*Instr
	Vars      map[*Var]*Var
	functions map[*Function]*Function
}

// NewCloner returns a Cloner that has copied nothing.
func NewCloner() *Cloner {
	return &Cloner{Values: map[*Instr]*Instr{}, Vars: map[*Var]*Var{}, functions: map[*Function]*Function{}}
}

// Value returns what stands for a value in the copy.
func (c *Cloner) Value(in *Instr) *Instr {
	if copied := c.Values[in]; copied != nil {
		return copied
	}
	return in
}

// Block copies a block with all that it contains.
func (c *Cloner) Block(b *Block) *Block {
	copied := &Block{Instrs: make([]*Instr, len(b.Instrs))}
	for _, param := range b.Params {
		c.Values[param] = copied.AddInput(param.Type)
	}
	for k, in := range b.Instrs {
		copied.Instrs[k] = c.Instr(in)
	}
	for _, in := range copied.Instrs {
		if in.Access != nil && in.Access.Group != nil {
			in.Access.Group = slices.Clone(in.Access.Group)
			for k, member := range in.Access.Group {
				in.Access.Group[k] = c.Value(member)
			}
		}
	}
	return copied
}

// Instr copies an instruction with all that it contains.
func (c *Cloner) Instr(in *Instr) *Instr {
	copied := *in
	c.Values[in] = &copied
	copied.Args = slices.Clone(in.Args)
	for k, arg := range in.Args {
		copied.Args[k] = c.Value(arg)
	}
	if in.Var != nil {
		copied.Var = c.variable(in)
	}
	if in.Target != nil {
		copied.Target = c.Value(in.Target)
	}
	if in.Loop != nil {
		loop := *in.Loop
		copied.Loop = &loop
	}
	if in.Access != nil {
		access := *in.Access
		copied.Access = &access
	}
	if f := c.functions[in.Callee]; f != nil {
		copied.Callee = f
	}
	copied.Blocks = slices.Clone(in.Blocks)
	for k, b := range in.Blocks {
		copied.Blocks[k] = c.Block(b)
	}
	return &copied
}

func (c *Cloner) variable(in *Instr) *Var {
	v := in.Var
	if in.Op == Declare || v.Ref != nil && c.Vars[v] == nil {
		c.Vars[v] = &Var{Name: v.Name, Type: v.Type, Len: v.Len, Ref: c.Value(v.Ref)}
	}
	if copied := c.Vars[v]; copied != nil {
		return copied
	}
	return v
}

// Clone returns a copy of the kernel's code. Parameters, storages and buffers are shared.
func (k *Kernel) Clone() *Kernel {
	c, copied := NewCloner(), *k
	copied.Functions = nil
	for _, f := range k.Functions {
		c.functions[f] = &Function{Name: f.Name, Results: slices.Clone(f.Results)}
		copied.Functions = append(copied.Functions, c.functions[f])
	}
	for _, f := range k.Functions {
		c.functions[f].Body = c.Block(f.Body)
	}
	copied.Body = c.Block(k.Body)
	return &copied
}
