package transform

import (
	"math"
	"slices"

	"github.com/taichi-go/taichi_go/core/diag"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/types"
)

// cells is where the elements of an array are: an ndarray, a field, a table or a scratch array.
type cells struct {
	name    string
	extents []*ir.Instr
	memory  memory   // without indices
	shape   []int    // of an element
	isFlat  bool     // the memory has one axis, on which the elements lie row by row
	members *Struct  // of records, instead of memory: the cells of each member
	formula *formula // instead of memory
	isList  bool     // of Python's, whose + and * are not arithmetic
	methods Value    // see ArrayType
}

// array is some cells, or a view of them. A view is only arithmetic on indices, so the IR never sees one.
type array struct {
	*cells
	first  []*ir.Instr // the index in the cells of the first element
	axes   []axis
	limits []limit // on the indices that made it a row
	isView bool
	born   int // how many instructions there were when it was made
}

// axis is one axis of an array, which steps along one of its cells.
type axis struct {
	along        int
	step, extent *ir.Instr
}

// limit says that an index on an axis of the cells came from a position that must be below an extent.
type limit struct {
	along            int
	position, extent *ir.Instr
}

// whole returns the array of all of some cells.
func (t *ASTTransformer) whole(c *cells) *array {
	a := &array{cells: c, born: t.b.Count}
	for along, extent := range c.extents {
		a.first, a.axes = append(a.first, index(0)), append(a.axes, axis{along, index(1), extent})
	}
	return a
}

func bufferCells(buffer *ir.Buffer) *cells {
	storage := buffer.Components[0].Storage
	c := &cells{name: storage.Name, memory: memory{buffer: buffer}, shape: storage.ElementShape}
	for along := range storage.Rank {
		c.extents = append(c.extents, storage.Extent(along))
	}
	return c
}

// recordCells joins the cells of members, which all have the same extents.
func recordCells(name string, members *Struct) *cells {
	return &cells{name: name, extents: members.Members[0].(*cells).extents, members: members}
}

// of returns the same view of other cells with the same extents.
func (a *array) of(c *cells) *array {
	other := *a
	other.cells = c
	return &other
}

func (a *array) rank() int { return len(a.axes) }

func (a *array) shapeNow() []*ir.Instr {
	return mapped(a.axes, func(x axis) *ir.Instr { return x.extent })
}

// isShared reports whether an array means the same anywhere in the kernel, real functions included.
func (a *array) isShared() bool { return !a.isView && !a.isLocal() }

func (c *cells) isLocal() bool { return c.memory.variable != nil || c.formula != nil }

// scalarType is the type of the numbers in an array that does not hold records.
func (c *cells) scalarType() types.Type {
	if c.formula != nil {
		return c.formula.result
	}
	if c.memory.variable != nil {
		return c.memory.variable.Type
	}
	return c.memory.buffer.Components[0].Type
}

func (a *array) describe() string {
	switch {
	case a.isView:
		return "a row or a slice of an array"
	case a.isLocal():
		return "a local array"
	case a.memory.isConstant:
		return "a constant table"
	}
	return "an ndarray"
}

// asArray returns the array that a value is or that it stands for, or nil.
func (t *ASTTransformer) asArray(v Value) *array {
	switch kindOf(v) {
	case NumPyArray:
		return t.numpyTable(v.(*Object))
	case HeldArray:
		return t.heldArray(v.(*Object))
	}
	a, _ := v.(*array)
	return a
}

// heldArray gives the kernel a parameter for an ndarray that it reaches through Python, which fills it at each launch.
func (t *ASTTransformer) heldArray(object *Object) *array {
	if t.arrays[object] == nil {
		held := t.items(t.python(Builtin("hold"), int64(object.Handle)))
		t.arrays[object] = t.whole(t.declCells(t.staticString(held[0], "A name"), held[1], ""))
	}
	return t.arrays[object]
}

