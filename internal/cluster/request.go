// Package cluster is `splitsql export --temporal`: a handler for package temporal that writes part
// files and a manifest to a folder that the workers share.
//
// Every attempt writes files of its own into a hidden staging folder, and nothing there is changed
// or removed before the end. Then the files that Temporal accepted get their final names, the
// manifest is written, and the staging folder goes. No step but the first creates that folder, so a
// worker that wakes later has nowhere to write.
package cluster

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"github.com/splitsql/splitsql/internal/source"
	"github.com/splitsql/splitsql/internal/tabular"
)

// HandlerName is the name that workers register [NewHandler] under. It carries the version of
// Request and of the saved state.
const HandlerName = "splitsql.export.v1"

// The types of the failures that a client acts on.
const (
	// FailureComplete says that the folder already holds this very export.
	FailureComplete = "splitsql.ExportComplete"
	// FailureOccupied says that it holds another.
	FailureOccupied = "splitsql.FolderOccupied"
	// FailureNotARead says that the statement is not one read.
	FailureNotARead = "splitsql.NotARead"
)

// Request is the Params of an export's scan. The workers turn it into SQL, since only they need know
// the database.
type Request struct {
	Content
	// Out is the absolute path of the folder on the workers.
	Out string `json:"out"`
	// Database, if set, is the DatabaseName that the workers must have.
	Database string `json:"database,omitempty"`
	// PartRate is the most rows a second of each part, or 0.
	PartRate int `json:"partRate,omitempty"`
}

// Content is what decides the rows and their form.
type Content struct {
	Table string `json:"table,omitempty"`
	// Query and Args are bytes because JSON would alter invalid UTF-8.
	Query    []byte           `json:"query,omitempty"`
	Args     [][]byte         `json:"args,omitempty"`
	Encoding tabular.Encoding `json:"encoding"`
}

// Digest tells one export from another without showing its query.
func (c Content) Digest() string {
	data, _ := json.Marshal(c) // text and bytes always encode
	return shortHash(data)
}

// WorkflowID is the same for all exports to a folder, so that Temporal runs one at a time.
func (r Request) WorkflowID() string {
	return fmt.Sprintf("splitsql-export-%.40s-%s", filepath.Base(r.Out), shortHash([]byte(r.Out))[:12])
}

func shortHash(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:16])
}

// DatabaseName is the part of a URL that is the same from every machine, whatever the route to the
// server. It is empty if the URL has no path.
func DatabaseName(u *source.URL) string {
	if u.File != "" {
		return filepath.Base(u.File)
	}
	address, _, _ := strings.Cut(u.Identity(), " ")
	_, name, _ := strings.Cut(address, "/")
	if name == "" {
		return ""
	}
	return path.Base(name)
}
