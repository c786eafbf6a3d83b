package engine

import (
	"context"
	"errors"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/splitsql/splitsql"
	"github.com/splitsql/splitsql/internal/testdb"
)

func liveHeap() int64 {
	runtime.GC()
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func libraryGoroutines() int {
	stacks := make([]byte, 1<<20)
	n := 0
	for stack := range strings.SplitSeq(string(stacks[:runtime.Stack(stacks, true)]), "\n\n") {
		if strings.Contains(stack, "/splitsql.(") {
			n++
		}
	}
	return n
}

func openTransactions(t *testing.T, db *testdb.DB) int64 {
	t.Helper()
	if db.Kind != testdb.Postgres {
		return 0
	}
	return db.Int(t, "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND backend_type = 'client backend' AND xact_start IS NOT NULL AND pid <> pg_backend_pid()")
}

func TestIdleConsumer(t *testing.T) {
	long(t)
	testdb.Each(t, testdb.Local, func(t *testing.T, db *testdb.DB) {
		padded(t, db, "items", large(), 400)
		for _, query := range []string{"SELECT * FROM items", "SELECT * FROM items ORDER BY id DESC"} {
			before := liveHeap()
			c := open(t, db.Pool, splitsql.Options{Workers: 8, Memory: 16 << 20}, query)
			wantStrategy(t, c, splitsql.ByKey)
			ids{}.read(t, c, large()/20)
			eventually(t, "the buffers are full and the helpers have let go", func() bool {
				return liveHeap()-before > 8<<20 && db.Pool.Stats().InUse == 1
			})
			grown := liveHeap() - before
			if grown > 24<<20 {
				t.Errorf("the heap grew by %d MiB", grown>>20)
			}
			start := time.Now()
			must(t, c.Close())
			t.Logf("the heap grew by %.1f MiB; Close took %v", float64(grown)/(1<<20), time.Since(start))
			if db.Pool.Stats().InUse != 0 || libraryGoroutines() != 0 || openTransactions(t, db) != 0 {
				t.Errorf("left %d connections, %d goroutines, %d transactions", db.Pool.Stats().InUse, libraryGoroutines(), openTransactions(t, db))
			}
		}
	})
}

func TestCancelReleasesEverything(t *testing.T) {
	testdb.Each(t, testdb.Local, func(t *testing.T, db *testdb.DB) {
		db.Numbered(t, "items", 2000)
		ctx, cancel := context.WithCancelCause(t.Context())
		opts := splitsql.Options{ChunkRows: 10}
		c, err := splitsql.Wrap(db.Pool, opts).ParallelQuery(ctx, "SELECT id FROM items")
		must(t, err)
		seen := ids{}.read(t, c, 25)
		cancel(errors.New("a cause"))
		eventually(t, "all is released without Close", func() bool {
			return db.Pool.Stats().InUse == 0 && libraryGoroutines() == 0 && openTransactions(t, db) == 0
		})
		if c.Next() || !errors.Is(c.Err(), context.Canceled) {
			t.Fatalf("after cancelling, Err is %v", c.Err())
		}
		seen.drain(t, resume(t, db.Pool, opts, c.Checkpoint(), "SELECT id FROM items")).once(t, 2000)
	})
}

func TestSmallPools(t *testing.T) {
	long(t)
	testdb.Each(t, testdb.Local, func(t *testing.T, db *testdb.DB) {
		const n = 3000
		padded(t, db, "items", n, 100)
		db.Exec(t, "CREATE INDEX items_grp ON items (grp)")
		for size := 1; size <= 3; size++ {
			for _, opts := range []splitsql.Options{{}, {Key: []string{"grp"}}, {Snapshot: splitsql.SnapshotRequired}} {
				pool := db.Open(t)
				pool.SetMaxOpenConns(size)
				opts.MustSplit, opts.Memory = true, 64<<10
				c, seen := open(t, pool, opts, "SELECT * FROM items"), ids{}
				for read := 0; len(seen.read(t, c, 500)) > read; read = len(seen) {
					// The loop body takes all that a plain query would leave it.
					if size == 2 || size == 3 && opts.Snapshot == splitsql.SnapshotRequired {
						must(t, pool.PingContext(t.Context()))
					} else if size == 3 {
						conn, err := pool.Conn(t.Context())
						must(t, err)
						must(t, errors.Join(pool.PingContext(t.Context()), conn.Close()))
					}
				}
				must(t, c.Err())
				seen.once(t, n)
				must(t, pool.Close())
			}
		}
	})
}

// With so little memory nearly every chunk outgrows its space, and is given back or left to the anchor.
func TestChunksThatDoNotFit(t *testing.T) {
	long(t)
	testdb.Each(t, testdb.Local, func(t *testing.T, db *testdb.DB) {
		padded(t, db, "items", 150, 100)
		db.Exec(t, "CREATE INDEX items_grp ON items (grp)")
		db.Exec(t, "UPDATE items SET pad = "+filler(db, 30_000)+" WHERE id % 50 > 45")
		db.Pool.SetMaxIdleConns(8)
		for _, memory := range []int64{1, 4 << 10, 64 << 10} {
			for _, guarantee := range []splitsql.Guarantee{splitsql.AtLeastOnce, splitsql.ExactlyOnce} {
				for key, query := range map[string]string{"id": "SELECT * FROM items ORDER BY id DESC", "grp": "SELECT * FROM items ORDER BY grp, id"} {
					opts := splitsql.Options{ChunkRows: 25, Memory: memory, Guarantee: guarantee, Key: []string{key}}
					testdb.SameSequence(t, db.Rows(t, query), testdb.Collect(t, open(t, db.Pool, opts, query)))
				}
			}
		}
	})
}
