package jobs_test

import (
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/splitsql/splitsql/internal/testdb"
	"github.com/splitsql/splitsql/jobs"
)

func openAtOnce(t *testing.T, pool func() *sql.DB) {
	t.Helper()
	var group errgroup.Group
	for _, name := range strings.Split("abcdefgh", "") {
		db := pool()
		db.SetMaxOpenConns(1)
		group.Go(func() error {
			store, err := jobs.Open(t.Context(), db)
			if err != nil {
				return err
			}
			return store.Create(t.Context(), name)
		})
	}
	must(t, group.Wait())
	list, err := open(t, pool()).List(t.Context())
	must(t, err)
	equal(t, "jobs", len(list), 8)
}

func TestConcurrentFirstOpens(t *testing.T) {
	testdb.Each(t, kinds(), func(t *testing.T, db *testdb.DB) {
		openAtOnce(t, func() *sql.DB { return db.Open(t) })
	})
	t.Run("sqlite without a busy timeout", func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "jobs.db")
		openAtOnce(t, func() *sql.DB {
			db, err := sql.Open(testdb.SQLite.Driver(), path)
			must(t, err)
			t.Cleanup(func() { must(t, db.Close()) })
			return db
		})
	})
}

func TestNewerSchemaIsRefused(t *testing.T) {
	eachStore(t, func(t *testing.T, f fixture) {
		f.db.Exec(t, "INSERT INTO splitsql_schema (version) VALUES (1000)")
		if _, err := jobs.Open(t.Context(), f.db.Pool); err == nil || !strings.Contains(err.Error(), "version 1000, newer") {
			t.Errorf("got %v", err)
		}
	})
}

func TestInterruptedMigrationIsFinished(t *testing.T) {
	eachStore(t, func(t *testing.T, f fixture) {
		f.db.Exec(t, "DELETE FROM splitsql_schema")
		f.db.Exec(t, "DROP TABLE splitsql_outputs")
		f.Store = open(t, f.db.Pool)
		equal(t, "status", f.mustSave(jobs.Progress{Outputs: everyType()}).Status, jobs.Succeeded)
	})
}

// The sample must open in every later release, so it is never regenerated.
func TestStoreOfSchemaVersion1(t *testing.T) {
	dump, err := os.ReadFile("testdata/store-v1.sql")
	must(t, err)
	db := testdb.New(t, testdb.SQLite)
	db.Exec(t, string(dump))
	f := fixture{open(t, db.Pool), t, db}

	equal(t, "overridden by", f.job().OverriddenBy("last_value"), "value")
	runs := f.history()
	equal(t, "runs", []any{len(runs), runs[0].Status, runs[0].Rows, runs[1].Status}, []any{2, jobs.Succeeded, int64(15), jobs.Failed})
	outputs, err := f.Outputs(t.Context(), "j", 1)
	must(t, err)
	equal(t, "outputs", outputs, everyType())
	next := f.mustSave(jobs.Progress{})
	equal(t, "next run", []any{next.Number, next.Inputs}, []any{int64(3), values{"value": int64(12), "last_value": int64(12), "note": "kept"}})
}
