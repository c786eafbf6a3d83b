// Package export drains a cursor into files, so that each row lands once however the process ends.
//
// [WriteParts] and [Reveal] are for callers that store the state themselves. [Target] is the
// whole of `splitsql export`: a locked output that keeps its state beside it and appears when it
// is complete.
package export

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"sync/atomic"

	"golang.org/x/time/rate"

	"github.com/splitsql/splitsql"
	"github.com/splitsql/splitsql/internal/tabular"
)

// ErrStateMismatch means that saved state cannot be continued by this run.
var ErrStateMismatch = errors.New("the saved state does not fit this run")

// Options says how rows are written.
type Options struct {
	// Driver is that of the pool that the cursor reads.
	Driver   tabular.Driver
	Encoding tabular.Encoding
	// Guesses replace the types that Driver can only guess, by the column's place.
	Guesses map[int]tabular.Type
	// Doubt, if set, is called when the columns of a new output are known.
	Doubt func(tabular.Doubts)
	// Rate is the most rows a second; 0 is no limit.
	Rate int
	// Pace, if set, keeps to Rate for all the runs that share it. See NewPace.
	Pace *rate.Limiter
	// Encoders, if not 0, is the most goroutines that encode.
	Encoders int
	// PartSize is the size in bytes past which the next checkpoint ends a part; 0 is 256 MiB.
	PartSize int64
	// Stats, if set, is kept up to date.
	Stats *Stats
}

// Stats counts what a run has written. Its fields may be read from any goroutine.
type Stats struct {
	// Rows counts rows as they are encoded, a little ahead of the files.
	Rows atomic.Int64
	// Formulas counts the CSV cells that a spreadsheet would run, and that were left as they are.
	Formulas atomic.Int64
}

func (o Options) withDefaults() Options {
	if o.Stats == nil {
		o.Stats = new(Stats)
	}
	if o.Pace == nil {
		o.Pace = NewPace(o.Rate)
	}
	if o.PartSize == 0 {
		o.PartSize = 256 << 20
	}
	return o
}

// encoders returns how many goroutines encode. The limit bounds memory on a large machine.
func (o Options) encoders() int {
	most := 8
	if o.Encoding.Format == tabular.Parquet {
		most = 4
	}
	return min(runtime.GOMAXPROCS(0), most, cmp.Or(o.Encoders, most))
}

// NewPace returns a limiter of so many rows a second, where 0 is no limit.
func NewPace(rows int) *rate.Limiter {
	if rows == 0 {
		return rate.NewLimiter(rate.Inf, 0)
	}
	return rate.NewLimiter(rate.Limit(rows), max(rows/50, 1))
}

// Part is a file whose first Bytes bytes are on disk for good.
type Part struct {
	Name  string `json:"name"` // without a folder
	Rows  int64  `json:"rows"`
	Bytes int64  `json:"bytes"`
}

// State is a point to resume from: Parts hold exactly the rows that Checkpoint has handled. The zero
// State is the start. It encodes as JSON, and whoever stores it gives it a version.
type State struct {
	Checkpoint splitsql.Checkpoint `json:"checkpoint"`
	Columns    []tabular.Column    `json:"columns,omitempty"`
	Parts      []Part              `json:"parts,omitempty"`
	// Formulas is Stats.Formulas, over all the runs that wrote Parts.
	Formulas int64 `json:"formulas,omitempty"`
}

// Rows returns the number of rows in the parts.
func (s State) Rows() (n int64) {
	for _, p := range s.Parts {
		n += p.Rows
	}
	return n
}

// Bytes returns the size of the parts.
func (s State) Bytes() (n int64) {
	for _, p := range s.Parts {
		n += p.Bytes
	}
	return n
}

// Describe returns the columns that the rows of cur are written as.
func (o Options) Describe(cur *splitsql.Cursor) ([]tabular.Column, error) {
	types, err := cur.ColumnTypes()
	if err != nil {
		return nil, err
	}
	columns := o.Driver.Describe(types)
	for i := range columns {
		if guess, ok := o.Guesses[i]; ok && columns[i].Guessed {
			columns[i].Type = guess
		}
	}
	return columns, o.Encoding.Retype(columns)
}

// columnsOf describes the cursor's columns, and checks them against those of earlier parts.
func columnsOf(cur *splitsql.Cursor, opts Options, saved []tabular.Column) ([]tabular.Column, error) {
	columns, err := opts.Describe(cur)
	if err != nil {
		return nil, err
	}
	if saved == nil {
		if opts.Doubt != nil {
			opts.Doubt(opts.Encoding.Doubts(columns))
		}
		return columns, nil
	}
	if len(saved) != len(columns) {
		return nil, fmt.Errorf("%w: the query had %d columns, and now has %d", ErrStateMismatch, len(saved), len(columns))
	}
	for i, c := range columns {
		// A guess depends on the rows that are left, so the saved one stands. So does a time that
		// version 1 wrote in nanoseconds.
		if c.Name != saved[i].Name || c != saved[i] && c.Unspelt() != saved[i] && !c.Guessed {
			return nil, fmt.Errorf("%w: the name or type of column %q has changed", ErrStateMismatch, saved[i].Name)
		}
	}
	return saved, nil
}
