package llvm

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

// The releases that are tested. Later ones are tried only if none of these is installed.
const (
	oldestMajor = 15
	newestMajor = 22
	laterMajors = 8
)

// Search says where to look for libLLVM.
type Search struct {
	// Override is the file or folder that the user named in TI_LLVM_PATH. If set, nothing else is tried.
	Override string `json:"override"`
	// Folders are tried in order, before the system's libraries.
	Folders []string `json:"folders"`
}

var (
	opening sync.Mutex
	opened  *Library
)

// Open returns the first usable libLLVM. A process has only one: once Open has succeeded, it ignores the search.
func Open(search Search) (*Library, error) {
	opening.Lock()
	defer opening.Unlock()
	var err error
	if opened == nil {
		opened, err = search.first(open)
	}
	return opened, err
}

func (s Search) first(try func(name string) (*Library, error)) (*Library, error) {
	var refusals strings.Builder
	for _, name := range s.candidates() {
		library, err := try(name)
		if err == nil {
			return library, nil
		}
		if absent := strings.HasPrefix(err.Error(), name+": cannot open"); !absent || s.Override != "" {
			fmt.Fprintf(&refusals, "%s cannot be used: %v; ", name, err)
		}
	}
	places := strings.Join(append(s.Folders[:len(s.Folders):len(s.Folders)], "the system's library path"), ", ")
	if s.Override != "" {
		places = s.Override + ", which TI_LLVM_PATH names"
	}
	return nil, fmt.Errorf("%sthere is no libLLVM %d or later in %s", &refusals, oldestMajor, places)
}

func (s Search) candidates() []string {
	if s.Override != "" {
		if info, err := os.Stat(s.Override); err == nil && info.IsDir() {
			return librariesIn(s.Override)
		}
		return []string{s.Override}
	}
	var names []string
	for _, folder := range s.Folders {
		names = append(names, librariesIn(folder)...)
	}
	return append(names, versionedNames()...)
}

func librariesIn(folder string) []string {
	var paths []string
	for _, name := range append(versionedNames(), "libLLVM.so") {
		path := filepath.Join(folder, name)
		if _, err := os.Stat(path); err == nil {
			paths = append(paths, path)
		}
	}
	return paths
}

// versionedNames lists the names that distributions give the library, the preferred release first.
func versionedNames() []string {
	var names []string
	add := func(major int) {
		for _, pattern := range []string{"libLLVM.so.%d.1", "libLLVM-%d.so.1", "libLLVM-%d.so", "libLLVM.so.%d"} {
			names = append(names, fmt.Sprintf(pattern, major))
		}
	}
	for major := newestMajor; major >= oldestMajor; major-- {
		add(major)
	}
	for major := newestMajor + 1; major <= newestMajor+laterMajors; major++ {
		add(major)
	}
	return names
}
