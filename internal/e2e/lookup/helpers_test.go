package lookup

import (
	"context"
	"database/sql"
	"strings"
	"testing"

	"github.com/splitsql/splitsql/internal/testdb"
	"github.com/splitsql/splitsql/lookup"
)

type changes = []lookup.Change

func change(kind lookup.Kind, row ...any) lookup.Change { return lookup.Change{Kind: kind, Row: row} }
func ins(row ...any) lookup.Change                      { return change(lookup.Insert, row...) }
func del(row ...any) lookup.Change                      { return change(lookup.Delete, row...) }

// teams makes a table in which team 1 has rank 10, team 2 has ranks 20 and 21, and team 3 has
// none. It returns a join on the team, which is not the primary key.
func teams(tb testing.TB, db *testdb.DB) lookup.Options {
	tb.Helper()
	db.Exec(tb, "CREATE TABLE teams (id BIGINT PRIMARY KEY, team BIGINT, rnk BIGINT)")
	db.Exec(tb, "INSERT INTO teams VALUES (1, 1, 10), (2, 2, 20), (3, 2, 21), (4, NULL, 40)")
	return lookup.Options{Table: "teams", On: []string{"team"}, From: []int{0}, Columns: []string{"rnk"}}
}

func stored(opts lookup.Options, state *sql.DB) lookup.Options {
	opts.State, opts.StateName = state, "test"
	return opts
}

// eachStore runs fn on every database, with the state in memory and then in the table's own pool,
// which has one connection.
func eachStore(t *testing.T, fn func(*testing.T, *testdb.DB, lookup.Options)) {
	t.Run("memory", func(t *testing.T) {
		testdb.Each(t, testdb.All, func(t *testing.T, db *testdb.DB) { fn(t, db, teams(t, db)) })
	})
	t.Run("sql", func(t *testing.T) {
		testdb.Each(t, testdb.Local, func(t *testing.T, db *testdb.DB) {
			db.Pool.SetMaxOpenConns(1)
			fn(t, db, stored(teams(t, db), db.Pool))
		})
	})
}

func long(t *testing.T) {
	if testing.Short() {
		t.Skip("takes seconds")
	}
}

func newJoin(t testdb.Failer, pool *sql.DB, opts lookup.Options) *lookup.Join {
	t.Helper()
	j, err := lookup.New(context.Background(), pool, opts)
	if err != nil {
		t.Fatalf("New: %v", err)
	}
	return j
}

func apply(t testdb.Failer, j *lookup.Join, in ...lookup.Change) changes {
	t.Helper()
	out, err := j.Apply(context.Background(), in)
	if err != nil {
		t.Fatalf("Apply: %v", err)
	}
	return out
}

// flat returns each change as a row that starts with its kind.
func flat(list changes) (rows [][]any) {
	for _, c := range list {
		rows = append(rows, append([]any{c.Kind.String()}, c.Row...))
	}
	return rows
}

func same(t testdb.Failer, got changes, want ...lookup.Change) {
	t.Helper()
	testdb.SameSequence(t, flat(want), flat(got))
}

func sameStats(t testdb.Failer, j *lookup.Join, rows, unknown int64) {
	t.Helper()
	if got, want := j.Stats(), (lookup.Stats{Rows: rows, UnknownRetractions: unknown}); got != want {
		t.Fatalf("Stats is %+v, want %+v", got, want)
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("the error is %v, want one with %q", err, part)
	}
}

// numbers returns a change of the kind for each int64 from 1 to n.
func numbers(kind lookup.Kind, n int) changes {
	list := make(changes, n)
	for i := range list {
		list[i] = change(kind, int64(i+1))
	}
	return list
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
