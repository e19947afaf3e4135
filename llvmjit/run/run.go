// Package run lets a Go test or program compile a kernel and launch it on the thread pool.
//
//	kernel, err := run.Compile(source, run.Options{})
//	defer kernel.Close()
//	outcome, err := kernel.Launch(ctx, []float32{1, 2, 3}, 2.5)
//
// It is a host of the runtime, through rt/runtime.h, just as CPython's call slot is.
package run

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"sync"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/core/launch"
	"github.com/taichi-go/taichi_go/llvmjit"
	"github.com/taichi-go/taichi_go/llvmjit/cache"
	"github.com/taichi-go/taichi_go/llvmjit/llvm"
)

// Compiler returns the compiler that all kernels share. It looks for libLLVM in TI_LLVM_PATH, or else on the system.
var Compiler = sync.OnceValues(func() (*llvmjit.Compiler, error) {
	return llvmjit.NewCompiler(llvm.Search{Override: os.Getenv("TI_LLVM_PATH")})
})

// Options say how to compile and run a kernel. Lanes, guards and fast math are among the kernel's own.
type Options struct {
	Target  llvm.Target // which this processor must be able to run; the zero value makes the most of it
	Threads int         // the most to use; 0 for all
	Stream  uint64      // the key of the random numbers that each launch draws
}

// Kernel is a compiled kernel. Any number of goroutines may launch it at once.
type Kernel struct {
	source    *ir.Kernel
	options   Options
	signature *launch.Signature
	compiler  *llvmjit.Compiler

	mutex    sync.Mutex
	variants map[string]*executable
}

// Compile builds a kernel, as the transformer leaves it, for ordinary arrays. A launch builds what others need.
func Compile(source *ir.Kernel, options Options) (*Kernel, error) {
	compiler, err := Compiler()
	if err != nil {
		return nil, err
	}
	if options.Target == (llvm.Target{}) {
		options.Target = compiler.Library.Host
	}
	if options.Target.Triple != compiler.Library.Host.Triple {
		return nil, fmt.Errorf("code for %s cannot run on %s", options.Target.Triple, compiler.Library.Host.Triple)
	}
	if options.Threads <= 0 {
		options.Threads = runtime.GOMAXPROCS(0)
	}
	k := &Kernel{source: source, options: options, compiler: compiler, variants: map[string]*executable{}}
	if _, err := k.executable(ir.Variant{}); err != nil {
		return nil, err
	}
	k.signature = launch.SignatureOf(source)
	return k, nil
}

func (k *Kernel) request(variant ir.Variant) llvmjit.Request {
	return llvmjit.Request{Kernel: k.source, Variant: variant, Target: k.compiler.Target(k.options.Target)}
}

func (k *Kernel) executable(variant ir.Variant) (*executable, error) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if k.variants == nil {
		return nil, errors.New("the kernel is closed")
	}
	name := fmt.Sprint(variant)
	if k.variants[name] == nil {
		code, err := k.compiler.Build(k.request(variant), cache.Cache{})
		if err != nil {
			return nil, err
		}
		k.variants[name] = newExecutable(code, launch.Footprints(k.source))
	}
	return k.variants[name], nil
}

// Show returns a view of the code for ordinary arrays: see llvmjit.Compiler.Show.
func (k *Kernel) Show(view string) (string, error) {
	return k.compiler.Show(k.request(ir.Variant{}), view)
}

// Close frees the machine code. No launch may be under way.
func (k *Kernel) Close() (err error) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	for _, e := range k.variants {
		err = errors.Join(err, e.code.Release())
	}
	k.variants = nil
	return err
}

// Launch runs the kernel to its end, to its first failure, or until the context is done.
//
// It takes an argument for each parameter: a number or a bool, a slice of those, or an Array. A *Tree for each of the
// kernel's trees follows. If the kernel fails the error is a Message. The Outcome holds what was printed in any case.
func (k *Kernel) Launch(ctx context.Context, arguments ...any) (Outcome, error) {
	var pins runtime.Pinner
	defer pins.Unpin()
	slots, variant, err := k.bind(arguments, &pins)
	if err != nil {
		return Outcome{}, err
	}
	e, err := k.executable(variant)
	if err != nil {
		return Outcome{}, err
	}
	slots[k.source.StreamSlot] = k.options.Stream
	outcome, err := e.run(ctx, slots, k.options.Threads)
	if err != nil {
		return outcome, err
	}
	for _, result := range k.source.Results {
		outcome.Results = append(outcome.Results, fromSlot(result.Type, slots[result.Slot]))
	}
	return outcome, nil
}
