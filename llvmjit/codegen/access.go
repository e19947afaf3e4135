package codegen

import (
	"fmt"
	"math"
	"slices"

	"github.com/llir/llvm/ir/enum"
	lltypes "github.com/llir/llvm/ir/types"
	"github.com/llir/llvm/ir/value"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/layout"
	"github.com/taichi-go/taichi_go/core/types"
	"github.com/taichi-go/taichi_go/llvmjit/rt"
)

// pattern is the part of a group of accesses that is known while compiling. Groups with one pattern can share code.
type pattern struct {
	op, update ir.Op
	t          types.Type // as stored
	scale      int64
	offsets    []int64 // of each member from the first
	checks     int
	padded     bool // a load may overhang the storage a little
	narrow     bool // every offset into the storage fits an i32
	wantsOld   bool // a Modify whose result is used
	target     int  // the scatter target of a Modify, or -1
	tracked    bool
	silent     bool // a failed guard draws no warning
}

// access is a group of accesses, or a single one, with its operands.
type access struct {
	pattern
	base   lanes // the address of the first member at index 0
	origin lanes // where the scatter target starts
	index  lanes
	on     lanes
	report lanes
	guards []lanes // x and limit, in turn
	values []lanes
}

func (a access) operands() []lanes {
	return slices.Concat([]lanes{a.base, a.origin, a.index, a.on, a.report}, a.guards, a.values)
}

func (p pattern) with(operands []lanes) access {
	rest := operands[5:]
	return access{p, operands[0], operands[1], operands[2], operands[3], operands[4], rest[:2*p.checks], rest[2*p.checks:]}
}

func (f *function) emitAccess(group []*ir.Instr) {
	if group == nil {
		return
	}
	in, a := group[0], f.describeAccess(group)
	var results []lanes
	switch form := in.Access().Form; {
	case form == ir.Copies:
		results = f.accessLaneCopies(in, a)
	case form == ir.Stencil:
		results = f.accessStencil(a, group)
	case f.group == nil:
		results = f.accessOnce(a)
	case form == ir.Once && a.wantsOld:
		results = f.count(a)
	case form == ir.Once:
		a.values = f.combineLanes(a)
		results = f.accessOnce(a)
	case form == ir.Pieces:
		results = f.readPieces(in, a)
	case form == ir.Window:
		results = f.readWindows(in, a)
	case form == ir.Even && in.Op != ir.Modify:
		results = f.accessRegularly(in, a)
	case form == ir.Even && a.target >= 0:
		f.sumRegularly(in, a)
	default:
		results = f.accessAnyhow(a, true)
	}
	for k, result := range results {
		if f.values[group[k]] = f.cast(result, group[k].Type); group[k].Shape.Kind == ir.Varying {
			f.values[group[k]] = f.spread(f.values[group[k]])
		}
	}
}

func (f *function) describeAccess(group []*ir.Instr) access {
	in := group[0]
	a := access{
		pattern: pattern{
			op: in.Op, update: in.Update(), t: storedAs(in.AccessType()), scale: in.Access().Scale, checks: in.Access().Checks, target: -1,
			silent: in.Access().Warning == nil,
			padded: in.Var() == nil && in.Access().Storage.Tree != nil, wantsOld: in.Op == ir.Modify && in.Type != types.Void,
		},
		index: f.get(in.Args[0]), on: f.active(), guards: f.getAll(in.Args[1 : 1+2*in.Access().Checks]),
		report: integer(types.I64, int64(f.reports.of[in])), origin: uniform(types.Void, zeroOf(pointer)),
	}
	a.narrow = in.Var() != nil || a.padded && in.Access().Storage.Tree.Size() <= math.MaxInt32 || !a.padded && !f.kernel.Variant.Strided
	if in.Op == ir.Modify && in.AccessType() == types.U1 && !in.Synchronises() {
		a.update = boolUpdates[in.Update()]
	}
	switch {
	case in.Var() == nil:
		a.base.v = f.at(f.slot(types.Void, in.Access().Storage.Slot), in.Access().Displacement)
	case in.Var().Len == ir.Growing && !in.Var().Sized:
		a.base.v = f.growingBase(in)
	case in.Var().Ref != nil:
		a.base.v = f.block.NewIntToPtr(f.get(in.Var().Ref).v, pointer)
	default:
		a.base.v = f.vars[in.Var()]
	}
	for _, member := range group {
		a.offsets = append(a.offsets, member.Access().Displacement-in.Access().Displacement)
		if in.Op == ir.Write || in.Op == ir.Modify {
			for _, operand := range member.Operands() {
				a.values = append(a.values, f.cast(f.get(operand), a.t))
			}
		}
	}
	if f.task != nil {
		if k, scattered := f.task.targetOf[in]; scattered {
			a.target, a.tracked, a.origin.v = k, f.task.targets[k].tracked(), f.targetStart(f.task.targets[k])
		}
	}
	return a
}

