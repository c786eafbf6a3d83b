package export

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/gofrs/flock"

	"github.com/splitsql/splitsql"
	"github.com/splitsql/splitsql/internal/tabular"
)

// ErrLocked means that another process has the output.
var ErrLocked = errors.New("another export is writing to it")

// The work folder and what it holds.
const (
	workSuffix  = ".splitsql"
	lockName    = "lock"
	stateName   = "state.json"
	partsName   = "parts"
	tablesName  = "tables"
	joinedName  = "joined"
	partsPrefix = "part"
)

// Target is a file or a folder of parts that this process alone may write. All work happens in a
// hidden folder on the same file system, and the last step renames it into place.
type Target struct {
	path   string
	folder bool
	work   string
	// state is the file of the saved state, and parts the folder that the parts are written in.
	state, parts string
	lock         *flock.Flock
}

// IsFolder reports whether an output path names a folder of parts.
func IsFolder(path string) bool { return path != "" && os.IsPathSeparator(path[len(path)-1]) }

// Acquire locks the output at path, which is a folder if it ends in a slash. The lock ends with
// Release or with the process.
func Acquire(path string) (*Target, error) {
	t, err := locate(path)
	if err == nil {
		t.state, t.parts = t.in(stateName), t.in(partsName)
		err = t.takeLock()
	}
	if err != nil {
		if cause, ok := errors.AsType[*fs.PathError](err); ok {
			err = cause.Err // its path is the work folder's, which the user never typed
		}
		return nil, fmt.Errorf("cannot write %s: %w", path, err)
	}
	return t, nil
}

func locate(path string) (*Target, error) {
	t := &Target{folder: IsFolder(path)}
	var err error
	if t.path, err = filepath.Abs(path); err != nil {
		return nil, err
	}
	if resolved, err := filepath.EvalSymlinks(t.path); err == nil {
		t.path = resolved // replace what a link points to, not the link
	}
	t.work = filepath.Join(filepath.Dir(t.path), "."+filepath.Base(t.path)+workSuffix)
	switch info, err := os.Stat(t.path); {
	case errors.Is(err, fs.ErrNotExist) && t.folder:
		return t, os.MkdirAll(filepath.Dir(t.path), folderMode)
	case errors.Is(err, fs.ErrNotExist) && !exists(filepath.Dir(t.path)):
		return nil, fmt.Errorf("the folder %s does not exist", filepath.Dir(path))
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return nil, err
	case info.IsDir() && !t.folder:
		return nil, errors.New("it is a folder; end the path with a slash to write part files into it")
	case !info.IsDir() && t.folder:
		return nil, errors.New("it is a file, not a folder")
	case t.folder && !exists(t.work):
		t.work = filepath.Join(t.path, workSuffix) // it may be a mount point, or all that we may write
	}
	return t, nil
}

// takeLock tries again if the holder removed the lock file between our opening and our locking it.
func (t *Target) takeLock() error {
	for range 20 {
		if err := os.Mkdir(t.work, folderMode); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
		t.lock = flock.New(t.in(lockName))
		switch got, err := t.lock.TryLock(); {
		case errors.Is(err, fs.ErrNotExist):
			continue
		case err != nil:
			return err
		case !got:
			return ErrLocked
		}
		held, heldErr := t.lock.Stat()
		if named, err := os.Stat(t.in(lockName)); err == nil && heldErr == nil && os.SameFile(held, named) {
			return nil
		}
		_ = t.lock.Close()
	}
	return ErrLocked
}

func (t *Target) in(names ...string) string { return filepath.Join(t.work, filepath.Join(names...)) }

// Path returns the absolute path of the output.
func (t *Target) Path() string { return t.path }

// Resumable reports whether there is saved state.
func (t *Target) Resumable() bool { return exists(t.state) }

// Release unlocks the output. It removes the work folder, unless that holds saved state.
func (t *Target) Release() {
	done := !t.Resumable() && t.Reset() == nil
	if done {
		_ = os.Remove(t.in(lockName))
	}
	_ = t.lock.Close()
	if done && runtime.GOOS == "windows" {
		// It removes no open file: not ours a moment ago, and not that of a new run now.
		_ = os.Remove(t.in(lockName))
	}
	_ = os.Remove(t.work) // fails, as it should, if anything is left or a new run has begun
}

