package checks

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/splitsql/splitsql"
	"github.com/splitsql/splitsql/internal/testdb"
)

// small has a scan read little ahead, so that most chunks come after what a test does at row 10.
var small = splitsql.Options{ChunkRows: 40, Memory: 16 << 10}

func with(opts splitsql.Options, snapshot splitsql.Snapshot) splitsql.Options {
	opts.Snapshot = snapshot
	return opts
}

func long(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("takes seconds")
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// soon turns a hang into a failure.
func soon(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	t.Cleanup(cancel)
	return ctx
}

func open(t *testing.T, pool *sql.DB, opts splitsql.Options, query string) *splitsql.Cursor {
	t.Helper()
	c, err := splitsql.Wrap(pool, opts).ParallelQuery(soon(t), query)
	must(t, err)
	t.Cleanup(func() { _ = c.Close() })
	if c.Plan().Strategy == splitsql.Single {
		t.Fatalf("%s is not split: %s", query, c.Plan().Reason)
	}
	return c
}

func take(t *testing.T, c *splitsql.Cursor, n int) (rows [][]any) {
	t.Helper()
	for range n {
		if !c.Next() {
			t.Fatalf("only %d rows of %d: %v", len(rows), n, c.Err())
		}
		row, err := testdb.ScanRow(c)
		must(t, err)
		rows = append(rows, row)
	}
	return rows
}

// stop reads n rows, and returns them with the checkpoint, which has been through JSON.
func stop(t *testing.T, c *splitsql.Cursor, n int) (rows [][]any, at splitsql.Checkpoint) {
	t.Helper()
	rows = take(t, c, n)
	data, err := json.Marshal(c.Ack())
	must(t, err)
	must(t, c.Close())
	must(t, json.Unmarshal(data, &at))
	return rows, at
}

func plain(t *testing.T, pool *sql.DB, query string) [][]any {
	t.Helper()
	return (&testdb.DB{Pool: pool}).Rows(t, query)
}

// run executes statements that are separated by semicolons.
func run(t *testing.T, db *testdb.DB, statements string) {
	t.Helper()
	must(t, db.Run(t.Context(), strings.Split(statements, ";")...))
}

func ranges(query string, total, each int64) splitsql.Enumerator {
	return func(_ context.Context, n int64) (splitsql.Split, error) {
		if n*each >= total {
			return splitsql.Split{}, io.EOF
		}
		return splitsql.Split{ID: fmt.Sprint(n), Query: fmt.Sprintf("%s WHERE id > %d AND id <= %d", query, n*each, (n+1)*each)}, nil
	}
}

// account makes a user who may read the database, with at most so many connections, or any number if 0.
func account(t *testing.T, db *testdb.DB, connections int) testdb.Source {
	t.Helper()
	source := db.Source
	source.User, source.Password = db.Name, "reader"
	create := "CREATE USER %[1]s@'127.0.0.1' IDENTIFIED BY 'reader' WITH MAX_USER_CONNECTIONS %[2]d; GRANT SELECT, LOCK TABLES ON %[1]s.* TO %[1]s@'127.0.0.1'"
	drop := []string{"DROP USER " + source.User + "@'127.0.0.1'"}
	if db.Kind == testdb.Postgres {
		create = "CREATE ROLE %[1]s LOGIN PASSWORD 'reader' CONNECTION LIMIT %[2]d; GRANT SELECT ON ALL TABLES IN SCHEMA public TO %[1]s"
		if drop = []string{"DROP OWNED BY " + source.User, "DROP ROLE " + source.User}; connections == 0 {
			connections = -1
		}
	}
	run(t, db, fmt.Sprintf(create, source.User, connections))
	t.Cleanup(func() { must(t, db.Run(context.WithoutCancel(t.Context()), drop...)) })
	return source
}

func eventually(t *testing.T, what string, ok func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !ok(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting until %s", what)
		}
	}
}

func wantError(t *testing.T, err, kind error, cause string) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), cause) {
		t.Errorf("got %v; want %q, naming %q", err, kind, cause)
	}
}
