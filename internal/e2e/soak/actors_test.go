package soak

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/splitsql/splitsql"
	"github.com/splitsql/splitsql/internal/backoff"
	"github.com/splitsql/splitsql/internal/export"
	"github.com/splitsql/splitsql/internal/incremental"
	"github.com/splitsql/splitsql/internal/tabular"
	"github.com/splitsql/splitsql/internal/testdb"
	"github.com/splitsql/splitsql/jobs"
)

// errWrong marks a result that no fault excuses.
var errWrong = errors.New("wrong result")

// work goes on from where its last call failed, and checks its rows when it has them all.
type work func(context.Context, *rand.Rand) error

// actor does one kind of work over and over.
type actor struct {
	w             *world
	name          string
	work          work
	random        *rand.Rand
	done, stopped int
}

func (w *world) actor(name string, do work) *actor {
	return &actor{w: w, name: name, work: do, random: w.fork()}
}

func (w *world) tally() string {
	var parts []string
	for _, a := range w.actors {
		parts = append(parts, fmt.Sprintf("%d %s (%d stops)", a.done, a.name, a.stopped))
	}
	return strings.Join(parts, ", ")
}

// weather works until the storm ends, and cuts some tries short itself.
func (a *actor) weather(storm context.Context) {
	for backoff.Sleep(storm, 20*time.Millisecond) == nil {
		patience := time.Hour
		if a.random.IntN(3) == 0 {
			patience = time.Duration(a.random.IntN(200)) * time.Millisecond
		}
		ctx, cancel := context.WithTimeout(storm, patience)
		err := a.work(ctx, a.random)
		cancel()
		inexcusable := []error{errWrong, export.ErrStateMismatch, splitsql.ErrCheckpointMismatch, splitsql.ErrCheckpointInvalid, splitsql.ErrResultChanged}
		switch {
		case err == nil:
			a.done++
		case slices.ContainsFunc(inexcusable, func(target error) bool { return errors.Is(err, target) }):
			a.w.t.Errorf("%s: %v", a.name, err)
			return
		default:
			a.stopped++
		}
	}
}

func (a *actor) finish() {
	ctx, cancel := context.WithTimeout(a.w.t.Context(), time.Minute)
	defer cancel()
	if err := a.work(ctx, a.random); err != nil {
		a.w.t.Errorf("%s, after the last fault: %v", a.name, err)
	}
	a.done++
}

func (w *world) wrap(random *rand.Rand, opts splitsql.Options) *splitsql.DB {
	opts.Workers, opts.ChunkRows = 1+random.IntN(poolSize), 100+random.IntN(2000)
	return splitsql.Wrap(w.pool.DB, opts)
}

// census counts how often each account was delivered, intact.
type census struct {
	seen [accounts + 1]int
	sum  int64
}

func (c *census) add(id int, note string) error {
	if id < 1 || id > accounts || note != noteOf(id) {
		return fmt.Errorf("%w: the row %d, %q", errWrong, id, note)
	}
	c.seen[id]++
	return nil
}

const allAccounts = "SELECT id, note, balance FROM accounts"

func (c *census) read(cur *splitsql.Cursor) error {
	defer cur.Close()
	for cur.Next() {
		var id int
		var note string
		var balance int64
		if err := cur.Scan(&id, &note, &balance); err != nil {
			return err // as with sql.Rows, once the context has ended; the row must then come again
		} else if err := c.add(id, note); err != nil {
			return err
		}
		c.sum += balance
	}
	return cur.Err()
}

func (c *census) check() error {
	if i := slices.IndexFunc(c.seen[1:], func(n int) bool { return n != 1 }); i >= 0 {
		return fmt.Errorf("%w: account %d came %d times", errWrong, i+1, c.seen[i+1])
	}
	return nil
}

// scans resumes a cursor from its checkpoint.
func (w *world) scans() work {
	var at splitsql.Checkpoint
	rows := new(census)
	return func(ctx context.Context, random *rand.Rand) error {
		cur, err := w.wrap(random, splitsql.Options{Guarantee: splitsql.ExactlyOnce}).Resume(ctx, at, allAccounts)
		if err != nil {
			return err
		}
		if err = rows.read(cur); err != nil {
			at = cur.Checkpoint()
			return err
		}
		defer func() { at, rows = splitsql.Checkpoint{}, new(census) }()
		return rows.check()
	}
}

// snapshot starts again after a fault, and must see no transfer half done.
func (w *world) snapshot(ctx context.Context, random *rand.Rand) error {
	cur, err := w.wrap(random, splitsql.Options{Snapshot: splitsql.SnapshotRequired}).ParallelQuery(ctx, allAccounts)
	if err != nil {
		return err
	}
	rows := new(census)
	if err := rows.read(cur); err != nil {
		return err
	} else if rows.sum != 0 {
		return fmt.Errorf("%w: the balances add up to %d", errWrong, rows.sum)
	}
	return rows.check()
}

