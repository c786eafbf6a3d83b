package source

import (
	"database/sql"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// sqliteWith returns a new database that script has filled, open for reading.
func sqliteWith(t *testing.T, script string) *DB {
	url := "sqlite:" + filepath.Join(t.TempDir(), "a.db")
	writable, err := OpenWritable(t.Context(), url)
	check(t, err)
	defer writable.Close()
	_, err = writable.Exec(script)
	check(t, err)
	db, err := Open(t.Context(), url)
	check(t, err)
	t.Cleanup(func() { db.Close() })
	return db
}

func dump(t *testing.T, rows *sql.Rows) string {
	defer rows.Close()
	names, err := rows.Columns()
	check(t, err)
	text := fmt.Sprintf("%q\n", names)
	for rows.Next() {
		values, dests := make([]any, len(names)), make([]any, len(names))
		for i := range values {
			dests[i] = &values[i]
		}
		check(t, rows.Scan(dests...))
		for _, v := range values {
			text += fmt.Sprintf("%T %[1]v, ", v)
		}
		text += "\n"
	}
	check(t, rows.Err())
	return text
}

// The oracle declares its dates as WHENCE, which has the same affinity and means nothing to the driver.
func TestSQLiteDatesStayAsStored(t *testing.T) {
	const script = `CREATE TABLE t (id INTEGER PRIMARY KEY, at DateTime COLLATE NOCASE, r REAL, n INT);
		CREATE VIEW v AS SELECT * FROM t ORDER BY id DESC;
		INSERT INTO t VALUES (1, '2024-05-01T00:00:00.000Z', 1.5, 9007199254740993), (2, '2024-05-01', 2, 2), (3, 1714521600, 3, 3),
			(4, NULL, 4, 4), (5, x'00', 5, 5), (6, '2024-05-01 00:00', 6, 6), (7, 2460431.5, 7, 7), (8, '2024-05-01t00:00:00.000z', 8, 8)`
	db, oracle := sqliteWith(t, script), sqliteWith(t, strings.Replace(script, "DateTime", "WHENCE", 1))
	for query, args := range map[string][]any{
		"SELECT * FROM t": nil,
		"SELECT * FROM v": nil,
		"/* a */ SELECT at, at, r * 2 FROM t; -- b":                                                                               nil,
		"SELECT at FROM t ORDER BY -n -- b":                                                                                       nil,
		"SELECT DISTINCT at FROM t ORDER BY at DESC":                                                                              nil,
		"SELECT at, count(*) FROM t GROUP BY at ORDER BY 2, 1 LIMIT ? OFFSET ?":                                                   {4, 1},
		"SELECT (SELECT at FROM t WHERE id = ?2), at AS `a``b` FROM t WHERE at > ?1":                                              {"2024", 2},
		"SELECT * FROM t a JOIN t b ON a.id = b.id + 1 ORDER BY b.r DESC":                                                         nil,
		"SELECT at, lag(at) OVER (ORDER BY id) FROM t ORDER BY id DESC":                                                           nil,
		"SELECT at, r FROM t UNION ALL SELECT at, n FROM t":                                                                       nil,
		"SELECT * FROM (SELECT at, r FROM t UNION ALL SELECT at, n FROM t)":                                                       nil,
		"SELECT at, r AS x FROM t UNION SELECT at, n FROM t ORDER BY x DESC, at LIMIT 5":                                          nil,
		"WITH w AS (SELECT * FROM t) SELECT at FROM w EXCEPT SELECT at FROM t WHERE id = 2":                                       nil,
		"SELECT at FROM t INTERSECT SELECT at FROM t ORDER BY at DESC":                                                            nil,
		"VALUES ((SELECT at FROM t WHERE id = 2)), (1)":                                                                           nil,
		"WITH RECURSIVE c AS (SELECT id, at FROM t WHERE id = 2 UNION ALL SELECT id + 1, at FROM c WHERE id < 4) SELECT * FROM c": nil,
	} {
		rows, err := oracle.Query(query, args...)
		check(t, err)
		want := dump(t, rows)
		rows, err = db.Query(query, args...)
		check(t, err)
		if got := dump(t, rows); got != want {
			t.Errorf("%s:\n%s\nwant:\n%s", query, got, want)
		}
	}
}
