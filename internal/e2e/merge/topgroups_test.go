package merge

import (
	"database/sql"
	"strings"
	"testing"

	"github.com/splitsql/splitsql"
	"github.com/splitsql/splitsql/internal/testdb"
)

const asTopRows, asTotals = "the top rows are merged", "the totals are merged"

// sales has so many rows, four for each buyer. Some have no shop, and the codes differ in case.
func sales(t *testing.T, db *testdb.DB, rows int) {
	t.Helper()
	code := "CONCAT(CASE WHEN i % 3 = 0 THEN 'A' ELSE 'a' END, i % 37)"
	if db.Kind == testdb.SQLite {
		code = "'a' || (i % 37)"
	}
	db.Exec(t, "CREATE TABLE sales (id int PRIMARY KEY, buyer int NOT NULL, shop int, till int, code varchar(9) NOT NULL, kind int NOT NULL, price int NOT NULL)")
	db.Exec(t, "INSERT INTO sales SELECT i, (i - i % 4) / 4, NULLIF(i % 7, 0), NULLIF(i % 5, 0), "+code+", i % 3, i * 7919 % 1009 FROM "+db.Kind.Series(rows)+" ORDER BY i")
	for _, columns := range []string{"buyer", "shop, till", "code"} {
		db.Exec(t, "CREATE INDEX by_"+columns[:4]+" ON sales ("+columns+")")
	}
	db.Analyze(t, "sales")
	db.Numbered(t, "buyers", rows/4)
}

func TestTopGroupsAreRankedWithinChunks(t *testing.T) {
	testdb.Each(t, merging, func(t *testing.T, db *testdb.DB) {
		t.Parallel()
		sales(t, db, 600)
		for query, way := range map[string]string{
			"SELECT buyer, sum(price) AS paid FROM sales GROUP BY buyer ORDER BY paid DESC, buyer LIMIT 5":                                      asTopRows,
			"SELECT avg(price) FROM sales WHERE kind > 0 GROUP BY buyer HAVING count(*) > 2 ORDER BY 1, buyer LIMIT 4 OFFSET 3":                 asTopRows,
			"SELECT buyer, kind, count(DISTINCT shop) AS n FROM sales GROUP BY kind, buyer ORDER BY n DESC, 1, 2 LIMIT 9":                       asTotals,
			"SELECT shop, till, max(price) FROM sales GROUP BY shop, till ORDER BY max(price), 1, 2 LIMIT 30":                                   asTopRows,
			"SELECT shop, till FROM sales GROUP BY shop, till ORDER BY min(till), 1, 2 LIMIT 12":                                                asTopRows,
			"SELECT code, sum(price) FROM sales GROUP BY code ORDER BY 2 DESC, 1 LIMIT 6":                                                       asTopRows,
			"SELECT b.note, sum(price) FROM buyers b JOIN sales ON buyer = b.id GROUP BY b.id, b.note ORDER BY 2 DESC, b.id LIMIT 7":            asTopRows,
			"SELECT b.id, count(s.id) FROM buyers b LEFT JOIN sales s ON buyer = b.id AND price > 500 GROUP BY b.id ORDER BY 2, 1 LIMIT 20":     asTopRows,
			"SELECT buyer, sum(price) FROM sales WHERE price < 0 GROUP BY buyer ORDER BY 2 LIMIT 5":                                             asTopRows,
			"WITH c AS (SELECT buyer, price FROM sales) SELECT sum(price), (SELECT sum(price) FROM c) FROM c GROUP BY buyer ORDER BY 1 LIMIT 5": asTotals,
			"SELECT shop, till, sum(price) FROM sales GROUP BY shop, till ORDER BY 3, 1, 2 LIMIT 100":                                           asTopRows,
			"SELECT kind, sum(price) FROM sales GROUP BY kind ORDER BY 2 LIMIT 2":                                                               asTotals,
			"SELECT buyer % 50, sum(price) FROM sales GROUP BY buyer % 50 ORDER BY 2, 1 LIMIT 2":                                                asTotals,
			"SELECT DISTINCT sum(kind) AS n FROM sales GROUP BY buyer ORDER BY n LIMIT 2":                                                       asTotals,
			"SELECT buyer, sum(price), sum(sum(price)) OVER () FROM sales GROUP BY buyer ORDER BY 2, 1 LIMIT 3":                                 asTotals,
			"SELECT buyer, sum(price) paid -- in cents\nFROM sales GROUP BY 1 HAVING paid > 2000 ORDER BY 2, 1 LIMIT 900":                       asTopRows,
		} {
			for _, guarantee := range []splitsql.Guarantee{splitsql.AtLeastOnce, splitsql.ExactlyOnce} {
				options := splitsql.Options{Snapshot: splitsql.SnapshotOff, ChunkRows: 40, MustSplit: true, Guarantee: guarantee}
				if plan, _ := same(t, db.Pool, options, query); !strings.Contains(plan.Reason, way) {
					t.Errorf("%s: %+v; want %q", query, plan, way)
				}
			}
		}
	})
}

func TestByDefaultOnlySmallGroupsAreRankedWithinChunks(t *testing.T) {
	if testing.Short() {
		t.Skip("takes seconds")
	}
	testdb.Each(t, merging, func(t *testing.T, db *testdb.DB) {
		t.Parallel()
		sales(t, db, 200_000) // InnoDB's estimate may be a quarter too low
		for query, reason := range map[string]string{
			"SELECT buyer, sum(price) FROM sales GROUP BY buyer ORDER BY 2 DESC, 1 LIMIT 10":          asTopRows,
			"SELECT shop, sum(price) FROM sales GROUP BY shop ORDER BY 2 DESC, 1 LIMIT 3":             asTotals,
			"SELECT buyer, sum(price * 1e-1) FROM sales GROUP BY buyer ORDER BY count(*), 1 LIMIT 10": "a sum of floats",
			"SELECT buyer, sum(price) FROM sales GROUP BY buyer ORDER BY buyer LIMIT 10":              "too few to gain",
		} {
			if plan, _ := same(t, db.Pool, splitsql.Options{Snapshot: splitsql.SnapshotRequired}, query); !strings.Contains(plan.Reason, reason) {
				t.Errorf("%s: %+v; want %q", query, plan, reason)
			}
		}
	})
}

func TestALargeTopGroupIsReadOnce(t *testing.T) {
	testdb.Each(t, mysqlKinds, func(t *testing.T, db *testdb.DB) {
		const rows, query = 20_000, "SELECT buyer, sum(price) FROM sales GROUP BY buyer ORDER BY 2 DESC, 1 LIMIT 3"
		db.Exec(t, "CREATE TABLE sales (buyer int, id int, price int NOT NULL, PRIMARY KEY (buyer, id))")
		db.Exec(t, "INSERT INTO sales SELECT IF(i % 10 = 0, i, 5001), i, i % 101 FROM "+db.Kind.Series(rows))
		db.Analyze(t, "sales")
		read := func(query string) int64 {
			return db.RowsRead(t, func(pool *sql.DB) {
				if plan, _ := same(t, pool, splitsql.Options{Snapshot: splitsql.SnapshotOff, MustSplit: true}, query); !strings.Contains(plan.Reason, asTopRows) {
					t.Errorf("%s: %+v", query, plan)
				}
			})
		}
		if largest, smallest := read(query), read(strings.Replace(query, "DESC", "ASC", 1)); largest > smallest+rows/4 {
			t.Errorf("%d rows were read for the largest groups, and %d for the smallest", largest, smallest)
		}
	})
}
