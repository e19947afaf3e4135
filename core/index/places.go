package index

import "github.com/taichi-go/taichi_go/core/ir"

// InRange reports whether each index of a place is known to lie on its axis.
func (f *Facts) InRange(p ir.Place) bool {
	origins, extents := p.Bounds()
	for axis, extent := range extents {
		if !f.OnAxis(p.Index[axis], origins[axis], extent) {
			return false
		}
	}
	return true
}

// OnAxis reports whether an index is known to be one of so many from an origin on.
func (f *Facts) OnAxis(v *ir.Instr, origin int64, extent *ir.Instr) bool {
	limits := f.Of(v)
	if size, known := extent.IntValue(); known {
		return size != ir.Growing && limits.Within(origin, origin+size-1)
	}
	c := f.indices[v]
	return origin == 0 && limits.Lo >= 0 && c.end != nil && ir.Same(c.end, extent)
}
