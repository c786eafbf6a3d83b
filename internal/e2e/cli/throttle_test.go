package cli

import (
	"strings"
	"testing"
	"time"

	"github.com/splitsql/splitsql/internal/testdb"
)

func TestThrottleQueryPausesTheRead(t *testing.T) {
	long(t)
	t.Parallel()
	testdb.Each(t, []testdb.Kind{testdb.Postgres, testdb.MariaDB, testdb.SQLite}, func(t *testing.T, db *testdb.DB) {
		const rows = 30_000
		db.Numbered(t, "items", rows)
		db.Exec(t, "CREATE TABLE pressure (n int)")
		out := t.TempDir() + "/items.csv"
		p := start(t, "export", "--db", db.URL(), "--table", "items", "--out", out, "--resume", "--rate", "10000", "--throttle-query", "SELECT max(n) FROM pressure;")
		p.until(func() bool { return savedRows(out) > 0 })
		db.Exec(t, "INSERT INTO pressure VALUES (3)")
		select {
		case <-p.done:
			t.Fatalf("the export did not pause: %s", &p.stderr)
		case <-time.After(rows / 10_000 * time.Second):
		}
		db.Exec(t, "UPDATE items SET grp = 0") // the pause holds no lock against a writer
		db.Exec(t, "UPDATE pressure SET n = -1")
		p.succeeds(t)
		eachOnce(t, readIDs(t, out), rows)
		if log := p.stderr.String(); !strings.Contains(log, "Paused: --throttle-query gives 3") {
			t.Errorf("the progress shows no pause: %s", log)
		}
	})
}

func TestThrottleQueryThatGivesNoNumber(t *testing.T) {
	db := testdb.New(t, testdb.Postgres)
	db.Numbered(t, "items", 2)
	export := []string{"export", "--db", db.URL(), "--schema", "public", "--out", t.TempDir() + "/", "--throttle-query"}
	for query, want := range map[string]string{
		"SELECT 0, 0": "2 columns", "SELECT 0 FROM items": "several rows", "SELECT interval '1 s'": "a number or a boolean", "SELECT lost": "lost",
	} {
		start(t, append(export, query)...).fails(t, 1, want)
	}
	start(t, append(export, "DELETE FROM items")...).fails(t, 2, "--throttle-query")
	for _, query := range []string{
		"SELECT false", "SELECT 1 WHERE false",
		"SELECT extract(epoch FROM max(replay_lag)) - 1000 FROM pg_stat_replication",
		"SELECT count(*) - 1000 FROM pg_stat_activity WHERE state = 'active'",
	} {
		start(t, append(export, query)...).succeeds(t)
	}
}

func TestRatePacesTheServer(t *testing.T) {
	long(t)
	testdb.Each(t, []testdb.Kind{testdb.Postgres, testdb.MariaDB}, func(t *testing.T, db *testdb.DB) {
		db.Numbered(t, "items", 60_000) // 1.5 MB
		behind, proxy := db.Proxy(t, testdb.Link{})
		out := t.TempDir() + "/items.csv"
		p := start(t, "export", "--db", behind.URL(), "--table", "items", "--out", out, "--resume", "--rate", "1000")
		p.until(func() bool { return savedRows(out) >= 1000 })
		if sent := proxy.Traffic().ToClient; sent > 400<<10 {
			t.Errorf("the server has sent %d bytes for %d rows", sent, savedRows(out))
		}
		check(t, p.cmd.Process.Kill())
	})
}
