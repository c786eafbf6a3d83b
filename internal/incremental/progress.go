package incremental

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/splitsql/splitsql"
	"github.com/splitsql/splitsql/internal/export"
	"github.com/splitsql/splitsql/internal/tabular"
)

const progressVersion = 1

// progress is the value of the input "checkpoint", which docs/incremental.md describes.
type progress struct {
	Version int `json:"version"`

	// Checkpoint is good only for the Column and the After that it began with.
	Checkpoint splitsql.Checkpoint `json:"checkpoint"`
	Column     string              `json:"column,omitempty"`
	After      string              `json:"after,omitempty"`

	// The last run wrote to Dir under Prefix, and its Parts count towards Checkpoint.
	Dir    string        `json:"dir"`
	Prefix string        `json:"prefix"`
	Parts  []export.Part `json:"parts,omitempty"`

	// Columns are those of the last part that any run wrote, if that is known.
	Columns []tabular.Column `json:"columns,omitempty"`
}

func decodeProgress(stored any) (progress, error) {
	text, ok := stored.(string)
	if !ok {
		return progress{}, nil
	}
	var head struct {
		Version int `json:"version"`
	}
	if err := json.Unmarshal([]byte(text), &head); err == nil && head.Version > progressVersion {
		return progress{}, fmt.Errorf("%w: the job's checkpoint has version %d, from a newer splitsql, and this one reads version %d",
			export.ErrStateMismatch, head.Version, progressVersion)
	}
	var p progress
	if err := json.Unmarshal([]byte(text), &p); err != nil {
		return progress{}, fmt.Errorf("%w: the job's checkpoint is damaged: %w", export.ErrStateMismatch, err)
	}
	return p, nil
}

func (p progress) encode() (string, error) {
	p.Version = progressVersion
	text, err := json.Marshal(p)
	return string(text), err
}

// tidy finishes with the files of the run that saved p, however it ended: it shows the parts that
// were saved, and removes those that were not. A file that has been shown is its reader's.
func (p progress) tidy() error {
	if p.Prefix == "" {
		return nil
	}
	entries, err := os.ReadDir(p.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	if err := export.Reveal(p.Dir, p.Parts); err != nil {
		return err
	}
	for _, entry := range entries {
		if name := entry.Name(); strings.HasPrefix(name, "."+p.Prefix+"-") && strings.HasSuffix(name, ".tmp") {
			if err := os.Remove(filepath.Join(p.Dir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	return nil
}
