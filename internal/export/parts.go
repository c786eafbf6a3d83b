package export

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/splitsql/splitsql"
)

// partName matches a part, hidden or not. The groups are its visible name and its prefix.
var partName = regexp.MustCompile(`^\.?((.+)-\d{5,}\.(?:csv|tsv|jsonl|parquet)(?:\.gz|\.zst)?)(?:\.tmp)?$`)

// Parts is a set of part files that [WriteParts] adds to.
type Parts struct {
	// Dir is the folder, which must exist.
	Dir string
	// Prefix starts each name, as in Prefix-00001.csv. The numbers go on from those of From. Writers
	// that may run at once, such as a worker and the zombie that it replaces, need different prefixes.
	Prefix string
	// From is the state whose checkpoint the cursor was opened with, or the zero State.
	From State
	// Save stores a state. It runs on one goroutine at a time, once the parts that the state names
	// are on disk for good, and its error ends the run. Calls come a second apart at first and later
	// up to 30 s apart, only while rows arrive, and whenever the checkpoint is Done. The last state
	// may come twice.
	Save func(State) error
	// Hidden leaves each part under its hidden name until Reveal. Otherwise it gets its own name as
	// soon as Save has returned. A writer that may have been replaced without knowing must set it.
	Hidden bool
	// Always writes a file with no rows if there would otherwise be none, so that the columns are known.
	Always bool
}

// WriteParts drains cur into part files, closes it, and returns the last state that was saved.
//
// A part is written under a hidden name, and is complete and never touched again by the time a state
// names it. So if each saved state replaces the last, and a new run starts from the stored one under
// splitsql.ExactlyOnce, the parts of the final state hold each row once. Whatever else a crash or an
// error leaves in the folder is hidden, and is the caller's to remove.
func WriteParts(ctx context.Context, cur *splitsql.Cursor, parts Parts, opts Options) (State, error) {
	if !plainName(parts.Prefix) {
		_ = cur.Close()
		return parts.From, fmt.Errorf("%q cannot start the name of a part file", parts.Prefix)
	}
	last, revealed := parts.From, len(parts.From.Parts)
	s := &spool{opts: opts, prefix: parts.Prefix, always: parts.Always}
	s.path = func(name string) string { return hiddenPath(parts.Dir, name) }
	s.save = func(state State) error {
		if parts.Save != nil {
			if err := parts.Save(state); err != nil {
				return err
			}
		}
		last = state
		if parts.Hidden || revealed == len(state.Parts) {
			return nil
		}
		fresh := state.Parts[revealed:]
		revealed = len(state.Parts)
		return Reveal(parts.Dir, fresh)
	}
	_, err := s.run(ctx, cur, parts.From)
	return last, err
}

// Reveal gives parts their own names, if they are still hidden. A part that is under neither name is
// no error: once revealed, it is its reader's to move away.
func Reveal(dir string, parts []Part) error {
	for _, p := range parts {
		if !plainName(p.Name) {
			return fmt.Errorf("%w: %q is not the name of a part file", ErrStateMismatch, p.Name)
		}
		if err := rename(hiddenPath(dir, p.Name), filepath.Join(dir, p.Name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return syncFolder(dir)
}

// removeParts removes the part files whose visible name is chosen and not in keep.
func removeParts(dir string, keep []Part, chosen func(name string) bool) error {
	kept := map[string]bool{}
	for _, p := range keep {
		kept[p.Name] = true
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		m := partName.FindStringSubmatch(entry.Name())
		if m == nil || entry.IsDir() || kept[m[1]] || !chosen(m[1]) {
			continue
		}
		if err := os.Remove(filepath.Join(dir, entry.Name())); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return syncFolder(dir)
}

// hiddenPath is a name that neither *.csv nor the readers of Parquet folders pick up.
func hiddenPath(dir, name string) string { return filepath.Join(dir, "."+name+".tmp") }

func plainName(name string) bool {
	return name != "" && name[0] != '.' && !strings.ContainsAny(name, `/\`+"\x00")
}
