package llvmjit

import (
	"runtime"

	"github.com/taichi-go/taichi_go/core/diag"
	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/llvmjit/system"
)

// Go and LLVM abort the process when an allocation fails, so under a limit on address space each stage first checks
// that it has room. The figures per item are above the most that was measured, on kernels of elementary functions.
const (
	threadBytes          = 512 << 20 // stacks, allocators' arenas and the work on a kernel of ordinary size
	spareBytes           = 256 << 20
	loweringBytesEach    = 10 << 10 // for an instruction of the transformer's
	generatingBytesEach  = 4 << 10  // for a lowered instruction
	translatingBytesEach = 20       // for a byte of LLVM's text
)

// FitThreads has Go use no more threads than the address space has room for.
func FitThreads() {
	if affordable := system.Room() / threadBytes; affordable < int64(runtime.GOMAXPROCS(0)) {
		runtime.GOMAXPROCS(max(1, int(affordable)))
	}
}

func requireRoom(items, bytesEach int) error {
	if needed, left := spareBytes+int64(items)*int64(bytesEach), system.Room(); needed > left {
		return diag.Errorf(diag.Memory, "Compiling this kernel may take %d MB of address space, but the limit of the "+
			"process leaves %d MB.", needed>>20, left>>20).Note("Raise it with `ulimit -v` (or -d), or unroll less.")
	}
	return nil
}

func instructions(kernel *ir.Kernel) (count int) {
	for _, body := range kernel.Bodies() {
		count += body.Size()
	}
	return count
}
