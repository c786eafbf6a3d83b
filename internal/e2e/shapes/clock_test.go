package shapes

import (
	"slices"
	"testing"
	"time"

	"github.com/splitsql/splitsql"
	"github.com/splitsql/splitsql/internal/testdb"
)

// now is the clock with its finest digits, as text.
func now(db *testdb.DB) string {
	switch {
	case db.Kind == testdb.Postgres:
		return "now()::text"
	case db.Kind.IsMySQL():
		return "CAST(NOW(6) AS CHAR)"
	}
	return "strftime('%Y-%m-%d %H:%M:%f', 'now')"
}

func moments(rows [][]any) map[string]bool {
	seen := map[string]bool{}
	for _, row := range rows {
		seen[testdb.FormatRow(row[1:])] = true
	}
	return seen
}

func TestAllChunksAndAResumeHaveOneMoment(t *testing.T) {
	t.Parallel()
	testdb.Each(t, testdb.Local, func(t *testing.T, db *testdb.DB) {
		db.Numbered(t, "items", 20)
		query, opts := "SELECT id, "+now(db)+" FROM items", splitsql.Options{ChunkRows: 2, Snapshot: splitsql.SnapshotOff}
		first, checkpoint := take(t, split(t, db.Pool, opts, query), 5)
		time.Sleep(5 * time.Millisecond)
		all := slices.Concat(first, testdb.Collect(t, resume(t, db.Pool, opts, checkpoint, query)))
		if seen := moments(all); len(all) != 20 || len(seen) != 1 {
			t.Errorf("%d rows have the moments %v", len(all), seen)
		}
	})
}

func TestEachWindowHasAMomentOfItsOwn(t *testing.T) {
	t.Parallel()
	testdb.Each(t, testdb.Local, func(t *testing.T, db *testdb.DB) {
		db.Numbered(t, "items", 6)
		mark := splitsql.Watermark{Column: "id", Lag: 5 * time.Millisecond, Poll: time.Millisecond}
		query := "SELECT id, " + now(db) + " AS at FROM items WHERE " + now(db) + " > '2020'"
		cursor := must(splitsql.Wrap(db.Pool, splitsql.Options{ChunkRows: 2}).Follow(t.Context(), splitsql.Checkpoint{}, mark, query))(t)
		defer cursor.Close()
		var rows [][]any
		for len(rows) < 12 && cursor.Next() {
			if rows = append(rows, must(testdb.ScanRow(cursor))(t)); len(rows) == 6 {
				db.Exec(t, "INSERT INTO items SELECT id + 6, grp, note FROM items")
			}
		}
		if len(rows) != 12 || len(moments(rows[:6])) != 1 || len(moments(rows)) != 2 {
			t.Errorf("the windows gave %v, and then %v", rows, cursor.Err())
		}
	})
}
