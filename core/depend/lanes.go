package depend

import (
	"slices"

	"github.com/taichi-go/taichi_go/core/ir"
)

// maxComparedInOrder bounds the classes whose accesses are compared one by one.
const maxComparedInOrder = 48

// Abreast reports whether neighbouring iterations along the last axis may run side by side, an instruction at a time,
// and still do to a class what they would do in turn. They may if no access can meet, in a later iteration, one that
// follows it in the body: Allen and Kennedy's test for vector code. The lanes of one store or update go in order.
func (n *Nest) Abreast(class *Class) bool {
	if class.Gates {
		return false
	}
	if n.apart(class, func(answer Answer) bool { return answer.AlongRow() == 0 }) {
		return true
	}
	if len(class.Accesses) > maxComparedInOrder {
		return false
	}
	for _, a := range class.Accesses {
		overtakes := func(b *Access) bool {
			switch {
			case a.position > b.position, !a.Changes() && !b.Changes(), a == b && !a.Nested:
				return false
			case a.Nested && a.innerLoop == b.innerLoop:
				return n.Query(a, b).AlongRow() != 0
			}
			return n.Query(a, b).AlongRow()&Later != 0
		}
		if slices.ContainsFunc(class.Accesses, overtakes) {
			return false
		}
	}
	return true
}

// Ahead reports whether all the lanes of a group may make a load before any of them writes to its class.
func (n *Nest) Ahead(class *Class, load *Access) bool {
	feeds := func(other *Access) bool {
		if !other.Changes() {
			return false
		}
		answer := n.Query(other, load)
		return answer.AlongRow()&Earlier != 0 || other.position < load.position && answer.Kind != Never
	}
	return load.Op == ir.Load && !load.Nested && !class.Gates && len(class.Accesses) <= 4*maxComparedInOrder &&
		!slices.ContainsFunc(class.Accesses, feeds)
}
