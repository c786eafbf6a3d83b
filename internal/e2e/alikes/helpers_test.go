package alikes

import (
	"database/sql"
	"strings"
	"testing"

	"github.com/splitsql/splitsql"
	"github.com/splitsql/splitsql/internal/testdb"
)

const everything = "SELECT * FROM items"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// read compares a scan of the items with the plain query, and returns its plan.
func read(t *testing.T, db *testdb.DB, pool *sql.DB, opts splitsql.Options) splitsql.Plan {
	t.Helper()
	cursor, err := splitsql.Wrap(pool, opts).ParallelQuery(t.Context(), everything)
	must(t, err)
	got := testdb.Collect(t, cursor)
	must(t, cursor.Close())
	testdb.SameRows(t, db.Rows(t, everything), got)
	return cursor.Plan()
}

func wantPlan(t *testing.T, plan splitsql.Plan, strategy splitsql.Strategy, snapshot bool, says string) {
	t.Helper()
	if plan.Strategy != strategy || plan.Snapshot != snapshot || !strings.Contains(plan.Reason, says) {
		t.Errorf("%v with snapshot %t: %s\nwant %v with snapshot %t, and a reason with %q", plan.Strategy, plan.Snapshot, plan.Reason, strategy, snapshot, says)
	}
}

// scattered returns a database whose items are read by page, and have a key too.
func scattered(t *testing.T) *testdb.DB {
	t.Helper()
	db := testdb.New(t, testdb.Postgres)
	db.Exec(t, "CREATE TABLE items (id bigint PRIMARY KEY, pad text)")
	db.Exec(t, "INSERT INTO items SELECT i, repeat('x', 100) FROM generate_series(1, 3000) i ORDER BY md5(i::text)")
	db.Analyze(t, "items")
	return db
}

// replace puts another body in a built-in function, for this database alone.
func replace(t *testing.T, db *testdb.DB, signature, body string) {
	t.Helper()
	db.Exec(t, "CREATE OR REPLACE FUNCTION pg_catalog."+signature+" LANGUAGE plpgsql AS $$ BEGIN "+body+"; END $$")
}
