package hunt

import (
	"testing"

	"github.com/splitsql/splitsql"
	"github.com/splitsql/splitsql/internal/testdb"
)

// These differences need options that the format of package cases does not have.
func TestFoundUnderOtherOptions(t *testing.T) {
	t.Parallel()
	testdb.Each(t, testdb.Local, func(t *testing.T, db *testdb.DB) {
		db.Exec(t, "CREATE TABLE t (a int NOT NULL, id int NOT NULL, v int, PRIMARY KEY (a, id))")
		db.Exec(t, "INSERT INTO t SELECT i % 3, i, i FROM "+db.Kind.Series(12))
		for name, r := range map[string]run{
			"a merged result resumes under MustSplit": {
				query:   query{text: "SELECT v % 4, count(*) FROM t GROUP BY 1 ORDER BY 1", ordered: true},
				Options: splitsql.Options{MustSplit: true, ChunkRows: 3, Snapshot: splitsql.SnapshotOff, Guarantee: splitsql.ExactlyOnce},
				stops:   []int{1},
			},
			"a chunk without rows follows one without memory": {
				query:   query{text: "SELECT a, id FROM t WHERE v = 5 OR v = 11"},
				Options: splitsql.Options{MustSplit: true, Workers: 1, Memory: 1},
			},
		} {
			r.kind = db.Kind
			if o := r.check(t.Context(), db.Pool); o.failed != nil || o.difference != "" {
				t.Errorf("%s: %+v", name, o)
			}
		}
	})
}

// Package cases does not compare the types of columns.
func TestColumnOfADerivedTableKeepsItsType(t *testing.T) {
	t.Parallel()
	db := testdb.New(t, testdb.MariaDB)
	db.Exec(t, "CREATE TABLE t (id int PRIMARY KEY, i int, c char(4) CHARACTER SET latin1 COLLATE latin1_german1_ci NOT NULL, KEY (i, c DESC))")
	r := run{kind: db.Kind, Options: splitsql.Options{ChunkRows: 2}, query: query{
		text: "SELECT x.c, count(*) OVER (PARTITION BY x.i) FROM (SELECT c, i FROM t) x", manyPlans: true,
	}}
	if o := r.check(t.Context(), db.Pool); o.failed != nil || o.difference != "" || !o.split() {
		t.Errorf("%+v", o)
	}
}
