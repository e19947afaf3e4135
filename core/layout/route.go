package layout

import "slices"

// Spot is where something lies within a block: Start bytes in, plus its digits. Their Index is the number of an
// axis, and their Weight counts within the block.
type Spot struct {
	Start  int64
	Digits []Digit
}

// Gate is what says whether a cell of a sparse level is active: its pointer, its flag or its list's length.
type Gate struct {
	Level *Level
	Spot
}

// Leg is the part of a route that lies in one block.
type Leg struct {
	Pool    *Pool          // nil for the first leg, which lies in the root
	Extents [MaxAxes]int64 // how many of the route's cells a block covers
	Gates   []Gate         // if another leg follows, the last is the pointer to its block
}

// Route is the way from the root of a sparse tree to a cell.
type Route struct {
	Legs []Leg
	Cell Spot // in the last leg
}

// Route returns the way to the level's cells.
func (l *Level) Route() Route {
	var path []*Level
	for above := l; above != nil; above = above.Parent {
		path = append([]*Level{above}, path...)
	}
	var route Route
	for pool := (*Pool)(nil); ; {
		length := 0
		for length < len(path) && (length == 0 || path[length-1].Kind != Pointer) {
			length++
		}
		var leg Leg
		leg, route.Cell = legThrough(pool, path[:length])
		route.Legs = append(route.Legs, leg)
		if length == 0 || path[length-1].Kind != Pointer {
			return route
		}
		pool, path = path[length-1].Pool, path[length:]
	}
}

func legThrough(pool *Pool, levels []*Level) (leg Leg, cell Spot) {
	leg.Pool = pool
	for axis := range leg.Extents {
		leg.Extents[axis] = 1
		for _, l := range levels {
			leg.Extents[axis] *= l.size(axis)
		}
	}
	weights := leg.Extents
	for _, l := range levels {
		for k, axis := range l.Axes {
			weights[axis] /= l.Sizes[k]
		}
		into := func(header, stride int64) Spot {
			spot := Spot{cell.Start + l.Offset + header, cell.Digits[:len(cell.Digits):len(cell.Digits)]}
			stride *= l.Cells()
			for k, axis := range l.Axes {
				if stride /= l.Sizes[k]; l.Sizes[k] > 1 {
					spot.Digits = append(spot.Digits, Digit{Index: axis, Size: l.Sizes[k], Weight: weights[axis], Stride: stride})
				}
			}
			return spot
		}
		switch l.Kind {
		case Pointer:
			leg.Gates = append(leg.Gates, Gate{l, into(0, LinkSize)})
		case Bitmasked, Dynamic:
			leg.Gates = append(leg.Gates, Gate{l, into(0, 1)})
		}
		cell = into(l.Header, l.Stride)
	}
	return leg, cell
}

// Lists returns the dynamic nodes on the route.
func (r Route) Lists() []*Node {
	var lists []*Node
	for _, leg := range r.Legs {
		for _, gate := range leg.Gates {
			if gate.Level.Kind == Dynamic {
				lists = append(lists, gate.Level.Node)
			}
		}
	}
	return lists
}

// Merged returns the digits with those that are really one joined.
func Merged(digits []Digit) []Digit {
	var merged []Digit
	for _, digit := range digits {
		digit.Node = nil
		if n := len(merged) - 1; n >= 0 && merged[n].Index == digit.Index && merged[n].Stride == digit.Stride*digit.Size {
			digit.Size *= merged[n].Size
			merged = merged[:n]
		}
		merged = append(merged, digit)
	}
	return merged
}

// Visiting returns the level whose active cells a loop over n lists beforehand, or nil if there is none, and the
// bitmasked node whose flags the loop tests as it goes, if its cells are the loop's own.
func (n *Node) Visiting() (listed *Level, flagged *Node) {
	single := true
	for ; n != nil; n = n.Parent {
		for _, level := range slices.Backward(n.Levels) {
			switch {
			case level.Kind == Bitmasked && single && flagged == nil:
				flagged = n
			case level.Kind != Dense:
				return level, flagged
			}
		}
		single = single && !slices.ContainsFunc(n.Sizes, func(size int64) bool { return size > 1 })
	}
	return nil, flagged
}
