package watch

import (
	"cmp"
	"maps"
	"slices"

	"github.com/taichi-go/taichi_go/core/depend"
	"github.com/taichi-go/taichi_go/core/ir"
)

// CheckNaNs makes a kernel fail at the first operation that makes a NaN from numbers, or reads one, unless a Select
// throws it away. It needs variables promoted and loops labelled.
//
// A NaN spreads through arithmetic, so only the last values of each straight run of code are tested. The search for the
// first is in a rare branch.
func CheckNaNs(k *ir.Kernel) { checkNaNs(k, "This") }

// CheckDerivativeNaNs does the same for a kernel that has become its derivative.
func CheckDerivativeNaNs(k *ir.Kernel) { checkNaNs(k, "The derivative of this") }

func checkNaNs(k *ir.Kernel, subject string) {
	if !k.Options.CheckNaN {
		return
	}
	for _, body := range k.Bodies() {
		c := &nanChecker{subject: subject, order: map[*ir.Instr]int{}, tainted: map[*ir.Instr]bool{}, sums: map[*ir.Var]bool{}, running: map[*ir.Instr]bool{}}
		c.survey(body)
		c.block(body, nil, nil)
	}
	checkArguments(k)
}

func isNaN(b *ir.Builder, v *ir.Instr) *ir.Instr { return b.Op(ir.Ne, v, v) }

func checkArguments(k *ir.Kernel) {
	used := map[uint64]bool{}
	k.Body.Walk(func(in *ir.Instr) {
		for _, arg := range in.Args {
			if arg.Op == ir.Slot && arg.Type.IsFloat() {
				used[arg.Bits] = true
			}
		}
	})
	k.Body.Prepend(k.Site, func(b *ir.Builder) {
		for _, p := range k.Params {
			if p.Array == nil && used[uint64(p.Slot)] {
				fail(b, isNaN(b, p.Value()), ir.NotANumber, words("The argument "+p.Name+" is a NaN."))
			}
		}
	})
}

// nanChecker instruments one body.
type nanChecker struct {
	subject string
	counts  map[*ir.Instr]bool // values that reach an effect other than as an arm of a Select
	shared  map[*ir.Var]bool   // variables that Atomics update, where no test can follow
	order   map[*ir.Instr]int
	tainted map[*ir.Instr]bool // floats that may be a NaN, for all that has been tested
	// A test of a running sum would cost its loop the lanes, so the sum is tested after the loop.
	sums    map[*ir.Var]bool
	running map[*ir.Instr]bool
}

func (c *nanChecker) survey(body *ir.Block) {
	var all []*ir.Instr
	body.Walk(func(in *ir.Instr) { all = append(all, in) })
	c.counts, c.shared = map[*ir.Instr]bool{}, map[*ir.Var]bool{}
	for _, in := range slices.Backward(all) {
		if in.Op == ir.Atomic && in.Var() != nil {
			c.shared[in.Var()] = true
		}
		for k, arg := range in.Args {
			c.counts[arg] = c.counts[arg] || !in.Op.Pure() || c.counts[in] && (in.Op != ir.Select || k == 0)
		}
	}
}

// symbols spells the operators that can make a NaN from numbers.
var symbols = map[ir.Op]string{
	ir.Add: " + ", ir.Sub: " - ", ir.Mul: " * ", ir.Div: " / ", ir.FloorDiv: " // ", ir.Mod: " % ", ir.Pow: " ** ",
}

func (c *nanChecker) suspect(in *ir.Instr) bool {
	makes := symbols[in.Op] != "" || in.Op.Transcendental() || slices.Contains([]ir.Op{ir.Sqrt, ir.Rem, ir.Fma, ir.BitCast}, in.Op)
	return makes || in.Buffer() != nil || c.shared[in.Var()]
}

