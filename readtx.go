package splitsql

import (
	"context"

	"github.com/splitsql/splitsql/internal/scan"
)

// ReadTx is one moment of the database, for several queries. It is safe for concurrent use.
type ReadTx struct {
	tx *scan.ReadTx
}

// BeginRead fixes one moment of the named tables for several queries, as SnapshotRequired does for
// one. A name is spelt as in SQL: t, schema.t or "T". An error names a table that cannot be read,
// and is ErrNoSnapshot for one that has no snapshots.
//
// The transaction holds up to Options.Workers connections, and keeps the tables from being altered,
// until it is closed or ctx ends.
func (db *DB) BeginRead(ctx context.Context, tables ...string) (*ReadTx, error) {
	tx, err := db.reader.BeginRead(ctx, db.DB, tables)
	if err != nil {
		return nil, err
	}
	return &ReadTx{tx}, nil
}

// ParallelQuery is that of the DB, at the transaction's moment, whatever Options.Snapshot says. A
// table that BeginRead did not name is of that moment too, or the error is ErrNoSnapshot. A statement
// that may write or lock is refused.
//
// Cursors of one ReadTx may be open side by side, and share Options.Workers connections. If more are
// open than that, one that is not split and is not being read keeps the rest of its rows in memory,
// to free its connection.
func (tx *ReadTx) ParallelQuery(ctx context.Context, query string, args ...any) (*Cursor, error) {
	return present(tx.tx.Open(ctx, query, args))
}

// Close ends the transaction, and with an error any cursor of it that is still open. It may be called again.
func (tx *ReadTx) Close() error {
	tx.tx.Close()
	return nil
}
