package cli

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/splitsql/splitsql/internal/testdb"
)

// interrupted starts an export of items to out, and stops it with SIGTERM once it has saved rows.
func interrupted(t *testing.T, db *testdb.DB, out string, more ...string) (args []string) {
	t.Helper()
	args = append([]string{"export", "--db", db.URL(), "--resume", "--out", out}, more...)
	p := start(t, append(args, "--rate", "20")...)
	if !p.until(func() bool { return savedRows(out) > 0 }) {
		t.Fatalf("it ended before saving: %s", &p.stderr)
	}
	check(t, p.cmd.Process.Signal(syscall.SIGTERM))
	p.fails(t, 143, "the same command continues")
	return args
}

func TestKilledAtSeededPoints(t *testing.T) {
	long(t)
	const n = 12_000
	for seed, c := range []struct {
		kind       testdb.Kind
		query, out string
		more       []string
	}{
		{testdb.Postgres, "SELECT * FROM items", "a.csv", nil},
		{testdb.Postgres, "SELECT * FROM items ORDER BY id", "a.parquet", nil},
		{testdb.MariaDB, "SELECT * FROM items", "a.jsonl.gz", []string{"--key", "grp"}},
		{testdb.MySQL, "SELECT * FROM items", "parts/", []string{"--format", "parquet"}},
		{testdb.SQLite, "SELECT * FROM items ORDER BY id LIMIT 1000000", "a.csv.zst", nil},
		{testdb.SQLite, "SELECT * FROM items", "parts/", nil},
	} {
		t.Run(fmt.Sprintf("%s %s", c.kind, c.out), func(t *testing.T) {
			t.Parallel()
			db := testdb.New(t, c.kind)
			db.Numbered(t, "items", n)
			dir := t.TempDir()
			out := dir + "/" + c.out
			args := append([]string{"export", "--db", db.URL(), "--query", c.query, "--chunk-rows", "300", "--resume", "--out", out}, c.more...)
			random := rand.New(rand.NewPCG(uint64(seed), 1))
			for kill := range 5 {
				before, p := savedRows(out), start(t, append(args, "--rate", "500")...)
				if kill%2 == 1 && !p.until(func() bool { return savedRows(out) > before }) {
					t.Fatalf("it ended before saving: %s", &p.stderr)
				}
				time.Sleep(time.Duration(random.IntN(600)) * time.Millisecond)
				check(t, p.cmd.Process.Kill())
				if p.wait(); exists(out) {
					t.Fatal("the output appeared before it was complete")
				}
			}
			saved, last := savedRows(out), start(t, args...)
			if last.succeeds(t); !strings.Contains(last.stderr.String(), fmt.Sprintf("Resuming after %d rows", saved)) {
				t.Errorf("with %d rows saved, it printed %s", saved, &last.stderr)
			}
			if strings.Contains(c.query, "ORDER BY") {
				inSequence(t, readIDs(t, out), n)
			}
			eachOnce(t, readIDs(t, out), n)
			if left := names(t, dir); len(left) != 1 {
				t.Errorf("the folder holds %q", left)
			}
		})
	}
}

// Without --rate the rows go through Each, so here a slow link makes the run last.
func TestKilledWhileEncodingInParallel(t *testing.T) {
	long(t)
	const n = 100_000
	for _, name := range []string{"a.csv.gz", "a.parquet"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db := testdb.New(t, testdb.Postgres)
			db.Numbered(t, "items", n)
			proxy, err := testdb.NewProxy(db.Addr, testdb.Link{Rate: 150_000})
			check(t, err)
			defer proxy.Close()
			out := filepath.Join(t.TempDir(), name)
			args := []string{"export", "--db", db.At(proxy.Addr).URL(), "--table", "items", "--chunk-rows", "500", "--resume", "--out", out}
			for kill := range 3 {
				before, p := savedRows(out), start(t, args...)
				if !p.until(func() bool { return savedRows(out) > before }) {
					break
				}
				time.Sleep(time.Duration(kill) * 130 * time.Millisecond)
				_ = p.cmd.Process.Kill()
				p.wait()
			}
			start(t, args...).succeeds(t)
			eachOnce(t, readIDs(t, out), n)
		})
	}
}

