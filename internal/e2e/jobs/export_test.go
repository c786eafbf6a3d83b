package jobs_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/splitsql/splitsql/internal/testdb"
	"github.com/splitsql/splitsql/jobs"
)

func TestExportAcrossRuns(t *testing.T) {
	testdb.Each(t, kinds(), func(t *testing.T, db *testdb.DB) {
		u := newUser(t)
		u.env = append(u.env, "SPLITSQL_STORE="+db.URL(), "SPLITSQL_DB="+db.URL())
		db.Numbered(t, "items", 100)
		u.create(db.URL(), "--value", "9")
		u.adds(10, 100)
		u.adds(0, -1)
		addItems(t, db, 101, 120)
		u.adds(101, 120)
		equal(t, "value", u.input("value"), shownInput{"value", "string", "user", []string{"last_value"}, "", "9"})
		equal(t, "last_value", u.input("last_value"), shownInput{"last_value", "string", "job", []string{}, "", "120"})

		u.fails(2, "splitsql job edit j --set value=110", "edit", "j", "--set", "last_value=110")
		u.job("edit", "j", "--set", "value=110")
		equal(t, "overridden by", u.input("last_value").OverriddenBy, "value")
		u.adds(111, 120)
		u.adds(0, -1)
		u.job("edit", "j", "--set", "value=")
		u.adds(1, 120)

		var got []string
		for _, run := range u.history() {
			got = append(got, fmt.Sprint(run.Status, " ", run.Inputs["last_value"], " ", run.Rows))
		}
		equal(t, "history", strings.Join(got, ", "),
			"succeeded 9 91, succeeded 100 0, succeeded 100 20, succeeded 110 10, succeeded 120 0, succeeded <nil> 120")
	})
}

func TestExportByTime(t *testing.T) {
	types := map[testdb.Kind]string{testdb.Postgres: "timestamptz", testdb.MariaDB: "TIMESTAMP(3) NULL", testdb.MySQL: "DATETIME(3)", testdb.SQLite: "DATETIME"}
	testdb.Each(t, kinds(), func(t *testing.T, db *testdb.DB) {
		u := newUser(t)
		u.env = append(u.env, "SPLITSQL_DB="+db.URL())
		db.Exec(t, "CREATE TABLE items (id INT PRIMARY KEY, stamp "+types[db.Kind]+")")
		db.Exec(t, "INSERT INTO items VALUES (1, '2024-04-01 12:00:00'), (2, '2024-05-02 12:00:00'), (3, '2024-05-03 12:00:00.123')")
		u.create(db.URL(), "--column", "stamp", "--value", "2024-05-01")
		u.adds(2, 3)
		for i, zone := range []string{"Asia/Tokyo", "America/Lima"} {
			u.env = append(u.env, "TZ="+zone, "PGTZ="+zone)
			db.Exec(t, fmt.Sprintf("INSERT INTO items VALUES (%d, '2024-05-03 12:00:00.12%[1]d')", 4+i))
			u.adds(int64(4+i), int64(4+i))
			u.job("edit", "j", "--set", fmt.Sprint("value=", u.input("last_value").Value))
		}
		u.adds(0, -1)
	})
}

// startSlowly begins a run, and returns once it has added a part.
func (u *user) startSlowly() *exec.Cmd {
	u.t.Helper()
	before := len(u.parts())
	u.job("edit", "j", "--set", "rate=200")
	cmd, _, _ := u.command("run", "j")
	must(u.t, cmd.Start())
	eventually(u.t, "the run adds a part", func() bool { return len(u.parts()) > before })
	u.job("edit", "j", "--set", "rate=")
	return cmd
}

func stop(t *testing.T, cmd *exec.Cmd, signal os.Signal) {
	t.Helper()
	must(t, cmd.Process.Signal(signal))
	if cmd.Wait() == nil {
		t.Fatal("the run had ended before the signal")
	}
}

func TestKilledRunResumes(t *testing.T) {
	t.Parallel()
	testdb.Each(t, kinds(), func(t *testing.T, db *testdb.DB) {
		u := newUser(t)
		u.env = append(u.env, "SPLITSQL_DB="+db.URL())
		db.Numbered(t, "items", 20000)
		u.create(db.URL())

		first := u.startSlowly()
		u.fails(3, "already running as run 1", "run", "j")
		u.fails(3, "already running", "delete", "j")
		stop(t, first, syscall.SIGKILL)
		stop(t, u.startSlowly(), syscall.SIGTERM)
		addItems(t, db, 20001, 20010)
		u.adds(1, 20010)

		runs := u.history()
		equal(t, "statuses", []string{runs[0].Status, runs[1].Status, runs[1].Error, runs[2].Status},
			[]string{"abandoned", "failed", "stopped by SIGTERM", "succeeded"})
		equal(t, "rows of all runs", runs[0].Rows+runs[1].Rows+runs[2].Rows, int64(20010))
	})
}

