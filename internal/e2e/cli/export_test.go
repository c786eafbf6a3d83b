package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/splitsql/splitsql/internal/testdb"
)

func TestEveryFormatHasEachRowOnce(t *testing.T) {
	testdb.Each(t, testdb.All, func(t *testing.T, db *testdb.DB) {
		db.Numbered(t, "items", 3000)
		dir := t.TempDir()
		outs := []string{"a.CSV", "b.jsonl.GZ", "c.csv.zst", "d.Parquet", "e/"}
		for _, out := range outs {
			p := start(t, "export", "--db", db.URL(), "--table", "items", "--chunk-rows", "200", "--out", dir+"/"+out)
			if p.succeeds(t) != "" || !strings.HasPrefix(p.stderr.String(), "Exported 3000 rows") || strings.Count(p.stderr.String(), "\n") != 1 {
				t.Errorf("it printed %q and %q", &p.stdout, &p.stderr)
			}
			eachOnce(t, readIDs(t, dir+"/"+out), 3000)
		}
		if left := names(t, dir); len(left) != len(outs) {
			t.Errorf("the folder holds %q", left)
		}
	})
}

func TestOrderIsKeptAcrossBlocks(t *testing.T) {
	long(t)
	const n = 60_000 // of 300 bytes: several Parquet row groups
	db := testdb.New(t, testdb.Postgres)
	db.Numbered(t, "items", n)
	for _, name := range []string{"a.csv.zst", "a.parquet"} {
		out := filepath.Join(t.TempDir(), name)
		start(t, "export", "--db", db.URL(), "--must-split", "--out", out,
			"--query", "SELECT id, repeat(note, 30) AS pad FROM items ORDER BY id DESC").succeeds(t)
		ids := readIDs(t, out)
		slices.Reverse(ids)
		inSequence(t, ids, n)
	}
}

func TestEmptyResultStillGivesAFile(t *testing.T) {
	db := testdb.New(t, testdb.SQLite)
	db.Numbered(t, "items", 3)
	for _, out := range []string{"a.csv", "a.jsonl.gz", "a.parquet", "parts/"} {
		out = t.TempDir() + "/" + out
		start(t, "export", "--db", db.URL(), "--query", "SELECT * FROM items WHERE id < 0", "--resume", "--out", out).succeeds(t)
		inSequence(t, readIDs(t, out), 0)
	}
}

func TestArgumentsFitIntegersAndTimes(t *testing.T) {
	testdb.Each(t, testdb.Local, func(t *testing.T, db *testdb.DB) {
		db.Exec(t, "CREATE TABLE t (id BIGINT PRIMARY KEY, at TIMESTAMP NULL, note VARCHAR(20))")
		db.Exec(t, `INSERT INTO t VALUES (9007199254740992, '2024-06-01 00:00:00', 'a,b'), (9007199254740993, '2024-06-01 00:00:00', 'a,b'),
			(9007199254740995, '2023-06-01 00:00:00', 'a,b'), (9007199254740997, '2024-06-01 00:00:00', 'c')`)
		for _, split := range []string{"--chunk-rows=0", "--chunk-rows=1"} {
			got := start(t, "export", "--db", db.URL(), "--out", "-", split,
				"--query", db.Rebind("SELECT id FROM t WHERE id > ? AND at >= ? AND note = ? AND length(note) = ?"),
				"--arg", "9007199254740992", "--arg", "2024-01-01 00:00:00", "--arg", "a,b", "--arg", "3").succeeds(t)
			sameText(t, got, "id\n9007199254740993\n")
		}
	})
}

func TestFileAsAnEditorSavesIt(t *testing.T) {
	path := filepath.Join(t.TempDir(), "q.sql")
	check(t, os.WriteFile(path, []byte("\uFEFF-- all of them\r\nSELECT id /* ; */\r\nFROM items ORDER BY id; -- the end\r\n\r\n"), 0o600))
	testdb.Each(t, testdb.Local, func(t *testing.T, db *testdb.DB) {
		db.Numbered(t, "items", 3)
		for _, split := range []string{"--chunk-rows=0", "--must-split"} {
			sameText(t, start(t, "export", "--db", db.URL(), "--file", path, "--out", "-", split).succeeds(t), "id\n1\n2\n3\n")
		}
	})
}

