package jobs

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"time"
)

// Status says how a run stands.
type Status string

// The statuses.
const (
	Running   Status = "running"
	Succeeded Status = "succeeded"
	Failed    Status = "failed"
	Abandoned Status = "abandoned" // its claim expired or was taken over before it ended
)

// Run is the record of one run of a job.
type Run struct {
	Number  int64 // counts from 1 within the job, and is never used again
	Status  Status
	Started time.Time
	Ended   time.Time      // zero while Running; for an Abandoned run, its last sign of life
	Rows    int64          // as last saved
	Error   string         // why it Failed
	Inputs  map[string]any // the values in force when it started
}

// History returns a job's latest runs, oldest first: at most limit of them, or
// all if limit is 0.
func (s *Store) History(ctx context.Context, job string, limit int) ([]Run, error) {
	if limit < 0 {
		return nil, wrap(job, fmt.Errorf("the limit is %d; it must be 0 or more", limit))
	}
	rest := "ORDER BY run DESC"
	if limit > 0 {
		rest += fmt.Sprintf(" LIMIT %d", limit)
	}
	var runs []Run
	err := s.read(ctx, func(q session) (err error) {
		if err := q.requireJob(ctx, job); err != nil {
			return err
		}
		runs, err = q.runs(ctx, rest, job)
		return err
	})
	slices.Reverse(runs)
	return runs, wrap(job, err)
}

// runs reads runs of the job that the first argument names.
func (q session) runs(ctx context.Context, rest string, args ...any) ([]Run, error) {
	var runs []Run
	err := q.Each(ctx, `SELECT run, status, started_ms, seen_ms, lease_ms, {now}, row_count, error, inputs
		FROM splitsql_runs WHERE job = ? `+rest, args, func(rows *sql.Rows) error {
		var (
			run                       Run
			started, seen, lease, now int64
			inputs                    string
		)
		if err := rows.Scan(&run.Number, &run.Status, &started, &seen, &lease, &now, &run.Rows, &run.Error, &inputs); err != nil {
			return err
		}
		if run.Status == Running && seen+lease <= now {
			run.Status = Abandoned
		}
		run.Started = time.UnixMilli(started).UTC()
		if run.Status != Running {
			run.Ended = time.UnixMilli(seen).UTC()
		}
		values, err := decode(inputs)
		run.Inputs, _ = values.(map[string]any)
		runs = append(runs, run)
		return err
	})
	return runs, err
}

func (q session) run(ctx context.Context, job string, number int64) (Run, error) {
	runs, err := q.runs(ctx, "AND run = ?", job, number)
	if err != nil {
		return Run{}, err
	}
	if len(runs) == 0 {
		return Run{}, fmt.Errorf("run %d %w", number, ErrNotFound)
	}
	return runs[0], nil
}

// DeleteRun removes a run and its outputs, and leaves the job's inputs as they
// are. It gives [ErrRunning] while that run holds the job's claim.
func (s *Store) DeleteRun(ctx context.Context, job string, run int64) error {
	return s.change(ctx, job, func(q session) error {
		found, err := q.run(ctx, job, run)
		if err != nil {
			return err
		}
		if found.Status == Running {
			return fmt.Errorf("run %d is %w; let it end first", run, ErrRunning)
		}
		return q.ExecAll(ctx, []string{
			`DELETE FROM splitsql_outputs WHERE job = ? AND run = ?`,
			`DELETE FROM splitsql_runs WHERE job = ? AND run = ?`,
		}, job, run)
	})
}
