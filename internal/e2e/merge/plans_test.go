package merge

import (
	"strings"
	"testing"

	"github.com/splitsql/splitsql"
	"github.com/splitsql/splitsql/internal/testdb"
)

func TestExplainShowsBothStatements(t *testing.T) {
	testdb.Each(t, merging, func(t *testing.T, db *testdb.DB) {
		db.Numbered(t, "t", 200)
		for query, want := range map[string][2]string{
			"SELECT grp, avg(id) FROM t GROUP BY grp ORDER BY 2": {"count(id)", "splitsql_partial"},
			"SELECT note FROM t ORDER BY grp LIMIT 5 OFFSET 2":   {"splitsql_key_0", "LIMIT 5 OFFSET 2"},
		} {
			plan, err := splitsql.Wrap(db.Pool, chunked).Explain(t.Context(), query)
			must(t, err)
			chunk, last, _ := strings.Cut(plan.SQL, ";\n")
			if !isMerged(plan) || !plan.Ordered || plan.Unique || !strings.Contains(chunk, want[0]) || !strings.Contains(last, want[1]) {
				t.Errorf("%s: %+v", query, plan)
			}
		}
	})
}

// Each query runs whole for the reason given. With the reason's advice followed, it is merged.
func TestAdviceWorks(t *testing.T) {
	const onMySQL, onSQLite = "mysql mariadb", "sqlite"
	cases := []struct{ on, query, reason, advised string }{
		{"", "SELECT grp, group_concat(note) FROM t WHERE id < 5 GROUP BY grp", "group_concat() cannot be made", "SELECT grp, min(note) FROM t GROUP BY grp"},
		{"", "SELECT sum(DISTINCT grp) FROM t", "DISTINCT is merged only in a count()", "SELECT DISTINCT grp FROM t"},
		{"", "SELECT count(*) FROM t GROUP BY grp LIMIT 3", "add an ORDER BY", "SELECT count(*) FROM t GROUP BY grp ORDER BY grp LIMIT 3"},
		{onMySQL, "SELECT sysdate() > '2000-01-01', count(*) FROM t", "use now()", "SELECT now() > '2000-01-01', count(*) FROM t"},
		{"", "SELECT json_array(sum(id)) FROM t", "apply it after reading", "SELECT sum(id) FROM t"},
		{"", "SELECT grp, (SELECT max(x.id) FROM t x WHERE x.grp = t.grp) FROM t GROUP BY grp", "a subquery that refers to them", "SELECT grp FROM t GROUP BY grp"},
		{"mariadb sqlite", "SELECT note FROM t WHERE id < 9 GROUP BY grp", "note is neither grouped", "SELECT note FROM t GROUP BY grp, note"},
		{onMySQL, "SELECT sum(id / 3) FROM t", "ROUND it where it is computed", "SELECT sum(ROUND(id / 3, 4)) FROM t"},
		{onMySQL, "SELECT grp, sum(id) FROM t GROUP BY grp WITH ROLLUP", "group plainly", "SELECT grp, sum(id) FROM t GROUP BY grp"},
		{onMySQL, "SELECT avg(id) * 100 - count(*) OVER () FROM t GROUP BY grp", "write it as sum() / count()", "SELECT sum(id) / count(id) * 100 - count(*) OVER () FROM t GROUP BY grp"},
		{onSQLite, "SELECT count(*) FROM t GROUP BY grp HAVING grp > 3", "filter on it in WHERE", "SELECT count(*) FROM t WHERE grp > 3 GROUP BY grp"},
	}
	testdb.Each(t, merging, func(t *testing.T, db *testdb.DB) {
		db.Numbered(t, "t", 200)
		for _, c := range cases {
			if c.on != "" && !strings.Contains(c.on, string(db.Kind)) {
				continue
			}
			if plan, _ := same(t, db.Pool, chunked, c.query); plan.Strategy != splitsql.Single || !strings.Contains(plan.Reason, c.reason) {
				t.Errorf("%s: %+v; want the reason %q", c.query, plan, c.reason)
			}
			if plan, _ := same(t, db.Pool, chunked, c.advised); !isMerged(plan) {
				t.Errorf("%s: %+v", c.advised, plan)
			}
		}
	})
}

