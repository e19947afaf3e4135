package codegen

import (
	ll "github.com/llir/llvm/ir"
	"github.com/llir/llvm/ir/enum"
	lltypes "github.com/llir/llvm/ir/types"
	"github.com/llir/llvm/ir/value"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
	"github.com/taichi-go/taichi_go/llvmjit/rt"
)

// function builds one LLVM function.
type function struct {
	*module
	definition *ll.Func
	prologue   *ll.Block // takes the allocas, and the loads of what does not change during a call
	block      *ll.Block
	abort      *ll.Block // where to go when the launch ends early
	worker     value.Value
	results    value.Value // of a real function
	task       *task
	units      [2]value.Value // the task's share

	width   int // lanes in each vector
	values  map[*ir.Instr]lanes
	vars    map[*ir.Var]value.Value
	growing map[*ir.Var]growingArray
	fixed   map[fixedKey]value.Value
	// derived caches the vector forms of values, for as long as the place that made them dominates.
	derived      map[derivedKey]value.Value
	derivedKeys  []derivedKey
	depot        *depot
	depotAddress value.Value
	divergence
}

func newFunction(m *module, definition *ll.Func) *function {
	f := &function{
		module: m, definition: definition, worker: definition.Params[0], width: 1,
		values: map[*ir.Instr]lanes{}, vars: map[*ir.Var]value.Value{}, fixed: map[fixedKey]value.Value{},
		derived: map[derivedKey]value.Value{}, growing: map[*ir.Var]growingArray{},
	}
	f.exits = map[jumpKey]*exit{}
	f.prologue, f.block = definition.NewBlock(""), definition.NewBlock("")
	f.prologue.NewBr(f.block)
	return f
}

// open prepares for a body. The tasks in it are functions of their own.
func (f *function) open(body *ir.Block) {
	var visit func(b *ir.Block)
	visit = func(b *ir.Block) {
		for _, in := range b.Instrs {
			if in.HasLanes() {
				f.width = in.Loop().Lanes
			}
			for _, inner := range in.Blocks {
				if in.Op != ir.Task {
					visit(inner)
				}
			}
		}
	}
	visit(body)
	f.depot = &depot{body: body}
}

func (f *function) finish() { f.block.NewRet(int32Value(0)) }

func (f *function) newBlock() *ll.Block { return f.definition.NewBlock("") }

// inPrologue emits code that runs once, at the start of the function.
func (f *function) inPrologue(build func() value.Value) value.Value {
	current := f.block
	f.block = f.prologue
	result := build()
	f.block = current
	return result
}

func (f *function) alloca(t lltypes.Type) value.Value {
	in := f.prologue.NewAlloca(t)
	in.Typ = pointer
	return in
}

func (f *function) scratch(bytes int64) value.Value {
	in := f.prologue.NewAlloca(lltypes.NewArray(uint64(max(1, bytes)), lltypes.I8))
	in.Typ, in.Align = pointer, 32
	return in
}

// alignmentOf claims no more for a vector than for its elements.
func alignmentOf(t lltypes.Type) ll.Align {
	switch t := t.(type) {
	case *lltypes.VectorType:
		return alignmentOf(t.ElemType)
	case *lltypes.IntType:
		return ll.Align(max(1, t.BitSize/8))
	}
	if t.Equal(lltypes.Float) {
		return 4
	}
	return 8
}

func (f *function) load(t lltypes.Type, address value.Value) *ll.InstLoad {
	in := f.block.NewLoad(t, address)
	in.Align = alignmentOf(t)
	return in
}

func (f *function) store(v, address value.Value) *ll.InstStore {
	in := &ll.InstStore{Src: v, Dst: address, Align: alignmentOf(v.Type())}
	f.block.Insts = append(f.block.Insts, in)
	return in
}

func (f *function) advance(address, bytes value.Value) value.Value {
	in := &ll.InstGetElementPtr{ElemType: lltypes.I8, Src: address, Indices: []value.Value{bytes}, Typ: pointer}
	f.block.Insts = append(f.block.Insts, in)
	return in
}

func (f *function) at(address value.Value, bytes int64) value.Value {
	if bytes == 0 {
		return address
	}
	return f.advance(address, int64Value(bytes))
}

type fixedKey struct {
	inSlots bool
	offset  int64
	t       lltypes.Type
}

// workerField loads a member of the worker that stays the same while the function runs.
func (f *function) workerField(t lltypes.Type, offset int64) value.Value {
	key := fixedKey{false, offset, t}
	if f.fixed[key] == nil {
		f.fixed[key] = f.inPrologue(func() value.Value { return f.load(t, f.at(f.worker, offset)) })
	}
	return f.fixed[key]
}

