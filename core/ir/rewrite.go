package ir

// Rewriter rebuilds code in place, an instruction at a time. It is a Builder that stands just before the
// instruction being visited, and has its site and flags.
type Rewriter struct {
	Builder
	// Enter, if set, is called before each block of a kept construct, and what it returns after the block.
	Enter func(construct *Instr, block int) (leave func())

	visit    func(r *Rewriter, in *Instr) *Instr
	replaced map[*Instr]*Instr
}

// NewRewriter returns a Rewriter that calls visit for each instruction, once its operands are up to date. visit
// emits whatever should take the instruction's place, which Keep does for the instruction itself, and returns
// the value that stands for it from then on, if any.
func NewRewriter(visit func(r *Rewriter, in *Instr) *Instr) *Rewriter {
	return &Rewriter{visit: visit, replaced: map[*Instr]*Instr{}}
}

// Rewrite rewrites the kernel's body and its functions with one visit function.
func (k *Kernel) Rewrite(visit func(r *Rewriter, in *Instr) *Instr) {
	for _, body := range k.Bodies() {
		NewRewriter(visit).Rewrite(body)
	}
}

// Rewrite rebuilds a block.
func (r *Rewriter) Rewrite(b *Block) {
	instrs := b.Instrs
	b.Instrs = make([]*Instr, 0, len(instrs))
	r.Within(b, func() { r.Inline(instrs) })
}

// Inline visits instructions as if they stood at the current position.
func (r *Rewriter) Inline(instrs []*Instr) {
	site, flags := r.Site, r.Flags
	for _, in := range instrs {
		if r.Block.Exit() != nil {
			break
		}
		for k, arg := range in.Args {
			if replacement := r.replaced[arg]; replacement != nil {
				in.Args[k] = replacement
			}
		}
		r.Site, r.Flags = in.Site, in.Flags&(Precise|NoActivate|NoGradient)
		if value := r.visit(r, in); value != nil && value != in {
			r.replaced[in] = value
		}
	}
	r.Site, r.Flags = site, flags
}

// Replace makes the instructions still to be visited use one value for another.
func (r *Rewriter) Replace(old, replacement *Instr) { r.replaced[old] = replacement }

// Keep emits an instruction and rewrites its blocks.
func (r *Rewriter) Keep(in *Instr) *Instr {
	value := r.Emit(in)
	for k, b := range in.Blocks {
		leave := func() {}
		if r.Enter != nil {
			leave = r.Enter(in, k)
		}
		r.Rewrite(b)
		leave()
	}
	return value
}

// Prepend puts at the start of a block what build emits.
func (b *Block) Prepend(site *Site, build func(b *Builder)) {
	start := new(Block)
	build(&Builder{Block: start, Site: site})
	b.Instrs = append(start.Instrs, b.Instrs...)
}

// Substitute makes a block use other values in place of some.
func (b *Block) Substitute(replacements map[*Instr]*Instr) {
	b.Walk(func(in *Instr) {
		for k, arg := range in.Args {
			if replacement := replacements[arg]; replacement != nil {
				in.Args[k] = replacement
			}
		}
	})
}

// Detached rewrites the blocks of a construct without emitting it, for a pass that will place it itself.
func (r *Rewriter) Detached(in *Instr) { r.Within(new(Block), func() { r.Keep(in) }) }
