package llvmjit

import (
	"crypto/sha256"
	"slices"

	"github.com/taichi-go/taichi_go/core/ir"
	"github.com/taichi-go/taichi_go/llvmjit/cache"
	"github.com/taichi-go/taichi_go/pyfront/marshal"
)

// settle returns the strategies for a kernel, given the key that it has without any. Those that timing has chosen are
// put into the cache, and a request that names none gets them back.
func settle(asked []ir.Strategy, kernel cache.Key, disk cache.Cache) []ir.Strategy {
	key := cache.Key(sha256.Sum256(append([]byte("verdict"), kernel[:]...)))
	if len(asked) == 0 {
		var stored []ir.Strategy
		if datum, err := marshal.Decode(disk.Get(key)); err != nil || marshal.Assign(&stored, datum) != nil {
			return nil
		}
		return stored
	}
	if !slices.ContainsFunc(asked, func(s ir.Strategy) bool { return s.OnTrial }) {
		disk.Put(key, marshal.Append(nil, asked))
	}
	return asked
}
