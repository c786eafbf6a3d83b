package merge

import (
	"database/sql"
	"strings"
	"testing"

	"github.com/splitsql/splitsql"
	"github.com/splitsql/splitsql/internal/testdb"
)

func TestCorrelatedSubqueryMakesFewRowsWorthMerging(t *testing.T) {
	if testing.Short() {
		t.Skip("takes seconds")
	}
	testdb.Each(t, mysqlKinds, func(t *testing.T, db *testdb.DB) {
		t.Parallel()
		db.Exec(t, "CREATE TABLE t (id int PRIMARY KEY, buyer int NOT NULL, price int NOT NULL, KEY (buyer))")
		db.Exec(t, "INSERT INTO t SELECT i, i % 1000, i * 7 % 101 FROM "+db.Kind.Series(20_000))
		db.Analyze(t, "t")
		off := splitsql.Options{Snapshot: splitsql.SnapshotOff}
		if plan, _ := same(t, db.Pool, off, "SELECT sum(price) FROM t WHERE price < (SELECT max(x.price) FROM t x WHERE x.buyer = t.buyer)"); !isMerged(plan) {
			t.Errorf("%+v", plan)
		}
		if plan, _ := same(t, db.Pool, off, "SELECT sum(price) FROM t WHERE price < 90"); isMerged(plan) {
			t.Errorf("%+v", plan)
		}
	})
}

// The end of the trial chunk is computed for an even key, and walked to for one with a gap.
func TestPlanningAJoinReadsLittleOfAnEvenKey(t *testing.T) {
	if testing.Short() {
		t.Skip("takes seconds")
	}
	testdb.Each(t, mysqlKinds, func(t *testing.T, db *testdb.DB) {
		const rows = 200_000
		db.Numbered(t, "t", rows)
		db.Numbered(t, "groups_", 100)
		planning := func() int64 {
			return db.RowsRead(t, func(pool *sql.DB) {
				plan, err := splitsql.Wrap(pool, splitsql.Options{Snapshot: splitsql.SnapshotOff}).
					Explain(t.Context(), "SELECT max(g.note), sum(t.id) FROM t LEFT JOIN groups_ g ON g.id = t.grp")
				if must(t, err); !isMerged(plan) {
					t.Errorf("%+v", plan)
				}
			})
		}
		if read := planning(); read > rows/16 {
			t.Errorf("planning read %d rows", read)
		}
		db.Exec(t, "INSERT INTO t (id, grp, note) VALUES (100000000, 1, 'far')")
		if read := planning(); read < rows/10 {
			t.Errorf("with a gap in the key, planning read only %d rows", read)
		}
	})
}

func TestAJoinIsCutWhereItStartsIfTheLargestTableWouldRepeatIt(t *testing.T) {
	if testing.Short() {
		t.Skip("takes seconds")
	}
	testdb.Each(t, mysqlKinds, func(t *testing.T, db *testdb.DB) {
		t.Parallel()
		db.Numbered(t, "parts", 4000)
		db.Exec(t, "CREATE TABLE items (id int PRIMARY KEY, part bigint NOT NULL, price int NOT NULL, KEY (part))")
		db.Exec(t, "INSERT INTO items SELECT i, 1 + i % 4000, i % 101 FROM "+db.Kind.Series(300_000)+" ORDER BY i")
		db.Analyze(t, "items")
		query := "SELECT STRAIGHT_JOIN grp, sum(price) FROM parts p JOIN items ON part = p.id GROUP BY grp"
		if plan, progress := same(t, db.Pool, splitsql.Options{Snapshot: splitsql.SnapshotOff}, query); !strings.Contains(plan.Reason, "each range of p on") || progress.Chunks < 4 {
			t.Errorf("%+v, %+v", plan, progress)
		}
	})
}

func TestSamplesTellGroupsThatRecurFromThoseThatKeepComing(t *testing.T) {
	if testing.Short() {
		t.Skip("takes seconds")
	}
	testdb.Each(t, merging, func(t *testing.T, db *testdb.DB) {
		t.Parallel()
		db.Numbered(t, "t", 200_000)
		for group, pays := range map[string]bool{
			"id % 300":                true,
			"id - id % 500":           true,
			"id - id % 10":            false,
			"id * 7919 % 50021":       false,
			"id * (id % 5 = 0) - grp": false, // a few large groups, and many of one row
		} {
			plan, err := splitsql.Wrap(db.Pool, splitsql.Options{Snapshot: splitsql.SnapshotOff}).Explain(t.Context(), "SELECT count(*) FROM t GROUP BY "+group)
			if must(t, err); isMerged(plan) != pays || !pays && !strings.Contains(plan.Reason, "so many groups") {
				t.Errorf("%s: %+v", group, plan)
			}
		}
	})
}