func TestTableNamesStayNames(t *testing.T) {
	db := testdb.New(t, testdb.Postgres)
	db.Exec(t, `CREATE TABLE "Mixed" AS SELECT 1 AS a; CREATE TABLE "order lines" AS SELECT 2 AS a; CREATE TABLE "user" AS SELECT 3 AS a`)
	for table, want := range map[string]int{"Mixed": 1, `public."Mixed"`: 1, "order lines": 2, "public.order lines": 2, "USER": 3} {
		sameText(t, start(t, "export", "--db", db.URL(), "--table", table, "--out", "-").succeeds(t), fmt.Sprintf("a\n%d\n", want))
	}
	start(t, "export", "--db", db.URL(), "--table", `"user" WHERE false`, "--out", "-").fails(t, 1, "does not exist")
}

func TestTheSourceIsNeverWritten(t *testing.T) {
	functions := map[testdb.Kind]string{
		testdb.Postgres: "CREATE FUNCTION wipe() RETURNS int LANGUAGE sql AS 'DELETE FROM items; SELECT 1'",
		testdb.MariaDB:  "CREATE FUNCTION wipe() RETURNS int DETERMINISTIC BEGIN DELETE FROM items; RETURN 1; END",
	}
	functions[testdb.MySQL] = functions[testdb.MariaDB]
	testdb.Each(t, testdb.Local, func(t *testing.T, db *testdb.DB) {
		db.Numbered(t, "items", 3)
		for _, query := range []string{"DELETE FROM items RETURNING id", "SELECT 1; DELETE FROM items", "DROP TABLE items"} {
			start(t, "export", "--db", db.URL(), "--query", query, "--out", "-").fails(t, 2, "only reads")
		}
		if db.Kind == testdb.SQLite {
			start(t, "export", "--db", db.URL(), "--table", "items", "--out", db.Name).fails(t, 2, "would overwrite")
		} else {
			db.Exec(t, functions[db.Kind])
			start(t, "export", "--db", db.URL(), "--query", "SELECT wipe()", "--out", "-").fails(t, 1, "transaction")
		}
		if n := db.Int(t, "SELECT count(*) FROM items"); n != 3 {
			t.Errorf("%d rows are left", n)
		}
	})
}

func TestBehindPgBouncer(t *testing.T) {
	long(t)
	db := testdb.New(t, testdb.Postgres)
	db.Numbered(t, "items", 2000)
	db.Exec(t, "CREATE FUNCTION wipe() RETURNS int LANGUAGE sql AS 'DELETE FROM items; SELECT 1'")
	pooler := testdb.PgBouncer(t, db.Source, 4)
	url, _, _ := strings.Cut(pooler.URL(), "?")
	out := filepath.Join(t.TempDir(), "a.csv")
	for range 2 {
		start(t, "export", "--db", url, "--table", "items", "--chunk-rows", "100", "--out", out).succeeds(t)
		eachOnce(t, readIDs(t, out), 2000)
	}
	if p := start(t, "export", "--db", url, "--query", "SELECT wipe()", "--out", "-").wait(); p.code != 1 || db.Int(t, "SELECT count(*) FROM items") != 2000 {
		t.Errorf("a function that writes gave exit code %d: %s", p.code, &p.stderr)
	}
	if _, err := pooler.Open(t).Exec("DELETE FROM items"); err != nil {
		t.Errorf("the pooler's next client cannot write: %v", err)
	}
}

func TestSQLiteSnapshotHoldsBesideAWriter(t *testing.T) {
	long(t)
	db := testdb.New(t, testdb.SQLite)
	db.Numbered(t, "items", 200)
	db.Exec(t, "PRAGMA journal_mode = WAL")
	db.Exec(t, "UPDATE items SET grp = 0")
	ctx, stop := context.WithCancel(t.Context())
	var writer sync.WaitGroup
	defer writer.Wait()
	defer stop()
	writer.Go(func() {
		for ctx.Err() == nil {
			if _, err := db.Pool.ExecContext(t.Context(), "PRAGMA synchronous = OFF; UPDATE items SET grp = grp + 1"); err != nil {
				t.Error(err)
				return
			}
		}
	})
	for range 8 {
		text := start(t, "export", "--db", db.URL(), "--query", "SELECT grp FROM items", "--snapshot", "--chunk-rows", "10", "--out", "-").succeeds(t)
		if values := strings.Fields(text)[1:]; len(values) != 200 || len(slices.Compact(values)) != 1 {
			t.Fatalf("the rows are not all of one moment: %s", text)
		}
	}
}

