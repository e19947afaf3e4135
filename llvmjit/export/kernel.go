package export

import (
	"maps"
	"slices"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/launch"
)

// kernel is one instance, with the variants that the library carries of it.
type kernel struct {
	Number    int
	Signature *launch.Signature
	about     Kernel
	source    *ir.Kernel
	variants  []ir.Variant // the most particular first
}

func newKernel(source *ir.Kernel, about Kernel, number int) (*kernel, error) {
	if err := checkExportable(source); err != nil {
		return nil, err
	}
	untimed := *source
	untimed.Options.TimeLoops = false
	k := &kernel{Number: number, Signature: launch.SignatureOf(source), about: about, source: &untimed}
	k.variants = k.chooseVariants()
	return k, nil
}

func checkExportable(source *ir.Kernel) error {
	for _, p := range source.Params {
		if p.Record != "" {
			return refusal(source.Site, "Kernel `%s` cannot be exported for `%s`, a NumPy array of records, whose members "+
				"lie between each other.", source.Name, p.Record).Note("Give a ti.ndarray of structs, whose members are arrays.")
		}
	}
	for _, storage := range source.Trees {
		if len(storage.Tree.Levels) > 0 {
			return refusal(firstUse(source, storage), "Kernel `%s` cannot be exported: it uses %s.", source.Name, sparseReason)
		}
	}
	return nil
}

func firstUse(source *ir.Kernel, storage *ir.Storage) *ir.Site {
	site := source.Site
	source.Walk(func(in *ir.Instr) {
		if site == source.Site && in.Site != nil && touches(in, storage) {
			site = in.Site
		}
	})
	return site
}

func touches(in *ir.Instr, storage *ir.Storage) bool {
	return in.Buffer() != nil && slices.ContainsFunc(in.Buffer().Components, func(c *ir.Component) bool { return c.Storage == storage })
}

// takesGrad reports whether a parameter has a gradient that matters, and not only because its example had one.
func (k *kernel) takesGrad(index int) (takes bool) {
	grad := k.source.Params[index].Grad
	if grad == nil || k.source.Options.AwaitsDerivative() {
		return grad != nil
	}
	k.source.Walk(func(in *ir.Instr) { takes = takes || touches(in, grad) })
	return takes
}

// arrays lists the array parameters, each gradient after its array.
func (k *kernel) arrays() (arrays []*launch.ArraySlots) {
	for index, p := range k.Signature.Params {
		if p.Array != nil {
			arrays = append(arrays, p.Array)
		}
		if k.takesGrad(index) {
			arrays = append(arrays, p.Grad)
		}
	}
	return arrays
}

// rivals lists pairs of slots whose memory makes another variant if it meets.
func (k *kernel) rivals() (slots []int) {
	arrays := k.arrays()
	for at, array := range arrays {
		for _, earlier := range arrays[:at] {
			if array.Rivals(earlier) {
				slots = append(slots, array.Slot, earlier.Slot)
			}
		}
		for _, tree := range k.Signature.Trees {
			if array.RivalsTree(tree) {
				slots = append(slots, array.Slot, tree.Slot)
			}
		}
	}
	return slots
}

func (k *kernel) chooseVariants() []ir.Variant {
	var variants []ir.Variant
	for _, extents := range k.likelyExtents() {
		variants = append(variants, ir.Variant{Extents: extents})
	}
	variants = append(variants, ir.Variant{})
	if len(k.arrays()) > 0 {
		variants = append(variants, ir.Variant{Strided: true})
	}
	if len(k.rivals()) > 0 && !k.Signature.IsGradient {
		variants = append(variants, ir.Variant{Overlap: true}, ir.Variant{Overlap: true, Strided: true})
	}
	return variants
}

// likelyExtents returns the short axes of the examples. An array of scalars that has none may be one of points or
// of pixels, so it guesses at the last axis of those with the most.
func (k *kernel) likelyExtents() []map[int]int {
	shown, mostAxes := map[int]int{}, 2
	var open []*ir.Storage
	for index, p := range k.source.Params {
		for axis, extent := range k.about.Shapes[index] {
			if axis > 0 && extent >= 1 && extent <= ir.ShortExtent {
				shown[p.Array.ExtentSlot(axis)] = int(extent)
			}
		}
		if p.Array != nil && len(k.about.Shapes[index]) == 0 && len(p.Array.ElementShape) == 0 {
			open, mostAxes = append(open, p.Array), max(mostAxes, p.Array.Rank)
		}
	}
	open = slices.DeleteFunc(open, func(array *ir.Storage) bool { return array.Rank < mostAxes })
	var likely []map[int]int
	for extent := 2; extent <= ir.ShortExtent && len(open) > 0; extent++ {
		guess := maps.Clone(shown)
		for _, array := range open {
			guess[array.ExtentSlot(array.Rank-1)] = extent
		}
		likely = append(likely, guess)
	}
	if len(shown) > 0 {
		likely = append(likely, shown)
	}
	return likely
}
