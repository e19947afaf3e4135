package codegen

import (
	"fmt"
	"math/bits"
	"slices"

	lltypes "github.com/llir/llvm/ir/types"
	"github.com/llir/llvm/ir/value"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// This file moves the members of a group between memory, where each lane has its own cell, and registers, where
// each member has its own vector. It uses no gather instruction: a lane's members come in one short load, which
// is no slower even for a single member, and works on any CPU.

// run is some members of a group that lie side by side in memory, and move as one short vector of size elements.
type run struct{ first, count, size int }

// longestRun is the most members of a group that move as one vector.
func (f *function) longestRun() int { return max(4, min(16, f.width)) }

// runs splits a group into runs, each a power of two long. If overhang is allowed, three members move as four.
func (p pattern) runs(longest int, overhang bool) []run {
	var runs []run
	for first := 0; first < len(p.offsets); {
		count := 1
		for count < longest && first+count < len(p.offsets) && p.offsets[first+count] == p.offsets[first]+int64(count*p.t.Size()) {
			count++
		}
		size := 4
		if count != 3 || !overhang {
			count = 1 << (bits.Len(uint(count)) - 1)
			size = count
		}
		runs, first = append(runs, run{first, count, size}), first+count
	}
	return runs
}

func (r run) llvmType(t types.Type) lltypes.Type {
	if r.size == 1 {
		return scalarType(t)
	}
	return vectorOf(r.size, scalarType(t))
}

func lengthOf(vector value.Value) int { return int(vector.Type().(*lltypes.VectorType).Len) }

// concatenate joins a power of two of vectors.
func (f *function) concatenate(parts []value.Value) value.Value {
	if len(parts) == 1 {
		return parts[0]
	}
	low, high := f.concatenate(parts[:len(parts)/2]), f.concatenate(parts[len(parts)/2:])
	return f.shuffle(low, high, 2*lengthOf(low), func(k int) int { return k })
}

// transpose treats each four lanes of four vectors as a matrix. No element leaves its four, which keeps to the
// cheap shuffles.
func (f *function) transpose(rows [4]value.Value) [4]value.Value {
	mix := func(a, b value.Value, picks [4]int) value.Value {
		return f.shuffle(a, b, f.width, func(k int) int { return k&^3 + picks[k%4]%4 + picks[k%4]/4*f.width })
	}
	low, high := [4]int{0, 4, 1, 5}, [4]int{2, 6, 3, 7}
	a, b, c, d := mix(rows[0], rows[1], low), mix(rows[2], rows[3], low), mix(rows[0], rows[1], high), mix(rows[2], rows[3], high)
	front, back := [4]int{0, 1, 4, 5}, [4]int{2, 3, 6, 7}
	return [4]value.Value{mix(a, b, front), mix(a, b, back), mix(c, d, front), mix(c, d, back)}
}

// turnRows is transpose for four, eight or sixteen vectors. It exchanges blocks of lanes until only fours are left.
func (f *function) turnRows(rows []value.Value) []value.Value {
	rows = slices.Clone(rows)
	for block := len(rows) / 2; block >= 4; block /= 2 {
		for k := range rows {
			if k&block == 0 {
				a, b := rows[k], rows[k+block]
				rows[k] = f.shuffle(a, b, f.width, func(lane int) int { return lane&^block + lane&block/block*f.width })
				rows[k+block] = f.shuffle(a, b, f.width, func(lane int) int { return lane | block + lane&block/block*f.width })
			}
		}
	}
	for k := 0; k < len(rows); k += 4 {
		turned := f.transpose([4]value.Value(rows[k:]))
		copy(rows[k:], turned[:])
	}
	return rows
}

// toMembers turns a run's short vector for each lane into a vector for each of its members.
func (f *function) toMembers(t types.Type, r run, cells []value.Value) []lanes {
	members := make([]lanes, r.count)
	switch {
	case r.size == 1:
		var vector value.Value = literal{f.vectorType(t), "undef"}
		for lane, cell := range cells {
			vector = f.block.NewInsertElement(vector, cell, int32Value(int64(lane)))
		}
		members[0] = varying(t, vector)
	case r.size >= 4 && f.width >= 4:
		rows := make([]value.Value, r.size)
		for k := range rows {
			var parts []value.Value
			for lane := k; lane < f.width; lane += r.size {
				parts = append(parts, cells[lane])
			}
			rows[k] = f.concatenate(parts)
		}
		columns := f.turnRows(rows)
		for k := range members {
			members[k] = varying(t, columns[k])
		}
	default:
		whole := f.concatenate(cells)
		for k := range members {
			members[k] = varying(t, f.shuffle(whole, nil, f.width, func(lane int) int { return lane*r.size + k }))
		}
	}
	return members
}

// toCells is the inverse of toMembers. It returns a function that gives a lane's short vector.
func (f *function) toCells(r run, values []lanes) func(lane int) value.Value {
	members := make([]value.Value, r.count)
	for k := range members {
		members[k] = f.spread(values[r.first+k]).v
	}
	switch {
	case r.size == 1:
		return func(lane int) value.Value { return f.block.NewExtractElement(members[0], int32Value(int64(lane))) }
	case r.size >= 4 && f.width >= 4:
		rows := f.turnRows(members)
		return func(lane int) value.Value {
			return f.shuffle(rows[lane%r.size], nil, r.size, func(k int) int { return lane&^(r.size-1) + k })
		}
	}
	whole := f.interleave(members)
	return func(lane int) value.Value {
		return f.shuffle(whole, nil, r.size, func(k int) int { return lane*r.size + k })
	}
}

// interleave returns the first lane of each of up to four vectors, then the second, and so on.
func (f *function) interleave(members []value.Value) value.Value {
	count := len(members)
	if count == 3 {
		members = append(members[:3:3], literal{members[0].Type(), "undef"})
	}
	return f.shuffle(f.concatenate(members), nil, count*f.width, func(k int) int { return k%count*f.width + k/count })
}

func (f *function) loadCells(p pattern, addresses []value.Value) []lanes {
	var members []lanes
	for _, r := range p.runs(f.longestRun(), p.padded) {
		cells := make([]value.Value, f.width)
		for lane, address := range addresses {
			cells[lane] = f.load(r.llvmType(p.t), f.at(address, p.offsets[r.first]))
		}
		members = append(members, f.toMembers(p.t, r, cells)...)
	}
	return members
}

func (f *function) evenAddresses(first value.Value, step int64) []value.Value {
	addresses := make([]value.Value, f.width)
	for lane := range addresses {
		addresses[lane] = f.at(first, int64(lane)*step)
	}
	return addresses
}

// loadEvenly loads cells that are step bytes apart.
func (f *function) loadEvenly(p pattern, first value.Value, step int64) []lanes {
	size := int64(p.t.Size())
	stride, last := int(step/size), int(p.offsets[len(p.offsets)-1]/size)
	if reach := max(stride, -stride); step%size != 0 || last >= reach || reach > 2 && (reach > 4 || size >= 4) {
		base := uniform(types.Void, first)
		return f.share(fmt.Sprintf("stride%d%v", step, p), true, []lanes{base}, func(f *function, args []lanes) []lanes {
			return f.loadCells(p, f.evenAddresses(args[0].v, step))
		})
	}
	// The cells are so close that it is cheaper to load all that they span.
	lowest, span := min(0, stride*(f.width-1)), max(stride, -stride)*(f.width-1)+last+1
	if p.padded {
		span = max(stride, -stride) * f.width
	}
	whole := f.load(vectorOf(span, scalarType(p.t)), f.at(first, int64(lowest)*size))
	members := make([]lanes, len(p.offsets))
	for k, offset := range p.offsets {
		if members[k] = varying(p.t, whole); stride != 1 {
			members[k].v = f.shuffle(whole, nil, f.width, func(lane int) int { return lane*stride - lowest + int(offset/size) })
		}
	}
	return members
}

// storeEvenly stores to cells that are step bytes apart, in every lane.
func (f *function) storeEvenly(p pattern, first value.Value, step int64, values []lanes) {
	count, size := len(values), int64(p.t.Size())
	dense := count <= 4 && p.offsets[count-1] == int64(count-1)*size
	switch {
	case count == 1 && step == size:
		f.store(f.spread(values[0]).v, first)
	case count == 1 && step == -size:
		reversed := f.shuffle(f.spread(values[0]).v, nil, f.width, func(lane int) int { return f.width - 1 - lane })
		f.store(reversed, f.at(first, int64(f.width-1)*step))
	case dense && step == int64(count)*size:
		members := make([]value.Value, count)
		for k, x := range values {
			members[k] = f.spread(x).v
		}
		f.store(f.interleave(members), first)
	default:
		args := append([]lanes{uniform(types.Void, first)}, values...)
		f.share(fmt.Sprintf("stride%d%v", step, p), true, args, func(f *function, args []lanes) []lanes {
			addresses := f.evenAddresses(args[0].v, step)
			for _, r := range p.runs(f.longestRun(), false) {
				cell := f.toCells(r, args[1:])
				for lane, address := range addresses {
					f.store(cell(lane), f.at(address, p.offsets[r.first]))
				}
			}
			return nil
		})
	}
}

// masksMoves reports whether the CPU can load and store some lanes of a vector of a type.
func (f *function) masksMoves(t types.Type) bool { return t.Size() >= 4 || f.machine.wide }

// contiguous reports whether a masked vector instruction can make the access.
func (f *function) contiguous(a access) bool {
	return a.index.Kind == ir.Linear && len(a.offsets) == 1 && f.masksMoves(a.t) && a.index.Stride*a.scale == int64(a.t.Size())
}

// moveMasked loads or stores the lanes that are on, from consecutive cells. Storing the others' old values back
// would be cheaper on some CPUs, but would undo what another thread has written there meanwhile.
func (f *function) moveMasked(a access, first value.Value) []lanes {
	t, size, on := f.vectorType(a.t), int32Value(int64(a.t.Size())), f.truth(f.spread(a.on))
	if a.op == ir.Read {
		return []lanes{varying(a.t, f.callNamed("llvm.masked.load."+suffix(t)+".p0", t, first, size, on, zeroOf(t)))}
	}
	f.callNamed("llvm.masked.store."+suffix(t)+".p0", lltypes.Void, f.spread(a.values[0]).v, first, size, on)
	return nil
}

// laneCells returns a function that gives the address of a lane's cell. The indices go through the stack, since
// a load is cheaper than an extraction from a register.
func (f *function) laneCells(a access) func(lane value.Value) value.Value {
	index, scale := f.spread(a.index), a.scale
	if a.narrow && index.t == types.I32 && (scale > 8 || scale&(scale-1) != 0) {
		index, scale = f.intOp(ir.Mul, index, integer(index.t, scale)), 1
	}
	size := int64(index.t.Size())
	memory := f.scratch(int64(f.width) * size)
	f.store(index.v, memory).Volatile = true
	return func(lane value.Value) value.Value {
		position := f.load(scalarType(index.t), f.element(memory, lane, size))
		position.Volatile = true
		return f.element(a.base.v, position, scale)
	}
}

func (f *function) laneAddresses(a access) []value.Value {
	cell, addresses := f.laneCells(a), make([]value.Value, f.width)
	for lane := range addresses {
		addresses[lane] = cell(int64Value(int64(lane)))
	}
	return addresses
}

// gather loads the lanes that are on, of which there must be one. The others read the first cell.
func (f *function) gather(a access) []lanes {
	if f.contiguous(a) {
		return f.moveMasked(a, f.element(a.base.v, a.index.v, a.scale))
	}
	if _, always := a.on.v.(literal); !always {
		a.index = f.pick(a.on, a.index, integer(a.index.t, 0))
	}
	return f.loadCells(a.pattern, f.laneAddresses(a))
}

// gatherOrZero gives zero in the lanes that a guard has switched off, which may be all: an empty array has no
// first cell.
func (f *function) gatherOrZero(a access) []lanes {
	if a.checks == 0 || f.contiguous(a) {
		return f.gather(a)
	}
	zeros := slices.Repeat([]lanes{f.spread(integer(a.t, 0))}, len(a.offsets))
	return f.choose(f.any(a.on), true, func() []lanes {
		members := f.gather(a)
		for k := range members {
			members[k] = f.pick(a.on, members[k], zeros[k])
		}
		return members
	}, func() []lanes { return zeros })
}

// eachCell runs build for each run of each lane that is on, in lane order, with the run's address and values.
func (f *function) eachCell(a access, each func(cell value.Value), build func(r run, address, values value.Value)) {
	runs := a.runs(f.longestRun(), false)
	valuesOf := make([]func(lane value.Value) value.Value, len(runs))
	for k, r := range runs {
		bytes := int64(r.size * a.t.Size())
		if r.size == 1 {
			spilled := f.spill(a.values[r.first])
			valuesOf[k] = func(lane value.Value) value.Value { return spilled(lane).v }
			continue
		}
		memory, cell := f.scratch(int64(f.width)*bytes), f.toCells(r, a.values)
		for lane := range f.width {
			f.store(cell(lane), f.at(memory, int64(lane)*bytes))
		}
		valuesOf[k] = func(lane value.Value) value.Value { return f.load(r.llvmType(a.t), f.element(memory, lane, bytes)) }
	}
	cellOf := f.laneCells(a)
	visit := func(lane value.Value) {
		cell := cellOf(lane)
		for k, r := range runs {
			build(r, f.at(cell, a.offsets[r.first]), valuesOf[k](lane))
		}
		if each != nil {
			each(cell)
		}
	}
	inTurn := func() []lanes {
		f.eachLane(a.on, visit)
		return nil
	}
	if len(runs) > 2 || a.index.Kind == ir.Linear {
		inTurn()
		return
	}
	f.choose(f.all(a.on), true, func() []lanes {
		for lane := range f.width {
			visit(int64Value(int64(lane)))
		}
		return nil
	}, inTurn)
}

func (f *function) scatter(a access) {
	if f.contiguous(a) {
		f.moveMasked(a, f.element(a.base.v, a.index.v, a.scale))
		return
	}
	f.eachCell(a, nil, func(_ run, address, values value.Value) { f.store(values, address) })
}

// updatePlainly applies an update to memory that no other thread touches, and returns what was there.
func (f *function) updatePlainly(op ir.Op, t types.Type, address, operand value.Value) lanes {
	// A short vector passes for a scalar here: nothing below spreads it.
	old := uniform(t, f.load(operand.Type(), address))
	f.store(f.apply(op, old, uniform(t, operand)).v, address)
	return old
}
