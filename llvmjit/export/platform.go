package export

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/taichi-go/taichi_go/core/diag"
	"github.com/taichi-go/taichi_go/llvmjit"
	"github.com/taichi-go/taichi_go/llvmjit/llvm"
)

// platform is an architecture on a system.
type platform struct {
	*system
	architecture *architecture
	sets         []instructionSet // the fastest first
	toolchain    Toolchain
}

type instructionSet struct {
	llvmjit.Target
	Name string
	// isLastResort says that nearly every processor has a better one, so one variant of each kernel is enough.
	isLastResort bool
}

type architecture struct {
	name, goName string
	spelling     *regexp.Regexp
	sets         []string
}

var architectures = []*architecture{
	{llvm.X86, "amd64", regexp.MustCompile(`\b(x86[-_]64|x64|amd64)\b`), []string{"avx512", "avx2", "sse4.2", "sse2"}},
	{llvm.Arm, "arm64", regexp.MustCompile(`\b(aarch64|arm64)\b`), []string{"neon"}},
}

// system says how libraries are made on one. NAME stands for a library's name.
type system struct {
	goName    string
	spelling  *regexp.Regexp
	triple    string // without the architecture
	gccTriple string // likewise
	suffixes  string // of the runtime's files that are only for some systems
	shared    string // the shared library, and then what else linking it makes
	linkFlags string
	libraries string // which a program that links the static library needs
}

var systems = []*system{
	{
		goName: "linux", spelling: regexp.MustCompile(`\blinux\b`), triple: "unknown-linux-gnu", gccTriple: "linux-gnu",
		suffixes: "_linux _unix", shared: "libNAME.so", libraries: "-lm -ldl -pthread",
		// Its threads outlive any call, so it must never be unloaded.
		linkFlags: "-shared -s -Wl,-soname,libNAME.so,-z,defs,-z,nodelete,-z,noexecstack,--gc-sections,--as-needed",
	},
	{
		goName: "windows", spelling: regexp.MustCompile(`\b(windows|mingw32)\b`), triple: "w64-windows-gnu", gccTriple: "w64-mingw32",
		suffixes: "_windows", shared: "NAME.dll libNAME.dll.a", libraries: "-lsynchronization",
		linkFlags: "-shared -s -static host/exports.def -Wl,--out-implib,libNAME.dll.a,--no-insert-timestamp",
	},
	{
		goName: "darwin", spelling: regexp.MustCompile(`\b(darwin|macosx?)[\d.]*`), triple: "apple-macosx11.0.0", gccTriple: "apple-darwin",
		suffixes: "_darwin _unix", shared: "libNAME.dylib", libraries: "-lm",
		linkFlags: "-dynamiclib -Wl,-install_name,@rpath/libNAME.dylib,-dead_strip",
	},
}

// filler is the words of a triple that decide nothing here.
var filler = regexp.MustCompile(`\b(unknown|pc|gnu|musl|w64|apple|msvc|conda|elf)\b|[-/]`)

func findPlatform(compiler *llvmjit.Compiler, wanted Platform) (*platform, error) {
	hostArchitecture, hostSystem, _ := parseTriple(compiler.Library.Host.Triple)
	a, s, rest := parseTriple(wanted.Target)
	p := &platform{architecture: cmp.Or(a, hostArchitecture), system: cmp.Or(s, hostSystem)}
	if rest != "" || p.architecture == nil || p.system == nil {
		return nil, diag.Errorf(diag.ArgumentValue, "There is no target %q. Name x86_64 or aarch64, a system, or both, as "+
			"in \"aarch64-linux\". The systems are %s.", cmp.Or(wanted.Target, compiler.Library.Host.Triple), systemNames())
	}
	p.toolchain = Toolchain{Triple: p.architecture.name + "-" + p.gccTriple, IsCross: p.architecture != hostArchitecture || p.system != hostSystem}
	triple := p.architecture.name + "-" + p.triple
	for _, name := range wanted.InstructionSets {
		if _, err := compiler.Portable(triple, name); err != nil {
			return nil, err
		}
	}
	for _, name := range p.architecture.sets {
		if len(wanted.InstructionSets) > 0 && !slices.Contains(wanted.InstructionSets, name) {
			continue
		}
		target, err := compiler.Portable(triple, name)
		if err != nil {
			return nil, err
		}
		p.sets = append(p.sets, instructionSet{target, name, name == "sse2" && len(wanted.InstructionSets) == 0})
	}
	return p, nil
}

// parseTriple returns what a name says, and the words of it that are unknown.
func parseTriple(name string) (a *architecture, s *system, rest string) {
	rest = strings.ToLower(name)
	for _, each := range architectures {
		if a == nil && each.spelling.MatchString(rest) {
			a, rest = each, each.spelling.ReplaceAllString(rest, "")
		}
	}
	for _, each := range systems {
		if s == nil && each.spelling.MatchString(rest) {
			s, rest = each, each.spelling.ReplaceAllString(rest, "")
		}
	}
	return a, s, filler.ReplaceAllString(rest, "")
}

func systemNames() string {
	var names []string
	for _, s := range systems {
		names = append(names, s.goName)
	}
	return strings.Join(names, ", ")
}

var systemSuffix = regexp.MustCompile(`(_linux|_unix|_darwin|_windows)\.c$`)

// compiles reports whether a file of the runtime is one to compile for the system.
func (s *system) compiles(path string) bool {
	match := systemSuffix.FindStringSubmatch(path)
	return strings.HasSuffix(path, ".c") && (match == nil || strings.Contains(s.suffixes, match[1]))
}
