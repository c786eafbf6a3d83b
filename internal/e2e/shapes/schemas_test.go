package shapes

import (
	"testing"

	"github.com/splitsql/splitsql"
	"github.com/splitsql/splitsql/internal/testdb"
)

// A view of SQLite's reads the tables of its own database, though a query would find others first.
func TestAViewIsFollowedToTheTablesOfItsOwnDatabase(t *testing.T) {
	t.Parallel()
	db := testdb.New(t, testdb.SQLite)
	db.Pool.SetMaxOpenConns(1)
	db.Exec(t, `ATTACH ':memory:' AS archive;
		CREATE TABLE items (id integer PRIMARY KEY);
		INSERT INTO items VALUES (1), (2);
		CREATE TABLE archive.items (id integer PRIMARY KEY);
		INSERT INTO archive.items VALUES (1), (2), (3), (4), (5);
		CREATE VIEW archive.old AS WITH c AS (SELECT items.id FROM items) SELECT id FROM c;
		CREATE VIEW archive.plain AS SELECT id FROM items;
		CREATE TABLE marks (id int);
		CREATE INDEX marks_id ON marks (id);
		INSERT INTO marks VALUES (1), (1), (1), (2), (2), (3);
		CREATE VIEW marked AS SELECT id FROM marks;
		CREATE TEMP TABLE marks (id integer PRIMARY KEY)`)
	for _, query := range []string{"SELECT * FROM archive.plain", "SELECT * FROM old", "SELECT * FROM marked"} {
		rows := must(db.Pool.QueryContext(t.Context(), query))(t)
		want := testdb.Collect(t, rows)
		must(0, rows.Close())(t)
		got, _ := take(t, split(t, db.Pool, splitsql.Options{ChunkRows: 2}, query), len(want)+1)
		testdb.SameRows(t, want, got)
	}
}
