package llvmjit

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"slices"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/llvmjit/cache"
	"github.com/taichi-go/taichi_go/pyfront/marshal"
)

// manifest is what the disk cache keeps of a whole kernel, so that a warm start runs no pass and prints no module.
type manifest struct {
	Modules []byte          `json:"modules"` // their keys, one after another
	Reports []ir.Report     `json:"reports"`
	Rivals  [][]ir.Strategy `json:"rivals"`
}

// Build compiles and loads a kernel. The first entry of its code is the serial body, and the rest are its loops.
//
// A request with a Trace always runs the passes. One that verifies also checks the cache's manifest against them.
func (c *Compiler) Build(request Request, disk cache.Cache) (*Code, error) {
	if c.Identity == "" || disk.Folder == "" {
		return c.compile(request, disk)
	}
	key := c.requestKey(request)
	if request.Variant.Strategies = settle(request.Variant.Strategies, key, disk); len(request.Variant.Strategies) > 0 {
		key = sha256.Sum256(fmt.Append(key[:], request.Variant.Strategies))
	}
	stored := disk.Get(key)
	if trace := request.Trace; !trace.Verify && trace.Dump == nil && trace.Times == nil {
		if code := c.recall(stored, disk); code != nil {
			code.Strategies = request.Variant.Strategies
			return code, nil
		}
	}
	code, err := c.compile(request, disk)
	if err != nil {
		return nil, err
	}
	fresh := code.manifest()
	if request.Trace.Verify && stored != nil && !bytes.Equal(stored, fresh) {
		_ = code.Release()
		return nil, fmt.Errorf("the cache has other code for the same text of kernel %s: the text lacks something, or a "+
			"pass is not deterministic", request.Kernel.Name)
	}
	if !bytes.Equal(stored, fresh) {
		disk.Put(key, fresh)
	}
	return code, nil
}

func (c *Compiler) compile(request Request, disk cache.Cache) (*Code, error) {
	lowered, err := request.Lower()
	if err != nil {
		return nil, err
	}
	modules, reports, err := request.generate(lowered)
	if err != nil {
		return nil, err
	}
	code, err := c.Load(modules, request.Target, disk)
	if err != nil {
		return nil, err
	}
	code.Reports, code.Strategies = reports, request.Variant.Strategies
	if len(code.Strategies) == 0 {
		code.Rivals = lowered.Rivals()
	}
	return code, nil
}

// requestKey hashes all that the passes and the code generator see, but for the strategies. The kernel's text holds its options, layouts,
// sites and messages, so no report can be stale.
func (c *Compiler) requestKey(request Request) cache.Key {
	hash := sha256.New()
	request.Variant.Strategies = nil
	_, _ = fmt.Fprintf(hash, "kernel %q %q %v %v\n", c.Identity, c.fingerprint, request.Target, request.Variant)
	_, _ = io.WriteString(hash, request.Kernel.String())
	return cache.Key(hash.Sum(nil))
}

func (code *Code) manifest() []byte {
	m := manifest{Reports: code.Reports, Rivals: code.Rivals}
	for _, key := range code.keys {
		m.Modules = append(m.Modules, key[:]...)
	}
	return marshal.Append(nil, m)
}

// recall loads what a manifest lists, or returns nil if any of it is missing.
func (c *Compiler) recall(stored []byte, disk cache.Cache) *Code {
	var m manifest
	if datum, err := marshal.Decode(stored); err != nil || marshal.Assign(&m, datum) != nil {
		return nil
	}
	code := c.newCode(len(m.Modules) / sha256.Size)
	code.Reports, code.Rivals = m.Reports, m.Rivals
	for i, key := range slices.Collect(slices.Chunk(m.Modules, sha256.Size)) {
		if !code.find(i, cache.Key(key), disk) {
			_ = code.Release() // compiling afresh reports whatever is wrong
			return nil
		}
	}
	return code
}