// slot loads a launch slot as a scalar type, or as an address for Void.
func (f *function) slot(t types.Type, number int) value.Value {
	key := fixedKey{true, int64(number), scalarType(t)}
	if f.fixed[key] == nil {
		slots := f.workerField(pointer, rt.WorkerSlots)
		f.fixed[key] = f.inPrologue(func() value.Value {
			address := f.at(slots, 8*int64(number))
			switch {
			case t == types.Void:
				return f.load(pointer, address)
			case t.IsFloat():
				return f.cast(uniform(types.F64, f.load(lltypes.Double, address)), t).v
			}
			return f.cast(uniform(types.U64, f.load(lltypes.I64, address)), t).v
		})
	}
	return f.fixed[key]
}

// toSlot converts a uniform value to the 64 bits that a slot holds.
func (f *function) toSlot(x lanes) value.Value {
	if x.t.IsFloat() {
		return f.cast(x, types.F64).v
	}
	return f.cast(x, types.I64).v
}

// scope runs build in a part of the function that does not dominate what follows.
func (f *function) scope(build func()) {
	mark := len(f.derivedKeys)
	build()
	for _, key := range f.derivedKeys[mark:] {
		delete(f.derived, key)
	}
	f.derivedKeys = f.derivedKeys[:mark]
}

// jump ends the current block with a branch. Whatever is emitted next is unreachable.
func (f *function) jump(target *ll.Block) {
	f.block.NewBr(target)
	f.block = f.newBlock()
}

// enter goes on in a block that the current one falls into.
func (f *function) enter(block *ll.Block) {
	f.block.NewBr(block)
	f.block = block
}

// continueIf goes on if the condition holds, and otherwise branches away.
func (f *function) continueIf(condition value.Value, otherwise *ll.Block, likely bool) {
	next := f.newBlock()
	if branch := f.block.NewCondBr(condition, next, otherwise); likely {
		branch.Metadata = append(branch.Metadata, f.likely)
	}
	f.block = next
}

// choose runs one of two pieces of code and merges what they give. A nil condition is true.
func (f *function) choose(condition value.Value, likely bool, yes, no func() []lanes) []lanes {
	if condition == nil {
		return yes()
	}
	other, merge := f.newBlock(), f.newBlock()
	f.continueIf(condition, other, likely)
	var first, second []lanes
	f.scope(func() { first = yes() })
	firstEnd := f.block
	firstEnd.NewBr(merge)
	f.block = other
	f.scope(func() { second = no() })
	secondEnd := f.block
	f.enter(merge)
	merged := append([]lanes(nil), first...)
	for k := range merged {
		merged[k].v = merge.NewPhi(ll.NewIncoming(first[k].v, firstEnd), ll.NewIncoming(second[k].v, secondEnd))
	}
	return merged
}

// unless runs build only in the rare case that the condition is false.
func (f *function) unless(condition value.Value, build func()) {
	f.choose(condition, true, func() []lanes { return nil }, func() []lanes {
		build()
		return nil
	})
}

// both is the conjunction of two scalar conditions, of which nil is true.
func (f *function) both(a, b value.Value) value.Value {
	if a == nil {
		return b
	}
	if b == nil {
		return a
	}
	return f.block.NewAnd(a, b)
}

func (f *function) isZero(v value.Value) value.Value {
	return f.block.NewICmp(enum.IPredEQ, v, zeroOf(v.Type()))
}

// aborting returns the block that runs the cleanups around this place, and then returns from the function as failed.
func (f *function) aborting() *ll.Block {
	if f.abort == nil {
		f.abort = f.newBlock()
		f.abort.NewRet(int32Value(1))
	}
	return f.abort
}

// abortUnless gives up if the status is not zero.
func (f *function) abortUnless(status value.Value) {
	f.continueIf(f.isZero(status), f.aborting(), true)
}

// callRuntime calls one of the worker's functions, and gives up if that says to.
func (f *function) callRuntime(offset int64, args ...value.Value) {
	args = append([]value.Value{f.worker}, args...)
	signature := lltypes.NewFunc(lltypes.I32)
	for _, arg := range args {
		signature.Params = append(signature.Params, arg.Type())
	}
	callee := f.load(&lltypes.PointerType{TypeName: pointer.TypeName, ElemType: signature}, f.at(f.worker, offset))
	f.abortUnless(f.block.NewCall(callee, args...))
}

func (f *function) poll() {
	attention := f.load(lltypes.I32, f.at(f.worker, rt.WorkerAttention))
	attention.Volatile = true
	f.unless(f.isZero(attention), func() { f.callRuntime(rt.WorkerPoll) })
}
