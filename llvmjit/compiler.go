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

	fingerprint string

	mutex  sync.Mutex // guards the rest
	jit    *llvm.JIT
	loaded map[cache.Key]*loadedModule
}

type loadedModule struct {
	llvm.Linked
	users int
}

// NewCompiler finds libLLVM and starts a JIT.
func NewCompiler(search llvm.Search) (*Compiler, error) {
	library, err := llvm.Open(search)
	if err != nil {
		return nil, err
	}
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

	compiler *Compiler
	keys     []cache.Key // of the modules that it holds
}

// Load compiles, side by side, those modules that are neither loaded nor in the cache, and loads them all.
func (c *Compiler) Load(modules []codegen.Module, target Target, disk cache.Cache) (*Code, error) {
	code := &Code{Entries: make([]uint64, len(modules)), compiler: c}
	err := sideBySide(modules, func(i int, module codegen.Module) (err error) {
		code.Entries[i], err = c.load(module, target, disk, code)
		return err
	})
	if err != nil {
		return nil, errors.Join(err, code.Release())
	}
	return code, nil
}

func (c *Compiler) load(module codegen.Module, target Target, disk cache.Cache, user *Code) (uint64, error) {
	key := c.key(module, target)
	if address, _ := c.hold(key, nil, user); address != 0 {
		return address, nil
	}
	if object := disk.Get(key); object != nil {
		if address, err := c.hold(key, object, user); err == nil {
			return address, nil
		}
	}
	object, err := c.Library.Object(job(module, target, symbol(key)))
	if err != nil {
		return 0, err
	}
	disk.Put(key, object)
	return c.hold(key, object, user)
}

// hold makes user one of a module's users, and returns its address. If the module is not loaded it loads the
// object, or without one returns 0.
func (c *Compiler) hold(key cache.Key, object []byte, user *Code) (uint64, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.loaded[key] == nil {
		if object == nil {
			return 0, nil
		}
		linked, err := c.jit.Link(object, symbol(key))
		if err != nil {
			return 0, err
		}
		c.loaded[key] = &loadedModule{Linked: linked}
	}
	c.loaded[key].users++
	user.keys = append(user.keys, key)
	return c.loaded[key].Address, nil
}

// Release unloads the modules that no other Code uses.
func (code *Code) Release() (err error) {
	c := code.compiler
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, key := range code.keys {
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