// spreads reports whether an operation gives a NaN whenever an operand is one.
func spreads(in *ir.Instr) bool {
	switch in.Op {
	case ir.Min, ir.Max, ir.Select, ir.Pow, ir.Hypot:
		return false
	case ir.PowInt:
		return in.Args[1].Op == ir.Const && !in.Args[1].Is(0)
	}
	return in.Op.Pure() && in.Type.IsFloat()
}

// block instruments a block of a construct, given the labels of the loops around that.
func (c *nanChecker) block(block *ir.Block, owner *ir.Instr, where []sentence) {
	instrs, b := block.Instrs, &ir.Builder{Block: block}
	block.Instrs = nil
	var run []*ir.Instr
	for _, in := range instrs {
		if class := in.Op.Class(); class == ir.Construct || class == ir.Jump || class == ir.Effect && in.Op != ir.Label {
			c.test(b, run, where)
			run = nil
		}
		if block.Instrs = append(block.Instrs, in); labels(in, owner) {
			where = append(slices.Clip(where), sentenceOf(in))
		}
		if c.note(in) {
			run = append(run, in)
		}
		sums := c.openSums(in)
		for _, inner := range in.Blocks {
			c.block(inner, in, where)
		}
		for _, update := range sums {
			delete(c.sums, update.Var())
			b.Site = update.Value().Site
			fail(b, isNaN(b, b.Load(update.Place())), ir.NotANumber, c.verdict(words(" made a NaN, from infinities"), where))
		}
	}
	c.test(b, run, where)
}

// note takes in an instruction, and reports whether its result wants a test.
func (c *nanChecker) note(in *ir.Instr) bool {
	if !in.Type.IsFloat() {
		return false
	}
	from := func(set map[*ir.Instr]bool) bool {
		return slices.ContainsFunc(in.Args, func(arg *ir.Instr) bool { return set[arg] })
	}
	c.order[in], c.running[in] = len(c.order), c.sums[in.Var()] || from(c.running)
	c.tainted[in] = !c.running[in] && (c.suspect(in) || (spreads(in) || in.Op == ir.Select) && from(c.tainted))
	return c.tainted[in] && c.counts[in]
}

// openSums returns a store to each float variable that a serial loop only adds to or multiplies.
func (c *nanChecker) openSums(loop *ir.Instr) (updates []*ir.Instr) {
	if loop.Op != ir.For || loop.IsParallel() {
		return nil
	}
	own, accesses := ir.InsideOf(loop).Vars, map[*ir.Var][]*ir.Instr{}
	var stores []*ir.Instr
	loop.Body().Walk(func(in *ir.Instr) {
		if v := in.Var(); v != nil && v.Type.IsFloat() && v.Len == 1 && !own[v] && !c.shared[v] {
			if accesses[v] = append(accesses[v], in); in.Op == ir.Store {
				stores = append(stores, in)
			}
		}
	})
	for _, store := range stores {
		if v := store.Var(); !c.sums[v] {
			if op := depend.FindReduction(loop, accesses[v], nil).Op; op == ir.Add || op == ir.Mul {
				c.sums[v], updates = true, append(updates, store)
			}
		}
	}
	return updates
}

// test emits the test of a straight run of values.
func (c *nanChecker) test(b *ir.Builder, run []*ir.Instr, where []sentence) {
	if len(run) == 0 {
		return
	}
	covered := map[*ir.Instr]bool{}
	for _, in := range run {
		for _, arg := range in.Args {
			covered[arg] = covered[arg] || spreads(in)
		}
	}
	ends := slices.DeleteFunc(slices.Clone(run), func(in *ir.Instr) bool { return covered[in] })
	var found *ir.Instr
	b.Site = run[0].Site
	for _, end := range ends {
		found = either(b, found, isNaN(b, end))
	}
	b.If(found, func() { c.blame(b, ends, where) }, nil).Flags |= ir.Rare
	for _, in := range run {
		c.tainted[in] = false
	}
}