func TestByDefaultOnlyWhatPaysIsMerged(t *testing.T) {
	if testing.Short() {
		t.Skip("takes seconds")
	}
	testdb.Each(t, testdb.Local, func(t *testing.T, db *testdb.DB) {
		t.Parallel()
		db.Numbered(t, "t", 125_000)
		db.Numbered(t, "small", 300)
		required, off := splitsql.Options{Snapshot: splitsql.SnapshotRequired}, splitsql.Options{Snapshot: splitsql.SnapshotOff}
		top := ""
		if db.Kind == testdb.SQLite {
			top = "finds top rows as fast"
		}
		for _, c := range []struct {
			options       splitsql.Options
			query, reason string
		}{
			{off, "SELECT grp, count(*), avg(id) FROM t GROUP BY grp", ""},
			{off, "SELECT sum(id), max(note) FROM t WHERE grp <> 3", ""},
			{off, "SELECT * FROM t ORDER BY grp DESC, note LIMIT 20", top},
			{required, "SELECT sum(id), max(note) FROM t WHERE grp <> 3", ""},
			{required, "SELECT count(*) FROM t", "counts all rows faster"},
			{off, "SELECT sum(id) FROM t GROUP BY note HAVING sum(id) < 9", "so many groups"},
			{required, "SELECT sum(grp * 0.25e0) FROM t", "a sum of floats"},
			{required, "SELECT sum(grp) FROM small", "too small"},
			{splitsql.Options{}, "SELECT sum(grp) FROM t", "set SnapshotRequired"},
			{splitsql.Options{Workers: 1, Snapshot: splitsql.SnapshotOff}, "SELECT sum(grp) FROM t", "one connection"},
		} {
			plan, progress := same(t, db.Pool, c.options, c.query)
			if db.Kind == testdb.Postgres {
				if isMerged(plan) || !strings.Contains(plan.Reason, "in parallel by itself") {
					t.Errorf("%s: %+v", c.query, plan)
				}
				continue
			}
			if isMerged(plan) != (c.reason == "") || !strings.Contains(plan.Reason, c.reason) || isMerged(plan) && (progress.Chunks < 4 || progress.Chunks > 10) {
				t.Errorf("%s: %+v, %+v; want the reason %q", c.query, plan, progress, c.reason)
			}
			if c.reason != "" {
				c.options.MustSplit, c.options.Snapshot = true, splitsql.SnapshotRequired
				if plan, err := splitsql.Wrap(db.Pool, c.options).Explain(t.Context(), c.query); err != nil || !isMerged(plan) {
					t.Errorf("%s with MustSplit: %+v, %v", c.query, plan, err)
				}
			}
		}
	})
}

func TestSmallTotalsCostFewRoundTrips(t *testing.T) {
	testdb.Each(t, testdb.Servers, func(t *testing.T, db *testdb.DB) {
		db.Numbered(t, "t", 100)
		source, proxy := db.Proxy(t, testdb.Link{})
		pool := source.Open(t)
		trips := func(options splitsql.Options, query string) int64 {
			wrapped := splitsql.Wrap(pool, options)
			var before int64
			for range 3 { // the first runs dial, prepare and ping
				before = proxy.Traffic().RoundTrips
				must(t, answerOf(wrapped.ParallelQuery(t.Context(), query)).err)
			}
			return proxy.Traffic().RoundTrips - before
		}
		if n, most := trips(splitsql.Options{}, "SELECT sum(id) FROM t"), trips(splitsql.Options{}, "SELECT 1"); n > most {
			t.Errorf("by default a total takes %d round trips, and a query without a table %d", n, most)
		}
		required := splitsql.Options{Snapshot: splitsql.SnapshotRequired}
		for _, query := range []string{"SELECT sum(id) FROM t", "SELECT grp, sum(id) FROM t GROUP BY grp", "SELECT id FROM t ORDER BY grp LIMIT 3"} {
			if n, most := trips(required, query), trips(required, "SELECT id FROM t"); n > most {
				t.Errorf("%s takes %d round trips, and a small scan %d", query, n, most)
			}
		}
	})
}
