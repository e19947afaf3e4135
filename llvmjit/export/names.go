package export

import (
	"fmt"
	"go/token"
	"go/types"
	"regexp"
	"strings"
	"unicode"

	"github.com/taichi-go/taichi_go/core/diag"
)

// status is what a call may return. Its number is its position.
type status struct{ Name, GoName, About string }

var statuses = []status{
	{"OK", "", "the call ran to its end"},
	{"BAD_ARGUMENT", "BadArgument", "an argument was refused, and nothing ran"},
	{"FAILED", "Failed", "a kernel raised, divided by zero or failed a check, and kept what it had written"},
	{"NO_MEMORY", "NoMemory", "memory or stack ran out"},
	{"UNSUPPORTED", "Unsupported", "this processor has none of the library's instruction sets"},
}

// ownNames lists what every header declares, without the library's prefix.
func ownNames() []string {
	names := strings.Fields(`interface_version instruction_set last_error set_max_threads set_random_seed state
		state_create state_free INTERFACE_VERSION H_INCLUDED`)
	for _, s := range statuses {
		names = append(names, s.Name)
	}
	return names
}

var (
	plainName   = regexp.MustCompile(`^[A-Za-z0-9_]+$`)
	libraryName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]*$`)
)

func checkName(name string) error {
	if !plainName.MatchString(name) {
		return diag.Errorf(diag.ArgumentValue, "%q cannot be part of a name in C. Give a name of ASCII letters, digits and _.", name)
	}
	return nil
}

// nameAfter returns the name of the library in a folder.
func nameAfter(folder string) (string, error) {
	name := strings.NewReplacer("-", "_", ".", "_", " ", "_").Replace(folder)
	if !libraryName.MatchString(name) {
		return "", diag.Errorf(diag.ArgumentValue, "A library is named after its folder, but %q cannot begin a name in C. "+
			"Start the folder's name with a letter, and keep to ASCII letters, digits and _.", folder)
	}
	return name, nil
}

// The keywords of C and C++, and the macros and types that compilers and standard headers are likely to define.
const reservedInC = `alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t
	class co_await co_return co_yield compl complex concept const const_cast consteval constexpr constinit continue
	decltype default delete do double dynamic_cast else enum errno explicit export extern false far float for friend goto
	i386 if imaginary inline int interface linux long mutable namespace near new noexcept noreturn not not_eq nullptr
	operator or or_eq private protected public register reinterpret_cast requires restrict return short signed sizeof small
	static static_assert static_cast stderr stdin stdout struct switch template this thread_local throw true try typedef
	typeid typename typeof typeof_unqual union unix unsigned using virtual void volatile wchar_t while xor xor_eq
	int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t I EOF NULL NAN INFINITY`

// scope hands out names that differ from each other and from those that a language keeps.
type scope struct {
	taken      map[string]bool
	isReserved func(string) bool
}

func newScope(taken string, isReserved func(string) bool) *scope {
	s := &scope{map[string]bool{}, isReserved}
	for name := range strings.FieldsSeq(taken) {
		s.taken[name] = true
	}
	return s
}

func cScope(taken string) *scope {
	return newScope(reservedInC+" "+taken, func(string) bool { return false })
}

func goScope(taken string) *scope {
	return newScope(taken, func(name string) bool { return token.IsKeyword(name) || types.Universe.Lookup(name) != nil })
}

func (s *scope) take(name string) string {
	for s.taken[name] || s.isReserved(name) {
		name += "_"
	}
	s.taken[name] = true
	return name
}

// words splits a name of Python's, such as "self.grids[0]" or "Δt", into words of ASCII.
func words(name string) []string {
	var ascii strings.Builder
	for _, r := range name {
		if r > unicode.MaxASCII {
			_, _ = fmt.Fprintf(&ascii, "u%04x", r)
		} else {
			ascii.WriteRune(r)
		}
	}
	found := strings.FieldsFunc(ascii.String(), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	if len(found) == 0 || unicode.IsDigit(rune(found[0][0])) {
		return append([]string{"x"}, found...)
	}
	return found
}

func snakeCase(name string) string { return strings.Join(words(name), "_") }

func camelCase(name string, isExported bool) string {
	parts := words(name)
	for k, part := range parts {
		if k > 0 || isExported {
			parts[k] = strings.ToUpper(part[:1]) + part[1:]
		}
	}
	return strings.Join(parts, "")
}
