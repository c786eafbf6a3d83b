package splitsql

import (
	"context"
	"time"

	"github.com/splitsql/splitsql/internal/follow"
)

// Watermark says how Follow tells new rows from old.
type Watermark struct {
	// Column grows as rows are written: an id or a time, named as "c" or "t.c". It should be indexed.
	Column string
	// After is the value to start above, or nil for the beginning. A checkpoint is tied to it.
	// A number or a time may be given as text, and a time without a zone is in UTC.
	After any
	// Lag is how long a row may take to show after its Column was stamped, and must be above zero.
	// On a PostgreSQL primary it need only cover the time from the stamp to the start of its
	// transaction. Elsewhere it must cover the time to the commit.
	Lag time.Duration
	// Poll is the pause between windows, with which the cursor never ends. 0 reads one window.
	Poll time.Duration
}

// Follow reads the rows of a query that are new since a checkpoint of its own, or all from the
// zero one. It works in windows: it reads the highest value of the column, waits until no row can
// still arrive below that, and scans the rows up to it in parallel. It holds no transaction between
// windows.
//
// Deletes are not seen. Rows with NULL in the column come in the first window only, and not with
// After. A query that cannot be split by key gives ErrUnsplittable.
func (db *DB) Follow(ctx context.Context, from Checkpoint, mark Watermark, query string, args ...any) (*Cursor, error) {
	call, err := db.reader.NewCall(ctx, db.DB, query, args)
	if err != nil {
		return nil, err
	}
	return present(follow.Open(ctx, call, from.state, follow.Watermark(mark)))
}
