package scan

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/splitsql/splitsql"
	"github.com/splitsql/splitsql/internal/bench"
	"github.com/splitsql/splitsql/internal/testdb"
)

func countRows(n *int) func(rowSet) error {
	return func(rows rowSet) error {
		for rows.Next() {
			*n++
		}
		return rows.Err()
	}
}

func allocatedBy(fn func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	fn()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestLongTextAllocatesInProportion(t *testing.T) {
	testdb.Each(t, []testdb.Kind{testdb.Postgres, testdb.MariaDB}, func(t *testing.T, db *testdb.DB) {
		db.Numbered(t, "items", 10)
		for _, size := range []int{100_000, 500_000} {
			var text strings.Builder
			text.WriteString("SELECT id FROM items WHERE id IN (1")
			for i := 1_000_000; text.Len() < size; i++ {
				fmt.Fprint(&text, ",", i)
			}
			query, rows := text.String()+")", 0
			allocated := allocatedBy(func() {
				if err := ways["cursor"](t.Context(), splitsql.Wrap(db.Pool, splitsql.Options{}), query, nil, countRows(&rows)); err != nil {
					t.Fatal(err)
				}
			})
			t.Logf("%d bytes allocated for each of SQL", allocated/uint64(size))
			if rows != 1 || allocated > 20*uint64(size) {
				t.Errorf("%d bytes of SQL gave %d rows, and allocated %d bytes", size, rows, allocated)
			}
		}
	})
}

func TestLongListIsSentOnce(t *testing.T) {
	testdb.Each(t, testdb.Servers, func(t *testing.T, db *testdb.DB) {
		if err := bench.Load(t.Context(), db.Pool, db.Kind, 1000, bench.Lineitem); err != nil {
			t.Fatal(err)
		}
		q := bench.InList(db.Kind, 2000)
		read := func(run way, opts splitsql.Options) (trips int64) {
			source, proxy := db.Proxy(t, testdb.Link{})
			rows := 0
			if err := run(t.Context(), splitsql.Wrap(source.Open(t), opts), q.SQL, q.Args, countRows(&rows)); err != nil || rows != 100 {
				t.Fatalf("%d rows, %v", rows, err)
			}
			return proxy.Traffic().RoundTrips
		}
		if plain, split := read(viaQuery, splitsql.Options{}), read(ways["cursor"], splitsql.Options{}); split != plain {
			t.Errorf("%d round trips, and db.Query takes %d", split, plain)
		}
		read(ways["cursor"], splitsql.Options{MustSplit: true})
	})
}

func viaQuery(ctx context.Context, db *splitsql.DB, query string, args []any, read func(rowSet) error) error {
	return viaPool(ctx, db.DB, query, args, read)
}

// BenchmarkInList shows what planning adds to a small result for 10,000 arguments.
func BenchmarkInList(b *testing.B) {
	for _, kind := range testdb.Local {
		b.Run(string(kind), func(b *testing.B) {
			db, q := testdb.New(b, kind), bench.InList(kind, 10_000)
			if err := bench.Load(b.Context(), db.Pool, kind, 1000, bench.Lineitem); err != nil {
				b.Fatal(err)
			}
			wrapped := splitsql.Wrap(db.Pool, splitsql.Options{})
			for name, run := range map[string]way{"plain": viaQuery, "split": ways["cursor"]} {
				b.Run(name, func(b *testing.B) {
					repeat(b, func() error { return run(b.Context(), wrapped, q.SQL, q.Args, countRows(new(int))) })
				})
			}
		})
	}
}
