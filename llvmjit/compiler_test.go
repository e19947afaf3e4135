package llvmjit

import (
	"fmt"
	"os"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/taichi-go/taichi_go/llvmjit/cache"
	"github.com/taichi-go/taichi_go/llvmjit/codegen"
	"github.com/taichi-go/taichi_go/llvmjit/llvm"
)

func newCompiler(t *testing.T) *Compiler {
	compiler, err := NewCompiler(llvm.Search{Override: os.Getenv("TI_LLVM_PATH")})
	require.NoError(t, err)
	return compiler
}

func returning(values ...int) (modules []codegen.Module) {
	for _, value := range values {
		text := fmt.Sprintf("define i32 @%s() { ret i32 %d }", codegen.EntryName, value)
		modules = append(modules, codegen.Module{Text: text, Level: 1})
	}
	return modules
}

func TestEqualModulesShareCodeUntilTheLastUserGoes(t *testing.T) {
	c := newCompiler(t)
	first, err := c.Load(returning(1, 2, 1), c.Host(), cache.Cache{})
	require.NoError(t, err)
	second, err := c.Load(returning(2, 3), c.Host(), cache.Cache{})
	require.NoError(t, err)
	assert.Equal(t, first.Entries[0], first.Entries[2])
	assert.Equal(t, first.Entries[1], second.Entries[0])
	assert.Len(t, c.loaded, 3)
	require.NoError(t, first.Release())
	require.NoError(t, first.Release())
	assert.Len(t, c.loaded, 2)
	require.NoError(t, second.Release())
	assert.Empty(t, c.loaded)
}

func TestTheKeyCoversPassesLevelAndTarget(t *testing.T) {
	c, plain := newCompiler(t), returning(1)[0]
	passed, levelled := plain, plain
	passed.Passes, levelled.Level = []string{"sroa"}, 2
	host, other := c.Host(), c.Host()
	other.Features += ",-popcnt"
	keys := map[cache.Key]bool{c.key(plain, host): true, c.key(passed, host): true, c.key(levelled, host): true, c.key(plain, other): true}
	assert.Len(t, keys, 4)
}

func TestAFailedLoadLeavesNothingLoaded(t *testing.T) {
	c := newCompiler(t)
	_, err := c.Load(append(returning(1, 2), codegen.Module{Text: "nonsense"}), c.Host(), cache.Cache{})
	require.ErrorContains(t, err, "parse")
	assert.Empty(t, c.loaded)
}

func TestACachedObjectThatDoesNotLinkIsReplaced(t *testing.T) {
	c, disk, modules := newCompiler(t), cache.Cache{Folder: t.TempDir(), MaxBytes: 1 << 24}, returning(1)
	disk.Put(c.key(modules[0], c.Host()), []byte("not an object"))
	_, err := c.Load(modules, c.Host(), disk)
	require.NoError(t, err)
	assert.Equal(t, "\x7fELF", string(disk.Get(c.key(modules[0], c.Host()))[:4]))
}

func TestGoroutinesLoadAndReleaseAtOnce(t *testing.T) {
	c := newCompiler(t)
	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() {
			if code, err := c.Load(returning(i%2, i%3, 7), c.Host(), cache.Cache{}); assert.NoError(t, err) {
				assert.NoError(t, code.Release())
			}
		})
	}
	group.Wait()
	assert.Empty(t, c.loaded)
}

func TestAPanicOnAWorkerIsAnError(t *testing.T) {
	err := sideBySide(returning(1), func(int, codegen.Module) error { panic("broken") })
	require.ErrorContains(t, err, "broken")
}
