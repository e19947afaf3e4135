// Package cache keeps object files on disk, for any number of processes at once.
//
// It never fails: whatever is missing, damaged, foreign or unwritable is a miss. An entry becomes machine code, so
// only files that this user alone can have written are read. Entries appear by rename, so there are no locks.
package cache

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/taichi-go/taichi_go/llvmjit/system"
)

const (
	magic  = "taichi_go object 1\n"
	suffix = ".tigo"
	// shards is the number of folders. Each gets an equal share of the limit, so that a write has to list only one.
	shards    = 64
	blockSize = 4096
)

// Key names an entry. It must be a hash of everything that the content depends on.
type Key [sha256.Size]byte

func (k Key) String() string { return hex.EncodeToString(k[:]) }

// Cache is a folder of entries. The zero value stores nothing.
type Cache struct {
	Folder   string
	MaxBytes int64
}

func (c Cache) path(key Key) string {
	return filepath.Join(c.Folder, hex.EncodeToString([]byte{key[0] % shards}), key.String()+suffix)
}

// Get returns what Put stored under the key, or nil.
func (c Cache) Get(key Key) []byte {
	if c.Folder == "" {
		return nil
	}
	path := c.path(key)
	file, err := system.OpenPrivate(path)
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() || info.Size() > c.MaxBytes/shards {
		return nil
	}
	data := make([]byte, info.Size())
	if _, err := io.ReadFull(file, data); err != nil {
		return nil
	}
	content := decode(key, data)
	if content != nil {
		now := time.Now()
		_ = os.Chtimes(path, now, now) // marks it as recently used
	}
	return content
}

// Put stores content under the key if it can, and drops the least recently used entries to stay within the limit.
func (c Cache) Put(key Key, content []byte) {
	data := encode(key, content)
	room := c.MaxBytes/shards - diskSize(int64(len(data)))
	if c.Folder == "" || room < 0 {
		return
	}
	path := c.path(key)
	shard := filepath.Dir(path)
	if system.MakePrivateFolder(shard) != nil {
		return
	}
	shrink(shard, room)
	// A draft has the suffix too, so that one left by a killed process is dropped in its turn.
	draft, err := os.CreateTemp(shard, "draft-*"+suffix)
	if err != nil {
		return
	}
	_, writeErr := draft.Write(data)
	if closeErr := draft.Close(); writeErr != nil || closeErr != nil || os.Rename(draft.Name(), path) != nil {
		_ = os.Remove(draft.Name())
	}
}

func diskSize(size int64) int64 { return (size + blockSize - 1) / blockSize * blockSize }

// shrink keeps the most recently used entries of a shard that fit in room, and leaves other files alone.
func shrink(shard string, room int64) {
	listing, _ := os.ReadDir(shard)
	var entries []fs.FileInfo
	for _, item := range listing {
		if info, err := item.Info(); err == nil && strings.HasSuffix(item.Name(), suffix) {
			entries = append(entries, info)
		}
	}
	slices.SortFunc(entries, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, entry := range entries {
		if room -= diskSize(entry.Size()); room < 0 {
			_ = os.Remove(filepath.Join(shard, entry.Name()))
		}
	}
}

// checksum covers the key too, so that a file under another entry's name is refused.
func checksum(key Key, content []byte) []byte {
	hash := sha256.New()
	hash.Write(key[:])
	hash.Write(content)
	return hash.Sum(nil)
}

func encode(key Key, content []byte) []byte {
	return slices.Concat([]byte(magic), checksum(key, content), content)
}

func decode(key Key, data []byte) []byte {
	rest, ok := bytes.CutPrefix(data, []byte(magic))
	if !ok || len(rest) < sha256.Size || !bytes.Equal(rest[:sha256.Size], checksum(key, rest[sha256.Size:])) {
		return nil
	}
	return rest[sha256.Size:]
}
