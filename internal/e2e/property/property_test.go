package property

import (
	"context"
	"encoding/json"
	"flag"
	"os"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/splitsql/splitsql"
	_ "github.com/splitsql/splitsql/dialects/pgxwire"
	"github.com/splitsql/splitsql/internal/rowbuf"
	"github.com/splitsql/splitsql/internal/testdb"
)

func TestMain(m *testing.M) {
	flag.Parse()
	defaults := map[string]string{"rapid.seed": "1", "rapid.checks": "8", "rapid.nofailfile": "true"}
	if testing.Short() {
		defaults["rapid.checks"] = "10" // of which rapid then runs a fifth
	}
	flag.Visit(func(given *flag.Flag) { delete(defaults, given.Name) })
	for name, value := range defaults {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

func TestSmallTables(t *testing.T) {
	onEachDatabase(t, func(t *rapid.T, db *testdb.DB) (split bool) {
		tab := drawTable(t, db.Kind)
		execute(t, db, tab.statements()...)
		for range 6 {
			r := drawRun(t, drawQuery(t, db.Kind, tab), 12)
			r.ChunkRows = pick(t, "ChunkRows", 3, 1, 2, 7)
			split = r.check(t, db) || split
		}
		return split
	})
}

func TestGuessedBounds(t *testing.T) {
	onEachDatabase(t, func(t *rapid.T, db *testdb.DB) bool {
		tab := drawLargeTable(t, db.Kind)
		execute(t, db, tab.statements()...)
		q := query{text: "SELECT " + strings.Join(tab.indexed(), ", ") + ", n FROM t"}
		if flip(t, "filtered") {
			q.text += pick(t, "where", " WHERE n < 300 OR ", " WHERE ") + q.drawFilter(t, tab)
		}
		if flip(t, "ordered") {
			order := strings.Join(tab.index, ", ")
			if flip(t, "backwards") {
				order = strings.ReplaceAll(strings.Join(tab.index, " DESC, ")+" DESC", " DESC DESC", "")
			}
			q.text, q.sorted = q.text+" ORDER BY "+order, len(tab.index)
		}
		q.text = db.Rebind(q.text)
		r := drawRun(t, q, 1000)
		r.MustSplit, r.Memory = true, pick[int64](t, "Memory", 128<<10, 64<<10, 256<<10)
		return r.check(t, db)
	})
}

// onEachDatabase checks a property, which reports whether it met a query that was split.
func onEachDatabase(t *testing.T, property func(*rapid.T, *testdb.DB) bool) {
	t.Parallel()
	for _, kind := range testdb.All {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			// Tables come and go under one name, so a cached description would be stale.
			db := testdb.New(t, kind, map[testdb.Kind]string{testdb.Postgres: "default_query_exec_mode=describe_exec"}[kind])
			db.Pool.SetMaxIdleConns(8)
			if kind == testdb.Postgres {
				db.Exec(t, "CREATE COLLATION blind (provider = icu, locale = 'und-u-ks-level2', deterministic = false)")
			}
			db.Exec(t, "CREATE TABLE u (id int NOT NULL PRIMARY KEY, m int NULL)")
			db.Exec(t, "INSERT INTO u SELECT i, NULLIF(i * i % 23, 1) FROM "+kind.Series(20))
			split := false
			rapid.Check(t, func(t *rapid.T) { split = property(t, db) || split })
			if !split {
				t.Error("no query was split")
			}
		})
	}
}

func execute(t *rapid.T, db *testdb.DB, statements ...string) {
	for _, statement := range statements {
		t.Logf("%.2000s;", statement)
		_, err := db.Pool.ExecContext(t.Context(), statement)
		must(t, err)
	}
}

// run is one way to read a query.
type run struct {
	query
	splitsql.Options
	// parts is how many checkpoints Partition is asked for, or 0.
	parts int
	// stops has the rows that each cursor reads before the next resumes it. The last reads all.
	stops []int
	hooks bool
}