// arrayItem gives an element, or with a slice or too few indices a view.
func (t *ASTTransformer) arrayItem(a *array, keys []Value) Value {
	if len(keys) == 1 && a.members != nil {
		if name, isName := keys[0].(string); isName {
			return t.memberArray(a, name)
		}
	}
	keys = t.withoutEllipsis(keys, a.rank())
	if len(keys) > a.rank() || len(keys) == 0 && a.rank() > 0 {
		panic(t.indexCountMistake("ndarray "+a.name, a.rank(), len(keys)))
	}
	item := &array{cells: a.cells, first: slices.Clone(a.first), limits: slices.Clone(a.limits), isView: true}
	for k, x := range a.axes {
		if k >= len(keys) {
			item.axes = append(item.axes, x)
			continue
		}
		var position *ir.Instr
		if slice, isSlice := keys[k].(Slice); isSlice {
			var step, count *ir.Instr
			position, step, count = t.sliceOf(slice, x.extent)
			item.axes = append(item.axes, axis{x.along, t.times(x.step, step), count})
		} else {
			position = t.position(a, item, x, keys[k], keys)
		}
		item.first[x.along] = t.plus(item.first[x.along], t.times(position, x.step))
	}
	if item.born = t.b.Count; item.rank() > 0 {
		return item
	}
	return t.elementIn(item.cells, item.first, item.limits)
}

// elementAt gives the element at a position that is known to be within the array.
func (t *ASTTransformer) elementAt(a *array, position []Value) Value {
	indices := slices.Clone(a.first)
	for k, x := range a.axes {
		indices[x.along] = t.plus(indices[x.along], t.times(t.scalar(position[k]), x.step))
	}
	return t.elementIn(a.cells, indices, a.limits)
}

func (t *ASTTransformer) memberArray(a *array, name string) *array {
	member, found := a.members.member(name)
	if !found {
		panic(t.noAttribute(a, name, a.members.Names))
	}
	return a.of(member.(*cells))
}

// withoutEllipsis puts whole slices in the place of `...`.
func (t *ASTTransformer) withoutEllipsis(keys []Value, rank int) []Value {
	at := slices.Index(keys, Value(ellipsis{}))
	if at < 0 {
		return keys
	}
	return slices.Concat(keys[:at], slices.Repeat([]Value{Slice{}}, max(0, rank-len(keys)+1)), keys[at+1:])
}

// position returns what an integer key means on one axis of an array, and gives the item what keeps it in range.
func (t *ASTTransformer) position(a, item *array, x axis, key Value, keys []Value) *ir.Instr {
	if n, isStatic := hostInt(key); isStatic && n < 0 && a.memory.isConstant && !a.isView {
		key = writtenNegative(n) // as when the whole subscript is known, and Python takes it
	}
	position := t.indexValue(key)
	// An element of a whole ndarray has the guards of its buffer, as in Taichi.
	isPlain := !a.isView && !a.isFlat && len(keys) == a.rank() && !slices.ContainsFunc(keys, isSlice)
	if a.isClamped() {
		// A negative index means the first element.
		if isPlain {
			return position
		}
		return t.b.OpInt(ir.Max, t.b.Op(ir.Min, position, t.b.OpInt(ir.Sub, x.extent, 1)), 0)
	}
	position = t.fromEnd(key, position, x.extent, len(keys))
	switch {
	case isPlain:
	case t.options.CheckBounds:
		t.b.Assert(t.b.Below(position, x.extent), ir.Assertion, []ir.Part{
			{Text: "index "}, {Type: types.I32}, {Text: " is out of bounds for an axis of length "}, {Type: types.I32},
		}, position, x.extent)
	default:
		item.limits = append(item.limits, limit{x.along, position, x.extent})
	}
	return position
}

func (c *cells) isClamped() bool {
	if c.members != nil {
		return c.members.Members[0].(*cells).isClamped()
	}
	return c.memory.buffer != nil && c.memory.buffer.Clamp
}

