package analysis

import (
	"slices"

	"github.com/taichi-go/taichi_go/core/ir"
)

// summedPart is the location of the cells of a component that a loop only adds to, if it uses others otherwise.
type summedPart struct{ of *ir.Component }

// separateSums makes two locations of a component when the loop adds to one slab of it and uses another. The gradient
// of a time step does: it reads x.grad[t+1, i] and adds to x.grad[t, j].
func (d *Dependence) separateSums() {
	for _, location := range d.Locations {
		component, isBuffer := location.(*ir.Component)
		touches := d.Touches[location]
		others := slices.DeleteFunc(slices.Clone(touches), d.onlyAdds)
		if !d.loop.Loop.Parallel && slices.ContainsFunc(touches, func(t *Touch) bool { return t.maySpill }) {
			continue
		}
		if !isBuffer || len(others) == 0 || len(others) == len(touches) || len(others)*len(touches) > maxPairs {
			continue
		}
		sums := slices.DeleteFunc(slices.Clone(touches), func(t *Touch) bool {
			return !d.onlyAdds(t) || slices.ContainsFunc(others, func(other *Touch) bool { return !neverMeet(t, other) })
		})
		// A sum that stayed behind could meet one that did not, and the two would not be updated alike.
		if len(sums)+len(others) == len(touches) && !d.apart(touches) {
			d.Touches[location], d.Touches[summedPart{component}] = others, sums
			d.Locations = append(d.Locations, summedPart{component})
		}
	}
}

// SharesComponent reports whether a location is one of two parts of a component, and the loop writes the other.
func (d *Dependence) SharesComponent(location Location) bool {
	switch part := location.(type) {
	case summedPart:
		return slices.Contains(d.Locations, Location(part.of))
	case *ir.Component:
		return slices.Contains(d.Locations, Location(summedPart{part}))
	}
	return false
}

func (d *Dependence) onlyAdds(t *Touch) bool {
	in := t.Instr
	return in.Op == ir.Atomic && (in.Update == ir.Add || in.Update == ir.Sub) && d.uses[in] == 0
}

// neverMeet reports whether two accesses differ on some axis, in whichever iterations they are.
func neverMeet(a, b *Touch) bool {
	for axis := 0; a.exact && b.exact && axis < min(len(a.axes), len(b.axes)); axis++ {
		if x, y := a.axes[axis], b.axes[axis]; x.invariant.Equals(y.invariant) && disjoint(x, y) {
			return true
		}
	}
	return false
}
