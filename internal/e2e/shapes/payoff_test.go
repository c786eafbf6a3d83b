package shapes

import (
	"slices"
	"strings"
	"testing"

	"github.com/splitsql/splitsql"
	"github.com/splitsql/splitsql/internal/testdb"
)

func TestATimeOfInsertStandsAloneOnlyUnderASureSnapshot(t *testing.T) {
	if testing.Short() {
		t.Skip("takes seconds")
	}
	t.Parallel()
	testdb.Each(t, []testdb.Kind{testdb.Postgres}, func(t *testing.T, db *testdb.DB) {
		db.Exec(t, "CREATE TABLE events (id int PRIMARY KEY, at timestamp NOT NULL, day date NOT NULL, seen timestamp NOT NULL, note text)")
		db.Exec(t, `INSERT INTO events SELECT i, at, at, date '2020-01-01' + i * 7919::bigint % 120011 * interval '1 minute', repeat('x', 60)
			FROM generate_series(1, 120000) i, LATERAL (SELECT date '2020-01-01' + i / 2 * interval '2 minutes') times(at)`)
		db.Exec(t, "CREATE INDEX ON events (at); CREATE INDEX ON events (day); CREATE INDEX ON events (seen)")
		db.Analyze(t, "events")
		required := splitsql.Options{Snapshot: splitsql.SnapshotRequired}
		exact := splitsql.Options{Snapshot: splitsql.SnapshotRequired, Guarantee: splitsql.ExactlyOnce}
		for _, c := range []struct {
			opts        splitsql.Options
			clause, key string
		}{
			{required, "WHERE at >= '2020-02-12'", "at"},
			{required, "ORDER BY at DESC, id", "at"},
			{required, "WHERE at >= '2020-01-03'", "id"},
			{required, "WHERE day >= '2020-02-12'", "id"},
			{required, "WHERE seen >= '2020-02-12'", "id"},
			{required, "ORDER BY at, id LIMIT 100000", "at id"},
			{exact, "WHERE at >= '2020-02-12'", "id"},
			{splitsql.Options{}, "WHERE at >= '2020-02-12'", "id"},
			{splitsql.Options{}, "ORDER BY at, id", "at id"},
		} {
			query := "SELECT id, at, note FROM events " + c.clause
			cursor := resume(t, db.Pool, c.opts, splitsql.Checkpoint{}, query)
			got, want := testdb.Collect(t, cursor), testdb.Collect(t, must(db.Pool.Query(query))(t))
			if plan := cursor.Plan(); strings.Join(plan.Key, " ") != c.key {
				t.Errorf("%s under %+v: %+v; want the key %s", c.clause, c.opts, plan, c.key)
			}
			sameID := func(a, b []any) bool { return a[0] == b[0] }
			if diff := testdb.DiffRows(want, got); diff != "" || cursor.Plan().Ordered && !slices.EqualFunc(want, got, sameID) {
				t.Errorf("%s gives other rows, or another order: %s", c.clause, diff)
			}
		}

		query := "SELECT id, at, note FROM events WHERE at >= '2020-02-12'"
		first, checkpoint := take(t, resume(t, db.Pool, required, splitsql.Checkpoint{}, query), 30_000)
		db.Exec(t, "UPDATE events SET at = CASE WHEN id % 200 = 0 THEN now() ELSE '2020-02-12' END WHERE id % 100 = 0 AND at >= '2020-02-12'")
		seen := map[any]bool{}
		for _, row := range slices.Concat(first, testdb.Collect(t, resume(t, db.Pool, splitsql.Options{}, checkpoint, query))) {
			seen[row[0]] = true
		}
		if want := testdb.Collect(t, must(db.Pool.Query(query))(t)); len(seen) != len(want) {
			t.Errorf("a resume brings the rows to %d, of %d", len(seen), len(want))
		}
	})
}

