package ir

import (
	"cmp"
	"slices"
)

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
	switch aux := in.Aux.(type) {
	case *Var:
		copied.Aux = c.variable(in)
	case *Instr:
		copied.Aux = c.Value(aux)
	case *Loop:
		loop := *aux
		copied.Aux = &loop
	case *Access:
		access := *aux
		if copied.Aux = &access; aux.Var != nil {
			access.Var = c.variable(in)
		}
	case *Function:
		copied.Aux = cmp.Or(c.functions[aux], aux)
	}
	copied.Blocks = slices.Clone(in.Blocks)
	for k, b := range in.Blocks {
		copied.Blocks[k] = c.Block(b)
	}
	return &copied
}

func (c *Cloner) variable(in *Instr) *Var {
	v := in.Var()
	if in.Op == Declare || v.Ref != nil && c.Vars[v] == nil {
		copied := *v
		copied.Ref, c.Vars[v] = c.Value(v.Ref), &copied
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