func TestKillBetweenSavingAndNamingAPart(t *testing.T) {
	u, _ := newExport(t, 50)
	u.job("run", "j")
	dir, name := filepath.Split(u.parts()[0])
	must(t, os.Rename(dir+name, dir+"."+name+".tmp"))
	must(t, os.WriteFile(dir+"."+strings.Replace(name, "-00001.", "-00002.", 1)+".tmp", []byte("id\n1\n"), 0o600))
	u.adds(1, 50)
}

func TestRunLeavesOtherFilesAlone(t *testing.T) {
	u, db := newExport(t, 5)
	u.job("run", "j")
	must(t, os.Rename(u.parts()[0], u.parts()[0]+".gz"))
	u.job("run", "j")
	for range 2 {
		u.job("delete", "j")
		u.create(db.URL())
		u.job("run", "j")
	}
	equal(t, "files", len(u.parts()), 3)
}

func TestEditOfValueAroundAStoppedRun(t *testing.T) {
	t.Parallel()
	for _, during := range []bool{true, false} {
		u, db := newExport(t, 20000)
		run := u.startSlowly()
		if during {
			u.job("edit", "j", "--set", "value=19990")
			before := len(u.parts())
			eventually(t, "the run saves after the edit", func() bool { return len(u.parts()) > before })
		}
		stop(t, run, syscall.SIGKILL)
		u.job("edit", "j", "--set", "db=sqlite:missing.db")
		u.fails(1, "missing", "run", "j", "--quiet") // it also shows any part that was saved and still hidden
		u.job("edit", "j", "--set", "db="+db.URL())
		if !during {
			u.job("edit", "j", "--set", "query=SELECT id FROM items")
			u.fails(4, "--set value=", "run", "j", "--quiet")
			u.job("edit", "j", "--set", "value=19990")
		}
		u.collect()
		u.adds(19991, 20000)
		u.adds(0, -1)
	}
}

func TestEditOfQueryAndColumn(t *testing.T) {
	u, db := newExport(t, 10)
	u.adds(1, 10)
	addItems(t, db, 11, 20)
	u.job("edit", "j", "--set", "query=SELECT id FROM items WHERE id <= ?", "--set", "args=[15]")
	u.adds(11, 15)

	u.job("edit", "j", "--set", "table=items", "--set", "column=grp")
	u.fails(4, "column id, not of grp", "run", "j")
	u.job("edit", "j", "--set", "value=8")
	u.adds(9, 9)
}

func TestPathsMeanTheSameElsewhere(t *testing.T) {
	u := newUser(t)
	source := testdb.SQLiteFile(filepath.Join(u.home, "shop.db"))
	(&testdb.DB{Source: source, Pool: source.Open(t)}).Numbered(t, "items", 3)
	must(t, os.WriteFile(filepath.Join(u.home, "q.sql"), []byte("SELECT id FROM items WHERE id > ?;\n"), 0o600))
	u.job("create", "j", "--db", "sqlite:shop.db", "--file", "q.sql", "--arg", "1", "--column", "id", "--lag", "1ms", "--out", "out/")
	u.dir = t.TempDir()
	u.adds(2, 3)
}

func TestStoreHoldsNoPassword(t *testing.T) {
	const password = "pa55-w0rd"
	u, db := newUser(t), testdb.New(t, testdb.MariaDB)
	db.Numbered(t, "items", 3)
	reader := db.Source
	reader.User, reader.Password = db.Name, password
	for _, host := range []string{"%", "localhost"} { // an anonymous local user would win over the first
		account := "'" + reader.User + "'@'" + host + "'"
		db.Exec(t, "CREATE USER "+account+" IDENTIFIED BY '"+password+"'")
		t.Cleanup(func() { must(t, db.Run(context.Background(), "DROP USER "+account)) })
		db.Exec(t, "GRANT SELECT ON "+db.Name+".* TO "+account)
	}

	u.env = append(u.env, "SPLITSQL_STORE=sqlite:store.db")
	u.create(reader.URL())
	u.job("create", "other", "--db", "postgres://app@db.invalid/shop?password="+password, "--table", "t", "--column", "id", "--lag", "1s", "--out", "o")
	u.job("edit", "other", "--set", "db=sqlserver://app:"+password+"@db.invalid/shop")
	said := u.fails(1, "the store holds no password", "run", "j")
	said += u.fails(2, "edit its input db", "run", "j", "--db", reader.URL()+"2")
	wrong := reader
	wrong.Password += "2"
	said += u.fails(1, "denied", "run", "j", "--db", wrong.URL())
	u.job("run", "j", "--db", reader.URL())
	equal(t, "ids", u.collect(), []int64{1, 2, 3})
	for _, variable := range []string{"SPLITSQL_DB=" + reader.URL(), "MYSQL_PWD=" + password} {
		with := *u
		with.env = append([]string{variable}, u.env...)
		with.adds(0, -1)
	}

	store, err := os.ReadFile(filepath.Join(u.home, "store.db"))
	must(t, err)
	if bytes.Contains(store, []byte(password)) || strings.Contains(said, password) {
		t.Error("the password is in the store or in a message")
	}
}