func TestSpreadsheet(t *testing.T) {
	db := testdb.New(t, testdb.SQLite)
	args := []string{"export", "--db", db.URL(), "--out", "-", "--query", `SELECT '=1+1' AS "=a", -5 AS b, '@x' AS c`}
	exact, inert := start(t, args...), start(t, append(args, "--spreadsheet")...)
	sameText(t, exact.succeeds(t), "=a,b,c\n=1+1,-5,@x\n")
	sameText(t, inert.succeeds(t), "\uFEFF\"'=a\",b,c\n\"'=1+1\",-5,\"'@x\"\n")
	if strings.Count(exact.stderr.String(), "warning") != 1 || strings.Contains(inert.stderr.String(), "warning") {
		t.Errorf("it printed %q, and with --spreadsheet %q", &exact.stderr, &inert.stderr)
	}
}

func TestRateIsAnUpperLimit(t *testing.T) {
	db := testdb.New(t, testdb.SQLite)
	db.Numbered(t, "items", 1000)
	binary(t)
	began := time.Now()
	start(t, "export", "--db", db.URL(), "--table", "items", "--rate", "2000", "--out", os.DevNull).succeeds(t)
	if took := time.Since(began); took < 450*time.Millisecond {
		t.Errorf("1000 rows at 2000 a second took %s", took)
	}
}

func TestReplacingAnOutput(t *testing.T) {
	db := testdb.New(t, testdb.SQLite)
	db.Numbered(t, "items", 3)
	dir := t.TempDir()
	for _, name := range []string{"private.csv", "part-00001.csv", "part-00007.csv", "notes.txt"} {
		check(t, os.WriteFile(filepath.Join(dir, name), []byte("old"), 0o600))
	}
	check(t, os.Symlink("private.csv", dir+"/link.csv"))
	for _, out := range []string{dir + "/link.csv", dir + "/"} {
		start(t, "export", "--db", db.URL(), "--table", "items", "--out", out).succeeds(t)
	}
	eachOnce(t, readIDs(t, dir+"/private.csv"), 3)
	eachOnce(t, readIDs(t, dir+"/part-00001.csv"), 3)
	sameText(t, strings.Join(names(t, dir), " "), "link.csv notes.txt part-00001.csv private.csv")
	if info, err := os.Stat(dir + "/private.csv"); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the file's mode is now %v, %v", info.Mode(), err)
	}
}

