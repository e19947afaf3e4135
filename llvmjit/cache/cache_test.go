package cache

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func keyOf(name any) Key { return sha256.Sum256(fmt.Append(nil, name)) }

func newCache(t *testing.T) Cache {
	return Cache{filepath.Join(t.TempDir(), "cache"), 100 << 20}
}

func TestGetReturnsWhatPutStoredInPrivateFiles(t *testing.T) {
	c := newCache(t)
	assert.Nil(t, c.Get(keyOf(1)))
	c.Put(keyOf(1), []byte("object"))
	assert.Equal(t, []byte("object"), c.Get(keyOf(1)))
	assert.Nil(t, c.Get(keyOf(2)))
	for path := c.path(keyOf(1)); path != filepath.Dir(c.Folder); path = filepath.Dir(path) {
		info, err := os.Stat(path)
		require.NoError(t, err)
		assert.Zero(t, info.Mode().Perm()&0o077, path)
	}
}

func TestSpoiltEntriesAreMissesAndCanBeReplaced(t *testing.T) {
	stored := encode(keyOf(1), []byte("object"))
	write := func(data []byte) func(string) error {
		return func(path string) error { return os.WriteFile(path, data, 0o600) }
	}
	for name, spoil := range map[string]func(path string) error{
		"empty":           write(nil),
		"cut short":       write(stored[:len(stored)-1]),
		"changed":         write(bytes.Replace(stored, []byte("\n"), []byte("\nx"), 1)),
		"of another key":  write(encode(keyOf(2), []byte("object"))),
		"others writable": func(path string) error { return os.Chmod(path, 0o666) },
		"a pipe": func(path string) error {
			_ = os.Remove(path)
			return syscall.Mkfifo(path, 0o600)
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCache(t)
			c.Put(keyOf(1), []byte("object"))
			require.NoError(t, spoil(c.path(keyOf(1))))
			assert.Nil(t, c.Get(keyOf(1)))
			c.Put(keyOf(1), []byte("object"))
			assert.Equal(t, []byte("object"), c.Get(keyOf(1)))
		})
	}
}

func TestAnUnusableFolderStoresNothing(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(file, nil, 0o600))
	for _, c := range []Cache{{}, {file, 100 << 20}, {t.TempDir(), 0}} {
		c.Put(keyOf(1), []byte("object"))
		assert.Nil(t, c.Get(keyOf(1)))
	}
}

func TestTheLimitHolds(t *testing.T) {
	c := Cache{t.TempDir(), shards * 2 * blockSize}
	for i := range 500 {
		c.Put(keyOf(i), make([]byte, 3000))
	}
	var total int64
	require.NoError(t, filepath.Walk(c.Folder, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			total += diskSize(info.Size())
		}
		return err
	}))
	assert.LessOrEqual(t, total, c.MaxBytes)
	assert.NotNil(t, c.Get(keyOf(499)))
}

func TestTheLeastRecentlyUsedEntryGoesAndOtherFilesStay(t *testing.T) {
	c := Cache{t.TempDir(), shards * 2 * blockSize}
	first, second, third := Key{0, 1}, Key{0, 2}, Key{0, 3}
	for age, key := range []Key{second, first} {
		c.Put(key, []byte("object"))
		then := time.Now().Add(-time.Duration(age+1) * time.Hour)
		require.NoError(t, os.Chtimes(c.path(key), then, then))
	}
	notes := filepath.Join(filepath.Dir(c.path(first)), "notes.txt")
	require.NoError(t, os.WriteFile(notes, make([]byte, 5*blockSize), 0o600))
	c.Get(first)
	c.Put(third, []byte("object"))
	assert.NotNil(t, c.Get(first))
	assert.Nil(t, c.Get(second))
	assert.FileExists(t, notes)
}

func TestReadersNeverSeeHalfAnEntry(t *testing.T) {
	c, content := newCache(t), bytes.Repeat([]byte("code"), 20_000)
	c.Put(keyOf(1), content)
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			for range 20 {
				c.Put(keyOf(1), content)
				assert.True(t, bytes.Equal(content, c.Get(keyOf(1))))
			}
		})
	}
	group.Wait()
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte(magic))
	f.Add(encode(Key{}, []byte("object")))
	f.Fuzz(func(t *testing.T, data []byte) {
		if content := decode(Key{}, data); content != nil {
			assert.Equal(t, data, encode(Key{}, content))
		}
		assert.True(t, bytes.Equal(data, decode(Key{}, encode(Key{}, data))))
	})
}