func TestOutputAndDeleteCommands(t *testing.T) {
	u, _ := newExport(t, 5)
	u.fails(1, "has no runs", "output", "j")
	u.job("run", "j")
	u.job("run", "j")
	for typ, text := range map[string]string{
		"string": "a=b", "integer": "9007199254740993", "boolean": "true", "time": "2024-05-01T10:00:00.5+05:45",
		"blob": "AP8=", "list": `[9007199254740993,null]`, "map": `{"a":["b"]}`,
	} {
		shown := u.job("output", "j", "1", "--side", "reading", "--type", typ, "--set", "x="+text)
		if line := "x reading " + typ + " " + text; !strings.Contains(strings.Join(strings.Fields(shown), " "), line) {
			t.Errorf("no line %q in:\n%s", line, shown)
		}
	}
	u.fails(2, "not of type integer", "output", "j", "1", "--set", "bytes=many")
	u.fails(2, "not of type list", "output", "j", "1", "--set", "files=[1.5]")
	u.fails(2, "no output", "output", "j", "--unset", "x")
	equal(t, "outputs", decoded[[]values](u, "output", "j", "1", "--side", "writing", "--set", "bytes=7"), []values{
		{"name": "bytes", "side": "writing", "type": "integer", "value": 7.0},
		{"name": "files", "side": "writing", "type": "list", "value": []any{filepath.Base(u.parts()[0])}},
	})

	u.job("delete", "j", "--run", "1")
	u.fails(1, "run 1 not found", "output", "j", "1")
	equal(t, "runs", len(u.history()), 1)
	equal(t, "jobs", len(decoded[[]values](u, "list")), 1)
	u.job("delete", "j")
	equal(t, "jobs", u.job("list", "--json"), "[]\n")
	equal(t, "parts", len(u.parts()), 1)
}

func TestCommandsOnAProgramsJob(t *testing.T) {
	u, db := newUser(t), testdb.New(t, testdb.SQLite)
	u.env = append(u.env, "SPLITSQL_STORE="+db.URL())
	f := fixture{open(t, db.Pool), t, db}
	f.create("j")
	u.job("edit", "j", "--set", "value=7", "--set", "note=hello")
	equal(t, "inputs", f.mustSave(jobs.Progress{}).Inputs, values{"value": int64(7), "last_value": int64(7), "note": "hello"})
	u.fails(2, "not an export", "run", "j")
}

func TestMistakes(t *testing.T) {
	u, db := newExport(t, 1)
	create := func(more ...string) []string {
		return append([]string{"create", "k", "--db", db.URL(), "--table", "items", "--column", "id", "--out", "out"}, more...)
	}
	u.fails(2, `"lag"`, create()...)
	u.fails(2, "above zero", create("--lag", "0s")...)
	u.fails(2, "xml", create("--lag", "1s", "--format", "xml")...)
	u.fails(2, "must be a folder", create("--lag", "1s", "--out", "-")...)
	u.fails(2, "exactly one", create("--lag", "1s", "--query", "SELECT 1")...)
	u.fails(2, "unexpected argument", "runn", "j")
	u.fails(2, "name of a job", "run")
	u.fails(1, `job "k": not found`, "run", "k")
	u.fails(2, `input "colour" not found`, "edit", "j", "--set", "colour=red")
	u.fails(2, "INPUT=VALUE", "edit", "j", "--set", "value")
	u.fails(2, "needs a value for out", "edit", "j", "--set", "out=")
	u.fails(2, "only the job", "edit", "j", "--set", "checkpoint=")
	u.fails(1, "the job store", "list", "--store", "sqlite:no/such/folder.db")

	u.job("edit", "j", "--set", "value=soon")
	u.fails(1, `value "soon"`, "run", "j")
	equal(t, "status", u.history()[0].Status, "failed")
	u.job("edit", "j", "--set", "value=0")
	u.adds(1, 1)

	// A job has no --key to advise.
	u.job("edit", "j", "--set", "query=SELECT DISTINCT grp FROM items")
	u.fails(1, "equal rows could span chunks; select the first column of an index too\n", "run", "j")
}
