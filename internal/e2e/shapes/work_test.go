package shapes

import (
	"database/sql"
	"testing"

	"github.com/splitsql/splitsql"
	"github.com/splitsql/splitsql/internal/testdb"
)

func TestChunksReadLittleMoreThanTheirRows(t *testing.T) {
	const rows = 20_000
	testdb.Each(t, testdb.Servers, func(t *testing.T, db *testdb.DB) {
		db.Numbered(t, "items", rows)
		db.Numbered(t, "twins", rows)
		for query, most := range map[string]int64{
			"SELECT * FROM items ORDER BY id LIMIT 2000 OFFSET 500":                                                             8000,
			"SELECT * FROM items i JOIN twins w ON w.id = i.id":                                                                 4 * rows,
			"SELECT * FROM items i WHERE EXISTS (SELECT 1 FROM twins w WHERE w.id = i.id)":                                      4 * rows,
			"WITH n AS (SELECT id, count(*) AS n FROM twins GROUP BY id) SELECT i.note, n.n FROM items i JOIN n ON n.id = i.id": 7 * rows,
		} {
			read := db.RowsRead(t, func(pool *sql.DB) {
				testdb.Collect(t, split(t, pool, splitsql.Options{ChunkRows: 1000, Snapshot: splitsql.SnapshotOff}, query))
			})
			if read > most {
				t.Errorf("%s read %d rows; want at most %d", query, read, most)
			}
		}
	})
}

func TestASmallPageCostsNoRoundTrip(t *testing.T) {
	t.Parallel()
	testdb.Each(t, testdb.Servers, func(t *testing.T, db *testdb.DB) {
		db.Numbered(t, "items", 100)
		source, proxy := db.Proxy(t, testdb.Link{})
		pool, query := source.Open(t), db.Rebind("SELECT * FROM items WHERE id > ? ORDER BY id LIMIT ?")
		trips := func(open func() testdb.Scanner) int64 {
			before := proxy.Traffic().RoundTrips
			testdb.Collect(t, open())
			return proxy.Traffic().RoundTrips - before
		}
		plain := func() testdb.Scanner { return must(pool.Query(query, 10, 20))(t) }
		wrapped := func() testdb.Scanner {
			return must(splitsql.Wrap(pool, splitsql.Options{}).ParallelQuery(t.Context(), query, 10, 20))(t)
		}
		fewest := func(open func() testdb.Scanner) int64 { return min(trips(open), trips(open), trips(open)) }
		if want, got := fewest(plain), fewest(wrapped); got > want {
			t.Errorf("%d round trips; the plain query takes %d", got, want)
		}
	})
}
