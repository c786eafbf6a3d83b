package merge

import (
	"flag"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/splitsql/splitsql"
	"github.com/splitsql/splitsql/internal/testdb"
)

// merging lists the databases on which totals are merged.
var merging = []testdb.Kind{testdb.MariaDB, testdb.MySQL, testdb.SQLite}

func TestMain(m *testing.M) {
	flag.Parse()
	defaults := map[string]string{"rapid.seed": "1", "rapid.checks": "5", "rapid.nofailfile": "true"}
	flag.Visit(func(given *flag.Flag) { delete(defaults, given.Name) })
	for name, value := range defaults {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

func TestRandomTotalsAndTopRows(t *testing.T) {
	t.Parallel()
	for _, kind := range merging {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			db := testdb.New(t, kind)
			db.Pool.SetMaxIdleConns(8)
			db.Exec(t, "CREATE TABLE dim (dim_id int NOT NULL PRIMARY KEY, label varchar(9))")
			db.Exec(t, "INSERT INTO dim VALUES (1, 'one'), (2, 'two'), (3, NULL), (4, 'four')")
			var merged, all int
			rapid.Check(t, func(t *rapid.T) {
				tab := drawTable(t, kind)
				for _, statement := range tab.statements {
					t.Logf("%s;", statement)
					_, err := db.Pool.ExecContext(t.Context(), statement)
					must(t, err)
				}
				for range 15 {
					q := pick(t, "shape", tab.drawTotals, tab.drawTotals, tab.drawTotals, tab.drawTop)(t)
					if all++; q.check(t, db, tab) {
						merged++
					}
				}
			})
			if t.Logf("%d of %d queries were merged", merged, all); merged < all/3 {
				t.Error("that is too few")
			}
		})
	}
}

// check compares a query with the plain one, and reports whether it was merged.
func (q query) check(t *rapid.T, db *testdb.DB, tab *table) bool {
	options := splitsql.Options{ChunkRows: pick(t, "ChunkRows", 3, 2, 7), Workers: pick(t, "Workers", 2, 1, 4), Snapshot: splitsql.SnapshotOff}
	if oneIn(t, 6, "ExactlyOnce") {
		options.Guarantee = splitsql.ExactlyOnce
	}
	t.Logf("%s; -- %v", q.text, q.args)
	want := answerOf(db.Pool.QueryContext(t.Context(), q.text, q.args...))
	cursor, err := splitsql.Wrap(db.Pool, options).ParallelQuery(t.Context(), q.text, q.args...)
	var plan splitsql.Plan
	if err == nil {
		plan = cursor.Plan()
	}
	got := answerOf(cursor, err)
	// MySQL widens a column that passes through a temporary table, and with a join or another index
	// there is more than one plan. SQLite's driver describes the first row.
	if db.Kind.IsMySQL() && (tab.indexed || strings.Contains(q.text, "dim")) || db.Kind == testdb.SQLite && !q.ordered {
		want.keepNames()
		got.keepNames()
	}
	// Other tests draw the queries that are split without merging.
	if diff := want.diff(got, q.ordered); diff != "" && (isMerged(plan) || plan.Strategy == splitsql.Single) {
		t.Fatalf("%s\n%+v", diff, plan)
	}
	return isMerged(plan)
}