func TestSavedStateIsGuarded(t *testing.T) {
	long(t)
	t.Parallel()
	db, other := testdb.New(t, testdb.SQLite), testdb.New(t, testdb.SQLite)
	db.Numbered(t, "items", 5000)
	other.Numbered(t, "items", 5000)
	out := filepath.Join(t.TempDir(), "a.csv")
	check(t, os.WriteFile(out, []byte("old"), 0o600))
	args := interrupted(t, db, out, "--query", "SELECT * FROM items WHERE note <> ?", "--arg", "private", "--must-split")
	with := func(more ...string) *process { return start(t, append(args[:len(args):len(args)], more...)...) }
	statePath := filepath.Join(workFolder(out), "state.json")
	state := readFile(t, statePath)

	with("--query", "SELECT id FROM items WHERE note <> ?").fails(t, 4, "another query")
	with("--arg", "more").fails(t, 4, "different arguments")
	with("--db", other.URL()).fails(t, 4, "another database")
	with("--db", other.URL(), "--query", "SELECT id FROM items WHERE note <> ?").fails(t, 4, "another database")
	with("--key", "grp").fails(t, 4, "key differs")
	with("--type", "id=text").fails(t, 4, "--type")
	with("--format", "jsonl").fails(t, 4, "--format")
	db.Exec(t, "ALTER TABLE items ADD extra INT")
	with().fails(t, 4, "columns")
	db.Exec(t, "ALTER TABLE items DROP extra")
	for damaged, cause := range map[string]string{
		regexp.MustCompile(`"bytes":\d+`).ReplaceAllString(state, `"bytes":1`): "checksum",
		state[:len(state)/2]: "damaged", strings.Replace(state, `"version":2`, `"version":3`, 1): "newer",
	} {
		check(t, os.WriteFile(statePath, []byte(damaged), 0o600))
		with().fails(t, 4, cause)
	}
	check(t, os.WriteFile(statePath, []byte(state), 0o600))
	if readFile(t, out) != "old" || strings.Contains(state, "private") {
		t.Fatalf("the old file is changed, or the state holds an argument: %s", state)
	}
	with().succeeds(t)
	eachOnce(t, readIDs(t, out), 5000)
}

func TestRowsDeletedBetweenRuns(t *testing.T) {
	long(t)
	t.Parallel()
	db := testdb.New(t, testdb.Postgres)
	db.Numbered(t, "items", 2000)
	dir := t.TempDir()
	byKey := interrupted(t, db, dir+"/key.csv", "--table", "items")
	byCount := interrupted(t, db, dir+"/count.csv", "--query", "SELECT * FROM items ORDER BY id LIMIT 5000")
	db.Exec(t, "DELETE FROM items WHERE id = 1")
	start(t, byCount...).fails(t, 4, "no longer those that the query gives; run without --resume")
	start(t, append(byKey, "--workers", "1")...).succeeds(t)
	if ids := readIDs(t, dir+"/key.csv"); len(ids) == 1999 { // another chunk came first
		eachOnce(t, append(ids, 1), 2000)
	} else {
		eachOnce(t, ids, 2000)
	}
}

func TestTheFormulaWarningOutlastsAResume(t *testing.T) {
	long(t)
	t.Parallel()
	db := testdb.New(t, testdb.SQLite)
	db.Numbered(t, "items", 2000)
	db.Exec(t, "UPDATE items SET note = '=1' WHERE id = 1")
	p := start(t, interrupted(t, db, filepath.Join(t.TempDir(), "a.csv"), "--query", "SELECT * FROM items ORDER BY id")...)
	if p.succeeds(t); !strings.Contains(p.stderr.String(), "would run 1 of the cells") {
		t.Errorf("it printed %s", &p.stderr)
	}
}

func TestWithoutResumeItStartsAgain(t *testing.T) {
	long(t)
	t.Parallel()
	db := testdb.New(t, testdb.SQLite)
	db.Numbered(t, "items", 5000)
	out := filepath.Join(t.TempDir(), "a.csv")
	args := interrupted(t, db, out, "--table", "items")
	check(t, os.Truncate(filepath.Join(workFolder(out), "parts", "part-00001.csv"), 3))
	start(t, args...).fails(t, 4, "cut short")
	start(t, append(args, "--resume=false")...).succeeds(t)
	eachOnce(t, readIDs(t, out), 5000)
}

// A limit on the size of files fails a write halfway, as a full disk does, and needs no privilege.
func TestFullDisk(t *testing.T) {
	long(t)
	t.Parallel()
	const n = 30_000
	db := testdb.New(t, testdb.Postgres)
	db.Numbered(t, "items", n)
	out := filepath.Join(t.TempDir(), "a.csv")
	check(t, os.WriteFile(out, []byte("old"), 0o600))
	args := interrupted(t, db, out, "--table", "items", "--chunk-rows", "500")
	limited := append([]string{"-c", `ulimit -f 200 && exec "$0" "$@"`, binary(t)}, args...)
	startProgram(t, "sh", limited...).fails(t, 1, "the same command continues")
	sameText(t, readFile(t, out), "old")
	start(t, args...).succeeds(t)
	eachOnce(t, readIDs(t, out), n)

	startProgram(t, "sh", append(limited, "--resume=false")...).fails(t, 1, "too large")
	eachOnce(t, readIDs(t, out), n)
	sameText(t, strings.Join(names(t, filepath.Dir(out)), " "), "a.csv")
}

func TestTwoRunsExcludeEachOther(t *testing.T) {
	db := testdb.New(t, testdb.SQLite)
	db.Numbered(t, "items", 5000)
	for _, name := range []string{"a.csv", "parts/"} {
		dir := t.TempDir()
		args := []string{"export", "--db", db.URL(), "--table", "items", "--out", dir + "/" + name}
		first := start(t, append(args, "--rate", "1")...)
		if !first.until(func() bool { return exists(workFolder(dir+"/"+name) + "/parts") }) {
			t.Fatalf("it ended early: %s", &first.stderr)
		}
		start(t, args...).fails(t, 3, "another export")
		start(t, append(args, "--resume")...).fails(t, 3, "another export")
		check(t, first.cmd.Process.Signal(os.Interrupt))
		first.fails(t, 130, "interrupted")
		if left := names(t, dir); len(left) > 0 {
			t.Errorf("the folder holds %q", left)
		}
	}
}
