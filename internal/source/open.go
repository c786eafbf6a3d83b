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
