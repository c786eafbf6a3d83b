package splitsql

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"sync/atomic"

	"github.com/splitsql/splitsql/internal/detect"
)

// DB is a *sql.DB that can also read in parallel. It is safe for concurrent use.
type DB struct {
	*sql.DB
	opts Options
	// invalid is what is wrong with the arguments of Wrap.
	invalid  error
	detected atomic.Pointer[detect.Driver]
}

// Wrap adds parallel reads to a pool. It does no I/O, so wrapping again is the way to vary the
// options. Bad options fail the first call.
func Wrap(db *sql.DB, opts Options) *DB {
	wrapped := &DB{DB: db}
	wrapped.opts, wrapped.invalid = opts.withDefaults()
	if db == nil {
		wrapped.invalid = misuse("Wrap was given a nil *sql.DB")
	}
	return wrapped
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
	r, err := db.newRequest(ctx, query, args)
	if err != nil {
		return nil, err
	}
	if err := r.resume(from); err != nil {
		return nil, err
	}
	return r.open(ctx)
}

// Explain returns the plan that ParallelQuery would follow now. It does not run the query.
func (db *DB) Explain(ctx context.Context, query string, args ...any) (Plan, error) {
	r, err := db.newRequest(ctx, query, args)
	if err != nil {
		return Plan{}, err
	}
	r.explain = true
	p, err := r.makePlan(ctx)
	if err != nil {
		return Plan{}, err
	}
	p.sessions.closeAll()
	return p.plan, nil
}

// check returns what is wrong with the way that db was made.
func (db *DB) check() error {
	if db.invalid == nil && db.opts.Workers == 0 {
		return misuse("a DB must come from Wrap")
	}
	return db.invalid
}

// driver finds out once what lies under the pool.
func (db *DB) driver(ctx context.Context) (detect.Driver, error) {
	if err := cmp.Or(db.check(), ctx.Err()); err != nil {
		return detect.Driver{}, err
	}
	if found := db.detected.Load(); found != nil {
		return *found, nil
	}
	found, err := detect.Pool(ctx, db.DB, db.opts.Dialect)
	if err != nil {
		return found, fmt.Errorf("splitsql: connecting: %w", err)
	}
	db.detected.Store(&found)
	return found, nil
}
