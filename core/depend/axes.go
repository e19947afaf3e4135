package depend

import "slices"

// Carriers says, for each index of the loop, whether it may differ between two iterations that meet in a class. An axis
// that carries nothing may move anywhere in the nest, and run in parallel.
func (n *Nest) Carriers(class *Class) []bool {
	carries := make([]bool, len(n.loop.Body().Params))
	known := !class.Gates && n.apart(class, func(answer Answer) bool {
		for axis, direction := range answer.Directions {
			carries[axis] = carries[axis] || direction != 0
		}
		return answer.Kind != Unknown
	})
	if !known {
		return slices.Repeat([]bool{true}, len(carries))
	}
	return carries
}

// WritesApart reports whether no two iterations change one cell of a class, though one may read what another changes.
func (n *Nest) WritesApart(class *Class) bool {
	writes := slices.DeleteFunc(slices.Clone(class.Accesses), func(a *Access) bool { return !a.Changes() })
	return !class.Gates && !class.Sibling && n.everyPair(writes, writes, func(answer Answer) bool { return !answer.Carried() })
}