func isSlice(key Value) bool {
	_, is := key.(Slice)
	return is
}

// plus and times spare the index of a whole array all arithmetic.
func (t *ASTTransformer) plus(x, y *ir.Instr) *ir.Instr {
	if x.Is(0) {
		return y
	}
	if y.Is(0) {
		return x
	}
	return t.b.Op(ir.Add, x, y)
}

func (t *ASTTransformer) times(x, y *ir.Instr) *ir.Instr {
	if x.Is(1) || y.Is(0) {
		return y
	}
	if y.Is(1) || x.Is(0) {
		return x
	}
	return t.b.Op(ir.Mul, x, y)
}

// elementIn returns the places of one element.
func (t *ASTTransformer) elementIn(c *cells, indices []*ir.Instr, limits []limit) Value {
	if c.members != nil {
		return &Struct{Names: c.members.Names, Methods: c.members.Methods, isRecord: c.members.isRecord,
			Members: mapped(c.members.Members, func(member Value) Value { return t.elementIn(member.(*cells), indices, limits) })}
	}
	if c.formula != nil {
		return c.formula.at(mapped(indices, func(in *ir.Instr) Value { return in }))
	}
	m := c.memory
	m.indices, m.site = slices.Clone(indices), t.b.Site
	if c.isFlat {
		m.indices = []*ir.Instr{index(0)}
		for along, position := range indices {
			m.indices[0] = t.plus(t.times(m.indices[0], c.extents[along]), position)
		}
	}
	for _, l := range limits {
		at := &m.indices[min(l.along, len(m.indices)-1)]
		// The memory's own guard serves for the whole of its only axis.
		if len(indices) > 1 || *at != l.position || !ir.Same(l.extent, c.extents[0]) || l.extent.Is(0) || l.extent.Is(1) {
			*at = t.b.Op(ir.Within, *at, l.position, l.extent)
		}
	}
	if m.variable != nil {
		return &place{memory: &m, component: m.indices[0]}
	}
	t.elementCount(c.shape)
	return m.value(c.shape)
}

// sliceOf returns where a slice starts on an axis, its step and its length, by Python's rules.
func (t *ASTTransformer) sliceOf(slice Slice, extent *ir.Instr) (start, step, count *ir.Instr) {
	b := &t.b
	if step = index(1); slice.Step != nil {
		step = t.sliceBound(slice.Step)
	}
	if step.Is(0) {
		panic(t.mistake(diag.Compilation, "The step of a slice must not be zero."))
	}
	t.require(b.OpInt(ir.Ne, step, 0), ir.BadValue, ir.Words("slice step cannot be zero"))
	backward := b.OpInt(ir.Lt, step, 0)
	either := func(ifBackward, ifForward *ir.Instr) *ir.Instr {
		return b.Op(ir.Select, backward, ifBackward, ifForward)
	}
	lowest, highest := either(index(-1), index(0)), either(b.OpInt(ir.Sub, extent, 1), extent)
	resolve := func(bound Value, otherwise, most *ir.Instr) *ir.Instr {
		if bound == nil {
			return otherwise
		}
		k := t.sliceBound(bound)
		fromEnd := b.Op(ir.Max, b.Op(ir.Add, b.OpInt(ir.Min, k, 0), extent), lowest)
		if most != nil {
			return b.Op(ir.Select, b.OpInt(ir.Lt, k, 0), fromEnd, b.Op(ir.Min, k, most))
		}
		return b.Op(ir.Select, b.OpInt(ir.Lt, k, 0), fromEnd, k)
	}
	// A forward slice that starts past the end is empty, so its start may stay a plain index.
	latestStart := highest
	if backward.Is(0) {
		latestStart = nil
	}
	start = resolve(slice.Start, either(highest, lowest), latestStart)
	stop := resolve(slice.Stop, either(lowest, highest), highest)
	if step.Is(1) && start.Is(0) && slice.Stop == nil {
		return start, step, extent
	}
	count = b.OpInt(ir.Max, b.Op(ir.Sub, either(start, stop), either(stop, start)), 0)
	if size := b.Op(ir.Abs, step); !size.Is(1) {
		count = b.OpInt(ir.Add, b.Op(ir.FloorDiv, b.OpInt(ir.Sub, count, 1), size), 1)
	}
	return start, step, count
}