// Reset discards saved state and unfinished files, the state first.
func (t *Target) Reset() error {
	for _, name := range []string{stateName, stateName + ".new", tablesName, partsName, joinedName, joinedName + ".new"} {
		if err := os.RemoveAll(t.in(name)); err != nil {
			return err
		}
	}
	return nil
}

// Write drains cur into the work folder and closes it. With a job it saves its state as it goes,
// and from is what Load returned. With a nil job it saves nothing, and from is the zero State.
func (t *Target) Write(ctx context.Context, cur *splitsql.Cursor, job *Job, from State, opts Options) (State, error) {
	if from.Columns == nil {
		if err := t.Reset(); err != nil {
			_ = cur.Close()
			return from, err
		}
	}
	return t.drain(ctx, cur, job, from, opts)
}

func (t *Target) drain(ctx context.Context, cur *splitsql.Cursor, job *Job, from State, opts Options) (State, error) {
	s := &spool{opts: opts, prefix: partsPrefix, always: true, grow: opts.Encoding.Appendable()}
	s.single = !t.folder
	s.path = func(name string) string { return filepath.Join(t.parts, name) }
	if job != nil {
		s.save = func(state State) error { return t.store(saved{Job: *job, State: state}) }
	}
	err := os.MkdirAll(t.parts, folderMode)
	if err == nil && job != nil {
		err = syncFolder(filepath.Dir(t.parts))
	}
	if err != nil {
		_ = cur.Close()
		return from, err
	}
	return s.run(ctx, cur, from)
}

// Publish puts a finished export under its name, and discards the state. After a crash it can be
// called again with the state that Load returns. It returns the size of the output.
func (t *Target) Publish(ctx context.Context, job *Job, state State, encoding tabular.Encoding) (int64, error) {
	if job != nil {
		if err := t.store(saved{Job: *job, State: state, Publishing: true}); err != nil {
			return 0, err
		}
	}
	size := state.Bytes()
	if t.folder {
		if err := t.publishFolder(state.Parts, encoding.Extension()); err != nil {
			return 0, err
		}
	} else {
		if err := t.publishFile(ctx, state, encoding); err != nil {
			return 0, err
		}
		info, err := os.Stat(t.path)
		if err != nil {
			return 0, err
		}
		size = info.Size()
	}
	if err := syncFolder(filepath.Dir(t.work)); err != nil {
		return 0, err
	}
	return size, t.Reset()
}

func (t *Target) publishFile(ctx context.Context, state State, encoding tabular.Encoding) error {
	paths := make([]string, len(state.Parts))
	for i, p := range state.Parts {
		paths[i] = filepath.Join(t.parts, p.Name)
	}
	whole := paths[0]
	if len(paths) > 1 {
		whole = t.in(joinedName)
		err := replaceFile(whole, func(w io.Writer) error { return encoding.JoinParquet(w, state.Columns, paths, ctx.Err) })
		if err != nil {
			return err
		}
	} else if !exists(whole) {
		return nil // an earlier run got as far as the rename
	}
	if old, err := os.Stat(t.path); err == nil {
		if err := os.Chmod(whole, old.Mode().Perm()); err != nil {
			return err
		}
	}
	return rename(whole, t.path)
}

// publishFolder renames a new folder into place in one step. In one that exists it replaces the
// parts of an earlier export in the same format, and leaves all other files.
func (t *Target) publishFolder(parts []Part, extension string) error {
	if !exists(t.path) {
		return rename(t.parts, t.path)
	}
	for _, p := range parts {
		if staged := filepath.Join(t.parts, p.Name); exists(staged) {
			if err := rename(staged, filepath.Join(t.path, p.Name)); err != nil {
				return err
			}
		}
	}
	return removeParts(t.path, parts, func(name string) bool {
		return partName.FindStringSubmatch(name)[2] == partsPrefix && strings.HasSuffix(name, extension)
	})
}