func allUniform(values ...lanes) bool {
	return !slices.ContainsFunc(values, func(x lanes) bool { return x.Kind != ir.Uniform })
}

// inRange returns the lanes that pass every guard.
func (f *function) inRange(a access) lanes {
	passing := integer(types.U1, 1)
	for k := 0; k < len(a.guards); k += 2 {
		x, limit := a.guards[k], a.guards[k+1]
		x.t, limit.t = x.t.Unsigned(), limit.t.Unsigned()
		if below := f.compare(ir.Lt, x, limit); k == 0 {
			passing = below
		} else {
			passing = f.intOp(ir.And, passing, below)
		}
	}
	return passing
}

// warn marks a report. Once it is marked the store goes elsewhere, so that threads do not fight over the mark.
func (f *function) warn(report lanes) {
	one, mark := integerOf(lltypes.I8, 1), f.advance(f.load(pointer, f.at(f.worker, rt.WorkerWarned)), report.v)
	f.store(one, f.block.NewSelect(f.isZero(f.load(lltypes.I8, mark)), mark, f.at(f.worker, rt.WorkerScrap)))
	f.store(one, f.at(f.worker, rt.WorkerWarning))
}

func (f *function) guardOnce(a access, inside, outside func() []lanes) []lanes {
	if a.checks == 0 {
		return inside()
	}
	return f.choose(f.inRange(a).v, true, inside, func() []lanes {
		if !a.silent {
			f.warn(a.report)
		}
		return outside()
	})
}

// accessOnce makes one scalar access for each member.
func (f *function) accessOnce(a access) []lanes {
	inside := func() (results []lanes) {
		cell := f.element(a.base.v, a.index.v, a.scale)
		if a.op == ir.Modify {
			return f.modifyCell(a, cell)
		}
		for k, offset := range a.offsets {
			switch address := f.at(cell, offset); a.op {
			case ir.Read:
				results = append(results, uniform(a.t, f.load(scalarType(a.t), address)))
			case ir.Write:
				f.store(a.values[k].v, address)
			default:
				results = append(results, uniform(types.U64, f.block.NewPtrToInt(address, lltypes.I64)))
			}
		}
		return results
	}
	return f.guardOnce(a, inside, func() (results []lanes) {
		switch {
		case a.op == ir.Locate:
			// A reference to nowhere still needs somewhere harmless to point.
			nowhere := f.scratch(8)
			f.store(int64Value(0), nowhere)
			return []lanes{uniform(types.U64, f.block.NewPtrToInt(nowhere, lltypes.I64))}
		case a.op == ir.Read || a.wantsOld:
			for range a.offsets {
				results = append(results, integer(a.t, 0))
			}
		}
		return results
	})
}

// combineLanes returns, for lanes that all write one cell, the operands that have the effect of them all.
func (f *function) combineLanes(a access) []lanes {
	combined := make([]lanes, len(a.values))
	for k, x := range a.values {
		switch {
		case a.op == ir.Modify:
			op := a.update
			if op == ir.Sub {
				op = ir.Add
			}
			combined[k] = f.across(op, f.pick(a.on, x, constantOf(ir.Identity(op, a.t))))
		case x.Kind == ir.Uniform:
			combined[k] = x
		default:
			bits := f.bitsOf(f.spread(a.on))
			skipped := f.intrinsic("ctlz", bits, zeroOf(lltypes.I1))
			combined[k] = f.lane(x, f.block.NewSub(integerOf(bits.Type(), int64(f.width-1)), skipped))
		}
	}
	return combined
}

// allPass tests whether every lane that is on is among those that pass.
func (f *function) allPass(a access, passing lanes) value.Value {
	return f.isZero(f.any(f.intOp(ir.And, a.on, f.intOp(ir.Not, passing))))
}

// straighten returns a regular value as a linear one, and the test of whether it is; nil if it always is.
func (f *function) straighten(in *ir.Instr) (lanes, value.Value) {
	x := f.get(in)
	if !x.isVector() {
		return x, nil
	}
	linear := lanes{t: x.t, Shape: ir.Shape{Kind: ir.Linear, Stride: x.Stride}}
	if in.LinearMap() != nil && f.has(in.Args...) {
		// Testing the terms lets the accesses of a stencil share their tests.
		var holds value.Value
		firsts := make([]lanes, len(in.Args))
		for k, arg := range in.Args {
			term, test := f.straighten(arg)
			firsts[k], holds = uniform(term.t, term.v), f.both(holds, test)
		}
		return linear.with(f.compute(in, firsts).v), holds
	}
	linear.v = f.derive(derivedKey{x.v, "first", 0}, func() value.Value { return f.lane(x, int32Value(0)).v })
	return linear, f.derive(derivedKey{x.v, "linear", x.Stride}, func() value.Value { return f.all(f.compare(ir.Eq, x, linear)) })
}

