package passes

import (
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/taichi-go/taichi_go/core/cost"
	"github.com/taichi-go/taichi_go/core/diag"
	"github.com/taichi-go/taichi_go/core/ir"
)

// Trace says what to watch while the passes run. None of it changes the result.
type Trace struct {
	Verify bool      // check the IR after every pass, and that its text parses back at each stage
	Dump   io.Writer // gets the IR after each pass that changed it
	Times  io.Writer // gets how long each pass took
}

// Lower runs the passes on a copy of the kernel, and returns that in the stage Lanes. A fault in the user's program is
// a *diag.Error.
//
// Options.Disabled names optional passes to leave out, with commas between them. The name random:SEED stands for about
// a quarter of them, and for any strategy in each task.
func Lower(source *ir.Kernel, variant ir.Variant, target cost.Target, trace Trace) (*ir.Kernel, error) {
	if err := trace.check(source, true); err != nil {
		return nil, fmt.Errorf("the transformer made invalid IR: %w", err)
	}
	k, shown := source.Clone(), ""
	k.Variant = variant
	chosen, err := choose(k)
	if err != nil {
		return nil, err
	}
	trace.dump("the transformer", k, &shown)
	for at, p := range chosen {
		start := time.Now()
		if err := p.apply(k, target); err != nil {
			return nil, err
		}
		if trace.Times != nil {
			_, _ = fmt.Fprintf(trace.Times, "%s %-20s %8.3f ms\n", k.Name, p.name, time.Since(start).Seconds()*1e3)
		}
		trace.dump(p.name, k, &shown)
		if last := at == len(chosen)-1; trace.Verify || last {
			if err := trace.check(k, last || p.takes != p.gives); err != nil {
				return nil, fmt.Errorf("the IR is invalid after the pass %q: %w", p.name, err)
			}
		}
	}
	return k, nil
}

func choose(k *ir.Kernel) ([]pass, error) {
	unwanted := forDerivative
	if k.Options.AwaitsDerivative() {
		unwanted = forPrimal
	}
	chosen := slices.DeleteFunc(slices.Clone(pipeline), func(p pass) bool { return p.need == unwanted })
	for _, name := range strings.FieldsFunc(k.Options.Disabled, func(c rune) bool { return c == ',' || c == ' ' }) {
		drop := func(p pass) bool { return p.need == optional && p.name == name }
		if seed, err := strconv.ParseUint(strings.TrimPrefix(name, "random:"), 10, 64); err == nil {
			random := rand.New(rand.NewPCG(seed, 0))
			drop = func(p pass) bool { return p.need == optional && random.IntN(4) == 0 }
			k.Variant.Strategies = randomStrategies(seed)
		} else if !slices.ContainsFunc(pipeline, drop) {
			return nil, diag.At(k.Site, fmt.Sprintf("TI_DISABLE_PASSES names %q, but the optional passes are %s", name, optionalNames()))
		}
		chosen = slices.DeleteFunc(chosen, drop)
	}
	return chosen, nil
}

func randomStrategies(seed uint64) []ir.Strategy {
	random, strategies := rand.New(rand.NewPCG(seed, 1)), make([]ir.Strategy, 8)
	ways := []ir.Way{ir.Modelled, ir.Outer, ir.Inner, ir.Refilled, ir.Refilled}
	for task := range strategies {
		strategies[task] = ir.Strategy{Way: ways[random.IntN(len(ways))], Lanes: []int{1, 4, 8, 16, 32}[random.IntN(5)]}
	}
	return strategies
}

func optionalNames() string {
	var names []string
	for _, p := range pipeline {
		if p.need == optional {
			names = append(names, p.name)
		}
	}
	return strings.Join(names, ", ")
}

func (t Trace) dump(after string, k *ir.Kernel, shown *string) {
	if t.Dump == nil {
		return
	}
	if text := k.String(); text != *shown {
		_, _ = fmt.Fprintf(t.Dump, "// after %s\n%s\n", after, text)
		*shown = text
	}
}

// maxReparsed keeps the check of the text form off kernels that are there to be huge.
const maxReparsed = 2000

func (t Trace) check(k *ir.Kernel, newStage bool) error {
	if err := k.Verify(); err != nil || !t.Verify || !newStage || k.Body.Size() > maxReparsed {
		return err
	}
	text := k.String()
	parsed, err := ir.Parse(text)
	if err == nil && parsed.String() != text {
		err = fmt.Errorf("its text does not parse back:\n%s", text)
	}
	return err
}
