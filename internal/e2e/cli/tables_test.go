package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/splitsql/splitsql/internal/testdb"
)

type manifest struct {
	Version  int
	Snapshot bool
	Tables   []struct {
		Name    string
		Rows    int
		Columns []struct{ Name, Type string }
		Files   []struct{ Name string }
	}
}

// readTables returns the manifest of out, and the ids in each table's folder, which must agree with it.
func readTables(t *testing.T, out string) (m manifest, ids map[string][]int) {
	t.Helper()
	check(t, json.Unmarshal([]byte(readFile(t, out+"manifest.json")), &m))
	ids = map[string][]int{}
	for _, table := range m.Tables {
		folder := out + path.Dir(table.Files[0].Name) + "/"
		ids[table.Name] = readIDs(t, folder)
		if len(ids[table.Name]) != table.Rows || len(names(t, folder)) != len(table.Files) || table.Columns[0].Name != "id" || m.Version != 1 {
			t.Fatalf("the manifest has %+v, and the folder %d rows in %v", table, len(ids[table.Name]), names(t, folder))
		}
	}
	return m, ids
}

func schemaOf(db *testdb.DB) string {
	switch {
	case db.Kind == testdb.SQLite:
		return "main"
	case db.Kind.IsMySQL():
		return db.Name
	}
	return "public"
}

func TestSchema(t *testing.T) {
	testdb.Each(t, testdb.All, func(t *testing.T, db *testdb.DB) {
		for name, rows := range map[string]int{"large": 3000, "small": 30, "tmp_a": 1} {
			db.Numbered(t, name, rows)
		}
		db.Exec(t, "CREATE TABLE hollow (id int)")
		db.Exec(t, "CREATE VIEW seen AS SELECT id FROM small")
		out := t.TempDir() + "/new/"
		export := []string{"export", "--db", db.URL(), "--schema", schemaOf(db), "--exclude", "tmp_[!b]*", "--chunk-rows", "500", "--out", out}
		start(t, export...).succeeds(t)
		sameText(t, strings.Join(names(t, out), " "), "hollow large manifest.json small")
		_, ids := readTables(t, out)
		eachOnce(t, ids["large"], 3000)
		eachOnce(t, ids["small"], 30)

		// A second export replaces the first, and its OR does not escape into the chunks' ranges.
		start(t, append(export, "--where", "id <= 10 OR id <= 1200 -- the rest is old", "--type", "grp=text")...).succeeds(t)
		m, ids := readTables(t, out)
		eachOnce(t, ids["large"], 1200)
		sameText(t, m.Tables[1].Columns[1].Type, "text")

		start(t, append(export, "--where", "grp = 1")...).fails(t, 1, "table hollow: ")
		start(t, append(export, "--type", "lost=text")...).fails(t, 2, "none of the tables")
		sameText(t, strings.Join(names(t, out), " "), "hollow large manifest.json small")

		one := start(t, "export", "--db", db.URL(), "--table", "small", "--where", db.Rebind("id = ?"), "--arg", "7", "--out", "-")
		sameText(t, one.succeeds(t), "id,grp,note\n7,7,row 7\n")
	})
}