// exports does what export --resume does, slowly enough to save its state on the way.
func (w *world) exports() work {
	out := filepath.Join(w.t.TempDir(), "accounts.csv")
	opts := export.Options{Driver: w.pool.Values(), Encoding: tabular.Encoding{Format: tabular.CSV}, Rate: accounts * 4 / 5}
	job := export.NewJob("soak", allAccounts, nil, opts.Encoding)
	return func(ctx context.Context, random *rand.Rand) error {
		target, err := export.Acquire(out)
		if err != nil {
			return errors.Join(errWrong, err)
		}
		defer target.Release()
		state, err := target.Load(job)
		if err == nil && !state.Checkpoint.Done() {
			var cur *splitsql.Cursor
			db := w.wrap(random, splitsql.Options{Guarantee: splitsql.ExactlyOnce, Memory: 128 << 10})
			if cur, err = db.Resume(ctx, state.Checkpoint, allAccounts); err == nil {
				state, err = target.Write(ctx, cur, job, state, opts)
			}
		}
		if err == nil {
			_, err = target.Publish(ctx, job, state, opts.Encoding)
		}
		if err != nil {
			return err
		}
		rows := new(census)
		if err := consume(out, func(id int, record []string) error { return rows.add(id, record[1]) }); err != nil {
			return err
		}
		return rows.check()
	}
}

// consume gives fn each row of a CSV file that starts with an id, and removes the file.
func consume(path string, fn func(id int, record []string) error) error {
	data, err := os.ReadFile(path)
	records, parseErr := csv.NewReader(strings.NewReader(string(data))).ReadAll()
	if err != nil || parseErr != nil || len(records) == 0 {
		return errors.Join(errWrong, err, parseErr)
	}
	for _, record := range records[1:] {
		id, _ := strconv.Atoi(record[0])
		if err := fn(id, record); err != nil {
			return err
		}
	}
	return os.Remove(path)
}

// job does what job run does, and compares its new parts with the plain query over the same range.
func (w *world) job() work {
	out := w.t.TempDir()
	pool := testdb.SQLiteFile(filepath.Join(w.t.TempDir(), "jobs.db")).Open(w.t)
	store, err := jobs.Open(w.t.Context(), pool)
	w.must(err)
	inputs, err := incremental.Declare(map[string]any{"db": w.db.URL(), "table": "events", "column": "id", "lag": "50ms", "out": out})
	w.must(err)
	w.must(store.Create(w.t.Context(), "events", inputs...))
	checked := "0"
	return func(ctx context.Context, random *rand.Rand) error {
		var run *incremental.Run
		_, err := store.Run(ctx, "events", jobs.RunOptions{Holder: "soak"}, func(ctx context.Context, claim *jobs.Claim) error {
			settings, err := incremental.SettingsOf(claim.Job())
			if err == nil {
				run, err = incremental.Start(claim, settings)
			}
			if err != nil {
				return err
			}
			from := incremental.Source{DB: w.wrap(random, splitsql.Options{Guarantee: splitsql.ExactlyOnce}), Query: "SELECT id, amount FROM events"}
			return run.Export(ctx, from, export.Options{Driver: w.pool.Values(), Encoding: settings.Encoding})
		})
		if err != nil || run.LastValue == "" {
			return err
		}
		if err := w.checkEvents(ctx, out, checked, run.LastValue); err != nil {
			return err
		}
		checked = run.LastValue
		return nil
	}
}

func (w *world) checkEvents(ctx context.Context, out, after, through string) error {
	rows, err := w.db.Pool.QueryContext(ctx, "SELECT id, amount FROM events WHERE id > "+after+" AND id <= "+through)
	if err != nil {
		return err
	}
	defer rows.Close()
	stored, err := testdb.ReadAll(rows)
	if err != nil {
		return err
	}
	var want, got [][]any
	for _, row := range stored {
		want = append(want, []any{fmt.Sprint(row[0]), fmt.Sprint(row[1])})
	}
	parts, _ := filepath.Glob(filepath.Join(out, "run-*.csv"))
	for _, part := range parts {
		if err := consume(part, func(_ int, record []string) error {
			got = append(got, []any{record[0], record[1]})
			return nil
		}); err != nil {
			return err
		}
	}
	if diff := testdb.DiffRows(want, got); diff != "" {
		return fmt.Errorf("%w: the events from %s to %s: %s", errWrong, after, through, diff)
	}
	return nil
}