// sliceBound converts a bound to an i32 that lies as far beyond either end of any axis.
func (t *ASTTransformer) sliceBound(v Value) *ir.Instr {
	if n, isStatic := hostInt(v); isStatic {
		return ir.I32(min(max(n, -math.MaxInt32), math.MaxInt32))
	}
	if !isScalar(v) || t.elementType(v).IsFloat() {
		panic(t.mistake(diag.Type, "The bounds of a slice must be integers, but this is %s.", Describe(v)))
	}
	k := t.scalar(v)
	if types.Promote(k.Type, types.I32) != types.I32 {
		if k = t.b.OpInt(ir.Min, k, math.MaxInt32); k.Type.IsSigned() {
			k = t.b.OpInt(ir.Max, k, -math.MaxInt32)
		}
	}
	return t.b.Cast(k, types.I32)
}

// require ends the launch unless a condition holds.
func (t *ASTTransformer) require(holds *ir.Instr, kind ir.MessageKind, parts []ir.Part, values ...*ir.Instr) {
	if !holds.Is(1) {
		t.b.Assert(holds, kind, parts, values...)
	}
}

// requireExtent checks an extent of an array against that of what it meets: now if both are known, or else at run time.
func (t *ASTTransformer) requireExtent(extent, wanted *ir.Instr) {
	if ir.Same(extent, wanted) {
		return
	}
	if extent.Op == ir.Const && wanted.Op == ir.Const {
		panic(t.mistake(diag.Type, "The lengths differ: an axis of %d meets one of %d.", extent.Bits, wanted.Bits))
	}
	t.b.Assert(t.b.Op(ir.Eq, extent, wanted), ir.BadValue, []ir.Part{
		{Text: "the lengths differ: an axis of "}, {Type: types.I32}, {Text: " meets one of "}, {Type: types.I32},
	}, extent, wanted)
}

// longestVector bounds the arrays of constant shape that serve wherever a list does.
const longestVector = 256

// isVectorLike reports whether a value is an array of numbers whose shape is small and known while compiling.
func isVectorLike(v Value) bool {
	a, isArray := v.(*array)
	if !isArray || a.members != nil || a.rank() == 0 || a.rank()+len(a.shape) > 2 {
		return false
	}
	count := uint64(1)
	for _, x := range a.axes {
		if count *= x.extent.Bits; x.extent.Op != ir.Const || count > longestVector {
			return false
		}
	}
	return true
}

// rows lists the first so many rows or elements of an array, which must have no others.
func (t *ASTTransformer) rows(a *array, count int) []Value {
	t.checkLength(float64(count))
	t.requireExtent(a.axes[0].extent, index(count))
	rows := make([]Value, count)
	for k := range rows {
		rows[k] = t.arrayItem(a, []Value{int64(k)})
	}
	return rows
}

// asMatrix returns the places of an array that must have the shape of a vector or a matrix.
func (t *ASTTransformer) asMatrix(a *array, shape []int) *Matrix {
	if a.members != nil || a.rank() == 0 || a.rank()+len(a.shape) != len(shape) {
		panic(t.mistake(diag.Type, "Expected %s, but this is %s with %s.",
			describeShape(shape), a.describe(), diag.Count(a.rank()+len(a.shape), "axis", "axes")))
	}
	return t.nested(Tuple(mapped(t.rows(a, shape[0]), func(row Value) Value {
		if inner, isArray := row.(*array); isArray {
			return t.asMatrix(inner, shape[1:])
		}
		return row
	})...))
}
