package engine

import (
	"testing"
	"time"

	"github.com/splitsql/splitsql"
	"github.com/splitsql/splitsql/internal/testdb"
)

func TestReadAheadIsEarned(t *testing.T) {
	long(t)
	testdb.Each(t, testdb.Servers, func(t *testing.T, db *testdb.DB) {
		padded(t, db, "items", 30_000, 1000)
		db.Exec(t, "CREATE INDEX items_grp ON items (grp)")
		for _, opts := range []splitsql.Options{{}, {MustSplit: true}, {MustSplit: true, Key: []string{"grp"}}} {
			source, proxy := db.Proxy(t, testdb.Link{})
			pool, before := source.Open(t), liveHeap()
			var cursors []*splitsql.Cursor
			for range 5 {
				c := open(t, pool, opts, "SELECT * FROM items")
				wantStrategy(t, c, splitsql.ByKey)
				c.Next()
				cursors = append(cursors, c)
			}
			var sent int64
			eventually(t, "only the anchors are left, and have stopped", func() bool {
				earlier := sent
				time.Sleep(100 * time.Millisecond)
				sent = proxy.Traffic().ToClient
				return pool.Stats().InUse == 5 && sent == earlier
			})
			held := liveHeap() - before
			if t.Logf("%d MiB held, %d sent", held>>20, sent>>20); held > 20<<20 || sent > 20<<20 {
				t.Errorf("%+v: too much for five rows", opts)
			}
			for _, c := range cursors {
				must(t, c.Close())
			}
		}
	})
}

// Each worker dials once, although the pool keeps no idle connection.
func TestCappedLinkGetsAllWorkers(t *testing.T) {
	long(t)
	testdb.Each(t, testdb.Servers, func(t *testing.T, db *testdb.DB) {
		const n, workers = 20_000, 8
		padded(t, db, "items", n, 400)
		source, proxy := db.Proxy(t, testdb.Link{Rate: 1 << 20})
		pool := source.Open(t)
		pool.SetMaxIdleConns(0)
		ids{}.drain(t, open(t, pool, splitsql.Options{Workers: workers}, "SELECT * FROM items")).once(t, n)
		if dialled := proxy.Traffic().Connections; dialled < workers || dialled > 2*workers {
			t.Errorf("%d connections for %d workers", dialled, workers)
		}
	})
}
