package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"testing"

	"github.com/splitsql/splitsql"
	"github.com/splitsql/splitsql/internal/testdb"
)

// None of these may pass for the end of the rows.
func TestFalseEndings(t *testing.T) {
	db := testdb.New(t, testdb.SQLite)
	db.Numbered(t, "items", 2000)
	wrapped := splitsql.Wrap(db.Pool, splitsql.Options{ChunkRows: 10})
	list := ranges(db, "SELECT id FROM items", 2000, 10)
	after := func(n int64, end splitsql.Enumerator) *splitsql.Cursor {
		return splits(t, db, splitsql.Options{}, splitsql.Checkpoint{}, func(ctx context.Context, i int64) (splitsql.Split, error) {
			if i < n {
				return list(ctx, i)
			}
			return end(ctx, i)
		})
	}

	t.Run("io.EOF as a context's cause", func(t *testing.T) {
		ctx, cancel := context.WithCancelCause(t.Context())
		c, err := wrapped.ParallelQuery(ctx, "SELECT id FROM items")
		must(t, err)
		c.Next()
		if cancel(io.EOF); c.Next() || !errors.Is(c.Err(), context.Canceled) {
			t.Errorf("Err is %v", c.Err())
		}
	})
	t.Run("an enumerator's error that wraps io.EOF", func(t *testing.T) {
		c := after(2, func(context.Context, int64) (splitsql.Split, error) {
			return splitsql.Split{}, fmt.Errorf("lost the list: %w", io.EOF)
		})
		if _, err := testdb.ReadAll(c); err == nil || c.Checkpoint().Done() {
			t.Errorf("Err is %v, and Done is %v", err, c.Checkpoint().Done())
		}
	})
	t.Run("an enumerator's io.EOF when it is cancelled", func(t *testing.T) {
		c := after(1, func(ctx context.Context, _ int64) (splitsql.Split, error) {
			<-ctx.Done()
			return splitsql.Split{}, io.EOF
		})
		ids{}.read(t, c, 10)
		if must(t, c.Close()); c.Ack().Done() {
			t.Error("the checkpoint is done")
		}
	})
	t.Run("Close during Each", func(t *testing.T) {
		c := open(t, db.Pool, splitsql.Options{ChunkRows: 10}, "SELECT id FROM items")
		if c.Each(1, func(_ context.Context, b *splitsql.Batch) error {
			ids{}.read(t, b, -1)
			return c.Close()
		}) == nil {
			t.Error("Each gave no error")
		}
	})
	t.Run("Each on the first of two result sets", func(t *testing.T) {
		c := open(t, testdb.New(t, testdb.MariaDB, "multiStatements=true").Pool, splitsql.Options{}, "SELECT 1; SELECT 2")
		if err := c.Each(1, func(_ context.Context, b *splitsql.Batch) error {
			ids{}.read(t, b, -1)
			return nil
		}); err == nil || c.Checkpoint().Done() {
			t.Errorf("Each gave %v, and Done is %v", err, c.Checkpoint().Done())
		}
	})
}

func TestSplitsLeaveAConnection(t *testing.T) {
	db := testdb.New(t, testdb.SQLite)
	padded(t, db, "items", 3000, 200)
	for size := 2; size <= 4; size++ {
		db.Pool.SetMaxOpenConns(size)
		c, seen := splits(t, db, splitsql.Options{Memory: 32 << 10}, splitsql.Checkpoint{}, ranges(db, "SELECT * FROM items", 3000, 300)), ids{}
		for read := 0; len(seen.read(t, c, 50)) > read; read = len(seen) {
			must(t, db.Pool.PingContext(t.Context()))
		}
		seen.drain(t, c).once(t, 3000)
	}
}

func TestTheConnectionThatPlannedStaysInThePool(t *testing.T) {
	testdb.Each(t, []testdb.Kind{testdb.Postgres}, func(t *testing.T, db *testdb.DB) {
		db.Numbered(t, "items", 5000)
		db.Pool.SetMaxIdleConns(1)
		// A helper that finds the consumer stalled, as on a busy machine, rightly goes back first.
		const scans, mostLost = 20, 4
		lost := 0
		for range scans {
			backend := db.Int(t, "SELECT pg_backend_pid()")
			ids{}.drain(t, open(t, db.Pool, splitsql.Options{ChunkRows: 25}, "SELECT id FROM items")).once(t, 5000)
			if db.Int(t, "SELECT pg_backend_pid()") != backend {
				lost++
			}
		}
		if lost > mostLost {
			t.Errorf("a helper's connection took its place in %d of %d scans", lost, scans)
		}
	})
}