func TestMistakesGiveOneLine(t *testing.T) {
	db := testdb.New(t, testdb.SQLite)
	db.Numbered(t, "items", 3)
	dir := t.TempDir()
	out := dir + "/a.csv"
	exporting := func(more ...string) []string {
		return append([]string{"export", "--db", db.URL(), "--out", out}, more...)
	}
	for _, c := range []struct {
		code int
		text string
		args []string
	}{
		{2, "unknown command", []string{"exprot"}},
		{2, "unknown flag: --tabel", exporting("--tabel", "items")},
		{2, "unexpected argument", exporting("postgres://app:s3cret@127.0.0.1/shop")},
		{2, "exactly one of", exporting()},
		{2, "exactly one of", exporting("--table", "items", "--query", "SELECT 1")},
		{2, "SPLITSQL_DB", exporting("--table", "items", "--db", "")},
		{2, "not valid", exporting("--table", "items", "--db", "postgres://app:s3cret@127.0.0.1:port/shop")},
		{2, "--out", exporting("--table", "items", "--out", "")},
		{2, "unknown format", exporting("--table", "items", "--format", "xml")},
		{2, "--workers", exporting("--table", "items", "--workers", "0")},
		{2, "--snapshot", exporting("--table", "items", "--snapshot", "maybe")},
		{2, "--resume", exporting("--table", "items", "--out", "-", "--resume")},
		{2, "cannot go with", exporting("--table", "items", "--resume", "--snapshot")},
		{2, "cannot go with", []string{"explain", "--db", db.URL(), "--table", "items", "--resume", "--snapshot"}},
		{2, "unexpected argument", []string{"completion", "bsh"}},
		{2, "no statement", exporting("--query", "-- nothing;")},
		{1, "no such file", exporting("--table", "items", "--db", "sqlite:"+dir+"/missing.db")},
		{1, "missing.sql", exporting("--file", dir+"/missing.sql")},
		{1, "nowhere", exporting("--table", "nowhere")},
		{1, "--key", exporting("--table", "items", "--key", "nowhere")},
		{2, "syntax", exporting("--query", "SELEC 1")},
		{1, "syntax", exporting("--query", "SELECT FROM")},
		{1, "nowhere", []string{"explain", "--db", db.URL(), "--table", "nowhere"}},
		{1, "split", exporting("--query", "SELECT count(*) FROM items", "--must-split")},
		{1, "does not exist", exporting("--table", "items", "--out", dir+"/no/a.csv")},
		{1, "is a folder", exporting("--table", "items", "--out", dir)},
	} {
		t.Run(c.text, func(t *testing.T) {
			p := start(t, c.args...)
			p.fails(t, c.code, c.text)
			if text := p.stderr.String(); strings.Count(text, "\n") != 1 || strings.Contains(text, "s3cret") || p.stdout.Len() > 0 || len(names(t, dir)) > 0 {
				t.Errorf("it printed %q and %q, and left %q", &p.stdout, text, names(t, dir))
			}
		})
	}
}

func TestRefusedLoginShowsNoPassword(t *testing.T) {
	testdb.Each(t, testdb.Servers, func(t *testing.T, db *testdb.DB) {
		stranger := db.Source
		stranger.User, stranger.Password = "stranger", "s3cret/word"
		for _, source := range []testdb.Source{stranger, stranger.With("sslmode=odd&timeout=odd")} {
			p := start(t, "explain", "--db", source.URL(), "--table", "items")
			p.fails(t, 1, "cannot open")
			if text := p.stderr.String(); strings.Contains(text, "s3cret") || strings.Count(text, "\n") != 1 {
				t.Errorf("it printed %q", text)
			}
		}
	})
}

func TestExplain(t *testing.T) {
	testdb.Each(t, testdb.Local, func(t *testing.T, db *testdb.DB) {
		db.Numbered(t, "items", 2000)
		args := []string{"explain", "--db", db.URL(), "--table", "items", "--chunk-rows", "100", "--snapshot", "off"}
		var plan struct {
			Strategy, Reason, SQL string
			Key                   []string
			Snapshot              bool
			Estimate              int `json:"estimated_rows"`
		}
		check(t, json.Unmarshal([]byte(start(t, append(args, "--json")...).succeeds(t)), &plan))
		if plan.Strategy != "ByKey" || !slices.Equal(plan.Key, []string{"id"}) || plan.Reason == "" || plan.Estimate < 1000 || plan.Snapshot {
			t.Errorf("the plan is %+v", plan)
		}
		if text := start(t, args...).succeeds(t); !strings.Contains(text, plan.Reason) || !strings.Contains(text, "Chunk SQL: SELECT") {
			t.Errorf("it printed %s", text)
		}
		if text := start(t, "explain", "--db", db.URL(), "--query", "SELECT id FROM items WHERE id < 9").succeeds(t); !strings.Contains(text, "set --must-split") {
			t.Errorf("the advice names no flag: %s", text)
		}
		start(t, "explain", "--db", db.URL(), "--query", "SELECT nowhere FROM items LIMIT 1").fails(t, 1, "nowhere")
	})
}

func TestHelpDemoAndCompletion(t *testing.T) {
	for line, want := range map[string]string{
		"--help": "Exit codes:", "export --help": "Examples:", "--version": "splitsql version ", "completion bash": "__splitsql",
		"completion --help": "Examples:", "__complete export --format p": "parquet", "demo --rows 20000": "each came exactly once",
	} {
		if got := start(t, strings.Fields(line)...).succeeds(t); !strings.Contains(got, want) {
			t.Errorf("%s printed no %q:\n%s", line, want, got)
		}
	}
}
