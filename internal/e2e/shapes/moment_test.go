package shapes

import (
	"testing"

	"github.com/splitsql/splitsql"
	"github.com/splitsql/splitsql/internal/testdb"
)

// A row that moves from the second arm to the first, or is added within a page, would otherwise
// change the number of rows.
func TestUnionsAndPagesAreOfOneMoment(t *testing.T) {
	t.Parallel()
	testdb.Each(t, testdb.Local, func(t *testing.T, db *testdb.DB) {
		db.Numbered(t, "live", 200)
		db.Numbered(t, "old", 200)
		move := int64(0)
		for _, snapshot := range []splitsql.Snapshot{splitsql.SnapshotAuto, splitsql.SnapshotRequired} {
			for _, query := range []string{"SELECT id FROM live UNION ALL SELECT id FROM old", "SELECT id FROM old ORDER BY id LIMIT 199"} {
				want := db.Rows(t, query)
				cursor := split(t, db.Pool, splitsql.Options{ChunkRows: 20, Memory: 1, Snapshot: snapshot}, query)
				move++
				db.Exec(t, "DELETE FROM old WHERE id = ?", 190+move)
				testdb.SameRows(t, want, testdb.Collect(t, cursor))
				if plan := cursor.Plan(); !plan.Snapshot || cursor.Progress().Chunks < 2 {
					t.Errorf("%s under %v: %+v in %d chunks", query, snapshot, plan, cursor.Progress().Chunks)
				}
			}
		}
	})
}

func TestAPageNeverHasMoreRowsThanItsLimit(t *testing.T) {
	t.Parallel()
	testdb.Each(t, testdb.Local, func(t *testing.T, db *testdb.DB) {
		db.Numbered(t, "items", 40)
		db.Exec(t, "DELETE FROM items WHERE grp > 4")
		const query = "SELECT id FROM items ORDER BY id LIMIT 12"
		opts := splitsql.Options{ChunkRows: 5, Guarantee: splitsql.ExactlyOnce}
		got, checkpoint := take(t, split(t, db.Pool, opts, query), 2)
		db.Exec(t, "INSERT INTO items VALUES (5, 0, ''), (6, 0, ''), (15, 0, '')")
		more, checkpoint := take(t, resume(t, db.Pool, opts, checkpoint, query), 3)
		rest := resume(t, db.Pool, opts, checkpoint, query)
		testdb.SameSequence(t, db.Rows(t, query), append(append(got, more...), testdb.Collect(t, rest)...))
		if !rest.Checkpoint().Done() {
			t.Error("work remains after the last row")
		}
	})
}