func drawRun(t *rapid.T, q query, longestStop int) run {
	return run{
		query: q,
		Options: splitsql.Options{
			Key: q.key, Workers: pick(t, "Workers", 3, 1, 2), Memory: pick[int64](t, "Memory", 0, 0, 1, 8<<10),
			Guarantee: pick(t, "Guarantee", splitsql.ExactlyOnce, splitsql.AtLeastOnce, splitsql.AtMostOnce),
			Snapshot:  pick(t, "Snapshot", splitsql.SnapshotAuto, splitsql.SnapshotOff),
		},
		parts: pick(t, "parts", 0, 0, 0, 3),
		stops: rapid.SliceOfN(rapid.IntRange(0, longestStop), 0, 3).Draw(t, "stops"),
		hooks: flip(t, "hooks"),
	}
}

// check compares the run with the plain query, and reports whether it was split.
func (r run) check(t *rapid.T, db *testdb.DB) bool {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	if !r.hooks {
		ctx = rowbuf.WithoutHooks(ctx)
	}
	t.Logf("%s; arguments %v, key %v", r.text, r.args, r.key)
	rows, err := db.Pool.QueryContext(ctx, r.text, r.args...)
	must(t, err)
	defer rows.Close()
	want := testdb.Collect(t, rows)
	got, plan := r.read(ctx, t, splitsql.Wrap(db.Pool, r.Options))
	t.Logf("%+v", plan)
	if r.merges {
		want, got = folded(want, -1), folded(got, -1)
	}
	switch {
	case len(r.stops) == 0, r.Guarantee == splitsql.ExactlyOnce, r.Guarantee == splitsql.AtLeastOnce && plan.Unique:
		testdb.SameRows(t, want, got)
		testdb.SameSequence(t, folded(want, r.sorted), folded(got, r.sorted))
	case r.Guarantee == splitsql.AtLeastOnce:
		mustContain(t, got, want)
	default:
		mustContain(t, want, got)
	}
	return plan.Strategy != splitsql.Single
}

func (r run) read(ctx context.Context, t *rapid.T, db *splitsql.DB) (got [][]any, plan splitsql.Plan) {
	parts, stops := []splitsql.Checkpoint{{}}, r.stops
	if r.parts > 0 {
		var err error
		parts, err = db.Partition(ctx, r.parts, r.text, r.args...)
		must(t, err)
	}
	for _, from := range parts {
		for !from.Done() {
			cursor, err := db.Resume(ctx, from, r.text, r.args...)
			must(t, err)
			for n := 0; (len(stops) == 0 || n < stops[0]) && cursor.Next(); n++ {
				row, err := testdb.ScanRow(cursor)
				must(t, err)
				got = append(got, row)
			}
			plan, stops = cursor.Plan(), stops[min(1, len(stops)):]
			stored, err := json.Marshal(cursor.Ack())
			must(t, cursor.Close(), cursor.Err(), err, json.Unmarshal(stored, &from))
		}
	}
	return got, plan
}

// folded returns the first so many columns, or all for -1, with text in lower case.
func folded(rows [][]any, width int) [][]any {
	out := make([][]any, len(rows))
	for i, row := range rows {
		if width >= 0 {
			row = row[:width]
		}
		for _, value := range row {
			switch v := value.(type) {
			case string:
				value = strings.ToLower(v)
			case []byte:
				value = strings.ToLower(string(v))
			}
			out[i] = append(out[i], value)
		}
	}
	return out
}

func mustContain(t *rapid.T, all, some [][]any) {
	left := map[string]int{}
	for _, row := range all {
		left[testdb.FormatRow(row)]++
	}
	for _, row := range some {
		text := testdb.FormatRow(row)
		if left[text]--; left[text] < 0 {
			t.Fatalf("the guarantee is broken for the row %s", text)
		}
	}
}

func must(t *rapid.T, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatalf("%v", err)
		}
	}
}
