package layout

import "slices"

// Digit is what one node takes from one index: (index / Weight) % Size cells, each Stride bytes long.
type Digit struct {
	Index  int   `json:"index"` // position among the indices
	Size   int64 `json:"size"`
	Weight int64 `json:"weight"`
	Stride int64 `json:"stride"`
	Node   *Node `json:"-"`
}

// Digits lists the digits on the way to a cell of n, outermost first, which is memory order.
func (n *Node) Digits() []Digit {
	axes, digits := n.UsedAxes(), []Digit{}
	for _, node := range n.Path() {
		stride := node.CellSize
		for _, size := range node.Sizes {
			stride *= size
		}
		for k, axis := range node.Axes {
			stride /= node.Sizes[k]
			digits = append(digits, Digit{
				Index: slices.Index(axes, axis), Size: node.Sizes[k],
				Weight: n.Extent(axis) / node.Extent(axis), Stride: stride, Node: node,
			})
		}
	}
	return digits
}

// Start is the byte offset of the first cell of a dense node from the start of its tree.
func (n *Node) Start() int64 {
	start := int64(0)
	for ; n != nil; n = n.Parent {
		start += n.Levels[0].Offset
	}
	return start
}

// IndexOrder returns a dense node's indices from the slowest in memory to the fastest, if its cells are one flat array
// in that order. It returns false for blocked storage and for rows with gaps between them.
func (n *Node) IndexOrder() (order []int, flat bool) {
	digits := Merged(n.Digits())
	flat = len(digits) == len(n.UsedAxes())
	for k, digit := range digits {
		order, flat = append(order, digit.Index), flat && (k == 0 || digits[k-1].Stride == digit.Stride*digit.Size)
	}
	return order, flat
}
