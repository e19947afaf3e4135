// Package llvmjit turns kernels into machine code in this process.
//
// A module is known by a hash of all that decides its code. The hash is its key in the disk cache and its symbol in
// the JIT, and lets kernels that have a module in common share it.
package llvmjit

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/llvmjit/cache"
	"github.com/taichi-go/taichi_go/llvmjit/codegen"
	"github.com/taichi-go/taichi_go/llvmjit/llvm"
)

// Compiler compiles and loads modules. It is safe for concurrent use.
type Compiler struct {
	Library *llvm.Library
	// Identity differs between any two builds of the compiler. Without one, the disk cache spares only LLVM's work.
	Identity string

	fingerprint string

	mutex  sync.Mutex // guards the rest
	jit    llvm.JIT
	loaded map[cache.Key]*loadedModule
}

type loadedModule struct {
	llvm.Linked
	users  int
	object []byte // for Symbols
}

// NewCompiler finds libLLVM and starts a JIT.
func NewCompiler(search llvm.Search) (*Compiler, error) {
	library, err := llvm.Open(search)
	if err != nil {
		return nil, err
	}
	return NewCompilerWith(library)
}

// NewCompilerWith starts a JIT in any LLVM.
func NewCompilerWith(library *llvm.Library) (*Compiler, error) {
	jit, err := library.NewJIT()
	if err != nil {
		return nil, err
	}
	return &Compiler{
		Library:     library,
		fingerprint: library.Fingerprint(),
		jit:         jit,
		loaded:      map[cache.Key]*loadedModule{},
	}, nil
}

// Code is the machine code of a list of modules.
type Code struct {
	Entries []uint64    // the address of each module's entry
	Reports []ir.Report // what the code means by each number

	Strategies []ir.Strategy   // by task: those that it was built with
	Rivals     [][]ir.Strategy // by task: those that are worth timing, unless it has strategies

	compiler *Compiler
	keys     []cache.Key // of each module that has an entry, and so is held
}

func (c *Compiler) newCode(modules int) *Code {
	return &Code{Entries: make([]uint64, modules), compiler: c, keys: make([]cache.Key, modules)}
}

// Load compiles, side by side, those modules that are neither loaded nor in the cache, and loads them all.
func (c *Compiler) Load(modules []codegen.Module, target Target, disk cache.Cache) (*Code, error) {
	code := c.newCode(len(modules))
	err := sideBySide(modules, func(i int, module codegen.Module) error {
		key := c.key(module, target)
		if code.find(i, key, disk) {
			return nil
		}
		object, err := c.Library.Object(job(module, target, symbol(key)))
		if err != nil {
			return err
		}
		disk.Put(key, object)
		_, err = code.hold(i, key, object)
		return err
	})
	if err != nil {
		return nil, errors.Join(err, code.Release())
	}
	return code, nil
}

// find holds a module if it is loaded or in the cache.
func (code *Code) find(i int, key cache.Key, disk cache.Cache) bool {
	held, _ := code.hold(i, key, nil)
	if !held {
		held, _ = code.hold(i, key, disk.Get(key)) // one that does not link is compiled again
	}
	return held
}

// hold makes a module the code's i-th. If it is not loaded it loads the object, or without one returns false.
func (code *Code) hold(i int, key cache.Key, object []byte) (bool, error) {
	c := code.compiler
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.loaded[key] == nil {
		if object == nil {
			return false, nil
		}
		linked, err := c.jit.Link(object, symbol(key))
		if err != nil {
			return false, err
		}
		c.loaded[key] = &loadedModule{Linked: linked, object: object}
	}
	c.loaded[key].users++
	code.keys[i], code.Entries[i] = key, c.loaded[key].Address
	return true, nil
}

// Release unloads the modules that no other Code uses.
func (code *Code) Release() (err error) {
	c := code.compiler
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for i, key := range code.keys {
		if code.Entries[i] == 0 {
			continue
		}
		module := c.loaded[key]
		if module.users--; module.users == 0 {
			delete(c.loaded, key)
			err = errors.Join(err, c.jit.Unlink(module.Linked))
		}
	}
	code.keys, code.Entries = nil, nil
	return err
}

// Assembly returns the assembly text of each module.
func (c *Compiler) Assembly(modules []codegen.Module, target Target) ([]string, error) {
	texts := make([]string, len(modules))
	return texts, sideBySide(modules, func(i int, module codegen.Module) (err error) {
		texts[i], err = c.Library.Assembly(job(module, target, fmt.Sprint("module", i)))
		return err
	})
}

func (c *Compiler) key(module codegen.Module, target Target) cache.Key {
	hash := sha256.New()
	_, _ = fmt.Fprintf(hash, "%q %q %q %d\n", c.fingerprint, target.Target, module.Passes, module.Level)
	_, _ = io.WriteString(hash, module.Text)
	return cache.Key(hash.Sum(nil))
}

func symbol(key cache.Key) string { return "ti_" + key.String() }

func job(module codegen.Module, target Target, symbol string) llvm.Job {
	return llvm.Job{
		Target: target.Target, Text: module.Text, Passes: module.Passes, Level: module.Level,
		Entry: codegen.EntryName, Symbol: symbol,
	}
}

// sideBySide works on each module, a core to each, the longest first so that the cores finish together.
func sideBySide(modules []codegen.Module, work func(int, codegen.Module) error) error {
	order := make([]int, len(modules))
	for i := range order {
		order[i] = i
	}
	textBytes := 0
	for _, module := range modules {
		textBytes += len(module.Text)
	}
	if err := requireRoom(textBytes, translatingBytesEach); err != nil {
		return err
	}
	slices.SortFunc(order, func(i, j int) int { return len(modules[j].Text) - len(modules[i].Text) })
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, i := range order {
		group.Go(func() (err error) {
			// A panic on this goroutine is out of the caller's reach, and would end the process.
			defer func() {
				if cause := recover(); cause != nil {
					err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
				}
			}()
			return work(i, modules[i])
		})
	}
	return group.Wait()
}
