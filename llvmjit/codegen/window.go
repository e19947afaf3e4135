package codegen

import (
	"github.com/llir/llvm/ir/enum"
	lltypes "github.com/llir/llvm/ir/types"
	"github.com/llir/llvm/ir/value"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// The instructions that pick 32-bit elements of a register by numbers known only at run time.
var permutations = map[int]string{8: "llvm.x86.avx2.permd", 16: "llvm.x86.avx512.permvar.si.512"}

// window is the cells that one register of lanes reads. They are taken to ascend or to descend.
type window struct {
	lowest, reach value.Value // the least index, and how far the greatest lies from it
	offsets       value.Value // of each lane from the lowest
	holds         value.Value // whether all lanes lie between those two, and they are near enough
}

// readWindows loads the cells around each register of lanes and permutes them, if they are as near as was planned.
func (f *function) readWindows(in *ir.Instr, a access) []lanes {
	size, count := 8, in.Access().Windows
	if f.machine.wide && f.width >= 16 {
		size = 16
	}
	if f.width < size {
		return f.accessAnyhow(a, true)
	}
	columns, row := f.splitUniform(in.Args[0])
	valid, windows := f.guardsPass(a), make([]window, f.width/size)
	if !a.padded {
		valid = f.both(valid, f.allOn(f.mask))
	}
	for k := range windows {
		windows[k] = f.windowOf(columns, k, size, count)
		valid = f.both(valid, windows[k].holds)
	}
	return f.choose(valid, true, func() []lanes {
		parts := make([]value.Value, len(windows))
		for k, w := range windows {
			parts[k] = f.readWindow(a, f.element(a.base.v, f.block.NewAdd(row, w.lowest), a.scale), w, count)
		}
		return []lanes{varying(a.t, f.block.NewBitCast(f.concatenate(parts), f.vectorType(a.t)))}
	}, func() []lanes { return f.accessAnyhow(a, false) })
}

// guardsPass tests the guards in the lanes that are on, or returns nil if there is none.
func (f *function) guardsPass(a access) value.Value {
	if a.checks == 0 {
		return nil
	}
	return f.allPass(a, f.inRange(a))
}

// readPieces makes two masked loads, if the lanes read two runs of adjacent cells.
func (f *function) readPieces(in *ir.Instr, a access) []lanes {
	columns, row := f.splitUniform(in.Args[0])
	starts := varying(types.I32, f.block.NewSub(columns, f.steps(lltypes.I32, 1)))
	first := f.lane(starts, int32Value(0))
	inFirst := f.compare(ir.Eq, starts, first)
	rest := f.whereAlso(f.intOp(ir.Not, inFirst))
	bits := f.bitsOf(rest)
	second := f.lane(starts, f.block.NewAnd(f.intrinsic("cttz", bits, zeroOf(lltypes.I1)), integerOf(bits.Type(), int64(f.width-1))))
	strays := f.any(f.intOp(ir.And, rest, f.compare(ir.Ne, starts, second)))
	return f.choose(f.both(f.guardsPass(a), f.isZero(strays)), true, func() []lanes {
		piece := func(start, on lanes) lanes {
			part := a
			part.on = on
			return f.moveMasked(part, f.element(a.base.v, f.block.NewAdd(row, start.v), a.scale))[0]
		}
		return []lanes{f.pick(inFirst, piece(first, f.whereAlso(inFirst)), piece(second, rest))}
	}, func() []lanes { return f.accessAnyhow(a, false) })
}

// splitUniform takes the uniform terms off an index, so that several rows share the work on the rest.
func (f *function) splitUniform(in *ir.Instr) (rest, uniform value.Value) {
	for k := 0; k < 2 && in.Op == ir.Add && f.has(in.Args...); k++ {
		if term := f.get(in.Args[k]); term.Kind == ir.Uniform {
			rest, uniform = f.splitUniform(in.Args[1-k])
			return rest, f.block.NewAdd(uniform, term.v)
		}
	}
	return f.spread(f.get(in)).v, int32Value(0)
}

func (f *function) windowOf(indices value.Value, number, size, count int) (w window) {
	shared := func(part string, build func() value.Value) value.Value {
		return f.derive(derivedKey{indices, part, int64(number*ir.MostWindows + count)}, build)
	}
	end := func(name string) value.Value {
		first := f.block.NewExtractElement(indices, int32Value(int64(number*size)))
		return f.intrinsic(name, first, f.block.NewExtractElement(indices, int32Value(int64(number*size+size-1))))
	}
	w.lowest = shared("lowest", func() value.Value { return end("smin") })
	w.reach = shared("reach", func() value.Value { return f.block.NewSub(end("smax"), w.lowest) })
	w.offsets = shared("offsets", func() value.Value {
		return f.block.NewSub(f.shuffle(indices, nil, size, func(lane int) int { return number*size + lane }), f.repeat(w.lowest, size))
	})
	w.holds = shared("holds", func() value.Value {
		strays := f.block.NewBitCast(f.block.NewICmp(enum.IPredUGT, w.offsets, f.repeat(w.reach, size)), lltypes.NewInt(uint64(size)))
		return f.block.NewAnd(f.isZero(strays), f.block.NewICmp(enum.IPredULT, w.reach, int32Value(int64(count*size))))
	})
	return w
}

func (f *function) repeat(scalar value.Value, count int) value.Value {
	first := f.block.NewInsertElement(literal{vectorOf(count, scalar.Type()), "undef"}, scalar, int32Value(0))
	return f.shuffle(first, nil, count, func(int) int { return 0 })
}

// readWindow may overhang a tree, which has margins, but reads nothing of an array beyond the window.
func (f *function) readWindow(a access, lowest value.Value, w window, count int) (found value.Value) {
	size := lengthOf(w.offsets)
	t := vectorOf(size, scalarType(types.I32))
	for k := range count {
		var cells value.Value
		if address := f.at(lowest, int64(4*size*k)); a.padded {
			cells = f.load(t, address)
		} else {
			numbers := vectorLiteral(size, func(lane int) value.Value { return int32Value(int64(k*size + lane)) })
			wanted := f.block.NewICmp(enum.IPredSLE, numbers, f.repeat(w.reach, size))
			cells = f.callNamed("llvm.masked.load."+suffix(t)+".p0", t, address, int32Value(4), wanted, zeroOf(t))
		}
		if picked := f.callNamed(permutations[size], t, cells, w.offsets); k == 0 {
			found = picked
		} else {
			found = f.block.NewSelect(f.block.NewICmp(enum.IPredSLT, w.offsets, integerOf(t, int64(k*size))), found, picked)
		}
	}
	return found
}
