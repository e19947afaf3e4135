package layout

// Placement says where everything lies, so that Python can make views of a tree.
type Placement struct {
	Size      int64           `json:"size"`
	FixedSize int64           `json:"fixed_size"` // the part of that which is not pools
	Table     []int64         `json:"table"`      // with which a sparse tree's memory must start
	Nodes     []NodePlacement `json:"nodes"`      // by ID
}

// NodePlacement says where a node lies. A packing node is given as its word.
type NodePlacement struct {
	Start    int64   `json:"start"`
	CellSize int64   `json:"cell_size"`
	Digits   []Digit `json:"digits"`
	Levels   [2]int  `json:"levels"` // the numbers of the first and the last
}

// Placement describes the layout.
func (t *Tree) Placement() Placement {
	nodes := make([]NodePlacement, len(t.Nodes))
	for id, n := range t.Nodes {
		if n.Word != nil {
			n = n.Word
		}
		nodes[id] = NodePlacement{n.Start(), n.CellSize, n.Digits(), [2]int{n.Levels[0].Number, n.Level().Number}}
	}
	return Placement{t.size, t.Nodes[0].Size, t.table(), nodes}
}

// The words of a TiArena's own fields and of each TiLevel, in llvmjit/rt/arena.h.
const (
	ArenaWords = 8
	LevelWords = 21 + MaxAxes
)

var kindNumbers = map[Kind]int64{Dense: 0, Pointer: 1, Bitmasked: 2, Dynamic: 3}

// tableBytes is the room that a root keeps for the table, if it needs one.
func tableBytes(root *Node) int64 {
	levels, sparse := int64(0), false
	var count func(n *Node)
	count = func(n *Node) {
		if n == nil {
			return
		}
		if levels++; n.Kind == Dynamic {
			levels += maxListLevels
		}
		sparse = sparse || n.HasGates()
		for _, child := range n.Children {
			count(child)
		}
	}
	if count(root); !sparse {
		return 0
	}
	return 8 * (ArenaWords + LevelWords*levels)
}

// table is the first state of a TiArena.
func (t *Tree) table() []int64 {
	if len(t.Levels) == 0 {
		return []int64{}
	}
	const firstChild, nextSibling, holdsSparse = 2, 3, 4
	words := make([]int64, ArenaWords+LevelWords*len(t.Levels))
	words[0], words[1] = int64(len(t.Levels)), t.memoryLimit()
	row := func(l *Level) []int64 { return words[ArenaWords+LevelWords*l.Number:][:LevelWords] }
	for _, l := range t.Levels {
		var pool Pool
		if l.Pool != nil {
			pool = *l.Pool
		}
		parent, capacity, listAxis := int64(0), int64(0), int64(0)
		if l.Parent != nil {
			parent = int64(l.Parent.Number)
		}
		if l.Node.Kind == Dynamic {
			capacity, listAxis = l.Node.Sizes[0], int64(l.Node.Axes[0])
		}
		copy(row(l), []int64{
			kindNumbers[l.Kind], parent, 0, 0, 0, l.Offset, l.Header, l.Stride, l.Cells(), l.span, capacity,
			listAxis, int64(l.Rank()), pool.Start, pool.BlockSize, pool.Blocks, pool.freeList,
		})
		// The four words before the sizes are the pool's state, which starts at zero.
		sizes := row(l)[LevelWords-MaxAxes:]
		for axis := range sizes {
			sizes[axis] = l.size(axis)
		}
		// Only the way to a sparse level is linked downwards.
		for below := l; l.Kind != Dense && below.Parent != nil && row(below)[holdsSparse] == 0; below = below.Parent {
			above := row(below.Parent)
			row(below)[holdsSparse], row(below)[nextSibling], above[firstChild] = 1, above[firstChild], int64(below.Number)
		}
	}
	return words
}