func TestTablesAreOfOneMoment(t *testing.T) {
	testdb.Each(t, testdb.All, func(t *testing.T, db *testdb.DB) {
		const rows = 2000
		db.Exec(t, "CREATE TABLE t (id int PRIMARY KEY)")
		db.Exec(t, "CREATE TABLE u (id int PRIMARY KEY)")
		db.Exec(t, "INSERT INTO t SELECT i + 1 FROM "+db.Kind.Series(rows))
		// A writer moves rows from t to u, and back, for as long as the exports run.
		ctx, stop := context.WithCancel(t.Context())
		var writer sync.WaitGroup
		writer.Go(func() {
			for i := 0; ctx.Err() == nil; i++ {
				from, to, id := "t", "u", i%rows+1
				if i/rows%2 == 1 {
					from, to = to, from
				}
				tx, err := db.Pool.Begin()
				if err == nil {
					_, deleted := tx.Exec(fmt.Sprint("DELETE FROM ", from, " WHERE id = ", id))
					_, added := tx.Exec(fmt.Sprint("INSERT INTO ", to, " VALUES (", id, ")"))
					err = errors.Join(deleted, added, tx.Commit())
				}
				if err != nil {
					t.Error(err)
					return
				}
				time.Sleep(time.Millisecond)
			}
		})
		defer writer.Wait()
		defer stop()
		for _, choice := range []string{"--table t --table u --snapshot required", "--schema " + schemaOf(db) + " --rate 10000"} {
			out := t.TempDir() + "/"
			start(t, append([]string{"export", "--db", db.URL(), "--chunk-rows", "100", "--out", out}, strings.Fields(choice)...)...).succeeds(t)
			m, ids := readTables(t, out)
			if eachOnce(t, append(ids["t"], ids["u"]...), rows); !m.Snapshot {
				t.Errorf("%s: the manifest claims no snapshot", choice)
			}
		}
	})
}

func TestTableWithoutSnapshots(t *testing.T) {
	db := testdb.New(t, testdb.MariaDB)
	db.Numbered(t, "t", 3)
	db.Exec(t, "CREATE TABLE u (id int) ENGINE=MyISAM")
	out := t.TempDir() + "/"
	export := []string{"export", "--db", db.URL(), "--schema", db.Name, "--out", out}
	start(t, append(export, "--snapshot", "required")...).fails(t, 1, "u has no snapshots")
	p := start(t, export...)
	p.succeeds(t)
	if m, _ := readTables(t, out); m.Snapshot || !strings.Contains(p.stderr.String(), "not be of one moment") {
		t.Errorf("the manifest's snapshot is %v, after: %s", m.Snapshot, &p.stderr)
	}
}

func TestEachRowOfAFamilyComesOnce(t *testing.T) {
	db := testdb.New(t, testdb.Postgres)
	db.Exec(t, `CREATE SCHEMA other;
		CREATE TABLE parted (id int) PARTITION BY RANGE (id);
		CREATE TABLE low PARTITION OF parted FOR VALUES FROM (1) TO (3);
		CREATE TABLE other.high PARTITION OF parted FOR VALUES FROM (3) TO (9) PARTITION BY RANGE (id);
		CREATE TABLE leaf PARTITION OF other.high DEFAULT;
		INSERT INTO parted VALUES (1), (2), (3);
		CREATE TABLE parent (id int); CREATE TABLE child (more int) INHERITS (parent);
		INSERT INTO parent VALUES (1); INSERT INTO child VALUES (2, 0);
		CREATE TABLE hyper (id int); CREATE TABLE other.piece () INHERITS (hyper); INSERT INTO other.piece VALUES (1)`)
	for schema, want := range map[string]string{"PUBLIC": "map[child:[2] hyper:[1] parent:[1] parted:[1 2 3]]", "other": "map[high:[3] piece:[1]]"} {
		out := t.TempDir() + "/"
		start(t, "export", "--db", db.URL(), "--schema", schema, "--out", out).succeeds(t)
		_, ids := readTables(t, out)
		sameText(t, fmt.Sprint(ids), want)
	}
}

func TestOddTableNames(t *testing.T) {
	db := testdb.New(t, testdb.Postgres)
	tables := []string{"../up", "..", "a/b", "a_b", "manifest.json", "Case", "case"}
	var named []string
	for i, name := range tables {
		db.Exec(t, fmt.Sprintf(`CREATE TABLE "%s" AS SELECT %d AS id`, name, i))
		named = append(named, "--table", `"`+name+`"`)
	}
	for _, choice := range [][]string{{"--schema", "public"}, append(named, "--table", "A_B")} {
		root := t.TempDir()
		start(t, append([]string{"export", "--db", db.URL(), "--out", root + "/out/"}, choice...)...).succeeds(t)
		m, ids := readTables(t, root+"/out/")
		for i, name := range tables {
			if !slices.Equal(ids[name], []int{i}) {
				t.Errorf("%s has the ids %v", name, ids[name])
			}
		}
		if len(m.Tables) != len(tables) || len(names(t, root)) != 1 || len(names(t, root+"/out")) != len(tables)+1 {
			t.Errorf("%d tables are in %q, beside %q", len(m.Tables), names(t, root+"/out"), names(t, root))
		}
	}
}

