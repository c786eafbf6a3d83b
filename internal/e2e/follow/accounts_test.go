package follow_test

import (
	"fmt"
	"testing"

	"github.com/splitsql/splitsql"
	"github.com/splitsql/splitsql/internal/testdb"
)

// account returns the database as a new account sees it, which has only the given privileges.
func account(t *testing.T, db *testdb.DB, name string, grants ...string) *testdb.DB {
	t.Helper()
	reader := db.Source
	reader.User, reader.Password = db.Name+name, "reader"
	accounts := []string{reader.User}
	create, drop := "CREATE ROLE %s LOGIN PASSWORD 'reader'", "DROP OWNED BY %s; DROP ROLE %[1]s"
	if db.Kind.IsMySQL() {
		// MariaDB's anonymous account for localhost would win over one for any host.
		accounts = []string{reader.User + "@'%'", reader.User + "@localhost"}
		create, drop = "CREATE USER %s IDENTIFIED BY 'reader'", "DROP USER %s"
	}
	for _, who := range accounts {
		db.Exec(t, fmt.Sprintf(create, who))
		t.Cleanup(func() { _, _ = db.Pool.Exec(fmt.Sprintf(drop, who)) })
		for _, grant := range grants {
			db.Exec(t, "GRANT "+grant+" TO "+who)
		}
	}
	return &testdb.DB{Source: reader, Pool: reader.Open(t)}
}

func TestKeyThatTheAccountMayNotRead(t *testing.T) {
	testdb.Each(t, testdb.Servers, func(t *testing.T, db *testdb.DB) {
		db.Exec(t, "CREATE TABLE events (secret INT PRIMARY KEY, id INT NOT NULL UNIQUE, mark INT NOT NULL)")
		db.Exec(t, "CREATE INDEX events_mark ON events (mark)")
		db.Exec(t, "INSERT INTO events VALUES (9, 1, 1), (8, 2, 1), (7, 3, 1), (6, 4, 2)")
		opts := splitsql.Options{ChunkRows: 2, Guarantee: splitsql.ExactlyOnce}

		f := follow(t, account(t, db, "a", "SELECT (id, mark) ON events"), opts)
		first, err := f.read(1)
		must(t, err)
		sameIDs(t, append(first, f.window()...), 1, 2, 3, 4)

		f = follow(t, account(t, db, "b", "SELECT (mark) ON events"), opts)
		f.query = "SELECT mark FROM events"
		f.expect(1, 1, 1, 2)
	})
}

func TestAccountWithAViewAlone(t *testing.T) {
	testdb.Each(t, testdb.Servers, func(t *testing.T, db *testdb.DB) {
		table, grants := "hidden", []string{"SELECT", "SELECT, SHOW VIEW"}
		if db.Kind == testdb.Postgres {
			db.Exec(t, "CREATE SCHEMA private")
			table, grants = "private.hidden", grants[:1]
		}
		db.Exec(t, "CREATE TABLE "+table+" (id INT PRIMARY KEY, secret INT)")
		db.Exec(t, "CREATE VIEW events AS SELECT id, id AS mark FROM "+table)
		for i, grant := range grants {
			db.Exec(t, "DELETE FROM "+table)
			db.Exec(t, "INSERT INTO "+table+" (id) VALUES (1), (2), (3)")
			f := follow(t, account(t, db, fmt.Sprint(i), grant+" ON events"), splitsql.Options{ChunkRows: 2, Guarantee: splitsql.ExactlyOnce})
			first, err := f.read(1)
			must(t, err)
			sameIDs(t, append(first, f.window()...), 1, 2, 3)
			db.Exec(t, "INSERT INTO "+table+" (id) VALUES (4)")
			f.expect(4)
		}
	})
}