func TestAFilterByAClocksKeywordUsesItsIndex(t *testing.T) {
	t.Parallel()
	testdb.Each(t, testdb.Servers, func(t *testing.T, db *testdb.DB) {
		db.Exec(t, "CREATE TABLE events (id int PRIMARY KEY, day date NOT NULL, note text)")
		db.Exec(t, "INSERT INTO events SELECT i, CASE WHEN i < 2900 THEN DATE '2020-01-01' ELSE CURRENT_DATE END, 'x' FROM "+db.Kind.Series(3000))
		db.Exec(t, "CREATE INDEX by_day ON events (day)")
		db.Analyze(t, "events")
		cursor := split(t, db.Pool, splitsql.Options{}, "SELECT * FROM events WHERE day >= CURRENT_DATE - INTERVAL '30' DAY")
		if rows := testdb.Collect(t, cursor); len(rows) != 100 || cursor.Plan().Key[0] != "day" {
			t.Errorf("%d rows by %+v", len(rows), cursor.Plan())
		}
	})
}

func TestAFilteredExistsIsSplitByDefault(t *testing.T) {
	if testing.Short() {
		t.Skip("takes seconds")
	}
	t.Parallel()
	testdb.Each(t, []testdb.Kind{testdb.Postgres}, func(t *testing.T, db *testdb.DB) {
		db.Numbered(t, "orders", 60_000)
		db.Exec(t, "CREATE TABLE items (ord bigint, n int, due int, came int, note text, PRIMARY KEY (ord, n))")
		db.Exec(t, "INSERT INTO items SELECT 1 + i % 60000, i / 60000, i % 7, i % 11, repeat('x', 100) FROM "+db.Kind.Series(240_000))
		db.Analyze(t, "items")
		plan := must(splitsql.Wrap(db.Pool, splitsql.Options{}).Explain(t.Context(), "SELECT * FROM orders WHERE EXISTS (SELECT 1 FROM items WHERE ord = id AND came > due)"))(t)
		if plan.Strategy != splitsql.ByKey {
			t.Errorf("%+v", plan)
		}
	})
}

func TestTotalsByKeyThatAreJoinedAreSplitByDefault(t *testing.T) {
	if testing.Short() {
		t.Skip("takes seconds")
	}
	t.Parallel()
	testdb.Each(t, []testdb.Kind{testdb.MySQL}, func(t *testing.T, db *testdb.DB) {
		db.Numbered(t, "orders", 40_000)
		db.Exec(t, "CREATE TABLE items (ord bigint, n int, price int, note text, PRIMARY KEY (ord, n))")
		db.Exec(t, "INSERT INTO items SELECT 1 + i DIV 4, i % 4, i % 7, repeat('x', 60) FROM "+db.Kind.Series(160_000)+" ORDER BY i")
		db.Analyze(t, "items")
		query := "WITH totals AS (SELECT ord, sum(price) AS paid FROM items GROUP BY ord) SELECT o.note, paid FROM orders o JOIN totals ON ord = id"
		if plan := must(splitsql.Wrap(db.Pool, splitsql.Options{}).Explain(t.Context(), query))(t); plan.Strategy != splitsql.ByKey {
			t.Errorf("%+v", plan)
		}
	})
}

func TestACopyOfAMiddlingTableIsNotWorthPinning(t *testing.T) {
	if testing.Short() {
		t.Skip("takes seconds")
	}
	t.Parallel()
	testdb.Each(t, []testdb.Kind{testdb.MariaDB, testdb.MySQL}, func(t *testing.T, db *testdb.DB) {
		db.Numbered(t, "items", 125_000)
		for snapshot, whole := range map[splitsql.Snapshot]bool{splitsql.SnapshotRequired: true, splitsql.SnapshotOff: false} {
			plan := must(splitsql.Wrap(db.Pool, splitsql.Options{Snapshot: snapshot}).Explain(t.Context(), "SELECT * FROM items"))(t)
			if (plan.Strategy == splitsql.Single) != whole || strings.Contains(plan.Reason, "could share a snapshot") != whole {
				t.Errorf("under %v: %+v", snapshot, plan)
			}
		}
	})
}
