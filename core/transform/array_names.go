package transform

import (
	"slices"

	"github.com/taichi-go/taichi_go/core/diag"
)

// A name refers to an array, as in Python. An array is no run-time value, so which one a name means must not depend on
// the path taken.

// rebind gives another array to a name that holds one.
func (t *ASTTransformer) rebind(name string, value Value) {
	t.refuseParameter(name)
	local := t.frame.names[name]
	if object, isObject := value.(*Object); isObject && kindOf(value) == NumPyArray {
		value = t.named(object)
	}
	if !isArrayLike(value) {
		panic(t.mistake(diag.Type, "%q names an array, and cannot become %s. To set its elements, write %[1]s[:] = ...",
			name, Describe(value)))
	}
	if local.block != t.region.block {
		panic(t.mistake(diag.Syntax, "%q was given its array outside this loop or branch, and cannot be given another "+
			"here. Copy the elements with %[1]s[:] = ..., or use a new name.", name))
	}
	local.value = value
}

// isArrayLike reports whether a name for a value refers to elements that live elsewhere.
func isArrayLike(v Value) bool {
	_, isChoice := v.(*choice)
	return isChoice || isArray(v) || kindOf(v) == NumPyArray || kindOf(v) == HeldArray
}

// reassignsScratch carries out `a = b` or `a, b = b, a` in a loop or a branch, for a scratch array from outside, by
// moving elements. It declines unless each array has no other name, through which one could tell the difference.
func (t *ASTTransformer) reassignsScratch(names []string, value Value) bool {
	targets := mapped(names, t.ownedScratch)
	if len(names) == 0 || slices.Contains(targets, nil) ||
		!slices.ContainsFunc(names, func(name string) bool { return t.frame.names[name].block != t.region.block }) {
		return false
	}
	if pair, isList := value.(*List); isList && len(names) == 2 {
		return slices.Equal(pair.Items, []Value{targets[1], targets[0]}) && t.swap(targets[0], targets[1])
	}
	source, isArray := value.(*array)
	return isArray && len(names) == 1 && t.move(targets[0], source)
}

func (t *ASTTransformer) isOwnScratch(a *array) bool {
	return a != nil && !a.isView && a.memory.variable != nil && a.born > t.frame.born
}

// ownedScratch returns the scratch array that a name alone refers to, or nil.
func (t *ASTTransformer) ownedScratch(name string) *array {
	if local := t.frame.names[name]; local != nil {
		if a, _ := local.value.(*array); t.isOwnScratch(a) && t.referencesTo(a) == 1 {
			return a
		}
	}
	return nil
}

func (t *ASTTransformer) swap(x, y *array) bool {
	if x.rank() != y.rank() || x.scalarType() != y.scalarType() {
		return false
	}
	t.requireTrailingExtents(x, y)
	t.forEach(x, func(position []Value) {
		here, there := t.elementAt(x, position), t.elementAt(y, position)
		t.store(Tuple(here, there), t.snapshot(Tuple(there, here)))
	})
	return true
}

// move takes the elements of an array that has no name, or one from this very block, which then means the target.
func (t *ASTTransformer) move(target, source *array) bool {
	if !t.isOwnScratch(source) || source.rank() != target.rank() {
		return false
	}
	var owner *binding
	for _, local := range t.frame.names {
		if local != nil && local.value == source && local.block == t.region.block {
			owner = local
		}
	}
	if count := t.referencesTo(source); count > 1 || count == 1 && owner == nil {
		return false
	}
	if t.assignArray(target, source, t.store); owner != nil {
		owner.value = target
	}
	return true
}

// referencesTo counts the ways in which the current function can reach a scratch array.
func (t *ASTTransformer) referencesTo(a *array) (count int) {
	var visit func(leaf Value) Value
	visit = func(leaf Value) Value {
		if other, isArray := leaf.(*array); isArray && other.reads(a.cells) {
			count++
		} else if picked, isChoice := leaf.(*choice); isChoice {
			t.mapLeaves(Tuple(picked.options...), visit)
		} else if it := t.asIterator(leaf); it != nil {
			t.mapLeaves(Tuple(it.parts...), visit)
		}
		return leaf
	}
	for _, local := range t.frame.names {
		for ; local != nil; local = local.shadowed {
			t.mapLeaves(local.value, visit)
		}
	}
	for _, l := range t.frame.loops {
		t.mapLeaves(l.over, visit)
	}
	return count
}
