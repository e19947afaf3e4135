package layout

import (
	"math/bits"
	"slices"
)

// Level is an array of cells as it lies in memory. Every node is one level, except that a dynamic node is a length,
// a few levels of pointers, and a dense chunk.
type Level struct {
	// Kind is Dense, Pointer (each cell is the i32 number of a block), Bitmasked (a byte for each cell comes first)
	// or Dynamic (an i32 length comes first, and there is one cell).
	Kind   Kind
	Node   *Node
	Axes   []int
	Sizes  []int64
	Offset int64 // bytes from the start of the parent's cell
	Header int64 // bytes before the cells
	Stride int64 // bytes from cell to cell
	Pool   *Pool // of a Pointer

	Number int // these two are set in sparse trees only
	Parent *Level
	span   int64 // how many entries of a list each cell stands for
}

// Pool is the blocks that the cells of one Pointer level lead to. Block 0 is never handed out and stays zero, so a
// read under an inactive cell needs no branch.
type Pool struct {
	Start     int64
	BlockSize int64
	Blocks    int64
	freeList  int64 // where the numbers of the unused blocks are kept
}

const (
	// Overhang is the number of blocks' worth of readable bytes on either side of a pool.
	Overhang = 3
	// LinkSize is the size of a pointer cell, and of a list's length.
	LinkSize = 4

	defaultMemoryLimit = 1 << 36
	// Threads that race to activate one cell each hold a block for a moment.
	spareBlocks   = 256
	maxBlocks     = 1<<31 - 1
	maxChunkBytes = 8 << 10
	minFanOut     = 16
	maxListLevels = 10 // 2^31 chunks at the least fan-out, and the chunk itself
)

// Level returns the level whose cells are n's.
func (n *Node) Level() *Level { return n.Levels[len(n.Levels)-1] }

// Cells is the number of cells in one array of the level.
func (l *Level) Cells() int64 {
	cells := int64(1)
	for _, size := range l.Sizes {
		cells *= size
	}
	return cells
}

func (l *Level) size(axis int) int64 {
	if k := slices.Index(l.Axes, axis); k >= 0 {
		return l.Sizes[k]
	}
	return 1
}

// Extent is the number of the level's cells along one axis, over the whole tree. Those of a list are rounded up.
func (l *Level) Extent(axis int) int64 {
	extent := int64(1)
	for ; l != nil; l = l.Parent {
		extent *= l.size(axis)
	}
	return extent
}

// Rank is one more than the highest axis that the level or an ancestor divides.
func (l *Level) Rank() int {
	rank := 0
	for ; l != nil; l = l.Parent {
		for _, axis := range l.Axes {
			rank = max(rank, axis+1)
		}
	}
	return rank
}

// LastPointer returns the level whose pool holds this level's cells, or nil if the root does.
func (l *Level) LastPointer() *Level {
	for l != nil && l.Kind != Pointer {
		l = l.Parent
	}
	return l
}

// divide gives a node its levels and its size, once the size of its cell is known.
func (n *Node) divide() error {
	l := &Level{Kind: Dense, Node: n, Axes: n.Axes, Sizes: n.Sizes, Stride: n.CellSize}
	cells := int64(1)
	for _, size := range n.Sizes {
		if cells > MaxBytes/size {
			return ErrTooBig
		}
		cells *= size
	}
	n.Levels = []*Level{l}
	switch n.Kind {
	case Pointer:
		l.Kind, l.Stride, l.Pool, n.align = Pointer, LinkSize, &Pool{BlockSize: max(1, n.CellSize)}, LinkSize
	case Bitmasked:
		l.Kind, l.Header = Bitmasked, roundUp(cells, n.align)
	case Dynamic:
		n.Levels, n.align = n.listLevels(), LinkSize
		l = n.Levels[0]
	}
	if l.Stride > MaxBytes/l.Cells() {
		return ErrTooBig
	}
	n.Size = l.Header + l.Stride*l.Cells()
	return nil
}

func powerOfTwoFrom(n int64) int64 { return 1 << bits.Len64(uint64(n-1)) }

// listLevels stores a list as a radix tree, so that an entry is found in a few steps and a short list is small.
func (n *Node) listLevels() []*Level {
	capacity, cellSize := n.Sizes[0], max(1, n.CellSize)
	chunk := powerOfTwoFrom(capacity)
	if n.ChunkSize > 0 {
		chunk = powerOfTwoFrom(min(n.ChunkSize, capacity))
	}
	for chunk > 1 && chunk*cellSize > maxChunkBytes {
		chunk /= 2
	}
	// The top pointers are there for empty lists too, so many lists get few of them.
	topPointers := int64(4096)
	for _, extent := range n.Parent.Shape() {
		topPointers = max(4, topPointers/extent)
	}
	fanOut := max(minFanOut, min(powerOfTwoFrom(chunk*cellSize), maxChunkBytes)/LinkSize)
	levels := []*Level{{Kind: Dense, Node: n, Axes: n.Axes, Sizes: []int64{chunk}, Stride: n.CellSize, span: 1}}
	for span, bytes := chunk, chunk*cellSize; ; {
		needed := (capacity + span - 1) / span
		size := needed
		if needed > topPointers {
			size = min(fanOut, powerOfTwoFrom(needed))
		}
		levels = append(levels, &Level{
			Kind: Pointer, Node: n, Axes: n.Axes, Sizes: []int64{size}, Stride: LinkSize, Pool: &Pool{BlockSize: bytes}, span: span,
		})
		if span, bytes = span*size, size*LinkSize; needed <= topPointers {
			levels = append(levels, &Level{Kind: Dynamic, Node: n, Header: LinkSize, Stride: bytes})
			slices.Reverse(levels)
			return levels
		}
	}
}

func (t *Tree) memoryLimit() int64 {
	if limit := t.Nodes[0].MemoryLimit; limit > 0 {
		return limit
	}
	return defaultMemoryLimit
}

// addPools numbers the levels, and reserves behind the root all that each pool could ever need.
func (t *Tree) addPools() error {
	for _, n := range t.Nodes {
		var parent *Level
		if n.Parent != nil {
			parent = n.Parent.Level()
		}
		for _, l := range n.Levels {
			l.Number, l.Parent, parent = len(t.Levels), parent, l
			t.Levels = append(t.Levels, l)
			if l.Pool != nil {
				t.reserve(l)
			}
			if t.size > MaxBytes {
				return ErrTooBig
			}
		}
	}
	t.size = roundUp(t.size, pageSize)
	return nil
}

func (t *Tree) reserve(l *Level) {
	pool, cells := l.Pool, 1.0
	for above := l; above != nil; above = above.Parent {
		cells *= float64(above.Cells())
	}
	pool.Blocks = 1 + int64(min(cells+spareBlocks, float64(t.memoryLimit()/pool.BlockSize), maxBlocks-1))
	pool.freeList = roundUp(t.size, cacheLine)
	pool.Start = roundUp(pool.freeList+LinkSize*pool.Blocks+Overhang*pool.BlockSize, cacheLine)
	t.size = pool.Start + (pool.Blocks+Overhang)*pool.BlockSize
}
