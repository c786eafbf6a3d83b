package splitsql

import (
	"context"
	"database/sql"

	"github.com/splitsql/splitsql/internal/scan"
)

// DB is a *sql.DB that can also read in parallel. It is safe for concurrent use.
type DB struct {
	*sql.DB
	reader *scan.Reader
}

// Wrap adds parallel reads to a pool. It does no I/O, so wrapping again is the way to vary the
// options. Bad options fail the first call.
func Wrap(db *sql.DB, opts Options) *DB {
	return &DB{DB: db, reader: scan.NewReader(opts.internal())}
}

// ParallelQuery gives what QueryContext gives: the same columns and rows, in an order that
// satisfies the query's ORDER BY. It reads a large result in chunks on several connections. What
// is small, or cannot be split safely, runs as one plain query, and the cursor's Plan says why.
//
// The cursor must be closed, or read to its end.
func (db *DB) ParallelQuery(ctx context.Context, query string, args ...any) (*Cursor, error) {
	return db.Resume(ctx, Checkpoint{}, query, args...)
}

// Resume is ParallelQuery for the work that remains in a checkpoint of the same query and
// arguments. It keeps the checkpoint's strategy and key; Workers, Memory and ChunkRows may differ.
// From the zero Checkpoint it starts at the beginning.
func (db *DB) Resume(ctx context.Context, from Checkpoint, query string, args ...any) (*Cursor, error) {
	call, err := db.reader.NewCall(ctx, db.DB, query, args)
	if err != nil {
		return nil, err
	}
	if err := call.Resume(from.state); err != nil {
		return nil, err
	}
	return present(call.Open(ctx))
}

// Explain returns the plan that ParallelQuery would follow now. It does not run the query.
func (db *DB) Explain(ctx context.Context, query string, args ...any) (Plan, error) {
	call, err := db.reader.NewCall(ctx, db.DB, query, args)
	if err != nil {
		return Plan{}, err
	}
	summary, err := call.Explain(ctx)
	return planOf(summary), err
}
