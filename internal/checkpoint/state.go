// Package checkpoint describes work that remains: its spans, what each guarantee does with them on
// a resume, and their stored form. A State comes in and bytes go out, or the reverse. It knows
// nothing of connections or SQL.
package checkpoint

import (
	"strconv"

	"github.com/splitsql/splitsql/internal/fault"
	"github.com/splitsql/splitsql/internal/fingerprint"
)

// Strategy is a way to read a query. Its numbers are stored, and are those of the root's.
type Strategy int

// The root documents these.
const (
	Single Strategy = iota
	ByKey
	ByPage
	BySplits
)

func (s Strategy) String() string {
	return ConstantName("Strategy", int(s), "Single", "ByKey", "ByPage", "BySplits")
}

// ConstantName returns the name at a place in names, or else spells the value as kind(7).
func ConstantName(kind string, value int, names ...string) string {
	if value < 0 || value >= len(names) {
		return kind + "(" + strconv.Itoa(value) + ")"
	}
	return names[value]
}

// State is the content of a checkpoint. A nil one is the start.
type State struct {
	Identity
	Strategy  Strategy  `json:"strategy"`
	Guarantee Guarantee `json:"guarantee"`
	Spans     []Span    `json:"spans,omitempty"`
	// Next numbers the next chunk or split.
	Next int64 `json:"next,omitempty"`
	// Growing is true if spans may yet be added: by an enumerator, or by a window that is awaited.
	Growing bool `json:"growing,omitempty"`
	// Latest is the fingerprint of the split before Next.
	Latest fingerprint.Hash `json:"latest,omitempty"`

	Key    *Key    `json:"key,omitempty"`
	Pages  *Pages  `json:"pages,omitempty"`
	Follow *Follow `json:"follow,omitempty"`

	Since2
}

// Since2 is the part of a State that version 1 of the format lacks.
type Since2 struct {
	// Arms takes the place of Key for a UNION ALL. It has nil for an arm that is read as one chunk.
	Arms []*Key `json:"arms,omitempty"`
	// Most is how many more rows a LIMIT allows, or 0 if there is none.
	Most int64 `json:"most,omitempty"`
	// Clock is what each use of the clock in the statement gave when the scan began.
	Clock []string `json:"clock,omitempty"`
	// Basis is nil unless the query is split by key or by page.
	Basis *Basis `json:"basis,omitempty"`
}

// KeyOf returns the key that gives the bounds of a span their meaning, or nil.
func (s *State) KeyOf(span Span) *Key {
	if span.Arm < len(s.Arms) {
		return s.Arms[span.Arm]
	}
	return s.Key
}

// Identity fingerprints a query and its arguments.
type Identity struct {
	Query fingerprint.Hash `json:"query,omitempty"`
	Args  fingerprint.Hash `json:"args,omitempty"`
}

// Key is the key that gives the bounds of ByKey their meaning.
type Key struct {
	// Source is the place of the key's table in FROM.
	Source  int      `json:"source,omitempty"`
	Columns []Column `json:"columns"`
	Unique  bool     `json:"unique,omitempty"`
	// Numbered is true if the last column is SQLite's rowid, which only a bound with a NULL includes.
	Numbered bool `json:"numbered,omitempty"`
	// AllTies is true if the rows of a begun chunk were sorted also by values that have no order of their own.
	AllTies bool `json:"allTies,omitempty"`
	// Traced is true if the columns of views, CTEs and derived tables were followed down to their tables.
	Traced bool `json:"traced,omitempty"`
}

// Column is a column of a key, or a watermark.
type Column struct {
	Name string `json:"name"`
	Form string `json:"form"`
	Desc bool   `json:"desc,omitempty"`
	// Collate and OtherNulls are set if the key follows an index that sorts unlike the column does.
	Collate    string `json:"collate,omitempty"`
	OtherNulls bool   `json:"otherNulls,omitempty"`
}

// Follow has each mark of a watermark as a tuple of one key value, or of none.
type Follow struct {
	Stamp Column `json:"column"`
	// Started is true once the first window is over.
	Started bool `json:"started,omitempty"`
	// Everything up to Low has been delivered, and Shown is that as callers see it.
	Low   Tuple `json:"low,omitempty"`
	Shown Tuple `json:"shown,omitempty"`
	// High and HighShown end the window that the spans belong to.
	High      Tuple `json:"high,omitempty"`
	HighShown Tuple `json:"highShown,omitempty"`
}

// Advanced returns the marks once the window is over.
func (f Follow) Advanced() Follow {
	if f.High != nil {
		f.Low, f.Shown = f.High, f.HighShown
	}
	f.Started, f.High, f.HighShown = true, nil, nil
	return f
}

// Done reports whether nothing remains.
func (s *State) Done() bool { return s != nil && len(s.Spans) == 0 && !s.Growing }

// Offsets returns the rows handled of each span that was begun, by its name or number.
func (s *State) Offsets() map[string]int64 {
	offsets := map[string]int64{}
	if s == nil {
		return offsets
	}
	for _, span := range s.Spans {
		if span.Begun && s.Strategy == BySplits {
			offsets[string(span.Name)] += span.Rows
		} else if span.Begun {
			offsets[strconv.FormatInt(span.ID, 10)] += span.Rows
		}
	}
	return offsets
}

// Watermark returns the value up to which everything has been delivered, or nil.
func (s *State) Watermark() any {
	if s == nil || s.Follow == nil || len(s.Follow.Shown) == 0 {
		return nil
	}
	return s.Follow.Shown[0]
}

// BelongsTo checks that s is the checkpoint of a query, which is followed or is not.
func (s *State) BelongsTo(id Identity, followed bool) error {
	switch {
	case s.Strategy == BySplits:
		return fault.Mismatch("the query differs: the checkpoint is of QuerySplits")
	case (s.Follow != nil) != followed:
		return fault.Mismatch("the query differs: a checkpoint of Follow goes to Follow, and no other does")
	case s.Query != id.Query:
		return fault.Mismatch("the query differs")
	case s.Args != id.Args && followed:
		return fault.Mismatch("the arguments or Watermark.After differ")
	case s.Args != id.Args:
		return fault.Mismatch("the arguments differ")
	}
	return nil
}
