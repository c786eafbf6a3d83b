package engine

import (
	"context"
	"io"
	"sync"
	"testing"
	"time"

	"github.com/splitsql/splitsql"
	"github.com/splitsql/splitsql/internal/testdb"
)

// Each case waits for over ten seconds and does little, so all run at once, each in its own database.
func TestSilence(t *testing.T) {
	long(t)
	const n = 3000
	var cases sync.WaitGroup
	defer cases.Wait()
	run := func(kind testdb.Kind, name string, test func(*testing.T, *testdb.DB)) {
		cases.Go(func() {
			t.Run(string(kind)+"/"+name, func(t *testing.T) {
				db := testdb.New(t, kind)
				padded(t, db, "items", n, 500)
				test(t, db)
			})
		})
	}
	for _, kind := range testdb.Servers {
		for name, c := range map[string]struct {
			mute       int64
			pool       int
			key, order string
		}{
			"a helper":                {mute: 2, key: "grp", order: " ORDER BY grp"},
			"a helper of a full pool": {mute: 2, pool: 3, key: "id"},
			"the anchor":              {mute: 1, key: "id"},
		} {
			run(kind, name, func(t *testing.T, db *testdb.DB) {
				// The rate gives every worker its share of the chunks.
				source, _ := db.Proxy(t, testdb.Link{Rate: 256 << 10, Mute: c.mute, MuteAfter: 150_000})
				pool := source.Open(t)
				pool.SetMaxOpenConns(c.pool)
				ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
				defer cancel()
				opts := splitsql.Options{Workers: 3, ChunkRows: 500, Key: []string{c.key}}
				cursor, err := splitsql.Wrap(pool, opts).ParallelQuery(ctx, "SELECT * FROM items"+c.order)
				must(t, err)
				defer cursor.Close()
				if (ids{}).drain(t, cursor).once(t, n); cursor.Progress().Retries != 1 {
					t.Errorf("%d retries for one stall", cursor.Progress().Retries)
				}
			})
		}
		run(kind, "a server that waits to send", func(t *testing.T, db *testdb.DB) {
			source, _ := db.Proxy(t, testdb.Link{Mute: 1, MuteAfter: 150_000})
			opts := splitsql.Options{Workers: 1, ChunkRows: n}
			ids{}.drain(t, open(t, source.Open(t), opts, "SELECT id, "+filler(db, 5000)+" AS long_text FROM items")).once(t, n)
		})
		run(kind, "a ReadTx", func(t *testing.T, db *testdb.DB) {
			source, _ := db.Proxy(t, testdb.Link{Rate: 256 << 10, Mute: 3, MuteAfter: 150_000})
			tx, err := splitsql.Wrap(source.Open(t), splitsql.Options{Workers: 3, ChunkRows: 500}).BeginRead(t.Context(), "items")
			must(t, err)
			defer tx.Close()
			c, err := tx.ParallelQuery(t.Context(), "SELECT * FROM items")
			must(t, err)
			if (ids{}).drain(t, c).once(t, n); c.Progress().Retries != 1 {
				t.Errorf("%d retries for one stall", c.Progress().Retries)
			}
		})
		run(kind, "a slow statement", func(t *testing.T, db *testdb.DB) {
			slow := "SELECT id FROM items WHERE id = 1 AND sleep(18) = 0"
			if kind == testdb.Postgres {
				slow = "SELECT id FROM items WHERE id = 1 AND pg_sleep(18) IS NOT NULL"
			}
			db.Exec(t, "CREATE VIEW slow AS "+slow) // a split that calls a function is not watched
			c, err := splitsql.Wrap(db.Pool, splitsql.Options{Retries: -1}).QuerySplits(t.Context(), splitsql.Checkpoint{}, func(_ context.Context, i int64) (splitsql.Split, error) {
				if i > 0 {
					return splitsql.Split{}, io.EOF
				}
				return splitsql.Split{Query: "SELECT id FROM slow"}, nil
			})
			must(t, err)
			defer c.Close()
			ids{}.drain(t, c).once(t, 1)
		})
	}
}
