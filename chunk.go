package splitsql

import (
	"context"

	"github.com/splitsql/splitsql/internal/chunker"
	"github.com/splitsql/splitsql/internal/fault"
	"github.com/splitsql/splitsql/internal/scan"
)

// Split is a statement of the caller's that reads one part of a result.
type Split struct {
	// ID names the split in errors and in Checkpoint.Offsets.
	ID    string
	Query string
	Args  []any
}

// Enumerator returns split number n, counted from 0, or io.EOF itself after the last. It may block
// until that split exists, and must return when ctx ends. It must give the same split for the same n; a
// resume checks that. It is called by one goroutine at a time, a few splits ahead of the consumer.
type Enumerator func(ctx context.Context, n int64) (Split, error)

// QuerySplits runs the statements that next gives, on any driver, Options.Workers at a time, and
// delivers their rows in no order. They must all have the same columns. It resumes from a
// checkpoint of its own, or starts from the zero one.
//
// A worker keeps its connection until its statement is read. The splits share a snapshot only
// under SnapshotRequired, as one would hide from a later split what was written for it.
func (db *DB) QuerySplits(ctx context.Context, from Checkpoint, next Enumerator) (*Cursor, error) {
	call, err := db.reader.NewCall(ctx, db.DB, "", nil)
	if err != nil {
		return nil, err
	} else if next == nil {
		return nil, fault.Misuse("QuerySplits was given a nil Enumerator")
	}
	return present(call.OpenSplits(ctx, from.state, func(ctx context.Context, n int64) (chunker.Split, error) {
		split, err := next(ctx, n)
		return chunker.Split(split), err
	}))
}

// Partition cuts a query by key into at most n checkpoints of like size, which together cover it
// once. Each can be given to Resume in another process. A query that cannot be split by key gives
// one. The parts share no snapshot.
//
// To find even bounds it passes over the key's index twice.
func (db *DB) Partition(ctx context.Context, n int, query string, args ...any) ([]Checkpoint, error) {
	call, err := db.reader.NewCall(ctx, db.DB, query, args)
	if err != nil {
		return nil, err
	}
	states, _, err := call.Partition(ctx, n, scan.Page{})
	var parts []Checkpoint
	for _, state := range states {
		parts = append(parts, Checkpoint{state})
	}
	return parts, err
}
