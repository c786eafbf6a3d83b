package source

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"os"
	"time"

	"github.com/splitsql/splitsql/internal/tabular"
)

// connectTimeout applies where the URL sets none.
const connectTimeout = 15 * time.Second

// DB is an open pool.
type DB struct {
	*sql.DB
	URL *URL
	// Warnings say where the sessions fall short of what Open promises.
	Warnings []string
	// unguarded is true if a PostgreSQL pooler kept the sessions from being read-only.
	unguarded bool
}

// Open connects to a database in order to read it. Its sessions are read-only where the database
// has such a thing, and give values in the exact forms that package tabular expects. A SQLite file
// must exist.
func Open(ctx context.Context, rawURL string) (*DB, error) { return open(ctx, rawURL, true) }

// OpenWritable connects to a database that the command keeps its own tables in, with the driver's
// ordinary behaviour. A SQLite file is created if it is missing.
func OpenWritable(ctx context.Context, rawURL string) (*DB, error) { return open(ctx, rawURL, false) }

func open(ctx context.Context, rawURL string, readOnly bool) (*DB, error) {
	u, err := Parse(rawURL)
	if err != nil {
		return nil, err
	}
	db := &DB{URL: u}
	if err := u.kind.open(ctx, db, readOnly); err != nil {
		return nil, u.failure(err)
	}
	// Workers give their connections back between chunks, and must find them again.
	db.SetMaxIdleConns(1024)
	return db, nil
}

// Values says how the pool's driver gives values.
func (db *DB) Values() tabular.Driver { return db.URL.kind.values }

// Guess returns, by their places, better types for the columns that the database has no type for.
// That may take a pass over the rows of query, so it is done only for a format that needs types,
// and only for columns that the encoding has none for.
func (db *DB) Guess(ctx context.Context, query string, args []any, e tabular.Encoding) (map[int]tabular.Type, error) {
	if db.URL.kind.guess == nil || !e.Typed() {
		return nil, nil
	}
	return db.URL.kind.guess(ctx, db, query, args, e.Types)
}

// SnapshotWorkers returns how many of that many workers can share a snapshot.
func (db *DB) SnapshotWorkers(workers int) int { return cmp.Or(db.URL.kind.snapshotWorkers, workers) }

// verified returns pool if it can run query, and closes it otherwise.
func verified(ctx context.Context, pool *sql.DB, query string, dest any) (*sql.DB, error) {
	if err := pool.QueryRowContext(ctx, query).Scan(dest); err != nil {
		_ = pool.Close()
		return nil, err
	}
	return pool, nil
}

func badOptions(err error) error { return fmt.Errorf("bad option in the URL: %w", err) }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
