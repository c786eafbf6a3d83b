package keys

import (
	"encoding/json"
	"testing"

	"github.com/splitsql/splitsql"
	"github.com/splitsql/splitsql/internal/testdb"
)

// readInSteps reads so many rows with each cursor, and calls between before each resume.
func readInSteps(t *testing.T, db *testdb.DB, options splitsql.Options, query string, step int, between func()) (got [][]any) {
	t.Helper()
	for from, cursors := (splitsql.Checkpoint{}), 0; !from.Done(); cursors++ {
		if cursors > 100 {
			t.Fatalf("the scan does not end; it has given %d rows", len(got))
		}
		cursor, err := splitsql.Wrap(db.Pool, options).Resume(t.Context(), from, query)
		must(t, err)
		for n := 0; n < step && cursor.Next(); n++ {
			row, err := testdb.ScanRow(cursor)
			must(t, err)
			got = append(got, row)
		}
		stored, err := json.Marshal(cursor.Ack())
		must(t, cursor.Close(), cursor.Err(), err, json.Unmarshal(stored, &from))
		between()
	}
	return got
}

func TestNullableUniqueIndex(t *testing.T) {
	t.Parallel()
	testdb.Each(t, testdb.Local, func(t *testing.T, db *testdb.DB) {
		db.Exec(t, "CREATE TABLE t (a int, b int, v int, UNIQUE (a, b))")
		db.Exec(t, "INSERT INTO t SELECT i % 3, i, i FROM "+db.Kind.Series(30))
		options := splitsql.Options{ChunkRows: 12, Workers: 2, Key: []string{"a", "b"}}
		const query = "SELECT v FROM t"
		testdb.SameRows(t, db.Rows(t, query), readInSteps(t, db, options, query, 4, func() {}))

		// Only rows with a NULL may come twice.
		db.Exec(t, "INSERT INTO t VALUES (NULL, NULL, -1), (NULL, NULL, -2), (1, NULL, -3), (1, NULL, -4), (1, NULL, -5), (NULL, 1, -6)")
		var got [][]any
		seen := map[int64]bool{}
		for _, row := range readInSteps(t, db, options, query, 5, func() {}) {
			v, _ := row[0].(int64)
			if v >= 0 || !seen[v] {
				got = append(got, row)
			}
			seen[v] = true
		}
		testdb.SameRows(t, db.Rows(t, query), got)

		plan, err := splitsql.Wrap(db.Pool, options).Explain(t.Context(), query+" WHERE a >= 0 AND b IS NOT NULL")
		if err != nil || !plan.Unique {
			t.Errorf("a filter that passes no NULL has the plan %+v; error: %v", plan, err)
		}
	})
}

func TestSQLitePrimaryKeyWithNulls(t *testing.T) {
	t.Parallel()
	db := testdb.New(t, testdb.SQLite)
	db.Exec(t, "CREATE TABLE t (a int, b int, v int, PRIMARY KEY (a, b))")
	db.Exec(t, "INSERT INTO t SELECT nullif(i % 3, 0), CASE WHEN i % 2 THEN i END, i FROM "+db.Kind.Series(60))
	db.Exec(t, "DELETE FROM t WHERE v < 20") // leaves rowids for VACUUM to reuse
	const query = "SELECT v FROM t"
	options := splitsql.Options{ChunkRows: 3, Workers: 1}
	if plan, err := splitsql.Wrap(db.Pool, options).Explain(t.Context(), query); err != nil || !plan.Unique || len(plan.Key) != 2 {
		t.Errorf("the plan is %+v; error: %v", plan, err)
	}
	added := 0
	got := readInSteps(t, db, options, query, 2, func() {
		// These lie ahead of the scan, among rows with the same key.
		if added++; added <= 5 {
			db.Exec(t, "INSERT INTO t VALUES (2, NULL, ?)", -added)
			db.Exec(t, "VACUUM")
		}
	})
	testdb.SameRows(t, db.Rows(t, query), got)
}
