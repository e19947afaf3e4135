package export

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/llvmjit"
	"github.com/taichi-go/taichi_go/llvmjit/codegen"
)

// code is the machine code of a library, and what it may have to say.
type code struct {
	Kernels []*compiledKernel
	Reports []string          // in C
	Objects map[string][]byte // by symbol
	Streams map[int]bool
}

type compiledKernel struct {
	*kernel
	Stream int
	Sets   [][]compiledVariant
}

type compiledVariant struct {
	ir.Variant
	Entries []string // the symbols of the body, and then of each loop
	Reports []int    // positions among the library's
}

// contentsSymbol names the function that returns the library's constants.
const contentsSymbol = "ti_contents"

// compile builds the kernels that functions run. Variants share the modules and the reports that they have in common.
func (m *Module) compile(library string, constants []byte) (*code, error) {
	c := &code{Objects: map[string][]byte{}, Streams: map[int]bool{}}
	for _, k := range m.kernels {
		runs := func(f *function) bool {
			return slices.ContainsFunc(f.Distinct, func(s *step) bool { return s.Kernel == k })
		}
		if slices.ContainsFunc(m.functions, runs) {
			c.Kernels = append(c.Kernels, &compiledKernel{kernel: k, Stream: k.about.Stream})
			c.Streams[k.about.Stream] = true
		}
	}
	numbers := map[string]int{}
	for at, set := range m.platform.sets {
		modules := map[string]codegen.Module{}
		if at == 0 {
			modules[private(contentsSymbol, library)] = codegen.Constants(constants, cacheLine)
		}
		for _, k := range c.Kernels {
			variants := k.variants
			if set.isLastResort {
				variants = variants[len(variants)-1:]
			}
			k.Sets = append(k.Sets, nil)
			for _, variant := range variants {
				generated, reports, err := llvmjit.Request{Kernel: k.source, Variant: variant, Target: set.Target}.Generate()
				if err != nil {
					return nil, err
				}
				v := compiledVariant{Variant: variant}
				for _, module := range generated {
					symbol := private(symbolOf(module, k.source.Name, set.Name), library)
					v.Entries, modules[symbol] = append(v.Entries, symbol), module
				}
				for _, report := range reports {
					text := k.reportInC(report)
					if _, known := numbers[text]; !known {
						numbers[text], c.Reports = len(c.Reports), append(c.Reports, text)
					}
					v.Reports = append(v.Reports, numbers[text])
				}
				k.Sets[at] = append(k.Sets[at], v)
			}
		}
		objects, err := m.compiler.Objects(modules, set.Target)
		if err != nil {
			return nil, err
		}
		maps.Copy(c.Objects, objects)
	}
	return c, nil
}

// symbolOf says in a profile which kernel and which instruction set a module is for.
func symbolOf(module codegen.Module, kernel, set string) string {
	name := snakeCase(kernel)
	return fmt.Sprintf("ti_%.40s_%s_%.6x", name, strings.ReplaceAll(set, ".", ""), sha256.Sum256([]byte(module.Text)))
}

// private makes a symbol the library's own, so that two static libraries can be linked into one program.
func private(symbol, library string) string { return symbol + "__" + library }