// allInRange returns a test that passes only if every lane, on or off, passes every guard.
func (f *function) allInRange(in *ir.Instr) (passing value.Value) {
	for k := range in.Access().Checks {
		source, bound := in.Check(k)
		x, limit := f.get(source), f.get(bound)
		if !x.Regular() || limit.Kind != ir.Uniform {
			passing = f.both(passing, f.all(f.inRange(access{guards: []lanes{x, limit}})))
			continue
		}
		x, holds := f.straighten(source)
		span, least, room := x.Stride*int64(f.width-1), x.v, limit.v
		if span < 0 {
			span, least = -span, f.block.NewAdd(least, integerOf(least.Type(), span))
		}
		if span != 0 && x.t.Bits() == 32 && bound.Op != ir.Const {
			// Cheaper than a saturating subtraction, which LLVM would not hoist.
			least = f.block.NewAdd(f.block.NewZExt(least, lltypes.I64), int64Value(span))
			room = f.block.NewZExt(room, lltypes.I64)
		} else if span != 0 {
			room = f.intrinsic("usub.sat", room, integerOf(room.Type(), span))
		}
		passing = f.both(f.both(passing, holds), f.block.NewICmp(enum.IPredULT, least, room))
	}
	return passing
}

// accessRegularly moves whole vectors when the lanes' addresses are evenly spaced and all valid.
func (f *function) accessRegularly(in *ir.Instr, a access) []lanes {
	if in.Access().Form != ir.Even {
		return f.accessAnyhow(a, true)
	}
	index, valid := f.straighten(in.Args[0])
	valid = f.both(valid, f.allInRange(in))
	step := index.Stride * a.scale
	// Lanes that are off may be out of range, unless the guards cover them or the margin does.
	overhangs := a.padded && max(step, -step)*int64(f.width)+a.offsets[len(a.offsets)-1]+32 <= layout.Margin
	partly := f.mask.on.v != nil && (a.op == ir.Write || !overhangs && !in.Access().Bounded)
	// A test of the group's mask is cheaper than a masked move, but its call would spill a block of sums.
	masked := partly && (f.mask != *f.group || in.Flags&ir.InRange != 0 && f.machine.wide) && len(a.offsets) == 1 && step == int64(a.t.Size()) && f.masksMoves(a.t)
	if partly && !masked {
		valid = f.both(valid, f.allOn(f.mask))
	}
	return f.choose(valid, true, func() []lanes {
		first := f.addTerms(a.base.v, in.Args[0], index, in.Access().Terms, a.scale)
		switch {
		case masked:
			return f.moveMasked(a, first)
		case a.op == ir.Read:
			return f.loadEvenly(a.pattern, first, step)
		}
		f.storeEvenly(a.pattern, first, step, a.values)
		return nil
	}, func() []lanes { return f.accessAnyhow(a, false) })
}

// addTerms returns the address of a linear index, with some of its terms added to the pointer one by one.
func (f *function) addTerms(base value.Value, sum *ir.Instr, index lanes, terms int, scale int64) value.Value {
	if terms == 0 || !f.has(sum.Args...) {
		return f.element(base, index.v, scale)
	}
	moving, term := sum.Args[0], sum.Args[1]
	if moving.Shape.Kind == ir.Uniform {
		moving, term = term, moving
	}
	if term.Op == ir.Const {
		return f.element(f.addTerms(base, moving, f.get(moving), terms-1, scale), f.get(term).v, scale)
	}
	return f.addTerms(f.element(base, f.get(term).v, scale), moving, f.get(moving), terms-1, scale)
}

// accessAnyhow guards each lane, and then reaches each lane's address whatever it is.
func (f *function) accessAnyhow(a access, frequent bool) []lanes {
	p := a.pattern
	return f.share(fmt.Sprint(a.op, p, frequent), frequent, a.operands(), func(f *function, operands []lanes) []lanes {
		a := p.with(operands)
		if a.checks > 0 {
			passing := f.inRange(a)
			allPass := f.allPass(a, passing)
			if a.op == ir.Read && frequent && !a.silent {
				return f.choose(allPass, true, func() []lanes { return f.gather(a) }, func() []lanes { return f.accessAnyhow(a, false) })
			}
			if !a.silent {
				f.unless(allPass, func() { f.warn(a.report) })
			}
			a.on = f.intOp(ir.And, a.on, passing)
		}
		switch a.op {
		case ir.Read:
			return f.gatherOrZero(a)
		case ir.Write:
			f.scatter(a)
			return nil
		case ir.Modify:
			return f.modifyLanes(a)
		}
		offset := f.intOp(ir.Mul, f.cast(f.spread(a.index), types.I64), integer(types.I64, a.scale))
		return []lanes{f.cast(f.intOp(ir.Add, offset, uniform(types.I64, f.block.NewPtrToInt(a.base.v, lltypes.I64))), types.U64)}
	})
}
