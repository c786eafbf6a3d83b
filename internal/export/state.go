package export

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/splitsql/splitsql/internal/tabular"
)

// stateVersion is the version of state.json, which docs/cli.md describes. Version 1 is
// the same without a checksum.
const stateVersion = 2

// Job is what must not change between a run and its resumption.
type Job struct {
	// Database, Query and Args are digests, so that the state holds no literal of a query.
	Database string           `json:"database"`
	Query    string           `json:"query"`
	Args     string           `json:"args"`
	Encoding tabular.Encoding `json:"encoding"`
}

// NewJob describes an export. The database is any text that identifies it, and holds no password.
func NewJob(database, query string, args []string, encoding tabular.Encoding) *Job {
	return &Job{Database: digest(database), Query: digest(query), Args: digest(args...), Encoding: encoding}
}

func digest(texts ...string) string {
	var all []byte
	for _, text := range texts {
		all = fmt.Appendf(all, "%d:%s", len(text), text)
	}
	sum := sha256.Sum256(all)
	return hex.EncodeToString(sum[:16])
}

// saved is the content of state.json.
type saved struct {
	Version int `json:"version"`
	Job
	State
	// Several is set for a Set, whose tables have their own states.
	Several bool `json:"several,omitempty"`
	// Publishing is set once parts may have moved to the output.
	Publishing bool `json:"publishing,omitempty"`
	// Checksum is that of all other fields.
	Checksum string `json:"checksum,omitempty"`
}

// checksumOf goes by the fields as they are stored, so it does not depend on how this build would
// encode them again.
func checksumOf(state []byte) (string, error) {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(state, &fields); err != nil {
		return "", err
	}
	delete(fields, "checksum")
	sorted, err := json.Marshal(fields)
	return digest(string(sorted)), err
}

func (t *Target) store(s saved) error {
	s.Version, s.Checksum = stateVersion, ""
	data, err := json.Marshal(s)
	if err == nil {
		s.Checksum, err = checksumOf(data)
	}
	if err != nil {
		return err
	}
	return replaceFile(t.state, func(w io.Writer) error { return json.NewEncoder(w).Encode(s) })
}

// Load returns the saved state of job, or the zero State if there is none, and cuts the work folder
// back to it. If the state is another job's or is damaged, the error is an ErrStateMismatch, and
// nothing is changed.
func (t *Target) Load(job *Job) (State, error) {
	s, err := t.read(job)
	if errors.Is(err, fs.ErrNotExist) {
		return State{}, nil
	} else if err != nil {
		return State{}, err
	}
	return s.State, t.cutBack(s)
}

func (t *Target) read(job *Job) (saved, error) {
	data, err := os.ReadFile(t.state)
	if err != nil {
		return saved{}, err
	}
	s, err := decodeState(data)
	if err == nil {
		err = s.differenceFrom(job)
	}
	if err == nil {
		err = t.checkParts(s)
	}
	if err != nil {
		return saved{}, fmt.Errorf("%w: %w", ErrStateMismatch, err)
	}
	return s, nil
}

func decodeState(data []byte) (saved, error) {
	var s saved
	var head struct {
		Version int `json:"version"`
	}
	if err := json.Unmarshal(data, &head); err == nil && head.Version > stateVersion {
		return s, fmt.Errorf("it has version %d, from a newer splitsql, and this one reads version %d", head.Version, stateVersion)
	}
	if err := json.Unmarshal(data, &s); err != nil {
		return s, fmt.Errorf("it is damaged: %w", err)
	}
	if s.Version > 1 || s.Checksum != "" {
		if sum, err := checksumOf(data); err != nil || sum != s.Checksum {
			return s, errors.New("it is damaged: its checksum does not match")
		}
	}
	sound := s.Version > 0 && (s.Several || s.Columns != nil && (len(s.Parts) > 0 || !s.Publishing))
	for _, p := range s.Parts {
		sound = sound && plainName(p.Name) && p.Bytes >= 0
	}
	if !sound {
		return s, errors.New("it is damaged")
	}
	return s, nil
}

func (j Job) differenceFrom(now *Job) error {
	switch {
	case j.Database != now.Database: // first, since the query for a table differs with the kind of database
		return errors.New("it is that of another database")
	case j.Query != now.Query:
		return errors.New("it is that of another query, or of other tables")
	case j.Args != now.Args:
		return errors.New("it is that of the same query with different arguments")
	case !slices.Equal(j.Encoding.Types, now.Encoding.Types):
		return errors.New("it has another --type")
	case j.Encoding.Format != now.Encoding.Format || j.Encoding.Compression != now.Encoding.Compression ||
		j.Encoding.Spreadsheet != now.Encoding.Spreadsheet:
		return errors.New("it has another --format, --compress or --spreadsheet")
	}
	return nil
}

func (t *Target) checkParts(s saved) error {
	for _, p := range s.Parts {
		info, err := os.Stat(filepath.Join(t.parts, p.Name))
		if err != nil && s.Publishing && t.folder {
			info, err = os.Stat(filepath.Join(t.path, p.Name))
		} else if err != nil && s.Publishing {
			info, err = os.Stat(t.path)
		}
		if err != nil || info.Size() < p.Bytes {
			return fmt.Errorf("its file %s is missing or cut short", filepath.Join(t.parts, p.Name))
		}
	}
	return nil
}

// cutBack removes what was written after the state was saved.
func (t *Target) cutBack(s saved) error {
	if s.Publishing || !exists(t.parts) {
		return nil
	}
	if n := len(s.Parts); n > 0 {
		last, err := openAt(filepath.Join(t.parts, s.Parts[n-1].Name), s.Parts[n-1].Bytes)
		if err == nil {
			err = last.finish()
		}
		if err != nil {
			return err
		}
	}
	return removeParts(t.parts, s.Parts, func(string) bool { return true })
}
