package transform

import (
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// interpreter runs IR that uses only scalars and local variables, so that tests can check what a kernel computes.
type interpreter struct {
	slots     map[uint64]*ir.Instr
	values    map[*ir.Instr]*ir.Instr
	variables map[*ir.Var][]*ir.Instr
	calls     map[*ir.Instr][]*ir.Instr
	results   []*ir.Instr
}

func newInterpreter(slots map[uint64]*ir.Instr) *interpreter {
	return &interpreter{slots, map[*ir.Instr]*ir.Instr{}, map[*ir.Var][]*ir.Instr{}, map[*ir.Instr][]*ir.Instr{}, nil}
}

func interpret(kernel *ir.Kernel, args ...int64) []float64 {
	slots := map[uint64]*ir.Instr{}
	for k, parameter := range kernel.Params {
		slots[uint64(parameter.Slot)] = ir.Int(parameter.Type, args[k])
	}
	p := newInterpreter(slots)
	p.run(kernel.Body)
	return mapped(p.results, func(result *ir.Instr) float64 {
		value, _ := ir.Fold(&ir.Instr{Op: ir.Cast, Type: types.F64, Args: []*ir.Instr{result}}).FloatValue()
		return value
	})
}

func (p *interpreter) value(in *ir.Instr) *ir.Instr {
	switch in.Op {
	case ir.Const:
		return in
	case ir.Slot:
		return p.slots[in.Bits]
	}
	return p.values[in]
}

func (p *interpreter) cell(in *ir.Instr) **ir.Instr {
	if position := in.Place().Index; len(position) > 0 {
		return &p.variables[in.Var()][p.value(position[0]).Bits]
	}
	return &p.variables[in.Var()][0]
}

// run returns the jump that left the block, if one did.
func (p *interpreter) run(block *ir.Block) *ir.Instr {
	for _, in := range block.Instrs {
		args := mapped(in.Args, p.value)
		var jump *ir.Instr
		switch in.Op {
		case ir.Declare:
			p.variables[in.Var()] = mapped(make([]int64, in.Var().Len), func(int64) *ir.Instr { return ir.Int(in.Var().Type, 0) })
		case ir.Load:
			p.values[in] = *p.cell(in)
		case ir.Store:
			*p.cell(in) = p.value(in.Value())
		case ir.Atomic:
			p.values[in] = *p.cell(in)
			*p.cell(in) = ir.Fold(&ir.Instr{Op: in.Update(), Type: in.Type, Args: []*ir.Instr{p.values[in], p.value(in.Value())}})
		case ir.Assert:
			if args[0].Is(0) {
				return in
			}
		case ir.Call:
			callee := newInterpreter(p.slots)
			for k, parameter := range in.Callee().Body.Params {
				callee.values[parameter] = args[k]
			}
			callee.run(in.Callee().Body)
			p.calls[in] = callee.results
		case ir.Result:
			p.values[in] = p.calls[in.Args[0]][in.Bits]
		case ir.If:
			jump = p.run(in.Blocks[1-args[0].Bits])
		case ir.Scope:
			jump = p.run(in.Body())
		case ir.While:
			for jump == nil {
				jump = p.iterate(in)
			}
		case ir.For:
			jump = p.loop(in, args, 0)
		case ir.Return, ir.Break, ir.Continue:
			p.results = args
			return in
		default:
			p.values[in] = ir.Fold(&ir.Instr{Op: in.Op, Type: in.Type, Args: args})
		}
		if jump != nil && jump.Target() != in {
			return jump
		}
	}
	return nil
}

func (p *interpreter) iterate(loop *ir.Instr) *ir.Instr {
	if jump := p.run(loop.Body()); jump != nil && (jump.Op != ir.Continue || jump.Target() != loop) {
		return jump
	}
	return nil
}

func (p *interpreter) loop(in *ir.Instr, bounds []*ir.Instr, axis int) *ir.Instr {
	if axis == len(in.Body().Params) {
		return p.iterate(in)
	}
	for k := int64(bounds[2*axis].Bits); k < int64(bounds[2*axis+1].Bits); k++ {
		p.values[in.Body().Params[axis]] = ir.Int(types.I32, k)
		if jump := p.loop(in, bounds, axis+1); jump != nil {
			return jump
		}
	}
	return nil
}