// blame fails at the first of the values behind some ends that is a NaN, and was not thrown away.
func (c *nanChecker) blame(b *ir.Builder, ends []*ir.Instr, where []sentence) {
	behind, kept := c.behind(ends), map[*ir.Instr]*ir.Instr{}
	for _, in := range slices.Backward(behind) {
		if c.counts[in] {
			kept[in] = ir.Bool(true)
		}
		for k, arg := range in.Args {
			if !c.tainted[arg] || c.counts[arg] {
				continue
			}
			passes := kept[in]
			if in.Op == ir.Select && k == 1 {
				passes = both(b, passes, in.Args[0])
			} else if in.Op == ir.Select {
				passes = both(b, passes, b.Op(ir.Not, in.Args[0]))
			}
			kept[arg] = either(b, kept[arg], passes)
		}
	}
	// Only infinities make a NaN of sums and products. To test each would keep them from fusing, and fill the registers.
	absorbed := map[*ir.Instr]bool{}
	for _, in := range behind {
		for _, arg := range in.Args {
			absorbed[arg] = absorbed[arg] || c.tainted[arg] && areOnePolynomial(in, arg) && ir.Same(kept[in], kept[arg])
		}
	}
	suspects := slices.DeleteFunc(behind, func(in *ir.Instr) bool { return !c.suspect(in) || absorbed[in] })
	for len(suspects) > 0 {
		// The scalar operations of one operation on matrices share a failure.
		first, count := suspects[0], 0
		var guilty *ir.Instr
		for b.Site = first.Site; count < len(suspects) && suspects[count].Site == first.Site && suspects[count].Aux == first.Aux; count++ {
			guilty = either(b, guilty, both(b, kept[suspects[count]], isNaN(b, suspects[count])))
		}
		fail(b, guilty, ir.NotANumber, c.verdict(deed(first, count == 1 && !slices.ContainsFunc(first.Args, func(arg *ir.Instr) bool { return absorbed[arg] })), where))
		suspects = suspects[count:]
	}
}

// behind returns the tainted values that some are computed from, themselves included, in the order of the code.
func (c *nanChecker) behind(ends []*ir.Instr) []*ir.Instr {
	seen, pending := map[*ir.Instr]bool{}, slices.Clone(ends)
	for len(pending) > 0 {
		in := pending[len(pending)-1]
		if pending = pending[:len(pending)-1]; c.tainted[in] && !seen[in] {
			seen[in], pending = true, append(pending, in.Args...)
		}
	}
	return slices.SortedFunc(maps.Keys(seen), func(x, y *ir.Instr) int { return cmp.Compare(c.order[x], c.order[y]) })
}

// areOnePolynomial reports whether two instructions are sums or products on one line.
func areOnePolynomial(x, y *ir.Instr) bool {
	ring := []ir.Op{ir.Add, ir.Sub, ir.Mul}
	return slices.Contains(ring, x.Op) && slices.Contains(ring, y.Op) &&
		(x.Site == y.Site || x.Site != nil && y.Site != nil && x.Site.Line == y.Site.Line && x.Site.Caller == y.Site.Caller)
}

// deed says what an operation did, with its operands if it is known to be the one.
func deed(in *ir.Instr, alone bool) sentence {
	switch {
	case in.Aux != nil:
		return joined("", words(" read a NaN from "), cell(in.Place()))
	case !alone:
		return words(" made a NaN")
	case symbols[in.Op] != "":
		return joined("", words(" made a NaN from "), numbers(symbols[in.Op], in.Args))
	default:
		return joined("", words(" made a NaN from "+in.Op.String()+"("), numbers(", ", in.Args), words(")"))
	}
}

func (c *nanChecker) verdict(deed sentence, where []sentence) sentence {
	if len(where) > 0 {
		deed = joined(", where ", deed, joined(", ", where...))
	}
	return joined("", words(c.subject), deed, words("."))
}
