package lookup

import (
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"testing"

	"github.com/splitsql/splitsql/internal/testdb"
	"github.com/splitsql/splitsql/lookup"
)

// output makes a table, and returns a function for ApplyTx that writes each change's last value there.
func output(t *testing.T, db *testdb.DB) func(*sql.Tx, changes) error {
	db.Exec(t, "CREATE TABLE written (rnk BIGINT)")
	return func(tx *sql.Tx, out changes) error {
		for _, c := range out {
			if _, err := tx.Exec(db.Rebind("INSERT INTO written VALUES (?)"), c.Row[len(c.Row)-1]); err != nil {
				return err
			}
		}
		return nil
	}
}

// sameTotals checks the rows that output has written, and those that the stored state holds.
func sameTotals(t *testing.T, db *testdb.DB, written, held int64) {
	t.Helper()
	w, h := db.Int(t, "SELECT count(*) FROM written WHERE rnk = 10"), db.Int(t, "SELECT row_count FROM splitsql_lookup_joins")
	if w != written || h != held {
		t.Fatalf("%d rows are written and %d held, want %d and %d", w, h, written, held)
	}
}

func TestApplyTxCommitsAllOrNothing(t *testing.T) {
	for name, materialize := range map[string]lookup.Materialize{"materialized": lookup.Force, "stateless": lookup.None} {
		t.Run(name, func(t *testing.T) {
			testdb.Each(t, testdb.Local, func(t *testing.T, db *testdb.DB) {
				db.Pool.SetMaxOpenConns(1)
				opts, write, held := stored(teams(t, db), db.Pool), output(t, db), int64(0)
				if opts.Materialize = materialize; materialize == lookup.Force {
					held = 1
				}
				j, rival := newJoin(t, db.Pool, opts), newJoin(t, db.Pool, opts)

				err := j.ApplyTx(t.Context(), changes{ins(1)}, func(tx *sql.Tx, out changes) error {
					return errors.Join(write(tx, out), errInjected)
				})
				if !errors.Is(err, errInjected) {
					t.Fatalf("got %v", err)
				}
				sameTotals(t, db, 0, 0)

				faults := []error{driver.ErrBadConn, nil}
				must(t, j.ApplyTx(t.Context(), changes{ins(1)}, func(tx *sql.Tx, out changes) error {
					fault := faults[0]
					faults = faults[1:]
					return errors.Join(write(tx, out), fault)
				}))
				sameTotals(t, db, 1, held)
				sameStats(t, j, held, 0)

				must(t, j.ApplyTx(t.Context(), nil, func(tx *sql.Tx, out changes) error {
					return write(tx, append(out, ins(10)))
				}))
				wantError(t, rival.ApplyTx(t.Context(), changes{ins(1)}, write), "another Join")
				sameTotals(t, db, 2, held)
			})
		})
	}
}

func TestApplyTxWhoseCommitGetsNoAnswer(t *testing.T) {
	took := func(tx driver.Tx) error { return errors.Join(tx.Commit(), io.ErrUnexpectedEOF) }
	lost := func(tx driver.Tx) error { return errors.Join(tx.Rollback(), io.ErrUnexpectedEOF) }
	testdb.Each(t, testdb.Local, func(t *testing.T, db *testdb.DB) {
		pool, spy := spyOn(t, db)
		opts, write := stored(teams(t, db), pool), output(t, db)
		opts.Retries = 1
		for i, c := range []struct {
			commits []func(driver.Tx) error
			// first and second are the errors of the call, and of its repetition if it fails.
			first, second string
		}{
			{commits: []func(driver.Tx) error{took}},
			{commits: []func(driver.Tx) error{lost}},
			{commits: []func(driver.Tx) error{lost, lost}, first: "unconfirmed"},
			{commits: []func(driver.Tx) error{lost, took}, first: "unconfirmed", second: "took effect"},
		} {
			spy.commit = func(tx driver.Tx) error {
				if len(c.commits) == 0 {
					return tx.Commit()
				}
				next := c.commits[0]
				c.commits = c.commits[1:]
				return next(tx)
			}
			j, want := newJoin(t, db.Pool, opts), int64(i+1)
			err := j.ApplyTx(t.Context(), changes{ins(1)}, write)
			if c.first != "" {
				wantError(t, err, c.first)
				err = j.ApplyTx(t.Context(), changes{ins(1)}, write)
			}
			if c.second != "" {
				wantError(t, err, c.second)
				_, err = j.Apply(t.Context(), changes{ins(1)})
				wantError(t, err, c.second)
			} else {
				must(t, err)
				sameStats(t, j, want, 0)
			}
			sameTotals(t, db, want, want)
		}
	})
}

func TestApplyTxLeavesThePlannerAlone(t *testing.T) {
	db := testdb.New(t, testdb.Postgres)
	var scans string
	err := newJoin(t, db.Pool, stored(teams(t, db), db.Pool)).ApplyTx(t.Context(), changes{ins(1)}, func(tx *sql.Tx, _ changes) error {
		return tx.QueryRow("SHOW enable_seqscan").Scan(&scans)
	})
	if err != nil || scans != "on" {
		t.Errorf("enable_seqscan is %q: %v", scans, err)
	}
}

func TestApplyTxMisused(t *testing.T) {
	db := testdb.New(t, testdb.SQLite)
	opts := teams(t, db)
	wantError(t, newJoin(t, db.Pool, opts).ApplyTx(t.Context(), nil, output(t, db)), "Options.State")
	wantError(t, newJoin(t, db.Pool, stored(opts, db.Pool)).ApplyTx(t.Context(), nil, nil), "nil")
}
