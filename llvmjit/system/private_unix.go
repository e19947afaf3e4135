//go:build unix

package system

import (
	"io/fs"
	"os"
	"syscall"
)

// OpenPrivate opens a file for reading, if nobody but this user can have written it. It follows no link.
func OpenPrivate(path string) (*os.File, error) {
	// Without O_NONBLOCK, a pipe in the file's place would block for ever.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err != nil || !isPrivate(info) {
		_ = file.Close()
		return nil, fs.ErrPermission
	}
	return file, nil
}

// MakePrivateFolder makes sure that a folder exists, and that nobody but this user can write in it.
func MakePrivateFolder(path string) error {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return err
	}
	if info, err := os.Lstat(path); err != nil || !info.IsDir() || !isPrivate(info) {
		return fs.ErrPermission
	}
	return nil
}

func isPrivate(info fs.FileInfo) bool {
	status, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(status.Uid) == os.Geteuid() && info.Mode().Perm()&0o022 == 0
}