func TestUnreadableTablePublishesNothing(t *testing.T) {
	db := testdb.New(t, testdb.Postgres)
	db.Numbered(t, "granted", 1000)
	db.Numbered(t, "secret", 1)
	reader := db.Source
	reader.User, reader.Password = db.Name+"_reader", "reader"
	db.Exec(t, "CREATE ROLE "+reader.User+" LOGIN PASSWORD 'reader'; GRANT SELECT ON granted TO "+reader.User)
	t.Cleanup(func() { _, _ = db.Pool.Exec("DROP OWNED BY " + reader.User + "; DROP ROLE " + reader.User) })
	root := t.TempDir()
	// At this rate, reading the other table first would outlast the test.
	export := []string{"export", "--db", reader.URL(), "--out", root + "/out/", "--rate", "1", "--resume"}
	start(t, append(export, "--schema", "public")...).fails(t, 1, "table secret: ")
	start(t, append(export, "--table", "granted", "--table", "lost")...).fails(t, 1, "table lost: ")
	start(t, append(export, "--schema", "lost")...).fails(t, 1, "the schema lost")
	if left := names(t, root); len(left) > 0 {
		t.Errorf("the failed runs left %q", left)
	}
}

func TestFlagsOfSeveralTables(t *testing.T) {
	db := testdb.New(t, testdb.SQLite)
	db.Numbered(t, "a", 1)
	out := t.TempDir() + "/"
	for flags, want := range map[string]string{
		"--table a --table b --out -":             "end --out with a slash",
		"--schema main --table a":                 "exactly one of",
		"--table a --exclude b":                   "needs --schema",
		"--schema main --exclude [":               "--exclude",
		"--schema main --exclude *":               "leaves no table",
		"--query SELECT(1) --where 1":             "--where filters a table",
		"--table a --where 1);DROP/**/TABLE/**/a": "--where",
	} {
		start(t, append([]string{"export", "--db", db.URL(), "--out", out}, strings.Fields(flags)...)...).fails(t, 2, want)
	}
}

func TestSeveralTablesResume(t *testing.T) {
	long(t)
	for kind, format := range map[testdb.Kind]string{testdb.Postgres: "parquet", testdb.MariaDB: "csv"} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			db, sizes := testdb.New(t, kind), map[string]int{"a": 2000, "b": 4000, "c": 3000}
			for name, rows := range sizes {
				db.Numbered(t, name, rows)
			}
			out := t.TempDir() + "/out/"
			export := []string{"export", "--db", db.URL(), "--schema", schemaOf(db), "--format", format, "--out", out, "--resume", "--workers", "1"}
			saved := func(table string) (rows int) {
				var state struct{ Parts []struct{ Rows int } }
				data, _ := os.ReadFile(filepath.Join(workFolder(out), "tables", table+".json"))
				_ = json.Unmarshal(data, &state)
				for _, p := range state.Parts {
					rows += p.Rows
				}
				return rows
			}
			for _, table := range []string{"b", "c"} { // the largest first
				p := start(t, append(export, "--rate", "1500")...)
				if !p.until(func() bool { return saved(table) > 0 }) {
					t.Fatalf("the export ended before it was killed: %s", &p.stderr)
				}
				check(t, p.cmd.Process.Kill())
				if p.wait(); exists(out) || saved("a") > 0 {
					t.Fatal("the output or the smallest table came too soon")
				}
			}
			db.Exec(t, "DELETE FROM b") // it is finished, and is not read again
			start(t, append(export, "--exclude", "a")...).fails(t, 4, "other tables")
			start(t, export...).succeeds(t)
			m, ids := readTables(t, out)
			for name, rows := range sizes {
				eachOnce(t, ids[name], rows)
			}
			if m.Snapshot || exists(workFolder(out)) {
				t.Error("the manifest claims one moment, or the work folder is left")
			}
		})
	}
}
