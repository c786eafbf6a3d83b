package shapes

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/splitsql/splitsql"
	"github.com/splitsql/splitsql/internal/testdb"
)

func TestEachShapeResumesUnderEachGuarantee(t *testing.T) {
	t.Parallel()
	testdb.Each(t, testdb.Local, func(t *testing.T, db *testdb.DB) {
		db.Numbered(t, "items", 7)
		db.Exec(t, "CREATE VIEW renamed AS SELECT id AS n, note FROM items")
		for _, query := range []string{
			"SELECT a.id, b.note FROM items a JOIN items b ON b.id = a.id",
			"SELECT note FROM renamed",
			"SELECT id, 1 FROM items WHERE id < 5 UNION ALL SELECT id, 2 FROM items WHERE id > 4 UNION ALL SELECT 0, 3",
			"SELECT id FROM items ORDER BY id DESC LIMIT 5 OFFSET 1",
			"SELECT id, count(*) OVER (PARTITION BY id) FROM items",
			"SELECT id FROM items WHERE CURRENT_DATE > '2020-01-01'",
		} {
			want := db.Rows(t, query)
			for _, guarantee := range []splitsql.Guarantee{splitsql.AtLeastOnce, splitsql.AtMostOnce, splitsql.ExactlyOnce} {
				// The cases resume at every row under ExactlyOnce.
				stop := 1 + 2*int(guarantee)
				opts := splitsql.Options{ChunkRows: 2, Workers: 2, Guarantee: guarantee}
				got, checkpoint := take(t, split(t, db.Pool, opts, query), stop)
				times := map[string]int{}
				for _, row := range append(got, testdb.Collect(t, resume(t, db.Pool, opts, checkpoint, query))...) {
					times[testdb.FormatRow(row)]++
				}
				for _, row := range want {
					if n := times[testdb.FormatRow(row)]; n == 0 && guarantee != splitsql.AtMostOnce || n > 1 && guarantee != splitsql.AtLeastOnce {
						t.Errorf("%s under %v: %v came %d times", query, guarantee, row, n)
					}
					delete(times, testdb.FormatRow(row))
				}
				if len(times) > 0 {
					t.Errorf("%s under %v also gave %v", query, guarantee, times)
				}
			}
		}
	})
}

// The first release took these checkpoints under ExactlyOnce, after three rows of ten.
func TestCheckpointsOfTheFirstReleaseFinish(t *testing.T) {
	t.Parallel()
	db := testdb.New(t, testdb.SQLite)
	db.Numbered(t, "items", 10)
	var samples []struct {
		Query      string
		Key        []string
		Checkpoint splitsql.Checkpoint
	}
	must(0, json.Unmarshal(must(os.ReadFile("testdata/version1.json"))(t), &samples))(t)
	for _, s := range samples {
		opts := splitsql.Options{Guarantee: splitsql.ExactlyOnce, ChunkRows: 2, Key: s.Key}
		testdb.SameRows(t, db.Rows(t, s.Query)[3:], testdb.Collect(t, resume(t, db.Pool, opts, s.Checkpoint, s.Query)))
	}
}
