package cli

import (
	"path/filepath"
	"testing"

	"github.com/splitsql/splitsql/internal/testdb"
)

func TestAFileKeepsTheLineEndsOfItsLiterals(t *testing.T) {
	path := write(t, filepath.Join(t.TempDir(), "q.sql"), "-- a\r\nSELECT 'a\r\nb' AS v\r\n")
	testdb.Each(t, testdb.Local, func(t *testing.T, db *testdb.DB) {
		sameText(t, start(t, "export", "--db", db.URL(), "--file", path, "--out", "-").succeeds(t), "v\n\"a\r\nb\"\n")
	})
}

func TestAnInvisibleCharacterIsNamed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "q.sql")
	testdb.Each(t, testdb.Local, func(t *testing.T, db *testdb.DB) {
		for text, want := range map[string]string{
			"\r\n-- a\u00a0b\r\nSELECT\u00a01": "line 3 has the character U+00A0 (no-break space) at column 7",
			"SELECT 1 AS a,\n2 \u200bb":        "line 2 has the character U+200B",
		} {
			start(t, "export", "--db", db.URL(), "--file", write(t, path, text), "--out", "-").fails(t, 2, want)
		}
		sameText(t, query(t, db.URL(), "SELECT 'a\u00a0b' AS \"c\u00a0d\" /*\u00a0*/").succeeds(t), "c\u00a0d\na\u00a0b\n")
	})
}

func TestColumnsNamedLikeVerbs(t *testing.T) {
	db := testdb.New(t, testdb.Postgres)
	db.Exec(t, "CREATE TABLE rights (id int PRIMARY KEY, update int, delete int, insert int); INSERT INTO rights VALUES (1, 1, 0, 5), (2, 0, 1, 6), (3, 1, 1, 7)")
	sameText(t, query(t, db.URL(), "SELECT update, insert FROM rights WHERE delete = 1 ORDER BY id", "--chunk-rows", "1").succeeds(t), "update,insert\n0,6\n1,7\n")
}
