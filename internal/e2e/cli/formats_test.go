package cli

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/splitsql/splitsql/internal/testdb"
)

func TestTSV(t *testing.T) {
	db, dir := testdb.New(t, testdb.SQLite), t.TempDir()
	for out, file := range map[string]string{"a.TSV": "", "b.tsv/": "part-00001.tsv"} {
		query(t, db.URL(), `SELECT 'a,b' AS v, 'c' || char(9) AS w, NULL AS x, '' AS y, 'say "z"' AS z`, "--out", dir+"/"+out).succeeds(t)
		sameText(t, readFile(t, dir+"/"+out+file), "v\tw\tx\ty\tz\na,b\t\"c\t\"\t\t\"\"\t\"say \"\"z\"\"\"\n")
	}
}

func TestAnExtensionThatIsNotWrittenGivesAWarning(t *testing.T) {
	db, dir := testdb.New(t, testdb.SQLite), t.TempDir()
	for name, ext := range map[string]string{"a.XLSX": ".xlsx", "a.csv.zip": ".zip", "a.xml.gz": ".xml", "a.txt": "", "a.2026": "", "a": ""} {
		p := query(t, db.URL(), "SELECT 1", "-q", "--out", dir+"/"+name)
		if p.succeeds(t); (p.stderr.Len() == 0) != (ext == "") || !strings.Contains(p.stderr.String(), ext) {
			t.Errorf("%s: it said %q", name, &p.stderr)
		}
	}
}

// totals reads the column total, which must be of that physical type, from the one file that matches.
func totals[T any](t *testing.T, pattern string, kind parquet.Kind) (all []T) {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	if err != nil || len(paths) != 1 {
		t.Fatalf("%s matches %q, %v", pattern, paths, err)
	}
	data := strings.NewReader(readFile(t, paths[0]))
	file, err := parquet.OpenFile(data, data.Size())
	check(t, err)
	if leaf, _ := file.Schema().Lookup("total"); leaf.Node.Type().Kind() != kind {
		t.Fatalf("the schema is %s", file.Schema())
	}
	rows, err := parquet.Read[struct {
		Total T `parquet:"total,optional"`
	}](data, data.Size())
	check(t, err)
	for _, row := range rows {
		all = append(all, row.Total)
	}
	return all
}

// jobIn returns a function that starts job commands on the job j, in a store of its own.
func jobIn(t *testing.T, dir string) func(verb string, args ...string) *process {
	return func(verb string, args ...string) *process {
		return start(t, append([]string{"job", verb, "j", "--store", "sqlite:" + dir + "/jobs.db"}, args...)...)
	}
}

func TestChosenTypes(t *testing.T) {
	testdb.Each(t, testdb.Local, func(t *testing.T, db *testdb.DB) {
		db.Exec(t, "CREATE TABLE t (id INT PRIMARY KEY, price DECIMAL(8,2))")
		db.Exec(t, "INSERT INTO t VALUES (1, 10), (2, 2.5)")
		dir := t.TempDir()
		sum := func(more ...string) *process {
			return query(t, db.URL(), "SELECT sum(price) AS total FROM t", append(more, "--out", dir+"/a.parquet")...)
		}
		if p := sum(); p.succeeds(t) != "" || strings.Contains(p.stderr.String(), "--type") == db.Kind.IsMySQL() {
			t.Errorf("without a type it said %q", &p.stderr)
		}
		p := sum("--type", "total=decimal(12,2)")
		if p.succeeds(t); strings.Contains(p.stderr.String(), "--type") || !slices.Equal(totals[int64](t, dir+"/a.parquet", parquet.Int64), []int64{1250}) {
			t.Errorf("the total is wrong, or it said %q", &p.stderr)
		}
		sum("--type", "total=int64").fails(t, 1, "--type")
		sum("--type", "totl=int64").fails(t, 2, "has only total")

		job := jobIn(t, dir)
		job("create", "--db", db.URL(), "--query", "SELECT id, price AS total FROM t ORDER BY id", "--column", "id", "--lag", "1ms",
			"--format", "parquet", "--type", "total=int32", "--out", dir+"/out").succeeds(t)
		job("run").fails(t, 1, "--type")
		job("edit", "--set", `types=["total=float64"]`).succeeds(t)
		job("run").succeeds(t)
		if got := totals[float64](t, dir+"/out/run-*", parquet.Double); !slices.Equal(got, []float64{10, 2.5}) {
			t.Errorf("the job wrote %v", got)
		}
	})
}

func TestSQLiteExpressionsInParquet(t *testing.T) {
	db, dir := testdb.New(t, testdb.SQLite), t.TempDir()
	db.Exec(t, "CREATE TABLE t (id INTEGER PRIMARY KEY, price DECIMAL(8,2)); INSERT INTO t VALUES (1, 10.00), (2, 2.50)")
	const sql = "SELECT id, price * 3 AS total FROM t ORDER BY id"
	query(t, db.URL(), sql, "--chunk-rows", "1", "--out", dir+"/a.parquet").succeeds(t)
	job := jobIn(t, dir)
	job("create", "--db", db.URL(), "--query", sql, "--column", "id", "--lag", "1ms", "--format", "parquet", "--out", dir+"/out").succeeds(t)
	job("run").succeeds(t)
	for _, pattern := range []string{"/a.parquet", "/out/run-*"} {
		if got := totals[float64](t, dir+pattern, parquet.Double); !slices.Equal(got, []float64{30, 7.5}) {
			t.Errorf("%s holds %v", pattern, got)
		}
	}
}

func TestAJobReportsChangedColumns(t *testing.T) {
	testdb.Each(t, testdb.Local, func(t *testing.T, db *testdb.DB) {
		dir := t.TempDir()
		job := jobIn(t, dir)
		db.Exec(t, "CREATE TABLE t (id INT PRIMARY KEY, old INT)")
		job("create", "--db", db.URL(), "--table", "t", "--column", "id", "--lag", "1ms", "--out", dir+"/out").succeeds(t)
		for _, step := range [][2]string{
			{"INSERT INTO t (id) VALUES (1)", ""},
			{"ALTER TABLE t RENAME COLUMN old TO fresh", ""}, // this run writes no part
			{"INSERT INTO t (id) VALUES (2)", "added fresh, removed old"},
			{"INSERT INTO t (id) VALUES (3)", ""},
		} {
			db.Exec(t, step[0])
			run := job("run", "-q")
			run.succeeds(t)
			var outputs []struct {
				Name  string
				Value any
			}
			check(t, json.Unmarshal([]byte(job("output", "--json").succeeds(t)), &outputs))
			var reported []string
			for _, output := range outputs {
				if changes, _ := output.Value.([]any); output.Name == "columns_changed" {
					for _, change := range changes {
						reported = append(reported, change.(string))
					}
				}
			}
			if said := run.stderr.String(); strings.Join(reported, ", ") != step[1] || (said == "") != (step[1] == "") || !strings.Contains(said, step[1]) {
				t.Errorf("after %s it reported %q and said %q", step[0], reported, said)
			}
		}
	})
}
