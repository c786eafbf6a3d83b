package engine

import (
	"slices"
	"testing"

	"github.com/splitsql/splitsql"
	"github.com/splitsql/splitsql/internal/testdb"
)

// Rows that differ only in letter case tie under these types, and the server may swap them.
func TestResumeAmongRowsThatCompareAsEqual(t *testing.T) {
	testdb.Each(t, testdb.Local, func(t *testing.T, db *testdb.DB) {
		text := "varchar(8) COLLATE utf8mb4_general_ci"
		switch db.Kind {
		case testdb.Postgres:
			db.Exec(t, "CREATE EXTENSION citext")
			text = "citext"
		case testdb.SQLite:
			text = "text COLLATE NOCASE"
		}
		db.Exec(t, "CREATE TABLE words (word "+text+")")
		fill := func(values string) {
			db.Exec(t, "DELETE FROM words")
			db.Exec(t, "INSERT INTO words VALUES "+values)
		}
		var got []string
		read := func(c *splitsql.Cursor, most int) {
			for word := ""; len(got) < most && c.Next(); got = append(got, word) {
				must(t, c.Scan(&word))
			}
			must(t, c.Err())
		}
		const query = "SELECT word FROM words"
		opts := splitsql.Options{Key: []string{"word"}, ChunkRows: 10, Guarantee: splitsql.ExactlyOnce}
		fill("('ab'), ('aB'), ('Ab'), ('AB')")
		c := open(t, db.Pool, opts, query)
		read(c, 1)
		from := c.Ack()
		must(t, c.Close())
		fill("('AB'), ('Ab'), ('aB'), ('ab')")
		read(resume(t, db.Pool, opts, from, query), 5)
		if slices.Sort(got); !slices.Equal(got, []string{"AB", "Ab", "aB", "ab"}) {
			t.Errorf("got %q", got)
		}
	})
}
