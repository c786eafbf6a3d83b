package export

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
)

// Files and folders get the permissions that the umask leaves, as from a shell.
const (
	fileMode   = 0o666
	folderMode = 0o777
)

// writeBehind is how much may be written before a sync starts in the background. That keeps the
// sync at a checkpoint or at the end short, and the cursor waits for those.
const writeBehind = 16 << 20

// diskFile is a file that is written from start to end.
type diskFile struct {
	f       *os.File
	size    int64
	synced  int64      // size when the last sync began
	syncing chan error // nil unless a background sync has yet to be heard from
}

// openAt opens the file at path, creating it if size is 0, and cuts it to size.
func openAt(path string, size int64) (*diskFile, error) {
	flag := os.O_WRONLY
	if size == 0 {
		flag |= os.O_CREATE
	}
	f, err := os.OpenFile(path, flag, fileMode)
	if err != nil {
		return nil, err
	}
	if err = f.Truncate(size); err == nil {
		_, err = f.Seek(size, io.SeekStart)
	}
	if err != nil {
		_ = f.Close()
		return nil, err
	}
	return &diskFile{f: f, size: size, synced: size}, nil
}

func (d *diskFile) Write(p []byte) (int, error) {
	n, err := d.f.Write(p)
	d.size += int64(n)
	if err != nil || d.size-d.synced < writeBehind || d.syncing != nil && len(d.syncing) == 0 {
		return n, err
	}
	if err := d.await(); err != nil {
		return n, err
	}
	done := make(chan error, 1)
	d.syncing, d.synced = done, d.size
	go func() { done <- d.f.Sync() }()
	return n, nil
}

// await returns the result of the background sync. The system reports a lost write only once.
func (d *diskFile) await() error {
	done := d.syncing
	if d.syncing = nil; done == nil {
		return nil
	}
	return <-done
}

func (d *diskFile) sync() error {
	if err := d.await(); err != nil {
		return err
	}
	d.synced = d.size
	return d.f.Sync()
}

// finish syncs and closes the file.
func (d *diskFile) finish() error {
	if err := d.sync(); err != nil {
		d.abandon()
		return err
	}
	return d.f.Close()
}

// abandon closes a file whose unsynced bytes no longer matter.
func (d *diskFile) abandon() { _ = d.f.Close() }

// replaceFile gives path what write produces, whole or not at all.
func replaceFile(path string, write func(io.Writer) error) error {
	d, err := openAt(path+".new", 0)
	if err != nil {
		return err
	}
	if err = write(d); err != nil {
		d.abandon()
	} else if err = d.finish(); err == nil {
		err = rename(path+".new", path)
	}
	if err != nil {
		_ = os.Remove(path + ".new")
		return err
	}
	return syncFolder(filepath.Dir(path))
}

// syncFolder makes the names in a folder durable, on systems that need and allow that.
func syncFolder(path string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	if err := f.Sync(); err != nil && !errors.Is(err, syscall.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
