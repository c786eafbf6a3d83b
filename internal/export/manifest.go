package export

import (
	"encoding/json"
	"fmt"
	"io"
	"os"

	"github.com/splitsql/splitsql/internal/tabular"
)

const (
	manifestName = "manifest.json"
	// manifestVersion is the version of the format, which docs/cli.md describes.
	manifestVersion = 1
)

// Manifest describes a complete export of several tables.
type Manifest struct {
	Version int `json:"version"`
	// Snapshot is true if all tables are of one moment.
	Snapshot bool            `json:"snapshot"`
	Tables   []ManifestTable `json:"tables"`
}

// ManifestTable is one table of a manifest.
type ManifestTable struct {
	Name    string           `json:"name"`
	Rows    int64            `json:"rows"`
	Columns []tabular.Column `json:"columns"`
	// Files are named from the output's folder, with a slash, as in orders/part-00001.csv.
	Files []Part `json:"files"`
}

// Totals returns the rows and the bytes of all files.
func (m Manifest) Totals() (rows, bytes int64) {
	for _, t := range m.Tables {
		rows, bytes = rows+t.Rows, bytes+State{Parts: t.Files}.Bytes()
	}
	return rows, bytes
}

func readManifest(path string) (m Manifest, err error) {
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &m)
	}
	if err == nil && m.Version != manifestVersion {
		err = fmt.Errorf("%s has version %d, and this splitsql reads version %d", path, m.Version, manifestVersion)
	}
	return m, err
}

func (m Manifest) write(path string) error {
	return replaceFile(path, func(w io.Writer) error {
		e := json.NewEncoder(w)
		e.SetIndent("", "  ")
		e.SetEscapeHTML(false)
		return e.Encode(m)
	})
}
