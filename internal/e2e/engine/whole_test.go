package engine

import (
	"context"
	"errors"
	"reflect"
	"testing"

	"github.com/splitsql/splitsql"
	"github.com/splitsql/splitsql/internal/testdb"
)

// A large query that is not split is read in batches, and a resume of it is not.
func TestLargeQueryThatIsNotSplit(t *testing.T) {
	long(t)
	const n, query = 12_000, "SELECT id, grp, pad FROM items WHERE id > 0 ORDER BY grp DESC, id DESC"
	testdb.Each(t, testdb.Servers, func(t *testing.T, db *testdb.DB) {
		padded(t, db, "items", n, 1000)
		t.Run("rows", func(t *testing.T) {
			c := open(t, db.Pool, splitsql.Options{Memory: 1 << 20}, query)
			wantStrategy(t, c, splitsql.Single)
			plain, err := db.Pool.QueryContext(t.Context(), query)
			must(t, err)
			defer plain.Close()
			wantTypes, err := plain.ColumnTypes()
			must(t, err)
			if types, err := c.ColumnTypes(); err != nil || !reflect.DeepEqual(types, wantTypes) {
				t.Errorf("ColumnTypes differ: %v", err)
			}
			for plain.Next() {
				var got, want [3]any
				must(t, plain.Scan(&want[0], &want[1], &want[2]))
				if !c.Next() || c.Scan(&got[0], &got[1], &got[2]) != nil || !reflect.DeepEqual(got, want) {
					t.Fatalf("got %.20v, want %.20v; %v", got, want, c.Err())
				}
			}
			if c.Next() || c.Err() != nil || plain.Err() != nil || !c.Checkpoint().Done() || c.Progress() != (splitsql.Progress{Rows: n, Chunks: 1}) {
				t.Errorf("ended with %v after %+v", c.Err(), c.Progress())
			}
		})
		t.Run("read ahead", func(t *testing.T) {
			c := open(t, db.Pool, splitsql.Options{}, query)
			seen := ids{}.read(t, c, n/8)
			eventually(t, "the connection is back, with most rows unread", func() bool { return db.Pool.Stats().InUse == 0 })
			seen.drain(t, c).once(t, n)
		})
		t.Run("resume", func(t *testing.T) {
			opts := splitsql.Options{Guarantee: splitsql.ExactlyOnce, Memory: 1 << 20}
			c := open(t, db.Pool, opts, query)
			seen := ids{}.read(t, c, 5000)
			from := c.Ack()
			must(t, c.Close())
			if got := from.Offsets()["0"]; got != 5000 || db.Pool.Stats().InUse != 0 {
				t.Errorf("offset %d, with %d connections in use", got, db.Pool.Stats().InUse)
			}
			seen.drain(t, resume(t, db.Pool, opts, from, query)).once(t, n)
		})
		t.Run("lost connection", func(t *testing.T) {
			source, proxy := db.Proxy(t, testdb.Link{Rate: 20e6})
			pool := source.Open(t)
			for _, guarantee := range []splitsql.Guarantee{splitsql.ExactlyOnce, splitsql.AtLeastOnce} {
				c := open(t, pool, splitsql.Options{Guarantee: guarantee, Memory: 1 << 20}, query)
				seen := ids{}.read(t, c, 10)
				proxy.CutAll()
				if guarantee == splitsql.ExactlyOnce {
					seen.drain(t, c).once(t, n)
				} else if seen.read(t, c, -1); c.Err() == nil || len(seen) != int(c.Progress().Rows) || c.Checkpoint().Done() {
					t.Errorf("%d distinct rows of %d, and the error %v", len(seen), c.Progress().Rows, c.Err())
				}
			}
		})
		t.Run("cancel", func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			c, err := splitsql.Wrap(db.Pool, splitsql.Options{Memory: 1 << 20}).ParallelQuery(ctx, query)
			must(t, err)
			cancel()
			if c.Next() || !errors.Is(c.Err(), context.Canceled) || db.Pool.Stats().InUse != 0 {
				t.Errorf("Err is %v, with %d connections in use", c.Err(), db.Pool.Stats().InUse)
			}
		})
	})
}

func TestLargeQueryFailsWherePlainOneDoes(t *testing.T) {
	long(t)
	const query = "SELECT id FROM items ORDER BY 1 / (id - 50000)"
	db := testdb.New(t, testdb.Postgres)
	padded(t, db, "items", large(), 2)
	want := db.Pool.QueryRowContext(t.Context(), query).Err()
	if _, err := splitsql.Wrap(db.Pool, splitsql.Options{}).ParallelQuery(t.Context(), query); want == nil || !reflect.DeepEqual(err, want) {
		t.Errorf("got %v, want %v", err, want)
	}
	if db.Pool.Stats().InUse != 0 {
		t.Error("the error left a connection in use")
	}
}
