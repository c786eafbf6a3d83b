package cases

import (
	"database/sql"
	"testing"

	"github.com/splitsql/splitsql"
	"github.com/splitsql/splitsql/internal/testdb"
)

// The walk and the chunks may each pass over the index once. A sort for every chunk would read far more.
func TestEnumKeyBesideAFilterOnIt(t *testing.T) {
	t.Parallel()
	const rows = 4000
	testdb.Each(t, []testdb.Kind{testdb.MariaDB, testdb.MySQL}, func(t *testing.T, db *testdb.DB) {
		db.Exec(t, "CREATE TABLE t (id int PRIMARY KEY, e enum('z','y','x','w') NOT NULL, n int, KEY (e))")
		db.Exec(t, "INSERT INTO t SELECT i, i % 4 + 1, i FROM "+db.Kind.Series(rows))
		db.Analyze(t, "t")
		for _, query := range []string{
			"SELECT * FROM t WHERE e IN ('y', 'w') ORDER BY e, id",
			"SELECT * FROM t WHERE e = 'y' ORDER BY e DESC, id DESC",
			"SELECT * FROM t WHERE e = 2 ORDER BY e, id",
		} {
			var got [][]any
			read := db.RowsRead(t, func(pool *sql.DB) {
				cursor, err := splitsql.Wrap(pool, splitsql.Options{ChunkRows: 40, MustSplit: true}).ParallelQuery(t.Context(), query)
				must(t, err)
				defer cursor.Close()
				got = testdb.Collect(t, cursor)
			})
			testdb.SameSequence(t, db.Rows(t, query), got)
			if read > 2*rows {
				t.Errorf("%s: the server read %d rows of %d", query, read, rows)
			}
		}
	})
}
